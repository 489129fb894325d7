"""What carries a prop and what does not, in Snap and in Check."""

import math
from itertools import pairwise

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.kit import kit_prop
from support.scenes import box, grid_object, hills, link, mesh_data, new_collection
from terrain_snap import api
from terrain_snap.core.seating import solver

MODES = [{}, {"contact": "sink"}, {"align": 1}]
SEEDS = st.integers(0, 2**32 - 1)


def flat(height=0.0):
    return grid_object(height=lambda x, y: height, samples=(5, 5))


def block(low, high):
    return box("Block", (0, 0, 0), low=low, high=high)


def crate(location, side=1.0, heading=0.0):
    made = box("Crate", location, low=(-side / 2, -side / 2, 0), high=(side / 2, side / 2, side))
    made.rotation_euler.z = heading
    return made


def profile(*points):
    """One sheet, from a line of (x, z) drawn out along Y."""
    count = len(points)
    faces = [(k, k + 1, count + k + 1, count + k) for k in range(count - 1)]
    return link(
        "Profile", mesh_data("Profile", [(x, y, z) for y in (-8, 8) for x, z in points], faces)
    )


def cliff():
    return profile((-8, 0), (0, 0), (0.2, 15), (8, 15))


def heights(*props):
    bpy.context.view_layer.update()
    return [prop.matrix_world.translation.z for prop in props]


def statuses(report):
    return [item.status for item in report.items]


def assert_stand(props, terrain, **options):
    assert set(statuses(api.check(props, terrain, **options))) == {"ok"}
    assert api.snap(props, terrain, **options).counts == {"unchanged": len(props)}


@pytest.mark.parametrize("options", [*MODES, {"layer": "bottom"}, {"layer": "top"}], ids=str)
@pytest.mark.parametrize("wall_height", [0.2, 4])
def test_a_wall_or_a_kerb_at_the_rim_carries_nothing(options, wall_height):
    terrain = [flat(), block((0, -9, 0), (2, 9, wall_height))]
    crates = [crate((overlap - 0.5, 20 * overlap, 0)) for overlap in (0, 0.03, 0.1, 0.2)]
    assert_stand(crates, terrain, **options)
    for each in crates:
        each.location.z = 7
    api.snap(crates, terrain, **options)
    assert heights(*crates) == pytest.approx([0] * 4, abs=1e-5)


@pytest.mark.parametrize("options", MODES, ids=str)
def test_a_prop_may_clip_the_foot_of_a_cliff_or_jut_over_its_brink(options):
    assert_stand(
        [crate((-0.35, 0, 0)), crate((0.55, 3, 15)), crate((0.5, -3, 15), 1, 0.6)],
        cliff(),
        **options,
    )


@pytest.mark.parametrize("options", MODES, ids=str)
def test_a_balcony_holds_at_its_edge_whatever_is_above_and_below(options):
    hall = [flat(), block((-9, -9, 4.7), (0, 9, 5)), block((-15, -15, 11), (15, 15, 11.4))]
    assert_stand([crate((-0.25, k - 6, 5), 1, 0.5 * k) for k in range(12)], hall, **options)


def test_a_prop_on_a_stair_is_neither_sunk_nor_tilted_into_the_next():
    stairs = [block((k, -3, -1), (k + 1, 3, 0.1 * k)) for k in range(5)]
    for options in MODES:
        assert_stand([crate((2.4, 0, 0.2)), crate((2.6, 2, 0.2))], stairs, **options)


def test_a_house_sinks_to_the_ground_beside_a_road():
    house = box(location=(0, 0, 5), low=(-4, -4, 0), high=(4, 4, 3))
    api.snap(house, [flat(), block((-9, -9, -1), (2, 9, 0.05))], contact="sink")
    assert heights(house) == pytest.approx([0], abs=1e-5)


def test_a_plank_is_carried_by_its_two_ends():
    banks = [flat(-6), block((-9, -4, -7), (-1.7, 4, 0)), block((1.7, -4, -7), (9, 4, 0))]
    plank = box(location=(0, 0, 3), low=(-2, -0.4, 0), high=(2, 0.4, 0.1))
    api.snap(plank, banks)
    assert heights(plank) == pytest.approx([0], abs=1e-5)
    assert_stand([plank], banks)


def test_a_small_thing_stays_on_a_low_shelf_and_a_crate_climbs_a_road():
    shelves = [flat(), block((-1, -1, 0.37), (1, 1, 0.4)), block((-1, -1, 0.62), (1, 1, 0.65))]
    assert_stand([crate((0, 0, 0.4), 0.12)], shelves)
    on_the_verge = crate((5, 0, 0))
    terrain = [flat(), grid_object("Road", lambda x, y: 0.2, (3, 30), (2, 2), location=(6.3, 0, 0))]
    assert statuses(api.check(on_the_verge, terrain)) == ["buried"]
    api.snap(on_the_verge, terrain)
    assert heights(on_the_verge) == pytest.approx([0.2], abs=1e-5)


