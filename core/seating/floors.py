"""The solver's choice of the floor that a prop belongs on, made from where the prop is.

Each line through the bulk of its footing picks a floor, and then the lines vote.
"""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_argmax
from ..tolerances import BULK_SHARE, LEDGE_SHARE, STEP_SHARE, TOUCHING
from .footings import Footings
from .props import Site
from .settings import ORIGIN, SINK
from .soundings import CENTRE, ENDS, Anchors, Soundings, middle, pick, square_pattern

_BULK = square_pattern(5, BULK_SHARE)
_GAUGE_LINES = [0, 2, 4, 10, 12, 14, 20, 22, 24]  # those of `_BULK` that are also in `GAUGE`
_LINES = np.concatenate([_BULK, ENDS])


def choose_floors(site: Site, footings: Footings) -> Anchors:
    by_origin = (footings.contact == ORIGIN).all()
    soundings = Soundings(site, footings, CENTRE if by_origin else _LINES)
    floor = soundings.by_line(_pick_on_each_line(site, footings, soundings))
    if by_origin:
        return soundings.anchors(floor[:, 0], soundings.wall_gradients(floor))
    wall_gradient = soundings.wall_gradients(floor[:, _GAUGE_LINES])
    is_wall = soundings.steepness(floor) > wall_gradient[:, None]
    floor[is_wall & ((floor >= 0) & ~is_wall).any(1, keepdims=True)] = -1
    line = _vote(site, footings, soundings, floor)
    return soundings.anchors(_on_line(floor, line), wall_gradient)


def _pick_on_each_line(site: Site, footings: Footings, soundings: Soundings) -> Ints:
    """The first floor at or under the footing, unless the prop is sunk in the one over that."""
    floors = soundings.floors
    rise = soundings.rise
    is_above = rise > TOUCHING * site.metre
    is_last = np.diff(floors.point, append=-1) != 0
    next_is_above = np.roll(is_above, -1) & ~is_last
    next_rise = np.roll(rise, -1)
    is_inside = (floors.bottom < soundings.base) & (floors.bottom > np.roll(floors.z, -1))
    is_nearer = (
        floors.faces_up
        & (rise <= footings.reach[soundings.prop])
        & (soundings.remoteness < -next_rise)
    )
    is_sunk_in = ~next_is_above & (is_last | is_inside | is_nearer)
    open_to_it = np.flatnonzero(~is_above | is_sunk_in)
    return open_to_it[group_argmax(floors.point[open_to_it], -open_to_it.astype(float))]


def _vote(site: Site, footings: Footings, soundings: Soundings, floor: Ints) -> Ints:
    """(props,): the line whose `floor` (props, lines) is the highest that can carry the prop."""
    height = pick(soundings.height, floor)
    in_bulk = np.arange(len(_LINES)) < len(_BULK)
    has_bulk = (floor[:, in_bulk] >= 0).any(1, keepdims=True)
    # The floor under most of it always can, even if the prop is buried deep below that.
    bulk_line = middle(np.where(in_bulk | ~has_bulk, height, np.nan))
    bulk_height = _on_line(height, bulk_line)[:, None]

    # So can a ledge that it is on, above or just sunk in.
    is_sunk_in = (height <= footings.reach[:, None]) & (height < -bulk_height)
    is_under = (height <= TOUCHING * site.metre) | is_sunk_in
    on_terrain = pick(soundings.floors.is_terrain.astype(float), floor) == 1
    needed = np.where(on_terrain, LEDGE_SHARE, STEP_SHARE)
    carries = _with_enough_at_or_above(height, is_under & in_bulk, needed)
    # And a step that cuts through its foot.
    is_low = height <= bulk_height + footings.cover[:, None]
    carries |= _with_enough_at_or_above(height, is_low & in_bulk, STEP_SHARE)
    # And the lower of two ledges under opposite ends.
    ends = np.where(is_under, height, np.nan)[:, ~in_bulk].reshape(len(height), -1, 2)
    carries[:, ~in_bulk] = (ends <= ends[..., ::-1]).reshape(len(height), -1)

    line = np.where(carries, height, -np.inf).argmax(1)
    gain = np.where(carries.any(1), _on_line(height, line), -np.inf) - bulk_height[:, 0]
    # Sink goes through a kerb, down to the floor under the bulk.
    least_gain = np.where(footings.contact == SINK, footings.cover, 0)
    return np.where(gain > least_gain, line, bulk_line)


def _with_enough_at_or_above(height: Floats, counts: Flags, needed: Floats | float) -> Flags:
    """(props, lines): whether a line counts, and the `needed` share of the bulk is as high."""
    counted = np.where(counts, height, -np.inf)
    as_high = (counted[:, None, :] >= counted[:, :, None]).sum(2)
    return counts & (as_high >= needed * len(_BULK))


def _on_line(table: np.ndarray, line: Ints) -> np.ndarray:
    return table[np.arange(len(line)), line]
