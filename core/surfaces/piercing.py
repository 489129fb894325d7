"""The narrow phase of every surface query: does this line go through this triangle?

Triangles come as an array [coordinate, corner, pair]. They are moved so that the line is the
Z axis, which leaves a 2D test. Neighbours compute the very same number for the edge that they
share, so nothing slips between them.
"""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints

EPSILON = float(np.finfo(np.float64).eps)
# A line that passes just outside a triangle usually hits its neighbour exactly. Such a graze
# wins only when it is ahead by this many times its gap, which means that it is another layer.
GRAZE_HANDICAP = 1000


class Piercings(NamedTuple):
    pair: Ints
    depth: Floats
    gap: Floats  # how far outside the triangle, within the tolerance; zero inside


def extent(x: Floats, y: Floats) -> Floats:
    """Width plus height of each triangle: no edge is longer."""
    return (x.max(0) - x.min(0)) + (y.max(0) - y.min(0))


def cross(a: Floats, b: Floats) -> Floats:
    """The cross product of arrays (3, n)."""
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def unit_normals(corners: Floats) -> Floats:
    """(n, 3), by the winding of triangles [coordinate, corner, n]; zero for one with no area."""
    normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return (normals / np.maximum(np.linalg.norm(normals, axis=0), np.finfo(float).tiny)).T


def plane_slopes(corners: Floats) -> Floats:
    """(dz/dx, dz/dy) of triangles [coordinate, corner, n], as (2, n)."""
    (ax, bx), (ay, by), (az, bz) = corners[:, 1:] - corners[:, :1]
    return np.array([az * by - bz * ay, bz * ax - az * bx]) / (ax * by - ay * bx)


def pierce(x: Floats, y: Floats, z: Floats, size: Floats, tolerance: float) -> Piercings:
    """Where the Z axis meets triangles with corners x, y, z, each (3, n), of extent `size`."""
    w0 = x[1] * y[2] - y[1] * x[2]
    w1 = x[2] * y[0] - y[2] * x[0]
    w2 = x[0] * y[1] - y[0] * x[1]
    # Inside, the three weights have one sign, whichever way the triangle winds.
    outside = np.minimum(-np.minimum(np.minimum(w0, w1), w2), np.maximum(np.maximum(w0, w1), w2))
    pair = np.flatnonzero(outside <= tolerance * size)
    w0 = w0.take(pair)
    w1 = w1.take(pair)
    w2 = w2.take(pair)
    area = w0 + w1 + w2
    z0 = z[0][pair]
    depth = z0 + (w1 * (z[1][pair] - z0) + w2 * (z[2][pair] - z0)) / area
    gap = np.zeros(len(pair))
    grazing = np.flatnonzero(outside.take(pair) > 0)
    if len(grazing):
        near = pair[grazing]
        gap[grazing], depth[grazing] = _nearest_edge(x[:, near], y[:, near], z[:, near])
    keep = (abs(area) > 16 * EPSILON * size[pair] ** 2) & (gap <= tolerance)
    if keep.all():
        return Piercings(pair, depth, gap)
    return Piercings(pair[keep], depth[keep], gap[keep])


def _nearest_edge(x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The distance from the Z axis to each triangle's outline, and the z there."""
    dx, dy, dz = (values[[1, 2, 0]] - values for values in (x, y, z))
    # fmax passes over the NaN of an edge that has no length.
    along = np.minimum(np.fmax(-(x * dx + y * dy) / (dx * dx + dy * dy), 0), 1)
    gap = np.hypot(x + along * dx, y + along * dy)
    nearest = gap.argmin(0), np.arange(x.shape[1])
    return gap[nearest], (z + along * dz)[nearest]


def pierce_columns(corners: Floats, x: Floats, y: Floats, tolerance: float) -> Piercings:
    """Vertical lines; the depth is the height."""
    size = extent(corners[0], corners[1])
    return pierce(corners[0] - x, corners[1] - y, corners[2], size, tolerance)


def ray_frames(directions: Floats) -> Floats:
    """Orthonormal axes [axis, coordinate, ray], the third along unit directions (3, n)."""
    x, y, z = directions
    sign = np.copysign(1.0, z)
    scale = -1 / (sign + z)
    mixed = x * y * scale
    return np.array(
        [
            [1 + sign * x * x * scale, sign * mixed, -sign * x],
            [mixed, sign + y * y * scale, -y],
            [x, y, z],
        ]
    )


def pierce_rays(corners: Floats, origins: Floats, frames: Floats, tolerance: float) -> Piercings:
    """Endless lines through `origins` (3, n); the depth is the signed distance along them."""
    dx, dy, dz = corners - origins[:, None]
    x, y, z = (axis[0] * dx + axis[1] * dy + axis[2] * dz for axis in frames)
    return pierce(x, y, z, extent(x, y), tolerance)


def slab_interval(
    low: Floats, high: Floats, origins: Floats, reciprocals: Floats
) -> tuple[Floats, Floats]:
    """Where rays enter and leave boxes, all (3, n); they miss where enter > leave."""
    first = (low - origins) * reciprocals
    second = (high - origins) * reciprocals
    enter = np.maximum(np.minimum(first, second).max(0), 0)
    return enter, np.maximum(first, second).min(0)


def reciprocal(directions: Floats) -> Floats:
    """1 / direction, kept finite so that an axis-parallel ray never makes 0 x infinity."""
    return 1 / np.where(abs(directions) < 1e-200, 1e-200, directions)
