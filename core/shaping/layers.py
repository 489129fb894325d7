"""The layer of ground that a thing is on. Where there are several, seating's rule chooses."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import even_slices, in_parallel
from ..seating.floor.floors import floors_of_markers
from ..seating.props import Site
from ..surfaces.geometry import Crossings, Geometry
from ..tolerances import SUNK_DEPTH
from .graphs import smallest_by
from .plane import gradients
from .tolerances import BURIED_SHARE


class GroundUnder(NamedTuple):
    """The ground at some points: slots and heights (n,). With none, -1 and NaN."""

    triangle: Ints
    z: Floats

    def slopes(self, ground: Geometry) -> Floats:
        """(n, 2); zero with no ground."""
        has_ground = self.triangle >= 0
        slopes = np.zeros((len(has_ground), 2))
        slopes[has_ground] = gradients(ground.corners(self.triangle[has_ground]).T)
        return slopes


def ground_under(ground: Geometry, points: Floats) -> GroundUnder:
    """For points (n, 3) on a thing's underside: the layer that each lies on, over or under."""
    found = GroundUnder(np.full(len(points), -1), np.full(len(points), np.nan))

    def fill(piece: slice) -> None:
        x, y, level = np.ascontiguousarray(points[piece].T)
        crossings = ground.crossings(x, y)
        found.triangle[piece][crossings.point] = crossings.triangle
        found.z[piece][crossings.point] = crossings.z
        layered = np.unique(crossings.point[1:][np.diff(crossings.point) == 0])
        if len(layered):
            reach = _reaches(ground, crossings, level)[layered]
            floors = floors_of_markers(Site(ground, metre=1), points[piece][layered], reach)
            found.triangle[piece][layered[floors.point]] = floors.triangle
            found.z[piece][layered[floors.point]] = floors.z

    ground.prepare(heights=True)
    in_parallel(fill, even_slices(len(points)))
    return found


def _reaches(ground: Geometry, crossings: Crossings, level: Floats) -> Floats:
    """(n,): how deep each point may be sunk in a layer and still belong there.

    A road or a house cuts deeper into a hill than a prop does, but never through a ceiling.
    """
    rise = crossings.z - level[crossings.point]
    is_below = rise <= 0
    is_ceiling = ~is_below & ~ground.sides(crossings.triangle)[1]
    to_floor = smallest_by(crossings.point[is_below], -rise[is_below], len(level))
    to_ceiling = smallest_by(crossings.point[is_ceiling], rise[is_ceiling], len(level))
    return np.maximum(np.minimum(BURIED_SHARE * to_floor, to_ceiling), SUNK_DEPTH)
