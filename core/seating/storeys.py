"""Whether a move took a prop to another floor, which is worth a warning even where it is right."""

import numpy as np

from ..numeric.arrays import Flags
from ..tolerances import OTHER_FLOOR, SUNK_DEPTH
from .footings import rectangles
from .layers import floors_at
from .poses import nearest_ends
from .props import Props, Site
from .settings import ORIGIN
from .shapes import Shapes


def changed_floor(site: Site, shapes: Shapes, before: Props, after: Props) -> Flags:
    """Whether each prop left a floor that it was at, or went through one."""
    touching = np.where(before.rule["contact"] == ORIGIN, -1, before.shape)
    start, end = (
        rectangles(shapes, each._replace(shape=touching), nearest_ends(each))[:, 0]
        for each in (before, after)
    )
    x, y, _ = end.T
    with np.errstate(all="ignore"):
        floors = floors_at(site, x, y, after.rank)
    start_z = start[floors.point, 2]
    end_z = (end[:, 2] - after.rule["offset"])[floors.point]
    near = SUNK_DEPTH * site.metre
    is_on_the_way = (floors.z >= np.minimum(start_z, end_z) - near) & (
        floors.z <= np.maximum(start_z, end_z) + near
    )
    # The floor that it ends on is the nearest one, however the ground slopes under its middle.
    distance = abs(floors.z - end_z)
    own = np.full(len(x), np.inf)
    np.minimum.at(own, floors.point, distance)
    is_another = distance > own[floors.point] + OTHER_FLOOR * site.metre
    return np.bincount(floors.point, is_on_the_way & is_another, len(x)) > 0
