"""Rules on objects and collections.

A rule is a plain custom property, so it is saved and read with or without the add-on.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy

from ...core import TerrainSnapError
from ...core.options import Option
from ...core.seating.settings import OPTIONS, RULE_OPTIONS, Settings

PROPERTY = "terrain_snap_rule"
FORMAT_VERSION = 1

# A pin keeps the contact that it was measured with, and leaves the rule's own offset for Unpin.
PIN_HEIGHT = Option("pin_height", "Pinned Height", "Height above the ground", "length", 0.0)
_FIELDS = {option.name: option for option in RULE_OPTIONS} | {
    "pin_height": PIN_HEIGHT,
    "pin_contact": OPTIONS["contact"],
}
PIN_FIELDS = ("pin_height", "pin_contact")


def read_rule(holder: Any) -> dict[str, Any]:
    """The fields that this object or collection sets itself."""
    stored = holder.get(PROPERTY)
    if stored is None:
        return {}
    fields = stored.to_dict() if hasattr(stored, "to_dict") else {}
    version = fields.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise TerrainSnapError(
            f'The rule on "{holder.name}" is from a newer Terrain Snap; update the add-on.'
        )
    try:
        if version != FORMAT_VERSION:
            raise TerrainSnapError("It has no version.")
        return {name: _FIELDS[name].checked(fields[name]) for name in _FIELDS if name in fields}
    except TerrainSnapError as error:
        cause = str(error).rstrip(".")
        raise TerrainSnapError(
            f'The rule on "{holder.name}" is damaged ({cause}); remove it and set it again.'
        ) from None


def check_holder(holder: Any) -> None:
    if not isinstance(holder, bpy.types.Object | bpy.types.Collection):
        raise TerrainSnapError(
            f"Expected an object or a collection to hold a rule, got {holder!r}."
        )


def write_rule(holder: Any, fields: dict[str, Any]) -> None:
    """Replace the holder's rule; no fields is no rule."""
    if not holder.is_editable:
        raise TerrainSnapError(
            f'"{holder.name}" is linked from a library; put the rule on a local collection.'
        )
    unknown = sorted(set(fields) - set(_FIELDS))
    if unknown:
        known = ", ".join(option.name for option in RULE_OPTIONS)
        raise TerrainSnapError(f'A rule has no "{unknown[0]}"; it can set {known}.')
    checked = {name: _FIELDS[name].checked(value) for name, value in fields.items()}
    if checked.get("max_tilt", 0) is None:
        checked["max_tilt"] = float(OPTIONS["max_tilt"].high)
    if checked:
        holder[PROPERTY] = {"version": FORMAT_VERSION, **checked}
    elif PROPERTY in holder:
        del holder[PROPERTY]


def ruling_collections() -> dict[Any, list[Any]]:
    """For each object, the collections with a rule that hold it, nearest first, then by name."""
    scene: Any = bpy.context.scene
    found: dict[Any, dict[Any, int]] = {}
    for ruler in (scene.collection, *bpy.data.collections):
        generation, depth = {ruler} if PROPERTY in ruler else set(), 0
        while generation:
            for collection in generation:
                for obj in collection.objects:
                    found.setdefault(obj, {}).setdefault(ruler, depth)
            generation, depth = {child for each in generation for child in each.children}, depth + 1
    return {
        obj: [
            each
            for _, _, each in sorted((far, each.name_full, each) for each, far in rulers.items())
        ]
        for obj, rulers in found.items()
    }


def ruled_objects() -> list[Any]:
    """The scene's objects that have a rule, of their own or from a collection."""
    scene: Any = bpy.context.scene
    inherited = ruling_collections()
    return [obj for obj in scene.objects if obj in inherited or PROPERTY in obj]


def rule_finder(default: Settings) -> Callable[[Any], Settings]:
    """Settles each option from the object's rule, else its nearest collection's, else `default`."""
    rulers = ruling_collections()
    inherited: dict[tuple[Any, ...], Settings] = {(): default}

    def settle(rule: Settings, holder: Any) -> Settings:
        fields = read_rule(holder)
        height, contact = (fields.pop(name, None) for name in PIN_FIELDS)
        rule = replace(rule, **fields)
        if height is not None:
            return replace(rule, offset=height, contact=contact or rule.contact, stack=False)
        return rule

    def find(obj: Any) -> Settings:
        chain = tuple(rulers.get(obj, ())) if rulers else ()
        if chain not in inherited:
            rule = default
            for collection in reversed(chain):
                rule = settle(rule, collection)
            inherited[chain] = rule
        return settle(inherited[chain], obj) if PROPERTY in obj else inherited[chain]

    return find
