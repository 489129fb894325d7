"""What `test_window.py` plays in a real Blender. Each scenario starts from the factory settings."""

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from gui.interface import channels, gap, select
from gui.window import ADDON, addon_module
from support.scenes import box, grid_object, link, mesh_data, new_collection, world_triangles

PROBE = "terrain_snap.probe"
CORNERS = np.array([(-8.0, -6, 0), (9, -4, 3), (-2, 8, 1)])


def _level(window, terrain=None):
    """Ground, in place of the default cube, camera and light."""
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != terrain])
    terrain = terrain or grid_object()
    bpy.context.scene.terrain_snap.terrain_object = terrain
    yield from window.look((0, 0, 0), 35)
    return terrain


class Overlay:
    """Watches the probe draw: the last reading, and the pixels that it put on screen."""

    def __init__(self, window):
        self._window, self.reading = window, None
        module = addon_module("ui.probe_overlay")
        draw = module.draw

        def watched(context, reading, cursor):
            before = self._screen()
            draw(context, reading, cursor)
            self.reading, self.pixels = reading, self._screen()
            self.painted = np.argwhere((self.pixels != before).any(2))[:, ::-1]

        module.draw = watched

    def _screen(self):
        _, _, width, height = gpu.state.viewport_get()
        pixels = gpu.state.active_framebuffer_get().read_color(0, 0, width, height, 4, 0, "UBYTE")
        pixels.dimensions = width * height * 4
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3].astype(int)

    def hover(self, point, region=None):
        self.reading = None
        yield from self._window.hover(point, region)
        yield from self._window.until(lambda: self.reading, "the probe draws")
        return self.reading

    def stays_away(self, x, y):
        yield from self._window.move(x, y)
        self.reading = None
        yield from self._window.move(x + 1, y)
        yield from self._window.idle()
        assert self.reading is None

    def colour_at(self, point, region):
        x, y = self._window.pixel_of(point, region)
        return self.pixels[int(y), int(x)]


def _point(u, v):
    return CORNERS[0] + u * (CORNERS[1] - CORNERS[0]) + v * (CORNERS[2] - CORNERS[0])


def _assert_reads_known_point(window, overlay, region):
    reading = yield from overlay.hover(_point(0.2, 0.5), region)
    np.testing.assert_allclose(reading.corners, CORNERS)
    np.testing.assert_allclose([reading.u, reading.v], [0.2, 0.5], atol=0.01)  # a pixel
    # More closely, for Blender's own float32 ray through the pixel that the mouse is on.
    pixel = np.subtract(window.mouse, (region.x, region.y)).tolist()
    origin = np.array(region_2d_to_origin_3d(region, region.data, pixel))
    direction = np.array(region_2d_to_vector_3d(region, region.data, pixel))
    system = np.column_stack([*(CORNERS[1:] - CORNERS[0]), -direction])
    u, v, dist = np.linalg.solve(system, origin - CORNERS[0])
    np.testing.assert_allclose([reading.u, reading.v], [u, v], atol=1e-3)
    if region.data.is_perspective:
        assert abs(reading.dist - dist) < 1e-3
    red, _, blue = overlay.colour_at(_point(0.1, 0), region)
    assert red > blue + 60, "the u leg is orange"
    red, _, blue = overlay.colour_at(_point(0.2, 0.2), region)
    assert blue > red + 60, "the v leg is blue"


def probe_reads_u_and_v_in_every_view(window, folder):
    yield from _level(window, link("Terrain", mesh_data("Terrain", CORNERS, [(0, 1, 2)])))
    overlay = Overlay(window)
    yield from window.take_tool(PROBE)
    for projection in ("PERSP", "ORTHO"):
        yield from window.look((0, 0, 0), 35, projection=projection)
        yield from _assert_reads_known_point(window, overlay, window.regions()[0])

    lens = bpy.data.cameras.new("Camera")
    bpy.context.scene.camera = link("Camera", lens, (0, -20, 30))
    bpy.context.scene.camera.rotation_euler.x = 0.6
    lens.shift_x, lens.ortho_scale = 0.1, 30
    for lens.type in ("PERSP", "ORTHO"):
        yield from window.look((0, 0, 0), 35, projection="CAMERA")
        yield from _assert_reads_known_point(window, overlay, window.regions()[0])

    yield from window.look((0, 0, 0), 25)
    with window.in_view():
        bpy.ops.screen.region_quadview()
    yield from window.settle()
    top = next(each for each in window.regions() if abs(each.data.view_rotation.w) > 0.999)
    for region in (top, window.regions()[-1]):
        yield from _assert_reads_known_point(window, overlay, region)