@pytest.mark.parametrize("start", [0, 9])
@pytest.mark.parametrize(("cell", "expected"), [(0.25, 1.5), (0.04, 0)])
def test_a_steep_peak_carries_a_floor_and_a_spike_does_not(start, cell, expected):
    relief = np.zeros((129, 129))
    relief[66, 63] = 1.5
    terrain = grid_object(height=relief, size=(128 * cell,) * 2, samples=(129, 129))
    floor = box(location=(0, 0, start), low=(-2, -2, 0), high=(2, 2, 3))
    api.snap(floor, terrain)
    assert heights(floor) == pytest.approx([expected], abs=1e-5)
    assert api.check(floor, terrain, tolerance=1e-3).ok


def test_check_names_a_prop_that_hangs_by_its_crown_or_is_sunk_down_a_cliff():
    terrain, trunk = cliff(), box("Trunk", (-1.5, 0, 11), low=(-0.2, -0.2, 0), high=(0.2, 0.2, 4))
    box("Crown", (0, 0, 4), low=(-2.5, -2.5, 0), high=(2.5, 2.5, 2)).parent = trunk
    perched, sunk = crate((-0.25, 4, 15)), crate((0.55, -4, 9))
    found = (
        api.check([trunk, perched], terrain).items + api.check(sunk, terrain, contact="sink").items
    )
    assert [(item.status, item.distance) for item in found] == [
        ("floating", pytest.approx(11)),
        ("floating", pytest.approx(15)),
        ("buried", pytest.approx(6)),
    ]
    api.snap([trunk, perched, sunk], terrain)
    assert heights(trunk, perched, sunk) == pytest.approx([0, 0, 15], abs=1e-5)


def test_real_trees_stand_on_their_trunks_and_not_on_each_other(data):
    pine = kit_prop(data, "tree_pine_yellow_large", (0, 0, 30))
    api.snap(pine, grid_object(height=lambda x, y: 1.7 * y))
    assert 0.5 < pine.location.z < 1.6
    dead = kit_prop(data, "tree_dead_large", (0, 0, 0))
    saplings = [kit_prop(data, "tree_pine_orange_small", (0.1 * k, 0.05, 9)) for k in range(-3, 4)]
    ground = flat()
    for sapling in saplings:
        api.snap([dead, sapling], ground, stack=True, contact="sink")
    assert max(heights(*saplings)) < 1


def test_a_bevel_around_a_flat_bottom_is_not_sunk(data):
    assert_stand([kit_prop(data, "gravestone", (0, 0, 0))], flat(), contact="sink")


@pytest.mark.parametrize("slope", [0, 0.25])
def test_a_row_of_crates_is_no_stack(slope):
    ground, row = grid_object(height=lambda x, y: slope * x), [crate((k, 0, 6)) for k in range(7)]
    api.snap(row, ground, stack=True)
    assert heights(*row) == pytest.approx([slope * (k + 0.5) for k in range(7)], abs=1e-5)
    assert_stand(row, ground, stack=True)


def test_a_tall_column_stands_and_a_crate_that_is_pulled_out_is_found():
    ground, column = flat(), [crate((0, 0, 3 + 1.5 * k)) for k in range(24)]
    api.snap(column, ground, stack=True)
    assert heights(*column) == pytest.approx(range(24), abs=1e-4)
    assert api.check(column, ground, stack=True).ok
    (item,) = api.check(column[:17] + column[20:], ground, stack=True).problems
    assert (item.name, item.distance) == (column[20].name, pytest.approx(3, abs=1e-4))


@pytest.mark.parametrize("height", [lambda x, y: 0, hills])
def test_a_loose_pile_settles_in_one_snap(height):
    rng = np.random.default_rng(0)
    places = rng.uniform((-1.5, -1.5, 10), (1.5, 1.5, 30), (70, 3))
    ground, pile = grid_object(height=height), [crate(at, 1, rng.uniform(0, 6)) for at in places]
    assert api.snap(pile, ground, stack=True).counts == {"moved": len(pile)}
    assert_stand(pile, ground, stack=True)
    # Each is on the ground or exactly on one that it overlaps, and no two are in one place.
    origins = np.array([each.location for each in pile])
    apart = origins[:, None] - origins
    sideways = np.linalg.norm(apart[..., :2], axis=2)
    on_another = ((abs(apart[..., 2] - 1) < 1e-4) & (sideways < 2**0.5)).any(1)
    assert api.check([pile[row] for row in np.flatnonzero(~on_another)], ground).ok
    assert np.count_nonzero((sideways < 0.3) & (abs(apart[..., 2]) < 0.5)) == len(pile)


