"""Drape and grade as Snap and Check take them in: before the props, and apart from them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import bpy

from ...core.report import Item, Report
from ...core.surfaces.geometry import Geometry
from ..read.evaluation import evaluated
from ..write.modifier import ModifierEdits, find_modifier, is_from_newer_release
from ..write.modifier_records import recorded_count, recorded_gradings
from ..write.modifier_staleness import has_stale_points, is_stale
from .drape import drape_each
from .grade import grade_each
from .shaping_check import judge, long_thin_warnings, read_undersides
from .shaping_marks import Marks, find_marks

_NO_TERRAIN = "it is draped or graded to, which needs a terrain; pick one"

AnyReport = TypeVar("AnyReport", bound=Report)


class Shaped(NamedTuple):
    rest: list[bpy.types.Object]  # the props, which are still to be seated or checked
    items: list[Item]
    warnings: list[str]

    def added_to(self, report: AnyReport) -> AnyReport:
        if not (self.items or self.warnings):
            return report
        items = [*self.items, *report.items]
        return replace(report, items=items, warnings=[*self.warnings, *report.warnings])


@contextmanager
def shaped(
    objects: list[bpy.types.Object], terrain: list[bpy.types.Object], dry_run: bool = False
) -> Iterator[Shaped]:
    """Grades and then drapes those that are marked so. Read the terrain inside the block.

    A dry run, or an exception in the block, takes all of it back. `terrain` is empty with none.
    """
    marks = find_marks(objects, terrain)
    if not terrain:
        yield _without_terrain(marks)
        return
    items: list[Item] = []
    warnings: list[str] = []
    with ExitStack() as undo, ModifierEdits() as edits:
        if marks.graded or _outdated_tiles(terrain):
            graded = grade_each(marks.graded, terrain, edits, undo)
            tiles = [] if marks.graded else [obj for obj in terrain if edits.has_changed(obj)]
            items += graded.items + [
                Item(obj.name, "graded", "", None, None, None) for obj in tiles
            ]
            warnings += graded.warnings
        if marks.draped:
            draped = drape_each(marks.draped, terrain, edits)
            items += draped.items
            warnings += draped.warnings
        yield Shaped(marks.rest, items, warnings)
        if dry_run:
            edits.take_back()
        else:
            undo.pop_all()


def check_shaping(
    objects: list[bpy.types.Object],
    terrain: list[bpy.types.Object],
    ground: Geometry,
    tolerance: float,
) -> Shaped:
    """Measures those that are marked, and warns of stale modifiers and of rigid roads."""
    marks = find_marks(objects, terrain)
    if terrain:
        items = [judge(each, ground, tolerance) for each in read_undersides(marks)]
    else:
        items = _without_terrain(marks).items
    unmarked = [obj for obj in marks.rest if obj not in marks.rigid and obj not in terrain]
    outdated = _outdated_tiles(terrain)
    carriers = [obj for obj in {*marks.rest, *terrain} if obj.modifiers and find_modifier(obj)]
    with evaluated(carriers):
        stale = {obj for obj in carriers if is_stale(obj)}.union(outdated)
    warnings = [
        f'The modifier of "{name}" is stale, as what it was made for has changed; run Snap again.'
        for name in sorted(obj.name for obj in stale)
    ]
    warnings += [
        f'The modifier of "{name}" is from a newer Terrain Snap; update the add-on.'
        for name in sorted(obj.name for obj in carriers if is_from_newer_release(obj))
    ]
    return Shaped(marks.rest, items, warnings + long_thin_warnings(unmarked))


def _without_terrain(marks: Marks) -> Shaped:
    marked = [*marks.graded, *marks.draped]
    items = [Item(obj.name, "skipped", _NO_TERRAIN, None, None, None) for obj in marked]
    return Shaped(marks.rest, items, [])


def _outdated_tiles(terrain: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """Graded tiles that have been edited since, or that hold the pad of something deleted."""
    scene: Any = bpy.context.scene
    graded = [obj for obj in terrain if recorded_count(obj) and obj.is_editable]
    if not graded:
        return []
    present = set(scene.objects)
    with evaluated(graded):
        return [
            obj
            for obj in graded
            if len(recorded_gradings([obj]).keys() & present) < recorded_count(obj)
            or has_stale_points(obj)
        ]