def probe_keeps_copies_and_lets_the_view_move(window, folder):
    terrain = yield from _level(window)
    bpy.context.scene.terrain_snap.terrain_object = None
    select(terrain)  # the active mesh stands in
    overlay = Overlay(window)
    yield from window.take_tool(PROBE)
    kept = yield from overlay.hover((2.3, 1.4, 3))
    yield from window.press("LEFTMOUSE")
    copied = yield from overlay.hover((-5.2, -3.3, 0))
    yield from window.press("C", ctrl=True)
    manager = bpy.context.window_manager
    assert manager.terrain_snap.kept_reading() == kept != copied
    assert manager.clipboard.startswith(f"u = {copied.u:.4f}\nv = {copied.v:.4f}\n")

    yield from window.press("WHEELUPMOUSE")
    assert window.space.region_3d.view_distance < 35
    assert overlay.reading.dist < copied.dist, "it follows the view with no mouse move"
    yield from window.look((0, 0, 0), 150)
    yield from overlay.stays_away(*window.pixel_of((35, 0, 0)))


def probe_readout_stays_in_view(window, folder):
    yield from _level(window, grid_object(size=(400, 400), samples=(201, 201)))
    overlay, view = Overlay(window), window.regions()[0]
    yield from window.look((0, 0, 0), 60, tilt=0)
    yield from window.show_tab()
    yield from window.take_tool(PROBE)
    areas = []
    for scale in (1, 1.5):
        bpy.context.preferences.view.ui_scale = scale
        yield from window.idle()
        toolbar, sidebar = window.regions("TOOLS")[0], window.regions("UI")[0]
        for x in (toolbar.x + toolbar.width + 25, sidebar.x - 25):
            for y in (view.y + 25, sidebar.y + sidebar.height - 25):
                overlay.reading = None
                yield from window.move(x, y)
                yield from window.until(lambda: overlay.reading, "the probe draws")
                columns, rows = overlay.painted.T
                # Only the readout has long runs of painted pixels.
                wide, tall = (np.flatnonzero(np.bincount(each) > 130) for each in (columns, rows))
                assert toolbar.x + toolbar.width < wide.min() < wide.max() < sidebar.x
                assert view.y < tall.min() < tall.max() < sidebar.y + sidebar.height
        areas.append(len(wide) * len(tall))
    assert 1.8 < areas[1] / areas[0] < 2.8


def probe_follows_edits_and_outlives_its_terrain(window, folder):
    terrain = yield from _level(window, grid_object(height=lambda x, y: 0))
    overlay, spot = Overlay(window), (1.3, 0.4, 0)
    yield from window.look((0, 0, 0), 35, tilt=0, projection="ORTHO")
    yield from window.take_tool(PROBE)
    yield from window.remember()

    def height_becomes(height):
        yield from window.until(lambda: abs(overlay.reading.position[2] - height) < 1e-6, height)

    yield from overlay.hover(spot)
    watch, reads = addon_module("scene.watch"), []
    read_terrain = watch.read_terrain
    watch.read_terrain = lambda objects: reads.append(None) or read_terrain(objects)
    for x in range(5):
        yield from overlay.hover((x + 0.5, 2.2, 0))
    assert not reads, "hovering reads no mesh"

    terrain.location.z = 2
    yield from window.remember()
    yield from height_becomes(2)
    yield from window.press("Z", ctrl=True)
    yield from height_becomes(0)

    terrain = bpy.data.objects["Terrain"]
    terrain.hide_viewport, terrain.location.z = True, 1
    yield from height_becomes(1)
    reads.clear()
    yield from window.idle()
    assert not reads, "revealing a hidden terrain to read it does not count as an edit"
    terrain.hide_viewport = False

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    select(terrain)
    yield from window.press("DEL")
    assert "Terrain" not in bpy.context.scene.objects
    yield from overlay.stays_away(*window.pixel_of(spot))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
    yield from window.idle()
    assert (yield from overlay.hover(spot)).position[2] == 1

    bpy.ops.preferences.addon_disable(module=ADDON)
    yield from overlay.stays_away(*window.pixel_of(spot))
    assert window.native.workspace.tools.from_space_view3d_mode("OBJECT").idname != PROBE
    bpy.ops.preferences.addon_enable(module=ADDON)
    yield from window.take_tool(PROBE)
    assert (yield from overlay.hover(spot)).position[2] == 1


