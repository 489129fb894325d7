"""Props' geometry in their own space. Props that look alike share one shape."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.islands import islands
from ..numeric.matrices import apply
from ..numeric.ragged import stable_order

# A prop stands on one of six ends. These are its own up directions, the usual one first.
UP_AXES = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, -1], [0, -1, 0], [-1, 0, 0]], float)

# The base lies within this share of the prop's height from its lowest point, and this distance.
_BASE_SHARE, _BASE_DISTANCE = 0.1, 0.35
# Its very bottom will do, if that spans this much of it: so a plinth, but not a doorstep.
_ENOUGH_SPAN = 0.6
_BOTTOM_SHARE = 0.03  # of the prop's height or width, whichever is less
_NEARLY_LEVEL = 0.996  # cosine of 5 degrees
# The ground's plane is taken under this lowest share of the prop: a trunk, but most of a rock.
_FOOTING_BAND = 0.1
_STEEPEST_UNDERSIDE = 0.5  # cosine of 60 degrees


class Shape(NamedTuple):
    vertices: Floats  # (n, 3), with n above zero
    triangles: Ints  # (m, 3); one that repeats a vertex is an edge or a point


class Shapes:
    """Many shapes in joint arrays, so that a batch of props need not share one."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.items = shapes
        self.vertex_start = np.cumsum([0] + [len(shape.vertices) for shape in shapes])
        self.triangle_start = np.cumsum([0] + [len(shape.triangles) for shape in shapes])
        points = np.concatenate([np.empty((0, 3)), *(shape.vertices for shape in shapes)])
        self.points = np.ascontiguousarray(points.T)
        starts = self.vertex_start[:-1]
        self.low = np.minimum.reduceat(points, starts) if shapes else points
        self.high = np.maximum.reduceat(points, starts) if shapes else points
        self._bases: dict[tuple[int, ...], Shape] = {}
        self._footings: dict[tuple[int, ...], Floats] = {}

    @cached_property
    def corners(self) -> Ints:
        """(3, all triangles), as numbers into `points`."""
        pieces = [
            shape.triangles + start
            for shape, start in zip(self.items, self.vertex_start.tolist(), strict=False)
        ]
        return np.ascontiguousarray(np.concatenate(pieces).T, np.intp)

    @cached_property
    def triangles_around(self) -> tuple[Ints, Ints]:
        """Where each vertex's list starts, and the lists of the triangles that use a vertex."""
        used = self.corners.ravel()
        counts = np.bincount(used, minlength=self.points.shape[1])
        return np.concatenate([[0], np.cumsum(counts)]), stable_order(used) % self.corners.shape[1]

    @cached_property
    def longest_edge(self) -> Floats:
        squared = np.zeros(self.corners.shape[1])
        for first, second in ((0, 1), (1, 2), (2, 0)):
            edge = self.points.take(self.corners[first], 1) - self.points.take(
                self.corners[second], 1
            )
            np.maximum(squared, (edge * edge).sum(0), out=squared)
        return np.sqrt(np.maximum.reduceat(squared, self.triangle_start[:-1]))

    def boxes(self, shape: Ints, linear: Floats) -> tuple[Floats, Floats]:
        """Corners (n, 3) of boxes that hold the turned shapes, relative to their origins."""
        centre = apply(linear, (self.low[shape] + self.high[shape]) / 2)
        half = apply(abs(linear), (self.high[shape] - self.low[shape]) / 2)
        return centre - half, centre + half

    def bases(self, shape: Ints, up: Ints, linear: Floats) -> tuple["Shapes", Ints]:
        """The undersides of shapes that stand on an end, and which one each prop has."""
        height = np.linalg.norm(apply(linear, (self.high - self.low)[shape] * UP_AXES[up]), axis=1)
        # In steps, so that props of about the same size share one.
        smaller = np.ceil(np.log2(np.maximum(_BASE_SHARE * height / _BASE_DISTANCE, 1)) * 4)
        keys, index = _distinct(shape, up, smaller.astype(np.intp))
        for key in keys:
            if key not in self._bases:
                share = _BASE_SHARE / 2 ** (key[2] / 4)
                self._bases[key] = _base(self.items[key[0]], UP_AXES[key[1]], share)
        return Shapes([self._bases[key] for key in keys]), index

    def footings(self, shape: Ints, up: Ints) -> Floats:
        """(n, 3, 3): the centre of the rectangle that each prop stands on, and its half sides."""
        keys, index = _distinct(shape, up)
        for key in keys:
            if key not in self._footings:
                self._footings[key] = _footing(self.items[key[0]].vertices, UP_AXES[key[1]])
        return np.array([self._footings[key] for key in keys]).reshape(-1, 3, 3)[index]


