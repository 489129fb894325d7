"""Whether a move took a prop to another floor, which is worth a warning even where it is right."""

import numpy as np

from ...numeric.arrays import Flags
from ...tolerances import OTHER_FLOOR, SUNK_DEPTH, WALL_GRADIENT
from ..poses import nearest_ends
from ..props import Props, Site
from ..settings import ORIGIN
from ..shape.footings import rectangles
from ..shape.shapes import Shapes
from .layers import floors_at

_PLACES = np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]])  # across a footing


def changed_floor(site: Site, shapes: Shapes, before: Props, after: Props) -> Flags:
    """Whether each prop left a floor that its middle or a corner was at, or went through one."""
    touching = np.where(before.rule["contact"] == ORIGIN, -1, before.shape)
    start, end = (
        rectangles(shapes, each._replace(shape=touching), nearest_ends(each))
        for each in (before, after)
    )
    outward = _PLACES @ end[:, 1:, :2]
    x, y = (end[:, None, 0, :2] + outward).reshape(-1, 2).T
    with np.errstate(all="ignore"):
        floors = floors_at(site, x, y, after.rank.repeat(len(_PLACES)))
    prop, place = np.divmod(floors.point, len(_PLACES))
    start_z = start[prop, 0, 2]
    end_z = (end[:, 0, 2] - after.rule["offset"])[prop]
    near = SUNK_DEPTH * site.metre
    is_on_the_way = (floors.z >= np.minimum(start_z, end_z) - near) & (
        floors.z <= np.maximum(start_z, end_z) + near
    )
    # The floor that it ends on is the nearest one, however the ground slopes under its middle.
    distance = abs(floors.z - end_z)
    own = np.full(len(end), np.inf)
    np.minimum.at(own, prop[place == 0], distance[place == 0])
    slope_allows = WALL_GRADIENT * np.linalg.norm(outward[prop, place], axis=1)
    is_another = distance > own[prop] + slope_allows + OTHER_FLOOR * site.metre
    # A corner may pass any number of ledges as it falls.
    counts = (place == 0) | (abs(floors.z - start_z) <= near)
    return np.bincount(prop, is_on_the_way & is_another & counts, len(end)) > 0
