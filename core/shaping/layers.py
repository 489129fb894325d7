"""The layer of ground that a thing is on."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import even_slices, in_parallel
from ..numeric.ragged import group_argmax
from ..surfaces.geometry import Crossings, Geometry
from .graphs import largest_by, smallest_by
from .plane import gradients
from .tolerances import BURIAL_PENALTY, HEADROOM

_OUT_OF_REACH = 1e9  # added to the distance of a layer that has a ceiling in between


class GroundUnder(NamedTuple):
    """The ground under some points: slots and heights (n,). With none, -1 and NaN."""

    triangle: Ints
    z: Floats

    def slopes(self, ground: Geometry) -> Floats:
        """(n, 2); zero with no ground."""
        has_ground = self.triangle >= 0
        slopes = np.zeros((len(has_ground), 2))
        slopes[has_ground] = gradients(ground.corners(self.triangle[has_ground]).T)
        return slopes


def footing(ground: Geometry, points: Floats) -> GroundUnder:
    """For points (n, 3) on a thing's underside: the layer that each lies on, over or under."""
    found = GroundUnder(np.full(len(points), -1), np.full(len(points), np.nan))

    def fill(piece: slice) -> None:
        x, y, level = np.ascontiguousarray(points[piece].T)
        crossings = ground.crossings(x, y)
        if (np.diff(crossings.point) == 0).any():
            crossings = _nearest_floors(ground, crossings, level)
        found.triangle[piece][crossings.point] = crossings.triangle
        found.z[piece][crossings.point] = crossings.z

    ground.prepare(heights=True)
    in_parallel(fill, even_slices(len(points)))
    return found


def _nearest_floors(ground: Geometry, crossings: Crossings, level: Floats) -> Crossings:
    crossings = crossings.take(np.lexsort((crossings.gap - crossings.z, crossings.point)))
    is_ceiling = _ceilings(ground, crossings)
    rise = crossings.z - level[crossings.point]
    over = is_ceiling & (rise > HEADROOM)
    under = is_ceiling & (rise < -HEADROOM)
    top = smallest_by(crossings.point[over], rise[over], len(level))[crossings.point]
    bottom = largest_by(crossings.point[under], rise[under], len(level))[crossings.point]
    distance = np.maximum(BURIAL_PENALTY * rise, -rise)
    distance += _OUT_OF_REACH * ((rise > top) | (rise < bottom))

    floors = crossings.take(~is_ceiling)
    is_open = np.ones(len(floors.z), bool)
    is_open[1:] = (np.diff(floors.point) != 0) | (-np.diff(floors.z) >= HEADROOM)
    floors = floors.take(is_open)
    return floors.take(group_argmax(floors.point, -distance[~is_ceiling][is_open]))


def _ceilings(ground: Geometry, crossings: Crossings) -> Flags:
    """Faces that look down from under one of their object that looks up.

    Any other face is ground, so terrain with flipped normals works.
    """
    part, faces_up = ground.sides(crossings.triangle)
    column = np.unique(crossings.point * (part.max() + 1) + part, return_inverse=True)[1]
    highest_top = largest_by(column[faces_up], crossings.z[faces_up], len(column))
    return ~faces_up & (crossings.z <= highest_top[column])
