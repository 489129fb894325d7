"""Importing a height table, and what the panel offers after an export."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from ..core.tables.formats import READABLE
from ..core.tables.options import HINTS
from ..core.tables.presets import PRESETS
from ..core.tables.result import numerals
from ..scene.settings.panel import chosen_terrain
from ..scene.settings.table_properties import table_option_values, with_table_options
from ..scene.workflows.table_import import import_table
from .base import TerrainOperator, why_not_object_mode
from .table_dialog import draw_options, section, settle_switches
from .table_export import LAST_EXPORT, TERRAIN_SNAP_OT_export_heights

_parsed = lru_cache(maxsize=1)(json.loads)


def last_export(context: Any) -> dict[str, Any]:
    """The last export's report as a dictionary; empty if there was none."""
    return _parsed(getattr(context.window_manager, LAST_EXPORT, "") or "{}")


def _select_only(context: Any, objects: list[Any]) -> None:
    layer = context.view_layer
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
        layer.objects.active = obj


# A hint describes one file, and would silently misplace the next if it were remembered.
@with_table_options(HINTS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_import_heights(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.import_heights"
    bl_label = "Import Height Table"
    bl_description = "Add a height table as terrain, in place and with the engine's own triangles"

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    filter_glob: bpy.props.StringProperty(
        default=";".join(f"*{suffix}" for suffix in READABLE), options={"HIDDEN"}
    )

    why_disabled = staticmethod(why_not_object_mode)

    def invoke(self, context: Any, event: Any) -> Any:
        settle_switches(self, HINTS)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Any) -> None:
        def some(layout: Any, *names: str) -> None:
            draw_options(layout, self, HINTS, *names)

        layout: Any = self.layout
        layout.label(text="A sidecar sets all of these", icon="INFO")
        some(layout, "preset")
        some(section(layout, "place", "Size"), "size", "spacing", "origin")
        some(section(layout, "range", "Heights"), "height_range", "height_scale", "no_data")
        encoding = ("sample_type", "byte_order", "first_sample", "diagonal", "decimal")
        some(section(layout, "decoding", "Encoding", closed=True), *encoding)

    def run(self, context: Any) -> None:
        obj, notes = import_table(self.filepath, table_option_values(self, HINTS))
        _select_only(context, [obj] if obj.visible_get() else [])
        if chosen_terrain(context.scene) is None:
            context.scene.terrain_snap.terrain_object = obj
        self.report({"INFO"}, f'Imported "{obj.name}", {len(obj.data.polygons):,} triangles')
        for note in reversed(notes):  # the status bar shows the last
            self.report({"WARNING"}, note)


class TERRAIN_SNAP_OT_copy_engine_numbers(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.copy_engine_numbers"
    bl_label = "Copy Engine Numbers"
    bl_description = "Copy the last export's numbers, in the form that the engine pastes"
    bl_options = set()

    field: bpy.props.StringProperty(
        description="The one value to copy; all of them if empty", options={"HIDDEN", "SKIP_SAVE"}
    )

    @staticmethod
    def why_disabled(context: Any) -> str:
        return "" if last_export(context).get("engine") else "Export a table with a preset first"

    def run(self, context: Any) -> None:
        text = clipboard_text(last_export(context), self.field)
        context.window_manager.clipboard = text
        self.report({"INFO"}, f"Copied {text}" if "\n" not in text else "Copied the numbers")


def clipboard_text(report: dict[str, Any], field: str) -> str:
    preset = PRESETS[report["preset"]]

    def pasteable(value: Any) -> str:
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
    def why_disabled(context: Any) -> str:
        if not last_export(context).get("items"):
            return "The last export found no props that would float or sink"
        return why_not_object_mode(context)

    def run(self, context: Any) -> None:
        names = {item["name"] for item in last_export(context)["items"]}
        found = [obj for obj in context.view_layer.objects if obj.name in names]
        _select_only(context, found)
        self.report({"INFO"}, f"Selected {len(found):,} of {len(names):,} props")


CLASSES = (
    TERRAIN_SNAP_OT_export_heights,
    TERRAIN_SNAP_OT_import_heights,
    TERRAIN_SNAP_OT_copy_engine_numbers,
    TERRAIN_SNAP_OT_select_engine_misfits,
)
