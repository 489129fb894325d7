"""Many rays at once are marched towards a grid, and must hit just what each would hit alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support import brute_force
from terrain_snap.core import Grid, Surface
from terrain_snap.core.surfaces import grid_geometry
from terrain_snap.core.surfaces.grid_geometry import GridGeometry


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_no_step_passes_through_the_ground(seed):
    random = np.random.default_rng(seed)
    xs, ys = 0.5 * np.arange(110) - 20, 1.5 * np.arange(70) + 1000
    heights = 3 * np.sin(xs / 5) * np.cos(ys[:, None] / 9)
    for _ in range(4):  # lone spikes and pits, which a long step would miss
        heights[random.integers(70), random.integers(110)] += random.uniform(-30, 30)
    grid = Grid(heights, (xs[0], ys[0]), (0.5, 1.5), random.random((69, 109)) < 0.5)
    corners = grid.corners(np.arange(grid.triangle_count))
    tips = corners[abs(corners[..., 2]).max(1) > 4].mean(1)
    targets = np.concatenate(
        [corners[random.integers(len(corners), size=600), 0], tips.repeat(20, 0)]
    )
    directions = random.normal(size=targets.shape) * (1, 1, 0.3)
    directions[::7, 2] = 0
    directions[1::7, :2] = 0
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins = targets - directions * random.uniform(0, 80, (len(targets), 1))

    together = grid.raycast(origins, directions).dist
    batches = np.array_split(np.arange(len(origins)), 20)
    alone = np.concatenate([grid.raycast(origins[rows], directions[rows]).dist for rows in batches])
    assert np.isfinite(together).all() and together == approx(alone, abs=1e-9)
    expected = brute_force.ray_distances(corners, origins[-15:], directions[-15:], 1e-9)
    assert together[-15:] == approx(expected, abs=1e-6)


def awkward_grid(kind, random):
    rows, columns = {"one cell": (2, 2), "strip": (2, 300)}.get(kind, (65, 90))
    xs, ys = 0.5 * np.arange(columns) - 20, 1.5 * np.arange(rows) + 100
    heights = 3 * np.sin(xs / 2) * np.cos(ys[:, None] / 4) + random.normal(0, 0.3, (rows, columns))
    if kind == "drifting":
        xs[1:-1] += random.uniform(-0.004, 0.004, columns - 2)
        ys[1:-1] += random.uniform(-0.014, 0.014, rows - 2)
    heights = {
        "flat": 0 * heights,
        "terraced": heights.round(),
        "cliff": heights + 500 * (xs > 0),
        "float32": (heights + 3000).astype(np.float32),
    }.get(kind, heights)
    nw_se = random.random((rows - 1, columns - 1)) < random.choice([0, 0.5, 1])
    frame = np.array([[0.6, -0.8, 7], [0.8, 0.6, -3]]) if kind == "turned" else None
    tolerance = {"seamed": 1e-3, "blurred": 0.1}.get(kind, 0)
    return Surface(GridGeometry(xs, ys, heights, nw_se, None, frame, tolerance))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "kind",
    ["one cell", "strip", "drifting", "flat", "terraced", "cliff", "float32", "turned", "seamed",
     "blurred"],
)  # fmt: skip
def test_marching_changes_no_hit(kind, seed, monkeypatch):
    """Rays come from all sides, at corners, edges and faces, along lines, and from far away."""
    random, count = np.random.default_rng(seed), 8000
    grid = awkward_grid(kind, random)
    corners = grid.corners(random.integers(grid.triangle_count, size=count))
    weights = random.random((count, 3)) * (random.random((count, 3)) < 0.7) + (1e-30, 0, 0)
    targets = (corners * weights[..., None]).sum(1) / weights.sum(1, keepdims=True)
    targets[::3] += random.normal(size=targets[::3].shape) * random.choice([1e-3, 1])
    directions = random.normal(size=(count, 3)) * (1, 1, 0.5)
    directions[::4] = random.integers(-1, 2, (count // 4, 3)) * (0.5, 1.5, 1)
    origins = targets - directions * random.choice([0, 0.5, 10, 200, 1e6], (count, 1))

    marched = grid.raycast(origins, directions)
    monkeypatch.setattr(grid_geometry, "_WORTH_MARCHING", np.inf)
    searched = grid.raycast(origins, directions)
    assert searched.hit.mean() > 0.5
    np.testing.assert_allclose(marched.dist, searched.dist, rtol=1e-12, atol=1e-7)
