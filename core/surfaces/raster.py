"""Height tables from triangles, drawn span by span in place of a search for each sample."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel, thread_count, weighted_slices
from ..numeric.ragged import expand
from .index.axis import Axis
from .piercing import GRAZE_HANDICAP, gradients
from .scanlines import south_to_north
from .triangles import Triangles

_BAND_SAMPLES = 1 << 20
_STEEPEST_PLANE = 50  # on a cliff, drawing by steps would magnify the rounding


class Drawing(NamedTuple):
    """A mesh's triangles, with its `tolerance` and `rounding`."""

    triangles: Triangles
    tolerance: float
    rounding: float


def rasterize(mesh: Drawing, columns: Axis, rows: Axis, sign: int) -> Floats:
    """The top (sign 1) or bottom (-1) of a mesh where evenly spaced lines cross."""
    ys, width, margin = rows.lines, len(columns.lines), 2 * mesh.tolerance
    table, south, north = np.empty((len(ys), width)), mesh.triangles.low[1], mesh.triangles.high[1]

    def fill(piece: slice) -> None:
        near = (north >= ys[piece.start] - margin) & (south <= ys[piece.stop - 1] + margin)
        within = np.flatnonzero(near)
        within = within[mesh.triangles.area.take(within) != 0]
        first = np.maximum(rows.count_below(south.take(within) - margin), piece.start)
        counts = np.minimum(rows.count_below(north.take(within) + margin), piece.stop) - first
        crossed = np.flatnonzero(counts > 0)
        within, first, counts = within[crossed], first[crossed] - piece.start, counts[crossed]
        band = _Band(mesh, table[piece], columns, ys[piece], sign)
        for some in weighted_slices(counts, CHUNK):
            band.draw(within[some], first[some], counts[some])
        band.finish()

    height = min(1 + _BAND_SAMPLES // width, 1 + len(ys) // thread_count())
    in_parallel(fill, even_slices(len(ys), height))
    return table


class _Band:
    """Some rows of the table. Samples within the tolerance of an edge take the careful test."""

    def __init__(self, mesh: Drawing, rows: Floats, columns: Axis, ys: Floats, sign: int) -> None:
        self._mesh, self._columns, self._ys, self._sign = mesh, columns, ys, sign
        self._samples, self._margin = rows.reshape(-1), 2 * mesh.tolerance
        self._samples[:] = -np.inf
        self._grazes: list[tuple[Ints, Floats, Floats]] = []

    def draw(self, triangles: Ints, first_row: Ints, row_counts: Ints) -> None:
        corners, margin = south_to_north(self._mesh.triangles.corners(triangles)), self._margin
        owner, row = expand(first_row, row_counts)
        x, y, _ = corners
        # Along each edge, x moves this far for each step in y.
        long, lower, upper = ((x[b] - x[a]) / (y[b] - y[a]) for a, b in ((0, 2), (0, 1), (1, 2)))
        line = self._ys.take(row)
        past_first, past_middle = line - y[0].take(owner), line - y[1].take(owner)
        long, short = long.take(owner), np.concatenate([lower, upper])
        short = short.take(owner + (past_middle > 0) * len(lower))
        one, other = x[0].take(owner) + long * past_first, x[1].take(owner) + short * past_middle
        slack = margin * (1 + np.maximum(abs(long), abs(short)))
        west, east = np.minimum(one, other), np.maximum(one, other)
        # On a corner's row an edge may lie along the line, so the whole width is in doubt.
        on_corner = np.flatnonzero(
            (np.minimum(past_first, abs(past_middle)) <= margin)
            | (line >= y[2].take(owner) - margin)
        )
        across = x[:, owner[on_corner]]
        west[on_corner], east[on_corner], slack[on_corner] = across.min(0), across.max(0), margin
        first, stop = (self._columns.count_below(end) for end in (west - slack, east + slack))
        xs, counts = self._columns.lines, stop - first
        doubtful = xs.take(first, mode="clip") <= west + slack
        doubtful |= xs.take(stop - 1, mode="clip") >= east - slack
        doubtful[on_corner] = True
        slopes = gradients(corners)
        doubtful |= ~(abs(slopes[0]) < _STEEPEST_PLANE).take(owner)
        rest = np.flatnonzero(doubtful & (counts > 0))
        self._draw_carefully(triangles[owner[rest]], row[rest], first[rest], counts[rest])
        counts[rest] = 0
        self._draw_planes(corners, slopes, (owner, row, first, counts), past_first)

    def _draw_planes(
        self, corners: Floats, slopes: Floats, spans: tuple[Ints, ...], north: Floats
    ) -> None:
        """`north` is how far each span is from its triangle's first corner."""
        owner, row, first, counts = spans
        xs, step = self._columns.lines, self._columns.step
        slope, rise = (self._sign * slopes).take(owner, 1)
        level = (self._sign * corners[2, 0]).take(owner) + rise * north
        level += slope * (xs.take(first, mode="clip") - corners[0, 0].take(owner))
        slope *= step
        start = row * len(xs) + first
        for piece in weighted_slices(counts, 2 * CHUNK):
            # The spans are laid end to end, and each is a straight line in the position there.
            span = np.repeat(np.arange(piece.stop - piece.start), counts[piece])
            begins, position = np.cumsum(counts[piece]) - counts[piece], np.arange(len(span))
            z = slope[piece].take(span, mode="clip")
            z *= position
            z += (level[piece] - slope[piece] * begins).take(span, mode="clip")
            position += (start[piece] - begins).take(span, mode="clip")
            np.maximum.at(self._samples, position, z)

    def _draw_carefully(self, triangle: Ints, row: Ints, first: Ints, counts: Ints) -> None:
        xs = self._columns.lines
        for piece in weighted_slices(counts, CHUNK):
            span, column = expand(first[piece], counts[piece])
            rows = row[piece][span]
            found = self._mesh.triangles.pierce(
                triangle[piece][span],
                xs[column],
                self._ys[rows],
                self._mesh.tolerance,
                self._mesh.rounding,
            )
            sample, z = (rows * len(xs) + column)[found.pair], self._sign * found.depth
            grazed = found.gap > 0
            np.maximum.at(self._samples, sample[~grazed], z[~grazed])
            self._grazes.append((sample[grazed], z[grazed], found.gap[grazed]))

    def finish(self) -> None:
        if self._grazes:
            sample, z, gap = map(np.concatenate, zip(*self._grazes, strict=True))
            ahead = z - GRAZE_HANDICAP * gap > self._samples[sample]
            np.maximum.at(self._samples, sample[ahead], z[ahead])
        self._samples[self._samples == -np.inf] = np.nan
        self._samples *= self._sign