def snap_has_a_shortcut_one_undo_step_and_a_redo_panel(window, folder):
    terrain = yield from _level(window)
    select(box("A", (3, 2, 9)), box("B", (-6, 1, -9)), terrain)
    start = channels("A", "B", "Terrain")
    yield from window.remember()
    yield from window.hover((0, 0, 0))
    yield from window.press("END")
    assert abs(gap("A")) < 1e-3 and abs(gap("B")) < 1e-3

    yield from window.press("F9")  # draws the redo panel
    yield from window.press("ESC")
    bpy.context.window_manager.operators[-1].offset = 2
    with window.in_view():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from window.settle()
    assert abs(gap("A") - 2) < 1e-3
    assert bpy.context.scene.terrain_snap.offset == 2, "Check would call it floating otherwise"
    yield from window.press("Z", ctrl=True)
    assert channels("A", "B", "Terrain") == start


def slide_cancels_confirms_and_undoes(window, folder):
    yield from _level(window)
    select(box("A", (-2, 0, 9)), box("B", (2, 0, 9)))
    start = channels("A", "B")
    yield from window.remember()
    ground = world_triangles(bpy.data.objects["Terrain"]).reshape(-1, 3)
    target = ground[np.hypot(*(ground[:, :2] - (5, -6)).T).argmin()]

    def drag():
        yield from window.hover((0, 0, 0))
        yield from window.press("END", shift=True)
        assert window.is_running("TERRAIN_SNAP_OT_slide")
        yield from window.hover(target)
        for _ in range(6):
            yield from window.press("WHEELUPMOUSE")
        (a, turn, _), (b, _, _) = channels("A", "B")
        np.testing.assert_allclose(np.add(a, b)[:2] / 2, target[:2], atol=0.1)
        np.testing.assert_allclose(np.subtract(b, a)[:2], (0, 4), atol=1e-4)
        np.testing.assert_allclose(turn, (0, 0, np.pi / 2), atol=1e-4)
        assert abs(gap("A")) < 1e-3 and abs(gap("B")) < 1e-3

    for key in ("ESC", "RIGHTMOUSE"):
        yield from drag()
        yield from window.press(key)
        assert channels("A", "B") == start and not window.native.modal_operators

    yield from drag()
    placed = channels("A", "B")
    yield from window.press("NUMPAD_PLUS")
    assert window.space.region_3d.view_distance < 35, "navigation passes through"
    yield from window.press("LEFTMOUSE")
    assert channels("A", "B") == placed and not window.native.modal_operators
    yield from window.press("F9")
    yield from window.press("ESC")
    yield from window.press("Z", ctrl=True)
    assert channels("A", "B") == start
    yield from window.press("Z", ctrl=True, shift=True)
    assert channels("A", "B") == placed

    yield from window.press("END", shift=True)
    assert window.is_running("TERRAIN_SNAP_OT_slide")
    bpy.ops.wm.read_homefile()
    yield from window.hover((1, 1, 0))
    assert not window.native.modal_operators


def _following_level(window):
    terrain = yield from _level(window, grid_object(height=lambda x, y: 0))
    trees = new_collection("Trees")
    addon_module("api").set_rule(trees, contact="rest")
    box("Tree", (0, 0, 0), trees), box("Loose", (1.2, 0, 0))
    bpy.context.scene.terrain_snap.follow = True
    select(terrain)
    yield from window.look((0, 0, 0), 20, tilt=10)
    yield from window.remember()
    yield from window.idle()


def _tree_height():
    return bpy.data.objects["Tree"].location.z


def _take_a_brush(window):
    """Some Linux builds come without Blender's brush library."""
    yield from window.idle()
    if bpy.context.tool_settings.sculpt.brush is None:
        bpy.data.brushes.new("Raise", mode="SCULPT").asset_mark()
        with window.in_view():
            bpy.ops.brush.asset_activate(
                asset_library_type="LOCAL", relative_asset_identifier="Brush/Raise"
            )
        yield from window.idle()


