"""Terrain on a lattice, where the cell under a point is found by division."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.ragged import expand
from .geometry import Crossings, Geometry
from .index.axis import Axis
from .index.cell_walk import Splits, splits_at
from .index.height_pyramid import HeightPyramid
from .index.marching import Marcher
from .piercing import pierce_columns

DIAGONALS = ("sw-ne", "nw-se")
MOST_SAMPLES = 32769**2  # sample numbers stay within int32

# Steps east and north to each corner, [corner, 2 * is_nw_se + is_north_half], anticlockwise.
_EAST = np.array([[0, 0, 0, 1], [1, 1, 1, 1], [1, 0, 0, 0]])
_NORTH = np.array([[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 1]])
_WORTH_MARCHING = 500  # rays


class GridGeometry(Geometry):
    """`samples[row, col]` are heights, with columns running east and rows north. NaN is a hole.

    The slot 2 * (row * (columns - 1) + col) is a cell's southern half, and the next its northern.
    """

    layered = False

    def __init__(
        self,
        xs: Floats,
        ys: Floats,
        samples: Floats,
        nw_se: Flags,
        absent: Flags | None = None,
        frame: Floats | None = None,
        tolerance: float = 0.0,
    ) -> None:
        """`nw_se` is [row, col] of cells or a single flag, and `absent` is [row, col, half].

        A `frame` (2, 3) takes (x, y, 1) on the axes to the world, for a grid that is turned.
        """
        self.samples = samples
        self.samples.flags.writeable = False
        self.x_axis = Axis(xs)
        self.y_axis = Axis(ys)
        self.frame = frame
        self._unframe = None if frame is None else np.linalg.inv(frame[:, :2])
        self._absent = None if absent is None else absent.reshape(-1)
        self._has_holes = absent is not None or bool(np.isnan(samples.sum()))
        self._nw_se: Splits = int(nw_se.any())
        if self._nw_se and not nw_se.all():
            # Laid out like the samples, so that one index serves both.
            self._nw_se = np.pad(nw_se, (0, 1)).view(np.int8).reshape(-1)
        x, y = self.to_world(xs[[0, 0, -1, -1]], ys[[0, -1, 0, -1]])
        least = [x.min(), y.min(), np.fmin.reduce(samples, None)]
        greatest = [x.max(), y.max(), np.fmax.reduce(samples, None)]
        slots = 2 * self.x_axis.cells * self.y_axis.cells
        super().__init__(np.array([least, greatest]), slots, tolerance)

    @property
    def xs(self) -> Floats:
        return self.x_axis.lines

    @property
    def ys(self) -> Floats:
        return self.y_axis.lines

    @property
    def spacing(self) -> tuple[float, float]:
        return self.x_axis.step, self.y_axis.step

    @property
    def diagonal(self) -> str | Flags:
        """The name of the split if all cells agree, else [row, col] flags, true for "nw-se"."""
        if isinstance(self._nw_se, int):
            return DIAGONALS[self._nw_se]
        return self._nw_se.reshape(self.samples.shape)[:-1, :-1].astype(bool)

    def to_world(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.frame is None:
            return x, y
        (a, b, east), (c, d, north) = self.frame
        return a * x + b * y + east, c * x + d * y + north

    def to_axes(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.frame is None or self._unframe is None:
            return x, y
        (a, b), (c, d) = self._unframe
        x = x - self.frame[0, 2]
        y = y - self.frame[1, 2]
        return a * x + b * y, c * x + d * y

    @cached_property
    def _compact_heights(self) -> Floats:
        """Flat, and in float32 if that loses nothing: twice as many then fit the cache."""
        flat = self.samples.reshape(-1)
        with np.errstate(over="ignore"):
            narrow = flat.astype(np.float32, copy=False)
        return narrow if (narrow == flat).all() else flat

    def prepare(self, heights: bool = False, shapes: bool = False) -> None:
        if heights:
            _ = self._compact_heights

    def _interpolate(self, node: Ints, east: Floats, north: Floats) -> tuple[Floats, Flags]:
        """The closed form: heights at fractions across cells, and which half they are in."""
        columns = self.samples.shape[1]
        flat = self._compact_heights
        mirrored = splits_at(self._nw_se, node)
        start = node
        end = node + (columns + 1)
        if np.any(mirrored):  # seen in a mirror, NW-SE is SW-NE
            east = abs(mirrored - east)
            start = start + mirrored
            end = end - mirrored
        northern = north > east
        middle = end - columns + northern * (2 * mirrored + np.int32(columns - 1))
        far = np.maximum(east, north)
        near = np.minimum(east, north)
        # As weights, so that a sample's own position gives its height to the last bit.
        heights = 1 - far
        far -= near
        heights *= flat.take(start, mode="clip")  # the quickest mode; all are in range
        far *= flat.take(middle, mode="clip")
        near *= flat.take(end, mode="clip")
        heights += far
        heights += near
        return heights, northern

    def _closed_form(self, x: Floats, y: Floats) -> tuple[Floats, Ints, Flags]:
        """Height, cell and half for points on the axes. The rims of holes may come out NaN."""
        (column, east) = self.x_axis.locate(x)
        (row, north) = self.y_axis.locate(y)
        for axis, values, fraction in ((self.x_axis, x, east), (self.y_axis, y, north)):
            if not (fraction.min(initial=0) >= 0 and fraction.max(initial=0) <= 1):
                np.clip(fraction, 0, 1, out=fraction)
                beyond = values < axis.first - self.tolerance
                fraction[beyond | (values > axis.last + self.tolerance)] = np.nan
        node = (row * self.samples.shape[1] + column).astype(np.intp)
        heights, northern = self._interpolate(node, east, north)
        cell = node - row
        if self._absent is not None:
            heights[self._absent.take(2 * cell + northern)] = np.nan
        return heights, cell, northern

    def heights(self, x: Floats, y: Floats, sign: int = 1) -> Floats:
        if self._has_holes:
            return super().heights(x, y)
        return self._closed_form(*self.to_axes(x, y))[0]

    def crossings(self, x: Floats, y: Floats) -> Crossings:
        heights, cell, northern = self._closed_form(*self.to_axes(x, y))
        missed = np.isnan(heights)
        point = np.flatnonzero(~missed)
        triangle = 2 * cell[point] + northern[point]
        found = Crossings(point, triangle, heights[point], np.zeros(len(point)))
        if not (self._has_holes and missed.any()):
            return found
        # On the rim of a hole, the triangle across the edge answers.
        retry = np.flatnonzero(missed)
        points = np.stack([x[retry], y[retry]])
        box, triangle = self.box_pairs(points, points)
        rim = pierce_columns(self.corners(triangle), points[0, box], points[1, box], self.tolerance)
        on_rim = Crossings(retry[box[rim.pair]], triangle[rim.pair], rim.depth, rim.gap)
        found = Crossings.joined([found, on_rim])
        return found.take(np.argsort(found.point, kind="stable"))

    def table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        if self.frame is not None or self._has_holes:
            return super().table(xs, ys)
        (column, east) = self.x_axis.search(xs)
        (row, north) = self.y_axis.search(ys)
        east, north = (
            np.where(
                (values < axis.first - self.tolerance) | (values > axis.last + self.tolerance),
                np.nan,
                np.clip(fraction, 0, 1),
            )
            for axis, values, fraction in ((self.x_axis, xs, east), (self.y_axis, ys, north))
        )
        table = np.empty((len(ys), len(xs)))

        def fill(rows: slice) -> None:
            crossed, own = np.unique(row[rows], return_inverse=True)
            # Along a column of the table, the height in a cell is two straight pieces.
            start, rise, bend, knee = self._profiles(crossed, column, east)
            along = north[rows, None]
            part = table[rows]
            np.minimum(knee if knee.ndim == 1 else knee[own], along, out=part)
            part *= bend[own]
            part += rise[own] * along
            part += start[own]

        in_parallel(fill, even_slices(len(ys), max(1, 2 * CHUNK // len(xs))))
        return table

    def _profiles(self, row: Ints, column: Ints, east: Floats) -> tuple[Floats, ...]:
        """[row, column] terms of: height = start + rise north + bend min(north, knee)."""
        south = self.samples[row]
        north = self.samples[row + 1]
        slope = np.diff(south)
        twist = np.diff(north - south)
        mirrored = splits_at(
            self._nw_se, row[:, None] * south.shape[1] + np.arange(self.x_axis.cells)
        )
        rise = (north - south)[:, :-1] + mirrored * twist
        start = south.take(column, 1) + slope.take(column, 1) * east
        knee = abs((mirrored if isinstance(mirrored, int) else mirrored.take(column, 1)) - east)
        return start, rise.take(column, 1), (twist * (1 - 2 * mirrored)).take(column, 1), knee

    def _corner_nodes(self, triangles: Ints) -> tuple[Ints, Ints]:
        """The row and the column of each corner, both (3, n)."""
        cell = triangles >> 1
        row = cell // self.x_axis.cells
        column = cell - row * self.x_axis.cells
        kind = 2 * splits_at(self._nw_se, cell + row) + (triangles & 1)
        return row + _NORTH.take(kind, 1), column + _EAST.take(kind, 1)

    def _node_positions(self, row: Ints, column: Ints) -> Floats:
        x, y = self.to_world(self.xs.take(column), self.ys.take(row))
        return np.array([x, y, self.samples.take(row * self.samples.shape[1] + column)])

    def vertex_numbers(self, triangles: Ints) -> Ints:
        row, column = self._corner_nodes(triangles)
        return row.astype(np.int64) * self.samples.shape[1] + column

    def corners(self, triangles: Ints) -> Floats:
        return self._node_positions(*self._corner_nodes(triangles))

    def _triangles_in(self, west: Ints, east: Ints, south: Ints, north: Ints) -> tuple[Ints, Ints]:
        """(block, triangle) for the triangles that exist in blocks of cells, ends included."""
        block, row = expand(south, north - south + 1)
        strip, triangle = expand(
            2 * (row * self.x_axis.cells + west[block]), 2 * (east - west + 1)[block]
        )
        block = block.take(strip)
        if not self._has_holes:
            return block, triangle
        present = ~np.isnan(self.samples[self._corner_nodes(triangle)]).any(0)
        if self._absent is not None:
            present &= ~self._absent[triangle]
        return block[present], triangle[present]

    def _boxes_on_axes(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        if self._unframe is None:
            return low, high
        centre = np.array(self.to_axes(*(low + high) / 2))
        half = abs(self._unframe) @ ((high - low) / 2)
        return centre - half, centre + half

    def unbroken_over(self, low: Floats, high: Floats) -> Flags:
        (west, south), (east, north) = self._boxes_on_axes(low, high)
        across = (west >= self.x_axis.first) & (east <= self.x_axis.last)
        return (
            across
            & (south >= self.y_axis.first)
            & (north <= self.y_axis.last)
            & (not self._has_holes)
        )

    def box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        low, high = self._boxes_on_axes(low, high)
        margin = self.tolerance
        inside = np.flatnonzero(
            (high[0] >= self.x_axis.first - margin)
            & (low[0] <= self.x_axis.last + margin)
            & (high[1] >= self.y_axis.first - margin)
            & (low[1] <= self.y_axis.last + margin)
        )
        block, triangle = self._triangles_in(
            *self.x_axis.cover(low[0][inside], high[0][inside], margin),
            *self.y_axis.cover(low[1][inside], high[1][inside], margin),
        )
        return inside.take(block), triangle

    @cached_property
    def _pyramid(self) -> HeightPyramid:
        return HeightPyramid(self.x_axis, self.y_axis, self.samples, self.bounds[:, 2])

    @cached_property
    def _marcher(self) -> Marcher | None:
        if self._has_holes or not (self.x_axis.even and self.y_axis.even):
            return None
        samples = self._compact_heights.reshape(self.samples.shape)
        return Marcher(self.x_axis, self.y_axis, samples, self._nw_se, self._pyramid)

    def ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        if self._unframe is not None:
            origins = np.array([*self.to_axes(origins[0], origins[1]), origins[2]])
            directions = np.array([*(self._unframe @ directions[:2]), directions[2]])
        enter, leave = self._pyramid.stretches(origins, directions, margin)
        ray: Ints = np.arange(len(enter))
        if len(ray) >= _WORTH_MARCHING and self._marcher and self._marcher.suits(margin):
            rays = np.concatenate([origins, directions])
            ray, enter, leave, triangle = self._marcher.narrowed(rays, enter, leave, margin)
            is_known = triangle >= 0
            yield ray[is_known], triangle[is_known]
            ray = ray[~is_known]
            enter = enter[~is_known]
            leave = leave[~is_known]
            origins = origins.take(ray, 1)
            directions = directions.take(ray, 1)
        for own, *blocks in self._pyramid.blocks_along(origins, directions, enter, leave, margin):
            block, triangle = self._triangles_in(*blocks)
            yield ray.take(own.take(block)), triangle
