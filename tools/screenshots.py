"""Remakes the pictures of the interface in docs/images, on the demo level.

    python tools/screenshots.py PATH_TO_BLENDER

It needs xvfb-run and ImageMagick, and a Python that has `bpy` and this package, to build the demo.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCREEN = (1500, 940)


def capture(request):
    """From the X server: Blender's own screenshots come out black on a virtual screen."""
    shot = json.loads(request.read_text(encoding="utf-8"))
    left, bottom, width, height = shot["box"]
    picture = ROOT / "docs" / "images" / shot["name"]
    crop = f"{width}x{height}+{left}+{SCREEN[1] - bottom - height}"
    grab = ["import", "-window", "root", "-crop", crop, "+repage", picture]
    subprocess.run(grab, env=os.environ | shot["x"], check=True)
    trim = ["-fuzz", "2%", "-trim", "+repage"] if shot["trim"] else []
    quality = "95" if picture.suffix == ".png" else "85"
    subprocess.run(
        ["mogrify", *trim, "-strip", "-depth", "8", "-quality", quality, picture], check=True
    )
    request.unlink()
    print(picture.relative_to(ROOT))


def main(blender):
    sys.path.insert(0, str(ROOT / "tests"))
    from gui.launcher import PASSED, play

    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        folder, script = Path(temporary), ROOT / "tools" / "screenshots_poses.py"
        demo = [sys.executable, "-m", "terrain_snap.cli", "demo", "--draft", folder]
        subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
        playing = pool.submit(play, Path(blender).resolve(), script, "pose", folder, SCREEN)
        while not playing.done():
            if (folder / "shot.json").exists():
                capture(folder / "shot.json")
            time.sleep(0.2)
        _, output = playing.result()
    return 0 if PASSED in output and "Traceback" not in output else output


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
