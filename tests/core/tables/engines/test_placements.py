"""A matrix as a rotation and a scale."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.tables import matrices_from
from terrain_snap.core.tables.engines.placements import decompose

SIZES = st.sampled_from([-30, -1, 1e-3, 1, 2.5])
PARTS = st.sampled_from([-1, -0.3, 0, 1e-5, 0.6, 1])


@given(st.tuples(PARTS, PARTS, PARTS, PARTS).filter(any), SIZES, SIZES, SIZES | st.just(0))
def test_the_parts_give_the_matrix_back(quaternion, x, y, z):
    linear = matrices_from([quaternion / np.linalg.norm(quaternion)], [(x, y, z)])
    rotations, scales = decompose(linear)
    np.testing.assert_allclose(matrices_from(rotations, scales), linear, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(rotations), 1)
