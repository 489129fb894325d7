"""Joining cut pieces into one mesh, with no crack and no vertex left hanging on a side."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.ragged import expand
from ...numeric.welding import clusters
from ..graphs import components, largest_by, one_of_each
from ..plane import TINY
from ..tolerances import WELD
from .cutting import Pieces


class Stitched(NamedTuple):
    """One row for each corner of the mesh, polygon by polygon."""

    polygon: Ints
    vertex: Ints
    triangle: Ints
    weights: Floats  # (n, 3)
    vertex_of_piece: Ints  # for each corner of the pieces; -1 if its vertex has gone


def stitch(pieces: Pieces, start: Floats, end_weights: Floats) -> Stitched:
    """`start` (n, 3) are the corners in the world. `end_weights` (n, 3) is where each side ends,
    on the triangle of the corner that it starts from.

    Every line has stations where a side on it starts or ends. A side takes in all that it passes.
    """
    end = start.take(pieces.following(), 0)
    heading = _headings(pieces.line, end - start)
    along = np.concatenate([np.einsum("nk,nk->n", each, heading) for each in (start, end)])
    stations = clusters(np.tile(pieces.line, 2), along, WELD)
    first, last = stations.reshape(2, -1)
    corner_links = np.column_stack([last, first[pieces.following()]])
    vertex_of_station = components(int(stations.max()) + 1, corner_links)

    side, count = expand(np.zeros(len(first), np.intp), abs(last - first))
    station = first[side] + count * np.sign(last - first)[side]
    at_start, at_end = along.reshape(2, -1)[:, side]
    share = (count > 0) * (along[one_of_each(stations)][station] - at_start) / (at_end - at_start)
    weights = pieces.weights.take(side, 0)
    weights += share[:, None] * (end_weights.take(side, 0) - weights)

    kept = _sound_corners(pieces.polygon[side], vertex_of_station[station])
    side = side[kept]
    vertex = vertex_of_station[station[kept]]
    is_used = np.bincount(vertex, minlength=len(vertex_of_station)) > 0
    number = np.where(is_used, np.cumsum(is_used) - 1, -1)
    return Stitched(
        pieces.polygon[side],
        number[vertex],
        pieces.triangle[side],
        weights.take(kept, 0),
        number[vertex_of_station[first]],
    )


def _headings(line: Ints, steps: Floats) -> Floats:
    """For each side, the direction (n, 3) of the longest side on its line."""
    lengths = np.sqrt(np.einsum("nk,nk->n", steps, steps))
    longest = np.flatnonzero(lengths == largest_by(line, lengths, int(line.max()) + 1)[line])
    chosen = longest[one_of_each(line[longest])][line]
    return (steps / (lengths[:, None] + TINY)).take(chosen, 0)


def _sound_corners(polygon: Ints, vertex: Ints) -> Ints:
    """The rows that are left when slivers have closed up: no vertex twice in a polygon."""
    key = polygon.astype(np.int64) * (int(vertex.max(initial=0)) + 1) + vertex
    rows = np.sort(np.unique(key, return_index=True)[1])
    return rows[np.bincount(polygon[rows])[polygon[rows]] >= 3]
