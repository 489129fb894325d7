"""The add-on's one reversible modifier, which carries every change that is not a transform.

It has two independent layers: the object's own geometry (moved points, or a surface in its place)
and its top-level instances. Helper objects are never edited, only replaced. So duplicates may
share them, and a write is taken back by pointing at the old ones again.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, NamedTuple, cast

import bpy
import numpy as np

from ....core.numeric.arrays import Floats
from ...read.evaluation import update
from . import nodes
from .data import instances_helper, new_helper, points_helper, same_data
from .nodes import CORNERS, INSTANCES, POINTS, SURFACE

_TYPES_WITH_NODES = {"MESH", "CURVE", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
_HELPERS = (POINTS, INSTANCES, SURFACE)
_EMPTY: dict[str, Any] = dict.fromkeys(_HELPERS) | {CORNERS: 0}


def find_modifier(obj: bpy.types.Object) -> bpy.types.NodesModifier | None:
    """Known by its tree, so that renaming it does no harm."""
    for modifier in obj.modifiers:
        if isinstance(modifier, bpy.types.NodesModifier) and nodes.version_of(modifier.node_group):
            return modifier
    return None


def why_no_modifier(obj: bpy.types.Object) -> str:
    """Why the object cannot take the modifier, as a report's reason; empty if it can."""
    if obj.library or obj.override_library:
        return "it is linked from a library and cannot take a modifier; make it local"
    if obj.type not in _TYPES_WITH_NODES:
        kind = obj.type.lower().replace("_", " ")
        return f"an object of type {kind} cannot take a modifier; make it a real mesh"
    if is_from_newer_release(obj):
        return "its modifier is from a newer Terrain Snap; update the add-on"
    return ""


def is_from_newer_release(obj: bpy.types.Object) -> bool:
    modifier = find_modifier(obj)
    return bool(modifier and (nodes.version_of(modifier.node_group) or 0) > nodes.FORMAT_VERSION)


def helper_of(obj: bpy.types.Object, layer: str) -> bpy.types.Object | None:
    """The object that holds the data of POINTS, INSTANCES or SURFACE."""
    modifier = find_modifier(obj)
    return _inputs(modifier)[layer] if modifier and not is_from_newer_release(obj) else None


@contextmanager
def bypassed(objects: Iterable[bpy.types.Object]) -> Iterator[None]:
    """For the length of the block, the objects evaluate to what comes before the modifier."""
    active = [each for each in map(find_modifier, objects) if each and each.show_viewport]
    with ExitStack() as undo:
        if active:
            undo.callback(update)
        for modifier in active:
            modifier.show_viewport = False
            undo.callback(setattr, modifier, "show_viewport", True)
        update()
        yield


def _identifiers(modifier: bpy.types.NodesModifier) -> dict[str, str]:
    sockets = modifier.node_group.interface.items_tree
    return {socket.name: socket.identifier for socket in sockets if socket.name in _EMPTY}


def _inputs(modifier: bpy.types.NodesModifier) -> dict[str, Any]:
    keys = _identifiers(modifier)
    if hasattr(modifier, "properties"):  # where newer releases of Blender keep them
        given = {name: getattr(modifier.properties.inputs, key).value for name, key in keys.items()}
        return _EMPTY | given
    return _EMPTY | {name: modifier.get(key) for name, key in keys.items()}


def _set_inputs(modifier: bpy.types.NodesModifier, values: Mapping[str, Any]) -> None:
    for name, key in _identifiers(modifier).items():
        if hasattr(modifier, "properties"):
            getattr(modifier.properties.inputs, key).value = values[name]
        else:
            modifier[key] = values[name]


class _State(NamedTuple):
    """All that there is to know of one object's modifier."""

    inputs: dict[str, Any]
    name: str = nodes.NAME
    place: int = -1  # in the stack; -1 for last
    pinned: bool = True
    in_viewport: bool = True
    in_render: bool = True

    @property
    def helpers(self) -> list[bpy.types.Object]:
        return [self.inputs[layer] for layer in _HELPERS if self.inputs[layer]]


def _state_of(obj: bpy.types.Object) -> _State | None:
    modifier = find_modifier(obj)
    if not modifier:
        return None
    place = -1 if modifier == obj.modifiers[-1] else obj.modifiers.find(modifier.name)
    shown = modifier.show_viewport, modifier.show_render
    return _State(_inputs(modifier), modifier.name, place, modifier.use_pin_to_last, *shown)


