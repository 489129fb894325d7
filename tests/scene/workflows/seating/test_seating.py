import math

import bpy
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mathutils import Euler, Vector

from support.gaps import gap_range
from support.scenes import box, grid_object, hills, link, world_triangles
from terrain_snap import api


def ramp(degrees):
    return grid_object(height=lambda x, y: x * math.tan(math.radians(degrees)))


def tilt(obj, axis=2):
    return math.degrees(obj.matrix_world.col[axis].xyz.angle(Vector((0, 0, 1))))


def bridge():
    """Flat ground at 0, and a slab from 4 to 4.4 over x = -3..3."""
    return [
        grid_object(height=lambda x, y: 0),
        box("Deck", (0, 0, 4), low=(-3, -15, 0), high=(3, 15, 0.4)),
    ]


def tree(location):
    trunk = box("Tree", location, low=(-0.2, -0.2, 0), high=(0.2, 0.2, 3))
    box("Canopy", (0, 0, 0), low=(-2, -2, 2), high=(2, 2, 7)).parent = trunk
    return trunk


@pytest.mark.parametrize(("contact", "height"), [("rest", 0.5), ("origin", 0), ("sink", -0.5)])
@pytest.mark.parametrize("start", [30, -30])
def test_contact_modes_on_a_slope(contact, height, start):
    prop = box(location=(0, 0, start))
    report = api.snap(prop, ramp(45), contact=contact, offset=0.25)
    assert report.counts == {"moved": 1}
    assert prop.location[:] == pytest.approx((0, 0, height + 0.25), abs=1e-5)
    assert report.items[0].after == pytest.approx(prop.location[:], abs=1e-5)


@pytest.mark.parametrize(
    ("low", "high", "slope", "expected"),
    [
        ((4, -1, -0.15), (5, 1, 0.1), 45, -4),  # a doorstep that reaches lower than the floor
        ((-0.1, -0.1, -0.05), (0.1, 0.1, 1), 45, -4),  # one long post
        ((-3.8, -2.8, -0.25), (3.8, 2.8, 0), 0, 0.25),  # a plinth, which is the base
    ],
)
def test_the_base_is_what_carries_the_prop(low, high, slope, expected):
    house = box(low=(-4, -3, 0), high=(4, 3, 4))
    box("Part", (0, 0, 0), low=low, high=high).parent = house
    api.snap(house, ramp(slope), contact="sink")
    assert house.location.z == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("fill", ["TRIFAN", "NOTHING"])
def test_a_ragged_trunk_sinks_all_round(fill):
    bpy.ops.mesh.primitive_cylinder_add(vertices=12, radius=0.4, depth=6, end_fill_type=fill)
    trunk, rng = bpy.context.object, np.random.default_rng(5)
    rim = [vertex for vertex in trunk.data.vertices if vertex.co.z < 0]
    for vertex in rim:
        vertex.co.z += rng.uniform(-0.06, 0.06) if vertex.co.x > -0.39 else 0.12
    api.snap(trunk, ramp(45), contact="sink")
    gaps = [trunk.location.z + vertex.co.z - vertex.co.x for vertex in rim]
    assert max(gaps) == pytest.approx(0, abs=1e-5)


def test_a_floor_that_is_not_quite_level_is_still_the_base():
    house, terrain = box(low=(-20, -3, 0), high=(19, 3, 4)), ramp(10)
    house.data.transform(Euler((0, -0.02, 0)).to_matrix().to_4x4())
    api.snap(house, terrain, contact="sink")
    floor = world_triangles(house)[8:10]
    assert gap_range(floor, world_triangles(terrain))[1] == pytest.approx(0, abs=1e-4)


def test_a_canopy_is_not_the_base():
    trunk = tree((0, 0, 9))
    api.snap(trunk, ramp(45), contact="sink")
    assert trunk.location.z == pytest.approx(-0.2, abs=1e-5)


