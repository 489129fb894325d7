"""A matrix of heights as delimited text. An empty cell is a hole."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..arrays import Floats
from . import xyz
from .base import Bands, Facts, Header, Stored
from .delimited import read_number_rows


def write(file: BinaryIO, header: Header, bands: Bands, delimiter: str = ",") -> None:
    for band in bands:
        rows = (delimiter.join(map(repr, row)) + "\n" for row in band.tolist())
        file.write("".join(rows).replace("nan", "").encode())


def write_tabs(file: BinaryIO, header: Header, bands: Bands) -> None:
    write(file, header, bands, "\t")


def read(path: Path, known: Facts) -> Stored:
    rows = read_number_rows(path, known.get("decimal"))
    if known.get("size") == rows.values.shape[::-1]:
        return Stored(rows.values)
    if xyz.holds_points(rows):
        return xyz.from_rows(rows, known)
    # Spreadsheets pad with empty cells, so an empty margin is not part of the table.
    filled = ~np.isnan(rows.values)
    used_rows, used_columns = np.flatnonzero(filled.any(1)), np.flatnonzero(filled.any(0))
    span = slice(used_rows[0], used_rows[-1] + 1)
    values = rows.values[span, used_columns[0] : used_columns[-1] + 1]
    empty = np.flatnonzero(~filled[span].any(1))
    if len(empty) and known.get("size") == (values.shape[1], len(used_rows)):
        return Stored(np.delete(values, empty, 0))
    notes = []
    if len(empty):
        notes.append(
            f"Line {rows.lines[span][empty[0]]} has only empty cells and is read as a row of "
            "holes; give size if such rows are only spacers."
        )
    if _is_numbered(values):
        notes.append("The first row and column count the others, and are left out.")
        values = values[1:, 1:]
    return Stored(values, notes=notes)


def _is_numbered(values: Floats) -> bool:
    """As pandas writes a table: an empty corner, then the numbers of the columns and rows."""
    return (
        min(values.shape) > 2
        and bool(np.isnan(values[0, 0]))
        and all(np.array_equal(v, np.arange(len(v))) for v in (values[0, 1:], values[1:, 0]))
    )
