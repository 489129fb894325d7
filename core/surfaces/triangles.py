"""A mesh's triangles, laid out for the tests that its indexes and its rasteriser share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from .piercing import EPSILON, Piercings, pierce

_WALL_AREA = 16 * EPSILON  # of its extent squared: a triangle with less is upright
_SLIVER_SHARE = 0.1  # of its box, where a right triangle fills a half
# The corners in order, for each outcome of their three comparisons. Two cannot happen.
_ORDERS = np.transpose(
    [(0, 1, 2), (0, 2, 1), (0, 1, 2), (2, 0, 1), (1, 0, 2), (0, 1, 2), (1, 2, 0), (2, 1, 0)]
)


class SourceObjects(NamedTuple):
    """The separate objects that a mesh was joined from. All are (objects,)."""

    first_triangle: Ints
    mirrored: Flags
    tolerance: Floats  # how far outside its edges a query still hits

    def of(self, triangles: Ints) -> Ints:
        return np.searchsorted(self.first_triangle, triangles, side="right") - 1


ONE_OBJECT = SourceObjects(np.zeros(1, np.intp), np.zeros(1, bool), np.zeros(1))


class Triangles:
    """`low` and `high` (3, triangles) are their boxes.

    `area` (triangles,) is as seen from above: negative if clockwise, and 0 for a wall.
    """

    def __init__(self, vertices: Floats, indices: Ints, sources: SourceObjects) -> None:
        count = len(indices)
        self.sources = sources
        self.low, self.high = np.empty((2, 3, count))
        self.area = np.empty(count)
        # A row for each triangle, so that fetching one is one trip to memory: the three x, the
        # three y, the three z, and the extent.
        self._rows = np.empty((count, 10))

        def fill(batch: slice) -> None:
            corners = np.ascontiguousarray(vertices.take(indices[batch], 0).T)
            x, y, _ = corners
            low = corners.min(1, out=self.low[:, batch])
            high = corners.max(1, out=self.high[:, batch])
            size = (high[0] - low[0]) + (high[1] - low[1])
            self._rows[batch, :9] = corners.reshape(9, -1).T
            self._rows[batch, 9] = size
            doubled = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
            self.area[batch] = doubled * (0.5 * (abs(doubled) > _WALL_AREA * size**2))

        in_parallel(fill, even_slices(count, CHUNK // 4))

    @property
    def all_corners(self) -> Floats:
        """[coordinate, corner, triangle], as a view."""
        return self._rows[:, :9].T.reshape(3, 3, len(self._rows))

    def corners(self, triangles: Ints) -> Floats:
        """[coordinate, corner, triangle] of some."""
        rows = self._rows.take(triangles, 0)
        return np.ascontiguousarray(rows[:, :9].T).reshape(3, 3, len(triangles))

    @cached_property
    def _strips(self) -> tuple[Flags, Floats]:
        """Which triangles fill little of their boxes, and the strip (4, triangles) that each is in.

        That is the x and y of a direction across it, and its least and greatest place along that.
        """
        size = self.high[:2] - self.low[:2]
        is_sliver = abs(self.area) < _SLIVER_SHARE * size[0] * size[1]
        x, y, _ = self.all_corners[:, :, is_sliver]
        edge_x = x[[1, 2, 0]] - x
        edge_y = y[[1, 2, 0]] - y
        longest = np.hypot(edge_x, edge_y).argmax(0), np.arange(x.shape[1])
        places = y * edge_x[longest] - x * edge_y[longest]
        strips = np.zeros((4, len(is_sliver) if is_sliver.any() else 0))
        strips[:, np.flatnonzero(is_sliver)] = (
            -edge_y[longest],
            edge_x[longest],
            places.min(0),
            places.max(0),
        )
        return is_sliver, strips

    def reach(self, triangle: Ints, box: Ints, low: Floats, high: Floats) -> Flags:
        """Whether each triangle (n,), whose own box meets the XY `box` (n,), may cover any of it.

        A wall covers nothing, and a long diagonal sliver misses most boxes. Corners are (2, boxes).
        """
        reaches = self.area.take(triangle) != 0
        is_sliver, strips = self._strips
        doubtful = np.flatnonzero(reaches & is_sliver.take(triangle))
        across_x, across_y, least, greatest = strips.take(triangle.take(doubtful), 1)
        west, south = low.take(box.take(doubtful), 1)
        east, north = high.take(box.take(doubtful), 1)
        middle = across_x * (west + east) + across_y * (south + north)
        span = abs(across_x) * (east - west) + abs(across_y) * (north - south)
        reaches[doubtful] = (middle + span >= 2 * least) & (middle - span <= 2 * greatest)
        return reaches

    def pierce(
        self, triangle: Ints, x: Floats, y: Floats, tolerance: float, rounding: float
    ) -> Piercings:
        """Each triangle (n,) with its own vertical line.

        `tolerance` is the widest of any object. A gap within `rounding` counts for all of them.
        """
        rows = self._rows.take(triangle, 0).T
        east = np.subtract(rows[:3], x, order="C")
        north = np.subtract(rows[3:6], y, order="C")
        found = pierce(east, north, rows[6:9], rows[9], tolerance)
        # A lamp post does not get the slack that the mile-wide plain around it needs.
        grazing = np.flatnonzero(found.gap > rounding)
        allowed = self.sources.tolerance[self.sources.of(triangle[found.pair[grazing]])]
        too_far = grazing[found.gap[grazing] > allowed]
        if len(too_far):
            return Piercings._make(np.delete(values, too_far) for values in found)
        return found


def south_to_north(corners: Floats) -> Floats:
    """Triangles [coordinate, corner, n] with the corners of each sorted by y."""
    first, second, third = corners[1]
    count = len(first)
    outcome = 4 * (first > second) + 2 * (first > third) + (second > third)
    places = _ORDERS.take(outcome, 1) * count + np.arange(count)
    return corners.reshape(len(corners), 3 * count).take(places, 1)


def _span_at(x: Floats, y: Floats, line: Floats) -> tuple[Floats, Floats]:
    """The least and greatest x of sorted triangles (3, n) on a line, moved onto them if need be."""
    line = np.minimum(np.maximum(line, y[0]), y[2])
    long_side = x[0] + (x[2] - x[0]) * ((line - y[0]) / (y[2] - y[0] + 1e-300))
    southern = line < y[1]
    end_x = np.where(southern, x[0], x[2])
    end_y = np.where(southern, y[0], y[2])
    short_side = x[1] + (end_x - x[1]) * (abs(line - y[1]) / (abs(end_y - y[1]) + 1e-300))
    return np.minimum(long_side, short_side), np.maximum(long_side, short_side)


def span_between(x: Floats, y: Floats, south: Floats, north: Floats) -> tuple[Floats, Floats]:
    """The least and greatest x of sorted triangles within a band."""
    (west, east) = _span_at(x, y, south)
    (other_west, other_east) = _span_at(x, y, north)
    middle = np.where((y[1] >= south) & (y[1] <= north), x[1], west)
    return (
        np.minimum(np.minimum(west, other_west), middle),
        np.maximum(np.maximum(east, other_east), middle),
    )
