"""The top of the sidebar's Terrain tab: the terrain, Snap, and its options."""

from typing import Any

import bpy

from ..operators.base import has_selected_props
from ..operators.option_layout import draw_extra_options, draw_rule_options
from ..scene.live.watch import WATCH
from ..scene.settings.panel import chosen_terrain, metres_per_unit
from .wording import draw_sentence


class Sidebar:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Terrain"


class Subpanel(Sidebar):
    bl_parent_id = "TERRAIN_SNAP_PT_main"
    bl_options: Any = {"DEFAULT_CLOSED"}


class TERRAIN_SNAP_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Terrain Snap"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings, terrain = context.scene.terrain_snap, chosen_terrain(context.scene)
        picker = layout.row(align=True)
        picker.prop(settings, "terrain_kind", expand=True, icon_only=True)
        picker.separator()
        picker.prop(settings, f"terrain_{settings.terrain_kind.lower()}", text="")
        if terrain is None:
            _draw_first_step(layout, context)
        else:
            _draw_description(layout, context, terrain)

        buttons = layout.column(align=True)
        snap = buttons.row(align=True)
        snap.scale_y = 1.5
        snap.operator("terrain_snap.snap", icon="SNAP_ON")
        buttons.operator("terrain_snap.slide", icon="VIEW_PAN")
        if terrain and context.mode == "OBJECT" and not has_selected_props(context):
            draw_sentence(layout, context, "Select the props to seat", "INFO")

        draw_rule_options(layout, settings)


class TERRAIN_SNAP_PT_options(Subpanel, bpy.types.Panel):
    bl_label = "More Options"

    def draw(self, context: Any) -> None:
        draw_extra_options(self.layout, context.scene.terrain_snap)


def _draw_first_step(layout: Any, context: Any) -> None:
    settings, box = context.scene.terrain_snap, layout.box()
    if settings.terrain_kind == "COLLECTION":
        draw_sentence(box, context, "Pick the collection that holds the ground", "INFO")
        return
    start = "That terrain was deleted. Pick" if settings.terrain_object else "First pick"
    draw_sentence(box, context, f"{start} the ground above, or click it and press:", "INFO")
    box.operator("terrain_snap.set_terrain")


def _draw_description(layout: Any, context: Any, terrain: Any) -> None:
    watched = WATCH.peek(terrain)
    # A label is not worth reading the mesh again after every sculpt stroke.
    if context.mode == "OBJECT" or not (watched.snapshot or watched.problem):
        WATCH.request(terrain)
    if watched.problem:
        draw_sentence(layout.box(), context, watched.problem, "ERROR")
    elif watched.snapshot:
        text = watched.snapshot.describe(metres_per_unit(context.scene))
        draw_sentence(layout, context, text, "GRID" if text.startswith("Grid") else "MESH_DATA")
    else:
        layout.label(text="Reading the terrain…", icon="TIME")
