"""Snap, Check, Pin and the rule operators, as a user or a script calls them."""

import bpy
import numpy as np
import pytest
from gui.interface import channels, gap, picked_terrain, select

from support.scenes import box, grid_object, link, new_collection
from terrain_snap import api
from terrain_snap.core.seating.settings import SNAP_OPTIONS

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.terrain_snap


def findings():
    return bpy.context.window_manager.terrain_snap.findings


def listed():
    return [(each.name, each.status) for each in findings().entries]


def test_select_all_and_snap_leaves_the_terrain_out():
    terrain = picked_terrain()
    terrain.parent = link("World")
    box("High", (3, 4, 20)), box("Low", (-5, 2, -20))
    select(*bpy.data.objects)
    assert ops.snap() == {"FINISHED"}
    assert [gap("High"), gap("Low")] == pytest.approx([0, 0], abs=1e-4)
    assert listed() == [] and terrain.matrix_world.translation.length == 0


def test_snap_takes_every_option_and_the_panel_fills_in_the_rest():
    assert {each.name for each in SNAP_OPTIONS} <= set(ops.snap.get_rna_type().properties.keys())
    picked_terrain(height=lambda x, y: x)
    prop, settings = box(), bpy.context.scene.terrain_snap
    select(prop)
    settings.offset = 2
    ops.snap(contact="ORIGIN", align=1, max_tilt=np.radians(10))
    assert prop.location.z == pytest.approx(2, abs=1e-4)
    assert np.degrees(prop.rotation_euler.y) == pytest.approx(-10, abs=1e-3)
    ops.snap(offset=0)
    assert gap("Box") == pytest.approx(0, abs=1e-4), "a script's options are not remembered"
    assert (settings.offset, settings.contact, settings.version) == (2, "REST", 2)


def test_snap_is_one_undo_step():
    picked_terrain()
    select(box("A", (1, 2, 9)), box("B", (5, 2, -9)))
    start = channels("A", "B")
    bpy.ops.ed.undo_push()
    ops.snap("EXEC_DEFAULT", True, align=1)
    seated = channels("A", "B")
    bpy.ops.ed.undo()
    assert channels("A", "B") == start != seated
    bpy.ops.ed.redo()
    assert channels("A", "B") == seated


def test_the_terrain_can_be_a_collection_of_tiles():
    tiles = new_collection("Tiles")
    for x in (0, 40):
        grid_object(height=lambda *_, z=x: z / 10, location=(x, 0, 0), collection=tiles)
    bpy.context.scene.terrain_snap.terrain_collection = tiles
    props = box(), box(location=(45, 0, 0))
    select(*bpy.data.objects)
    ops.snap()
    assert [each.location.z for each in props] == pytest.approx([0, 4])
    assert listed() == []


def test_each_disabled_operator_says_why():
    def assert_disabled(operator, reason):
        with pytest.raises(RuntimeError, match=reason):
            operator()

    select(box())
    bpy.context.scene.terrain_snap.auto = False
    assert_disabled(ops.pin, "No terrain is set")
    assert_disabled(lambda: ops.check(scope="ALL"), "cannot tell props from ground")
    assert_disabled(ops.unpin, "is pinned")
    assert_disabled(ops.copy_rule, "has no rule")
    assert_disabled(ops.fix_findings, "run Check")
    assert_disabled(ops.show_finding, "run Check")
    assert_disabled(ops.copy_reading, "No reading is kept")
    select(link("Camera", bpy.data.cameras.new("Camera")))
    assert_disabled(ops.set_terrain, "has no surface")
    assert_disabled(ops.keep_reading, "No terrain is set")
    select(grid_object())
    ops.set_terrain()
    assert_disabled(ops.snap, "No props are selected")
    bpy.ops.object.mode_set(mode="EDIT")
    assert_disabled(ops.snap, "Object Mode")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.delete()
    select(bpy.data.objects["Box"])
    assert_disabled(ops.pin, "No terrain is set")


def test_a_bad_terrain_is_one_sentence_and_moves_nothing():
    bpy.context.scene.terrain_snap.terrain_object = link("Void", bpy.data.meshes.new("Void"))
    select(box())
    for operator in (ops.snap, ops.slide, ops.pin, ops.check, ops.keep_reading):
        with pytest.raises(RuntimeError, match=r'^Error: The terrain "Void" has no faces[^\n]*\n$'):
            operator()
    assert bpy.data.objects["Box"].location.z == 10


