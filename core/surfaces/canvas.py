"""Samples that keep the greatest of all the heights that are drawn on them."""

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, weighted_slices
from ..numeric.ragged import owners

_MOST_AT_ONCE = 2 * CHUNK  # samples


def draw_points(samples: Floats, position: Ints, z: Floats) -> None:
    """Raises the `samples` at `position` (n,) to `z` (n,), where that is higher.

    np.maximum.at alone would do, but it holds the GIL, and in numpy 1.24 it is very slow.
    """
    highest = samples.take(position, mode="clip")  # the quickest mode; all are in range
    np.maximum(highest, z, out=highest)
    samples[position] = highest
    # Where a position comes twice, the lower height may have been written last.
    covered = np.flatnonzero(samples.take(position, mode="clip") < highest)
    if len(covered):
        np.maximum.at(samples, position[covered], highest[covered])


def draw_spans(samples: Floats, start: Ints, counts: Ints, height: Floats, slope: Floats) -> None:
    """Straight lines of heights, from the sample number `start`. All four are (spans,)."""
    is_one_batch = counts.sum(dtype=np.int64) <= _MOST_AT_ONCE
    for some in [slice(None)] if is_one_batch else weighted_slices(counts, _MOST_AT_ONCE):
        # The spans are laid end to end, and each is a straight line in the position there.
        ends = np.cumsum(counts[some], dtype=np.intp)
        begins = ends - counts[some]
        span = owners(counts[some], ends)
        position = np.arange(len(span), dtype=np.intp)
        z = slope[some].take(span, mode="clip")
        z *= position
        z += (height[some] - slope[some] * begins).take(span, mode="clip")
        position += (start[some] - begins).take(span, mode="clip")
        draw_points(samples, position, z)
