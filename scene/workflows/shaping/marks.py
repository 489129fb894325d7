"""Which objects are draped or graded to: by their rule, or because they were before."""

from typing import NamedTuple

import bpy

from ....core import TerrainSnapError
from ....core.options import Value
from ....core.shaping.options import DRAPE_OFFSET, SHAPING, Grading
from ...read.props.grouping import buildings_in
from ...read.props.hierarchy import Hierarchy, is_grouping_empty
from ...read.things import followers_of
from ...settings.rules import PROPERTY, Rulebook, read_rule, ruling_collections
from ...write.modifier.nodes import POINTS
from ...write.modifier.records import Gradings, drape_record, is_draped
from ...write.modifier.stack import helper_of
from .drape import drape_groups, drapeable_children
from .grade.ownership import read_holdings


class Marks(NamedTuple):
    draped: dict[bpy.types.Object, float]  # with the offset
    graded: Gradings
    rigid: set[bpy.types.Object]  # those whose rule says that they are not shaped
    rest: list[bpy.types.Object]  # all that is left to be seated


def find_marks(objects: list[bpy.types.Object], terrain: list[bpy.types.Object]) -> Marks:
    """A rule wins over what was done before. The terrain itself is never marked."""
    recorded = read_holdings(terrain).gradings
    rules = _shaping_rules(objects)
    tiles = set(terrain)
    handles = _handles_of_draped_things(objects)
    marks = Marks({}, {}, set(), objects)
    for obj in objects:
        if not (obj in rules or obj in recorded or obj in handles or obj.modifiers) or obj in tiles:
            continue
        rule = rules.get(obj, {})
        shaping = rule.get(SHAPING.name)
        if shaping == "none":
            marks.rigid.add(obj)
        elif shaping == "drape":
            marks.draped[obj] = rule.get(DRAPE_OFFSET.name, DRAPE_OFFSET.default)
        elif shaping == "grade":
            marks.graded[obj] = Grading(
                **{key: rule[key] for key in Grading._fields if key in rule}
            )
        elif obj in recorded:
            marks.graded[obj] = recorded[obj]
        elif record := drape_record(handles.get(obj, obj)):
            marks.draped[obj] = record.offset
    return _with_dependants(marks) if marks.draped or marks.graded else marks


def _handles_of_draped_things(
    objects: list[bpy.types.Object],
) -> dict[bpy.types.Object, bpy.types.Object]:
    """The grouping empties whose things are all draped, each with one of those."""
    empties = list(filter(is_grouping_empty, objects))
    if not empties:
        return {}
    hierarchy = Hierarchy()
    things = {obj: drapeable_children(obj, hierarchy) for obj in empties}
    return {obj: own[0] for obj, own in things.items() if own and all(map(is_draped, own))}


def _with_dependants(marks: Marks) -> Marks:
    """A building's children are part of it, and what is arrayed along a curve goes with that."""
    hierarchy = Hierarchy()
    rulebook = Rulebook()
    draped = {obj: offset for obj, offset in marks.draped.items() if not rulebook.ignores(obj)}
    roots = hierarchy.topmost([obj for obj in marks.graded if not rulebook.ignores(obj)], set())
    graded = {
        building: marks.graded.get(building, marks.graded[root])
        for root in roots
        for building in buildings_in(root, hierarchy, rulebook)
    }
    # The modifier lays a road, so its children do not go with it.
    rigid = [obj for obj in graded if not helper_of(obj, POINTS)]
    children = {child for obj in rigid for child in hierarchy.descendants(obj)}
    groups = [*drape_groups(list(draped)).values(), *followers_of(list(graded)).values()]
    taken = children.union(draped, roots, graded, *groups)
    return Marks(draped, graded, marks.rigid, [obj for obj in marks.rest if obj not in taken])


def _sets_shaping(holder: bpy.types.ID) -> bool:
    stored = holder.get(PROPERTY)
    return hasattr(stored, "keys") and SHAPING.name in stored


def _shaping_rules(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, dict[str, Value]]:
    """The fields in force, for the objects whose own or inherited rule sets `shaping`."""
    scene = bpy.context.scene
    collections = filter(_sets_shaping, (scene.collection, *bpy.data.collections))
    inheriting = {obj for collection in collections for obj in collection.all_objects}
    ruled = [obj for obj in objects if obj in inheriting or _sets_shaping(obj)]
    rulers = ruling_collections() if ruled else {}
    rules = {}
    for obj in ruled:
        try:
            fields = [read_rule(obj), *map(read_rule, rulers.get(obj, ()))]
        except TerrainSnapError:
            continue  # seating skips it, and says what is wrong with the rule
        rules[obj] = {name: value for each in reversed(fields) for name, value in each.items()}
    return rules


def shaped_objects(terrain: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """All in the scene that is draped, or that the terrain is graded to."""
    scene = bpy.context.scene
    marks = find_marks(list(scene.objects), terrain)
    return [*marks.graded, *marks.draped]
