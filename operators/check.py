"""Check, and acting on what it finds."""

from typing import Any

import bpy

from .. import api
from ..core import TerrainSnapError
from ..core.seating.settings import CHECK_OPTIONS, RULE_OPTIONS
from ..scene.settings.panel import require_terrain
from ..scene.settings.properties import option_values, with_options
from ..scene.settings.rules import ruled_objects
from .base import (
    NO_PROPS,
    TerrainOperator,
    selected_props,
    why_no_terrain,
    why_not_object_mode,
    without_terrain,
)
from .session import FIXABLE, session_of
from .viewport import frame_selected

_NOT_PROPS = {"CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER"}


def _all_props(context: Any) -> list[Any]:
    """The sun and the camera are meant to be in the air, unless a rule says otherwise."""
    ruled = set(ruled_objects())
    props = (
        obj for obj in context.selectable_objects if obj.type not in _NOT_PROPS or obj in ruled
    )
    return list(without_terrain(props, context.scene))


def _objects_with(ids: set[int], context: Any) -> list[Any]:
    return [obj for obj in context.scene.objects if obj.session_uid in ids]


def _check(context: Any, props: list[Any], options: dict[str, Any]) -> api.Report:
    report = api.check(props, require_terrain(context.scene), **options)
    session_of(context).findings.replace(report, props)
    return report


@with_options(CHECK_OPTIONS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_check(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.check"
    bl_label = "Check Props"
    bl_description = "List the props that are floating, buried or off the map, and change nothing"
    bl_options: Any = set()
    why_disabled = staticmethod(why_no_terrain)

    scope: bpy.props.EnumProperty(
        name="Scope",
        description="Which props to check",
        items=[
            ("SELECTED", "Selected", "The selected objects"),
            ("ALL", "All", "All that can be selected, except lights and cameras with no rule"),
        ],
        options={"SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        everything = self.scope == "ALL"
        props = _all_props(context) if everything else selected_props(context)
        if not props:
            raise TerrainSnapError(
                "There are no props to check; add or unhide some." if everything else f"{NO_PROPS}."
            )
        self.settled_options(context, CHECK_OPTIONS)
        report = _check(context, props, option_values(self, CHECK_OPTIONS))
        for option in CHECK_OPTIONS:
            setattr(session_of(context).findings, option.name, getattr(self, option.name))
        self.announce(report)


class TERRAIN_SNAP_OT_fix_findings(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.fix_findings"
    bl_label = "Fix All Findings"
    bl_description = "Snap the props that Check found floating or buried, and check again"

    @staticmethod
    def why_disabled(context: Any) -> str:
        if session_of(context).findings.fixable:
            return why_no_terrain(context)
        return "No floating or buried props are listed; run Check to find them"

    def run(self, context: Any) -> None:
        findings = session_of(context).findings
        checked = _objects_with(findings.checked_ids(), context)
        if not checked:
            raise TerrainSnapError("The props that were checked are gone; run Check again.")
        ids = {each.object_id for each in findings.entries if each.status in FIXABLE}
        # In a stack, the props that are right carry the ones that are wrong.
        wrong = checked if findings.stack else [obj for obj in checked if obj.session_uid in ids]
        report = api.snap(
            wrong,
            require_terrain(context.scene),
            shift_keyframes=context.scene.terrain_snap.shift_keyframes,
            **option_values(findings, RULE_OPTIONS),
        )
        _check(context, checked, option_values(findings, CHECK_OPTIONS))
        if refused := {item.name for item in report.problems}:  # so that the list says why
            remaining = api.Report(report.action, report.problems)
            findings.revise(remaining, [obj for obj in wrong if obj.name in refused])
        self.announce(report)


class TERRAIN_SNAP_OT_show_finding(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.show_finding"
    bl_label = "Show Finding"
    bl_description = "Select and frame the prop that is highlighted in the Check panel"
    bl_options: Any = {"UNDO"}

    @staticmethod
    def why_disabled(context: Any) -> str:
        findings = session_of(context).findings
        if 0 <= findings.active < len(findings.entries):
            return why_not_object_mode(context)
        return "No finding is highlighted; run Check, and click one in the list"

    def run(self, context: Any) -> None:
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
        frame_selected(context)
