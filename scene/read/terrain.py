"""Terrain objects as one surface, rebuilt only when their content differs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...core import Surface, TerrainSnapError
from ...core.numeric.arrays import Floats, Ints
from ...core.surfaces.assembly import PlacedMesh, geometry_for, public_face
from ...core.surfaces.geometry import Geometry
from ...core.surfaces.grid_geometry import GridGeometry
from .evaluation import evaluated, shown_meshes
from .meshes import MeshArrays, MeshReader, ObjectFields
from .objects import Objects, as_objects

MOST_TRIANGLES = 150_000_000  # an 8193 × 8193 grid has 134 million
_KEPT_TERRAINS = 2


class Source(NamedTuple):
    """Where a triangle of the surface is in the scene."""

    object_name: str
    face: int
    triangle: int  # in the evaluated mesh's loop_triangles


@dataclass(frozen=True, eq=False)
class Terrain:
    """A snapshot with no reference to Blender data, so it is safe to hold across an undo."""

    geometry: Geometry
    names: tuple[str, ...]  # of the object that each mesh came from
    meshes: tuple[MeshArrays, ...]
    matrices: Floats
    order: list[int]  # of the meshes, in the surface's triangle numbers
    first_triangles: Ints

    @cached_property
    def surface(self) -> Surface:
        return public_face(self.geometry)

    def source(self, triangle: int) -> Source:
        place = int(np.searchsorted(self.first_triangles, triangle, side="right")) - 1
        own, part = int(triangle - self.first_triangles[place]), self.order[place]
        return Source(self.names[part], self.meshes[part].face_of(own), own)

    def describe(self, metres_per_unit: float = 1.0) -> str:
        if not isinstance(self.geometry, GridGeometry):
            return f"Mesh, {self.geometry.triangle_count:,} triangles"
        rows, columns = self.geometry.samples.shape
        sides = dict.fromkeys(f"{side * metres_per_unit:.4g}" for side in self.geometry.spacing)
        even = self.geometry.x_axis.even and self.geometry.y_axis.even
        return f"Grid {columns} × {rows}, {' × '.join(sides) + ' m' if even else 'uneven'} cells"


_cache: dict[tuple[int, ...], Terrain] = {}


def forget_terrains() -> None:
    _cache.clear()


def read_terrain(terrain: Objects) -> Terrain:
    """The terrain as it is now; the very same `Terrain` as last time if nothing differs.

    Handlers miss frame changes and loads, and undo keeps identities, so content is compared.
    """
    objects = as_objects(terrain, "terrain")
    _refuse_unreadable(objects)
    for obj in objects:
        if obj.mode == "SCULPT":  # a stroke changes the mesh without having it evaluated again
            obj.update_tag(refresh={"DATA"})
    key = tuple(obj.session_uid for obj in objects)
    last = _cache.pop(key, None)
    with evaluated(objects):
        pieces = shown_meshes(objects, MeshReader(tuple(set(last.meshes)) if last else ()))
        own_matrices = ObjectFields(objects).world_matrices()
    found = [
        (obj.name, piece.mesh, own if piece.matrix is None else piece.matrix)
        for obj, own, some in zip(objects, own_matrices, pieces, strict=True)
        for piece in some
        if len(piece.mesh.face_starts) and not piece.is_particle
    ]
    if not found:
        which = f'The terrain "{objects[0].name}"' if len(objects) == 1 else "The terrain"
        raise TerrainSnapError(f"{which} has no faces; choose a mesh, or a collection of meshes.")
    names, meshes, placed = zip(*found, strict=True)
    matrices = np.array(placed)
    if not (
        last
        and (last.names, last.meshes) == (names, meshes)
        and np.array_equal(last.matrices, matrices)
    ):
        last = None  # lets the old surface go before the new one is built
        last = _build(names, meshes, matrices)
    _cache[key] = last
    while len(_cache) > _KEPT_TERRAINS:
        del _cache[next(iter(_cache))]
    return last


def _refuse_unreadable(objects: Sequence[Any]) -> None:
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
    counts = np.array([len(mesh.triangles) for mesh in meshes])
    if counts.sum() > MOST_TRIANGLES:
        raise TerrainSnapError(
            f"The terrain has {counts.sum():,} triangles and the limit is {MOST_TRIANGLES:,}; "
            "leave out scattered instances, or take fewer tiles at a time."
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
    return Terrain(
        geometry, names, meshes, matrices, order, np.cumsum(counts[order]) - counts[order]
    )
