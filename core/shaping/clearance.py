"""How far an underside is from the ground, over whole triangles."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats
from ..surfaces.geometry import Geometry
from .bends import ground_edges, mixed
from .layers import footing
from .sheets import Sheet


class Clearance(NamedTuple):
    """Heights of an underside above the ground. Both are NaN if there is none under it."""

    least: float  # negative where the ground comes through
    most: float


def clearance(underside: Sheet, ground: Geometry) -> Clearance:
    """Between two meshes, the extremes lie at vertices and where edges cross, so it is exact."""
    bends = ground_edges(underside.corners, ground)
    own = underside.corners[bends.triangle]
    crossings = [mixed(bends.at(bends.span[:, end]), own) for end in range(2)]
    return clearance_at(np.concatenate([underside.vertices, *crossings]), ground)


def clearance_at(points: Floats, ground: Geometry) -> Clearance:
    gaps = points[:, 2] - footing(ground, points).z
    return Clearance(*(float(pick.reduce(gaps, initial=np.nan)) for pick in (np.fmin, np.fmax)))
