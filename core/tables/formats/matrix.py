"""A matrix of heights as delimited text. An empty cell is a hole."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...numeric.arrays import Floats
from . import xyz
from .base import Bands, Facts, Header, Stored, Writing
from .delimited import read_number_rows


def write(file: BinaryIO, header: Header, bands: Bands, delimiter: str = ",") -> Writing:
    for band in bands:
        rows = (delimiter.join(map(repr, row)) + "\n" for row in band.tolist())
        file.write("".join(rows).replace("nan", "").encode())
        yield


def write_tabs(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    yield from write(file, header, bands, "\t")


def read(path: Path, known: Facts) -> Stored:
    rows = read_number_rows(path, known.get("decimal"), xyz.named_columns)
    if not rows.chosen and known.get("size") == rows.values.shape[::-1]:
        return Stored(rows.values)
    if xyz.holds_points(rows):
        return xyz.from_rows(rows, known)
    # Spreadsheets pad with empty cells, so an empty margin is not part of the table.
    filled = ~np.isnan(rows.values)
    used_rows, used_columns = np.flatnonzero(filled.any(1)), np.flatnonzero(filled.any(0))
    if not len(used_rows):
        return Stored(rows.values)
    span = slice(used_rows[0], used_rows[-1] + 1)
    values = rows.values[span, used_columns[0] : used_columns[-1] + 1]
    empty = np.flatnonzero(~filled[span].any(1))
    if len(empty) and known.get("size") == (values.shape[1], len(used_rows)):
        return Stored(np.delete(values, empty, 0))
    notes = []
    if rows.titles:
        notes.append(f"What is above line {rows.lines[0]} is taken as titles, and left out.")
    if values.shape != rows.values.shape:
        notes.append("Empty rows or columns at its edges are left out; give size to keep them.")
    if len(empty):
        notes.append(
            f"Line {rows.lines[span][empty[0]]} has only empty cells and is read as a row of "
            "holes; give size if such rows are only spacers."
        )
    if _is_numbered(values):
        notes.append("The first row and column count the others, and are left out.")
        values = values[1:, 1:]
    elif _is_labelled(values):
        notes.append("The first row and column are read as heights; if they are labels, cut them.")
    return Stored(values, notes=notes)


def _is_labelled(values: Floats) -> bool:
    """An empty corner, and even steps along the top and down the side."""
    if min(values.shape) < 3 or not np.isnan(values[0, 0]):
        return False
    steps = np.diff(values[0, 1:]), np.diff(values[1:, 0])
    return all(some[0] and np.allclose(some, some[0]) for some in steps)


def _is_numbered(values: Floats) -> bool:
    """As pandas writes a table: an empty corner, then the numbers of the columns and rows."""
    labels = values[0, 1:], values[1:, 0]
    return _is_labelled(values) and all(np.array_equal(v, np.arange(len(v))) for v in labels)
