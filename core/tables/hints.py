"""What a user can tell an import about a file that does not say it."""

import math
from dataclasses import replace

from ..options import Option
from .options import (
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
    SAMPLE_TYPE,
    BYTE_ORDER,
    FIRST_SAMPLE,
    DIAGONAL,
    DECIMAL,
)
