"""The probe's toolbar tool.

It draws as the tool's cursor, not as a gizmo: that is painted over the finished viewport, so
hovering never redraws the scene, and it goes away when the mouse leaves the view.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..operators.probe import probed_terrain
from ..operators.viewport import ray_through, view_regions
from ..scene.live.probe import probe
from ..scene.live.watch import WATCH, user_is_busy
from . import probe_overlay

_DEFAULT_TOOL = "builtin.select_box"


class ProbeTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "terrain_snap.probe"
    bl_label = "Probe Terrain"
    bl_description = "Show the triangle under the cursor, with u, v, the height and the slope"
    bl_icon = "ops.paint.weight_sample"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (
        ("terrain_snap.keep_reading", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("terrain_snap.copy_reading", {"type": "C", "value": "PRESS", "ctrl": True}, None),
        ("terrain_snap.copy_reading", {"type": "C", "value": "PRESS", "oskey": True}, None),
    )

    @staticmethod
    def draw_cursor(context: Any, _tool: Any, cursor: tuple[int, int]) -> None:
        terrain = probed_terrain(context) if _is_active(context) else None
        if terrain is None or user_is_busy():
            return
        watched = WATCH.request(terrain)
        if watched.snapshot and not watched.stale:
            reading = probe(watched.snapshot, *ray_through(context.region, *cursor))
            if reading:
                probe_overlay.draw(context, reading, cursor)


def _object_tool(workspace: Any) -> Any:
    return workspace.tools.from_space_view3d_mode("OBJECT")


def _is_active(context: Any) -> bool:
    tool = _object_tool(context.workspace) if context.mode == "OBJECT" else None
    return tool is not None and tool.idname == ProbeTool.bl_idname


def draw_tool_button(layout: Any, context: Any) -> None:
    """It takes up the tool, or puts it down."""
    row, active = layout.row(), _is_active(context)
    row.enabled = context.mode == "OBJECT"
    button = row.operator(
        "wm.tool_set_by_id", text=ProbeTool.bl_label, icon="EYEDROPPER", depress=active
    )
    button.name = _DEFAULT_TOOL if active else ProbeTool.bl_idname


@contextmanager
def in_toolbars() -> Iterator[None]:
    bpy.utils.register_tool(ProbeTool, after={"builtin.measure"})
    try:
        yield
    finally:
        put_down()
        bpy.utils.unregister_tool(ProbeTool)


def put_down() -> None:
    """Blender goes on calling the cursor of an active tool that has been unregistered."""
    context: Any = bpy.context
    for window in context.window_manager.windows:
        for area in filter(view_regions, window.screen.areas):
            with context.temp_override(window=window, area=area):
                if _is_active(context):
                    bpy.ops.wm.tool_set_by_id(name=_DEFAULT_TOOL)
    for tool in filter(None, map(_object_tool, bpy.data.workspaces)):
        if tool.idname == ProbeTool.bl_idname:
            tool.idname = _DEFAULT_TOOL
