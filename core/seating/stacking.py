"""Seats for props that may stand on each other, lowest first; and their measure."""

from collections.abc import Iterator

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import expand, group_argmax, group_max
from ..tolerances import DEFAULT_TOLERANCE
from .measure import Measures, measure
from .overlaps import Pairs, bottoms_of, overlapping_pairs, ranked, with_supports, world_boxes
from .props import Props, Seats, Site, followed_by, put_rows, rows_of, seated, unseated
from .shapes import Shapes
from .solver import is_a_move, solve

# Seating can change which prop is the lower, so it is repeated until the order holds.
_MOST_ROUNDS = 12
# In a tall pile, a prop is first tried on only this many of the highest under it.
_LIKELY_SUPPORTS = 8
_LAYERS_AT_ONCE = 16


def seat_all(terrain: Site, shapes: Shapes, props: Props, fixed: Flags) -> Seats:
    """`fixed` props stay where they are, but others may stand on them."""
    total = unseated(props)
    total.shift[fixed] = 0
    pending = ~fixed
    props = ranked(shapes, props, terrain.metre)
    pairs = overlapping_pairs(shapes, props, may_turn=True)
    for _ in range(_MOST_ROUNDS):
        pile = _Pile(terrain, shapes, props, pairs, fixed)
        rows, seats = pile.settle(pending)
        put_rows(total, rows, followed_by(rows_of(total, rows), seats))
        if not len(pairs.upper):
            return total
        props = ranked(shapes, pile.props, terrain.metre)
        earlier = pairs
        pairs = overlapping_pairs(shapes, props, may_turn=True)
        pending = _with_other_supports(earlier, pairs, len(fixed)) & ~fixed
        if not pending.any():
            return total
    total.restless[rows[is_a_move(terrain, seats)]] = True
    return total


