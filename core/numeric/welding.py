"""Which points are at one place."""

import numpy as np

from .arrays import Floats, Ints
from .ragged import stable_order


def welded(points: Floats, tolerance: float = 0.0, groups: Ints | None = None) -> Ints:
    """A number, from 0 up, that points (n, k) share if they coincide and are in one group (n,)."""
    numbers = np.zeros(len(points), np.intp) if groups is None else groups
    for coordinate in points.T:
        numbers = clusters(numbers, coordinate, tolerance)
    return numbers


def clusters(groups: Ints, values: Floats, tolerance: float) -> Ints:
    """A number for each run of close values within a group. They rise with group, then value."""
    order = np.argsort(values)
    order = order.take(stable_order(groups.take(order)))
    groups = groups.take(order)
    values = values.take(order)
    is_start = np.ones(len(order), bool)
    is_start[1:] = (groups[1:] != groups[:-1]) | ~(values[1:] - values[:-1] <= tolerance)
    numbers = np.empty(len(order), np.intp)
    numbers[order] = np.cumsum(is_start) - 1
    return numbers
