import bpy
import bmesh
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support import brute_force, real_terrain
from support.roads import (
    curve,
    doubled_areas,
    facing,
    gaps,
    kootenai,
    mountain,
    paved,
    shown_vertices,
    strip,
    winding,
)
from support.scenes import (
    box,
    cubes_on_points,
    four_tiles,
    grid_object,
    link,
    mesh_data,
    world_triangles,
)
from terrain_snap import api

BENDS = [(-15, -6, 2), (-4, 5, 4), (6, -4, 1), (15, 6, 3)]


def shown(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def assert_at_offset(underside, *terrain, offset=0.01):
    assert gaps(underside, world_triangles(*terrain)) == approx((offset, offset), abs=2e-3)


def open_length(obj):
    """Of the edges with a face on one side only, seen from above. None has more than two."""
    mesh = bmesh.new()
    mesh.from_mesh(shown(obj))
    assert all(len(edge.link_faces) in (1, 2) for edge in mesh.edges)
    return sum((e.verts[0].co - e.verts[1].co).xy.length for e in mesh.edges if e.is_boundary)


def heights_over(obj, terrain):
    points = shown_vertices(obj)
    return points[:, 2] - brute_force.heights(world_triangles(terrain), *points.T[:2])


def levels_over(obj, terrain):
    """The heights of its tops and bottoms above the ground."""
    points = np.concatenate([facing(obj, 1), facing(obj, -1)]).reshape(-1, 3)
    over = points[:, 2] - brute_force.heights(world_triangles(terrain), *points.T[:2])
    return set(over.round(3))


@pytest.mark.parametrize("real", [kootenai, mountain])
def test_a_path_lies_on_real_terrain_in_one_piece(data, real):
    terrain, path = real(data), strip(winding(climb=0.1, z=9))
    outline, area = open_length(path), doubled_areas(world_triangles(path)).sum()
    assert api.drape(path, terrain).counts == {"draped": 1}
    assert_at_offset(world_triangles(path), terrain)
    assert open_length(path) == approx(outline, abs=1e-3)
    assert abs(doubled_areas(world_triangles(path))).sum() == approx(area, rel=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_any_decal_on_any_rough_mesh(seed):
    bpy.data.batch_remove(list(bpy.data.objects))
    random = np.random.default_rng(seed)
    axis = np.arange(-8.0, 9)
    vertices, triangles = brute_force.grid_triangles(
        axis, axis, random.normal(0, 0.3, (17, 17)), random.random((16, 16)) < 0.5
    )
    is_regular = seed % 2
    vertices[:, :2] += random.uniform(-0.2, 0.2, (len(vertices), 2)) * (not is_regular)
    terrain = link("Ground", mesh_data("Ground", vertices, triangles))
    decal = grid_object("Decal", lambda x, y: 0, (6, 4), (4, 3), location=(0, 0, 3))
    decal.rotation_euler.z = random.choice([0, np.pi / 4, random.random()])
    api.drape(decal, terrain, offset=0.03)
    assert_at_offset(world_triangles(decal), terrain, offset=0.03)
    assert open_length(decal) == approx(20, abs=1e-3)


def test_an_irregular_real_mesh_and_tiles(data):
    path = strip(winding(60, 9))
    tiles = four_tiles()
    api.drape(path, tiles)
    assert_at_offset(world_triangles(path), *tiles.objects)
    bpy.ops.wm.obj_import(
        filepath=str(data / "terrain" / "chrono_irregular.obj"), forward_axis="Y", up_axis="Z"
    )
    terrain = bpy.context.selected_objects[0]
    path.location = world_triangles(terrain).mean((0, 1))
    path.scale = [np.ptp(world_triangles(terrain)[..., :2], axis=(0, 1)).min() / 100] * 3
    api.drape(path, terrain)
    assert_at_offset(world_triangles(path), terrain)


def test_a_wall_keeps_its_height_and_stays_closed(data):
    terrain = kootenai(data)
    wall = box("Wall", (0, 0.5, 7), low=(-15, 0, 0), high=(15, 0.2, 1))
    wall.scale = (1, -2, 2)
    api.drape(wall, terrain)
    assert_at_offset(facing(wall, 1), terrain)  # mirrored, so its bottom is wound upwards
    assert_at_offset(facing(wall, -1), terrain, offset=2.01)
    assert open_length(wall) == 0


def test_rails_stay_on_their_posts_as_a_fence_climbs():
    terrain = grid_object()
    parts = [
        box("Post", (x, 0, 0.2 * x), low=(-0.1, -0.1, 0), high=(0.1, 0.1, 1.5)) for x in (0, 4, 8)
    ]
    parts += [box("Rail", (x, 0, 0.2 * x + 1), low=(0, 0, 0), high=(4, 0.05, 0.1)) for x in (0, 4)]
    for rail in parts[3:]:
        for vertex in rail.data.vertices:
            vertex.co.z += 0.2 * vertex.co.x
    with bpy.context.temp_override(active_object=parts[0], selected_editable_objects=parts):
        bpy.ops.object.join()
    api.drape(parts[0], terrain, offset=0)
    assert levels_over(parts[0], terrain) == {0, 1, 1.1, 1.5}


@pytest.mark.parametrize("slope", [0, 0.3])
def test_on_a_plane_it_gains_no_faces(slope):
    terrain = grid_object(height=lambda x, y: slope * (x + 0.3 * y) + 100)
    path = strip(winding())
    api.drape(path, terrain)
    assert len(shown(path).polygons) == len(path.data.polygons)
    assert_at_offset(world_triangles(path), terrain)


def test_uvs_materials_and_attributes_survive():
    terrain, path = grid_object(), strip(winding())
    mesh = path.data
    for name in ("Gravel", "Mud"):
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons[3].material_index = 1
    east = [vertex.co.x for vertex in mesh.vertices]
    mesh.attributes.new("east", "FLOAT", "POINT").data.foreach_set("value", east)
    mesh.attributes.new("number", "INT", "FACE").data.foreach_set("value", range(15))
    wear = path.vertex_groups.new(name="Wear")
    for vertex in mesh.vertices:
        wear.add([vertex.index], 0.5 + vertex.co.x / 40, "REPLACE")
    mesh.edges[0].use_edge_sharp = True
    first, second = (mesh.vertices[end].co for end in mesh.edges[0].vertices)
    api.drape(path, terrain)
    new = shown(path)
    points = shown_vertices(path)
    assert len(new.polygons) > 100
    uvs = np.array([each.uv for each in new.uv_layers.active.data])
    assert uvs == approx(points[[loop.vertex_index for loop in new.loops], :2], abs=2e-4)
    assert [each.value for each in new.attributes["east"].data] == approx(points[:, 0], abs=1e-4)
    if "Wear" in new.attributes:  # as Blender 4.2 hands on a vertex group
        weights = [each.value for each in new.attributes["Wear"].data]
    else:
        weights = [vertex.groups[0].weight for vertex in new.vertices]
    assert weights == approx(0.5 + points[:, 0] / 40, abs=1e-4)
    is_mud = [new.materials[face.material_index].name == "Mud" for face in new.polygons]
    assert is_mud == [each.value == 3 for each in new.attributes["number"].data]
    sharp = [np.subtract(*points[list(e.vertices), :2]) for e in new.edges if e.use_edge_sharp]
    assert np.hypot(*np.transpose(sharp)).sum() == approx((first - second).length, abs=1e-4)


def test_a_bevelled_curve_follows_the_ground_and_is_still_edited(data):
    terrain, road = kootenai(data), paved(curve(BENDS))
    api.drape(road, terrain)
    over = heights_over(road, terrain)
    assert over.min() == approx(0.01, abs=2e-3) and over.max() == approx(0.21, abs=0.02)
    lower = min(
        (facing(road, sign) for sign in (1, -1)),
        key=lambda each: gaps(each, world_triangles(terrain)),
    )
    assert_at_offset(lower, terrain)
    road.data.splines[0].bezier_points[1].co.y += 2
    assert len(shown_vertices(road)) == 4 * 37
    assert api.drape(road, terrain).counts == {"draped": 1}
    assert heights_over(road, terrain).min() == approx(0.01, abs=2e-3)


def test_a_round_pipe_stays_round():
    pipe = curve([(-10, 0, 0), (10, 0, 2)])
    pipe.data.bevel_depth = 0.5
    terrain = grid_object(height=lambda x, y: 0)
    api.drape(pipe, terrain, offset=0)
    middle = shown_vertices(pipe)[12:-12]
    assert np.hypot(middle[:, 1], middle[:, 2] - 0.5) == approx(0.5, abs=0.01)


def test_a_bare_curve_takes_along_what_is_arrayed_on_it():
    terrain, line = grid_object(), curve([(x, y, 5) for x, y, _ in BENDS])
    posts = box("Posts", (0, 0, 0), low=(0, -0.1, 0), high=(0.2, 0.1, 1))
    array = posts.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace[0] = 12, 15
    posts.modifiers.new("Bend", "CURVE").object = line
    assert api.drape(line, terrain).counts == {"draped": 2}
    assert levels_over(posts, terrain) == {0.01, 1.01}
    points = shown_vertices(line)
    halfway = (points[1:] + points[:-1]) / 2
    ground = brute_force.heights(world_triangles(terrain), *halfway.T[:2])
    assert len(points) > 80 and halfway[:, 2] - ground == approx(0.01, abs=2e-3)
    assert api.drape(line, terrain).counts == {"unchanged": 2}
    assert api.restore(line).counts == {"restored": 2}


def test_instances_along_a_curve_stay_instances():
    terrain, line = grid_object(), cubes_on_points(curve(BENDS))
    api.drape(line, terrain, offset=0)
    graph = bpy.context.evaluated_depsgraph_get()
    origins = np.array(
        [each.matrix_world.translation[:] for each in graph.object_instances if each.is_instance]
    )
    ground = brute_force.heights(world_triangles(terrain), *origins.T[:2])
    assert len(origins) == 4 and origins[:, 2] == approx(ground, abs=1e-4)


@pytest.mark.parametrize(("z", "on_deck"), [(1, False), (9, True)])
def test_it_uses_the_layer_that_it_is_on(z, on_deck):
    terrain = grid_object()
    deck = box("Deck", (0, 0, 8), low=(-18, -10, 0), high=(18, 10, 0.5))
    path = strip(winding(z=z))
    api.drape(path, [terrain, deck])
    ground = facing(deck, 1) if on_deck else world_triangles(terrain)
    assert gaps(world_triangles(path), ground) == approx((0.01, 0.01), abs=2e-3)


def test_it_steps_up_a_kerb():
    terrain = grid_object(height=lambda x, y: 0, samples=(2, 2))
    kerb = box("Kerb", (3.3, 0, -0.85), low=(0, -15, 0), high=(15, 15, 1))
    kerb.rotation_euler.z = 0.2
    path = strip(winding(20, 4, z=1))
    api.drape(path, [terrain, kerb])
    x, y, z = facing(path, 1).mean(1).T
    assert z == approx(brute_force.heights(world_triangles(terrain, kerb), x, y) + 0.01, abs=2e-3)
    assert api.check(path, [terrain, kerb], tolerance=0.003).counts == {"ok": 1}


def test_two_sheets_that_run_through_each_other():
    west = grid_object("West", lambda x, y: 0.01 * x, samples=(2, 2))
    east = grid_object("East", lambda x, y: -0.01 * x + 0.003 * y, samples=(2, 2))
    path = strip(winding(20, 4, z=1))
    api.drape(path, [west, east])
    x, y, z = world_triangles(path).mean(1).T
    assert z == approx(np.maximum(0.01 * x, -0.01 * x + 0.003 * y) + 0.01, abs=2e-3)


def test_nothing_of_a_real_level_comes_through(data):
    town = real_terrain.truck_town(data)
    ground = world_triangles(*town)
    path = strip(winding(80, 30, z=0))
    path.location = (*np.median(ground, axis=(0, 1))[:2], ground[..., 2].max())
    assert api.drape(path, town).counts == {"draped": 1}
    x, y, z = world_triangles(path).mean(1)[::3].T
    over = z - brute_force.heights(ground, x, y)
    assert np.nanmin(over) > 0 and np.nanmedian(over) == approx(0.01, abs=1e-3)


def test_a_gap_is_bridged_and_reported():
    west = grid_object("West", lambda x, y: 0, (20, 40), location=(-15, 0, 0))
    east = grid_object("East", lambda x, y: 2, (20, 40), location=(15, 0, 0))
    path = strip(winding(sway=0, z=5))
    report = api.drape(path, [west, east], offset=0)
    x, _, z = shown_vertices(path).T
    assert z == approx(np.clip((x + 5) / 5, 0, 2), abs=0.03)
    assert "bridged" in report.items[0].reason and "bridged" in report.warnings[0]
    path.location.y = 100
    assert api.drape(path, [west, east]).counts == {"missed": 1}


def test_it_is_reversible_and_repeatable():
    terrain, path = grid_object(), strip(winding())
    original = shown_vertices(path)
    api.drape(path, terrain)
    draped = shown_vertices(path)
    assert api.drape(path, terrain).counts == {"unchanged": 1}
    assert np.array_equal(shown_vertices(path), draped)
    api.restore(path)
    assert np.array_equal(shown_vertices(path), original)
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 2 and not bpy.data.node_groups


def test_bad_input_gets_a_sentence_and_changes_nothing():
    terrain, flat = grid_object(), box("Flat")
    flat.scale.z = 0
    dots = link("Dots", mesh_data("Dots", np.eye(3), []))
    report = api.drape([dots, link("Empty"), flat, terrain], terrain)
    for item, cause in zip(
        report.items, ["no faces", "empty", "scale of zero", "terrain"], strict=True
    ):
        assert item.status == "skipped" and cause in item.reason
    assert not any(obj.modifiers for obj in bpy.data.objects)
    with pytest.raises(api.TerrainSnapError, match="offset"):
        api.drape(flat, terrain, offset=float("nan"))


@pytest.mark.parametrize("second", ["UVMap.001", "UV2", "Lightmap"])
def test_uv_maps_keep_their_order_and_their_roles(second):
    path = strip(winding(z=9))
    path.data.materials.append(bpy.data.materials.new("Gravel"))
    path.data.uv_layers[0].name = "UVMap"
    path.data.uv_layers.new(name=second).active_render = True
    api.drape(path, grid_object())
    shown = path.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert [(each.name, each.active_render) for each in shown.uv_layers] == [
        ("UVMap", False),
        (second, True),
    ]
    assert [each.name for each in shown.materials] == ["Gravel"]


@pytest.mark.parametrize("under_an_empty", [False, True])
def test_children_are_draped_checked_and_restored_with_their_parent(under_an_empty):
    terrain, path = grid_object(), strip(winding(z=9))
    root = link("Paths") if under_an_empty else strip(winding(z=9) + np.array([0, 9, 0]))
    path.parent = root
    count = 1 if under_an_empty else 2
    assert api.drape(root, terrain).counts == {"draped": count}
    assert gaps(world_triangles(path), world_triangles(terrain)) == approx((0.01, 0.01), abs=2e-3)
    assert api.snap(root, terrain).counts == {"unchanged": count}
    assert api.check([root, path], terrain).counts == {"ok": count}
    api.restore(root)
    assert not path.modifiers


def test_a_track_that_cannot_be_made_to_lie_on_the_ground_is_reported():
    line = winding(30, 21) + np.random.default_rng(1).normal(0, (0.4, 0.4, 2), (21, 3))
    terrain, track = grid_object(), curve(line, kind="POLY")
    track.data.bevel_depth = 0.4
    for work in (api.drape, api.snap, api.check):
        (item,) = work(track, terrain).problems
        assert item.status == "buried"
    depth = 0.01 - heights_over(track, terrain).min()
    assert api.drape(track, terrain).items[0].distance == approx(depth, abs=0.01)


def test_a_pipe_with_a_loop_in_the_air_is_reported():
    heights = [0, 0, 0, 4, 4, 0, 0, 0]
    pipe = curve([(2 * k - 7, 0, z) for k, z in enumerate(heights)], kind="POLY")
    pipe.data.bevel_depth = 0.2
    terrain = grid_object(height=lambda x, y: 0)
    report = api.drape(pipe, terrain)
    assert report.ok == (heights_over(pipe, terrain).max() < 0.7)


def test_many_are_draped_at_once_as_each_is_alone():
    terrain = grid_object()
    things = [strip(winding(8, 4, z=9) + np.array([0, y, 0]), 1) for y in (-12, 0, 19.9, 50)]
    things += [box("Slab", (12, 5, 9), high=(4, 1, 0.2)), curve(BENDS)]
    report = api.drape(things, terrain)
    assert [item.status for item in report.items] == ["draped"] * 3 + ["missed"] + ["draped"] * 2
    assert [bool(item.reason) for item in report.items[:3]] == [False, False, True]
    for path in things[:2]:
        assert_at_offset(world_triangles(path), terrain)
    assert levels_over(things[4], terrain) == {0.01, 0.21}


def test_only_what_has_changed_is_draped_again():
    terrain, path = grid_object(), strip(winding(20, sway=1))
    api.drape(path, terrain)

    def status():
        bpy.context.view_layer.update()
        return api.snap(path, terrain).items[0].status

    assert status() == "unchanged"
    terrain.data.vertices[0].co.z += 1
    assert status() == "unchanged"
    terrain.data.vertices[20 * 41 + 20].co.z += 1
    assert status() == "draped"
    path.data.uv_layers[0].data[0].uv = (7, 7)
    assert status() == "draped"
    path.modifiers[0].show_viewport = False
    assert status() == "draped"
    path.location.y += 1
    assert status() == "draped"
    assert_at_offset(world_triangles(path), terrain)


def test_a_path_that_ends_against_a_kerb_is_not_buried():
    terrain, kerb = grid_object(height=lambda x, y: 0), box("Kerb", (5, 0, 0), high=(5, 5, 0.2))
    assert api.drape(strip([(0, 2, 1), (4.5, 2, 1)], 1), [terrain, kerb]).counts == {"draped": 1}
