"""Terrain made of any triangles."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints, as_mesh
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.islands import islands
from .index.axis import Axis
from .index.bins import Bins
from .index.box_tree import BoxTree
from .piercing import EPSILON, Piercings, extent, pierce
from .raster import rasterize
from .surface import Crossings, Surface


class Pieces(NamedTuple):
    """The separate objects that a mesh was joined from."""

    first_triangle: Ints
    mirrored: Flags
    tolerance: Floats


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
        whole = Pieces(np.zeros(1, np.intp), np.zeros(1, bool), np.zeros(1))
        self._set_up(points.copy(), indices.copy(), whole)

    @classmethod
    def _from_pieces(cls, vertices: Floats, triangles: Ints, pieces: Pieces) -> "TriangleMesh":
        mesh = cls.__new__(cls)
        mesh._set_up(vertices, triangles, pieces)
        return mesh

    def _set_up(self, vertices: Floats, triangles: Ints, pieces: Pieces) -> None:
        self._vertices, self._triangles = vertices, triangles
        self._slots, self._pieces = len(triangles), pieces
        # A row for each triangle, so that fetching one is one trip to memory: the three x, the
        # three y, the three z, and the extent.
        self._rows = np.empty((self._slots, 10))
        self._low, self._high = np.empty((2, 3, self._slots))
        self._area = np.empty(self._slots)  # seen from above: negative if clockwise, 0 for a wall

        def fill(piece: slice) -> None:
            corners = np.ascontiguousarray(vertices.take(triangles[piece], 0).T)
            x, y, _ = corners
            size = extent(x, y)
            self._rows[piece, :9], self._rows[piece, 9] = corners.reshape(9, -1).T, size
            self._low[:, piece], self._high[:, piece] = corners.min(1), corners.max(1)
            area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
            self._area[piece] = area * (0.5 * (abs(area) > 16 * EPSILON * size**2))

        in_parallel(fill, even_slices(self._slots, CHUNK // 4))
        bounds = [self._low.min(1), self._high.max(1)] if self._slots else np.full((2, 3), np.nan)
        self._set_bounds(np.array(bounds), float(pieces.tolerance.max()))

    @cached_property
    def _bins(self) -> Bins | None:
        if not self._area.any():
            return None
        corners = self._rows[:, :9].T.reshape(3, 3, self._slots)
        return Bins(corners, self._low, self._high, self._area, 2 * self._tolerance)

    @cached_property
    def _tree(self) -> BoxTree:
        return BoxTree(self._low, self._high)

    def _prepare(self, heights: bool = False, shapes: bool = False) -> None:
        _ = heights and self._bins, shapes and self._slots and self._tree

    def _corners(self, triangles: Ints) -> Floats:
        return np.ascontiguousarray(self._rows.take(triangles, 0)[:, :9].T).reshape(
            3, 3, len(triangles)
        )

    def _piece_of(self, triangles: Ints) -> Ints:
        return np.searchsorted(self._pieces.first_triangle, triangles, side="right") - 1

    def _sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        piece = self._piece_of(triangles)
        return piece, (self._area[triangles] > 0) != self._pieces.mirrored[piece]

    @cached_property
    def _island_of_vertex(self) -> Ints:
        return islands(len(self._vertices), self._triangles)

    def _islands(self, triangles: Ints) -> Ints:
        return self._island_of_vertex[self._triangles[triangles, 0]]

    def _pierce(self, triangle: Ints, x: Floats, y: Floats) -> Piercings:
        """Each triangle with its own vertical line."""
        rows = self._rows.take(triangle, 0).T
        east, north = np.subtract(rows[:3], x, order="C"), np.subtract(rows[3:6], y, order="C")
        found = pierce(east, north, rows[6:9], rows[9], self._tolerance)
        # A lamp post does not get the slack that the mile-wide plain around it needs.
        grazing = np.flatnonzero(found.gap > self._rounding)
        allowed = self._pieces.tolerance[self._piece_of(triangle[found.pair[grazing]])]
        too_far = grazing[found.gap[grazing] > allowed]
        return (
            Piercings._make(np.delete(each, too_far) for each in found) if len(too_far) else found
        )

    def _crossings(self, x: Floats, y: Floats) -> Crossings:
        pieces = []
        for point, triangle in self._bins.candidates(x, y) if self._bins else ():
            hit = self._pierce(triangle, x.take(point), y.take(point))
            pair = hit.pair
            pieces.append(Crossings(point.take(pair), triangle.take(pair), hit.depth, hit.gap))
        found = Crossings.joined(pieces)
        if (found.point[1:] < found.point[:-1]).any():
            return found.take(np.argsort(found.point, kind="stable"))
        return found

    def _table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        if min(len(xs), len(ys)) > 1:
            columns, rows = Axis(xs.copy()), Axis(ys.copy())
            if columns.exactly_even and rows.exactly_even:
                return rasterize(self, columns, rows, sign)
        self._prepare(heights=True)
        return super()._table(xs, ys, sign)

    def _box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        if not self._slots:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        box, triangle = self._tree.overlapping(low - self._tolerance, high + self._tolerance)
        sloping = self._area[triangle] != 0
        return box[sloping], triangle[sloping]

    def _ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        return self._tree.along_rays(origins, directions, margin)
