"""The options of drape and grade."""

from collections.abc import Mapping
from typing import NamedTuple

from ..options import FARTHEST, Choice, Option, checked_values

SHAPING = Option(
    "shaping",
    "Shaping",
    "Have Snap drape it over the ground, or grade the ground to it, in place of seating it",
    "choice",
    "none",
    choices=(
        Choice("none", "None", "Seat it as a rigid prop"),
        Choice("drape", "Drape", "Make it follow the ground"),
        Choice("grade", "Grade", "Make the ground follow it"),
    ),
)
DRAPE_OFFSET = Option(
    "offset",
    "Offset",
    "Height of the underside above the ground",
    "length",
    0.01,
    -FARTHEST,
    FARTHEST,
)
KIND = Option(
    "kind",
    "Kind",
    "What the ground is graded for",
    "choice",
    "auto",
    choices=(
        Choice("auto", "Auto", "A curve or a sheet with no thickness is a road, the rest get pads"),
        Choice("pad", "Pad", "Level ground at a building's floor"),
        Choice("road", "Road", "Ground that follows the underside, with its climb and banking"),
    ),
)
MODE = Option(
    "mode",
    "Mode",
    "Whether ground is taken away, added, or both",
    "choice",
    "both",
    choices=(
        Choice("both", "Both", "Lower and raise the ground"),
        Choice("cut", "Cut", "Only lower the ground, so that a bridge is not filled in"),
        Choice("fill", "Fill", "Only raise the ground"),
    ),
)
MARGIN = Option("margin", "Margin", "Graded ground round the edge", "length", 0.0, 0, 1e6)
BANK = Option("bank", "Bank", "Slope of the banks", "degrees", 35.0, 1, 89)
REACH = Option(
    "reach",
    "Reach",
    "How far beyond the margin the banks may go; they get steeper to end there",
    "length",
    None,
    0,
    1e6,
    example=(10.0,),
)
WIDTH = Option(
    "width",
    "Width",
    "Width of the road along a curve that has no bevel, or a narrower one",
    "length",
    None,
    1e-3,
    1e6,
    example=(4.0,),
)
BALANCE = Option(
    "balance",
    "Auto Height",
    "First move each building to the height at which as much is cut as filled",
    "flag",
    False,
)
MAX_GRADIENT = Option(
    "max_gradient",
    "Max Gradient",
    "First lay each road on the ground, smoothed, and climbing no more steeply than this",
    "degrees",
    None,
    0,
    40,
    example=(8.0,),
)
GRADE_OFFSET = Option(
    "offset",
    "Offset",
    "Height of the floor or the road above the graded ground; 1 cm for a road with no thickness",
    "length",
    None,
    -FARTHEST,
    FARTHEST,
    example=(0.1,),
)
CLEAR = Option(
    "clear",
    "Clear Scatter",
    "Take the terrain's scattered instances off the roads and pads",
    "flag",
    False,
)

DRAPE_OPTIONS = (DRAPE_OFFSET,)
GRADE_OPTIONS = (KIND, MODE, MARGIN, BANK, REACH, WIDTH, BALANCE, MAX_GRADIENT, GRADE_OFFSET, CLEAR)
_GRADE_LENGTHS = [each for each in GRADE_OPTIONS if each.kind == "length"]


class Grading(NamedTuple):
    """How the ground is graded to one thing."""

    kind: str = KIND.default
    mode: str = MODE.default
    margin: float = MARGIN.default
    bank: float = BANK.default
    reach: float | None = REACH.default
    width: float | None = WIDTH.default
    balance: bool = BALANCE.default
    max_gradient: float | None = MAX_GRADIENT.default
    offset: float | None = GRADE_OFFSET.default
    clear: bool = CLEAR.default

    @classmethod
    def checked(cls, given: Mapping[str, object]) -> "Grading":
        return cls(**checked_values(GRADE_OPTIONS, given))

    def scaled(self, factor: float) -> "Grading":
        """With its lengths in other units."""
        lengths = {each.name: getattr(self, each.name) for each in _GRADE_LENGTHS}
        return self._replace(**{name: size and size * factor for name, size in lengths.items()})


# A rule's `offset` serves seating, draping and grading alike.
SHAPING_RULE_OPTIONS = (SHAPING, *(each for each in GRADE_OPTIONS if each is not GRADE_OFFSET))
