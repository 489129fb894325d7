"""The Probe subpanel, with the reading that a click kept."""

import bpy

from ..operators.probe import marked_point
from ..operators.session import session_of
from .main_panel import Subpanel
from .probe_tool import draw_tool_button
from .wording import draw_sentence, reading_groups


class TERRAIN_SNAP_PT_probe(Subpanel, bpy.types.Panel):
    bl_label = "Probe"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        draw_tool_button(layout, context)
        layout.prop(session_of(context), "probed_attribute")
        layout.operator_context = "EXEC_DEFAULT"
        mark = marked_point(context)
        if mark:
            layout.operator("terrain_snap.clear_mark", icon="X")
        reading = session_of(context).kept_reading()
        if reading is None:
            hint = "Hover to read u and v; click to keep them here, or Shift+click to measure"
            draw_sentence(layout, context, hint, "INFO")
            return
        box = layout.box()
        for group in reading_groups(context.scene, reading, mark):
            column = box.column(align=True)
            column.scale_y = 0.85
            for label, value in group:
                row = column.split(factor=0.32)
                name = row.row()
                name.alignment = "RIGHT"
                name.active = False
                name.label(text=label, translate=False)
                row.label(text=value, translate=False)
        layout.operator("terrain_snap.copy_reading", icon="COPYDOWN")
