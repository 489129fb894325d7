"""Many rays at once are marched towards a grid, and must hit just what each would hit alone."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support import brute_force
from terrain_snap.core import Grid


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
