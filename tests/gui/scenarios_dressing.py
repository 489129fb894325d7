"""Scenarios for props on props, and for scatter."""

import bpy
import numpy as np

from gui.interface import bare_level, select
from gui.window import addon_module
from support.scenes import box, grid_object, node_modifier

_CANDLE = {"low": (-0.1, -0.1, 0), "high": (0.1, 0.1, 0.4)}


def _level_with_a_bench(window):
    yield from bare_level(window, grid_object(height=lambda x, y: 0))
    box("Bench", (4, 0, 0), low=(-2, -1, 0), high=(2, 1, 2))
    select(box("Candle", (4, 0, 9), **_CANDLE))
    yield from window.show_tab()


def end_with_no_terrain_drops_onto_what_is_there(window, folder):
    yield from _level_with_a_bench(window)
    bpy.context.scene.terrain_snap.terrain_object = None
    yield from window.hover((0, 0, 0))
    yield from window.press("END")
    assert abs(bpy.data.objects["Candle"].location.z - 2) < 1e-5


def slide_goes_onto_a_bench_and_off_it(window, folder):
    yield from _level_with_a_bench(window)
    bpy.context.scene.terrain_snap.stack = True
    yield from window.hover((0, 0, 0))
    yield from window.press("END", shift=True)
    for target in ((-3, 1, 0), (5, 0.3, 2)):
        yield from window.hover(target)
        np.testing.assert_allclose(bpy.data.objects["Candle"].location, target, atol=0.1)
    yield from window.press("LEFTMOUSE")
    assert abs(bpy.data.objects["Candle"].location.z - 2) < 1e-5


def a_pick_by_hand_ignores_scatter_and_a_finding_frames_its_instance(window, folder):
    terrain = yield from bare_level(window, grid_object(samples=(5, 5)))
    node_modifier(terrain, ("GeometryNodeJoinGeometry", {}))
    tree = terrain.modifiers[0].node_group
    cubes, cube = map(tree.nodes.new, ("GeometryNodeInstanceOnPoints", "GeometryNodeMeshCube"))
    tree.links.new(tree.nodes["Group Input"].outputs[0], cubes.inputs["Points"])
    tree.links.new(cube.outputs[0], cubes.inputs["Instance"])
    tree.links.new(cubes.outputs[0], tree.nodes["Join Geometry"].inputs[0])
    bpy.context.scene.terrain_snap.terrain_object = None
    assert addon_module("api").get_rule(terrain) == {}

    yield from window.show_tab()
    sidebar, scale = window.regions("UI")[0], bpy.context.preferences.system.ui_scale
    yield from window.click(sidebar.x + 150 * scale, sidebar.y + sidebar.height - 47 * scale)
    yield from window.press("DOWN_ARROW")
    yield from window.press("RET")
    assert bpy.context.scene.terrain_snap.terrain_object == terrain
    assert addon_module("api").get_rule(terrain) == {"scatter": "ignore"}

    yield from window.idle()
    findings = bpy.context.window_manager.terrain_snap.findings
    with window.in_view():
        bpy.ops.terrain_snap.check(scope="ALL")
        findings.active = 3
    assert len(findings.entries) == 25
    np.testing.assert_allclose(window.space.region_3d.view_location, findings.entries[3].place)
