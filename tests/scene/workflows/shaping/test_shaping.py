"""Drape and grade in Snap, Check, Follow, the operators and the commands."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from support.command import run
from support.roads import facing, gaps, house, shown_vertices, strip, winding
from support.scatter import mixed_assets, scatter_on
from support.scenes import box, grid_object, new_collection, world_triangles
from terrain_snap import api
from terrain_snap.scene.live.follow import Follower
from terrain_snap.scene.live.watch import WATCH


def build():
    """A road and a balanced house to grade to, a path across both, and a crate."""
    terrain = grid_object(size=(60, 60), samples=(61, 61))
    plots = new_collection("Plots")
    road, home = strip(winding(40, 30, climb=0.05), name="Road"), house((8, 18, 9))
    plots.objects.link(home)
    box("Chimney", (0, 0, 3)).parent = home
    path = strip(winding(50, 8, z=6)[:, [1, 0, 2]], 1.5)
    box("Crate", (-10, -8, 9))
    api.set_rule(road, shaping="grade", margin=0.5)
    api.set_rule(plots, shaping="grade", balance=True, margin=1)
    api.set_rule(path, shaping="drape", offset=0.02)
    return terrain, [obj for obj in bpy.context.scene.objects if obj != terrain]


def assert_up_to_date():
    objects = bpy.data.objects
    ground = world_triangles(objects["Terrain"])
    least, most = gaps(world_triangles(objects["Road"]), ground)
    assert least >= -1e-3 and most < 0.05
    assert gaps(facing(objects["House"], -1), ground) == approx((0, 0), abs=1e-3)
    assert gaps(world_triangles(objects["Path"]), ground) == approx((0.02, 0.02), abs=2e-3)
    assert gaps(facing(objects["Crate"], -1), ground)[0] == approx(0, abs=1e-3)
    assert objects["Chimney"].location[:] == (0, 0, 3)


def sculpt(terrain):
    for vertex in terrain.data.vertices:
        vertex.co.z += 1 + np.sin(vertex.co.x / 5)


def statuses(report):
    return {item.name: item.status for item in report.items}


def test_one_snap_brings_the_level_up_to_date_and_nothing_creeps():
    terrain, things = build()
    expected = {"Road": "graded", "House": "graded", "Path": "draped", "Crate": "moved"}
    assert statuses(api.snap(things, terrain)) == expected
    assert_up_to_date()
    assert api.snap(things, terrain).counts == {"unchanged": 4}
    checked = api.check(things, terrain)
    assert checked.counts == {"ok": 4} and not checked.warnings

    sculpt(terrain)
    checked = api.check(things, terrain)
    assert statuses(checked)["Road"] == "buried" and "stale" in checked.warnings[0]
    api.snap(things, terrain)
    assert_up_to_date()


def test_scatter_on_graded_ground_is_named_unless_it_is_seated_too():
    terrain, home = scatter_on(grid_object(), mixed_assets()), house((0, 0, 4))
    api.set_rule(terrain, scatter="ignore")
    assert any("ungraded" in each for each in api.grade(home, terrain).warnings)
    assert any("ungraded" in each for each in api.snap(home, terrain).warnings)
    api.set_rule(terrain, grouping="instances")
    assert not any("ungraded" in each for each in api.snap([home, terrain], terrain).warnings)


def test_a_dry_run_changes_nothing():
    terrain, things = build()
    report = api.snap(things, terrain, dry_run=True)
    assert report.counts == {"graded": 2, "draped": 1, "moved": 1}
    assert not any(obj.modifiers for obj in bpy.data.objects) and len(bpy.data.objects) == 6
    assert bpy.data.objects["House"].location.z == 9


def test_what_was_shaped_by_a_call_is_not_seated_as_a_rigid_prop():
    terrain, path, home = grid_object(), strip(winding()), house((0, 12, 4))
    api.grade(home, terrain, margin=2)
    api.drape(path, terrain, offset=0.05)
    assert api.snap([path, home], terrain).counts == {"unchanged": 2}
    assert api.snap([path]).counts == {"skipped": 1}
    sculpt(terrain)
    assert statuses(api.snap(box(), terrain))["Terrain"] == "graded"
    assert gaps(facing(home, -1), world_triangles(terrain)) == approx((0, 0), abs=1e-3)


@pytest.mark.parametrize("shape", [api.drape, api.grade])
@pytest.mark.parametrize(("lift", "status"), [(0, "ok"), (0.3, "floating"), (-0.02, "buried")])
def test_check_names_a_road_that_floats_or_is_pierced(shape, lift, status):
    terrain, road = grid_object(), strip(winding(count=30))
    shape(road, terrain)
    road.location.z += lift
    (item,) = api.check(road, terrain).items
    assert item.status == status
    assert item.distance == approx(abs(lift), abs=2e-3)


def test_check_names_a_drape_that_was_edited():
    terrain, path = grid_object(), strip(winding())
    api.drape(path, terrain)
    path.data.vertices[0].co.x -= 1
    assert api.check(path, terrain).counts == {"stale": 1}


def test_check_warns_of_a_long_thin_rigid_prop():
    terrain, path, hall = grid_object(), strip(winding()), house((0, 12, 4), size=(20, 8))
    (warning,) = api.check([path, hall], terrain).warnings
    assert "Path" in warning and "House" not in warning
    api.set_rule(path, shaping="none")
    assert not api.check([path, hall], terrain).warnings


def test_follow_keeps_up_and_does_not_loop_on_its_own_edits(addon):
    terrain, things = build()
    api.set_rule(bpy.data.objects["Crate"], contact="rest")
    api.snap(things, terrain)
    panel = bpy.context.scene.terrain_snap
    panel.terrain_object, panel.follow = terrain, True
    runs = []
    follower = Follower(WATCH, runs.append)
    follower.tick()
    sculpt(terrain)
    for _ in range(12):
        bpy.context.view_layer.update()
        follower.tick()
    assert len(runs) == 1
    assert_up_to_date()


def test_the_operators_and_their_undo(addon):
    terrain, home, path = grid_object(), house((0, 12, 4)), strip(winding())
    bpy.context.scene.terrain_snap.terrain_object = terrain
    natural = shown_vertices(terrain)
    assert not bpy.ops.terrain_snap.grade.poll()
    home.select_set(True)
    bpy.ops.ed.undo_push()
    bpy.ops.terrain_snap.grade("EXEC_DEFAULT", True, margin=1, bank=np.radians(50), reach=6)
    by_operator = shown_vertices(terrain)
    bpy.ops.ed.undo()
    terrain, home, path = (bpy.data.objects[name] for name in ("Terrain", "House", "Path"))
    assert np.array_equal(shown_vertices(terrain), natural)
    api.grade(home, terrain, margin=1, bank=50, reach=6)
    assert shown_vertices(terrain) == approx(by_operator, abs=1e-5)
    bpy.ops.terrain_snap.restore()
    assert np.array_equal(shown_vertices(terrain), natural)
    home.select_set(False)
    path.select_set(True)
    bpy.ops.terrain_snap.drape(offset=0.1)
    assert gaps(world_triangles(path), world_triangles(terrain)) == approx((0.1, 0.1), abs=2e-3)


def test_the_commands(tmp_path):
    natural = shown_vertices(build()[0])
    level, report = str(tmp_path / "level.blend"), tmp_path / "report.json"
    bpy.ops.wm.save_as_mainfile(filepath=level)
    common = (level, "--terrain", "Terrain", "--in-place")
    done = run("grade", *common, "--objects", "Road", "--margin", "0.5", "--report", report)
    assert done.returncode == 0 and "1 road" in done.stdout, done.stderr
    assert json.loads(report.read_text())["counts"] == {"graded": 1}
    assert run("drape", *common, "--objects", "Path", "--offset", "0.5").returncode == 0
    assert run("snap", *common, "--objects", "*").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=level)
    assert_up_to_date()
    assert run("restore", level, "--objects", "Terrain", "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=level)
    assert np.array_equal(shown_vertices(bpy.data.objects["Terrain"]), natural)


def test_a_slid_house_takes_its_pad_along(addon):
    terrain, home = grid_object(), house((-10, 0, 4))
    bpy.context.scene.terrain_snap.terrain_object = terrain
    natural = shown_vertices(terrain)
    api.grade(home, terrain, balance=True)
    home.select_set(True)
    bpy.ops.terrain_snap.slide(location=(12, 5, 0))
    assert home.location.xy[:] == approx((12, 5))
    assert gaps(facing(home, -1), world_triangles(terrain)) == approx((0, 0), abs=1e-3)
    west = natural[:, 0] < 0
    assert np.array_equal(shown_vertices(terrain)[west], natural[west])