@pytest.mark.parametrize("start", [2.5, 2.9, 2.35])
@pytest.mark.parametrize("under", ["posts", "walls"])
def test_a_roof_stands_on_thin_posts_or_walls(under, start):
    corners = [(x, y, x + 0.1, y + 0.1) for x in (-1.7, 1.6) for y in (-1.2, 1.1)]
    sides = [(x, -1.2, x + 0.1, 1.2) for x in (-1.7, 1.6)]
    level = [flat()] + [
        block((west, south, 0), (east, north, 2.5))
        for west, south, east, north in (corners if under == "posts" else sides)
    ]
    roof = box("Roof", (0, 0, start), low=(-2, -1.5, 0), high=(2, 1.5, 0.2))
    assert api.check(roof, level).items[0].distance == pytest.approx(abs(start - 2.5), abs=1e-5)
    api.snap(roof, level)
    assert heights(roof) == pytest.approx([2.5], abs=1e-5)


@pytest.mark.parametrize("depth", np.linspace(0.4, 0.8, 21))
def test_a_crate_in_a_wall_goes_on_top_only_if_check_calls_it_buried(depth):
    level, prop = profile((-8, 0), (0, 0), (0, 4), (8, 4)), crate((depth - 0.5, 0, 0))
    is_ok = api.check(prop, level).ok
    report = api.snap(prop, level)
    assert is_ok == (report.counts == {"unchanged": 1})
    assert bool(report.warnings) == (prop.location.z > 0)


def test_a_fall_from_a_brink_is_a_change_of_floor():
    level, prop = profile((-8, 0), (0, 0), (0, 4), (8, 4)), crate((-0.4, 0, 4))
    assert api.snap(prop, level).warnings == ["1 prop changed floor: Crate."]
    assert heights(prop) == [0]


@pytest.mark.parametrize(("top", "seat"), [(0.3, 0), (6, 5.1)])
def test_a_table_astride_a_block_sinks_onto_its_legs_if_they_reach_the_floor(top, seat):
    table = box("Table", (0, 0, top - 0.25), low=(-1, -1, 0.9), high=(1, 1, 1))
    for x, y in ((-1, -1), (-1, 0.9), (0.9, -1), (0.9, 0.9)):
        box("Leg", (0, 0, 0), low=(x, y, 0), high=(x + 0.1, y + 0.1, 0.9)).parent = table
    level = [flat(), block((-0.7, -0.7, 0), (0.7, 0.7, top))]
    assert api.snap(table, level, contact="sink").counts == {"moved": 1}
    assert heights(table) == pytest.approx([seat], abs=1e-5)
    assert_stand([table], level, contact="sink")


def test_snap_leaves_a_prop_that_the_solver_would_seat_wrongly(monkeypatch):
    choose = solver.choose_floors

    def the_top_at_its_rim(site, footings):
        return choose(site, footings._replace(centre=footings.centre + np.array([0.45, 0, 50])))

    monkeypatch.setattr(solver, "choose_floors", the_top_at_its_rim)
    terrain, prop = [flat(), block((0.4, -9, 0), (2, 9, 4))], crate((0, 0, 0.3))
    (item,) = api.snap(prop, terrain).items
    assert (item.status, "floating" in item.reason) == ("skipped", True)
    assert prop.location.z == pytest.approx(0.3)
    assert api.check(prop, terrain).items[0].distance == pytest.approx(0.3)


def test_props_that_are_dragged_along_are_seated_again():
    ground, chain = flat(), [crate((0, 0, 5)), crate((3, 0, 0)), crate((6, 0, 0)), crate((9, 0, 2))]
    bpy.context.view_layer.update()
    for leader, follower in pairwise(chain):
        tie = follower.constraints.new("CHILD_OF")
        tie.target, tie.set_inverse_pending = leader, False
        tie.inverse_matrix = leader.matrix_world.inverted()
    assert api.snap(chain[::-1], ground).ok
    assert heights(*chain) == pytest.approx([0] * 4, abs=1e-5)
    chain[0].location.z = 5
    chain[1].location.z -= 5
    chain[1].lock_location[2] = True
    (item,) = api.snap(chain, ground).problems
    assert (item.name, "locked" in item.reason) == (chain[1].name, True)


