"""The options of snapping and checking."""

from typing import Any, NamedTuple

from ..options import Choice, Option

CONTACT = Option(
    "contact",
    "Contact",
    "What touches the ground",
    "choice",
    "rest",
    choices=(
        Choice("rest", "Rest", "The shape touches the ground, and nothing goes through it"),
        Choice("sink", "Sink", "Lowered until no gap shows under the base"),
        Choice("origin", "Origin", "The origin is on the ground"),
    ),
)
ALIGN = Option(
    "align", "Align", "How far to tilt toward the ground under the base", "factor", 0.0, 0, 1
)
MAX_TILT = Option(
    "max_tilt", "Max Tilt", "The furthest from upright that Align may go", "degrees", None, 0, 90
)
OFFSET = Option("offset", "Offset", "Height to add along world Z; negative sinks", "length", 0.0)
LAYER = Option(
    "layer",
    "Layer",
    "Which ground to use where there are several, as at a bridge",
    "choice",
    "auto",
    choices=(
        Choice("auto", "Auto", "The ground that the prop is on or above; a buried prop rises"),
        Choice("top", "Top", "The highest ground"),
        Choice("bottom", "Bottom", "The lowest ground"),
    ),
)
STACK = Option("stack", "Stack", "Let props land on each other, lowest first", "flag", False)
RANDOM_HEADING = Option(
    "random_heading",
    "Random Heading",
    "Turn each prop to a heading drawn from its name and the seed",
    "flag",
    False,
)
SEED = Option("seed", "Seed", "Which random headings to draw", "integer", 0, 0, 2**31 - 1)
SHIFT_KEYFRAMES = Option(
    "shift_keyframes",
    "Shift Keyframes",
    "Move a keyframed prop by shifting its whole curve",
    "flag",
    False,
)
TOLERANCE = Option(
    "tolerance", "Tolerance", "How far from its seat a prop may be", "length", 0.05, low=0
)

RULE_OPTIONS = (CONTACT, ALIGN, MAX_TILT, OFFSET, LAYER)
SNAP_OPTIONS = (*RULE_OPTIONS, STACK, RANDOM_HEADING, SEED, SHIFT_KEYFRAMES)
CHECK_OPTIONS = (TOLERANCE, *RULE_OPTIONS, STACK)


class Rule(NamedTuple):
    """How one prop is seated, with every option settled."""

    contact: str
    align: float
    max_tilt: float | None
    offset: float
    layer: str

    @staticmethod
    def checked(**values: Any) -> "Rule":
        """From keyword arguments; those left out take their defaults."""
        return Rule(*(each.checked(values.get(each.name, each.default)) for each in RULE_OPTIONS))
