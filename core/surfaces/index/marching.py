"""Narrowing down where rays first meet an unbroken grid, by steps that cannot pass through it.

A ray at some height over the ground may go on until even the steepest slope nearby could reach it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from .axis import Axis

_BLOCK_BITS = 5
_BLOCK = 1 << _BLOCK_BITS  # cells
_LONGEST_STEP = _BLOCK - 3  # cells, which keeps a ray within the blocks around its own
_SHORTEST_ROUGH_STEP = 0.5  # cells
_MOST_ROUGH_STEPS = 40
_EXACT_STEPS = 6
_LOOKS_AHEAD = (0.15, 0.6, 2.5)  # cells, at which a ray may have come out on the other side
_UNEVEN = 1.03  # allows for lines that are each up to a hundredth of a cell off
_WORTH_WEEDING = 0.75  # the share of rays that still go on
_ROUNDING = 1e-6  # of the heights, which may be float32
_TINY = 1e-30

Heights = Callable[[Floats, Floats], Floats]


class _Paths(NamedTuple):
    """Rays in units of cells, from half a cell before the grid. All are (rays,)."""

    column: Floats
    row: Floats
    z: Floats
    east: Floats  # for each unit of distance, as are the next two
    north: Floats
    up: Floats
    cell: Floats  # the distance in which it crosses one cell


class Marcher:
    """For evenly spaced samples with no holes. All coordinates are on the grid's own axes."""

    def __init__(self, x: Axis, y: Axis, samples: Floats) -> None:
        self._x = x
        self._y = y
        self._samples = samples.reshape(-1)
        self._rounding = _ROUNDING * max(float(samples.max()), -float(samples.min()))
        shape = (1 + (y.cells >> _BLOCK_BITS), 1 + (x.cells >> _BLOCK_BITS))
        self._blocks_across = shape[1]
        east, north = (_nearby_maxima(abs(np.diff(samples, axis=axis)), shape) for axis in (1, 0))
        # For each block: the most that ground rises in a cell, eastward and northward.
        self._rise_east = _UNEVEN * east
        self._rise_north = _UNEVEN * north
        self._steepest = float((self._rise_east / x.step + self._rise_north / y.step).max())

    def narrowed(
        self, heights: Heights, rays: Floats, enter: Floats, leave: Floats, margin: float
    ) -> tuple[Floats, Floats]:
        """A part of each stretch (n,) that holds its first hit, or its first pass within `margin`.

        `rays` (6, n) are origins and unit directions, and `heights` gives the ground at x and y.
        """
        slack = self._rounding + margin * (1 + self._steepest)
        enter = self._roughly_advanced(self._paths(rays), enter, leave, slack)
        leave = leave.copy()
        pending = np.flatnonzero(enter <= leave)
        rays = rays.take(pending, 1)
        paths = self._paths(rays)
        distance = enter[pending]
        side: Floats = np.zeros(len(pending))  # 1 if clearly over the ground, -1 if under it
        for _ in range(_EXACT_STEPS):
            gap = np.nan_to_num(self._inner_gaps(heights, rays, distance))
            side = np.where(abs(gap) > slack, np.sign(gap), side)
            places = self._nearest_samples(paths, distance)
            distance += self._safe_steps(paths, *places, gap, 0.0, slack)
        enter[pending] = distance

        # A ray that is clearly on one side and then on the other has hit in between.
        cell = paths.cell
        for cells in _LOOKS_AHEAD:
            ahead = enter[pending] + cells * cell
            is_through = side * self._inner_gaps(heights, rays, ahead) < -slack
            leave[pending] = np.where(is_through, np.minimum(leave[pending], ahead), leave[pending])
            rest = np.flatnonzero(~is_through)
            pending = pending[rest]
            side = side[rest]
            cell = cell[rest]
            rays = rays.take(rest, 1)
        return enter, leave

    def _paths(self, rays: Floats) -> _Paths:
        x, y, z, dx, dy, dz = rays
        east = dx / self._x.step
        north = dy / self._y.step
        # A ray that goes straight down crosses no cell, and is given a long way for one.
        slowest = _SHORTEST_ROUGH_STEP / max(self._x.step, self._y.step)
        cell = 1 / np.maximum(np.sqrt(east * east + north * north), slowest)
        column = (x - self._x.first) / self._x.step + 0.5
        row = (y - self._y.first) / self._y.step + 0.5
        return _Paths(column, row, z, east, north, dz, cell)

    def _nearest_samples(self, paths: _Paths, distance: Floats) -> tuple[Ints, Ints]:
        column = np.clip(paths.column + distance * paths.east, 0, self._x.cells)
        row = np.clip(paths.row + distance * paths.north, 0, self._y.cells)
        return column.astype(np.int32), row.astype(np.int32)

    def _safe_steps(
        self, paths: _Paths, column: Ints, row: Ints, gap: Floats, blur: float, slack: float
    ) -> Floats:
        """How far rays may go on, whose `gap` over the ground was measured `blur` cells away."""
        block = ((row >> _BLOCK_BITS) * self._blocks_across + (column >> _BLOCK_BITS)).astype(
            np.intp
        )
        east = self._rise_east.take(block)
        north = self._rise_north.take(block)
        closing = east * abs(paths.east) + north * abs(paths.north) - np.sign(gap) * paths.up
        room = np.maximum(abs(gap) - blur * (east + north) - slack, 0)
        return np.minimum(room / np.maximum(closing, _TINY), _LONGEST_STEP * paths.cell)

    def _roughly_advanced(
        self, paths: _Paths, enter: Floats, leave: Floats, slack: float
    ) -> Floats:
        """By the nearest sample alone, which is cheap to look up."""
        enter = enter.copy()
        active = np.flatnonzero(enter <= leave)
        state = np.array([*paths, leave, enter]).take(active, 1)
        for _ in range(_MOST_ROUGH_STEPS):
            *fields, end, distance = state
            paths = _Paths(*fields)
            column, row = self._nearest_samples(paths, distance)
            ground = self._samples.take(row * (self._x.cells + 1) + column)
            gap = paths.z + distance * paths.up - ground
            step = self._safe_steps(paths, column, row, gap, _UNEVEN / 2, slack)
            distance += step
            goes_on = (step > _SHORTEST_ROUGH_STEP * paths.cell) & (distance <= end)
            # Carrying a few finished rays along costs less than weeding them out each time.
            if np.count_nonzero(goes_on) <= _WORTH_WEEDING * len(goes_on):
                enter[active] = distance
                active = active[goes_on]
                state = state.take(np.flatnonzero(goes_on), 1)
                if not len(active):
                    break
        enter[active] = state[-1]
        return enter

    def _inner_gaps(self, heights: Heights, rays: Floats, distance: Floats) -> Floats:
        """The height of each ray over the ground; NaN where it is beside the grid."""
        x, y, z = rays[:3] + distance * rays[3:]
        is_inside = (x >= self._x.first) & (x <= self._x.last)
        is_inside &= (y >= self._y.first) & (y <= self._y.last)
        return np.where(is_inside, z - heights(x, y), np.nan)


def _nearby_maxima(values: Floats, shape: tuple[int, int]) -> Floats:
    """For each block, row by row: the largest value in it and in the eight around it."""
    blocks = np.maximum.reduceat(values, np.arange(0, values.shape[1], _BLOCK), axis=1)
    blocks = np.maximum.reduceat(blocks, np.arange(0, values.shape[0], _BLOCK), axis=0)
    padded = np.zeros((shape[0] + 2, shape[1] + 2))
    padded[1 : 1 + blocks.shape[0], 1 : 1 + blocks.shape[1]] = blocks
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
    return windows.max((2, 3)).ravel()
