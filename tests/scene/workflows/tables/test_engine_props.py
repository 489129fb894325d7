"""Props from a real glTF export, on ground decoded by each engine's own formula."""

import json

import bpy
import numpy as np
import pytest

from support.engines import godot_heights
from support.scenes import box, grid_object, link
from support.tables import gaps_in_engine, picture, sidecar
from terrain_snap import api


def level(samples=(41, 25)):
    terrain = grid_object(size=(40, 30), samples=samples, location=(13, -6, 20))
    places = np.random.default_rng(3).uniform((-6, -20), (32, 8), (40, 2))
    return terrain, [link(f"Prop {k}", None, (x, y, 50)) for k, (x, y) in enumerate(places)]


def gltf_positions(folder, props):
    bpy.ops.export_scene.gltf(filepath=str(folder / "level.gltf"), export_format="GLTF_SEPARATE")
    nodes = {
        node["name"]: node for node in json.loads((folder / "level.gltf").read_text())["nodes"]
    }
    return np.array([nodes[prop.name]["translation"] for prop in props])


@pytest.mark.parametrize(
    ("preset", "suffix"),
    [
        ("unity", ".raw"),
        ("unity-baked-axes", ".raw"),
        ("unreal", ".png"),
        ("unreal", ".r16"),
        ("godot", ".tres"),
        ("terrain3d", ".exr"),
        ("terrain3d", ".r16"),
        ("d3d", ".raw"),
    ],
)
def test_props_stand_on_the_engines_ground(tmp_path, preset, suffix):
    terrain, props = level()
    api.snap(props, terrain)
    report = api.export_heights(terrain, tmp_path / f"hills{suffix}", preset=preset)
    gaps = gaps_in_engine(report.path, gltf_positions(tmp_path, props))
    assert abs(gaps).max() <= report.match.worst + report.step + 1e-4 < 0.2
    # On the table brought back, nothing is left of the gap: the diagonal is the engine's.
    api.snap(props, api.import_heights(report.path))
    assert abs(gaps_in_engine(report.path, gltf_positions(tmp_path, props))).max() < 1e-4


def test_props_stand_on_the_ground_in_godot_itself(tmp_path):
    terrain, props = level()
    path = api.export_heights(terrain, tmp_path / "hills.tres").path
    api.snap(props, api.import_heights(path))
    x, up, z = gltf_positions(tmp_path, props).T
    np.testing.assert_allclose(godot_heights(path, x, -z), up, rtol=0, atol=1e-4)


def test_unreal_tiles_join_into_one_landscape(tmp_path):
    terrain, props = level()
    api.snap(props, terrain)
    report = api.export_heights(
        terrain, tmp_path / "hills.png", preset="unreal", tiles=2, resolution=64
    )
    whole = np.block([[picture(tmp_path / f"hills_x{x}_y{y}.png") for x in (0, 1)] for y in (0, 1)])
    assert (report.engine["section_size"], report.engine["components"]) == ([127, 127], [1, 1])
    gaps = gaps_in_engine(tmp_path / "hills_x1_y0.png", gltf_positions(tmp_path, props), whole)
    assert abs(gaps).max() <= report.match.worst + 1e-4 < 0.05


def test_unity_tiles_meet(tmp_path):
    terrain, props = level()
    api.snap(props, terrain)
    report = api.export_heights(terrain, tmp_path / "hills.raw", preset="unity", tiles=(2, 1))
    first, second = (np.fromfile(path, "<u2").reshape(33, 33) for path, _ in report.tables)
    np.testing.assert_array_equal(first[:, -1], second[:, 0])
    points = gltf_positions(tmp_path, props)
    for (path, _), own in zip(report.tables, (points[:, 0] > 13, points[:, 0] < 13), strict=True):
        assert abs(gaps_in_engine(path, points[own])).max() <= report.match.worst + 1e-4 < 0.2


@pytest.mark.parametrize("tiles", [1, 2])
def test_the_bounds_that_terrain3d_advises_hold_all_and_need_no_offset(tmp_path, tiles):
    terrain, _ = level()
    advice = api.export_heights(
        terrain, tmp_path / "a.exr", preset="terrain3d", tiles=tiles
    ).warnings[-1]
    spacing, _, _, *bounds = advice.removesuffix(".").split()[-7:]
    options = {"spacing": float(spacing), "bounds": list(map(float, bounds))}
    report = api.export_heights(terrain, tmp_path / "a.exr", preset="terrain3d", **options)
    assert report.engine["props_offset"] == [0, 0, 0]
    assert (np.multiply(options["bounds"], [-1, -1, 1, 1]) >= [7, 21, 33, 9]).all()


def test_the_scenes_unit_scale_follows_fbx_for_unreal_and_gltf_for_godot(tmp_path):
    terrain, props = level()
    api.snap(props, terrain)
    bpy.context.scene.unit_settings.scale_length = 0.01
    points = gltf_positions(tmp_path, props)
    godot = api.export_heights(terrain, tmp_path / "a.tres")
    assert abs(gaps_in_engine(godot.path, points)).max() < 0.1
    unreal = api.export_heights(terrain, tmp_path / "a.png", preset="unreal")
    assert abs(gaps_in_engine(unreal.path, points * 0.01)).max() < 0.001
    assert sidecar(unreal.path)["origin"] == [-7, -21]
    assert all("unit_scale" in report.warnings[-1] for report in (godot, unreal))


def test_props_that_would_float_or_sink_are_named(tmp_path):
    heights = np.zeros((9, 9))
    heights[1, 1], heights[5, 5] = 2, -1
    terrain = grid_object(height=heights, size=(8, 8), samples=(9, 9))
    small = {"low": (-0.001, -0.001, 0), "high": (0.001, 0.001, 1)}
    places = {"Peak": (-3, -3), "Pit": (1, 1), "Plain": (-2, 3), "Outside": (3.5, 0)}
    props = [box(name, (x, y, 5), **small) for name, (x, y) in places.items()]
    api.snap(props, terrain)
    props.append(box("Cloud", (-2, 3, 9)))
    path, options = tmp_path / "a.npy", {"spacing": 2, "bounds": (-4, -4, 2, 4)}
    report = api.export_heights(terrain, path, objects=props, **options)
    found = {item.name: item for item in report.props.problems}
    statuses = {name: item.status for name, item in found.items()}
    assert statuses == {"Peak": "floating", "Pit": "buried", "Outside": "missed"}
    assert [found["Peak"].distance, found["Pit"].distance] == pytest.approx([2, 1], abs=0.01)
    assert not report.ok
    assert "Peak: floating" in str(report)
    assert "Cloud" in report.warnings[-1]
    api.snap(props[:3], api.import_heights(path))
    assert api.export_heights(terrain, path, objects=props[:3], **options).ok
