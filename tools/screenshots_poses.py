"""Runs inside Blender for `screenshots.py`: sets up each picture, and asks for it to be taken."""

import json
import os

import bpy
import numpy as np
from gui.interface import select
from gui.window import addon_module

UI_SCALE = 1.2


def shoot(window, folder, name, box, trim=False):
    """`box` is left, bottom, width and height in window pixels."""
    yield from window.idle()
    screen = {key: os.environ[key] for key in ("DISPLAY", "XAUTHORITY")}
    request = {"name": name, "box": [int(each) for each in box], "trim": trim, "x": screen}
    (folder / "draft").write_text(json.dumps(request), encoding="utf-8")
    asked = (folder / "draft").rename(folder / "shot.json")
    yield from window.until(lambda: not asked.exists(), "the picture is taken")


def paint_materials_on_vertices():
    """Solid shading shows materials or vertex colours, and the level has some of each."""
    for mesh in bpy.data.meshes:
        if not mesh.color_attributes:
            paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
            for face in mesh.polygons:
                for corner in face.loop_indices:
                    paint.data[corner].color = mesh.materials[face.material_index].diffuse_color
        mesh.color_attributes.active_color_index = 0


def open_level(window, folder):
    bpy.context.preferences.view.ui_scale = UI_SCALE
    bpy.ops.wm.open_mainfile(filepath=str(folder / "demo.blend"), load_ui=False)
    paint_materials_on_vertices()
    yield from window.settle()
    with window.in_view():
        bpy.ops.screen.screen_full_area()
    yield from window.settle()
    space, shading = window.space, window.space.shading
    space.show_gizmo = space.show_region_tool_header = False
    for hidden in ("floor", "axis_x", "axis_y", "cursor", "text", "extras"):
        setattr(space.overlay, f"show_{hidden}", False)
    shading.color_type, shading.studio_light = "VERTEX", "paint.sl"
    shading.background_type, shading.background_color = "VIEWPORT", (0.42, 0.58, 0.8)
    shading.show_object_outline = shading.show_specular_highlight = False
    yield from window.show_tab()


def shoot_probe(window, folder):
    ground = bpy.data.objects["Ground"]
    select(bpy.data.objects["Crate"])
    ground.show_wire = ground.show_all_edges = True
    window.space.overlay.wireframe_opacity = 0.35
    window.space.shading.show_shadows, window.space.shading.shadow_intensity = True, 0.3
    bpy.context.scene.display.light_direction = (0.45, 0.45, 0.77)
    surface = addon_module("api").surface(ground)
    p0, p1, p2 = surface.corners(surface.sample(-14.6, -42.9).triangle)
    spot = p0 + 0.35 * (p1 - p0) + 0.45 * (p2 - p0)
    window.space.lens, window.space.clip_start = 31, 0.5
    yield from window.look(np.add(spot, (0.8, 0.45, 0.72)), 2.65, tilt=78, turn=-22)
    yield from window.open_panels("Probe")
    yield from window.take_tool("terrain_snap.probe")
    yield from window.idle()
    yield from window.hover(spot)
    yield from window.press("LEFTMOUSE")
    bpy.context.preferences.system.viewport_aa = "8"
    area = window.area
    yield from shoot(window, folder, "probe", (area.x, area.y, area.width, area.height))
    bpy.context.preferences.system.viewport_aa = "OFF"


def give_the_panels_something_to_show(window, folder):
    objects = bpy.data.objects
    settings = bpy.context.scene.terrain_snap
    settings.terrain_object = objects["Ground"]  # a table cannot hold the bridge
    select(*bpy.data.collections["Trees"].objects)
    with window.in_view():
        bpy.ops.terrain_snap.export_heights(filepath=str(folder / "valley.png"), preset="UNREAL")
    settings.terrain_kind = "COLLECTION"
    for name, lift in (
        ("House.002", 1.35),
        ("Pine.017", -0.82),
        ("Rock.006", 0.4),
        ("Crate", 0.12),
    ):
        objects[name].location.z += lift
    objects["Maple.003"].location.x = 60
    with window.in_view():
        bpy.ops.terrain_snap.check(scope="ALL")
        bpy.context.window_manager.terrain_snap.findings.active = 1
    objects["Pine.017"].terrain_snap_align = 0.25
    objects["Pine.017"].terrain_snap_max_tilt = np.radians(10)
    settings.terrain_kind = "OBJECT"


def shoot_panels(window, folder):
    """Each by itself, on an empty view, so that it can be cut out."""
    give_the_panels_something_to_show(window, folder)
    window.space.shading.background_color = (0.01, 0.01, 0.01)
    window.space.shading.show_shadows = False
    yield from window.look((0, 0, 500), 1, tilt=180)
    yield from window.move(5, 5)
    sidebar = window.regions("UI")[0]
    box = (sidebar.x - 4, sidebar.y + 4, sidebar.width - 20 * UI_SCALE, sidebar.height - 4)
    yield from window.open_panels()
    yield from shoot(window, folder, "panel-main", box, trim=True)
    panels = [each for each in addon_module("addon").CLASSES if issubclass(each, bpy.types.Panel)]
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels[1:]:
        name = panel.bl_label.split()[-1].lower().replace("heightmap", "table")
        panel.bl_idname, panel.bl_parent_id, panel.bl_options = f"ALONE_PT_{name}", "", set()
        bpy.utils.register_class(panel)
        sidebar.tag_redraw()
        yield from shoot(window, folder, f"panel-{name}", box, trim=True)
        bpy.utils.unregister_class(panel)
    for panel in panels:
        bpy.utils.register_class(panel)  # for the add-on to take out when Blender quits


def pose(window, folder):
    yield from open_level(window, folder)
    yield from shoot_probe(window, folder)
    yield from shoot_panels(window, folder)
