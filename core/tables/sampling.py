"""The terrain's heights at the samples of a table, in memory that does not grow with the table."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..surfaces.geometry import Geometry
from .layout import Layout

Progress = Callable[[float], None]  # is told the fraction done; what it raises cancels the work

_BAND_SAMPLES = 1 << 21
_MOST_KEPT_SAMPLES = 4097**2  # a larger table is sampled again for each pass over it


class Survey(NamedTuple):
    low: float
    high: float
    holes: int
    clipped: int


def bands(rows: slice, columns: int) -> list[slice]:
    pieces = even_slices(rows.stop - rows.start, max(1, _BAND_SAMPLES // columns))
    return [slice(rows.start + piece.start, rows.start + piece.stop) for piece in pieces]


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """Progress for one part of the work."""
    return lambda done: progress(start + done * (stop - start))


class Sampler:
    def __init__(self, surface: Geometry, layout: Layout, layer: str) -> None:
        west, south, east, north = layout.area
        self.surface, self.layout = surface, layout
        self._sign = 1 if layer == "top" else -1
        self._xs, self._ys = np.clip(layout.xs, west, east), np.clip(layout.ys, south, north)
        self._kept = layout.own_grid.samples if layout.own_grid else None

    def block(self, rows: slice, columns: slice = slice(None)) -> Floats:
        if self._kept is not None:
            return self._kept[rows, columns]
        return self.surface.table(self._xs[columns], self._ys[rows], self._sign)

    def at(self, row: Ints, column: Ints) -> Floats:
        if self._kept is not None:
            return self._kept.take(row * np.intp(len(self._xs)) + column)
        return self.terrain_heights(self._xs[column], self._ys[row])

    def terrain_heights(self, x: Floats, y: Floats) -> Floats:
        return self.surface.heights(x, y, self._sign)

    def survey(self, fixed_range: tuple[float, float] | None, progress: Progress) -> Survey:
        """The first pass over the table. The extremes are NaN if it is all holes."""
        rows, columns = len(self._ys), len(self._xs)
        keep = self._kept is None and rows * columns <= _MOST_KEPT_SAMPLES
        self.surface.prepare(heights=True)
        if keep:
            progress(0)
            self._kept = self.block(slice(0, rows))
        found: list[Survey] = []
        for band in bands(slice(0, rows), columns):
            progress(band.start / rows)
            survey = partial(_survey, self.block(band), fixed_range)
            found += in_parallel(survey, even_slices(band.stop - band.start, 1 + CHUNK // columns))
        lows, highs, holes, clipped = zip(*found, strict=True)
        return Survey(
            float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs)), sum(holes), sum(clipped)
        )


def _survey(block: Floats, fixed_range: tuple[float, float] | None, rows: slice) -> Survey:
    heights, clipped = block[rows], 0
    if fixed_range:
        slack = 1e-7 * max(map(abs, fixed_range))  # a float32 vertex at the very limit
        beyond = (heights < fixed_range[0] - slack) | (heights > fixed_range[1] + slack)
        clipped = int(np.count_nonzero(beyond))
    low, high = heights.min(), heights.max()
    if not np.isnan(low):
        return Survey(low, high, 0, clipped)
    holes = int(np.count_nonzero(np.isnan(heights)))
    return Survey(np.fmin.reduce(heights, None), np.fmax.reduce(heights, None), holes, clipped)
