import math

import bpy
import bmesh
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import brute_force
from support.scenes import (
    box,
    cubes_on_points,
    displace,
    four_tiles,
    grid_object,
    link,
    new_collection,
    node_modifier,
    world_triangles,
)
from terrain_snap import api
from terrain_snap.core import Grid, TerrainSnapError
from terrain_snap.scene.read.terrain.surface import read_terrain


def assert_matches(surface, corners, tolerance=1e-4):
    rng = np.random.default_rng(0)
    low, high = corners.min((0, 1)), corners.max((0, 1))
    x, y = rng.uniform(low[:2] - 1, high[:2] + 1, (300, 2)).T
    expected = brute_force.heights(corners, x, y)
    assert not np.isnan(expected).all()
    assert surface.height(x, y) == pytest.approx(expected, abs=tolerance, nan_ok=True)


@given(
    turn=st.sampled_from([0, math.pi / 2, math.pi, 0.3, -2.0]),
    tilt=st.sampled_from([0, 0, 0.2]),
    scale=st.tuples(*[st.sampled_from([1, -1, 0.3, 2.5])] * 3),
    shuffle=st.booleans(),
)
def test_any_transform_and_vertex_order(turn, tilt, scale, shuffle):
    bpy.data.batch_remove(list(bpy.data.objects))
    terrain = grid_object(samples=(14, 9), location=(30, -7, 2))
    terrain.rotation_euler, terrain.scale = (tilt, 0, turn), scale
    if shuffle:
        builder = bmesh.new()
        builder.from_mesh(terrain.data)
        builder.verts.sort(key=lambda vertex: vertex.index * 37 % 126)
        builder.to_mesh(terrain.data)
    surface, corners = api.surface(terrain), world_triangles(terrain)
    assert isinstance(surface, Grid) == (tilt == 0)
    assert_matches(surface, corners)
    hits = surface.sample(*corners.mean(1)[:, :2].T)
    drawn = corners[hits.triangle]
    assert surface.corners(hits.triangle) == pytest.approx(drawn, abs=1e-4)
    normal = np.cross(drawn[:, 1] - drawn[:, 0], drawn[:, 2] - drawn[:, 0])
    normal *= (np.sign(normal[:, 2]) / np.linalg.norm(normal, axis=1))[:, None]
    assert hits.normal == pytest.approx(normal, abs=1e-4)


def test_tiles_with_live_modifiers_are_one_grid_with_no_cracks():
    tiles = four_tiles()
    surface, along = api.surface(tiles), np.linspace(-40, 40, 1601)
    assert isinstance(surface, Grid)
    assert_matches(surface, world_triangles(*tiles.objects))
    for line in (-40, -1e-7, 0, 1e-7, 40):
        assert not np.isnan([surface.height(along, line), surface.height(line, along)]).any()


def test_irregular_tiles_have_no_cracks_either():
    tiles = four_tiles()
    for tile in tiles.objects:
        tile.modifiers.new("Thin", "DECIMATE").decimate_type = "DISSOLVE"
    surface, along = api.surface(tiles), np.linspace(-39, 39, 1601)
    assert not isinstance(surface, Grid)
    for line in (-1e-6, 0, 1e-6):
        assert not np.isnan([surface.height(along, line), surface.height(line, along)]).any()


def test_geometry_nodes_their_instances_and_collection_instances():
    made = node_modifier(box("Made"), ("GeometryNodeMeshGrid", {"Size X": 9, "Vertices X": 7}))
    displace(made)
    assert isinstance(api.surface(made), Grid)
    blocks = cubes_on_points(grid_object("Blocks", size=(6, 6), samples=(4, 4)))
    copy = link("Copy", location=(0, 9, 0))
    copy.instance_type, copy.instance_collection = "COLLECTION", bpy.data.collections.new("Source")
    grid_object(size=(5, 5), collection=copy.instance_collection)
    assert_matches(api.surface([made, blocks, copy]), world_triangles(made, blocks, copy))


