"""A rule's fields as properties of objects and collections, for the Rules panel to edit.

They store nothing themselves. Being on the object, they get Blender's undo, Alt+click and
Copy to Selected.
"""

from collections import defaultdict
from contextlib import suppress

import bpy
from bpy.types import Collection

from ..core import TerrainSnapError
from ..core.options import Option, Value
from ..core.seating.settings import OPTIONS
from ..scene.live.watch import WATCH
from ..scene.settings.panel import DECIDED_BY_AUTO
from ..scene.settings.properties import (
    Definition,
    from_property_value,
    make_property,
    props,
    to_property_value,
)
from ..scene.settings.rules import (
    ALL_RULE_OPTIONS,
    Holder,
    holds_rule,
    read_rule,
    readable_rule,
    write_rule,
)

_SHAPE_THE_TERRAIN = ("scatter", "ignore")  # Blender announces no change of a custom property
SCATTER_TOGGLE = "terrain_snap_ignores_scatter"


def value_name(option: Option) -> str:
    return f"terrain_snap_{option.name}"


def switch_name(option: Option) -> str:
    return f"terrain_snap_use_{option.name}"


def rulers_of(holder: Holder) -> list[Collection]:
    """The collections around one holder that have a rule, nearest first, then by name.

    `rules.ruling_collections` visits every object, which is too slow for drawing.
    """
    scene = bpy.context.scene
    parents = defaultdict(list)
    for collection in (scene.collection, *bpy.data.collections):
        for child in collection.children:
            parents[child].append(collection)
    is_object = isinstance(holder, bpy.types.Object)
    generation = set(holder.users_collection if is_object else parents[holder])
    around: dict[Collection, None] = {}
    while generation:
        around |= dict.fromkeys(sorted(generation, key=lambda each: each.name_full))
        generation = {parent for each in generation for parent in parents[each]}
    return [collection for collection in around if holds_rule(collection)]


def _value_in_force(holder: Holder, option: Option) -> Value:
    own = readable_rule(holder)
    for fields in [own] if option.name in own else map(readable_rule, rulers_of(holder)):
        if option.name in fields:
            return fields[option.name]
    panel = bpy.context.scene.terrain_snap
    if hasattr(panel, option.name):
        return from_property_value(option, getattr(panel, option.name))
    return option.example[0] if option.example else option.default


def is_in_force(holder: Holder, option: Option) -> bool:
    """Whether a value that the holder does not set itself applies: no limit that is off does."""
    if any(option.name in readable_rule(each) for each in rulers_of(holder)):
        return True
    panel = bpy.context.scene.terrain_snap
    if panel.auto and option.name in DECIDED_BY_AUTO:
        return False
    if option.name == "max_tilt":
        return bool(_value_in_force(holder, OPTIONS["align"]))
    return not option.example or bool(getattr(panel, f"use_{option.name}", False))


def _store(holder: Holder, option: Option, value: Value) -> None:
    """None takes the field out. Alt+click also comes here for linked and damaged rules."""
    with suppress(TerrainSnapError):
        fields = read_rule(holder) | {option.name: value}
        write_rule(holder, {name: each for name, each in fields.items() if each is not None})
    if option.name in _SHAPE_THE_TERRAIN:
        WATCH.note_edit()


def _properties_for(option: Option) -> dict[str, Definition]:
    choices: list[str | None] = [*option.values]
    if choices and option.default is None:
        choices.insert(0, None)

    def get_value(holder: Holder) -> Value:
        value = _value_in_force(holder, option)
        return choices.index(value) if choices else to_property_value(option, value)

    def set_value(holder: Holder, value: Value) -> None:
        _store(holder, option, choices[value] if choices else from_property_value(option, value))

    def get_switch(holder: Holder) -> bool:
        return option.name in readable_rule(holder)

    def set_switch(holder: Holder, used: bool) -> None:
        value = _value_in_force(holder, option)
        # Ticking an option that only a rule can set means that it is wanted.
        wanted = option.values[0] if option.choices else option.kind == "flag"
        _store(holder, option, (value or wanted or value) if used else None)

    return {
        value_name(option): make_property(option, get=get_value, set=set_value, options=set()),
        switch_name(option): props.BoolProperty(
            name=f"Set {option.label}",
            description="Set this in the rule; otherwise a collection or the panel decides",
            get=get_switch,
            set=set_switch,
            options=set(),
        ),
    }


def _ignores_scatter(holder: Holder) -> bool:
    return bool(_value_in_force(holder, OPTIONS["scatter"]) == "ignore")


def _set_ignores_scatter(holder: Holder, ignores: bool) -> None:
    _store(holder, OPTIONS["scatter"], "ignore" if ignores else "ground")


def rule_properties() -> dict[str, Definition]:
    made = {
        name: each for option in ALL_RULE_OPTIONS for name, each in _properties_for(option).items()
    }
    made[SCATTER_TOGGLE] = props.BoolProperty(
        name="Ignore Scatter",
        description="Leave the instances that Geometry Nodes put on the terrain out of the ground",
        get=_ignores_scatter,
        set=_set_ignores_scatter,
        options=set(),
    )
    return made
