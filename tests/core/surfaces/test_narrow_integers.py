"""On Windows, the numpy of Blender 4 counts in 32 bits unless it is told otherwise."""

from functools import wraps

import numpy as np
import pytest

from support import brute_force
from support.rows import props_at
from terrain_snap.core import Grid, TriangleMesh
from terrain_snap.core.numeric.chunks import weighted_slices
from terrain_snap.core.numeric.matrices import identities
from terrain_snap.core.seating.props import Site
from terrain_snap.core.seating.shape.lower_parts import Shape
from terrain_snap.core.seating.shape.shapes import Shapes
from terrain_snap.core.seating.solver import solve
from terrain_snap.core.surfaces.composite import Composite
from terrain_snap.core.surfaces.index.box_tree import curve_order
from terrain_snap.core.surfaces.surface import geometry_of


@pytest.fixture(autouse=True)
def counting_as_on_windows(monkeypatch):
    def narrowed(function):
        @wraps(function)
        def call(*arguments, **options):
            result = function(*arguments, **options)
            asked = "dtype" in options or getattr(arguments[0], "dtype", None) == np.int64
            return result.astype(np.int32) if result.dtype == np.int64 and not asked else result

        return call

    arange, cumsum = np.arange, np.cumsum
    monkeypatch.setattr(np, "cumsum", narrowed(cumsum))
    monkeypatch.setattr(
        np, "arange", lambda *a, **k: (narrowed(arange) if max(a) < 2**31 else arange)(*a, **k)
    )


def test_a_roof_is_no_ground_to_thousands_of_props_on_a_large_grid():
    lines, count = np.linspace(-500, 500, 1025), 3000
    roof = TriangleMesh(*brute_force.grid_triangles([-500, 500], [-500, 500], np.full((2, 2), 9)))
    surface = Composite(
        [geometry_of(Grid.from_axes(lines, lines, np.zeros((1025, 1025)))), geometry_of(roof)]
    )
    anchor = np.random.default_rng(1).uniform((-400, -400, 0), (400, 400, 0), (count, 3))
    tile = Shape(*brute_force.grid_triangles([-0.1, 0.1], [-0.1, 0.1], np.zeros((2, 2))))
    props = props_at(anchor + np.array([0, 0, 1]), identities(count), np.zeros(count, int), "rest")
    assert solve(Site(surface, 1.0), Shapes([tile]), props).shift[:, 2].tolist() == [-1] * count


def test_neighbours_in_the_box_tree_are_neighbours_in_space():
    low = np.random.default_rng(1).uniform(0, 1000, (3, 100_000)) * [[1], [1], [0]]
    steps = np.linalg.norm(np.diff(low[:, curve_order(low, low + 1)]), axis=0)
    assert steps.mean() < 10


def test_batches_stay_small_over_billions_of_vertices():
    pieces = list(weighted_slices(np.full(30_000, 100_000, np.int32), 1 << 20))
    assert max(piece.stop - piece.start for piece in pieces) <= 11
