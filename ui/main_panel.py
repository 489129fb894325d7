"""The top of the sidebar's Terrain tab: the terrain, Snap, and its options."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, UILayout

from ..operators.base import has_selected_props
from ..operators.option_layout import draw_main_options, draw_more_options
from ..operators.rules import QUICK_RULES
from ..operators.session import session_of
from ..scene.live.watch import WATCH
from ..scene.read.terrain.surface import Terrain
from ..scene.settings.panel import chosen_terrain, metres_per_unit
from ..scene.settings.rules import Holder, readable_rule
from .rule_fields import SCATTER_TOGGLE
from .wording import draw_sentence

_TO_FOLLOW = "Pick the terrain to follow"

# Blender would register a real subclass of Panel as one, so only the type checker sees that.
if TYPE_CHECKING:
    _MixIn = bpy.types.Panel
else:
    _MixIn = object


class Sidebar(_MixIn):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Terrain"


class Subpanel(Sidebar):
    bl_parent_id = "TERRAIN_SNAP_PT_main"
    bl_options = {"DEFAULT_CLOSED"}


class TERRAIN_SNAP_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Terrain Snap"

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = context.scene.terrain_snap
        terrain = chosen_terrain(context.scene)
        picker = layout.row(align=True)
        picker.prop(settings, "terrain_kind", expand=True, icon_only=True)
        picker.separator()
        chosen = f"terrain_{settings.terrain_kind.lower()}"
        picker.prop(settings, chosen, text="", placeholder="Terrain (optional)")
        if terrain is None:
            _draw_first_step(layout, context)
        else:
            _draw_description(layout, context, terrain)

        buttons = layout.column(align=True)
        snap = buttons.row(align=True)
        snap.scale_y = 1.5
        snap.operator("terrain_snap.snap", icon="SNAP_ON")
        others = buttons.row(align=True)
        others.operator("terrain_snap.slide", text="Slide", icon="VIEW_PAN")
        others.operator("terrain_snap.stand_upright", text="Upright", icon="EMPTY_SINGLE_ARROW")
        switches = layout.split(factor=0.35)
        switches.prop(settings, "auto")
        follow = switches.row()
        follow.active = terrain is not None
        follow.prop(settings, "follow")
        if settings.follow and (note := session_of(context).follow_note if terrain else _TO_FOLLOW):
            draw_sentence(layout, context, note, "ERROR")
        draw_main_options(layout, settings)
        if context.mode == "OBJECT":
            _draw_quick_rules(layout.column(align=True), context)
            _draw_far_movers(layout, context)


class TERRAIN_SNAP_PT_options(Subpanel, bpy.types.Panel):
    bl_label = "More Options"

    def draw(self, context: Context) -> None:
        draw_more_options(self.layout, context.scene.terrain_snap)


def _draw_quick_rules(layout: UILayout, context: Context) -> None:
    """What the active object's own rule says is shown pressed.

    The height is the same with no selection, or a click on a finding would shift the list.
    """
    rule = {}
    if has_selected_props(context):
        layout.label(text="Rule for the selection")
        rule = readable_rule(context.active_object) if context.active_object else {}
    else:
        layout.label(text="Select props, or all with A", icon="INFO")
    is_pinned = "pin_height" in rule
    pressed = (
        "IGNORE" if rule.get("ignore") else "" if is_pinned else rule.get("contact", "").upper()
    )
    buttons = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
    for kind, label, _ in QUICK_RULES:
        buttons.operator("terrain_snap.quick_rule", text=label, depress=kind == pressed).kind = kind
    buttons.operator(
        f"terrain_snap.{'unpin' if is_pinned else 'pin'}", text="Pin", depress=is_pinned
    )


def _draw_far_movers(layout: UILayout, context: Context) -> None:
    if count := len(session_of(context).far_ids()):
        text = f"Select {count:,} That Moved Far"
        layout.operator("terrain_snap.select_far", text=text, icon="RESTRICT_SELECT_OFF")


def _draw_first_step(layout: UILayout, context: Context) -> None:
    settings = context.scene.terrain_snap
    if settings.auto and not settings.terrain_object:
        return
    box = layout.box()
    if settings.terrain_kind == "COLLECTION":
        draw_sentence(box, context, "Pick the collection that holds the ground", "INFO")
        return
    start = "That terrain was deleted, so" if settings.terrain_object else "With no terrain,"
    draw_sentence(box, context, f"{start} props land on what is visible. Pick one, or:", "INFO")
    box.operator("terrain_snap.set_terrain")


def _draw_description(layout: UILayout, context: Context, terrain: Holder) -> None:
    watched = WATCH.peek(terrain)
    # A label is not worth reading the mesh again after every sculpt stroke.
    if context.mode == "OBJECT" or not (watched.snapshot or watched.problem):
        WATCH.request(terrain)
    if watched.problem:
        draw_sentence(layout.box(), context, watched.problem, "ERROR")
    elif watched.snapshot:
        text = watched.snapshot.describe(metres_per_unit(context.scene))
        draw_sentence(layout, context, text, "GRID" if text.startswith("Grid") else "MESH_DATA")
        _draw_scatter(layout, terrain, watched.snapshot)
    else:
        layout.label(text="Reading the terrain…", icon="TIME")


def _draw_scatter(layout: UILayout, terrain: Holder, snapshot: Terrain) -> None:
    if count := sum(each.instances for each in snapshot.scatters):
        layout.prop(terrain, SCATTER_TOGGLE, text=f"Ignore Scatter ({count:,})")
