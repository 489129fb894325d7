"""Numbers as people write them: either decimal mark, grouped thousands, and words for none."""

import math
import re
from collections.abc import Iterable

from ...read.naming import called
from ..base import BadFileError
from .decoding import quoted

_NO_VALUE = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SPACERS = " '’\u00a0\u202f"  # noqa: RUF001
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
_UNGROUP = {mark: str.maketrans("", "", other + _SPACERS) for mark, other in (".,", ",.")}
_MARKS = {"point": ".", "comma": ","}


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


def decimal_mark(cells: Iterable[tuple[int, str]], hint: str | None, commas_likely: bool) -> str:
    """The mark that (line, cell) pairs use. "1,234" alone could be either, and is not guessed."""
    if hint:
        return _MARKS[hint]
    doubtful = None
    for line, cell in cells:
        if "." in cell or "," in cell:
            possible = [mark for mark in ".," if parse_number(cell, mark) is not None]
            if len(possible) == 1:
                return possible[0]
            if possible and "," in cell:
                doubtful = doubtful or (line, cell.strip())
    if doubtful and not commas_likely:
        raise BadFileError(
            f"the comma of {quoted(doubtful[1])} on line {doubtful[0]} could mark decimals or "
            f"thousands; give {called('decimal')} as {called('comma')} or {called('point')}"
        )
    return "," if doubtful else "."
