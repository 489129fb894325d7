"""The public face of terrain on a lattice."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, as_floats, as_vector
from .grid_geometry import DIAGONALS, MOST_SAMPLES, GridGeometry
from .surface import Surface


class Grid(Surface):
    """Heights on a lattice: `heights[row, col]`, with columns running east and rows north.

    `origin` is the x, y of `heights[0, 0]`. `diagonal` is "sw-ne", "nw-se", or an array with one
    for each cell: those strings, or booleans that are true for "nw-se". A NaN height is a hole,
    which removes the triangles around it. The triangle 2 * (row * (columns - 1) + col) is a cell's
    southern half, and the next number its northern half.
    """

    _geometry: GridGeometry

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
        super().__init__(_checked_geometry(xs, ys, values, diagonal))

    @classmethod
    def from_axes(
        cls, xs: ArrayLike, ys: ArrayLike, heights: ArrayLike, diagonal: str | ArrayLike = "sw-ne"
    ) -> "Grid":
        """Cells of unequal size: the rising x of each column and y of each row."""
        return GridSurface(_checked_geometry(xs, ys, _checked_heights(heights), diagonal))

    @property
    def heights(self) -> Floats:
        """[row, col], and read-only."""
        return self._geometry.samples

    @property
    def xs(self) -> Floats:
        """The x of each column; along the grid's own axis if it is turned."""
        return self._geometry.xs

    @property
    def ys(self) -> Floats:
        """The y of each row; along the grid's own axis if it is turned."""
        return self._geometry.ys

    @property
    def origin(self) -> tuple[float, float]:
        """The x and y of `heights[0, 0]`."""
        x, y = self._geometry.to_world(self.xs[:1], self.ys[:1])
        return float(x[0]), float(y[0])

    @property
    def spacing(self) -> tuple[float, float]:
        """The mean width and depth of a cell."""
        return self._geometry.spacing

    @property
    def diagonal(self) -> str | Flags:
        """The name of the split if all cells agree, else an array that is true for "nw-se"."""
        return self._geometry.diagonal


class GridSurface(Grid):
    """The public face of a grid that the package has made, and so need not check."""

    def __init__(self, geometry: GridGeometry) -> None:
        Surface.__init__(self, geometry)


def _checked_geometry(
    xs: ArrayLike, ys: ArrayLike, heights: Floats, diagonal: str | ArrayLike
) -> GridGeometry:
    rows, columns = heights.shape
    return GridGeometry(
        _checked_lines(xs, "xs", columns),
        _checked_lines(ys, "ys", rows),
        heights,
        _checked_diagonal(diagonal, (rows - 1, columns - 1)),
    )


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
