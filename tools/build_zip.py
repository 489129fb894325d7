"""Build and validate the extension: python tools/build_zip.py [FOLDER]"""

import subprocess
import sys
import tomllib
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[1]


def build_zip(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    scripts = Path(bpy.utils.system_resource("SCRIPTS"))
    blenders_own = [sys.executable, scripts / "addons_core/bl_pkg/cli/blender_ext.py"]
    folder.mkdir(parents=True, exist_ok=True)
    for step in (
        ["build", "--source-dir", ROOT, "--output-filepath", archive],
        ["validate", archive],
    ):
        if subprocess.run([*blenders_own, *step], check=False).returncode:
            raise SystemExit(f"Blender's {step[0]} step failed; its reason is above.")
    return archive


if __name__ == "__main__":
    print(build_zip(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