def _put(obj: bpy.types.Object, state: _State | None) -> None:
    modifier = find_modifier(obj)
    if state is None:
        if modifier:
            _set_inputs(modifier, _EMPTY)
            obj.modifiers.remove(modifier)
        return
    if not modifier:
        active = obj.modifiers.active
        modifier = cast(bpy.types.NodesModifier, obj.modifiers.new(state.name, "NODES"))
        modifier.node_group = nodes.shared_tree()
        modifier.show_expanded = False
        obj.modifiers.active = active or modifier  # the node editor shows the active one's tree
    _move(obj, modifier, state)
    modifier.show_viewport = state.in_viewport
    modifier.show_render = state.in_render
    _set_inputs(modifier, state.inputs)
    # Blender does not notice new inputs, until it is made to look at the relations again.
    modifier.node_group = modifier.node_group


def _move(obj: bpy.types.Object, modifier: bpy.types.Modifier, state: _State) -> None:
    pinned = {each.name for each in obj.modifiers if each.use_pin_to_last and each != modifier}
    if state.pinned:
        pinned.add(modifier.name)
    for each in [each for each in obj.modifiers if each.use_pin_to_last]:
        each.use_pin_to_last = False
    obj.modifiers.move(obj.modifiers.find(modifier.name), state.place % len(obj.modifiers))
    # Pinning puts a modifier just before those that are pinned already.
    for each in reversed([each for each in obj.modifiers if each.name in pinned]):
        each.use_pin_to_last = True


class ModifierEdits:
    """Writes to the modifier, as a `with` block. An exception takes all of them back.

    Each write replaces its layer, says whether that changed anything, and shows at the next
    `update`. Arrays are in the object's own space, and `before` is read inside `bypassed`.
    Write outside `bypassed`, and only to objects that `why_no_modifier` has nothing against.
    """

    def __init__(self) -> None:
        self._first_states: dict[bpy.types.Object, _State | None] = {}
        self._helpers: set[bpy.types.Object] = set()  # all that may end up unused

    def __enter__(self) -> "ModifierEdits":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error:
            self.take_back()
        if self._helpers:
            self._remove_unused()
            update()

    def move_points(
        self,
        obj: bpy.types.Object,
        before: Floats,
        offsets: Floats,
        notes: Mapping[str, object] | None = None,
    ) -> bool:
        """Shift the vertices (n, 3) of the object's own mesh. `notes` are kept on the helper."""
        if not (notes or np.any(offsets)):
            return self.clear_points(obj)
        helper = points_helper(before, offsets, notes or {})
        return self._write(obj, {POINTS: helper, SURFACE: None, CORNERS: 0})

    def replace_surface(
        self,
        obj: bpy.types.Object,
        before: Floats,
        corner_count: int,
        surface: bpy.types.Mesh,
        notes: Mapping[str, object] | None = None,
    ) -> bool:
        """Show `surface`, which is taken over, in place of the object's mesh or bare curves."""
        points = points_helper(before, None, notes or {})
        return self._write(
            obj, {POINTS: points, SURFACE: new_helper(surface), CORNERS: corner_count}
        )

    def move_instances(self, obj: bpy.types.Object, before: Floats, after: Floats) -> bool:
        """Give the top-level instances new matrices (n, 4, 4), in the order of `read_instances`."""
        if np.array_equal(before, after):
            return self.clear_instances(obj)
        return self._write(obj, {INSTANCES: instances_helper(before, after)})

    def clear_points(self, obj: bpy.types.Object) -> bool:
        return self._write(obj, {POINTS: None, SURFACE: None, CORNERS: 0})

    def clear_instances(self, obj: bpy.types.Object) -> bool:
        return self._write(obj, {INSTANCES: None})

    def remove(self, obj: bpy.types.Object) -> bool:
        """Take the modifier off, with its data."""
        return self._write(obj, _EMPTY)

    def has_changed(self, obj: bpy.types.Object) -> bool:
        return obj in self._first_states

    def take_back(self, objects: Iterable[bpy.types.Object] | None = None) -> None:
        """Put these objects, or all, as they were before the block."""
        for obj in list(self._first_states if objects is None else objects):
            if obj in self._first_states:
                _put(obj, self._first_states.pop(obj))

    def _write(self, obj: bpy.types.Object, changes: Mapping[str, Any]) -> bool:
        old = _state_of(obj)
        inputs = dict(old.inputs if old else _EMPTY)
        for name, value in changes.items():
            if name in _HELPERS:
                self._helpers.update(filter(None, (inputs[name], value)))
            if name not in _HELPERS or not same_data(inputs[name], value):
                inputs[name] = value
        wanted = _State(inputs, old.name if old else nodes.NAME)
        new = wanted if wanted.helpers else None
        if new == old:
            return False
        self._first_states.setdefault(obj, old)
        _put(obj, new)
        return True

    def _remove_unused(self) -> None:
        helpers = [helper for helper in self._helpers if not helper.users]
        meshes = [helper.data for helper in helpers if helper.data and helper.data.users == 1]
        trees = [tree for tree in bpy.data.node_groups if nodes.version_of(tree) and not tree.users]
        bpy.data.batch_remove([*helpers, *meshes, *trees])
