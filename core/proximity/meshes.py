"""Meshes in their own space, each with a tree of boxes, and bodies that place them in the world.

A mesh is indexed once, however many bodies show it and wherever they go. Two trees are searched
together: of each pair of boxes that meet, the larger is opened, until both are triangles.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK
from ..numeric.matrices import apply, determinants
from ..numeric.ragged import run_starts
from ..numeric.rows import joined_rows, mapped
from ..surfaces.index.box_tree import curve_order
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
        self._centres = (low + high) / 2
        self._halves = (high - low) / 2
        self._children = np.concatenate(children)
        self._roots = np.array(roots)
        self.low = np.fmin.reduce(low[self._roots], 2)  # (meshes, 3)
        self.high = np.fmax.reduce(high[self._roots], 2)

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

    def near(self, own: Bodies, other: Bodies, reach: Floats) -> Iterator[TrianglePairs]:
        """For each pair of bodies, in batches: the triangles whose boxes are within reach.

        `reach` (n, 3) is the greatest gap along each axis of the world.
        """
        count = len(own.mesh)
        both = joined_rows(own, other)
        stretch = abs(both.linear)
        low, high = self.boxes(both)
        roots = self._roots[both.mesh]
        nodes = _Nodes(np.arange(2 * count), roots, (low + high) / 2, (high - low) / 2)
        pending = [mapped(lambda each: each.reshape(2, count, *each.shape[1:]), nodes)]
        found: list[TrianglePairs] = []
        found_count = 0
        while pending:
            nodes = pending.pop()
            if nodes.body.shape[1] > _MOST_PAIRS:
                halves = zip(*(np.array_split(each, 2, axis=1) for each in nodes), strict=True)
                pending += [_Nodes(*each) for each in halves]
                continue
            is_leaf = nodes.child < 0
            is_done = is_leaf[0] & is_leaf[1]
            if is_done.any():
                found.append(_triangle_pairs(nodes.body[:, is_done], ~nodes.child[:, is_done]))
                found_count += len(found[-1].pair)
            if not is_done.all():
                pending.append(self._opened(nodes, is_leaf, both, stretch, reach))
            if found_count > CHUNK // 2 or (found and not pending):
                yield joined_rows(*found)
                found, found_count = [], 0

    def _opened(
        self, nodes: "_Nodes", is_leaf: Flags, both: Bodies, stretch: Floats, reach: Floats
    ) -> "_Nodes":
        """The children of the larger box of each pair that meet the smaller box."""
        half = nodes.half
        size = np.where(is_leaf, -1, half[..., 0] + half[..., 1] + half[..., 2])
        pair = np.flatnonzero(~(is_leaf[0] & is_leaf[1]))
        side = (size[1] > size[0]).take(pair)
        count = size.shape[1]
        large = pair + count * side
        small = pair + count * ~side
        flat = mapped(lambda each: each.reshape(2 * count, *each.shape[2:]), nodes)

        body = flat.body.take(large)
        family = flat.child.take(large)
        centres = both.linear.take(body, 0) @ self._centres.take(family, 0)
        centres += both.origin.take(body, 0)[..., None]
        halves = stretch.take(body, 0) @ self._halves.take(family, 0)
        allowed = flat.half.take(small, 0) + reach.take(body % len(reach), 0)
        gaps = abs(centres - flat.centre.take(small, 0)[..., None]) - halves
        meets = gaps <= allowed[..., None]
        row, child = np.nonzero(meets[:, 0] & meets[:, 1] & meets[:, 2])

        small = small.take(row)
        children = (
            body.take(row),
            self._children[family.take(row), child],
            centres[row, :, child],
            halves[row, :, child],
        )
        return _Nodes(
            *(np.array([new, old.take(small, 0)]) for new, old in zip(children, flat, strict=True))
        )


class _Nodes(NamedTuple):
    """Pairs of boxes in the world. The first axis is the two of a pair, in either order."""

    body: Ints  # (2, n)
    child: Ints  # (2, n)
    centre: Floats  # (2, n, 3)
    half: Floats  # (2, n, 3)


def _triangle_pairs(body: Ints, triangle: Ints) -> TrianglePairs:
    """Both are (2, n). The own body has the lower number, which is that of the pair."""
    is_swapped = body[0] > body[1]
    return TrianglePairs(body.min(0), *np.where(is_swapped, triangle[::-1], triangle))


def _tree(faces: Floats, first_triangle: int, first_family: int) -> tuple[Floats, Ints]:
    """The families' boxes (2, families, 3, 4) and children (families, 4), with the root last."""
    low, high = faces.min(0), faces.max(0)
    order = curve_order(low, high) if low.shape[1] > _BRANCHES**2 else np.arange(low.shape[1])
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
