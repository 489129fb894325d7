"""The Height Table panel, and the entries in File > Export and File > Import."""

import textwrap
from pathlib import Path
from typing import Any

import bpy

from ..core.report import describe_counts
from ..core.tables.presets import PRESETS
from ..operators.table_export import LAST_EXPORT, ExportHeights
from ..operators.tables import CopyEngineNumbers, ImportHeights, SelectEngineMisfits, last_export

_PIXELS_PER_LETTER = 6.8
_MOST_LISTED = 5


class HeightTablePanel(bpy.types.Panel):
    bl_idname = "TERRAIN_SNAP_PT_table"
    bl_parent_id = "TERRAIN_SNAP_PT_main"
    bl_label = "Height Table"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Terrain"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row(align=True)
        row.operator(ExportHeights.bl_idname, text="Export", icon="EXPORT")
        row.operator(ImportHeights.bl_idname, text="Import", icon="IMPORT")
        report = last_export(context)
        if not report:
            return
        _draw_match(layout.column(align=True), report, context.scene.unit_settings)
        if report["engine"]:
            _draw_numbers(layout.box(), report)
        if report["counts"]:
            _draw_props(layout.column(align=True), report)
        scale = context.preferences.system.ui_scale or 1
        letters = max(16, int((context.region.width / scale - 60) / _PIXELS_PER_LETTER))
        for warning in report["warnings"]:
            column = layout.column(align=True)
            column.scale_y = 0.8
            for number, line in enumerate(textwrap.wrap(warning, letters)):
                column.label(text=line, icon="BLANK1" if number else "ERROR")


def _draw_match(layout: Any, report: dict[str, Any], units: Any) -> None:
    def length(value: float) -> str:
        if units.system == "NONE":
            return f"{value:.3g}"
        metres = value * units.scale_length
        return str(bpy.utils.units.to_string(units.system, "LENGTH", metres, precision=3))

    match, tiles = report["match"], len(report["tables"])
    layout.label(text=Path(report["path"]).name, icon="FILE")
    size = "{} × {}".format(*report["resolution"])
    for name, value in (
        ("Samples", size if tiles == 1 else f"{tiles} of {size}"),
        ("Worst Gap", length(match["worst"])),
        ("At X, Y", "{:.1f}, {:.1f}".format(*match["where"])),
        ("RMS Gap", length(match["rms"])),
    ):
        row = layout.split(factor=0.4)
        row.label(text=name)
        row.label(text=value)


def _draw_numbers(layout: Any, report: dict[str, Any]) -> None:
    header = layout.row()
    header.label(text=PRESETS[report["preset"]].label)
    header.operator(CopyEngineNumbers.bl_idname, text="Copy All")
    if any(table["engine"] != report["engine"] for table in report["tables"]):
        layout.label(text="First tile; Copy All has the rest")
    for name, value in report["engine"].items():
        column = layout.column(align=True)
        row = column.row()
        row.label(text=name, translate=False)
        row.operator(CopyEngineNumbers.bl_idname, text="", icon="COPYDOWN").field = name
        numbers = value if isinstance(value, list) else [value]
        column.label(text="   " + ", ".join(f"{number:.7g}" for number in numbers))


def _draw_props(layout: Any, report: dict[str, Any]) -> None:
    problems = report["items"]
    layout.label(text=describe_counts(report["counts"]), icon="ERROR" if problems else "CHECKMARK")
    for item in problems[:_MOST_LISTED]:
        layout.label(text=f"{item['name']}: {item['status']}", icon="BLANK1", translate=False)
    if problems:
        layout.operator(SelectEngineMisfits.bl_idname, icon="RESTRICT_SELECT_OFF")


def export_menu(self: Any, context: Any) -> None:
    self.layout.operator(ExportHeights.bl_idname, text="Height Table (.png, .r16, .exr, ...)")


def import_menu(self: Any, context: Any) -> None:
    self.layout.operator(ImportHeights.bl_idname, text="Height Table (.png, .r16, .asc, ...)")


def register() -> None:
    """The last export's report lives with the window manager, so no .blend restores it."""
    props: Any = bpy.props
    setattr(bpy.types.WindowManager, LAST_EXPORT, props.StringProperty(options={"HIDDEN"}))


def unregister() -> None:
    delattr(bpy.types.WindowManager, LAST_EXPORT)


CLASSES = (HeightTablePanel,)
