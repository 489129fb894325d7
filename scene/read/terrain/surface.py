"""Terrain objects as one surface, rebuilt only when their content differs."""

import zlib
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core import Surface, TerrainSnapError
from ....core.numeric.arrays import Floats, Ints
from ....core.report import some_names
from ....core.surfaces.assembly import PlacedMesh, geometry_for, public_face
from ....core.surfaces.geometry import Geometry
from ....core.surfaces.grid_geometry import GridGeometry
from ....core.surfaces.mesh_geometry import MeshGeometry
from ...settings.rules import Rulebook
from ..evaluation import evaluated, shown_meshes
from ..meshes import MeshArrays, MeshReader, ObjectFields
from ..objects import Objects, as_terrain
from .scatter import scatter_choice, scatter_count

MOST_TRIANGLES = 150_000_000  # an 8193 × 8193 grid has 134 million
_KEPT_TERRAINS = 2


class Source(NamedTuple):
    """Where a triangle of the surface is in the scene."""

    object_name: str
    face: int
    triangle: int  # in the evaluated mesh's loop_triangles


class Scatter(NamedTuple):
    object_name: str
    instances: int
    choice: str | None  # as the rule's `scatter`


@dataclass(frozen=True, eq=False)
class Terrain:
    """A snapshot with no reference to Blender data, so it is safe to hold across an undo."""

    geometry: Geometry
    names: tuple[str, ...]  # of the object that each mesh came from
    meshes: tuple[MeshArrays, ...]
    matrices: Floats
    order: list[int]  # of the meshes, in the surface's triangle numbers
    first_triangles: Ints
    scatters: list[Scatter] = field(default_factory=list)

    @cached_property
    def surface(self) -> Surface:
        return public_face(self.geometry)

    @cached_property
    def checksum(self) -> int:
        """The same in every session, for the same ground."""
        total = zlib.crc32(self.matrices.tobytes())
        for mesh in dict.fromkeys(self.meshes):
            total = zlib.crc32(mesh.triangles.data, zlib.crc32(mesh.vertices.data, total))
        return total

    @property
    def warnings(self) -> list[str]:
        """For every report that is made on it."""
        unsettled = [each for each in self.scatters if each.choice is None]
        if not unsettled:
            return []
        count = sum(each.instances for each in unsettled)
        names = some_names([each.object_name for each in unsettled])
        return [
            f"The scatter on {names} ({count:,} instances) counts as ground; set the terrain's "
            'scatter to "ignore" to leave it out, or to "ground" to keep it.'
        ]

    def source(self, triangle: int) -> Source:
        place = int(np.searchsorted(self.first_triangles, triangle, side="right")) - 1
        own = int(triangle - self.first_triangles[place])
        mesh = self.order[place]
        return Source(self.names[mesh], self.meshes[mesh].face_of(own), own)

    def describe(self, metres_per_unit: float = 1.0) -> str:
        grid = self.geometry
        if not isinstance(grid, GridGeometry):
            return f"Mesh, {grid.triangle_count:,} triangles"
        rows, columns = grid.samples.shape
        sides = dict.fromkeys(f"{side * metres_per_unit:.4g}" for side in grid.spacing)
        even = grid.x_axis.even and grid.y_axis.even
        return f"Grid {columns} × {rows}, {' × '.join(sides) + ' m' if even else 'uneven'} cells"


_cache: dict[tuple[int, ...], Terrain] = {}


def forget_terrains() -> None:
    _cache.clear()


def read_terrain(terrain: Objects, scatter_as_props: Container[Object] = ()) -> Terrain:
    """As `read_ground`, for a terrain that was named, and so must have faces."""
    objects = as_terrain(terrain)
    found = read_ground(objects, scatter_as_props)
    if not found.meshes:
        which = f'The terrain "{objects[0].name}"' if len(objects) == 1 else "The terrain"
        raise TerrainSnapError(
            f"{which} has no faces, or is ignored; choose a mesh, or a collection of meshes."
        )
    return found


