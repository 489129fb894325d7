"""Starts a real Blender on a virtual screen, and has it play one scenario."""

import os
import signal
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PASSED = "The scenario ran to its end."


def play(blender, script, scenario, folder, size=(1280, 900), timeout=400):
    """Blender's exit status and output. The add-on is enabled as an extension, in `folder`."""
    repository = folder / "user" / "extensions" / "user_default"
    repository.mkdir(parents=True)
    (repository / "terrain_snap").symlink_to(ROOT, target_is_directory=True)
    width, height = map(str, size)
    command = [
        *("xvfb-run", "--auto-servernum", "--server-args", f"-screen 0 {width}x{height}x24"),
        *(blender, "--factory-startup", "-noaudio", "--enable-event-simulate"),
        *("--window-geometry", "0", "0", width, height, "--python-exit-code", "1"),
        *("--python", HERE / "player.py", "--", script, scenario, folder),
    ]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=os.environ | {"BLENDER_USER_RESOURCES": str(folder / "user")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # the X server too
            output, _ = process.communicate()
    return process.returncode, output
