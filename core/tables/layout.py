"""Where the samples of an export lie, and which file each goes to."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import TerrainSnapError
from ..numeric.arrays import Floats
from ..surfaces.geometry import Geometry
from ..surfaces.grid_geometry import GridGeometry
from .request import Request
from .sizes import Pair, check_resolution, shared_lines, valid_resolution, whole_size

Area = tuple[float, float, float, float]  # west, south, east, north

# Cells along the longer side, when a mesh that is no grid is given no size.
_FEWEST_CELLS, _MOST_CELLS = 256, 2048
# In cells. Float32 vertices leave a grid's lines about this far from where they were meant.
_SLACK = 1e-3


class Tile(NamedTuple):
    path: Path
    columns: slice  # of the whole table, whose rows run north
    rows: slice


@dataclass(frozen=True)
class Layout:
    xs: Floats
    ys: Floats
    area: Area  # the lines may run past it, where an engine needs square cells
    own_grid: GridGeometry | None  # the terrain, if the samples are just its vertices
    diagonal: str
    tiles: list[Tile]
    warnings: list[str]


def lay_out(surface: Geometry, request: Request) -> Layout:
    whole = _whole_area(surface)
    west, south, east, north = area = request.bounds or whole
    extent, preset = np.array([east - west, north - south]), request.preset
    grid = surface if isinstance(surface, GridGeometry) and _is_regular(surface) else None
    resolution = request.resolution or _resolution(surface, grid, extent, request)
    check_resolution(resolution, request.tiles, preset)
    columns, rows = whole_size(resolution, request.tiles, preset)
    steps, warnings = extent / (columns - 1, rows - 1), []
    if preset and preset.square_cells and np.ptp(steps) * max(columns, rows) > _SLACK * steps[0]:
        steps[:] = steps.max()
        east, south = west + steps[0] * (columns - 1), north - steps[1] * (rows - 1)
        warnings.append(
            f"{preset.label} needs square cells, so the table runs "
            f"{max(east - area[2], area[1] - south):.4g} past the terrain, at its border's height."
        )
    if request.spacing and (abs(steps - request.spacing) * (columns, rows) > _SLACK * steps).any():
        warnings.append(
            f"The spacing is {steps[0]:.6g} × {steps[1]:.6g}, so that samples lie on every border; "
            "for the exact spacing, give bounds that it divides."
        )
    xs, ys = np.linspace(west, east, columns), np.linspace(south, north, rows)
    if not (np.diff(xs).all() and np.diff(ys).all()):
        raise TerrainSnapError("The samples are too close to tell apart; give wider bounds.")
    own = grid and grid.samples.shape == (rows, columns) and whole == (west, south, east, north)
    diagonal = request.diagonal or _commonest_diagonal(grid)
    tiles = _tiles(request, resolution)
    return Layout(xs, ys, area, grid if own else None, diagonal, tiles, warnings)


def _whole_area(surface: Geometry) -> Area:
    (west, south, _), (east, north, _) = surface.bounds.tolist()
    if not min(east - west, north - south) > 1e-6 * np.ptp(surface.bounds, axis=0).max():
        raise TerrainSnapError("The terrain has no area when seen from above; turn it so Z is up.")
    return west, south, east, north


def _is_regular(grid: GridGeometry) -> bool:
    return grid.frame is None and grid.x_axis.even and grid.y_axis.even


def _commonest_diagonal(grid: GridGeometry | None) -> str:
    splits = grid.diagonal if grid else "sw-ne"
    if isinstance(splits, str):
        return splits
    return "nw-se" if splits.mean() > 0.5 else "sw-ne"


def _typical_triangle_side(surface: Geometry) -> float:
    """By the median, as a level often stands on a few huge triangles."""
    some = np.arange(0, surface.triangle_count, 1 + surface.triangle_count // 4096)
    points = surface.reported_corners(some).T[:, :, :2]
    doubled_areas = abs(np.linalg.det(np.nan_to_num(points[:, 1:] - points[:, :1])))
    level = doubled_areas[doubled_areas > 0]
    return math.sqrt(np.median(level)) if len(level) else 1.0


def _resolution(
    surface: Geometry, grid: GridGeometry | None, extent: Floats, request: Request
) -> Pair:
    if request.spacing:
        cells = extent / request.spacing
    elif grid:
        cells = extent / grid.spacing
    else:
        # Two cells across a typical triangle, in a power of two as engines like it.
        wanted = 2 * extent.max() / _typical_triangle_side(surface)
        longer = np.clip(2.0 ** math.ceil(math.log2(wanted)), _FEWEST_CELLS, _MOST_CELLS)
        cells = longer * extent / extent.max()
    if request.preset and request.preset.square_cells:
        cells = extent / (extent / cells).min()
    shared = shared_lines(request.preset)
    columns, rows = (
        max(2, math.ceil((math.ceil(count - _SLACK) + 1 - shared) / tiles) + shared)
        for count, tiles in zip(cells.tolist(), request.tiles, strict=True)
    )
    if request.spacing:
        return columns, rows
    return valid_resolution((columns, rows), request.tiles, request.preset)


def _tiles(request: Request, resolution: Pair) -> list[Tile]:
    """Numbered from the corner of the first sample, which is along the engine's own axes."""

    def spans(axis: int, backwards: bool) -> list[slice]:
        side = resolution[axis]
        stride = side - shared_lines(request.preset)
        found = [slice(k * stride, k * stride + side) for k in range(request.tiles[axis])]
        return found[::-1] if backwards else found

    path, single = request.path, request.tiles == (1, 1)
    return [
        Tile(path if single else path.with_stem(f"{path.stem}_x{x}_y{y}"), columns, rows)
        for y, rows in enumerate(spans(1, request.first_sample[0] == "n"))
        for x, columns in enumerate(spans(0, request.first_sample[1] == "e"))
    ]
