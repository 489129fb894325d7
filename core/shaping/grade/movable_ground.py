"""The ground as grading sees it: vertices that can move, and the cells between them."""

from dataclasses import dataclass

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import expand
from ...surfaces.geometry import Geometry
from ...surfaces.grid_geometry import GridGeometry
from ..plane import TINY, Blend, length, weights_in
from ..tolerances import SEAM

_SLANT = np.array([0.6, 0.7, 0.39])  # along no line of a grid, and no longer than one


@dataclass(frozen=True, eq=False)
class MovableGround:
    geometry: Geometry
    vertices: Floats  # (n, 3), in the world
    triangles: Ints  # (m, 3), in the geometry's reported order
    starts_quad: Flags  # (m,): whether it and the next triangle are the halves of a quad

    @property
    def is_one_sheet(self) -> bool:
        """Whether it is known that no two vertices are at one place."""
        grid = self.geometry
        is_whole_grid = isinstance(grid, GridGeometry) and grid.samples.size == len(self.vertices)
        return is_whole_grid and grid.slots == len(self.triangles)

    def cell_of(self, slots: Ints) -> Ints:
        """A cell is a quad, or any other triangle. It has the number of its first triangle."""
        triangles = self.geometry.reported(slots)
        return triangles - self.starts_quad[triangles - 1]

    def cell_vertices(self, cells: Ints) -> Ints:
        """(n, 4), in no order. A triangle has one vertex twice."""
        first = self.triangles[cells]
        second = self.triangles[cells + self.starts_quad[cells]]
        is_new = (second != first[:, :1]) & (second != first[:, 1:2]) & (second != first[:, 2:])
        return np.column_stack([first, second[np.arange(len(cells)), is_new.argmax(1)]])

    def twins(self, chosen: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        """(candidate, chosen vertex) for those at one place, as along the seam of two tiles."""
        if self.is_one_sheet:
            return chosen, chosen
        keys = self.vertices[chosen] @ _SLANT
        order = np.argsort(keys)
        wanted = self.vertices[candidates] @ _SLANT
        first = np.searchsorted(keys[order], wanted - SEAM)
        candidate, place = expand(first, np.searchsorted(keys[order], wanted + SEAM) - first)
        candidate = candidates[candidate]
        match = chosen[order[place]]
        is_twin = (abs(self.vertices[candidate] - self.vertices[match]) <= SEAM).all(1)
        return candidate[is_twin], match[is_twin]

    def hanging(self, candidates: Ints) -> tuple[Ints, Blend]:
        """The vertices in the middle of an edge, as where a fine tile meets a coarse one."""
        points = self.vertices[candidates]
        hits = self.geometry.crossings(points[:, 0].copy(), points[:, 1].copy())
        hits = hits.take(abs(hits.z - points[hits.point, 2]) <= SEAM)
        triangles = self.triangles[self.geometry.reported(hits.triangle)]
        is_other = (triangles != candidates[hits.point, None]).all(1)
        point = hits.point[is_other]
        triangles = triangles[is_other]
        corners = self.vertices[triangles]
        weights = weights_in(corners, points[point])
        size = length(np.ptp(corners, axis=1)) + TINY
        is_on_edge = (abs(weights) < (SEAM / size)[:, None]).sum(1) == 1
        masters = Blend(triangles[is_on_edge], weights[is_on_edge])
        return candidates[point[is_on_edge]], masters
