"""Meshes in their own space, each with a tree of boxes, and bodies that place them in the world.

A mesh is indexed once, however many bodies show it and wherever they go.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, determinants
from ..numeric.ragged import run_starts
from ..numeric.welding import welded
from ..surfaces.index.box_tree import curve_order
from .features import dot, unit_normals

BRANCHES = 4
_HALVED_RUN = 64  # in a large mesh, only runs this long are put in the better and slower order
_LARGE_MESH = 20_000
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


class Meshes:
    """Many meshes in joint arrays. After them comes `segment`, from the origin to (0, 0, 1)."""

    def __init__(self, meshes: Sequence[tuple[Floats, Ints]]) -> None:
        """Each is its vertices (n, 3) and its triangles (m, 3), with m above zero."""
        self.items: list[tuple[Floats, Ints]] = [*meshes, _UPRIGHT_SEGMENT]
        self.segment = len(meshes)
        self.first_triangle = np.cumsum([0] + [len(triangles) for _, triangles in self.items])
        self.faces = np.empty((3, 3, self.first_triangle[-1]))  # [corner, coordinate, triangle]
        for (vertices, triangles), first in zip(self.items, self.first_triangle, strict=False):
            corners = np.ascontiguousarray(vertices.T).take(triangles.T, 1)
            self.faces[..., first : first + len(triangles)] = corners.transpose(1, 0, 2)
        # (triangles, 6): a unit normal and a corner
        self.planes = np.empty((self.faces.shape[2], 6), np.float32)
        self.planes[:, :3] = unit_normals(self.faces).T
        self.planes[:, 3:] = self.faces[0].T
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
        # A family is four boxes. Each leads to another family, or to ~triangle.
        low, high = np.concatenate(boxes, 1)
        self.roots = np.array(roots)
        self.low = np.fmin.reduce(low[self.roots], 2)  # (meshes, 3)
        self.high = np.fmax.reduce(high[self.roots], 2)
        self.children = np.concatenate(children)  # (families, 4)
        # (families, 6, 4): the centres, and half the sides. A search allows for the rounding.
        self.families = np.empty((len(low), 6, BRANCHES), np.float32)
        self.families[:, :3] = (low + high) / 2
        self.families[:, 3:] = (high - low) / 2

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


def _tree(faces: Floats, first_triangle: int, first_family: int) -> tuple[Floats, Ints]:
    """The families' boxes (2, families, 3, 4) and children (families, 4), with the root last."""
    low, high = faces.min(0), faces.max(0)
    if low.shape[1] > _LARGE_MESH:
        order = curve_order(low, high)
        order = order[_halving_order((low + high).take(order, 1), _HALVED_RUN)]
    else:
        order = _halving_order(low + high, 1 << (low.shape[1] - 1).bit_length())
    level = np.array([low.take(order, 1), high.take(order, 1)])
    child = ~(order + first_triangle)
    boxes, children = [], []
    while True:
        count = -(-len(child) // BRANCHES)
        # NaN fills the last family, and fails every test.
        padded = np.full((2, 3, count * BRANCHES), np.nan)
        padded[..., : len(child)] = level
        families = padded.reshape(2, 3, count, BRANCHES)
        boxes.append(families.transpose(0, 2, 1, 3))
        children.append(np.resize(child, (count, BRANCHES)))
        if count == 1:
            return np.concatenate(boxes, 1), np.concatenate(children)
        by_child = np.ascontiguousarray(families.transpose(0, 3, 1, 2))
        level = np.array([np.fmin.reduce(by_child[0]), np.fmax.reduce(by_child[1])])
        child = first_family + np.arange(count)
        first_family += count


def _halving_order(centres: Floats, size: int) -> Ints:
    """Of points (3, n). Each run of `size`, a power of two, is halved across its longest side."""
    count = centres.shape[1]
    padded = -(-count // size) * size
    # NaN pads the last run, and sorts last.
    points: Floats = np.full((3, padded), np.nan, np.float32)
    points[:, :count] = centres - centres[:, :1]
    order: Ints = np.arange(padded)
    while size > BRANCHES:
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
    start = welded(vertices).astype(np.int64).take(triangles.T).ravel()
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
