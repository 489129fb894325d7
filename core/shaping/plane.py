"""Geometry as seen from above. Points are (n, 2), or (n, 3) with a height that is ignored."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.ragged import group_argmax
from ..numeric.rows import rows_of
from ..surfaces.index.box_tree import BoxTree

TINY = 1e-30  # keeps a division finite


class Blend(NamedTuple):
    """Points given as mixes of others: `sources` and `weights` are (n, k)."""

    sources: Ints
    weights: Floats

    def of(self, values: Floats) -> Floats:
        """The mix of values (sources,) or (sources, width)."""
        weights = self.weights.reshape(self.weights.shape + (1,) * (values.ndim - 1))
        total = weights[:, 0] * values.take(self.sources[:, 0], 0)
        for column in range(1, self.sources.shape[1]):
            total += weights[:, column] * values.take(self.sources[:, column], 0)
        return total

    @staticmethod
    def unmixed(sources: Ints) -> "Blend":
        """Each source (n,) as it is, in the form of a mix of three."""
        return Blend(sources[:, None].repeat(3, 1), np.tile([1.0, 0.0, 0.0], (len(sources), 1)))

    @property
    def nearest(self) -> Ints:
        """The source with the most weight, for values that cannot be mixed."""
        return self.sources[np.arange(len(self.sources)), self.weights.argmax(1)]

    def take(self, rows: Ints) -> "Blend":
        return rows_of(self, rows)


def cross(first: Floats, second: Floats) -> Floats:
    """Positive where `second` points to the left of `first`."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def dot(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors[..., :2] / (length(vectors)[..., None] + TINY)


def to_the_left(vectors: Floats) -> Floats:
    return np.stack([-vectors[..., 1], vectors[..., 0]], -1)


def areas(corners: Floats) -> Floats:
    """Of triangles (n, 3, 3); negative for those that face down."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def gradients(corners: Floats) -> Floats:
    """The rise (n, 2) of triangles (n, 3, 3) for a step east and one north; huge for a wall."""
    first = corners[:, 1] - corners[:, 0]
    second = corners[:, 2] - corners[:, 0]
    rise = second[:, 2:] * to_the_left(first) - first[:, 2:] * to_the_left(second)
    doubled_area = cross(first, second)
    return rise / np.where(doubled_area == 0, TINY, doubled_area)[:, None]


def weights_in(corners: Floats, points: Floats) -> Floats:
    """Each point as a mix (n, 3) of its triangle's corners. Outside, one is negative."""
    spokes = corners[:, :, :2] - points[:, None, :2]
    shares = cross(spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]])
    total = shares.sum(1, keepdims=True)
    return np.divide(shares, total, out=np.full_like(shares, -1), where=total != 0)


def nearest_on_edges(points: Floats, vertices: Floats, edges: Ints) -> Blend:
    """For each point, the nearest place on edges (m, 2), of which there is at least one."""
    start = vertices[edges[:, 0]]
    end = vertices[edges[:, 1]]
    step = end - start
    tree = BoxTree(np.minimum(start, end).T, np.maximum(start, end).T)
    best_edge = np.zeros(len(points), np.intp)
    best_share = np.zeros(len(points))
    pending = np.arange(len(points))
    radius = max(float(np.median(length(step))) / 4, float(np.ptp(start)) * 1e-5, 1e-6)
    while len(pending):
        centres = points[pending, :2].T
        query, edge = tree.overlapping(centres - radius, centres + radius)
        offset = points[pending[query], :2] - start[edge, :2]
        share = np.clip(dot(offset, step[edge]) / (dot(step, step)[edge] + TINY), 0, 1)
        distance = length(offset - share[:, None] * step[edge, :2])
        nearest = group_argmax(query, -distance)
        nearest = nearest[distance[nearest] <= radius]
        best_edge[pending[query[nearest]]] = edge[nearest]
        best_share[pending[query[nearest]]] = share[nearest]
        pending = np.delete(pending, query[nearest])
        radius *= 2
    return Blend(edges[best_edge], np.column_stack([1 - best_share, best_share]))


def convex_hull(points: Floats) -> Floats:
    """The corners (k, 2), anticlockwise. Points on one line give its two ends."""
    flat = points[:, :2]
    order = np.lexsort(flat.T[::-1])
    west = flat[order[0]]
    east = flat[order[-1]]
    return np.array(
        [west, *_corners_between(west, east, flat), east, *_corners_between(east, west, flat)]
    )


def _corners_between(start: Floats, end: Floats, points: Floats) -> list[Floats]:
    """The hull's corners to the right of the line, in order (Quickhull)."""
    chord = end - start
    outside = cross(points - start, chord)
    is_outside = outside > 1e-6 * length(chord) + TINY
    if not is_outside.any():
        return []
    farthest = points[outside.argmax()]
    rest = points[is_outside]
    return [
        *_corners_between(start, farthest, rest),
        farthest,
        *_corners_between(farthest, end, rest),
    ]
