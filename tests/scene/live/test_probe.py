"""The probe's readings, and the snapshot that it hovers over."""

import ast

import bpy
import numpy as np
import pytest
from gui.interface import picked_terrain, select

from support.brute_force import ray_distances
from support.painted import painted
from support.scenes import box, grid_object, link, mesh_data, new_collection, world_triangles
from terrain_snap.core import d3dx
from terrain_snap.operators.probe import marked_point
from terrain_snap.scene.live.probe import probe
from terrain_snap.scene.live.watch import WATCH
from terrain_snap.scene.read.terrain.surface import read_terrain
from terrain_snap.ui.events import tick
from terrain_snap.ui.wording import reading_groups

DOWN = (0, 0, -1)


def test_the_classic_example():
    corners = [(0, 0, 0.5), (250, 250, 0.5), (0, 250, 0.5)]
    terrain = read_terrain(link("Ground", mesh_data("Ground", corners, [(0, 1, 2)])))
    reading = probe(terrain, (10, 200, -10), (0, 0, 1))
    assert (reading.u, reading.v, reading.w, reading.dist) == pytest.approx((0.04, 0.76, 0.2, 10.5))
    assert reading.as_text().startswith("u = 0.0400\nv = 0.7600\nw = 0.2000\ndist = 10.5000\n")
    assert probe(terrain, (200, 10, -10), (0, 0, 1)) is None


def test_readings_name_the_meshs_own_face_triangle_and_corners():
    ground, bridge = grid_object(), box("Bridge", (0, 0, 6), low=(-6, -6, 0), high=(6, 6, 1))
    ground.rotation_euler.z, ground.scale = 0.4, (1.5, -1, 2)
    terrain, everything = read_terrain([bridge, ground]), world_triangles(ground, bridge)
    random, names = np.random.default_rng(0), set()
    for _ in range(60):
        origin, direction = random.uniform(-10, 10, 3) + 30 * np.eye(3)[2], random.normal(DOWN, 0.1)
        reading = probe(terrain, origin, direction)
        obj, (p0, p1, p2) = bpy.data.objects[reading.object_name], np.array(reading.corners)
        names.add(obj.name)
        assert reading.dist == pytest.approx(ray_distances(everything, [origin], [direction])[0])
        np.testing.assert_allclose([p0, p1, p2], world_triangles(obj)[reading.triangle], atol=1e-4)
        assert obj.data.loop_triangles[reading.triangle].polygon_index == reading.face
        place = p0 + reading.u * (p1 - p0) + reading.v * (p2 - p0)
        np.testing.assert_allclose(place, origin + reading.dist * direction, atol=1e-9)
        assert (reading.cell is None) == (obj == bridge)

        # The copied text is enough to repeat the call.
        text = dict(line.split(" = ") for line in reading.as_text().splitlines())
        call = [ast.literal_eval(text[name]) for name in ("p0", "p1", "p2", "origin", "direction")]
        expected = [float(text[name]) for name in ("u", "v", "dist")]
        assert list(d3dx.intersect_tri(*call)) == pytest.approx(expected, abs=1e-4)
    assert names == {"Terrain", "Bridge"}


def test_the_cell_and_the_slope():
    terrain = read_terrain(grid_object(height=lambda x, y: y, size=(80, 40)))
    reading = probe(terrain, (-33, 5.5, 99), DOWN)
    assert reading.cell == [3, 25] and reading.slope == pytest.approx(45)


def test_a_ray_down_a_seam_between_tiles_has_a_reading():
    west = box("West", (0, 0, 0), low=(-100, 0, 0), high=(0, 100, 1))
    east = box("East", (0, 0, 0), low=(2e-6, 0, 0), high=(100, 100, 1))
    reading = probe(read_terrain([west, east]), (1e-6, 30, 9), DOWN)
    assert d3dx.intersect_tri(*reading.corners, reading.origin, DOWN) is None
    assert reading.dist == pytest.approx(8)