@pytest.mark.parametrize("fill", ["NGON", "NOTHING"])
@pytest.mark.parametrize("flipped", [False, True])
def test_sink_ignores_rings_and_steps_just_above_the_bottom(fill, flipped):
    bpy.ops.mesh.primitive_cylinder_add(radius=5, depth=10, end_fill_type=fill, location=(0, 0, 9))
    tower = bpy.context.object
    step = box("Step", (0, 0, -5), low=(4, -1, 0), high=(6, 1, 0.1))
    step.parent = tower
    if flipped:
        tower.data.flip_normals()
        step.data.flip_normals()
    api.snap(tower, ramp(0), contact="sink")
    assert tower.location.z == pytest.approx(5, abs=1e-5)


@pytest.mark.parametrize(
    ("slope", "options", "expected"),
    [
        (30, {"align": 1}, 30),
        (30, {"align": 0.5}, 15),
        (30, {"align": 1, "max_tilt": 10}, 10),
        (65, {"align": 1}, 65),
    ],
)
@pytest.mark.parametrize("imported", [False, True])
def test_align_keeps_heading_scale_and_upright_pose(slope, options, expected, imported):
    prop, terrain = box(), ramp(slope)
    prop.rotation_euler, prop.scale = (
        (math.pi / 2 * imported, 0, 0.7),
        (1, 2, -3 if imported else 3),
    )
    api.snap(prop, terrain, **options)
    assert tilt(prop, 1 if imported else 2) == pytest.approx(expected, abs=0.02)
    assert gap_range(world_triangles(prop), world_triangles(terrain))[0] == pytest.approx(
        0, abs=1e-4
    )
    assert api.snap(prop, terrain, **options).counts == {"unchanged": 1}
    api.snap(prop, terrain, align=1, max_tilt=0)
    assert prop.rotation_euler[:] == pytest.approx((math.pi / 2 * imported, 0, 0.7), abs=1e-4)
    assert prop.scale[:] == (1, 2, -3 if imported else 3)


def test_align_follows_the_whole_base_and_not_one_triangle():
    noise = np.random.default_rng(1).normal(size=(161, 161)) * 0.15
    terrain = grid_object(height=noise, samples=(161, 161))
    prop = box(location=(0.1, 0.05, 3), low=(-3, -3, 0), high=(3, 3, 1))
    assert api.surface(terrain).sample(0.1, 0.05).normal[2] < math.cos(math.radians(8))
    api.snap(prop, terrain, align=1)
    assert tilt(prop) < 1


def test_geometry_far_from_its_origin_is_tilted_on_its_spot():
    prop = box(location=(-100, 0, 0), low=(104, 0, 5), high=(106, 2, 6))
    api.snap(prop, ramp(30), align=1)
    assert world_triangles(prop).reshape(-1, 3).mean(0)[:2] == pytest.approx((5, 1), abs=0.1)
    assert tilt(prop) == pytest.approx(30, abs=0.02)


@pytest.mark.parametrize("contact", ["rest", "sink", "origin"])
@pytest.mark.parametrize(
    ("layer", "start", "expected"),
    [
        ("auto", 9, 4.4),
        ("auto", 4.2, 4.4),
        ("auto", 2, 0),
        ("auto", -5, 0),
        ("top", -5, 4.4),
        ("top", 0, 4.4),
        ("bottom", 9, 0),
    ],
)
def test_layers_at_a_bridge(contact, layer, start, expected):
    prop = box(location=(1, 0, start))
    api.snap(prop, bridge(), contact=contact, layer=layer)
    assert prop.location.z == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("x", [0, 3.5])
def test_a_tree_taller_than_the_bridge_stays_under_it(x):
    trunk = tree((x, 0, 0.3))
    api.snap(trunk, bridge())
    assert trunk.location.z == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(("contact", "x"), [("rest", 2.8), ("rest", 3.2), ("sink", 2.8)])
def test_a_prop_partly_over_the_deck_lands_on_it(contact, x):
    prop = box(location=(x, 0, 9))
    api.snap(prop, bridge(), contact=contact)
    assert prop.location.z == pytest.approx(4.4, abs=1e-5)


