"""A height table as a mesh object."""

from collections.abc import Mapping
from typing import TypeVar

import bpy
import numpy as np

from ....core import Grid, TerrainSnapError
from ....core.numeric.arrays import Floats, Ints
from ....core.tables.read.fitting import in_level
from ....core.tables.read.hints import TO_ORIGIN
from ....core.tables.read.naming import called
from ....core.tables.read.reading import Paths, Reading
from ....core.tables.read.table import Table
from ...read.evaluation import update
from ...read.meshes import new_mesh
from ...settings.map_frames import frames_among, write_frame
from ...settings.panel import metres_per_unit

MOST_IMPORTED_SAMPLES = 8193**2

Given = TypeVar("Given")


def resolved(path: Given) -> Given | str:
    """A path that starts with // is beside the .blend file."""
    return bpy.path.abspath(path) if isinstance(path, str) else path


def import_table(path: Paths, hints: Mapping[str, object]) -> tuple[bpy.types.Object, list[str]]:
    """The new object, and what had to be assumed."""
    others = dict(hints)
    to_origin = TO_ORIGIN.checked(others.pop(TO_ORIGIN.name, None))
    table = placed_in_scene(open_tables(path, others).table(), to_origin)
    return add_terrain(table), table.notes


def open_tables(path: Paths, hints: Mapping[str, object]) -> Reading:
    """Refuses what is too large for a mesh before it is read."""
    paths = list(map(resolved, path)) if isinstance(path, list | tuple) else resolved(path)
    reading = Reading(paths, hints)
    columns, rows = reading.size
    if columns * rows > MOST_IMPORTED_SAMPLES:
        raise TerrainSnapError(
            f'"{reading.name}" has {columns} × {rows} samples and a mesh may have as many as '
            f"8193 × 8193; give {called('crop')} or {called('step')}."
        )
    return reading


def placed_in_scene(table: Table, to_origin: bool | None) -> Table:
    """In the scene's units, and lined up with its earlier imports from the same map."""
    scene = bpy.context.scene
    return in_level(table, to_origin, frames_among(scene.objects), 1 / typed_unit_scale(scene))


def typed_unit_scale(scene: bpy.types.Scene) -> float:
    """The metres in a unit, without the rounding of the float32 that holds it."""
    return float(f"{metres_per_unit(scene):.7g}")


def add_terrain(table: Table) -> bpy.types.Object:
    location = _location(table)
    vertices, triangles = _geometry(table, location)
    if not len(triangles):
        raise TerrainSnapError(
            f'"{table.name}" has no three neighbouring samples that are not holes; '
            f"check {called('no_data')}."
        )
    name = table.name.encode(errors="replace").decode()
    mesh = new_mesh(name, vertices, triangles)
    _add_uv_map(mesh, vertices, triangles, table.bounds[:, :2] - location[:2])
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location.tolist()
    if table.provenance.frame:
        write_frame(obj, table.provenance.frame)
    collection = bpy.context.collection
    if collection is None or not collection.is_editable or collection.override_library:
        collection = bpy.context.scene.collection
    collection.objects.link(obj)
    update()
    return obj


def _location(grid: Grid) -> Floats:
    """Vertices are float32, so they are kept small: far tables get their origin in the middle."""
    low, high = grid.bounds
    middle = np.rint((low + high) / 2) * (abs(low + high) / 2 > high - low)
    return middle.astype(np.float32).astype(np.float64)


def _geometry(grid: Grid, location: Floats) -> tuple[Floats, Ints]:
    """Vertices (n, 3) and triangles (m, 3). Blender would choose a quad's diagonal for itself."""
    vertices = np.empty((*grid.heights.shape, 3), np.float32)
    vertices[..., 0] = grid.xs - location[0]
    vertices[..., 1] = (grid.ys - location[1])[:, None]
    vertices[..., 2] = grid.heights - location[2]
    index = np.arange(grid.heights.size, dtype=np.int32).reshape(grid.heights.shape)
    sw = index[:-1, :-1]
    se = index[:-1, 1:]
    nw = index[1:, :-1]
    ne = index[1:, 1:]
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


def _add_uv_map(mesh: bpy.types.Mesh, vertices: Floats, triangles: Ints, area: Floats) -> None:
    """From 0 to 1 across `area`, which is [south-west or north-east, x or y], with north up."""
    south_west, north_east = area.astype(np.float32)
    of_vertices = (vertices[:, :2] - south_west) / (north_east - south_west)
    uv_map = mesh.uv_layers.new(name="UVMap", do_init=False)
    uv_map.uv.foreach_set("vector", of_vertices.take(triangles.ravel(), axis=0).ravel())
