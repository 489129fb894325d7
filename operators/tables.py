"""What the panel offers after an export."""

import json
from functools import lru_cache
from pathlib import Path

import bpy
from bpy.types import Context

from ..core.options import Value
from ..core.tables.engines.presets import PRESETS
from ..core.tables.export.result import numerals
from .base import TerrainOperator, why_not_object_mode
from .table_export import LAST_EXPORT, TERRAIN_SNAP_OT_export_heights
from .viewport import select_only

ShownReport = dict[str, Value]  # an ExportReport's `to_dict`, with only the props that are wrong

_parsed = lru_cache(maxsize=1)(json.loads)


def last_export(context: Context) -> ShownReport:
    """The last export's report as a dictionary; empty if there was none."""
    return _parsed(getattr(context.window_manager, LAST_EXPORT, "") or "{}")


class TERRAIN_SNAP_OT_copy_engine_numbers(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.copy_engine_numbers"
    bl_label = "Copy Engine Numbers"
    bl_description = "Copy the last export's numbers, in the form that the engine pastes"
    bl_options = set()

    field: bpy.props.StringProperty(
        description="The one value to copy; all of them if empty", options={"HIDDEN", "SKIP_SAVE"}
    )

    @staticmethod
    def why_disabled(context: Context) -> str:
        return "" if last_export(context).get("engine") else "Export a table with a preset first"

    def run(self, context: Context) -> None:
        text = clipboard_text(last_export(context), self.field)
        context.window_manager.clipboard = text
        self.report({"INFO"}, f"Copied {text}" if "\n" not in text else "Copied the numbers")


def clipboard_text(report: ShownReport, field: str) -> str:
    preset = PRESETS[report["preset"]]

    def pasteable(value: float | list[float]) -> str:
        texts = numerals(value)
        return preset.vector.format(*texts) if len(texts) == 3 else preset.separator.join(texts)

    if field in report["engine"]:
        return pasteable(report["engine"][field])
    lines = []
    for table in report["tables"]:
        lines.append(Path(table["path"]).name)
        lines += [f"{name}: {pasteable(value)}" for name, value in table["engine"].items()]
    return "\n".join(lines)


class TERRAIN_SNAP_OT_select_engine_misfits(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.select_engine_misfits"
    bl_label = "Select Engine Misfits"
    bl_description = "Select the props that would float or sink on the last exported table"

    @staticmethod
    def why_disabled(context: Context) -> str:
        if not last_export(context).get("items"):
            return "The last export found no props that would float or sink"
        return why_not_object_mode(context)

    def run(self, context: Context) -> None:
        names = {item["name"] for item in last_export(context)["items"]}
        found = [obj for obj in context.view_layer.objects if obj.name in names]
        select_only(context, found)
        self.report({"INFO"}, f"Selected {len(found):,} of {len(names):,} props")


CLASSES = (
    TERRAIN_SNAP_OT_export_heights,
    TERRAIN_SNAP_OT_copy_engine_numbers,
    TERRAIN_SNAP_OT_select_engine_misfits,
)
