"""The Heightmap panel, and the entries in File > Export and File > Import."""

from pathlib import Path

import bpy
from bpy.types import Context, Menu, Scene, UILayout

from ..core.report import describe_counts
from ..core.tables.engines.presets import PRESETS
from ..operators.table_export import TERRAIN_SNAP_OT_export_heights
from ..operators.table_import import TERRAIN_SNAP_OT_import_heights
from ..operators.tables import (
    ShownReport,
    TERRAIN_SNAP_OT_copy_engine_numbers,
    TERRAIN_SNAP_OT_select_engine_misfits,
    last_export,
)
from .main_panel import Subpanel
from .wording import draw_sentence, length_text

_MOST_LISTED = 5


class TERRAIN_SNAP_PT_table(Subpanel, bpy.types.Panel):
    bl_label = "Heightmap"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator(TERRAIN_SNAP_OT_export_heights.bl_idname, text="Export", icon="EXPORT")
        row.operator(TERRAIN_SNAP_OT_import_heights.bl_idname, text="Import", icon="IMPORT")
        report = last_export(context)
        if not report:
            return
        _draw_match(layout.column(align=True), report, context.scene)
        if report["engine"]:
            _draw_numbers(layout.box(), report)
        if report["counts"]:
            _draw_props(layout.column(align=True), report)
        for warning in report["warnings"]:
            draw_sentence(layout, context, warning, "ERROR")


def _draw_match(layout: UILayout, report: ShownReport, scene: Scene) -> None:
    match = report["match"]
    tiles = len(report["tables"])
    layout.label(text=Path(report["path"]).name, icon="FILE")
    size = "{} × {}".format(*report["resolution"])
    for name, value in (
        ("Samples", size if tiles == 1 else f"{tiles} of {size}"),
        ("Worst Gap", length_text(scene, match["worst"])),
        ("At", length_text(scene, *match["where"][:2])),
        ("RMS Gap", length_text(scene, match["rms"])),
        *([("Placements", f"{report['placements']:,}")] if report["placements"] else []),
    ):
        row = layout.split(factor=0.4)
        row.label(text=name)
        row.label(text=value)


def _draw_numbers(layout: UILayout, report: ShownReport) -> None:
    header = layout.row()
    header.label(text=PRESETS[report["preset"]].label)
    header.operator(TERRAIN_SNAP_OT_copy_engine_numbers.bl_idname, text="Copy All")
    if any(table["engine"] != report["engine"] for table in report["tables"]):
        layout.label(text="First tile; Copy All has the rest")
    for name, value in report["engine"].items():
        column = layout.column(align=True)
        row = column.row()
        row.label(text=name, translate=False)
        row.operator(
            TERRAIN_SNAP_OT_copy_engine_numbers.bl_idname, text="", icon="COPYDOWN"
        ).field = name
        numbers = value if isinstance(value, list) else [value]
        column.label(text="   " + ", ".join(f"{number:.7g}" for number in numbers))


def _draw_props(layout: UILayout, report: ShownReport) -> None:
    problems = report["items"]
    layout.label(text=describe_counts(report["counts"]), icon="ERROR" if problems else "CHECKMARK")
    for item in problems[:_MOST_LISTED]:
        layout.label(text=f"{item['name']}: {item['status']}", icon="BLANK1", translate=False)
    if problems:
        layout.operator(TERRAIN_SNAP_OT_select_engine_misfits.bl_idname, text="Select Them")


def export_menu(self: Menu, context: Context) -> None:
    self.layout.operator(
        TERRAIN_SNAP_OT_export_heights.bl_idname, text="Heightmap (.png, .r16, .exr, ...)"
    )


def import_menu(self: Menu, context: Context) -> None:
    self.layout.operator(
        TERRAIN_SNAP_OT_import_heights.bl_idname, text="Heightmap (.png, .r16, .tif, ...)"
    )
