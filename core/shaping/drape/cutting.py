"""Cutting triangles into convex pieces that each lie over one plane of ground.

Each round splits every piece along one of the bends in it, as a BSP tree is built.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import group_argmax, run_starts
from ...numeric.rows import joined_rows, rows_of
from ...numeric.welding import welded
from ..graphs import one_of_each
from ..plane import TINY
from ..tolerances import WELD
from .bends import Bends, mixed

_ON_THE_LINE = 1e-9
_SAME_CHORD = 1e-6  # in weights
# A line has two degrees of freedom, so two unrelated mixes of its chord's weights identify it.
_CHORD_KEYS = np.sqrt([[2, 17], [0, 0], [7, 1], [29, 3], [0, 0], [5, 43]]) / 4


class Pieces(NamedTuple):
    """Polygons, as one row for each corner. A polygon's corners are together and in order."""

    polygon: Ints
    triangle: Ints
    weights: Floats  # (n, 3): the corner's place on that triangle
    line: Ints  # of the side that starts here; sides on one straight line share a number

    def take(self, rows: Ints | Flags) -> "Pieces":
        return rows_of(self, rows)

    def following(self) -> Ints:
        """The row of the next corner round each polygon."""
        return following(self.polygon)

    @staticmethod
    def joined(batches: list["Pieces"]) -> "Pieces":
        """With the polygons numbered afresh from 0."""
        is_first = [np.diff(each.polygon, prepend=-1) != 0 for each in batches]
        together = joined_rows(*batches)
        return together._replace(polygon=np.cumsum(np.concatenate(is_first)) - 1)


def following(polygon: Ints) -> Ints:
    rows = np.arange(1, len(polygon) + 1)
    starts = run_starts(polygon)
    rows[np.roll(starts, -1) - 1] = starts
    return rows


class _Cuts(NamedTuple):
    """The bends that are still to be cut along, each clipped to a polygon."""

    polygon: Ints
    bend: Ints
    span: Floats  # (n, 2): shares of the bend's chord
    room: Floats  # (n, 2): the part of that chord which is in the polygon

    def take(self, rows: Ints | Flags) -> "_Cuts":
        return rows_of(self, rows)


def cut_along(pieces: Pieces, bends: Bends, corners: Floats, free_line: int) -> Pieces:
    """`pieces` are whole triangles, each with its own number; `corners` are (m, 3, 3).

    The cuts get line numbers from `free_line` on.
    """
    bends = _merged(bends)
    lengths = np.linalg.norm(
        mixed(np.diff(bends.chord, axis=1)[:, 0], corners[bends.triangle]), axis=1
    )
    count = len(lengths)
    cuts = _Cuts(bends.triangle, np.arange(count), bends.span, np.tile([0.0, 1.0], (count, 1)))
    # Between equals the choice is scattered, or a large face would lose one strip a round.
    scatter = np.arange(count) * 0.618033988749895 % 1
    finished = []
    while True:
        is_open = np.isin(pieces.polygon, cuts.polygon, kind="table")
        finished.append(pieces.take(~is_open))
        if not is_open.any():
            return Pieces.joined(finished)
        pieces = pieces.take(is_open)
        cuts = cuts.take(np.isin(cuts.polygon, pieces.polygon, kind="table"))
        pieces = pieces._replace(polygon=_renumbered(pieces.polygon))
        cuts = cuts._replace(polygon=_renumbered(cuts.polygon))

        # A bend that crosses its whole polygon costs no cut where the ground is flat.
        crossed = np.diff(cuts.span)[:, 0] / (np.diff(cuts.room)[:, 0] + TINY)
        chosen = group_argmax(cuts.polygon, crossed + 1e-3 * scatter[cuts.bend])
        side = bends.side[cuts.bend[chosen]]
        corner_sides = np.einsum("nk,nk->n", pieces.weights, side.take(pieces.polygon, 0))
        pieces = split(pieces, corner_sides, free_line)
        free_line += len(chosen)
        cuts = _shared_out(cuts.take(np.delete(np.arange(len(crossed)), chosen)), bends, side)
        cuts = cuts.take(np.diff(cuts.span)[:, 0] * lengths[cuts.bend] > WELD)


