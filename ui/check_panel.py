"""The Check subpanel and its list of findings."""

from typing import Literal

import bpy
from bpy.types import Context, UILayout

from ..operators.findings import MEASURED, TerrainSnapFinding, TerrainSnapFindings
from ..operators.option_layout import split_column
from ..operators.session import session_of
from .main_panel import Subpanel
from .wording import draw_sentence, length_text

_ICONS: dict[str, Literal["TRIA_UP", "TRIA_DOWN", "QUESTION", "LOCKED", "ERROR"]] = {
    "floating": "TRIA_UP",
    "buried": "TRIA_DOWN",
    "missed": "QUESTION",
    "skipped": "LOCKED",
}


class TERRAIN_SNAP_UL_findings(bpy.types.UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        _findings: TerrainSnapFindings,
        finding: TerrainSnapFinding,
        _icon: int,
        _active_data: TerrainSnapFindings,
        _active_property: str,
    ) -> None:
        layout.label(text=finding.name, icon=_ICONS.get(finding.status, "ERROR"), translate=False)
        verdict = layout.row()
        verdict.alignment = "RIGHT"
        if finding.status in MEASURED and finding.distance:
            verdict.label(text=length_text(context.scene, finding.distance))
        else:
            verdict.label(text="off the map" if finding.status == "missed" else finding.status)


class TERRAIN_SNAP_PT_check(Subpanel, bpy.types.Panel):
    bl_label = "Check"

    def draw(self, context: Context) -> None:
        layout = self.layout
        findings = session_of(context).findings
        buttons = layout.row(align=True)
        buttons.operator("terrain_snap.check", text="Check All").scope = "ALL"
        buttons.operator("terrain_snap.check", text="Selected").scope = "SELECTED"
        split_column(layout).prop(context.scene.terrain_snap, "tolerance")
        if not findings.are_of(context.scene):
            return
        if findings.summary:
            icon = "ERROR" if findings.entries else "CHECKMARK"
            draw_sentence(layout, context, findings.summary, icon)
        if not findings.entries:
            return
        layout.template_list(
            "TERRAIN_SNAP_UL_findings", "", findings, "entries", findings, "active", rows=5
        )
        if 0 <= findings.active < len(findings.entries):
            draw_sentence(layout, context, _explanation(context, findings.entries[findings.active]))
        if findings.outdated:
            draw_sentence(layout, context, "This list is from before an undo", "INFO")
        buttons = layout.column(align=True)
        buttons.operator("terrain_snap.fix_findings", text="Fix All", icon="SNAP_ON")
        accepts = buttons.row(align=True)
        one = accepts.row(align=True)
        one.enabled = findings.active >= 0
        one.operator("terrain_snap.accept_findings", text="Accept").scope = "ACTIVE"
        accepts.operator("terrain_snap.accept_findings", text="Accept All").scope = "ALL"


def _explanation(context: Context, finding: TerrainSnapFinding) -> str:
    if finding.status in MEASURED and finding.distance:
        return f"{finding.status.capitalize()} by {length_text(context.scene, finding.distance)}"
    return finding.reason[:1].upper() + finding.reason[1:]
