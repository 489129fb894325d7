"""The interface that every kind of terrain offers inside the package. Users see `Surface`.

Triangles travel as arrays [coordinate, corner, triangle]. A geometry numbers them in its own way,
by slots; `reported` turns a slot into the number that users are told.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.ragged import group_argmax
from .piercing import EPSILON, GRAZE_HANDICAP, unit_normals

TOP, BOTTOM = 1, -1  # the `sign` that asks for the highest layer, or for the lowest
_ROUNDING_STEPS = 8  # of float64, lost on the way from a coordinate to an edge test


class Crossings(NamedTuple):
    """Every place where vertical lines meet a geometry, sorted by point. All are (crossings,)."""

    point: Ints
    triangle: Ints
    z: Floats
    gap: Floats  # as in `Piercings`

    def take(self, chosen: Ints | Flags) -> "Crossings":
        return Crossings(
            self.point[chosen], self.triangle[chosen], self.z[chosen], self.gap[chosen]
        )

    @staticmethod
    def joined(batches: list["Crossings"]) -> "Crossings":
        """End to end, so not sorted."""
        if len(batches) == 1:
            return batches[0]
        nothing = Crossings(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0))
        return Crossings(*map(np.concatenate, zip(nothing, *batches, strict=True)))


class Geometry(ABC):
    """Triangles with a broad phase of their own. Nothing here checks its arguments."""

    layered = True  # whether a vertical line can meet it twice

    def __init__(self, bounds: Floats, slots: int, tolerance: float) -> None:
        """`bounds` (2, 3) are the least and the greatest corner, or NaN if there is no ground.

        Own triangle numbers are below `slots`. A query still hits `tolerance` outside an edge.
        """
        self.bounds = bounds
        self.bounds.flags.writeable = False
        self.slots = slots
        reach = float(np.nan_to_num(abs(bounds[:, :2]).max()))
        self.rounding = _ROUNDING_STEPS * EPSILON * reach
        self.tolerance = max(tolerance, self.rounding)

    @property
    def triangle_count(self) -> int:
        """Reported triangle numbers are below this."""
        return self.slots

    @abstractmethod
    def corners(self, triangles: Ints) -> Floats:
        """[coordinate, corner, triangle] of slots (n,)."""

    @abstractmethod
    def crossings(self, x: Floats, y: Floats) -> Crossings:
        """All the layers over points (n,)."""

    @abstractmethod
    def box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """(box, triangle), sorted by box, for at least the triangles in XY boxes (2, n).

        Upright walls, which have no area from above, are left out.
        """

    @abstractmethod
    def ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (ray, triangle) that include all within `margin` of unit rays (3, n)."""

    def box_pairs_with_walls(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """As `box_pairs`, with the upright walls too."""
        return self.box_pairs(low, high)

    def fronts(self, triangles: Ints) -> Floats:
        """(n, 3): the unit normal on the front of each; zero for one with no area."""
        normals = unit_normals(self.corners(triangles))
        return normals * np.sign(normals[:, 2:])

    def vertex_numbers(self, triangles: Ints) -> Ints:
        """(3, n): numbers that the corners at one vertex may share."""
        return 3 * triangles.astype(np.int64) + np.arange(3)[:, None]

    def outward_mesh(self, triangles: Ints) -> tuple[Floats, Ints]:
        """Some of the triangles as vertices (m, 3) and indices (n, 3), wound to face outward."""
        corners = self.corners(triangles)
        _, first, indices = np.unique(
            self.vertex_numbers(triangles), return_index=True, return_inverse=True
        )
        indices = indices.reshape(3, -1).T
        is_reversed = (unit_normals(corners) * self.fronts(triangles)).sum(1, keepdims=True) < 0
        return corners.reshape(3, -1).T[first], np.where(is_reversed, indices[:, ::-1], indices)

    def prepare(self, heights: bool = False, shapes: bool = False) -> None:
        """Build the index for vertical lines, or for rays and boxes, before threads share it."""
        return

    def reported(self, triangles: Ints) -> Ints:
        """The numbers that users know these slots by."""
        return triangles

    def reported_corners(self, triangles: Ints) -> Floats:
        """As `corners`, for reported numbers, and in the order of corners that users know."""
        return self.corners(triangles)

    def sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        """The object that each triangle belongs to, and whether its front faces up."""
        return np.zeros(len(triangles), int), np.ones(len(triangles), bool)

    def islands(self, triangles: Ints) -> Ints:
        """A number that the connected triangles within one object share."""
        return np.zeros(len(triangles), int)

    def closed(self, triangles: Ints) -> Flags:
        """Whether each triangle's island is watertight."""
        return np.zeros(len(triangles), bool)

    def unbroken_over(self, low: Floats, high: Floats) -> Flags:
        """Whether each XY box (2, n) is known to lie over one sheet, with no hole, step or edge."""
        return np.zeros(low.shape[1], bool)

    def one_sheet_in(self, low: Floats, high: Floats, box: Ints, triangle: Ints) -> Flags:
        """As `unbroken_over`, for a caller who has the `box_pairs`, from which a mesh can tell."""
        return self.unbroken_over(low, high)

    def outermost(self, x: Floats, y: Floats, sign: int = TOP) -> Crossings:
        """The top or the bottom crossing of each point that has one."""
        found = self.crossings(x, y)
        rank = sign * found.z - found.gap * GRAZE_HANDICAP
        return found.take(group_argmax(found.point, rank))

    def heights(self, x: Floats, y: Floats, sign: int = TOP) -> Floats:
        """Of the top or the bottom layer, at points (n,). NaN for a miss."""
        found = self.outermost(x, y, sign)
        heights = np.full(len(x), np.nan)
        heights[found.point] = found.z
        return heights

    def many_heights(self, x: Floats, y: Floats) -> Floats:
        """The top `heights` of any number of points (n,), in batches and on all threads."""
        heights = np.empty(len(x))

        def fill(batch: slice) -> None:
            heights[batch] = self.heights(x[batch], y[batch])

        self.prepare(heights=True)
        in_parallel(fill, even_slices(len(x)))
        return heights

    def table(self, xs: Floats, ys: Floats, sign: int = TOP) -> Floats:
        """Heights [row, column] at every pair of the rising coordinates xs and ys."""
        table = np.empty((len(ys), len(xs)))

        def fill(rows: slice) -> None:
            x, y = np.meshgrid(xs, ys[rows])
            table[rows] = self.heights(x.ravel(), y.ravel(), sign).reshape(x.shape)

        in_parallel(fill, even_slices(len(ys), max(1, CHUNK // len(xs))))
        return table
