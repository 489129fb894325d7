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

        def pack(bins: slice) -> tuple[Ints, Ints, Ints]:
            group = bins.start >> _GROUP_BITS
            shares = [slice(cut[group], cut[group + 1]) for cut in cuts]
            own = Listings._make(
                np.concatenate([values[share] for values, share in zip(field, shares, strict=True)])
                for field in zip(*pieces, strict=True)
            )
            local = (own.bin - bins.start).astype(np.uint16)
            order = np.argsort(local, kind="stable")
            counts = np.bincount(local, minlength=bins.stop - bins.start)
            room = _blocks_for(counts) * BLOCK
            padding = room - counts
            place = np.repeat(np.cumsum(padding) - padding, counts) + np.arange(len(order))
            triangle, mask = np.zeros(room.sum(), np.int32), np.zeros(room.sum(), np.uint32)
            triangle[place], mask[place] = own.triangle.take(order), own.mask.take(order)
            return counts, triangle, ~mask

        self.counts, self._triangle, gaps = map(
            np.concatenate, zip(*in_parallel(pack, groups), strict=True)
        )
        self._gaps = gaps.reshape(-1, BLOCK)  # the bits that a mask lacks; all of them for padding
        blocks = _blocks_for(self.counts)
        self._ranges = np.column_stack([np.cumsum(blocks) - blocks, blocks]).astype(np.int32)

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
        lacking &= np.repeat(bits, count * BLOCK)
        found = np.flatnonzero(lacking == 0)
        row = found // BLOCK
        return query.take(row), self._triangle.take((block.take(row) - row) * BLOCK + found)


def _blocks_for(counts: Ints) -> Ints:
    return (counts + (BLOCK - 1)) // BLOCK
