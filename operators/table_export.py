"""File > Export > Height Table."""

import json
import os
import threading
from pathlib import Path
from typing import Any

import bpy

from ..core import TerrainSnapError
from ..core.seating.settings import EXPORTED_PROP_OPTIONS
from ..core.tables.formats import BY_SUFFIX, FORMATS
from ..core.tables.options import EXPORT_OPTIONS, PRESET
from ..core.tables.presets import PRESETS
from ..core.tables.request import usual_suffix
from ..scene.read.objects import as_objects
from ..scene.settings.panel import chosen_terrain
from ..scene.settings.properties import option_values, with_options
from ..scene.workflows.table_export import SceneExport
from .base import TerrainOperator, redraw_viewports
from .table_dialog import draw_options, section, settle_switches

LAST_EXPORT = "terrain_snap_last_export"  # the window manager's property for the report, as JSON

_BY_NAME = "AUTO"
_FORMAT_ITEMS = [
    (_BY_NAME, "Automatic", "By the file's extension, or else the engine's usual format"),
    *((each.suffixes[0][1:].upper(), f"{each.label} ({each.suffixes[0]})", "") for each in FORMATS),
]
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER")
_NO_TERRAIN = "Pick a terrain in the sidebar's Terrain tab, or select one"


class _CancelledError(Exception):
    pass


class _Writer(threading.Thread):
    """Writes from arrays alone, so Blender can go on drawing."""

    def __init__(self, export: SceneExport) -> None:
        super().__init__(name="Terrain Snap export")
        self.export, self.done, self._cancelled = export, 0.0, False
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.export.write(self._progress)
        except Exception as error:
            self.error = error

    def _progress(self, done: float) -> None:
        if self._cancelled:
            raise _CancelledError
        self.done = done

    def cancel(self) -> None:
        self._cancelled = True
        self.join()


def _terrain(context: Any) -> Any:
    return chosen_terrain(context.scene) or _selected(context)


def _selected(context: Any) -> list[Any]:
    return list(context.view_layer.objects.selected)


@with_options(EXPORT_OPTIONS)
@with_options(EXPORTED_PROP_OPTIONS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_export_heights(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.export_heights"
    bl_label = "Export Height Table"
    bl_description = "Write the terrain as a height table, with the numbers to enter in the engine"
    bl_options = {"PRESET"}

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: bpy.props.StringProperty(
        default=";".join(f"*{suffix}" for suffix in BY_SUFFIX), options={"HIDDEN"}
    )
    file_format: bpy.props.EnumProperty(
        name="Format", description="The kind of file to write", items=_FORMAT_ITEMS
    )
    try_props: bpy.props.BoolProperty(
        name="Try Selected Props",
        description="Name the selected objects that would float or sink on the engine's ground",
        default=True,
    )

    @staticmethod
    def why_disabled(context: Any) -> str:
        return "" if _terrain(context) else _NO_TERRAIN

    def invoke(self, context: Any, event: Any) -> Any:
        if not self.filepath:
            blend = Path(bpy.data.filepath)
            self.filepath = str(blend.with_suffix("")) if blend.name else "terrain"
        settle_switches(self, EXPORT_OPTIONS)
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keeps the extension in step with the engine and the format."""
        stem, suffix = os.path.splitext(self.filepath)  # noqa: PTH122 - a Path would lose a leading //
        if not os.path.basename(self.filepath):  # noqa: PTH119
            return False
        if suffix.lower() not in BY_SUFFIX:
            stem, suffix = self.filepath, ""
        preset = PRESETS.get(option_values(self, [PRESET]).get("preset", ""))
        if self.file_format != _BY_NAME:
            chosen = f".{self.file_format.lower()}"
            suffix = suffix if suffix.lower() in BY_SUFFIX[chosen].suffixes else chosen
        elif not suffix or (preset and suffix.lower() not in preset.sample_types):
            suffix = usual_suffix(preset.name if preset else None)
        changed, self.filepath = stem + suffix != self.filepath, stem + suffix
        return changed

    def draw(self, context: Any) -> None:
        def some(layout: Any, *names: str) -> None:
            draw_options(layout, self, EXPORT_OPTIONS, *names)

        layout = self.layout
        some(layout, "preset", "file_format", "preview")
        some(section(layout, "size", "Size"), "resolution", "spacing", "bounds", "tiles")
        some(section(layout, "heights", "Heights"), "layer", "height_range", "fill")
        some(section(layout, "match", "Engine Match"), "try_props", "tolerance")
        encoding = ("sample_type", "byte_order", "first_sample", "diagonal", "unit_scale")
        some(section(layout, "encoding", "Encoding", closed=True), *encoding)

    def execute(self, context: Any) -> Any:
        if self.options.is_invoke or self.file_format != _BY_NAME:
            self.check(context)
        try:
            terrain = as_objects(_terrain(context), "terrain")
            props = set(_selected(context)) - set(terrain) if self.try_props else set()
            options = option_values(self, EXPORT_OPTIONS)
            export = SceneExport(
                terrain,
                self.filepath,
                options,
                sorted(props, key=lambda o: o.name),
                self.settled_options(context, EXPORTED_PROP_OPTIONS),
            )
            if bpy.app.background or not self.options.is_invoke:
                export.write(lambda done: None)  # a script wants the file when the call returns
                return self._announce(context, export)
        except TerrainSnapError as error:
            return self.refuse(error)
        manager = context.window_manager
        self._writer = _Writer(export)
        self._writer.start()
        self._timer = manager.event_timer_add(0.1, window=context.window)
        manager.progress_begin(0, 1)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        writer = self._writer
        if writer.is_alive() and event.type not in {"ESC", "RIGHTMOUSE"}:
            context.window_manager.progress_update(writer.done)
            context.workspace.status_text_set(self._draw_status)
            # Edits wait, as the props are tried once the table is written.
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        self.cancel(context)
        try:
            if writer.error:
                raise writer.error
            return self._announce(context, writer.export)
        except _CancelledError:
            self.report({"INFO"}, "Export cancelled; no file was changed")
        except TerrainSnapError as error:
            return self.refuse(error)
        return {"CANCELLED"}

    @property
    def _draw_status(self) -> Any:
        done = self._writer.done

        def draw(header: Any, _context: Any) -> None:
            row = header.layout.row()
            row.ui_units_x = 14
            row.progress(factor=done, text=f"Exporting height table, {done:.0%}")
            header.layout.label(text="Cancel", icon="EVENT_ESC")

        return draw

    def cancel(self, context: Any) -> None:
        """Blender also calls this when the dialog is dismissed, and when a file is loaded."""
        if hasattr(self, "_timer"):
            self._writer.cancel()
            context.window_manager.event_timer_remove(self._timer)
            context.window_manager.progress_end()
            if context.workspace:
                context.workspace.status_text_set(None)
            del self._timer

    def _announce(self, context: Any, export: SceneExport) -> Any:
        report = export.report()
        print(report)
        shown = report.to_dict()
        # The panel reads this on every redraw, and shows only the props that are wrong.
        shown["items"] = [item for item in shown["items"] if item["status"] != "ok"]
        setattr(context.window_manager, LAST_EXPORT, json.dumps(shown))
        for warning in report.warnings:
            self.report({"WARNING"}, warning)
        self.report(
            {"INFO" if report.ok and not report.warnings else "WARNING"},
            f"Wrote {report.summary()}",
        )
        redraw_viewports(context)
        return {"FINISHED"}
