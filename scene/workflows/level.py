"""Snap and Check for a whole level: what is draped or graded to comes before the props."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import bpy
from bpy.types import Object

from ...core.report import GOOD_STATUSES, Item, Report
from ...core.steps import Steps, run_steps, stage
from ..read.props.prop_set import Task
from ..read.terrain.surface import read_terrain
from ..write.modifier.data import put_helpers_away
from ..write.modifier.records import is_draped
from ..write.modifier.stack import ModifierEdits, why_no_modifier
from .seating.check import check_props
from .seating.results import Result
from .seating.snap import snap_props
from .shaping.check import judge, long_thin_warnings, read_undersides
from .shaping.drape import drape_each
from .shaping.grade.ownership import read_holdings
from .shaping.grade.site import grade_each
from .shaping.grade.warnings import scatter_warnings
from .shaping.marks import Marks, find_marks
from .shaping.outdated import modifier_warnings, outdated_tiles

_NO_TERRAIN = "it is draped or graded to, which needs a terrain; pick one"
_SHARE_OF_SHAPING = 0.3  # of the progress bar, for grading and for draping


def snap_level(
    task: Task, dry_run: bool = False, seat: Callable[[Task], Steps[Result]] | None = None
) -> Steps[Result]:
    """Grades, drapes, and then seats the rest. An error, a cancel or a dry run takes it back."""
    seat = seat or partial(snap_props, dry_run=dry_run)
    put_helpers_away()
    marks = find_marks(task.objects, task.terrain or [])
    rest = replace(task, objects=marks.rest)
    if task.terrain is None:
        return _after(_without_terrain(marks), (yield from seat(rest)))
    shaped: list[Report] = []
    graded_at = _SHARE_OF_SHAPING * bool(marks.graded)
    draped_at = graded_at + _SHARE_OF_SHAPING * bool(marks.draped)
    with ExitStack() as undo, ModifierEdits() as edits:
        holdings = read_holdings(task.terrain)
        forgotten = holdings.own.keys() & {*marks.rigid, *marks.draped}
        if holdings.warnings:
            shaped.append(Report("", [], warnings=holdings.warnings))
        if marks.graded or forgotten or outdated_tiles(holdings):
            grading = grade_each(marks.graded, task.terrain, edits, undo, forgotten)
            shaped.append((yield from stage(grading, 0, graded_at)))
            # A road that has just been laid has left its children behind, to be seated.
            rest = replace(task, objects=find_marks(task.objects, task.terrain).rest)
            if not marks.graded:
                tiles = filter(edits.has_changed, holdings.tiles)
                shaped.append(_all_alike(list(tiles), "graded", "it had changed"))
        for obj in marks.rigid:
            if is_draped(obj) and not why_no_modifier(obj):
                edits.clear_points(obj)
        if marks.draped:
            draping = drape_each(marks.draped, task.terrain, edits, set(marks.rest))
            shaped.append((yield from stage(draping, graded_at, draped_at)))
        result = _after(shaped, (yield from stage(seat(rest), draped_at, 1)))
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


def reshape_moved(task: Task, moved: Result) -> Result:
    """After a slide: the pads and beds go along with their things, and paths are draped again."""
    marks = find_marks(task.objects, task.terrain or [])
    shaped = [*marks.graded, *marks.draped]
    if not (shaped and task.terrain):
        return moved
    report = run_steps(snap_level(replace(task, objects=shaped))).report
    places = {item.name: item for item in report.items}

    def amended(item: Item) -> Item:
        last = places.get(item.name, item)
        if last.status in GOOD_STATUSES:
            return item._replace(after=last.after)
        return item._replace(status=last.status, reason=last.reason)

    items = list(map(amended, moved.report.items))
    warnings = moved.report.warnings + report.warnings
    return Result(replace(moved.report, items=items, warnings=warnings), moved.owners)


def check_level(task: Task) -> Steps[Result]:
    """Also warns of stale modifiers, and of roads that are taken for rigid props."""
    put_helpers_away()
    terrain = task.terrain or []
    marks = find_marks(task.objects, terrain)
    result = yield from check_props(replace(task, objects=marks.rest))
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
    if outdated_tiles(read_holdings(terrain)):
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
