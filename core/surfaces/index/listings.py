"""Lists of triangles, one for each bin, stored in blocks that a query reads whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Ints
from ...numeric.chunks import even_slices, in_parallel
from ...numeric.ragged import expand

BLOCK = 8
# Sorted first by groups of bins and then within each, every pass is one radix sort in the cache.
_GROUP_BITS = 14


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
