"""Poses that could exist, by a judge that shares no code with the solver."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support.kit import kit_prop
from support.resting import moves_made, poses_of
from support.scatter import instance_vertices, scatter_on
from support.scenes import hills, link
from support.things import ball, block, heights, incline, land, room, sheet, statuses, tilt
from terrain_snap import api


def settle(props, terrain, **options):
    return api.snap(props, terrain, contact="settle", **{"stack": True} | options)


def check(props, terrain, **options):
    return api.check(props, terrain, contact="settle", **{"stack": True} | options)


def assert_at_rest(props, terrain, **options):
    for pose in poses_of(props):
        assert pose.is_stable and pose.penetration <= 0.001 and pose.gap <= 0.002
    assert check(props, terrain, **options).ok
    assert settle(props, terrain, **options).counts == {"unchanged": len(props)}


def test_the_judge_can_fail():
    land(), block((0, 0, 0), 2, 2, 1)
    high, deep, tipping = block((5, 0, 0.1)), block((9, 0, -0.1)), block((1.1, 0, 1), 0.5)
    assert [pose.is_stable for pose in poses_of([high, deep, tipping])] == [False] * 3


@pytest.mark.parametrize("start", [3, -0.4, -5])
def test_a_crate_lies_flat_on_a_slope_near_where_it_was_put(start):
    ground, crate = incline(15), block((0, 0, start))
    settle(crate, ground)
    assert tilt(crate) == approx(15, abs=0.2) and crate.location.xy.length < 0.3
    assert_at_rest([crate], ground)


def test_a_plank_tips_off_a_block():
    ground, things = land(), [block((0, 0, 0), 0.6), block((1, 0, 2), 4, 0.4, 0.06)]
    settle(things, ground)
    assert tilt(things[1]) > 5
    assert_at_rest(things, ground)


@pytest.mark.parametrize(("past", "status"), [(-0.1, "ok"), (0.1, "unstable")])
def test_a_plate_at_the_edge_of_a_table(past, status):
    ground, table, plate = (
        land(),
        block((0, 0, 0), 2, 2, 1),
        block((1 + past, 0, 1), 0.5, 0.5, 0.04),
    )
    assert statuses(check(plate, ground, supports=table)) == [status]
    settle(plate, ground, supports=table)
    assert (heights(plate)[0] > 0.99) == (status == "ok")
    assert_at_rest([plate], ground, supports=table)


@pytest.mark.parametrize("size", [1, 0.3])
def test_crates_that_start_in_each_other_are_named_and_parted(size):
    ground, crates = land(), [block((0, 0, 0)), block((0.76 * size, 0.1, 0), size)]
    assert statuses(check(crates, ground)) == ["ok", "intersecting"]
    assert check(crates, ground, stack=False).ok
    settle(crates, ground)
    assert crates[0].location.length == 0
    assert_at_rest(crates, ground)


def test_check_allows_a_gap_within_the_tolerance():
    ground, crates = land(), [block((0, 0, 0.02)), block((5, 0, 0.2))]
    assert statuses(check(crates, ground)) == ["ok", "floating"]


def test_each_storey_keeps_its_own_props_and_a_wall_pushes_one_out():
    shell = room()
    crates = [block((0, 0, 1), 0.5), block((0, 0, 4), 0.5), block((2.85, 2, 0), 0.5)]
    settle(crates, shell)
    assert heights(*crates) == approx([0, 2.8, 0], abs=0.002)
    assert_at_rest(crates, shell)


@pytest.mark.parametrize(("make", "degrees"), [(ball, 25), (block, 55)])
def test_what_would_run_away_stays_on_the_ground_with_a_warning(make, degrees):
    ground, prop = incline(degrees), make((0, 0, 2))
    assert "would roll or slide away" in settle(prop, ground).warnings[0]
    assert prop.location.xy.length < 1 and poses_of([prop])[0].gap <= 0.002
    assert statuses(settle(prop, ground)) == ["unchanged"]


def test_a_post_topples_and_is_named_but_auto_plants_it():
    ground, post, other = (
        incline(30),
        block((0, 0, 3), 0.5, 0.5, 0.75),
        block((9, 0, 3), 0.2, 0.2, 0.9),
    )
    post.scale.z = 1.05
    assert "1 prop toppled" in settle(other, ground).warnings[0]
    steep = incline(40)
    steep.location.x = post.location.x = 100
    assert api.snap(post, steep, contact="auto").warnings == [] and tilt(post) == 0


def test_a_hierarchy_settles_as_one_and_under_a_stretched_parent_only_drops():
    ground, parent = incline(20), link("Parent")
    table, top = block((0, 0, 4), 1, 1, 0.4), block((0, 0, 0.4), 1.2, 1.2, 0.1)
    top.parent = table
    child = block((9, 0, 4))
    child.parent, parent.scale = parent, (1, 2, 1)
    report = settle([table, child], ground)
    assert [tilt(table), tilt(top), tilt(child)] == approx([20, 20, 0], abs=0.2)
    assert "cannot tip" in report.warnings[0]


def test_instances_settle():
    ground, assets = incline(15), bpy.data.collections.new("Assets")
    assets.objects.link(crate := block((0, 0, 0), 1, 1, 0.5))
    bpy.context.scene.collection.objects.unlink(crate)
    scatter_on(field := sheet((0, 0, 9), 10), assets, density=0.02, keep_ground=False)
    assert settle(field, ground, grouping="instances", stack=False).counts["moved"] > 3
    for points in instance_vertices(field):
        gaps = points[:, 2] - points[:, 1] * np.tan(np.radians(15))
        assert np.sort(gaps)[:4] == approx([0] * 4, abs=0.002)


def test_a_heap_of_concave_props_is_stable_and_repeatable(data):
    def heap():
        bpy.ops.wm.read_homefile(use_empty=True)
        random, ground = np.random.default_rng(4), land(lambda x, y: hills(x, y) / 6)
        names = ["bone_A", "skull", "bone_C", "candle_triple"] * 3
        props = [
            kit_prop(data, name, (*random.uniform(-0.6, 0.6, 2), 2 + 0.3 * k))
            for k, name in enumerate(names)
        ]
        for prop in props:
            prop.rotation_euler = random.uniform(0, 6, 3)
        settle(props, ground)
        return ground, props

    first = np.array([prop.matrix_world for prop in heap()[1]])
    ground, props = heap()
    assert np.array_equal(first, [prop.matrix_world for prop in props])
    poses = poses_of(props)
    assert (
        max(pose.penetration for pose in poses) <= 0.001
        and max(pose.gap for pose in poses) <= 0.002
    )
    assert sum(pose.is_stable for pose in poses) >= 11
    assert max(moves_made(props, lambda: settle(props, ground)).values()) == 0


def test_with_stack_and_align_no_crate_ends_in_another():
    ground, crates = (
        incline(35),
        [block((0, 0, 2), 0.9), block((0.55, 0, 4), 0.6), block((0, 0, 6), 0.5)],
    )
    assert api.snap(crates, ground, stack=True, align=1).ok
    assert max(pose.penetration for pose in poses_of(crates)) <= 0.02
    assert api.check(crates, ground, stack=True, align=1).ok


@pytest.mark.parametrize("contact", ["rest", "settle", "auto"])
def test_nothing_stacks_on_a_prop_that_was_too_far_from_its_seat(contact):
    ground, high, over, on = (
        land(),
        block((0, 0, 5), 2),
        block((0.5, 0, 9), 0.5),
        block((-0.5, 0, 7), 0.5),
    )
    api.set_rule(high, max_move=1)
    report = api.snap([high, over, on], ground, contact=contact, stack=True)
    assert statuses(report)[:2] == ["skipped", "moved"]
    assert heights(high, over, on) == approx([5, 0, 0 if contact == "settle" else 7], abs=0.002)
