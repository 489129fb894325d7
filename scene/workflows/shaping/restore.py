"""Taking the add-on's modifier off again, and a building's or a road's share of the grading."""

from contextlib import ExitStack

import bpy

from ....core.report import Item, Report
from ....core.steps import run_steps
from ...read.props.hierarchy import Hierarchy
from ...read.things import followers_of
from ...write.modifier.data import put_helpers_away
from ...write.modifier.records import is_draped, is_graded
from ...write.modifier.stack import ModifierEdits, find_modifier, why_no_modifier
from .grade.ownership import Holdings, read_holdings
from .grade.site import grade_each


def restore_objects(objects: list[bpy.types.Object]) -> Report:
    """Each object is restored, unchanged or skipped. It takes along what was draped with it."""
    put_helpers_away()
    followers = [each for some in followers_of(objects).values() for each in some]
    hierarchy = Hierarchy()
    children = [each for obj in objects for each in hierarchy.descendants(obj) if is_draped(each)]
    objects = list(dict.fromkeys([*objects, *filter(find_modifier, followers), *children]))
    reasons = {obj: why_no_modifier(obj) for obj in objects if find_modifier(obj)}
    with ExitStack() as undo, ModifierEdits() as edits:
        restored = {obj for obj, reason in reasons.items() if not reason and edits.remove(obj)}
        for holdings in _terrains_graded_to(set(objects)):
            leaving = holdings.things & set(objects)
            run_steps(grade_each({}, holdings.tiles, edits, undo, forgotten=leaving))
            restored |= leaving
    items = []
    for obj in objects:
        reason = reasons.get(obj, "")
        status = "skipped" if reason else "restored" if obj in restored else "unchanged"
        items.append(Item(obj.name, status, reason, None, None, None))
    return Report("restore", items)


def _terrains_graded_to(objects: set[bpy.types.Object]) -> list[Holdings]:
    """In this scene. A hidden one is taken for a backup, and left alone beside one that is seen."""
    terrains: list[Holdings] = []
    for tile in filter(is_graded, bpy.context.scene.objects):
        if not any(tile in each.tiles for each in terrains):
            terrains.append(read_holdings([tile]))
    seen = [each for each in terrains if any(tile.visible_get() for tile in each.tiles)]
    unseen = objects.difference(*(each.things for each in seen))
    return [each for each in terrains if each.things & (objects if each in seen else unseen)]
