"""The ground as a prop on one storey meets it: without the bridge above or the river below."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_argmax
from ..surfaces.geometry import Geometry
from .floors import HEADROOM, layers_at, nearest_inside


class Storeys(NamedTuple):
    """The floor that each trial stands on, known at one point under it."""

    anchor: Floats  # (n, 3)
    slope: Floats  # (n, 2)
    number: Ints  # how many floors are below the anchor
    covered: Flags  # higher storeys pass overhead; if false, they count as ground


class Ground:
    def __init__(self, surface: Geometry, storeys: Storeys) -> None:
        self.surface, self._storeys = surface, storeys
        # Trials with no other storey near them skip the costly sorting of layers.
        self.mixed: Flags = np.full(len(storeys.number), surface.layered)
        self._left_out: Ints = np.empty(0, np.intp)

    def _side(self, trial: Ints, points: Floats) -> Ints:
        """1 for points (3, n) well above the storey's level and plane, -1 well below, else 0."""
        storeys = self._storeys
        step = points.T - storeys.anchor[trial]
        expected = (step[:, :2] * storeys.slope[trial]).sum(1)
        above = (step[:, 2] > np.maximum(expected, 0) + HEADROOM) & storeys.covered[trial]
        return above.astype(np.intp) - (step[:, 2] < np.minimum(expected, 0) - HEADROOM)

    def _keys(self, trial: Ints, triangle: Ints) -> Ints:
        return trial.astype(np.int64) * self.surface.slots + triangle

    def heights(self, trial: Ints, x: Floats, y: Floats) -> Floats:
        if not self.mixed.any():
            return self.surface.heights(x, y)
        mixed = self.mixed[trial]
        heights = np.full(len(x), np.nan)
        heights[~mixed] = self.surface.heights(x[~mixed], y[~mixed])
        rest = np.flatnonzero(mixed)
        layers = layers_at(self.surface, x[rest], y[rest])
        point = rest[layers.point]
        side = self._side(trial[point], np.array([x[point], y[point], layers.z]))
        own = np.flatnonzero(side * (layers.storey - self._storeys.number[trial[point]]) <= 0)
        top = own[group_argmax(point[own], -own.astype(float))]
        heights[point[top]] = layers.z[top]
        return heights

    def survey(self, low: Floats, high: Floats) -> tuple[Ints, Floats]:
        """(trial, corners) of the triangles in each trial's box (2, n), less other storeys'."""
        trial, triangle = self.surface.box_pairs(low, high)
        corners = self.surface.corners(triangle)
        if not self.surface.layered:
            return trial, corners
        points = nearest_inside(corners, *self._storeys.anchor[trial, :2].T)
        side = self._side(trial, points)
        doubtful = np.flatnonzero(side)
        layers = layers_at(self.surface, *points[:2, doubtful])
        beneath = layers.is_floor & (layers.z < points[2, doubtful[layers.point]] - HEADROOM / 2)
        number = np.bincount(layers.point[beneath], minlength=len(doubtful))
        foreign = doubtful[side[doubtful] * (number - self._storeys.number[trial[doubtful]]) > 0]
        self.mixed = np.bincount(trial[foreign], minlength=low.shape[1]) > 0
        self._left_out = np.sort(self._keys(trial[foreign], triangle[foreign]))
        return np.delete(trial, foreign), np.delete(corners, foreign, 2)

    def pairs(self, trial: Ints, low: Floats, high: Floats) -> tuple[Ints, Floats]:
        """(box, corners) of the surveyed triangles in smaller boxes, which belong to `trial`."""
        box, triangle = self.surface.box_pairs(low, high)
        if len(self._left_out):
            keys = self._keys(trial[box], triangle)
            kept = self._left_out.take(np.searchsorted(self._left_out, keys), mode="clip") != keys
            box, triangle = box[kept], triangle[kept]
        return box, self.surface.corners(triangle)
