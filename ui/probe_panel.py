"""The Probe subpanel, with the reading that a click kept."""

from typing import Any

import bpy

from ..operators.session import session_of
from .main_panel import Subpanel
from .probe_tool import draw_tool_button
from .wording import draw_sentence, reading_groups


class TERRAIN_SNAP_PT_probe(Subpanel, bpy.types.Panel):
    bl_label = "Probe"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        draw_tool_button(layout, context)
        reading = session_of(context).kept_reading()
        if reading is None:
            draw_sentence(layout, context, "Hover to read u and v; click to keep them here", "INFO")
            return
        box = layout.box()
        for group in reading_groups(context.scene, reading):
            column = box.column(align=True)
            column.scale_y = 0.85
            for label, value in group:
                row = column.split(factor=0.32)
                name = row.row()
                name.alignment, name.active = "RIGHT", False
                name.label(text=label)
                row.label(text=value, translate=False)
        layout.operator_context = "EXEC_DEFAULT"
        layout.operator("terrain_snap.copy_reading", icon="COPYDOWN")
