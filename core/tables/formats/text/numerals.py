"""Numbers as people write them: either decimal mark, grouped thousands, and words for none."""

import math
import re
import warnings
from collections.abc import Iterable

import numpy as np

from ....numeric.arrays import Floats
from ...read.naming import called
from ..base import BadFileError, cut_short
from .decoding import quoted

SPACES = " "  # as a delimiter: any run of white space
_NO_VALUE = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SPACERS = " '’\u00a0\u202f"  # noqa: RUF001
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
_UNGROUP = {mark: str.maketrans("", "", other + _SPACERS) for mark, other in (".,", ",.")}
_HUNDREDS = re.compile(r"\s*[+-]?[1-9]\d\d\s*")
_MARKS = {"point": ".", "comma": ","}

_PIECE = 1 << 20
_SPACE = re.compile(r"\s|$")


def parse_number(cell: str, mark: str) -> float | None:
    """The value, NaN for a cell that says there is none, or None if it is not a number."""
    cell = cell.strip().replace("−", "-")
    if cell.lower() in _NO_VALUE:
        return math.nan
    if _GROUPED[mark].fullmatch(cell):
        cell = cell.translate(_UNGROUP[mark])
    elif mark == "," and "." in cell:
        return None
    cell = cell.replace(mark, ".")
    return float(cell) if _PLAIN.fullmatch(cell) and math.isfinite(float(cell)) else None


def is_numeral(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_filled_numeral(cell: str) -> bool:
    return bool(cell.strip()) and is_numeral(cell)


def number_at(cell: str, mark: str, line: int, column: int) -> float:
    value = parse_number(cell, mark)
    if value is None:
        style = "comma" if mark == "," else "point"
        kind = f"a number with a decimal {style}" if is_numeral(cell) else "a number"
        raise BadFileError(
            f"line {line}, column {column} has {quoted(cell.strip())}, which is not {kind}; "
            "correct or remove it"
        )
    return value


def decimal_mark(
    cells: Iterable[tuple[int, str]], hint: str | None, commas_likely: bool, notes: list[str]
) -> str:
    """The mark that (line, cell) pairs use. "1,234" alone could be either.

    It is a decimal, with a note, only if such commas are likely and no "998" speaks for thousands.
    """
    if hint:
        return _MARKS[hint]
    doubtful = None
    has_hundreds = False
    for line, cell in cells:
        if "." in cell or "," in cell:
            possible = [mark for mark in ".," if parse_number(cell, mark) is not None]
            if len(possible) == 1:
                return possible[0]
            if possible and "," in cell:
                doubtful = doubtful or (line, cell.strip())
        elif _HUNDREDS.fullmatch(cell):
            has_hundreds = True
    if not doubtful:
        return "."
    comma = f"comma of {quoted(doubtful[1])} on line {doubtful[0]}"
    if has_hundreds or not commas_likely:
        raise BadFileError(
            f"the {comma} could mark decimals or thousands; "
            f"give {called('decimal')} as {called('comma')} or {called('point')}"
        )
    notes.append(
        f"The {comma} is taken to mark decimals; "
        f"give {called('decimal')} as {called('point')} if it marks thousands."
    )
    return ","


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


def plain_numbers(lines: list[str], delimiter: str, mark: str) -> Floats | None:
    """[row, column] in bulk, or None if the cells need `parse_number`'s closer look."""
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


def _parse(text: str, first_line: int, mark: str) -> Floats:
    values = plain_numbers([text.replace("\n", " ")], SPACES, mark)
    if values is not None:
        return values.ravel()
    return np.array(
        [
            number_at(cell, mark, number, column)
            for number, line in enumerate(text.split("\n"), first_line)
            for column, cell in enumerate(line.split(), 1)
        ]
    )
