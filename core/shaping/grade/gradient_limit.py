"""Heights that climb no more than allowed along any edge: a system of difference constraints.

The highest heights that obey it and lie under given ones are shortest paths, found by Bellman and
Ford's method. So are the lowest that lie over them. Any mean, minimum or maximum of two solutions
is a solution too.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.ragged import expand
from ..graphs import distinct

_NOISE = 1e-9


class Range(NamedTuple):
    """Heights of nodes. Between pins that are out of each other's reach, both are halfway."""

    least: Floats
    greatest: Floats
    shortfall: Floats  # by how much they are out of reach


class GradientLimit:
    """Vertices belong to nodes, which move as one. Heights are (nodes,)."""

    def __init__(self, node: Ints, offsets: Floats, edges: Ints, steps: Floats) -> None:
        """A vertex is `offsets` (n,) above its `node` (n,). Edges (m, 2) may climb `steps` (m,)."""
        self.count = int(node.max()) + 1
        both_ways = np.concatenate([edges, edges[:, ::-1]])
        source, target = node[both_ways].T
        order = np.flatnonzero(source != target)
        order = order[np.argsort(source[order], kind="stable")]
        self._starts = np.searchsorted(source[order], np.arange(self.count + 1))
        self._targets = target[order]
        self._steps = np.tile(steps, 2)[order]
        self._shifts = -np.diff(offsets[both_ways[order]])[:, 0]

    @property
    def can_be_met(self) -> bool:
        """The offsets alone may force a climb that never ends, round a loop."""
        return not np.isnan(self.cut_down(np.zeros(self.count))).any()

    def cut_down(self, heights: Floats) -> Floats:
        return self._shortest_paths(heights, self._steps + self._shifts)

    def filled_up(self, heights: Floats) -> Floats:
        return -self._shortest_paths(-heights, self._steps - self._shifts)

    def limited(self, heights: Floats) -> Floats:
        """Halfway between cutting and filling."""
        return (self.cut_down(heights) + self.filled_up(heights)) / 2

    def range_from(self, pins: Floats) -> Range:
        """What is within reach of `pins`, which are NaN where free."""
        is_free = np.isnan(pins)
        least = self.filled_up(np.where(is_free, -np.inf, pins))
        greatest = self.cut_down(np.where(is_free, np.inf, pins))
        shortfall = np.maximum(least - greatest, 0)
        return Range(least - shortfall / 2, greatest + shortfall / 2, shortfall)

    def _shortest_paths(self, start: Floats, lengths: Floats) -> Floats:
        """Each round goes on from the nodes that the last one lowered. NaN if it never ends."""
        values = start.copy()
        lowered: Ints = np.flatnonzero(np.isfinite(values))
        for _ in range(self.count + 1):
            if not len(lowered):
                return values
            first = self._starts[lowered]
            source, edge = expand(first, self._starts[lowered + 1] - first)
            offered = values[lowered][source] + lengths[edge]
            target = self._targets[edge]
            is_lower = offered < values[target] - _NOISE
            np.minimum.at(values, target[is_lower], offered[is_lower])
            lowered = distinct(target[is_lower])
        return np.full(self.count, np.nan)
