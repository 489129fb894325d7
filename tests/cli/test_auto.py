"""Auto, Settle, walls and joints from the command line."""

import json

import bpy
import pytest
from mathutils import Vector

from support.command import NAMES, build_level, crate_height, level, run_here, save
from support.scatter import instance_corners, mixed_assets, scatter_on
from support.scenes import box, grid_object
from terrain_snap import api


def place_of(path, name):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects[name].location


def test_auto_needs_no_terrain_and_no_names(tmp_path):
    build_level()
    bpy.data.objects["Barrel"].location.z = 2
    path = save(tmp_path / "level.blend")
    done = run_here("check", path, "--contact", "auto")
    assert (done.returncode, "Crate: floating" in done.stdout) == (1, True)
    done = run_here("snap", path, "--contact", "auto", "--in-place")
    assert (done.returncode, "1 placed; 2 stay" in done.stdout) == (0, True)
    assert crate_height(path) == pytest.approx(2, abs=0.002)
    assert run_here("check", path, "--contact", "auto").returncode == 0
    done = run_here("check", path)
    assert (done.returncode, "--objects" in done.stderr) == (2, True)


def test_what_was_accepted_or_is_fixed_passes(tmp_path):
    ground, _ = build_level()
    api.pin(bpy.data.objects["Crate"], ground, contact="auto")
    api.set_rule(bpy.data.objects["Barrel"], contact="fixed")
    path = save(tmp_path / "level.blend")
    assert run_here("check", path, *NAMES, "--contact", "auto").returncode == 0
    assert run_here("check", path, "--contact", "auto").returncode == 0


def test_keep_held_can_be_turned_off(tmp_path):
    _, props = build_level()
    box("Rock", (-5, -5, 1.8), props)
    path = save(tmp_path / "level.blend")
    for flags, height in (((), 1.8), (("--no-keep-held",), 2)):
        run_here("snap", path, *NAMES, "--contact", "auto", *flags, "-o", tmp_path / "out.blend")
        assert place_of(tmp_path / "out.blend", "Rock").z == pytest.approx(height, abs=0.002)


def test_the_statuses_of_settle_are_problems_in_reports(tmp_path):
    ground, _ = build_level()
    crate = bpy.data.objects["Crate"]
    crate.rotation_euler.x = 0.4
    api.snap(crate, ground)
    bpy.data.objects["Barrel"].location.z = 1.8
    path = save(tmp_path / "level.blend")
    reports = ("--report", tmp_path / "r.json", "--report", tmp_path / "r.xml")
    assert run_here("check", path, *NAMES, "--contact", "settle", *reports).returncode == 1
    counts = json.loads((tmp_path / "r.json").read_text())["counts"]
    assert counts == {"unstable": 1, "intersecting": 1}
    assert 'type="unstable"' in (tmp_path / "r.xml").read_text()
    assert run_here("snap", path, *NAMES, "--contact", "settle", "--in-place").returncode == 0
    assert run_here("check", path, *NAMES, "--contact", "settle").returncode == 0


def test_a_direction_puts_a_prop_on_a_wall(tmp_path):
    build_level()
    box("Wall", (3, 1, 2), low=(0, -5, 0), high=(0.2, 5, 12))
    path = save(tmp_path / "level.blend")
    flags = (
        "--terrain",
        "Ground",
        "--supports",
        "Wall",
        "--objects",
        "Crate",
        "--direction",
        "wall",
    )
    assert run_here("check", path, *flags).returncode == 1
    assert run_here("snap", path, *flags, "--in-place").returncode == 0
    assert place_of(path, "Crate")[:] == pytest.approx((2.5, 1, 9), abs=0.002)


def test_export_under_auto_writes_a_glb(tmp_path):
    path = level(tmp_path / "level.blend")
    flags = ("--terrain", "Ground", "--contact", "auto", "--placements", "props.glb")
    assert "2 placed" in run_here("export", path, *flags, "-o", "a.r32", cwd=tmp_path).stdout
    assert (tmp_path / "props.glb").read_bytes().startswith(b"glTF")


def test_joined_pieces_meet_at_one_height(tmp_path):
    grid_object("Ground", lambda x, y: 0.02 * x * x)
    for k in range(3):
        box(f"Fence {k}", (4 * k, 0, 9), low=(-2, -0.1, 0), high=(2, 0.1, 1))
    path = save(tmp_path / "level.blend")
    flags = ("--terrain", "Ground", "--objects", "Fence*", "--align", "1", "--joined", "--in-place")
    assert run_here("snap", path, *flags).returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(path))
    first, second = (bpy.data.objects[f"Fence {k}"].matrix_world for k in (0, 1))
    assert (first @ Vector((2, 0, 0))).z == pytest.approx(
        (second @ Vector((-2, 0, 0))).z, abs=0.005
    )


def test_grade_takes_an_offset_and_clears_the_scatter(tmp_path):
    ground = scatter_on(grid_object("Ground", lambda x, y: 0), mixed_assets(), density=0.3)
    before = len(instance_corners(ground))
    box("House", (0, 0, 1), low=(-4, -4, 0), high=(4, 4, 3))
    path = save(tmp_path / "level.blend")
    flags = ("--terrain", "Ground", "--scatter", "ignore", "--objects", "House", "--in-place")
    assert run_here("grade", path, *flags, "--offset", "0.25", "--clear").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(path))
    ground = bpy.data.objects["Ground"]
    api.set_rule(ground, scatter="ignore")
    floor = bpy.data.objects["House"].location.z
    assert floor - api.surface(ground).height(0, 0) == pytest.approx(0.25, abs=0.02)
    assert len(instance_corners(ground)) < before
