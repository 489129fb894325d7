"""Pixels through Blender's own codecs, with colour management off."""

from pathlib import Path

import numpy as np

from .base import BadFileError, Values

DAMAGED = "Blender cannot decode it, so it is damaged or of a rare kind; save it again"


def decode(path: Path, columns: int, rows: int, failure: str = DAMAGED) -> Values:
    """float32 [row, column, channel], with the top row first."""
    try:
        import bpy
    except ImportError:
        raise BadFileError(
            "such pictures are decoded by Blender, which this Python lacks; "
            "install the bpy package, or use another format"
        ) from None
    try:
        image = bpy.data.images.load(str(path.resolve()))
    except RuntimeError:
        raise BadFileError(failure) from None
    try:
        image.colorspace_settings.is_data = True
        image.alpha_mode = "CHANNEL_PACKED"  # or the alpha is multiplied into the heights
        if tuple(image.size) != (columns, rows):
            raise BadFileError(failure)
        pixels = np.empty((rows, columns, image.channels), np.float32)
        image.pixels.foreach_get(pixels.reshape(-1))
    finally:
        bpy.data.images.remove(image)
    return pixels[::-1]


def decode_whole_numbers(
    path: Path, columns: int, rows: int, dtype: type[np.uint8] | type[np.uint16]
) -> Values:
    pixels = decode(path, columns, rows)
    pixels *= np.iinfo(dtype).max
    return np.rint(pixels, out=pixels).astype(dtype)
