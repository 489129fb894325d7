"""Props in a pile that are seated by their rule's contact: by the solver, on what is in place."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, inverses, turn_sizes
from ..numeric.ragged import group_argmax, group_max
from ..numeric.rows import put_rows, rows_of
from ..steps import Steps, run_steps
from ..tolerances import DEFAULT_TOLERANCE, LEAST_TURN, TOUCHING
from .fences.joints import with_runs
from .fences.runs import measure_runs, seat_runs
from .intrusions import Intrusions
from .measure import measure
from .mounting.mounts import measure_mounts, mount
from .mounting.targets import with_walls
from .overlaps import bottoms_of, overlapping_pairs, ranked, with_supports, world_boxes
from .props import Props, Seats, Site, seated
from .settings import DOWNWARD
from .shape.shapes import Shapes
from .shape.sky import are_skies
from .solids import Solids
from .solver import is_a_move, solve
from .stacking import Pile, Refusals, Refuse, Ties, no_objections
from .supports import measure_all

_RESTLESS = "it keeps changing floors; move it a little"
# In a tall pile, a prop is first tried on only this many of the highest under it.
_LIKELY_SUPPORTS = 16
_SEATING_WEIGHT = 20  # as `Placer.weights` has it


def seat_by_rule(
    site: Site,
    shapes: Shapes,
    props: Props,
    free: Flags,
    tolerance: float | None,
    refuse: Refuse = no_objections,
    ties: Ties | None = None,
) -> Steps[Pile]:
    """For the `free` props. With no `tolerance` the seats are quick, and nothing confirms them."""
    is_sky: Flags = np.zeros(len(free), bool)
    holder: Ints = np.full(len(free), -1)
    props = with_runs(shapes, props, free)
    if props.rule["stack"].any():
        is_sky = are_skies(shapes, props, site.metre)
        props = ranked(shapes, props, site.metre)
        holder = _carriers(shapes, props._replace(shape=np.where(is_sky, -1, props.shape)), site)
    rides = np.zeros(len(free), bool) if ties is None else ties.rides
    holder = holder if ties is None else np.where(rides, ties.holder, holder)
    pile = Pile(shapes, props, free & ~is_sky & ~rides, Ties(holder, rides))
    yield from pile.run(Seater(site, tolerance, is_sky), refuse)
    return pile


def seat_all(site: Site, shapes: Shapes, props: Props, fixed: Flags) -> Seats:
    """Quick seats. `fixed` props stay where they are, but others may stand on them."""
    return run_steps(seat_by_rule(site, shapes, props, ~fixed, None)).seats


def overtaken(site: Site, pile: Pile) -> Flags:
    """Which props a second snap might move: all that stack, if one has come to be over another.

    That is rare. It takes a prop that ends higher than one that it started under, and is off its
    seat on that one.
    """
    stacks = pile.props.rule["stack"] & ~np.isnan(pile.seats.shift[:, 2])
    stacks[list(pile.refused)] = False
    if stacks.sum() < 2 or not is_a_move(site, pile.seats).any():
        return np.zeros(len(stacks), bool)
    upper, lower = overlapping_pairs(pile.shapes, ranked(pile.shapes, pile.props, site.metre))
    has_changed = (pile.props.rank[upper] < pile.props.rank[lower]) & stacks[upper]
    gaps = measure_all(site, pile.shapes, pile.props, np.unique(upper[has_changed])).gap
    return stacks & (abs(gaps) > TOUCHING * site.metre).any()


def _carriers(shapes: Shapes, props: Props, site: Site) -> Ints:
    """The prop that each is on or in to begin with, or -1."""
    upper, lower = overlapping_pairs(shapes, props)
    carrier = np.full(len(props.shape), -1)
    low, high = world_boxes(shapes, props)
    bottoms = bottoms_of(shapes, props) - props.rule["offset"]
    foot = np.column_stack([(low + high)[:, :2] / 2, bottoms])[upper]
    # In the lower one's own box, so that the answer turns with the scene.
    under = rows_of(props, lower)
    with np.errstate(all="ignore"):  # a flattened prop carries nothing along
        own_foot = apply(inverses(under.linear), foot - under.origin)
    scales = np.linalg.norm(under.linear, axis=1).clip(1e-300)
    # On a top that is tilted, a prop rests on its rim, and its middle is in the air.
    tilt = np.sqrt((1 - (under.linear[:, 2] / scales) ** 2).min(1).clip(0))
    reach = DEFAULT_TOLERANCE * site.metre + tilt * (high - low)[upper, :2].min(1)
    slack = reach[:, None] / scales
    is_in = own_foot >= shapes.low[under.shape] - slack
    is_in &= own_foot <= shapes.high[under.shape] + slack
    holds = np.flatnonzero(is_in.all(1) & (props.rule["direction"][upper] == DOWNWARD))
    highest = holds[group_argmax(upper[holds], props.rank[lower[holds]].astype(float))]
    carrier[upper[highest]] = lower[highest]
    return carrier


class Seater:
    """A `Placer`. It holds each seat to Check's measure, and leaves what that passes already."""

    def __init__(
        self, site: Site, tolerance: float | None, left_out: Flags, solids: Solids | None = None
    ) -> None:
        """The rows that are `left_out` carry nothing, or are part of the `site` already."""
        self._site = site
        self._tolerance = tolerance
        self._left_out = left_out
        self._intrusions = Intrusions(site.metre, solids)

    def weights(self, rows: Ints) -> Ints:
        return np.full(len(rows), _SEATING_WEIGHT)

    def place(self, pile: Pile, rows: Ints) -> tuple[Seats, Refusals]:
        if pile.props.rule["direction"][rows[0]] != DOWNWARD:
            return self._mount(pile, rows)
        if pile.props.rule["joined"][rows[0]]:
            return self._join(pile, rows)
        shapes = pile.shapes
        props = rows_of(pile.props, rows)
        if props.rule["stack"][0]:
            props.rank[:] = pile.props.rank.max() + 1
        owner, support = self._supports(pile, rows, props)
        site, seats = self._solve(pile, props, owner, support)
        if self._tolerance is None:
            return seats, {}

        lift = self._intrusions.lifts(shapes, pile.props, rows, seats, owner, support)
        seats.shift[:, 2] += lift
        gap = _gaps_of_those_sent_far(site, shapes, props, seats, self._tolerance)
        stays = abs(gap) <= self._tolerance
        seats.shift[stays, 2] = -gap[stays]
        # Over one gentle sheet there is no floor to get wrong, so only the others are measured.
        some = np.flatnonzero(~seats.plain & ~np.isnan(seats.shift[:, 2]) & ~stays & (lift == 0))
        gaps = measure(site, shapes, rows_of(seated(props, seats), some)).gap
        refused = failing_the_measure(rows[some], gaps, site.metre)
        return seats, refused | dict.fromkeys(rows[seats.restless].tolist(), _RESTLESS)

    def _mount(self, pile: Pile, rows: Ints) -> tuple[Seats, Refusals]:
        is_there = pile.is_support & ~self._left_out
        is_there[rows] = True
        there = pile.props._replace(shape=np.where(is_there, pile.props.shape, -1))
        site, props = with_walls(self._site, pile.shapes, there, rows)
        props = rows_of(props, rows)
        seats = mount(site, pile.shapes, props)
        if self._tolerance is None:
            return seats, {}
        some = np.flatnonzero(~np.isnan(seats.shift[:, 2]))
        gaps = measure_mounts(site, pile.shapes, rows_of(seated(props, seats), some)).gap
        refused = failing_the_measure(rows[some], gaps, site.metre)
        return seats, refused | dict.fromkeys(rows[seats.restless].tolist(), _RESTLESS)

    def _join(self, pile: Pile, rows: Ints) -> tuple[Seats, Refusals]:
        props = rows_of(pile.props, rows)
        _, support = self._supports(pile, rows, props)
        site = with_supports(self._site, pile.shapes, pile.props, np.unique(support))
        seats = seat_runs(site, pile.shapes, props)
        if self._tolerance is None:
            return seats, {}
        some = np.flatnonzero(~np.isnan(seats.shift[:, 2]))
        gaps = measure_runs(site, pile.shapes, rows_of(seated(props, seats), some)).gap
        return seats, failing_the_measure(rows[some], gaps, site.metre)

    def clashes(self, pile: Pile, rows: Ints) -> Ints:
        if self._tolerance is None:
            return rows[:0]
        return self._intrusions.clashes(pile.shapes, pile.props, rows, pile.seats)

    def _supports(self, pile: Pile, rows: Ints, props: Props) -> tuple[Ints, Ints]:
        if not (pile.is_support & ~self._left_out).any():
            return rows[:0], rows[:0]
        low, high = world_boxes(pile.shapes, props)
        turns = (props.rule["align"] > 0) | ~np.isnan(props.heading)
        owner, support = pile.supports(rows, turns * np.linalg.norm(high - low, axis=1))
        counts = ~self._left_out[support]
        return owner[counts], support[counts]

    def _solve(self, pile: Pile, props: Props, owner: Ints, support: Ints) -> tuple[Site, Seats]:
        """The seats, and a site that has all that matters to them."""
        shapes = pile.shapes
        if not len(support):
            return self._site, solve(self._site, shapes, props)
        tops = world_boxes(shapes, rows_of(pile.props, support))[1][:, 2]
        is_likely = _are_among_highest(owner, tops)
        site = with_supports(self._site, shapes, pile.props, np.unique(support[is_likely]))
        seats = solve(site, shapes, props)
        highest_left_out = group_max(owner[~is_likely], tops[~is_likely], len(props.shape))
        bottoms = bottoms_of(shapes, seated(props, seats)) - props.rule["offset"]
        is_clear = (bottoms > highest_left_out) & ~np.isnan(seats.shift[:, 2])
        again = np.flatnonzero(~is_clear & np.isfinite(highest_left_out))
        if len(again):
            used = np.unique(support[is_likely | np.isin(owner, again)])
            site = with_supports(self._site, shapes, pile.props, used)
            put_rows(seats, again, solve(site, shapes, rows_of(props, again)))
        return site, seats


