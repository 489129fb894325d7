"""The faults of the classic terrain routines, none of which a Grid may have."""

import numpy as np
import pytest

from terrain_snap.core import Grid, TerrainSnapError


def test_a_height_of_zero_is_not_a_miss_and_nothing_is_extrapolated():
    heights = Grid(np.zeros((3, 3))).height([1, 2, -0.5, 1, 2.001], [1, 2, 1, -1e-6, 1])
    assert heights == pytest.approx([0, 0, np.nan, np.nan, np.nan], nan_ok=True)


def test_cells_of_a_tenth_leave_no_holes_on_their_lines():
    z = np.random.default_rng(0).normal(size=(101, 101))
    for lines in (np.arange(101) * 0.1, np.arange(101) / 10, np.cumsum([0] + [0.1] * 100)[:100]):
        found = Grid(z, spacing=0.1).height(*np.meshgrid(lines, lines))
        assert found == pytest.approx(z[: len(lines), : len(lines)], abs=1e-9)


def test_high_ground_on_unequal_cells():
    grid = Grid.from_axes([0, 1, 10], [0, 7, 8], [[60, 70, 160]] * 3, "nw-se")
    assert grid.height([0.5, 4, 10], [7.5, 3, 8]) == pytest.approx([65, 100, 160])


def test_a_long_ray_stops_at_a_ridge_one_sample_wide():
    z = np.zeros((3, 4001))
    z[:, [2777, 3500]] = 2
    hits = Grid(z).raycast((-50, 0.3, 1.999), (1, 0.0001, 0))
    assert hits.position[0] == pytest.approx(2776.9995)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heights": [1, 2, 3]}, "shape"),
        ({"heights": [[1, 2], [3]]}, "equal length"),
        ({"heights": [[1, 2], [3, np.inf]]}, "NaN for a hole"),
        ({"spacing": (1, 0)}, "above zero"),
        ({"diagonal": "ne-sw"}, "sw-ne"),
        ({"diagonal": [[True, False]]}, r"shape \(1, 1\)"),
    ],
)
def test_bad_grids_are_refused(arguments, message):
    with pytest.raises(TerrainSnapError, match=message):
        Grid(**{"heights": np.zeros((2, 2))} | arguments)
