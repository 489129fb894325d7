"""A height table as a mesh object."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...core import Grid, TerrainSnapError, read_table
from ...core.numeric.arrays import Floats, Ints
from ..read.evaluation import update
from ..read.meshes import new_mesh

MOST_IMPORTED_SAMPLES = 8193**2


def resolved(path: Any) -> Any:
    """A path that starts with // is beside the .blend file."""
    return bpy.path.abspath(path) if isinstance(path, str) else path


def import_table(path: Any, hints: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """The new object, and what had to be assumed."""
    table = read_table(resolved(path), **hints)
    rows, columns = table.heights.shape
    if rows * columns > MOST_IMPORTED_SAMPLES:
        raise TerrainSnapError(
            f'"{table.name}" has {columns} × {rows} samples and a mesh may have as many as '
            "8193 × 8193; cut it into tiles."
        )
    location = _location(table)
    vertices, triangles = _geometry(table, location)
    if not len(triangles):
        raise TerrainSnapError(
            f'"{table.name}" has no three neighbouring samples that are not holes; check no_data.'
        )
    name = table.name.encode(errors="replace").decode()
    obj = bpy.data.objects.new(name, new_mesh(name, vertices, triangles))
    obj.location = location.tolist()
    context: Any = bpy.context
    collection = context.collection
    if collection is None or not collection.is_editable or collection.override_library:
        collection = context.scene.collection
    collection.objects.link(obj)
    update()
    return obj, table.notes


def _location(grid: Grid) -> Floats:
    """Vertices are float32, so they are kept small: far tables get their origin in the middle."""
    low, high = grid.bounds
    middle = np.rint((low + high) / 2) * (abs(low + high) / 2 > high - low)
    return middle.astype(np.float32).astype(np.float64)


def _geometry(grid: Grid, location: Floats) -> tuple[Floats, Ints]:
    """Triangles, since Blender would choose a quad's diagonal for itself."""
    vertices = np.empty((*grid.heights.shape, 3), np.float32)
    vertices[..., 0] = grid.xs - location[0]
    vertices[..., 1] = (grid.ys - location[1])[:, None]
    vertices[..., 2] = grid.heights - location[2]
    index = np.arange(grid.heights.size, dtype=np.int32).reshape(grid.heights.shape)
    sw, se, nw, ne = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    corners = (sw, se, ne, sw, ne, nw) if grid.diagonal == "sw-ne" else (sw, se, nw, se, ne, nw)
    points = vertices.reshape(-1, 3)
    triangles: Ints = np.stack(corners, -1).reshape(-1, 3)
    holes = np.isnan(points[:, 2])
    if not holes.any():
        return points, triangles
    triangles = triangles[~holes[triangles].any(1)]
    used = np.zeros(len(points), bool)
    used[triangles] = True
    return points[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]
