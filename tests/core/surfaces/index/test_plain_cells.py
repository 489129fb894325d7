"""Very many heights on a small mesh take a shortcut, which must give the same answers."""

import numpy as np
import pytest
from pytest import approx

from support import brute_force
from terrain_snap.core import TriangleMesh


@pytest.mark.parametrize("reach", [3, 12, 40])
def test_many_heights_agree_with_few(reach):
    random = np.random.default_rng(reach)
    large = random.uniform(-12, 12, (12, 3, 3))
    tiny = random.uniform(-12, 12, (300, 1, 3)) + random.normal(0, 0.02, (300, 3, 3))
    slivers = random.uniform(-12, 12, (20, 2, 3))[:, [0, 1, 1]] + random.normal(0, 0.01, (20, 3, 3))
    corners = np.concatenate([large, tiny, slivers])
    mesh = TriangleMesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    on_small = np.concatenate([corners.mean(1), corners.reshape(-1, 3)])[:, :2]
    on_small = on_small[abs(on_small).max(1) < reach]
    odd = [(np.nan, 0), (0, np.inf)] if reach == 40 else np.empty((0, 2))
    x, y = np.concatenate([on_small, random.uniform(-reach, reach, (120_000, 2)), odd]).T

    many = mesh.height(x, y)
    few = np.concatenate(
        [mesh.height(x[part], y[part]) for part in np.array_split(np.arange(len(x)), 3)]
    )
    np.testing.assert_allclose(many, few, rtol=0, atol=1e-9)
    some = slice(len(on_small), len(on_small) + 200)
    assert many[some] == approx(brute_force.heights(corners, x[some], y[some]), nan_ok=True)
