"""Where ground lies in layers, a prop is tried on each floor under it, and then one is chosen."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.ragged import group_argmax, run_starts
from ..surfaces.geometry import Geometry
from ..surfaces.piercing import gradients
from .floors import layers_at, nearest_inside
from .ground import Storeys
from .props import Props, rows_of
from .settings import AUTO, BOTTOM, ORIGIN, REST, TOP
from .shapes import Shapes

# A prop may be sunk this far, or this share of its height, and still count as on that floor.
_SUNK_DEPTH, _SUNK_SHARE = 0.5, 0.6
# With less room than both, a prop belongs on the next floor up, as on a raised road.
_CRAMPED_ROOM, _CRAMPED_SHARE = 1.0, 0.5
_ALREADY_SEATED = 2e-3


class Trials(NamedTuple):
    """Sorted by prop, and then from the lowest floor up."""

    prop: Ints
    storeys: Storeys
    thickness: Floats  # from the floor down to the open space over the next one


def heights(shapes: Shapes, props: Props) -> Floats:
    """Zero for a prop that is seated by its origin."""
    height, solid = np.zeros(len(props.shape)), np.flatnonzero(props.rule["contact"] != ORIGIN)
    low, high = shapes.boxes(props.shape[solid], props.linear[solid])
    height[solid] = (high - low)[:, 2]
    return height


def find_trials(surface: Geometry, shapes: Shapes, props: Props, anchors: Floats) -> Trials:
    """The floors under each anchor (n, 2). `props` are in the pose that they will stand in."""
    anchors = _moved_onto_ground(surface, shapes, props, anchors)
    layers = layers_at(surface, *anchors.T)
    floor = np.flatnonzero(layers.is_floor)
    floor = floor[np.lexsort((layers.storey[floor], layers.point[floor]))]
    prop, number = layers.point[floor], layers.storey[floor]
    thickness = np.where(number > 0, layers.z[floor] - layers.z[np.roll(floor, 1) - 1], 0)
    highest = np.diff(prop, append=-1) != 0
    layer, resting = props.rule["layer"][prop], props.rule["contact"][prop] == REST
    wanted = (layer == AUTO) | ((layer == TOP) & highest) | ((layer == BOTTOM) & (number == 0))
    room = layers.z[floor - 1] - layers.z[floor]
    cramped = np.minimum(_CRAMPED_ROOM, _CRAMPED_SHARE * heights(shapes, props)[prop])
    wanted &= highest | (layer != AUTO) | (room >= cramped)
    # One more trial drops the prop from the sky, for a deck that is over only a part of it.
    from_sky = highest & resting & (layer != BOTTOM) & surface.layered
    copies = (wanted & ~(from_sky & (layer == TOP))).astype(np.intp) + from_sky
    index = np.repeat(np.arange(len(floor)), copies)
    sky = from_sky[index] & (np.diff(index, append=-1) != 0)
    floor, prop = floor[index], prop[index]
    storeys = Storeys(
        np.column_stack([anchors[prop], layers.z[floor]]),
        gradients(surface.corners(layers.triangle[floor])).T,
        number[index],
        ~sky,
    )
    return Trials(prop, storeys, np.where(sky, 0, thickness[index]))


def _moved_onto_ground(surface: Geometry, shapes: Shapes, props: Props, anchors: Floats) -> Floats:
    """An anchor over a hole or past the edge moves to the nearest ground under its prop."""
    solid = np.flatnonzero(props.rule["contact"] != ORIGIN)
    astray = solid[np.isnan(surface.heights(*anchors[solid].T))]
    lost = rows_of(props, astray)
    low, high = ((box + lost.origin).T[:2] for box in shapes.boxes(lost.shape, lost.linear))
    box, triangle = surface.box_pairs(low, high)
    points = nearest_inside(surface.corners(triangle), *anchors[astray[box]].T)[:2].T
    nearest = group_argmax(box, -np.hypot(*(points - anchors[astray[box]]).T))
    anchors = anchors.copy()
    anchors[astray[box[nearest]]] = points[nearest]
    return anchors


def choose(prop: Ints, lift: Floats, thickness: Floats, offset: Floats, height: Floats) -> Ints:
    """Each prop's trial: the one it is seated on, else the highest that it is above or just in.

    All arguments have a row for each trial. `lift` is without the offset.
    """
    found = np.flatnonzero(~np.isnan(lift))
    prop, lift, offset = prop[found], lift[found], offset[found]
    distance = abs(lift + offset)
    sunk = lift + np.minimum(offset, 0)
    slightly = sunk <= np.maximum(_SUNK_DEPTH, _SUNK_SHARE * height[found])
    reachable = (sunk <= thickness[found]) | (slightly & (sunk < np.roll(distance, 1)))
    reachable[run_starts(prop)] = True
    preference = np.where(reachable, np.arange(len(prop)), -1.0)
    seated = distance <= _ALREADY_SEATED
    preference[seated] = len(prop) + 1 - distance[seated]
    return found[group_argmax(prop, preference)]
