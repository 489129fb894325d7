"""A bound on the ground under each prop, which rules out most of its vertices at a glance."""

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.ragged import group_max
from .prop_ground import Ground

_TOUCHES_BOX = 1e-6  # ground that is this near a box still counts
_CLIFF = 10  # gradient
_TINY = 1e-9


class BoundingPlane:
    """A plane for each prop: sign * (ground - plane) is at most `excess` within its box."""

    def __init__(
        self, ground: Ground, origin: Floats, low: Floats, high: Floats, sign: int
    ) -> None:
        """`origin` is (3, props), and the boxes `low` and `high` (2, props) are relative to it."""
        self._prop = prop = ground.prop
        corners = ground.corners - origin.take(prop, 1)[:, None]
        self._low = corners[:2].min(1)
        self._high = corners[:2].max(1)
        slopes = ground.slopes
        count = origin.shape[1]
        overlap = np.minimum(self._high, high.take(prop, 1))
        overlap -= np.maximum(self._low, low.take(prop, 1))
        # Any plane gives a true bound. The mean slope, less the cliffs, gives a tight one.
        weight = np.maximum(overlap, _TINY).prod(0) * (abs(slopes).max(0) < _CLIFF)
        total = np.bincount(prop, weight, count) + np.finfo(float).tiny
        self.slope = np.array([np.bincount(prop, weight * each, count) for each in slopes]) / total
        own = self.slope.take(prop, 1)
        residuals = sign * (corners[2] - own[0] * corners[0] - own[1] * corners[1])
        self._peak = residuals.max(0)
        self._lean = sign * (slopes - own)
        self._at_origin = residuals[0] - (self._lean * corners[:2, 0]).sum(0)
        self.excess: Floats = np.full(count, np.inf)
        self.narrow(low, high)

    def narrow(self, low: Floats, high: Floats) -> None:
        """From now on only these boxes (2, n) matter, relative to the props' origins."""
        self._low = np.maximum(self._low, low.take(self._prop, 1) - _TOUCHES_BOX)
        self._high = np.minimum(self._high, high.take(self._prop, 1) + _TOUCHES_BOX)
        kept = np.flatnonzero((self._low <= self._high).all(0))
        self._prop = self._prop[kept]
        self._peak = self._peak[kept]
        self._low = self._low.take(kept, 1)
        self._high = self._high.take(kept, 1)
        self._lean = self._lean.take(kept, 1)
        self._at_origin = self._at_origin[kept]
        rises = np.maximum(self._lean * self._low, self._lean * self._high)
        in_box = self._at_origin + rises.sum(0)
        self.excess = group_max(self._prop, np.fmin(self._peak, in_box), len(self.excess))

    def bulge(self, sizes: Floats) -> Floats:
        """How far ground with no step can rise between points that span these sizes (2, n)."""
        steepest, flattest = (
            np.array([group_max(self._prop, values, len(self.excess)) for values in side])
            for side in (self._lean, -self._lean)
        )
        return (np.maximum(steepest + flattest, 0) * sizes).sum(0) / 4
