"""The viewport's side of standing and dressing, with no window."""

import math

import bpy
import pytest
from gui.interface import picked_terrain, select

from support.scatter import scatter_on
from support.scenes import box, grid_object, link, new_collection
from terrain_snap import api
from terrain_snap.ui.events import tick

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.terrain_snap
SMALL = {"low": (-0.1, -0.1, 0), "high": (0.1, 0.1, 0.3)}


def flat():
    return picked_terrain(height=lambda x, y: 0)


def session():
    return bpy.context.window_manager.terrain_snap


def stones():
    assets = bpy.data.collections.new("Assets")
    box("Stone", (0, 0, 0), assets, low=(-0.2, -0.2, -0.3), high=(0.2, 0.2, 0.3))
    return assets


def follow(edit):
    bpy.context.scene.terrain_snap.auto = False
    bpy.context.scene.terrain_snap.follow = True
    for step in (lambda: None, edit):
        step()
        for _ in range(6):
            bpy.context.view_layer.update()
            tick()


def test_selecting_all_leaves_the_camera_unless_it_is_alone_or_has_a_rule():
    ground, crate = flat(), box()
    camera = link("Camera", bpy.data.cameras.new("Camera"), (3, 0, 9))
    lamp = link("Lamp", bpy.data.lights.new("Lamp", "POINT"), (6, 0, 9))
    api.set_rule(lamp, offset=2)
    select(crate, camera, lamp, ground)
    ops.snap()
    assert [obj.location.z for obj in (crate, camera, lamp)] == [0, 9, 2]
    select(camera)
    ops.snap()
    assert camera.location.z == 0


def test_one_click_selects_what_moved_far():
    flat()
    near, far = box("Near", (0, 0, 0.4)), box("Far", (3, 0, 16))
    select(near, far)
    ops.snap()
    ops.select_far()
    assert bpy.context.selected_objects == [far]


def test_the_default_tolerance_is_five_centimetres_in_any_unit():
    flat()
    bpy.context.scene.unit_settings.scale_length = 0.01
    select(box("Near", (0, 0, 4)), box("Off", (3, 0, 6)))
    ops.check()
    assert [each.name for each in session().findings.entries] == ["Off"]
    bpy.context.scene.terrain_snap.tolerance = 1
    ops.check()
    assert len(session().findings.entries) == 2


def test_a_limit_that_a_script_passes_is_on():
    flat()
    select(crate := box())
    ops.snap(max_move=1)
    assert crate.location.z == 10
    ops.snap()
    assert crate.location.z == 0


def test_what_stacks_lands_on_any_visible_mesh_in_snap_slide_and_check():
    flat(), box("Table", (0, 0, 0))
    cup, post = box("Cup", (0, 0, 5), **SMALL), box("Post", (0.3, 0, 5), **SMALL)
    api.set_rule(cup, stack=True)
    select(cup, post)
    ops.snap()
    assert (cup.location.z, post.location.z) == pytest.approx((1, 0))
    ops.check(scope="ALL")
    assert session().findings.summary == "All 3 props are seated"
    select(cup)
    for place, height in (((5, 0, 1), 0), ((0, 0.2, 1), 1)):
        ops.slide(location=place)
        assert cup.location.z == pytest.approx(height, abs=1e-6)


def test_stand_upright_overrules_align():
    ground, crate = picked_terrain(height=lambda x, y: x / 2), box()
    api.set_rule(crate, align=1)
    api.snap(crate, ground)
    assert crate.rotation_euler.y == pytest.approx(-math.atan(0.5))
    select(crate)
    ops.stand_upright()
    assert (*crate.rotation_euler, crate.location.z) == pytest.approx((0, 0, 0, 0.25), abs=1e-5)


def test_only_a_pick_by_hand_sets_scatter_to_ignore():
    meadow = flat()
    assert api.get_rule(meadow) == {}
    select(meadow)
    ops.set_terrain()
    assert api.get_rule(meadow) == {"scatter": "ignore"}
    meadow.terrain_snap_ignores_scatter = False
    ops.set_terrain()
    assert api.get_rule(meadow) == {"scatter": "ground"}


def test_check_all_takes_scatter_by_instance_and_fix_all_seats_it():
    meadow = scatter_on(flat(), stones(), density=0.01)
    api.set_rule(meadow, scatter="ignore")
    scatter_on(grid_object("Forest", lambda x, y: 4, (20, 20), (2, 2)), stones(), keep_ground=False)
    ops.check(scope="ALL")
    findings = session().findings
    assert {(each.name.split()[0], each.status) for each in findings.entries} == {
        ("Forest", "floating"),
        ("Terrain", "buried"),
    }
    count = len(findings.entries)
    ops.fix_findings()
    assert findings.summary == f"All {count} props are seated"
    follow(lambda: setattr(meadow.location, "z", 2))
    ops.check(scope="ALL")
    assert findings.summary == f"All {count} props are seated"


def test_the_check_list_is_of_one_scene():
    flat(), box()
    ops.check(scope="ALL")
    assert ops.fix_findings.poll()
    other = bpy.data.scenes.new("Other")
    other.terrain_snap.terrain_object = bpy.context.scene.terrain_snap.terrain_object
    with bpy.context.temp_override(scene=other):
        assert not ops.fix_findings.poll()


@pytest.mark.parametrize("rise", [0, 3, -3])
def test_follow_keeps_the_dressing(rise):
    ground, ruled = flat(), new_collection("Ruled")
    api.set_rule(ruled, contact="rest")
    table, cup = box("Table", (0, 0, 0), ruled), box("Cup", (0.2, 0, 1), ruled, **SMALL)
    book = box("Book", (-0.25, 0, 0.99), low=(-0.2, -0.2, 0), high=(0.2, 0.2, 0.2))
    pen = box("Pen", (-0.25, 0, 1.19), **SMALL)
    box("Shelf", (6, 0, 4))
    vase, bird = box("Vase", (6, 0, 5), ruled, **SMALL), box("Bird", (0, 0, 7), **SMALL)

    def edit():
        for vertex in ground.data.vertices:
            vertex.co.z = 5 if vertex.co.x < -15 else rise

    follow(edit)
    found = [obj.location.z for obj in (table, cup, book, pen, vase, bird)]
    assert found == pytest.approx([rise, rise + 1, rise + 0.99, rise + 1.19, 5, 7], abs=1e-5)


def test_follow_shows_what_it_skipped():
    ground, crate = flat(), box("Crate", (0, 0, 0))
    api.set_rule(crate, contact="rest")
    crate.lock_location[2] = True
    follow(lambda: setattr(ground.location, "z", 2))
    assert "Crate: skipped, its location is locked" in session().follow_note
    assert [each.name for each in session().findings.entries] == ["Crate"]


def test_the_selection_can_be_checked_and_fixed_with_no_terrain():
    grid_object(height=lambda x, y: 0)
    select(crate := box())
    ops.check()
    assert [(each.name, each.status) for each in session().findings.entries] == [
        ("Box", "floating")
    ]
    ops.fix_findings()
    assert (crate.location.z, len(session().findings.entries)) == (0, 0)
