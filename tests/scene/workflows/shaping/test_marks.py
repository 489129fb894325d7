"""Which things a Snap grades to, drapes and seats, where rules and hierarchies meet."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support.roads import facing, gaps, house, strip, winding
from support.scatter import mixed_assets, scatter_on
from support.scenes import box, grid_object, link, world_triangles
from terrain_snap import api


def test_a_lamp_on_a_laid_road_is_seated():
    terrain, road, lamp = grid_object(), strip(winding(z=20)), box("Lamp", (0, 9, 20))
    lamp.parent = road
    api.set_rule(road, shaping="grade", kind="road", max_gradient=8)
    assert api.snap([road, lamp], terrain).counts == {"graded": 1, "moved": 1}
    assert gaps(facing(lamp, -1), world_triangles(terrain))[0] == approx(0, abs=1e-4)
    assert api.check([road, lamp], terrain).counts == {"ok": 2}


@pytest.mark.parametrize("work", [api.snap, api.grade])
def test_each_child_of_an_opened_empty_gets_its_own_pad(work):
    terrain, village = grid_object(), link("Village")
    houses = [house((-10, -10, 1)), house((10, 10, 4))]
    for each in houses:
        each.parent = village
    api.set_rule(village, shaping="grade", grouping="children")
    assert work([village, *houses], terrain).counts == {"graded": 2}
    for each in houses:
        assert gaps(facing(each, -1), world_triangles(terrain)) == approx((0, 0), abs=1e-3)


@pytest.mark.parametrize("then", ["drape", "none"])
def test_a_new_rule_takes_the_old_bed_away(then):
    terrain, road = grid_object(), strip(winding(z=6))
    natural = world_triangles(terrain)
    for shaping in ("grade", then):
        api.set_rule(road, shaping=shaping)
        api.snap(road, terrain)
    np.testing.assert_array_equal(world_triangles(terrain), natural)
    assert bool(road.modifiers) == (then == "drape")
    api.set_rule(road, shaping="none")
    api.snap(road, terrain)
    assert not road.modifiers


def test_a_path_is_not_draped_over_the_scatter_that_is_being_seated():
    terrain, path = scatter_on(grid_object(), mixed_assets(), density=0.3), strip(winding(z=20))
    api.set_rule(path, shaping="drape")
    api.set_rule(terrain, grouping="instances")
    api.snap([terrain, path], terrain)
    assert api.check([terrain, path], terrain).ok
    assert set(api.snap([terrain, path], terrain).counts) == {"unchanged"}


def test_an_export_warns_of_a_stale_grading(tmp_path):
    terrain = grid_object()
    api.grade(house((0, 0, 9)), terrain)
    assert "stale" not in str(api.export_heights(terrain, tmp_path / "a.npy"))
    terrain.data.vertices[20 * 41 + 20].co.z += 0.01
    terrain.data.update()
    bpy.context.view_layer.update()
    assert "stale" in str(api.export_heights(terrain, tmp_path / "a.npy"))


def test_a_thick_road_that_is_taken_for_a_building_gets_a_warning():
    terrain, road = grid_object(), strip(winding(36, climb=0.1))
    road.modifiers.new("Slab", "SOLIDIFY").thickness = 0.2
    assert 'kind to "road"' in str(api.grade(road, terrain))
    assert 'kind to "road"' not in str(api.grade(road, terrain, kind="pad"))
