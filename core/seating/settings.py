"""The one record of how props are seated, which every workflow hands to the solver.

Each field declares its option. The API, the operators, the panels, the rules and the flags all
take it from here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Flag, auto

import numpy as np
from numpy.typing import NDArray

from ..options import Choice, Kind, Option, Value


class Use(Flag):
    """Where an option is offered."""

    SNAP = auto()
    CHECK = auto()
    SLIDE = auto()
    PIN = auto()
    RULE = auto()
    PINNED = auto()  # only a pin sets it
    SEATING = SNAP | CHECK | SLIDE | RULE


def _option(use: Use, label: str, help: str, kind: Kind, default: Value, **more: Value) -> Value:
    option = Option("", label, help, kind, default, **more)
    return field(default=default, metadata={"option": option, "use": use})


@dataclass(frozen=True)
class Settings:
    """A call's options; or one prop's, once its rules are laid over them."""

    contact: str = _option(
        Use.SEATING | Use.PIN,
        "Contact",
        "What touches the ground",
        "choice",
        "rest",
        choices=(
            Choice("rest", "Rest", "The shape touches the ground, and nothing goes through it"),
            Choice("sink", "Plant", "Lowered until no gap shows under the base"),
            Choice("origin", "Origin", "The origin is on the ground"),
            Choice("auto", "Auto", "What is held stays; the rest is planted, or settles"),
            Choice("settle", "Settle", "It tips, slides or topples into a pose that would stay"),
            Choice("fixed", "Fixed", "It never moves, and other props may stand on it"),
        ),
    )
    keep_held: bool = _option(
        Use.SNAP,
        "Keep Held",
        "Under Auto, leave alone what stands, is sunk, or hangs on a wall or a ceiling",
        "flag",
        True,
    )
    direction: str = _option(
        Use.SEATING,
        "Direction",
        "Which way a prop goes to meet a surface",
        "choice",
        "down",
        choices=(
            Choice("down", "Floor", "It stands on what is under it"),
            Choice("up", "Ceiling", "It hangs from what is above it"),
            Choice("wall", "Wall", "It moves level to the nearest wall"),
        ),
    )
    align: float = _option(
        Use.SEATING,
        "Align",
        "How far to tilt toward the ground under the base",
        "factor",
        0.0,
        low=0,
        high=1,
    )
    align_axis: str = _option(
        Use.SNAP | Use.SLIDE | Use.RULE,
        "Align Axis",
        "Which way Align may tilt a prop",
        "choice",
        "both",
        choices=(
            Choice("both", "Both", "Toward the ground, whichever way that slopes"),
            Choice("length", "Length", "Only along its length, as a fence or a wall is built"),
        ),
    )
    max_tilt: float | None = _option(
        Use.SEATING,
        "Max Tilt",
        "The furthest from upright that Align may go",
        "degrees",
        None,
        low=0,
        high=90,
    )
    offset: float = _option(
        Use.SEATING, "Offset", "Height to add along world Z; negative sinks", "length", 0.0
    )
    layer: str = _option(
        Use.SEATING | Use.PIN,
        "Storey",
        "Which ground to use where there are several, as at a bridge",
        "choice",
        "auto",
        choices=(
            Choice(
                "auto", "Nearest", "The ground that the prop is on or above; a buried prop rises"
            ),
            Choice("top", "Top", "The highest ground"),
            Choice("bottom", "Bottom", "The lowest ground"),
        ),
    )
    stack: bool = _option(
        Use.SEATING, "Stack", "Let props land on each other, lowest first", "flag", False
    )
    joined: bool = _option(
        Use.SNAP | Use.CHECK | Use.RULE,
        "Keep Joints",
        "Keep the ends of fence and wall pieces that meet at one height",
        "flag",
        False,
    )
    grouping: str = _option(
        Use.SEATING,
        "Grouping",
        "What counts as one prop",
        "choice",
        "hierarchy",
        choices=(
            Choice("hierarchy", "Hierarchy", "An object with all its children"),
            Choice("children", "Children", "Each thing under a grouping empty"),
            Choice("together", "Together", "All the objects, as one piece"),
            Choice("islands", "Islands", "Each separate building of a joined mesh"),
            Choice("instances", "Instances", "Each instance of a scatter"),
        ),
    )
    max_move: float | None = _option(
        Use.SNAP | Use.RULE,
        "Max Move",
        "Leave a prop whose seat is further away than this",
        "length",
        None,
        low=0,
        example=(2,),
    )
    max_slope: float | None = _option(
        Use.SNAP | Use.CHECK | Use.RULE,
        "Max Slope",
        "Name the props that stand on steeper ground",
        "degrees",
        None,
        low=0,
        high=90,
        example=(35,),
    )
    max_gap: float | None = _option(
        Use.SNAP | Use.CHECK | Use.RULE,
        "Max Gap",
        "Name the props that have more daylight under their base",
        "length",
        None,
        low=0,
        example=(0.25,),
    )
    ignore: bool = _option(
        Use.RULE, "Ignore", "Keep it out of snapping, checking and every report", "flag", False
    )
    scatter: str | None = _option(
        Use.RULE,
        "Scatter",
        "Whether the instances that Geometry Nodes put on a terrain are part of it",
        "choice",
        None,
        choices=(
            Choice("ignore", "Ignore", "Grass and trees on the terrain are no ground"),
            Choice("ground", "Ground", "Props stand on the instances, and exports hold them"),
        ),
    )
    shift_keyframes: bool = _option(
        Use.SNAP | Use.SLIDE,
        "Shift Keyframes",
        "Move a keyframed prop by shifting its whole curve",
        "flag",
        False,
    )
    random_heading: bool = _option(
        Use.SNAP,
        "Random Heading",
        "Turn each prop to a heading drawn from its name and the seed",
        "flag",
        False,
    )
    seed: int = _option(
        Use.SNAP, "Seed", "Which random headings to draw", "integer", 0, low=0, high=2**31 - 1
    )
    tolerance: float = _option(
        Use.CHECK, "Tolerance", "How far from its seat a prop may be", "length", 0.05, low=0
    )
    pin_hold: str | None = _option(
        Use.PINNED,
        "Pinned As",
        "How a prop that was pinned under Auto follows the ground",
        "choice",
        None,
        choices=(
            Choice("height", "Height", "It keeps its depth in the ground, or its height over it"),
            Choice("planted", "Planted", "It keeps its height over the lowest ground under it"),
            Choice("loose", "Loose", "It settles again if the ground under it changes shape"),
            Choice("carried", "Carried", "It goes along with the prop that holds it"),
            Choice("level", "Level", "It stays, unless the ground moves as a whole"),
        ),
    )
    pin_height: float = _option(
        Use.PINNED, "Pinned Height", "Height above the ground", "length", 0.0
    )
    pin_storey: int = _option(
        Use.PINNED, "Pinned Storey", "How many floors are over that ground", "integer", 0, low=0
    )
    pin_relief: float = _option(
        Use.PINNED, "Pinned Relief", "From the lowest to the highest of that ground", "length", 0.0
    )

    @staticmethod
    def checked(values: Mapping[str, object]) -> "Settings":
        """From those of the values that are options; the others keep their defaults."""
        given = [option for name, option in OPTIONS.items() if name in values]
        return Settings(**{each.name: each.checked(values[each.name]) for each in given})


OPTIONS: dict[str, Option] = {
    each.name: replace(each.metadata["option"], name=each.name) for each in fields(Settings)
}
DEFAULTS = Settings()


def options_for(use: Use) -> tuple[Option, ...]:
    return tuple(OPTIONS[each.name] for each in fields(Settings) if use & each.metadata["use"])


RULE_OPTIONS = options_for(Use.RULE)
SNAP_OPTIONS = options_for(Use.SNAP)
CHECK_OPTIONS = options_for(Use.CHECK)
# An export has a layer and a tolerance of its own. Its props use their rule's layer, or auto.
EXPORTED_PROP_OPTIONS = tuple(
    option
    for option in CHECK_OPTIONS
    if option.name not in ("layer", "tolerance", "direction", "joined")
)

REST, SINK, ORIGIN = map(OPTIONS["contact"].values.index, ("rest", "sink", "origin"))
AUTO_CONTACT, SETTLE, FIXED = map(OPTIONS["contact"].values.index, ("auto", "settle", "fixed"))
DOWNWARD, UPWARD, TO_WALL = map(OPTIONS["direction"].values.index, ("down", "up", "wall"))
AUTO, TOP, BOTTOM = map(OPTIONS["layer"].values.index, ("auto", "top", "bottom"))
NOT_PINNED = -1
KEEPS_HEIGHT, PLANTED, LOOSE, CARRIED, KEEPS_LEVEL = range(len(OPTIONS["pin_hold"].values))
ALONG_LENGTH = OPTIONS["align_axis"].values.index("length")

# One row for each prop, and a field for each option that a rule can hold. A choice is its position,
# an angle is in radians, and a limit that is off is infinite.
Rules = NDArray[np.void]
_COLUMN_TYPES = {"choice": np.intp, "flag": np.bool_}
_COLUMNS = options_for(Use.RULE | Use.PINNED)
_RULE_ROW = np.dtype([(each.name, _COLUMN_TYPES.get(each.kind, float)) for each in _COLUMNS])


def _as_number(option: Option, value: Value) -> float:
    if option.kind == "choice":
        return -1 if value is None else option.values.index(value)
    if value is None:
        return np.inf
    return float(np.radians(value) if option.kind == "degrees" else value)


def as_rules(settings: Sequence[Settings]) -> Rules:
    """Each prop's settings in the solver's form. Most props share one record, so go by identity."""
    identities = np.fromiter(map(id, settings), np.int64, len(settings))
    _, first, index = np.unique(identities, return_index=True, return_inverse=True)
    rows = [
        tuple(_as_number(option, getattr(each, option.name)) for option in _COLUMNS)
        for each in (settings[place] for place in first.tolist())
    ]
    return np.array(rows, _RULE_ROW)[index]
