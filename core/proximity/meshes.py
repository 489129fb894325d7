"""Meshes in their own space, each with a tree of boxes, and bodies that place them in the world.

A mesh is indexed once, however many bodies show it and wherever they go. Two trees are searched
together: of each pair of boxes that meet, the larger is opened, until both are triangles.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK
from ..numeric.matrices import apply, cofactors, determinants
from ..numeric.ragged import run_starts
from ..numeric.rows import joined_rows, mapped
from .features import dot, unit_normals

_BRANCHES = 4
_MOST_PAIRS = CHUNK // 4  # of boxes that are opened at once
_FLAT = 1 - 1e-10  # the cosine between two faces that have no edge between them
_UPRIGHT_SEGMENT = np.array([[0.0, 0, 0], [0, 0, 1]]), np.array([[0, 1, 1]])


class Bodies(NamedTuple):
    """One row for each placed mesh."""

    mesh: Ints
    linear: Floats  # (n, 3, 3), from the mesh's own space to metres in the world
    origin: Floats  # (n, 3)

    def shifted(self, shifts: Floats) -> "Bodies":
        return self._replace(origin=self.origin + shifts)

    def placed(self, body: Ints, points: Floats) -> Floats:
        """Points (..., 3, n) of the bodies `body` (n,), from their own space into the world."""
        linear = self.linear.transpose(1, 2, 0).take(body, 2)
        return np.einsum("ijn,...jn->...in", linear, points) + self.origin.T.take(body, 1)

    def windings(self) -> Floats:
        """-1 for a body that is mirrored, whose faces therefore look the other way; else 1."""
        return np.where(determinants(self.linear) < 0, -1.0, 1.0)


class TrianglePairs(NamedTuple):
    pair: Ints  # of bodies
    own: Ints  # triangles
    other: Ints


class Meshes:
    """Many meshes in joint arrays. After them comes `segment`, from the origin to (0, 0, 1)."""

    def __init__(self, meshes: Sequence[tuple[Floats, Ints]]) -> None:
        """Each is its vertices (n, 3) and its triangles (m, 3), with m above zero."""
        self.items: list[tuple[Floats, Ints]] = [*meshes, _UPRIGHT_SEGMENT]
        self.segment = len(meshes)
        self.first_triangle = np.cumsum([0] + [len(triangles) for _, triangles in self.items])
        corners = [vertices[triangles].transpose(1, 2, 0) for vertices, triangles in self.items]
        self.faces = np.ascontiguousarray(np.concatenate(corners, 2), float)  # (3, 3, triangles)
        # (triangles, 7): a normal, a corner and a one
        ones = np.ones((1, self.faces.shape[2]))
        self.planes = np.concatenate([unit_normals(self.faces), self.faces[0], ones]).T.copy()
        self._owned = np.zeros((2, 3, self.first_triangle[-1]), bool)
        self._has_owners = np.zeros(len(self.items), bool)

        boxes, children, roots = [], [], []
        family_count = 0
        for first, last in zip(self.first_triangle, self.first_triangle[1:], strict=False):
            own_boxes, own_children = _tree(self.faces[..., first:last], first, family_count)
            boxes.append(own_boxes)
            children.append(own_children)
            family_count += len(own_children)
            roots.append(family_count - 1)
        # A family is four boxes: (families, 3, 4). Each leads to a family, or to ~triangle.
        # In any other order, each `take` would copy the whole array first.
        low, high = np.ascontiguousarray(np.concatenate(boxes, 1))
        self.centres = np.concatenate([(low + high) / 2, np.ones_like(low[:, :1])], 1)
        self.halves = (high - low) / 2
        self.children = np.concatenate(children)
        self.roots = np.array(roots)
        self.low = np.fmin.reduce(low[self.roots], 2)  # (meshes, 3)
        self.high = np.fmax.reduce(high[self.roots], 2)

    def boxes(self, bodies: Bodies) -> tuple[Floats, Floats]:
        """The least and the greatest corner (n, 3) of a box around each body."""
        low, high = self.low[bodies.mesh], self.high[bodies.mesh]
        centre = apply(bodies.linear, (low + high) / 2) + bodies.origin
        half = apply(abs(bodies.linear), (high - low) / 2)
        return centre - half, centre + half

    def shrunk(self, bodies: Bodies, margin: float) -> Bodies:
        """About their middles, by up to `margin` along each own axis."""
        low, high = self.low[bodies.mesh], self.high[bodies.mesh]
        half = (high - low) / 2 * np.linalg.norm(bodies.linear, axis=1)
        scale = np.maximum(1 - margin / np.maximum(half, 1e-300), 0.5)
        linear = bodies.linear * scale[:, None]
        shift = np.einsum("nij,nj->ni", bodies.linear - linear, (low + high) / 2)
        return Bodies(bodies.mesh, linear, bodies.origin + shift)

    def owned(self, meshes: Ints) -> tuple[Flags, Flags]:
        """The corners and the edges (3, triangles) that each triangle answers for in `meshes`.

        Each belongs to one of the triangles that share it, so no pair is tried twice. One that
        lies flat in a face touches nothing first, and belongs to none. Edge k starts at corner k.
        """
        for mesh in np.unique(meshes[~self._has_owners[meshes]]).tolist():
            own = slice(*self.first_triangle[mesh : mesh + 2])
            vertices, triangles = self.items[mesh]
            self._owned[..., own] = _owners(vertices, triangles, self.faces[..., own])
            self._has_owners[mesh] = True
        return self._owned[0], self._owned[1]

    def near(
        self, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None = None
    ) -> Iterator[TrianglePairs]:
        """For each pair of bodies, in batches: at least the triangles that are within reach.

        `reach` (n, 3) are the half axes of an ellipsoid along the world's. An own body may be
        anywhere from its matrix less its `sway` to its matrix plus that.
        """
        search = _Search(self, own, other, reach, sway)
        pending = [search.roots()]
        found: list[TrianglePairs] = []
        found_count = 0
        while pending:
            nodes = pending.pop()
            if nodes.body.shape[1] > _MOST_PAIRS:
                halves = zip(*(np.array_split(each, 2, axis=1) for each in nodes), strict=True)
                pending += [_Nodes(*each) for each in halves]
                continue
            is_done = (nodes.child[0] < 0) & (nodes.child[1] < 0)
            done = np.flatnonzero(is_done)
            if len(done):
                found.append(_triangle_pairs(nodes.body.take(done, 1), ~nodes.child.take(done, 1)))
                found_count += len(done)
            if len(done) < len(is_done):
                pending.append(search.opened(nodes, np.flatnonzero(~is_done)))
            if found_count > CHUNK // 2 or (found and not pending):
                yield joined_rows(*found)
                found, found_count = [], 0


class _Search:
    """The own bodies come first, and then the others."""

    def __init__(
        self, meshes: Meshes, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None
    ) -> None:
        self._meshes = meshes
        self._bodies = joined_rows(own, other)
        self._reach = np.concatenate([reach, reach])
        self._normal_maps = cofactors(self._bodies.linear)
        self._matrices = np.dstack([self._bodies.linear, self._bodies.origin])  # (n, 3, 4)
        self._sways = None
        if sway:
            own_sways = np.dstack([sway.linear, sway.origin])
            self._sways = np.concatenate([own_sways, np.zeros_like(own_sways)])

    def roots(self) -> "_Nodes":
        count = len(self._reach)
        body = np.arange(count)
        low, high = self._meshes.low[self._bodies.mesh], self._meshes.high[self._bodies.mesh]
        own_centres = np.column_stack([(low + high) / 2, np.ones(count)])[..., None]
        centres, halves = self._spans(body, None, own_centres, (high - low)[..., None] / 2)
        boxes = np.concatenate([centres, halves], 1)[..., 0]
        nodes = _Nodes(body, self._meshes.roots[self._bodies.mesh], boxes)
        return mapped(lambda each: each.reshape(2, count // 2, *each.shape[1:]), nodes)

    def _spans(
        self, body: Ints, axes: Floats | None, centres: Floats, halves: Floats
    ) -> tuple[Floats, Floats]:
        """The middles and half lengths (n, axes, k) of boxes, along the world's axes or `axes`.

        The boxes' `centres` (n, 4, k) end in a one, and their `halves` are (n, 3, k).
        """
        matrices = self._matrices.take(body, 0)
        matrices = matrices if axes is None else axes @ matrices
        spans = abs(matrices[..., :3]) @ halves
        if self._sways is not None:
            sways = self._sways.take(body, 0)
            sways = sways if axes is None else axes @ sways
            spans += abs(sways @ centres) + abs(sways[..., :3]) @ halves
        return matrices @ centres, spans

    def opened(self, nodes: "_Nodes", pair: Ints) -> "_Nodes":
        """For some pairs, the children of the larger box that meet the smaller."""
        count = nodes.body.shape[1]
        flat = mapped(lambda each: each.reshape(2 * count, *each.shape[2:]), nodes)
        size = np.where(flat.child < 0, -1, flat.box[:, 3] + flat.box[:, 4] + flat.box[:, 5])
        side = (size[count:] > size[:count]).take(pair)
        large = pair + count * side
        small = pair + count * ~side

        body = flat.body.take(large)
        family = flat.child.take(large)
        own_centres = self._meshes.centres.take(family, 0)
        own_halves = self._meshes.halves.take(family, 0)
        centres, halves = self._spans(body, None, own_centres, own_halves)
        box = flat.box.take(small, 0)[..., None]
        reach = self._reach.take(body, 0)
        meets = abs(centres - box[:, :3]) - halves <= box[:, 3:] + reach[..., None]
        meets = meets[:, 0] & meets[:, 1] & meets[:, 2]

        # The box of a large triangle that slopes is mostly empty, so its plane is tried too.
        is_plane = flat.child.take(small) < 0
        if self._sways is not None:
            is_plane &= body < len(self._reach) // 2
        some = np.flatnonzero(is_plane)
        if len(some):
            leaf = small.take(some)
            normal, level = self._planes(flat.body.take(leaf), ~flat.child.take(leaf))
            boxes = own_centres.take(some, 0), own_halves.take(some, 0)
            middles, spans = self._spans(body.take(some), normal[:, None], *boxes)
            stretched = normal * reach.take(some, 0)
            allowed = np.sqrt(np.einsum("ni,ni->n", stretched, stretched))
            meets[some] &= abs(middles[:, 0] - level[:, None]) - spans[:, 0] <= allowed[:, None]

        kept = np.flatnonzero(meets)
        row, child = kept // _BRANCHES, kept % _BRANCHES
        boxes_by_child = np.concatenate([centres, halves], 1)
        children = (
            body.take(row),
            self._meshes.children.take(family.take(row) * _BRANCHES + child),
            boxes_by_child[row, :, child],
        )
        small = small.take(row)
        return _Nodes(
            *(np.array([new, old.take(small, 0)]) for new, old in zip(children, flat, strict=True))
        )

    def _planes(self, body: Ints, triangle: Ints) -> tuple[Floats, Floats]:
        """In the world: normals (n, 3) of any length, and their products with a corner."""
        own = self._meshes.planes.take(triangle, 0)
        normal = apply(self._normal_maps.take(body, 0), own[:, :3])
        corner = apply(self._matrices.take(body, 0), own[:, 3:])
        return normal, np.einsum("ni,ni->n", normal, corner)


class _Nodes(NamedTuple):
    """Pairs of boxes in the world. The first axis is the two of a pair, in either order."""

    body: Ints  # (2, n)
    child: Ints  # (2, n)
    box: Floats  # (2, n, 6): the centre, and half the sides


def _triangle_pairs(body: Ints, triangle: Ints) -> TrianglePairs:
    """Both are (2, n). The own body has the lower number, which is that of the pair."""
    is_swapped = body[0] > body[1]
    return TrianglePairs(body.min(0), *np.where(is_swapped, triangle[::-1], triangle))


def _tree(faces: Floats, first_triangle: int, first_family: int) -> tuple[Floats, Ints]:
    """The families' boxes (2, families, 3, 4) and children (families, 4), with the root last."""
    low, high = faces.min(0), faces.max(0)
    order = _halving_order((low + high) / 2)
    level = np.array([low.take(order, 1), high.take(order, 1)])
    child = ~(order + first_triangle)
    boxes, children = [], []
    while True:
        count = -(-len(child) // _BRANCHES)
        # NaN fills the last family, and fails every test.
        padded = np.full((2, 3, count * _BRANCHES), np.nan)
        padded[..., : len(child)] = level
        families = padded.reshape(2, 3, count, _BRANCHES)
        boxes.append(families.transpose(0, 2, 1, 3))
        children.append(np.resize(child, (count, _BRANCHES)))
        if count == 1:
            return np.concatenate(boxes, 1), np.concatenate(children)
        by_child = np.ascontiguousarray(families.transpose(0, 3, 1, 2))
        level = np.array([np.fmin.reduce(by_child[0]), np.fmax.reduce(by_child[1])])
        child = first_family + np.arange(count)
        first_family += count


def _halving_order(centres: Floats) -> Ints:
    """Of points (3, n): each run of a power of two is split in the middle of its longest side."""
    count = centres.shape[1]
    size = 1 << (count - 1).bit_length()
    # NaN pads the last run, and sorts last.
    points: Floats = np.full((3, size), np.nan, np.float32)
    points[:, :count] = centres - centres[:, :1]
    order: Ints = np.arange(size)
    while size > _BRANCHES:
        used = -(-count // size) * size
        runs = points[:, :used].reshape(3, -1, size)
        longest = (np.fmax.reduce(runs, 2) - np.fmin.reduce(runs, 2)).argmax(0)
        every = np.arange(len(longest))
        within = np.argsort(runs[longest, every], axis=1)
        moved = (within + size * every[:, None]).ravel()
        points, order = points.take(moved, 1), order.take(moved)
        size //= 2
    return order[:count]


def _owners(vertices: Floats, triangles: Ints, faces: Floats) -> Flags:
    """(2, 3, triangles), as `Meshes.owned`. Seams are welded, as glTF splits a mesh along them."""
    by_place = np.lexsort(vertices.T)
    is_new = np.append(True, np.diff(vertices[by_place], axis=0).any(1))
    welded = np.empty(len(vertices), np.int64)
    welded[by_place] = np.cumsum(is_new) - 1
    start = welded[triangles.T].ravel()
    end = np.roll(start, -len(triangles))

    keys = np.minimum(start, end) * len(vertices) + np.maximum(start, end)
    order = np.argsort(keys)
    firsts = run_starts(keys[order])
    uses = np.diff(firsts, append=len(order))
    edge = order[firsts]
    twin = order[firsts + uses - 1]
    normals = unit_normals(faces)
    cosine = dot(normals.take(edge % len(triangles), 1), normals.take(twin % len(triangles), 1))
    edge = edge[(uses != 2) | (cosine < _FLAT)]

    is_sharp = np.zeros(len(vertices), bool)
    is_sharp[start[edge]] = is_sharp[end[edge]] = True
    corner_of = np.zeros(len(vertices), np.intp)
    corner_of[start] = np.arange(len(start))
    owned = np.zeros((2, len(start)), bool)
    owned[0, corner_of[is_sharp]] = True
    owned[1, edge] = True
    return owned.reshape(2, 3, -1)
