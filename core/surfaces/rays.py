"""The nearest hit of rays in any direction."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.ragged import group_argmax
from .geometry import Geometry
from .piercing import EPSILON, GRAZE_HANDICAP, pierce_rays, ray_frames

_ROUNDING_STEPS = 16  # of float64, lost in turning a triangle into a ray's frame
_SHALLOW_ANGLE = 64  # by this much, a shallow angle may magnify the rounding of a distance
_BITS_PER_CLASS = 4  # rays whose reach is within this many doublings share a tolerance


class RayHits(NamedTuple):
    """For the rays that hit. All are (hits,)."""

    ray: Ints
    triangle: Ints
    distance: Floats


def nearest_hits(geometry: Geometry, origins: Floats, directions: Floats) -> RayHits:
    """`origins` and the unit `directions` are (3, rays)."""
    reach = np.maximum(abs(origins).max(0), abs(geometry.bounds).max())
    frames = ray_frames(directions)
    best_rank = np.full(len(reach), np.inf)
    best_triangle = np.full(len(reach), -1)
    best_distance = np.zeros(len(reach))
    # Rounding grows with the distance, and one far ray must not blunt the others.
    reach_class = np.ceil(np.log2(reach + np.finfo(float).tiny) / _BITS_PER_CLASS)
    for own_class in np.unique(reach_class):
        alike = np.flatnonzero(reach_class == own_class)
        rounding = _ROUNDING_STEPS * EPSILON * float(reach[alike].max())
        tolerance = max(geometry.tolerance, rounding)
        batches = geometry.ray_pairs(
            origins.take(alike, 1), directions.take(alike, 1), 2 * tolerance
        )
        for member, triangle in batches:
            ray = alike.take(member)
            corners = geometry.corners(triangle)
            found = pierce_rays(corners, origins.take(ray, 1), frames.take(ray, 2), tolerance)
            ahead = found.depth >= -_SHALLOW_ANGLE * rounding
            pair = found.pair[ahead]
            distance = np.maximum(found.depth[ahead], 0)
            # A ray that only grazes a triangle usually hits its neighbour, which should win.
            rank = distance + (found.gap[ahead] > 0) * (GRAZE_HANDICAP * tolerance)
            nearest = group_argmax(ray[pair], -rank)
            better = nearest[rank[nearest] < best_rank[ray[pair[nearest]]]]
            winner = ray[pair[better]]
            best_rank[winner] = rank[better]
            best_distance[winner] = distance[better]
            best_triangle[winner] = triangle[pair[better]]
    hit = np.flatnonzero(best_triangle >= 0)
    return RayHits(hit, best_triangle[hit], best_distance[hit])
