"""What a user can tell an import about a file that does not say it, and which part to take."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ...errors import TerrainSnapError
from ...options import Choice, Option, Value, checked_values
from ..formats.base import MOST_SIDE, BadFileError
from ..options import (
    BYTE_ORDER,
    DIAGONAL,
    FIRST_SAMPLE,
    PRESET,
    SAMPLE_TYPE,
    SPACING,
    choice,
    height_range,
    numbers,
    sides,
)
from .naming import called

_SIGNED_TYPES = (
    Choice("int16", "16-Bit Signed", "Whole numbers from -32768 to 32767"),
    Choice("int32", "32-Bit Signed", "Whole numbers of four bytes"),
    Choice("int8", "8-Bit Signed", "Whole numbers from -128 to 127"),
)


def _whole(name: str, help: str, low: int, high: int, **example: int) -> Option:
    return replace(numbers(name, help, "integer", **example), low=low, high=high)


DECIMAL = choice(
    "decimal",
    "The decimal mark in a text file",
    ("point", "Point", "1,234 is more than a thousand"),
    ("comma", "Comma", "1,234 is a little more than one"),
)
HINTS: tuple[Option, ...] = (
    PRESET,
    sides("size", "The number of samples across the table", 513),
    SPACING,
    numbers("origin", "The place of the south-west sample", "length", x=0, y=0),
    height_range("The heights of a sample of 0 and of a full one: 255, 65535, or 1.0 for floats"),
    numbers("height_scale", "A factor for every height", "number", factor=1),
    replace(
        numbers("no_data", "The sample that marks a hole", "number", sample=-9999),
        low=-math.inf,
        high=math.inf,
    ),
    replace(SAMPLE_TYPE, choices=SAMPLE_TYPE.choices + _SIGNED_TYPES),
    BYTE_ORDER,
    FIRST_SAMPLE,
    DIAGONAL,
    DECIMAL,
    choice(
        "packing",
        "How a picture's channels hold the height",
        ("terrain-rgb", "Terrain-RGB", "Mapbox's tiles: -10000 + (65536 R + 256 G + B) / 10"),
        ("terrarium", "Terrarium", "Mapzen's tiles: 256 R + G + B / 256 - 32768"),
        ("red-green", "Red and Green", "16 bits, with the high byte in red and the low in green"),
        ("grey-alpha", "Grey and Alpha", "16 bits, with the low byte in alpha"),
        ("red", "Red", "The first channel alone, whatever the others hold"),
    ),
    choice(
        "units",
        "What the table's x and y are in",
        ("metres", "Metres", "Or any other length that the heights are in too"),
        ("degrees", "Degrees", "Longitude and latitude"),
    ),
    choice(
        "labels",
        "The part of a text matrix that only names its columns or rows",
        ("none", "None", "Every number is a height"),
        ("row", "First Row", "It names the columns"),
        ("column", "First Column", "It names the rows"),
        ("both", "Both", "The first row and the first column"),
    ),
    _whole("header", "The number of bytes before a RAW file's samples", 0, 2**31 - 1, bytes=0),
    _whole("channels", "The number of channels in a RAW file", 1, 4, count=3),
    replace(
        numbers(
            "crop",
            "The part to read, in the table's own coordinates",
            "number",
            west=0,
            south=0,
            east=100,
            north=100,
        ),
        rising=True,
    ),
    _whole("step", "Read every nth sample only", 1, MOST_SIDE, n=2),
)
TO_ORIGIN = Option(
    "to_origin",
    "Bring to Origin",
    "Put its middle at the origin, give a map its true size, and remember its place",
    "flag",
)


def checked_hints(hints: Mapping[str, object]) -> dict[str, Value]:
    """Those that are given. A refusal calls a hint what the user does."""
    by_name = {option.name: option for option in HINTS}
    checked_values(HINTS, dict.fromkeys(hints))  # for the names
    return {
        name: replace(by_name[name], name=called(name)).checked(value)
        for name, value in hints.items()
        if value is not None
    }


def checked_facts(facts: Mapping[str, Value]) -> dict[str, Value]:
    """What a file says of a table must pass as a hint would."""
    checked = {name: value for name, value in facts.items() if value is not None}
    for option in HINTS:
        try:
            if option.name in checked:
                checked[option.name] = option.checked(checked[option.name])
        except TerrainSnapError:
            raise BadFileError(
                f"its {option.name} cannot be {checked[option.name]!r:.60}; "
                "correct that in the file"
            ) from None
    return checked
