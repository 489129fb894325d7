"""Where lines of constant y cross triangles."""

import numpy as np

from ..numeric.arrays import Floats

# The corners in order, for each outcome of their three comparisons. Two cannot happen.
_ORDERS = np.transpose(
    [(0, 1, 2), (0, 2, 1), (0, 1, 2), (2, 0, 1), (1, 0, 2), (0, 1, 2), (1, 2, 0), (2, 1, 0)]
)


def south_to_north(corners: Floats) -> Floats:
    """Triangles [coordinate, corner, n] with the corners of each sorted by y."""
    first, second, third = corners[1]
    count = len(first)
    outcome = 4 * (first > second) + 2 * (first > third) + (second > third)
    places = _ORDERS.take(outcome, 1) * count + np.arange(count)
    return corners.reshape(len(corners), 3 * count).take(places, 1)


def _span_at(x: Floats, y: Floats, line: Floats) -> tuple[Floats, Floats]:
    """The least and greatest x of sorted triangles (3, n) on a line, moved onto them if need be."""
    line = np.minimum(np.maximum(line, y[0]), y[2])
    long_side = x[0] + (x[2] - x[0]) * ((line - y[0]) / (y[2] - y[0] + 1e-300))
    southern = line < y[1]
    end_x = np.where(southern, x[0], x[2])
    end_y = np.where(southern, y[0], y[2])
    short_side = x[1] + (end_x - x[1]) * (abs(line - y[1]) / (abs(end_y - y[1]) + 1e-300))
    return np.minimum(long_side, short_side), np.maximum(long_side, short_side)


def span_between(x: Floats, y: Floats, south: Floats, north: Floats) -> tuple[Floats, Floats]:
    """The least and greatest x of sorted triangles within a band."""
    (west, east) = _span_at(x, y, south)
    (other_west, other_east) = _span_at(x, y, north)
    middle = np.where((y[1] >= south) & (y[1] <= north), x[1], west)
    return (
        np.minimum(np.minimum(west, other_west), middle),
        np.maximum(np.maximum(east, other_east), middle),
    )
