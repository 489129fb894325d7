"""Taking the add-on's modifier off again, and a building's or a road's share of the grading."""

from contextlib import ExitStack

import bpy

from ....core.report import Item, Report
from ....core.steps import run_steps
from ...read.props.hierarchy import Hierarchy
from ...read.things import followers_of
from ...write.modifier.records import graded_tiles, is_draped, recorded_gradings
from ...write.modifier.stack import ModifierEdits, find_modifier, why_no_modifier
from .grade import grade_each


def restore_objects(objects: list[bpy.types.Object]) -> Report:
    """Each object is restored, unchanged or skipped. It takes along what was draped with it."""
    followers = [each for some in followers_of(objects).values() for each in some]
    hierarchy = Hierarchy()
    children = [each for obj in objects for each in hierarchy.descendants(obj) if is_draped(each)]
    objects = list(dict.fromkeys([*objects, *filter(find_modifier, followers), *children]))
    reasons = {obj: why_no_modifier(obj) for obj in objects if find_modifier(obj)}
    with ExitStack() as undo, ModifierEdits() as edits:
        restored = {obj for obj, reason in reasons.items() if not reason and edits.remove(obj)}
        for tiles in _graded_terrains():
            leaving = recorded_gradings(tiles).keys() & set(objects)
            if leaving:
                run_steps(grade_each({}, tiles, edits, undo, forgotten=leaving))
                restored |= leaving
    items = []
    for obj in objects:
        reason = reasons.get(obj, "")
        status = "skipped" if reason else "restored" if obj in restored else "unchanged"
        items.append(Item(obj.name, status, reason, None, None, None))
    return Report("restore", items)


def _graded_terrains() -> list[list[bpy.types.Object]]:
    """The scene's graded tiles. Those that were graded together remember the same things."""
    scene = bpy.context.scene
    terrains: dict[frozenset[bpy.types.Object], list[bpy.types.Object]] = {}
    for tile in graded_tiles(obj for obj in scene.objects if obj.modifiers):
        terrains.setdefault(frozenset(recorded_gradings([tile])), []).append(tile)
    return list(terrains.values())
