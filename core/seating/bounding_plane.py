"""A bound on the ground under each prop, which rules out most of its vertices at a glance."""

import numpy as np

from ..numeric.arrays import Floats
from ..numeric.ragged import group_max
from ..surfaces.piercing import gradients
from .ground import Ground


class BoundingPlane:
    """A plane for each trial: sign * (ground - plane) is at most `excess` within its box."""

    def __init__(
        self, ground: Ground, origin: Floats, low: Floats, high: Floats, sign: int
    ) -> None:
        trial, corners = ground.survey(low + origin[:2], high + origin[:2])
        corners -= origin.take(trial, 1)[:, None]
        self._trial, self._low, self._high = trial, corners[:2].min(1), corners[:2].max(1)
        slopes, count = gradients(corners), origin.shape[1]
        overlap = np.minimum(self._high, high.take(trial, 1))
        overlap -= np.maximum(self._low, low.take(trial, 1))
        # Any plane gives a true bound. The mean slope, less the cliffs, gives a tight one.
        weight = np.maximum(overlap, 1e-9).prod(0) * (abs(slopes).max(0) < 10)
        total = np.bincount(trial, weight, count) + 1e-300
        self.slope = np.array([np.bincount(trial, weight * each, count) for each in slopes]) / total
        own = self.slope.take(trial, 1)
        residuals = sign * (corners[2] - own[0] * corners[0] - own[1] * corners[1])
        self._peak, self._lean = residuals.max(0), sign * (slopes - own)
        self._at_origin = residuals[0] - (self._lean * corners[:2, 0]).sum(0)
        self.excess: Floats = np.full(count, np.inf)
        self.narrow(low, high)

    def narrow(self, low: Floats, high: Floats) -> None:
        """From now on only these boxes (2, n) matter, relative to the props' origins."""
        slack = 1e-6  # ground that just touches a box still counts
        self._low = np.maximum(self._low, low.take(self._trial, 1) - slack)
        self._high = np.minimum(self._high, high.take(self._trial, 1) + slack)
        kept = np.flatnonzero((self._low <= self._high).all(0))
        self._trial, self._peak = self._trial[kept], self._peak[kept]
        self._low, self._high = self._low.take(kept, 1), self._high.take(kept, 1)
        self._lean, self._at_origin = self._lean.take(kept, 1), self._at_origin[kept]
        rises = np.maximum(self._lean * self._low, self._lean * self._high)
        in_box = self._at_origin + rises.sum(0)
        self.excess = group_max(self._trial, np.fmin(self._peak, in_box), len(self.excess))

    def bulge(self, sizes: Floats) -> Floats:
        """How far ground with no step can rise between points that span these sizes (2, n)."""
        steepest, flattest = (
            np.array([group_max(self._trial, values, len(self.excess)) for values in side])
            for side in (self._lean, -self._lean)
        )
        return (np.maximum(steepest + flattest, 0) * sizes).sum(0) / 4
