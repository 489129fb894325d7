"""Which floor a prop belongs on, chosen from where the prop is.

1. Cast vertical lines through its footing: a grid through the bulk, and some at its ends.
2. On each line, pick the first floor under the prop, or the one over that if it is sunk in it.
3. Drop the lines whose floor is a wall, unless all are.
4. The median of the bulk's lines is the main floor. That can always carry the prop.
5. A higher floor wins if it carries the prop too: as a ledge, a step, or a pair of end supports.
6. The result is an anchor, one point on that floor, from which `sheets` finds the rest of it.

docs/architecture.md has a diagram of the terms, and `tolerances` has the thresholds.
"""

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import group_argmax
from ...numeric.rows import rows_of
from ...tolerances import (
    BROAD_SHARE,
    BULK_SHARE,
    LEDGE_SHARE,
    STEP_SHARE,
    TOUCHING,
    WALLED_IN_SHARE,
)
from ..props import Site
from ..settings import ORIGIN, SINK
from ..shape.footings import Footings, marker_footings
from .ends import END_COUNT, with_ends
from .layers import Floors
from .samples import CENTRE, Anchors, FloorSamples, LineFloors, quantile_column, square_pattern

_BULK = square_pattern(5, BULK_SHARE)
_IN_BULK = np.arange(len(_BULK) + END_COUNT) < len(_BULK)
_GAUGE_LINES = [0, 2, 4, 10, 12, 14, 20, 22, 24]  # those of `_BULK` that are also in `GAUGE`
_NO_FLOOR = -1


def choose_floors(site: Site, footings: Footings) -> Anchors:
    """One anchor for each footing. Tables in here are (props, lines)."""
    by_origin = (footings.contact == ORIGIN).all()
    pattern = CENTRE if by_origin else with_ends(site, footings, _BULK)
    samples = FloorSamples(site, footings, pattern, BROAD_SHARE)
    floor = samples.by_line(_pick_on_each_line(site, footings, samples))
    if by_origin:
        return samples.anchors(floor[:, 0], samples.wall_gradients(floor))

    wall_gradient = samples.wall_gradients(floor[:, _GAUGE_LINES])
    is_wall = samples.steepness(floor) > wall_gradient[:, None]
    is_gentle = (floor != _NO_FLOOR) & ~is_wall
    has_gentle_floor = is_gentle.any(1, keepdims=True)
    floor[is_wall & has_gentle_floor] = _NO_FLOOR

    line = _vote(site, footings, samples.lines(floor))
    return samples.anchors(_on_line(floor, line), wall_gradient)


def floors_of_markers(site: Site, points: Floats, reach: Floats) -> Floors:
    """The floor of each point (n, 3) that has one, if it may be sunk by `reach` (n,)."""
    footings = marker_footings(site, points, reach)
    samples = FloorSamples(site, footings, CENTRE, BROAD_SHARE)
    return rows_of(samples.floors, _pick_on_each_line(site, footings, samples))


def _pick_on_each_line(site: Site, footings: Footings, samples: FloorSamples) -> Ints:
    """One of `samples.floors` for each line that has any. They are sorted from the top down."""
    floors = samples.floors
    is_above = samples.rise > TOUCHING * site.metre
    is_lowest = np.diff(floors.point, append=-1) != 0
    next_z = np.roll(floors.z, -1)
    next_drop = -np.roll(samples.rise, -1)
    next_is_above = np.roll(is_above, -1) & ~is_lowest
    is_first_above = is_above & ~next_is_above

    # The prop is sunk in the first floor above it if it has nowhere else to go, if its base is in
    # the thick of that floor, or if that floor is in reach and nearer than the next one down.
    is_inside = (next_z < floors.bottom) & (floors.bottom < samples.base)
    is_in_reach = floors.faces_up & (samples.rise <= footings.reach[samples.prop])
    is_nearer = samples.remoteness < next_drop
    is_sunk_in = is_first_above & (is_lowest | is_inside | (is_in_reach & is_nearer))

    candidates = np.flatnonzero(is_sunk_in | ~is_above)
    highest = group_argmax(floors.point[candidates], -candidates.astype(float))
    return candidates[highest]


