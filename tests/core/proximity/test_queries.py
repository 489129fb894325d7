"""Against brute force over all pairs of triangles, by other formulas."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain_snap.core.proximity.meshes import Bodies, Meshes
from terrain_snap.core.proximity.queries import are_inside, crosses, distances, falls, vertical_hits
from terrain_snap.core.proximity.search import near_triangles

SEEDS = st.integers(0, 10**6)
CUBE = (
    np.array(list(product((-0.5, 0.5), repeat=3))),
    np.array([(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1),
              (2, 3, 7), (2, 7, 6), (0, 2, 6), (0, 6, 4), (1, 5, 7), (1, 7, 3)]),
)  # fmt: skip


def crumpled(random, count):
    """A sheet whose triangles share edges, with some loose ones."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, count)] * 2)
    sheet = np.column_stack([x.ravel(), y.ravel(), random.normal(0, 0.2, x.size)])
    first = (np.arange(count - 1) + count * np.arange(count - 1)[:, None]).ravel()
    triangles = np.concatenate(
        [first[:, None] + (0, 1, count), first[:, None] + (1, count + 1, count)]
    )
    loose = len(sheet) + np.arange(6).reshape(2, 3)
    return np.concatenate([sheet, random.normal(0, 0.5, (6, 3))]), np.concatenate(
        [triangles, loose]
    )


def scene(seed, far=0.0):
    """Mirrored, stretched and sheared bodies in pairs, and their triangles in the world."""
    random = np.random.default_rng(seed)
    items = [crumpled(random, 3), crumpled(random, 5), CUBE]
    sides = [
        Bodies(
            random.integers(0, 3, 4),
            random.normal(0, 0.5, (4, 3, 3)),
            random.normal(far, 0.9, (4, 3)),
        )
        for _ in range(2)
    ]
    placed = [
        [
            (items[mesh][0] @ linear.T + origin)[items[mesh][1]]
            for mesh, linear, origin in zip(*side, strict=True)
        ]
        for side in sides
    ]
    return Meshes(items), *sides, list(zip(*placed, strict=True))


def least_separation(first, second):
    """The nearest points of two triangles are inside some face, edge or corner of each."""
    first, second = np.repeat(first, len(second), 0), np.tile(second, (len(first), 1, 1))
    parts = [[0], [1], [2], [0, 1], [1, 2], [0, 2], [0, 1, 2]]
    least = np.inf
    for own, other in product(parts, parts):
        if len(own) + len(other) > 5:
            continue
        start = first[:, own[0]] - second[:, other[0]]
        own_ways = first[:, own[1:]] - first[:, own[:1]]
        ways = np.concatenate([own_ways, second[:, other[:1]] - second[:, other[1:]]], 1)
        shares = (
            -np.einsum("nik,ni->nk", np.linalg.pinv(ways), start) if ways.size else ways[..., 0]
        )
        own_shares, other_shares = np.split(shares, [len(own) - 1], 1)
        is_within = (shares >= 0).all(1) & (own_shares.sum(1) <= 1) & (other_shares.sum(1) <= 1)
        gaps = np.linalg.norm(start + np.einsum("nk,nki->ni", shares, ways), axis=1)
        least = min(least, gaps[is_within].min(initial=np.inf))
    return least


@given(SEEDS, st.sampled_from([0, 10_000]))
def test_distances_and_crossings_are_those_of_brute_force(seed, far):
    meshes, own, other, triangles = scene(seed, far)
    true = np.array([least_separation(*pair) for pair in triangles[:2]])
    assert distances(meshes, own, other, 0.8)[:2] == pytest.approx(
        np.where(true < 0.8, true, np.inf), abs=1e-6
    )
    assert crosses(meshes, own, other)[:2].tolist() == (true < 1e-9).tolist()


@given(SEEDS)
def test_a_fall_ends_at_the_first_touch(seed):
    meshes, own, other, _ = scene(seed)
    own = own.shifted(np.array([0, 0, 12]))
    fall = falls(meshes, own, other, np.full(4, 30.0))
    lands = np.isfinite(fall)

    def after(drop):
        return own.shifted(np.outer(drop, (0, 0, -1)))

    assert (distances(meshes, after(np.where(lands, fall, 0)), other, 1e-6)[lands] < 1e-6).all()
    for share in np.linspace(0.7, 0.9999, 6):
        assert not crosses(meshes, after(share * np.where(lands, fall, 16)), other).any()


@given(SEEDS)
def test_a_sweep_finds_all_that_is_near_anywhere_on_its_way(seed):
    meshes, own, other, _ = scene(seed)
    random = np.random.default_rng(seed)
    sway = Bodies(own.mesh, random.normal(0, 0.1, (4, 3, 3)), random.normal(0, 0.3, (4, 3)))
    found = near_triangles(meshes, own, other, np.full((4, 3), 0.01), sway)
    swept = {each for batch in found for each in zip(*batch, strict=True)}
    every = np.arange(4)
    for share in (-1, -0.3, 0.6, 1):
        there = Bodies(own.mesh, own.linear + share * sway.linear, own.origin + share * sway.origin)
        for pair in every[crosses(meshes, there, other)]:
            assert any(each[0] == pair for each in swept)


def cubes(*places, size=1.0):
    count = len(places)
    return Bodies(
        np.zeros(count, int), np.tile(size * np.eye(3), (count, 1, 1)), np.array(places, float)
    )


def test_cubes_that_are_flush_touch_and_do_not_cross():
    meshes, own = Meshes([CUBE]), cubes((1, 0, 0), (0.3, 0.2, 1), (0.9, 0, 0))
    other = cubes(*[(0, 0, 0)] * 3)
    assert crosses(meshes, own, other).tolist() == [False, False, True]
    assert distances(meshes, own, other, 0.1).tolist() == [0, 0, 0]


def test_a_solid_has_an_inside_and_a_room_has_none():
    meshes, small = Meshes([CUBE]), cubes((0, 0.1, 0), (0, 0.1, 0.7), size=0.2)
    assert are_inside(meshes, small, cubes((0, 0, 0), (0, 0, 0))).tolist() == [True, False]
    assert not are_inside(meshes, small, cubes((0, 0, 0), (0, 0, 0), size=4)).any()


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_line_meets_a_top_that_faces_up_also_in_a_mirror(mirror):
    body = cubes((5, 5, 2))
    body.linear[0, 0, 0] = mirror
    hits = vertical_hits(Meshes([CUBE]), np.array([[5.1, 5.2]]), body)
    assert sorted(zip(hits.z, hits.upward, strict=True)) == [(1.5, -1), (2.5, 1)]
