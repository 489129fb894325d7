"""Finding scenes, objects and collections by the names that a user typed."""

import difflib
import fnmatch
import re
from collections.abc import Iterable, Sequence

import bpy
from bpy.types import Object, Scene

from ...core import TerrainSnapError
from ...core.seating.settings import Settings
from ...scene.read.objects import as_objects
from ...scene.read.props.hierarchy import terrain_and_its_parents
from ...scene.read.props.surroundings import shown_props
from ...scene.read.terrain.scatter import has_nodes, has_particles
from ...scene.settings import panel as settings
from ...scene.settings.rules import Holder, Rulebook


def _suggestion(name: str, known: Iterable[str]) -> str:
    by_lower = {each.lower(): each for each in known}
    close = [by_lower[each] for each in difflib.get_close_matches(name.lower(), by_lower, 3, 0.5)]
    if close:
        return "did you mean " + " or ".join(f'"{each}"' for each in close) + "?"
    return (
        "some that exist are " + ", ".join(f'"{each}"' for each in [*by_lower.values()][:5]) + "."
    )


def find_scene(name: str | None) -> Scene:
    scene = bpy.context.scene if name is None else bpy.data.scenes.get(name)
    if scene is None:
        suggestion = _suggestion(str(name), bpy.data.scenes.keys())
        raise TerrainSnapError(f'There is no scene "{name}"; {suggestion}')
    return scene


def find_named(names: Sequence[str]) -> list[Holder]:
    """The objects and collections of the scene with these names, or else that match as globs."""
    scene = find_scene(None)
    named: dict[str, list[Holder]] = {}
    for block in (*scene.collection.children_recursive, *scene.objects, scene.collection):
        named.setdefault(block.name, []).append(block)
    found = []
    for name in names:
        pattern = re.compile(fnmatch.translate(name))
        blocks = named.get(name) or [
            block
            for each in filter(pattern.match, named)
            for block in named[each]
            if block != scene.collection
        ]
        if not blocks:
            elsewhere = name in bpy.data.objects or name in bpy.data.collections
            remedy = "choose its scene with --scene." if elsewhere else _suggestion(name, named)
            raise TerrainSnapError(
                f'No object or collection in the scene "{scene.name}" matches "{name}"; {remedy}'
            )
        # A missing library's collection is empty too, and gets a better message later.
        if not as_objects(blocks, name) and not any(block.is_missing for block in blocks):
            raise TerrainSnapError(f'The collection "{name}" is empty; name one with objects.')
        found += blocks
    return found


def find_terrain(names: Sequence[str], is_needed: bool) -> list[Holder]:
    """The named objects and collections; with no names, the one picked in the file's panel."""
    if names:
        return find_named(names)
    scene = find_scene(None)
    with settings.available():
        # Merely reading the settings would add them to a file that has none.
        chosen = scene.is_property_set("terrain_snap") and settings.chosen_terrain(scene)
    if not chosen and is_needed:
        raise TerrainSnapError("No terrain is set in the file's panel; name one with --terrain.")
    return [chosen] if chosen else []


def find_props(names: Sequence[str], terrain: Sequence[Object], grouping: str) -> list[Object]:
    """The terrain is among them only for its own scatter."""
    rulebook = Rulebook(Settings(grouping=grouping))
    ground = {
        obj
        for obj in terrain_and_its_parents(list(terrain))
        if not (has_nodes(obj) or has_particles(obj))
        or rulebook.readable_settings_for(obj).grouping != "instances"
    }
    props = [obj for obj in as_objects(find_named(names), "objects") if obj not in ground]
    if names and not props:
        raise TerrainSnapError(
            "--objects selects nothing but the terrain or a missing library; name the props."
        )
    return props


def find_visible_props(terrain: Sequence[Object]) -> list[Object]:
    ground = terrain_and_its_parents(list(terrain))
    props = [obj for obj in shown_props() if obj not in ground]
    if not props:
        raise TerrainSnapError("The scene shows no props; name them with --objects.")
    return props