def measure_all(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    """Of some `rows`, against the terrain and all the other props, where they are now."""
    props = ranked(shapes, props, terrain.metre)
    upper, lower = overlapping_pairs(shapes, props, may_turn=False)
    found = Measures(*np.full((3, len(props.shape)), np.nan))

    def measure_on(some: Ints, usable: Flags) -> None:
        supports = np.unique(lower[usable & np.isin(upper, some)])
        site = with_supports(terrain, shapes, props, supports)
        put_rows(found, some, measure(site, shapes, rows_of(props, some)))

    # A line through a tall pile meets all of it. So that is measured a few layers at a time, and
    # what is deep under a prop is looked at only if nothing nearer holds it.
    depth = np.bincount(upper, minlength=len(props.shape))[rows] // _LAYERS_AT_ONCE
    is_near = np.ones(len(upper), bool)
    if depth.any():
        bottoms = bottoms_of(shapes, props) - props.rule["offset"]
        is_near = world_boxes(shapes, props)[1][lower, 2] > bottoms[upper] - terrain.metre
    for layers in np.unique(depth):
        measure_on(rows[depth == layers], is_near)
    is_held = found.gap[rows] <= DEFAULT_TOLERANCE * terrain.metre
    again = np.intersect1d(rows[~is_held], upper[~is_near])
    if len(again):
        measure_on(again, np.ones(len(upper), bool))
    return rows_of(found, rows)


def _with_other_supports(before: Pairs, after: Pairs, count: int) -> Flags:
    old, new = [each.upper.astype(np.int64) * count + each.lower for each in (before, after)]
    changed = np.zeros(count, bool)
    changed[np.setxor1d(old, new, assume_unique=True) // count] = True
    return changed


class _Pile:
    """One round. `props` follows the props to their seats."""

    def __init__(
        self, terrain: Site, shapes: Shapes, props: Props, pairs: Pairs, fixed: Flags
    ) -> None:
        self.props = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
        self._terrain = terrain
        self._shapes = shapes
        self._pairs = pairs
        self._fixed = fixed
        self._first_pair = np.searchsorted(pairs.upper, np.arange(len(fixed) + 1))
        self._carrier = self._carriers()
        self._seats = unseated(props)

    def settle(self, pending: Flags) -> tuple[Ints, Seats]:
        """Seats the `pending` props, and all over one that moves. Gives those, and their seats."""
        solved = np.zeros(len(pending), bool)
        moved = np.zeros(len(pending), bool)
        for wave in self._waves():
            owner, lower = self._under(wave)
            is_due = pending[wave] | (np.bincount(owner, moved[lower], len(wave)) > 0)
            rows = wave[is_due & ~self._fixed[wave]]
            if len(rows):
                seats = self._seat(rows)
                put_rows(self._seats, rows, seats)
                self.props.origin[rows] += np.nan_to_num(seats.shift)
                self.props.linear[rows] = seats.linear
                solved[rows] = True
                moved[rows] = is_a_move(self._terrain, seats)
        rows = np.flatnonzero(solved)
        return rows, rows_of(self._seats, rows)

    def _waves(self) -> Iterator[Ints]:
        """Props that wait only for those of earlier waves."""
        upper, lower = self._pairs
        by_lower = np.argsort(lower, kind="stable")
        first_above = np.searchsorted(lower[by_lower], np.arange(len(self._first_pair)))
        waiting = np.diff(self._first_pair)
        wave = np.flatnonzero(waiting == 0)
        while len(wave):
            yield wave
            _, above = expand(first_above[wave], first_above[wave + 1] - first_above[wave])
            freed, counts = np.unique(upper[by_lower[above]], return_counts=True)
            waiting[freed] -= counts
            wave = freed[waiting[freed] == 0]

    def _under(self, rows: Ints) -> tuple[Ints, Ints]:
        """(position in `rows`, a prop that may carry it)"""
        first = self._first_pair[rows]
        owner, pair = expand(first, self._first_pair[rows + 1] - first)
        return owner, self._pairs.lower[pair]

    def _carriers(self) -> Ints:
        """The prop that each is on or in to begin with, or -1."""
        upper, lower = self._pairs
        carrier = np.full(len(self._fixed), -1)
        if not len(upper):
            return carrier
        low, high = world_boxes(self._shapes, self.props)
        bottoms = bottoms_of(self._shapes, self.props) - self.props.rule["offset"]
        slack = DEFAULT_TOLERANCE * self._terrain.metre
        foot = np.column_stack([(low + high)[:, :2] / 2, bottoms])[upper]
        holds = np.flatnonzero(
            ((foot >= low[lower] - slack) & (foot <= high[lower] + slack)).all(1)
        )
        highest = holds[group_argmax(upper[holds], self.props.rank[lower[holds]].astype(float))]
        carrier[upper[highest]] = lower[highest]
        return carrier

    def _seat(self, rows: Ints) -> Seats:
        some = rows_of(self.props, rows)
        owner, lower = self._under(rows)
        if not len(lower):
            return solve(self._terrain, self._shapes, some)
        # A cup goes up with its table, and only then looks for the floor under it.
        carrier = self._carrier[rows]
        ride = np.nan_to_num(self._seats.shift[carrier, 2]) * (carrier >= 0)
        some.origin[:, 2] += ride

        tops = world_boxes(self._shapes, rows_of(self.props, lower))[1][:, 2]
        is_likely = _are_among_highest(owner, tops)
        seats = self._solve_on(lower[is_likely], some)
        highest_left_out = group_max(owner[~is_likely], tops[~is_likely], len(rows))
        bottoms = bottoms_of(self._shapes, seated(some, seats)) - some.rule["offset"]
        is_clear = (bottoms > highest_left_out) & ~np.isnan(seats.shift[:, 2])
        again = np.flatnonzero(~is_clear & np.isfinite(highest_left_out))
        if len(again):
            all_under = lower[np.isin(owner, again)]
            put_rows(seats, again, self._solve_on(all_under, rows_of(some, again)))
        seats.shift[:, 2] += ride
        return seats

    def _solve_on(self, supports: Ints, props: Props) -> Seats:
        site = with_supports(self._terrain, self._shapes, self.props, np.unique(supports))
        return solve(site, self._shapes, props)


def _are_among_highest(owner: Ints, tops: Floats) -> Flags:
    order = np.lexsort((-tops, owner))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(owner, owner)
    return place < _LIKELY_SUPPORTS
