"""Roads that are laid together: their profiles, junctions and doorways."""

import re

import bpy
import bmesh
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support import brute_force
from support.roads import curve, facing, gaps, house, paved, shown_vertices, strip, winding
from support.scenes import grid_object, hills, world_triangles
from terrain_snap import api


def land(height):
    return grid_object(height=height, size=(80, 80), samples=(81, 81))


def slope(degrees):
    return land(lambda x, y: y * np.tan(np.radians(degrees)))


def road(start, end, step=2.0, width=3, name="Road"):
    count = round(np.hypot(*np.subtract(end, start)[:2]) / step) + 1
    ends = [(*point, 20)[:3] for point in (start, end)]
    return strip(np.linspace(*ends, max(count, 2)), width, name)


def height(obj, x, y):
    return brute_force.heights(world_triangles(obj), np.array([x]), np.array([y]))[0]


def steepest(obj):
    """Along either kerb of a strip, in degrees."""
    steps = np.diff(shown_vertices(obj).reshape(-1, 2, 3), axis=0)
    return np.degrees(np.arctan2(abs(steps[..., 2]), np.hypot(steps[..., 0], steps[..., 1]))).max()


def assert_meet(first, second):
    assert gaps(world_triangles(first), world_triangles(second)) == approx((0, 0), abs=0.02)


@pytest.mark.parametrize(("step", "width"), [(2, 3), (0.25, 6), (20, 3), (5, 1)])
def test_a_road_follows_a_gentle_slope_to_its_very_ends(step, width):
    terrain, way = slope(5), road((-3, -10), (4, 10), step, width)
    api.grade(way, terrain, max_gradient=8)
    middle = shown_vertices(way).reshape(-1, 2, 3).mean(1)
    assert middle[:, 2] == approx(middle[:, 1] * np.tan(np.radians(5)), abs=0.02)
    assert gaps(world_triangles(way), world_triangles(terrain)) == approx((0.01, 0.01), abs=0.005)


def test_a_road_follows_gentle_hills():
    terrain, way = land(lambda x, y: 0.8 * np.sin(x / 9)), road((-36, 0), (36, 0))
    api.grade(way, terrain, max_gradient=8)
    x, _, z = shown_vertices(way).T
    assert z == approx(0.8 * np.sin(x / 9), abs=0.08)


def test_bumps_in_the_model_do_not_come_through_the_laying():
    line = winding(60, 31)
    line[:, 2] = np.random.default_rng(0).normal(0, 0.5, len(line))
    way = strip(line)
    api.grade(way, land(hills), max_gradient=6)
    assert steepest(way) < 6.1


def test_an_irregular_mesh_is_laid_too():
    way = road((0, -20), (0, 20), 4, 4)
    mesh = bmesh.new()
    mesh.from_mesh(way.data)
    bmesh.ops.poke(mesh, faces=mesh.faces)
    mesh.to_mesh(way.data)
    api.grade(way, slope(5), max_gradient=8)
    _, y, z = shown_vertices(way).T
    assert z == approx(y * np.tan(np.radians(5)), abs=0.05)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_any_roads_meet_where_they_cross_and_keep_their_gradient(seed):
    bpy.data.batch_remove(list(bpy.data.objects))
    random = np.random.default_rng(seed)
    terrain = land(hills)
    main = road((-35, -5), (35, 5), random.choice([1, 2, 10]), 5)
    others = []
    for x in (-20, 0, 20):
        lean = random.uniform(-20, 20)
        start = (x - lean, -30) if random.random() < 0.5 else (x, x / 7)
        others.append(road(start, (x + lean, 30), random.choice([0.5, 2, 6])))
    report = api.grade([main, *others], terrain, max_gradient=7)
    assert report.ok and not any("misses" in each for each in report.warnings)
    for other in others:
        assert_meet(other, main)
    assert max(map(steepest, [main, *others])) < 7.05
    assert api.grade([main, *others], terrain, max_gradient=7).counts == {"unchanged": 4}


def test_roads_that_meet_are_not_in_one_plane():
    main, side = road((-30, 0), (30, 0), width=5), road((0, -20), (0, 20))
    api.grade([main, side], land(hills), max_gradient=8)
    assert height(main, 0.3, 0.2) - height(side, 0.3, 0.2) == approx(0.005, abs=1e-3)


