"""A rule's fields as properties of objects and collections, for the Rules panel to edit.

They store nothing themselves. Being on the object, they get Blender's undo, Alt+click and
Copy to Selected.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import bpy

from ..core import TerrainSnapError
from ..core.options import Option
from ..core.seating.settings import RULE_OPTIONS
from ..scene.settings.properties import from_property_value, make_property, props, to_property_value
from ..scene.settings.rules import PROPERTY, read_rule, write_rule


def value_name(option: Option) -> str:
    return f"terrain_snap_{option.name}"


def switch_name(option: Option) -> str:
    return f"terrain_snap_use_{option.name}"


def rulers_of(holder: Any) -> list[Any]:
    """The collections around one holder that have a rule, nearest first, then by name.

    `rules.ruling_collections` visits every object, which is too slow for drawing.
    """
    scene: Any = bpy.context.scene
    parents = defaultdict(list)
    for collection in (scene.collection, *bpy.data.collections):
        for child in collection.children:
            parents[child].append(collection)
    is_object = isinstance(holder, bpy.types.Object)
    generation = set(holder.users_collection if is_object else parents[holder])
    around: dict[Any, None] = {}
    while generation:
        around |= dict.fromkeys(sorted(generation, key=lambda each: each.name_full))
        generation = {parent for each in generation for parent in parents[each]}
    return [collection for collection in around if PROPERTY in collection]


def _own_fields(holder: Any) -> dict[str, Any]:
    """A property cannot report an error; the panel shows a damaged rule instead of its fields."""
    with suppress(TerrainSnapError):
        return read_rule(holder)
    return {}


def _value_in_force(holder: Any, option: Option) -> Any:
    own = _own_fields(holder)
    for fields in [own] if option.name in own else map(_own_fields, rulers_of(holder)):
        if option.name in fields:
            return fields[option.name]
    scene: Any = bpy.context.scene
    return from_property_value(option, getattr(scene.terrain_snap, option.name))


def _store(holder: Any, option: Option, value: Any) -> None:
    """None takes the field out. Alt+click also comes here for linked and damaged rules."""
    with suppress(TerrainSnapError):
        fields = read_rule(holder) | {option.name: value}
        write_rule(holder, {name: each for name, each in fields.items() if each is not None})


def _properties_for(option: Option) -> dict[str, Any]:
    choices = [choice.value for choice in option.choices]

    def get_value(holder: Any) -> Any:
        value = _value_in_force(holder, option)
        return choices.index(value) if choices else to_property_value(option, value)

    def set_value(holder: Any, value: Any) -> None:
        _store(holder, option, choices[value] if choices else from_property_value(option, value))

    def get_switch(holder: Any) -> bool:
        return option.name in _own_fields(holder)

    def set_switch(holder: Any, used: bool) -> None:
        _store(holder, option, _value_in_force(holder, option) if used else None)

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


def rule_properties() -> dict[str, Any]:
    return {name: made for option in RULE_OPTIONS for name, made in _properties_for(option).items()}
