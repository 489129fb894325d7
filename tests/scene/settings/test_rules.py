import json

import bpy
import pytest

from support.awkward_props import channels
from support.scenes import box, grid_object, link, new_collection
from terrain_snap import api
from terrain_snap.core import TerrainSnapError


def slope():
    return grid_object(height=lambda x, y: x, samples=(3, 3))


def test_the_object_wins_then_the_nearest_collection_then_the_call():
    outer = new_collection("Outer")
    inner = new_collection("Inner", outer)
    props = [box(collection=where) for where in (inner, inner, outer, None)]
    api.set_rule(outer, offset=3, contact="sink")
    api.set_rule(inner, offset=2)
    api.set_rule(props[0], offset=1)
    api.snap(props, slope(), offset=4)
    assert [prop.location.z for prop in props] == pytest.approx([0.5, 1.5, 2.5, 4.5])
    api.clear_rule(props[0])
    assert (api.get_rule(props[0]), api.get_rule(inner)) == ({}, {"offset": 2})


def test_a_version_1_rule_is_read_from_a_file_without_the_add_on(tmp_path):
    stored = {"contact": "sink", "align": 0.5, "max_tilt": 10.0, "offset": -0.2, "layer": "top"}
    stored |= {"pin_height": 3.0, "pin_contact": "origin"}
    box()["terrain_snap_rule"] = {"version": 1, **stored}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert api.get_rule(bpy.data.objects["Box"]) == stored


@pytest.mark.parametrize(
    ("stored", "cause"),
    [({"version": 4}, "newer"), ({"version": 1, "align": 7}, "damaged"), ("sink", "damaged")],
)
def test_a_rule_that_cannot_be_read_skips_its_prop_alone(stored, cause):
    bad, good = box(), box()
    bad["terrain_snap_rule"] = stored
    skipped, moved = api.snap([bad, good], slope()).items
    assert (skipped.status, cause in skipped.reason, moved.status) == ("skipped", True, "moved")


def test_bad_rules_are_refused():
    for holder, options in ((box(), {"sink": 1}), (box(), {"align": 3}), ("Box", {"align": 1})):
        with pytest.raises(TerrainSnapError):
            api.set_rule(holder, **options)


@pytest.mark.parametrize("contact", ["rest", "sink", "origin"])
def test_a_pinned_lamp_returns_to_its_height_after_the_ground_changes(contact):
    terrain, lamp = slope(), box(location=(2, 0, 5))
    api.set_rule(lamp, offset=-0.25)
    assert api.pin(lamp, terrain).counts == {"pinned": 1}
    assert api.snap(lamp, terrain, contact=contact).counts == {"unchanged": 1}
    terrain.location.z = 10
    api.snap(lamp, terrain, contact=contact)
    assert lamp.location.z == pytest.approx(15)
    assert api.unpin(lamp).counts == {"unpinned": 1}
    api.snap(lamp, terrain)
    assert lamp.location.z == pytest.approx(12.25)


def test_check_measures_and_changes_nothing():
    terrain, places = slope(), [(0, 0, 0.53), (0, 0, 2), (0, 0, -1), (99, 0, 0)]
    props = [box(location=place) for place in places]
    props[1].lock_location[2] = True
    before = [channels(prop) for prop in props]
    report = api.check(props, terrain)
    assert [item.status for item in report.items] == ["ok", "floating", "buried", "missed"]
    assert [item.distance for item in report.items][:3] == pytest.approx([0.03, 1.5, 1.5], abs=1e-5)
    assert api.check(props[0], terrain, tolerance=0.01).counts == {"floating": 1}
    assert [channels(prop) for prop in props] == before
    assert json.loads(json.dumps(report.to_dict()))["items"][3]["reason"].startswith("there is no")


def test_a_prop_with_no_geometry_uses_its_origin_in_every_mode():
    terrain, lamp = slope(), link("Lamp", bpy.data.lights.new("Lamp", "POINT"), (3, 0, 0))
    for contact in ("rest", "sink"):
        lamp.location.z = -9
        api.snap(lamp, terrain, contact=contact)
        assert lamp.location.z == pytest.approx(3)
