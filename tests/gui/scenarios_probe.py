"""Scenarios for the probe tool."""

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from gui.interface import bare_level, select
from gui.window import ADDON, addon_module
from support.painted import painted
from support.scenes import grid_object, link, mesh_data

PROBE = "terrain_snap.probe"
CORNERS = np.array([(-8.0, -6, 0), (9, -4, 3), (-2, 8, 1)])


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
        np.testing.assert_allclose(reading.dist, dist, rtol=5e-4)
    red, _, blue = overlay.colour_at(_point(0.1, 0), region)
    assert red > blue + 60, "the u leg is orange"
    red, _, blue = overlay.colour_at(_point(0.2, 0.2), region)
    assert blue > red + 60, "the v leg is blue"


def probe_reads_u_and_v_in_every_view(window, folder):
    yield from bare_level(window, link("Terrain", mesh_data("Terrain", CORNERS, [(0, 1, 2)])))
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
    terrain = yield from bare_level(window)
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


def probe_shows_paint_and_measures_in_every_mode(window, folder):
    terrain = yield from bare_level(window, painted(height=lambda x, y: x / 4))
    select(terrain)
    session = bpy.context.window_manager.terrain_snap
    session.probed_attribute = "Snow"
    overlay = Overlay(window)
    modes = ("OBJECT", "EDIT", "SCULPT", "WEIGHT_PAINT", "VERTEX_PAINT", "TEXTURE_PAINT")
    for number, mode in enumerate(modes):
        with window.in_view():
            bpy.ops.object.mode_set(mode=mode)
        yield from window.take_tool(PROBE)
        yield from window.hover((-6, number, -1.5))
        yield from window.press("LEFTMOUSE", shift=True)
        reading = yield from overlay.hover((6, number, 1.5))
        x, y, _ = reading.position
        assert reading.material == "Rock", mode
        np.testing.assert_allclose(
            [*reading.uv, *reading.value], [x, 2 * y, x / 40 + 0.5], atol=1e-4
        )
        yield from window.press("C", ctrl=True)
        copied = dict(
            line.split(" = ") for line in bpy.context.window_manager.clipboard.splitlines()
        )
        measured = [float(copied[name]) for name in ("from_mark", "rise", "gradient")]
        np.testing.assert_allclose(measured, [12.37, 3, 14.04], atol=0.15)
        red, green, _ = overlay.colour_at((-3, number, -0.75), window.regions()[0])
        assert red > green + 40, "a line runs from the mark"
        yield from window.press("ESC")
        assert not session.mark_json, mode

    with window.in_view():
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
        bpy.ops.object.vertex_group_levels(offset=1)
    yield from window.hover((6, 2, 1.5))
    yield from window.until(lambda: overlay.reading.value == [1], "it shows the new weight")
    bpy.ops.preferences.addon_disable(module=ADDON)
    yield from overlay.stays_away(*window.pixel_of((0, 0, 0)))
    bpy.ops.preferences.addon_enable(module=ADDON)


def probe_readout_stays_in_view(window, folder):
    yield from bare_level(window, grid_object(size=(400, 400), samples=(201, 201)))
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
    terrain = yield from bare_level(window, grid_object(height=lambda x, y: 0))
    overlay, spot = Overlay(window), (1.3, 0.4, 0)
    yield from window.look((0, 0, 0), 35, tilt=0, projection="ORTHO")
    yield from window.take_tool(PROBE)
    yield from window.remember()

    def height_becomes(height):
        yield from window.until(lambda: abs(overlay.reading.position[2] - height) < 1e-6, height)

    yield from overlay.hover(spot)
    watch, reads = addon_module("scene.live.watch"), []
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
