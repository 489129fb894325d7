"""The queries that every kind of terrain answers, on top of its own broad phase."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints, as_floats, as_points, broadcast_pair
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.ragged import group_argmax
from .piercing import EPSILON, GRAZE_HANDICAP, pierce_rays, ray_frames

_RAY_CHUNK = 1 << 13


@dataclass(frozen=True)
class Hits:
    """One entry for each query, in the shape of the input. A miss is NaN, and triangle -1.

    `position` is p0 + u (p1 - p0) + v (p2 - p0) for `surface.corners(triangle)`. `normal` has
    length 1 and points to the side that the ray came from. `dist` counts lengths of the ray's
    direction; for `sample` it is the depth below the surface's highest point.
    """

    hit: Flags
    position: Floats
    normal: Floats
    triangle: Ints
    u: Floats
    v: Floats
    dist: Floats


class Crossings(NamedTuple):
    """Every place where vertical lines meet a surface, sorted by point."""

    point: Ints
    triangle: Ints
    z: Floats
    gap: Floats  # as in `Piercings`

    def take(self, chosen: Ints | Flags) -> "Crossings":
        return Crossings(*(values[chosen] for values in self))  # type: ignore[arg-type]

    @staticmethod
    def joined(pieces: list["Crossings"]) -> "Crossings":
        if len(pieces) == 1:
            return pieces[0]
        nothing = Crossings(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0))
        return Crossings(*map(np.concatenate, zip(nothing, *pieces, strict=True)))


class Surface(ABC):
    """Terrain that answers `height`, `sample` and `raycast` for whole arrays.

    Members with an underscore are shared inside the package and are no promise to users.
    They number triangles in the surface's own way; `_published` gives the reported number.
    """

    bounds: Floats  # [[min x, min y, min z], [max x, max y, max z]]; NaN if there is no ground
    _tolerance: float  # how far outside an edge a query still hits
    _slots: int  # own triangle numbers are below this
    _layered = True  # whether a vertical line can meet it twice

    def _set_bounds(self, bounds: Floats, tolerance: float = 0.0) -> None:
        self.bounds = bounds
        self.bounds.flags.writeable = False
        reach = float(np.nan_to_num(abs(bounds[:, :2]).max()))
        self._rounding = 8 * EPSILON * reach
        self._tolerance = max(tolerance, self._rounding)

    @property
    def triangle_count(self) -> int:
        """Reported triangle numbers are below this."""
        return self._slots

    @abstractmethod
    def _corners(self, triangles: Ints) -> Floats:
        """[coordinate, corner, triangle]."""

    @abstractmethod
    def _crossings(self, x: Floats, y: Floats) -> Crossings: ...

    @abstractmethod
    def _box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """(box, triangle), sorted by box, for at least the triangles in XY boxes (2, n)."""

    @abstractmethod
    def _ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (ray, triangle) that include all within `margin` of unit rays (3, n)."""

    def _prepare(self, heights: bool = False, shapes: bool = False) -> None:
        """Build the index for vertical lines, or for rays and boxes, before threads share it."""
        return

    def _published(self, triangles: Ints) -> Ints:
        return triangles

    def _published_corners(self, triangles: Ints) -> Floats:
        return self._corners(triangles)

    def _sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        """The separate piece that each triangle belongs to, and whether its front faces up."""
        return np.zeros(len(triangles), int), np.ones(len(triangles), bool)

    def _islands(self, triangles: Ints) -> Ints:
        """A number that the connected triangles within one piece share."""
        return np.zeros(len(triangles), int)

    def _unbroken_over(self, low: Floats, high: Floats) -> Flags:
        """Whether each XY box (2, n) is known to lie over one sheet, with no hole, step or edge."""
        return np.zeros(low.shape[1], bool)

    def _outermost(self, x: Floats, y: Floats, sign: int = 1) -> Crossings:
        """The top crossing of each point that has one; the bottom one for sign -1."""
        found = self._crossings(x, y)
        rank = sign * found.z - found.gap * GRAZE_HANDICAP
        return found.take(group_argmax(found.point, rank))

    def _heights(self, x: Floats, y: Floats, sign: int = 1) -> Floats:
        found = self._outermost(x, y, sign)
        heights = np.full(len(x), np.nan)
        heights[found.point] = found.z
        return heights

    def _table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        """Heights [row, column] at every pair of the rising coordinates xs and ys."""
        table = np.empty((len(ys), len(xs)))

        def fill(rows: slice) -> None:
            x, y = np.meshgrid(xs, ys[rows])
            table[rows] = self._heights(x.ravel(), y.ravel(), sign).reshape(x.shape)

        in_parallel(fill, even_slices(len(ys), max(1, CHUNK // len(xs))))
        return table

    def corners(self, triangle: ArrayLike) -> Floats:
        """p0, p1 and p2 of reported triangles, as (..., 3, 3). NaN for -1, a miss."""
        numbers = np.asarray(triangle)
        if numbers.size and (
            numbers.dtype.kind not in "iu"
            or numbers.min() < -1
            or numbers.max() >= self.triangle_count
        ):
            raise TerrainSnapError(f"Expected triangle numbers below {self.triangle_count}.")
        flat = numbers.ravel().astype(np.intp)
        corners = np.full((len(flat), 3, 3), np.nan)
        corners[flat >= 0] = self._published_corners(flat[flat >= 0]).T
        return corners.reshape(*numbers.shape, 3, 3)

    def height(self, x: ArrayLike, y: ArrayLike) -> Any:
        """The top layer's height: a float for scalars, else an array. NaN for a miss.

        A rising row of x with a rising column of y gives a table, by a much faster route.
        """
        xs, ys = as_floats(x, "x"), as_floats(y, "y")
        if _is_table(xs, ys):
            return self._table(xs.ravel(), ys.ravel())
        shape, east, north = _flat_coordinates(xs, ys)
        heights = np.empty(len(east))

        def fill(piece: slice) -> None:
            heights[piece] = self._heights(east[piece], north[piece])

        self._prepare(heights=True)
        in_parallel(fill, even_slices(len(east)))
        return heights.reshape(shape) if shape else float(heights[0])

    def sample(self, x: ArrayLike, y: ArrayLike) -> Hits:
        """All about the top layer at each x, y."""
        shape, east, north = _flat_coordinates(x, y)
        hits = _misses(len(east))

        def fill(piece: slice) -> None:
            found = self._outermost(east[piece], north[piece])
            rows = found.point + piece.start
            position = np.stack([east[rows], north[rows], found.z])
            self._record(hits, rows, found.triangle, position, np.array([[0.0], [0.0], [-1.0]]))
            hits.dist[rows] = np.maximum(self.bounds[1, 2] - found.z, 0)

        self._prepare(heights=True)
        in_parallel(fill, even_slices(len(east)))
        return _reshaped(hits, shape)

    def raycast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        """The nearest hit of each ray. Both are (..., 3), and are broadcast together."""
        starts, steps = broadcast_pair(
            as_points(origins, "origins"),
            as_points(directions, "directions"),
            "origins and directions",
        )
        shape = starts.shape[:-1]
        starts, steps = starts.reshape(-1, 3), steps.reshape(-1, 3)
        hits = _misses(len(starts))

        def fill(piece: slice) -> None:
            start, step = starts[piece].T, steps[piece].T
            length = np.hypot(np.hypot(step[0], step[1]), step[2])
            usable = np.flatnonzero(np.isfinite(start).all(0) & np.isfinite(length) & (length > 0))
            start, unit = start.take(usable, 1), step.take(usable, 1) / length[usable]
            ray, triangle, distance = self._nearest(start, unit)
            rows, unit = usable[ray] + piece.start, unit.take(ray, 1)
            self._record(hits, rows, triangle, start.take(ray, 1) + distance * unit, unit)
            hits.dist[rows] = distance / length[usable[ray]]

        if not np.isnan(self.bounds).any():
            self._prepare(shapes=True)
            in_parallel(fill, even_slices(len(starts), _RAY_CHUNK))
        return _reshaped(hits, shape)

    def _nearest(self, origins: Floats, directions: Floats) -> tuple[Ints, Ints, Floats]:
        """(ray, triangle, distance) for the unit rays that hit."""
        reach = np.maximum(abs(origins).max(0), abs(self.bounds).max())
        frames = ray_frames(directions)
        best_rank = np.full(len(reach), np.inf)
        best_triangle, best_distance = np.full(len(reach), -1), np.zeros(len(reach))
        # Rounding grows with the distance, and one far ray must not blunt the others.
        magnitude = np.ceil(np.log2(reach + 1e-300) / 4)
        for power in np.unique(magnitude):
            alike = np.flatnonzero(magnitude == power)
            rounding = 16 * EPSILON * float(reach[alike].max())
            tolerance = max(self._tolerance, rounding)
            for member, triangle in self._ray_pairs(
                origins.take(alike, 1), directions.take(alike, 1), 2 * tolerance
            ):
                ray = alike.take(member)
                found = pierce_rays(
                    self._corners(triangle), origins.take(ray, 1), frames.take(ray, 2), tolerance
                )
                ahead = found.depth >= -64 * rounding  # a shallow angle magnifies the rounding
                pair, distance = found.pair[ahead], np.maximum(found.depth[ahead], 0)
                rank = distance + (found.gap[ahead] > 0) * (GRAZE_HANDICAP * tolerance)
                first = group_argmax(ray[pair], -rank)
                first = first[rank[first] < best_rank[ray[pair[first]]]]
                winner = ray[pair[first]]
                best_rank[winner], best_distance[winner] = rank[first], distance[first]
                best_triangle[winner] = triangle[pair[first]]
        hit = np.flatnonzero(best_triangle >= 0)
        return hit, best_triangle[hit], best_distance[hit]

    def _record(
        self, hits: Hits, rows: Ints, triangles: Ints, position: Floats, direction: Floats
    ) -> None:
        reported = self._published(triangles)
        corners = self._published_corners(reported)
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        offset = position - corners[:, 0]
        normal = cross(first, second)
        squared = (normal * normal).sum(0)
        u = np.clip((cross(offset, second) * normal).sum(0) / squared, 0, 1)
        hits.u[rows] = u
        hits.v[rows] = np.clip((cross(first, offset) * normal).sum(0) / squared, 0, 1 - u)
        facing = np.where((normal * direction).sum(0) > 0, -1, 1)
        hits.normal[rows] = (normal * (facing / np.sqrt(squared))).T + 0.0
        hits.hit[rows], hits.triangle[rows], hits.position[rows] = True, reported, position.T


def cross(a: Floats, b: Floats) -> Floats:
    """The cross product of arrays (3, n)."""
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def _flat_coordinates(x: ArrayLike, y: ArrayLike) -> tuple[tuple[int, ...], Floats, Floats]:
    east, north = broadcast_pair(as_floats(x, "x"), as_floats(y, "y"), "x and y")
    return east.shape, east.reshape(-1), north.reshape(-1)


def _is_table(x: Floats, y: Floats) -> bool:
    return (
        x.shape in ((x.size,), (1, x.size))
        and y.shape == (y.size, 1)
        and min(x.size, y.size) > 1
        and x.size * y.size >= CHUNK
        and all(np.isfinite(each).all() and (np.diff(each.ravel()) > 0).all() for each in (x, y))
    )


def _misses(count: int) -> Hits:
    position, normal = np.full((2, count, 3), np.nan)
    u, v, dist = np.full((3, count), np.nan)
    return Hits(np.zeros(count, bool), position, normal, np.full(count, -1), u, v, dist)


def _reshaped(hits: Hits, shape: tuple[int, ...]) -> Hits:
    return Hits(*(values.reshape(shape + values.shape[1:]) for values in vars(hits).values()))
