"""Banks. Ground must lie under a cone that rises from each rim, and over one that falls from it.

The lowest and the highest of those cones depend on no order, and have no crack or spike.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, in_parallel, weighted_slices
from ..numeric.ragged import expand, run_starts
from .beds import Beds
from .graphs import smallest_by, sum_by
from .plane import TINY, length, unit
from .rims import Rims
from .tolerances import PIERCING, WELD

_SPACINGS_PER_BIN = 3.0
_MOST_BIN_PAIRS = 2_000_000
_STEEPEST_RIM = 0.9  # of the bank's slope; a steeper rim's lowest cone would come from far away

Batch = TypeVar("Batch")


class Banked(NamedTuple):
    z: Floats  # for each point
    rim: Ints  # the one that decided it, or -1


class _Limits(NamedTuple):
    """One row for each point that is above a rim's cone."""

    point: Ints
    rim: Ints
    z: Floats  # of the cone
    distance: Floats  # from the top of the bank


def bank(points: Floats, rims: Rims, beds: Beds, spacing: float) -> Banked:
    """New heights for points (n, 3) of the natural ground, which lie about `spacing` apart."""
    cutting = np.flatnonzero(beds.cuts[rims.bed])
    filling = np.flatnonzero(beds.fills[rims.bed])
    cuts = _Cones(rims.take(cutting), cutting, spacing)
    fills = _Cones(rims.take(filling).upside_down(), filling, spacing)
    mirrored = points * (1, 1, -1)

    floor = fills.lowest(mirrored, mirrored[:, 2])
    ceiling = cuts.lowest(points, -floor.z)
    # What is cut may fall under the bank of another bed, which the natural ground was above.
    lowered = np.flatnonzero(ceiling.z < points[:, 2])
    second_floor = fills.lowest(mirrored[lowered], -ceiling.z[lowered])
    least = -floor.z
    least[lowered] = -second_floor.z
    z = ceiling.z.copy()
    squeezed = np.flatnonzero(least > ceiling.z + PIERCING)

    # Between beds too close for both banks, each pulls by how near and how far off it is.
    down = cuts.pulls(points[squeezed], least[squeezed])
    up = fills.pulls(mirrored[squeezed], -ceiling.z[squeezed])
    z[squeezed] = (down[1] - up[1]) / (down[0] + up[0])
    return Banked(z, np.where(ceiling.rim >= 0, ceiling.rim, floor.rim))


