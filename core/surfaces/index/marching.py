"""Narrowing down where rays first meet an unbroken grid, by steps that cannot pass through it.

Rays leap over whole blocks of the pyramid while they can, and go the rest of the way cell by cell.
Nearly all end over one triangle. What is left of the others goes to the pyramid's own search.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from .axis import Axis
from .cell_walk import CellWalk, Splits
from .height_pyramid import HeightPyramid
from .paths import Paths, paths_over

_FIRST_LEVEL = 6
_LEVELS_DOWN = 2  # after a leap that was cut short; a whole one goes a level up
_MOST_LEAPS = 40
_FEWEST_RAYS = 200  # for fewer, a leap costs more than it saves
_WORTH_WEEDING = 0.75  # the share of rays that still go on
_UNEVEN = 1.03  # allows for lines that are each up to a hundredth of a cell off
_WIDEST_CLEARANCE = 0.25  # cells; so that a ray in the grid's box is beside one of its samples
_TINY = 1e-200


class Stretches(NamedTuple):
    """Parts of rays, between two distances. All are (stretches,)."""

    ray: Ints
    enter: Floats
    leave: Floats
    triangle: Ints  # the only one that it comes near, or -1 if that is not known


class Marcher:
    """For evenly spaced samples with no holes. All coordinates are on the grid's own axes."""

    def __init__(
        self, x: Axis, y: Axis, samples: Floats, nw_se: Splits, pyramid: HeightPyramid
    ) -> None:
        self._x = x
        self._y = y
        self._samples = samples.reshape(-1)
        self._walk = CellWalk(samples, nw_se)
        self._pyramid = pyramid
        rise_east = float(abs(np.diff(samples, axis=1)).max())
        rise_north = float(abs(np.diff(samples, axis=0)).max())
        self._steepest = _UNEVEN * (rise_east / x.step + rise_north / y.step)

    def _clearance(self, margin: float) -> float:
        """The margin in cells, with what the lines may be off, and once more for rounding."""
        return max((2 * margin + axis.drift) / axis.step for axis in (self._x, self._y))

    def suits(self, margin: float) -> bool:
        return self._clearance(margin) < _WIDEST_CLEARANCE

    def narrowed(self, rays: Floats, enter: Floats, leave: Floats, margin: float) -> Stretches:
        """A part of each stretch (n,) that holds its first hit, or its first pass within `margin`.

        `rays` (6, n) are origins and unit directions. Those that stay clear are left out.
        """
        ray = np.flatnonzero(enter <= leave)
        enter = enter.take(ray)
        leave = leave.take(ray)
        paths = paths_over(self._x, self._y, self._samples, rays.take(ray, 1), enter)
        landing = self._leap(paths, enter, leave, margin)

        rest = np.flatnonzero(landing < leave)
        paths = paths.take(rest)
        leave = leave.take(rest)
        drift = max(self._x.drift, self._y.drift)
        slack = margin + (margin + drift) * self._steepest
        near, beyond = self._walk.passage(paths, landing.take(rest), leave, slack)
        # A ray that was clearly on one side, and is clearly on the other, has hit in between.
        clearance = self._clearance(margin)
        is_through = near > enter.take(rest)
        is_through &= self._is_inside(paths, near, clearance)
        is_through &= self._is_inside(paths, beyond, clearance)
        leave = np.where(is_through, beyond, leave)
        triangle = self._walk.lone_triangles(paths, near, leave, clearance)
        return Stretches(ray.take(rest), near, leave, triangle)

    def _is_inside(self, paths: Paths, distance: Floats, clearance: float) -> Flags:
        column, row = paths.places(distance)
        is_inside = (column > clearance) & (column < self._x.cells - clearance)
        return is_inside & (row > clearance) & (row < self._y.cells - clearance)

    def _leap(self, paths: Paths, enter: Floats, leave: Floats, margin: float) -> Floats:
        """How far each ray (n,) gets while it is above the highest ground in the blocks ahead."""
        pyramid = self._pyramid
        clearance = self._clearance(margin)
        # The distance in which a ray, with the clearance at both ends, spans one cell at most.
        stride = (1 - 2 * clearance) / np.maximum(abs(paths.east), abs(paths.north))
        state = np.array(
            [
                paths.column - clearance,
                paths.row - clearance,
                paths.z - pyramid.slack(margin) - paths.side * pyramid.floor,
                paths.east,
                paths.north,
                paths.up,
                stride,
                leave,
                enter,
            ]
        )
        landing = enter.copy()
        ray: Ints = np.arange(len(enter))
        is_under = paths.side < 0
        top_level = pyramid.levels - 1
        level: Ints = np.full(len(ray), min(_FIRST_LEVEL, top_level), np.int32)
        for _ in range(_MOST_LEAPS):
            if len(ray) < _FEWEST_RAYS:
                break
            column, row, z, east, north, up, stride, end, distance = state
            goal = np.minimum(distance + np.ldexp(stride, level), end)
            west = (column + np.minimum(distance * east, goal * east)).astype(np.int32)
            south = (row + np.minimum(distance * north, goal * north)).astype(np.int32)
            room = z + distance * up - pyramid.ceilings(level, west, south, is_under)
            touch = distance + np.maximum(room, 0) / np.maximum(-up, _TINY)
            np.minimum(touch, goal, out=distance)
            level = level + (touch >= goal) * np.int32(1 + _LEVELS_DOWN) - _LEVELS_DOWN
            goes_on = (level >= 0) & (distance < end)
            level = np.minimum(np.maximum(level, 0), top_level)
            # Carrying a few finished rays along costs less than weeding them out each time.
            if np.count_nonzero(goes_on) <= _WORTH_WEEDING * len(ray):
                landing[ray] = distance
                rest = np.flatnonzero(goes_on)
                state = state.take(rest, 1)
                ray = ray.take(rest)
                level = level.take(rest)
                is_under = is_under.take(rest)
        landing[ray] = state[-1]
        return landing