@pytest.mark.parametrize(("low", "high"), [(0.04, 0.05), (-1, 3)])
def test_a_prop_rises_through_a_road_and_out_of_a_boulder(low, high):
    terrain = [ramp(0), box("Cover", (0, 0, 0), low=(-3, -3, low), high=(3, 3, high))]
    prop = box(location=(0, 0, -9))
    api.snap(prop, terrain)
    assert prop.location.z == pytest.approx(high, abs=1e-5)


def test_a_prop_rises_out_of_a_boulder_that_was_joined_to_the_ground():
    ground, boulder = ramp(0), box("Boulder", (0, 0, 0), low=(-3, -3, -1), high=(3, 3, 3))
    with bpy.context.temp_override(
        active_object=ground, selected_editable_objects=[ground, boulder]
    ):
        bpy.ops.object.join()
    prop = box(location=(0.3, 0.1, -9))
    api.snap(prop, ground)
    assert prop.location.z == pytest.approx(3, abs=1e-5)


@pytest.mark.parametrize(("height", "expected"), [(1.5, 0.45), (0.3, 0)])
def test_a_prop_goes_onto_a_raised_road_unless_it_fits_under(height, expected):
    road = grid_object("Road", lambda x, y: 0.45, (6, 6), (2, 2))
    prop = box(location=(0, 0, 0.1), high=(0.5, 0.5, height))
    api.snap(prop, [ramp(0), road])
    assert prop.location.z == pytest.approx(expected, abs=1e-5)


def test_a_tilted_plank_rests_on_the_edge_of_a_kerb_in_a_huge_level():
    kerb = box("Kerb", (0, 0, 0), low=(-900, -900, -1), high=(0.3, 900, 0.2))
    kerb.rotation_euler.z = 0.3
    terrain = [grid_object(height=lambda x, y: 0, size=(2000, 2000), samples=(2, 2)), kerb]
    planks = [box(location=(0.3, 0.013 * k, 5), high=(0.5, 0.5, 0.1)) for k in range(20)]
    for plank in planks:
        plank.rotation_euler.y = 0.1
    api.snap(planks, terrain)
    top = world_triangles(kerb)
    top = top[(top[..., 2] > 0).all(1)]
    gaps = [gap_range(world_triangles(plank), top)[0] for plank in planks]
    assert gaps == pytest.approx([0] * 20, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"align": 1}, {"random_heading": True}])
def test_far_from_the_origin_no_real_gap_passes_for_rounding(options):
    terrain = grid_object(height=lambda x, y: 0.1 * x, location=(5e5, 5.39e6, 540))
    trunk = tree((5e5, 5.39e6, 550))
    api.snap(trunk, terrain, **options)
    seated = trunk.location.z
    trunk.location.z += 0.02
    assert api.check(trunk, terrain, tolerance=0.01).counts == {"floating": 1}
    assert api.snap(trunk, terrain, **options).counts == {"moved": 1}
    assert trunk.location.z == pytest.approx(seated, abs=1e-3)


@pytest.mark.parametrize("lift", [5, -0.4])
def test_stacking_keeps_a_chair_in_its_house(lift):
    house = box("House", (0, 0, lift), low=(-3, -3, 0), high=(3, 3, 0.1))
    box("Roof", (0, 0, 3), low=(-3, -3, 0), high=(3, 3, 0.1)).parent = house
    chair = box("Chair", (1, 1, lift + 0.1))
    api.snap([chair, house], ramp(0), stack=True)
    assert (house.location.z, chair.location.z) == pytest.approx((0, 0.1), abs=1e-5)


def test_flipped_ground_under_a_deck_is_still_ground():
    terrain = bridge()
    terrain[0].data.flip_normals()
    prop = box(location=(0, 0, 1))
    api.snap(prop, terrain)
    assert prop.location.z == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("contact", ["rest", "sink"])
def test_a_prop_over_the_edge_uses_the_ground_that_is_there(contact):
    over, off = box(location=(20.3, 0, 50)), box(location=(20.6, 0, 50))
    report = api.snap([over, off], ramp(45), contact=contact)
    assert [item.status for item in report.items] == ["moved", "missed"]
    assert over.location.z == pytest.approx(20 if contact == "rest" else 19.8, abs=1e-4)
    assert off.location.z == 50


