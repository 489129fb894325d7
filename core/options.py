"""An option is declared once; the API, operators, panels and command line all read it from here."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from .errors import TerrainSnapError

FARTHEST = 1e15  # beyond any terrain, and far from overflowing float32
_NAME_LIKENESS = 0.55  # from which a mistyped name gets a suggestion

Kind = Literal["choice", "flag", "text", "integer", "number", "factor", "length", "degrees"]
Value = Any  # a str, a bool, a number, a tuple of numbers or None, as the option's kind says


class Choice(NamedTuple):
    """A .blend stores a choice by its position, so new ones go last."""

    value: str
    label: str
    help: str


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    help: str  # one phrase with no final period, fit for a tooltip and for --help
    kind: Kind
    default: Value = None  # if None, the option may be left out
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[Choice, ...] = ()
    left_out: tuple[str, str] = ("Automatic", "")  # a dialog's label and help for no choice
    parts: tuple[str, ...] = ()  # what each of its numbers is
    # What a dialog starts with, behind a checkbox. With none, leaving it out is the same as `high`.
    example: tuple[float, ...] = ()
    one_for_all: bool = False  # whether one number may stand for all the parts
    rising: bool = False  # whether the second half of the parts must lie above the first

    @property
    def count(self) -> int:
        """How many numbers it holds."""
        return max(len(self.parts), 1)

    @property
    def values(self) -> list[str]:
        return [choice.value for choice in self.choices]

    def checked(self, value: object) -> Value:
        """The value as a plain Python one, or an error that says what would do."""
        if value is None and self.default is None:
            return None
        if self.kind == "choice":
            if isinstance(value, str) and value.lower() in self.values:
                return value.lower()
            raise self._refusal("one of " + ", ".join(self.values), value)
        if self.kind == "flag":
            if isinstance(value, Integral | np.bool_) and value in (0, 1):
                return bool(value)
            raise self._refusal("True or False", value)
        if self.kind == "text":
            if isinstance(value, str):
                return value
            raise self._refusal("text", value)
        numbers = self._checked_numbers(value)
        return numbers if self.count > 1 else numbers[0]

    def _checked_numbers(self, value: object) -> tuple[float, ...]:
        given = value.tolist() if isinstance(value, np.ndarray) else value
        if isinstance(given, Real) and (self.one_for_all or self.count == 1):
            given = [given] * self.count
        if not (
            isinstance(given, Sequence) and len(given) == self.count and all(map(self._fits, given))
        ):
            raise self._refusal(self._expected_numbers(), value)
        numbers = tuple(map(int if self.kind == "integer" else float, given))
        half = self.count // 2
        if self.rising and not np.less(numbers[:half], numbers[half:]).all():
            raise TerrainSnapError(
                f"Expected {self.name} as {', '.join(self.parts)}, with the lower "
                f"{'ends' if half > 1 else 'end'} first and some room between, got {value!r}."
            )
        return numbers

    def _fits(self, number: Value) -> bool:
        if not isinstance(number, Integral if self.kind == "integer" else Real):
            return False
        if isinstance(number, bool) and self.parts:  # True does for a factor, but not for a size
            return False
        is_usable = self.kind == "number" or abs(number) != math.inf  # a mark may be infinite
        return is_usable and bool(self.low <= number <= self.high)  # type: ignore[operator]

    def _expected_numbers(self) -> str:
        each = "a whole number" if self.kind == "integer" else "a number"
        if self.kind not in ("integer", "number") and math.isinf(self.high):
            each = "a finite number"
        if math.isfinite(self.high):
            each += f" from {self.low:.10g} to {self.high:.10g}"
        elif math.isfinite(self.low):
            each += f" of at least {self.low:.10g}"
        if self.count == 1:
            return each
        listed = f"({', '.join(self.parts)})"
        return f"{each}, or two as {listed}" if self.one_for_all else f"{listed}, each {each}"

    def _refusal(self, expected: str, value: object) -> TerrainSnapError:
        return TerrainSnapError(f"Expected {self.name} to be {expected}, got {value!r:.60}.")


def checked_values(options: Iterable[Option], given: Mapping[str, object]) -> dict[str, Value]:
    """The values that are given, checked. None counts as left out."""
    by_name = {option.name: option for option in options}
    for name in given.keys() - by_name.keys():
        near = difflib.get_close_matches(name, by_name, 1, _NAME_LIKENESS)
        remedy = f"did you mean {near[0]}?" if near else f"choose from {', '.join(by_name)}."
        raise TerrainSnapError(f'There is no option "{name}"; {remedy}')
    return {
        name: by_name[name].checked(value) for name, value in given.items() if value is not None
    }
