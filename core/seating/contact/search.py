"""The exact height at which a shape meets the ground.

The gap between two triangle meshes is linear in pieces, so its extreme is at a vertex of one of
them or where two edges cross, seen from above. Testing all of those is far too slow. Instead the
ground under a prop is bounded by a plane, and one matrix product shows which few vertices, and so
which triangles, could beat the best gap known so far.
"""

from itertools import pairwise

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import even_slices
from ...numeric.ragged import expand, group_argmax, group_max, run_starts
from ...surfaces.piercing import pierce_columns, plane_slopes
from ..props import Props
from ..shape.shapes import Shapes
from .prop_ground import Ground

_TOUCHES_BOX = 1e-6  # ground that is this near a box still counts
_CLIFF = 10  # gradient
_TINY = 1e-9
# Gains below this are not chased, so a flat floor on flat ground is settled by one vertex.
_NEGLIGIBLE = 1e-7


class BoundingPlane:
    """A plane for each prop: sign * (ground - plane) is at most `excess` within its box."""

    def __init__(
        self, ground: Ground, origin: Floats, low: Floats, high: Floats, sign: int
    ) -> None:
        """`origin` is (3, props), and the boxes `low` and `high` (2, props) are relative to it."""
        self._prop = prop = ground.prop
        corners = ground.corners - origin.take(prop, 1)[:, None]
        self._low = corners[:2].min(1)
        self._high = corners[:2].max(1)
        slopes = ground.slopes
        count = origin.shape[1]
        overlap = np.minimum(self._high, high.take(prop, 1))
        overlap -= np.maximum(self._low, low.take(prop, 1))
        # Any plane gives a true bound. The mean slope, less the cliffs, gives a tight one.
        weight = np.maximum(overlap, _TINY).prod(0) * (abs(slopes).max(0) < _CLIFF)
        total = np.bincount(prop, weight, count) + np.finfo(float).tiny
        self.slope = np.array([np.bincount(prop, weight * each, count) for each in slopes]) / total
        own = self.slope.take(prop, 1)
        residuals = sign * (corners[2] - own[0] * corners[0] - own[1] * corners[1])
        self._peak = residuals.max(0)
        self._lean = sign * (slopes - own)
        self._at_origin = residuals[0] - (self._lean * corners[:2, 0]).sum(0)
        self.excess: Floats = np.full(count, np.inf)
        self.narrow(low, high)

    def narrow(self, low: Floats, high: Floats) -> None:
        """From now on only these boxes (2, n) matter, relative to the props' origins."""
        self._low = np.maximum(self._low, low.take(self._prop, 1) - _TOUCHES_BOX)
        self._high = np.minimum(self._high, high.take(self._prop, 1) + _TOUCHES_BOX)
        kept = np.flatnonzero((self._low <= self._high).all(0))
        self._prop = self._prop[kept]
        self._peak = self._peak[kept]
        self._low = self._low.take(kept, 1)
        self._high = self._high.take(kept, 1)
        self._lean = self._lean.take(kept, 1)
        self._at_origin = self._at_origin[kept]
        rises = np.maximum(self._lean * self._low, self._lean * self._high)
        in_box = self._at_origin + rises.sum(0)
        self.excess = group_max(self._prop, np.fmin(self._peak, in_box), len(self.excess))

    def bulge(self, sizes: Floats) -> Floats:
        """How far ground with no step can rise between points that span these sizes (2, n)."""
        steepest, flattest = (
            np.array([group_max(self._prop, values, len(self.excess)) for values in side])
            for side in (self._lean, -self._lean)
        )
        return (np.maximum(steepest + flattest, 0) * sizes).sum(0) / 4


