"""Draping, grading, and taking both back."""

import bpy

from ..scene.workflows.restore import restore_objects
from .base import TerrainOperator, why_not_object_mode


class TERRAIN_SNAP_OT_restore(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.restore"
    bl_label = "Restore Original"
    bl_description = (
        "Undo the draping, the grading, and the seating of instances and parts "
        "of the selected objects"
    )

    @staticmethod
    def why_disabled(context: bpy.types.Context) -> str:
        if not context.selected_objects:
            return "Nothing is selected; select what is to be restored"
        return why_not_object_mode(context)

    def run(self, context: bpy.types.Context) -> None:
        self.announce(restore_objects(list(context.selected_objects)))


CLASSES = (TERRAIN_SNAP_OT_restore,)
