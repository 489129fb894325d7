"""Writing OpenEXR, with real heights in R, G and B.

The writer is ours because Blender's needs the whole picture at once and manages its colours,
and Blender's Python has no OpenEXR module.
"""

import struct
import zlib
from typing import BinaryIO

import numpy as np

from .base import Bands, Header, Writing
from .exr_header import FLOAT_CHANNEL, header_bytes

_ZIP_EACH_LINE = 2


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    window = (0, 0, header.columns - 1, header.rows - 1)
    file.write(header_bytes(dict.fromkeys("BGR", FLOAT_CHANNEL), _ZIP_EACH_LINE, window))
    table = file.tell()
    file.write(bytes(8 * header.rows))
    offsets: list[int] = []
    for band in bands:
        lines = np.ascontiguousarray(np.tile(band, 3)).view(np.uint8)
        # The format's own preparation for zlib: even bytes, then odd ones, as differences.
        shuffled = np.hstack([lines[:, 0::2], lines[:, 1::2]])
        shuffled[:, 1:] = np.diff(shuffled, axis=1) + np.uint8(128)
        for line, prepared in zip(lines, shuffled, strict=True):
            packed = min(line.tobytes(), zlib.compress(prepared.tobytes(), 1), key=len)
            offsets.append(file.tell())
            file.write(struct.pack("<ii", len(offsets) - 1, len(packed)) + packed)
        yield
    file.seek(table)
    file.write(np.array(offsets, "<u8").tobytes())
