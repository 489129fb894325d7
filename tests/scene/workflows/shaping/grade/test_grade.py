import bpy
import numpy as np
import pytest
from pytest import approx

from support import brute_force
from support.roads import (
    curve,
    facing,
    gaps,
    house,
    kootenai,
    mountain,
    paved,
    shown_vertices,
    slopes,
    strip,
    winding,
)
from support.scenes import box, four_tiles, grid_object, link, mesh_data, world_triangles
from terrain_snap import api
from terrain_snap.core import Grid

MILLIMETRE = 1e-3


def hillside(slope=0.25):
    return grid_object(height=lambda x, y: slope * x, size=(60, 60), samples=(61, 61))


def assert_lies_under(underside, *terrain, gap=MILLIMETRE):
    least, most = gaps(underside, world_triangles(*terrain))
    assert least >= -MILLIMETRE and most <= gap


def moved_triangles(terrain, before):
    after = world_triangles(terrain)
    return after[(after != before).any((1, 2))]


def distances_from(points, triangles):
    """From above, to the nearest edge."""
    start = triangles[:, :, :2].reshape(-1, 2)
    step = np.roll(triangles, -1, 1)[:, :, :2].reshape(-1, 2) - start
    offset = points[:, None, :2] - start
    share = np.clip((offset * step).sum(2) / (step * step).sum(1), 0, 1)
    return np.linalg.norm(offset - share[..., None] * step, axis=2).min(1)


def test_a_house_gets_a_level_pad_on_real_terrain(data):
    terrain, home = kootenai(data), house((2, 1, 0.5))
    before = world_triangles(terrain)
    report = api.grade(home, terrain, margin=1.5)
    assert report.kinds == {"House": "pad"} and report.counts == {"graded": 1}
    assert_lies_under(facing(home, -1), terrain)
    assert_lies_under(facing(house((2, 1, 0.5), size=(8.9, 4)), -1), terrain)
    assert isinstance(api.surface(terrain), Grid)

    x, y = np.meshgrid(np.arange(-24.4, 24.5, 0.2), np.arange(-17.9, 18, 0.2))
    vertices, triangles = before.reshape(-1, 3), np.arange(3 * len(before)).reshape(-1, 3)
    natural = api.surface(link("Natural", mesh_data("Natural", vertices, triangles)))
    rise = api.surface(terrain).height(x, y) - natural.height(x, y)
    expected = [-rise.clip(None, 0).sum() * 0.04, rise.clip(0).sum() * 0.04]
    assert [report.cut, report.fill] == approx(expected, rel=0.005, abs=0.01)


@pytest.mark.parametrize("bank", [25, 35, 60])
def test_banks_have_their_angle_and_the_rest_is_untouched(bank):
    terrain = grid_object(
        height=lambda x, y: 0.25 * x + 30.0 * (x > 24), size=(60, 60), samples=(61, 61)
    )
    home = house((0, 0, 0), size=(12, 8), heading=0)
    before = shown_vertices(terrain)
    assert not api.grade(home, terrain, bank=bank).warnings
    x, y, natural = before.T
    climb = np.tan(np.radians(bank)) * np.hypot((abs(x) - 6).clip(0), (abs(y) - 4).clip(0))
    expected = np.where(x > 24, natural, natural.clip(-climb, climb))
    z = shown_vertices(terrain)[:, 2]
    assert z == approx(expected, abs=1e-4)
    assert np.array_equal(z[expected == natural], natural[expected == natural])


def test_banks_end_within_reach_with_no_cliff():
    terrain, home = hillside(0.6), house((0, 0, 0))
    before = shown_vertices(terrain)
    report = api.grade(home, terrain, reach=5)
    moved = (shown_vertices(terrain) != before).any(1)
    assert distances_from(before[moved], facing(home, -1)).max() <= 5
    assert slopes(world_triangles(terrain)).max() < 62
    assert "steeper" in report.warnings[0]


@pytest.mark.parametrize("banking", [0, 0.08])
def test_a_road_gets_ground_that_climbs_and_banks_with_it(data, banking):
    terrain = mountain(data)
    road = strip(winding(100, 80, sway=5, climb=0.08), 5, "Road", banking)
    report = api.grade(road, terrain)
    assert report.kinds == {"Road": "road"}
    assert_lies_under(world_triangles(road), terrain, gap=report.items[0].distance + 1e-4)
    assert report.items[0].distance < 0.08


