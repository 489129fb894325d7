"""Where the ground bends, steps or ends under a thing's triangles.

A place on a triangle is a mix of its three corners, so an upright triangle is no special case.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import even_slices, in_parallel
from ...numeric.ragged import expand
from ...numeric.rows import rows_of
from ...surfaces.geometry import Geometry
from ..graphs import distinct
from ..layers import ground_under
from ..plane import TINY, areas, dot, length, to_the_left, unit
from ..tolerances import FLAT, WELD

_TRIANGLES_AT_ONCE = 512
_MOST_SLICES = 256
_EDGE_HASH = np.array([1.0, np.pi, np.e])

Batch = TypeVar("Batch")


class Bends(NamedTuple):
    """Straight stretches of the ground's edges, each within one of the thing's triangles."""

    triangle: Ints
    side: Floats  # (n, 3): how far each of the triangle's corners is to the left of the edge
    chord: Floats  # (n, 2, 3): where the edge's line enters and leaves the triangle
    span: Floats  # (n, 2): the shares of the chord at which the stretch starts and ends
    ground: Floats  # (n, 2): the edge's height there

    def take(self, rows: Ints | Flags) -> "Bends":
        return rows_of(self, rows)

    def at(self, shares: Floats) -> Floats:
        """The places (n, 3) at these shares (n,) of the chords."""
        return self.chord[:, 0] + shares[:, None] * (self.chord[:, 1] - self.chord[:, 0])


def mixed(weights: Floats, corners: Floats) -> Floats:
    """The points (n, 3) that weights (n, 3) give on triangles (n, 3, 3)."""
    return np.einsum("nk,nkc->nc", weights, corners)


def probe_distance(ground: Geometry) -> float:
    """From this far beside an edge, the ground answers for that side alone."""
    return max(2 * WELD, 3 * ground.tolerance)


def in_batches(count: int, ground: Geometry, work: Callable[[slice], Batch]) -> list[Batch]:
    """Work on a thing's triangles a few at a time, which keeps it within the processor's cache."""
    ground.prepare(heights=True, shapes=True)
    return in_parallel(work, even_slices(count, _TRIANGLES_AT_ONCE) or [slice(0, 0)])


def ground_edges(corners: Floats, ground: Geometry) -> Bends:
    """Every edge of the ground, of any layer, that crosses triangles (m, 3, 3) from above."""
    return _crossing_edges(corners, *ground_near(corners, ground), ground)


def covered_triangles(corners: Floats, ground: Geometry) -> float:
    """About how many triangles of ground lie under triangles (m, 3, 3), counted for each."""
    return float(np.minimum(abs(areas(corners)) / (_mean_area(ground) + TINY), ground.slots).sum())


def _mean_area(ground: Geometry) -> float:
    return float(np.prod(np.ptp(ground.bounds[:, :2], axis=0))) / max(ground.slots, 1)


def ground_near(corners: Floats, ground: Geometry) -> tuple[Ints, Ints]:
    """(triangle, slot). A long thin triangle is asked about in slices, as its box is huge."""
    sides = corners[:, [1, 2, 0], :2] - corners[:, :, :2]
    every = np.arange(len(corners))
    longest = length(sides).argmax(1)
    start = corners[every, longest, :2]
    base = sides[every, longest]
    across = to_the_left(unit(base))
    height = dot(corners[every, longest - 1, :2] - start, across)
    typical = np.sqrt(_mean_area(ground))
    slices = np.ceil(length(base) / np.maximum(2 * abs(height), 8 * typical + TINY))
    slices = np.clip(slices, 1, _MOST_SLICES).astype(np.intp)

    triangle, number = expand(np.zeros(len(corners), np.intp), slices)
    step = (base / slices[:, None])[triangle]
    rise = (across * height[:, None])[triangle]
    origin = start[triangle] + number[:, None] * step
    low = origin + np.minimum(step, 0) + np.minimum(rise, 0)
    high = origin + np.maximum(step, 0) + np.maximum(rise, 0)
    low = np.maximum(low, corners[:, :, :2].min(1)[triangle])
    high = np.minimum(high, corners[:, :, :2].max(1)[triangle])
    box, slot = ground.box_pairs((low - WELD).T.copy(), (high + WELD).T.copy())
    return triangle[box], slot


def _crossing_edges(corners: Floats, triangle: Ints, slot: Ints, ground: Geometry) -> Bends:
    slots, which = np.unique(slot, return_inverse=True)
    starts = ground.corners(slots).T
    ends = starts[:, [1, 2, 0]].reshape(-1, 3)
    starts = starts.reshape(-1, 3)
    # The two triangles at an edge give it the very same middle.
    middles = ((starts + ends) * _EDGE_HASH).sum(1)
    _, first, number = np.unique(middles, return_index=True, return_inverse=True)
    pairs = distinct(triangle[:, None] * np.int64(len(first)) + number.reshape(-1, 3)[which])
    triangle, edge = np.divmod(pairs, max(len(first), 1))
    starts, steps = starts[first], (ends - starts)[first]

    # The corners along the first axis, so that every step runs over long rows.
    x = corners[:, :, 0].T.take(triangle, 1) - starts[:, 0].take(edge)
    y = corners[:, :, 1].T.take(triangle, 1) - starts[:, 1].take(edge)
    east, north = unit(steps).T.take(edge, 1)
    side = east * y - north * x
    along = (east * x + north * y) / (length(steps) + TINY).take(edge)
    meets = (side.max(0) > WELD / 2) & (side.min(0) < -WELD / 2)
    meets &= (along.max(0) >= 0) & (along.min(0) <= 1)
    pair = np.flatnonzero(meets)
    side = side.take(pair, 1).T.copy()

    chord = _chords(side)
    reached = np.einsum("nek,kn->ne", chord, along.take(pair, 1))
    span = _spans(reached)
    on_edge = reached[:, :1] + span * (reached[:, 1:] - reached[:, :1])
    heights = starts[edge[pair], 2:] + on_edge * steps[edge[pair], 2:]
    return Bends(triangle[pair], side, chord, span, heights).take(span[:, 1] > span[:, 0])


def _chords(side: Floats) -> Floats:
    """Both ends (n, 2, 3) of the line on which `side` is zero, in an order that is its own."""
    every = np.arange(len(side))
    chord = np.zeros((len(side), 2, 3))
    right = side.argmin(1)
    left = side.argmax(1)
    middle = 3 - left - right
    across_middle = np.where(side[every, middle] > 0, right, left)
    for end, (first, second) in enumerate([(left, right), (middle, across_middle)]):
        share = side[every, first] / (side[every, first] - side[every, second])
        chord[every, end, first] = 1 - share
        chord[every, end, second] = share
    backwards = (chord[:, 0] - chord[:, 1]) @ _EDGE_HASH > 0
    chord[backwards] = chord[backwards, ::-1]
    return chord


def alongside(bends: Bends, distance: float) -> Bends:
    """Copies that run `distance` to the left, where that is still within their triangles."""
    side = bends.side - distance
    is_within = (side.max(1) > WELD / 2) & (side.min(1) < -WELD / 2)
    moved = bends._replace(side=side).take(is_within)
    return moved._replace(chord=_chords(moved.side), span=np.tile([0.0, 1.0], (len(moved.side), 1)))


def _spans(reached: Floats) -> Floats:
    """The part (n, 2) of each chord that lies on its edge, from the edge's shares at its ends."""
    slack = 1e-7  # an upright triangle's chord is one point from above, maybe the edge's very end
    change = reached[:, 1:] - reached[:, :1]
    limits = ((-slack, 1 + slack) - reached[:, :1]) / np.where(change == 0, TINY, change)
    first, second = np.clip(limits, 0, 1).T
    return np.column_stack([np.minimum(first, second), np.maximum(first, second)])


