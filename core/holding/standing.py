"""Whether a thing stands on those that are held. Its contacts add up as more of them are."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import joined_rows, rows_of
from ..proximity.queries import Contacts
from ..settling.equilibrium import Pushes, are_balanced, pushes
from ..tolerances import CONTACT
from .fastening import Fastening
from .neighbours import Held, Hold, Neighbours

_COMPASS = np.radians(np.arange(0, 360, 15))
_OVERHANG = 0.005  # metres, of a centre beyond the contacts
_LID_UPWARD = -0.5  # a face that looks down more than this presses on a thing, and carries nothing
_NEARLY = 2  # tolerances under the middle of a wide thing that touches: nobody sees that
_NEARLY_SHARE = 0.1  # of its width


class Standing:
    """Each way takes pairs that have not been tried in it, and gives what they newly hold."""

    def __init__(self, pairs: Neighbours, fastening: Fastening) -> None:
        count = pairs.level.count
        self._pairs = pairs
        self._fastening = fastening
        # How far out from its origin each thing's contacts reach, in each direction of the compass.
        self._outline = np.full((count, len(_COMPASS)), -np.inf)
        self._highest_cut = np.full(count, -np.inf)
        self._lowest_contact = np.full(count, np.inf)
        self._holder = np.full(count, -1)
        self._pushes = Pushes(np.empty(0, np.intp), np.empty((0, 3)), np.empty((0, 3)))
        self.nearest = np.full(count, np.inf)
        self.gap = np.zeros(count)  # under one that stands, and under all that is under it
        self.is_too_high = np.zeros(count, bool)  # it would stand, but for those gaps
        self.is_pushed = np.zeros(count, bool)  # it touches something, without cutting it
        self.intersects = np.zeros(count, bool)  # of props that settle

    def touching(self, pairs: Ints) -> Held:
        return self._stand(self._pairs.contacts(pairs, CONTACT))

    def near(self, pairs: Ints) -> Held:
        return self._stand(self._pairs.contacts(pairs, self._pairs.tolerance))

    def nearly(self, pairs: Ints) -> Held:
        tolerance = self._pairs.tolerance
        own = self._pairs.own[pairs]
        reach = np.minimum(_NEARLY * tolerance, _NEARLY_SHARE * self._pairs.forms.width[own])
        counts = (self.nearest[own] <= tolerance) & (reach > tolerance)
        return self._stand(self._pairs.contacts(pairs[counts], reach[counts]))

    def _stand(self, found: Contacts) -> Held:
        """Seen from above, its contacts surround its centre of mass or its footing's middle."""
        level, landscape, tolerance = (
            self._pairs.level,
            self._pairs.landscape,
            self._pairs.tolerance,
        )
        found = rows_of(found, found.crosses | (found.normal[:, 2] > _LID_UPWARD))
        rows = self._add(rows_of(found, np.argsort(found.pair, kind="stable")))
        centre = level.weights(level.solids.bodies(level.props, rows), rows).centre[:, :2]
        middle = level.footing_middles(rows)
        rows = rows[self._surround(rows, centre) | self._surround(rows, middle)]

        holder = self._holder[rows]
        gap = np.where(self.nearest[rows] > CONTACT, self.nearest[rows], 0) + self.gap[holder]
        self.is_too_high[rows] = gap > tolerance
        stands = ~self.is_too_high[rows]
        stands &= ~self._fastening.only_poke(rows, holder, self._lowest_contact[rows])
        rise = level.bottom[rows] - level.bottom[holder]
        if self._fastening.is_in_air:
            stands &= rise > -tolerance
        self.gap[rows[stands]] = gap[stands]

        is_sunk = self._highest_cut[rows] > level.bottom[rows] + tolerance
        is_sunk &= (rise > 0) | landscape.is_ground[holder]
        hold = np.select(
            [landscape.is_water[holder], is_sunk], [Hold.AFLOAT, Hold.SUNK], Hold.STANDS
        )
        return rows_of(Held(rows, hold, holder), stands)

    def _compass(self, rows: Ints) -> Floats:
        """(n, 2, directions): from each thing's own sides, so that it turns with the scene."""
        side = self._pairs.forms.footing[rows, 1]
        angles = np.arctan2(side[:, 1], side[:, 0])[:, None] + _COMPASS
        return np.stack([np.cos(angles), np.sin(angles)], 1)

    def _from_origins(self, rows: Ints, places: Floats) -> Floats:
        level = self._pairs.level
        return places - level.props.origin[rows, :2] / level.site.metre

    def _add(self, found: Contacts) -> Ints:
        """Of contacts that are sorted by pair. Gives the rows that they are of."""
        own, other = self._pairs.own[found.pair], self._pairs.other[found.pair]
        rows, first, place = np.unique(own, return_index=True, return_inverse=True)
        if not len(rows):
            return rows
        x, y = self._from_origins(own, found.point[:, :2]).T
        for way, (east, north) in enumerate(self._compass(rows).transpose(2, 1, 0)):
            furthest = np.maximum.reduceat(x * east[place] + y * north[place], first)
            self._outline[rows, way] = np.maximum(self._outline[rows, way], furthest)
        np.minimum.at(self.nearest, own, found.distance)
        np.minimum.at(self._lowest_contact, own, found.point[:, 2])
        np.maximum.at(self._highest_cut, own[found.crosses], found.point[found.crosses, 2])
        is_closest = found.distance <= self.nearest[own] + CONTACT
        self._note_holders(own[is_closest], other[is_closest])
        return rows

    def _surround(self, rows: Ints, places: Floats) -> Flags:
        outward = np.einsum("ni,niw->nw", self._from_origins(rows, places), self._compass(rows))
        return (outward <= self._outline[rows] + _OVERHANG).all(1)

    def _note_holders(self, own: Ints, other: Ints) -> None:
        """Of several, the largest holds a thing, and water only if nothing else does."""
        size = np.append(np.where(self._pairs.landscape.is_water, 0, self._pairs.size), -1)
        order = np.argsort(size[other], kind="stable")
        own, other = own[order], other[order]
        is_better = size[other] > size[self._holder[own]]
        self._holder[own[is_better]] = other[is_better]

    def balanced(self, pairs: Ints) -> Held:
        """It is in equilibrium, if only by friction. Nothing else holds a prop that settles."""
        all_pairs, level = self._pairs, self._pairs.level
        other = all_pairs.other[pairs]
        is_solid = ~all_pairs.forms.is_tuft[other] & ~all_pairs.landscape.is_water[other]
        pairs = pairs[is_solid & (all_pairs.box_gap[pairs] <= CONTACT)]
        found, intersects = pushes(level.solids.meshes, *all_pairs.bodies(pairs))
        self._pushes = joined_rows(self._pushes, found._replace(pair=pairs[found.pair]))
        stuck = all_pairs.own[pairs[intersects]]
        self.intersects[stuck] = all_pairs.settles[stuck]

        rows = np.unique(all_pairs.own[pairs[found.pair]])
        rows = rows[~self.intersects[rows]]
        self.is_pushed[rows] = True
        found = rows_of(self._pushes, np.isin(all_pairs.own[self._pushes.pair], rows))
        own, other = all_pairs.own[found.pair], all_pairs.other[found.pair]
        carries = found.normal[:, 2] > 0
        self._note_holders(own[carries], other[carries])
        weights = level.weights(level.solids.bodies(level.props, rows), rows)
        rows = rows[are_balanced(weights, np.searchsorted(rows, own), found)]
        self.intersects[self._in_each_other(rows[all_pairs.settles[rows]])] = True
        rows = rows[~self.intersects[rows]]
        return Held(rows, np.full(len(rows), Hold.STANDS), self._holder[rows])

    def _in_each_other(self, rows: Ints) -> Ints:
        """Of two such rows, the smaller; or else the later."""
        all_pairs = self._pairs
        own, other = all_pairs.own, all_pairs.other
        pairs = np.flatnonzero(np.isin(own, rows) & np.isin(other, rows) & (all_pairs.box_gap < 0))
        lead = (all_pairs.size[other[pairs]] - all_pairs.size[own[pairs]]).round(3)
        pairs = pairs[(lead > 0) | ((lead == 0) & (own[pairs] > other[pairs]))]
        _, intersects = pushes(all_pairs.level.solids.meshes, *all_pairs.bodies(pairs))
        return own[pairs[intersects]]
