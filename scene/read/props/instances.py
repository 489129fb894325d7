"""An object's top-level node instances, in the order in which Geometry Nodes number them."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.numeric.arrays import Floats, Ints
from ...write.modifier.nodes import Graph, Outputs, Socket
from ..attributes import read_attribute, read_matrices
from ..evaluation import ShownMesh
from ..meshes import MeshReader
from ..node_views import node_view
from .hierarchy import rendered_objects

_TRANSFORM = "terrain_snap_transform"
UNUSED_LEVEL = 2**31 - 1  # in a `persistent_id`

GeometrySet = Any  # Blender has no such type before 4.5
Reference = Any  # what an instance shows: a collection, an object, a `GeometrySet` or None


class Instances(NamedTuple):
    matrices: Floats  # (n, 4, 4), in the object's own space
    kinds: Ints  # (n,): which entry of `pieces` each one shows
    pieces: list[
        list[ShownMesh]
    ]  # for each kind, maybe none; each matrix is relative to the instance


def has_geometry_sets() -> bool:
    """Blender 4.2 does not hand over instances as arrays."""
    return hasattr(bpy.types, "GeometrySet")


def read_instances(obj: bpy.types.Object, reader: MeshReader) -> Instances:
    """Particles and an object's instanced children are not among them. Call it in `evaluated`."""
    if has_geometry_sets():
        return _instances_in(geometry_of(obj), reader)
    with instance_probe(obj) as probe:
        matrices = probed_matrices(probe)
        return Instances(matrices, *_probed_kinds(probe, matrices, reader))


def read_instance_matrices(obj: bpy.types.Object) -> Floats:
    """Only the matrices of `read_instances`, which is quick in every release."""
    if has_geometry_sets():
        return placings(geometry_of(obj))[0]
    with instance_probe(obj) as probe:
        return probed_matrices(probe)


def geometry_of(obj: bpy.types.Object) -> GeometrySet:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).evaluated_geometry()


def placings(geometry: GeometrySet) -> tuple[Floats, Ints]:
    cloud = geometry.instances_pointcloud()
    if cloud is None or not len(cloud.points):
        return np.empty((0, 4, 4)), np.empty(0, np.intp)
    kinds = read_attribute(cloud.attributes[".reference_index"]).astype(np.intp)
    return read_matrices(cloud.attributes["instance_transform"]), kinds


def _instances_in(geometry: GeometrySet, reader: MeshReader) -> Instances:
    matrices, kinds = placings(geometry)
    references = geometry.instance_references() if len(kinds) else []
    return Instances(matrices, kinds, [pieces_of(each, reader) for each in references])


def pieces_of(shown: Reference, reader: MeshReader) -> list[ShownMesh]:
    """The meshes of what an instance refers to."""
    if isinstance(shown, bpy.types.Collection):
        return _collection_pieces(shown.original, reader)
    if isinstance(shown, bpy.types.Object):
        return _object_pieces(shown.original, reader)
    if shown is None:
        return []
    mesh = shown.mesh
    pieces = [ShownMesh(reader.read_mesh(mesh), np.eye(4))] if mesh and mesh.vertices else []
    return pieces + _nested_pieces(shown, reader)


def _nested_pieces(geometry: GeometrySet, reader: MeshReader) -> list[ShownMesh]:
    nested = _instances_in(geometry, reader)
    pieces = []
    for matrix, kind in zip(nested.matrices, nested.kinds, strict=True):
        pieces += _placed(nested.pieces[kind], matrix)
    return pieces


