"""The ground that the engine will build from a table: filled, quantised and split its own way."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import even_slices, in_parallel
from ...steps import Steps
from ...surfaces.grid_geometry import GridGeometry
from ...surfaces.index.axis import Axis
from .encoding import Encoding
from .membrane import membrane
from .sampling import SCANNED_SAMPLES, Sampler, bands

# The heights (n,) that stand in for the holes at rows and columns (n,); NaN leaves a hole.
Patch = Callable[[Ints, Ints], Floats]

_MOST_MEMBRANE_CELLS = 2048  # along a side; a larger table's holes share a coarser skin
_ON_A_LINE = 1e-6  # of a cell


class EngineGround:
    """Works out samples as they are needed, so that a large table is never held whole."""

    def __init__(
        self, sampler: Sampler, encoding: Encoding, dropped_bits: int, patch: Patch | None
    ) -> None:
        self.sampler = sampler
        self.encoding = encoding
        self._dropped_bits = dropped_bits
        self._patch = patch
        self._layout = sampler.layout
        self._x = Axis(sampler.layout.xs)
        self._y = Axis(sampler.layout.ys)

    @property
    def is_patched(self) -> bool:
        return self._patch is not None

    def patched(self, heights: Floats, rows: slice, columns: slice = slice(0, None)) -> Floats:
        """The sampler's block for these rows and columns, with the patch over its holes."""
        if self._patch is None:
            return heights
        row, column = np.nonzero(np.isnan(heights))
        heights = heights.copy()
        heights[row, column] = self._patch(row + rows.start, column + columns.start)
        return heights

    def _as_stored(self, heights: Floats) -> Floats:
        samples = self.encoding.encode(heights)
        if self._dropped_bits:
            samples = samples >> self._dropped_bits << self._dropped_bits
        return self.encoding.decode(samples)

    def _sample(self, row: Ints, column: Ints) -> Floats:
        heights = self.sampler.at(row, column)
        if self._patch:
            holes = np.flatnonzero(np.isnan(heights))
            heights[holes] = self._patch(row[holes], column[holes])
        return self._as_stored(heights)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """For points (n,) within the table."""
        column, east = self._x.locate(x)
        row, north = self._y.locate(y)
        start = column
        end = column + 1
        if self._layout.diagonal == "nw-se":  # seen in a mirror, it is the other diagonal
            start, end = end, start
            east = 1 - east
        northern = north > east
        first = self._sample(row, start)
        middle = self._sample(row + northern, np.where(northern, start, end))
        last = self._sample(row + 1, end)
        far = np.maximum(east, north)
        near = np.minimum(east, north)
        return first + far * (middle - first) + near * (last - middle)

    def creases(self) -> Iterator[Floats]:
        """(2, n): the centre of the most twisted cell in each row, where a diagonal errs most."""
        xs = self._layout.xs
        ys = self._layout.ys
        for band in bands(slice(0, len(ys) - 1), len(xs)):
            rows = slice(band.start, band.stop + 1)
            find = partial(self._most_twisted, self.patched(self.sampler.block(rows), rows))
            runs = even_slices(band.stop - band.start, 1 + SCANNED_SAMPLES // len(xs))
            column = np.concatenate(in_parallel(find, runs))
            yield np.array([xs[column] + xs[column + 1], ys[:-1][band] + ys[1:][band]]) / 2

    def _most_twisted(self, block: Floats, rows: slice) -> Ints:
        heights = block[rows.start : rows.stop + 1]
        if self.encoding.alters:
            heights = self._as_stored(heights)
        twist = np.diff(np.diff(heights, axis=0))
        np.abs(twist, out=twist)
        return (np.nan_to_num(twist) if np.isnan(twist.max()) else twist).argmax(1)

    @property
    def holds_every_vertex(self) -> bool:
        """Whether the terrain is a grid whose vertices are all samples, at their own heights."""
        grid = self.sampler.surface
        if not isinstance(grid, GridGeometry) or grid.frame is not None or self.encoding.alters:
            return False
        fractions = np.concatenate([self._x.locate(grid.xs)[1], self._y.locate(grid.ys)[1]])
        return bool(self._layout.own_grid or abs(fractions - fractions.round()).max() < _ON_A_LINE)

    def as_grid(self) -> Steps[GridGeometry]:
        """All of it at once, for seating props. In float32, as engines hold it."""
        xs = self._layout.xs
        ys = self._layout.ys
        heights = np.empty((len(ys), len(xs)), np.float32)
        for band in bands(slice(0, len(ys)), len(xs)):
            yield band.start / len(ys)
            heights[band] = self._as_stored(self.patched(self.sampler.block(band), band))
        return GridGeometry(xs, ys, heights, np.asarray(self._layout.diagonal == "nw-se"))


def rim_patch(sampler: Sampler, lowest: float) -> Steps[Patch]:
    """A skin over every hole, stretched from its rim."""
    rows = len(sampler.ys)
    columns = len(sampler.xs)
    stride = math.ceil((max(rows, columns) - 1) / _MOST_MEMBRANE_CELLS)
    kept = []
    for band in bands(slice(0, rows), columns):
        yield band.start / rows
        kept.append(sampler.block(band)[-band.start % stride :: stride, ::stride].copy())
    coarse = np.concatenate(kept)
    skin = np.full(coarse.shape, lowest) if np.isnan(coarse).all() else membrane(coarse)
    # One more line each way, as the last of the table's may lie beyond the last that was kept.
    skin = np.pad(skin, (0, 1), mode="edge")
    ys, xs = (stride * np.arange(count, dtype=float) for count in skin.shape)
    grid = GridGeometry(xs, ys, skin, np.asarray(False))
    return lambda row, column: grid.heights(column.astype(float), row.astype(float))


def first_sample_patch(sampler: Sampler, lowest: float) -> Patch | None:
    """For the tiles whose north-west sample is a hole: there, the mean of its two neighbours."""
    tiles = sampler.layout.tiles
    rows = np.array([tile.rows.stop - 1 for tile in tiles])
    columns = np.array([tile.columns.start for tile in tiles])
    is_hole = np.isnan(sampler.at(rows, columns))
    if not is_hole.any():
        return None
    means = (sampler.at(rows - 1, columns) + sampler.at(rows, columns + 1)) / 2
    # If a neighbour is a hole too, no triangle has this sample, and any height will do.
    heights = np.nan_to_num(means, nan=lowest)
    width = np.int64(len(sampler.xs))
    nodes = rows * width + columns
    order = np.argsort(nodes)

    def patch(row: Ints, column: Ints) -> Floats:
        wanted = row * width + column
        tile = order.take(np.searchsorted(nodes[order], wanted), mode="clip")
        return np.where(nodes[tile] == wanted, heights[tile], np.nan)

    return patch
