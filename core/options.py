"""An option is declared once; the API, operators, panels and command line all read it from here."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from .errors import TerrainSnapError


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
    kind: Literal["choice", "flag", "integer", "factor", "length", "degrees"]
    default: Any  # if None, the option may be left out
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[Choice, ...] = ()

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one, or an error that says what would do."""
        if value is None and self.default is None:
            return None
        if self.kind == "choice":
            allowed = [choice.value for choice in self.choices]
            if isinstance(value, str) and value.lower() in allowed:
                return value.lower()
            expected = "one of " + ", ".join(allowed)
        elif self.kind == "flag":
            if isinstance(value, Integral | np.bool_) and value in (0, 1):
                return bool(value)
            expected = "True or False"
        else:
            whole = self.kind == "integer"
            if isinstance(value, Integral if whole else Real):
                number = int(value) if whole else float(value)  # type: ignore[call-overload]
                if self.low <= number <= self.high and math.isfinite(number):
                    return number
            expected = "a whole number" if whole else "a finite number"
            if math.isfinite(self.high):
                expected += f" from {self.low:.10g} to {self.high:.10g}"
            elif math.isfinite(self.low):
                expected += f" of at least {self.low:.10g}"
        raise TerrainSnapError(f"Expected {self.name} to be {expected}, got {value!r}.")
