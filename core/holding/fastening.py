"""What holds a thing that does not stand: a wall, a ceiling, or whatever it is set into.

A sofa that floats beside a wall looks fastened too. What tells it from a cupboard is a floor close
under it, on which it was meant to stand.
"""

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import joined_rows, rows_of
from .neighbours import Held, Hold, Neighbours

_SNUG = 0.03  # metres between a wall and a thing that is surely meant to be on it
_PANEL_SHARE = 0.4  # of its other sides: the thickness of a panel
_FACING = 0.7  # a cosine
_HANGER_SIZE = 4  # a thing in the air takes along what is under it only if this many times larger
_HOLDER_SHARE = 0.5  # of its size: a smaller thing that it merely touches does not hold it


class Fastening:
    def __init__(self, pairs: Neighbours, is_in_air: bool, has_no_floor: Flags) -> None:
        """With `is_in_air`, the holders are themselves about to come down."""
        self._pairs = pairs
        self._level = pairs.level
        self._forms = pairs.forms
        self._is_wall = pairs.forms.is_large | pairs.landscape.is_ground
        self._has_no_floor = has_no_floor
        self.is_in_air = is_in_air
        self.has_foot_on = np.zeros(pairs.level.count, bool)  # something that does not hold it

    def fastened(self, pairs: Ints) -> Held:
        """Near a wall or a ceiling of something larger."""
        all_pairs, forms, level = self._pairs, self._forms, self._level
        own, other = all_pairs.own[pairs], all_pairs.other[pairs]
        is_building = forms.is_bulky[own] & all_pairs.landscape.is_ground[other]
        can_hang = ~(forms.is_large[own] & (forms.has_crown[own] | is_building))
        can_hang &= all_pairs.size[other] > limits.FASTENER_SIZE * all_pairs.size[own]
        can_hang &= ~all_pairs.landscape.is_water[other]
        found = all_pairs.contacts(pairs[can_hang], limits.FASTENING)

        own, other = all_pairs.own[found.pair], all_pairs.other[found.pair]
        on_wall = np.maximum(abs(found.normal[:, 2]), abs(found.upward)) < limits.WALL_UPWARD
        on_ceiling = found.normal[:, 2] < limits.CEILING_UPWARD
        on_ceiling &= found.point[:, 2] > (level.bottom + level.high[:, 2])[own] / 2
        if self.is_in_air:
            on_ceiling &= all_pairs.size[other] > _HANGER_SIZE * all_pairs.size[own]
        nearest = np.flatnonzero(on_wall | on_ceiling)
        nearest = nearest[np.argsort(found.distance[nearest].round(3), kind="stable")]
        nearest = nearest[np.unique(own[nearest], return_index=True)[1]]

        rows, holder = own[nearest], other[nearest]
        is_snug = found.distance[nearest] < _SNUG
        is_fastened = on_ceiling[nearest] & is_snug
        is_fastened |= on_wall[nearest] & self._are_flat_against(rows, found.normal[nearest])
        is_fastened |= ~self._were_meant_to_stand(rows, holder, is_snug)
        hold = np.where(on_ceiling[nearest], Hold.CEILING, Hold.WALL)
        return rows_of(Held(rows, hold, holder), is_fastened)

    def set_in(self, pairs: Ints) -> Held:
        """It touches, and that may hold it. A wrong move costs more than a missed one."""
        all_pairs, forms, level = self._pairs, self._forms, self._level
        landscape = all_pairs.landscape
        own, other = all_pairs.own[pairs], all_pairs.other[pairs]
        may_hold = all_pairs.size[other] > _HOLDER_SHARE * all_pairs.size[own]
        pairs = pairs[(may_hold & ~landscape.is_water[other]) | landscape.is_outlying[own]]
        # An apple may hang in a crown, but a tree does not.
        is_tall = (forms.is_large | forms.has_crown)[all_pairs.own[pairs]]
        found = joined_rows(
            all_pairs.contacts(pairs[is_tall], all_pairs.tolerance),
            all_pairs.contacts(pairs[~is_tall], all_pairs.tolerance, with_crowns=True),
        )
        own, other = all_pairs.own[found.pair], all_pairs.other[found.pair]
        is_solid = ~forms.is_tuft[other]
        self.has_foot_on[own[is_solid & (found.normal[:, 2] > 0)]] = True

        height = (level.high[:, 2] - level.bottom)[own]
        is_high_up = found.point[:, 2] - level.bottom[own] > limits.SET_IN_SHARE * height
        is_on_a_prop = is_solid & ~forms.has_crown[other] & ~landscape.is_ground[other]
        holds = found.crosses & (is_high_up | is_on_a_prop)
        # What is planted never sinks into a prop, and what is outlying has nowhere to go.
        is_perched = forms.is_planted[own] & ~landscape.is_ground[other]
        holds |= (is_perched & (found.distance <= limits.CONTACT)) | landscape.is_outlying[own]
        rows, first = np.unique(own[holds], return_index=True)
        holder = other[holds][first]
        lowest = np.full(level.count, np.inf)
        np.minimum.at(lowest, own, found.point[:, 2])
        held = Held(rows, np.full(len(rows), Hold.TOUCHES), holder)
        return rows_of(held, ~self.only_poke(rows, holder, lowest[rows]))

    def only_poke(self, rows: Ints, holder: Ints, lowest_contact: Floats) -> Flags:
        """As a candle does that hovers over its shelf, with its tip in a picture."""
        middle = (self._level.bottom + self._level.high[:, 2])[rows] / 2
        pokes = (lowest_contact > middle) & ~self._is_wall[holder]
        if pokes.any():
            pokes[pokes] = self._were_meant_to_stand(rows[pokes], holder[pokes], pokes[pokes])
        return pokes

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
        level, landscape = self._level, self._pairs.landscape
        forms = rows_of(self._forms, rows)
        over_prop = np.where(self._is_wall[holder], 0, limits.SHELF_CLOSE)
        over_prop[~is_snug] = np.maximum(limits.FLOOR_CLOSE, forms.height)[~is_snug]
        over_ground = np.maximum(over_prop, limits.FLOOR_CLOSE * forms.is_bulky)
        # What is in the air will come down as far as its holder's bottom.
        stands = self.is_in_air & (level.bottom[rows] - level.bottom[holder] < over_ground)

        places = level.footing_middles(rows)
        floors = np.flatnonzero(level.has_shape & ~landscape.is_sky & ~self._forms.is_tuft)
        line, floor, z, _ = level.layers(level.props, places, floors, rows)
        drop = level.bottom[rows[line]] - z
        # An upper floor counts as the ground does, if the wall rises from it. A counter does not.
        has_wall = (floor == holder[line]) | (z < level.bottom[holder[line]] + limits.FASTENING)
        is_storey = landscape.is_ground[floor] | (self._forms.is_large[floor] & has_wall)
        close = np.where(is_storey, over_ground[line], over_prop[line])
        stands[line[(drop > -self._pairs.tolerance) & (drop < close) & (close > 0)]] = True
        return stands & ~self._has_no_floor[rows]
