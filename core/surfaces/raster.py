"""Height tables from triangles, drawn span by span in place of a search for each sample."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel, thread_count, weighted_slices
from ..numeric.ragged import expand, stable_order
from .canvas import Canvas, Spans, draw_points
from .index.axis import Axis, ceiling_within
from .piercing import GRAZE_HANDICAP, plane_slopes
from .triangles import Triangles, south_to_north

_BAND_SAMPLES = 1 << 21
_TILE_BITS = 4  # triangles are drawn tile by tile, each of 2**_TILE_BITS samples a side
_STEEPEST_PLANE = 50  # on a cliff, drawing from a plane would magnify the rounding


class Drawing(NamedTuple):
    """A mesh's triangles, with its `tolerance` and `rounding`."""

    triangles: Triangles
    tolerance: float
    rounding: float


class _Trapezoids(NamedTuple):
    """The parts of triangles below their middle corner, then those above. All are (2, triangles).

    Lengths along X count the table's columns. Each value is for the first row, and its `_step` is
    what one more row adds.
    """

    first_row: Ints
    row_count: Ints
    west: Floats  # moved out by the slack
    west_step: Floats
    east: Floats
    east_step: Floats
    doubt: Floats  # how far inside those ends a sample may still miss; infinite on a cliff


def rasterize(mesh: Drawing, columns: Axis, rows: Axis, sign: int) -> Floats:
    """The top (sign 1) or bottom (-1) of a mesh where evenly spaced lines cross."""
    ys = rows.lines
    margin = 2 * mesh.tolerance
    table = np.empty((len(ys), len(columns.lines)))
    south = mesh.triangles.low[1]
    north = mesh.triangles.high[1]
    has_area = mesh.triangles.area != 0

    def fill(run: slice) -> None:
        near = (north >= ys[run.start] - margin) & (south <= ys[run.stop - 1] + margin)
        band = _Band(mesh, table, columns, rows, run, sign)
        for triangles in band.batches(np.flatnonzero(near & has_area)):
            band.draw(triangles)
        band.finish()

    height = min(1 + _BAND_SAMPLES // table.shape[1], 1 + len(ys) // thread_count())
    in_parallel(fill, even_slices(len(ys), height))
    return table


class _Band:
    """A run of the table's rows. Samples within the tolerance of an edge take the careful test."""

    def __init__(
        self, mesh: Drawing, table: Floats, columns: Axis, rows: Axis, run: slice, sign: int
    ) -> None:
        self._mesh = mesh
        self._columns = columns
        self._rows = rows
        self._run = run
        self._ys = rows.lines[run]
        self._width = table.shape[1]
        self._sign = sign
        self._margin = 2 * mesh.tolerance
        self._samples = table[run].reshape(-1)
        self._canvas = Canvas(table[run])
        # Spans that wait for the careful test: their triangle, row, first column and length.
        self._doubtful: list[tuple[Ints, Ints, Ints, Ints]] = []

    def _rows_below(self, y: Floats) -> Ints:
        """How many of the band's rows lie below each y."""
        return (self._rows.count_below(y) - self._run.start).clip(0, len(self._ys))

    def batches(self, triangles: Ints) -> Iterator[Ints]:
        """Those that cross a row, tile by tile, so that the samples being drawn fit the cache."""
        low = self._mesh.triangles.low
        high = self._mesh.triangles.high
        first_row = self._rows_below(low[1].take(triangles) - self._margin)
        counts = self._rows_below(high[1].take(triangles) + self._margin) - first_row
        first_column = self._columns.count_below(low[0].take(triangles))
        tiles_across = 1 + (self._width >> _TILE_BITS)
        tile = (first_row >> _TILE_BITS) * tiles_across + (first_column >> _TILE_BITS)
        crossing = np.flatnonzero(counts > 0)
        crossing = crossing.take(stable_order(tile.take(crossing)))
        for some in weighted_slices(counts.take(crossing), CHUNK):
            yield triangles.take(crossing[some])

    def draw(self, triangles: Ints) -> None:
        corners = south_to_north(self._mesh.triangles.corners(triangles))
        # For each corner (3, n): the first row that passes through it, and the first beyond it.
        at_corner = self._rows_below(corners[1] - self._margin)
        past_corner = self._rows_below(corners[1] + self._margin)
        on_row = np.flatnonzero((past_corner > at_corner).any(0))
        self._doubt_corner_rows(
            triangles.take(on_row), at_corner.take(on_row, 1), past_corner.take(on_row, 1)
        )
        slopes = plane_slopes(corners)
        is_gentle = np.maximum(abs(slopes[0]), abs(slopes[1])) < _STEEPEST_PLANE
        counts = np.maximum(at_corner[1:] - past_corner[:2], 0)
        parts = self._trapezoids(corners, past_corner[:2], counts, is_gentle)
        self._canvas.draw(Spans(self._planes(corners, slopes), *self._sure_spans(triangles, parts)))

    def _doubt_corner_rows(self, triangles: Ints, first: Ints, stop: Ints) -> None:
        """On a corner's row an edge may lie along the line, so the whole width is in doubt."""
        first = np.vstack([first[:1], np.maximum(first[1:], stop[:-1])])  # each row once
        span, row = expand(first.ravel(), np.maximum(stop - first, 0).ravel())
        triangle = triangles.take(span, mode="wrap")  # the three corners lie end to end
        west = self._columns.count_below(self._mesh.triangles.low[0, triangle] - self._margin)
        east = self._columns.count_below(self._mesh.triangles.high[0, triangle] + self._margin)
        self._doubtful.append((triangle, row, west, east - west))

    def _planes(self, corners: Floats, slopes: Floats) -> Floats:
        """(3, triangles), as in `Spans`."""
        x, y, z = corners[:, 0]
        height = z + slopes[0] * (self._columns.first - x) + slopes[1] * (self._ys[0] - y)
        per_column = slopes[0] * self._columns.step
        per_row = slopes[1] * self._rows.step
        return self._sign * np.array([height, per_column, per_row])

    def _trapezoids(
        self, corners: Floats, first_row: Ints, counts: Ints, is_gentle: Flags
    ) -> _Trapezoids:
        """Each is between its triangle's long edge and a short one."""
        x, y, _ = corners
        line = self._ys.take(first_row, mode="clip")
        # Along each edge, x moves this far for each step in y.
        long = (x[2] - x[0]) / (y[2] - y[0])
        short = (x[1:] - x[:2]) / (y[1:] - y[:2])
        on_long = x[0] + long * (line - y[0])
        on_short = x[:2] + short * (line - y[:2])
        slack = self._margin * (1 + np.maximum(abs(long), abs(short)))
        west = np.minimum(on_long, on_short) - slack
        east = np.maximum(on_long, on_short) + slack
        # The edges part below the middle corner, and close in above it.
        west_lean = np.array([np.minimum(long, short[0]), np.maximum(long, short[1])])
        east_lean = np.array([np.maximum(long, short[0]), np.minimum(long, short[1])])
        per_length = 1 / self._columns.step
        lean_to_step = self._rows.step * per_length
        return _Trapezoids(
            first_row,
            counts,
            (west - self._columns.first) * per_length,
            west_lean * lean_to_step,
            (east - self._columns.first) * per_length,
            east_lean * lean_to_step,
            slack * np.where(is_gentle, 2 * per_length, np.inf),
        )

    def _sure_spans(self, triangles: Ints, parts: _Trapezoids) -> tuple[Ints, Ints, Ints]:
        """The samples on each row that are clear of the edges; the others are put in doubt.

        For each span that has some: its place in `triangles`, and its start and stop.
        """
        owner = np.tile(np.arange(len(triangles), dtype=np.int32), 2)  # of each part
        counts = parts.row_count.ravel()
        part, step = expand(np.zeros_like(counts), counts)
        steps = step.astype(np.float64)

        def on_each_row(first: Floats, change: Floats) -> Floats:
            values = change.take(part, mode="clip")  # the quickest mode; all are in range
            values *= steps
            values += first.take(part, mode="clip")
            return values

        west = on_each_row(parts.west, parts.west_step)
        east = on_each_row(parts.east, parts.east_step)
        row = parts.first_row.take(part, mode="clip") + step
        doubt = parts.doubt.take(part, mode="clip")
        first = ceiling_within(west, self._width)
        stop = ceiling_within(east, self._width)
        unsure = np.flatnonzero(np.minimum(first - west, east + 1 - stop) <= doubt)
        # Of those spans, only the ends wait for the careful test.
        sure_first = np.ceil(west[unsure] + doubt[unsure]).clip(first[unsure], stop[unsure])
        sure_stop = np.ceil(east[unsure] - doubt[unsure]).clip(sure_first, stop[unsure])
        for start, end in ((first[unsure], sure_first), (sure_stop, stop[unsure])):
            ends = (start.astype(np.intp), np.maximum(end - start, 0).astype(np.intp))
            self._doubtful.append((triangles[owner[part[unsure]]], row[unsure], *ends))
        first[unsure] = sure_first
        stop[unsure] = sure_stop
        kept = np.flatnonzero(stop > first)
        row_start = row.take(kept) * self._width
        return (
            owner.take(part.take(kept)),
            row_start + first.astype(np.int32).take(kept),
            row_start + stop.astype(np.int32).take(kept),
        )

    def _draw_carefully(self) -> None:
        """Pierces the doubtful spans sample by sample."""
        triangle, row, first, counts = map(np.concatenate, zip(*self._doubtful, strict=True))
        grazes = []
        for some in weighted_slices(counts, CHUNK):
            span, column = expand(first[some], counts[some])
            rows = row[some][span]
            found = self._mesh.triangles.pierce(
                triangle[some][span],
                self._columns.lines[column],
                self._ys[rows],
                self._mesh.tolerance,
                self._mesh.rounding,
            )
            sample = (rows * self._width + column)[found.pair]
            z = self._sign * found.depth
            grazed = found.gap > 0
            draw_points(self._samples, sample[~grazed], z[~grazed])
            grazes.append((sample[grazed], z[grazed], found.gap[grazed]))
        if grazes:  # they count only where they stand clear of all true hits
            sample, z, gap = map(np.concatenate, zip(*grazes, strict=True))
            ahead = z - GRAZE_HANDICAP * gap > self._samples[sample]
            draw_points(self._samples, sample[ahead], z[ahead])

    def finish(self) -> None:
        self._canvas.finish()
        if self._doubtful:
            self._draw_carefully()
        if self._samples.min() == -np.inf:
            self._samples[self._samples == -np.inf] = np.nan
        if self._sign < 0:
            np.negative(self._samples, out=self._samples)
