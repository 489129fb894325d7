"""Rows of cells in a text file, with the delimiter found and the title rows set apart."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.chunks import CHUNK, even_slices
from .base import BadFileError
from .numerals import decimal_mark, is_filled_numeral, is_numeral, number_at
from .text import read_text

Chooser = Callable[[list[str]], list[int] | None]

SPACES = " "  # as a delimiter: any run of white space
_DECLARED = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_SPACE_BETWEEN_NUMBERS = re.compile(r"\d +[-+]?[.,]?\d")
# A spreadsheet's errors start with # too, and must not take their row away with them.
_COMMENT = re.compile(r" *#(?![A-Z][A-Z/0]+[!?]|N/A|#+([,;\t]|$))")
_SAMPLED_LINES = 50


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(None if delimiter == SPACES else delimiter)
    try:
        line = line.strip() if delimiter == SPACES else line
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that gives the most numbers. A "sep=" line, as Excel reads it, settles it."""
    if lines and (declared := _DECLARED.match(lines[0])):
        return declared[1]
    sample = [line[:2000] for line in lines[:: -1 - len(lines) // _SAMPLED_LINES]]
    bare = [_QUOTED.sub("0", line) for line in sample if re.search(r"\d", line)]

    def numbers(delimiter: str) -> int:
        rows = (split(line, delimiter) for line in sample)
        return sum(sum(map(is_filled_numeral, row)) for row in rows if len(row) > 1)

    # Decimal commas make a comma look like the delimiter too, so the others go first.
    for delimiter in ";\t|":
        if 2 * sum(delimiter in line for line in bare) >= len(bare) and numbers(delimiter) > 1:
            return delimiter
    spaced = [line for line in bare if _SPACE_BETWEEN_NUMBERS.search(line)]
    if any(all(map(is_numeral, line.split()[:-1])) and ", " not in line for line in spaced):
        return SPACES
    return max(",;\t|" + SPACES, key=numbers)


@dataclass
class NumberRows:
    values: Floats  # NaN for an empty cell
    lines: list[int]  # where each row is in the file
    titles: list[list[str]]  # the cells of the rows above the numbers
    chosen: bool  # whether `values` has only the columns that were chosen by their headings


def read_number_rows(path: Path, decimal: str | None, choose: Chooser) -> NumberRows:
    """`choose` gets each title row, and may name the columns to read; the rest can then be text."""
    everything = read_text(path).split("\n")
    numbers = [
        n for n, line in enumerate(everything, 1) if line.strip(" ") and not _COMMENT.match(line)
    ]
    lines = [everything[n - 1] for n in numbers]
    delimiter = find_delimiter(lines)
    if delimiter != "\t" and any(map(str.isspace, lines)):
        numbers = [n for n in numbers if not everything[n - 1].isspace()]
        lines = [everything[n - 1] for n in numbers]
    first = _count_titles(lines, delimiter, choose)
    lines, numbers = lines[first:], numbers[first:]
    if not any(re.search(r"\d", line) for line in lines):
        raise BadFileError("it has no rows of numbers; check that it is the right file")
    above = (split(line.lstrip("# "), delimiter) for line in everything[: numbers[0] - 1])
    titles = [cells for cells in above if "".join(cells).strip() and cells[0].lower() != "sep="]
    model = next(k for k, line in enumerate(lines) if re.search(r"\d", line))
    width = len(split(lines[model], delimiter))
    chosen = next(filter(None, (choose(cells[:width]) for cells in reversed(titles))), None)
    columns = chosen or range(width)

    def cells_of(row: int) -> list[str]:
        cells = split(lines[row], delimiter)
        if not "".join(cells).strip():
            return [""] * width
        if len(cells) < width or "".join(cells[width:]).strip():
            raise BadFileError(
                f"line {numbers[row]} has {len(cells)} cells but line {numbers[model]} has "
                f"{width}; make the rows equally long, or export it again if it was cut short"
            )
        return cells

    def marked_cells() -> Iterator[tuple[int, str]]:
        for row, number in enumerate(numbers):
            cells = cells_of(row)
            yield from ((number, cells[k]) for k in columns)

    has_commas = any(('"' if delimiter == "," else ",") in line for line in lines)
    mark = decimal_mark(marked_cells() if has_commas else (), decimal, delimiter in (";", SPACES))
    if width * len(lines) > sum(map(len, lines)) + width + len(lines):
        for row in range(len(lines)):
            cells_of(row)  # refuses a ragged file before room is made for cells that are not there
    values = np.empty((len(lines), len(columns)))
    for piece in even_slices(len(lines), 1 + CHUNK // width):
        quick = _parse_quickly(lines[piece], delimiter, mark)
        if quick is not None and quick.shape == (piece.stop - piece.start, width):
            values[piece] = quick[:, chosen] if chosen else quick
            continue
        for row in range(piece.start, piece.stop):
            cells = cells_of(row)
            values[row] = [number_at(cells[k], mark, numbers[row], k + 1) for k in columns]
    return NumberRows(values, numbers, titles, bool(chosen))


def _count_titles(lines: list[str], delimiter: str, choose: Chooser) -> int:
    """A row that is mostly numbers is no title: a slip in it must be reported, not skipped."""
    titles, chosen = 0, None
    for index, line in enumerate(lines):
        cells = split(line, delimiter)
        filled = [cell for cell in cells if cell.strip()]
        numerals = sum(map(is_numeral, filled))
        following = lines[index + 1 : index + 2]
        as_wide = bool(following) and len(split(following[0], delimiter)) == len(filled)
        if filled and (numerals == len(filled) or (as_wide and 2 * numerals > len(filled))):
            break
        if (
            chosen
            and all(k < len(cells) for k in chosen)
            and any(is_filled_numeral(cells[k]) for k in chosen)
        ):
            break
        titles, chosen = index + 1 if filled else titles, choose(cells) or chosen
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
