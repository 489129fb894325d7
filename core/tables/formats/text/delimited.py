"""The one CSV reader, for tables and for lists of points.

1. Drop blank lines and comments, and find the delimiter that gives the most numbers.
2. Set the title rows apart. Their headings may choose the columns.
3. Find the decimal mark, and parse the rest: in bulk if it is plain, else cell by cell.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import overload

import numpy as np

from ....numeric.arrays import Floats, Ints
from ....numeric.chunks import CHUNK, even_slices
from ..base import BadFileError
from .decoding import read_text
from .numerals import SPACES, decimal_mark, is_filled_numeral, is_numeral, number_at, plain_numbers

_DECLARED = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_SPACE_BETWEEN_NUMBERS = re.compile(r"\d +[-+]?[.,]?\d")
_SAMPLED_LINES = 50
_SAMPLED_LETTERS = 2000  # of each line

_PIECE = 1 << 20  # letters that are split into strings at a time
_AT_A_TIME = 64  # lines; few, since one may be a whole row of a large table

Chooser = Callable[[list[str]], list[int] | None]

# A spreadsheet's errors start with # too, and must not take their row away with them.
_COMMENT = re.compile(r" *#(?![A-Z][A-Z/0]+[!?]|N/A|#+([,;\t]|$))")
_DIGIT = re.compile(r"\d")


def read_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line that it starts on. A quoted cell may run over lines."""
    if delimiter == SPACES:
        yield from enumerate((split(line, SPACES) for line in lines), 1)
    else:
        yield from _quoted_rows((line + "\n" for line in lines), delimiter)


def split(line: str, delimiter: str) -> list[str]:
    """One line's cells. A quote that is left open, as in a title, ends with the line."""
    if '"' not in line:
        return line.split(None if delimiter == SPACES else delimiter)
    try:
        ((_, cells),) = _quoted_rows([line.strip() if delimiter == SPACES else line], delimiter)
    except BadFileError:
        return [line]
    return cells


def _quoted_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise never_ends(start) from None


def never_ends(line: int) -> BadFileError:
    return BadFileError(f"a cell on line {line} never ends; close its quote")


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that gives the most numbers. A "sep=" line, as Excel reads it, settles it."""
    if lines and (declared := _DECLARED.match(lines[0])):
        return declared[1]
    stride = 1 + len(lines) // _SAMPLED_LINES
    sample = [line[:_SAMPLED_LETTERS] for line in lines[::-stride]]
    bare = [_QUOTED.sub("0", line) for line in sample if re.search(r"\d", line)]

    def numbers(delimiter: str) -> int:
        rows = (split(line, delimiter) for line in sample)
        cells = (cell for row in rows if len(row) > 1 for cell in row)
        return sum(is_filled_numeral(cell) and not cell.endswith(",") for cell in cells)

    def parts_cells(delimiter: str, line: str) -> bool:
        # After a comma, a tab only lines the columns up.
        return delimiter in line.replace(",\t", ",")

    # Decimal commas make a comma look like the delimiter too, so the others go first.
    for delimiter in ";\t|":
        parted = sum(parts_cells(delimiter, line) for line in bare)
        if 2 * parted >= len(bare) and numbers(delimiter) > 1:
            return delimiter
    spaced = [line for line in bare if _SPACE_BETWEEN_NUMBERS.search(line)]
    if any(all(map(is_numeral, line.split()[:-1])) and ", " not in line for line in spaced):
        return SPACES
    return max(",;\t|" + SPACES, key=numbers)


class _TextLines(Sequence[str]):
    """Some lines of a long text, as offsets: a string for each takes many times the text."""

    def __init__(self, text: str, places: Ints) -> None:
        """`places` is (lines, 3): each line's number in the text, its start and its end."""
        self._text = text
        self._places = places

    @classmethod
    def of(cls, text: str, wanted: Callable[[str], bool]) -> "_TextLines":
        found: list[Ints] = []
        start = 0
        number = 1
        while start <= len(text):
            end = text.find("\n", start + _PIECE)
            end = len(text) if end < 0 else end
            lines = text[start:end].split("\n")
            lengths = np.fromiter(map(len, lines), np.int64, len(lines))
            ends = start + np.cumsum(lengths + 1) - 1
            places = np.stack([number + np.arange(len(lines)), ends - lengths, ends], axis=1)
            found.append(places[np.fromiter(map(wanted, lines), bool)].astype(np.uint32))
            start = end + 1
            number += len(lines)
        return cls(text, np.concatenate(found))

    @property
    def numbers(self) -> Ints:
        """Where each line is in the text, counted from 1."""
        return self._places[:, 0]

    @property
    def letter_count(self) -> int:
        return int((self._places[:, 2] - self._places[:, 1]).sum(dtype=np.int64))

    def only(self, chosen: slice) -> "_TextLines":
        return _TextLines(self._text, self._places[chosen])

    def text_above(self) -> str:
        return self._text[: self._places[0, 1]]

    def contains(self, letter: str) -> bool:
        """Whether it comes anywhere from the first of these lines on."""
        return self._text.find(letter, self._places[0, 1]) >= 0

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._text[start:end] for _, start, end in self._places[index].tolist()]
        _, start, end = self._places[index].tolist()
        return self._text[start:end]

    def __iter__(self) -> Iterator[str]:
        for piece in even_slices(len(self), _AT_A_TIME):
            yield from self[piece]