@pytest.fixture
def untidy_level():
    picked_terrain(height=lambda x, y: 0)
    box("Fine", (0, 0, 0.01)), box("High", (3, 0, 2)), box("Low", (6, 0, -5))
    box("Far", (99, 0, 0))
    link("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 0, 50))
    box("Water", (0, 0, -3)).hide_select = True
    select()


def test_check_lists_the_worst_first_and_changes_nothing(untidy_level):
    names = bpy.data.objects.keys()
    start = channels(*names)
    ops.check(scope="ALL")
    assert listed() == [("Low", "buried"), ("High", "floating"), ("Far", "missed")]
    assert [each.distance for each in findings().entries][:2] == pytest.approx([5, 2])
    assert channels(*names) == start
    with pytest.raises(RuntimeError, match="No props are selected"):
        ops.check()
    select(bpy.data.objects["High"])
    ops.check(tolerance=3)
    assert (listed(), findings().summary) == ([], "The prop is seated")


def test_clicking_a_finding_selects_it_even_after_a_rename(untidy_level):
    ops.check(scope="ALL")
    bpy.data.objects["High"].name = "Renamed"
    findings().active = 1
    assert bpy.context.selected_objects == [bpy.context.active_object]
    assert bpy.context.active_object.name == "Renamed"
    ops.snap()
    assert listed() == [("Low", "buried"), ("Far", "missed")]
    bpy.data.objects.remove(bpy.data.objects["Low"])
    findings().active = 0
    assert [obj.name for obj in bpy.context.selected_objects] == ["Renamed"]


def test_fix_all_moves_only_the_findings_and_says_what_it_could_not(untidy_level):
    box("Locked", (9, 0, 1)).lock_location[2] = True
    start = channels("Fine", "Far", "Locked", "Sun")
    bpy.ops.ed.undo_push()
    ops.check(scope="ALL")
    ops.fix_findings("EXEC_DEFAULT", True)
    assert [gap("High"), gap("Low")] == pytest.approx([0, 0], abs=1e-5)
    assert channels("Fine", "Far", "Locked", "Sun") == start
    assert listed() == [("Far", "missed"), ("Locked", "skipped")]
    assert not ops.fix_findings.poll() and not findings().outdated
    bpy.ops.ed.undo()
    assert gap("High") == 2 and findings().outdated


def test_fix_all_uses_the_checks_options_and_keeps_a_stack():
    picked_terrain(height=lambda x, y: 0)
    select(box("Under", (0, 0, 0)), box("Over", (0, 0, 3)))
    ops.check(stack=True)
    assert listed() == [("Over", "floating")]
    ops.fix_findings()
    assert gap("Over") == pytest.approx(1, abs=1e-4)
    assert findings().summary == "All 2 props are seated"


def test_findings_do_not_outlive_their_file(untidy_level, tmp_path):
    ops.check(scope="ALL")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert listed() == [] and ops.check.poll()


def test_a_pinned_lamp_keeps_its_height_until_it_is_unpinned():
    terrain = picked_terrain(height=lambda x, y: 0)
    select(box("Lamp", (0, 0, 3)))
    ops.pin()
    terrain.location.z = 5
    ops.snap()
    assert gap("Lamp") == pytest.approx(3)
    ops.unpin()
    ops.snap()
    assert gap("Lamp") == pytest.approx(0, abs=1e-5)


def test_copying_and_removing_rules():
    picked_terrain(height=lambda x, y: 0)
    source, other = box(location=(0, 0, 1)), box(location=(3, 0, 2))
    select(source, other)
    ops.pin()
    api.set_rule(source, align=0.5), api.set_rule(other, layer="top")
    ops.copy_rule()
    assert api.get_rule(other) == {"align": 0.5, "pin_height": 2, "pin_contact": "rest"}
    api.set_rule(bpy.context.collection, offset=1)
    source["terrain_snap_rule"] = "damaged"
    ops.clear_rule(), ops.clear_rule(holder="COLLECTION")
    assert api.get_rule(source) == api.get_rule(bpy.context.collection) == {}
    with pytest.raises(RuntimeError, match="no rule of its own"):
        ops.clear_rule()
