"""Height tables from triangles, drawn span by span in place of a search for each sample."""

import numpy as np

from .arrays import Floats, Ints
from .chunks import CHUNK, even_slices, in_parallel, weighted_slices
from .piercing import GRAZE_HANDICAP, pierce_columns
from .ragged import expand
from .scanlines import south_to_north, span_at

_BAND_SAMPLES = 1 << 20


def rasterize(
    corners: Floats, y_range: Floats, xs: Floats, ys: Floats, sign: int, tolerance: float
) -> Floats:
    """The top (sign 1) or bottom (-1) of triangles [coordinate, corner, n] at xs by ys.

    `y_range` (2, n) is the least and greatest y of each triangle.
    """
    table = np.full((len(ys), len(xs)), -np.inf)

    def fill(rows: slice) -> None:
        lines = ys[rows]
        within = np.flatnonzero(
            (y_range[1] >= lines[0] - tolerance) & (y_range[0] <= lines[-1] + tolerance)
        )
        first = np.searchsorted(lines, y_range[0, within] - tolerance)
        counts = np.searchsorted(lines, y_range[1, within] + tolerance, side="right") - first
        band = _Band(table[rows], xs, lines, tolerance)
        for piece in weighted_slices(counts, CHUNK // 2):
            triangles = south_to_north(corners[:, :, within[piece]])
            triangles[2] *= sign
            band.draw(triangles, *expand(first[piece], counts[piece]))
        band.finish()
        table[rows] *= sign

    in_parallel(fill, even_slices(len(ys), max(1, _BAND_SAMPLES // len(xs))))
    return table


class _Band:
    """Some rows of the table. Samples within the tolerance of an edge take the careful test."""

    def __init__(self, rows: Floats, xs: Floats, ys: Floats, tolerance: float) -> None:
        self._samples, self._xs, self._ys, self._tolerance = rows.reshape(-1), xs, ys, tolerance
        self._grazes = np.full(rows.size, -np.inf)

    def draw(self, corners: Floats, triangle: Ints, row: Ints) -> None:
        x, y = corners[0].take(triangle, 1), corners[1].take(triangle, 1)
        line, margin = self._ys.take(row), self._tolerance
        (west, east), (other_west, other_east) = (
            span_at(x, y, line + shift) for shift in (-margin, margin)
        )
        middle = np.where(abs(y[1] - line) <= margin, x[1], west)
        left = np.minimum(np.minimum(west, other_west), middle) - margin
        right = np.maximum(np.maximum(east, other_east), middle) + margin
        first, stop = np.searchsorted(self._xs, left), np.searchsorted(self._xs, right, "right")
        # The few spans that end on a sample, or on a corner's row, are tested sample by sample.
        doubtful = (
            (self._xs.take(first, mode="clip") <= np.maximum(west, other_west) + margin)
            | (self._xs.take(stop - 1, mode="clip") >= np.minimum(east, other_east) - margin)
            | (line <= y[0] + margin)
            | (line >= y[2] - margin)
        )
        counts = stop - first
        self._draw_planes(corners, triangle, row, first, np.where(doubtful, 0, counts))
        rest = np.flatnonzero(doubtful & (counts > 0))
        self._draw_carefully(corners, triangle[rest], row[rest], first[rest], counts[rest])

    def _draw_planes(
        self, corners: Floats, triangle: Ints, row: Ints, first: Ints, counts: Ints
    ) -> None:
        (ax, bx), (ay, by), (az, bz) = corners[:, 1:] - corners[:, :1]
        area = ax * by - ay * bx
        slope = ((az * by - bz * ay) / area).take(triangle)
        rise = ((bz * ax - az * bx) / area).take(triangle)
        x0, y0, z0 = corners[:, 0].take(triangle, 1)
        level = z0 + rise * (self._ys.take(row) - y0)
        row_start = row * len(self._xs)
        for piece in weighted_slices(counts, 2 * CHUNK):
            span, column = expand(first[piece], counts[piece])
            z = self._xs.take(column) - x0[piece].take(span)
            z *= slope[piece].take(span)
            z += level[piece].take(span)
            np.maximum.at(self._samples, column + row_start[piece].take(span), z)

    def _draw_carefully(
        self, corners: Floats, triangle: Ints, row: Ints, first: Ints, counts: Ints
    ) -> None:
        for piece in weighted_slices(counts, CHUNK):
            span, column = expand(first[piece], counts[piece])
            rows = row[piece][span]
            found = pierce_columns(
                corners.take(triangle[piece][span], 2),
                self._xs[column],
                self._ys[rows],
                self._tolerance,
            )
            sample = (rows * len(self._xs) + column)[found.pair]
            np.maximum.at(self._samples, sample[~found.grazed], found.depth[~found.grazed])
            np.maximum.at(self._grazes, sample[found.grazed], found.depth[found.grazed])

    def finish(self) -> None:
        ahead = self._grazes - GRAZE_HANDICAP * self._tolerance > self._samples
        np.copyto(self._samples, self._grazes, where=ahead)
        np.copyto(self._samples, np.nan, where=self._samples == -np.inf)
