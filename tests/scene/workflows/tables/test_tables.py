import inspect

import bpy
import numpy as np
import pytest

from support import brute_force
from support.scenes import box, grid_object, new_collection, world_triangles
from support.tables import export, mid_cell_points, rough_grid, sidecar
from terrain_snap import api
from terrain_snap.core import Grid, TerrainSnapError, read_table
from terrain_snap.core.tables.formats import BY_SUFFIX
from terrain_snap.core.tables.options import EXPORT_OPTIONS
from terrain_snap.operators.tables import clipboard_text, last_export


def test_the_api_takes_every_declared_option():
    parameters = inspect.signature(api.export_heights).parameters
    defaults = {option.name: getattr(option, "default", None) for option in EXPORT_OPTIONS}
    assert {name: parameters[name].default for name in defaults} == defaults


@pytest.mark.parametrize("suffix", [suffix for suffix, each in BY_SUFFIX.items() if each.read])
def test_every_format_comes_back_as_terrain(tmp_path, suffix):
    bpy.context.scene.view_settings.exposure = 2
    terrain = grid_object(size=(40, 24 if suffix == ".tscn" else 30), samples=(21, 13))
    terrain.location = (5, -70, 300)
    report = api.export_heights(terrain, tmp_path / f"hills{suffix}")
    before, obj = api.surface(terrain), api.import_heights(report.path)
    after = api.surface(obj)
    assert isinstance(after, Grid)
    np.testing.assert_allclose(after.heights, before.heights, rtol=0, atol=report.step / 2 + 1e-6)
    np.testing.assert_allclose([after.origin, after.spacing], [before.origin, before.spacing])
    assert (obj.name, len(bpy.data.images)) == ("hills", 0)
    assert not obj.data.validate()
    assert all(face.normal.z > 0 for face in obj.data.polygons)


@pytest.mark.parametrize("suffix", [".png", ".exr"])
def test_pictures_are_exact_and_keep_holes(tmp_path, suffix):
    heights = np.arange(65536.0).reshape(256, 256) - 30000
    heights[7, 9] = np.nan
    path = export(Grid(heights), tmp_path / f"a{suffix}").path
    np.testing.assert_array_equal(read_table(path).heights, heights)


@pytest.mark.parametrize(
    ("name", "side", "figures"),
    [
        ("panda_heightfield.png", 1024, [6312, 63555, 27476.59]),
        ("terrain3d_mountain1.exr", 256, [0, 1.004875, 0.1637428]),
    ],
)
def test_real_pictures(data, name, side, figures):
    heights = read_table(data / "terrain" / name).heights
    assert heights.shape == (side, side)
    assert [heights.min(), heights.max(), heights.mean()] == pytest.approx(figures, rel=1e-6)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
def test_pictures_from_other_programs(tmp_path, mode):
    grey = np.arange(256, dtype=np.uint8).reshape(8, 32)
    image = pytest.importorskip("PIL.Image")
    image.fromarray(grey).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_table(tmp_path / "a.png").heights[::-1], grey)
    image.fromarray(np.dstack([grey, grey[::-1], grey])).save(tmp_path / "a.png")
    with pytest.raises(TerrainSnapError, match="in colour"):
        read_table(tmp_path / "a.png")


@pytest.mark.parametrize("diagonal", ["sw-ne", "nw-se"])
def test_a_far_table_keeps_its_precision_its_diagonal_and_its_holes(tmp_path, diagonal):
    near = rough_grid(holes=[(4, 5), (0, 0)])
    grid = Grid(near.heights + 4000, (556440.013, 5394932.377), (0.3, 0.7), diagonal)
    obj = api.import_heights(export(grid, tmp_path / "a.npy").path)
    x, y = mid_cell_points(grid)
    expected = grid.height(x, y)
    np.testing.assert_allclose(
        brute_force.heights(world_triangles(obj), x, y), expected, rtol=0, atol=1e-5
    )
    np.testing.assert_allclose(api.surface(obj).height(x, y), expected, rtol=0, atol=1e-5)


def test_a_turned_collection_with_a_bridge(tmp_path):
    ground = new_collection("Ground")
    terrain = grid_object(samples=(15, 15), collection=ground)
    terrain.rotation_euler.z = 0.4
    bridge = box("Bridge", (1, 2, 9), ground, low=(-6, -2, 0), high=(6, 2, 1))
    for layer, pick in (("top", np.max), ("bottom", np.min)):
        table = read_table(
            api.export_heights(ground, tmp_path / "a.npy", resolution=30, layer=layer).path
        )
        x, y = np.meshgrid(table.xs, table.ys)
        expected = brute_force.heights(world_triangles(terrain, bridge), x, y, pick)
        np.testing.assert_allclose(table.heights.ravel(), expected, atol=1e-4)


def test_an_upright_terrain_is_refused(tmp_path):
    terrain = grid_object(height=lambda x, y: 0)
    terrain.rotation_euler.x = np.pi / 2
    with pytest.raises(TerrainSnapError, match="no area when seen from above"):
        api.export_heights(terrain, tmp_path / "a.png")


def test_progress_only_rises(tmp_path):
    seen = []
    options = {"resolution": 700, "tiles": 2, "objects": box(), "progress": seen.append}
    api.export_heights(grid_object(), tmp_path / "a.r16", **options)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)


def test_a_failed_import_leaves_the_scene_alone(tmp_path):
    (tmp_path / "a.csv").write_text("1,\n,2\n")
    with pytest.raises(TerrainSnapError, match="no three neighbouring samples"):
        api.import_heights(tmp_path / "a.csv")
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 0


def test_paths_beside_the_blend(tmp_path):
    terrain = grid_object()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    assert api.export_heights(terrain, "//out/a.r16").path == tmp_path / "out" / "a.r16"
    assert len(api.import_heights("//out/a.r16").data.vertices) == 41 * 41


def test_the_operators(tmp_path, addon):
    operators, path = bpy.ops.terrain_snap, tmp_path / "hills.raw"
    assert not operators.export_heights.poll()
    assert not operators.copy_engine_numbers.poll()
    terrain = bpy.context.scene.terrain_snap.terrain_object = grid_object(samples=(101, 101))
    props = [box(f"Box {k}", (3 * k - 15, 2 * k - 9, 10)) for k in range(10)]
    api.snap(props, terrain)
    for prop in props:
        prop.select_set(True)
    options = {"preset": "UNITY", "resolution": (33, 33), "tolerance": 0.015}
    assert operators.export_heights(filepath=str(path), **options) == {"FINISHED"}
    assert sidecar(path)["size"] == [33, 33]
    report = last_export(bpy.context)
    assert clipboard_text(report, "position").startswith("Vector3(-20,-4.")
    assert "size: Vector3(40," in clipboard_text(report, "")
    assert operators.copy_engine_numbers() == {"FINISHED"}
    operators.select_engine_misfits()
    selected = {obj.name for obj in bpy.context.selected_objects}
    assert selected == {item["name"] for item in report["items"]}
    assert 0 < len(selected) < len(props)
    with pytest.raises(RuntimeError, match="33 × 33 or 65 × 65"):
        operators.export_heights(filepath=str(path), preset="UNITY", resolution=(50, 50))

    bpy.ops.ed.undo_push()
    assert operators.import_heights(
        "EXEC_DEFAULT", True, filepath=str(path), spacing=(0.1, 0.1)
    ) == {"FINISHED"}
    assert bpy.context.active_object.dimensions.x == pytest.approx(3.2)
    bpy.ops.ed.undo()
    assert "hills" not in bpy.data.objects
