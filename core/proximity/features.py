"""Distances between the features of triangles: corners, edges and faces.

Two meshes first meet where a corner meets a face, or an edge meets an edge. Here a point is an
array (3, n), an edge (2, 3, n) and a face (3, 3, n), and the n-th of one is paired with the n-th of
the other. Lengths are in metres.
"""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints

_TINY = 1e-300
_ON_RIM = 1e-9  # of a face: this far outside still counts, so that nothing slips between two faces
_PARALLEL = 1e-12  # the squared sine below which two edges are parallel
_IN_PLANE = 1e-7  # an edge that reaches no further through a face lies on it


class Approach(NamedTuple):
    point: Floats  # (3, n), on the first feature
    separation: Floats  # (3, n), from the second feature to that point
    is_head_on: Flags  # a corner is over its face, or two edges are nearest between their ends


def dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("in,in->n", first, second)


def cross(first: Floats, second: Floats) -> Floats:
    product = np.empty(np.broadcast_shapes(first.shape, second.shape))
    for axis, after, before in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        np.multiply(first[after], second[before], out=product[axis])
        product[axis] -= first[before] * second[after]
    return product


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit_normals(faces: Floats) -> Floats:
    """(3, n); zero for a face with no area."""
    normals = cross(faces[1] - faces[0], faces[2] - faces[0])
    return normals / np.maximum(lengths(normals), _TINY)


def corner_to_face(corners: Floats, faces: Floats) -> Approach:
    first = faces[1] - faces[0]
    second = faces[2] - faces[0]
    offset = corners - faces[0]
    normal = cross(first, second)
    squared = dot(normal, normal)
    swung = cross(normal, offset)
    # Barycentric coordinates, times `squared`.
    u = dot(swung, second)
    v = -dot(swung, first)
    slack = _ON_RIM * squared
    is_over = (u > -slack) & (v > -slack) & (u + v < squared + slack)
    height = dot(offset, normal) / np.maximum(squared, _TINY)
    return Approach(corners, height * normal, is_over)


def edge_to_edge(own: Floats, other: Floats) -> Approach:
    """The nearest points of two segments: those of their lines, clamped to each in turn."""
    along = own[1] - own[0]
    across = other[1] - other[0]
    offset = own[0] - other[0]
    own_squared = np.maximum(dot(along, along), _TINY)
    other_squared = np.maximum(dot(across, across), _TINY)
    shared = dot(along, across)
    own_lead = dot(along, offset)
    other_lead = dot(across, offset)
    both = own_squared * other_squared
    skewness = np.maximum(both - shared * shared, _PARALLEL * both + _TINY)
    s = _share(shared * other_lead - other_squared * own_lead, skewness)
    t = _share(shared * s + other_lead, other_squared)
    s = _share(shared * t - own_lead, own_squared)
    step = s * along
    return Approach(
        own[0] + step, offset + step - t * across, (s > 0) & (s < 1) & (t > 0) & (t < 1)
    )


def _share(part: Floats, whole: Floats) -> Floats:
    """The quotient, kept between 0 and 1."""
    return np.minimum(np.maximum(part, 0), whole) / whole


def heights_over(corners: Floats, faces: Floats, normals: Floats) -> Floats:
    """(3, n): how far each of three `corners` (3, 3, n) is over the plane of a face."""
    return np.einsum("kin,in->kn", corners - faces[0], normals)


def piercings(own: Floats, heights: Floats, other: Floats) -> tuple[Ints, Floats]:
    """Which pairs of faces have an edge of `own` through `other`, and where (3, m).

    `heights` are those of the own corners, from `heights_over`. A pair may be named twice.
    """
    following = heights[[1, 2, 0]]
    passes = np.minimum(heights, following) < -_IN_PLANE
    passes &= np.maximum(heights, following) > _IN_PLANE
    corner, pair = np.nonzero(passes)
    start = own[corner, :, pair].T
    end = own[(corner + 1) % 3, :, pair].T
    share = heights[corner, pair] / (heights[corner, pair] - following[corner, pair])
    points = start + share * (end - start)
    is_inside = corner_to_face(points, other.take(pair, 2)).is_head_on
    return pair[is_inside], points[:, is_inside]


def corner_over_face(corners: Floats, faces: Floats) -> Floats:
    """(n,): how far each corner is vertically over its face; NaN if it is beside it."""
    first = faces[1] - faces[0]
    second = faces[2] - faces[0]
    offset = corners - faces[0]
    area = _turn(first, second)
    area[abs(area) <= _ON_RIM * dot(first, first)] = np.nan
    u = _turn(offset, second) / area
    v = _turn(first, offset) / area
    is_over = (u >= -_ON_RIM) & (v >= -_ON_RIM) & (u + v <= 1 + _ON_RIM)
    return np.where(is_over, offset[2] - u * first[2] - v * second[2], np.nan)


def edge_over_edge(own: Floats, other: Floats) -> Floats:
    """(n,): how far each edge is over the other where they cross as seen from above; or NaN."""
    along = own[1] - own[0]
    across = other[1] - other[0]
    offset = other[0] - own[0]
    area = _turn(along, across)
    area[abs(area) <= _ON_RIM * dot(along, along)] = np.nan
    s = _turn(offset, across) / area
    t = _turn(offset, along) / area
    crosses = (s >= 0) & (s <= 1) & (t >= 0) & (t <= 1)
    return np.where(crosses, s * along[2] - t * across[2] - offset[2], np.nan)


def _turn(first: Floats, second: Floats) -> Floats:
    """The cross product as seen from above."""
    return first[0] * second[1] - first[1] * second[0]
