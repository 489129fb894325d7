"""Where the samples of an export lie, and which file each goes to."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import TerrainSnapError
from ...numeric.arrays import Floats
from ...surfaces.geometry import Geometry
from ...surfaces.grid_geometry import GridGeometry
from ..engines.sizes import Pair, check_resolution, shared_lines, valid_resolution, whole_size
from .detail import Cells, cells_of, regular_grid, typical_triangle_side
from .request import Request

Area = tuple[float, float, float, float]  # west, south, east, north

# Cells along the longer side, when a mesh that is no grid is given no size.
_FEWEST_CELLS = 256
_MOST_CELLS = 2048
# In cells. Float32 vertices leave a grid's lines about this far from where they were meant.
_SLACK = 1e-3


class Tile(NamedTuple):
    path: Path
    columns: slice  # of the whole table, whose rows run north
    rows: slice

    @property
    def size(self) -> Pair:
        return self.columns.stop - self.columns.start, self.rows.stop - self.rows.start


@dataclass(frozen=True)
class Layout:
    xs: Floats
    ys: Floats
    area: Area  # the lines may run past it, where an engine needs square cells
    own_grid: GridGeometry | None  # the terrain, if the samples are just its vertices
    diagonal: str
    tiles: list[Tile]
    warnings: list[str]

    @property
    def spacing(self) -> tuple[float, float]:
        return float(np.ptp(self.xs)) / (len(self.xs) - 1), float(np.ptp(self.ys)) / (
            len(self.ys) - 1
        )


def lay_out(surface: Geometry, request: Request) -> Layout:
    """It is quick, so a dialog can show the result as options change."""
    whole = _whole_area(surface)
    area = request.bounds or whole
    west, south, east, north = area
    extent = np.array([east - west, north - south])
    cells = cells_of(surface)
    resolution = request.resolution or _resolution(surface, cells, extent, request)
    check_resolution(resolution, request.tiles, request.preset)
    columns, rows = whole_size(resolution, request.tiles, request.preset)
    counts = np.array([columns - 1, rows - 1])
    steps = extent / counts
    warnings = []
    side = _square_side(steps, request)
    if request.preset and side and (side - steps.min()) * max(columns, rows) > _SLACK * side:
        steps[:] = side
        east = west + side * (columns - 1)
        south = north - side * (rows - 1)
        warnings.append(
            f"{request.preset.label} needs square cells, so the table runs "
            f"{max(east - area[2], area[1] - south):.4g} past the terrain, at its border's height."
        )
    if request.spacing and (abs(steps - request.spacing) * (columns, rows) > _SLACK * steps).any():
        warnings.append(
            f"The spacing is {steps[0]:.6g} × {steps[1]:.6g}, so that samples lie on every border; "
            "for the exact spacing, give bounds that it divides."
        )
    if cells and not (request.resolution or request.spacing) and cells.size.min() < _least(request):
        warnings.append(
            f"The terrain is finer than the least spacing that the engine takes, {side:.4g}; "
            "to keep its detail, enlarge it with unit_scale."
        )
    xs = np.linspace(west, east, columns)
    ys = np.linspace(south, north, rows)
    if not (np.diff(xs).all() and np.diff(ys).all()):
        raise TerrainSnapError("The samples are too close to tell apart; give wider bounds.")
    grid = regular_grid(surface)
    is_own = grid and grid.samples.shape == (rows, columns) and whole == (west, south, east, north)
    diagonal = request.diagonal or (cells.diagonal if cells else "sw-ne")
    tiles = _tiles(request, resolution)
    return Layout(xs, ys, area, grid if is_own else None, diagonal, tiles, warnings)


def _whole_area(surface: Geometry) -> Area:
    (west, south, _), (east, north, _) = surface.bounds.tolist()
    if not min(east - west, north - south) > 1e-6 * np.ptp(surface.bounds, axis=0).max():
        raise TerrainSnapError("The terrain has no area when seen from above; turn it so Z is up.")
    return west, south, east, north


def _least(request: Request) -> float:
    """The narrowest spacing that the engine takes, in Blender's units."""
    return request.preset.spacing_range[0] / request.unit if request.preset else 0.0


def _square_side(steps: Floats, request: Request) -> float | None:
    """The side of a cell, if the engine needs them square. A size that was asked for is kept."""
    if not (request.preset and request.preset.square_cells):
        return None
    is_asked = request.resolution or request.spacing
    return max(float(steps.max()), 0.0 if is_asked else _least(request))


def _resolution(surface: Geometry, cells: Cells | None, extent: Floats, request: Request) -> Pair:
    preset = request.preset
    if request.spacing:
        counts = extent / request.spacing
    elif cells and regular_grid(surface):
        counts = extent / cells.size
    elif cells:  # nudged vertices stretch the bounds a little
        counts = np.maximum(np.round(extent / cells.size), 1)
    else:
        # Two cells across a typical triangle, in a power of two as engines like it.
        wanted = 2 * extent.max() / typical_triangle_side(surface)
        longer = np.clip(2.0 ** math.ceil(math.log2(wanted)), _FEWEST_CELLS, _MOST_CELLS)
        counts = longer * extent / extent.max()
    if preset and preset.square_cells:
        side = (extent / counts).min()
        if not request.spacing:
            side = np.clip(side, _least(request), preset.spacing_range[1] / request.unit)
        counts = extent / side
    shared = shared_lines(preset)
    columns, rows = (
        max(2, math.ceil((math.ceil(count - _SLACK) + 1 - shared) / tiles) + shared)
        for count, tiles in zip(counts.tolist(), request.tiles, strict=True)
    )
    if request.spacing and not (preset and preset.least_square_side):
        return columns, rows
    return valid_resolution((columns, rows), request.tiles, preset)


def _tiles(request: Request, resolution: Pair) -> list[Tile]:
    """Numbered from the corner of the first sample, which is along the engine's own axes."""

    def spans(axis: int, backwards: bool) -> list[slice]:
        side = resolution[axis]
        stride = side - shared_lines(request.preset)
        found = [slice(k * stride, k * stride + side) for k in range(request.tiles[axis])]
        return found[::-1] if backwards else found

    path = request.path
    single = request.tiles == (1, 1)
    return [
        Tile(path if single else path.with_stem(f"{path.stem}_x{x}_y{y}"), columns, rows)
        for y, rows in enumerate(spans(1, request.first_sample[0] == "n"))
        for x, columns in enumerate(spans(0, request.first_sample[1] == "e"))
    ]
