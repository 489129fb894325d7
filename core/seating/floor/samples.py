"""Vertical lines through props' footings, and the floors that they meet.

1. Find every floor on each line. A prop whose lines all miss has them moved to the nearest ground.
2. Leave out the floors that nothing could stand on: those inside a closed solid, those of another
   prop that are too narrow for this one, and those that another floor covers closely.
3. Keep only the top or the bottom one on each line, if the prop's `layer` says so.

The solver and Check's measure share these facts, and each draws its own conclusion from them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import group_argmax
from ...numeric.rows import rows_of
from ...tolerances import (
    BULK_SHARE,
    OVERHANG,
    PLATFORM_SHARE,
    ROOM_REACHES,
    THROUGH_HANDICAP,
    TOP_HEAVY,
    WALL_GRADIENT,
    WALL_OVER_FLOOR,
)
from ..props import Site
from ..settings import AUTO, ORIGIN, SINK, TOP
from ..shape.footings import Footings
from .layers import Floors, floors_at
from .nearest import nearest_points


def square_pattern(count: int, half_side: float) -> Floats:
    """(count², 2) points, in rows, where a footing runs from -1 to 1."""
    steps = np.linspace(-half_side, half_side, count)
    return np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)


CENTRE = np.zeros((1, 2))
GAUGE = square_pattern(3, BULK_SHARE)  # where the steepness of a floor is taken
_WHOLE = square_pattern(5, BULK_SHARE)


class Anchors(NamedTuple):
    """A point on the floor that each prop is to be held against. NaN where it has none."""

    position: Floats  # (n, 3)
    slope: Floats  # (n, 2)
    wall_gradient: Floats  # (n,): ground that is steeper is a wall to this prop


class LineFloors(NamedTuple):
    """Of one floor on each line. All are (props, lines)."""

    height: Floats  # above the footing; NaN where the line has none
    on_terrain: Flags
    is_broad: Flags  # as in `Floors`


Chooser = Callable[[Site, Footings], Anchors]


class FloorSamples:
    """Line k of prop i is the point i * lines + k of `floors`.

    `height` (floors,) is how far each floor is above the footing, on its line. `rise` is how far
    the prop must go up to stand on it, were it a plane.
    """

    def __init__(self, site: Site, footings: Footings, pattern: Floats, broad: float) -> None:
        """`pattern` is as in `Footings.points`, and `broad` as in `floors_at`."""
        self._broad = broad
        lines = pattern.shape[-2]
        self._shape = len(footings.centre), lines
        self._points = footings.points(pattern).reshape(-1, 3)
        floors = self._floors(site, footings)
        lost = np.setdiff1d(np.arange(self._shape[0]), floors.point // lines)
        if self._move_onto_ground(site, footings, lost):
            floors = self._floors(site, footings)

        layer = footings.layer[floors.point // lines]
        is_top = np.diff(floors.point, prepend=-1) != 0
        is_bottom = np.diff(floors.point, append=-1) != 0
        is_asked_for = np.where(layer == TOP, is_top, is_bottom)
        self.floors = rows_of(floors, (layer == AUTO) | is_asked_for)
        self.prop = self.floors.point // lines
        self.base = self._points[self.floors.point, 2]  # (floors,): the footing's z on the line
        self.height = self.floors.z - self.base
        self.rise = self._rises(footings)

    def _floors(self, site: Site, footings: Footings) -> Floors:
        x, y, _ = self._points.T
        lines = self._shape[1]
        floors = floors_at(site, x, y, footings.rank.repeat(lines), lines, self._broad)
        floors = _outside_solids(site, footings, floors, lines)
        floors = rows_of(floors, ~_are_too_narrow(site, footings, floors, floors.point // lines))
        return rows_of(floors, ~_are_covered(footings, floors, lines))

    def _move_onto_ground(self, site: Site, footings: Footings, lost: Ints) -> bool:
        """Takes the lines of the `lost` props to the nearest ground. Says whether any moved."""
        lost = lost[footings.contact[lost] != ORIGIN]
        if not len(lost):
            return False
        centre = footings.centre[lost, :2].T
        half = OVERHANG * abs(footings.sides[lost, :, :2]).sum(1).T
        box, triangle = site.geometry.box_pairs(centre - half, centre + half)
        usable = site.rank_of(triangle) < footings.rank[lost[box]]
        box = box[usable]
        corners = site.geometry.corners(triangle[usable])
        points = nearest_points(corners, centre[:, box], half[:, box], inset=True)
        nearest = group_argmax(box, -np.hypot(*(points[:2] - centre[:, box])))
        lines = self._points.reshape(*self._shape, 3)
        lines[lost[box[nearest]], :, :2] = points[:2, nearest].T[:, None]
        return len(nearest) > 0

    def _rises(self, footings: Footings) -> Floats:
        """On a slope, a prop rests on its uphill rim and sinks to its downhill one.

        So the rise is somewhere from the gap on the line to the gap at that rim. Real ground is no
        plane, and the prop gets the benefit of the doubt: the value nearest to zero.
        """
        floors = self.floors
        centre = footings.centre[self.prop]
        sides = footings.sides[self.prop]
        on_line = self.height
        to_centre = centre[:, :2] - self._points[floors.point, :2]
        at_centre = floors.z + (floors.slope * to_centre).sum(1) - centre[:, 2]
        floor_rises = (floors.slope[:, None] * sides[..., :2]).sum(2)  # along each half side
        to_rim = abs(floor_rises - sides[..., 2]).sum(1)
        at_rim = at_centre + np.where(footings.contact[self.prop] == SINK, -to_rim, to_rim)
        return np.clip(0, np.minimum(on_line, at_rim), np.maximum(on_line, at_rim))

    @property
    def remoteness(self) -> Floats:
        """(floors,): the size of `rise`, and more for a slab that is wholly above the base."""
        floors = self.floors
        is_through = (self.base < floors.bottom) & (floors.bottom < floors.z)
        return abs(self.rise) * np.where(is_through, THROUGH_HANDICAP, 1)

    def by_line(self, chosen: Ints) -> Ints:
        """(props, lines): one floor for some of the lines, as a table with -1 for the others."""
        table = np.full(self._shape[0] * self._shape[1], -1)
        table[self.floors.point[chosen]] = chosen
        return table.reshape(self._shape)

    def lines(self, floor: Ints) -> LineFloors:
        """For a table that `by_line` gave."""
        on_terrain = np.append(self.floors.is_terrain, False)[floor]
        return LineFloors(
            _pick(self.height, floor), on_terrain, np.append(self.floors.is_broad, True)[floor]
        )

    def steepness(self, floor: Ints) -> Floats:
        return _pick(np.hypot(*self.floors.slope.T), floor)

    def wall_gradients(self, floor: Ints) -> Floats:
        """(props,), from the floors (props, lines) on the lines of `GAUGE`, or those that exist."""
        steepness = self.steepness(floor)
        median = steepness[np.arange(len(floor)), quantile_column(steepness)]
        return WALL_GRADIENT + WALL_OVER_FLOOR * np.nan_to_num(median)

    def anchors(self, floor: Ints, wall_gradient: Floats) -> Anchors:
        """On one floor (props,) for each prop."""
        floors = self.floors
        places = np.column_stack([self._points[floors.point, :2], floors.z])
        return Anchors(_pick(places, floor), _pick(floors.slope, floor), wall_gradient)


def _outside_solids(site: Site, footings: Footings, floors: Floors, lines: int) -> Floors:
    """A solid that is closed all round hides the floors in it. Levels are seldom that tidy."""
    may_be_hollow = ~floors.is_terrain | (not site.is_named)
    headroom = ROOM_REACHES * footings.reach[floors.point // lines]
    is_room = may_be_hollow & (floors.z - floors.bottom > headroom)
    has_floors_inside = floors.within > 0
    tops = np.flatnonzero(has_floors_inside & ~is_room & floors.is_broad)
    tops = tops[site.geometry.closed(floors.triangle[tops])]
    # Going down a line, count the solids that have been entered and not yet left.
    entered = np.zeros(len(floors.z) + 1, np.intp)
    entered[tops + 1] += 1
    np.subtract.at(entered, tops + 1 + floors.within[tops], 1)
    is_outside = np.cumsum(entered[:-1]) == 0
    # Nor is a prop in a room in the thick of its roof.
    floors = floors._replace(bottom=np.where(is_room, floors.z, floors.bottom))
    return rows_of(floors, is_outside)


def _are_covered(footings: Footings, floors: Floors, lines: int) -> Flags:
    """Which floors have another so close above that it would cut through the prop's foot."""
    upper = rows_of(floors, slice(None, -1))
    lower = rows_of(floors, slice(1, None))
    is_on_same_line = upper.point == lower.point
    can_cover = upper.faces_up & upper.is_broad
    is_close = upper.z - lower.z < footings.cover[lower.point // lines]
    is_covered = np.zeros(len(floors.z), bool)
    is_covered[1:] = is_on_same_line & can_cover & is_close
    return is_covered


def _are_too_narrow(site: Site, footings: Footings, floors: Floors, prop: Ints) -> Flags:
    """Which floors are parts of other props that are too slight for the bulk of a top-heavy one."""
    is_top_heavy = footings.spread.min(1) > TOP_HEAVY
    doubtful = ~floors.is_terrain & is_top_heavy[prop]
    if not doubtful.any():
        return doubtful
    rows = np.unique(prop[doubtful])
    some = rows_of(footings, rows)
    whole_props = some._replace(sides=some.sides * some.spread[..., None])
    x, y, _ = whole_props.points(_WHOLE).reshape(-1, 3).T
    wide = floors_at(site, x, y, some.rank.repeat(len(_WHOLE)))
    wide = rows_of(wide, ~wide.is_terrain)
    # Complex numbers sort by prop, and then by height.
    keys = np.sort(rows[wide.point // len(_WHOLE)] + 1j * wide.z)
    level = prop + 1j * floors.z
    band = 1j * footings.cover[prop]
    at_that_level = np.searchsorted(keys, level + band) - np.searchsorted(keys, level - band)
    return doubtful & (at_that_level < PLATFORM_SHARE * len(_WHOLE))


def _pick(values: Floats, floor: Ints) -> Floats:
    """`values[floor]`, with NaN for -1."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[floor]


def quantile_column(values: Floats, share: float = 0.5) -> Ints:
    """For each row (n, k), the column whose value has `share` of the others below it.

    NaN does not count, and an even split goes to the lower value.
    """
    others = np.maximum(np.count_nonzero(~np.isnan(values), axis=1) - 1, 0)
    place = (others * share).astype(np.intp)
    return np.take_along_axis(np.argsort(values, axis=1), place[:, None], 1)[:, 0]
