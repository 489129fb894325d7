"""How far a prop is from the ground, measured by clipping polygons: nothing like the solver."""

import numpy as np


def _clip(polygon, a, b):
    """The part of a polygon of (x, y, z) on the left of the line from a to b."""
    sides = [(b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]) for p in polygon]
    kept = []
    for k, (point, side) in enumerate(zip(polygon, sides, strict=True)):
        last, last_side = polygon[k - 1], sides[k - 1]
        if (side < 0) != (last_side < 0):
            t = last_side / (last_side - side)
            kept.append([p + t * (q - p) for p, q in zip(last, point, strict=True)])
        if side >= 0:
            kept.append(point)
    return kept


def gap_range(prop, ground):
    """The least and greatest height of triangles (n, 3, 3) above a single layer of others."""
    near = (ground.max(1) >= prop.min((0, 1))) & (ground.min(1) <= prop.max((0, 1)))
    low, high, gaps = prop.min(1)[:, :2], prop.max(1)[:, :2], []
    for corners in ground[near[:, :2].all(1)]:
        nx, ny, nz = np.cross(corners[1] - corners[0], corners[2] - corners[0]).tolist()
        if abs(nz) < 1e-12:
            continue
        a, b, c = corners.tolist() if nz > 0 else corners[::-1].tolist()
        over = ((high >= corners.min(0)[:2]) & (low <= corners.max(0)[:2])).all(1)
        for polygon in prop[over].tolist():
            for x, y, z in _clip(_clip(_clip(polygon, a, b), b, c), c, a):
                gaps.append(z - a[2] + (nx * (x - a[0]) + ny * (y - a[1])) / nz)
    return (min(gaps), max(gaps)) if gaps else (np.nan, np.nan)