def follow_waits_for_the_end_of_a_sculpt_stroke(window, folder):
    yield from _following_level(window)
    with window.in_view():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
    yield from _take_a_brush(window)
    yield from window.hover((-1, 0, 0))
    window.send("LEFTMOUSE", "PRESS")
    for x in (-0.5, 0, 0.5, 1, 0.5, 0, -0.5, 0, 0.5):
        yield from window.hover((x, 0, 0))
    yield from window.idle()
    assert window.is_running("SCULPT_OT_brush_stroke")
    assert _tree_height() == 0
    window.send("LEFTMOUSE", "RELEASE")
    yield from window.until(lambda: _tree_height() > 0.02, "the tree rises")
    risen, updates = _tree_height(), []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(None))
    yield from window.idle()
    assert not updates, "it does not loop"

    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: abs(_tree_height()) < 1e-6, "one undo takes the stroke back")
    yield from window.press("Z", ctrl=True, shift=True)
    yield from window.until(lambda: abs(_tree_height() - risen) < 1e-6, "redo is still there")
    with window.in_view():
        bpy.ops.object.mode_set(mode="OBJECT")
    assert abs(gap("Tree")) < 1e-3 and bpy.data.objects["Loose"].location.z == 0


def follow_waits_for_the_end_of_a_move(window, folder):
    yield from _following_level(window)
    yield from window.hover((0, 0, 0))
    for mode_key, height in ((None, 2), ("TAB", 4)):
        if mode_key:
            yield from window.press(mode_key)
            yield from window.press("A")
        yield from window.press("G")
        yield from window.press("Z")
        window.send("TWO", "PRESS", unicode="2")
        window.send("TWO", "RELEASE")
        yield from window.idle()
        assert window.is_running("TRANSFORM_OT_translate") and _tree_height() == height - 2
        yield from window.press("RET")
        yield from window.until(lambda z=height: _tree_height() == z, "the tree follows")
    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: _tree_height() == 2, "the tree follows the undo")


def _noting(draw, drawn):
    def noted(self, context):
        draw(self, context)
        drawn.add(type(self).__name__)

    return noted


def every_panel_and_menu_draws(window, folder):
    addon, drawn = addon_module("addon"), set()
    drawing = [each for each in addon.CLASSES if hasattr(each, "draw")]
    for each in drawing:
        each.draw = _noting(each.draw, drawn)

    def redraw():
        drawn.clear()
        window.area.tag_redraw()
        yield from window.idle()
        assert drawn >= {each.__name__ for each in drawing if issubclass(each, bpy.types.Panel)}

    settings, session = bpy.context.scene.terrain_snap, bpy.context.window_manager.terrain_snap
    yield from window.show_tab()
    yield from window.open_panels("More Options", "Rules", "Check", "Probe", "Height Table")
    yield from redraw()
    settings.terrain_collection = new_collection("Empty")
    yield from redraw()
    terrain = yield from _level(window)
    yield from redraw()
    watched = addon_module("scene.watch").WATCH.peek(terrain)
    assert watched.snapshot.describe() == "Grid 41 × 41, 1 m cells"

    props = box("High", (9, 9, 20)), box("Low", (0, 0, -9)), box("Far", (99, 0, 0)), box("Odd")
    props[3]["terrain_snap_rule"] = "damaged"
    select(box("Lamp", (4, 4, 9)))
    with window.in_view():
        bpy.ops.terrain_snap.pin()
        bpy.ops.terrain_snap.check(scope="ALL")
        bpy.ops.terrain_snap.keep_reading()
        bpy.ops.terrain_snap.export_heights(filepath=str(folder / "table.png"))
    yield from redraw()
    for index, finding in enumerate(session.findings.entries):
        with window.in_view("UI"):
            session.findings.active = index  # as a click on the row does
        yield from redraw()
        (selected,) = bpy.context.view_layer.objects.selected
        assert selected.name == finding.name
        assert (window.space.region_3d.view_location - selected.location).length < 1
    assert index == 3
    session.holder_kind = "COLLECTION"
    for bpy.context.scene.unit_settings.system in ("IMPERIAL", "NONE"):
        yield from redraw()
    select(terrain)
    yield from window.hover(window.space.region_3d.view_location)
    yield from window.press("TAB")
    yield from redraw()
    yield from window.press("TAB")

    for menu in ("TERRAIN_SNAP_MT_object", *addon.MENU_ENTRIES):
        with window.in_view():
            bpy.ops.wm.call_menu(name=menu)
        yield from window.settle()
        yield from window.press("ESC")
    assert "TERRAIN_SNAP_MT_object" in drawn
    area = window.area
    area.type = "PREFERENCES"
    with bpy.context.temp_override(window=window.native, area=area):
        bpy.context.preferences.active_section = "ADDONS"
        bpy.context.window_manager.addon_search = "Terrain Snap"
        bpy.ops.preferences.addon_expand(module=ADDON)
    yield from window.until(lambda: "TerrainSnapPreferences" in drawn, "the preferences draw")
