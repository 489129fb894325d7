"""Where a bed lies under its thing, what grows on it, and the attribute that marks it."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support.roads import gaps, house, strip, winding
from support.scatter import scatter_on
from support.scenes import box, grid_object, world_triangles
from terrain_snap import api


def ground_at(terrain, x, y):
    return float(api.surface(terrain).height(x, y))


def straight(z=0.0, width=6):
    return strip([(x, 0, z) for x in range(-20, 21, 5)], width)


@pytest.mark.parametrize(("offset", "depth"), [(None, 0.01), (0, 0), (2, 2), (-0.1, -0.1)])
def test_a_road_lies_over_its_bed_by_its_offset(offset, depth):
    terrain, road = grid_object(), straight()
    api.grade(road, terrain, offset=offset)
    assert gaps(world_triangles(road), world_triangles(terrain)) == approx((depth, depth), abs=1e-4)
    assert api.check(road, terrain, tolerance=0.002).ok


@pytest.mark.parametrize("work", [api.snap, api.grade])
def test_a_rule_puts_the_pad_at_the_door_sill(work):
    terrain, home = grid_object(), box("House", (0, 0, 3), low=(-3, -3, -2), high=(3, 3, 5))
    api.set_rule(home, shaping="grade", contact="origin", offset=0.2)
    work(home, terrain)
    assert ground_at(terrain, 1, -2) == approx(2.8, abs=1e-4) and api.check(home, terrain).ok
    home.location.z += 1
    assert api.check(home, terrain).counts == {"floating": 1}


def test_origin_contact_on_a_road_is_not_ignored_in_silence():
    road = straight()
    api.set_rule(road, contact="origin")
    assert "origin" in api.grade(road, grid_object()).warnings[0]


def wooded():
    assets = bpy.data.collections.new("Assets")
    box("Tree", (0, 0, 0), assets, low=(-0.1, -0.1, 0), high=(0.1, 0.1, 3))
    terrain = scatter_on(grid_object(location=(0.5, 0, 1)), assets, density=0.3)
    terrain.rotation_euler.z, terrain.scale = 0.5, (1.2, 1, 0.5)
    api.set_rule(terrain, scatter="ignore")
    return terrain


def trees():
    shown = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([each.matrix_world.translation[:] for each in shown if each.is_instance])


def test_clear_takes_trees_off_roads_and_pads_and_the_rest_stay_on_the_ground():
    terrain, road, home = wooded(), straight(z=2), house((0, 12, 0), heading=0)
    before = trees()
    report = api.grade([road, home], terrain, clear=True, margin=1)
    assert not any("ungraded" in each for each in report.warnings)
    x, y, _ = before.T
    from_pad = np.hypot((abs(x) - 3).clip(0), (abs(y - 12) - 2).clip(0))
    after = trees()
    assert after[:, :2] == approx(
        before[((abs(y) > 4) | (abs(x) > 21)) & (from_pad > 1), :2], abs=1e-4
    )
    assert after[:, 2] == approx(api.surface(terrain).height(*after.T[:2]), abs=0.1)
    api.restore([road, home])
    assert np.array_equal(trees(), before) and len(terrain.modifiers) == 1


def test_cleared_scatter_is_seated_and_keeps_its_seats_when_more_is_cleared():
    terrain = wooded()
    api.grade(straight(z=2), terrain, clear=True)
    count = len(trees())
    api.snap(terrain, terrain, grouping="instances", contact="origin", offset=0.5)
    assert api.check(terrain, terrain, contact="origin", offset=0.5).counts == {"ok": count}
    api.grade(house((0, -14, 0.5)), terrain, clear=True)
    far = trees()[trees()[:, 1] > 0]
    assert len(trees()) < count
    assert far[:, 2] == approx(api.surface(terrain).height(*far.T[:2]) + 0.5, abs=1e-3)


def test_the_attribute_is_one_on_a_bed_and_fades_over_its_banks(tmp_path):
    terrain = grid_object(height=lambda x, y: 0)
    api.export_heights(terrain, tmp_path / "a.npy", maps=["graded"])
    assert not picture(tmp_path / "a.npy.graded.png").any()
    api.grade(straight(z=4.01), terrain, bank=45)
    y = np.arange(-20.0, 21)
    expected = np.clip((7 - abs(y)) / 4, 0, 1)
    assert api.sample_attribute(terrain, "graded", 0 * y, y) == approx(expected, abs=1e-3)
    api.export_heights(terrain, tmp_path / "a.npy", maps=["graded"])
    assert picture(tmp_path / "a.npy.graded.png")[:, 20] == approx(expected, abs=5e-3)


def picture(path):
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name = "Non-Color"
    return np.reshape(image.pixels, (image.size[1], image.size[0], 4))[..., 0]


def test_a_users_own_attribute_of_that_name_wins():
    terrain = grid_object()
    terrain.data.attributes.new("graded", "FLOAT", "FACE").data.foreach_set("value", [0.3] * 1600)
    api.grade(strip(winding()), terrain)
    assert api.sample_attribute(terrain, "graded", 0, 0.2) == approx(0.3)
