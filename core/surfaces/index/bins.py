"""The broad phase for vertical lines on any triangles: grids of bins, finer where crowded.

A triangle is listed in the bins that it really crosses, so a long sliver costs its length and not
the area of its box. Each listing also has a mask of the sixteenths of the bin that the triangle
spans in x and in y, which rejects most of a bin's list without fetching a corner.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, even_slices, in_parallel, weighted_slices
from ...numeric.ragged import expand
from ..triangles import south_to_north, span_between

BLOCK = 8
# Sorted first by groups of bins and then within each, every pass is one radix sort in the cache.
_GROUP_BITS = 14
_SHIFT = 4  # a bin has 2**_SHIFT steps each way, one for each bit of half a mask
_STEPS = 1 << _SHIFT
_CROWDED = 48  # listings in a bin before it gets a grid of its own
_MOST_DEPTH = 6  # of grids within grids
_TRIANGLES_PER_BIN = 3
_ENOUGH_TO_JUDGE = 50_000  # triangles, for the shape of a grid
_SMALL_BOX = 12  # bins; up to here, a triangle's box is as good as its outline
_MOST_BINS_ACROSS = 2**20
# The limit on memory, whatever the triangles look like.
_LISTINGS_PER_TRIANGLE = 10
_SPARE_LISTINGS = 3_000_000
_SHARE_OF_BUDGET = 0.6  # that one depth may spend, which leaves some for finer ones
# Dividing does nothing for layers that all cover the whole bin. It must cut a list to this share.
_WORTH_DIVIDING = 0.7
_TINY = 1e-9  # stands for zero in a divisor


class Listings(NamedTuple):
    """In any order."""

    bin: Ints
    triangle: Ints
    mask: Ints

    def take(self, chosen: Ints) -> "Listings":
        return Listings(*(values.take(chosen) for values in self))

    def by_group(self) -> "Listings":
        return self.take(np.argsort((self.bin >> _GROUP_BITS).astype(np.uint16), kind="stable"))


class BinLists:
    def __init__(self, pieces: Sequence[Listings], bin_count: int) -> None:
        """Each piece has been through `by_group`."""
        groups = even_slices(bin_count, 1 << _GROUP_BITS)
        limits = np.arange(len(groups) + 1, dtype=np.int32) << _GROUP_BITS
        cuts = [np.searchsorted(piece.bin, limits).tolist() for piece in pieces]

        def gathered(field: Sequence[Ints], bins: slice) -> Ints:
            """One group's share of a field of every piece."""
            group = bins.start >> _GROUP_BITS
            shares = zip(field, cuts, strict=True)
            return np.concatenate([values[cut[group] : cut[group + 1]] for values, cut in shares])

        listed_bins, triangles, masks = zip(*pieces, strict=True)

        def count(bins: slice) -> Ints:
            local = gathered(listed_bins, bins) - bins.start
            return np.bincount(local, minlength=bins.stop - bins.start)

        self.counts = np.concatenate(in_parallel(count, groups))
        blocks = (self.counts + (BLOCK - 1)) // BLOCK
        first_block = np.cumsum(blocks) - blocks
        self._ranges = np.column_stack([first_block, blocks]).astype(np.int32)
        self._triangle = np.zeros(BLOCK * int(blocks.sum()), np.int32)
        # The bits that each mask lacks; all of them for padding.
        self._gaps = np.empty((int(blocks.sum()), BLOCK), np.uint32)

        def pack(bins: slice) -> None:
            local = (gathered(listed_bins, bins) - bins.start).astype(np.uint16)
            order = np.argsort(local, kind="stable")
            place = expand(BLOCK * first_block[bins], self.counts[bins])[1]
            self._triangle[place] = gathered(triangles, bins).take(order)
            start = first_block[bins.start]
            self._gaps[start : start + blocks[bins].sum()] = ~np.uint32(0)
            self._gaps.reshape(-1)[place] = ~gathered(masks, bins).take(order)

        in_parallel(pack, groups)

    def members(self, bins: Ints) -> tuple[Ints, Ints]:
        """(position in `bins`, triangle) for all that they list."""
        owner, place = expand(self._ranges[bins, 0].astype(np.intp) * BLOCK, self.counts[bins])
        return owner, self._triangle.take(place)

    def blocks(self, bins: Ints) -> Ints:
        """(2, n): the first block of each bin, and how many it has."""
        return self._ranges.take(bins, 0).T.astype(np.intp, order="C")

    def matching(self, first: Ints, count: Ints, bits: Ints) -> tuple[Ints, Ints]:
        """(query, triangle) for the listings in each query's blocks whose mask has its bits."""
        query, block = expand(first, count)
        lacking = self._gaps.take(block, 0).reshape(-1)
        np.bitwise_and(lacking, np.repeat(bits, count * BLOCK), out=lacking)
        found = np.flatnonzero(lacking == 0)
        row = found // BLOCK
        return query.take(row), self._triangle.take((block.take(row) - row) * BLOCK + found)


