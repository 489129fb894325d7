"""Which of the add-on's modifiers no longer fit what they were made for."""

import bpy
from bpy.types import Object

from ...read.evaluation import evaluated
from ...write.modifier.records import recorded_count, recorded_gradings
from ...write.modifier.stack import find_modifier, is_from_newer_release
from ...write.modifier.staleness import has_stale_points, is_stale


def modifier_warnings(props: list[Object], terrain: list[Object]) -> list[str]:
    carriers = [obj for obj in {*props, *terrain} if obj.modifiers and find_modifier(obj)]
    if not carriers:
        return []
    with evaluated(carriers):
        stale = {obj for obj in carriers if is_stale(obj)}.union(outdated_tiles(terrain))
    return [
        f'The modifier of "{name}" is stale, as what it was made for has changed; run Snap again.'
        for name in sorted(obj.name for obj in stale)
    ] + [
        f'The modifier of "{name}" is from a newer Terrain Snap; update the add-on.'
        for name in sorted(obj.name for obj in carriers if is_from_newer_release(obj))
    ]


def outdated_tiles(terrain: list[Object]) -> list[Object]:
    """Graded tiles that have been edited since, or that hold the pad of something deleted."""
    graded = [obj for obj in terrain if recorded_count(obj) and obj.is_editable]
    if not graded:
        return []
    present = set(bpy.context.scene.objects)
    with evaluated(graded):
        return [
            obj
            for obj in graded
            if len(recorded_gradings([obj]).keys() & present) < recorded_count(obj)
            or has_stale_points(obj)
        ]
