"""Which of the layers over a point a prop could stand on."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import run_starts
from ..surfaces.geometry import Geometry
from ..surfaces.piercing import GRAZE_HANDICAP

# Ground with less room than this above it is covered, as by a road mesh, and not a storey.
HEADROOM = 0.25


class Layers(NamedTuple):
    """Every crossing over some points, sorted by point and then from the top down."""

    point: Ints
    triangle: Ints
    z: Floats
    is_floor: Flags  # not an underside, not inside a solid, and with headroom
    storey: Ints  # how many floors are below it


def layers_at(surface: Geometry, x: Floats, y: Floats) -> Layers:
    found = surface.crossings(x, y)
    if not (found.point[1:] == found.point[:-1]).any():
        count = len(found.point)
        return Layers(*found[:3], np.ones(count, bool), np.zeros(count, np.intp))
    handicap = np.minimum(GRAZE_HANDICAP * found.gap, HEADROOM / 2)
    point, triangle, z, _ = found.take(np.lexsort((handicap - found.z, found.point)))
    entering = _solids(surface, point, triangle)
    is_floor = np.cumsum(entering) - entering == 0
    is_floor[1:] &= (point[1:] != point[:-1]) | (z[:-1] - z[1:] >= HEADROOM)
    starts = run_starts(point)
    seen = np.cumsum(is_floor)
    lengths = np.diff(starts, append=len(z))
    return Layers(
        point, triangle, z, is_floor, np.repeat(seen[starts + lengths - 1], lengths) - seen
    )


def _solids(surface: Geometry, point: Ints, triangle: Ints) -> Ints:
    """For crossings from the top down: 1 on the way into a solid, -1 on the way out, else 0.

    In one object, a face that looks down right under one that looks up closes a solid. Any other
    face is ground, so terrain with flipped normals works.
    """
    part, up = surface.sides(triangle)
    entering = np.zeros(len(point), np.intp)

    def neighbours(rows: Ints, *keys: Ints) -> tuple[Ints, Ints]:
        rows = rows[np.lexsort([key[rows] for key in keys])]
        above, below = rows[:-1], rows[1:]
        alike = np.all([key[above] == key[below] for key in keys], axis=0)
        return above[alike], below[alike]

    def close(*keys: Ints) -> None:
        above, below = neighbours(np.flatnonzero(entering == 0), *keys)
        closes = up[above] & ~up[below]
        entering[above[closes]], entering[below[closes]] = 1, -1

    above, below = neighbours(np.arange(len(point)), part, point)
    # Under two tops, as of a boulder that was joined to the ground, a bottom closes its own.
    if np.isin(below[up[above] & up[below]], above[~up[below]]).any():
        close(surface.islands(triangle), part, point)
    close(part, point)
    return entering


def nearest_inside(corners: Floats, x: Floats, y: Floats) -> Floats:
    """A point (3, n) just inside each triangle, close to x, y as seen from above."""
    dx, dy = corners[0] - x, corners[1] - y
    ex, ey = dx[[1, 2, 0]] - dx, dy[[1, 2, 0]] - dy
    along = np.clip(-(dx * ex + dy * ey) / (ex * ex + ey * ey), 0, 1)
    edge, every = np.hypot(dx + along * ex, dy + along * ey).argmin(0), np.arange(len(x))
    on_edge = np.zeros_like(dx)
    on_edge[edge, every], on_edge[(edge + 1) % 3, every] = (
        1 - along[edge, every],
        along[edge, every],
    )
    areas = (dx * ey - dy * ex)[[1, 2, 0]]
    within = areas / areas.sum(0)
    weights = np.where((within >= 0).all(0), within, on_edge)
    return (corners * (0.9997 * weights + 0.0001)).sum(1)
