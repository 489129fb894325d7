"""Build and validate the extension, with the wheels that TIFF needs: one zip for each platform."""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
# The last that run on Blender 4.2's numpy. This imagecodecs is one wheel for Python 3.11 and later.
WHEELS = ("tifffile==2026.3.3", "imagecodecs==2026.1.14")
# Blender's names, and pip's for the same.
PLATFORMS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "windows-x64": "win_amd64",
    "windows-arm64": "win_arm64",
    "macos-arm64": "macosx_14_0_arm64",
    "macos-x64": "macosx_14_0_x86_64",
}


def run(what: str, *arguments: object) -> None:
    if subprocess.run([sys.executable, *map(str, arguments)], check=False).returncode:
        raise SystemExit(f"{what} failed; its reason is above.")


def build(source: Path, archive: Path) -> Path:
    builder = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    run("Blender's build", builder, "build", "--source-dir", source, "--output-filepath", archive)
    run("Blender's validation", builder, "validate", archive)
    return archive


def with_wheels(plain: Path, platform: str, folder: Path) -> Path:
    """The repository's own manifest names no wheels, so that a zip straight from it is valid."""
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(plain) as archive:
        source = Path(scratch)
        archive.extractall(source)
        run(
            "Fetching the wheels (--no-wheels builds without TIFF)",
            *("-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"),
            *("--python-version", "3.11", "--platform", PLATFORMS[platform]),
            *("--dest", source / "wheels", *WHEELS),
        )
        wheels = sorted(f"./wheels/{each.name}" for each in (source / "wheels").iterdir())
        added = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps(wheels)}\n"
        (source / MANIFEST).write_text(added + (source / MANIFEST).read_text())
        return build(source, folder / f"{plain.stem}-{platform}.zip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--platform", action="append", choices=PLATFORMS, help="default: all")
    kind.add_argument("--no-wheels", action="store_true", help="one small zip that has no TIFF")
    arguments = parser.parse_args()
    manifest = tomllib.loads((ROOT / MANIFEST).read_text())
    name = f"{manifest['id']}-{manifest['version']}.zip"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.no_wheels:
        print(build(ROOT, arguments.folder / name))
        return
    with tempfile.TemporaryDirectory() as scratch:
        plain = build(ROOT, Path(scratch, name))
        for platform in arguments.platform or PLATFORMS:
            print(with_wheels(plain, platform, arguments.folder))


if __name__ == "__main__":
    main()
