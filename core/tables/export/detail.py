"""How fine a terrain is, from which an export picks its size when it is given none."""

import math
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats
from ...surfaces.geometry import Geometry
from ...surfaces.grid_geometry import GridGeometry
from ...surfaces.mesh_geometry import MeshGeometry

_SAMPLED_TRIANGLES = 4096
_ALIKE = 0.01  # of a cell: how far a triangle may be from half of one, and count as that
_LEAST_IN_LATTICE = 0.7  # of the triangles; each nudged vertex takes six out


class Cells(NamedTuple):
    size: Floats  # (2,): along X and Y
    diagonal: str  # the commonest


def regular_grid(surface: Geometry) -> GridGeometry | None:
    """The terrain, if it is a grid along X and Y whose cells are all alike."""
    if not isinstance(surface, GridGeometry) or surface.frame is not None:
        return None
    return surface if surface.x_axis.even and surface.y_axis.even else None


def cells_of(surface: Geometry) -> Cells | None:
    """Those of a regular grid, or of a mesh that would be one but for a few nudged vertices."""
    if grid := regular_grid(surface):
        splits = grid.diagonal
        if not isinstance(splits, str):
            splits = "nw-se" if splits.mean() > 0.5 else "sw-ne"
        return Cells(np.array(grid.spacing), splits)
    if not isinstance(surface, MeshGeometry):
        return None
    corners = _some_corners(surface)
    boxes = np.ptp(corners, axis=1)
    size = np.median(boxes, axis=1)
    fills_box = _doubled_areas(corners) > (1 - _ALIKE) * boxes.prod(0)
    is_half_a_cell = fills_box & (abs(boxes.T - size) <= _ALIKE * size).all(1)
    if is_half_a_cell.mean() < _LEAST_IN_LATTICE:
        return None
    cell_count = np.round(np.ptp(surface.bounds[:, :2], axis=0) / size).prod()
    if not cell_count / 2 <= surface.triangle_count <= 2 * cell_count:  # scraps, or layers
        return None
    x, y = corners - corners.mean(1, keepdims=True)
    leans_east = (x * y).sum(0) > 0
    return Cells(size, "sw-ne" if leans_east.mean() >= 0.5 else "nw-se")


def typical_triangle_side(surface: Geometry) -> float:
    """By the median, as a level often stands on a few huge triangles."""
    doubled_areas = _doubled_areas(_some_corners(surface))
    level = doubled_areas[doubled_areas > 0]
    return math.sqrt(np.median(level)) if len(level) else 1.0


def _some_corners(surface: Geometry) -> Floats:
    """[x or y, corner, triangle]."""
    some = np.arange(0, surface.triangle_count, 1 + surface.triangle_count // _SAMPLED_TRIANGLES)
    return surface.reported_corners(some)[:2]


def _doubled_areas(corners: Floats) -> Floats:
    x, y = corners[:, 1:] - corners[:, :1]
    return abs(x[0] * y[1] - x[1] * y[0])
