"""The probe's toolbar tool, in every mode in which terrain is dressed or made.

It draws as the tool's cursor, not as a gizmo: that is painted over the finished viewport, so
hovering never redraws the scene, and it goes away when the mouse leaves the view.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Context, UILayout, WorkSpace, WorkSpaceTool

from ..operators.probe import probed_terrain
from ..operators.session import session_of
from ..operators.viewport import ray_through, view_regions
from ..scene.live.probe import probe
from ..scene.live.watch import WATCH, user_is_busy
from . import probe_overlay

_SELECT = "builtin.select_box"
_BRUSH = "builtin.brush" if bpy.app.version >= (4, 3) else "builtin_brush.Draw"
# The modes that have the probe, each with the tool to go back to.
_USUAL_TOOLS = {
    "OBJECT": _SELECT,
    "EDIT_MESH": _SELECT,
    "SCULPT": _BRUSH,
    "PAINT_WEIGHT": _BRUSH,
    "PAINT_VERTEX": _BRUSH,
    "PAINT_TEXTURE": _BRUSH,
}


class ProbeTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_idname = "terrain_snap.probe"
    bl_label = "Probe Terrain"
    bl_description = "Show the triangle under the cursor, with u, v, the height and the slope"
    bl_icon = "ops.paint.weight_sample"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (
        ("terrain_snap.keep_reading", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("terrain_snap.mark_point", {"type": "LEFTMOUSE", "value": "PRESS", "shift": True}, None),
        ("terrain_snap.clear_mark", {"type": "ESC", "value": "PRESS"}, None),
        ("terrain_snap.copy_reading", {"type": "C", "value": "PRESS", "ctrl": True}, None),
        ("terrain_snap.copy_reading", {"type": "C", "value": "PRESS", "oskey": True}, None),
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, _tool: WorkSpaceTool) -> None:
        layout.prop(session_of(context), "probed_attribute")

    @staticmethod
    def draw_cursor(context: Context, _tool: WorkSpaceTool, cursor: tuple[int, int]) -> None:
        terrain = probed_terrain(context) if _is_active(context.workspace, context.mode) else None
        if terrain is None or user_is_busy():
            return
        WATCH.want_paint(terrain, session_of(context).probed_attribute)
        watched = WATCH.request(terrain)
        if watched.snapshot and not watched.stale:
            origin, direction = ray_through(context.region, *cursor)
            reading = probe(watched.snapshot, origin, direction, watched.paint)
            if reading:
                probe_overlay.draw(context, reading, cursor)


def _tool_in(workspace: WorkSpace, mode: str) -> WorkSpaceTool | None:
    return workspace.tools.from_space_view3d_mode(mode)  # type: ignore[arg-type]


def _is_active(workspace: WorkSpace, mode: str) -> bool:
    tool = _tool_in(workspace, mode) if mode in _USUAL_TOOLS else None
    return tool is not None and tool.idname == ProbeTool.bl_idname


def draw_tool_button(layout: UILayout, context: Context) -> None:
    """It takes up the tool, or puts it down."""
    active = _is_active(context.workspace, context.mode)
    row = layout.row()
    row.enabled = context.mode in _USUAL_TOOLS
    button = row.operator(
        "wm.tool_set_by_id", text=ProbeTool.bl_label, icon="EYEDROPPER", depress=active
    )
    button.name = _USUAL_TOOLS[context.mode] if active else ProbeTool.bl_idname


@contextmanager
def in_toolbars() -> Iterator[None]:
    """Blender wants a class for each mode."""
    with ExitStack() as undo:
        for mode, usual in _USUAL_TOOLS.items():
            tool = type(ProbeTool.__name__, (ProbeTool,), {"bl_context_mode": mode})
            if usual == _SELECT:
                bpy.utils.register_tool(tool, after={"builtin.measure"})
            else:
                bpy.utils.register_tool(tool)
            undo.callback(bpy.utils.unregister_tool, tool)
        undo.callback(_put_down)
        yield


def _put_down() -> None:
    """Blender goes on calling the cursor of an active tool that has been unregistered."""
    context = bpy.context
    for window in context.window_manager.windows:
        for area in filter(view_regions, window.screen.areas):
            with context.temp_override(window=window, area=area):
                if _is_active(context.workspace, context.mode):
                    bpy.ops.wm.tool_set_by_id(name=_USUAL_TOOLS[context.mode])
    for workspace in bpy.data.workspaces:
        for mode, usual in _USUAL_TOOLS.items():
            if _is_active(workspace, mode):
                _tool_in(workspace, mode).idname = usual
