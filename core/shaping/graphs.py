"""Values by group, and values that spread along edges."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.islands import islands
from ..numeric.ragged import run_starts
from .plane import TINY


def distinct(keys: Ints) -> Ints:
    """Each key once, rising. Keys that are nearly in order already sort quickly this way."""
    ordered = np.sort(keys, axis=None, kind="stable")
    return ordered[run_starts(ordered)]


def one_of_each(numbers: Ints) -> Ints:
    """For each number from 0 up, the last position at which it stands."""
    positions = np.zeros(numbers.max(initial=-1) + 1, np.intp)
    positions[numbers] = np.arange(len(numbers))
    return positions


def components(count: int, edges: Ints) -> Ints:
    """A number, from 0 up, that the points joined by edges (m, 2) share."""
    roots = islands(count, edges[:, [0, 1, 1]])
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]


def sum_by(groups: Ints, values: Floats | Flags, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)


def largest_by(groups: Ints, values: Floats, count: int, least: float = -np.inf) -> Floats:
    """The largest value in each of `count` groups, which need not be sorted. NaN is ignored."""
    best = np.full(count, least)
    np.maximum.at(best, groups, np.fmax(values, least))
    return best


def smallest_by(groups: Ints, values: Floats, count: int) -> Floats:
    return -largest_by(groups, -values, count)


def spring_forces(edges: Ints, stiffness: Floats, values: Floats) -> Floats:
    """What it takes to hold points at `values` (n,), against the springs along edges (m, 2)."""
    first, second = edges.T
    tension = stiffness * (values[first] - values[second])
    return sum_by(first, tension, len(values)) - sum_by(second, tension, len(values))


def settle(
    edges: Ints, stiffness: Floats, anchoring: Floats, pull: Floats, precision: float = 1e-9
) -> Floats:
    """The values (n,) at which springs come to rest, by conjugate gradients.

    Edges (m, 2) pull their ends together. Point i is also held to `pull[i] / anchoring[i]`.
    `precision` is the share of the first residual that may be left.
    """
    count = len(anchoring)
    edges = np.asfortranarray(edges)  # each column is read in every round
    diagonal = anchoring + np.bincount(edges.ravel(), stiffness.repeat(2), count) + TINY
    values = np.zeros(count)
    residual = pull.astype(float)
    direction = residual / diagonal
    error = first_error = residual @ direction
    for _ in range(4 * count):
        if error <= precision**2 * first_error:
            break
        response = anchoring * direction + spring_forces(edges, stiffness, direction)
        step = error / (direction @ response)
        values += step * direction
        residual -= step * response
        last_error = error
        error = residual @ (residual / diagonal)
        direction = residual / diagonal + (error / last_error) * direction
    return values