def kinks(bends: Bends, corners: Floats, ground: Geometry) -> Floats:
    """How much the slope of the thing's own layer changes at each edge; infinite at a step or rim.

    `corners` (m, 3, 3) have the height of the sole. The edges of other layers come out as zero.
    """
    own = corners.take(bends.triangle, 0)
    distance = probe_distance(ground)
    sideways = np.zeros((len(own), 3))
    sideways[:, :2] = distance * _across(bends, own)
    worst = np.zeros(len(own))
    for share in (0.02, 0.5, 0.98) if ground.layered else (0.5,):
        point = mixed(bends.at(bends.span @ (1 - share, share)), own)
        left = ground_under(ground, point + sideways)
        right = ground_under(ground, point - sideways)
        left_slope = left.slopes(ground)
        right_slope = right.slopes(ground)
        step = left.z - right.z - dot(left_slope + right_slope, sideways)
        is_break = (abs(step) > FLAT) | (np.isnan(left.z) != np.isnan(right.z))
        worst = np.maximum(worst, np.where(is_break, np.inf, length(left_slope - right_slope)))
    return worst


def _across(bends: Bends, corners: Floats) -> Floats:
    """A unit direction (n, 2) across each edge; for an upright triangle, along the triangle."""
    every = np.arange(len(corners))
    right = bends.side.argmin(1)
    left = bends.side.argmax(1)
    chord = mixed(bends.chord[:, 1] - bends.chord[:, 0], corners)
    crossing = corners[every, left] - corners[every, right]
    is_upright = length(chord)[:, None] < WELD
    return np.where(is_upright, unit(crossing), to_the_left(unit(chord)))


def straight_enough(bends: Bends, corners: Floats) -> Floats:
    """The kink below which all of a triangle's bends together leave the ground flat."""
    size = length(np.ptp(corners, axis=1))
    count = np.bincount(bends.triangle, minlength=len(corners))
    return (FLAT / (size * count + TINY))[bends.triangle]
