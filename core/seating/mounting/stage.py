"""Props and the triangles around them, turned so that each one's wall or ceiling is its floor.

Each prop has a turn of its own. So that one call of the solver seats them all, each gets its own
copy of what is near it, and the copies are set side by side along X.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats
from ...numeric.matrices import apply
from ...numeric.ragged import group_max
from ...surfaces.mesh_geometry import MeshGeometry
from ...surfaces.triangles import ONE_OBJECT
from ...tolerances import SUNK_DEPTH, TOUCHING
from ..poses import UP
from ..props import PLAIN_RANK, Props, Site
from ..settings import AUTO, DOWNWARD, ORIGIN, REST, SINK
from ..shape.shapes import Shapes
from .targets import boxes_of

_ROOM = 1.5  # in a prop's radii: the solver looks at the ground a little beyond it
_UPSIDE_DOWN = np.diag([1.0, -1, -1])


class Stage(NamedTuple):
    site: Site
    props: Props
    axes: Floats  # (n, 3, 3): from the world to the stage. For a wall, its Y is the world's up.

    def in_world(self, vectors: Floats) -> Floats:
        return apply(self.axes.transpose(0, 2, 1), vectors)


def staged(site: Site, shapes: Shapes, props: Props, normal: Floats, is_flipped: Flags) -> Stage:
    """For props that are at their surfaces already. The last two are as in `Targets`."""
    is_wall = normal[:, 2] == 0
    wall_axes = np.stack([np.cross(UP, normal), np.broadcast_to(UP, normal.shape), normal], 1)
    axes = np.where(is_wall[:, None, None], wall_axes, _UPSIDE_DOWN)
    boxes = boxes_of(shapes, props)
    by_origin = props.rule["contact"] == ORIGIN
    radius = boxes.radius + by_origin * np.linalg.norm(boxes.centre - props.origin, axis=1)
    room = _ROOM * radius + abs(props.rule["offset"]) + SUNK_DEPTH * site.metre

    centre = boxes.centre.T[:2]
    prop, triangle = site.geometry.box_pairs_with_walls(centre - room, centre + room)
    corners = site.geometry.corners(triangle).T - boxes.centre[prop, None]
    is_near = site.rank_of(triangle) < props.rank[prop]
    is_near &= corners[..., 2].max(1) >= -room[prop]
    is_near &= (corners[..., 2].min(1) <= room[prop]) | ~is_wall[prop]
    prop = prop[is_near]
    corners = corners[is_near]
    # The stage is one mesh, whose winding must say which side of each face the prop is on.
    winding = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_mirrored = (winding * site.geometry.fronts(triangle[is_near])).sum(1) < 0
    is_reversed = is_mirrored != is_flipped[prop]
    corners[is_reversed] = corners[is_reversed, ::-1]
    corners = corners @ axes[prop].transpose(0, 2, 1)
    aside = np.maximum(corners[..., :2].min(1), -corners[..., :2].max(1)).max(1)
    is_behind = aside <= _ROOM * radius[prop] + TOUCHING * site.metre
    prop = prop[is_behind]
    corners = corners[is_behind]

    half_width = np.maximum(group_max(prop, abs(corners[..., 0]).max(1), len(room)), 0) + room
    places = np.outer(2 * np.cumsum(half_width) - half_width, (1, 0, 0))
    corners += places[prop, None]
    geometry = MeshGeometry(
        corners.reshape(-1, 3),
        np.arange(3 * len(corners)).reshape(-1, 3),
        ONE_OBJECT._replace(tolerance=np.array([site.geometry.tolerance])),
    )
    turned = _for_a_floor(props, is_wall)._replace(
        origin=apply(axes, props.origin - boxes.centre) + places,
        linear=axes @ props.linear,
        frame=axes @ props.frame,
    )
    return Stage(Site(geometry, site.metre, is_named=site.is_named), turned, axes)


def _for_a_floor(props: Props, is_wall: Flags) -> Props:
    """With rules that the solver can follow. On a wall it must not tilt them."""
    rule = props.rule.copy()
    rule["contact"][~np.isin(rule["contact"], (SINK, ORIGIN))] = REST
    rule["direction"] = DOWNWARD
    rule["layer"] = AUTO
    rule["stack"] = False
    rule["align"][is_wall] = 0
    count = len(rule)
    return props._replace(
        rule=rule, heading=np.full(count, np.nan), rank=np.full(count, PLAIN_RANK)
    )
