"""Runs inside Blender for `screenshots.py`: sets up each picture, and asks for it to be taken."""

import json
import os

import bpy
import numpy as np
from gui.dialogs import confirm_dialog, open_dialog
from gui.interface import select
from gui.window import addon_module

from support import walkthrough

UI_SCALE = 1.2
PANELS = {"Rules": "rules", "Check": "check", "Heightmap": "table"}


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


def open_level(window, path):
    bpy.context.preferences.view.ui_scale = UI_SCALE
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
    paint_materials_on_vertices()
    yield from window.settle()
    if not window.native.screen.show_fullscreen:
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
    yield from shoot(window, folder, "probe.png", (area.x, area.y, area.width, area.height))
    bpy.context.preferences.system.viewport_aa = "OFF"


def give_the_panels_something_to_show(window, folder):
    objects = bpy.data.objects
    select()
    with window.in_view():
        walkthrough.export(folder)
    for name, lift in (
        ("House.001", 2.35),
        ("Pine.017", -1.6),
        ("Rock.006", 0.4),
        ("Barrel.001", 0.12),
    ):
        objects[name].location.z += lift
    objects["Maple.003"].location.x = 60
    with window.in_view():
        bpy.ops.terrain_snap.check(scope="ALL", auto=True)
        bpy.context.window_manager.terrain_snap.findings.active = 1
    select(objects["Pine.017"])
    objects["Pine.017"].terrain_snap_contact = "SINK"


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
    yield from shoot(window, folder, "panel-main.png", box, trim=True)
    panels = [each for each in addon_module("addon").CLASSES if issubclass(each, bpy.types.Panel)]
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in (each for each in panels if each.bl_label in PANELS):
        name = PANELS[panel.bl_label]
        panel.bl_idname, panel.bl_parent_id, panel.bl_options = f"ALONE_PT_{name}", "", set()
        bpy.utils.register_class(panel)
        sidebar.tag_redraw()
        yield from shoot(window, folder, f"panel-{name}.png", box, trim=True)
        bpy.utils.unregister_class(panel)
    for panel in panels:
        bpy.utils.register_class(panel)  # for the add-on to take out when Blender quits


def shoot_dialog(window, folder, name, height):
    """The top of the options at its side."""
    dialog = bpy.context.window_manager.windows[1]
    side = next(each for each in dialog.screen.areas[0].regions if each.type == "TOOL_PROPS")
    top = dialog.y + side.y + side.height
    yield from shoot(window, folder, name, (dialog.x + side.x, top - height, side.width, height))


def shoot_walkthrough(window, folder):
    def shoot_view(name):
        area = window.area
        yield from window.look((12, -8, 9), 72, tilt=70, turn=6)
        yield from shoot(window, folder, name, (area.x, area.y, area.width, area.height))

    yield from open_level(window, folder / "start.blend")
    window.space.lens = 45
    with window.in_view():
        walkthrough.import_the_ground(folder)
        walkthrough.grade_and_drape()
        walkthrough.find_the_balloon()
    window.space.shading.color_type = "MATERIAL"
    bpy.data.objects["valley"].data.materials.append(bpy.data.materials.new("Grass"))
    bpy.data.objects["valley"].active_material.diffuse_color = (0.2, 0.38, 0.08, 1)
    window.space.shading.show_shadows, window.space.shading.shadow_intensity = True, 0.3
    yield from window.open_panels("Check")
    yield from shoot_view("walkthrough-check.jpg")
    with window.in_view():
        walkthrough.accept_it_and_seat_the_rest()
    select()
    yield from window.open_panels()
    yield from shoot_view("walkthrough-level.jpg")

    tools = bpy.ops.terrain_snap
    boxes = {"use_placements": True, "map_slope": True, "map_graded": True, "try_props": False}
    path = str(folder / "level.png")
    yield from open_dialog(window, tools.export_heights, filepath=path, preset="UNREAL", **boxes)
    yield from shoot_dialog(window, folder, "walkthrough-export.png", 502)
    yield from confirm_dialog(window)
    yield from window.until(lambda: not window.native.modal_operators, "it is exported")
    (folder / "valley.png.json").unlink()  # so that the dialog has to ask for the size
    yield from open_dialog(window, tools.import_heights, filepath=str(folder / "valley.png"))
    yield from shoot_dialog(window, folder, "import-dialog.png", 380)
    yield from confirm_dialog(window)


def pose(window, folder):
    yield from shoot_walkthrough(window, folder)
    yield from open_level(window, folder / "demo.blend")
    yield from shoot_probe(window, folder)
    yield from shoot_panels(window, folder)
