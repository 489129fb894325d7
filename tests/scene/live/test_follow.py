"""Follow Terrain, with the timer turned by hand. Strokes and drags are in tests/gui."""

import bpy
import pytest
from gui.interface import gap, picked_terrain, select

from support.scenes import box, new_collection
from terrain_snap import api
from terrain_snap.ui.events import tick


def wait(ticks=6):
    for _ in range(ticks):
        bpy.context.view_layer.update()
        tick()


def step():
    """What Blender does after each of the user's actions."""
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push()
    wait()


def height(name="Tree"):
    return bpy.data.objects[name].location.z


@pytest.fixture
def terrain(addon):
    ground, trees = picked_terrain(height=lambda x, y: 0), new_collection("Trees")
    api.set_rule(trees, contact="rest")
    box("Tree", (0, 0, 0), trees), box("Loose", (3, 0, 0))
    assert not bpy.context.scene.terrain_snap.follow
    bpy.context.scene.terrain_snap.auto = False
    step()
    bpy.context.scene.terrain_snap.follow = True
    step()
    return ground


def test_only_props_with_a_rule_follow(terrain):
    lamp = box("Lamp", (6, 0, 3))
    api.pin(lamp, terrain)
    for vertex in terrain.data.vertices:
        vertex.co.z = 1 + vertex.co.x / 4
    wait()
    assert [gap("Tree"), gap("Lamp")] == pytest.approx([0, 3], abs=1e-4)
    assert height() > 1 and height("Loose") == 0


def test_nothing_follows_when_it_is_off(terrain):
    bpy.context.scene.terrain_snap.follow = False
    terrain.location.z = 2
    wait()
    bpy.context.scene.terrain_snap.follow = True
    wait()
    assert height() == 0


def test_it_waits_while_the_edits_keep_coming(terrain):
    for terrain.location.z in range(1, 9):
        wait(1)
    assert height() == 0
    wait()
    assert height() == 8


def test_a_prop_moved_by_hand_stays_until_the_terrain_changes(terrain):
    bpy.data.objects["Tree"].location.z = 5
    step()
    terrain.update_tag()
    select(terrain)
    step()
    bpy.ops.ed.undo()
    wait()
    assert height() == 5


def test_it_does_not_loop_on_a_terrain_that_its_props_shape(terrain):
    hook = terrain.modifiers.new("Hook", "HOOK")
    hook.object = bpy.data.objects["Tree"]
    hook.vertex_indices_set(range(len(terrain.data.vertices)))
    terrain.modifiers.new("Raise", "DISPLACE")
    wait()
    first = height()
    wait(30)
    assert height() == first > 0


def test_undo_and_redo_have_only_the_users_steps(terrain):
    terrain.location.z = 2
    step()
    select(terrain)  # this step records the move that followed
    step()
    undo, redo = bpy.ops.ed.undo, bpy.ops.ed.redo
    for action, expected in ((undo, 2), (undo, 0), (redo, 2), (redo, 2)):
        action()
        wait()
        assert height("Terrain") == height() == expected


def test_undoing_quickly_past_the_switch_brings_the_props_back(terrain):
    terrain.location.z = 2
    step()
    bpy.ops.ed.undo(), bpy.ops.ed.undo()
    wait()
    assert not bpy.context.scene.terrain_snap.follow and height() == 0


def test_frames_and_loads_move_nothing_and_it_goes_on_afterwards(terrain, tmp_path):
    for frame, terrain.location.z in ((9, 4), (1, 0)):
        terrain.keyframe_insert("location", frame=frame)
    wait()
    bpy.context.scene.frame_set(9)
    wait()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    wait()
    assert height() == 0
    bpy.data.objects["Terrain"].delta_location.z = 1
    wait()
    assert height() == 5


def test_a_terrain_that_loses_its_faces_is_waited_out(terrain):
    mask = terrain.modifiers.new("Mask", "MASK")
    mask.vertex_group = terrain.vertex_groups.new(name="Nothing").name
    terrain.location.z = 2
    wait()
    assert height() == 0
    terrain.modifiers.remove(mask)
    wait()
    assert height() == 2


def test_with_multires_it_follows_on_leaving_sculpt_mode(terrain):
    select(terrain)
    terrain.modifiers.new("Multires", "MULTIRES")
    bpy.ops.object.multires_subdivide(modifier="Multires")
    bpy.ops.object.mode_set(mode="SCULPT")
    terrain.location.z = 2
    wait()
    assert height() == 0
    bpy.ops.object.mode_set(mode="OBJECT")
    wait()
    assert height() == pytest.approx(2)
