"""The D3DX geometry functions that terrain code is built on, in float64.

Points and directions are any three numbers. No function uses an absolute epsilon, so the
answers do not depend on the scale.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .errors import TerrainSnapError
from .numeric.arrays import Flags, Floats, as_floats, as_mesh, as_vector
from .numeric.chunks import even_slices

__all__ = [
    "MeshHit",
    "TriangleHit",
    "box_bound_probe",
    "intersect",
    "intersect_tri",
    "plane_intersect_line",
    "sphere_bound_probe",
    "vec3_barycentric",
    "vec3_normalize",
]

# A sum of a few products is uncertain by this fraction of the products' sizes.
_ROUNDING = 8 * float(np.finfo(np.float64).eps)


class TriangleHit(NamedTuple):
    """The hit is p0 + u (p1 - p0) + v (p2 - p0), and equally origin + dist * direction."""

    u: float
    v: float
    dist: float


class MeshHit(NamedTuple):
    face: int
    u: float
    v: float
    dist: float


def intersect_tri(
    p0: ArrayLike, p1: ArrayLike, p2: ArrayLike, origin: ArrayLike, direction: ArrayLike
) -> TriangleHit | None:
    """D3DXIntersectTri. Both sides, edges, corners and dist 0 hit; a coplanar ray misses."""
    corners = [as_vector(p0, "p0"), as_vector(p1, "p1"), as_vector(p2, "p2")]
    hits = intersect(corners, [(0, 1, 2)], origin, direction)
    return TriangleHit(*hits[0][1:]) if hits else None


def intersect(
    vertices: ArrayLike, triangles: ArrayLike, origin: ArrayLike, direction: ArrayLike
) -> list[MeshHit]:
    """D3DXIntersect: every hit, nearest first, ties by face index."""
    points, faces = as_mesh(vertices, triangles)
    start = as_vector(origin, "origin")
    step = as_vector(direction, "direction")
    hits = []
    for piece in even_slices(len(faces)):
        with np.errstate(all="ignore"):
            hit, values = _solve(points[faces[piece]], start, step)
        found = (np.flatnonzero(hit) + piece.start).tolist()
        hits += [MeshHit(face, *row) for face, row in zip(found, values[hit].tolist(), strict=True)]
    return sorted(hits, key=lambda hit: (hit.dist, hit.face))


def _triple_product(a: Floats, b: Floats, c: Floats) -> tuple[Floats, Floats]:
    """a . (b x c), and how far rounding can have moved it."""
    plus = a * np.roll(b, -1, -1) * np.roll(c, -2, -1)
    minus = a * np.roll(b, -2, -1) * np.roll(c, -1, -1)
    return (plus - minus).sum(-1), _ROUNDING * (abs(plus) + abs(minus)).sum(-1)


def _solve(corners: Floats, origin: Floats, direction: Floats) -> tuple[Flags, Floats]:
    """Cramer's rule for (u, v, dist). A value within rounding of a limit counts as on it."""
    first = corners[:, 1] - corners[:, 0]
    second = corners[:, 2] - corners[:, 0]
    offset = origin - corners[:, 0]
    det, det_error = _triple_product(first, direction, second)
    u, u_error = _triple_product(offset, direction, second)
    v, v_error = _triple_product(first, direction, offset)
    dist, dist_error = _triple_product(offset, first, second)
    sign = np.sign(det)
    hit = (
        (abs(det) > det_error)
        & (u * sign >= -u_error)
        & (v * sign >= -v_error)
        & ((det - u - v) * sign >= -(det_error + u_error + v_error))
        & (dist * sign >= -dist_error)
    )
    values = np.stack([u, v, dist], axis=1) / det[:, None]
    return hit, np.clip(values, 0, [1, 1, np.inf]) + 0.0  # adding zero turns -0.0 into 0.0


def box_bound_probe(lo: ArrayLike, hi: ArrayLike, origin: ArrayLike, direction: ArrayLike) -> bool:
    """D3DXBoxBoundProbe: whether the ray touches the box, or starts in it."""
    start = as_vector(origin, "origin")
    step = as_vector(direction, "direction")
    low = as_vector(lo, "lo") - start
    high = as_vector(hi, "hi") - start
    moving = step != 0
    if not ((low <= high) & (moving | ((low <= 0) & (high >= 0)))).all():
        return False
    times = np.stack([low, high])[:, moving] / step[moving]
    return bool(times.min(0).max(initial=0) <= times.max(0).min(initial=np.inf))


def sphere_bound_probe(
    center: ArrayLike, radius: float, origin: ArrayLike, direction: ArrayLike
) -> bool:
    """D3DXSphereBoundProbe. A ray that starts on the sphere and points outward misses."""
    offset = as_vector(origin, "origin") - as_vector(center, "center")
    step = as_vector(direction, "direction")
    outside = offset @ offset - _number(radius, "radius") ** 2
    receding = offset @ step
    if outside < 0:
        return True
    return bool(step.any() and receding <= 0 and receding**2 >= (step @ step) * outside)


def plane_intersect_line(plane: ArrayLike, v1: ArrayLike, v2: ArrayLike) -> Floats | None:
    """D3DXPlaneIntersectLine for ax + by + cz + d = 0 and the endless line; None if parallel."""
    coefficients = as_vector(plane, "plane", 4)
    start = as_vector(v1, "v1")
    step = as_vector(v2, "v2") - start
    approach = coefficients[:3] @ step
    if not abs(approach) > _ROUNDING * (abs(coefficients[:3]) @ abs(step)):
        return None
    return start - step * ((coefficients[:3] @ start + coefficients[3]) / approach)


def vec3_barycentric(v1: ArrayLike, v2: ArrayLike, v3: ArrayLike, f: float, g: float) -> Floats:
    """D3DXVec3BaryCentric: v1 + f (v2 - v1) + g (v3 - v1)."""
    start = as_vector(v1, "v1")
    first = as_vector(v2, "v2") - start
    second = as_vector(v3, "v3") - start
    return start + _number(f, "f") * first + _number(g, "g") * second


def vec3_normalize(v: ArrayLike) -> Floats:
    """D3DXVec3Normalize. The zero vector stays zero."""
    vector = as_vector(v, "v")
    length = math.hypot(*vector)
    return vector / length if length else np.zeros(3)


def _number(value: float, name: str) -> float:
    array = as_floats(value, name)
    if array.ndim:
        raise TerrainSnapError(f"Expected one number for {name}, got shape {array.shape}.")
    return float(array)
