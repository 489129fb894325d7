"""Every workflow takes the same settings, and the same props."""

import json

import bpy
import numpy as np
import pytest

from support.command import run
from support.scenes import box, grid_object
from terrain_snap import api


def test_an_export_judges_props_by_the_contact_that_it_is_given(tmp_path):
    relief = np.zeros((9, 9))
    relief[3, 5] = 0.5
    mound = grid_object(height=relief, size=(8, 8), samples=(9, 9))
    rock = box("Rock", (1, -1, 4), low=(-0.01, -0.01, -0.5), high=(0.01, 0.01, 0.5))
    api.snap(rock, mound, contact="origin")
    coarse = {"resolution": 5, "objects": rock}
    (item,) = api.export_heights(mound, tmp_path / "a.npy", contact="origin", **coarse).props.items
    assert (item.status, item.distance) == ("floating", pytest.approx(0.5))
    api.set_rule(rock, contact="origin")
    assert not api.export_heights(mound, tmp_path / "a.npy", **coarse).ok


def test_the_report_of_an_export_command_lists_the_props(tmp_path):
    grid_object(height=lambda x, y: 0), box("Rock", (0, 0, 0))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    words = "export a.blend --terrain Terrain --objects Rock -o a.npy --report r.json"
    run(*words.split(), cwd=tmp_path)
    report = json.loads((tmp_path / "r.json").read_text())
    assert ([item["name"] for item in report["items"]], report["counts"]) == (["Rock"], {"ok": 1})


def test_a_hierarchy_in_another_scene_moves_as_one():
    ground, elsewhere = grid_object(height=lambda x, y: 0), bpy.data.scenes.new("Elsewhere")
    walls, roof = (
        box("Walls", (0, 0, 4), elsewhere.collection),
        box("Roof", (0, 0, 1), elsewhere.collection),
    )
    roof.parent = walls
    assert api.snap([walls, roof], ground).counts == {"moved": 1}
    assert (walls.location.z, roof.location.z) == (0, 1)


def test_a_linked_and_a_local_prop_of_one_name_are_two(tmp_path):
    ground, local, library = (
        grid_object(height=lambda x, y: 0),
        box("Rock", (0, 0, 0)),
        str(tmp_path / "kit.blend"),
    )
    bpy.data.libraries.write(library, {local})
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Rock"]
    bpy.context.scene.collection.objects.link(*wanted.objects)
    report = api.export_heights(ground, tmp_path / "a.npy", objects=[local, *wanted.objects])
    assert report.props.counts == {"ok": 2}
