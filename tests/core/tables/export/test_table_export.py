import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from support import brute_force
from support.tables import export, picture, rough_grid, sidecar
from terrain_snap.core import Grid, TerrainSnapError, TriangleMesh, read_table
from terrain_snap.core.atomic import written_atomically
from terrain_snap.core.tables.engines.presets import PRESETS
from terrain_snap.core.tables.export import sampling

EXACT = [".csv", ".tsv", ".xyz", ".json", ".npy", ".asc"]
ROUNDED = [".raw", ".r8", ".r16", ".r32", ".tres", ".bin"]
HOLES = [(0, 0), (4, 5), (4, 6), (8, 12)]


def scattered_mesh():
    """A lattice with its inner vertices pushed off their lines, and its triangles' corners."""
    grid = rough_grid(spacing=(1.5, 1.25))
    vertices, triangles = brute_force.grid_triangles(grid.xs, grid.ys, grid.heights)
    inner = vertices.reshape(9, 13, 3)[1:-1, 1:-1, :2]
    inner += np.random.default_rng(1).uniform(-0.3, 0.3, inner.shape)
    return TriangleMesh(vertices, triangles), vertices[triangles]


@pytest.mark.parametrize("holes", [[], HOLES], ids=["whole", "holes"])
@pytest.mark.parametrize("suffix", EXACT + ROUNDED)
def test_a_grid_comes_back_in_place(tmp_path, suffix, holes):
    grid = rough_grid(origin=(556440.25, 5394932.125), holes=holes)
    report = export(grid, tmp_path / f"a{suffix}")
    table = read_table(report.path)
    allowed = 0 if suffix in EXACT else report.step / 2 * (1 + 1e-9)
    np.testing.assert_allclose(table.heights, grid.heights, rtol=0, atol=allowed)
    assert (table.origin, table.spacing, table.notes) == (grid.origin, grid.spacing, [])
    assert report.holes == len(holes)
    assert sorted(tmp_path.iterdir()) == sorted(report.files)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()


@pytest.mark.parametrize("suffix", EXACT)
def test_borders_that_are_all_holes_keep_their_place(tmp_path, suffix):
    rim = [
        (row, column)
        for row in range(9)
        for column in range(13)
        if row in (0, 4, 8) or column in (0, 12)
    ]
    grid = rough_grid(holes=rim)
    table = read_table(export(grid, tmp_path / f"a{suffix}").path)
    np.testing.assert_array_equal(table.heights, grid.heights)
    assert table.origin == grid.origin


@pytest.mark.parametrize("first_sample", ["nw", "sw", "ne", "se"])
@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2", "<f4", ">f4"])
def test_raw_layouts(tmp_path, monkeypatch, kind, first_sample):
    monkeypatch.setattr(sampling, "_BAND_SAMPLES", 30)
    grid, dtype = rough_grid(), np.dtype(kind)
    options = {"sample_type": dtype.name, "byte_order": "big" if kind[0] == ">" else "little"}
    report = export(grid, tmp_path / "a.raw", first_sample=first_sample, **options)
    samples, expected = np.fromfile(report.path, dtype).reshape(9, 13), grid.heights
    if dtype.kind == "u":
        expected = np.rint((expected - expected.min()) / np.ptp(expected) * np.iinfo(dtype).max)
    expected = np.flipud(expected) if "n" in first_sample else expected
    expected = np.fliplr(expected) if "e" in first_sample else expected
    np.testing.assert_array_equal(samples, expected.astype(dtype))
    np.testing.assert_allclose(read_table(report.path).heights, grid.heights, atol=report.step)


