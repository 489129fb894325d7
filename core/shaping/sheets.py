"""Triangles in world space, and how they hang together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.welding import welded
from ..surfaces.assembly import PlacedMesh, mesh_of
from ..surfaces.geometry import Geometry
from .graphs import one_of_each
from .plane import areas, length
from .tolerances import WELD


class Edges(NamedTuple):
    """Each edge once: its vertices (m, 2), and the triangles (m, 2) beside it.

    The vertices run as the first triangle has them. On the outline, the second triangle is -1.
    """

    ends: Ints
    triangles: Ints


@dataclass(frozen=True, eq=False)
class Sheet:
    vertices: Floats  # (n, 3)
    triangles: Ints  # (m, 3)

    @staticmethod
    def joined(sheets: Sequence["Sheet"]) -> "Sheet":
        starts = np.cumsum([0, *(len(sheet.vertices) for sheet in sheets)])
        triangles = [sheet.triangles + start for sheet, start in zip(sheets, starts, strict=False)]
        return Sheet(np.concatenate([each.vertices for each in sheets]), np.concatenate(triangles))

    @cached_property
    def corners(self) -> Floats:
        """(m, 3, 3): triangle, corner, coordinate."""
        return self.vertices.take(self.triangles, 0)

    @cached_property
    def geometry(self) -> Geometry:
        return mesh_of([PlacedMesh(self.vertices, self.triangles, np.eye(4))])

    @cached_property
    def side_edges(self) -> Ints:
        """(m, 3): which of `edges` lies opposite each corner."""
        return edge_numbers(self.sides).reshape(-1, 3)

    @property
    def sides(self) -> Ints:
        """(3 m, 2): the vertices of the side opposite each corner."""
        return self.triangles[:, [1, 2, 2, 0, 0, 1]].reshape(-1, 2)

    @cached_property
    def edges(self) -> Edges:
        ends = self.sides
        numbers = self.side_edges.ravel()
        first = one_of_each(numbers)
        others = np.delete(np.arange(len(ends)), first)
        second = np.full(len(first), -1)
        second[numbers[others]] = others // 3
        return Edges(ends[first], np.column_stack([first // 3, second]))

    @property
    def width(self) -> float:
        """The mean width of a strip, from its area and the length of its outline."""
        ends, beside = self.edges
        start, end = self.vertices[ends[beside[:, 1] < 0].T]
        half_outline = float(length(end - start).sum()) / 2
        area = float(abs(areas(self.corners)).sum())
        # The shorter side of the rectangle that has this area and outline.
        return (half_outline - max(half_outline**2 - 4 * area, 0) ** 0.5) / 2

    def welded(self) -> tuple["Sheet", Ints]:
        """With one vertex for each place, and what each of its own vertices has become."""
        numbers = welded(self.vertices, WELD)
        return Sheet(self.vertices[one_of_each(numbers)], numbers[self.triangles]), numbers

    def trimmed(self) -> "Sheet":
        """Without slivers and unused vertices, and with every triangle anticlockwise from above."""
        area = areas(self.corners)
        triangles = np.where(area[:, None] < 0, self.triangles[:, ::-1], self.triangles)
        triangles = triangles[abs(area) > WELD**2]
        used, numbers = np.unique(triangles, return_inverse=True)
        return Sheet(self.vertices[used], numbers.reshape(-1, 3))

    def raised(self, rise: Floats | float) -> "Sheet":
        vertices = self.vertices.copy()
        vertices[:, 2] += rise
        return Sheet(vertices, self.triangles)


def edge_keys(ends: Ints, vertex_count: int) -> Ints:
    """One integer for each edge (m, 2), whichever way it runs."""
    first, second = ends.astype(np.int64).T
    return np.minimum(first, second) * vertex_count + np.maximum(first, second)


def edge_numbers(ends: Ints) -> Ints:
    """A number, from 0 up, that edges (m, 2) share if they join the same vertices."""
    return np.unique(edge_keys(ends, int(ends.max(initial=0)) + 1), return_inverse=True)[1]