def _renumbered(numbers: Ints) -> Ints:
    return np.cumsum(np.diff(numbers, prepend=-1) != 0) - 1


def _merged(bends: Bends) -> Bends:
    """Stretches that continue each other become one, as along a grid's line. Sorted by triangle."""
    line = welded(bends.chord.reshape(-1, 6) @ _CHORD_KEYS, _SAME_CHORD, bends.triangle)
    order = np.argsort(bends.span[:, 0] + 2.0 * line)
    bends = bends.take(order)
    line = line[order]
    # Shifted by line, so that one running maximum serves them all.
    shifted = bends.span + 2.0 * line[:, None]
    reached = np.maximum.accumulate(shifted[:, 1])
    is_start = np.ones(len(line), bool)
    is_start[1:] = shifted[1:, 0] > reached[:-1] + _SAME_CHORD
    last = one_of_each(np.cumsum(is_start) - 1)
    merged = bends.take(is_start)
    merged.span[:, 1] = reached[last] - 2.0 * line[last]
    return merged


def split(pieces: Pieces, side: Floats, free_line: int) -> Pieces:
    """Each polygon p in two, where `side` (corners,) changes sign, by the line `free_line + p`.

    With P polygons, the part on the positive side is p, and the other is P + p.
    """
    side = np.where(abs(side) < _ON_THE_LINE, 0, side)
    count = int(pieces.polygon[-1]) + 1
    has_negative = np.bincount(pieces.polygon, side < 0, count) > 0
    has_positive = np.bincount(pieces.polygon, side > 0, count) > 0
    positive = _positive_part(pieces, side, free_line, has_positive | ~has_negative)
    negative = _positive_part(pieces, -side, free_line, has_negative)
    negative = negative._replace(polygon=negative.polygon + count)
    return joined_rows(positive, negative)


def _positive_part(pieces: Pieces, side: Floats, free_line: int, exists: Flags) -> Pieces:
    after = pieces.following()
    is_kept = (side >= 0) & exists[pieces.polygon]
    is_crossed = side * side[after] < 0
    row, is_new = np.divmod(np.flatnonzero(np.column_stack([is_kept, is_crossed])), 2)
    part = pieces.take(row)
    new = np.flatnonzero(is_new)
    start = row[new]
    end = after[start]
    share = side[start] / (side[start] - side[end])
    part.weights[new] += share[:, None] * (pieces.weights.take(end, 0) - part.weights.take(new, 0))
    is_on_cut = (is_new == 1) | (side[row] == 0)
    leaves = is_on_cut & (side[after[row]] < 0)
    part.line[leaves] = free_line + part.polygon[leaves]
    return part


def _shared_out(cuts: _Cuts, bends: Bends, side: Floats) -> _Cuts:
    """The cuts of the two parts of each polygon, which was split by `side` (polygons, 3)."""
    at_ends = np.einsum("nek,nk->ne", bends.chord.take(cuts.bend, 0), side.take(cuts.polygon, 0))
    change = at_ends[:, 1] - at_ends[:, 0]
    zero = -at_ends[:, :1] / np.where(change == 0, TINY, change)[:, None]
    at_span = at_ends[:, :1] + cuts.span * change[:, None]
    parts = []
    for sign, first_polygon in ((1, 0), (-1, len(side))):
        inside = np.maximum(*(sign * at_span).T) > WELD / 2
        own = cuts.take(inside)
        limit = zero[inside]
        is_rising = (sign * change[inside] > 0) | ((change[inside] == 0) & (sign > 0))
        low = np.where(is_rising[:, None], limit, -np.inf)
        high = np.where(is_rising[:, None], np.inf, limit)
        span = np.clip(own.span, low, high)
        room = np.clip(own.room, low, high)
        parts.append(_Cuts(own.polygon + first_polygon, own.bend, span, room))
    return joined_rows(*parts)
