"""Rays over an evenly spaced grid, measured in its cells."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from .axis import Axis

_STILL = 1e-100  # cells for each unit of distance; it stands for zero in a divisor


class Paths(NamedTuple):
    """All are (rays,). A ray under the ground is turned upside down, so all come from above."""

    column: Floats  # of the origin
    row: Floats
    z: Floats  # times `side`, as is `up`
    east: Floats  # for each unit of distance, as are the next two; never zero, nor is `north`
    north: Floats
    up: Floats
    side: Floats  # 1 over the ground, -1 under it

    def take(self, chosen: Ints) -> "Paths":
        return Paths(*(values.take(chosen) for values in self))

    def places(self, distance: Floats) -> tuple[Floats, Floats]:
        """The column and the row that each has come to."""
        return self.column + distance * self.east, self.row + distance * self.north


def paths_over(x: Axis, y: Axis, samples: Floats, rays: Floats, start: Floats) -> Paths:
    """For `rays` (6, n), origins and directions, which are over the flat `samples` at `start` (n,).

    The nearest sample decides the side. A wrong guess stops a ray at once, which does no harm.
    """
    column = (rays[0] - x.first) / x.step
    row = (rays[1] - y.first) / y.step
    east = rays[3] / x.step
    north = rays[4] / y.step
    east[abs(east) < _STILL] = _STILL
    north[abs(north) < _STILL] = _STILL
    nearest_column = np.rint(column + start * east).astype(np.int32)
    nearest_row = np.rint(row + start * north).astype(np.int32)
    ground = samples.take(nearest_row * (x.cells + 1) + nearest_column)
    side = np.copysign(1.0, rays[2] + start * rays[5] - ground)
    return Paths(column, row, side * rays[2], east, north, side * rays[5], side)
