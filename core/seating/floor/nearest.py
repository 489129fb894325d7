"""The point of a triangle that is nearest to another point, as seen from above."""

import numpy as np

from ...numeric.arrays import Floats

_NEXT = [1, 2, 0]
_INSET = 1e-4  # of a triangle


def nearest_points(corners: Floats, target: Floats, scale: Floats, inset: bool = False) -> Floats:
    """(3, n), on triangles [coordinate, corner, n], for `target` (2, n).

    Distances along x and y count in units of `scale` (2, n). With `inset` a point is just within
    its triangle, so that a line through it cannot miss.
    """
    x, y = (corners[:2] - target[:, None]) / scale[:, None]
    edge_x = x[_NEXT] - x
    edge_y = y[_NEXT] - y
    along = np.clip(-(x * edge_x + y * edge_y) / (edge_x**2 + edge_y**2), 0, 1)
    edge = ((x + along * edge_x) ** 2 + (y + along * edge_y) ** 2).argmin(0)
    every = np.arange(len(edge))
    start = corners[:, edge, every]
    end = corners[:, (edge + 1) % 3, every]
    points = start + along[edge, every] * (end - start)
    # Where the target is inside, it is the nearest point itself.
    areas = (x * edge_y - y * edge_x)[_NEXT]
    weights = areas / areas.sum(0)
    inside = np.flatnonzero((weights >= 0).all(0))
    points[:2, inside] = target[:, inside]
    points[2, inside] = (corners[2][:, inside] * weights[:, inside]).sum(0)
    if inset:
        points += _INSET * (corners.mean(1) - points)
    return points
