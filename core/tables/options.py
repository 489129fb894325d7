"""The options of an export and the hints of an import, for the API, operators and command line."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import TerrainSnapError
from ..options import Choice, Option
from .formats.base import MOST_SIDE
from .presets import PRESETS

FARTHEST = 1e15  # beyond any terrain, and far from overflowing float32


@dataclass(frozen=True)
class Numbers:
    """An option of one or more numbers, which may be left out."""

    name: str
    label: str
    help: str
    parts: tuple[str, ...]
    example: tuple[float, ...]  # what a dialog starts with
    whole: bool = False
    low: float = -FARTHEST
    high: float = FARTHEST
    one_for_all: bool = False
    rising: bool = False  # whether the second half must lie above the first

    def checked(self, value: Any) -> Any:
        """A plain number, a tuple of them, or None; else an error that says what would do."""
        if value is None:
            return None
        given = value.tolist() if isinstance(value, np.ndarray) else value
        count, kind = len(self.parts), Integral if self.whole else Real
        if isinstance(given, Real) and (self.one_for_all or count == 1):
            given = [given] * count
        if (
            isinstance(given, Sequence)
            and len(given) == count
            and all(isinstance(n, kind) and not isinstance(n, bool) for n in given)
            and all(self.low <= n <= self.high for n in given)
        ):
            numbers = tuple(map(int if self.whole else float, given))
            if self.rising and not np.less(numbers[: count // 2], numbers[count // 2 :]).all():
                raise TerrainSnapError(
                    f"Expected {self.name} as {', '.join(self.parts)}, with the lower "
                    f"{'ends' if count > 2 else 'end'} first and some room between, got {value!r}."
                )
            return numbers if count > 1 else numbers[0]
        each = "a whole number" if self.whole else "a number"
        each += f" from {self.low:g} to {self.high:g}"
        if count > 1:
            listed = f"({', '.join(self.parts)})"
            each = f"{each}, or two as {listed}" if self.one_for_all else f"{listed}, each {each}"
        raise TerrainSnapError(f"Expected {self.name} to be {each}, got {value!r:.60}.")


TableOption = Option | Numbers


def _choice(name: str, help: str, *choices: tuple[str, str, str], default: Any = None) -> Option:
    label = name.replace("_", " ").title()
    return Option(name, label, help, "choice", default, choices=tuple(Choice(*c) for c in choices))


def _sides(name: str, help: str, example: int, low: int = 2, high: int = MOST_SIDE) -> Numbers:
    parts = ("columns", "rows")
    return Numbers(name, name.title(), help, parts, (example,) * 2, True, low, high, True)


def _height_range(help: str) -> Numbers:
    return Numbers("height_range", "Height Range", help, ("low", "high"), (0, 100), rising=True)


PRESET = _choice(
    "preset",
    "The engine that the table is for, which sets its orientation, encoding and sizes",
    *((each.name, each.label, each.help) for each in PRESETS.values()),
)
SPACING = Numbers(
    "spacing",
    "Spacing",
    "The distance between samples",
    ("x", "y"),
    (1, 1),
    low=1 / FARTHEST,
    one_for_all=True,
)
SAMPLE_TYPE = _choice(
    "sample_type",
    "How each sample is stored",
    ("uint8", "8-Bit", "Whole numbers from 0 to 255"),
    ("uint16", "16-Bit", "Whole numbers from 0 to 65535"),
    ("float32", "32-Bit Float", "Real heights in single precision"),
    ("float64", "64-Bit Float", "Real heights in double precision"),
)
BYTE_ORDER = _choice(
    "byte_order",
    "The order of the bytes in each sample of a RAW file",
    ("little", "Little-Endian", "The low byte first, also called Windows order"),
    ("big", "Big-Endian", "The high byte first, also called Mac order"),
)
FIRST_SAMPLE = _choice(
    "first_sample",
    "The corner at which the file starts, with +Y as north; its rows run along X",
    ("nw", "North-West", "As a picture or a map is stored"),
    ("sw", "South-West", "X and Y both rise"),
    ("ne", "North-East", "X and Y both fall"),
    ("se", "South-East", "X falls and Y rises"),
)
DIAGONAL = _choice(
    "diagonal",
    "How each cell is split into two triangles",
    ("sw-ne", "SW–NE", "From south-west to north-east"),
    ("nw-se", "NW–SE", "From north-west to south-east"),
)
LAYER = _choice(
    "layer",
    "The ground to take where there are several layers",
    ("top", "Top", "Bridges and roofs"),
    ("bottom", "Bottom", "The ground under them"),
    default="top",
)
PREVIEW = Option("preview", "Preview", "Also write a shaded-relief picture", "flag", False)
TOLERANCE = Option(
    "tolerance", "Tolerance", "How far a prop may float or sink in the engine", "length", 0.05, 0
)

EXPORT_OPTIONS: tuple[TableOption, ...] = (
    PRESET,
    _sides("resolution", "The number of samples across the table, or across each tile", 513),
    SPACING,
    Numbers(
        "bounds",
        "Bounds",
        "The area to export in place of the whole terrain",
        ("west", "south", "east", "north"),
        (-50, -50, 50, 50),
        rising=True,
    ),
    _height_range("A fixed range of heights, beyond which the terrain is clipped"),
    Numbers("fill", "Fill", "The height to give to holes", ("height",), (0,)),
    _sides("tiles", "The number of files to cut the table into, along X and Y", 2, 1, 64),
    LAYER,
    SAMPLE_TYPE,
    BYTE_ORDER,
    FIRST_SAMPLE,
    DIAGONAL,
    Numbers(
        "unit_scale",
        "Unit Scale",
        "The metres in one Blender unit, for the engine's numbers",
        ("metres",),
        (1,),
        low=1e-9,
        high=1e9,
    ),
    PREVIEW,
    TOLERANCE,
)
DECIMAL = _choice(
    "decimal",
    "The decimal mark in a text file",
    ("point", "Point", "1,234 is more than a thousand"),
    ("comma", "Comma", "1,234 is a little more than one"),
)
HINTS: tuple[TableOption, ...] = (
    PRESET,
    _sides("size", "The number of samples across the table", 513),
    SPACING,
    Numbers("origin", "Origin", "The place of the south-west sample", ("x", "y"), (0, 0)),
    _height_range("The heights of a sample of 0 and of a full one: 255, 65535, or 1.0 for floats"),
    Numbers("height_scale", "Height Scale", "A factor for every height", ("factor",), (1,)),
    Numbers(
        "no_data",
        "No Data",
        "The sample that marks a hole",
        ("sample",),
        (-9999,),
        False,
        -math.inf,
        math.inf,
    ),
    SAMPLE_TYPE,
    BYTE_ORDER,
    FIRST_SAMPLE,
    DIAGONAL,
    DECIMAL,
)


def checked_values(options: Sequence[TableOption], given: Mapping[str, Any]) -> dict[str, Any]:
    """The values that are given, checked. None counts as left out."""
    by_name = {option.name: option for option in options}
    for name in given.keys() - by_name.keys():
        near = difflib.get_close_matches(name, by_name, 1, 0.55)
        remedy = f"did you mean {near[0]}?" if near else f"choose from {', '.join(by_name)}."
        raise TerrainSnapError(f'There is no option "{name}"; {remedy}')
    return {
        name: by_name[name].checked(value) for name, value in given.items() if value is not None
    }