def test_a_curve_by_its_bevel_or_by_a_width():
    points = [(-20, -6, -2), (0, 6, 0), (20, -3, 2)]
    terrain, road = hillside(), paved(curve(points, tilt=0.1), 4, thickness=0)
    api.grade(road, terrain)
    assert_lies_under(world_triangles(road), terrain, gap=0.03)
    api.restore(terrain)
    line = curve(points, "Line", tilt=0.1)
    assert "no width" in api.grade(line, terrain).problems[0].reason
    assert not terrain.modifiers
    api.grade(line, terrain, width=4)
    assert gaps(world_triangles(road), world_triangles(terrain)) == approx((0, 0), abs=0.04)


def test_a_thick_road_is_graded_to_its_underside():
    terrain, road = hillside(), strip(winding(climb=0.1))
    underside = world_triangles(road)
    thick = road.modifiers.new("Thick", "SOLIDIFY")
    thick.thickness, thick.offset = 0.3, 1
    assert api.grade(road, terrain).kinds == {"Path": "pad"}
    api.grade(road, terrain, kind="road")
    assert_lies_under(underside, terrain, gap=0.03)


def test_too_coarse_a_terrain_is_named_with_the_gap():
    terrain = grid_object(samples=(4, 4))
    line = winding()
    line[:, 2] = np.sin(line[:, 0] / 3)
    road = strip(line)
    report = api.grade(road, terrain)
    least, most = gaps(world_triangles(road), world_triangles(terrain))
    assert least >= -MILLIMETRE and 0.5 < most <= report.items[0].distance + 1e-4
    assert any(
        "too coarse" in each and f"{report.items[0].distance:.3g}" in each
        for each in report.warnings
    )


def test_hairpins_junctions_and_neighbours_blend_in_any_order():
    turn = np.linspace(-np.pi / 2, np.pi / 2, 12)
    legs = np.linspace(-20, 8, 15)
    x = np.concatenate([legs, 10 + 5 * np.cos(turn), legs[::-1]])
    y = np.concatenate([np.full(15, -5.0), 5 * np.sin(turn), np.full(15, 5.0)])
    things = [
        strip(np.column_stack([x, y, np.linspace(-2, 3, len(x))]), 3, "Hairpin"),
        strip(np.array([(-8, -25, -1.27), (-8, -5, -1.27)]), 3, "Side road"),
        house((-10, 18, 0), "Low"),
        house((2, 18, 4), "High"),
    ]
    terrain, results = hillside(0.1), []
    for order in (things, things[::-1]):
        api.restore(terrain)
        for number, thing in enumerate(order):
            thing.name = f"Thing {number} {len(results)}"
            api.grade(thing, terrain)
        results.append(shown_vertices(terrain))
    assert results[0] == approx(results[1], abs=1e-5)
    for thing in things[:2]:
        assert_lies_under(world_triangles(thing), terrain, gap=0.25)
    for thing in things[2:]:
        assert_lies_under(facing(thing, -1), terrain)
    z = results[0][:, 2].reshape(61, 61)
    around = np.stack([z[:-2, 1:-1], z[2:, 1:-1], z[1:-1, :-2], z[1:-1, 2:]])
    assert np.maximum(z[1:-1, 1:-1] - around.max(0), around.min(0) - z[1:-1, 1:-1]).max() < 0.15
    assert slopes(world_triangles(terrain)).max() < 65


@pytest.mark.parametrize(("mode", "sign"), [("cut", -1), ("fill", 1)])
def test_cut_only_and_fill_only(mode, sign):
    terrain, road = hillside(), strip(winding(40))
    before = shown_vertices(terrain)[:, 2]
    report = api.grade(road, terrain, mode=mode)
    rise = sign * (shown_vertices(terrain)[:, 2] - before)
    assert rise.min() == 0 and rise.max() > 4
    assert (report.fill if mode == "cut" else report.cut) == approx(0, abs=1e-6)
    least, most = gaps(world_triangles(road), world_triangles(terrain))
    assert (least if mode == "cut" else most) == approx(0.01, abs=MILLIMETRE)
    assert (most if mode == "cut" else -least) > 4