class ContactSearch:
    """For sign 1, the lift after which nothing is under the ground; for -1, nothing above it."""

    def __init__(self, ground: Ground, shapes: Shapes, props: Props, sign: int) -> None:
        """`props` are sorted by shape."""
        self._ground = ground
        self._shapes = shapes
        self._sign = sign
        self._shape = shape = props.shape
        self._linear = props.linear
        self._by_entry = np.ascontiguousarray(props.linear.transpose(1, 2, 0))
        self._origin = np.ascontiguousarray(props.origin.T)
        self._best = np.full(len(shape), -np.inf)  # the largest sign * (ground - prop) so far

    def lifts(self) -> Floats:
        """NaN for a prop with no ground under any part."""
        low, high = (box.T[:2] for box in self._shapes.boxes(self._shape, self._linear))
        margin = (
            np.linalg.norm(self._linear[:, :2], axis=2).T * self._shapes.longest_edge[self._shape]
        )
        unbroken = self._ground.unbroken
        plane = BoundingPlane(self._ground, self._origin, low, high, self._sign)
        prop, vertex, reach = self._promising_vertices(plane, plane.bulge(margin) * unbroken)
        points = self._placed(prop, self._shapes.points.take(vertex, 1))
        # The contact is near the most promising, and over that smaller area the bound is tighter.
        for _ in range(2):
            close = np.flatnonzero(reach > self._to_beat(plane).take(prop))
            owner = prop.take(close)
            near = points[:2].take(close, 1) - self._origin[:2].take(owner, 1)
            west_south, east_north = (
                np.array([group_max(owner, values, len(self._best)) for values in side])
                for side in (-near, near)
            )
            plane.narrow(-west_south - margin, east_north + margin)
        bulge = plane.bulge(margin) * unbroken
        kept = np.flatnonzero(reach > (self._to_beat(plane) - bulge).take(prop))
        prop = prop.take(kept)
        vertex = vertex.take(kept)
        reach = reach.take(kept)
        gaps = self._try_points(prop, points.take(kept, 1))
        # On unbroken ground, no point of a face beats its best corner by more than the bulge.
        promising = np.where(
            unbroken.take(prop),
            gaps > (self._best + _NEGLIGIBLE - bulge).take(prop),
            reach > self._to_beat(plane).take(prop),
        )
        self._try_triangles(*self._triangles_around(prop[promising], vertex[promising]))
        return np.where(self._best > -np.inf, self._sign * self._best, np.nan)

    def _to_beat(self, plane: BoundingPlane) -> Floats:
        return self._best + _NEGLIGIBLE - plane.excess

    def _placed(self, prop: Ints, local: Floats) -> Floats:
        """World positions of points (3, ..., n)."""
        matrix = self._by_entry.take(prop, 2)
        origin = self._origin.take(prop, 1)
        return np.array(
            [
                row[0] * local[0] + row[1] * local[1] + row[2] * local[2] + shift
                for row, shift in zip(matrix, origin, strict=True)
            ]
        )

    def _try_points(self, prop: Ints, points: Floats) -> Floats:
        gaps = self._sign * (self._ground.heights(prop, points[0], points[1]) - points[2])
        np.maximum(self._best, group_max(prop, gaps, len(self._best)), out=self._best)
        return gaps

    def _promising_vertices(self, plane: BoundingPlane, slack: Floats) -> tuple[Ints, Ints, Floats]:
        """(prop, vertex, how far it reaches toward the plane), for those that may be the best."""
        toward = np.einsum("in,nij->nj", plane.slope, self._linear[:, :2]) - self._linear[:, 2]
        runs = list(pairwise([*run_starts(self._shape).tolist(), len(self._shape)]))
        first_vertex = self._shapes.vertex_start[self._shape]
        reaches = []
        for start, stop in runs:
            own = slice(*self._shapes.vertex_start[self._shape[start] :][:2])
            # Not a matrix product, whose own threads would fight ours.
            reaches.append(
                np.einsum("nj,jv->nv", self._sign * toward[start:stop], self._shapes.points[:, own])
            )
        foremost = first_vertex + np.concatenate([reach.argmax(1) for reach in reaches])
        every = np.arange(len(foremost))
        self._try_points(every, self._placed(every, self._shapes.points.take(foremost, 1)))
        to_beat = self._to_beat(plane) - slack
        found = []
        for (start, stop), reach in zip(runs, reaches, strict=True):
            flat = np.flatnonzero(reach > to_beat[start:stop, None])
            row = flat // reach.shape[1]
            vertex = flat - row * reach.shape[1] + first_vertex[start]
            found.append((row + start, vertex, reach.take(flat)))
        prop, vertex, values = map(np.concatenate, zip(*found, strict=True))
        return prop, vertex, values

    def _triangles_around(self, prop: Ints, vertex: Ints) -> tuple[Ints, Ints]:
        starts, lists = self._shapes.triangles_around
        owner, entry = expand(starts[vertex], starts[vertex + 1] - starts[vertex])
        first = self._shapes.triangle_start[self._shape]
        counts = self._shapes.triangle_start[self._shape + 1] - first
        ends = np.cumsum(counts)
        shift = ends - counts - first
        marked = np.zeros(ends[-1], bool)
        marked[lists.take(entry) + shift.take(prop).take(owner)] = True
        flat = np.flatnonzero(marked)
        prop = np.repeat(np.arange(len(ends)), np.diff(np.searchsorted(flat, ends), prepend=0))
        return prop, flat - shift.take(prop)

    def _try_triangles(self, owners: Ints, triangles: Ints) -> None:
        for batch in even_slices(len(owners)):
            prop = owners[batch]
            vertices = self._shapes.corners.take(triangles[batch], 1)
            own = self._placed(prop, self._shapes.points.take(vertices, 1))
            for box, ground in self._ground.pairs(prop, own[:2].min(1), own[:2].max(1)):
                self._try_pairs(prop.take(box), own.take(box, 2), ground)

    def _try_pairs(self, prop: Ints, own: Floats, ground: Floats) -> None:
        slope = plane_slopes(ground)
        to_beat = self._best.take(prop) + _NEGLIGIBLE
        # Two bounds: the ground's plane is tight for small faces, and its top for large ones.
        by_plane = (self._sign * _plane_gap(ground[:, 0], slope, own)).max(0)
        kept = np.flatnonzero(by_plane > to_beat)
        own = own.take(kept, 2)
        ground = ground.take(kept, 2)
        by_top = (self._sign * ground[2]).max(0) - (self._sign * own[2]).min(0)
        still = np.flatnonzero(by_top > to_beat[kept])
        kept = kept[still]
        own = own.take(still, 2)
        ground = ground.take(still, 2)
        pair, points = _meeting_points(own, ground)
        gap = self._sign * _plane_gap(ground[:, 0].take(pair, 1), slope.take(kept[pair], 1), points)
        better = np.flatnonzero(gap > to_beat[kept[pair]])
        better = better[np.argsort(pair[better], kind="stable")]
        self._confirm(prop[kept[pair[better]]], points.take(better, 1), gap[better])

    def _confirm(self, prop: Ints, points: Floats, claimed: Floats) -> None:
        """Gaps (n,) to one triangle's plane, at `points` (3, n), which a higher layer may cover.

        As a rule each prop's largest holds, and then the others need not be looked up.
        """
        largest = group_argmax(prop, claimed)
        self._try_points(prop[largest], points.take(largest, 1))
        is_open = claimed > self._best.take(prop) + _NEGLIGIBLE
        is_open[largest] = False
        if is_open.any():
            self._try_points(prop[is_open], points[:, is_open])


