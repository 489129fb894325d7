"""Exports as ground in pybullet, MuJoCo, Godot, Jolt and Rapier."""

import numpy as np
import pytest

from support.engines import bullet_heights, godot_heights, mujoco_heights, node_heights
from support.tables import export, mid_cell_points, rough_grid
from terrain_snap.core import Grid, read_table

# The samples are float32, and so is the engines' own arithmetic. Some run along a 60 m ray.
ENGINES = {
    "bullet": (".npy", bullet_heights, 4),
    "mujoco": (".bin", mujoco_heights, 4),
    "godot": (".tres", godot_heights, 24),
    "jolt": (".r32", node_heights, 1),
    "rapier": (".r32", node_heights, 24),
}
LAYOUTS = [{}, {"resolution": (10, 16)}, {"tiles": (2, 1)}, {"height_range": (-20, 5)}]


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        (preset, options)
        for preset in ENGINES
        for options in LAYOUTS[:3]
        if (preset, options) != ("jolt", LAYOUTS[1])
    ]
    + [(preset, LAYOUTS[3]) for preset in ("bullet", "mujoco", "godot")]
    # Godot 3 lifts a shape that is scaled in height, by not scaling the offset of its middle.
    + [(preset, {"unit_scale": 0.5}) for preset in ("bullet", "mujoco", "jolt", "rapier")],
    ids=str,
)
def test_rays_in_the_engine_hit_the_predicted_ground(tmp_path, preset, options):
    suffix, cast, steps = ENGINES[preset]
    report = export(rough_grid(), tmp_path / f"a{suffix}", preset=preset, **options)
    unit, rounding = options.get("unit_scale", 1), steps * report.step
    for path, _ in report.tables:
        table = read_table(path)
        x, y = mid_cell_points(table)
        found = cast(path, unit * x, unit * y) / unit
        np.testing.assert_allclose(found, table.height(x, y), rtol=0, atol=rounding)
        assert abs(found - rough_grid().height(x, y)).max() <= report.match.worst + rounding
        other = "sw-ne" if table.diagonal == "nw-se" else "nw-se"
        assert abs(found - read_table(path, diagonal=other).height(x, y)).max() > 0.1


@pytest.mark.parametrize("preset", ["bullet", "mujoco", "rapier"])
def test_flat_ground_and_filled_holes_in_the_engine(tmp_path, preset):
    suffix, cast, _ = ENGINES[preset]
    grid = Grid([[2.5, 2.5, np.nan], [2.5, 2.5, 2.5], [2.5, 2.5, 2.5]])
    path = export(grid, tmp_path / f"a{suffix}", preset=preset).path
    np.testing.assert_allclose(cast(path, *mid_cell_points(grid)), 2.5, atol=1e-5)


def test_holes_are_holes_in_jolt(tmp_path):
    grid = rough_grid(9, 9, holes=[(8, 0), (4, 5), (0, 8)], diagonal="nw-se")
    report = export(grid, tmp_path / "a.r32", preset="jolt")
    x, y = mid_cell_points(grid)
    np.testing.assert_allclose(node_heights(report.path, x, y), grid.height(x, y), atol=report.step)
    assert np.isnan(grid.height(x, y)).sum() == 10
    np.testing.assert_allclose(read_table(report.path).heights, grid.heights, atol=1e-6)


@pytest.mark.parametrize("unit", [1, 0.25])
def test_a_godot_scene_needs_no_numbers(tmp_path, unit):
    # Godot 3 lifts a shape that is scaled in height, unless the middle of its range is at 0.
    heights = rough_grid().heights
    grid = Grid(heights - (heights.min() + heights.max()) / 2, (-7, 3), 1.5)
    path = export(grid, tmp_path / "hills.v2.tscn", unit_scale=unit).path
    x, y = mid_cell_points(grid)
    found = godot_heights(path, unit * x, unit * y) / unit
    np.testing.assert_allclose(found, grid.height(x, y), atol=1e-4)
