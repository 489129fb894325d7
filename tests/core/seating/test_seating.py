import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import brute_force
from support.gaps import gap_range
from support.rows import props_at
from terrain_snap.core import Grid, TriangleMesh
from terrain_snap.core.seating.measure import measure
from terrain_snap.core.seating.props import Site
from terrain_snap.core.seating.shape.lower_parts import Shape
from terrain_snap.core.seating.shape.shapes import Shapes
from terrain_snap.core.seating.solver import solve
from terrain_snap.core.surfaces.mesh_geometry import MeshGeometry
from terrain_snap.core.surfaces.surface import geometry_of


def site(surface):
    return Site(geometry_of(surface), 1.0)


def rough_ground(rng, kind, offset=0.0):
    xs = offset + np.linspace(-6, 6, rng.integers(3, 25))
    z = rng.normal(size=(len(xs), len(xs))) * rng.choice([0.02, 0.3, 1.5]) + 0.3 * (xs - offset)
    z[rng.random(z.shape) < rng.choice([0, 0.05])] = np.nan
    vertices, triangles = brute_force.grid_triangles(xs, xs, z)
    surface = Grid.from_axes(xs, xs, z) if kind == "grid" else TriangleMesh(vertices, triangles)
    return surface, vertices[triangles]


def sheet(rng, relief):
    xs = np.linspace(-1, 1, rng.integers(2, 9))
    return Shape(*brute_force.grid_triangles(xs, xs, rng.normal(size=(len(xs), len(xs))) * relief))


@pytest.mark.parametrize("kind", ["grid", "mesh"])
@pytest.mark.parametrize("contact", ["rest", "sink"])
@given(seed=st.integers(0, 2**32 - 1), offset=st.sampled_from([0.0, 4e6]))
def test_contact_is_exact_on_rough_ground_with_holes_and_edges(
    kind, contact, seed, offset, monkeypatch
):
    """The search alone: here nothing is a wall, a crown or another floor."""
    monkeypatch.setattr("terrain_snap.core.seating.contact.prop_ground.WALL_GRADIENT", np.inf)
    monkeypatch.setattr("terrain_snap.core.seating.shape.shapes.foot_of", lambda shape, *_: shape)
    monkeypatch.setattr(MeshGeometry, "layered", False)
    rng = np.random.default_rng(seed)
    surface, ground = rough_ground(rng, kind, offset)
    shapes = [sheet(rng, 0.3 if contact == "rest" else 0) for _ in range(3)]
    if contact == "rest":
        shapes[0] = Shape(rng.normal(size=(9, 3)), rng.integers(0, 9, (12, 3)))
        shapes[0].triangles[:9, 0] = np.arange(9)
    origin = rng.uniform(-8, 8, (6, 3)) + np.array([offset, offset, 0])
    linear = (np.eye(3) + rng.uniform(-0.25, 0.25, (6, 3, 3))) * rng.uniform(0.3, 2, (6, 1, 3))
    index = rng.integers(0, 3, 6)
    seats = solve(site(surface), Shapes(shapes), props_at(origin, linear, index, contact))
    for k, (vertices, triangles) in enumerate(shapes[each] for each in index):
        gaps = gap_range((vertices @ linear[k].T + origin[k])[triangles], ground)
        assert -seats.shift[k, 2] == pytest.approx(gaps[contact == "sink"], abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("contact", ["rest", "sink"])
@given(seed=st.integers(0, 2**32 - 1), is_split=st.booleans())
def test_a_mesh_with_a_hole_and_borders_is_one_floor(contact, seed, is_split):
    rng, xs = np.random.default_rng(seed), np.linspace(-4, 4, 17)
    z = rng.uniform(-0.15, 0.15, (17, 17)) + 0.4 * xs
    z[8, 8] = np.nan
    vertices, triangles = brute_force.grid_triangles(xs, xs, z)
    corners = vertices[triangles]
    if is_split:  # as glTF stores flat shading
        vertices, triangles = corners.reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)
    ground, tile = site(TriangleMesh(vertices, triangles)), sheet(rng, 0)
    origin = rng.uniform(-1, 1, (8, 3)) * np.repeat([[0.7], [4.5]], 4, 0)
    props = props_at(origin, np.tile(np.eye(3), (8, 1, 1)), np.zeros(8, int), contact)
    gaps = [
        gap_range((tile.vertices + at)[tile.triangles], corners)[contact == "sink"] for at in origin
    ]
    assert -solve(ground, Shapes([tile]), props).shift[:, 2] == pytest.approx(gaps, abs=1e-6)
    assert measure(ground, Shapes([tile]), props).gap == pytest.approx(gaps, abs=1e-6)


@given(seed=st.integers(0, 2**32 - 1), sign=st.sampled_from([1, -1]))
def test_contact_is_exact_for_fine_shapes_on_unbroken_ground(seed, sign):
    rng, xs = np.random.default_rng(seed), np.linspace(-4, 4, 12)
    z = rng.normal(size=(12, 12)) * rng.choice([0.03, 0.3])
    vertices, triangles = brute_force.grid_triangles(xs, xs, z)
    lines = np.linspace(-1, 1, rng.integers(5, 14))
    bowl = Shape(
        *brute_force.grid_triangles(
            lines, lines, (sign > 0) * np.hypot(*np.meshgrid(lines, lines)) ** 2 / 3
        )
    )
    origin, linear = rng.uniform(-2, 2, (5, 3)), np.eye(3) + rng.uniform(-0.2, 0.2, (5, 3, 3))
    props = props_at(origin, linear, np.zeros(5, int), "rest" if sign > 0 else "sink")
    seats = solve(site(Grid.from_axes(xs, xs, z)), Shapes([bowl]), props)
    for k in range(5):
        placed = (bowl.vertices @ linear[k].T + origin[k])[bowl.triangles]
        gaps = gap_range(placed, vertices[triangles])
        assert -seats.shift[k, 2] == pytest.approx(gaps[sign < 0], abs=1e-6)


def test_a_peak_under_the_middle_of_a_floor_and_a_ridge_under_a_plank():
    floor = Shapes([Shape(*brute_force.grid_triangles([-1, 1], [-1, 1], np.zeros((2, 2))))])
    peak = Grid([[0, 0, 0], [0, 5, 0], [0, 0, 0]], origin=(-1.7, -2), spacing=(2, 2.1))
    ridge = Grid([[0, 3, 0], [0, 3, 0]], origin=(-4, -9), spacing=(4.2, 18))
    prop = props_at(np.zeros((1, 3)), np.eye(3)[None], np.zeros(1, int), "rest")
    assert solve(site(peak), floor, prop).shift[0, 2] == pytest.approx(5)
    assert solve(site(ridge), floor, prop).shift[0, 2] == pytest.approx(3)
