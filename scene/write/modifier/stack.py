"""The add-on's one reversible modifier, which carries every change that is not a transform.

It has independent layers: the object's own geometry (moved points, or a surface in its place), the
places that are cleared of its top-level instances, and the moves of the other instances. Helper
objects are never edited, only replaced. So duplicates may share them, and a write is taken back by
pointing at the old ones again.

Pointers to the user's objects are not on a helper, but in the object's own links. Blender turns
those to the copies of whatever is duplicated with it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, NamedTuple, cast

import bpy
import numpy as np

from ....core.numeric.arrays import Floats, Ints
from ...read.evaluation import update
from . import nodes
from .data import (
    cleared_helper,
    instances_helper,
    new_helper,
    points_helper,
    same_arrays,
    same_data,
)
from .nodes import CLEARED, CORNERS, HELPERS, INSTANCES, POINTS, SURFACE

_TYPES_WITH_NODES = {"MESH", "CURVE", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
_LINKS_KEY = "terrain_snap_links"
_EMPTY: dict[str, Any] = dict.fromkeys(HELPERS) | {CORNERS: 0}

Links = dict[str, bpy.types.Object | int | None]


def find_modifier(obj: bpy.types.Object) -> bpy.types.NodesModifier | None:
    """Known by its tree, so that renaming it does no harm."""
    for modifier in obj.modifiers:
        if isinstance(modifier, bpy.types.NodesModifier) and nodes.version_of(modifier.node_group):
            return modifier
    return None


def has_other_modifiers(obj: bpy.types.Object) -> bool:
    return len(obj.modifiers) > bool(find_modifier(obj))


def is_in_effect(obj: bpy.types.Object) -> bool:
    """Whether the modifier is last, and shows everywhere."""
    modifier = find_modifier(obj)
    if modifier is None:
        return False
    return modifier.show_viewport and modifier.show_render and modifier == obj.modifiers[-1]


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
    return bool(modifier and _is_newer(modifier))


def _is_newer(modifier: bpy.types.NodesModifier) -> bool:
    return (nodes.version_of(modifier.node_group) or 0) > nodes.FORMAT_VERSION


def helper_of(obj: bpy.types.Object, layer: str) -> bpy.types.Object | None:
    """The object that holds the data of one of the layers."""
    modifier = find_modifier(obj)
    if not modifier or _is_newer(modifier):
        return None
    return nodes.inputs_of(modifier, [layer]).get(layer)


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


@contextmanager
def without_moved_instances(obj: bpy.types.Object) -> Iterator[None]:
    """For the length of the block, it shows the instances that `move_instances` starts from."""
    modifier = find_modifier(obj)
    helper = helper_of(obj, INSTANCES)
    with ExitStack() as undo:
        if modifier and helper:
            undo.callback(update)
            undo.callback(nodes.set_inputs, modifier, {INSTANCES: helper})
            nodes.set_inputs(modifier, {INSTANCES: None})
        update()
        yield


def links_of(obj: bpy.types.Object) -> Links:
    stored = obj.get(_LINKS_KEY)
    return dict(stored.items()) if hasattr(stored, "items") else {}


def _put_links(obj: bpy.types.Object, links: Links) -> None:
    if links:
        obj[_LINKS_KEY] = {key: value for key, value in links.items() if value is not None}
    elif links_of(obj):
        del obj[_LINKS_KEY]


class _State(NamedTuple):
    """All that there is to know of one object's modifier."""

    inputs: dict[str, Any]
    links: Links
    tree: bpy.types.NodeTree | None = None  # None for this release's
    name: str = nodes.NAME
    place: int = -1  # in the stack; -1 for last
    pinned: bool = True
    in_viewport: bool = True
    in_render: bool = True

    @property
    def helpers(self) -> list[bpy.types.Object]:
        return [self.inputs[layer] for layer in HELPERS if self.inputs[layer]]


def _state_of(obj: bpy.types.Object) -> _State | None:
    modifier = find_modifier(obj)
    if not modifier:
        return None
    place = -1 if modifier == obj.modifiers[-1] else obj.modifiers.find(modifier.name)
    shown = modifier.show_viewport, modifier.show_render
    inputs = _EMPTY | nodes.inputs_of(modifier, _EMPTY)
    placing = modifier.name, place, modifier.use_pin_to_last
    return _State(inputs, links_of(obj), modifier.node_group, *placing, *shown)