def failing_the_measure(rows: Ints, gaps: Floats, metre: float) -> Refusals:
    failing = ~(abs(gaps) <= DEFAULT_TOLERANCE * metre)
    return {
        row: f"the best seat found would leave it {'buried' if gap < 0 else 'floating'}; "
        "move it clear of walls and edges"
        for row, gap in zip(rows[failing].tolist(), gaps[failing].tolist(), strict=True)
    }


def _gaps_of_those_sent_far(
    site: Site, shapes: Shapes, props: Props, seats: Seats, tolerance: float
) -> Floats:
    """Where they are now; NaN for the others. At a brink, Check is more lenient than the solver."""
    goes_far = (abs(seats.shift[:, 2]) > tolerance) & (turn_sizes(seats.turn) <= LEAST_TURN)
    some = np.flatnonzero(goes_far & ~seats.plain)
    gap = np.full(len(goes_far), np.nan)
    if len(some):
        some = some[_reach_a_surface(site, shapes, rows_of(props, some), tolerance)]
        gap[some] = measure(site, shapes, rows_of(props, some)).gap
    return gap


def _reach_a_surface(site: Site, shapes: Shapes, props: Props, tolerance: float) -> Flags:
    """Whether any triangle under each box comes up as far as its bottom."""
    low, high = world_boxes(shapes, props)
    box, triangle = site.geometry.box_pairs(low.T[:2], high.T[:2])
    tops = group_max(box, site.geometry.corners(triangle)[2].max(0), len(low))
    return tops >= low[:, 2] - props.rule["offset"] - tolerance


def _are_among_highest(owner: Ints, tops: Floats) -> Flags:
    order = np.lexsort((-tops, owner))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(owner, owner)
    return place < _LIKELY_SUPPORTS