def test_roads_that_continue_each_other_go_on_climbing():
    lower, upper = road((0, -30), (0, 0)), road((0, 0), (0, 30))
    api.grade([lower, upper], slope(6), max_gradient=8)
    _, y, z = np.concatenate([shown_vertices(lower), shown_vertices(upper)]).T
    assert z == approx(y * np.tan(np.radians(6)), abs=0.03)


def test_the_splines_of_one_curve_meet():
    both = curve([(x, 0, 9) for x in range(-30, 31, 3)], kind="POLY")
    spline = both.data.splines.new("POLY")
    spline.points.add(20)
    spline.points.foreach_set("co", np.ravel([(0, y, 9, 1) for y in range(-30, 31, 3)]))
    api.grade(paved(both, 4, thickness=0), slope(20), max_gradient=5)
    x, y = np.array([(1.5, 1.4), (-1.5, -1.4)]).T
    top, bottom = (brute_force.heights(world_triangles(both), x, y, by) for by in (np.max, np.min))
    assert top == approx(bottom, abs=0.02)


@pytest.mark.parametrize("start", [0, 2.5, 3])
def test_a_laid_road_meets_one_that_keeps_its_height_and_its_climb(start):
    terrain, main = slope(3), road((-30, 0, -2), (30, 0, 5), width=5)
    side = road((0, start), (0, 30), step=1)
    before = shown_vertices(main)
    api.grade(main, terrain)
    assert not api.grade(side, terrain, max_gradient=8).warnings
    assert np.array_equal(shown_vertices(main), before) and steepest(side) < 8.05
    x, _, z = shown_vertices(side)[:2].T
    assert z == approx(1.5 + 7 * x / 60, abs=0.02)


def test_a_laid_road_passes_under_a_bridge():
    terrain, bridge, lane = slope(0), road((-30, 0, 4), (30, 0, 4)), road((0, -30), (0, 30))
    api.grade(bridge, terrain, mode="cut")
    api.grade(lane, terrain, max_gradient=8)
    assert shown_vertices(lane)[:, 2] == approx(0, abs=1e-3)


def test_the_place_is_named_where_no_profile_can_meet_both():
    terrain, link = slope(0), road((10, 0), (10, 12), name="Link")
    low, high = road((-30, 0, -1), (30, 0, -1), name="Low"), road((-30, 12, 2.5), (30, 12, 2.5))
    api.grade([low, high], terrain)
    warnings = api.grade(link, terrain, max_gradient=8).warnings
    assert any(
        re.match(r'"Link" misses "Low" by 1\.\d+ at \((8|11)\.5, [02]\.0\)', w) for w in warnings
    )
    assert steepest(link) < 8.05


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("degrees", [2, 12])
def test_a_building_yields_to_its_road_only_as_far_as_it_must(degrees, one_by_one):
    terrain, home = slope(degrees), house((0, 23, 20), size=(6, 6), heading=0)
    main, side = road((-30, 0), (30, 0), 5), road((0, 0), (0, 20))
    for things in [[home], [main], [side]] if one_by_one else [[home, main, side]]:
        api.grade(things, terrain, max_gradient=8, balance=True)
    assert_meet(side, main)
    assert shown_vertices(side)[-2:, 2] == approx(home.location.z, abs=0.02)
    assert steepest(side) < 8.05
    natural = 23 * np.tan(np.radians(degrees))
    assert home.location.z == approx(natural, abs=0.05) if degrees == 2 else home.location.z < 4.2
    assert gaps(facing(home, -1), world_triangles(terrain)) == approx((0, 0), abs=0.025)
    assert api.snap([home, main, side], terrain).counts == {"unchanged": 3}


def test_a_building_takes_the_height_of_a_road_that_keeps_its_own():
    home, drive = house((0, 23, 20), size=(6, 6), heading=0), road((0, 0, 0), (0, 20, 1))
    api.grade([home, drive], slope(10), balance=True)
    assert home.location.z == approx(1, abs=1e-3)


def test_bare_curves_get_beds_that_meet():
    main = curve([(-30, 0, 9), (0, 3, 9), (30, 0, 9)])
    side = curve([(0, 3, 9), (5, 15, 9), (0, 30, 9)])
    report = api.grade([main, side], land(hills), max_gradient=8, width=4)
    assert max(item.distance for item in report.items) < 0.07