class _Cones:
    def __init__(self, rims: Rims, numbers: Ints, spacing: float) -> None:
        self._rims = rims
        self._numbers = numbers
        self._boxes = rims.boxes()
        area = np.prod(self._boxes[1] - self._boxes[0], axis=1).sum()
        self._bin = max(_SPACINGS_PER_BIN * spacing, float(np.sqrt(area / _MOST_BIN_PAIRS)))
        span = length(rims.step)
        heading = unit(rims.step)
        climb = rims.step[:, 2] / (span + TINY)
        limited = np.clip(climb / rims.slope, -_STEEPEST_RIM, _STEEPEST_RIM)
        lean = limited / np.sqrt(1 - limited**2)
        columns = (*rims.start.T, *heading.T, *rims.gradient.T, span, climb, lean, rims.shoulder)
        self._table = np.array(columns)
        self._span = span

    def lowest(self, points: Floats, heights: Floats) -> Banked:
        """The lowest cone at each point (n, 3), where that is under `heights`; else the height."""
        limits = self._limits(points, heights, only_lowest=True)
        z = np.minimum(smallest_by(limits.point, limits.z, len(points)), heights)
        wins = limits.z == z[limits.point]
        rim = np.full(len(points), -1)
        rim[limits.point[wins]] = self._numbers[limits.rim[wins]]
        return Banked(z, rim)

    def pulls(self, points: Floats, heights: Floats) -> tuple[Floats, Floats]:
        """Over the cones that are under `heights`: the sum of weights, and of weighted heights."""
        limits = self._limits(points, heights, only_lowest=False)
        weight = (heights[limits.point] - limits.z) * self._span[limits.rim]
        weight /= limits.distance**2 + WELD
        return (
            sum_by(limits.point, weight, len(points)),
            sum_by(limits.point, weight * limits.z, len(points)),
        )

    def _tops(self, rim: Ints, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The height at which the lowest bank from each rim to each point starts, and its run."""
        x0, y0, z0, east, north, rise_x, rise_y, span, climb, lean, shoulder = self._table.take(
            rim, 1
        )
        dx, dy = x - x0, y - y0
        aside = np.maximum(abs(dx * north - dy * east) - shoulder, 0)
        # From a climbing rim, the lowest bank starts somewhat downhill of the nearest point.
        along = np.clip(dx * east + dy * north - lean * aside, 0, span)
        dx -= along * east
        dy -= along * north
        distance = np.sqrt(dx * dx + dy * dy)
        run = np.maximum(distance - shoulder, 0)
        on_shoulder = (rise_x * dx + rise_y * dy) * (1 - run / (distance + TINY))
        return z0 + climb * along + on_shoulder, run

    def _slopes(self, rim: Ints, top: Floats, natural: Floats) -> Floats:
        """A bank that would not meet the natural ground within its run is made steep enough."""
        return np.maximum(self._rims.slope[rim], (natural - top) / self._rims.run[rim])

    def _limits(self, points: Floats, heights: Floats, only_lowest: bool) -> _Limits:
        none = np.empty(0, np.intp)
        batches = [_Limits(none, none, np.empty(0), np.empty(0))]
        if len(points) and len(self._numbers):
            bins = _Bins(points, self._bin)
            rims, chosen = self._candidates(bins, points[:, 2], heights, only_lowest)
            x, y, natural = np.ascontiguousarray(points.T)

            def measure(piece: slice) -> _Limits:
                pair, place = expand(bins.starts[chosen[piece]], bins.counts[chosen[piece]])
                point, rim = bins.order.take(place), rims[piece].take(pair)
                top, run = self._tops(rim, x.take(point), y.take(point))
                z = top + run * self._slopes(rim, top, natural.take(point))
                binds = np.flatnonzero((z < heights.take(point)) & (run < self._rims.run[rim]))
                return _Limits(point[binds], rim[binds], z[binds], run[binds])

            batches += _in_batches(measure, bins.counts[chosen])
        return _Limits._make(map(np.concatenate, zip(*batches, strict=True)))

    def _candidates(
        self, bins: "_Bins", natural: Floats, heights: Floats, only_lowest: bool
    ) -> tuple[Ints, Ints]:
        """(rim, bin) wherever the cone could be under a point's height, and maybe the lowest."""
        highest, summit = bins.highest(heights), bins.highest(natural)
        rims, firsts, counts = bins.rows_in(*self._boxes)
        steepest = np.maximum(self._rims.slope, length(self._rims.gradient))

        def bound(piece: slice) -> tuple[Ints, Ints, Floats, Floats]:
            row, chosen = expand(firsts[piece], counts[piece])
            rim = rims[piece].take(row)
            top, run = self._tops(rim, bins.x.take(chosen), bins.y.take(chosen))
            least = top + run * self._rims.slope[rim] - bins.radius * steepest[rim]
            may_bind = (least < highest[chosen]) & (run - bins.radius < self._rims.run[rim])
            rim, chosen, top, run, least = (
                each[may_bind] for each in (rim, chosen, top, run, least)
            )
            slope = np.maximum(self._slopes(rim, top, summit[chosen]), steepest[rim])
            most = top + (run + bins.radius) * slope
            most[run + bins.radius >= self._rims.run[rim]] = np.inf
            return rim, chosen, least, most

        batches = _in_batches(bound, counts)
        rim, chosen, least, most = map(np.concatenate, zip(*batches, strict=True))
        if only_lowest:
            may_win = least <= smallest_by(chosen, most, len(highest))[chosen]
            return rim[may_win], chosen[may_win]
        return rim, chosen


def _in_batches(work: Callable[[slice], Batch], weights: Ints) -> list[Batch]:
    return in_parallel(work, list(weighted_slices(weights, CHUNK // 2)) or [slice(0, 0)])


class _Bins:
    """Points sorted into squares, row by row. Only the squares that hold any are kept."""

    def __init__(self, points: Floats, size: float) -> None:
        self._size = size
        self._corner = np.array([points[:, 0].min(), points[:, 1].min()])
        column, row = self._cells(points).T
        self._last = np.array([column.max(), row.max()])
        keys = row * (self._last[0] + 1) + column
        self.order = np.argsort(keys, kind="stable")
        self.starts = run_starts(keys[self.order])
        self.counts = np.diff(self.starts, append=len(keys))
        self._keys = keys[self.order[self.starts]]
        west, east = -self.highest(-points[:, 0]), self.highest(points[:, 0])
        south, north = -self.highest(-points[:, 1]), self.highest(points[:, 1])
        self.x = (west + east) / 2
        self.y = (south + north) / 2
        self.radius = float(np.hypot(east - west, north - south).max()) / 2

    def _cells(self, points: Floats) -> Ints:
        return np.floor((points[:, :2] - self._corner) / self._size).astype(np.int64)

    def highest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values[self.order], self.starts)

    def rows_in(self, low: Floats, high: Floats) -> tuple[Ints, Ints, Ints]:
        """(box, first bin, count) for each row of squares in boxes, whose corners are (n, 2)."""
        west, south = np.maximum(self._cells(low), 0).T
        east, north = np.minimum(self._cells(high), self._last).T
        box, row = expand(south, np.maximum(north - south + 1, 0) * (east >= west))
        first = np.searchsorted(self._keys, row * (self._last[0] + 1) + west[box])
        last = np.searchsorted(self._keys, row * (self._last[0] + 1) + east[box], side="right")
        return box, first, last - first
