"""A matrix of heights as delimited text. An empty cell is a hole."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from ....numeric.arrays import Floats
from ...read.naming import called
from ..base import Bands, Facts, Header, Stored, Writing
from . import esri, xyz
from .delimited import NumberRows, read_number_rows

# A matrix with no more columns, and this many times the rows, may well be a list of points.
_FEW_COLUMNS = 6


def write(file: BinaryIO, header: Header, bands: Bands, delimiter: str = ",") -> Writing:
    for band in bands:
        rows = (delimiter.join(map(repr, row)) + "\n" for row in band.tolist())
        file.write("".join(rows).replace("nan", "").encode())
        yield


def write_tabs(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    yield from write(file, header, bands, "\t")


def read(path: Path, known: Facts) -> Stored:
    if esri.starts_like_one(path):  # ArcGIS names its grids .txt
        return esri.read(path, known)
    rows = read_number_rows(path, known.get("decimal"), xyz.named_columns)
    if not rows.chosen and known.get("size") == rows.values.shape[::-1]:
        return Stored(rows.values, notes=rows.notes)
    if "labels" not in known and xyz.holds_points(rows):
        return xyz.from_rows(rows, known)
    # Spreadsheets pad with empty cells, so an empty margin is not part of the table.
    filled = ~np.isnan(rows.values)
    used_rows = np.flatnonzero(filled.any(1))
    used_columns = np.flatnonzero(filled.any(0))
    if not len(used_rows):
        return Stored(rows.values, notes=rows.notes)
    span = slice(used_rows[0], used_rows[-1] + 1)
    values = rows.values[span, used_columns[0] : used_columns[-1] + 1]
    empty = np.flatnonzero(~filled[span].any(1))
    if len(empty) and known.get("size") == (values.shape[1], len(used_rows)):
        return Stored(np.delete(values, empty, 0), notes=rows.notes)
    size = called("size")
    notes = rows.notes.copy()
    if rows.titles:
        notes.append(f"What is above line {rows.lines[0]} is taken as titles, and left out.")
    if values.shape != rows.values.shape:
        notes.append(f"Empty rows or columns at its edges are left out; give {size} to keep them.")
    if len(empty):
        notes.append(
            f"Line {rows.lines[span][empty[0]]} has only empty cells and is read as a row of "
            f"holes; give {size} if such rows are only spacers."
        )
    labels = known.get("labels") or _find_labels(values, rows, notes)
    values = values[int(labels in ("row", "both")) :, int(labels in ("column", "both")) :]
    if 3 <= values.shape[1] <= _FEW_COLUMNS and len(values) >= _FEW_COLUMNS * values.shape[1]:
        notes.append("Every column is read as heights; if they are points, head them x, y and z.")
    return Stored(values, notes=notes)


def _find_labels(values: Floats, rows: NumberRows, notes: list[str]) -> str:
    """An empty corner shows labels. Without one they could be a ramp, so they are only noted."""
    hint = called("labels")
    top = values[0]
    side = values[:, 0]
    has_corner = min(values.shape) >= 3 and np.isnan(values[0, 0])
    if has_corner and _counts(top[1:]) and _counts(side[1:]):
        notes.append(f"The first row and column count the others, and are left out; see {hint}.")
        return "both"
    if len(top) >= 3 and _heads_row_names(rows, side):
        notes.append(f"The first column has no heading, and is left out as a label; see {hint}.")
        return "column"
    if has_corner and _is_even(top[1:]) and _is_even(side[1:]):
        doubt = "both"
    else:
        doubt = "row" if _counts(top) else "column" if _counts(side) else ""
    if doubt:
        part = "row and column are" if doubt == "both" else f"{doubt} is"
        notes.append(
            f"The first {part} read as heights; if that is a label, give {hint} as {called(doubt)}."
        )
    return "none"


def _heads_row_names(rows: NumberRows, side: Floats) -> bool:
    """R and pandas head every column but that of the rows' names, or leave that heading out."""
    heading = [cell.strip() for cell in rows.titles[-1]] if rows.titles else []
    width = rows.values.shape[1]
    if len(heading) == width and not heading[0] and all(heading[1:]):
        return not np.isnan(rows.values[:, 0]).all()
    return len(heading) == width - 1 and all(heading) and _counts(side) and _are_names(heading)


def _are_names(heading: list[str]) -> bool:
    """As V1, V2 and V3 are. A title's words are not."""
    return all(any(map(str.isdigit, cell)) for cell in heading)


def _counts(numbers: Floats) -> bool:
    return numbers[0] in (0, 1) and len(numbers) > 1 and bool((np.diff(numbers) == 1).all())


def _is_even(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return bool(steps[0]) and np.allclose(steps, steps[0])
