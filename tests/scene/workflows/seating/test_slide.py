"""Slide as a script or the redo panel runs it. The mouse is in tests/gui."""

import bpy
import numpy as np
import pytest
from gui.interface import channels, gap, picked_terrain, select
from mathutils import Matrix

from support.scenes import box, grid_object, link, new_collection
from support.things import block, heights, land
from terrain_snap import api
from terrain_snap.core.seating.settings import Settings
from terrain_snap.scene.read.props.prop_set import Task
from terrain_snap.scene.workflows.seating.slide import Slide

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.terrain_snap


def test_props_keep_their_spacing_and_are_each_seated_by_their_rule():
    picked_terrain()
    props = box("Crate", (-2, 0, 9)), box("Rock", (2, 0, -9)), box("Lamp", (0, 3, 0))
    api.set_rule(props[1], align=1), api.set_rule(props[2], offset=2)
    select(*props)
    ops.slide(location=(5, -6, 0), angle=np.pi / 2)
    places = [prop.location.xy for prop in props]
    np.testing.assert_allclose(places, [(6, -8), (6, -4), (3, -6)], atol=1e-5)
    assert [gap(prop.name) for prop in props] == pytest.approx([0, 0, 2], abs=1e-3)
    assert props[0].rotation_euler[:] == pytest.approx((0, 0, np.pi / 2))
    assert props[1].matrix_world[2][2] < 0.999
    assert api.snap(props, bpy.data.objects["Terrain"]).counts == {"unchanged": 3}


@pytest.mark.parametrize("scale", [(2, 2, 2), (1, -1, 1)])
@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_child_turns_about_the_worlds_vertical(scale, mode):
    picked_terrain()
    prop, parent = box(), link("Parent", location=(1, 2, 3))
    parent.rotation_euler, parent.scale = (0.5, 0.2, 1), scale
    prop.parent, prop.rotation_mode = parent, mode
    select(prop)
    expected = Matrix.Rotation(0.7, 3, "Z") @ prop.matrix_world.to_3x3()
    ops.slide(location=(4, 4, 0), angle=0.7)
    np.testing.assert_allclose(prop.matrix_world.to_3x3(), expected, atol=1e-4)
    assert prop.matrix_world.translation.xy[:] == pytest.approx((4, 4), abs=1e-4)
    assert gap("Box") == pytest.approx(0, abs=1e-3)


def test_the_point_chooses_between_a_bridge_and_the_ground_under_it():
    ground = bpy.context.scene.terrain_snap.terrain_collection = new_collection("Ground")
    grid_object(height=lambda x, y: 0, collection=ground)
    box("Bridge", (0, 0, 5), ground, low=(-3, -3, 0), high=(3, 3, 0.5))
    prop = box(location=(10, 0, 30))
    select(prop)
    for height in (0, 5.5, 0):
        ops.slide(location=(0, 0, height))
        assert prop.location.z == pytest.approx(height, abs=1e-5)


def test_a_pile_stays_a_pile():
    picked_terrain(height=lambda x, y: 0)
    select(box("Over", (0, 0, 1)), box("Under", (0.1, 0, 0)))
    ops.slide(location=(5, 5, 0), stack=True)
    assert [gap("Under"), gap("Over")] == pytest.approx([0, 1], abs=1e-4)


def test_props_that_cannot_move_stay_and_are_listed():
    picked_terrain()
    props = box("Free"), box("Locked", (3, 0, 9)), box("Held", (6, 0, 9)), box("Out", (40, 0, 9))
    props[1].lock_location[0] = True
    props[2].constraints.new("LIMIT_LOCATION").use_max_y = True
    start = channels("Locked", "Held")
    select(*props)
    ops.slide(location=(10, 5, 0))
    assert channels("Locked", "Held") == start and gap("Free") == pytest.approx(0, abs=1e-4)
    assert props[3].location.x - props[0].location.x == pytest.approx(40)
    entries = bpy.context.window_manager.terrain_snap.findings.entries
    statuses = {each.name: each.status for each in entries}
    assert statuses == {"Locked": "skipped", "Held": "skipped", "Out": "missed"}
    select(props[1])
    with pytest.raises(RuntimeError, match='"Locked" cannot slide: its location is locked'):
        ops.slide()


def test_restoring_is_exact_after_any_number_of_steps():
    terrain, random = picked_terrain(), np.random.default_rng(1)
    props = [box(location=random.uniform(-5, 5, 3)) for _ in range(10)]
    for prop in props:
        prop.rotation_euler, prop.scale = random.uniform(-7, 7, 3), random.uniform(0.5, 2, 3)
    names = [prop.name for prop in props]
    start = channels(*names)
    slide = Slide(Task(props, [terrain], Settings(align=1)))
    for step in random.uniform(-9, 9, (8, 4)):
        slide.move_to(step[:3], step[3])
        assert all(now != then for now, then in zip(channels(*names), start, strict=True))
    slide.restore()
    assert channels(*names) == start


@pytest.mark.parametrize(
    ("place", "normal", "expected"),
    [((4, -3, 0), (0, 0, 1), (4, -3, 0)), ((0, 4.9, 1.5), (0, -1, 0), (0, 4.6, 1.2))],
)
def test_under_auto_a_crate_takes_its_cup_over_the_floor_and_up_a_wall(place, normal, expected):
    ground = land()
    block((0, 5, 0), 10, 0.2, 3)
    crate, cup = block((0, 0, 0), 0.6), block((0, 0, 0.6), 0.1)
    bpy.context.view_layer.update()
    slide = Slide(Task([crate], [ground], Settings(contact="auto")))
    slide.move_to(place, 0, normal)
    slide.finish()
    assert crate.location[:] == pytest.approx(expected, abs=0.002)
    assert heights(cup) == pytest.approx([expected[2] + 0.6], abs=0.002)
    assert cup.location.xy[:] == pytest.approx(expected[:2], abs=0.002)
