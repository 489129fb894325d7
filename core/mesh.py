"""Terrain made of any triangles."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, Ints, as_mesh
from .bins import Bins
from .box_tree import BoxTree
from .chunks import CHUNK, even_slices, in_parallel
from .errors import TerrainSnapError
from .piercing import EPSILON, extent, pierce
from .raster import rasterize
from .surface import Crossings, Surface


class TriangleMesh(Surface):
    """Any triangles, with overhangs and stacked layers: vertices (n, 3) and indices (m, 3).

    The index for heights and the one for rays are each built once, on first use.
    """

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        points, indices = as_mesh(vertices, triangles)
        if not np.isfinite(points).all():
            vertex = np.flatnonzero(~np.isfinite(points).all(1))[0]
            raise TerrainSnapError(
                f"Expected finite vertices, got {points[vertex].tolist()} for vertex {vertex}."
            )
        self._set_up(points, indices, np.zeros(1, np.intp), np.zeros(1, bool), 0.0)

    @classmethod
    def _from_parts(
        cls, vertices: Floats, triangles: Ints, starts: Ints, mirrored: Flags, tolerance: float
    ) -> "TriangleMesh":
        """Separate pieces, each with its first triangle and whether its winding is reversed."""
        mesh = cls.__new__(cls)
        mesh._set_up(vertices, triangles, starts, mirrored, tolerance)
        return mesh

    def _set_up(
        self, vertices: Floats, triangles: Ints, starts: Ints, mirrored: Flags, tolerance: float
    ) -> None:
        self._slots = len(triangles)
        self._part_starts, self._mirrored = starts, mirrored
        # A row for each triangle, so that fetching one is one trip to memory: the three x, the
        # three y, the three z, and the extent.
        self._rows = np.empty((self._slots, 10))
        self._low, self._high = np.empty((2, 3, self._slots))
        self._winding = np.empty(self._slots, np.int8)  # seen from above; 0 for an upright wall

        def fill(piece: slice) -> None:
            corners = np.ascontiguousarray(vertices.take(triangles[piece], 0).T)
            x, y, _ = corners
            size = extent(x, y)
            self._rows[piece, :9], self._rows[piece, 9] = corners.reshape(9, -1).T, size
            self._low[:, piece], self._high[:, piece] = corners.min(1), corners.max(1)
            area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
            self._winding[piece] = np.sign(area) * (abs(area) > 16 * EPSILON * size**2)

        in_parallel(fill, even_slices(self._slots, CHUNK // 4))
        bounds = [self._low.min(1), self._high.max(1)] if self._slots else np.full((2, 3), np.nan)
        self._set_bounds(np.array(bounds), tolerance)

    @property
    def _all_corners(self) -> Floats:
        return self._rows[:, :9].T.reshape(3, 3, self._slots)

    @cached_property
    def _bins(self) -> Bins | None:
        usable = np.flatnonzero(self._winding)
        return Bins(self._all_corners, usable, 2 * self._tolerance) if len(usable) else None

    @cached_property
    def _tree(self) -> BoxTree:
        return BoxTree(self._low, self._high)

    def _prepare(self, heights: bool = False, shapes: bool = False) -> None:
        _ = heights and self._bins, shapes and self._slots and self._tree

    def _corners(self, triangles: Ints) -> Floats:
        return np.ascontiguousarray(self._rows.take(triangles, 0)[:, :9].T).reshape(
            3, 3, len(triangles)
        )

    def _sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        part = np.searchsorted(self._part_starts, triangles, side="right") - 1
        return part, (self._winding[triangles] > 0) != self._mirrored[part]

    def _crossings(self, x: Floats, y: Floats) -> Crossings:
        pieces = []
        for point, triangle in self._bins.candidates(x, y) if self._bins else ():
            rows = self._rows.take(triangle, 0).T
            east = np.subtract(rows[:3], x.take(point), order="C")
            north = np.subtract(rows[3:6], y.take(point), order="C")
            pair, z, grazed = pierce(east, north, rows[6:9], rows[9], self._tolerance)
            pieces.append(Crossings(point.take(pair), triangle.take(pair), z, grazed))
        found = Crossings.joined(pieces)
        if (found.point[1:] < found.point[:-1]).any():
            return found.take(np.argsort(found.point, kind="stable"))
        return found

    def _table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        y_range = np.stack([np.where(self._winding, self._low[1], np.inf), self._high[1]])
        return rasterize(self._all_corners, y_range, xs, ys, sign, self._tolerance)

    def _box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        if not self._slots:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        box, triangle = self._tree.overlapping(low - self._tolerance, high + self._tolerance)
        sloping = self._winding[triangle] != 0
        return box[sloping], triangle[sloping]

    def _ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        return self._tree.along_rays(origins, directions, margin)