def _plane_gap(through: Floats, slope: Floats, points: Floats) -> Floats:
    """How far planes are above points (3, ..., n)."""
    rise = slope[0] * (points[0] - through[0]) + slope[1] * (points[1] - through[1])
    return rise + (through[2] - points[2])


def _meeting_points(own: Floats, ground: Floats) -> tuple[Ints, Floats]:
    """(pair, point on the prop) where the ground's corners and edges meet it, seen from above."""
    pairs = []
    points = []
    edges = own[:, [1, 2, 0]] - own
    ground_edges = ground[:2, [1, 2, 0]] - ground[:2]
    for corner, (gx, gy) in zip(
        ground.transpose(1, 0, 2), ground_edges.transpose(1, 0, 2), strict=True
    ):
        under = pierce_columns(own, corner[0], corner[1], 0.0)
        pairs.append(under.pair)
        points.append(np.array([corner[0][under.pair], corner[1][under.pair], under.depth]))
        dx = corner[0] - own[0]
        dy = corner[1] - own[1]
        determinant = edges[0] * gy - edges[1] * gx
        along_own = (dx * gy - dy * gx) / determinant
        along_ground = (dx * edges[1] - dy * edges[0]) / determinant
        edge, pair = np.nonzero(
            (abs(along_own - 0.5) <= 0.5) & (abs(along_ground - 0.5) <= 0.5 + 1e-9)
        )
        pairs.append(pair)
        points.append(own[:, edge, pair] + along_own[edge, pair] * edges[:, edge, pair])
    return np.concatenate(pairs), np.concatenate(points, axis=1)
