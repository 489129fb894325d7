"""The product as users get it, outside the checkout."""

import os
import sys
from pathlib import Path

from .command import run

ROOT = Path(__file__).resolve().parents[2]


def build_zip(folder, platform=None):
    flags = ["--platform", platform] if platform else ["--no-wheels"]
    done = run(ROOT / "tools" / "build_zip.py", folder, *flags, command=[sys.executable])
    assert done.returncode == 0, done.stdout + done.stderr
    (archive,) = folder.glob("*.zip")
    return archive


def install_extension(blender, folder, platform=None):
    """The environment in which that Blender has the extension."""
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "user")}
    (folder / "user").mkdir()
    flags = ["-c", "extension", "install-file", "--repo", "user_default", "--enable"]
    done = run(*flags, build_zip(folder, platform), command=[blender], env=environment, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return environment
