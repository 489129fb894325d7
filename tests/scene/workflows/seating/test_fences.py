"""Runs of pieces that keep their joints, by request and under Auto."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support.scenes import box, grid_object
from terrain_snap import api


def waves(x, y):
    return 0.8 * np.sin(x / 3)


def fence(z, y=0.0, count=11, thickness=0.1):
    low, high = (-1.5, -thickness / 2, 0), (1.5, thickness / 2, 1.2)
    return [box("Panel", (3 * k - 15, y, z), low=low, high=high) for k in range(count)]


def ends(panels):
    bpy.context.view_layer.update()
    return np.array([each.matrix_world for each in panels]) @ [[-1.5, 1.5], [0, 0], [0, 0], [1, 1]]


def assert_joined_on_the_waves(panels):
    x, _, z, _ = ends(panels).transpose(1, 0, 2)
    assert z[1:, 0] == approx(z[:-1, 1], abs=1e-4)
    assert abs(z - waves(x, 0)).max() < 0.15
    assert x.mean(1) == approx(3 * np.arange(len(panels)) - 15, abs=1e-4)


@pytest.mark.parametrize("contact", ["rest", "sink", "origin", "auto"])
def test_a_run_keeps_its_joints_and_carries_what_stacks(contact):
    ground, panels = grid_object(height=waves), fence(5)
    lamp = box("Lamp", (-15, 0, 9), low=(-0.04, -0.04, 0), high=(0.04, 0.04, 0.05))
    options = {"contact": contact, "joined": True, "stack": True}
    assert api.snap([*panels, lamp], ground, **options).counts == {"moved": 12}
    assert_joined_on_the_waves(panels)
    assert lamp.location.z == approx(panels[0].location.z + 1.2, abs=0.03)
    assert api.check([*panels, lamp], ground, **options).ok
    assert api.snap([*panels, lamp], ground, **options).counts == {"unchanged": 12}


def test_a_rule_joins_and_check_names_an_open_joint():
    ground, panels = grid_object(height=waves), fence(5)
    api.snap(panels, ground, contact="sink")
    assert api.check(panels, ground, contact="sink").ok
    for each in panels:
        api.set_rule(each, joined=True)
    assert not api.check(panels, ground, contact="sink").ok
    api.snap(panels, ground, contact="sink")
    assert_joined_on_the_waves(panels)


@pytest.mark.parametrize("thickness", [0.1, 0.6])
@pytest.mark.parametrize("z", [5, 0])
def test_auto_joins_a_run_by_itself_also_if_some_pieces_happen_to_touch(z, thickness):
    level = [grid_object(height=waves), *fence(z, thickness=thickness)]
    assert api.snap(level, contact="auto").ok
    assert_joined_on_the_waves(level[1:])
    assert api.check(level, contact="auto").ok
    assert api.snap(level, contact="auto").counts == {"unchanged": 12}


def test_auto_leaves_a_stepped_fence_and_plants_its_one_loose_piece():
    ground, panels = grid_object(height=lambda x, y: 0.1 * x), fence(5)
    api.snap(panels, ground, contact="sink")
    before = ends(panels)
    panels[4].location.z += 2
    assert api.snap(panels, ground, contact="auto").counts == {"moved": 1, "unchanged": 10}
    assert ends(panels) == approx(before, abs=0.002)


def test_auto_puts_a_railing_on_the_deck_under_it():
    ground, panels = grid_object(height=lambda x, y: 0), fence(4, count=3)
    deck = box("Deck", (-12, 0, 0), low=(-5, -2, 0), high=(5, 2, 1))
    api.snap([deck, *panels], ground, contact="auto")
    assert [each.location.z for each in panels] == approx([1] * 3, abs=0.003)
