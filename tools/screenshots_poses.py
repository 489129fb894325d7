"""Runs inside Blender for `screenshots.py`: sets up each picture, and asks for it to be taken."""

import json
import os

import bpy
from gui.interface import select
from gui.window import addon_module

UI_SCALE = 1.25


def shoot(window, folder, name, box):
    """`box` is left, bottom, width and height in window pixels."""
    yield from window.idle()
    screen = {key: os.environ[key] for key in ("DISPLAY", "XAUTHORITY")}
    request = {"name": name, "box": [int(each) for each in box], "x": screen}
    (folder / "draft").write_text(json.dumps(request), encoding="utf-8")
    asked = (folder / "draft").rename(folder / "shot.json")
    yield from window.until(lambda: not asked.exists(), "the picture is taken")


def open_level(window, folder):
    bpy.context.preferences.view.ui_scale = UI_SCALE
    bpy.context.preferences.system.viewport_aa = "8"
    bpy.ops.wm.open_mainfile(filepath=str(folder / "demo.blend"), load_ui=False)
    yield from window.settle()
    with window.in_view():
        bpy.ops.screen.screen_full_area()
    yield from window.settle()
    space = window.space
    space.show_gizmo_navigate = space.show_region_tool_header = False
    for hidden in ("floor", "axis_x", "axis_y", "cursor", "text", "extras"):
        setattr(space.overlay, f"show_{hidden}", False)
    space.shading.color_type, space.shading.show_shadows = "VERTEX", False
    yield from window.show_tab()


def pose(window, folder):
    yield from open_level(window, folder)
    yield from probe(window, folder)


def probe(window, folder):
    select()
    ground = bpy.data.objects["Ground"]
    ground.show_wire = ground.show_all_edges = True
    window.space.overlay.wireframe_opacity = 0.2
    surface = addon_module("api").surface(ground)
    p0, p1, p2 = surface.corners(surface.sample(-14.2, -21.4).triangle)
    spot = p0 + 0.35 * (p1 - p0) + 0.45 * (p2 - p0)
    window.space.lens = 28
    yield from window.look(spot + (0.3, 1.2, 0.3), 3.2, tilt=62, turn=-35)
    yield from window.open_panels("Probe")
    yield from window.take_tool("terrain_snap.probe")
    yield from window.idle()
    yield from window.hover(spot)
    yield from window.press("LEFTMOUSE")
    yield from shoot(window, folder, "probe", (0, 0, 1900, 1300))
