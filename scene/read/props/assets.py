"""The name by which an engine knows what a prop shows. Copies of one thing share it."""

import re
from collections import defaultdict

import bpy
from bpy.types import Collection, Object

from .hierarchy import Hierarchy

Look = tuple[str, ...]

_COPY_NUMBER = re.compile(r"\.\d{3,}$")
_DEFAULT_NAME = re.compile(
    r"(Mesh|Plane|Cube|Circle|Sphere|Icosphere|Cylinder|Cone|Torus|Grid)(\.\d{3,})?"
)


def asset_name(shown: Object | Collection) -> str:
    """That of an instanced collection, else of an object's data, else its own less any .001."""
    if isinstance(shown, Collection):
        return shown.name
    if shown.instance_type == "COLLECTION" and shown.instance_collection:
        return shown.instance_collection.name
    return shown.data.name if shown.data else _COPY_NUMBER.sub("", shown.name)


def without_default_names(assets: list[str]) -> list[str]:
    """Many a kit's mesh is still called Cube.635. It takes the name of its first object instead."""
    unnamed = set(filter(_DEFAULT_NAME.fullmatch, set(assets)))
    users: dict[str, list[str]] = defaultdict(list)
    for obj in bpy.data.objects if unnamed else ():
        if obj.data and obj.data.name in unnamed and not _DEFAULT_NAME.fullmatch(obj.name):
            users[obj.data.name].append(obj.name)
    better = {mesh: min(names) for mesh, names in users.items()}
    return [better.get(asset, asset) for asset in assets]


def told_apart(objects: list[Object], assets: list[str]) -> list[str]:
    """Copies whose modifiers or children give them another shape are assets of their own.

    The plain copies keep the name, or else the first ones do. Call it inside `evaluated`.
    """
    hierarchy = Hierarchy()
    looks = [
        _look_of(obj, hierarchy) if obj.modifiers or hierarchy.children(obj) else ()
        for obj in objects
    ]
    if not any(looks):
        return assets
    firsts: dict[str, dict[Look, str]] = defaultdict(dict)
    for name, asset, look in sorted(zip((obj.name for obj in objects), assets, looks, strict=True)):
        firsts[asset].setdefault(look, name)
    usual = {asset: () if () in own else next(iter(own)) for asset, own in firsts.items()}
    return [
        asset if look == usual[asset] else f"{asset} ({firsts[asset][look]})"
        for asset, look in zip(assets, looks, strict=True)
    ]


def _look_of(obj: Object, hierarchy: Hierarchy) -> Look:
    parts = sorted(map(asset_name, hierarchy.descendants(obj)))
    if not obj.modifiers:
        return tuple(parts)
    box = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box
    return *parts, " ".join(f"{value:.4g}" for value in (*box[0], *box[6]))
