"""A terrain as it was before grading, as vertices that can move. It is in metres."""

from typing import NamedTuple

import bpy
import numpy as np

from ....core import TerrainSnapError
from ....core.numeric.arrays import Flags, Floats
from ....core.shaping.grade.movable_ground import MovableGround
from ....core.shaping.grade.structures import are_structures
from ....core.surfaces.assembly import PlacedMesh, geometry_for, joined
from ...settings.rules import Rulebook
from ...write.modifier.stack import bypassed
from ..evaluation import evaluated
from ..meshes import MeshArrays, MeshReader
from ..metric import metric_matrix, transformed
from .surface import refuse_unreadable


class Tile(NamedTuple):
    obj: bpy.types.Object
    mesh: PlacedMesh
    rows: slice  # of the ground's vertices

    @property
    def upward(self) -> Floats:
        """The step in its own space that is one metre up in the world."""
        return np.linalg.inv(self.mesh.matrix[:3, :3])[:, 2]

    def to_own_space(self, points: Floats) -> Floats:
        return transformed(np.linalg.inv(self.mesh.matrix), points)


def not_ignored(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    rulebook = Rulebook()
    return [obj for obj in objects if not rulebook.ignores(obj)]


def read_ungraded(terrain: list[bpy.types.Object]) -> tuple[MovableGround, list[Tile]]:
    """Only the land counts: not what is built on it, nor instances, which cannot be reshaped."""
    terrain = not_ignored(terrain)
    refuse_unreadable(terrain)
    objects = sorted((obj for obj in terrain if obj.type == "MESH"), key=lambda obj: obj.name_full)
    for obj in objects:
        if obj.mode == "SCULPT":  # a stroke changes the mesh without having it evaluated again
            obj.update_tag(refresh={"DATA"})
    reader = MeshReader()
    with evaluated(objects), bypassed(objects):
        graph = bpy.context.evaluated_depsgraph_get()
        meshes = {obj: reader.read(obj.evaluated_get(graph)) for obj in objects}
        found = [(obj, mesh) for obj, mesh in meshes.items() if mesh and len(mesh.face_starts)]
        placed = [_placed(obj, mesh) for obj, mesh in found]
    if not found:
        raise TerrainSnapError(
            "The terrain has no faces of its own to grade; choose a mesh, or realize its instances."
        )
    land = np.flatnonzero(~are_structures(placed)).tolist()
    found = [found[row] for row in land]
    placed = [placed[row] for row in land]
    geometry, order = geometry_for(placed)
    tiles = []
    start = 0
    for row in order:
        stop = start + len(placed[row].vertices)
        tiles.append(Tile(found[row][0], placed[row], slice(start, stop)))
        start = stop
    quads = np.concatenate([_starts_quad(found[row][1]) for row in order])
    return MovableGround(geometry, *joined([tile.mesh for tile in tiles]), quads), tiles


def _placed(obj: bpy.types.Object, mesh: MeshArrays) -> PlacedMesh:
    matrix = metric_matrix(obj.matrix_world)
    is_finite = np.isfinite(mesh.vertices).all() and np.isfinite(matrix).all()
    if not (is_finite and np.linalg.det(matrix)):
        raise TerrainSnapError(
            f'The terrain "{obj.name}" has a scale of zero, or a vertex or a transform that is '
            "not a number; check its scale, modifiers and drivers."
        )
    return PlacedMesh(mesh.vertices, mesh.triangles, matrix)


def _starts_quad(mesh: MeshArrays) -> Flags:
    """A face of n corners has n - 2 triangles, and they follow the faces' order."""
    sizes = np.diff(mesh.face_starts, append=len(mesh.corner_vertices))
    quads = np.flatnonzero(sizes == 4)
    flags = np.zeros(len(mesh.triangles), bool)
    flags[mesh.face_starts[quads] - 2 * quads] = True
    return flags
