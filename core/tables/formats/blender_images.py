"""Pixels through Blender's own codecs, with colour management off."""

from pathlib import Path
from typing import Any

import numpy as np

from ...numeric.arrays import Flags, Floats
from .base import BadFileError


def decode_grey(path: Path, columns: int, rows: int) -> tuple[Floats, Flags]:
    """Values with the top row first, and which pixels are wholly transparent."""
    try:
        import bpy
    except ImportError:
        raise BadFileError(
            "pictures are decoded by Blender, which this Python lacks; "
            "install the bpy package, or use a text or raw table"
        ) from None
    damaged = BadFileError("Blender cannot decode it, so it is damaged; export it again")
    try:
        image: Any = bpy.data.images.load(str(path.resolve()))
    except RuntimeError:
        raise damaged from None
    try:
        image.colorspace_settings.is_data = True
        image.alpha_mode = "CHANNEL_PACKED"  # or the alpha is multiplied into the heights
        if tuple(image.size) != (columns, rows):
            raise damaged
        pixels = np.empty((rows, columns, image.channels), np.float32)
        image.pixels.foreach_get(pixels.reshape(-1))
    finally:
        bpy.data.images.remove(image)
    red, *others = np.moveaxis(pixels[::-1], 2, 0)
    # Some programs keep heights in red alone.
    if any(each.any() and not np.array_equal(each, red, equal_nan=True) for each in others[:2]):
        raise BadFileError("it is in colour, so its heights are unclear; save it as greyscale")
    return red.copy(), others[2] == 0 if len(others) == 3 else np.zeros(red.shape, bool)
