"""Lines of delimited text as cells: the one CSV reader, for tables and for lists of points."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from ..base import BadFileError
from .numerals import is_filled_numeral, is_numeral

SPACES = " "  # as a delimiter: any run of white space
_DECLARED = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_SPACE_BETWEEN_NUMBERS = re.compile(r"\d +[-+]?[.,]?\d")
_SAMPLED_LINES = 50
_SAMPLED_LETTERS = 2000  # of each line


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
