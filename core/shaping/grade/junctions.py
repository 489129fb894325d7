"""Where roads cross, or end on each other or at a building, as seen from above."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.rows import joined_rows, rows_of
from ...surfaces.index.box_tree import BoxTree
from ..plane import dot, to_the_left, unit
from ..sheets import Sheet
from ..tolerances import END_REACH, SEAM


class Patches(NamedTuple):
    """Triangles of roads and floors, and those of an apron in front of each end of a road."""

    corners: Floats  # (n, 3, 3)
    vertices: Ints  # (n, 3): those that decide its height
    triangle: Ints  # that it is, or that it is an apron of
    is_apron: Flags


class Meetings(NamedTuple):
    """Pairs of patches that overlap. The first is of a road; two roads' pair comes both ways."""

    first: Patches
    second: Patches

    def take(self, rows: Ints | Flags) -> "Meetings":
        return Meetings(rows_of(self.first, rows), rows_of(self.second, rows))


def find_meetings(
    sheet: Sheet, thing: Ints, is_floor: Flags, ends: Ints, end_triangles: Ints
) -> Meetings:
    """`thing` (vertices,) numbers the roads and floors in `sheet`, and `is_floor` is (things,).

    `ends` (k, 2) are the edges at which roads end. A road meets a floor only if it ends there.
    """
    count = len(sheet.triangles)
    own = Patches(sheet.corners, sheet.triangles, np.arange(count), np.zeros(count, bool))
    patches = joined_rows(own, _aprons(sheet.vertices, ends, end_triangles))
    low = patches.corners.min(1).T
    high = patches.corners.max(1).T
    roads = np.flatnonzero(~is_floor[thing[patches.vertices[:, 0]]])
    query, second = BoxTree(low, high).overlapping(low[:2, roads], high[:2, roads])
    first = roads[query]
    shares_a_vertex = patches.vertices[first, :, None] == patches.vertices[second, None]
    is_apart = ~shares_a_vertex.any((1, 2)) & ~(patches.is_apron[first] & patches.is_apron[second])
    found = Meetings(rows_of(patches, first[is_apart]), rows_of(patches, second[is_apart]))
    found = found.take(_reaches_into(found.first.corners, found.second.corners))
    found = found.take(_reaches_into(found.second.corners, found.first.corners))

    other = thing[found.second.vertices[:, 0]]
    couple = thing[found.first.vertices[:, 0]] * len(is_floor) + other
    return found.take(~is_floor[other] | np.isin(couple, couple[found.first.is_apron]))


def _aprons(vertices: Floats, ends: Ints, triangles: Ints) -> Patches:
    start, end = vertices[ends.T]
    ahead = np.zeros_like(start)
    ahead[:, :2] = -END_REACH * to_the_left(unit(end - start))
    quads = np.stack([end, start, start + ahead, end + ahead], 1)
    corners = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    deciding = ends[:, [0, 1, 1]].repeat(2, 0)
    return Patches(corners, deciding, triangles.repeat(2), np.ones(len(corners), bool))


def _reaches_into(corners: Floats, others: Floats) -> Flags:
    """Whether no side of each anticlockwise triangle (n, 3, 3) separates it from the other."""
    inward = to_the_left(unit(corners[:, [1, 2, 0]] - corners))
    depths = dot(others[:, None] - corners[:, :, None], inward[:, :, None])
    return (depths.max(2) > SEAM).all(1)
