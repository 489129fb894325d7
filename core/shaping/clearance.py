"""How far an underside is from the ground, over whole triangles."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats
from ..surfaces.geometry import Geometry
from .drape.bends import ground_edges, in_batches, mixed, probe_distance
from .layers import ground_under
from .plane import TINY, areas, length
from .sheets import Sheet
from .tolerances import RISER


class Clearance(NamedTuple):
    """Heights of an underside above the ground. Both are NaN if there is none under it."""

    least: float  # negative where the ground comes through
    most: float


def clearance(underside: Sheet, ground: Geometry) -> Clearance:
    """Between two meshes, the extremes lie at vertices and where edges cross, so it is exact."""
    every_corner = underside.corners
    # What has no width, as a wall's lower rim, is measured; the riser at a step is not.
    longest = length(every_corner - np.roll(every_corner, 1, axis=1)).max(1, initial=0)
    is_line = underside.triangles[:, 1] == underside.triangles[:, 2]
    measured = every_corner[is_line | (abs(areas(every_corner)) > RISER * longest)]
    inset = 2 * probe_distance(ground)

    def gaps(piece: slice) -> Floats:
        corners = measured[piece]
        bends = ground_edges(corners, ground)
        own = corners.take(bends.triangle, 0)
        crossings = [mixed(bends.at(bends.span[:, end]), own) for end in range(2)]
        points = np.concatenate([corners.reshape(-1, 3), *crossings])
        # From just inside, so that a kerb which it only touches is not taken for ground under it.
        owners = np.concatenate([np.arange(len(corners)).repeat(3), *[bends.triangle] * 2])
        inward = corners.mean(1).take(owners, 0) - points
        points += inward * np.minimum(inset / (length(inward) + TINY), 1)[:, None]
        return points[:, 2] - ground_under(ground, points).z

    found = np.concatenate(in_batches(len(measured), ground, gaps))
    return Clearance(*(float(pick.reduce(found, initial=np.nan)) for pick in (np.fmin, np.fmax)))
