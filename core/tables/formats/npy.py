"""NumPy's own array file."""

import tokenize
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from .base import (
    BadFileError,
    Bands,
    Facts,
    Header,
    Stored,
    Writing,
    check_sides,
    cut_short,
    write_bytes,
)


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    shape = (header.rows, header.columns)
    npy_format.write_array_header_1_0(
        file, {"descr": header.dtype.str, "fortran_order": False, "shape": shape}
    )
    yield from write_bytes(file, bands)


def read(path: Path, known: Facts) -> Stored:
    with path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):
                if npy_format.read_magic(file) == (1, 0):
                    shape, columns_first, dtype = npy_format.read_array_header_1_0(file)
                else:
                    shape, columns_first, dtype = npy_format.read_array_header_2_0(file)
        except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
            raise BadFileError("it does not start as a .npy file does; save it again") from None
        if len(shape) != 2 or dtype.kind not in "iuf":
            raise BadFileError(
                f"it holds an array of shape {shape} and type {dtype}; save rows of real numbers"
            )
        start = file.tell()
    room = (path.stat().st_size - start) // dtype.itemsize
    if shape[0] * shape[1] > room:
        raise cut_short(f"{shape[1]} × {shape[0]} samples", f"{room:,}")
    check_sides(shape[1], shape[0])
    return Stored(np.memmap(path, dtype, "r", start, shape, "F" if columns_first else "C"))
