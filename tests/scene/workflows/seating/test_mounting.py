"""Props on walls and ceilings."""

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Matrix
from pytest import approx

from support.gaps import gap_range
from support.rows import props_at
from support.scenes import box, grid_object, link, world_triangles
from terrain_snap import api
from terrain_snap.core.seating.mounting.mounts import mount_at
from terrain_snap.core.seating.props import Site
from terrain_snap.core.seating.shape.lower_parts import Shape
from terrain_snap.core.seating.shape.shapes import Shapes
from terrain_snap.core.surfaces.surface import geometry_of


def block(low, high):
    return box("Block", (0, 0, 0), low=low, high=high)


def room():
    """Inside, it runs from -3 to 3 along X, and up to 2.6. It is open to the south."""
    return [
        block((-3.2, -3, -0.2), (3.2, 3.2, 0)),
        block((-3.2, -3, 2.6), (3.2, 3.2, 2.8)),
        block((3, -3, 0), (3.2, 3, 2.6)),
        block((-3.2, -3, 0), (-3, 3, 2.6)),
        block((-3.2, 3, 0), (3.2, 3.2, 2.6)),
    ]


def thing(location, size=(0.04, 0.8, 0.6), degrees=0.0):
    made = box("Thing", location, low=-np.divide(size, 2), high=np.divide(size, 2))
    made.rotation_euler.z = np.radians(degrees)
    return made


def bounds(obj):
    points = world_triangles(obj).reshape(-1, 3)
    return points.min(0), points.max(0)


def snapped(props, ground, **options):
    """Check agrees, and a second snap changes nothing."""
    assert api.snap(props, ground, **options).ok
    assert api.check(props, ground, tolerance=0.005, **options).ok
    assert {item.status for item in api.snap(props, ground, **options).items} == {"unchanged"}


@pytest.mark.parametrize("start", [0.2, 1, 2.5, 2.7])
@pytest.mark.parametrize(("contact", "top"), [("rest", 2.6), ("sink", 2.6), ("origin", 2.8)])
def test_a_lamp_goes_to_the_ceiling_from_the_floor_the_air_or_the_slab(start, contact, top):
    lamp = thing((1, 1, start), (0.5, 0.5, 0.4))
    snapped(lamp, room(), direction="up", contact=contact, offset=0.01)
    assert bounds(lamp)[1] == approx([1.25, 1.25, top - 0.01], abs=1e-5)


def test_a_lamp_whose_top_is_level_with_the_floor_does_not_hang_under_it():
    lamp = box("Lamp", (1, 1, 0), low=(-0.2, -0.2, -0.5), high=(0.2, 0.2, 0))
    snapped(lamp, room(), direction="up")
    assert lamp.location.z == approx(2.6)


def test_a_lamp_tilts_to_a_sloping_roof_whichever_way_its_normals_point():
    lamp = thing((0, 0, 1), (0.5, 0.5, 0.4))
    snapped(lamp, grid_object(height=lambda x, y: 4 + 0.3 * x), direction="up", align=1)
    x, _, z = world_triangles(lamp).reshape(-1, 3).T
    assert np.unique((4 + 0.3 * x - z).round(4)) == approx([0, 0.4 * np.hypot(1, 0.3)], abs=2e-4)


@pytest.mark.parametrize("direction", ["up", "wall"])
def test_with_no_wall_or_ceiling_near_a_prop_is_missed(direction):
    ground = [block((-9, -9, -0.2), (9, 9, 0)), block((30, -9, 0), (31, 9, 3))]
    props = [thing((0, 0, 0.3)), thing((2, 0, 2), degrees=30)]
    for workflow in (api.snap, api.check):
        items = workflow(props, ground, direction=direction, align=1).items
        assert [item.status for item in items] == ["missed"] * 2
        assert {"up": "ceiling", "wall": "wall"}[direction] in items[0].reason
    assert [each.location[:] for each in props] == [approx((0, 0, 0.3)), (2, 0, 2)]


@pytest.mark.parametrize("x", [1, 2.9, 3.01, 3.07])
@pytest.mark.parametrize("degrees", [0, 20, 80, 200])
def test_a_picture_goes_flat_on_the_nearest_wall(x, degrees):
    picture = thing((x, 0.5, 1.4), degrees=degrees)
    snapped(picture, room(), direction="wall", align=1)
    assert np.array(bounds(picture)) == approx(
        np.array([[2.96, 0.1, 1.1], [3, 0.9, 1.7]]), abs=1e-4
    )


def test_without_align_it_keeps_its_heading_and_each_prop_finds_its_own_wall():
    props = [thing(at, (0.4, 0.4, 0.4), 30) for at in [(2, 0, 1), (-2, 1, 0.2), (0.5, 2, 2)]]
    snapped(props, room(), direction="wall", offset=0.1)
    east, west, north = map(bounds, props)
    assert [east[1][0], west[0][0], north[1][1]] == approx([2.9, -2.9, 2.9], abs=1e-5)
    assert [each.rotation_euler.z for each in props] == approx([np.radians(30)] * 3)
    assert [props[0].location.y, props[1].location.z] == approx([0, 0.2], abs=1e-6)


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_side_with_the_origin_is_the_back(mirror):
    parent = link("Parent")
    parent.scale.y = mirror
    sign = box("Sign", (1.5, 0, 2), low=(0, -0.02, -0.2), high=(0.9, 0.02, 0.2))
    sign.parent = parent
    sign.rotation_euler.z = 0.5
    snapped(sign, room(), direction="wall", align=1)
    assert [each[0] for each in bounds(sign)] == approx([2.1, 3], abs=1e-4)
    assert sign.matrix_world.translation.x == approx(3, abs=1e-4)


