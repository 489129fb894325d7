"""The solver's choice of the floor that a prop belongs on, made from where the prop is.

Each line through the bulk of its footing picks a floor, and then the lines vote.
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


def choose_floors(site: Site, footings: Footings) -> Anchors:
    by_origin = (footings.contact == ORIGIN).all()
    pattern = CENTRE if by_origin else with_ends(site, footings, _BULK)
    samples = FloorSamples(site, footings, pattern, BROAD_SHARE)
    floor = samples.by_line(_pick_on_each_line(site, footings, samples))
    if by_origin:
        return samples.anchors(floor[:, 0], samples.wall_gradients(floor))
    wall_gradient = samples.wall_gradients(floor[:, _GAUGE_LINES])
    is_wall = samples.steepness(floor) > wall_gradient[:, None]
    floor[is_wall & ((floor >= 0) & ~is_wall).any(1, keepdims=True)] = -1
    line = _vote(site, footings, samples.lines(floor))
    return samples.anchors(_on_line(floor, line), wall_gradient)


def floors_of_markers(site: Site, points: Floats, reach: Floats) -> Floors:
    """The floor of each point (n, 3) that has one, if it may be sunk by `reach` (n,)."""
    footings = marker_footings(site, points, reach)
    samples = FloorSamples(site, footings, CENTRE, BROAD_SHARE)
    return rows_of(samples.floors, _pick_on_each_line(site, footings, samples))


def _pick_on_each_line(site: Site, footings: Footings, samples: FloorSamples) -> Ints:
    """The first floor at or under the footing, unless the prop is sunk in the one over that."""
    floors = samples.floors
    rise = samples.rise
    is_above = rise > TOUCHING * site.metre
    is_last = np.diff(floors.point, append=-1) != 0
    next_is_above = np.roll(is_above, -1) & ~is_last
    next_rise = np.roll(rise, -1)
    is_inside = (floors.bottom < samples.base) & (floors.bottom > np.roll(floors.z, -1))
    is_nearer = (
        floors.faces_up & (rise <= footings.reach[samples.prop]) & (samples.remoteness < -next_rise)
    )
    is_sunk_in = ~next_is_above & (is_last | is_inside | is_nearer)
    open_to_it = np.flatnonzero(~is_above | is_sunk_in)
    return open_to_it[group_argmax(floors.point[open_to_it], -open_to_it.astype(float))]


def _vote(site: Site, footings: Footings, lines: LineFloors) -> Ints:
    """(props,): the line whose floor is the highest that can carry the prop."""
    height = lines.height
    has_bulk = ~np.isnan(height[:, _IN_BULK]).all(1, keepdims=True)
    # The floor under most of it always can, even if the prop is buried deep below that.
    under_bulk = np.where(_IN_BULK | ~has_bulk, height, np.nan)
    bulk_line = quantile_column(under_bulk)
    in_wall = _on_line(lines.on_terrain & (height > footings.reach[:, None]), bulk_line)
    bulk_line[in_wall] = quantile_column(under_bulk[in_wall], 1 - WALLED_IN_SHARE)
    bulk_height = _on_line(height, bulk_line)
    carries = _carrying_lines(site, footings, lines, bulk_height[:, None])

    line = np.where(carries, height, -np.inf).argmax(1)
    gain = np.where(carries.any(1), _on_line(height, line), -np.inf) - bulk_height
    # Sink goes through a kerb, down to the floor under the bulk.
    least_gain = np.where(footings.contact == SINK, footings.cover, 0)
    line = np.where(gain > least_gain, line, bulk_line)

    # Neighbours that crowd a prop do not lift it off what holds it, or a pile would never settle.
    holds = carries & (abs(height) <= TOUCHING * site.metre)
    is_crowded = ~_on_line(lines.is_broad, line) & (_on_line(height, line) > TOUCHING * site.metre)
    return np.where(is_crowded & holds.any(1), holds.argmax(1), line)


def _carrying_lines(
    site: Site, footings: Footings, lines: LineFloors, bulk_height: Floats
) -> Flags:
    """(props, lines): the other floors that can, beside that at `bulk_height` (props, 1)."""
    height = lines.height
    reach = footings.reach[:, None]
    # A ledge that it is on, above or just sunk in.
    is_clear = height <= TOUCHING * site.metre
    is_under = is_clear | ((height <= reach) & (height < -bulk_height))
    needed = np.where(lines.on_terrain | is_clear, LEDGE_SHARE, STEP_SHARE)
    carries = _share_as_high(height, is_under & _IN_BULK, reach) >= needed
    # A step that cuts through its foot.
    is_low = height <= bulk_height + footings.cover[:, None]
    carries |= _share_as_high(height, is_low & _IN_BULK, np.inf) >= STEP_SHARE
    # The lower of two ledges under opposite ends.
    ends = np.where(is_under, height, np.nan)[:, ~_IN_BULK].reshape(len(height), -1, 2)
    climb = (ends[..., ::-1] - ends).reshape(len(height), -1)
    carries[:, ~_IN_BULK] = (climb >= 0) & (climb <= reach)
    return carries


def _share_as_high(height: Floats, counts: Flags, reach: Floats | float) -> Floats:
    """(props, lines): how much of the bulk is level with each line, or within `reach` above."""
    counted = np.where(counts, height, np.nan)
    others = counted[:, None, : len(_BULK)]
    is_as_high = (others >= counted[..., None]) & (others <= (counted + reach)[..., None])
    return is_as_high.sum(2) / len(_BULK)


def _on_line(table: np.ndarray, line: Ints) -> np.ndarray:
    return table[np.arange(len(line)), line]
