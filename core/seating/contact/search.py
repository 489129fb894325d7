"""The exact height at which a shape meets the ground.

The gap between two triangle meshes is linear in pieces, so its extreme is at a vertex of one of
them or where two edges cross, seen from above. Testing all of those is far too slow, so:

1. Bound the ground under the prop by a plane. One matrix product then shows which few vertices
   could beat the best gap known so far, or belong to a face that could.
2. Look up the ground under those vertices.
3. On unbroken ground, a face beats its corners only over a ridge. The far side of that ridge,
   carried on as a plane, then passes over the corner too. So only such pairs of a corner and a
   ground triangle are followed up, along the edges from that corner.
4. Near a corner of the ground, and wherever it is broken, try whole faces against its triangles.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, even_slices, weighted_slices
from ...numeric.ragged import expand, group_argmax, group_max, joined_pairs, run_starts
from ...surfaces.piercing import pierce_columns, plane_slopes
from ..props import Props
from ..shape.shapes import Shapes
from .prop_ground import Ground

_TOUCHES_BOX = 1e-6  # ground that is this near a box still counts
_CLIFF = 10  # gradient
_TINY = 1e-9
_ON_A_SIDE = 1e-6  # of a triangle
_NEXT = [1, 2, 0]
# Gains below this are not chased, so a flat floor on flat ground is settled by one vertex.
_NEGLIGIBLE = 1e-7


class BoundingPlane:
    """A plane for each prop: sign * (ground - plane) is at most `excess` within its box."""

    def __init__(
        self, ground: Ground, origin: Floats, low: Floats, high: Floats, sign: int
    ) -> None:
        """`origin` is (3, props), and the boxes `low` and `high` (2, props) are relative to it."""
        self._prop = prop = ground.prop
        self._row: Ints = np.arange(len(prop))  # in the ground's list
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
        self._row = self._row[kept]
        self._peak = self._peak[kept]
        self._low = self._low.take(kept, 1)
        self._high = self._high.take(kept, 1)
        self._lean = self._lean.take(kept, 1)
        self._at_origin = self._at_origin[kept]
        rises = np.maximum(self._lean * self._low, self._lean * self._high)
        in_box = self._at_origin + rises.sum(0)
        self.excess = group_max(self._prop, np.fmin(self._peak, in_box), len(self.excess))

    def planes_over(
        self, prop: Ints, places: Floats, margin: Floats, least: Floats
    ) -> tuple[Ints, Ints]:
        """(place, row of the ground) for triangles within `margin` (2, n) of `places` (2, n).

        Only those whose plane, at that place, exceeds this one by more than `least` (n,).
        """
        starts = np.searchsorted(self._prop, np.arange(len(self.excess) + 1))
        first = starts.take(prop)
        counts = starts.take(prop + 1) - first
        found = []
        for batch in weighted_slices(counts, CHUNK):
            place, listed = expand(first[batch], counts[batch])
            place = place + batch.start
            excess = self._at_origin.take(listed)
            for lean, coordinate in zip(self._lean, places, strict=True):
                excess += lean.take(listed) * coordinate.take(place)
            kept = np.flatnonzero(excess > least.take(place))
            place = place.take(kept)
            listed = listed.take(kept)
            at = places.take(place, 1)
            distance = np.maximum(self._low.take(listed, 1) - at, at - self._high.take(listed, 1))
            is_near = (distance <= margin.take(place, 1) + _TOUCHES_BOX).all(0)
            found.append((place[is_near], self._row.take(listed[is_near])))
        return joined_pairs(found)

    def bulge(self, sizes: Floats) -> Floats:
        """How far ground with no step can rise between points that span these sizes (2, n)."""
        steepest, flattest = (
            np.array([group_max(self._prop, values, len(self.excess)) for values in side])
            for side in (self._lean, -self._lean)
        )
        return (np.maximum(steepest + flattest, 0) * sizes).sum(0) / 4


class _Corners(NamedTuple):
    """Vertices of props, sorted by prop."""

    prop: Ints
    vertex: Ints
    point: Floats  # (3, n), in the world

    def take(self, chosen: Ints) -> "_Corners":
        return _Corners(
            self.prop.take(chosen), self.vertex.take(chosen), self.point.take(chosen, 1)
        )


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
        points = points.take(kept, 1)
        gaps = self._try_points(prop, points)

        # On unbroken ground, no point of a face beats its best corner by more than the bulge.
        is_unbroken = unbroken.take(prop)
        rows = np.flatnonzero(is_unbroken & (gaps > (self._best + _NEGLIGIBLE - bulge).take(prop)))
        self._try_ridges(plane, _Corners(prop, vertex, points).take(rows), reach.take(rows), margin)
        promising = ~is_unbroken & (reach > self._to_beat(plane).take(prop))
        if promising.any():
            self._try_triangles(*self._triangles_around(prop[promising], vertex[promising]))
        return np.where(self._best > -np.inf, self._sign * self._best, np.nan)

    def _to_beat(self, plane: BoundingPlane) -> Floats:
        return self._best + _NEGLIGIBLE - plane.excess

    def _turned(self, prop: Ints, local: Floats) -> Floats:
        """In the world, vectors (3, ..., n) of the props' own spaces."""
        return np.einsum("ijn,j...n->i...n", self._by_entry.take(prop, 2), local)

    def _placed(self, prop: Ints, local: Floats) -> Floats:
        """World positions of points (3, ..., n)."""
        placed = self._turned(prop, local)
        for coordinate, shift in zip(placed, self._origin, strict=True):
            coordinate += shift.take(prop)
        return placed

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

    def _try_ridges(
        self, plane: BoundingPlane, corners: _Corners, reach: Floats, margin: Floats
    ) -> None:
        """`reach` (n,) is each corner's toward the plane; `margin` (2, props) spans an edge."""
        places = corners.point[:2] - self._origin[:2].take(corners.prop, 1)
        least = (self._best + _NEGLIGIBLE).take(corners.prop) - reach
        place, row = plane.planes_over(corners.prop, places, margin.take(corners.prop, 1), least)
        corners = corners.take(place)
        ground = self._ground.corners.take(row, 2) - corners.point[:, None]
        x, y, _ = ground
        # Twice the area between the corner and each side; negative if it is beyond that side.
        areas = x * y[_NEXT] - y * x[_NEXT]
        whole = areas.sum(0)
        inside = areas * np.sign(whole)
        self._try_edges(corners, ground, inside)

        # A peak can touch a face if it is near, and the triangle lies behind it.
        is_behind_a_corner = (inside <= _ON_A_SIDE * abs(whole)).sum(0) >= 2
        has_corner_near = (abs(ground[:2]) <= margin.take(corners.prop, 1)[:, None]).all(0).any(0)
        some = np.flatnonzero(is_behind_a_corner & has_corner_near)
        self._try_faces(corners.prop.take(some), corners.vertex.take(some), row.take(some))

    def _try_edges(self, corners: _Corners, ground: Floats, inside: Floats) -> None:
        """Tries where the edges from each corner enter one triangle of the ground.

        `ground` [coordinate, corner, n] is relative to the corner, and `inside` (3, n) as above.
        """
        owners, vertices, points = corners
        starts, neighbours = self._shapes.neighbours
        first = starts.take(vertices)
        counts = starts.take(vertices + 1) - first
        x, y, z = ground
        winding = np.sign((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]))
        inward = np.array([y - y[_NEXT], x[_NEXT] - x]) * winding
        slope = plane_slopes(ground)
        gap = self._sign * (z[0] - slope[0] * x[0] - slope[1] * y[0])
        own = self._shapes.points.take(vertices, 1)
        to_beat = self._best.take(owners) + _NEGLIGIBLE

        for batch in weighted_slices(counts, CHUNK):
            pair, entry = expand(first[batch], counts[batch])
            pair = pair + batch.start
            other = self._shapes.points.take(neighbours.take(entry), 1)
            edge = self._turned(owners.take(pair), other - own.take(pair, 1))
            start = inside.take(pair, 1)
            change = inward[0].take(pair, 1) * edge[0] + inward[1].take(pair, 1) * edge[1]
            # An edge is in the triangle once it has crossed every side that it starts beyond.
            share = np.where(start < 0, start / np.minimum(-change, -np.finfo(float).tiny), 0).max(
                0
            )
            rise = slope[0].take(pair) * edge[0] + slope[1].take(pair) * edge[1] - edge[2]
            claimed = gap.take(pair) + self._sign * share * rise
            kept = np.flatnonzero((share <= 1) & (claimed > to_beat.take(pair)))
            pair = pair.take(kept)
            entered = points.take(pair, 1) + share.take(kept) * edge.take(kept, 1)
            self._try_points(owners.take(pair), entered)

    def _try_faces(self, owners: Ints, vertices: Ints, ground_rows: Ints) -> None:
        """Tries the faces around each of the `vertices` against one triangle of the ground."""
        starts, lists = self._shapes.triangles_around
        first = starts.take(vertices)
        counts = starts.take(vertices + 1) - first
        for batch in weighted_slices(counts, CHUNK):
            pair, entry = expand(first[batch], counts[batch])
            prop = owners[batch].take(pair)
            corners = self._shapes.corners.take(lists.take(entry), 1)
            own = self._placed(prop, self._shapes.points.take(corners, 1))
            ground = self._ground.corners.take(ground_rows[batch].take(pair), 2)
            meets = own[:2].min(1) <= ground[:2].max(1) + _TOUCHES_BOX
            meets &= own[:2].max(1) >= ground[:2].min(1) - _TOUCHES_BOX
            kept = np.flatnonzero(meets[0] & meets[1])
            self._try_pairs(prop.take(kept), own.take(kept, 2), ground.take(kept, 2))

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