def _vote(site: Site, footings: Footings, lines: LineFloors) -> Ints:
    """(props,): the line whose floor is the highest that can carry the prop."""
    height = lines.height
    main_line = _main_line(footings, lines)
    main_height = _on_line(height, main_line)
    carries = _carrying_lines(site, footings, lines, main_height[:, None])

    carrying_height = np.where(carries, height, -np.inf)
    gain = carrying_height.max(1) - main_height
    # Sink goes through a kerb, down to the main floor.
    least_gain = np.where(footings.contact == SINK, footings.cover, 0)
    line = np.where(gain > least_gain, carrying_height.argmax(1), main_line)

    # Neighbours that crowd a prop do not lift it off what holds it, or a pile would never settle.
    touching = TOUCHING * site.metre
    is_neighbour = ~_on_line(lines.is_broad, line)
    would_lift = _on_line(height, line) > touching
    holds_it_now = carries & (abs(height) <= touching)
    stays = is_neighbour & would_lift & holds_it_now.any(1)
    return np.where(stays, holds_it_now.argmax(1), line)


def _main_line(footings: Footings, lines: LineFloors) -> Ints:
    """(props,): the line of the floor under most of the bulk, however deep the prop is buried."""
    bulk_is_over_nothing = np.isnan(lines.height[:, _IN_BULK]).all(1, keepdims=True)
    votes = _IN_BULK | bulk_is_over_nothing
    voting_height = np.where(votes, lines.height, np.nan)
    line = quantile_column(voting_height)

    # It takes more than a bare majority to send a prop to the top of a wall.
    is_wall_top = lines.on_terrain & (lines.height > footings.reach[:, None])
    is_in_wall = _on_line(is_wall_top, line)
    line[is_in_wall] = quantile_column(voting_height[is_in_wall], 1 - WALLED_IN_SHARE)
    return line


def _carrying_lines(
    site: Site, footings: Footings, lines: LineFloors, main_height: Floats
) -> Flags:
    """(props, lines): the floors that can carry it, beside that at `main_height` (props, 1)."""
    height = lines.height
    reach = footings.reach[:, None]
    is_clear = height <= TOUCHING * site.metre
    drop_to_main = -main_height
    is_just_sunk_in = (height <= reach) & (height < drop_to_main)
    is_underfoot = is_clear | is_just_sunk_in

    # A ledge is under enough of the bulk. Another prop that it would have to climb needs more.
    needed_share = np.where(lines.on_terrain | is_clear, LEDGE_SHARE, STEP_SHARE)
    is_ledge = _share_as_high(height, is_underfoot & _IN_BULK, reach) >= needed_share

    # A step is so low over the main floor that it cuts through the prop's foot.
    is_low = height <= main_height + footings.cover[:, None]
    is_step = _share_as_high(height, is_low & _IN_BULK, np.inf) >= STEP_SHARE

    # Of two supports under opposite ends, the lower one counts.
    end_height = np.where(is_underfoot, height, np.nan)[:, ~_IN_BULK]
    opposite_height = end_height.reshape(len(height), -1, 2)[..., ::-1].reshape(end_height.shape)
    climb = opposite_height - end_height

    carries = is_ledge | is_step
    carries[:, ~_IN_BULK] = (climb >= 0) & (climb <= reach)
    return carries


def _share_as_high(height: Floats, counts: Flags, reach: Floats | float) -> Floats:
    """(props, lines): how much of the bulk is level with each line, or within `reach` above."""
    counted = np.where(counts, height, np.nan)
    others = counted[:, None, : len(_BULK)]
    is_as_high = (others >= counted[..., None]) & (others <= (counted + reach)[..., None])
    return is_as_high.sum(2) / len(_BULK)


def _on_line(table: np.ndarray, line: Ints) -> np.ndarray:
    """(props,): the entry of a `table` (props, lines) on one `line` of each prop."""
    return table[np.arange(len(line)), line]
