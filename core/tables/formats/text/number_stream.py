"""A known count of numbers, parted by white space and broken into lines anywhere."""

import re

import numpy as np

from ....numeric.arrays import Floats
from ..base import BadFileError, cut_short
from .numerals import number_at

_PIECE = 1 << 20
_SPACE = re.compile(r"\s|$")


def read_numbers(
    text: str, first_line: int, columns: int, rows: int, mark: str, start: int = 0
) -> Floats:
    """[row, column] from the text after `start`, which is on `first_line`."""
    promised = f"{columns} × {rows} = {columns * rows:,} heights"
    # A number and its gap take two letters, so a header cannot claim more memory than that.
    values = np.empty(min(columns * rows, len(text) // 2 + 1))
    count = 0
    line = first_line
    while start < len(text):
        gap = _SPACE.search(text, start + _PIECE)
        piece = text[start : gap.end() if gap else None]
        found = _parse(piece, line, mark)
        room = values[count : count + len(found)]
        room[:] = found[: len(room)]
        count += len(found)
        line += piece.count("\n")
        start += len(piece)
    if count < columns * rows:
        last_line = line - text[len(text.rstrip()) :].count("\n")
        raise cut_short(promised, f"{count:,}, ending on line {last_line}")
    if count > columns * rows:
        raise BadFileError(
            f"its header promises {promised} but the file holds {count:,}; correct the header"
        )
    return values.reshape(rows, columns)


def _parse(text: str, first_line: int, mark: str) -> Floats:
    try:
        values = np.array(text.replace(mark, ".").split(), np.float64)
        if not (np.isinf(values).any() or "_" in text):
            return values
    except ValueError:
        pass
    return np.array(
        [
            number_at(cell, mark, number, column)
            for number, line in enumerate(text.split("\n"), first_line)
            for column, cell in enumerate(line.split(), 1)
        ]
    )
