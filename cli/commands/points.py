"""A CSV file of points, and the same file with the ground under each point added."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from ...core.csv_text import as_text
from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.numeric.chunks import even_slices
from ...core.surfaces.surface import Hits
from ...core.tables.formats.base import BadFileError, blaming
from ...core.tables.formats.text.decoding import quoted, read_text
from ...core.tables.formats.text.delimited import find_delimiter, never_ends, read_rows
from ...core.tables.formats.text.numerals import (
    SPACES,
    decimal_mark,
    is_filled_numeral,
    is_numeral,
    number_at,
    plain_numbers,
)
from ...core.tables.formats.text.xyz import find_column

ADDED_COLUMNS = ("height", "normal_x", "normal_y", "normal_z", "slope", "triangle", "u", "v")
_SEARCHED_ROWS = 50  # for the heading


@dataclass
class Points:
    heading: list[str]
    rows: list[list[str]]  # all as long as the heading
    x: Floats  # NaN for an empty cell
    y: Floats
    delimiter: str
    mark: str
    notes: list[str]


def read_points(path: Path, decimal: str | None, names: tuple[str | None, str | None]) -> Points:
    """`names` are the headings, or the numbers from 1, of the x and y columns."""
    with blaming(path):
        lines, rows, delimiter = _read_rows(read_text(path))
        start, heading, columns, notes = _find_heading(rows, names)
        lines = lines[start:]
        rows = rows[start:]
        notes += _notes_on_headings(heading, columns, names)
        heading = heading or _invented_heading(max(map(len, rows)), columns)
        for line, row in zip(lines, rows, strict=True):
            if len(row) != len(heading):
                _fit(row, line, len(heading), max(columns))
        cells = [[row[column] for row in rows] for column in columns]
        with_lines = (pair for column in cells for pair in zip(lines, column, strict=True))
        mark = decimal_mark(with_lines, decimal, delimiter in (";", SPACES), notes)
        x, y = (_numbers(*pair, lines, mark) for pair in zip(cells, columns, strict=True))
    return Points(heading, rows, x, y, "," if delimiter == SPACES else delimiter, mark, notes)


def _read_rows(text: str) -> tuple[list[int], list[list[str]], str]:
    """The rows that are not blank, with the line that each starts on, and the delimiter."""
    physical = text.split("\n")
    delimiter = find_delimiter([line for line in physical if line.strip()])
    numbered = list(read_rows(physical, delimiter))
    last_line, last_row = numbered[-1]
    # An open quote swallows the rest of the file as one cell.
    if text.count('"') % 2 and last_row and last_row[-1].endswith("\n"):
        raise never_ends(last_line)
    kept = [(number, row) for number, row in numbered if "".join(row).strip()]
    if not kept:
        raise BadFileError("it is empty; give it a heading row with x and y, then a row a point")
    return [number for number, _ in kept], [row for _, row in kept], delimiter


def _column(cells: list[str], name: str | None, axis: int) -> int | None:
    if name is None:
        return find_column(cells, axis)
    if name.isdecimal():
        return int(name) - 1 if 0 < int(name) <= len(cells) else None
    headings = [cell.strip().lower() for cell in cells]
    return headings.index(name.strip().lower()) if name.strip().lower() in headings else None


def _find_heading(
    rows: list[list[str]], names: tuple[str | None, str | None]
) -> tuple[int, list[str], list[int], list[str]]:
    """The first row of points, the heading if there is one, the x and y columns, and notes."""
    top = rows[:_SEARCHED_ROWS]
    first = next((k for k, row in enumerate(top) if sum(map(is_filled_numeral, row)) > 1), len(top))
    for index in reversed(range(first)):
        found = [_column(rows[index], name, axis) for axis, name in enumerate(names)]
        columns = [column for column in found if column is not None]
        if len(set(columns)) == 2 and not all(is_numeral(rows[index][k]) for k in columns):
            below = [row[k] for row in rows[index + 1 : index + 2] for k in columns if k < len(row)]
            if below and not any(is_numeral(cell) or re.search(r"\d", cell) for cell in below):
                return (
                    index + 2,
                    rows[index],
                    columns,
                    ["The row under the heading is taken as units."],
                )
            return index + 1, rows[index], columns, []
    if first < len(top):
        row = rows[first]
        if all(name and name.isdecimal() and int(name) in range(1, len(row) + 1) for name in names):
            return first, [], [int(name or 0) - 1 for name in names], []
        headed = first > 0 and sum(bool(cell.strip()) for cell in rows[first - 1]) == len(row)
        numeric = [k for k, cell in enumerate(row) if is_filled_numeral(cell)]
        if not headed and names == (None, None) and len(numeric) <= 3:
            x, y = numeric[:2]
            return (
                first,
                [],
                [x, y],
                [f"No heading: x is taken from column {x + 1}, y from {y + 1}."],
            )
    seen = ", ".join(quoted(cell) for cell in rows[max(first - 1, 0)][:8])
    raise BadFileError(
        f"no one x and y column stand out among {seen}; head them x and y, "
        "or give --x-column and --y-column"
    )


def _notes_on_headings(
    heading: list[str], columns: list[int], names: tuple[str | None, str | None]
) -> list[str]:
    """A heading like "tilt_x" may be no position at all."""
    return [
        f"{axis} is taken from {quoted(heading[column])}; give --{axis}-column if not."
        for axis, column, name in zip("xy", columns, names, strict=True)
        if heading and name is None and heading[column].strip().lower() != axis
    ]


def _invented_heading(width: int, columns: list[int]) -> list[str]:
    named = dict(zip(columns, "xy", strict=True))
    return [named.get(k, f"column_{k + 1}") for k in range(width)]


def _fit(row: list[str], line: int, width: int, last_needed: int) -> None:
    """Writers leave out empty cells at the end of a row, or add them."""
    if len(row) <= last_needed or "".join(row[width:]).strip():
        raise BadFileError(
            f"line {line} has {len(row)} cells where {width} are expected; make the rows equally "
            "long, and quote any cell that holds the delimiter"
        )
    row[:] = (row + [""] * width)[:width]


def _numbers(cells: list[str], column: int, lines: list[int], mark: str) -> Floats:
    values = plain_numbers(cells, "\t", mark)
    if values is not None and values.shape == (len(cells), 1):
        return values[:, 0]
    return np.array(
        [number_at(cell, mark, line, column + 1) for cell, line in zip(cells, lines, strict=True)]
    )


def write_points(
    file: TextIO, points: Points, hits: Hits, more: Sequence[tuple[str, np.ndarray]] = ()
) -> None:
    """With the delimiter and decimal mark that the points came with.

    `more` are further columns: a heading, and numbers or texts (points,).
    """
    names = [*ADDED_COLUMNS]
    for name, _ in more:
        names.append(f"attribute_{name}" if name.lower() in ADDED_COLUMNS else name)
    taken = {cell.strip().lower() for cell in points.heading}
    prefix = ""
    while taken & {prefix + name.lower() for name in names}:
        prefix += "terrain_"
    writer = csv.writer(file, delimiter=points.delimiter, lineterminator="\n")
    writer.writerow([*map(as_text, points.heading), *(as_text(prefix + name) for name in names)])
    slope = np.degrees(np.arctan2(np.hypot(*hits.normal.T[:2]), hits.normal[:, 2]))
    columns = (hits.position[:, 2], *hits.normal.T, slope, hits.triangle, hits.u, hits.v)
    columns += tuple(values for _, values in more)
    for piece in even_slices(len(points.rows)):
        missed = ~hits.hit[piece]
        added = [_texts(values[piece], missed, points.mark) for values in columns]
        writer.writerows(
            [*map(_passed_through, row), *cells]
            for row, *cells in zip(points.rows[piece], *added, strict=True)
        )


def _texts(values: Floats | Ints, missed: Flags, mark: str) -> list[str]:
    if values.dtype == object:
        return list(map(as_text, values))
    texts = np.array(" ".join(map(repr, values.tolist())).replace(".", mark).split(), object)
    texts[missed] = ""
    return texts.tolist()


def _passed_through(cell: str) -> str:
    guarded = as_text(cell)
    return cell if guarded is cell or is_numeral(cell) else guarded
