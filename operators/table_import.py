"""File > Import > Height Table."""

from typing import Any

import bpy

from ..core.tables.formats import READABLE
from ..core.tables.hints import HINTS
from ..scene.settings.panel import chosen_terrain
from ..scene.settings.properties import option_values, with_options
from ..scene.workflows.table_import import import_table
from .base import TerrainOperator, why_not_object_mode
from .table_dialog import draw_options, section, settle_switches
from .viewport import select_only


# A hint describes one file, and would silently misplace the next if it were remembered.
@with_options(HINTS, options={"SKIP_SAVE"})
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
        obj, notes = import_table(self.filepath, option_values(self, HINTS))
        select_only(context, [obj] if obj.visible_get() else [])
        if chosen_terrain(context.scene) is None:
            context.scene.terrain_snap.terrain_object = obj
        self.report({"INFO"}, f'Imported "{obj.name}", {len(obj.data.polygons):,} triangles')
        for note in reversed(notes):  # the status bar shows the last
            self.report({"WARNING"}, note)
