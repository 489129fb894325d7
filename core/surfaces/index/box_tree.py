"""A tree of bounding boxes, searched a level at a time for a whole batch of rays or boxes."""

from collections.abc import Callable, Iterator

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import CHUNK
from ...numeric.ragged import joined_pairs
from ..piercing import reciprocal, slab_interval

_BRANCHES = 4
_TOP_NODES = 16


class BoxTree:
    """Boxes sorted along a space-filling curve; every four neighbours share a parent."""

    def __init__(self, low: Floats, high: Floats) -> None:
        """Finite corners, both (3, n), with n above zero."""
        self._order = curve_order(low, high)
        boxes = np.concatenate([low.take(self._order, 1), high.take(self._order, 1)])
        self._levels = []
        while boxes.shape[1] > _TOP_NODES:
            # NaN fills the last family, and fails every test.
            boxes = np.pad(
                boxes, ((0, 0), (0, -boxes.shape[1] % _BRANCHES)), constant_values=np.nan
            )
            self._levels.append(boxes)
            parents = boxes[:, ::_BRANCHES].copy()
            for child in range(1, _BRANCHES):
                np.fmin(parents[:3], boxes[:3, child::_BRANCHES], out=parents[:3])
                np.fmax(parents[3:], boxes[3:, child::_BRANCHES], out=parents[3:])
            boxes = parents
        self._levels.append(boxes)

    def _search(
        self, count: int, touches: Callable[[Ints, Floats, Ints], Flags]
    ) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (query, box) in the order of the queries, in bounded memory."""
        pending: list[tuple[Ints, Ints, int]]
        pending = [(np.arange(count), np.zeros(count, np.intp), len(self._levels) - 1)]
        while pending:
            query, parent, level = pending.pop()
            boxes = self._levels[level]
            family = boxes.shape[1] if level == len(self._levels) - 1 else _BRANCHES
            if len(query) * family > CHUNK:
                half = len(query) // 2
                pending.append((query[half:], parent[half:], level))
                pending.append((query[:half], parent[:half], level))
                continue
            node = (parent[:, None] * family + np.arange(family)).ravel()
            query = np.repeat(query, family)
            kept = np.flatnonzero(touches(query, boxes, node))
            if level == 0:
                yield query[kept], self._order[node[kept]]
            elif len(kept):
                pending.append((query[kept], node[kept], level - 1))

    def along_rays(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        reciprocals = reciprocal(directions)

        def touches(ray: Ints, boxes: Floats, node: Ints) -> Flags:
            box = boxes.take(node, 1)
            enter, leave = slab_interval(
                box[:3] - margin, box[3:] + margin, origins.take(ray, 1), reciprocals.take(ray, 1)
            )
            return enter <= leave

        return self._search(origins.shape[1], touches)

    def overlapping(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """All of `overlapping_batches` at once."""
        return joined_pairs(self.overlapping_batches(low, high))

    def overlapping_batches(self, low: Floats, high: Floats) -> Iterator[tuple[Ints, Ints]]:
        """(query, box), sorted by query, for boxes that meet the queries (2, n) seen from above."""

        def touches(query: Ints, boxes: Floats, node: Ints) -> Flags:
            near = boxes[:2].take(node, 1) <= high.take(query, 1)
            near &= boxes[3:5].take(node, 1) >= low.take(query, 1)
            return near[0] & near[1]

        return self._search(low.shape[1], touches)


def curve_order(low: Floats, high: Floats) -> Ints:
    """Morton order within classes of size, so that a huge box never swells a tiny one's family."""
    centre = (low + high) / 2
    centre -= centre.min(1, keepdims=True)
    cells = (centre * ((2**19 - 1) / max(centre.max(), 1e-300))).astype(np.int64)
    values = np.arange(1024, dtype=np.int64)
    spread = sum(((values >> bit) & 1) << (3 * bit) for bit in range(10))
    bits = np.take(spread, cells & 1023) | (np.take(spread, cells >> 10) << 30)
    size = (high - low).max(0)
    typical = max(float(np.median(size[:: 1 + len(size) // 1000])), 1e-300)
    size_class = np.searchsorted(typical * 8.0 ** np.arange(1, 6), size).astype(np.int64)
    return np.argsort(bits[0] | (bits[1] << 1) | (bits[2] << 2) | (size_class << 57))
