"""The floors over a point: the crossings that something could stand on."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.rows import rows_of
from ...surfaces.geometry import Geometry
from ...surfaces.piercing import GRAZE_HANDICAP, plane_slopes
from ...tolerances import SEAM_HEIGHT, SUPPORT_GRADIENT, TOUCHING
from ..props import TERRAIN_RANK, Site


class Floors(NamedTuple):
    """Sorted by point, and then from the top down."""

    point: Ints
    triangle: Ints
    z: Floats
    slope: Floats  # (n, 2): dz/dx and dz/dy
    bottom: Floats  # the z of the underside that belongs to it; its own z if it has none
    faces_up: Flags  # if not, it is a ceiling, or ground with flipped normals
    is_terrain: Flags
    is_broad: Flags  # terrain, or another prop that is more than a neighbour at one side
    within: Ints  # how many of the floors after it are above its underside


def floors_at(
    site: Site, x: Floats, y: Floats, rank: Ints, lines: int = 1, broad: float = 1
) -> Floors:
    """Over points (n,), for props of the given `rank` (n,) that each have so many `lines`.

    Left out are undersides, and the steep sides of other props. A prop is broad if the share
    `broad` of those lines meets it.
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
    source = source[order]
    slope = plane_slopes(geometry.corners(triangle)).T
    is_terrain = site.rank_of(triangle) == TERRAIN_RANK
    # The top of a prop looks down if its normals are flipped, as an applied mirror leaves them.
    is_top = np.ones(len(z), bool)
    in_props = np.flatnonzero(~is_terrain)
    _, under_another = _neighbours(in_props, source, point)
    is_top[under_another] = faces_up[under_another]
    is_floor = is_terrain | (is_top & (np.hypot(*slope.T) <= SUPPORT_GRADIENT))

    top, underside = _solids(geometry, point, triangle, source, faces_up)
    bottom = z.copy()
    bottom[top] = z[underside]
    is_floor[underside] = False
    floors_so_far = np.cumsum(is_floor)
    within = np.zeros(len(z), np.intp)
    within[top] = floors_so_far[underside] - floors_so_far[top]
    is_broad = is_terrain.copy()
    is_broad[in_props] = _lines_met(point[in_props], source[in_props], lines) >= broad * lines
    floors = Floors(point, triangle, z, slope, bottom, faces_up, is_terrain, is_broad, within)
    return rows_of(floors, is_floor)


def _lines_met(point: Ints, source: Ints, lines: int) -> Ints:
    """For each crossing (n,), how many of its prop's lines meet its object."""
    sources = int(source.max(initial=0)) + 1
    met_point, met_source = np.divmod(np.unique(point.astype(np.int64) * sources + source), sources)
    couples, counts = np.unique(met_point // lines * sources + met_source, return_counts=True)
    return counts[np.searchsorted(couples, (point // lines).astype(np.int64) * sources + source)]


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