def _object_pieces(obj: bpy.types.Object, reader: MeshReader) -> list[ShownMesh]:
    if obj.instance_type == "COLLECTION" and obj.instance_collection:
        return _collection_pieces(obj.instance_collection, reader)
    has_geometry = obj.type in {"MESH", "CURVE", "SURFACE", "FONT", "CURVES", "POINTCLOUD"}
    if obj.type == "MESH":  # through the object, which may have materials of its own
        mesh = reader.read(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        own = [ShownMesh(mesh, np.eye(4))] if mesh else []
        return own + _nested_pieces(geometry_of(obj), reader)
    return pieces_of(geometry_of(obj), reader) if has_geometry else []


def _collection_pieces(collection: bpy.types.Collection, reader: MeshReader) -> list[ShownMesh]:
    graph = bpy.context.evaluated_depsgraph_get()
    rendered = rendered_objects(collection)
    pieces = []
    for obj in _enabled_objects(collection):
        matrix = np.array(obj.evaluated_get(graph).matrix_world, float)
        matrix[:3, 3] -= collection.instance_offset
        own = _placed(_object_pieces(obj, reader), matrix)
        pieces += own if obj in rendered else [each._replace(is_helper=True) for each in own]
    return pieces


def _enabled_objects(collection: bpy.types.Collection) -> list[bpy.types.Object]:
    found = [obj for obj in collection.objects if not obj.hide_viewport]
    for child in collection.children:
        if not child.hide_viewport:
            found += _enabled_objects(child)
    return list(dict.fromkeys(found))


def _placed(pieces: list[ShownMesh], matrix: Floats) -> list[ShownMesh]:
    return [each._replace(matrix=matrix @ np.asarray(each.matrix)) for each in pieces]


def instance_probe(obj: bpy.types.Object) -> AbstractContextManager[bpy.types.Object]:
    """A passing object with a vertex for each instance, and the instances, numbered and unmoved."""

    def show(graph: Graph, parts: Outputs) -> Socket:
        transform = graph.node("GeometryNodeInstanceTransform")[0]
        marked = graph.store(parts["Instances"], _TRANSFORM, transform, "FLOAT4X4", "INSTANCE")
        points = graph.node("GeometryNodeInstancesToPoints", {0: marked})[0]
        vertices = graph.node("GeometryNodePointsToVertices", {0: points})[0]
        # Without a fresh copy, Blender 4.2 goes on reporting the IDs that it has cached.
        copy = graph.node(
            "GeometryNodeDuplicateElements", {0: parts["Instances"]}, domain="INSTANCE"
        )
        numbered = graph.node("GeometryNodeSetID", {0: copy[0], "ID": graph.index()})[0]
        identity = graph.node("FunctionNodeCombineTransform")[0]
        unmoved = graph.node(
            "GeometryNodeSetInstanceTransform", {0: numbered, "Transform": identity}
        )
        return graph.join(vertices, unmoved[0])

    return node_view(obj, show)


def probed_matrices(probe: bpy.types.Object) -> Floats:
    mesh = probe.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return read_matrices(mesh.attributes[_TRANSFORM]) if mesh.vertices else np.empty((0, 4, 4))


def _probed_kinds(
    probe: bpy.types.Object, matrices: Floats, reader: MeshReader
) -> tuple[Ints, list[list[ShownMesh]]]:
    shown: list[list[ShownMesh]] = [[] for _ in matrices]
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        is_ours = instance.is_instance and instance.parent.original == probe
        if is_ours and instance.object.type == "MESH" and (mesh := reader.read(instance.object)):
            outermost = [level for level in instance.persistent_id if level != UNUSED_LEVEL][-1]
            is_helper = instance.instance_object.original.hide_render
            shown[outermost].append(
                ShownMesh(mesh, np.array(instance.matrix_world), False, is_helper)
            )
    numbers: dict[object, int] = {}
    kinds = np.empty(len(matrices), np.intp)
    pieces: list[list[ShownMesh]] = []
    for row, own in enumerate(shown):
        layout = tuple((each.mesh, np.asarray(each.matrix).tobytes()) for each in own)
        kinds[row] = numbers.setdefault(layout, len(numbers))
        if kinds[row] == len(pieces):
            pieces.append(own)
    return kinds, pieces
