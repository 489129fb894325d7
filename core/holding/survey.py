"""What holds each thing. Holding spreads outward from the ground:

1. The ground, the water and all that cannot move are held. What is buried is not.
2. A thing that is not yet held is tried against those that are, in the surest way first: it stands
   on them; it would, if a small gap were closed; it is fastened; it is at least set into them.
   Whenever that holds something new, the surest way is tried again.
3. Of what is left, the largest are taken for held, and the same spreading finds what they carry.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import joined_rows, rows_of
from ..proximity.queries import Contacts, contacts, distances, falls, overlapping_boxes
from ..seating.props import SUPPORT_RANK
from ..seating.settings import SETTLE
from ..settling.equilibrium import Pushes, are_balanced, pushes
from ..steps import Steps
from .landscape import Landscape, burials
from .level import FOOTING_LINES, Level

_COMPASS = np.radians(np.arange(0, 360, 15))
_OVERHANG = 0.005  # metres, of a centre beyond the contacts
_LID_UPWARD = -0.5  # a face that looks down more than this presses on a thing, and carries nothing
_MOST_WAYS = 6
_NEARLY = 2  # tolerances under the middle of a wide thing that touches: nobody sees that
_NEARLY_SHARE = 0.1  # of its width
_SNUG = 0.03  # metres between a wall and a thing that is surely meant to be on it
_PANEL_SHARE = 0.4  # of its other sides: the thickness of a panel
_FACING = 0.7  # a cosine
_HANGER_SIZE = 4  # a thing in the air takes along what is under it only if this many times larger
_HOLDER_SHARE = 0.5  # of its size: a smaller thing that it merely touches does not hold it


class Hold(IntEnum):
    NOTHING = 0
    BURIED = 1
    ON_EDGE = 2
    INTERSECTING = 3
    OUTLYING = 4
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
    unheld: Flags | None = None,
    off_the_ground: Flags | None = None,
) -> Steps[Survey]:
    """Of the `asked` rows. The others are fixed. `tolerance` is the widest gap, in metres.

    Nothing that stays is to hold the `unheld` rows, and the ground not those `off_the_ground`.
    """
    nothing = np.zeros(level.count, bool)
    unheld = nothing if unheld is None else unheld
    off_the_ground = nothing if off_the_ground is None else off_the_ground
    hold = np.where(asked, Hold.NOTHING, Hold.FIXED)
    hold[asked & landscape.is_outlying] = Hold.OUTLYING
    for kind, is_of_kind in zip((Hold.GROUND, Hold.WATER, Hold.SKY), landscape, strict=False):
        hold[is_of_kind] = kind
    found = Survey(hold, np.full(level.count, -1), hold >= Hold.GROUND, np.zeros(level.count))
    rows = np.flatnonzero((hold == Hold.NOTHING) & ~off_the_ground)
    depth = burials(level, landscape, rows)
    is_buried = ~np.isnan(depth)
    hold[rows[is_buried]] = Hold.BURIED
    found.gap[rows[is_buried]] = -depth[is_buried]

    spread = _Spread(level, landscape, found, tolerance)
    yield from spread.from_the_ground(unheld, off_the_ground)
    yield from spread.in_the_air()
    return found


class _Spread:
    """Works on pairs of a thing that is asked about, and a neighbour that might hold it."""

    def __init__(self, level: Level, landscape: Landscape, found: Survey, tolerance: float) -> None:
        self._level = level
        self._landscape = landscape
        self._found = found
        self._tolerance = max(tolerance, limits.CONTACT)
        self._forms = level.forms
        self._size = np.where(landscape.is_ground, np.inf, level.forms.size)
        self._settles = level.props.rule["contact"] == SETTLE
        self._is_in_air = False
        # A thing may hold others once it is decided.
        self._is_decided = found.is_held.copy()
        self._is_asked = ~found.is_held & (found.hold != Hold.BURIED)

        asked = np.flatnonzero(self._is_asked)
        others = np.flatnonzero(level.has_shape & ~landscape.is_sky)
        reach = max(limits.FASTENING, tolerance)
        own, other = overlapping_boxes(
            level.low[asked] - reach,
            level.high[asked] + reach,
            level.low[others],
            level.high[others],
        )
        is_pair = asked[own] != others[other]
        stacks = level.props.rule["stack"][asked[own]]
        is_pair &= stacks | (level.props.rank[others[other]] <= SUPPORT_RANK)
        self._own, self._other = asked[own[is_pair]], others[other[is_pair]]
        self._box_gap = np.maximum(
            level.low[self._own] - level.high[self._other],
            level.low[self._other] - level.high[self._own],
        ).max(1)
        self._forget_contacts()

    def _forget_contacts(self) -> None:
        count = self._level.count
        # How far out from its origin each thing's contacts reach, in each direction of the compass.
        self._outline = np.full((count, len(_COMPASS)), -np.inf)
        self._nearest = np.full(count, np.inf)
        self._highest_cut = np.full(count, -np.inf)
        self._lowest_contact = np.full(count, np.inf)
        self._is_too_high = np.zeros(count, bool)  # it would stand, but for the gaps under it
        self._best_holder = np.full(count, -1)
        self._pushes = Pushes(np.empty(0, np.intp), np.empty((0, 3)), np.empty((0, 3)))
        self._is_tried = np.zeros((_MOST_WAYS, len(self._own)), bool)

    def from_the_ground(self, unheld: Flags, off_the_ground: Flags) -> Steps[None]:
        on_ground = self._landscape.is_ground[self._other]
        self._is_tried[:] = unheld[self._own] | (off_the_ground[self._own] & on_ground)
        ways = (
            self._stand_touching,
            self._stand_near,
            self._fasten,
            self._balance,
            self._stand_nearly,
            self._touch,
        )
        yield from self._spread(ways)
        # What has nothing under it cannot be placed, but it carries what is on it.
        self._is_decided |= self._found.hold == Hold.OUTLYING
        yield from self._spread(ways)
        self._found.is_held[:] = self._found.hold >= Hold.GROUND
        self._measure_gaps()

    def in_the_air(self) -> Steps[None]:
        self._is_in_air = True
        self._is_decided |= self._settles
        self._forget_contacts()
        self._is_tried[:] = self._is_decided[self._other]
        order = np.lexsort((self._level.bottom.round(3), -self._size.round(3)))
        seniority = np.argsort(order)
        while not self._is_decided[self._own].all():
            waits = ~self._is_decided[self._other] & (seniority[self._other] < seniority[self._own])
            is_root = ~self._is_decided
            is_root[self._own[waits]] = False
            self._is_decided |= is_root
            yield from self._spread((self._stand_touching, self._stand_near, self._fasten))

    def _spread(self, ways: tuple[Callable[[Ints], None], ...]) -> Steps[None]:
        way = 0
        while way < len(ways):
            is_due = self._is_decided[self._other] & ~self._is_decided[self._own]
            pairs = np.flatnonzero(is_due & ~self._is_tried[way])
            self._is_tried[way, pairs] = True
            decided = self._is_decided.sum()
            if len(pairs):
                ways[way](pairs)
                yield float(self._is_decided.mean())
            way = 0 if self._is_decided.sum() > decided else way + 1

    def _decide(self, rows: Ints, hold: Ints | int, holder: Ints) -> None:
        self._found.hold[rows] = hold
        self._found.holder[rows] = holder
        self._is_decided[rows] = True

    def _contacts(self, pairs: Ints, reach: Floats | float, with_crowns: bool = False) -> Contacts:
        """Their `pair` is a position in all the pairs. A thing's own crown never counts."""
        reach = np.broadcast_to(reach, len(pairs))
        counts = (self._box_gap[pairs] <= reach) & ~self._settles[self._own[pairs]]
        counts &= with_crowns | ~self._forms.is_tuft[self._other[pairs]]
        pairs, reach = pairs[counts], reach[counts]
        level = self._level
        own = level.solids.bodies(level.props, self._own[pairs])
        other = level.solids.bodies(level.props, self._other[pairs], with_crowns)
        found = contacts(level.solids.meshes, own, other, reach)
        return found._replace(pair=pairs[found.pair])

    def _stand_touching(self, pairs: Ints) -> None:
        self._stand(self._contacts(pairs, limits.CONTACT))

    def _stand_near(self, pairs: Ints) -> None:
        self._stand(self._contacts(pairs, self._tolerance))

    def _stand_nearly(self, pairs: Ints) -> None:
        pairs = pairs[self._nearest[self._own[pairs]] <= self._tolerance]
        width = self._forms.width[self._own[pairs]]
        reach = np.minimum(_NEARLY * self._tolerance, _NEARLY_SHARE * width)
        self._stand(self._contacts(pairs[reach > self._tolerance], reach[reach > self._tolerance]))

    def _stand(self, found: Contacts) -> None:
        """Seen from above, its contacts surround its centre of mass or its footing's middle."""
        level = self._level
        found = rows_of(found, found.crosses | (found.normal[:, 2] > _LID_UPWARD))
        found = rows_of(found, np.argsort(found.pair, kind="stable"))
        own, other = self._own[found.pair], self._other[found.pair]
        rows, first = np.unique(own, return_index=True)
        if not len(rows):
            return
        # Along each thing's own sides, so that the answer turns with the scene.
        side = self._forms.footing[rows, 1]
        angles = np.arctan2(side[:, 1], side[:, 0])[:, None] + _COMPASS
        ways = np.stack([np.cos(angles), np.sin(angles)], 1)
        origin = level.props.origin[rows, :2] / level.site.metre
        place = np.searchsorted(rows, own)
        x, y = (found.point[:, :2] - origin[place]).T
        for way in range(len(_COMPASS)):
            outward = x * ways[place, 0, way] + y * ways[place, 1, way]
            furthest = np.maximum.reduceat(outward, first)
            self._outline[rows, way] = np.maximum(self._outline[rows, way], furthest)
        np.minimum.at(self._nearest, own, found.distance)
        np.minimum.at(self._lowest_contact, own, found.point[:, 2])
        np.maximum.at(self._highest_cut, own[found.crosses], found.point[found.crosses, 2])
        self._note_holders(own, other, found.distance <= self._nearest[own] + limits.CONTACT)

        def surround(places: Floats) -> Flags:
            outward = np.einsum("ni,niw->nw", places - origin, ways)
            return (outward <= self._outline[rows] + _OVERHANG).all(1)

        holder = self._best_holder[rows]
        gap = np.where(self._nearest[rows] > limits.CONTACT, self._nearest[rows], 0)
        # Gaps add up in a pile, and so would the moves that close them.
        gap += self._found.gap[holder].clip(0)
        stands = surround(level.weights(level.solids.bodies(level.props, rows), rows).centre[:, :2])
        stands |= surround(level.footing_places(level.props, rows, FOOTING_LINES[:1])[:, 0])
        self._is_too_high[rows] = stands & (gap > self._tolerance)
        stands &= gap <= self._tolerance
        if self._is_in_air:
            stands &= level.bottom[rows] > level.bottom[holder] - self._tolerance
        stands[stands] = ~self._only_pokes(
            rows[stands], holder[stands], self._lowest_contact[rows[stands]]
        )
        is_sunk = self._highest_cut[rows] > level.bottom[rows] + self._tolerance
        hold = np.where(
            is_sunk & (level.bottom[holder] < level.bottom[rows]), Hold.SUNK, Hold.STANDS
        )
        hold[is_sunk & self._landscape.is_ground[holder]] = Hold.SUNK
        hold[self._landscape.is_water[holder]] = Hold.AFLOAT
        self._found.gap[rows[stands]] = gap[stands]
        self._decide(rows[stands], hold[stands], holder[stands])

    def _only_pokes(self, rows: Ints, holder: Ints, lowest_contact: Floats) -> Flags:
        """As a candle does that hovers over its shelf, with its tip in a picture."""
        level = self._level
        pokes = lowest_contact > (level.bottom + level.high[:, 2])[rows] / 2
        pokes &= ~(self._forms.is_large[holder] | self._landscape.is_ground[holder])
        if pokes.any():
            is_snug = np.ones(pokes.sum(), bool)
            pokes[pokes] = self._were_meant_to_stand(rows[pokes], holder[pokes], is_snug)
        return pokes

    def _note_holders(self, own: Ints, other: Ints, counts: Flags) -> None:
        """Of several, the largest holds a thing, and water only if nothing else does."""
        size = np.append(np.where(self._landscape.is_water, 0, self._size), -1)
        own, other = own[counts], other[counts]
        order = np.argsort(size[other], kind="stable")
        is_better = size[other[order]] > size[self._best_holder[own[order]]]
        self._best_holder[own[order[is_better]]] = other[order[is_better]]

    def _fasten(self, pairs: Ints) -> None:
        self._decide(*self._fastenings(pairs))

    def _fastenings(self, pairs: Ints) -> tuple[Ints, Ints, Ints]:
        """The rows, holds and holders of those near a wall or a ceiling of something larger."""
        forms = self._forms
        own, other = self._own[pairs], self._other[pairs]
        is_larger = self._size[other] > limits.FASTENER_SIZE * self._size[own]
        is_building = forms.is_bulky[own] & self._landscape.is_ground[other]
        can_hang = ~(forms.is_large[own] & (forms.has_crown[own] | is_building))
        found = self._contacts(
            pairs[is_larger & can_hang & ~self._landscape.is_water[other]], limits.FASTENING
        )
        own, other = self._own[found.pair], self._other[found.pair]
        on_wall = np.maximum(abs(found.normal[:, 2]), abs(found.upward)) < limits.WALL_UPWARD
        on_ceiling = found.normal[:, 2] < limits.CEILING_UPWARD
        on_ceiling &= found.point[:, 2] > (self._level.bottom + self._level.high[:, 2])[own] / 2
        if self._is_in_air:
            on_ceiling &= self._size[other] > _HANGER_SIZE * self._size[own]
        nearest = np.flatnonzero(on_wall | on_ceiling)
        nearest = nearest[np.argsort(found.distance[nearest].round(3), kind="stable")]
        nearest = nearest[np.unique(own[nearest], return_index=True)[1]]
        rows, holder = own[nearest], other[nearest]
        is_snug = found.distance[nearest] < _SNUG
        is_fastened = on_ceiling[nearest] & is_snug
        is_fastened |= self._are_flat_against(rows, found.normal[nearest]) & on_wall[nearest]
        is_fastened |= ~self._were_meant_to_stand(rows, holder, is_snug)
        hold = np.where(on_ceiling[nearest], Hold.CEILING, Hold.WALL)
        return rows[is_fastened], hold[is_fastened], holder[is_fastened]

    def _are_flat_against(self, rows: Ints, normal: Floats) -> Flags:
        """As a picture or a banner is: its thinnest side is toward the wall."""
        forms = rows_of(self._forms, rows)
        is_thin = forms.depth < _PANEL_SHARE * np.minimum(forms.height, forms.width)
        sides = self._level.sides(rows)
        thinnest = sides[np.arange(len(rows)), :, np.linalg.norm(sides, axis=1).argmin(1)]
        facing = abs((thinnest * normal).sum(1))
        return is_thin & ~forms.is_bulky & (facing >= _FACING * np.linalg.norm(thinnest, axis=1))

    def _were_meant_to_stand(self, rows: Ints, holder: Ints, is_snug: Flags) -> Flags:
        """There is a floor close under it. But a cupboard may hang close over a counter."""
        level = self._level
        forms = rows_of(self._forms, rows)
        on_real_wall = self._forms.is_large[holder] | self._landscape.is_ground[holder]
        over_prop = np.where(on_real_wall, 0, limits.SHELF_CLOSE)
        over_prop[~is_snug] = np.maximum(limits.FLOOR_CLOSE, forms.height)[~is_snug]
        over_ground = np.maximum(over_prop, limits.FLOOR_CLOSE * forms.is_bulky)
        # What is in the air will come down as far as its holder's bottom.
        stands = self._is_in_air & (level.bottom[rows] - level.bottom[holder] < over_ground)

        places = level.footing_places(level.props, rows, FOOTING_LINES[:1])[:, 0]
        floors = np.flatnonzero(level.has_shape & ~self._landscape.is_sky & ~self._forms.is_tuft)
        layers = level.layers(level.props, places, floors, rows)
        drop = level.bottom[rows[layers.line]] - layers.z
        close = np.where(
            self._landscape.is_ground[layers.row], over_ground[layers.line], over_prop[layers.line]
        )
        stands[layers.line[(drop > -self._tolerance) & (drop < close) & (close > 0)]] = True
        return stands

    def _balance(self, pairs: Ints) -> None:
        """It is in equilibrium, if only by friction. Nothing else holds a prop that settles."""
        level = self._level
        other = self._other[pairs]
        is_solid = ~self._forms.is_tuft[other] & ~self._landscape.is_water[other]
        pairs = pairs[is_solid & (self._box_gap[pairs] <= limits.CONTACT)]
        own = level.solids.bodies(level.props, self._own[pairs])
        other_bodies = level.solids.bodies(level.props, self._other[pairs])
        found, intersects = pushes(level.solids.meshes, own, other_bodies)
        self._pushes = joined_rows(self._pushes, found._replace(pair=pairs[found.pair]))
        stuck = self._own[pairs[intersects]]
        self._found.hold[stuck[self._settles[stuck]]] = Hold.INTERSECTING

        rows = np.unique(self._own[pairs[found.pair]])
        rows = rows[self._found.hold[rows] != Hold.INTERSECTING]
        own_pushes = rows_of(self._pushes, np.isin(self._own[self._pushes.pair], rows))
        pushed = self._own[own_pushes.pair]
        self._note_holders(pushed, self._other[own_pushes.pair], own_pushes.normal[:, 2] > 0)
        weights = level.weights(level.solids.bodies(level.props, rows), rows)
        is_balanced = are_balanced(weights, np.searchsorted(rows, pushed), own_pushes)
        self._found.hold[rows] = Hold.ON_EDGE
        rows = rows[is_balanced]
        clashing = self._in_each_other(rows[self._settles[rows]])
        self._found.hold[clashing] = Hold.INTERSECTING
        rows = np.setdiff1d(rows, clashing)
        self._decide(rows, Hold.STANDS, self._best_holder[rows])

    def _in_each_other(self, rows: Ints) -> Ints:
        """Of two such rows, the smaller; or else the later."""
        level = self._level
        is_one = np.zeros(level.count, bool)
        is_one[rows] = True
        is_due = is_one[self._own] & is_one[self._other] & (self._box_gap < 0)
        own, other = self._own[is_due], self._other[is_due]
        lead = (self._size[other] - self._size[own]).round(3)
        gives_way = (lead > 0) | ((lead == 0) & (own > other))
        own, other = own[gives_way], other[gives_way]
        bodies = (level.solids.bodies(level.props, each) for each in (own, other))
        return np.unique(own[pushes(level.solids.meshes, *bodies)[1]])

    def _touch(self, pairs: Ints) -> None:
        """It touches, and that may hold it; unless only its foot is on an edge."""
        level = self._level
        own, other = self._own[pairs], self._other[pairs]
        is_large_enough = self._size[other] > _HOLDER_SHARE * self._size[own]
        pairs = pairs[is_large_enough & ~self._landscape.is_water[other]]
        is_tall = self._forms.is_large[self._own[pairs]] | self._forms.has_crown[self._own[pairs]]
        found = joined_rows(
            self._contacts(pairs[is_tall], self._tolerance),
            self._contacts(pairs[~is_tall], self._tolerance, with_crowns=True),
        )
        own, other = self._own[found.pair], self._other[found.pair]
        is_edge = (self._found.hold[own] == Hold.NOTHING) & ~self._forms.is_tuft[other]
        is_edge &= ~self._is_too_high[own]
        self._found.hold[own[is_edge & (found.normal[:, 2] > 0)]] = Hold.ON_EDGE
        share = (found.point[:, 2] - level.bottom[own]) / (level.high[:, 2] - level.bottom)[
            own
        ].clip(1e-9)
        is_set_in = found.crosses & (share > limits.SET_IN_SHARE)
        # What is planted never sinks into a prop, so there is nothing to mend.
        is_perched = self._forms.is_planted[own] & ~self._landscape.is_ground[other]
        counts = is_set_in | (is_perched & (found.distance <= limits.CONTACT))
        rows, first = np.unique(own[counts], return_index=True)
        holder = other[counts][first]
        lowest = np.full(level.count, np.inf)
        np.minimum.at(lowest, own, found.point[:, 2])
        is_held = ~self._only_pokes(rows, holder, lowest[rows])
        self._decide(rows[is_held], Hold.TOUCHES, holder[is_held])

    def _measure_gaps(self) -> None:
        """A decal keeps its lift. So do a door in its frame, a wall, and a picture over a desk."""
        level, found = self._level, self._found
        has_gap = (found.gap > 0) & (self._nearest > limits.CONTACT) & ~self._forms.is_flat
        has_gap &= found.hold != Hold.AFLOAT
        is_due = has_gap[self._own] & found.is_held[self._other] & ~self._forms.is_tuft[self._other]
        is_due &= found.holder[self._other] != self._own
        rows = self._own[is_due]
        own, other = (
            level.solids.bodies(level.props, each) for each in (rows, self._other[is_due])
        )
        fall = np.full(level.count, np.inf)
        furthest = np.full(len(rows), self._tolerance)
        np.minimum.at(fall, rows, falls(level.solids.meshes, own, other, furthest))
        fall[rows[np.isfinite(distances(level.solids.meshes, own, other, limits.CONTACT))]] = 0
        fall[self._fastenings(np.flatnonzero(is_due))[0]] = 0
        fall[found.holder[found.is_held & (found.hold == Hold.WALL)]] = 0
        fall[np.isinf(fall)] = 0

        # Each goes down with all that is under it.
        total = fall.copy()
        under = found.holder.copy()
        while (rows := np.flatnonzero(under >= 0)).size:
            total[rows] += total[under[rows]]
            under[rows] = under[under[rows]]
        found.gap[found.is_held] = np.minimum(total, self._tolerance)[found.is_held]
