"""The broad phase for rays on a grid: the lowest and highest height in ever larger blocks."""

from collections.abc import Iterator

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import CHUNK
from ..piercing import reciprocal, slab_interval
from .axis import Axis

# Each round cuts the pieces of ray that may touch the ground into this many.
_CUTS = 4
# Cutting stops here even if a piece still covers many cells, as those finer than the margin do.
_MOST_ROUNDS = 14


class HeightPyramid:
    """Level k holds, every 2**k cells, the range of a block twice that wide.

    The blocks overlap, so any run of up to 2**k + 1 cells lies inside a single one.
    """

    def __init__(self, x: Axis, y: Axis, heights: Floats, height_range: Floats) -> None:
        self._x = x
        self._y = y
        self.floor = float(height_range[0])
        self._relief = float(np.ptp(height_range))
        lows = _levels((heights - self.floor).astype(np.float32), np.fmin)
        highs = _levels((heights - self.floor).astype(np.float32), np.fmax)
        # The highest of each block, and then its lowest as seen upside down.
        self._ceilings = np.concatenate([level.ravel() for level in highs + lows])
        self._high, self._depth = self._ceilings.reshape(2, -1)
        np.negative(self._depth, out=self._depth)
        self.levels = len(lows)
        self._start = np.cumsum([0] + [level.size for level in lows[:-1]], dtype=np.intp)
        self._width = np.array([level.shape[1] for level in lows], np.intp)
        spans = np.maximum(np.arange(max(x.cells, y.cells)), 1)
        self._level_for_span = np.ceil(np.log2(spans)).astype(np.intp)

    def slack(self, margin: float) -> float:
        return margin + 2e-7 * self._relief  # the ranges are float32

    def _blocks(self, level: Ints, west: Ints, south: Ints) -> Ints:
        """The numbers (n,) of the blocks that hold the runs from these cells."""
        block = (south >> level) * self._width.take(level)
        block += west >> level
        block += self._start.take(level)
        return block

    def ceilings(self, level: Ints, west: Ints, south: Ints, upside_down: Flags) -> Floats:
        """The top over the `floor` of 2**level + 1 cells each way, from first cells (n,)."""
        block = self._blocks(level, west, south)
        if upside_down.any():
            block = block + upside_down * len(self._high)
        return self._ceilings.take(block)

    def stretches(
        self, origins: Floats, directions: Floats, margin: float
    ) -> tuple[Floats, Floats]:
        """Where rays (3, n) enter and leave the grid's box; they miss where enter > leave."""
        slack = self.slack(margin)
        low = np.array([self._x.first - margin, self._y.first - margin, self.floor - slack])
        top = self.floor + self._relief + slack
        high = np.array([self._x.last + margin, self._y.last + margin, top])
        return slab_interval(low[:, None], high[:, None], origins, reciprocal(directions))

    def blocks_along(
        self, origins: Floats, directions: Floats, enter: Floats, leave: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints, Ints, Ints, Ints]]:
        """Batches of (ray, west, east, south, north): cells that a stretch crosses at ground level.

        The pieces join end to end, so no cell on the way is stepped over.
        """
        origins = origins - np.array([[0], [0], [self.floor]])
        slack = self.slack(margin)
        ray: Ints = np.flatnonzero(enter <= leave)
        whole = directions * (leave - enter)
        entry = origins + enter * directions
        backward = np.minimum(whole, 0)
        cuts = np.arange(_CUTS)
        pending: list[tuple[Ints, Floats, int]] = [(ray, np.zeros(len(ray)), 0)]
        while pending:
            ray, start, depth = pending.pop()
            if len(ray) > CHUNK:
                half = len(ray) // 2
                pending += [(ray[half:], start[half:], depth), (ray[:half], start[:half], depth)]
                continue
            length = float(_CUTS) ** -depth
            step = whole.take(ray, 1)
            low = (entry + backward * length).take(ray, 1) + start * step
            high = low + abs(step) * length
            west, east = self._x.cover(low[0], high[0], margin)
            south, north = self._y.cover(low[1], high[1], margin)
            span = np.maximum(east - west, north - south)
            block = self._blocks(self._level_for_span.take(span), west, south)
            near = (low[2] - slack <= self._high.take(block)) & (
                high[2] + slack >= -self._depth.take(block)
            )
            small = (span <= 1) | (depth == _MOST_ROUNDS)
            done = np.flatnonzero(near & small)
            if len(done):
                yield ray[done], west[done], east[done], south[done], north[done]
            more = np.flatnonzero(near & ~small)
            if len(more):
                starts = start[more, None] + cuts * (length / _CUTS)
                pending.append((np.repeat(ray[more], _CUTS), starts.ravel(), depth + 1))


def _levels(heights: Floats, pick: np.ufunc) -> list[Floats]:
    levels = []
    blocks = _merge_neighbours(heights, pick)[:-1, :-1]
    while True:
        levels.append(_merge_neighbours(blocks, pick))
        if blocks.size == 1:
            return levels
        blocks = levels[-1][::2, ::2]


def _merge_neighbours(values: Floats, pick: np.ufunc) -> Floats:
    """Each entry combined with those to its east, north and north-east."""
    across = values.copy()
    pick(values[:, :-1], values[:, 1:], out=across[:, :-1])
    merged = across.copy()
    pick(across[:-1], across[1:], out=merged[:-1])
    return merged
