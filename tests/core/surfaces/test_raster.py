"""Tables drawn from triangles, where edges and corners fall on the samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import brute_force
from terrain_snap.core import TriangleMesh
from terrain_snap.core.surfaces.surface import geometry_of


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3]), st.sampled_from([1, 500]), st.booleans())
def test_a_table_agrees_with_brute_force(seed, jitter, relief, top):
    random = np.random.default_rng(seed)
    corners = random.integers(-4, 25, (8, 3, 3)) + jitter * random.random((8, 3, 3))
    corners[:, :, 2] *= relief
    mesh = TriangleMesh(corners.reshape(-1, 3), np.arange(24).reshape(-1, 3))
    xs, ys = np.linspace(0, 20, 41), np.linspace(2, 18, 17)
    table = geometry_of(mesh).table(xs, ys, 1 if top else -1)
    pick = np.max if top else np.min
    expected = brute_force.heights(corners, *np.meshgrid(xs, ys), pick, slack=1e-12)
    np.testing.assert_allclose(table.ravel(), expected, rtol=0, atol=1e-8 * relief)


@pytest.mark.parametrize("sign", [1, -1])
def test_thousands_of_overlapping_triangles_agree_with_single_heights(sign):
    random = np.random.default_rng(1)
    corners = random.uniform(-5, 105, (6000, 1, 3)) + random.normal(0, 2, (6000, 3, 3))
    corners[:3] = random.uniform(-100, 200, (3, 3, 3))
    mesh = geometry_of(TriangleMesh(corners.reshape(-1, 3), np.arange(18000).reshape(-1, 3)))
    xs, ys = np.linspace(0, 100, 701), np.linspace(0, 100, 601)
    expected = mesh.heights(*(each.ravel() for each in np.meshgrid(xs, ys)), sign)
    np.testing.assert_allclose(mesh.table(xs, ys, sign).ravel(), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("west", [-3, 500_000])
def test_one_sheet_with_holes_and_cliffs_agrees_with_single_heights(sign, west):
    random = np.random.default_rng(2)
    lines = np.arange(60.0)
    heights = random.normal(size=(60, 60)) + 300 * (lines > 20) + 300 * (lines[:, None] > 30)
    vertices, triangles = brute_force.grid_triangles(west + lines, lines, heights)
    vertices[::2, :2] += random.uniform(-0.2, 0.2, (1800, 2))
    mesh = geometry_of(TriangleMesh(vertices, triangles[random.random(len(triangles)) < 0.9]))
    xs, ys = west + np.linspace(-2, 62, 513), np.linspace(4, 68, 257)
    expected = mesh.heights(*(each.ravel() for each in np.meshgrid(xs, ys)), sign)
    np.testing.assert_allclose(mesh.table(xs, ys, sign).ravel(), expected, rtol=0, atol=1e-7)
