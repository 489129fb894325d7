"""Finding the points, out of many, that lie in some boxes. All is as seen from above."""

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import even_slices, in_parallel
from ...numeric.ragged import expand, run_starts
from ..tolerances import SEAM

_RASTER = 512  # cells along each side


def points_in(points: Floats, low: Floats, high: Floats) -> Ints:
    """At least those of the points (n, 3) that are in any box, whose corners are (m, 2)."""
    corner = low.min(0)
    scale = _RASTER / (high.max(0) - corner + SEAM)

    def cells(values: Floats, axis: int) -> Ints:
        """With a cell on each side for all that is outside."""
        scaled = (values[:, axis] - corner[axis]) * scale[axis] + 1
        return np.clip(scaled, 0, _RASTER + 1, out=scaled).astype(np.intp)

    # Each box adds one within its corners, by way of two running sums.
    marks = np.zeros((_RASTER + 2, _RASTER + 2), np.int32)
    for row, row_sign in ((cells(low, 1), 1), (cells(high, 1) + 1, -1)):
        for column, sign in ((cells(low, 0), 1), (cells(high, 0) + 1, -1)):
            np.add.at(marks, (row, column), row_sign * sign)
    is_near = marks.cumsum(0).cumsum(1) > 0

    def look_up(piece: slice) -> Flags:
        return is_near.take(cells(points[piece], 1) * len(marks) + cells(points[piece], 0))

    return np.flatnonzero(np.concatenate(in_parallel(look_up, even_slices(len(points)))))


class Bins:
    """Points sorted into squares, row by row. Only the squares that hold any are kept."""

    def __init__(self, points: Floats, size: float) -> None:
        """There is at least one point."""
        self.point_x = points[:, 0].copy()
        self.point_y = points[:, 1].copy()
        self._size = size
        self._corner = np.array([self.point_x.min(), self.point_y.min()])
        column, row = self._cells(self.point_x, self.point_y)
        self._last = int(column.max()), int(row.max())
        keys = row * (self._last[0] + 1) + column
        self.order = np.argsort(keys, kind="stable")
        self.starts = run_starts(keys[self.order])
        self.counts = np.diff(self.starts, append=len(keys))
        self._keys = keys[self.order[self.starts]]
        # Each bin's points lie within its radius of its x and y.
        x = self.point_x.take(self.order)
        y = self.point_y.take(self.order)
        self.x = np.add.reduceat(x, self.starts) / self.counts
        self.y = np.add.reduceat(y, self.starts) / self.counts
        x -= self.x.repeat(self.counts)
        y -= self.y.repeat(self.counts)
        self.radii = np.sqrt(np.maximum.reduceat(x * x + y * y, self.starts))

    def _cells(self, x: Floats, y: Floats) -> tuple[Ints, Ints]:
        column = np.floor((x - self._corner[0]) / self._size).astype(np.int64)
        return column, np.floor((y - self._corner[1]) / self._size).astype(np.int64)

    def highest(self, values: Floats) -> Floats:
        """The largest in each bin, of values for the points."""
        return np.maximum.reduceat(values.take(self.order), self.starts)

    def rows_in(self, low: Floats, high: Floats) -> tuple[Ints, Ints, Ints]:
        """(box, first bin, count) for each row of squares in boxes, whose corners are (n, 2)."""
        west, south = np.maximum(self._cells(*low.T), 0)
        east, north = np.minimum(np.transpose(self._cells(*high.T)), self._last).T
        box, row = expand(south, np.maximum(north - south + 1, 0) * (east >= west))
        first = np.searchsorted(self._keys, row * (self._last[0] + 1) + west[box])
        last = np.searchsorted(self._keys, row * (self._last[0] + 1) + east[box], side="right")
        return box, first, last - first
