"""Snap and Check for a whole level: what is draped or graded to comes before the props."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import bpy
from bpy.types import Object

from ...core.report import Item, Report
from ..read.props.prop_set import Task
from ..read.terrain.surface import read_terrain
from ..write.modifier.records import is_draped, recorded_gradings
from ..write.modifier.stack import ModifierEdits, why_no_modifier
from .seating.check import check_props
from .seating.results import Result
from .seating.snap import snap_props
from .shaping.check import judge, long_thin_warnings, read_undersides
from .shaping.drape import drape_each
from .shaping.grade import grade_each
from .shaping.grade_warnings import scatter_warnings
from .shaping.marks import Marks, find_marks
from .shaping.staleness import modifier_warnings, outdated_tiles

_NO_TERRAIN = "it is draped or graded to, which needs a terrain; pick one"


def snap_level(
    task: Task, dry_run: bool = False, seat: Callable[[Task], Result] | None = None
) -> Result:
    """Grades, drapes, and then seats the rest. An error or a dry run takes all of it back."""
    seat = seat or partial(snap_props, dry_run=dry_run)
    marks = find_marks(task.objects, task.terrain or [])
    rest = replace(task, objects=marks.rest)
    if task.terrain is None:
        return _after(_without_terrain(marks), seat(rest))
    shaped: list[Report] = []
    with ExitStack() as undo, ModifierEdits() as edits:
        forgotten = recorded_gradings(task.terrain).keys() & {*marks.rigid, *marks.draped}
        if marks.graded or forgotten or outdated_tiles(task.terrain):
            shaped.append(grade_each(marks.graded, task.terrain, edits, undo, forgotten))
            # A road that has just been laid has left its children behind, to be seated.
            rest = replace(task, objects=find_marks(task.objects, task.terrain).rest)
            if not marks.graded:
                tiles = filter(edits.has_changed, task.terrain)
                shaped.append(_all_alike(list(tiles), "graded", "it had changed"))
        for obj in marks.rigid:
            if is_draped(obj) and not why_no_modifier(obj):
                edits.clear_points(obj)
        if marks.draped:
            shaped.append(drape_each(marks.draped, task.terrain, edits, set(marks.rest)))
        result = _after(shaped, seat(rest))
        if marks.graded:
            seated = {
                obj
                for item, obj in zip(result.report.items, result.owners, strict=True)
                if item.name != obj.name
            }
            result.report.warnings.extend(
                scatter_warnings([obj for obj in task.terrain if obj not in seated])
            )
        if dry_run:
            edits.take_back()
        else:
            undo.pop_all()
    return result


def check_level(task: Task) -> Result:
    """Also warns of stale modifiers, and of roads that are taken for rigid props."""
    terrain = task.terrain or []
    marks = find_marks(task.objects, terrain)
    result = check_props(replace(task, objects=marks.rest))
    passed_over = marks.rigid.union(terrain)
    rigid = [obj for obj in dict.fromkeys(result.owners) if obj not in passed_over]
    warnings = modifier_warnings(marks.rest, terrain) + long_thin_warnings(rigid)
    result = Result(
        replace(result.report, warnings=result.report.warnings + warnings), result.owners
    )
    if task.terrain is None or not (marks.draped or marks.graded):
        return _after(_without_terrain(marks), result)
    ground = read_terrain(terrain, set(marks.rest)).geometry
    items = [judge(each, ground, task.settings.tolerance) for each in read_undersides(marks)]
    if outdated_tiles(terrain):
        items = [_with_cause(item) for item in items]
    return _after([Report("check", items)], result)


def _with_cause(item: Item) -> Item:
    is_off = item.status in ("buried", "floating")
    return item._replace(reason=f"{item.reason} (the grading is stale)") if is_off else item


def with_owners(report: Report) -> Result:
    """For a report whose items are all whole objects of the scene."""
    if not report.items:
        return Result(report, [])
    # Where names clash, a local object wins over a linked one.
    by_name = {obj.name: obj for obj in sorted(bpy.data.objects, key=lambda obj: not obj.library)}
    return Result(report, [by_name[item.name] for item in report.items])


def _after(shaped: list[Report], seated: Result) -> Result:
    if not shaped:
        return seated
    first = with_owners(Report("", [item for report in shaped for item in report.items]))
    warnings = [warning for report in (*shaped, seated.report) for warning in report.warnings]
    items = first.report.items + seated.report.items
    report = replace(seated.report, items=items, warnings=list(dict.fromkeys(warnings)))
    return Result(report, first.owners + seated.owners)


def _all_alike(objects: list[Object], status: str, reason: str) -> Report:
    return Report("", [Item(obj.name, status, reason, None, None, None) for obj in objects])


def _without_terrain(marks: Marks) -> list[Report]:
    marked = [*marks.graded, *marks.draped]
    return [_all_alike(marked, "skipped", _NO_TERRAIN)] if marked else []
