"""Ragged borders, which are closed, and real holes, which are not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute_force
from support.tables import export, picture, rough_grid, sidecar
from terrain_snap.core import Grid, TerrainSnapError, TriangleMesh, read_table
from terrain_snap.core.tables.export import engine_ground as ground
from terrain_snap.core.tables.export import sampling

LINE = np.linspace(-50, 50, 41)


def slope(x, y):
    return 0.4 * x - 0.3 * y + 20


def sheet(change=lambda points: None, without=lambda x, y: x > 99):
    """A tilted square. `change` moves its vertices [row, column, xy]; `without` picks faces."""
    vertices, triangles = brute_force.grid_triangles(LINE, LINE, np.zeros((41, 41)))
    triangles = triangles[~without(*vertices[triangles].mean(1).T[:2])]
    change(vertices.reshape(41, 41, 3)[:, :, :2])
    vertices[:, 2] = slope(*vertices.T[:2])
    return TriangleMesh(vertices, triangles), vertices[triangles]


def nudge(points):
    points[20, 0, 0] -= 0.1


def fray(seed):
    def change(points):
        random = np.random.default_rng(seed)
        points[:, [0, -1], 0] += random.uniform(-1.2, 1.2, (41, 2))
        points[[0, -1], :, 1] += random.uniform(-1.2, 1.2, (2, 41))

    return change


def turn(degrees):
    def change(points):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        points[:] = points @ [[cos, sin], [-sin, cos]]

    return change


def nearest_on_edges(corners, x, y):
    """The height of the nearest point of any triangle's edge."""
    start = corners.reshape(-1, 3)
    step = np.roll(corners, 1, axis=1).reshape(-1, 3) - start
    offset = np.array([x, y]) - start[:, :2]
    along = np.clip((offset * step[:, :2]).sum(1) / (step[:, :2] ** 2).sum(1), 0, 1)
    points = start + along[:, None] * step
    distances = np.hypot(points[:, 0] - x, points[:, 1] - y)
    return points[distances.argmin(), 2], distances.min()


def table_and_truth(report, mesh):
    table = read_table(report.path)
    x, y = np.meshgrid(table.xs, table.ys)
    return table.heights, mesh.height(x, y), x, y


def test_one_nudged_vertex_keeps_the_grids_size_and_makes_no_cliff(tmp_path):
    mesh, _ = sheet(nudge)
    report = export(mesh, tmp_path / "a.r16")
    assert (report.resolution, report.holes, report.fringe) == ((41, 41), 0, 40)
    assert report.to_dict()["fringe"] == 40
    assert report.warnings == [
        "40 samples are just beyond the terrain's ragged border, "
        "at the height of the nearest ground."
    ]
    heights, _, _, y = table_and_truth(report, mesh)
    np.testing.assert_allclose(heights[:19, 0], slope(-50, y[:19, 0]), atol=report.step)


