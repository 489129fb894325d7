"""How much ground is cut and filled."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import even_slices, in_parallel
from ..graphs import sum_by
from ..plane import TINY, cross
from .movable_ground import MovableGround


class Volumes(NamedTuple):
    """For each bed."""

    cut: Floats
    fill: Floats
    area: Floats  # of the ground that it moves


def volumes(ground: MovableGround, rise: Floats, owner: Ints, count: int) -> Volumes:
    """Exact for the ground's triangles. Each counts for the `owner` of its most moved vertex."""
    is_moved = rise != 0

    def measure(piece: slice) -> Floats:
        moved = is_moved.take(ground.triangles[piece]).T
        rows = np.flatnonzero(moved[0] | moved[1] | moved[2])
        corners = ground.triangles[piece].take(rows, 0).T.copy()
        first, second, third = ground.vertices.take(corners, 0)
        area = abs(cross(second - first, third - first)) / 2
        rises = rise.take(corners)
        most_moved = corners[abs(rises).argmax(0), np.arange(len(rows))]
        bed = np.maximum(owner[most_moved], 0)
        net = rises.mean(0)
        fill = _mean_above_zero(rises, net)
        shares = (fill - net, fill, (rises != 0).mean(0))
        return np.array([sum_by(bed, area * each, count) for each in shares])

    return Volumes(*np.sum(in_parallel(measure, even_slices(len(ground.triangles))), axis=0))


def _mean_above_zero(rises: Floats, net: Floats) -> Floats:
    """The mean of max(rise, 0) over triangles, from the rises (3, n) and their means."""
    mean = np.maximum(net, 0)
    mixed = np.flatnonzero((rises.max(0) > 0) & (rises.min(0) < 0))
    low, middle, high = np.sort(rises[:, mixed], axis=0)
    # The corner that is alone on its side of zero is the tip of a tetrahedron.
    peak = high**3 / (3 * (high - middle) * (high - low) + TINY)
    pit = low**3 / (3 * (low - middle) * (low - high) + TINY)
    mean[mixed] = np.where(middle <= 0, peak, net[mixed] - pit)
    return mean
