"""Banks. Ground must lie under a cone that rises from each rim, and over one that falls from it.

The lowest and the highest of those cones depend on no order, and have no crack or spike.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, in_parallel, weighted_slices
from ...numeric.ragged import expand
from ...numeric.rows import joined_rows, rows_of
from ..graphs import smallest_by, sum_by
from ..plane import TINY, length, unit
from ..tolerances import PIERCING, VISIBLE_GAP, WELD
from .beds import Beds
from .point_bins import Bins, points_in
from .rims import Rims

_SPACINGS_PER_BIN = 3.5
_MOST_BIN_PAIRS = 2_000_000
_STEEPEST_RIM = 0.9  # of the bank's slope; a steeper rim's lowest cone would come from far away
_NEARNESS = 1.5  # the power of the distance by which pulls fade; this keeps the slope even

Batch = TypeVar("Batch")


class Banked(NamedTuple):
    z: Floats  # for each point
    rim: Ints  # the one that decided it, or -1


class _Limits(NamedTuple):
    """One row for each point that is above a rim's cone."""

    point: Ints
    rim: Ints
    z: Floats  # of the cone
    run: Floats  # from the top of the bank


class _Bounds(NamedTuple):
    """One row for each bin near a rim, with the range of its cone there."""

    rim: Ints
    bin: Ints
    least: Floats
    most: Floats


def bank(points: Floats, rims: Rims, beds: Beds, spacing: float) -> Banked:
    """New heights for points (n, 3) of the natural ground, which lie about `spacing` apart."""
    banked, rivals = _bank(points, rims, rims.run, beds, spacing)
    # A bank that runs into another has a say over all of it, however short its own run is.
    # Stretches that follow each other along one edge are no rivals.
    apart = length(np.subtract(*rims.start[rivals]))
    rivals = rivals[:, apart > length(rims.step)[rivals].sum(0) + rims.shoulder[rivals].sum(0)]
    say = rims.run.copy()
    np.maximum.at(say, rivals, rims.run[rivals[::-1]])
    louder = np.flatnonzero(say > rims.run + spacing)
    if not len(louder):
        return banked
    say = np.where(say > rims.run + spacing, say, rims.run)
    # Beyond its run, it only ever limits ground that another bank has moved.
    moved = np.flatnonzero(banked.rim >= 0)
    disputed = moved[points_in(points.take(moved, 0), *rims._replace(run=say).take(louder).boxes())]
    again = _bank(points[disputed], rims, say, beds, spacing)[0]
    banked.z[disputed] = again.z
    banked.rim[disputed] = again.rim
    return banked


def _bank(
    points: Floats, rims: Rims, say: Floats, beds: Beds, spacing: float
) -> tuple[Banked, Ints]:
    """Also the pairs (2, k) of a cutting and a filling rim that cannot both have their bank.

    Beyond its run a rim leaves the natural ground alone, but up to `say` it limits other banks.
    """
    cutting = np.flatnonzero(beds.cuts[rims.bed])
    filling = np.flatnonzero(beds.fills[rims.bed])
    cuts = _Cones(rims.take(cutting), cutting, say[cutting])
    fills = _Cones(rims.take(filling).upside_down(), filling, say[filling])
    area = np.prod(np.subtract(*rims._replace(run=say).boxes()), axis=1).sum()
    size = max(_SPACINGS_PER_BIN * spacing, float(np.sqrt(area / _MOST_BIN_PAIRS)))
    bins = Bins(points, size)
    natural = points[:, 2].copy()
    depth = -natural

    floor = fills.lowest(bins, depth, depth)
    ceiling = cuts.lowest(bins, natural, -floor.z)
    # What is cut may fall under the bank of another bed, which the natural ground was above.
    is_lowered = ceiling.z < natural
    second = fills.lowest(bins, depth, np.where(is_lowered, -ceiling.z, -np.inf))
    least = -np.where(is_lowered, second.z, floor.z)
    filler = np.where(is_lowered, second.rim, floor.rim)
    squeezed = np.flatnonzero(least > ceiling.z + PIERCING)

    # Between beds too close for both banks, each pulls by how near and how far off it is.
    z = ceiling.z.copy()
    if len(squeezed):
        few = Bins(points[squeezed], size)
        down = cuts.pulls(few, natural[squeezed], least[squeezed])
        up = fills.pulls(few, -natural[squeezed], -ceiling.z[squeezed])
        z[squeezed] = (down[1] - up[1]) / (down[0] + up[0])
    clashes = least > ceiling.z + VISIBLE_GAP
    rivals = np.array([ceiling.rim[clashes], filler[clashes]])
    return Banked(z, np.where(ceiling.rim >= 0, ceiling.rim, floor.rim)), rivals


