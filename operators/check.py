"""Check, and acting on what it finds."""

from dataclasses import replace

import bpy
from bpy.types import Context, Object

from ..core import TerrainSnapError
from ..core.report import GOOD_STATUSES
from ..core.seating.settings import CHECK_OPTIONS, SNAP_OPTIONS, Settings
from ..core.steps import Steps, run_steps
from ..scene.read.objects import as_terrain
from ..scene.read.props.prop_set import Task
from ..scene.read.props.surroundings import without_sky
from ..scene.read.terrain.scatter import has_nodes, has_particles, scatter_choice
from ..scene.settings.panel import AUTO, chosen_terrain, metres_per_unit, panel_settings, under_auto
from ..scene.settings.properties import copy_options, option_values, with_options
from ..scene.settings.rules import Rulebook
from ..scene.workflows.level import check_level, snap_level
from ..scene.workflows.seating.pin import accept_props
from ..scene.workflows.seating.results import Result
from .base import (
    NO_PROPS,
    SUPPORTS,
    TerrainOperator,
    selected_props,
    viewport_task,
    why_not_object_mode,
    without_terrain,
)
from .long_work import LongOperator
from .session import session_of
from .snap import selected_scatters
from .viewport import frame_point, frame_selected

_INSTANCE_VIEW = 12  # metres from an instance that is shown


def _all_props(context: Context, settings: Settings) -> list[Object]:
    """With the terrain's own scatter, where that is no ground."""
    if not chosen_terrain(context.scene) and settings.contact != "auto":
        raise TerrainSnapError(
            "Check All cannot tell props from ground; pick a terrain, or turn Auto on."
        )
    rulebook = Rulebook()
    tiles = as_terrain(chosen_terrain(context.scene) or [])
    scatters = [
        obj
        for obj in tiles
        if has_particles(obj) or (has_nodes(obj) and scatter_choice(obj, rulebook) == "ignore")
    ]
    return [*without_terrain(without_sky(context.selectable_objects), context.scene), *scatters]


def _task(context: Context, props: list[Object], settings: Settings) -> Task:
    findings = session_of(context).findings
    return replace(
        viewport_task(context, props, settings, findings.supports),
        finds_scatters=findings.everything,
    )


def _as_checked(context: Context) -> Settings:
    findings = session_of(context).findings
    settings = Settings.checked(option_values(findings, CHECK_OPTIONS))
    return under_auto(settings) if findings.auto else settings


def _objects_with(ids: set[int], context: Context) -> list[Object]:
    return [obj for obj in context.scene.objects if obj.session_uid in ids]


