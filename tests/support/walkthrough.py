"""The scripts of the manual's walk-through, and the folder that they expect."""

import re
import shutil
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "walkthrough.md"


def scripts(package="terrain_snap"):
    """In the page's order, importing the add-on by this name."""
    text = PAGE.read_text(encoding="utf-8").replace("bl_ext.user_default.terrain_snap", package)
    return re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def furnish(folder, data):
    shutil.copy(data / "elevation" / "startinpy_dem.tif", folder / "dem.tif")
    shutil.copytree(data / "levels" / "halloween_kit", folder / "kit")
