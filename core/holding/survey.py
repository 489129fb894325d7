"""What holds each thing. Holding spreads outward from the ground:

1. The ground, the water and all that cannot move are held. What is buried is not.
2. A thing that is not yet held is tried against those that are, in the surest way first: it stands
   on them; it would, if a small gap were closed; it is fastened; it is at least set into them.
   Whenever that holds something new, the surest way is tried again.
3. Of what is left, the largest are taken for held, and the same spreading finds what they carry.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..proximity.queries import distances, falls
from ..steps import Steps
from ..tolerances import CONTACT
from .fastening import Fastening
from .landscape import Landscape, burials
from .level import Level
from .neighbours import Held, Hold, Neighbours
from .standing import Standing


class Survey(NamedTuple):
    """One row for each row of a level."""

    hold: Ints  # by its holder, which may itself be held by nothing
    holder: Ints  # or -1
    is_held: Flags  # all the way to the ground
    gap: Floats  # metres that one which stands is to go down; or, negative, how deep it is buried


def survey(
    level: Level,
    landscape: Landscape,
    asked: Flags,
    tolerance: float,
    unheld: Flags,
    off_the_ground: Flags,
) -> Steps[Survey]:
    """Of the `asked` rows. The others are fixed. `tolerance` is the widest gap, in metres.

    Nothing that stays is to hold the `unheld` rows, and the ground not those `off_the_ground`.
    """
    hold = np.select(
        [landscape.is_sky, landscape.is_water, landscape.is_ground, ~asked, landscape.is_outlying],
        [Hold.SKY, Hold.WATER, Hold.GROUND, Hold.FIXED, Hold.OUTLYING],
        Hold.NOTHING,
    )
    found = Survey(hold, np.full(level.count, -1), hold >= Hold.GROUND, np.zeros(level.count))
    rows = np.flatnonzero((hold == Hold.NOTHING) & ~off_the_ground)
    depth = burials(level, landscape, rows)
    is_buried = ~np.isnan(depth)
    hold[rows[is_buried]] = Hold.BURIED
    found.gap[rows[is_buried]] = -depth[is_buried]

    pairs = Neighbours(level, landscape, ~found.is_held & (hold != Hold.BURIED), tolerance)
    yield from _from_the_ground(pairs, found, unheld, off_the_ground)
    yield from _in_the_air(pairs, found, off_the_ground)
    return found


class _Spread:
    """A thing may hold others once it `is_decided`. Each pair is tried once in each way."""

    def __init__(
        self,
        pairs: Neighbours,
        found: Survey,
        ways: Sequence[Callable[[Ints], Held]],
        is_left_out: Flags,
    ) -> None:
        self._pairs = pairs
        self._found = found
        self._ways = ways
        self._is_tried = np.tile(is_left_out, (len(ways), 1))
        self.is_decided = found.is_held.copy()

    def run(self) -> Steps[None]:
        way = 0
        while way < len(self._ways):
            is_due = self.is_decided[self._pairs.other] & ~self.is_decided[self._pairs.own]
            due = np.flatnonzero(is_due & ~self._is_tried[way])
            self._is_tried[way, due] = True
            if not len(due):
                way += 1
                continue
            rows, hold, holder = self._ways[way](due)
            self._found.hold[rows] = hold
            self._found.holder[rows] = holder
            self.is_decided[rows] = True
            way = 0 if len(rows) else way + 1
            yield float(self.is_decided.mean())


def _from_the_ground(
    pairs: Neighbours, found: Survey, unheld: Flags, off_the_ground: Flags
) -> Steps[None]:
    fastening = Fastening(pairs, is_in_air=False, has_no_floor=off_the_ground)
    standing = Standing(pairs, fastening)
    ways = (
        standing.touching,
        standing.near,
        fastening.fastened,
        standing.balanced,
        standing.nearly,
        fastening.set_in,
    )
    is_on_ground = pairs.landscape.is_ground[pairs.other]
    spread = _Spread(
        pairs, found, ways, unheld[pairs.own] | (off_the_ground[pairs.own] & is_on_ground)
    )
    yield from spread.run()
    # What has nothing under it cannot be placed, but it carries what is on it.
    spread.is_decided |= found.hold == Hold.OUTLYING
    yield from spread.run()

    found.is_held[:] = found.hold >= Hold.GROUND
    is_left = found.hold == Hold.NOTHING
    is_on_edge = (standing.is_pushed | fastening.has_foot_on) & ~standing.is_too_high
    found.hold[is_left & is_on_edge] = Hold.ON_EDGE
    found.hold[is_left & standing.intersects] = Hold.INTERSECTING
    found.gap[found.is_held] = _gaps_to_close(pairs, found, standing, fastening)[found.is_held]


def _in_the_air(pairs: Neighbours, found: Survey, off_the_ground: Flags) -> Steps[None]:
    fastening = Fastening(pairs, is_in_air=True, has_no_floor=off_the_ground)
    standing = Standing(pairs, fastening)
    is_done = found.is_held | pairs.settles | (found.hold == Hold.OUTLYING)
    ways = standing.touching, standing.near, fastening.fastened
    spread = _Spread(pairs, found, ways, is_done[pairs.other])
    spread.is_decided |= is_done
    bottom, size = pairs.level.bottom.round(3), pairs.size.round(3)
    # A building goes up from its floor, though its roof may be larger.
    storey = np.where(pairs.forms.is_large & ~pairs.forms.has_crown, bottom, np.inf)
    seniority = np.argsort(np.lexsort((bottom, -size, storey)))
    has_senior = seniority[pairs.other] < seniority[pairs.own]
    while not spread.is_decided[pairs.own].all():
        is_root = ~spread.is_decided
        is_root[pairs.own[has_senior & ~spread.is_decided[pairs.other]]] = False
        spread.is_decided |= is_root
        yield from spread.run()


def _gaps_to_close(
    pairs: Neighbours, found: Survey, standing: Standing, fastening: Fastening
) -> Floats:
    """A decal keeps its lift. So do a door in its frame, a wall, and a picture over a desk."""
    meshes, forms = pairs.level.solids.meshes, pairs.forms
    has_gap = (standing.gap > 0) & (standing.nearest > CONTACT)
    has_gap &= ~forms.is_flat & (found.hold != Hold.AFLOAT)
    is_due = has_gap[pairs.own] & found.is_held[pairs.other] & ~forms.is_tuft[pairs.other]
    due = np.flatnonzero(is_due & (found.holder[pairs.other] != pairs.own))
    rows = pairs.own[due]
    own, other = pairs.bodies(due)
    fall = np.full(pairs.level.count, np.inf)
    np.minimum.at(fall, rows, falls(meshes, own, other, np.full(len(due), pairs.tolerance)))
    fall[np.isinf(fall)] = 0
    fall[rows[np.isfinite(distances(meshes, own, other, CONTACT))]] = 0
    fall[fastening.fastened(due[~forms.is_bulky[rows]]).rows] = 0
    fall[found.holder[found.hold == Hold.WALL]] = 0

    # Each goes down with all that is under it.
    under = found.holder.copy()
    while (rows := np.flatnonzero(under >= 0)).size:
        fall[rows] += fall[under[rows]]
        under[rows] = under[under[rows]]
    return np.minimum(fall, pairs.tolerance)