@with_options((*CHECK_OPTIONS, SUPPORTS, AUTO), options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_check(LongOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.check"
    bl_label = "Check Props"
    bl_description = "List the props that are floating, buried or off the map, and change nothing"
    bl_options = {"BLOCKING"}
    why_disabled = staticmethod(why_not_object_mode)

    scope: bpy.props.EnumProperty(
        name="Scope",
        description="Which props to check",
        items=[
            ("SELECTED", "Selected", "The selected objects"),
            ("ALL", "All", "All that can be selected, except lights and cameras with no rule"),
        ],
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Context) -> Steps[None]:
        settings = self.settled_options(context, CHECK_OPTIONS)
        everything = self.scope == "ALL"
        if everything:
            props = _all_props(context, settings)
        else:
            props = selected_props(context) + selected_scatters(context, settings)
        if not props:
            raise TerrainSnapError(
                "There are no props to check; add or unhide some." if everything else f"{NO_PROPS}."
            )
        task = viewport_task(context, props, settings, self.supports)
        result = yield from check_level(replace(task, finds_scatters=everything))
        findings = session_of(context).findings
        copy_options(self, findings, (*CHECK_OPTIONS, SUPPORTS, AUTO))
        findings.everything = everything
        findings.replace(context.scene, result, props)
        self.announce(result.report)


class TERRAIN_SNAP_OT_fix_findings(LongOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.fix_findings"
    bl_label = "Fix All Findings"
    bl_description = "Snap the props that Check found floating or buried, and check again"

    @staticmethod
    def why_disabled(context: Context) -> str:
        findings = session_of(context).findings
        if findings.fixable and findings.are_of(context.scene):
            return why_not_object_mode(context)
        return "No floating or buried props are listed; run Check to find them"

    def steps(self, context: Context) -> Steps[None]:
        findings = session_of(context).findings
        checked = _objects_with(findings.checked_ids(), context)
        if not checked:
            raise TerrainSnapError("The props that were checked are gone; run Check again.")
        panel = panel_settings(context.scene, SNAP_OPTIONS)
        as_checked = _as_checked(context)
        options = {each.name: getattr(as_checked, each.name) for each in CHECK_OPTIONS}
        settings = replace(
            under_auto(panel) if findings.auto else panel, random_heading=False, **options
        )
        ids = findings.fixable_ids()
        rulebook = Rulebook(settings)
        # What is stacked on a wrong prop goes with it.
        wrong = [
            obj
            for obj in _objects_with(ids | findings.checked_ids(), context)
            if obj.session_uid in ids or rulebook.readable_settings_for(obj).stack
        ]
        report, owners = yield from snap_level(_task(context, wrong, settings))
        # In one go, as a cancel could no longer take the snap back.
        again = run_steps(check_level(_task(context, checked, as_checked)))
        findings.replace(context.scene, again, checked)
        # So that the list says why.
        refused = [
            obj
            for item, obj in zip(report.items, owners, strict=True)
            if item.status not in GOOD_STATUSES
        ]
        if refused:
            findings.revise(context.scene, Result(replace(report, items=report.problems), refused))
        self.announce(report)


class TERRAIN_SNAP_OT_accept_findings(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.accept_findings"
    bl_label = "Accept Findings"
    bl_description = "Pin props where they are, such as pickups that hover on purpose"

    scope: bpy.props.EnumProperty(
        name="Scope",
        description="Which findings to accept",
        items=[
            ("ALL", "All", "All that Check has listed"),
            ("ACTIVE", "Highlighted", "The one that is highlighted in the list"),
        ],
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @staticmethod
    def why_disabled(context: Context) -> str:
        findings = session_of(context).findings
        if findings.entries and findings.are_of(context.scene):
            return why_not_object_mode(context)
        return "No findings are listed; run Check first"

    def run(self, context: Context) -> None:
        findings = session_of(context).findings
        chosen = list(findings.entries)
        ids = findings.fixable_ids()
        if self.scope == "ACTIVE":
            if not 0 <= findings.active < len(chosen):
                raise TerrainSnapError("No finding is highlighted; click one in the list.")
            chosen = [chosen[findings.active]]
            ids = set()
        inner = {each.object_id for each in chosen if each.is_inner}
        props = _objects_with((ids | {each.object_id for each in chosen}) - inner, context)
        if not props:
            raise TerrainSnapError(
                "Only whole objects that are still there can be pinned; "
                "to leave a scatter as it is, give it the Fixed rule."
            )
        task = replace(_task(context, props, _as_checked(context)), finds_scatters=False)
        result = accept_props(task)
        findings.revise(context.scene, result)
        if not findings.entries:
            findings.summary = "All findings are accepted"
        self.announce(result.report)


class TERRAIN_SNAP_OT_show_finding(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.show_finding"
    bl_label = "Show Finding"
    bl_description = "Select and frame the prop that is highlighted in the Check panel"
    bl_options = {"UNDO"}

    @staticmethod
    def why_disabled(context: Context) -> str:
        findings = session_of(context).findings
        if findings.are_of(context.scene) and 0 <= findings.active < len(findings.entries):
            return why_not_object_mode(context)
        return "No finding is highlighted; run Check, and click one in the list"

    def run(self, context: Context) -> None:
        findings = session_of(context).findings
        finding = findings.entries[findings.active]
        found = _objects_with({finding.object_id}, context)
        if not found or not found[0].visible_get() or found[0].hide_select:
            # As an error it would be raised in the list's callback, and print a traceback.
            self.report({"WARNING"}, f'"{finding.name}" is deleted, hidden or not selectable')
            return
        for obj in context.selected_objects:
            obj.select_set(False)
        found[0].select_set(True)
        context.view_layer.objects.active = found[0]
        if finding.is_inner:
            frame_point(context, finding.place, _INSTANCE_VIEW / metres_per_unit(context.scene))
        else:
            frame_selected(context)
