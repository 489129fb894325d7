"""`released/shaped.blend` was written by commit 204b066, with the modifier's first format.

It has two tiles that are graded to a house and a laid road, a draped path, a forest that was
seated by instances, and a Full Copy of the scene. Never write it again.
"""

from pathlib import Path

import bpy
import numpy as np
import pytest
from pytest import approx

from support.roads import facing, gaps, shown_vertices
from support.scenes import box, world_triangles
from terrain_snap import api

FILE = Path(__file__).with_name("released") / "shaped.blend"


def opened(suffix=""):
    bpy.ops.wm.open_mainfile(filepath=str(FILE))
    bpy.context.window.scene = bpy.data.scenes[f"Scene{suffix}"]
    names = ("West", "East", "House", "Road", "Path", "Forest")
    west, east, *things = (bpy.data.objects[name + suffix] for name in names)
    return [west, east], *things


@pytest.mark.parametrize("suffix", ["", ".001"])
def test_it_opens_whole_and_each_scene_goes_on_with_its_own_things(suffix):
    tiles, home, road, path, forest = opened(suffix)
    before = world_triangles(*tiles)
    checked = api.check([home, path, forest], tiles)
    assert checked.ok and len(checked.items) > 3 and not checked.warnings
    assert not api.snap(box(), tiles).warnings
    assert np.array_equal(world_triangles(*tiles), before)

    home.location.z += 1
    api.snap([home, road, path], tiles)
    ground = world_triangles(*tiles)
    assert gaps(facing(home, -1), ground) == approx((0, 0), abs=1e-3)
    assert gaps(world_triangles(road), ground)[0] == approx(0.01, abs=1e-3)
    assert gaps(world_triangles(path), ground) == approx((0.02, 0.02), abs=2e-3)
    assert api.sample_attribute(tiles, "graded", 1, 10) == 1

    other = "" if suffix else ".001"
    bpy.context.window.scene = bpy.data.scenes[f"Scene{other}"]
    others = [bpy.data.objects[name + other] for name in ("West", "East")]
    assert np.array_equal(world_triangles(*others), before)


def test_a_snap_in_a_scene_without_its_things_keeps_their_beds():
    tiles, *_ = opened()
    before = shown_vertices(tiles[0])
    night = bpy.data.scenes.new("Night")
    for tile in tiles:
        night.collection.objects.link(tile)
    bpy.context.window.scene = night
    api.grade(box("Hut", (17, 17, 1)), tiles)
    assert shown_vertices(tiles[0]) == approx(before, abs=0.011)


def test_restore_leaves_nothing_of_it():
    tiles, *things = opened()
    api.restore([*tiles, *things])
    assert [len(obj.modifiers) for obj in (*tiles, *things)] == [0, 0, 0, 0, 0, 1]


def test_its_helpers_are_put_away_after_an_append():
    bpy.ops.wm.append(directory=f"{FILE}/Object/", filename="Path")
    assert len(api.check(list(bpy.context.scene.objects)).items) == 1
    assert bpy.context.scene.objects.keys() == ["Path"]
