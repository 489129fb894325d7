"""Meshes that defeat a plain grid of bins."""

import tracemalloc

import numpy as np
import pytest

from support import brute_force
from terrain_snap.core import TriangleMesh


def fan(rng):
    angles = np.linspace(0, 2 * np.pi, 20_001)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.sin(9 * angles) / 10]) * 100
    return np.stack([np.zeros_like(rim[1:]), rim[:-1], rim[1:]], 1)


def diagonal_slivers(rng):
    start = np.column_stack(
        [np.linspace(-100, 0, 20_000), np.full(20_000, -50), rng.random(20_000)]
    )
    return start[:, None] + [(0, 0, 0), (0.01, 0, 0), (100, 100, 1)]


def specks_on_a_plain(rng):
    specks = rng.normal(size=(20_000, 1, 3)) * 0.5 + rng.normal(size=(20_000, 3, 3)) * 0.01
    return np.concatenate([specks, [[(-1e5, -1e5, -9), (1e5, -1e5, -9), (0, 1e5, -9)]]])


@pytest.mark.parametrize("make", [fan, diagonal_slivers, specks_on_a_plain])
def test_awkward_meshes_are_exact_in_bounded_memory(make):
    rng = np.random.default_rng(0)
    corners = make(rng)
    inside = (corners[rng.integers(0, len(corners), 200)] * [[0.2], [0.3], [0.5]]).sum(1)
    x, y = np.concatenate([inside[:, :2], rng.uniform(-110, 110, (100, 2))]).T
    tracemalloc.start()
    mesh = TriangleMesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3))
    heights = mesh.height(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heights == pytest.approx(brute_force.heights(corners, x, y), abs=1e-7, nan_ok=True)
    assert peak < 300e6


@pytest.mark.parametrize("make", [fan, diagonal_slivers, specks_on_a_plain])
def test_a_row_and_a_column_give_the_table_of_single_queries(make):
    corners = make(np.random.default_rng(0))[::-9]
    mesh = TriangleMesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3))
    for xs in (np.linspace(-100, 100, 301), np.linspace(-4, 4, 301) ** 3):
        table = mesh.height(xs, xs[:, None])
        np.testing.assert_allclose(table, mesh.height(*np.meshgrid(xs, xs)), atol=1e-7)
        assert not np.isnan(table).all()
