"""The Roads and Plots subpanel: its three buttons, and what was done to the active object."""

import bpy
from bpy.types import Context, Object

from ..scene.read.objects import as_terrain
from ..scene.settings.panel import chosen_terrain
from ..scene.write.modifier.records import is_draped, is_graded, linked_things
from .main_panel import Subpanel
from .wording import draw_sentence


class TERRAIN_SNAP_PT_shaping(Subpanel, bpy.types.Panel):
    bl_label = "Roads and Plots"

    def draw(self, context: Context) -> None:
        buttons = self.layout.column(align=True)
        buttons.operator("terrain_snap.drape", icon="MOD_SHRINKWRAP")
        buttons.operator("terrain_snap.grade", icon="MOD_DISPLACE")
        self.layout.operator("terrain_snap.restore", icon="LOOP_BACK")
        if context.active_object and (state := _state(context, context.active_object)):
            draw_sentence(self.layout, context, state, "INFO")


def _state(context: Context, obj: Object) -> str:
    if is_graded(obj):
        count = len(linked_things([obj]))
        return f"{obj.name} is graded to {count:,} thing{'s' * (count != 1)}"
    if is_draped(obj):
        return f"{obj.name} is draped; Snap keeps it so"
    tiles = as_terrain(chosen_terrain(context.scene) or [])
    if obj in linked_things(tiles):
        return f"The ground is graded to {obj.name}; Snap keeps it so"
    return ""
