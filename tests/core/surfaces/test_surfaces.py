"""One suite for every kind of surface, judged by brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import brute_force
from terrain_snap.core import Grid, TerrainSnapError, TriangleMesh, d3dx
from terrain_snap.core.surfaces.composite import Composite
from terrain_snap.core.surfaces.grid import GridSurface
from terrain_snap.core.surfaces.lattice import recognise
from terrain_snap.core.surfaces.surface import Surface, geometry_of

seeds = st.integers(0, 2**32 - 1)
every_kind = pytest.mark.parametrize("kind", ["grid", "mesh", "lattice", "turned", "composite"])


def make(kind, seed, offset=0.0, holes=True):
    """A random surface, and its triangles (n, 3, 3)."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(3, 14, 2)
    xs, ys = (
        offset - 0.7 + (np.arange(n) * 0.1 if seed % 2 else np.cumsum(rng.uniform(0.05, 2, n)))
        for n in (columns, rows)
    )
    z = rng.uniform(-1, 1, (rows, columns))
    if holes and seed % 3 == 0:
        z[2:, 2:][rng.random((rows - 2, columns - 2)) < 0.2] = np.nan
    nw_se = rng.random((rows - 1, columns - 1)) < rng.choice([0, 0.5, 1])
    vertices, triangles = brute_force.grid_triangles(xs, ys, z, nw_se)
    if kind == "grid":
        return Grid.from_axes(xs, ys, z, nw_se), vertices[triangles]
    if kind == "mesh":
        return TriangleMesh(vertices, triangles), vertices[triangles]
    if kind == "composite":
        halves = [TriangleMesh(vertices, triangles[k::2]) for k in (0, 1)]
        return Surface(Composite(list(map(geometry_of, halves)))), vertices[triangles]
    matrix, local = np.eye(4), vertices - [offset, offset, 0]
    matrix[:2, 3] = offset
    if kind == "turned":
        angle = rng.uniform(0, 2 * np.pi)
        matrix[:2, :2] = np.array(
            [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        ) * [1, -2]
    shuffle = rng.permutation(len(local))
    triangles = rng.permuted(np.argsort(shuffle)[triangles], axis=1)
    surface = GridSurface(recognise(local[shuffle], triangles, matrix, 0.0))
    return surface, (local[shuffle] @ matrix[:3, :3].T + matrix[:3, 3])[triangles]


def special_points(corners):
    """Vertices, and points on every edge, diagonal and border."""
    after = np.roll(corners, 1, axis=1)
    return np.concatenate([corners + t * (after - corners) for t in (0, 0.5, 0.3)]).reshape(-1, 3)


def around(corners, rng, count):
    low, high = corners.min((0, 1)), corners.max((0, 1))
    return low + (high - low) * rng.uniform(-0.2, 1.2, (count, 3))


@every_kind
@given(seed=seeds, offset=st.sampled_from([0.0, 4e6]))
def test_heights_match_brute_force(kind, seed, offset):
    surface, corners = make(kind, seed, offset)
    x, y, _ = around(corners, np.random.default_rng(seed), 100).T
    expected = brute_force.heights(corners, x, y)
    np.testing.assert_allclose(surface.height(x, y), expected, atol=1e-6 if offset else 1e-11)
    np.testing.assert_allclose(surface.sample(x, y).position[:, 2], expected, atol=1e-6)


@every_kind
@given(seed=seeds, offset=st.sampled_from([0.0, 4e6]))
def test_vertices_edges_and_borders_hit(kind, seed, offset):
    surface, corners = make(kind, seed, offset)
    x, y, z = special_points(corners).T
    np.testing.assert_allclose(surface.height(x, y), z, atol=1e-6)
    np.testing.assert_allclose(surface.sample(x, y).position[:, 2], z, atol=1e-6)


@every_kind
@given(seed=seeds, offset=st.sampled_from([0.0, 4e6]))
def test_rays_match_brute_force(kind, seed, offset):
    surface, corners = make(kind, seed, offset)
    rng = np.random.default_rng(seed)
    origins, directions = around(corners, rng, 40), rng.normal(size=(40, 3))
    directions[:12] *= np.tile(np.eye(3), (4, 1))
    expected = brute_force.ray_distances(corners, origins, directions)
    np.testing.assert_allclose(surface.raycast(origins, directions).dist, expected, 1e-5, 1e-6)


@every_kind
@given(seed=seeds, offset=st.sampled_from([0.0, 4e6]))
def test_oblique_rays_through_vertices_and_edges_never_leak(kind, seed, offset):
    surface, corners = make(kind, seed, offset)
    targets = special_points(corners)
    origins = targets + np.random.default_rng(seed).normal(size=targets.shape) * 5
    hits = surface.raycast(origins, targets - origins)
    assert hits.hit.all()
    assert hits.dist.max() <= 1 + 1e-4


@every_kind
@given(seed=seeds)
def test_u_v_and_normal_belong_to_the_reported_triangle(kind, seed):
    surface, corners = make(kind, seed)
    rng = np.random.default_rng(seed)
    targets = np.einsum("nk,nkc->nc", rng.dirichlet([1, 1, 1], 5), rng.choice(corners, 5))
    origins = targets + rng.normal(size=(5, 3))
    above = np.column_stack([targets[:, :2], np.full(5, surface.bounds[1, 2])])
    for hits, starts, steps in (
        (surface.raycast(origins, targets - origins), origins, targets - origins),
        (surface.sample(*targets[:, :2].T), above, np.tile([0, 0, -1.0], (5, 1))),
    ):
        for k, (p0, p1, p2) in enumerate(surface.corners(hits.triangle)):
            expected = d3dx.intersect_tri(p0, p1, p2, starts[k], steps[k])
            assert (hits.u[k], hits.v[k], hits.dist[k]) == pytest.approx(expected, abs=1e-8)
            normal = np.cross(p1 - p0, p2 - p0)
            normal *= -np.sign(normal @ steps[k]) / np.linalg.norm(normal)
            assert hits.normal[k] == pytest.approx(normal, abs=1e-9)
        if kind not in ("grid", "composite"):
            np.testing.assert_allclose(
                surface.corners(hits.triangle), corners[hits.triangle], atol=1e-9
            )


@every_kind
@given(seed=seeds, count=st.integers(2, 40))
def test_tables_equal_single_queries(kind, seed, count):
    surface, corners = make(kind, seed)
    xs, ys = (
        np.union1d(np.linspace(values.min() - 0.1, values.max(), count), values.ravel()[::7])
        for values in (corners[..., 0], corners[..., 1])
    )
    np.testing.assert_allclose(
        geometry_of(surface).table(xs, ys), surface.height(*np.meshgrid(xs, ys)), atol=1e-9
    )


@every_kind
def test_a_ray_that_starts_on_the_surface_hits_at_zero(kind):
    surface, corners = make(kind, 1)
    hits = surface.raycast(corners.mean(1), (0.1, 0.2, 1))
    np.testing.assert_allclose(hits.dist, 0, atol=1e-12)


@every_kind
def test_empty_nan_and_shaped_input(kind):
    surface, corners = make(kind, 1)
    x, y, z = corners[0].mean(0)
    assert surface.height(x, y) == pytest.approx(z)
    assert isinstance(surface.height(x, y), float)
    assert surface.height([], []).shape == (0,)
    assert surface.sample([], []).normal.shape == (0, 3)
    assert surface.raycast([], []).position.shape == (0, 3)
    assert surface.sample(np.full((2, 1), x), [y] * 4).position.shape == (2, 4, 3)
    odd = [np.nan, np.inf, -np.inf, 1e300, x]
    assert np.isnan(surface.height(odd, y)).tolist() == [True] * 4 + [False]
    assert surface.sample(odd, y).triangle[:4].tolist() == [-1] * 4
    steps = [(0, 0, 0), (0, np.nan, -1), (0, 0, -np.inf), (0, 0, 1), (0, 0, -1e-30)]
    assert surface.raycast((x, y, 5), steps).hit.tolist() == [False] * 4 + [True]
    assert surface.raycast([(np.nan, y, 5), (x, y, 1e9)], (0, 0, -1)).hit.tolist() == [False, True]


@every_kind
@pytest.mark.parametrize(
    "call",
    [
        lambda surface: surface.height([1, 2], [1, 2, 3]),
        lambda surface: surface.height("a", 1),
        lambda surface: surface.height(None, 1),
        lambda surface: surface.sample([[1], [1, 2]], 1),
        lambda surface: surface.raycast([1, 2], [0, 0, 1]),
        lambda surface: surface.raycast(np.zeros((2, 3)), np.ones((3, 3))),
        lambda surface: surface.corners(10**6),
    ],
)
def test_misshapen_input_is_refused(kind, call):
    with pytest.raises(TerrainSnapError, match="Expected"):
        call(make(kind, 1)[0])


@pytest.mark.parametrize("kind", ["grid", "mesh"])
def test_batches_larger_than_a_chunk(kind):
    surface, corners = make(kind, 2)
    points = np.tile(corners.mean(1), (150_000 // len(corners), 1))
    np.testing.assert_allclose(surface.height(*points[:, :2].T), points[:, 2], atol=1e-12)
    hits = surface.raycast(points[:30_000] + np.array([0, 0, 4]), (0, 0, -2))
    np.testing.assert_allclose(hits.dist, 2)