@dataclass
class NumberRows:
    values: Floats  # [row, column], NaN for an empty cell
    lines: Ints  # where each row is in the file
    titles: list[list[str]]  # the cells of the rows above the numbers
    chosen: bool  # whether `values` has only the columns that were chosen by their headings
    notes: list[str]


def read_number_rows(path: Path, decimal: str | None, choose: Chooser) -> NumberRows:
    """`choose` gets each title row, and may name the columns to read; the rest can then be text."""
    lines, delimiter = _content_lines(read_text(path))
    lines = lines.only(slice(_count_titles(lines, delimiter, choose), None))
    body = _Body(lines, delimiter)
    above = (split(line.lstrip("# "), delimiter) for line in lines.text_above().split("\n"))
    titles = [cells for cells in above if "".join(cells).strip() and cells[0].lower() != "sep="]
    chosen = next(filter(None, (choose(cells[: body.width]) for cells in reversed(titles))), None)
    notes: list[str] = []
    values = body.numbers(chosen or list(range(body.width)), decimal, notes)
    return NumberRows(values, lines.numbers.copy(), titles, bool(chosen), notes)


def _content_lines(text: str) -> tuple[_TextLines, str]:
    """Those that are neither blank nor comments, and their delimiter."""

    def lines_with_more_than(blanks: str | None) -> _TextLines:
        def is_wanted(line: str) -> bool:
            return bool(line.strip(blanks)) and not ("#" in line and _COMMENT.match(line))

        return _TextLines.of(text, is_wanted)

    lines = lines_with_more_than(None)
    delimiter = find_delimiter(lines)
    if delimiter == "\t":  # then tabs alone are a row of holes
        lines = lines_with_more_than(" ")
    return lines, delimiter


class _Body:
    """The lines below the titles. The first with a digit says how many cells each must have."""

    def __init__(self, lines: _TextLines, delimiter: str) -> None:
        self._lines = lines
        self._delimiter = delimiter
        model = next((row for row, line in enumerate(lines) if _DIGIT.search(line)), None)
        if model is None:
            raise BadFileError("it has no rows of numbers; check that it is the right file")
        self._model_line = int(lines.numbers[model])
        self.width = len(split(lines[model], delimiter))

    def numbers(self, columns: list[int], decimal: str | None, notes: list[str]) -> Floats:
        lines = self._lines
        has_commas = lines.contains('"' if self._delimiter == "," else ",")
        cells = self._cells_with_lines(columns) if has_commas else ()
        mark = decimal_mark(cells, decimal, self._delimiter in (";", SPACES), notes)
        if self.width * (len(lines) - 1) > lines.letter_count + len(lines):
            for row in range(len(lines)):
                self._cells(row)  # refuses a ragged file before room is made for what is not there
        values = np.empty((len(lines), len(columns)))
        for piece in even_slices(len(lines), 1 + CHUNK // self.width):
            quick = plain_numbers(lines[piece], self._delimiter, mark)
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


def _count_titles(lines: _TextLines, delimiter: str, choose: Chooser) -> int:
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