def test_stacking_goes_lowest_first_and_respects_props_that_cannot_move():
    crates = [box(location=(0.2 * k, 0, z)) for k, z in enumerate([30, 10, 20])]
    shelf, cup = box("Shelf", (9, 0, 5)), link("Cup", location=(9, 0, 8))
    shelf.lock_location[2] = True
    report = api.snap([*crates, shelf, cup], terrain := ramp(0), stack=True)
    assert report.counts == {"moved": 4, "skipped": 1}
    assert [obj.location.z for obj in (*crates, cup)] == pytest.approx([2, 0, 1, 6], abs=1e-5)
    assert api.check(crates, terrain, stack=True).ok
    assert api.check(crates, terrain).counts == {"ok": 1, "floating": 2}


def test_random_headings_depend_on_the_name_and_the_seed_alone():
    props, terrain = [box(location=(k, 0, 5)) for k in range(12)], ramp(0)
    api.snap(props, terrain, random_heading=True, seed=3)
    first = np.array([obj.rotation_euler for obj in props])
    assert np.ptp(first[:, 2]) > 3
    assert not first[:, :2].any()
    assert api.snap(props, terrain, random_heading=True, seed=4).counts == {"moved": 12}
    api.snap(props[5], terrain, random_heading=True, seed=3)
    assert math.cos(props[5].rotation_euler.z - first[5, 2]) == pytest.approx(1)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32 - 1),
    options=st.fixed_dictionaries(
        {
            "contact": st.sampled_from(["rest", "sink", "origin"]),
            "align": st.sampled_from([0, 0.4, 1]),
            "max_tilt": st.sampled_from([None, 12]),
            "offset": st.sampled_from([0, -0.7, 3.8]),
            "layer": st.sampled_from(["auto", "top", "bottom"]),
            "stack": st.booleans(),
        }
    ),
    random_heading=st.booleans(),
)
@example(  # Align stands a tilted box up, and so changes what kind of thing it is.
    seed=666482,
    options={
        "contact": "rest",
        "align": 0.4,
        "max_tilt": 12,
        "offset": 0,
        "layer": "auto",
        "stack": True,
    },
    random_heading=True,
)
def test_a_second_snap_changes_nothing(seed, options, random_heading):
    bpy.data.batch_remove(list(bpy.data.objects))
    rng = np.random.default_rng(seed)
    steepness = rng.choice([1, 3])
    terrain = [grid_object(height=lambda x, y: steepness * hills(x, y))]
    if seed % 2:
        terrain.append(box("Deck", (0, 0, 5), low=(-4, -15, 0), high=(4, 15, 0.4)))
    parent = link("Parent")
    parent.rotation_euler, parent.scale = (0.2, 0.1, 1), (1, 0.7, 1.3)
    props = []
    for k in range(25):
        corner = rng.uniform(-1, 0, 3) + (k == 0) * 6
        prop = box(
            location=rng.uniform(-12, 12, 3), low=corner, high=corner + rng.uniform(0.3, 3, 3)
        )
        prop.rotation_euler = Euler(rng.uniform(-3, 3, 3) * [k % 3 == 0, k % 3 == 0, 1])
        prop.rotation_mode = ["XYZ", "QUATERNION", "AXIS_ANGLE", "ZXY"][k % 4]
        prop.parent = parent if k % 5 == 1 else None
        props.append(prop)
    first = api.snap(props, terrain, random_heading=random_heading, **options)
    restless = [item for item in first.items if item.status == "skipped"]
    assert len(restless) <= 4 * options["stack"]
    placed = [obj.matrix_world.copy() for obj in props]
    second = api.snap(props, terrain, random_heading=random_heading, **options)
    assert [item for item in second.items if item.status == "moved"] == []
    assert placed == [obj.matrix_world for obj in props]
    found = api.check(props, terrain, tolerance=0.005, **options).counts
    assert not {"floating", "buried"} & set(found)
