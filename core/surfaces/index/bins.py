"""The broad phase for vertical lines on any triangles: grids of bins, finer where crowded.

A triangle is listed in the bins that it really crosses, so a long sliver costs its length and not
the area of its box. Each listing also has a mask of the sixteenths of the bin that the triangle
spans in x and in y, which rejects most of a bin's list without fetching a corner.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, even_slices, in_parallel, weighted_slices
from ...numeric.ragged import expand
from ..scanlines import south_to_north, span_between
from .listings import BinLists, Listings

_SHIFT = 4
_STEPS = 1 << _SHIFT
_CROWDED = 48  # listings in a bin before it gets a grid of its own
_MOST_LEVELS = 6
_TRIANGLES_PER_BIN = 3
_ENOUGH_TO_JUDGE = 200_000  # triangles, for the shape of a grid
_SMALL_BOX = 12  # bins; up to here, a triangle's box is as good as its outline
# The limit on memory, whatever the triangles look like.
_LISTINGS_PER_TRIANGLE, _SPARE_LISTINGS = 10, 3_000_000


class _Grids(NamedTuple):
    """Several grids of bins. The first three are (2, n), for x and y."""

    corner: Floats
    size: Floats
    shape: Ints
    first_bin: Ints

    def steps(self, grid: Ints, points: Floats) -> Ints:
        """The sixteenth of a bin that each point (2, n) is in, or is nearest to."""
        count = self.shape.take(grid, 1) * _STEPS
        scaled = (points - self.corner.take(grid, 1)) * (count / self.size.take(grid, 1))
        return np.clip(scaled, 0, count - 1, out=scaled).astype(np.int32)


class _Level(NamedTuple):
    grids: _Grids
    lists: BinLists
    finer: Ints  # each bin's grid on the next level, or -1


class Bins:
    def __init__(
        self, corners: Floats, low: Floats, high: Floats, area: Floats, margin: float
    ) -> None:
        """`corners` is [coordinate, corner, triangle]. Some have an area, as seen from above."""
        self._corners, self._area, self._margin = corners[:2], area, margin
        self._low, self._high = low[:2] - margin, high[:2] + margin
        self._west_south = self._low.min(1, keepdims=True)
        self._east_north = self._high.max(1, keepdims=True)
        self._levels: list[_Level] = []
        self._build(np.flatnonzero(area))
        del self._low, self._high

    def _build(self, triangle: Ints) -> None:
        budget = _LISTINGS_PER_TRIANGLE * len(triangle) + _SPARE_LISTINGS
        corner, size = self._west_south, self._east_north - self._west_south
        grid: Ints = np.zeros(len(triangle), np.intp)
        shape = self._choose_shapes(corner, size, grid, triangle, budget)
        while True:
            bin_counts = shape[0] * shape[1]
            grids = _Grids(corner, size, shape, np.cumsum(bin_counts) - bin_counts)
            level = self._fill(grids, grid, triangle, int(bin_counts.sum()))
            self._levels.append(level)
            budget -= int(level.lists.counts.sum())
            crowded = np.flatnonzero(level.lists.counts > _CROWDED)
            if not len(crowded) or len(self._levels) == _MOST_LEVELS:
                return
            parent = np.searchsorted(grids.first_bin, crowded, side="right") - 1
            row, column = np.divmod(crowded - grids.first_bin[parent], shape[0, parent])
            size = size[:, parent] / shape[:, parent]
            corner = corner[:, parent] + size * np.stack([column, row])
            grid, triangle = level.lists.members(crowded)
            shape = self._choose_shapes(corner, size, grid, triangle, budget)
            divided = shape[0] * shape[1] > 1
            if not divided.any():
                return
            number = np.cumsum(divided) - 1
            level.finer[crowded[divided]] = number[divided]
            corner, size, shape = corner[:, divided], size[:, divided], shape[:, divided]
            grid, triangle = number[grid[divided[grid]]], triangle[divided[grid]]

    def _choose_shapes(
        self, corner: Floats, size: Floats, grid: Ints, triangle: Ints, budget: int
    ) -> Ints:
        """As many columns and rows as the budget allows, in the triangles' own proportions.

        A triangle of relative width w, depth h and area a is listed about
        1 + w columns + h rows + a columns rows times.
        """
        growth = budget * 0.6 / len(triangle) - 1
        count = np.bincount(grid)
        if len(count) == 1:
            stride = 1 + len(grid) // _ENOUGH_TO_JUDGE
            grid, triangle = grid[::stride], triangle[::stride]
        low, box = corner.take(grid, 1), size.take(grid, 1)
        inside = np.minimum(self._high.take(triangle, 1), low + box)
        inside -= np.maximum(self._low.take(triangle, 1), low)
        inside = np.clip(inside / box, 1e-9, 1)
        covered = np.minimum(abs(self._area[triangle]) / (box[0] * box[1]), inside[0] * inside[1])
        judged = np.bincount(grid)
        width, depth, area = (np.bincount(grid, share) / judged for share in (*inside, covered))
        length = np.sqrt(width * depth)
        growth = max(growth, 1e-9)
        affordable = growth / (length + np.sqrt(length**2 + area * growth))
        side = np.minimum(affordable, np.sqrt(count / _TRIANGLES_PER_BIN))
        aspect = np.clip(np.sqrt(depth / width), 1 / np.maximum(side, 1), np.maximum(side, 1))
        columns, rows = np.clip([side * aspect, side / aspect], 1, 2**20).astype(np.intp)
        # Dividing does nothing for layers that all cover the whole bin.
        helps = (1 + width * (columns - 1) + depth * (rows - 1)) / (columns * rows) + area < 0.7
        return np.where(helps, [columns, rows], 1)

    def _fill(self, grids: _Grids, grid: Ints, triangle: Ints, bin_count: int) -> _Level:
        pieces = in_parallel(
            lambda piece: self._listings(grids, grid[piece], triangle[piece]).by_group(),
            even_slices(len(triangle), CHUNK // 2),
        )
        return _Level(grids, BinLists(pieces, bin_count), np.full(bin_count, -1, np.int32))

    def _listings(self, grids: _Grids, grid: Ints, triangle: Ints) -> Listings:
        own = grid if len(grids.first_bin) > 1 else grid[:1]
        low = grids.steps(own, self._low.take(triangle, 1))
        high = grids.steps(own, self._high.take(triangle, 1))
        bins_across = (high >> _SHIFT) - (low >> _SHIFT) + 1
        owner, row = expand(low[1] >> _SHIFT, bins_across[1])
        west, east, grid = low[0].take(owner), high[0].take(owner), grid.take(owner)
        large = np.flatnonzero((bins_across.prod(0) > _SMALL_BOX).take(owner))
        if len(large):
            among = grid[large]
            depth = grids.size[1, among] / grids.shape[1, among]
            south = grids.corner[1, among] + row[large] * depth
            x, y = south_to_north(self._corners[:, :, triangle[owner[large]]])
            left, right = span_between(x, y, south - self._margin, south + depth + self._margin)
            west[large] = grids.steps(among, np.stack([left - self._margin, south]))[0]
            east[large] = grids.steps(among, np.stack([right + self._margin, south]))[0]
        row_mask = _mask(low[1].take(owner), high[1].take(owner), row) << np.uint32(_STEPS)
        row_start = grids.first_bin.take(grid) + row * grids.shape[0].take(grid)
        strip, column = expand(west >> _SHIFT, (east >> _SHIFT) - (west >> _SHIFT) + 1)
        return Listings(
            (row_start.take(strip) + column).astype(np.int32),
            triangle.take(owner).astype(np.int32).take(strip),
            row_mask.take(strip) | _mask(west.take(strip), east.take(strip), column),
        )

    def candidates(self, x: Floats, y: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (point, triangle). Each point's are together, in one batch."""
        points = np.stack([x, y])
        point = np.flatnonzero(((points >= self._west_south) & (points <= self._east_north)).all(0))
        grid: Ints = np.zeros(1, np.intp)
        for level in self._levels:
            steps = level.grids.steps(grid, points.take(point, 1))
            column, row = steps >> _SHIFT
            bins = level.grids.first_bin.take(grid) + row * level.grids.shape[0].take(grid) + column
            within = (steps & (_STEPS - 1)).astype(np.uint32)
            wanted = (np.uint32(1) << within[0]) | (np.uint32(1 << _STEPS) << within[1])
            first, count = level.lists.blocks(bins)
            is_last = level is self._levels[-1]
            if not is_last:
                grid = level.finer.take(bins)
                count[grid >= 0] = 0
            for piece in weighted_slices(count, CHUNK // 2):
                query, triangle = level.lists.matching(first[piece], count[piece], wanted[piece])
                yield point[piece].take(query), triangle
            if is_last or grid.max(initial=-1) < 0:
                return
            point, grid = point[grid >= 0], grid[grid >= 0]


def _mask(low: Ints, high: Ints, bins: Ints) -> Ints:
    """One bit for each sixteenth of a bin that lies from step `low` to step `high`."""
    start = bins.astype(np.int32) << _SHIFT
    first, last = np.maximum(low - start, 0), np.minimum(high - start, _STEPS - 1)
    return ((2 << last) - (1 << first)).astype(np.uint32)
