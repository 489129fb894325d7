"""Terrain made of any triangles."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_max, joined_pairs
from .geometry import Crossings, Geometry
from .index.axis import Axis
from .index.bins import Bins
from .index.box_tree import BoxTree
from .index.plain_cells import plain_cells
from .piercing import GRAZE_HANDICAP, unit_normals
from .raster import Drawing, rasterize
from .topology import Topology, rim_edges, topology_of
from .triangles import ONE_OBJECT, SourceObjects, Triangles


class MeshGeometry(Geometry):
    """The index for heights and the one for rays and boxes are each built on first use."""

    def __init__(
        self, vertices: Floats, indices: Ints, sources: SourceObjects = ONE_OBJECT
    ) -> None:
        """Finite `vertices` (n, 3), and the `indices` (m, 3) of each triangle's corners."""
        self.vertices = vertices
        self.indices = indices
        self.triangles = Triangles(vertices, indices, sources)
        bounds: Floats = np.full((2, 3), np.nan)
        if len(indices):
            bounds = np.array([self.triangles.low.min(1), self.triangles.high.max(1)])
        super().__init__(bounds, len(indices), float(sources.tolerance.max()))

    @cached_property
    def _bins(self) -> Bins | None:
        own = self.triangles
        if not own.area.any():
            return None
        return Bins(own.all_corners, own.low, own.high, own.area, 2 * self.tolerance)

    @cached_property
    def _tree(self) -> BoxTree:
        return BoxTree(self.triangles.low, self.triangles.high)

    @cached_property
    def _topology(self) -> Topology:
        return topology_of(self.vertices, self.indices, self.triangles.sources)

    @cached_property
    def _is_rim_edge(self) -> Flags:
        return rim_edges(self.indices, self.triangles.area, len(self.vertices))

    def prepare(self, heights: bool = False, shapes: bool = False) -> None:
        if heights:
            _ = self._bins
        if shapes and self.slots:
            _ = self._tree

    def corners(self, triangles: Ints) -> Floats:
        return self.triangles.corners(triangles)

    def vertex_numbers(self, triangles: Ints) -> Ints:
        return self.indices.take(triangles, 0).T

    def sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        source = self.triangles.sources.of(triangles)
        anticlockwise = self.triangles.area[triangles] > 0
        return source, anticlockwise != self.triangles.sources.mirrored[source]

    def islands(self, triangles: Ints) -> Ints:
        return self._topology.island[triangles]

    def closed(self, triangles: Ints) -> Flags:
        if not len(triangles):  # most batches ask for none, and need not weld the mesh
            return np.zeros(0, bool)
        return self._topology.closed[triangles]

    def one_sheet_in(self, low: Floats, high: Floats, box: Ints, triangle: Ints) -> Flags:
        """With no rim in a box, each sheet covers all of it, so one line counts the sheets."""
        x, y = (low + high) / 2
        found = self.crossings(x, y)
        top = group_max(found.point, found.z, len(x))
        bottom = -group_max(found.point, -found.z, len(x))
        unbroken = abs(top - bottom) <= GRAZE_HANDICAP * self.tolerance

        pair, corner = np.nonzero(self._is_rim_edge.take(triangle, 0))
        box = box[pair]
        ends = self.indices[triangle[pair], np.stack([corner, (corner + 1) % 3])]
        first, second = self.vertices[ends, :2].transpose(0, 2, 1)
        meets = np.minimum(first, second) <= high[:, box] + self.tolerance
        meets &= np.maximum(first, second) >= low[:, box] - self.tolerance
        unbroken[box[meets.all(0)]] = False
        return unbroken

    def crossings(self, x: Floats, y: Floats) -> Crossings:
        batches = []
        for point, triangle in self._bins.candidates(x, y) if self._bins else ():
            hit = self.triangles.pierce(
                triangle, x.take(point), y.take(point), self.tolerance, self.rounding
            )
            pair = hit.pair
            batches.append(Crossings(point.take(pair), triangle.take(pair), hit.depth, hit.gap))
        found = Crossings.joined(batches)
        if (found.point[1:] < found.point[:-1]).any():
            return found.take(np.argsort(found.point, kind="stable"))
        return found

    def many_heights(self, x: Floats, y: Floats) -> Floats:
        cells = plain_cells(self, self.triangles, x, y)
        if cells is None:
            return super().many_heights(x, y)
        heights = cells.heights(x, y)
        rest = np.flatnonzero(np.isnan(heights))
        heights[rest] = super().many_heights(x.take(rest), y.take(rest))
        return heights

    def table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        if min(len(xs), len(ys)) > 1:
            columns = Axis(xs.copy())
            rows = Axis(ys.copy())
            if columns.exactly_even and rows.exactly_even:
                return rasterize(
                    Drawing(self.triangles, self.tolerance, self.rounding), columns, rows, sign
                )
        self.prepare(heights=True)
        return super().table(xs, ys, sign)

    def box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        low = low - self.tolerance
        high = high + self.tolerance
        found = []
        for box, triangle in self._tree.overlapping_batches(low, high) if self.slots else ():
            reaches = self.triangles.reach(triangle, box, low, high)
            found.append((box[reaches], triangle[reaches]))
        return joined_pairs(found)

    def box_pairs_with_walls(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        return self._tree.overlapping(low, high) if self.slots else joined_pairs([])

    def fronts(self, triangles: Ints) -> Floats:
        sources = self.triangles.sources
        is_mirrored = sources.mirrored[sources.of(triangles)]
        return unit_normals(self.corners(triangles)) * np.where(is_mirrored, -1, 1)[:, None]

    def ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        return self._tree.along_rays(origins, directions, margin)