def test_a_prop_in_a_corner_stays_on_its_wall():
    picture = thing((2.98, 2.65, 1.4))
    assert api.snap(picture, room(), direction="wall", align=1).items[0].status == "unchanged"


@pytest.mark.parametrize("edge", [0.02, 0.12, 0.3])
def test_a_brick_that_stands_out_of_the_wall_never_makes_a_shelf_fail(edge):
    shelf = thing((2, 0, 1.4), (0.5, 2, 0.4))
    brick = block((2.92, edge, 1.38), (3.1, edge + 0.25, 2))
    snapped(shelf, [*room(), brick], direction="wall", align=1)
    assert round(shelf.location.x, 3) in (2.67, 2.75)


def test_a_room_that_is_one_cube_has_walls_and_a_ceiling_inside():
    shell, picture, lamp = block((-3, -3, 0), (3, 3, 3)), thing((2, 0, 1)), thing((0, 0, 1))
    api.set_rule(picture, direction="wall")
    api.set_rule(lamp, direction="up")
    snapped([picture, lamp], shell)
    assert [picture.location.x, lamp.location.z] == approx([2.98, 2.7], abs=1e-5)


def test_a_thin_post_is_found_and_met_in_the_middle():
    torch = thing((2, 3, 1), (0.1, 0.1, 0.4))
    snapped(torch, block((-0.1, -0.1, 0), (0.1, 0.1, 3)), direction="wall")
    assert abs(np.array(torch.location[:2])).max() == approx(0.15, abs=1e-5)
    assert abs(np.array(torch.location[:2])).min() <= 0.1 + 1e-5


def test_check_tells_the_distance_and_max_move_holds():
    shell, props = room(), [thing((2.68, 0, 1)), thing((3.08, -2, 1))]
    items = api.check(props, shell, direction="wall").items
    assert [(each.status, each.distance) for each in items] == [
        ("floating", approx(0.3, abs=1e-5)),
        ("buried", approx(0.1, abs=1e-5)),
    ]
    assert "from its wall" in items[0].reason
    report = api.snap(props, shell, direction="wall", max_move=0.2)
    assert [item.status for item in report.items] == ["skipped", "moved"]


def test_with_no_terrain_any_visible_wall_will_do():
    room()
    picture = thing((0.3, -1, 1), (0.04, 0.2, 0.2))
    snapped(picture, None, direction="wall")
    assert picture.location.x == approx(2.98, abs=1e-5)


def test_a_shelf_finds_the_house_that_has_landed_and_a_book_finds_the_shelf():
    house = box("House", (0, 0, 9), low=(-2, -2, 0), high=(2, 2, 3))
    shelf, book = thing((2.6, 0, 1), (0.4, 1, 0.05)), thing((2.2, 0, 2), (0.2, 0.1, 0.3))
    api.set_rule(shelf, direction="wall")
    snapped([house, shelf, book], grid_object(height=lambda x, y: 0), stack=True)
    assert [house.location.z, shelf.location.x, book.location.z] == approx(
        [0, 2.2, 1.175], abs=1e-4
    )


@given(seed=st.integers(0, 2**32 - 1), align=st.sampled_from([0, 1]), far=st.booleans())
def test_contact_is_exact_on_rough_rock(seed, align, far):
    bpy.data.batch_remove(bpy.data.objects)
    rng = np.random.default_rng(seed)
    rock = grid_object("Rock", rng.normal(size=(21, 21)) * 0.04, (6, 6), (21, 21))
    place = Matrix.Translation((2000 * far, 0, 0)) @ Matrix.Rotation(rng.uniform(0, 6), 4, "Z")
    rock.matrix_basis = place @ Matrix.Rotation(np.pi / 2, 4, "X")
    plaque = thing((0, 0, 0), (0.8, 0.1, 0.6))
    at = Matrix.Translation((rng.uniform(-1, 1), -rng.uniform(0.1, 1), rng.uniform(-1, 1)))
    plaque.matrix_basis = place @ at @ Matrix.Rotation(rng.uniform(-0.4, 0.4), 4, "Z")
    height = plaque.location.z
    snapped(plaque, rock, direction="wall", align=align)
    back = np.linalg.inv(np.array(rock.matrix_world, float))
    own, wall = (world_triangles(each) @ back[:3, :3].T + back[:3, 3] for each in (plaque, rock))
    assert gap_range(own, wall)[0] == approx(0, abs=0.003)
    assert [plaque.location.z, *plaque.rotation_euler[:2]] == approx([height, 0, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("point", "normal", "origin"),
    [((1, 3, 1.5), (0, -1, 0), (1, 2.98, 1.5)), ((1, 1, 2.6), (0, 0, -1), (1, 1, 2.3))],
)
def test_a_prop_is_mounted_at_a_given_point(point, normal, origin):
    site = Site(geometry_of(api.surface(room())), 1.0)
    corners = world_triangles(thing((0, 0, 0))).reshape(-1, 3)
    shapes = Shapes([Shape(corners, np.arange(len(corners)).reshape(-1, 3))])
    props = props_at(np.zeros((1, 3)), np.eye(3)[None], np.zeros(1, int), "rest")
    props.rule["align"] = 1
    seats = mount_at(site, shapes, props, np.array([point], float), np.array(normal, float))
    assert seats.shift[0] == approx(origin, abs=1e-6)
