"""How far an underside is from the ground, over whole triangles."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats
from ..surfaces.geometry import Geometry
from .bends import ground_edges, in_batches, mixed
from .layers import footing
from .sheets import Sheet


class Clearance(NamedTuple):
    """Heights of an underside above the ground. Both are NaN if there is none under it."""

    least: float  # negative where the ground comes through
    most: float


def clearance(underside: Sheet, ground: Geometry) -> Clearance:
    """Between two meshes, the extremes lie at vertices and where edges cross, so it is exact."""

    def on_edges(piece: slice) -> Floats:
        corners = underside.corners[piece]
        bends = ground_edges(corners, ground)
        own = corners.take(bends.triangle, 0)
        return np.concatenate([mixed(bends.at(bends.span[:, end]), own) for end in range(2)])

    crossings = in_batches(len(underside.triangles), ground, on_edges)
    points = np.concatenate([underside.vertices, *crossings])
    gaps = points[:, 2] - footing(ground, points).z
    return Clearance(*(float(pick.reduce(gaps, initial=np.nan)) for pick in (np.fmin, np.fmax)))
