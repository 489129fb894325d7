"""The strip between a terrain's ragged outline and the rectangle around it.

A real border is never straight. Taken as holes, that strip would ring the table with a cliff.
"""

import math
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...surfaces.geometry import Geometry
from ...surfaces.grid_geometry import GridGeometry

_WIDEST = 0.05  # of the rectangle's side; where the ground lies further in, there is a bay
_MOST_IN_BAYS = 0.25  # of each side. A disc leaves more than half.
_FEWEST_PROBES = 1024  # along each side
_MARCHING_STEPS = 64  # across the widest fringe
_HALVINGS = 16  # of the step that met the ground
_STRAIGHT = 0.95  # the correlation from which a side counts as a straight, slanting line
_LEAST_TURN = 1e-3  # radians; nobody means a smaller one
_EXACT_SHIFTS = 16  # further along a side, the search for the nearest ground takes longer strides


class _Side(NamedTuple):
    """One border, with probes that run inward from it. The arrays are (probes,)."""

    axis: int  # along which the probes run: 0 from the west or east, 1 from the south or north
    border: float
    inward: int  # 1 or -1
    widest: float  # how far the probes run
    places: Floats  # rising, along the border
    depths: Floats  # at which they meet ground; infinite if they do not
    heights: Floats  # of that ground

    def measure(self, points: Floats) -> tuple[Floats, Floats]:
        """How deep inside the border points (2, n) are, and where along it."""
        return self.inward * (points[self.axis] - self.border), points[1 - self.axis]

    def points(self, depths: Floats, places: Floats) -> Floats:
        """The reverse of `measure`."""
        across = self.border + self.inward * depths
        return np.array([places, across] if self.axis else [across, places])


class Fringe:
    def __init__(self, sides: list[_Side]) -> None:
        self._sides = sides
        self._reaches = [_reaches(side) for side in sides]

    def covers(self, points: Floats) -> Flags:
        """Which of some points (2, n) with no ground are in the fringe, and so in no real hole."""
        covered = np.zeros(points.shape[1], bool)
        for side, reaches in zip(self._sides, self._reaches, strict=True):
            depth, place = side.measure(points)
            gap = np.searchsorted(side.places[1:-1], place)
            covered |= depth <= reaches[gap]
        return covered

    def nearest_ground(self, points: Floats) -> Floats:
        """The x, y and z (3, n) of the outline's nearest point to each point (2, n) covered."""
        nearest = np.full((3, points.shape[1]), np.nan)
        distances = np.full(points.shape[1], np.inf)
        for side in self._sides:
            _search(side, points, nearest, distances)
        return nearest


def find_fringe(surface: Geometry, xs: Floats, ys: Floats, sign: int) -> Fringe | None:
    """None unless the outline is a rectangle but for a fringe. xs and ys are the table's lines."""
    low, high = surface.bounds[:, :2]
    if surface.unbroken_over(low[:, None], high[:, None]).all():
        return None
    sides = []
    for axis, lines in enumerate((ys, xs)):
        places = _probe_places(np.unique(lines))
        widest = _WIDEST * float(high[axis] - low[axis])
        for border, inward in ((low[axis], 1), (high[axis], -1)):
            unmet = np.full(len(places), np.inf)
            side = _Side(axis, float(border), inward, widest, places, unmet, unmet * np.nan)
            _probe(surface, side, sign)
            if np.isinf(side.depths).mean() > _MOST_IN_BAYS:
                return None
            sides.append(side)
    # Cells that are missing from a grid's otherwise whole border were cut out on purpose.
    is_cut = isinstance(surface, GridGeometry) and not any(np.median(s.depths) for s in sides)
    return None if is_cut or _is_turned(sides) else Fringe(sides)


