"""A known count of numbers, parted by white space and broken into lines anywhere."""

import re

import numpy as np

from ...numeric.arrays import Floats
from .base import BadFileError, cut_short
from .numerals import number_at

_PIECE = 1 << 20
_SPACE = re.compile(r"\s|$")


def read_numbers(text: str, first_line: int, columns: int, rows: int, mark: str) -> Floats:
    pieces: list[Floats] = [np.empty(0)]
    start = 0
    while start < len(text):
        gap = _SPACE.search(text, start + _PIECE)
        piece = text[start : gap.end() if gap else None]
        pieces.append(_parse(piece, first_line, mark))
        first_line += piece.count("\n")
        start += len(piece)
    values, promised = np.concatenate(pieces), f"{columns} × {rows} = {columns * rows:,} heights"
    if len(values) < columns * rows:
        last_line = first_line - text[len(text.rstrip()) :].count("\n")
        raise cut_short(promised, f"{len(values):,}, ending on line {last_line}")
    if len(values) > columns * rows:
        raise BadFileError(
            f"its header promises {promised} but the file holds {len(values):,}; correct the header"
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
