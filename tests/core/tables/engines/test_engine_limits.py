"""What Unreal, Terrain3D, Godot, Jolt and Rapier refuse or clamp, by their own rules."""

import json
import math

import numpy as np
import pytest

from support.tables import export, rough_grid, sidecar
from terrain_snap.core import Grid, TerrainSnapError, read_table
from terrain_snap.core.tables.engines import terrain3d
from terrain_snap.core.tables.engines.numbers import Placing


def test_unreal_gets_its_own_sidecar_for_a_raw_file(tmp_path):
    for resolution in ((127, 64), (64, 64)):
        report = export(rough_grid(), tmp_path / "a.r16", preset="unreal", resolution=resolution)
        fields = json.loads((tmp_path / "a.json").read_text())
        assert (fields["width"], fields["height"], fields["bpp"]) == (*resolution, 16)
        assert (tmp_path / "a.json" in report.files, report.warnings) == (True, [])
    assert read_table(report.path).heights.shape == (64, 64)
    (tmp_path / "a.json").write_text('{"quest": 1}')
    report = export(rough_grid(), tmp_path / "a.r16", preset="unreal")
    assert "another file" in report.warnings[0]
    assert (tmp_path / "a.json").read_text() == '{"quest": 1}'


@pytest.mark.parametrize(
    ("resolution", "components", "words"),
    [
        ((8129, 255), [32, 1], None),
        ((1024, 32), [33, 1], "older editors clamp"),
        ((1793, 8), [256, 1], "older editors clamp"),
        ((8671, 511), [17, 1], "clamps it to 8,191"),
    ],
)
def test_unreals_sizes(tmp_path, resolution, components, words):
    report = export(rough_grid(), tmp_path / "a.r16", preset="unreal", resolution=resolution)
    assert report.engine["components"] == components
    assert [words in warning for warning in report.warnings] == [True] * bool(words)


def test_unreal_refuses_too_many_components_and_picks_few(tmp_path):
    with pytest.raises(TerrainSnapError, match="does not take"):
        export(rough_grid(), tmp_path / "a.r16", preset="unreal", resolution=(7 * 257 + 1, 8))
    assert export(rough_grid(260, 8), tmp_path / "a.r16", preset="unreal").resolution == (505, 505)


@pytest.mark.parametrize(
    ("name", "warned"), [("valley-2", True), ("hillsV3", True), ("hill-2", False), ("x_1", False)]
)
def test_names_that_unreal_takes_for_tiles(tmp_path, name, warned):
    report = export(rough_grid(), tmp_path / f"{name}.png", preset="unreal")
    assert ("for a tile" in str(report)) == warned


def corner_in_terrain3d(engine, size, version):
    """Where its importer puts the first sample, in metres, with its clamps and its refusal."""
    spacing = np.float32(np.clip(engine["vertex_spacing"], 0.25, 100))
    region = engine["region_size"]
    if version == "1.1":
        start = np.clip(engine["import_position_1_1"], -8192, 8192)
    else:
        start = np.clip(engine["import_position"], -8192, 8192).astype(np.float32) / spacing
    assert (abs(start) <= 16 * region).all() and (start + size <= 16 * region).all()
    return spacing * (start if version == "1.1" else np.floor(start / region) * region)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize("spacing", [0.25, 0.3, 1, 2.7, 30, 100])
@pytest.mark.parametrize("side", [300, 4097, 9000])
@pytest.mark.parametrize("west", [0, -768, -6000, 5000, 556440])
def test_terrain3d_puts_the_table_where_the_props_are(west, side, spacing, version):
    extent = (side - 1) * spacing
    table = Placing(west, 77 - extent, west + extent, 77, 0, 1, side, side, 1, False)
    engine = terrain3d.numbers(table)
    x, _, z = engine["props_offset"]
    corner = corner_in_terrain3d(engine, side, version)
    np.testing.assert_allclose(corner, [west + x, -77 + z], atol=1e-2)
    advice = " ".join(terrain3d.advice("a", table))
    assert "props_offset" in advice
    assert ("region_size" in advice) == (engine["region_size"] > 256)


def test_terrain3ds_tiles_share_one_offset(tmp_path):
    grid = rough_grid(origin=(556440, 5394932), spacing=40)
    report = export(grid, tmp_path / "a.r16", preset="terrain3d", tiles=2)
    for path, engine in report.tables:
        table = read_table(path)
        x, _, z = report.engine["props_offset"]
        corner = corner_in_terrain3d(engine, 256, "1.0")
        np.testing.assert_allclose(corner, [table.xs[0] + x, z - table.ys[-1]], atol=1e-2)


def test_terrain3ds_spacing_stays_in_its_range_or_is_warned_of(tmp_path):
    path = tmp_path / "a.r16"
    fine = export(rough_grid(spacing=0.11), path, preset="terrain3d")
    assert fine.engine["vertex_spacing"] == pytest.approx(0.25)
    assert "finer than" in str(fine)
    coarse = export(rough_grid(spacing=330), path, preset="terrain3d")
    assert 90 < coarse.engine["vertex_spacing"] <= 100
    assert "clamps" not in str(fine) + str(coarse)
    asked = export(rough_grid(spacing=0.1), path, preset="terrain3d", spacing=0.1)
    assert "clamps a vertex_spacing of 0.1 to 0.25" in str(asked)


def test_a_godot_scene_has_square_cells_and_reads_without_its_sidecar(tmp_path):
    grid = rough_grid()
    report = export(grid, tmp_path / "a.tscn")
    assert report.spacing == (0.5, 0.5) and report.engine["scale"] == [0.5] * 3
    assert report.warnings == []
    (tmp_path / "a.tscn.json").unlink()
    table = read_table(report.path)
    np.testing.assert_allclose(table.heights[:, ::3], grid.heights, atol=1e-6)
    assert table.origin == grid.origin
    report.path.write_text(report.path.read_text().replace("(0.5, 0, 0,", "(0.4, 0, 0.3,"))
    with pytest.raises(TerrainSnapError, match="turned"):
        read_table(report.path)


def test_jolts_table_is_square(tmp_path):
    assert export(rough_grid(), tmp_path / "a.r32", preset="jolt").resolution == (13, 13)
    assert export(Grid(np.eye(2)), tmp_path / "a.r32", preset="jolt").resolution == (3, 3)
    with pytest.raises(TerrainSnapError, match="9 × 9 or 13 × 13"):
        export(rough_grid(), tmp_path / "a.r32", preset="jolt", resolution=(13, 9))


def test_rapiers_file_runs_south_first_and_comes_back_in_place(tmp_path):
    grid = rough_grid(holes=[(2, 3), (8, 12)])
    path = export(grid, tmp_path / "a.r32", preset="rapier").path
    samples = np.fromfile(path, "<f4")
    assert np.isfinite(samples).all()
    np.testing.assert_allclose(samples[:9], grid.heights[::-1, 0], atol=1e-6)
    np.testing.assert_allclose(read_table(path).heights, grid.heights, atol=1e-6)
    # The first release would misread it, and refuses this version.
    assert sidecar(path)["version"] == 2
    assert sidecar(export(grid, tmp_path / "b.r32").path)["version"] == 1
    assert math.prod(sidecar(path)["size"]) == len(samples)
