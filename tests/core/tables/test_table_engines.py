"""Exports as ground in pybullet, MuJoCo and Godot."""

import numpy as np
import pytest

from support.engines import bullet_heights, godot_heights, mujoco_heights
from support.tables import export, mid_cell_points, rough_grid
from terrain_snap.core import Grid, read_table

# The samples are float32, and so is the engines' own arithmetic. Godot's runs along a 60 m ray.
ENGINES = {
    "bullet": (".npy", bullet_heights, 4),
    "mujoco": (".bin", mujoco_heights, 4),
    "godot": (".tres", godot_heights, 24),
}
LAYOUTS = [{}, {"resolution": (10, 16)}, {"tiles": 2}, {"height_range": (-20, 5)}]


@pytest.mark.parametrize(
    ("preset", "options"),
    [(preset, options) for preset in ENGINES for options in LAYOUTS]
    # Godot 3 lifts a shape that is scaled in height, by not scaling the offset of its middle.
    + [(preset, {"unit_scale": 0.5}) for preset in ("bullet", "mujoco")],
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


@pytest.mark.parametrize("preset", ["bullet", "mujoco"])
def test_flat_ground_and_filled_holes_in_the_engine(tmp_path, preset):
    suffix, cast, _ = ENGINES[preset]
    grid = Grid([[2.5, 2.5, np.nan], [2.5, 2.5, 2.5], [2.5, 2.5, 2.5]])
    path = export(grid, tmp_path / f"a{suffix}", preset=preset).path
    np.testing.assert_allclose(cast(path, *mid_cell_points(grid)), 2.5, atol=1e-6)
