"""The ways in which a thing can be held, and the pairs of things between which that is asked."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..proximity.meshes import Bodies
from ..proximity.queries import Contacts, contacts, overlapping_boxes
from ..seating.props import SUPPORT_RANK
from ..seating.settings import SETTLE
from ..tolerances import CONTACT, FASTENING
from .landscape import Landscape
from .level import Level


class Hold(IntEnum):
    NOTHING = 0
    BURIED = 1
    ON_EDGE = 2
    INTERSECTING = 3
    OUTLYING = 4  # nothing is under it, and yet it is no ground
    # From here on, it is held.
    GROUND = 5
    WATER = 6
    SKY = 7
    FIXED = 8
    STANDS = 9
    SUNK = 10
    AFLOAT = 11
    WALL = 12
    CEILING = 13
    TOUCHES = 14
    PINNED = 15


class Held(NamedTuple):
    rows: Ints
    hold: Ints
    holder: Ints


class Neighbours:
    """Pairs of a thing that is asked about, its `own`, and an `other` that might hold it."""

    def __init__(self, level: Level, landscape: Landscape, asked: Flags, tolerance: float) -> None:
        self.level = level
        self.landscape = landscape
        self.forms = level.forms
        self.tolerance = max(tolerance, CONTACT)
        self.size = np.where(landscape.is_ground, np.inf, level.forms.size)
        self.settles = level.props.rule["contact"] == SETTLE

        rows = np.flatnonzero(asked)
        others = np.flatnonzero(level.has_shape & ~landscape.is_sky)
        reach = max(FASTENING, tolerance)
        low, high = level.low[rows] - reach, level.high[rows] + reach
        own, other = overlapping_boxes(low, high, level.low[others], level.high[others])
        own, other = rows[own], others[other]
        may_carry = level.props.rule["stack"][own] | (level.props.rank[other] <= SUPPORT_RANK)
        is_pair = may_carry & (own != other)
        self.own, self.other = own[is_pair], other[is_pair]
        above = level.low[self.own] - level.high[self.other]
        below = level.low[self.other] - level.high[self.own]
        self.box_gap = np.maximum(above, below).max(1)

    def bodies(self, pairs: Ints, with_crowns: bool = False) -> tuple[Bodies, Bodies]:
        """The own and the other. A thing's own crown never counts."""
        level = self.level
        own = level.solids.bodies(level.props, self.own[pairs])
        return own, level.solids.bodies(level.props, self.other[pairs], with_crowns)

    def contacts(self, pairs: Ints, reach: Floats | float, with_crowns: bool = False) -> Contacts:
        """Their `pair` is a position in all the pairs. Those of props that settle are left out."""
        reach = np.broadcast_to(reach, len(pairs))
        counts = (self.box_gap[pairs] <= reach) & ~self.settles[self.own[pairs]]
        counts &= with_crowns | ~self.forms.is_tuft[self.other[pairs]]
        pairs, reach = pairs[counts], reach[counts]
        own, other = self.bodies(pairs, with_crowns)
        found = contacts(self.level.solids.meshes, own, other, reach)
        return found._replace(pair=pairs[found.pair])
