"""The walk-through's steps run on the demo's files, and Blender's own rays judge the level."""

import re

import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from support import walkthrough
from support.command import files_in, run
from support.installing import ROOT, install_extension
from support.scenes import triangles_by_object
from terrain_snap.demo import write_exercise
from terrain_snap.ui.events import tick

EXPORTS = {"level.png", "level.png.slope.png", "level.png.graded.png", "level.props.glb"}
IN_BLENDER = """
import pathlib, runpy, bpy
from bl_ext.user_default.terrain_snap.ui.events import tick
runpy.run_path({script!r})["play"](pathlib.Path.cwd(), tick)
bpy.ops.wm.save_as_mainfile(filepath=str(pathlib.Path("level.blend").absolute()))
"""
SKY = 50


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch").mkdir()
    write_exercise(tmp_path, tmp_path / "scratch")
    return tmp_path


def heights_above(carrier, triangles):
    faces = np.arange(3 * len(carrier)).reshape(-1, 3)
    tree = BVHTree.FromPolygons(carrier.reshape(-1, 3).tolist(), faces.tolist())
    points = np.unique(triangles.reshape(-1, 3), axis=0)
    hits = [tree.ray_cast((x, y, SKY), (0, 0, -1))[0] for x, y, _ in points]
    return points[:, 2] - [hit.z if hit else np.nan for hit in hits]


def assert_the_level_stands(folder):
    shapes, objects = triangles_by_object(), bpy.data.objects

    def lowest(name, over="valley"):
        return np.nanmin(heights_above(shapes[over], shapes[name]))

    for name in ("Villa", "Road", "Path", "Rock.003"):
        assert lowest(name) == pytest.approx(0, abs=0.04), name
    for name in ("House", walkthrough.HOUSE, "Pine", "Fir", "Maple", "Fence", "Flag"):
        assert -1.6 < lowest(name) < 0.001, name
    assert lowest("Barrel.001", "Stall") == pytest.approx(0, abs=0.01)
    assert objects["Balloon"].location.z == pytest.approx(24, abs=0.01)
    assert objects["River"].location.z == pytest.approx(-1.1)
    sign = objects[walkthrough.HOUSE].matrix_world.inverted() @ objects["Sign"].location
    assert (sign - Vector((0, -2.2, 2))).length < 0.1

    assert set(files_in(folder)) >= EXPORTS
    places = [obj.location[:] for obj in bpy.data.collections["Trees"].objects]
    count = len(bpy.data.collections["Props"].all_objects)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(folder / "level.props.glb"))
    read = np.array([obj.matrix_world.translation for obj in bpy.data.objects if obj.data])
    assert len(read) == count
    assert np.linalg.norm(np.array(places)[:, None] - read, axis=2).min(1).max() < 0.02


def test_the_walkthrough(folder, addon):
    walkthrough.play(folder, tick)
    assert_the_level_stands(folder)


def test_the_page_names_files_that_the_demo_and_the_export_write(folder):
    page = (ROOT / "docs" / "walkthrough.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w.]+\.(?:png|blend|glb))`", page))
    assert {"start.blend", "valley.png"} <= named <= EXPORTS | set(files_in(folder))


def test_the_walkthrough_with_the_plain_zip_in_a_real_blender(folder, blender):
    (folder / "steps.py").write_text(IN_BLENDER.format(script=walkthrough.__file__))
    flags = ["-b", "--python-exit-code", "1", "--python", "steps.py"]
    done = run(*flags, command=[blender], env=install_extension(blender, folder), cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
    assert_the_level_stands(folder)