def read_ground(objects: list[Object], scatter_as_props: Container[Object] = ()) -> Terrain:
    """The objects as they are now; the very same `Terrain` as last time if nothing differs.

    Handlers miss frame changes and loads, and undo keeps identities, so content is compared.
    Scatter that is being seated or checked is no ground, whatever its rule says.
    """
    rulebook = Rulebook()
    objects = [obj for obj in objects if not rulebook.ignores(obj)]
    refuse_unreadable(objects)
    for obj in objects:
        if obj.mode == "SCULPT":  # a stroke changes the mesh without having it evaluated again
            obj.update_tag(refresh={"DATA"})
    key = tuple(obj.session_uid for obj in objects)
    last = _cache.pop(key, None)
    with evaluated(objects):
        scatters = {
            obj: Scatter(
                obj.name,
                count,
                "ignore" if obj in scatter_as_props else scatter_choice(obj, rulebook),
            )
            for obj in objects
            if (count := scatter_count(obj))
        }
        bare = {obj for obj, scatter in scatters.items() if scatter.choice == "ignore"}
        shown = shown_meshes(objects, MeshReader(tuple(set(last.meshes)) if last else ()), bare)
        own_matrices = ObjectFields(objects).world_matrices()
    found = [
        (obj.name, each.mesh, own if each.matrix is None else each.matrix)
        for obj, own, some in zip(objects, own_matrices, shown, strict=True)
        for each in some
        if len(each.mesh.face_starts) and not each.is_particle
    ]
    names = tuple(name for name, _, _ in found)
    meshes = tuple(mesh for _, mesh, _ in found)
    matrices = np.array([matrix for _, _, matrix in found])
    if not (
        last
        and (last.names, last.meshes) == (names, meshes)
        and np.array_equal(last.matrices, matrices)
    ):
        last = None  # lets the old surface go before the new one is built
        last = _build(names, meshes, matrices)
    if last.scatters != list(scatters.values()):
        last = replace(last, scatters=list(scatters.values()))
    _cache[key] = last
    while len(_cache) > _KEPT_TERRAINS:
        del _cache[next(iter(_cache))]
    return last


def refuse_unreadable(objects: Sequence[Object]) -> None:
    for obj in objects:
        if obj.mode == "SCULPT" and (
            obj.use_dynamic_topology_sculpting
            or any(each.type == "MULTIRES" and each.show_viewport for each in obj.modifiers)
        ):
            raise TerrainSnapError(
                f'Blender does not hand over the Multires or Dyntopo shape of "{obj.name}" '
                "while it is being sculpted; leave Sculpt Mode first."
            )


def _build(names: tuple[str, ...], meshes: tuple[MeshArrays, ...], matrices: Floats) -> Terrain:
    counts = np.array([len(mesh.triangles) for mesh in meshes], np.int64)
    if not meshes:
        nothing = MeshGeometry(np.empty((0, 3)), np.empty((0, 3), np.intp))
        return Terrain(nothing, names, meshes, matrices, [], counts)
    if counts.sum() > MOST_TRIANGLES:
        raise TerrainSnapError(
            f"The terrain has {counts.sum():,} triangles and the limit is {MOST_TRIANGLES:,}; "
            'set its scatter to "ignore", or take fewer tiles at a time.'
        )
    broken = {mesh for mesh in set(meshes) if not np.isfinite(mesh.vertices).all()}
    for name, mesh, finite in zip(names, meshes, np.isfinite(matrices), strict=True):
        if mesh in broken or not finite.all():
            raise TerrainSnapError(
                f'The terrain "{name}" has a vertex or a transform that is not a number; '
                "check its modifiers and drivers."
            )
    geometry, order = geometry_for(
        [
            PlacedMesh(mesh.vertices, mesh.triangles, matrix)
            for mesh, matrix in zip(meshes, matrices, strict=True)
        ]
    )
    first_triangles = np.cumsum(counts[order]) - counts[order]
    return Terrain(geometry, names, meshes, matrices, order, first_triangles)
