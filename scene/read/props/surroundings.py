"""The visible things around some props, found by their bounds and with no mesh read."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....core.numeric.arrays import Flags, Floats
from ....core.numeric.matrices import apply
from ....core.proximity.queries import overlapping_boxes
from ....core.surfaces.index.box_tree import BoxTree
from ....core.tolerances import FASTENING, VAST_WIDTH
from ...settings.rules import Rulebook
from ..evaluation import update
from ..meshes import ObjectFields
from .hierarchy import Hierarchy, terrain_and_its_parents

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_BOUNDLESS = 1e12  # the reach of a thing whose bounds Blender does not know
_FLUSH = 1e-4  # of a prop's size
_NEIGHBOURS_DEEP = 3  # a mug, on a table, in a house
_VAST_WIDTHS = 2
_MEANT_FOR_THE_AIR = {"CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER"}
_WIRE_DISPLAYS = {"WIRE", "BOUNDS"}


def has_a_surface(obj: Object) -> bool:
    return obj.type in SURFACE_TYPES or obj.is_instancer


def without_sky(objects: list[Object]) -> list[Object]:
    """The sun and the camera are meant to be in the air, unless a rule says otherwise."""
    rulebook = Rulebook()
    return [
        obj
        for obj in objects
        if obj.type not in _MEANT_FOR_THE_AIR or rulebook.says_how_to_seat(obj)
    ]


def shown_props() -> list[Object]:
    """All that is visible and renders, except lights and the like that have no rule."""
    update()  # or the view layer lacks what a script has just linked
    objects = bpy.context.view_layer.objects
    return without_sky(list(filter(is_shown, objects)))


def is_shown(obj: Object) -> bool:
    return obj.visible_get() and not obj.hide_render


def visible_things(leave_out: set[Object], rulebook: Rulebook) -> list[Object]:
    """Without what is shown only as a wire, as cutters and trigger volumes are."""
    return [
        obj
        for obj in bpy.context.view_layer.objects
        if has_a_surface(obj)
        and obj not in leave_out
        and obj.visible_get()
        and obj.display_type not in _WIRE_DISPLAYS
        and not rulebook.ignores(obj)
    ]


def things_near(
    things: list[Object], low: Floats, high: Floats, with_contents: bool
) -> list[Object]:
    """Those that may be over or under any of the props whose boxes are `low` to `high` (n, 3).

    A prop's contents are wholly over its base, as furniture is in a house. They are no ground.
    """
    if not (things and len(low)):
        return []
    update()
    own_low, own_high = _world_bounds(things, {})
    swing = np.linalg.norm(high - low, axis=1, keepdims=True)  # room for any turn
    tree = BoxTree((low - swing).T, (high + swing).T)
    is_near = np.zeros(len(things), bool)
    for thing, prop in tree.overlapping_batches(own_low.T[:2], own_high.T[:2]):
        slack = _FLUSH * swing[prop]
        is_inside = (own_low[thing] >= low[prop] - slack) & (own_high[thing] <= high[prop] + slack)
        is_inside[:, 2] = own_low[thing, 2] > low[prop, 2] + slack[:, 0]
        is_near[thing[with_contents | ~is_inside.all(1)]] = True
    return [things[row] for row in np.flatnonzero(is_near)]


class Neighbourhood:
    """The visible things of the scene, for work that is to read only those that matter."""

    def __init__(self, terrain: list[Object], metre: float) -> None:
        update()
        self._ground = terrain_and_its_parents(terrain)
        self._things = visible_things(set(self._ground), Rulebook())
        self._low, self._high = _world_bounds(self._things, {})
        self._metre = metre

    def boxes_of(self, props: Iterable[Object]) -> Floats:
        """(n, 2, 3), of the props and their children. One with no surface is its origin."""
        hierarchy = Hierarchy()
        objects = [each for root in props for each in (root, *hierarchy.descendants(root))]
        return np.stack(_world_bounds(objects, {}), 1)

    def over(self, boxes: Floats) -> Flags:
        """Which things are over or under any of the boxes (n, 2, 3)."""
        low, high = np.clip(boxes, -_BOUNDLESS, _BOUNDLESS).transpose(1, 0, 2)
        endless = np.array([0, 0, 4 * _BOUNDLESS])
        return self._meeting(low - endless, high + endless)

    def beside(self, boxes: Floats) -> Flags:
        """Which things are near enough to any of the boxes to hold them, or be held by them."""
        reach = FASTENING * self._metre
        return self._meeting(boxes[:, 0] - reach, boxes[:, 1] + reach)

    def with_neighbours(self, chosen: Flags) -> Flags:
        """And the things beside those, a few deep. A lake or a scatter is beside everything."""
        is_compact = (self._high - self._low).max(1) < _VAST_WIDTHS * VAST_WIDTH * self._metre
        fresh = chosen
        for _ in range(_NEIGHBOURS_DEEP):
            rows = np.flatnonzero(fresh & is_compact)
            fresh = self.beside(np.stack([self._low[rows], self._high[rows]], 1)) & ~chosen
            chosen = chosen | fresh
        return chosen

    def things(self, chosen: Flags) -> list[Object]:
        return [self._things[row] for row in np.flatnonzero(chosen)]

    def roots(self, chosen: Flags) -> list[Object]:
        """The props that the things are part of."""
        found = []
        for obj in self.things(chosen):
            while obj.parent and obj.parent not in self._ground:
                obj = obj.parent
            found.append(obj)
        return list(dict.fromkeys(found))

    def _meeting(self, low: Floats, high: Floats) -> Flags:
        is_finite = np.isfinite(self._high - self._low).all(1)
        rows = np.flatnonzero(is_finite)
        meets = np.zeros(len(self._things), bool)
        if len(low):
            is_near = (self._low[rows] <= high.max(0)) & (self._high[rows] >= low.min(0))
            rows = rows[is_near.all(1)]
            meets[rows[overlapping_boxes(self._low[rows], self._high[rows], low, high)[0]]] = True
        return meets


def _world_bounds(objects: list[Object], known: dict[Collection, Floats]) -> tuple[Floats, Floats]:
    """The least and the greatest corner (n, 3) of each."""
    fields = ObjectFields(objects)
    bounds = fields.bound_boxes()
    for row, obj in enumerate(objects):
        if obj.type != "MESH" or obj.is_instancer or obj.modifiers:
            bounds[row] = _own_bounds(obj, known)
    matrices = fields.world_matrices()
    centre = apply(matrices[:, :3, :3], bounds.mean(1)) + matrices[:, :3, 3]
    half = apply(abs(matrices[:, :3, :3]), (bounds[:, 1] - bounds[:, 0]) / 2)
    return centre - half, centre + half


def _own_bounds(obj: Object, known: dict[Collection, Floats]) -> Floats:
    """(2, 3), in its own space. Blender's `bound_box` leaves out instances."""
    source = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    if source and source not in known:
        known[source] = _collection_bounds(source, known)
    if source:
        return known[source]
    if obj.is_instancer or any(each.type == "NODES" for each in obj.modifiers):
        return np.array([[-_BOUNDLESS] * 3, [_BOUNDLESS] * 3])
    box = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box
    return np.array([box[0][:], box[6][:]])


def _collection_bounds(collection: Collection, known: dict[Collection, Floats]) -> Floats:
    graph = bpy.context.evaluated_depsgraph_get()
    members = [obj for obj in collection.all_objects if has_a_surface(obj)]
    corners = [np.zeros((1, 3)) + collection.instance_offset[:]]
    for obj in members:
        # The matrix of an object that is in no scene is right only on its evaluated copy.
        matrix = np.array(obj.evaluated_get(graph).matrix_world, float)
        low, high = _own_bounds(obj, known)
        centre = matrix[:3, :3] @ (low + high) / 2 + matrix[:3, 3]
        half = abs(matrix[:3, :3]) @ (high - low) / 2
        corners.append(np.array([centre - half, centre + half]))
    points = np.concatenate(corners) - collection.instance_offset[:]
    return np.array([points.min(0), points.max(0)])
