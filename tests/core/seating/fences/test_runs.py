import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from support import brute_force
from support.gaps import gap_range
from support.rows import props_at
from terrain_snap.core import Grid
from terrain_snap.core.seating.fences.joints import runs_of
from terrain_snap.core.seating.fences.runs import measure_runs, seat_runs
from terrain_snap.core.seating.props import Site, seated
from terrain_snap.core.seating.shape.lower_parts import Shape
from terrain_snap.core.seating.shape.shapes import Shapes
from terrain_snap.core.seating.solver import is_a_move
from terrain_snap.core.surfaces.surface import geometry_of

XS = np.linspace(-20, 20, 41)
QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def block(low, high):
    corners = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    return Shape(np.array(corners, float), QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


PANEL = block((0, -0.05, 0), (3, 0.05, 1.2))  # its origin is at one end


def ground(height):
    z = height(*np.meshgrid(XS, XS))
    vertices, triangles = brute_force.grid_triangles(XS, XS, z)
    return Site(geometry_of(Grid.from_axes(XS, XS, z)), 1.0), vertices[triangles]


def pieces(starts, headings, contact="sink", z=6.0):
    cosine, sine, zero = np.cos(headings), np.sin(headings), np.zeros(len(headings))
    linear = np.array([[cosine, -sine, zero], [sine, cosine, zero], [zero, zero, zero + 1]])
    origin = np.column_stack([starts, zero + z])
    return props_at(origin, linear.transpose(2, 0, 1), np.zeros(len(zero), int), contact)


def run(headings, start=(-12, 0), **options):
    steps = 3 * np.column_stack([np.cos(headings), np.sin(headings)])
    return pieces(start + np.cumsum(steps, 0) - steps, headings, **options)


def ends(props):
    return np.stack([props.origin, props.origin + 3 * props.linear[:, :, 0]], 1)


@pytest.mark.parametrize("contact", ["sink", "rest"])
@given(seed=st.integers(0, 2**32 - 1))
def test_a_winding_run_keeps_its_joints_on_the_ground(contact, seed):
    rng, shapes = np.random.default_rng(seed), Shapes([PANEL])
    phase = rng.uniform(0, 6, 2)
    site, triangles = ground(lambda x, y: np.sin(x / 3 + phase[0]) + np.cos(y / 4 + phase[1]))
    before = run(np.cumsum(rng.uniform(-0.4, 0.4, 6)), contact=contact)
    after = seated(before, seat_runs(site, shapes, before))

    assert ends(after)[1:, 0, 2] == approx(ends(after)[:-1, 1, 2], abs=1e-9)
    assert ends(after).mean(1)[:, :2] == approx(ends(before).mean(1)[:, :2])
    assert after.linear[:, :, 1] == approx(before.linear[:, :, 1])
    sole = PANEL.vertices[PANEL.triangles[8:10]]
    gaps = np.array(
        [
            gap_range(sole @ m.T + at, triangles)
            for m, at in zip(after.linear, after.origin, strict=True)
        ]
    )
    slack = gaps[:, 0] if contact == "rest" else -gaps[:, 1]
    assert slack.min() > -0.003 and slack.max() < 0.2
    assert np.minimum(slack[1:], slack[:-1]).max() < 0.01
    assert abs(measure_runs(site, shapes, after).gap).max() < 0.01
    assert not is_a_move(site, seat_runs(site, shapes, after)).any()


def test_a_ring_closes_and_a_branch_meets_it():
    site, _ = ground(lambda x, y: 0.2 * x + np.sin(y / 3))
    starts = [(0, 0), (3, 0), (3, 3), (0, 3), (3, 0)]
    before = pieces(starts, np.radians([0, 90, 180, 270, -45]))
    z = ends(seated(before, seat_runs(site, Shapes([PANEL]), before)))[..., 2]
    assert z[[1, 2, 3, 0, 4], 0] == approx(z[[0, 1, 2, 3, 0], 1])


def test_a_run_parts_at_a_terrace_and_a_piece_alone_is_not_pitched():
    site, _ = ground(lambda x, y: np.where(y > 5, 0.1 * x, 3.0 * (x > 0.5)))
    before = pieces([(-5.5, 0), (-2.5, 0), (0.5, 0), (3.5, 0), (0, 10)], np.zeros(5))
    after = seated(before, seat_runs(site, Shapes([PANEL]), before))
    assert ends(after)[..., 2] == approx(np.repeat([[0], [0], [3], [3], [0]], 2, 1), abs=1e-6)


def test_posts_under_the_origin_go_into_the_ground():
    site, _ = ground(lambda x, y: 0 * x)
    shapes = Shapes([block((0, -0.05, -0.2), (3, 0.05, 1.2))])
    for contact, z in (("origin", 0), ("auto", 0), ("sink", 0.2)):
        before = run(np.zeros(3), contact=contact)
        after = seated(before, seat_runs(site, shapes, before))
        assert after.origin[:, 2] == approx([z] * 3, abs=1e-9)
        assert measure_runs(site, shapes, after).gap == approx([0] * 3, abs=1e-9)


def test_the_measure_finds_an_open_joint_and_a_run_that_is_off_the_ground():
    site, _ = ground(lambda x, y: 0 * x)
    shapes = Shapes([PANEL])
    for z in (0.3, -0.3):
        assert measure_runs(site, shapes, run(np.zeros(3), z=z)).gap == approx([z] * 3)
    props = run(np.zeros(4), z=0)
    props.origin[3, 2] = -0.1
    assert measure_runs(site, shapes, props).gap == approx([0, 0, 0.1, -0.1])


@pytest.mark.parametrize(
    ("high", "starts", "expected"),
    [
        ((3, 0.1, 1.2), [(0, 0), (3.2, 0), (9, 0)], [True, True, False]),
        ((3, 0.1, 1.2), [(0, 0), (0, 0.1), (0, 0.2)], [False] * 3),  # side by side
        ((3, 0.4, 0.05), [(0, 0), (3, 0), (6, 0)], [False] * 3),  # planks that lie flat
        ((3, 2, 2.5), [(0, 0), (3, 0), (6, 0)], [False] * 3),  # sheds in a row
    ],
)
def test_only_long_thin_pieces_end_to_end_are_a_run(high, starts, expected):
    shapes = Shapes([block((0, 0, 0), high)])
    found = runs_of(shapes, pieces(starts, np.zeros(3)), np.ones(3, bool), must_be_thin=True)
    assert (found >= 0).tolist() == expected