def _put(obj: bpy.types.Object, state: _State | None) -> None:
    modifier = find_modifier(obj)
    _put_links(obj, state.links if state else {})
    if state is None:
        if modifier:
            nodes.set_inputs(modifier, _EMPTY)
            obj.modifiers.remove(modifier)
        return
    if not modifier:
        active = obj.modifiers.active
        modifier = cast(bpy.types.NodesModifier, obj.modifiers.new(state.name, "NODES"))
        modifier.show_expanded = False
        obj.modifiers.active = active or modifier  # the node editor shows the active one's tree
    modifier.node_group = state.tree or nodes.shared_tree()
    _move(obj, modifier, state)
    modifier.show_viewport = state.in_viewport
    modifier.show_render = state.in_render
    nodes.set_inputs(modifier, state.inputs)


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
        return self._write(obj, {POINTS: helper, SURFACE: None, CORNERS: 0}, links={})

    def grade_points(
        self,
        obj: bpy.types.Object,
        before: Floats,
        offsets: Floats,
        shares: Floats,
        notes: Mapping[str, object],
        links: Links,
    ) -> bool:
        """As `move_points`, with the attribute `graded` (n,) and the object's links."""
        helper = points_helper(before, offsets, notes, shares)
        return self._write(obj, {POINTS: helper, SURFACE: None, CORNERS: 0}, links)

    def keep_clear(
        self, obj: bpy.types.Object, vertices: Floats, triangles: Ints, up: Floats
    ) -> bool:
        """Take away the instances over and under the triangles, if any, along `up` (3,)."""
        helper = cleared_helper(vertices, triangles, up) if len(triangles) else None
        return self._write(obj, {CLEARED: helper})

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
            obj, {POINTS: points, SURFACE: new_helper(surface), CORNERS: corner_count}, links={}
        )

    def move_instances(self, obj: bpy.types.Object, before: Floats, after: Floats) -> bool:
        """Give the top-level instances new matrices (n, 4, 4), in the order of `read_instances`."""
        if np.array_equal(before, after):
            return self.clear_instances(obj)
        return self._write(obj, {INSTANCES: instances_helper(before, after)})

    def clear_points(self, obj: bpy.types.Object) -> bool:
        return self._write(obj, {POINTS: None, SURFACE: None, CORNERS: 0}, links={})

    def clear_instances(self, obj: bpy.types.Object) -> bool:
        return self._write(obj, {INSTANCES: None})

    def remove(self, obj: bpy.types.Object) -> bool:
        """Take the modifier off, with its data."""
        return self._write(obj, _EMPTY, links={})

    def has_changed(self, obj: bpy.types.Object) -> bool:
        return obj in self._first_states

    def has_reshaped(self, obj: bpy.types.Object) -> bool:
        """Whether more than its notes has changed."""
        if obj not in self._first_states:
            return False
        old = self._first_states[obj]
        new = old and _state_of(obj)
        if not (old and new and old.in_viewport):
            return True
        return not all(same_arrays(old.inputs[layer], new.inputs[layer]) for layer in HELPERS)

    def take_back(self, objects: Iterable[bpy.types.Object] | None = None) -> None:
        """Put these objects, or all, as they were before the block."""
        for obj in list(self._first_states if objects is None else objects):
            if obj in self._first_states:
                _put(obj, self._first_states.pop(obj))

    def _write(
        self, obj: bpy.types.Object, changes: Mapping[str, Any], links: Links | None = None
    ) -> bool:
        """With no `links`, they stay as they are."""
        old = _state_of(obj)
        inputs = dict(old.inputs if old else _EMPTY)
        for name, value in changes.items():
            if name in HELPERS:
                self._helpers.update(filter(None, (inputs[name], value)))
            if name not in HELPERS or not same_data(inputs[name], value):
                inputs[name] = value
        wanted = _State(inputs, links_of(obj) if links is None else links)
        new = wanted._replace(name=old.name if old else nodes.NAME) if wanted.helpers else None
        if new == (old and old._replace(tree=None)):
            return False
        self._first_states.setdefault(obj, old)
        _put(obj, new)
        return True

    def _remove_unused(self) -> None:
        helpers = [helper for helper in self._helpers if not helper.users]
        meshes = [helper.data for helper in helpers if helper.data and helper.data.users == 1]
        trees = [tree for tree in bpy.data.node_groups if nodes.version_of(tree) and not tree.users]
        bpy.data.batch_remove([*helpers, *meshes, *trees])
