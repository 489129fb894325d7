"""Choosing the terrain, and snapping to it."""

from dataclasses import replace

import bpy
from bpy.types import Context, Object

from ..core import TerrainSnapError
from ..core.seating.settings import SNAP_OPTIONS, Settings
from ..core.steps import Steps
from ..scene.read.objects import as_terrain
from ..scene.read.props.hierarchy import Hierarchy
from ..scene.read.props.prop_set import Task
from ..scene.read.terrain.scatter import has_nodes
from ..scene.settings.panel import (
    AUTO,
    can_be_terrain,
    chosen_terrain,
    ignore_scatter_if_unset,
    panel_settings,
)
from ..scene.settings.properties import with_options
from ..scene.settings.rules import Rulebook
from ..scene.workflows.level import snap_level
from .base import (
    NO_PROPS,
    SUPPORTS,
    TerrainOperator,
    selected_props,
    viewport_task,
    why_none_selected,
    why_not_object_mode,
)
from .long_work import LongOperator
from .option_layout import draw_main_options, draw_more_options, folded
from .session import session_of
from .viewport import select_only

_SIDEWAYS_AND_UP = {
    "WALL": "Move the selected props level to the nearest wall",
    "UP": "Hang the selected props from what is above them",
}


def selected_ground_with_nodes(context: Context) -> list[Object]:
    terrain = chosen_terrain(context.scene)
    return [obj for obj in as_terrain(terrain or []) if has_nodes(obj) and obj.select_get()]


def selected_scatters(context: Context, settings: Settings) -> list[Object]:
    """The selected terrain, where its own scatter is to be taken instance by instance."""
    rulebook = Rulebook(settings)
    grounds = selected_ground_with_nodes(context)
    return [obj for obj in grounds if rulebook.readable_settings_for(obj).grouping == "instances"]


class _Snaps(LongOperator):
    @staticmethod
    def why_disabled(context: Context) -> str:
        reason = why_none_selected(context)
        return "" if reason == NO_PROPS and selected_ground_with_nodes(context) else reason

    def snap(self, context: Context, task: Task) -> Steps[None]:
        if not task.objects:
            raise TerrainSnapError(f"{NO_PROPS}, or set Grouping to Instances for its scatter.")
        result = yield from snap_level(task)
        session_of(context).note_moves(context.scene, result)
        self.announce(result.report)


@with_options((*SNAP_OPTIONS, SUPPORTS, AUTO), options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_snap(_Snaps, bpy.types.Operator):
    bl_idname = "terrain_snap.snap"
    bl_label = "Snap to Terrain"
    bl_description = (
        "Put the selected props on what is under them, each by its rule if it has one. "
        "Under Auto, what is held already stays"
    )

    @classmethod
    def description(cls, _context: Context, properties: bpy.types.OperatorProperties) -> str:
        return _SIDEWAYS_AND_UP.get(properties.direction, cls.bl_description)

    def steps(self, context: Context) -> Steps[None]:
        if self.obeys_auto(context) and not self.properties.is_property_set("keep_held"):
            # With one prop selected, the key means "drop this".
            self.keep_held = len(Hierarchy().topmost(selected_props(context), set())) != 1
        settings = self.settled_options(context, SNAP_OPTIONS)
        props = selected_props(context) + selected_scatters(context, settings)
        yield from self.snap(context, viewport_task(context, props, settings, self.supports))

    def draw(self, _context: Context) -> None:
        draw_main_options(self.layout, self)
        draw_more_options(folded(self.layout, "snap", "More Options"), self)


class TERRAIN_SNAP_OT_stand_upright(_Snaps, bpy.types.Operator):
    bl_idname = "terrain_snap.stand_upright"
    bl_label = "Stand Upright"
    bl_description = (
        "Take the tilt out of the selected props, whatever their rules say, and seat them"
    )

    def steps(self, context: Context) -> Steps[None]:
        settings = replace(panel_settings(context.scene, SNAP_OPTIONS), random_heading=False)
        props = selected_props(context) + selected_scatters(context, settings)
        task = viewport_task(context, props, settings)
        is_auto = self.obeys_auto(context)

        def upright(_obj: Object, own: Settings) -> Settings:
            contact = "rest" if own.contact in ("auto", "settle") else own.contact
            stack = own.stack or is_auto
            return replace(own, contact=contact, pin_hold=None, stack=stack, align=1, max_tilt=0)

        yield from self.snap(context, replace(task, adjust=upright))


class TERRAIN_SNAP_OT_select_far(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.select_far"
    bl_label = "Select Far Movers"
    bl_description = "Select the props that the last Snap moved by over a metre"

    @staticmethod
    def why_disabled(context: Context) -> str:
        if not session_of(context).far_ids():
            return "The last Snap moved no prop by over a metre"
        return why_not_object_mode(context)

    def run(self, context: Context) -> None:
        ids = set(session_of(context).far_ids())
        found = [obj for obj in context.selectable_objects if obj.session_uid in ids]
        select_only(context, found)
        self.report({"INFO"}, f"Selected {len(found):,} of {len(ids):,} props")


class TERRAIN_SNAP_OT_set_terrain(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.set_terrain"
    bl_label = "Use Active as Terrain"
    bl_description = "Make the active object the ground that props stand on"

    @staticmethod
    def why_disabled(context: Context) -> str:
        if context.active_object and can_be_terrain(context.active_object):
            return why_not_object_mode(context)
        return "The active object has no surface; click the terrain's mesh first"

    def run(self, context: Context) -> None:
        context.scene.terrain_snap.terrain_object = context.active_object
        ignore_scatter_if_unset(context.active_object)


CLASSES = (
    TERRAIN_SNAP_OT_snap,
    TERRAIN_SNAP_OT_stand_upright,
    TERRAIN_SNAP_OT_select_far,
    TERRAIN_SNAP_OT_set_terrain,
)
