"""Choosing the terrain, and snapping to it."""

from typing import Any

import bpy

from .. import api
from ..core.seating.settings import SNAP_OPTIONS
from ..scene.settings.panel import can_be_terrain, require_terrain
from ..scene.settings.properties import with_options
from .base import TerrainOperator, selected_props, why_not_object_mode
from .option_layout import draw_extra_options, draw_rule_options
from .session import session_of


@with_options(SNAP_OPTIONS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_snap(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.snap"
    bl_label = "Snap to Terrain"
    bl_description = "Seat the selected props on the terrain, each by its rule if it has one"

    def run(self, context: Any) -> None:
        props, options = selected_props(context), self.settled_options(context, SNAP_OPTIONS)
        report = api.snap(
            props,
            require_terrain(context.scene),
            **{each.name: getattr(options, each.name) for each in SNAP_OPTIONS},
        )
        session_of(context).findings.revise(report, props)
        self.announce(report)

    def draw(self, _context: Any) -> None:
        draw_rule_options(self.layout, self)
        draw_extra_options(self.layout, self)


class TERRAIN_SNAP_OT_set_terrain(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.set_terrain"
    bl_label = "Use Active as Terrain"
    bl_description = "Make the active object the ground that props stand on"

    @staticmethod
    def why_disabled(context: Any) -> str:
        if context.active_object and can_be_terrain(context.active_object):
            return why_not_object_mode(context)
        return "The active object has no surface; click the terrain's mesh first"

    def run(self, context: Any) -> None:
        context.scene.terrain_snap.terrain_object = context.active_object