def test_a_collision_shape_at_the_root_is_no_part_of_the_shape():
    collider, body = crate((0, 0, 4), 2), crate((0, 0, 0.3))
    body.parent, collider.hide_render = collider, True
    api.snap(collider, flat())
    assert heights(body) == pytest.approx([0], abs=1e-5)


def test_max_move_leaves_a_far_prop_with_the_distance():
    near, far, ruled = crate((0, 0, 1)), crate((3, 0, 9)), crate((6, 0, 9))
    api.set_rule(ruled, max_move=10)
    report = api.snap([near, far, ruled], flat(), max_move=2)
    assert statuses(report) == ["moved", "skipped", "moved"]
    assert ("9.000" in report.items[1].reason, far.location.z) == (True, 9)


def test_slope_and_gap_are_problems_only_when_asked_for():
    terrain = profile((-8, 0), (0, 0), (8, 8 * math.tan(math.radians(40))))
    props = [crate((-4, 0, 9)), crate((4, 0, 9))]
    report = api.snap(props, terrain, max_slope=30, max_gap=0.5)
    assert report.ok
    assert [props[1].name in each for each in report.warnings] == [True, True]
    assert api.check(props, terrain).ok
    steep = api.check(props, terrain, max_slope=30)
    assert (statuses(steep), "40.0°" in steep.items[1].reason) == (["ok", "steep"], True)
    gaping = api.check(props, terrain, max_gap=0.5)
    assert (statuses(gaping), "0.839" in gaping.items[1].reason) == (["ok", "gap"], True)
    assert api.check(props, terrain, max_slope=41, max_gap=0.85).ok
    assert statuses(api.check(crate((0.5, 0, 15)), cliff(), max_gap=1)) == ["ok"]
    ledge = [flat(), block((0, -9, 0), (9, 9, 3))]
    assert statuses(api.check(crate((0.3, 0, 3)), ledge, max_gap=1)) == ["gap"]


def test_what_is_ignored_is_out_of_everything():
    birds, ground = new_collection("Birds"), flat()
    bird, water, prop = box("Bird", (0, 0, 9), birds), flat(2), crate((3, 0, 9))
    for holder in (birds, water):
        api.set_rule(holder, ignore=True)
    for run in (api.check, api.snap, api.pin):
        assert [item.name for item in run([bird, prop], [ground, water]).items] == [prop.name]
    assert heights(bird, prop) == pytest.approx([9, 0])


def test_a_change_of_floor_is_warned_of():
    terrain = [flat(), block((-3, -9, 3.6), (3, 9, 4))]
    under, falling = crate((0, 0, 0)), crate((0, 3, 9))
    (warning,) = api.snap([under, falling], terrain, layer="top").warnings
    assert warning == f"1 prop changed floor: {under.name}."


def random_level(rng, unit=1.0):
    """Hills with slabs on them, and crates all about. Lengths are in `unit`s to the metre."""
    bpy.data.batch_remove(list(bpy.data.objects))
    terrain = [grid_object(height=hills, samples=(21, 21))]
    for corner in rng.uniform((-12, -12, -1), (8, 8, 4), (4, 3)):
        terrain.append(block(corner, corner + rng.uniform((2, 2, 0.05), (8, 8, 2))))
    places = rng.uniform((-12, -12, -4), (12, 12, 8), (20, 3))
    props = [crate(at, rng.uniform(0.1, 2), rng.uniform(0, 6)) for at in places]
    for obj in terrain + props:
        obj.location *= unit
        obj.scale *= unit
    return terrain, props


@given(seed=SEEDS, options=st.sampled_from([*MODES, {"contact": "origin"}]))
def test_a_roof_a_basement_or_a_far_wall_moves_no_prop_that_stands(seed, options):
    terrain, props = random_level(np.random.default_rng(seed))
    first = api.snap(props, terrain, **options)
    standing = [prop for prop, item in zip(props, first.items, strict=True) if not item.reason]
    assert len(standing) >= 18
    terrain += [block((-30, -30, 14), (30, 30, 15)), flat(-14), block((17, -20, -9), (18, 20, 30))]
    assert_stand(standing, terrain, **options)


@given(seed=SEEDS, options=st.sampled_from([*MODES, {"contact": "origin"}, {"stack": True}]))
def test_a_change_of_units_changes_no_seat(seed, options):
    seats = []
    for unit in (1, 100):
        bpy.context.scene.unit_settings.scale_length = 1 / unit
        terrain, props = random_level(np.random.default_rng(seed), unit)
        api.snap(props, terrain, **options)
        seats.append(np.array([prop.matrix_world for prop in props])[:, :3] / unit)
    np.testing.assert_allclose(*seats, atol=3e-3)
