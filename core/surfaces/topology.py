"""How a mesh's triangles hang together."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.islands import islands
from ..numeric.welding import welded
from .triangles import SourceObjects

_LABEL_BITS = 32  # few enough that sums of labels are exact in float64


class Topology(NamedTuple):
    """Both are (triangles,)."""

    island: Ints  # a number that connected triangles share
    closed: Flags  # whether that island is watertight


def _is_on_a_rim(indices: Ints, vertex_count: int) -> Flags:
    """For each vertex, whether the triangles (m, 3) around it leave their fan open.

    In a closed fan each neighbour comes once before the vertex and once after it, so random labels
    cancel out. That is far quicker than sorting the edges.
    """
    labels = np.random.default_rng(0).integers(1 << _LABEL_BITS, size=vertex_count, dtype=np.int64)
    around = labels.astype(float).take(indices)
    balance = around[:, [1, 2, 0]] - around[:, [2, 0, 1]]
    return np.bincount(indices.ravel(), balance.ravel(), vertex_count) != 0


def rim_edges(indices: Ints, area: Floats, vertex_count: int) -> Flags:
    """(triangles, 3): whether the edge from each corner to the next is at a rim, wall or fold."""
    is_rim = np.ones(indices.shape, bool)
    for facing in (area > 0, area < 0):
        start = indices[facing].astype(np.int64)
        end = start[:, [1, 2, 0]]
        starts_on_rim = _is_on_a_rim(start, vertex_count).take(start)
        is_open = starts_on_rim & starts_on_rim[:, [1, 2, 0]]
        # An edge may also run across the inside, from rim to rim. Then it has a twin.
        start = start[is_open]
        end = end[is_open]
        is_open[is_open] = ~np.isin(start * vertex_count + end, end * vertex_count + start)
        is_rim[facing] = is_open
    return is_rim


def topology_of(vertices: Floats, indices: Ints, sources: SourceObjects) -> Topology:
    """Each object is welded first, as glTF splits a mesh along its seams."""
    owner = np.zeros(len(vertices), np.intp)
    owner[indices] = sources.of(np.arange(len(indices)))[:, None]
    corners = welded(vertices, groups=owner)[indices]
    island_of_vertex = islands(len(vertices), corners)
    is_open = np.zeros(len(vertices), bool)
    is_open[island_of_vertex[_is_on_a_rim(corners, len(vertices))]] = True
    island = island_of_vertex[corners[:, 0]]
    return Topology(island, ~is_open[island])
