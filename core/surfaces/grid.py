"""Terrain on a lattice, where the cell under a point is found by division."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints, as_floats, as_vector
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.ragged import expand
from .index.axis import Axis
from .index.height_pyramid import HeightPyramid
from .piercing import pierce_columns
from .surface import Crossings, Surface

DIAGONALS = ("sw-ne", "nw-se")
MOST_SAMPLES = 32769**2  # sample numbers stay within int32

# Steps east and north to each corner, [corner, 2 * is_nw_se + is_north_half], anticlockwise.
_EAST = np.array([[0, 0, 0, 1], [1, 1, 1, 1], [1, 0, 0, 0]])
_NORTH = np.array([[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 1]])


class Grid(Surface):
    """Heights on a lattice: `heights[row, col]`, with columns running east and rows north.

    `origin` is the x, y of `heights[0, 0]`. `diagonal` is "sw-ne", "nw-se", or an array with one
    for each cell: those strings, or booleans that are true for "nw-se". A NaN height is a hole,
    which removes the triangles around it. The triangle 2 * (row * (columns - 1) + col) is a cell's
    southern half, and the next number its northern half.
    """

    _layered = False

    def __init__(
        self,
        heights: ArrayLike,
        origin: ArrayLike = (0, 0),
        spacing: ArrayLike = (1, 1),
        diagonal: str | ArrayLike = "sw-ne",
    ) -> None:
        values = _checked_heights(heights)
        start = as_vector(origin, "origin", 2)
        given = as_floats(spacing, "spacing")
        step = as_vector(np.repeat(given, 2) if given.ndim == 0 else given, "spacing", 2)
        if not (np.isfinite(start).all() and np.isfinite(step).all() and (step > 0).all()):
            raise TerrainSnapError(
                "Expected a finite origin and a spacing above zero, "
                f"got {start.tolist()} and {step.tolist()}."
            )
        xs, ys = (start[k] + step[k] * np.arange(values.shape[1 - k]) for k in (0, 1))
        self._set_up_checked(xs, ys, values, diagonal)

    @classmethod
    def from_axes(
        cls, xs: ArrayLike, ys: ArrayLike, heights: ArrayLike, diagonal: str | ArrayLike = "sw-ne"
    ) -> "Grid":
        """Cells of unequal size: the rising x of each column and y of each row."""
        grid = cls.__new__(cls)
        grid._set_up_checked(xs, ys, _checked_heights(heights), diagonal)
        return grid

    def _set_up_checked(
        self, xs: ArrayLike, ys: ArrayLike, heights: Floats, diagonal: str | ArrayLike
    ) -> None:
        rows, columns = heights.shape
        self._set_up(
            _checked_lines(xs, "xs", columns),
            _checked_lines(ys, "ys", rows),
            heights,
            _checked_diagonal(diagonal, (rows - 1, columns - 1)),
        )

    def _set_up(
        self,
        xs: Floats,
        ys: Floats,
        heights: Floats,
        nw_se: Flags,
        absent: Flags | None = None,
        frame: Floats | None = None,
        tolerance: float = 0.0,
    ) -> None:
        """`nw_se` is [row, col] of cells or a single flag, and `absent` is [row, col, half].

        A `frame` (2, 3) takes (x, y, 1) on the axes to the world, for a grid that is turned.
        """
        self.heights = heights
        self.heights.flags.writeable = False
        self._x, self._y = Axis(xs), Axis(ys)
        self._slots = 2 * self._x.cells * self._y.cells
        self._absent = None if absent is None else absent.reshape(-1)
        self._nw_se: int | NDArray[np.int8] = int(nw_se.any())
        if self._nw_se and not nw_se.all():
            # Laid out like the heights, so that one index serves both.
            self._nw_se = np.pad(nw_se, (0, 1)).view(np.int8).reshape(-1)
        self._frame = frame
        self._unframe = None if frame is None else np.linalg.inv(frame[:, :2])
        x, y = self._to_world(xs[[0, 0, -1, -1]], ys[[0, -1, 0, -1]])
        low, high = np.fmin.reduce(heights, None), np.fmax.reduce(heights, None)
        self._set_bounds(np.array([[x.min(), y.min(), low], [x.max(), y.max(), high]]), tolerance)
        self._has_holes = absent is not None or bool(np.isnan(heights.sum()))

    @property
    def xs(self) -> Floats:
        """The x of each column; along the grid's own axis if it is turned."""
        return self._x.lines

    @property
    def ys(self) -> Floats:
        """The y of each row; along the grid's own axis if it is turned."""
        return self._y.lines

    @property
    def origin(self) -> tuple[float, float]:
        """The x and y of `heights[0, 0]`."""
        x, y = self._to_world(self.xs[:1], self.ys[:1])
        return float(x[0]), float(y[0])

    @property
    def spacing(self) -> tuple[float, float]:
        """The mean width and depth of a cell."""
        return self._x.step, self._y.step

    @property
    def diagonal(self) -> str | Flags:
        """The name of the split if all cells agree, else an array that is true for "nw-se"."""
        if isinstance(self._nw_se, int):
            return DIAGONALS[self._nw_se]
        return self._nw_se.reshape(self.heights.shape)[:-1, :-1].astype(bool)

    def _to_world(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self._frame is None:
            return x, y
        (a, b, east), (c, d, north) = self._frame
        return a * x + b * y + east, c * x + d * y + north

    def _to_axes(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self._frame is None or self._unframe is None:
            return x, y
        (a, b), (c, d) = self._unframe
        x, y = x - self._frame[0, 2], y - self._frame[1, 2]
        return a * x + b * y, c * x + d * y

    @cached_property
    def _compact_heights(self) -> Floats:
        """Flat, and in float32 if that loses nothing: twice as many then fit the cache."""
        flat = self.heights.reshape(-1)
        with np.errstate(over="ignore"):
            narrow = flat.astype(np.float32, copy=False)
        return narrow if (narrow == flat).all() else flat

    def _prepare(self, heights: bool = False, shapes: bool = False) -> None:
        if heights:
            _ = self._compact_heights

    def _splits(self, node: Ints) -> Any:
        """1 where the cell to the north-east of a sample is split NW-SE, else 0."""
        return self._nw_se if isinstance(self._nw_se, int) else self._nw_se.take(node)

    def _interpolate(self, node: Ints, east: Floats, north: Floats) -> tuple[Floats, Flags]:
        """The closed form: heights at fractions across cells, and which half they are in."""
        columns, flat = self.heights.shape[1], self._compact_heights
        mirrored = self._splits(node)
        start, end = node, node + (columns + 1)
        if np.any(mirrored):  # seen in a mirror, NW-SE is SW-NE
            east, start, end = abs(mirrored - east), start + mirrored, end - mirrored
        northern = north > east
        middle = end - columns + northern * (2 * mirrored + np.int32(columns - 1))
        far, near = np.maximum(east, north), np.minimum(east, north)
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
        (column, east), (row, north) = self._x.locate(x), self._y.locate(y)
        for axis, values, fraction in ((self._x, x, east), (self._y, y, north)):
            if not (fraction.min(initial=0) >= 0 and fraction.max(initial=0) <= 1):
                np.clip(fraction, 0, 1, out=fraction)
                beyond = values < axis.first - self._tolerance
                fraction[beyond | (values > axis.last + self._tolerance)] = np.nan
        node = (row * self.heights.shape[1] + column).astype(np.intp)
        heights, northern = self._interpolate(node, east, north)
        cell = node - row
        if self._absent is not None:
            heights[self._absent.take(2 * cell + northern)] = np.nan
        return heights, cell, northern

    def _heights(self, x: Floats, y: Floats, sign: int = 1) -> Floats:
        if self._has_holes:
            return super()._heights(x, y)
        return self._closed_form(*self._to_axes(x, y))[0]

    def _crossings(self, x: Floats, y: Floats) -> Crossings:
        heights, cell, northern = self._closed_form(*self._to_axes(x, y))
        missed = np.isnan(heights)
        point = np.flatnonzero(~missed)
        triangle = 2 * cell[point] + northern[point]
        found = Crossings(point, triangle, heights[point], np.zeros(len(point)))
        if not (self._has_holes and missed.any()):
            return found
        # On the rim of a hole, the triangle across the edge answers.
        retry = np.flatnonzero(missed)
        points = np.stack([x[retry], y[retry]])
        box, triangle = self._box_pairs(points, points)
        rim = pierce_columns(
            self._corners(triangle), points[0, box], points[1, box], self._tolerance
        )
        on_rim = Crossings(retry[box[rim.pair]], triangle[rim.pair], rim.depth, rim.gap)
        found = Crossings.joined([found, on_rim])
        return found.take(np.argsort(found.point, kind="stable"))

    def _table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        if self._frame is not None or self._has_holes:
            return super()._table(xs, ys)
        (column, east), (row, north) = self._x.search(xs), self._y.search(ys)
        east, north = (
            np.where(
                (values < axis.first - self._tolerance) | (values > axis.last + self._tolerance),
                np.nan,
                np.clip(fraction, 0, 1),
            )
            for axis, values, fraction in ((self._x, xs, east), (self._y, ys, north))
        )
        table = np.empty((len(ys), len(xs)))

        def fill(rows: slice) -> None:
            crossed, own = np.unique(row[rows], return_inverse=True)
            # Along a column of the table, the height in a cell is two straight pieces.
            start, rise, bend, knee = self._profiles(crossed, column, east)
            along, part = north[rows, None], table[rows]
            np.minimum(knee if knee.ndim == 1 else knee[own], along, out=part)
            part *= bend[own]
            part += rise[own] * along
            part += start[own]

        in_parallel(fill, even_slices(len(ys), max(1, 2 * CHUNK // len(xs))))
        return table

    def _profiles(self, row: Ints, column: Ints, east: Floats) -> tuple[Floats, ...]:
        """[row, column] terms of: height = start + rise north + bend min(north, knee)."""
        south, north = self.heights[row], self.heights[row + 1]
        slope, twist = np.diff(south), np.diff(north - south)
        mirrored = self._splits(row[:, None] * south.shape[1] + np.arange(self._x.cells))
        rise = (north - south)[:, :-1] + mirrored * twist
        start = south.take(column, 1) + slope.take(column, 1) * east
        knee = abs((mirrored if np.ndim(mirrored) == 0 else mirrored.take(column, 1)) - east)
        return start, rise.take(column, 1), (twist * (1 - 2 * mirrored)).take(column, 1), knee

    def _corner_nodes(self, triangles: Ints) -> tuple[Ints, Ints]:
        """The row and the column of each corner, both (3, n)."""
        cell = triangles >> 1
        row = cell // self._x.cells
        column = cell - row * self._x.cells
        kind = 2 * self._splits(cell + row) + (triangles & 1)
        return row + _NORTH.take(kind, 1), column + _EAST.take(kind, 1)

    def _node_positions(self, row: Ints, column: Ints) -> Floats:
        x, y = self._to_world(self.xs.take(column), self.ys.take(row))
        return np.array([x, y, self.heights.take(row * self.heights.shape[1] + column)])

    def _corners(self, triangles: Ints) -> Floats:
        return self._node_positions(*self._corner_nodes(triangles))

    def _triangles_in(self, west: Ints, east: Ints, south: Ints, north: Ints) -> tuple[Ints, Ints]:
        """(block, triangle) for the triangles that exist in blocks of cells, ends included."""
        block, row = expand(south, north - south + 1)
        strip, triangle = expand(
            2 * (row * self._x.cells + west[block]), 2 * (east - west + 1)[block]
        )
        block = block.take(strip)
        if not self._has_holes:
            return block, triangle
        present = ~np.isnan(self.heights[self._corner_nodes(triangle)]).any(0)
        if self._absent is not None:
            present &= ~self._absent[triangle]
        return block[present], triangle[present]

    def _boxes_on_axes(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        if self._unframe is None:
            return low, high
        centre = np.array(self._to_axes(*(low + high) / 2))
        half = abs(self._unframe) @ ((high - low) / 2)
        return centre - half, centre + half

    def _unbroken_over(self, low: Floats, high: Floats) -> Flags:
        (west, south), (east, north) = self._boxes_on_axes(low, high)
        across = (west >= self._x.first) & (east <= self._x.last)
        return across & (south >= self._y.first) & (north <= self._y.last) & (not self._has_holes)

    def _box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        low, high = self._boxes_on_axes(low, high)
        margin = self._tolerance
        inside = np.flatnonzero(
            (high[0] >= self._x.first - margin)
            & (low[0] <= self._x.last + margin)
            & (high[1] >= self._y.first - margin)
            & (low[1] <= self._y.last + margin)
        )
        block, triangle = self._triangles_in(
            *self._x.cover(low[0][inside], high[0][inside], margin),
            *self._y.cover(low[1][inside], high[1][inside], margin),
        )
        return inside.take(block), triangle

    @cached_property
    def _pyramid(self) -> HeightPyramid:
        return HeightPyramid(self._x, self._y, self.heights, self.bounds[:, 2])

    def _ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        if self._unframe is not None:
            origins = np.array([*self._to_axes(origins[0], origins[1]), origins[2]])
            directions = np.array([*(self._unframe @ directions[:2]), directions[2]])
        for ray, *blocks in self._pyramid.blocks_along(origins, directions, margin):
            block, triangle = self._triangles_in(*blocks)
            yield ray.take(block), triangle


def _checked_heights(heights: ArrayLike) -> Floats:
    values = as_floats(heights, "heights")
    if values.ndim != 2 or min(values.shape) < 2 or values.size > MOST_SAMPLES:
        raise TerrainSnapError(
            "Expected heights of shape (rows, columns), from 2 × 2 to 32769 × 32769, "
            f"got {values.shape}."
        )
    if np.isinf(values).any():
        raise TerrainSnapError("Expected finite heights, got infinity; use NaN for a hole.")
    return np.array(values, order="C")


def _checked_lines(lines: ArrayLike, name: str, count: int) -> Floats:
    values = as_vector(lines, name, count)
    if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
        raise TerrainSnapError(f"Expected {name} to be finite and to rise at every step.")
    return values.copy()


def _checked_diagonal(diagonal: str | ArrayLike, cells: tuple[int, int]) -> Flags:
    try:
        given = np.asarray(diagonal)
    except ValueError:
        raise TerrainSnapError(f"Expected one diagonal for each of the {cells} cells.") from None
    choices = DIAGONALS if given.dtype.kind in "UO" else (0, 1)
    if given.dtype.kind not in "UObiu" or not np.isin(given, choices).all():
        raise TerrainSnapError(
            'Expected the diagonal to be "sw-ne", "nw-se", or an array of those or of booleans.'
        )
    if given.shape not in ((), cells):
        raise TerrainSnapError(f"Expected diagonals of shape {cells}, got {given.shape}.")
    return np.asarray(given == choices[1])
