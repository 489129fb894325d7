"""Batches of 3 × 3 matrices. LAPACK is ten times slower on these, and its threads fight ours."""

import numpy as np

from .arrays import Floats


def identities(count: int) -> Floats:
    return np.tile(np.eye(3), (count, 1, 1))


def turn_sizes(rotations: Floats) -> Floats:
    """How far each is from no turn at all; about the angle, for a small one."""
    # Entry by entry, since numpy is slow to reduce many short rows.
    entries = np.subtract(rotations.reshape(-1, 9).T, np.eye(3).reshape(9, 1), order="C")
    return abs(entries).max(0)


def cofactors(matrices: Floats) -> Floats:
    """For (n, 3, 3): the inverse transpose, times the determinant."""
    return np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]])


def determinants(matrices: Floats) -> Floats:
    (a, b, c), (d, e, f), (g, h, i) = matrices.transpose(1, 2, 0)
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)


def inverses(matrices: Floats) -> Floats:
    return cofactors(matrices).transpose(0, 2, 1) / determinants(matrices)[:, None, None]


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix times its vector (n, 3)."""
    return np.einsum("nij,nj->ni", matrices, vectors)
