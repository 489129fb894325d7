"""The public face of terrain: it checks what callers give, and asks its `Geometry`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints, as_floats, as_mesh, as_points, broadcast_pair
from ..numeric.chunks import CHUNK, even_slices, in_parallel, thread_count
from .geometry import Geometry
from .mesh_geometry import MeshGeometry
from .piercing import cross
from .rays import nearest_hits

_MOST_RAYS_AT_ONCE = 1 << 16
_WORTH_A_THREAD = 1 << 13  # rays
_STRAIGHT_DOWN = np.array([[0.0], [0.0], [-1.0]])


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


class Surface:
    """Terrain that answers `height`, `sample` and `raycast` for whole arrays."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry

    @property
    def bounds(self) -> Floats:
        """[[min x, min y, min z], [max x, max y, max z]]; NaN if there is no ground."""
        return self._geometry.bounds

    @property
    def triangle_count(self) -> int:
        """Reported triangle numbers are below this."""
        return self._geometry.triangle_count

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
        corners[flat >= 0] = self._geometry.reported_corners(flat[flat >= 0]).T
        return corners.reshape(*numbers.shape, 3, 3)

    def height(self, x: ArrayLike, y: ArrayLike) -> Any:
        """The top layer's height: a float for scalars, else an array. NaN for a miss.

        A rising row of x with a rising column of y gives a table, by a much faster route.
        """
        xs = as_floats(x, "x")
        ys = as_floats(y, "y")
        if _is_table(xs, ys):
            return self._geometry.table(xs.ravel(), ys.ravel())
        shape, east, north = _flat_coordinates(xs, ys)
        heights = self._geometry.many_heights(east, north)
        return heights.reshape(shape) if shape else float(heights[0])

    def sample(self, x: ArrayLike, y: ArrayLike) -> Hits:
        """All about the top layer at each x, y."""
        shape, east, north = _flat_coordinates(x, y)
        hits = _misses(len(east))

        def fill(batch: slice) -> None:
            found = self._geometry.outermost(east[batch], north[batch])
            rows = found.point + batch.start
            position = np.stack([east[rows], north[rows], found.z])
            self._record(hits, rows, found.triangle, position, _STRAIGHT_DOWN)
            hits.dist[rows] = np.maximum(self.bounds[1, 2] - found.z, 0)

        self._geometry.prepare(heights=True)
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
        starts = starts.reshape(-1, 3)
        steps = steps.reshape(-1, 3)
        hits = _misses(len(starts))

        def fill(batch: slice) -> None:
            start = starts[batch].T
            step = steps[batch].T
            length = np.hypot(np.hypot(step[0], step[1]), step[2])
            usable = np.flatnonzero(np.isfinite(start).all(0) & np.isfinite(length) & (length > 0))
            start = start.take(usable, 1)
            unit = step.take(usable, 1) / length[usable]
            ray, triangle, distance = nearest_hits(self._geometry, start, unit)
            rows = usable[ray] + batch.start
            direction = unit.take(ray, 1)
            position = start.take(ray, 1) + distance * direction
            self._record(hits, rows, triangle, position, direction)
            hits.dist[rows] = distance / length[usable[ray]]

        if not np.isnan(self.bounds).any():
            self._geometry.prepare(shapes=True)
            in_parallel(fill, even_slices(len(starts), _ray_batch(len(starts))))
        return _reshaped(hits, shape)

    def _record(
        self, hits: Hits, rows: Ints, triangles: Ints, position: Floats, direction: Floats
    ) -> None:
        """Fills in all but `dist` for `rows` (n,). `position` and `direction` are (3, n)."""
        reported = self._geometry.reported(triangles)
        corners = self._geometry.reported_corners(reported)
        first_edge = corners[:, 1] - corners[:, 0]
        second_edge = corners[:, 2] - corners[:, 0]
        offset = position - corners[:, 0]
        normal = cross(first_edge, second_edge)
        squared_length = (normal * normal).sum(0)
        # u and v are the shares of the triangle's area that the hit cuts off.
        u = np.clip((cross(offset, second_edge) * normal).sum(0) / squared_length, 0, 1)
        v = np.clip((cross(first_edge, offset) * normal).sum(0) / squared_length, 0, 1 - u)
        facing = np.where((normal * direction).sum(0) > 0, -1, 1)
        hits.hit[rows] = True
        hits.triangle[rows] = reported
        hits.position[rows] = position.T
        hits.normal[rows] = (normal * (facing / np.sqrt(squared_length))).T + 0.0  # never -0.0
        hits.u[rows] = u
        hits.v[rows] = v


def geometry_of(surface: Surface) -> Geometry:
    """The way from the public face to the package's own interface."""
    return surface._geometry


def _ray_batch(count: int) -> int:
    """So many that each thread gets an equal share, unless that is too few to be worth a thread."""
    batches = thread_count() * (1 + count // (thread_count() * _MOST_RAYS_AT_ONCE))
    return max(1 + count // batches, _WORTH_A_THREAD)


def _flat_coordinates(x: ArrayLike, y: ArrayLike) -> tuple[tuple[int, ...], Floats, Floats]:
    """The shape that x and y broadcast to, and both as (n,)."""
    east, north = broadcast_pair(as_floats(x, "x"), as_floats(y, "y"), "x and y")
    return east.shape, east.reshape(-1), north.reshape(-1)


def _is_table(x: Floats, y: Floats) -> bool:
    """Whether x is a rising row and y a rising column, with enough points to gain by it."""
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


class TriangleMesh(Surface):
    """Any triangles, with overhangs and stacked layers: vertices (n, 3) and indices (m, 3).

    The index for heights and the one for rays are each built once, on first use.
    """

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        points, indices = as_mesh(vertices, triangles)
        if not np.isfinite(points).all():
            vertex = np.flatnonzero(~np.isfinite(points).all(1))[0]
            raise TerrainSnapError(
                f"Expected finite vertices, got {points[vertex].tolist()} for vertex {vertex}."
            )
        super().__init__(MeshGeometry(points.copy(), indices.copy()))


class MeshSurface(TriangleMesh):
    """The public face of a mesh that the package has made, and so need not check."""

    def __init__(self, geometry: MeshGeometry) -> None:
        Surface.__init__(self, geometry)
