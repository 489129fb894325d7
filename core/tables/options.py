"""The options of an export, for the API, the operator and the command line."""

from dataclasses import replace

from ..options import FARTHEST, Choice, Kind, Option
from .engines.presets import PRESETS
from .formats.base import MOST_SIDE


def _label(name: str) -> str:
    return name.replace("_", " ").title()


def choice(name: str, help: str, *choices: tuple[str, str, str]) -> Option:
    """One that may be left out. Each of the choices is a value, a label and a help."""
    return Option(name, _label(name), help, "choice", choices=tuple(map(Choice._make, choices)))


def numbers(name: str, help: str, kind: Kind, **examples: float) -> Option:
    """One or more that may be left out. The keywords name them, with what a dialog starts at."""
    return Option(
        name,
        _label(name),
        help,
        kind,
        low=-FARTHEST,
        high=FARTHEST,
        parts=tuple(examples),
        example=tuple(examples.values()),
    )


def sides(name: str, help: str, example: int, low: int = 2, high: int = MOST_SIDE) -> Option:
    option = numbers(name, help, "integer", columns=example, rows=example)
    return replace(option, low=low, high=high, one_for_all=True)


def height_range(help: str) -> Option:
    return replace(numbers("height_range", help, "length", low=0, high=100), rising=True)


PRESET = replace(
    choice(
        "preset",
        "The engine that the table is for, which sets its orientation, encoding and sizes",
        *((each.name, each.label, each.help) for each in PRESETS.values()),
    ),
    left_out=("None", "No engine"),
)
SPACING = replace(
    numbers("spacing", "The distance between samples", "length", x=1, y=1),
    low=1 / FARTHEST,
    one_for_all=True,
)
SAMPLE_TYPE = choice(
    "sample_type",
    "How each sample is stored",
    ("uint8", "8-Bit", "Whole numbers from 0 to 255"),
    ("uint16", "16-Bit", "Whole numbers from 0 to 65535"),
    ("float32", "32-Bit Float", "Real heights in single precision"),
    ("float64", "64-Bit Float", "Real heights in double precision"),
)
BYTE_ORDER = choice(
    "byte_order",
    "The order of the bytes in each sample of a RAW file",
    ("little", "Little-Endian", "The low byte first, also called Windows order"),
    ("big", "Big-Endian", "The high byte first, also called Mac order"),
)
FIRST_SAMPLE = choice(
    "first_sample",
    "The corner at which the file starts, with +Y as north; its rows run along X",
    ("nw", "North-West", "As a picture or a map is stored"),
    ("sw", "South-West", "X and Y both rise"),
    ("ne", "North-East", "X and Y both fall"),
    ("se", "South-East", "X falls and Y rises"),
)
DIAGONAL = choice(
    "diagonal",
    "How each cell is split into two triangles",
    ("sw-ne", "SW–NE", "From south-west to north-east"),
    ("nw-se", "NW–SE", "From north-west to south-east"),
)
LAYER = replace(
    choice(
        "layer",
        "The ground to take where one surface lies over another",
        ("top", "Top", "Bridges and roofs"),
        ("bottom", "Bottom", "The ground under them"),
    ),
    label="Ground",
    default="top",
)
FILL_FROM = replace(
    choice(
        "fill_from",
        "What stands in for holes, where the format cannot hold them and no fill is given",
        ("lowest", "Lowest Height", "A pit down to the lowest height of the table"),
        ("rim", "Rim", "A smooth skin, stretched from the ground around the hole"),
    ),
    default="lowest",
)
MAPS = Option(
    "maps",
    "Maps",
    "Pictures to write beside the table, with commas between: slope, normal, materials, "
    "splat, graded, or any vertex group or attribute",
    "text",
)
PLACEMENTS = Option(
    "placements",
    "Placements",
    "A file of the props, seated on the engine's ground: .glb with their meshes, or a .json or "
    ".csv list in the engine's axes",
    "text",
)
PREVIEW = Option("preview", "Preview", "Also write a shaded-relief picture", "flag", False)
TOLERANCE = Option(
    "tolerance", "Tolerance", "How far a prop may float or sink in the engine", "length", 0.05, 0
)

EXPORT_OPTIONS: tuple[Option, ...] = (
    PRESET,
    sides("resolution", "The number of samples across the table, or across each tile", 513),
    SPACING,
    replace(
        numbers(
            "bounds",
            "The area to export in place of the whole terrain",
            "length",
            west=-50,
            south=-50,
            east=50,
            north=50,
        ),
        rising=True,
    ),
    height_range("A fixed range of heights, beyond which the terrain is clipped"),
    numbers("fill", "The height to give to holes", "length", height=0),
    sides("tiles", "The number of files to cut the table into, along X and Y", 2, 1, 64),
    LAYER,
    SAMPLE_TYPE,
    BYTE_ORDER,
    FIRST_SAMPLE,
    DIAGONAL,
    replace(
        numbers(
            "unit_scale",
            "The metres in one Blender unit, for the engine's numbers",
            "number",
            metres=1,
        ),
        low=1e-9,
        high=1e9,
    ),
    PREVIEW,
    TOLERANCE,
    FILL_FROM,
)
# These are text in a dialog or a flag, and a list of names or a path in Python too.
COMPANION_OPTIONS = (MAPS, PLACEMENTS)
