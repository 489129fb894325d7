"""Auto: what is held stays, and the rest is placed."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from support.levels import joined_to, open_level
from support.resting import moves_made, poses_of, touching
from support.scatter import instance_vertices, scatter_on
from support.scenes import grid_object, hills, link, mesh_data, new_collection
from support.things import ball, block, heights, incline, land, pine, room, sheet, statuses, tilt
from terrain_snap import api
from terrain_snap.core.report import headline
from terrain_snap.core.seating.contact.search import ContactSearch


def auto(objects, terrain=None, **options):
    return api.snap(objects, terrain, contact="auto", **options)


def check(objects, terrain=None):
    return api.check(objects, terrain, contact="auto")


def test_each_thing_that_stays_is_told_what_holds_it():
    shell = room()
    things = {
        "it is on a wall": block((2.9, 2, 1.4), 0.03, 0.8, 0.6),
        "it hangs from a ceiling": block((0, 0, 2.2), 0.5, 0.5, 0.4),
        "it stands": block((0, 2, 0), 0.5),
        "it is sunk": block((0, -2, -0.1), 0.5),
    }
    for report in (check(things.values(), shell), auto(things.values(), shell)):
        assert [item.reason for item in report.items] == list(things)
    assert headline(report, 1) == "0 placed; 4 stay: 1 is on a wall, 1 hangs, 1 stands, 1 is sunk"


def test_a_book_lands_on_a_wall_shelf_that_is_not_selected():
    room(), block((2.8, 0, 1.5), 0.4, 1, 0.05)
    book = block((2.7, 0, 1.9), 0.15, 0.2, 0.03)
    assert check(book).items[0].distance == approx(0.35, abs=1e-4)
    auto(book)
    assert heights(book) == approx([1.55], abs=0.002)


def test_a_sofa_that_floats_against_a_wall_comes_down_and_a_cupboard_stays():
    shell = room()
    sofa, cupboard = block((2.55, -1.5, 0.3), 0.9, 2, 0.8), block((2.8, 1.5, 1.4), 0.4, 1, 0.7)
    auto([sofa, cupboard], shell)
    assert heights(sofa, cupboard) == approx([0, 1.4], abs=0.002)


def test_a_small_gap_is_closed_but_a_decal_keeps_its_lift():
    ground = land()
    table, cup, decal = block((0, 0, 0.03)), block((0, 0, 1.03), 0.1), sheet((5, 0, 0.01), 1)
    assert check([table, cup, decal], ground).ok
    auto([table, cup, decal], ground)
    assert heights(table, cup, decal) == approx([0, 1, 0.01], abs=1e-4)


def test_gaps_that_add_up_past_the_tolerance_are_a_finding():
    crates = [block((0, 0, 0.03 + 1.03 * k)) for k in range(2)]
    ground = land()
    assert statuses(check(crates, ground)) == ["ok", "floating"]
    auto(crates, ground)
    assert heights(*crates) == approx([0, 1], abs=0.002)


def test_a_house_brings_its_sign_and_its_chimney_down():
    things = [
        block((0, 0, 3), 6, 6, 4),
        block((0, -3.05, 5.5), 1, 0.1, 0.5),
        block((1, 1, 6.5), 0.6, 0.6, 1.5),
    ]
    ground = land()
    assert statuses(check(things, ground)) == ["floating"] * 3
    auto(things, ground)
    assert heights(*things) == approx([0, 2.5, 3.5], abs=0.002)


def test_a_house_of_modules_comes_down_whole():
    ground = land()
    parts = [block((0, 0, 1), 8, 6, 0.2), block((0, 0, 4), 8.6, 6.6, 0.2)]
    parts += [block((side * 3.95, 0, 1.2), 0.1, 6, 2.8) for side in (-1, 1)]
    parts += [block((0, side * 2.95, 1.2), 7.8, 0.1, 2.8) for side in (-1, 1)]
    auto(parts, ground)
    assert heights(*parts) == approx([0, 3, 0.2, 0.2, 0.2, 0.2], abs=0.002)


def test_on_an_upper_floor_a_sofa_comes_down_and_a_hood_stays_over_its_counter():
    ground = land()
    block((0, 0, 0), 8, 6, 3), block((0, 2.95, 3), 8, 0.1, 2.8)
    sofa = block((0, 2.44, 3.7), 2, 0.9, 0.8)
    block((-2.5, 1.6, 3), 2.6, 2.6, 0.9)
    hood = block((-2.5, 2.65, 4.5), 0.8, 0.5, 0.5)
    auto([sofa, hood], ground)
    assert heights(sofa, hood) == approx([3, 4.5], abs=0.002)


def test_piles_under_a_deck_are_not_buried_but_a_bare_post_is():
    ground = land()
    piles = [block((x, y, -1.5), 0.2, 0.2, 2.6) for x in (-1, 1) for y in (-1, 1)]
    deck, post = block((0, 0, 1.1), 2.6, 2.6, 0.1), block((6, 0, -1.5), 0.2, 0.2, 2.6)
    assert statuses(auto([*piles, deck, post], ground)) == ["unchanged"] * 5 + ["moved"]


def test_a_bridge_lands_on_its_banks_and_a_raft_on_the_water():
    ground = grid_object(height=lambda x, y: -2 + np.minimum(3, abs(x) * 0.5))
    sheet((0, 0, 0), 10)
    bridge, raft = block((0, 2, 2), 17, 2, 0.2), block((0, -2, 2), 2, 2, 0.2)
    auto([bridge, raft], ground)
    assert heights(bridge, raft) == approx([1, 0], abs=0.002)


def test_a_crate_under_the_floor_of_a_cave_comes_up():
    floor, roof = land(), land()
    roof.location.z = 4
    roof.data.flip_normals()
    crate = block((0, 0, -1), 0.5)
    auto(crate, [floor, roof])
    assert heights(crate) == approx([0], abs=0.002)


def test_a_rock_that_is_set_into_a_tunnel_is_not_buried():
    land()
    tunnel, rock = block((0, 0, -9), 30, 30, 3), block((0, 0, -9.5), 1)
    tunnel.data.flip_normals()
    assert statuses(auto(rock)) == ["unchanged"]


@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_crate_that_may_not_turn_is_planted(is_keyed):
    ground, crate = grid_object(height=lambda x, y: 0.25 * x), block((0, 0, 2), 0.6)
    if is_keyed:
        crate.keyframe_insert("rotation_euler")
    else:
        crate.lock_rotation[1] = True
    assert statuses(auto(crate, ground)) == ["moved"]
    assert heights(crate) == approx([-0.075], abs=0.002)
    assert tilt(crate) == approx(0, abs=1e-3)


def test_without_keep_held_a_picture_drops_and_a_crate_that_stands_stays():
    picture, crate = block((2.96, 2, 1.4), 0.03, 0.8, 0.6), block((0, 0, 0))
    assert statuses(auto([picture, crate], room(), keep_held=False)) == ["moved", "unchanged"]
    assert heights(picture) == approx([0], abs=0.002)


def test_a_house_on_one_edge_has_a_gap_and_is_planted():
    ground, house = incline(12), block((0, 0, 5), 8, 8, 5)
    api.snap(house, ground)
    assert statuses(check(house, ground)) == ["gap"]
    auto(house, ground)
    assert heights(house) == approx([-4 * np.tan(np.radians(12))], abs=0.002)
    assert tilt(house) == 0 and check(house, ground).ok


@pytest.mark.parametrize("start", [4, -2, -9])
def test_a_tree_is_planted_to_its_origin_from_the_air_or_from_under_the_ground(start):
    ground, tree = land(), pine((0, 0, start), stub=0.3)
    assert statuses(check(tree, ground)) == ["floating" if start > 0 else "buried"]
    auto(tree, ground)
    assert heights(tree) == approx([0], abs=0.002)


def test_a_tree_does_not_sink_into_a_built_floor():
    deck, tree = block((0, 0, 0), 8, 8, 0.4), pine((0, 0, 4), stub=0.3)
    auto([deck, tree], land())
    assert heights(tree) == approx([0.7], abs=0.002)


def test_a_crown_holds_nothing_and_catches_nothing():
    things = [pine((0, 0, 0)), pine((1.4, 0, 1.5)), block((-0.9, 0, 7), 0.3)]
    auto(things, land())
    assert heights(*things) == approx([0, 0, 0], abs=0.002)


@pytest.mark.parametrize("is_picked", [True, False])
def test_a_crater_is_ground_all_the_way_up(is_picked):
    crater, crate = (
        land(lambda x, y: np.hypot(x, y) ** 1.5 / 12, 30, 31),
        block((9, 0, 12), 1, 1, 0.5),
    )
    assert (auto(crate, crater) if is_picked else auto([crater, crate])).ok
    assert poses_of([crate])[0].is_stable and check(crate, crater).ok


def lake():
    """An island with its top at 8, in a sea at 0, under a sky."""
    bpy.ops.mesh.primitive_uv_sphere_add(radius=150, location=(0, 0, 19))
    sky = bpy.context.object
    sky.data.flip_normals()
    return [land(lambda x, y: 8 - (x * x + y * y) / 60, 60, 31), sheet((0, 0, 0), 90), sky]


def test_the_ground_the_water_and_the_sky_are_told_apart_with_no_terrain():
    landscape = lake()
    boat, leaf = block((26, 0, -0.3), 2, 1, 0.8), block((0, 26, 3), 0.8, 0.8, 0.05)
    stone = block((0, -24, 5), 1, 1, 0.4)
    report = auto([*landscape, boat, leaf, stone])
    reasons = ["it is ground", "it is water", "it is the sky", "it lies on water"]
    assert [item.reason for item in report.items[:4]] == reasons
    assert heights(leaf) == approx([0], abs=1e-4) and heights(stone)[0] < -1


def test_a_yard_with_a_boulder_sunk_in_it_is_no_water():
    yard, boulder, crate = sheet((0, 0, 0), 20), ball((0, 0, -1), 2), block((8, 0, 4))
    boulder.data.transform(Matrix.Translation((0, 0, -2)))
    auto([yard, boulder, crate])
    assert heights(yard, boulder, crate) == approx([0, -1, 0], abs=0.002)


def test_a_sky_lifts_nothing_under_stack():
    island, _, sky = lake()
    crate = block((6, 0, 12))
    api.snap(crate, island)
    seat = heights(crate, sky)
    assert api.snap([sky, crate], island, stack=True).ok
    assert heights(crate, sky) == seat


def test_a_thing_over_nothing_is_missed_and_a_marker_is_left():
    things = [land(), block((50, 0, 0)), link("Marker", location=(0, 0, 3))]
    assert statuses(auto(things)) == ["unchanged", "missed", "unchanged"]
    assert heights(*things) == [0, 0, 3]


def test_a_fixed_thing_stays_carries_and_passes():
    ground, platform, crate = land(), block((0, 0, 3), 3, 3, 0.2), block((0, 0, 5))
    api.set_rule(platform, contact="fixed")
    api.snap([platform, crate], ground)
    assert heights(platform, crate) == approx([3, 3.2], abs=1e-4)
    assert api.check([platform, crate], ground).ok


def test_a_rule_wins_and_what_it_moves_takes_its_load_along():
    ground, table, cup = land(), block((0, 0, 0)), block((0, 0, 1), 0.1)
    api.set_rule(table, offset=0.5)
    auto([table, cup], ground)
    assert heights(table, cup) == approx([0.5, 1.5], abs=1e-4)
    assert check([table, cup], ground).ok


def test_an_option_that_auto_decides_is_not_ignored_in_silence():
    assert "offset counts only for" in auto(block((0, 0, 2)), land(), offset=1).warnings[0]


def test_a_folder_and_a_forest_are_no_single_props():
    ground, folder = land(hills, 80), link("Folder")
    crates = [block((-35 + 10 * k, 30, 9)) for k in range(8)]
    for crate in crates:
        crate.parent = folder
    assets = bpy.data.collections.new("Assets")
    assets.objects.link(tree := pine((0, 0, 0)))
    bpy.context.scene.collection.objects.unlink(tree)
    forest = sheet((0, 0, 2), 20)
    scatter_on(forest, assets, density=0.01, keep_ground=False)
    report = auto([ground, folder, *crates, forest])
    assert report.ok and len(report.items) > 15
    assert all(pose.gap <= 0.002 for pose in poses_of(crates))
    surface = api.surface(ground)
    for points in instance_vertices(forest):
        lowest = points[points[:, 2].argmin()]
        assert -1 < lowest[2] - surface.height(*lowest[:2]) < 0.05


def test_check_catches_a_fault_in_the_contact_search(monkeypatch):
    ground, crate = land(hills), block((0, 0, 9))
    true_lifts = ContactSearch.lifts
    monkeypatch.setattr(ContactSearch, "lifts", lambda search: true_lifts(search) + 0.3)
    api.snap(crate, ground)
    assert poses_of([crate])[0].gap > 0.1
    assert statuses(api.check(crate, ground)) == ["floating"]


def test_snap_leaves_what_check_passes_at_a_brink():
    shell, passed = [land(), block((-2.5, 0, 0), 5, 10, 2)], 0
    for past in np.arange(0.2, 0.3, 0.01):
        crate = block((past, 0, 2))
        if api.check(crate, shell).ok:
            passed += 1
            assert statuses(api.snap(crate, shell)) == ["unchanged"]
    assert 0 < passed < 10


def hamlet(change):
    """Where Auto puts things, in a scene that has gone through a `change`."""
    bpy.ops.wm.read_homefile(use_empty=True)
    things = [
        land(lambda x, y: hills(x, y) / 2),
        block((0, 0, 6), 6, 5, 4),
        block((0, -2.55, 8.5), 1, 0.1, 0.5),
        pine((9, 3, -3)),
        block((-9, 5, 5), 1.6, 1, 0.5),
        block((-9, 5, 7), 0.4, 0.3, 0.2),
    ]
    bpy.context.scene.unit_settings.scale_length = 1 / change.to_scale().x
    for obj in things:
        obj.matrix_basis = change @ obj.matrix_basis
    assert auto(things).ok and check(things).ok
    return np.array([change.inverted() @ obj.matrix_world for obj in things])


@pytest.mark.parametrize(
    "change",
    [Matrix.Scale(100, 4), Matrix.Rotation(0.7, 4, "Z"), Matrix.Translation((3000, -4000, 500))],
)
def test_the_result_is_the_same_in_centimetres_turned_and_far_away(change):
    assert hamlet(change) == approx(hamlet(Matrix()), abs=0.01)


@pytest.mark.parametrize("contact", ["auto", "settle"])
def test_things_with_no_volume_stop_nothing(contact):
    ground, crate = land(), block((0, 0, 3))
    wire = link("Wire", bpy.data.meshes.new("Wire"), (3, 0, 2))
    wire.data.from_pydata([(0, 0, 0), (1, 0, 0.2)], [(0, 1)], [])
    speck = link("Speck", mesh_data("Speck", np.zeros((3, 3)), [(0, 1, 2)]), (6, 0, 2))
    flattened, nothing = block((9, 0, 2)), block((12, 0, 2))
    flattened.scale.z, nothing.scale = 0, (0, 0, 0)
    things = [crate, wire, speck, flattened, nothing]
    api.snap(things, ground, contact=contact, stack=True)
    assert heights(crate, speck, flattened) == approx([0, 0, 0], abs=0.003)
    assert api.check(things, ground, contact=contact, stack=True).items[0].status == "ok"


def test_finished_levels_are_left_alone(data):
    harmed = total = 0
    for name in ("island", "meadow", "cave"):
        ground, props = open_level(data, name)
        level = ground + props
        joined = joined_to(ground, touching(level, 0.05))
        flagged = {item.name for item in check(level).problems}
        moves = moves_made(level, lambda level=level: auto(level))
        harmed += sum(moves[obj] > 0.05 or obj.name in flagged for obj in joined)
        total += len(joined)
        assert max(moves[obj] for obj in ground) == 0
        assert "moved" not in auto(level).counts
    assert harmed <= 0.03 * total


def test_one_press_dresses_a_room(data):
    shell, props = open_level(data, "room")
    fixtures = [
        obj for obj in props if obj.name.startswith(("shelf", "torch", "picture", "banner"))
    ]
    warnings = []
    moves = moves_made(fixtures, lambda: warnings.extend(auto(shell + props).warnings))
    assert max(moves.values()) == 0
    loose = [
        obj for obj in props if obj.name.startswith(("box", "barrel", "plate", "trunk", "couch"))
    ]
    assert np.mean([pose.is_stable for pose in poses_of(loose)]) >= 0.85
    # How the heap falls depends on numpy's rounding. What finds no rest on it must be named.
    restless = [item.name for item in check(shell + props).problems]
    assert len(restless) <= 1
    assert all(any(name in each and "slide away" in each for each in warnings) for name in restless)


def test_a_collection_of_plants_under_auto_sinks():
    ground, plants = incline(20), new_collection("Plants")
    api.set_rule(plants, contact="sink")
    plants.objects.link(bush := block((0, 0, 4)))
    auto([ground, bush])
    assert heights(bush) == approx([-0.5 * np.tan(np.radians(20))], abs=1e-4) and tilt(bush) == 0