def test_particles_on_the_terrain_are_not_ground():
    terrain = grid_object(height=lambda x, y: 0, size=(4, 4), samples=(3, 3))
    grass = terrain.modifiers.new("Grass", "PARTICLE_SYSTEM").particle_system.settings
    grass.type, grass.render_type, grass.instance_object = "HAIR", "OBJECT", box("Blade")
    assert len(world_triangles(terrain)) > 1000
    assert api.surface(terrain).triangle_count == 8


def test_each_triangle_knows_its_object_and_face():
    ground, deck = grid_object(), box("Deck", (0, 0, 9))
    terrain = read_terrain([deck, ground])
    for obj, x in ((ground, 5.3), (deck, 0.2)):
        source = terrain.source(int(terrain.surface.sample(x, 0.1).triangle))
        assert source.object_name == obj.name
        assert source.face == obj.data.loop_triangles[source.triangle].polygon_index
        assert source.face == obj.ray_cast((x, 0.1, 50), (0, 0, -1))[3]


def test_edit_mode_gives_the_mesh_being_edited():
    terrain = grid_object(height=lambda x, y: 0)
    assert api.surface(terrain).height(1, 1) == 0
    bpy.context.view_layer.objects.active = terrain
    bpy.ops.object.mode_set(mode="EDIT")
    builder = bmesh.from_edit_mesh(terrain.data)
    bmesh.ops.translate(builder, vec=(0, 0, 2), verts=builder.verts)
    bmesh.update_edit_mesh(terrain.data)
    assert api.surface(terrain).height(1, 1) == 2
    displace(terrain).texture = None
    terrain.modifiers[0].show_in_editmode = True
    assert api.surface(terrain).height(1, 1) == 3
    assert terrain.mode == "EDIT"


def test_the_cache_is_used_and_never_stale(tmp_path):
    def height():
        return api.surface(bpy.data.objects["Terrain"]).height(0, 0)

    terrain = grid_object(height=lambda x, y: 0, samples=(3, 3))
    assert api.surface(terrain) is api.surface(terrain)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flat.blend"), copy=True)
    bpy.ops.ed.undo_push()
    terrain.data.vertices[4].co.z = 1
    assert height() == 1
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert height() == 0
    terrain = bpy.data.objects["Terrain"]
    for frame in (1, 9):
        terrain.location.z = frame
        terrain.keyframe_insert("location", frame=frame)
    for frame in (1, 9):
        bpy.context.scene.frame_set(frame)
        assert height() == frame
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "flat.blend"))
    assert height() == 0


@pytest.mark.parametrize("how", ["eye", "disabled", "collection", "excluded", "unlinked"])
def test_hidden_terrain_keeps_its_modifiers_and_stays_hidden(how, tmp_path):
    group = new_collection("Group")
    group.use_fake_user = True
    terrain = grid_object(location=(3, 0, 5), collection=group)
    displace(terrain)
    blocks = cubes_on_points(grid_object("Blocks", samples=(9, 9), collection=group))
    blocks.location.z = 9
    corners = world_triangles(terrain, blocks)
    for obj in group.objects:
        obj.hide_set(how == "eye")
        obj.hide_viewport = how == "disabled"
    group.hide_viewport = how == "collection"
    bpy.context.view_layer.layer_collection.children[0].exclude = how == "excluded"
    if how == "unlinked":
        bpy.context.scene.collection.children.unlink(group)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hidden.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "hidden.blend"))
    assert_matches(api.surface(bpy.data.collections["Group"]), corners)
    assert not any(obj.visible_get() for obj in bpy.data.objects)
    assert bpy.data.collections.keys() == ["Group"]


def test_what_is_no_terrain_is_refused_by_name():
    gone = box()
    bpy.data.objects.remove(gone)
    broken = grid_object("Broken")
    broken.data.vertices[0].co.z = math.nan
    for terrain, message in (
        (link("Nothing"), '"Nothing" has no faces'),
        (new_collection("Empty"), "has no faces"),
        ("Terrain", "Expected terrain to be an object"),
        (None, "Expected terrain to be an object"),
        (gone, "deleted"),
        (broken, '"Broken" has a vertex'),
    ):
        with pytest.raises(TerrainSnapError, match=message):
            api.surface(terrain)
