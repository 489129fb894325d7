from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain_snap.core.settling.mass import hull_centre
from terrain_snap.core.settling.motions import Limits, allowed_motions


def nearest_by_trying_every_set(rows, room, free):
    best, least = None, np.inf
    for count in range(7):
        for chosen in map(list, combinations(range(len(rows)), count)):
            motion = free - np.linalg.pinv(rows[chosen]) @ (rows[chosen] @ free + room[chosen])
            if (rows @ motion + room > -1e-9).all() and np.linalg.norm(motion - free) < least:
                best, least = motion, np.linalg.norm(motion - free)
    return best


@given(st.integers(0, 10**6))
def test_the_motion_is_the_nearest_that_the_limits_allow(seed):
    random = np.random.default_rng(seed)
    owner = np.repeat([0, 2], [7, 5])
    rows = random.normal(size=(len(owner), 6)) + np.array([0, 0, 1, 0, 0, 0])
    room = random.uniform(0, 0.1, len(owner))
    found = allowed_motions(Limits(owner, rows, room), np.array([1.0, 2.0, 0.5]))
    for prop, pull in enumerate([1.0, 2.0, 0.5]):
        free = np.array([0, 0, -pull, 0, 0, 0])
        own = owner == prop
        assert found[prop] == pytest.approx(
            nearest_by_trying_every_set(rows[own], room[own], free), abs=2e-3
        )


@given(st.integers(0, 10**6))
def test_the_centre_of_mass_of_a_pyramid_is_a_quarter_of_the_way_up(seed):
    random = np.random.default_rng(seed)
    corners = np.array([*product((-1, 1), (-1, 1), [0]), (0, 0, 2)], float)
    crowd = random.dirichlet((1, 1, 1, 1, 30), 200) @ corners  # a dense tip weighs no more
    linear = np.linalg.qr(random.normal(size=(3, 3)))[0] * random.uniform(0.2, 5, 3)
    found = hull_centre(np.concatenate([corners, crowd]) @ linear.T + 7)
    assert np.linalg.solve(linear, found - 7) == pytest.approx([0, 0, 0.5], abs=0.03)


@pytest.mark.parametrize(
    "corners", [[(1, 2, 3)], [(0, 2, 3), (2, 2, 3)], list(product((0, 2), (1, 3), [3]))]
)
def test_a_point_a_stick_and_a_sheet_have_a_centre(corners):
    assert hull_centre(np.array(corners, float)) == pytest.approx([1, 2, 3], abs=0.01)
