"""Holes in a table, closed by a skin that is stretched from their rims."""

import numpy as np

from ...numeric.arrays import Floats

_RELAXING_ROUNDS = 12  # at each size; the coarser sizes have done the far-reaching part


def membrane(heights: Floats) -> Floats:
    """A copy of [row, column] heights with each NaN near the mean of its four neighbours.

    It is solved at half the size first, and so on down. Not all of the heights may be NaN.
    """
    closed = heights.astype(np.float64)
    row, column = np.nonzero(np.isnan(closed))
    if not len(row):
        return closed
    closed[row, column] = membrane(_halved(closed))[row // 2, column // 2]
    rows, columns = closed.shape
    flat = closed.reshape(-1)
    holes = row * np.int64(columns) + column
    # At the table's border, a hole is its own missing neighbour.
    south = holes - columns * (row > 0)
    north = holes + columns * (row < rows - 1)
    west = holes - (column > 0)
    east = holes + (column < columns - 1)
    for _ in range(_RELAXING_ROUNDS):
        flat[holes] = (flat[holes] + flat[south] + flat[north] + flat[west] + flat[east]) / 5
    return closed


def _halved(heights: Floats) -> Floats:
    """The mean of the ground in each block of 2 × 2; NaN for a block that has none."""
    rows, columns = heights.shape
    even = np.pad(heights, ((0, rows % 2), (0, columns % 2)), mode="edge")
    blocks = np.array([even[::2, ::2], even[::2, 1::2], even[1::2, ::2], even[1::2, 1::2]])
    with np.errstate(invalid="ignore"):
        return np.nansum(blocks, 0) / np.count_nonzero(~np.isnan(blocks), 0)