def _distinct(*columns: Ints) -> tuple[list[tuple[int, ...]], Ints]:
    rows, index = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    return list(map(tuple, rows.tolist())), index.ravel()


def _footing(vertices: Floats, up: Floats) -> Floats:
    height = vertices @ up
    height = height - height.min()
    lowest = vertices[height <= _FOOTING_BAND * height.max()]
    low, high = lowest.min(0), lowest.max(0)
    centre = np.where(up == 0, (low + high) / 2, np.where(up > 0, low, high))
    # A spike or a rail has no width down there, and a plane needs some.
    half = np.maximum(high - low, 0.05 * np.ptp(vertices, axis=0)[up == 0].max()) / 2
    return np.array([centre, *np.diag(half)[up == 0]])


def _base(shape: Shape, up: Floats, share: float) -> Shape:
    height = shape.vertices @ up
    floor, tall = height.min(), np.ptp(height)
    widest = _underside(shape, up, share * tall)
    points = widest.vertices[np.argsort(widest.vertices @ up)]
    across = points[:, up == 0]
    spans = np.maximum.accumulate(across) - np.minimum.accumulate(across)
    needed = points[(spans >= _ENOUGH_SPAN * spans[-1]).all(1).argmax()] @ up - floor
    band = 2 * needed + _BOTTOM_SHARE * min(tall, np.ptp(shape.vertices, axis=0)[up == 0].max())
    # A patch that reaches into the band counts whole, so a ragged trunk keeps its high side.
    _, welded = np.unique(widest.vertices, axis=0, return_inverse=True)
    patch = islands(len(widest.vertices), welded.ravel()[widest.triangles])[welded.ravel()]
    reaching = np.isin(patch, patch[widest.vertices @ up - floor <= band])
    return _part_of(widest.vertices, widest.triangles[reaching[widest.triangles[:, 0]]])


def _part_of(vertices: Floats, triangles: Ints) -> Shape:
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Shape(vertices[used], renumbered.reshape(-1, 3))


def _underside(shape: Shape, up: Floats, band: float) -> Shape:
    """The faces that look down near the bottom, open rims there, and the very lowest parts."""
    vertices, triangles = shape
    height = vertices @ up
    height = height - height.min()
    level = height <= 1e-3 * band + 1e-6 * abs(vertices).max()
    low = level | (height <= band)
    p0, p1, p2 = vertices[triangles.T]
    normal = np.cross(p1 - p0, p2 - p0)
    rise = normal @ up
    # The enclosed volume is positive when the faces point outward.
    downward = -rise if rise @ height[triangles].sum(1) >= 0 else rise
    area, within = np.linalg.norm(normal, axis=1), low[triangles]
    faces = level[triangles].all(1) | (within.all(1) & (downward > _STEEPEST_UNDERSIDE * area))
    faces |= within.any(1) & (downward > _NEARLY_LEVEL * area)
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    # A mesh split along its seams, as glTF stores it, is welded to tell its real rims.
    _, first, place = np.unique(vertices[low], axis=0, return_index=True, return_inverse=True)
    welded = np.arange(len(vertices))
    welded[low] = np.flatnonzero(low)[first][place.ravel()]
    edges, uses = np.unique(np.sort(welded[edges[low[edges].all(1)]]), axis=0, return_counts=True)
    rims = edges[(uses == 1) | level[edges].all(1)]
    loose = np.concatenate([rims[:, [0, 1, 1]], np.flatnonzero(level).repeat(3).reshape(-1, 3)])
    covered = np.zeros(len(vertices), bool)
    covered[welded[triangles[faces]]] = True
    # The faces already bring their own edges and corners.
    loose = loose[~covered[welded[loose]].all(1)]
    return _part_of(vertices, np.concatenate([triangles[faces], loose]))
