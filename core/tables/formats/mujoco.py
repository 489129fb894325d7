"""MuJoCo's binary height field: int32 rows and columns, then float32 samples."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .base import BadFileError, Bands, Facts, Header, Stored, Writing, check_size, write_bytes

_SIZE = struct.Struct("<ii")


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    file.write(_SIZE.pack(header.rows, header.columns))
    yield from write_bytes(file, bands)


def read(path: Path, known: Facts) -> Stored:
    with path.open("rb") as file:
        rows, columns = _SIZE.unpack(file.read(_SIZE.size).ljust(_SIZE.size, b"\0"))
        length = path.stat().st_size
        expected = _SIZE.size + 4 * rows * columns
        if length != expected:
            raise BadFileError(
                f"as a MuJoCo height field its header promises {columns} × {rows} samples, which "
                f"its {length:,} bytes do not match; export it again if it was cut short, "
                "or rename it to .raw if it has no header"
            )
        check_size(columns, rows)
        return Stored(np.fromfile(file, "<f4").reshape(rows, columns))
