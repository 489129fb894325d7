"""What the panels show and edit. Drawing them needs a window: see tests/gui."""

import random

import bpy
import numpy as np
import pytest
from gui.interface import gap, picked_terrain, select

from support.scenes import box, new_collection
from terrain_snap import api
from terrain_snap.scene.settings.rules import Rulebook
from terrain_snap.ui.wording import length_text

pytestmark = pytest.mark.usefixtures("addon")


def test_editing_a_field_writes_the_rule_that_snap_follows():
    picked_terrain(height=lambda x, y: 0)
    trees = new_collection("Trees")
    tree = box(collection=trees)
    trees.terrain_snap_offset = -0.25
    tree.terrain_snap_contact, tree.terrain_snap_max_tilt = "SINK", np.radians(30)
    assert api.get_rule(trees) == {"offset": -0.25}
    assert api.get_rule(tree) == {"contact": "sink", "max_tilt": 30}
    select(tree)
    bpy.ops.terrain_snap.snap()
    assert gap("Box") == pytest.approx(-0.25)


def test_a_switch_starts_from_the_inherited_value_and_leaves_nothing_when_off():
    trees = new_collection("Trees")
    tree = box(collection=trees)
    api.set_rule(trees, layer="top")
    bpy.context.scene.terrain_snap.align = 0.5
    assert (tree.terrain_snap_layer, tree.terrain_snap_use_layer) == ("TOP", False)
    tree.terrain_snap_use_layer = tree.terrain_snap_use_align = True
    assert api.get_rule(tree) == {"layer": "top", "align": 0.5}
    tree.terrain_snap_use_layer = tree.terrain_snap_use_align = False
    assert not tree.keys()


@pytest.mark.parametrize("seed", range(5))
def test_the_value_shown_is_the_one_that_snap_uses(seed):
    draw, collections = random.Random(seed), [bpy.context.scene.collection]
    for number in draw.sample(range(12), 12):
        collections.append(new_collection(f"C{number}", draw.choice(collections)))
        if draw.random() < 0.5:
            collections[-1].terrain_snap_offset = number + 1
    props = [box(collection=draw.choice(collections[:6])) for _ in range(20)]
    for prop in props:
        draw.choice(collections[6:]).objects.link(prop)
    used = Rulebook().settings_for
    assert [prop.terrain_snap_offset for prop in props] == [used(prop).offset for prop in props]


def test_a_rule_from_a_newer_version_is_not_overwritten(capfd):
    prop = box()
    prop["terrain_snap_rule"] = {"version": 99, "offset": 1.0}
    prop.terrain_snap_offset = 2
    assert prop["terrain_snap_rule"].to_dict() == {"version": 99, "offset": 1.0}
    assert not prop.terrain_snap_use_offset and "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("system", "unit", "scale", "text"),
    [
        ("METRIC", "METERS", 1, "3.048, 0.000 m"),
        ("METRIC", "CENTIMETERS", 0.01, "3.0, 0.0 cm"),
        ("METRIC", "ADAPTIVE", 2, "6.096, 0.000 m"),
        ("IMPERIAL", "FEET", 1, "10.000, 0.000 ft"),
        ("NONE", "ADAPTIVE", 5, "3.048, 0.000"),
    ],
)
def test_lengths_are_in_the_scenes_unit(system, unit, scale, text):
    units = bpy.context.scene.unit_settings
    units.system, units.length_unit, units.scale_length = system, unit, scale
    assert length_text(bpy.context.scene, 3.048, -1e-9) == text