def assert_no_seam(tiles):
    for tile in tiles:
        points = shown_vertices(tile)
        rim = points[abs(points[:, :2]).min(1) < 1e-3]
        everything = world_triangles(*tiles)
        top, bottom = (
            brute_force.heights(everything, *rim.T[:2], pick, 1e-4) for pick in (np.max, np.min)
        )
        assert len(rim) and top == approx(bottom, abs=MILLIMETRE)


def test_tiles_made_by_modifiers_open_no_seam():
    tiles = four_tiles(20, 11)
    road, home = strip(winding(climb=0.05)), house((0, 11, 1))
    report = api.grade([road, home], tiles)
    assert_lies_under(world_triangles(road), *tiles.objects, gap=0.03)
    assert_lies_under(facing(home, -1), *tiles.objects)
    assert_no_seam(tiles.objects)
    assert any("render" in each for each in report.warnings)


def test_a_fine_tile_beside_a_coarse_one_opens_no_seam():
    tiles = [
        grid_object(name, lambda x, y: 0.2 * y, (20, 40), samples, location=(x, 0, 0))
        for name, x, samples in (("Fine", -10, (21, 41)), ("Coarse", 10, (6, 11)))
    ]
    road = strip(winding(climb=0.1, z=1))
    api.grade(road, tiles)
    assert_lies_under(world_triangles(road), *tiles, gap=1)
    assert_no_seam(tiles)


def test_an_irregular_real_mesh_with_split_vertices(data):
    bpy.ops.wm.obj_import(
        filepath=str(data / "terrain" / "chrono_irregular.obj"), forward_axis="Y", up_axis="Z"
    )
    corners = 15 * world_triangles(bpy.context.selected_objects[0])
    terrain = link(
        "Split",
        mesh_data("Split", corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)),
    )
    home = house(corners.mean((0, 1)))
    api.grade(home, terrain)
    assert_lies_under(facing(home, -1), terrain)
    places = [
        len(np.unique(each.reshape(-1, 3).round(4), axis=0))
        for each in (corners, shown_vertices(terrain))
    ]
    assert places[0] == places[1]


def test_only_the_layer_that_it_is_on_is_graded():
    terrain, home = hillside(), house((0, 0, 0))
    others = [
        grid_object(name, lambda x, y: 0, location=(0, 0, z))
        for name, z in (("Deck", 12), ("Cave", -12))
    ]
    api.grade(home, [terrain, *others])
    assert_lies_under(facing(home, -1), terrain)
    assert not any(obj.modifiers for obj in others)


def test_a_bridge_that_is_part_of_the_terrain_is_not_bent():
    terrain, home = hillside(), house((0, 0, 0))
    bridge = box("Bridge", (4, 0, 1), low=(0, -1, 0), high=(15, 1, 0.5))
    assert not api.grade(home, [terrain, bridge]).warnings
    assert terrain.modifiers and not bridge.modifiers
    bridge.location = (0, 0, -0.3)
    assert "comes through House by up to 0.2" in api.grade(home, [terrain, bridge]).warnings[0]


def test_a_road_that_passes_over_itself_gets_no_pit():
    angle = np.linspace(0, 7.5, 80)
    line = np.column_stack([20 * np.cos(angle) + angle / 2, 20 * np.sin(angle), angle - 3])
    terrain, road = hillside(0), strip(line, 4)
    api.grade(road, terrain)
    assert_lies_under(world_triangles(road), terrain, gap=2 * np.pi + 0.4)


def test_balance_moves_a_house_until_cut_equals_fill(data):
    terrain, home = mountain(data), house((10, -20, 40), size=(12, 9))
    report = api.grade(home, terrain, balance=True)
    assert report.cut == approx(report.fill, rel=0.01) and report.cut > 1
    assert report.items[0].after[2] == approx(home.location.z)
    assert_lies_under(facing(home, -1), terrain)
    assert api.grade(home, terrain, balance=True).counts == {"unchanged": 1}


