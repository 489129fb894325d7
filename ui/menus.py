"""The Object > Terrain Snap menu, which is also how F3 finds the operators."""

import bpy
from bpy.types import Context, Menu

from .probe_tool import ProbeTool


class TERRAIN_SNAP_MT_object(bpy.types.Menu):
    bl_label = "Terrain Snap"

    def draw(self, _context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("terrain_snap.snap", icon="SNAP_ON")
        layout.operator("terrain_snap.snap", text="Snap to Wall").direction = "WALL"
        layout.operator("terrain_snap.snap", text="Snap to Ceiling").direction = "UP"
        layout.operator("terrain_snap.slide", icon="VIEW_PAN")
        layout.operator("terrain_snap.stand_upright")
        layout.operator("terrain_snap.select_far")
        layout.operator("terrain_snap.set_terrain")
        layout.separator()
        layout.operator("terrain_snap.drape", icon="MOD_SHRINKWRAP")
        layout.operator("terrain_snap.grade", icon="MOD_DISPLACE")
        layout.operator("terrain_snap.restore", icon="LOOP_BACK")
        layout.separator()
        layout.operator_menu_enum("terrain_snap.quick_rule", "kind")
        layout.operator("terrain_snap.pin", icon="PINNED")
        layout.operator("terrain_snap.unpin", icon="UNPINNED")
        layout.operator("terrain_snap.copy_rule")
        layout.operator("terrain_snap.clear_rule", text="Remove Object's Rule").holder = "OBJECT"
        remove = layout.operator("terrain_snap.clear_rule", text="Remove Collection's Rule")
        remove.holder = "COLLECTION"
        layout.separator()
        layout.operator("terrain_snap.check", text="Check All Props").scope = "ALL"
        layout.operator("terrain_snap.check", text="Check Selected Props").scope = "SELECTED"
        layout.operator("terrain_snap.show_finding")
        layout.operator("terrain_snap.fix_findings")
        layout.operator("terrain_snap.accept_findings", text="Accept All Findings")
        layout.separator()
        tool = layout.operator("wm.tool_set_by_id", text=ProbeTool.bl_label)
        tool.name = ProbeTool.bl_idname
        layout.operator_context = "EXEC_DEFAULT"  # the mouse is on the menu, not on the terrain
        layout.operator("terrain_snap.keep_reading", text="Probe at 3D Cursor")
        layout.operator("terrain_snap.copy_reading", text="Copy Kept Reading")
        layout.operator("terrain_snap.mark_point", text="Mark at 3D Cursor")
        layout.operator("terrain_snap.clear_mark")
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("terrain_snap.export_heights", icon="EXPORT")
        layout.operator("terrain_snap.import_heights", icon="IMPORT")
        layout.operator("terrain_snap.copy_engine_numbers")
        layout.operator("terrain_snap.select_engine_misfits")


def object_menu(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("TERRAIN_SNAP_MT_object")


def snap_menu(menu: Menu, context: Context) -> None:
    if context.mode == "OBJECT":
        menu.layout.separator()
        menu.layout.operator("terrain_snap.snap", text="Selection to Terrain")
