"""The terrain's heights at the samples of a table, in memory that does not grow with the table."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, even_slices, in_parallel
from ...steps import Steps
from ...surfaces.geometry import BOTTOM, TOP, Geometry
from ...surfaces.grid_geometry import GridGeometry
from .fringe import find_fringe
from .layout import Layout

_BAND_SAMPLES = 1 << 21
SCANNED_SAMPLES = 4 * CHUNK  # at a time, by a pass so light that threads would queue for the GIL
_MOST_KEPT_SAMPLES = 4097**2  # a larger table is sampled again for each pass over it
_FLOAT32_SLACK = 1e-7  # relative: a vertex at the very limit of a height range is not beyond it


class Survey(NamedTuple):
    low: float
    high: float
    holes: int
    clipped: int
    fringe: int = 0


def bands(lines: slice, length: int, most: int | None = None) -> list[slice]:
    """Runs of the lines, which are each `length` samples long, with about `most` samples a run."""
    runs = even_slices(lines.stop - lines.start, max(1, (most or _BAND_SAMPLES) // length))
    return [slice(lines.start + run.start, lines.start + run.stop) for run in runs]


class Sampler:
    """`xs` and `ys` are where the table's lines read the terrain, which is never past its area.

    With `closes_fringe`, samples just beyond a ragged border read the nearest ground.
    """

    def __init__(self, surface: Geometry, layout: Layout, layer: str, closes_fringe: bool) -> None:
        west, south, east, north = layout.area
        grid = layout.own_grid
        self.surface = surface
        self.layout = layout
        self.xs = grid.xs if grid else np.clip(layout.xs, west, east)
        self.ys = grid.ys if grid else np.clip(layout.ys, south, north)
        self._sign = TOP if layer == "top" else BOTTOM
        surface.prepare(heights=True)
        self.fringe = find_fringe(surface, self.xs, self.ys, self._sign) if closes_fringe else None
        self._kept: Floats | None = None

    def block(self, rows: slice, columns: slice = slice(None)) -> Floats:
        """Heights [row, column]; NaN in holes. They may not be written to."""
        if self._kept is not None:
            return self._kept[rows, columns]
        return self._sample(rows, columns)[0]

    def at(self, row: Ints, column: Ints) -> Floats:
        """Heights (n,) of single samples."""
        if self._kept is not None:
            return self._kept.take(row * np.intp(len(self.xs)) + column)
        points = np.array([self.xs[column], self.ys[row]])
        heights = self.terrain_heights(points[0], points[1])
        missed = np.flatnonzero(np.isnan(heights))
        heights[missed] = self._fringe_ground(points[:, missed])[2]
        return heights

    def terrain_heights(self, x: Floats, y: Floats) -> Floats:
        return self.surface.heights(x, y, self._sign)

    def triangles_under(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        """The reported triangle, u and v that points (2, n) read. The triangle is -1 in a hole."""
        points = points.clip(*np.reshape(self.layout.area, (2, 2, 1)))
        triangle = self._triangles(points)
        missed = np.flatnonzero(triangle < 0)
        if self.fringe and len(missed):
            nearest = self._fringe_ground(points[:, missed])[:2]
            covered = ~np.isnan(nearest[0])
            points[:, missed[covered]] = nearest[:, covered]
            triangle[missed[covered]] = self._triangles(nearest[:, covered])
        corners = self.surface.reported_corners(np.maximum(triangle, 0))[:2]
        first_x, first_y = corners[:, 1] - corners[:, 0]
        second_x, second_y = corners[:, 2] - corners[:, 0]
        x, y = points - corners[:, 0]
        doubled_area = first_x * second_y - first_y * second_x
        u = (x * second_y - y * second_x) / doubled_area
        v = (first_x * y - first_y * x) / doubled_area
        return triangle, u, v

    def survey(self, fixed_range: tuple[float, float] | None) -> Steps[Survey]:
        """The first pass over the table. The extremes are NaN if it is all holes."""
        rows = len(self.ys)
        columns = len(self.xs)
        keeps = self.layout.own_grid or rows * columns <= _MOST_KEPT_SAMPLES
        found: list[Survey] = []
        fringe = 0
        for band in [slice(0, rows)] if keeps else bands(slice(0, rows), columns):
            yield band.start / rows
            heights, closed = self._sample(band, slice(None))
            fringe += closed
            survey = partial(_survey, heights, fixed_range)
            found += in_parallel(survey, even_slices(len(heights), 1 + SCANNED_SAMPLES // columns))
        if keeps:
            self._kept = heights
        lows, highs, holes, clipped, _ = zip(*found, strict=True)
        low = float(np.fmin.reduce(lows))
        high = float(np.fmax.reduce(highs))
        return Survey(low, high, sum(holes), sum(clipped), fringe)

    def _sample(self, rows: slice, columns: slice) -> tuple[Floats, int]:
        """Heights [row, column], and how many of them are in the fringe."""
        xs = self.xs[columns]
        ys = self.ys[rows]
        if grid := self.layout.own_grid:
            heights = _vertex_heights(grid, rows, columns)
        else:
            heights = self.surface.table(xs, ys, self._sign)
        if not (self.fringe and np.isnan(heights.min())):
            return heights, 0
        row, column = np.nonzero(np.isnan(heights))
        nearest = self._fringe_ground(np.array([xs[column], ys[row]]))[2]
        heights = np.require(heights, requirements="W")  # a grid's own samples are not
        heights[row, column] = nearest
        return heights, int(np.count_nonzero(~np.isnan(nearest)))

    def _fringe_ground(self, points: Floats) -> Floats:
        """The x, y and z (3, n) that stand in for points (2, n) with no ground; NaN in a hole."""
        ground = np.full((3, points.shape[1]), np.nan)
        if self.fringe:
            covered = self.fringe.covers(points)
            ground[:, covered] = self.fringe.nearest_ground(points[:, covered])
        return ground

    def _triangles(self, points: Floats) -> Ints:
        found = self.surface.outermost(points[0], points[1], self._sign)
        triangle = np.full(points.shape[1], -1, np.intp)
        triangle[found.point] = self.surface.reported(found.triangle)
        return triangle


def _vertex_heights(grid: GridGeometry, rows: slice, columns: slice) -> Floats:
    """A grid's own samples, without the loose vertices that deleted faces have left behind."""
    heights = grid.samples[rows, columns]
    if grid.triangle_count == grid.slots:
        return heights
    row, column = np.nonzero(~np.isnan(heights))
    x = grid.xs[columns][column]
    y = grid.ys[rows][row]
    under = in_parallel(lambda some: grid.heights(x[some], y[some]), even_slices(len(x)))
    loose = np.isnan(np.concatenate([np.empty(0), *under]))
    heights = heights.copy()
    heights[row[loose], column[loose]] = np.nan
    return heights


def _survey(block: Floats, fixed_range: tuple[float, float] | None, rows: slice) -> Survey:
    heights = block[rows]
    clipped = 0
    if fixed_range:
        slack = _FLOAT32_SLACK * max(map(abs, fixed_range))
        beyond = (heights < fixed_range[0] - slack) | (heights > fixed_range[1] + slack)
        clipped = int(np.count_nonzero(beyond))
    low = heights.min()
    if not np.isnan(low):
        return Survey(low, heights.max(), 0, clipped)
    holes = int(np.count_nonzero(np.isnan(heights)))
    return Survey(np.fmin.reduce(heights, None), np.fmax.reduce(heights, None), holes, clipped)