@pytest.mark.parametrize("kept", [True, False], ids=["kept", "sampled again"])
def test_a_mesh_is_sampled_up_to_all_four_borders(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(sampling, "_MOST_KEPT_SAMPLES", 10**6 * kept)
    mesh, corners = scattered_mesh()
    table = read_table(export(mesh, tmp_path / "a.npy", resolution=(23, 17)).path)
    np.testing.assert_allclose(table.bounds[:, :2], mesh.bounds[:, :2], atol=1e-12)
    expected = brute_force.heights(corners, *np.meshgrid(table.xs, table.ys), slack=1e-9)
    np.testing.assert_allclose(table.heights.ravel(), expected, atol=1e-9, equal_nan=False)


@pytest.mark.parametrize(
    "options", [{"preset": "bullet"}, {"resolution": (9, 7)}, {"resolution": 40}]
)
def test_the_match_agrees_with_a_dense_comparison(tmp_path, options):
    for surface in (scattered_mesh()[0], rough_grid()):
        report = export(surface, tmp_path / "a.npy", **options)
        table, match = read_table(report.path), report.match
        x, y = np.random.default_rng(2).uniform(*surface.bounds[:, :2], (400_000, 2)).T
        gaps = abs(table.height(x, y) - surface.height(x, y))
        assert match.rms == pytest.approx(np.sqrt((gaps**2).mean()), rel=0.03)
        assert match.worst >= gaps.max() * 0.99
        x, y, z = match.where
        assert z == pytest.approx(surface.height(x, y))
        assert match.worst == pytest.approx(abs(table.height(x, y) - z))


def test_the_worst_diagonal_is_found_in_a_large_table(tmp_path):
    heights = np.random.default_rng(0).normal(size=(1201, 1201))
    twist = np.diff(np.diff(heights, axis=0))
    match = export(Grid(heights), tmp_path / "a.npy", diagonal="nw-se").match
    assert match.worst == pytest.approx(abs(twist).max() / 2)


def test_a_spike_between_samples_is_the_worst_gap(tmp_path):
    heights = np.zeros((1001, 1001))
    heights[333, 777] = 4
    match = export(Grid(heights), tmp_path / "a.r32", resolution=11).match
    assert (match.worst, match.where) == (4, (777, 333, 4))


def test_a_hole_between_samples_is_mentioned(tmp_path):
    grid = rough_grid()
    vertices, triangles = brute_force.grid_triangles(grid.xs, grid.ys, grid.heights)
    mesh = TriangleMesh(vertices, np.delete(triangles, [60, 61], 0))
    assert "between samples" in export(mesh, tmp_path / "a.npy", resolution=(13, 9)).warnings[0]
    finer = export(mesh, tmp_path / "a.npy", resolution=(25, 17))
    assert (finer.holes, "between samples" in str(finer)) == (1, False)


def test_a_mesh_gets_a_size_from_its_own_detail(tmp_path):
    mesh, corners = scattered_mesh()
    assert export(mesh, tmp_path / "a.npy").resolution == (257, 144)
    floor = [[(-200, -2, -9), (200, -2, -9), (200, 20, -9)]]
    vertices = np.concatenate([corners, floor]).reshape(-1, 3)
    level = TriangleMesh(vertices, np.arange(len(vertices)).reshape(-1, 3))
    assert export(level, tmp_path / "a.npy").resolution[0] == 1025


def test_spacing_and_bounds(tmp_path):
    grid, path = rough_grid(), tmp_path / "a.npy"
    report = export(grid, path, spacing=0.25, bounds=(-4, 2, 1, 5))
    table = read_table(path)
    assert (table.origin, table.spacing, table.heights.shape) == ((-4, 2), (0.25, 0.25), (13, 21))
    np.testing.assert_allclose(table.heights, grid.height(*np.meshgrid(table.xs, table.ys)))
    assert report.holes == 4 * 21
    assert "spacing is 0.692308 × 0.666667" in export(grid, path, spacing=0.7).warnings[0]
    np.testing.assert_allclose(read_table(path).bounds[:, :2], grid.bounds[:, :2])


def test_layers(tmp_path):
    square = np.array([(0, 0, 1), (4, 0, 1), (4, 4, 1), (0, 4, 1)])
    halves = np.array([(0, 1, 2), (0, 2, 3)])
    mesh = TriangleMesh(
        np.vstack([square, np.add(square, (0, 0, 5))]), np.vstack([halves, halves + 4])
    )
    for layer, height in (("top", 6), ("bottom", 1)):
        report = export(mesh, tmp_path / "a.r16", layer=layer, resolution=5)
        assert (read_table(report.path).heights == height).all()
        assert report.match.worst < 1e-12


def test_holes_are_filled_counted_and_masked(tmp_path):
    grid, path = rough_grid(holes=HOLES), tmp_path / "a.r16"
    holes = np.isnan(grid.heights)
    assert "4 samples are in holes" in export(grid, path).warnings[0]
    assert not np.fromfile(path, "<u2").reshape(9, 13)[::-1][holes].any()
    np.testing.assert_array_equal(picture(tmp_path / sidecar(path)["mask"])[::-1], ~holes * 255)
    assert export(grid, path, fill=-50).height_range[0] == -50
    assert (read_table(path).heights[holes] == -50).all()
    export(rough_grid(), path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.r16", "a.r16.json"]
    (tmp_path / "a.r16.mask.png").write_text("painted by the user")
    export(rough_grid(), path)
    assert (tmp_path / "a.r16.mask.png").exists()


@pytest.mark.parametrize("suffix", [".r16", ".csv"])
def test_a_fixed_range_clips_and_counts(tmp_path, suffix):
    grid = rough_grid()
    report = export(grid, tmp_path / f"a{suffix}", height_range=(0, 4))
    assert report.clipped == np.count_nonzero((grid.heights < 0) | (grid.heights > 4)) > 0
    assert f"{report.clipped} samples are clipped" in str(report)
    np.testing.assert_allclose(read_table(report.path).heights, grid.heights.clip(0, 4), atol=4e-5)


@pytest.mark.parametrize("preset", PRESETS)
def test_flat_terrain_has_usable_numbers(tmp_path, preset):
    suffix = next(each for each in PRESETS[preset].sample_types if each not in (".png", ".exr"))
    report = export(
        Grid(np.full((5, 7), 12.5)), tmp_path / f"a{suffix}", preset=preset, preview=True
    )
    np.testing.assert_allclose(read_table(report.path).heights, 12.5, atol=1e-9)
    assert all(min(report.engine[name]) > 0 for name in {"size", "scale"} & set(report.engine))
    assert report.match.worst < 1e-9


@pytest.mark.parametrize(
    ("preset", "samples", "picked"),
    [
        ("unity", (13, 9), (33, 33)),
        ("unity", (65, 100), (129, 129)),
        ("unity", (5000, 3), (4097, 4097)),
        ("unreal", (13, 9), (127, 127)),
        ("unreal", (64, 127), (64, 127)),
        ("unreal", (257, 257), (505, 505)),
    ],
)
def test_a_preset_picks_a_valid_size(tmp_path, preset, samples, picked):
    assert export(rough_grid(*samples), tmp_path / "a.r16", preset=preset).resolution == picked


def test_tiles_share_their_edges_and_one_range(tmp_path):
    grid = rough_grid()
    report = export(grid, tmp_path / "a.r16", tiles=(3, 2))
    assert {tuple(sidecar(path)["height_range"]) for path, _ in report.tables} == {
        report.height_range
    }
    for x in range(3):
        for y in range(2):
            tile = read_table(tmp_path / f"a_x{x}_y{y}.r16")
            part = grid.heights[4 - 4 * y : 9 - 4 * y, 4 * x : 4 * x + 5]
            np.testing.assert_allclose(tile.heights, part, atol=report.step)
            assert tile.origin == (grid.xs[4 * x], grid.ys[4 - 4 * y])


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.raw", {"preset": "unity", "resolution": 500}, "257 × 257 or 513 × 513"),
        ("a.raw", {"preset": "unity", "resolution": (33, 65)}, "33 × 33 or 65 × 65"),
        ("a.raw", {"preset": "unity", "spacing": 1}, "33 × 33"),
        ("a.png", {"preset": "unreal", "resolution": 1025}, "1021 × 1021 or .*1009 × 1009"),
        ("a.png", {"preset": "unity"}, "end the name in .raw"),
        ("a.raw", {"preset": "unity", "byte_order": "big"}, "byte_order to be little"),
        ("a.raw", {"preset": "cryengine"}, "one of unity"),
        ("a.gif", {}, "extension must be one of"),
        ("a.png", {"sample_type": "float32"}, "cannot hold float32"),
        ("a.asc", {"first_sample": "sw"}, "first_sample to be nw"),
        ("a.raw", {"resolution": 10**9}, "from 2 to 65537"),
        ("a.raw", {"resolution": 60000}, "16385 × 16385"),
        ("a.raw", {"resolution": 9000, "tiles": 60}, "32769 × 32769"),
        ("a.raw", {"spacing": 1e-12}, "wider spacing"),
        ("a.raw", {"resolution": 1}, "from 2 to"),
        ("a.raw", {"resolution": 6.5}, "whole number"),
        ("a.raw", {"resolution": 9, "spacing": 1}, "only one"),
        ("a.raw", {"spacing": float("nan")}, "spacing to be a number"),
        ("a.raw", {"height_range": (3, 3)}, "lower end first"),
        ("a.raw", {"height_range": (0, 1), "fill": 2}, "outside the height range"),
        ("a.raw", {"bounds": (100, 100, 110, 110)}, "No sample falls on the terrain"),
    ],
)
def test_refusals_write_nothing(tmp_path, name, options, words):
    with pytest.raises(TerrainSnapError, match=words):
        export(rough_grid(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_unusable_paths(tmp_path):
    (tmp_path / "folder.raw.json").mkdir()
    (tmp_path / "file").touch()
    for path in ("folder.raw", "file/a.raw", "a" * 300 + ".raw"):
        with pytest.raises(TerrainSnapError, match=r"folder|Cannot write"):
            export(rough_grid(), tmp_path / path)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_cancel_at_any_point_leaves_the_old_files(tmp_path):
    grid, path, calls = rough_grid(holes=HOLES), tmp_path / "a.r16", []
    export(grid, path, calls.append, tiles=(2, 1), preview=True)
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert calls[-1] == 1
    for allowed in range(len(calls)):
        countdown = iter(range(allowed))

        def progress(done, countdown=countdown):
            if next(countdown, None) is None:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            export(grid, path, progress, tiles=(2, 1), preview=True, fill=9)
        assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_8193_samples_a_side_need_less_memory_than_the_file(tmp_path):
    grid, path = rough_grid(), tmp_path / "a.r16"
    tracemalloc.start()
    try:
        report = export(grid, path, resolution=8193)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size == 2 * 8193**2
    on_vertices = np.memmap(path, "<u2", "r", shape=(8193, 8193))[::-1024, ::2048].copy()
    heights = report.height_range[0] + on_vertices * report.step
    np.testing.assert_allclose(heights, grid.heights[:, ::3], atol=report.step)
    path.unlink()


def test_the_preview_is_lit_from_the_north_west_and_shows_holes(tmp_path):
    x, y = np.meshgrid(np.linspace(-2, 2, 81), np.linspace(-1, 1, 41))
    heights = np.where((x > 1.5) & (y > 0.5), np.nan, -np.hypot(x, y))
    export(Grid(heights, spacing=0.05), tmp_path / "a.npy", preview=True)
    pixels = picture(tmp_path / "a.npy.preview.png").astype(int)
    assert pixels.shape == (512, 1024, 4)
    assert pixels[156, 412, :3].sum() > 1.3 * pixels[356, 612, :3].sum()
    assert (pixels[5, -5, 3], pixels[-5, -5, 3]) == (0, 255)


KILLED_WHILE_WRITING = """
import os, pathlib
from terrain_snap.core.atomic import written_atomically
with written_atomically(pathlib.Path("a.r32")) as draft:
    draft.touch()
    os._exit(9)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there, only a draft's age tells")
def test_the_next_export_removes_the_draft_of_a_killed_run_and_no_other(tmp_path):
    with written_atomically(tmp_path / "mine.txt") as under_way:
        under_way.touch()
        subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING], cwd=tmp_path, check=False)
        elsewhere, stale = (tmp_path / f".terrain-snap-0000.{k}-a.r32" for k in (1, 2))
        elsewhere.touch()
        stale.touch()
        os.utime(stale, (0, 0))
        assert len(list(tmp_path.glob(".*"))) == 4
        export(rough_grid(), tmp_path / "b.r32")
        assert set(tmp_path.glob(".*")) == {under_way, elsewhere}