class _Grids(NamedTuple):
    """Several grids of bins."""

    corner: Floats  # (2, grids): the least x and y
    size: Floats  # (2, grids)
    shape: Ints  # (2, grids): columns and rows
    first_bin: Ints  # (grids,)

    def steps(self, grid: Ints, points: Floats) -> Ints:
        """The sixteenth of a bin that each point (2, n) is in, or is nearest to."""
        count = self.shape.take(grid, 1) * _STEPS
        scaled = (points - self.corner.take(grid, 1)) * (count / self.size.take(grid, 1))
        return np.clip(scaled, 0, count - 1, out=scaled).astype(np.int32)


class _Depth(NamedTuple):
    """The whole mesh's grid, or all the grids that divide the crowded bins of the depth before."""

    grids: _Grids
    lists: BinLists
    finer: Ints  # (bins,): each bin's grid at the next depth, or -1


class Bins:
    def __init__(
        self, corners: Floats, low: Floats, high: Floats, area: Floats, margin: float
    ) -> None:
        """`corners` is [coordinate, corner, triangle], with boxes `low` and `high` (3, triangles).

        `area` (triangles,) is as seen from above, and some have one.
        """
        self._corners = corners[:2]
        self._area = area
        self._margin = margin
        self._low = low[:2]
        self._high = high[:2]
        self._west_south = self._low.min(1, keepdims=True) - margin
        self._east_north = self._high.max(1, keepdims=True) + margin
        self._depths: list[_Depth] = []
        self._build(np.flatnonzero(area != 0))

    def _build(self, triangle: Ints) -> None:
        """All along, `grid` and `triangle` (n,) say which triangles each grid has to list."""
        budget = _LISTINGS_PER_TRIANGLE * len(triangle) + _SPARE_LISTINGS
        corner = self._west_south
        size = self._east_north - self._west_south
        grid: Ints = np.zeros(len(triangle), np.intp)
        shape = self._choose_shapes(corner, size, grid, triangle, budget)
        while True:
            bin_counts = shape[0] * shape[1]
            grids = _Grids(corner, size, shape, np.cumsum(bin_counts) - bin_counts)
            depth = self._fill(grids, grid, triangle, int(bin_counts.sum()))
            self._depths.append(depth)
            budget -= int(depth.lists.counts.sum())
            crowded = np.flatnonzero(depth.lists.counts > _CROWDED)
            if not len(crowded) or len(self._depths) == _MOST_DEPTH:
                return

            # Each crowded bin is tried as a grid of its own.
            parent = np.searchsorted(grids.first_bin, crowded, side="right") - 1
            row, column = np.divmod(crowded - grids.first_bin[parent], shape[0, parent])
            size = size[:, parent] / shape[:, parent]
            corner = corner[:, parent] + size * np.stack([column, row])
            grid, triangle = depth.lists.members(crowded)
            shape = self._choose_shapes(corner, size, grid, triangle, budget)

            # Only those that gain by it are kept.
            divided = shape[0] * shape[1] > 1
            if not divided.any():
                return
            new_number = np.cumsum(divided) - 1
            depth.finer[crowded[divided]] = new_number[divided]
            corner = corner[:, divided]
            size = size[:, divided]
            shape = shape[:, divided]
            triangle = triangle[divided[grid]]
            grid = new_number[grid[divided[grid]]]

    def _mean_shares(self, corner: Floats, size: Floats, grid: Ints, triangle: Ints) -> Floats:
        """(3, grids): the share of its grid's width, depth and area that a triangle takes."""
        if corner.shape[1] == 1:
            stride = 1 + len(grid) // _ENOUGH_TO_JUDGE
            grid = grid[::stride]
            triangle = triangle[::stride]
        low = corner.take(grid, 1)
        box = size.take(grid, 1)
        inside = np.minimum(self._high.take(triangle, 1) + self._margin, low + box)
        inside -= np.maximum(self._low.take(triangle, 1) - self._margin, low)
        width, depth = np.clip(inside / box, _TINY, 1)
        area = np.minimum(abs(self._area[triangle]) / (box[0] * box[1]), width * depth)
        sums = np.array([np.bincount(grid, share) for share in (width, depth, area)])
        return sums / np.bincount(grid)

    def _choose_shapes(
        self, corner: Floats, size: Floats, grid: Ints, triangle: Ints, budget: int
    ) -> Ints:
        """(2, grids): as many columns and rows as the budget allows, in the triangles' proportions.

        A triangle of relative width w, depth h and area a is listed about
        1 + w columns + h rows + a columns rows times.
        """
        width, depth, area = self._mean_shares(corner, size, grid, triangle)
        extra_listings = max(budget * _SHARE_OF_BUDGET / len(triangle) - 1, _TINY)
        length = np.sqrt(width * depth)
        # The root of: 2 length side + area side² = extra_listings.
        affordable = extra_listings / (length + np.sqrt(length**2 + area * extra_listings))
        useful = np.sqrt(np.bincount(grid) / _TRIANGLES_PER_BIN)
        side = np.minimum(affordable, useful)
        most_aspect = np.maximum(side, 1)
        aspect = np.clip(np.sqrt(depth / width), 1 / most_aspect, most_aspect)
        shape = np.clip([side * aspect, side / aspect], 1, _MOST_BINS_ACROSS).astype(np.intp)
        columns, rows = shape
        bins_on_outline = 1 + width * (columns - 1) + depth * (rows - 1)
        share_in_each_bin = bins_on_outline / (columns * rows) + area
        return np.where(share_in_each_bin < _WORTH_DIVIDING, shape, 1)

    def _fill(self, grids: _Grids, grid: Ints, triangle: Ints, bin_count: int) -> _Depth:
        batches = in_parallel(
            lambda batch: self._listings(grids, grid[batch], triangle[batch]).by_group(),
            even_slices(len(triangle), CHUNK // 2),
        )
        return _Depth(grids, BinLists(batches, bin_count), np.full(bin_count, -1, np.int32))

    def _listings(self, grids: _Grids, grid: Ints, triangle: Ints) -> Listings:
        """Each triangle (n,) is cut into strips, one for each row of bins, and those into bins."""
        own = grid if len(grids.first_bin) > 1 else grid[:1]
        low = grids.steps(own, self._low.take(triangle, 1) - self._margin)
        high = grids.steps(own, self._high.take(triangle, 1) + self._margin)
        bins_across = (high >> _SHIFT) - (low >> _SHIFT) + 1

        owner, row = expand(low[1] >> _SHIFT, bins_across[1])
        strip_grid = grid.take(owner)
        west = low[0].take(owner)
        east = high[0].take(owner)
        large = np.flatnonzero((bins_across.prod(0) > _SMALL_BOX).take(owner))
        if len(large):
            west[large], east[large] = self._strip_ends(
                grids, strip_grid[large], row[large], triangle[owner[large]]
            )
        row_mask = _mask(low[1].take(owner), high[1].take(owner), row) << np.uint32(_STEPS)
        row_start = grids.first_bin.take(strip_grid) + row * grids.shape[0].take(strip_grid)

        strip, column = expand(west >> _SHIFT, (east >> _SHIFT) - (west >> _SHIFT) + 1)
        return Listings(
            (row_start.take(strip) + column).astype(np.int32),
            triangle.take(owner).astype(np.int32).take(strip),
            row_mask.take(strip) | _mask(west.take(strip), east.take(strip), column),
        )

    def _strip_ends(
        self, grids: _Grids, grid: Ints, row: Ints, triangle: Ints
    ) -> tuple[Ints, Ints]:
        """The first and last step in x that each triangle (n,) reaches within its row of bins."""
        row_depth = grids.size[1, grid] / grids.shape[1, grid]
        south = grids.corner[1, grid] + row * row_depth
        x, y = south_to_north(self._corners[:, :, triangle])
        left, right = span_between(x, y, south - self._margin, south + row_depth + self._margin)
        west = grids.steps(grid, np.stack([left - self._margin, south]))[0]
        east = grids.steps(grid, np.stack([right + self._margin, south]))[0]
        return west, east

    def candidates(self, x: Floats, y: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (point, triangle) for points (n,). Each point's are together, in one batch."""
        points = np.stack([x, y])
        point = np.flatnonzero(((points >= self._west_south) & (points <= self._east_north)).all(0))
        grid: Ints = np.zeros(1, np.intp)
        for depth in self._depths:
            steps = depth.grids.steps(grid, points.take(point, 1))
            column, row = steps >> _SHIFT
            bins = depth.grids.first_bin.take(grid) + row * depth.grids.shape[0].take(grid) + column
            within = (steps & (_STEPS - 1)).astype(np.uint32)
            # The mask of a triangle that may hold the point has both of these bits.
            wanted = (np.uint32(1) << within[0]) | (np.uint32(1 << _STEPS) << within[1])
            first, count = depth.lists.blocks(bins)
            is_last = depth is self._depths[-1]
            if not is_last:
                grid = depth.finer.take(bins)
                count[grid >= 0] = 0
            for batch in weighted_slices(count, CHUNK // 2):
                query, triangle = depth.lists.matching(first[batch], count[batch], wanted[batch])
                yield point[batch].take(query), triangle
            if is_last or grid.max(initial=-1) < 0:
                return
            point = point[grid >= 0]
            grid = grid[grid >= 0]


def _mask(low: Ints, high: Ints, bins: Ints) -> Ints:
    """One bit for each sixteenth of a bin that lies from step `low` to step `high`."""
    start = bins.astype(np.int32) << _SHIFT
    first = np.maximum(low - start, 0)
    last = np.minimum(high - start, _STEPS - 1)
    return ((2 << last) - (1 << first)).astype(np.uint32)
