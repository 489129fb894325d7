"""What holds a prop in Blender still holds it on the engine's ground."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from support.scatter import scatter_on
from support.scenes import box, grid_object
from terrain_snap import api

COARSE = {"resolution": 2}  # which flattens the plateau to 0


def plateau():
    return grid_object("Ground", lambda x, y: np.minimum(1, (20 - abs(x)) / 5))


def homestead():
    box("House", (0, 0, 1), low=(-3, -3, 0), high=(3, 3, 4))
    box("Lamp", (3.15, 0, 3), low=(-0.15, -0.15, 0), high=(0.15, 0.15, 0.4))
    box("Crate", (8, 0, 1))
    box("Cup", (8, 0, 2), low=(-0.05, -0.05, 0), high=(0.05, 0.05, 0.1))
    box("Rock", (-8, 0, 1), low=(-0.5, -0.5, -0.3), high=(0.5, 0.5, 0.5))
    box("Pickup", (-8, 8, 3), low=(-0.2, -0.2, 0), high=(0.2, 0.2, 0.4))
    return dict.fromkeys(["House", "Lamp", "Crate", "Cup", "Rock", "Pickup"], -1)


def lifts_in(path):
    placed = json.loads(path.read_text())["placements"]
    return {
        each["name"]: each["position"][2] - bpy.data.objects[each["name"]].location.z
        for each in placed
    }


def place(folder, terrain, **options):
    report = api.export_heights(terrain, folder / "a.npy", placements=folder / "p.json", **options)
    return report, lifts_in(folder / "p.json")


def test_under_auto_everything_goes_along_with_the_ground_or_its_holder(tmp_path):
    terrain, expected = plateau(), homestead()
    report, lifts = place(tmp_path, terrain, contact="auto", **COARSE)
    assert (lifts, report.ok, report.warnings) == (approx(expected, abs=1e-4), True, [])
    assert place(tmp_path, terrain, contact="auto")[1] == approx(
        dict.fromkeys(expected, 0), abs=1e-4
    )


def test_rules_mix_with_auto_and_a_lamp_with_a_direction_needs_no_auto(tmp_path):
    terrain, expected = plateau(), homestead()
    api.set_rule(bpy.data.objects["Crate"], contact="rest")
    api.set_rule(bpy.data.objects["Lamp"], direction="wall")
    assert place(tmp_path, terrain, contact="auto", **COARSE)[1] == approx(expected, abs=1e-4)
    lifts = place(tmp_path, terrain, **COARSE)[1]
    assert (lifts["Lamp"], lifts["Pickup"]) == approx((-1, -3), abs=1e-4)


def test_a_ruled_prop_rises_with_the_one_under_auto_that_it_stands_on(tmp_path):
    terrain, expected = plateau(), homestead()
    api.set_rule(bpy.data.objects["Cup"], contact="rest")
    lifts = place(tmp_path, terrain, contact="auto", height_range=(4, 9), **COARSE)[1]
    assert lifts == approx(dict.fromkeys(expected, 3), abs=1e-4)


def test_a_loose_thing_touches_the_engines_ground_and_does_not_turn(tmp_path):
    terrain = grid_object(height=lambda x, y: 0.01 * x * x)
    crate = box("Crate", (7.3, 0, 5))
    api.snap(crate, terrain, contact="auto")
    crate.location.z += place(tmp_path, terrain, contact="auto", resolution=4)[1]["Crate"]
    assert api.check(crate, api.import_heights(tmp_path / "a.npy"), tolerance=0.003).ok


@pytest.mark.parametrize("contact", ["rest", "auto"])
def test_what_is_fixed_stays_and_so_does_what_it_carries(tmp_path, contact):
    terrain = plateau()
    api.set_rule(box("Bridge", (0, 0, 4), low=(-6, -2, 0), high=(6, 2, 0.5)), contact="fixed")
    api.set_rule(box("Far", (90, 0, 4)), contact="fixed")
    box("Cart", (0, 0, 4.5)), box("Under", (3, 0, 1))
    report, lifts = place(tmp_path, terrain, contact=contact, **COARSE)
    assert lifts == approx({"Bridge": 0, "Far": 0, "Cart": 0, "Under": -1}, abs=1e-4)
    assert (report.ok, report.warnings) == (True, [])


def test_under_auto_a_prop_on_a_layer_that_the_table_lacks_stays(tmp_path):
    deck = box("Deck", (0, 0, 5), low=(-8, -2, 0), high=(8, 2, 0.5))
    box("On", (0, 0, 5.5)), box("Under", (3, 0, 1))
    report, lifts = place(tmp_path, [plateau(), deck], contact="auto", layer="bottom", **COARSE)
    assert (lifts, report.ok) == (approx({"On": 0, "Under": -1}, abs=1e-4), True)


def test_trying_props_under_auto_blames_only_the_table(tmp_path):
    terrain, names = plateau(), homestead()
    props = [bpy.data.objects[name] for name in names]
    api.set_rule(bpy.data.objects["Pickup"], contact="fixed")
    exact = api.export_heights(terrain, tmp_path / "a.npy", objects=props, contact="auto")
    assert (exact.ok, exact.warnings) == (True, [])
    coarse = api.export_heights(
        terrain, tmp_path / "a.npy", objects=props, contact="auto", **COARSE
    )
    assert coarse.props.counts == {"ok": 1, "floating": 5}


def test_a_scatter_under_auto_keeps_its_depth_beside_surveyed_props(tmp_path):
    terrain, expected = plateau(), homestead()
    assets = bpy.data.collections.new("Assets")
    box("Stone", (0, 0, 0), assets, low=(-0.2, -0.2, -0.1), high=(0.2, 0.2, 0.2))
    box("Tuft", (0, 0, 0), assets, low=(-0.2, -0.2, 0), high=(0.2, 0.2, 0.2))
    patch = grid_object("Patch", lambda x, y: 1, size=(8, 8), samples=(2, 2), location=(0, 12, 0))
    scatter_on(patch, assets, density=0.5, keep_ground=False)
    api.export_heights(
        terrain, tmp_path / "a.npy", placements=tmp_path / "p.json", contact="auto", **COARSE
    )
    placed = json.loads((tmp_path / "p.json").read_text())["placements"]
    heights = [each["position"][2] for each in placed if each["name"] not in expected]
    assert len(heights) > 10 and heights == approx([0] * len(heights), abs=1e-4)
    assert [each["position"][2] for each in placed if each["name"] == "Lamp"] == approx([2])
