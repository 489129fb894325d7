"""What version 1.0.0 offered still works, and what it stored still opens.

That release, commit 91d28a4, wrote everything in `released/`. Never write those files again.
"""

import dataclasses
import inspect
import json
import math
import pkgutil
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.scenes import box, grid_object
from terrain_snap import api
from terrain_snap.cli import main
from terrain_snap.core import read_table

RELEASED = Path(__file__).with_name("released")
PUBLIC = json.loads((RELEASED / "public.json").read_text())
MARKS = {inspect.Parameter.KEYWORD_ONLY: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def public(name):
    return pkgutil.resolve_name(f"terrain_snap.{name}")


@pytest.mark.parametrize("name", PUBLIC["functions"])
def test_functions_take_what_they_took(name):
    parameters = inspect.signature(public(name)).parameters.values()
    now = {MARKS.get(each.kind, "") + each.name: each for each in parameters}
    then = dict(each.partition(" = ")[::2] for each in PUBLIC["functions"][name])
    positional = [each for each in then if not each.startswith("*")]
    assert list(now)[: len(positional)] == positional
    assert then.keys() <= now.keys()
    assert all(repr(now[each].default) == default for each, default in then.items() if default)
    assert all(now[each].default is not inspect.Parameter.empty for each in now.keys() - then)


@pytest.mark.parametrize("name", PUBLIC["classes"])
def test_classes_keep_their_members(name):
    offered = public(name)
    fields = dataclasses.fields(offered) if dataclasses.is_dataclass(offered) else ()
    assert set(PUBLIC["classes"][name]) <= {*dir(offered), *(each.name for each in fields)}


def assert_keeps_properties(rna, released):
    for name, kind in released.items():
        now = rna.properties[name]
        if isinstance(kind, list):
            assert set(kind) <= {item.identifier for item in now.enum_items}
        else:
            assert now.type == kind


def test_operators_and_the_panel_keep_their_properties(addon):
    for name, released in PUBLIC["operators"].items():
        assert_keeps_properties(getattr(bpy.ops.terrain_snap, name).get_rna_type(), released)
    assert_keeps_properties(bpy.context.scene.terrain_snap.bl_rna, PUBLIC["panel"])


@pytest.mark.parametrize("command", PUBLIC["flags"])
def test_commands_keep_their_flags(command, capsys):
    assert main([command, "--help"]) == 0
    assert set(PUBLIC["flags"][command]) <= set(capsys.readouterr().out.replace(",", " ").split())


def test_reports_keep_their_keys(tmp_path):
    ground, keys = grid_object(), PUBLIC["report_keys"]
    report = api.check(box(), ground).to_dict()
    assert set(keys["report"]) <= report.keys()
    assert list(report["items"][0]) == keys["item"] == list(api.Item._fields)
    assert set(keys["export"]) <= api.export_heights(ground, tmp_path / "a.npy").to_dict().keys()


def test_stored_rules_and_settings_open_whole(addon):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "level.blend"))
    objects, panel = bpy.data.objects, bpy.context.scene.terrain_snap
    assert api.get_rule(bpy.data.collections["Trees"]) == {"contact": "sink", "offset": -0.25}
    assert api.get_rule(objects["Rock"]) == {
        "contact": "origin",
        "align": 0.5,
        "max_tilt": 20,
        "offset": 0.125,
        "layer": "top",
    }
    assert api.get_rule(objects["Lamp"]) == {"pin_height": 5.375, "pin_contact": "rest"}
    stored = {
        "terrain_kind": "OBJECT",
        "terrain_object": objects["Ground"],
        "terrain_collection": bpy.data.collections["Trees"],
        "contact": "SINK",
        "align": 0.25,
        "max_tilt": 0.5,
        "offset": -0.5,
        "layer": "BOTTOM",
        "stack": True,
        "random_heading": True,
        "seed": 7,
        "shift_keyframes": True,
        "tolerance": 0.125,
        "follow": True,
    }
    assert {name: getattr(panel, name) for name in stored} == stored
    props = [objects[name] for name in ("Tree", "Rock", "Lamp")]
    assert api.snap(props, objects["Ground"]).ok
    assert [prop.location.z for prop in props] == pytest.approx([5.375, 4.625, 9], abs=1e-4)
    assert objects["Rock"].matrix_world[2][2] == pytest.approx(math.cos(math.radians(20)))


@pytest.mark.parametrize(
    "name",
    ["plain.png", "plain.json", "plain.asc", "big.r16", "godot.tres", "mujoco.bin", "unity.raw"],
)
def test_stored_tables_open_whole(name):
    table = read_table(RELEASED / name)
    x, y = np.array([[-4, 4, 4, -3.2, 3.1], [-4, -4, 4, 3.5, -2.4]])
    np.testing.assert_allclose(table.height(x, y), 5 + x / 4 + y, atol=2e-4)
    assert np.isnan(table.height(0, 0))
    assert table.notes == []