def _probe_places(lines: Floats) -> Floats:
    """The table's own lines, so that a sample finds the ground right beside it, and more."""
    cells = len(lines) - 1
    parts = math.ceil(_FEWEST_PROBES / cells)
    return np.interp(np.arange(cells * parts + 1) / parts, np.arange(cells + 1), lines)


def _probe(surface: Geometry, side: _Side, sign: int) -> None:
    """Fills in the side's depths and heights."""

    def try_depths(probes: Ints, depths: Floats) -> None:
        x, y = side.points(depths, side.places[probes])
        heights = surface.heights(x, y, sign)
        met = ~np.isnan(heights)
        side.depths[probes[met]] = depths[met]
        side.heights[probes[met]] = heights[met]

    marks, step = np.linspace(0, side.widest, _MARCHING_STEPS + 1, retstep=True)
    for depth in marks:
        searching = np.flatnonzero(np.isinf(side.depths))
        if len(searching):
            try_depths(searching, np.full(len(searching), depth))
    inside = np.flatnonzero(np.isfinite(side.depths) & (side.depths > 0))
    for halving in range(1, _HALVINGS + 1 if len(inside) else 0):
        try_depths(inside, side.depths[inside] - step / 2**halving)


def _away_from_corners(side: _Side) -> Flags:
    """Nearer to a corner, a probe may run down the fringe of the next side."""
    first, last = side.places[[0, -1]]
    margin = _WIDEST * (last - first)
    return (side.places > first + margin) & (side.places < last - margin)


def _is_turned(sides: list[_Side]) -> bool:
    """Whether all four sides are straight, and slant the same way round."""
    turns = []
    for side in sides:
        met = np.isfinite(side.depths) & _away_from_corners(side)
        (spread, shared), (_, depth_spread) = np.cov(side.places[met], side.depths[met])
        if shared**2 <= _STRAIGHT**2 * spread * depth_spread:
            return False
        turns.append(shared / spread * side.inward * (1 if side.axis else -1))
    return min(turns) > _LEAST_TURN or max(turns) < -_LEAST_TURN


def _reaches(side: _Side) -> Floats:
    """How deep the fringe is in each gap between two probes; minus infinity in a bay."""
    # A bay takes in the slopes that lead down to it, as far as they are deeper than is usual.
    deep = side.depths > np.median(side.depths)
    run = np.cumsum(np.diff(deep, prepend=False))
    in_bay = np.isin(run, run[np.isinf(side.depths) & _away_from_corners(side)])
    depths = np.minimum(side.depths, side.widest)
    # The outline may bend inward between two probes.
    reaches = np.maximum(depths[:-1], depths[1:]) + np.diff(side.places)
    reaches[in_bay[:-1] & in_bay[1:]] = -np.inf
    at_mouth = in_bay[:-1] != in_bay[1:]
    reaches[at_mouth] = np.minimum(depths[:-1], depths[1:])[at_mouth]
    return reaches


def _search(side: _Side, points: Floats, nearest: Floats, distances: Floats) -> None:
    """Updates `nearest` (3, n) and `distances` (n,) where this side's ground is nearer."""
    depth, place = side.measure(points)
    step = float(np.diff(side.places).max())
    own_probe = np.searchsorted(side.places, place - step / 2)
    searching = np.flatnonzero(depth <= side.widest + step)
    shift = 0
    while len(searching) and shift < len(side.places):
        for signed in {shift, -shift}:
            probe = np.clip(own_probe[searching] + signed, 0, len(side.places) - 1)
            inward = side.depths[probe] - depth[searching]
            distance = np.hypot(inward, side.places[probe] - place[searching])
            nearer = distance < distances[searching]
            winners = searching[nearer]
            probe = probe[nearer]
            distances[winners] = distance[nearer]
            nearest[:2, winners] = side.points(side.depths[probe], side.places[probe])
            nearest[2, winners] = side.heights[probe]
        shift += 1 + shift // _EXACT_SHIFTS
        searching = searching[distances[searching] > (shift - 0.5) * step]