@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from([9, 64, 130]))
def test_a_fringe_takes_the_nearest_grounds_height(tmp_path_factory, seed, resolution):
    mesh, corners = sheet(fray(seed))
    report = export(mesh, tmp_path_factory.mktemp("t") / "a.npy", resolution=resolution)
    heights, truth, x, y = table_and_truth(report, mesh)
    outside = np.isnan(truth)
    assert (report.holes, report.fringe) == (0, outside.sum())
    np.testing.assert_allclose(heights[~outside], truth[~outside], atol=1e-9)
    some = np.argwhere(outside)[:: 1 + outside.sum() // 60]
    errors = [heights[*at] - nearest_on_edges(corners, x[*at], y[*at])[0] for at in some]
    # Where two stretches of the outline are about as near, either may be taken.
    assert np.percentile(np.abs(errors), 90) < 0.05
    assert np.abs(errors).max() < 1.5


def test_a_table_that_is_not_held_whole_has_the_same_fringe(tmp_path, monkeypatch):
    mesh, _ = sheet(fray(1))
    kept = export(mesh, tmp_path / "a.npy", resolution=50)
    monkeypatch.setattr(sampling, "_MOST_KEPT_SAMPLES", 0)
    monkeypatch.setattr(sampling, "_BAND_SAMPLES", 300)
    again = export(mesh, tmp_path / "b.npy", resolution=50)
    np.testing.assert_allclose(np.load(again.path), np.load(kept.path), atol=1e-9)
    assert again.match.worst == pytest.approx(kept.match.worst)


@pytest.mark.parametrize(
    "without",
    [
        lambda x, y: np.hypot(x - 10, y) < 9,
        lambda x, y: (abs(x + 46.25) < 1.2) & (abs(y) < 10),
        lambda x, y: (x < -30) & (abs(y + 20) < 7.5),
        lambda x, y: (x < -30) & (y > 30),
    ],
    ids=["a lake", "a ditch by the border", "a bay", "a missing corner"],
)
def test_real_holes_stay_beside_a_fringe(tmp_path, without):
    mesh, _ = sheet(nudge, without)
    report = export(mesh, tmp_path / "a.npy", resolution=120)
    heights, truth, _, _ = table_and_truth(report, mesh)
    np.testing.assert_array_equal(np.isnan(heights[:, 1:]), np.isnan(truth[:, 1:]))
    np.testing.assert_array_equal(np.isnan(heights[:, 0]), np.isnan(truth[:, 1]))
    assert report.holes > 20 < report.fringe


@pytest.mark.parametrize(
    ("mesh", "options"),
    [
        (sheet(without=lambda x, y: np.hypot(x, y) > 50)[0], {}),
        (sheet(turn(1))[0], {}),
        (sheet(turn(-3.5))[0], {}),
        (sheet(turn(30))[0], {}),
        (sheet(nudge)[0], {"bounds": (-50.1, -50, 50, 50)}),
        (Grid(np.pad([[np.nan]], (0, 64))), {}),
    ],
    ids=["round", "1°", "3.5°", "30°", "bounds", "a cell cut from a grid"],
)
def test_other_outlines_are_kept(tmp_path, mesh, options):
    report = export(mesh, tmp_path / "a.npy", resolution=65, **options)
    heights, truth, _, _ = table_and_truth(report, mesh)
    np.testing.assert_array_equal(np.isnan(heights), np.isnan(truth))
    assert report.fringe == 0 < report.holes


@pytest.mark.parametrize("coarse", [False, True])
def test_a_fill_from_the_rim_carries_the_ground_across(tmp_path, monkeypatch, coarse):
    monkeypatch.setattr(ground, "_MOST_MEMBRANE_CELLS", 40 if coarse else 2048)
    x, y = np.meshgrid(np.arange(101.0), np.arange(80.0))
    holes = np.hypot(x - 60, y - 33) < 22
    grid = Grid(np.where(holes, np.nan, slope(x, y)))
    report = export(grid, tmp_path / "a.r16", fill_from="rim")
    written = report.height_range[0] + np.fromfile(report.path, "<u2") * report.step
    assert abs(written.reshape(80, 101)[::-1] - slope(x, y)).max() < 0.7  # of 22 across the hole
    assert "from their rims" in report.warnings[0]
    np.testing.assert_array_equal(picture(tmp_path / "a.r16.mask.png")[::-1] == 0, holes)
    np.testing.assert_array_equal(np.isnan(read_table(report.path).heights), holes)
    assert np.isnan(np.load(export(grid, tmp_path / "a.npy", fill_from="rim").path)).any()
    with pytest.raises(TerrainSnapError, match="only one"):
        export(grid, tmp_path / "a.r16", fill_from="rim", fill=0)


@pytest.mark.parametrize("tiles", [1, 2])
@pytest.mark.parametrize("suffix", [".tres", ".tscn", ".r32"])
def test_godots_first_sample_is_never_a_hole_but_comes_back_as_one(tmp_path, suffix, tiles):
    grid = rough_grid(spacing=2, holes=[(8, 0), (8, 1), (4, 6), (2, 2)])
    report = export(grid, tmp_path / f"a{suffix}", preset="godot", tiles=tiles)
    assert "first sample is a hole" in str(report)
    for path, _ in report.tables:
        table = read_table(path)
        columns = np.searchsorted(grid.xs, table.xs)
        expected = grid.heights[np.searchsorted(grid.ys, table.ys)][:, columns]
        np.testing.assert_allclose(table.heights, expected, atol=1e-6)
        assert sidecar(path)["holes"] == np.isnan(expected).sum()
        if suffix == ".r32":
            assert np.isfinite(np.fromfile(path, "<f4")[0])
        else:
            assert "Array(nan" not in path.read_text()
