"""The floors over a point: the crossings that something could stand on."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..surfaces.geometry import Geometry
from ..surfaces.piercing import GRAZE_HANDICAP, gradients
from ..tolerances import SEAM_HEIGHT, SUPPORT_GRADIENT, TOUCHING
from .props import TERRAIN_RANK, Site, rows_of


class Floors(NamedTuple):
    """Sorted by point, and then from the top down."""

    point: Ints
    triangle: Ints
    z: Floats
    slope: Floats  # (n, 2): dz/dx and dz/dy
    bottom: Floats  # the z of the underside that belongs to it; its own z if it has none
    faces_up: Flags  # if not, it is a ceiling, or ground with flipped normals
    is_terrain: Flags


def floors_at(site: Site, x: Floats, y: Floats, rank: Ints) -> Floors:
    """Over points (n,), for props of the given `rank` (n,).

    Left out are undersides, all inside a closed solid, and the steep sides of other props.
    """
    geometry = site.geometry
    found = geometry.crossings(x, y)
    found = found.take(site.rank_of(found.triangle) < rank[found.point])
    source, faces_up = geometry.sides(found.triangle)
    # A box's bottom comes after the floor that it lies on, and a graze after the hit beside it.
    handicap = np.minimum(GRAZE_HANDICAP * found.gap, SEAM_HEIGHT * site.metre)
    handicap += ~faces_up * (TOUCHING * site.metre)
    order = np.lexsort((handicap - found.z, found.point))
    point, triangle, z, _ = found.take(order)
    faces_up = faces_up[order]
    slope = gradients(geometry.corners(triangle)).T
    is_terrain = site.rank_of(triangle) == TERRAIN_RANK
    is_floor = is_terrain | (faces_up & (np.hypot(*slope.T) <= SUPPORT_GRADIENT))

    top, underside = _solids(geometry, point, triangle, source[order], faces_up)
    bottom = z.copy()
    bottom[top] = z[underside]
    is_floor[underside] = False
    # Only a solid that is closed all round hides what is in it. Levels are seldom that tidy.
    hides = np.flatnonzero((underside > top + 1) & is_floor[top])
    hides = hides[geometry.closed(triangle[top[hides]])]
    depth = np.zeros(len(z), np.intp)
    depth[top[hides] + 1] += 1
    depth[underside[hides]] -= 1
    is_floor &= np.cumsum(depth) == 0
    return rows_of(Floors(point, triangle, z, slope, bottom, faces_up, is_terrain), is_floor)


def _solids(
    geometry: Geometry, point: Ints, triangle: Ints, source: Ints, faces_up: Flags
) -> tuple[Ints, Ints]:
    """(top, underside), as positions among crossings that are sorted from the top down.

    In one object, a face that looks down right under one that looks up is its underside. Any other
    face is ground, so terrain with flipped normals works.
    """
    every: Ints = np.arange(len(point))
    above, below = _neighbours(every, source, point)
    top: Ints = every[:0]
    underside: Ints = every[:0]
    # Under two tops, as of a boulder that was joined to the ground, an underside finds its own.
    second_tops = below[faces_up[above] & faces_up[below]]
    if np.isin(second_tops, above[~faces_up[below]]).any():
        above, below = _neighbours(every, geometry.islands(triangle), source, point)
        pairs = np.flatnonzero(faces_up[above] & ~faces_up[below])
        pairs = pairs[geometry.closed(triangle[above[pairs]])]
        top = above[pairs]
        underside = below[pairs]
        above, below = _neighbours(np.delete(every, np.append(top, underside)), source, point)
    closes = faces_up[above] & ~faces_up[below]
    return np.append(top, above[closes]), np.append(underside, below[closes])


def _neighbours(rows: Ints, *keys: Ints) -> tuple[Ints, Ints]:
    """(one, the next) among the rows that agree in all the keys."""
    rows = rows[np.lexsort([key[rows] for key in keys])]
    alike = np.all([key[rows[:-1]] == key[rows[1:]] for key in keys], axis=0)
    return rows[:-1][alike], rows[1:][alike]
