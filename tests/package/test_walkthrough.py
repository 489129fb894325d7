"""The walk-through runs as it is written, and Blender's own rays find its level standing."""

import json
import platform
import sys

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from support.command import files_in, run
from support.installing import install_extension
from support.walkthrough import furnish, scripts

EXPORTS = {"level.png", "level.png.json", "level.png.slope.png", "level.png.Forest.png"}
EMPTY_SCENE = "import bpy; bpy.ops.wm.read_homefile(use_empty=True)"
SAVE = "import bpy, os; bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath('level.blend'))"
SKY = 50


def corners(obj, matrix):
    return np.array([matrix @ vertex.co for vertex in obj.to_mesh().vertices])


def heights_above(name, points):
    carrier = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    faces = [face.vertices[:] for face in carrier.data.loop_triangles]
    tree = BVHTree.FromPolygons(corners(carrier, carrier.matrix_world).tolist(), faces)
    hits = [tree.ray_cast((x, y, SKY), (0, 0, -1))[0] for x, y, _ in points]
    return points[:, 2] - [hit.z if hit else np.nan for hit in hits]


def assert_the_level_stands(folder):
    props, trees = {}, []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.name == "Ground":
            trees.append(each.matrix_world.translation[:])
        elif each.object.name != "Ground":
            props[each.object.name] = corners(each.object, each.matrix_world)
    assert len(props) == 13
    assert len(trees) > 200

    for name in ("candle_triple", "pumpkin_orange_small"):
        assert heights_above("bench", props[name]).min() == pytest.approx(0, abs=0.01), name
    for name in ("crypt", "Road", "bench"):
        assert heights_above("Ground", props[name]).min() == pytest.approx(0, abs=0.02), name
    for name in (name for name in props if name.startswith(("grave", "fence"))):
        assert -0.8 < heights_above("Ground", props[name]).min() < 0.001, name
    # A tree's origin is a little above its root stub, which `sink` takes just under the ground.
    assert np.abs(heights_above("Ground", np.array(trees))).max() < 0.7

    assert set(files_in(folder)) >= EXPORTS
    placements = json.loads((folder / "props.json").read_text())["placements"]
    assert len(placements) == len(props) + len(trees)
    assert [each["asset"] for each in placements].count("fence") == 4


def test_the_walkthrough(tmp_path, data, monkeypatch):
    furnish(tmp_path, data)
    monkeypatch.chdir(tmp_path)
    names = {}
    for script in scripts():
        exec(script, names)
    assert {"gravestone", "bench"} <= {item.name for item in names["findings"].problems}
    assert names["export"].ok
    assert_the_level_stands(tmp_path)


@pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="its zip")
def test_the_walkthrough_with_the_zip_in_a_real_blender(tmp_path, data, blender):
    pytest.importorskip("pip")
    furnish(tmp_path, data)
    whole = "\n".join([EMPTY_SCENE, *scripts("bl_ext.user_default.terrain_snap"), SAVE])
    (tmp_path / "walkthrough.py").write_text(whole, encoding="utf-8")
    environment = install_extension(blender, tmp_path, "linux-x64")
    flags = ["-b", "--python-exit-code", "1", "--python", "walkthrough.py"]
    done = run(*flags, command=[blender], env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert_the_level_stands(tmp_path)
