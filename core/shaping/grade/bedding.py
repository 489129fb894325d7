"""The ground that lies against the beds: as close under them as it can, and nowhere through."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ..graphs import largest_by, smallest_by
from ..plane import Blend, dot, gradients, length
from ..tolerances import HEADROOM, WELD
from .beds import Beds
from .contacts import Contacts
from .movable_ground import MovableGround

_LEAST_WEIGHT = 1e-4  # less is rounding, as where a pad's edge lies on a line of the grid
_RAISING_ROUNDS = 4
_NOISE = 1e-6


class Holds(NamedTuple):
    """One row for each bed and each vertex of a cell under it."""

    vertex: Ints
    bed: Ints
    z: Floats  # of the bed there, or carried on to there
    distance: Floats  # from the bed, seen from above


def find_holds(contacts: Contacts, beds: Beds, ground: MovableGround) -> Holds:
    row, corner = np.divmod(np.flatnonzero(contacts.weights > _LEAST_WEIGHT), 3)
    vertex = contacts.sources.take(3 * row + corner)
    triangle = contacts.triangle.take(row)
    points = contacts.points.take(row, 0)
    offset = ground.vertices.take(vertex, 0) - points
    distance = length(offset)
    z = points[:, 2] + dot(gradients(beds.sheet.corners).take(triangle, 0), offset)
    count = np.int64(len(beds.cuts))
    keys, hold = np.unique(vertex * count + beds.owner[triangle], return_inverse=True)
    # Where a road passes over itself, the ground goes with the lower pass.
    is_lowest = z <= smallest_by(hold, z, len(keys))[hold] + 2 * HEADROOM
    trust = is_lowest / (distance**2 + WELD**2)
    mean = np.bincount(hold, trust * z) / np.bincount(hold, trust)
    return Holds(keys // count, keys % count, mean, smallest_by(hold, distance, len(keys)))


def kept_under(heights: Floats, ground: Blend, limits: Floats) -> Floats:
    """`heights` (n,), lowered as little as will keep each mix of them at or under its limit."""
    count = len(heights)
    excess = ground.of(heights) - limits
    over = np.flatnonzero(excess > _NOISE)
    # The shortest step back to each limit. A vertex takes the longest that is asked of it.
    weights = ground.weights[over]
    steps = weights * (excess[over] / (weights**2).sum(1))[:, None]
    drop = largest_by(ground.sources[over].ravel(), steps.ravel(), count, 0.0)

    # No vertex rises past its start, so only the mixes that were over can stop it.
    ground = ground.take(over)
    excess = excess[over]
    for _ in range(_RAISING_ROUNDS):
        # The lowered vertices of a mix can all rise by its slack over their joint weight.
        movable = ground.weights * (drop[ground.sources] > 0)
        slack = np.maximum(ground.of(drop) - excess, 0) / np.maximum(movable.sum(1), _NOISE)
        row, corner = np.nonzero(movable)
        drop -= np.minimum(smallest_by(ground.sources[row, corner], slack[row], count), drop)
    return heights - drop
