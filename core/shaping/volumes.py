"""How much ground is cut and filled."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from .ground import Ground
from .plane import TINY, cross


class Volumes(NamedTuple):
    """For each bed."""

    cut: Floats
    fill: Floats
    area: Floats  # of the ground that it moves


def volumes(ground: Ground, rise: Floats, owner: Ints, count: int) -> Volumes:
    """Exact for the ground's triangles. Each counts for the `owner` of its most moved vertex."""
    is_moved = (rise != 0).take(ground.triangles)
    triangles = ground.triangles[is_moved[:, 0] | is_moved[:, 1] | is_moved[:, 2]]
    first, second, third = (ground.vertices.take(corner, 0) for corner in triangles.T)
    area = abs(cross(second - first, third - first)) / 2
    rises = rise.take(triangles)
    most_moved = triangles[np.arange(len(triangles)), abs(rises).argmax(1)]
    bed = np.maximum(owner[most_moved], 0)
    net = rises @ np.ones(3) / 3
    fill = _mean_above_zero(rises, net)
    moved_share = (rises != 0) @ np.ones(3) / 3
    return Volumes._make(
        np.bincount(bed, area * each, count) for each in (fill - net, fill, moved_share)
    )


def _mean_above_zero(rises: Floats, net: Floats) -> Floats:
    """The mean of max(rise, 0) over triangles, from the rises (n, 3) and their means."""
    mean = np.maximum(net, 0)
    mixed = np.flatnonzero((rises > 0).any(1) & (rises < 0).any(1))
    low, middle, high = np.sort(rises[mixed], axis=1).T
    # The corner that is alone on its side of zero is the tip of a tetrahedron.
    peak = high**3 / (3 * (high - middle) * (high - low) + TINY)
    pit = low**3 / (3 * (low - middle) * (low - high) + TINY)
    mean[mixed] = np.where(middle <= 0, peak, net[mixed] - pit)
    return mean