def test_a_script_probes_under_the_3d_cursor(addon):
    select(grid_object(height=lambda x, y: x / 2))  # the active mesh, as no terrain is set
    bpy.context.scene.cursor.location = (4.5, 1.25, -50)
    bpy.ops.terrain_snap.keep_reading()
    kept = bpy.context.window_manager.terrain_snap.kept_reading()
    assert kept.position == pytest.approx([4.5, 1.25, 2.25])
    bpy.context.scene.cursor.location.x = 99
    with pytest.raises(RuntimeError, match="off the map"):
        bpy.ops.terrain_snap.keep_reading()


def test_a_reading_has_the_paint_and_the_way_from_a_mark(addon):
    terrain = painted(height=lambda x, y: 0.75 * x)
    select(terrain)
    session, cursor = bpy.context.window_manager.terrain_snap, bpy.context.scene.cursor

    def reading_with(attribute):
        session.probed_attribute = attribute
        bpy.ops.terrain_snap.keep_reading()
        return session.kept_reading()

    cursor.location = (2, 1, 0)
    bpy.ops.terrain_snap.mark_point()
    cursor.location = (10, 1, 0)
    reading = reading_with("Snow")
    assert (reading.material, reading.uv, reading.value) == ("Rock", [10, 2], [0.75])
    groups = reading_groups(bpy.context.scene, reading, marked_point(bpy.context))
    assert groups[-1] == [
        ("From Mark", "10.000 m"),
        ("Rise", "6.000 m"),
        ("Gradient", "75.0%, 36.9°"),
    ]
    terrain.vertex_groups["Snow"].add(range(121), 0.5, "REPLACE")
    assert reading_with("Snow").value == [0.5]
    assert reading_with("Wind").value == [10, 1, 9]
    assert reading_with("No such name").value is None
    assert {"Snow", "Wind"} < set(WATCH.paint_names)
    bpy.ops.terrain_snap.clear_mark()
    assert marked_point(bpy.context) is None


def height_shown(terrain):
    """As the hover gets it: from a snapshot that the timer reads."""
    bpy.context.view_layer.update()
    WATCH.request(terrain)
    tick()
    assert not WATCH.peek(terrain).stale
    return WATCH.peek(terrain).snapshot.surface.height(0, 0)


def test_the_snapshot_follows_edits_frames_undo_and_loads(addon, tmp_path):
    terrain = picked_terrain(height=lambda x, y: 0)
    assert height_shown(terrain) == 0
    bpy.ops.ed.undo_push()
    terrain.modifiers.new("Raise", "DISPLACE").strength = 2
    assert height_shown(terrain) == 1
    bpy.ops.ed.undo_push()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "raised.blend"))
    bpy.ops.ed.undo()
    terrain = bpy.data.objects["Terrain"]
    assert height_shown(terrain) == 0
    for frame, terrain.location.z in ((9, 4), (1, 0)):
        terrain.keyframe_insert("location", frame=frame)
    assert height_shown(terrain) == 0
    bpy.context.scene.frame_set(9)
    assert height_shown(terrain) == 4
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "raised.blend"))
    assert height_shown(bpy.data.objects["Terrain"]) == 1


def test_the_snapshot_follows_a_collections_members(addon):
    tiles = new_collection("Tiles")
    grid_object(height=lambda x, y: 0, collection=tiles)
    assert height_shown(tiles) == 0
    deck = box(collection=new_collection("Bridges", tiles))
    assert height_shown(tiles) == 11
    bpy.data.objects.remove(deck)
    assert height_shown(tiles) == 0


def test_other_changes_leave_the_snapshot_fresh(addon):
    terrain, prop = picked_terrain(), box()
    height_shown(terrain)
    prop.location.x = 3
    bpy.context.scene.terrain_snap.align = 1
    select(terrain, prop)
    bpy.context.view_layer.update()
    assert not WATCH.peek(terrain).stale
