"""Rows of numbers in a text file, with the title rows set apart."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....numeric.arrays import Floats, Ints
from ....numeric.chunks import CHUNK, even_slices
from ..base import BadFileError
from .cells import SPACES, find_delimiter, split
from .decoding import read_text
from .lines import Lines
from .numerals import decimal_mark, is_filled_numeral, is_numeral, number_at

Chooser = Callable[[list[str]], list[int] | None]

# A spreadsheet's errors start with # too, and must not take their row away with them.
_COMMENT = re.compile(r" *#(?![A-Z][A-Z/0]+[!?]|N/A|#+([,;\t]|$))")
_DIGIT = re.compile(r"\d")


@dataclass
class NumberRows:
    values: Floats  # [row, column], NaN for an empty cell
    lines: Ints  # where each row is in the file
    titles: list[list[str]]  # the cells of the rows above the numbers
    chosen: bool  # whether `values` has only the columns that were chosen by their headings


def read_number_rows(path: Path, decimal: str | None, choose: Chooser) -> NumberRows:
    """`choose` gets each title row, and may name the columns to read; the rest can then be text."""
    lines, delimiter = _content_lines(read_text(path))
    lines = lines.only(slice(_count_titles(lines, delimiter, choose), None))
    body = _Body(lines, delimiter)
    above = (split(line.lstrip("# "), delimiter) for line in lines.text_above().split("\n"))
    titles = [cells for cells in above if "".join(cells).strip() and cells[0].lower() != "sep="]
    chosen = next(filter(None, (choose(cells[: body.width]) for cells in reversed(titles))), None)
    values = body.numbers(chosen or list(range(body.width)), decimal)
    return NumberRows(values, lines.numbers.copy(), titles, bool(chosen))


def _content_lines(text: str) -> tuple[Lines, str]:
    """Those that are neither blank nor comments, and their delimiter."""

    def lines_with_more_than(blanks: str | None) -> Lines:
        def is_wanted(line: str) -> bool:
            return bool(line.strip(blanks)) and not ("#" in line and _COMMENT.match(line))

        return Lines.of(text, is_wanted)

    lines = lines_with_more_than(None)
    delimiter = find_delimiter(lines)
    if delimiter == "\t":  # then tabs alone are a row of holes
        lines = lines_with_more_than(" ")
    return lines, delimiter


class _Body:
    """The lines below the titles. The first with a digit says how many cells each must have."""

    def __init__(self, lines: Lines, delimiter: str) -> None:
        self._lines = lines
        self._delimiter = delimiter
        model = next((row for row, line in enumerate(lines) if _DIGIT.search(line)), None)
        if model is None:
            raise BadFileError("it has no rows of numbers; check that it is the right file")
        self._model_line = int(lines.numbers[model])
        self.width = len(split(lines[model], delimiter))

    def numbers(self, columns: list[int], decimal: str | None) -> Floats:
        lines = self._lines
        has_commas = lines.contains('"' if self._delimiter == "," else ",")
        cells = self._cells_with_lines(columns) if has_commas else ()
        mark = decimal_mark(cells, decimal, self._delimiter in (";", SPACES))
        if self.width * (len(lines) - 1) > lines.letter_count + len(lines):
            for row in range(len(lines)):
                self._cells(row)  # refuses a ragged file before room is made for what is not there
        values = np.empty((len(lines), len(columns)))
        for piece in even_slices(len(lines), 1 + CHUNK // self.width):
            quick = _parse_quickly(lines[piece], self._delimiter, mark)
            if quick is not None and quick.shape == (piece.stop - piece.start, self.width):
                values[piece] = quick[:, columns]
                continue
            for row in range(piece.start, piece.stop):
                line = int(lines.numbers[row])
                texts = self._cells(row)
                values[row] = [number_at(texts[k], mark, line, k + 1) for k in columns]
        return values

    def _cells(self, row: int) -> list[str]:
        cells = split(self._lines[row], self._delimiter)
        if not "".join(cells).strip():
            return [""] * self.width
        if row == len(self._lines) - 1 and len(cells) == self.width - 1 and self._ends_in_gaps():
            return [*cells, ""]
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            raise BadFileError(
                f"line {self._lines.numbers[row]} has {len(cells)} cells but line "
                f"{self._model_line} has {self.width}; make the rows equally long, "
                "or export it again if it was cut short"
            )
        return cells

    def _ends_in_gaps(self) -> bool:
        """As an array in source code has a comma after every number but the very last."""
        others = self._lines.only(slice(-1))
        return all(line.rstrip().endswith(self._delimiter) for line in others)

    def _cells_with_lines(self, columns: list[int]) -> Iterator[tuple[int, str]]:
        for row, line in enumerate(self._lines.numbers):
            cells = self._cells(row)
            yield from ((int(line), cells[k]) for k in columns)


def _count_titles(lines: Lines, delimiter: str, choose: Chooser) -> int:
    """A row that is mostly numbers is no title: a slip in it must be reported, not skipped."""
    titles = 0
    chosen = None
    for index, line in enumerate(lines):
        cells = split(line, delimiter)
        filled = [cell for cell in cells if cell.strip()]
        numerals = sum(map(is_numeral, filled))
        following = lines[index + 1 : index + 2]
        as_wide = bool(following) and len(split(following[0], delimiter)) == len(filled)
        if filled and (numerals == len(filled) or (as_wide and 2 * numerals > len(filled))):
            break
        if chosen and max(chosen) < len(cells) and any(is_filled_numeral(cells[k]) for k in chosen):
            break
        if filled:
            titles = index + 1
        chosen = choose(cells) or chosen
    return titles


def _parse_quickly(lines: list[str], delimiter: str, mark: str) -> Floats | None:
    """Plain numbers through numpy's parser, or None if the cells need a closer look."""
    text = "\n".join(lines)
    if mark == ",":
        if "." in text or delimiter == ",":
            return None
        text = text.replace(",", ".")
    if delimiter != SPACES:
        text = f"\n{text}\n"
        for gap in (2 * delimiter, 2 * delimiter, "\n" + delimiter, delimiter + "\n"):
            text = text.replace(gap, "nan".join(gap))
    try:
        with warnings.catch_warnings(action="ignore"):
            between = None if delimiter == SPACES else delimiter
            values = np.loadtxt(text.split("\n"), delimiter=between, comments=None, ndmin=2)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values
