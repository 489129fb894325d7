import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain_snap.core import Grid, TerrainSnapError, d3dx

CALLS = {
    "D3DXIntersectTri": (d3dx.intersect_tri, "p0 p1 p2 origin dir"),
    "D3DXBoxBoundProbe": (d3dx.box_bound_probe, "min max origin dir"),
    "D3DXSphereBoundProbe": (d3dx.sphere_bound_probe, "center radius origin dir"),
    "D3DXPlaneIntersectLine": (d3dx.plane_intersect_line, "plane v1 v2"),
    "D3DXVec3BaryCentric": (d3dx.vec3_barycentric, "v1 v2 v3 f g"),
    "D3DXVec3Normalize": (d3dx.vec3_normalize, "v"),
}
TRIANGLE = np.array([(0, 0, 0.5), (250, 250, 0.5), (0, 250, 0.5)])


def agrees(answer, expected):
    if "hit" not in expected:
        (vector,) = expected.values()
        if vector is None or answer is None:
            return vector is answer
        return abs(answer - vector).max() <= 1e-5 * max(1, np.linalg.norm(vector))
    if not (answer and "u" in expected):
        return bool(answer) == expected["hit"]
    return (
        expected["hit"]
        and answer[:2] == pytest.approx((expected["u"], expected["v"]), abs=1e-5)
        and answer.dist == pytest.approx(expected["dist"], rel=1e-5)
    )


@pytest.mark.parametrize("name", CALLS)
def test_answers_equal_those_recorded_from_wine(data, name):
    function, keys = CALLS[name]
    lines = [
        line
        for file in ("vectors.jsonl", "wine_tests.jsonl")
        for line in (data / "d3dx" / file).read_text().splitlines()
    ]
    records = [
        r for r in map(json.loads, lines) if r["fn"] == name and r.get("check") != "advisory"
    ]
    assert len(records) > 30
    wrong = [
        record["id"]
        for record in records
        if not agrees(function(*(record["in"][key] for key in keys.split())), record["out"])
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("routine", "diagonal"),
    [("GetZByXY", "sw-ne"), ("closed_form", "sw-ne"), ("GetVerticalRaycast", "nw-se")],
)
def test_grid_heights_equal_the_classic_routines(data, routine, diagonal):
    recorded = json.loads((data / "d3dx" / "grid_heights.json").read_text())
    x, y, z = np.array([[p["x"], p["y"], p[routine]] for p in recorded["points"]]).T
    assert Grid(recorded["heights"], diagonal=diagonal).height(x, y) == pytest.approx(z, abs=1e-5)


@pytest.mark.parametrize("scale", [1e-9 / 250, 1, 1e9])
def test_the_worked_example_at_any_scale(scale):
    hit = d3dx.intersect_tri(*TRIANGLE * scale, np.array([10, 200, -10]) * scale, (0, 0, 2))
    assert (hit.u, hit.v, hit.dist / scale) == pytest.approx((0.04, 0.76, 5.25))


@pytest.mark.parametrize(
    ("origin", "direction"),
    [((10, 200, 1), (0, 0, 1)), ((-5, 100, 0.5), (1, 0, 0)), ((10, 200, 0), (0, 0, 0))],
)
def test_rays_that_are_behind_coplanar_or_zero_miss(origin, direction):
    assert d3dx.intersect_tri(*TRIANGLE, origin, direction) is None


@given(st.permutations([3.0, 1.0, 1.0, 2.0, -1.0, 2.0]))
def test_intersect_lists_nearest_first_and_ties_by_face(levels):
    vertices = [(x, y, z) for z in levels for x, y in ((0, 0), (1, 0), (0, 1))]
    hits = d3dx.intersect(vertices, np.arange(18).reshape(6, 3), (0.25, 0.5, 0), (0, 0, 1))
    expected = sorted((z, face) for face, z in enumerate(levels) if z > 0)
    assert hits == [(face, 0.25, 0.5, z) for z, face in expected]


def test_misshapen_arguments_are_refused():
    with pytest.raises(TerrainSnapError, match="3 numbers for origin"):
        d3dx.intersect_tri(*TRIANGLE, (0, 0), (0, 0, 1))
