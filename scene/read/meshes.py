"""Bulk reads and writes of Blender data. The dtypes matter: any other takes a slow path."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.numeric.chunks import even_slices, in_parallel

_SAMPLED_VERTICES = 4096  # to find the meshes that may be equal
_MANY = 100
_BULK_SPEEDUP = 30


def read_array(
    collection: bpy.types.bpy_prop_collection, name: str, dtype: type, width: int = 1
) -> NDArray:
    values: NDArray = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


@dataclass(frozen=True, eq=False)
class MeshArrays:
    """An evaluated mesh in its own space, with the triangles that Blender draws."""

    vertices: Floats
    corner_vertices: Ints
    face_starts: Ints
    triangles: Ints  # a mesh with no faces has its edges, or its points, as flat triangles

    def face_of(self, triangle: int) -> int:
        """A face of n corners has n - 2 triangles, and they follow the faces' order."""
        faces = range(len(self.face_starts))
        return bisect_right(faces, triangle, key=lambda face: self.face_starts[face] - 2 * face) - 1


class MeshReader:
    """Reads each evaluated mesh once. Equal meshes, also among `known`, become one object."""

    def __init__(self, known: tuple[MeshArrays, ...] = ()) -> None:
        self._by_address: dict[int, MeshArrays | None] = {}
        self._by_sample: dict[bytes, list[MeshArrays]] = {}
        for mesh in known:
            self._lookalikes(mesh.vertices).append(mesh)

    def _lookalikes(self, vertices: Floats) -> list[MeshArrays]:
        return self._by_sample.setdefault(
            vertices[:: 1 + len(vertices) // _SAMPLED_VERTICES].tobytes(), []
        )

    def read(self, evaluated: Object) -> MeshArrays | None:
        """The mesh of an evaluated object, or None if it has no vertices."""
        mesh = cast(Mesh, evaluated.data)
        address = mesh.as_pointer()
        if address in self._by_address:
            return self._by_address[address]
        editing = mesh.is_editmode or evaluated.original.mode == "EDIT"
        try:
            if editing:  # then the mesh has no arrays to read
                mesh = evaluated.to_mesh()
            self._by_address[address] = self.read_mesh(mesh) if mesh and mesh.vertices else None
        finally:
            if editing:
                evaluated.to_mesh_clear()
        return self._by_address[address]

    def read_wire(self, evaluated: Object) -> MeshArrays | None:
        """The edges of a curve that has no thickness, and so no mesh of its own."""
        try:
            mesh = evaluated.to_mesh()
            return self.read_mesh(mesh) if mesh and mesh.vertices else None
        finally:
            evaluated.to_mesh_clear()

    def read_mesh(self, mesh: Mesh) -> MeshArrays:
        vertices = read_array(mesh.attributes["position"].data, "vector", np.float32, 3)
        if not mesh.polygons:
            edges = read_array(mesh.edges, "vertices", np.int32, 2)
            ends = edges if len(edges) else np.arange(len(vertices)).repeat(2).reshape(-1, 2)
            return MeshArrays(vertices, np.empty(0, int), np.empty(0, int), ends[:, [0, 1, 1]])
        corners = read_array(mesh.attributes[".corner_vert"].data, "value", np.int32)
        starts = read_array(mesh.polygons, "loop_start", np.uint32).view(np.int32)
        lookalikes = self._lookalikes(vertices)
        for other in lookalikes:
            if (
                np.array_equal(other.vertices, vertices)
                and np.array_equal(other.corner_vertices, corners)
                and np.array_equal(other.face_starts, starts)
            ):
                return other
        triangles = read_array(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)

        def look_up(piece: slice) -> None:
            triangles[piece] = corners.take(triangles[piece])

        in_parallel(look_up, even_slices(len(triangles)))
        lookalikes.append(MeshArrays(vertices, corners, starts, triangles))
        return lookalikes[-1]


def new_mesh(name: str, vertices: Floats, faces: Ints) -> bpy.types.Mesh:
    """A mesh from vertices (n, 3) and faces (m, k) that all have k corners."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    mesh.attributes["position"].data.foreach_set("vector", np.ravel(vertices).astype(np.float32))
    mesh.attributes[".corner_vert"].data.foreach_set("value", faces.ravel().astype(np.int32))
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], np.uint32))
    mesh.update(calc_edges=True)
    return mesh


class ObjectFields:
    """Reads a property of many objects at once."""

    def __init__(self, objects: list[Object]) -> None:
        self._objects = objects
        self._rows: Ints | None = None
        # One read of every object in the file beats a loop over all but a few of them.
        if len(objects) >= _MANY and len(objects) * _BULK_SPEEDUP >= len(bpy.data.objects):
            identities = read_array(bpy.data.objects, "session_uid", np.int32)
            order = np.argsort(identities)
            wanted = [obj.session_uid for obj in objects]
            self._rows = order[np.searchsorted(identities[order], wanted)]

    def vectors(self, name: str) -> Floats:
        if self._rows is None:
            return np.array([getattr(obj, name) for obj in self._objects], float).reshape(-1, 3)
        return read_array(bpy.data.objects, name, np.float32, 3)[self._rows].astype(float)

    def bound_boxes(self) -> Floats:
        """(n, 2, 3): the least and the greatest corner, in each one's own space."""
        if self._rows is None:
            corners = np.array([obj.bound_box for obj in self._objects], float)
        else:
            corners = read_array(bpy.data.objects, "bound_box", np.float32, 24)[self._rows]
        return corners.reshape(-1, 8, 3)[:, [0, 6]].astype(float)

    def flags(self, name: str, width: int) -> Flags:
        """Whether any of the `width` switches of a property is on."""
        if self._rows is None:
            values = np.array([getattr(obj, name) for obj in self._objects], bool)
            return values.reshape(-1, width).sum(1) > 0
        return (
            read_array(bpy.data.objects, name, bool, width).reshape(-1, width)[self._rows].sum(1)
            > 0
        )

    def world_matrices(self) -> Floats:
        if self._rows is None:
            return np.array([obj.matrix_world for obj in self._objects], float).reshape(-1, 4, 4)
        columns_first = read_array(bpy.data.objects, "matrix_world", np.float32, 16)[self._rows]
        return columns_first.reshape(-1, 4, 4).transpose(0, 2, 1).astype(float, order="C")
