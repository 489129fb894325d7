"""A level that follows its ground: by pins under Auto, and live with no rules."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support.resting import poses_of
from support.things import block, heights, land, pine, sheet, statuses, tilt
from terrain_snap import api
from terrain_snap.ui.events import tick


def river(x, y):
    return -2.0 * ((y > 11.5) & (y < 18.5))


def level():
    """Things by name, and their ground."""
    things = {
        "house": block((0, 0, 0), 6, 6, 4),
        "sign": block((0, -3.05, 2.5), 1, 0.1, 0.5),
        "rock": block((-10, 0, -0.2)),
        "table": block((10, 0, 0), 1.6, 1, 0.75),
        "mug": block((10, 0, 0.75), 0.1),
        "coin": block((-10, -8, 1.2), 0.3),
        "tree": pine((10, -8, 0)),
        "bridge": block((0, 15, 0), 2, 10, 0.3),
        "water": sheet((-10, 15, -1), 4),
        "fixed": block((-15, -15, 4)),
    }
    api.set_rule(things["fixed"], contact="fixed")
    return things, land(river)


def reshape(ground, change):
    for vertex in ground.data.vertices:
        vertex.co.z += change(*vertex.co.xy)
    ground.data.update()


def uneven(x, y):
    return -1 if 11.5 < y < 18.5 else 0 if y > 8 else 0.4 if x < 5 else -0.7


AFTER_UNEVEN = [0.4, 2.9, 0.2, -0.7, 0.05, 1.6, -0.7, 0, -1, 4]


def wait():
    for _ in range(6):
        bpy.context.view_layer.update()
        tick()


def following(ground):
    panel = bpy.context.scene.terrain_snap
    panel.terrain_object, panel.follow = ground, True
    bpy.ops.ed.undo_push()
    wait()


def test_pins_survive_saving_and_renaming_and_a_new_terrain(tmp_path):
    things, ground = level()
    assert api.pin(things.values(), ground, contact="auto").ok
    assert things["sign"]["terrain_snap_rule"]["version"] == 3
    for name, obj in things.items():
        obj.name = name
    bpy.data.objects.remove(ground)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    objects, ground = [bpy.data.objects[name] for name in things], land(river)
    reshape(ground, uneven)
    assert not api.check(objects, ground).ok
    api.snap(objects, ground)
    assert heights(*objects) == approx(AFTER_UNEVEN, abs=0.002)
    assert api.check(objects, ground).ok and "moved" not in api.snap(objects, ground).counts


def test_all_comes_along_when_the_ground_moves_as_a_whole():
    things, ground = level()
    start = np.array(heights(*things.values()))
    api.pin(things.values(), ground, contact="auto")
    ground.location.z = 1
    api.snap(things.values(), ground, contact="auto")
    assert heights(*things.values()) == approx(start + 1, abs=1e-4)


def test_what_is_set_into_the_side_of_the_ground_comes_along():
    cliff, ledge = block((0, 0, 0), 20, 20, 10), block((10.95, 0, 5), 2, 2, 0.5)
    api.pin(ledge, cliff, contact="auto")
    cliff.location.z += 1
    api.snap(ledge, cliff, contact="auto")
    assert heights(ledge) == approx([6], abs=0.002)


def test_a_pinned_crate_settles_again_on_new_ground_with_what_is_on_it():
    ground, crate, cup = land(), block((0, 0, 0)), block((0, 0, 1), 0.2)
    api.pin([crate, cup], ground, contact="auto")
    reshape(ground, lambda x, y: 0.2 * x + 1)
    api.snap([crate, cup], ground)
    assert [tilt(crate), tilt(cup)] == approx([11.3] * 2, abs=0.2)
    assert all(pose.is_stable for pose in poses_of([crate, cup]))
    assert statuses(api.snap([crate, cup], ground)) == ["unchanged"] * 2


@pytest.mark.usefixtures("addon")
class TestLive:
    def test_a_level_with_no_rules_follows_an_edit(self):
        things, ground = level()
        following(ground)
        reshape(ground, uneven)
        wait()
        assert heights(*things.values()) == approx(AFTER_UNEVEN, abs=0.002)

    def test_things_over_unchanged_ground_are_not_touched(self):
        ground, near = land(), block((0, 0, 0))
        others = [block((15, 0, 0.03)), block((15, 5, 2)), block((15, -5, -3))]
        following(ground)
        reshape(ground, lambda x, y: 1.0 * (np.hypot(x, y) < 5))
        wait()
        assert heights(near, *others) == approx([1, 0.03, 2, -3], abs=1e-6)

    def test_what_was_moved_with_the_terrain_is_not_moved_twice(self):
        ground, moved, child, left = land(), block((0, 0, 0)), block((5, 0, 0)), block((9, 0, 0))
        child.parent = ground
        following(ground)
        ground.location.z = moved.location.z = 3
        wait()
        assert heights(moved, child, left) == approx([3, 3, 3], abs=1e-5)

    def test_undo_puts_a_crate_that_settled_back_exactly(self):
        ground, _ = land(), block((0, 0, 0), name="Crate")
        following(ground)
        reshape(ground, lambda x, y: 0.3 * x + 1)
        bpy.ops.ed.undo_push()
        wait()
        settled = bpy.data.objects["Crate"].matrix_world.copy()
        assert tilt(bpy.data.objects["Crate"]) > 15
        for action, pose in ((bpy.ops.ed.undo, np.eye(4)), (bpy.ops.ed.redo, settled)):
            action()
            wait()
            assert np.array_equal(bpy.data.objects["Crate"].matrix_world, pose)
