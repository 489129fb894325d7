"""Seats for props that may stand on each other, lowest first; and their measure."""

from collections.abc import Iterator

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, inverses, turn_sizes
from ..numeric.ragged import expand, group_argmax, group_max
from ..numeric.rows import put_rows, rows_of
from ..tolerances import DEFAULT_TOLERANCE, LEAST_TURN
from .measure import Measures, measure
from .overlaps import Pairs, bottoms_of, overlapping_pairs, ranked, with_supports, world_boxes
from .props import Props, Seats, Site, followed_by, seated, unseated
from .shape.shapes import Shapes
from .solver import is_a_move, solve
from .supports import Supports

# Seating can change which prop is the lower, so it is repeated until the order holds.
_MOST_ROUNDS = 12
# In a tall pile, a prop is first tried on only this many of the highest under it.
_LIKELY_SUPPORTS = 16


def seat_all(terrain: Site, shapes: Shapes, props: Props, fixed: Flags) -> Seats:
    """`fixed` props stay where they are, but others may stand on them."""
    total = unseated(props)
    total.shift[fixed] = 0
    pending = ~fixed
    props = ranked(shapes, props, terrain.metre)
    pairs = overlapping_pairs(shapes, props, may_turn=True)
    for round_number in range(_MOST_ROUNDS):
        # Most props on others are at rest after one step. All at once, that is quick to confirm.
        pile = _Pile(terrain, shapes, props, pairs, fixed, one_step=round_number == 0)
        rows, seats = pile.settle(pending)
        put_rows(total, rows, followed_by(rows_of(total, rows), seats))
        if not len(pairs.upper):
            return total
        props = ranked(shapes, pile.props, terrain.metre)
        earlier = pairs
        pairs = overlapping_pairs(shapes, props, may_turn=True)
        doubtful = _with_other_supports(earlier, pairs, len(fixed)) & ~fixed
        doubtful[pile.hurried] = True
        pending = _would_move(terrain, shapes, props, pairs, np.flatnonzero(doubtful))
        if not pending.any():
            return total
    total.restless[pending] = True
    return total


def measure_all(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    """Of some `rows`, against the terrain and all the other props, where they are now."""
    props = ranked(shapes, props, terrain.metre)
    supports = Supports(terrain, shapes, props, overlapping_pairs(shapes, props, may_turn=False))
    found = Measures(*np.full((3, len(props.shape)), np.nan))
    for some, site in supports.near(rows):
        put_rows(found, some, measure(site, shapes, rows_of(props, some)))
    # What is deep under a prop is looked at only if nothing nearer holds it.
    is_held = found.gap[rows] <= DEFAULT_TOLERANCE * terrain.metre
    for some, site in supports.deep(rows[~is_held]):
        put_rows(found, some, measure(site, shapes, rows_of(props, some)))
    return rows_of(found, rows)


def _would_move(terrain: Site, shapes: Shapes, props: Props, pairs: Pairs, rows: Ints) -> Flags:
    """For all the props: which of the `rows` do not stand on what is near them."""
    moves = np.zeros(len(props.shape), bool)
    for some, site in Supports(terrain, shapes, props, pairs).near(rows):
        moves[some] = is_a_move(site, solve(site, shapes, rows_of(props, some)))
    return moves


def _with_other_supports(before: Pairs, after: Pairs, count: int) -> Flags:
    old, new = [each.upper.astype(np.int64) * count + each.lower for each in (before, after)]
    changed = np.zeros(count, bool)
    changed[np.setxor1d(old, new, assume_unique=True) // count] = True
    return changed


class _Pile:
    """One round. `props` follows the props to their seats, and `hurried` had only one step."""

    def __init__(
        self,
        terrain: Site,
        shapes: Shapes,
        props: Props,
        pairs: Pairs,
        fixed: Flags,
        one_step: bool,
    ) -> None:
        self.props = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
        self._start = props
        self._terrain = terrain
        self._shapes = shapes
        self._pairs = pairs
        self._fixed = fixed
        self._one_step = one_step
        self.hurried = np.zeros(len(fixed), bool)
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
        self.hurried[rows] = self._one_step
        # A cup goes along with its table, and only then looks for the floor under it.
        ride = self._rides(rows)
        some.origin[:] += ride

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
        seats.shift[:] += ride
        return seats

    def _rides(self, rows: Ints) -> Floats:
        """(n, 3): how far the place under each prop has gone with its carrier."""
        rides = np.zeros((len(rows), 3))
        riding = np.flatnonzero(self._carrier[rows] >= 0)
        carrier = self._carrier[rows[riding]]
        rides[riding] = np.nan_to_num(self._seats.shift[carrier])
        has_turned = turn_sizes(self._seats.turn[carrier]) > LEAST_TURN
        riding = riding[has_turned]
        carrier = carrier[has_turned]
        if len(riding):
            arm = self._start.origin[rows[riding]] - self._start.origin[carrier]
            swing = self.props.linear[carrier] @ inverses(self._start.linear[carrier])
            rides[riding] += apply(swing, arm) - arm
        return rides

    def _solve_on(self, supports: Ints, props: Props) -> Seats:
        site = with_supports(self._terrain, self._shapes, self.props, np.unique(supports))
        return solve(site, self._shapes, props, self._one_step)


def _are_among_highest(owner: Ints, tops: Floats) -> Flags:
    order = np.lexsort((-tops, owner))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(owner, owner)
    return place < _LIKELY_SUPPORTS
