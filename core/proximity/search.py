"""Which triangles of two bodies are near each other, for many pairs of bodies at once.

Their trees are searched together. Of each pair of boxes that meet, the larger is opened, and its
children are tried against the smaller, until both are triangles. It is all in float32, about a
point between the two, so some triangles that are a little too far apart are given as well.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK
from ..numeric.matrices import apply, cofactors
from ..numeric.rows import joined_rows, mapped
from .meshes import BRANCHES, Bodies, Meshes

_MOST_PAIRS = CHUNK // 16  # of boxes that are opened at once, so that they stay in the cache
_ROUNDING = 8 * float(np.finfo(np.float32).eps)


class TrianglePairs(NamedTuple):
    pair: Ints  # of bodies
    own: Ints  # triangles
    other: Ints


class _Nodes(NamedTuple):
    """Pairs of boxes in the world. The first axis is the two of a pair, in either order."""

    body: Ints  # (2, n)
    child: Ints  # (2, n): a family, or ~triangle
    box: Floats  # (2, n, 6): the centre, and half the sides


def near_triangles(
    meshes: Meshes, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None = None
) -> Iterator[TrianglePairs]:
    """For each pair of bodies, in batches: at least the triangles that are within reach.

    `reach` (n, 3) are the half axes of an ellipsoid, along the world's. An own body may be anywhere
    from its matrix less its `sway` to its matrix plus that.
    """
    if not len(reach):
        return
    search = _Search(meshes, own, other, reach, sway)
    pending = [search.roots]
    found: list[TrianglePairs] = []
    found_count = 0
    while pending:
        nodes = pending.pop()
        if nodes.body.shape[1] > _MOST_PAIRS:
            halves = zip(*(np.array_split(each, 2, axis=1) for each in nodes), strict=True)
            pending += [_Nodes(*map(np.ascontiguousarray, each)) for each in halves]
            continue
        is_done = (nodes.child[0] < 0) & (nodes.child[1] < 0)
        done = is_done.nonzero()[0]
        if len(done):
            found.append(_triangle_pairs(nodes.body.take(done, 1), ~nodes.child.take(done, 1)))
            found_count += len(done)
        if len(done) < len(is_done):
            pending.append(search.opened(nodes, (~is_done).nonzero()[0]))
        if found_count > CHUNK // 8 or (found and not pending):
            yield joined_rows(*found)
            found, found_count = [], 0


def _triangle_pairs(body: Ints, triangle: Ints) -> TrianglePairs:
    """Both are (2, n). The own body has the lower number, which is that of the pair."""
    is_swapped = body[0] > body[1]
    return TrianglePairs(np.minimum(*body), *np.where(is_swapped, triangle[::-1], triangle))


def _columns(table: Floats, rows: Ints) -> Floats:
    """Some rows of a table (n, ...), with that axis last: numpy is quickest along a long one."""
    chosen = table.take(rows, 0)
    return np.ascontiguousarray(chosen.reshape(len(rows), -1).T).reshape(*table.shape[1:], -1)


class _Search:
    """The own bodies come first, and then the others."""

    def __init__(
        self, meshes: Meshes, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None
    ) -> None:
        self._meshes = meshes
        self._pair_count = len(reach)
        self._sways = sway is not None
        bodies = joined_rows(own, other)
        own_low, own_high = meshes.low[bodies.mesh], meshes.high[bodies.mesh]
        own_centre = (own_low + own_high) / 2
        centre = apply(bodies.linear, own_centre) + bodies.origin
        focus = np.tile(centre[: self._pair_count], (2, 1))
        origin = bodies.origin - focus
        extent = apply(abs(bodies.linear), np.maximum(-own_low, own_high)) + abs(origin)
        reach = reach + _ROUNDING * extent.max(1).reshape(2, -1).sum(0)[:, None]

        still = Bodies(other.mesh, np.zeros_like(other.linear), np.zeros_like(other.origin))
        sways = joined_rows(sway or still, still)
        stretch = abs(bodies.linear) + abs(sways.linear)
        half = apply(stretch, own_high - own_centre)
        half += abs(apply(sways.linear, own_centre) + sways.origin)
        # As `_spans` takes them.
        columns = bodies.linear, origin, stretch, np.tile(reach, (2, 1)), sways.linear, sways.origin
        self._maps = np.dstack(columns if sway else columns[:-2]).astype(np.float32)
        normal_maps = cofactors(bodies.linear)
        normal_maps /= np.maximum(abs(normal_maps).max((1, 2), keepdims=True), 1e-300)
        self._plane_maps = np.dstack([bodies.linear, origin, normal_maps]).astype(np.float32)
        box = np.column_stack([centre - focus, half]).astype(np.float32)
        roots = _Nodes(np.arange(len(box)), meshes.roots[bodies.mesh], box)
        self.roots = mapped(lambda each: each.reshape(2, len(reach), *each.shape[1:]), roots)

    def _spans(self, maps: Floats, boxes: Floats) -> tuple[Floats, Floats]:
        """The middles and half lengths (axes, 4, n) of families of `boxes` (6, 4, n).

        For each axis, `maps` (axes, columns, n) has a row of the matrix and its shift, what that
        does to a half side, the reach, and a row of the sway and its shift.
        """
        middles = np.einsum("ijn,jkn->ikn", maps[:, :3], boxes[:3])
        middles += maps[:, 3, None]
        spans = np.einsum("ijn,jkn->ikn", maps[:, 4:7], boxes[3:])
        if self._sways:
            swing = np.einsum("ijn,jkn->ikn", maps[:, 8:11], boxes[:3])
            swing += maps[:, 11, None]
            spans += abs(swing)
        return middles, spans

    def opened(self, nodes: _Nodes, pair: Ints) -> _Nodes:
        """For some pairs, the children of the larger box that meet the smaller."""
        count = nodes.body.shape[1]
        flat = _Nodes(nodes.body.ravel(), nodes.child.ravel(), nodes.box.reshape(-1, 6))
        size = np.where(flat.child < 0, -1, flat.box[:, 3] + flat.box[:, 4] + flat.box[:, 5])
        side = (size[count:] > size[:count]).take(pair)
        large = pair + count * side
        small = pair + count * ~side

        body = flat.body.take(large)
        family = flat.child.take(large)
        maps = _columns(self._maps, body)
        boxes = _columns(self._meshes.families, family)
        centres, halves = self._spans(maps, boxes)
        box = _columns(flat.box, small)
        gaps = abs(centres - box[:3, None])
        gaps -= halves
        meets = (gaps <= (box[3:] + maps[:, 7])[:, None]).all(0)
        # The box of a large triangle that slopes is mostly empty, so its plane is tried too.
        triangle = ~flat.child.take(small)
        has_plane = triangle >= 0
        if self._sways:
            has_plane &= body < self._pair_count
        if has_plane.any():
            meets &= self._meet_planes(maps, boxes, flat.body.take(small), triangle) | ~has_plane

        kept = meets.ravel().nonzero()[0]
        child, row = np.divmod(kept, len(pair))
        small = small.take(row)
        shape = 2, len(kept)
        children = _Nodes(
            np.empty(shape, np.intp), np.empty(shape, np.intp), np.empty((*shape, 6), np.float32)
        )
        children.body[:] = body.take(row), flat.body.take(small)
        children.child[0] = self._meshes.children.take(family.take(row) * BRANCHES + child)
        children.child[1] = flat.child.take(small)
        children.box[0, :, :3] = centres.reshape(3, -1).take(kept, 1).T
        children.box[0, :, 3:] = halves.reshape(3, -1).take(kept, 1).T
        flat.box.take(small, 0, out=children.box[1], mode="clip")
        return children

    def _meet_planes(self, maps: Floats, boxes: Floats, body: Ints, triangle: Ints) -> Flags:
        """(4, n), for the planes of a triangle of each `body`. A negative one is any."""
        own = _columns(self._meshes.planes, triangle.clip(0))
        placing = _columns(self._plane_maps, body)
        normal = np.einsum("ijn,jn->in", placing[:, 4:], own[:3])
        corner = np.einsum("ijn,jn->in", placing[:, :3], own[3:]) + placing[:, 3]
        along = np.einsum("in,ijn->jn", normal, maps)
        along[3] -= np.einsum("in,in->n", normal, corner)
        along[4:7] = abs(along[:3]) + (abs(along[8:11]) if self._sways else 0)
        middles, spans = self._spans(along[None], boxes)
        reach = normal * maps[:, 7]
        return abs(middles[0]) - spans[0] <= np.sqrt(np.einsum("in,in->n", reach, reach))