class _Cones:
    """The cones that rise from some rims. `natural` and `heights` have a value for each point."""

    def __init__(self, rims: Rims, numbers: Ints, say: Floats) -> None:
        self._rims = rims
        self._numbers = numbers
        self._say = say
        self._span = length(rims.step)
        climb = rims.step[:, 2] / (self._span + TINY)
        limited = np.clip(climb / rims.slope, -_STEEPEST_RIM, _STEEPEST_RIM)
        lean = limited / np.sqrt(1 - limited**2)
        shape = (*rims.start.T, *unit(rims.step).T, *rims.gradient.T)
        self._table = np.array([*shape, self._span, climb, lean, rims.shoulder])

    def lowest(self, bins: Bins, natural: Floats, heights: Floats) -> Banked:
        """The lowest cone at each point, where that is under `heights`; else the height."""
        limits = self._limits(bins, natural, heights, only_lowest=True)
        z = np.minimum(smallest_by(limits.point, limits.z, len(heights)), heights)
        wins = np.flatnonzero(limits.z == z[limits.point])
        rim = np.full(len(heights), -1)
        rim[limits.point[wins]] = self._numbers[limits.rim[wins]]
        return Banked(z, rim)

    def pulls(self, bins: Bins, natural: Floats, heights: Floats) -> tuple[Floats, Floats]:
        """Over the cones that are under `heights`: the sum of weights, and of weighted heights."""
        limits = self._limits(bins, natural, heights, only_lowest=False)
        weight = (heights[limits.point] - limits.z) * self._span[limits.rim]
        weight /= limits.run**_NEARNESS + WELD
        count = len(heights)
        return sum_by(limits.point, weight, count), sum_by(limits.point, weight * limits.z, count)

    def _tops(self, table: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The height at which the lowest bank from each rim to each point starts, and its run."""
        x0, y0, z0, east, north, rise_x, rise_y, span, climb, lean, shoulder = table
        dx = x - x0
        dy = y - y0
        aside = np.maximum(abs(dx * north - dy * east) - shoulder, 0)
        # From a climbing rim, the lowest bank starts somewhat downhill of the nearest point.
        along = np.minimum(np.maximum(dx * east + dy * north - lean * aside, 0), span)
        dx -= along * east
        dy -= along * north
        distance = np.sqrt(dx * dx + dy * dy)
        run = np.maximum(distance - shoulder, 0)
        on_shoulder = (rise_x * dx + rise_y * dy) * (1 - run / (distance + TINY))
        return z0 + climb * along + on_shoulder, run

    def _cone(self, rim: Ints, top: Floats, run: Floats, natural: Floats) -> Floats:
        """A bank that would not meet the natural ground within its run is made steep enough."""
        share = np.minimum(run / self._rims.run.take(rim), 1)
        to_natural = natural - (1 - share) * (natural - top)
        return np.maximum(top + run * self._rims.slope.take(rim), to_natural)

    def _limits(self, bins: Bins, natural: Floats, heights: Floats, only_lowest: bool) -> _Limits:
        rims, chosen = self._candidates(bins, natural, heights, only_lowest)

        def measure(piece: slice) -> _Limits:
            counts = bins.counts[chosen[piece]]
            point = bins.order.take(expand(bins.starts[chosen[piece]], counts)[1])
            rim = rims[piece].repeat(counts)
            table = self._table.take(rims[piece], 1).repeat(counts, 1)
            top, run = self._tops(table, bins.point_x.take(point), bins.point_y.take(point))
            z = self._cone(rim, top, run, natural.take(point))
            binds = (z < heights.take(point)) & (run < self._say.take(rim))
            return rows_of(_Limits(point, rim, z, run), binds)

        return joined_rows(*_in_batches(measure, bins.counts[chosen]))

    def _candidates(
        self, bins: Bins, natural: Floats, heights: Floats, only_lowest: bool
    ) -> tuple[Ints, Ints]:
        """(rim, bin) wherever the cone could be under a point's height, and maybe the lowest."""
        highest = bins.highest(heights)
        summit = bins.highest(natural) if only_lowest and heights is not natural else highest
        rims, firsts, counts = bins.rows_in(*self._rims._replace(run=self._say).boxes())
        steepest = np.maximum(self._rims.slope, length(self._rims.gradient))
        middle = (self._rims.start + self._rims.step / 2).T.copy()
        girth = self._span / 2 + self._rims.shoulder
        base = middle[2] - abs(self._rims.step[:, 2]) / 2
        base -= length(self._rims.gradient) * self._rims.shoulder

        def bound(piece: slice) -> _Bounds:
            row, chosen = expand(firsts[piece], counts[piece])
            rim = rims[piece].take(row)
            # A first, cheap look, as if the whole rim were at its middle and its lowest.
            east = bins.x.take(chosen) - middle[0].take(rim)
            north = bins.y.take(chosen) - middle[1].take(rim)
            far = np.sqrt(east * east + north * north) - girth.take(rim) - bins.radii.take(chosen)
            far = np.maximum(far, 0)
            is_above = np.flatnonzero(
                (highest.take(chosen) > base.take(rim) + far * self._rims.slope.take(rim))
                & (far < self._say.take(rim))
            )
            rim = rim.take(is_above)
            chosen = chosen.take(is_above)
            top, run = self._tops(
                self._table.take(rim, 1), bins.x.take(chosen), bins.y.take(chosen)
            )
            radius = bins.radii.take(chosen)
            leeway = radius * steepest.take(rim)
            least = top + run * self._rims.slope.take(rim) - leeway
            most = self._cone(rim, top, run + radius, summit.take(chosen))
            most += leeway - radius * self._rims.slope.take(rim)
            say = self._say.take(rim)
            most[run + radius >= say] = np.inf
            may_bind = (least < highest.take(chosen)) & (run - radius < say)
            return rows_of(_Bounds(rim, chosen, least, most), may_bind)

        found = joined_rows(*_in_batches(bound, counts))
        if only_lowest:
            sure = smallest_by(found.bin, found.most, len(highest))
            found = rows_of(found, found.least <= sure[found.bin])
        return found.rim, found.bin


def _in_batches(work: Callable[[slice], Batch], weights: Ints) -> list[Batch]:
    return in_parallel(work, list(weighted_slices(weights, CHUNK // 2)) or [slice(0, 0)])