@pytest.mark.parametrize("form", ["mesh", "bevel", "bare"])
def test_max_gradient_lays_a_road_on_the_ground(data, form):
    terrain, line = mountain(data), winding(110, 56, sway=2, z=30)
    road = strip(line, 4, banking=0.05) if form == "mesh" else curve(line, kind="POLY")
    if form == "bevel":
        paved(road, 4, thickness=0)
    natural, original = world_triangles(terrain), shown_vertices(road)
    report = api.grade(road, terrain, max_gradient=6, width=4)
    points = shown_vertices(road).reshape(56, -1, 3)
    middle = points.mean(1)
    steps = np.diff(middle, axis=0)
    climbs = np.degrees(np.arctan2(steps[:, 2], np.hypot(steps[:, 0], steps[:, 1])))
    assert 4 < abs(climbs).max() <= 6.05 and abs(np.diff(climbs)).max() < 2
    depths = middle[:, 2] - brute_force.heights(natural, *middle.T[:2])
    assert abs(depths.mean()) < 1
    assert points[:, -1, 2] - points[:, 0, 2] == approx(0.2 * (form == "mesh"), abs=0.03)
    assert report.items[0].distance < 0.05
    assert api.grade(road, terrain, max_gradient=6, width=4).counts == {"unchanged": 1}
    api.restore(road)
    assert np.array_equal(shown_vertices(road), original) and not terrain.modifiers


def test_calls_add_up_and_are_taken_back_one_by_one():
    terrain, west, east = hillside(), house((-15, 0, -3), "West"), house((15, 0, 3), "East")
    natural = shown_vertices(terrain)
    api.grade(west, terrain, margin=1)
    only_west = shown_vertices(terrain)
    api.grade(east, terrain)
    assert api.grade(east, terrain).counts == {"unchanged": 1}
    east.location.y = 20
    api.grade(east, terrain)
    south = natural[:, 1] < 9
    assert np.array_equal(shown_vertices(terrain)[south], only_west[south])
    assert_lies_under(facing(east, -1), terrain)
    assert api.restore(east).counts == {"restored": 1}
    assert np.array_equal(shown_vertices(terrain), only_west)
    api.restore(terrain)
    assert np.array_equal(shown_vertices(terrain), natural)
    assert len(bpy.data.objects) == 3 and not bpy.data.node_groups


def test_a_deleted_house_loses_its_pad_at_the_next_run():
    terrain, west, east = hillside(), house((-15, 0, -3), "West"), house((15, 0, 3), "East")
    api.grade(west, terrain)
    only_west = shown_vertices(terrain)
    api.grade(east, terrain)
    bpy.context.scene.collection.objects.unlink(east)
    api.grade(west, terrain)
    assert np.array_equal(shown_vertices(terrain), only_west)


def test_the_result_survives_a_save_and_exports_to_gltf(tmp_path):
    terrain, home, path = hillside(), house((0, 10, 1)), strip(winding())
    api.grade(home, terrain)
    api.drape(path, terrain)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    objects = bpy.data.objects
    assert api.grade(objects["House"], objects["Terrain"]).counts == {"unchanged": 1}
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_apply=True)
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    objects = bpy.data.objects
    assert len(objects) == 3
    assert_lies_under(facing(objects["House"], -1), objects["Terrain"])
    over = gaps(world_triangles(objects["Path"]), world_triangles(objects["Terrain"]))
    assert over == approx((0.01, 0.01), abs=2e-3)


def test_bad_input_gets_a_sentence_and_changes_nothing(tmp_path):
    terrain, home = hillside(), house((0, 0, 9))
    report = api.grade([link("Empty"), terrain, house((500, 0, 0), "Far")], terrain)
    for item, cause in zip(report.items, ["no faces", "terrain", "no ground"], strict=True):
        assert cause in item.reason
    assert not terrain.modifiers
    with pytest.raises(api.TerrainSnapError, match="bank"):
        api.grade(home, terrain, bank=90)
    bpy.data.libraries.write(str(tmp_path / "land.blend"), {terrain})
    with bpy.data.libraries.load(str(tmp_path / "land.blend"), link=True) as (_, loaded):
        loaded.objects = ["Terrain"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    with pytest.raises(api.TerrainSnapError, match="linked"):
        api.grade(home, loaded.objects[0], balance=True)
    assert home.location.z == 9
