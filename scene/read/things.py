"""Things that are draped or graded to: an object's own geometry, with all that it carries."""

import zlib
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...core.numeric.arrays import Floats, Ints
from ...core.shaping.drape.faces import Faces
from ...core.shaping.sheets import Sheet
from ..write.modifier.nodes import TILT, Graph, Outputs, Socket
from ..write.modifier.stack import bypassed, has_other_modifiers
from .attributes import LAYOUTS, evaluated_mesh, read_attribute
from .meshes import read_array
from .metric import metric_matrix, transformed
from .node_views import node_views
from .props.instances import read_instance_matrices
from .terrain.scatter import has_nodes

CURVE_TYPES = {"CURVE", "CURVES"}
_WITH_GEOMETRY = {*CURVE_TYPES, "MESH", "FONT", "SURFACE"}
# Normals were made for the old shape, so Blender is left to work out new ones.
_NOT_CARRIED = {"position", "custom_normal"}
_FLATTENED = 1e-30  # a determinant


class Attribute(NamedTuple):
    name: str
    kind: str
    domain: str
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Thing:
    obj: bpy.types.Object
    matrix: Floats  # (4, 4), to the world in metres
    own_vertices: Floats  # (n, 3), in its own space
    edges: Ints  # (m, 2)
    faces: Faces
    instances: Floats  # (k, 4, 4), in its own space
    attributes: list[Attribute] = field(default_factory=list)
    materials: list[bpy.types.Material | None] = field(default_factory=list)

    @cached_property
    def sheet(self) -> Sheet:
        """In the world."""
        triangles = self.faces.corner_vertices[self.faces.triangles]
        return Sheet(self.to_world(self.own_vertices), triangles)

    @property
    def has_faces(self) -> bool:
        return bool(len(self.faces.starts))

    @property
    def is_bare_curve(self) -> bool:
        return self.obj.type in CURVE_TYPES and not self.has_faces and bool(len(self.edges))

    @property
    def tilts(self) -> Floats:
        given = (each.values for each in self.attributes if each.name == TILT)
        return next(given, np.zeros(len(self.own_vertices))).astype(float)

    def with_tilts(self, tilts: Floats) -> "Thing":
        others = [each for each in self.attributes if each.name != TILT]
        return replace(self, attributes=[*others, Attribute(TILT, "FLOAT", "POINT", tilts)])

    @property
    def instance_origins(self) -> Floats:
        return self.to_world(self.instances[:, :3, 3])

    @cached_property
    def upward(self) -> Floats:
        """The step in its own space that is one metre up in the world."""
        return np.linalg.inv(self.matrix[:3, :3])[:, 2]

    def checksum(self, start: int) -> int:
        """Of all that it is and carries, going on from another."""
        arrays = [self.matrix, self.own_vertices, self.edges, *self.faces, self.instances]
        names = (
            [each[:3] for each in self.attributes],
            [each and each.name for each in self.materials],
        )
        uv_maps = self.obj.data.uv_layers if self.obj.type == "MESH" else ()
        roles = [(each.active, each.active_render) for each in uv_maps]
        total = zlib.crc32(repr((names, roles)).encode(), start)
        for values in (*arrays, *(each.values for each in self.attributes)):
            total = zlib.crc32(values.tobytes(), total)
        return total

    def to_world(self, points: Floats) -> Floats:
        return transformed(self.matrix, points)

    def fault(self) -> str:
        """Why its numbers cannot be worked with, as a report's reason."""
        if not all(np.isfinite(each).all() for each in (self.matrix, self.own_vertices)):
            return "its transform or one of its vertices is not a number"
        if abs(np.linalg.det(self.matrix)) < _FLATTENED:
            return "it has a scale of zero; give it a size"
        return ""


def read_thing(obj: bpy.types.Object) -> Thing:
    return read_things([obj])[obj]


def read_unshaped(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, Thing]:
    """As `read_things`, from before the add-on's modifier."""
    others = [obj for obj in objects if not _is_plain_mesh(obj)]
    with bypassed(others):
        things = read_things(others)
    for obj in (obj for obj in objects if obj not in things):
        # From a copy: a read of the mesh itself would move the arrays that a script may point into.
        mesh = obj.to_mesh()
        try:
            things[obj] = _thing(obj, mesh if mesh and mesh.vertices else None)
        finally:
            obj.to_mesh_clear()
    return things


def _is_plain_mesh(obj: bpy.types.Object) -> bool:
    """Whether the add-on's modifier gets its own data, so that nothing need be evaluated."""
    return (
        obj.type == "MESH"
        and not (obj.data.is_editmode or obj.data.shape_keys or obj.data.animation_data)
        and (not obj.parent or obj.parent_type == "OBJECT")
        and not has_other_modifiers(obj)
    )


def read_things(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, Thing]:
    """As they are shown now; a curve with no thickness comes as edges. Call it in `evaluated`."""
    things = {}
    unread = []
    for obj in objects:
        if obj.type not in _WITH_GEOMETRY:
            things[obj] = _thing(obj, None)
            continue
        with evaluated_mesh(obj) if obj.type != "CURVES" else nullcontext() as mesh:
            if obj.type == "MESH" or (mesh and mesh.polygons):
                things[obj] = _thing(obj, mesh)
            else:
                unread.append(obj)

    # Only Geometry Nodes see the tilt and the radius along a bare curve.
    def show(graph: Graph, parts: Outputs) -> Socket:
        has_mesh = graph.sizes(parts["Mesh"])["Point Count"]
        return graph.choose(has_mesh, parts["Mesh"], graph.wire(parts["Curve"]))

    with node_views(unread, show) as views:
        for obj, view in zip(unread, views, strict=True):
            with evaluated_mesh(view) as mesh:
                things[obj] = _thing(obj, mesh)
    return {
        obj: replace(things[obj], instances=read_instance_matrices(obj))
        if has_nodes(obj)
        else things[obj]
        for obj in objects
    }


def _thing(obj: bpy.types.Object, mesh: bpy.types.Mesh | None) -> Thing:
    """Without its instances."""
    matrix = metric_matrix(obj.matrix_world)
    instances = np.empty((0, 4, 4))
    if mesh is None:
        none = np.empty(0, np.intp)
        no_faces = Faces(none, none, none.reshape(0, 3))
        return Thing(obj, matrix, np.empty((0, 3)), none.reshape(0, 2), no_faces, instances)
    faces = Faces(
        read_array(mesh.loops, "vertex_index", np.int32).astype(np.intp),
        read_array(mesh.polygons, "loop_start", np.uint32).astype(np.intp),
        read_array(mesh.loop_triangles, "loops", np.uint32, 3).astype(np.intp),
    )
    return Thing(
        obj,
        matrix,
        read_attribute(mesh.attributes["position"]).astype(float),
        read_array(mesh.edges, "vertices", np.int32, 2).astype(np.intp),
        faces,
        instances,
        _attributes(mesh) + _vertex_groups(obj, mesh),
        [material and material.original for material in mesh.materials],
    )


def _attributes(mesh: bpy.types.Mesh) -> list[Attribute]:
    return [
        Attribute(each.name, each.data_type, each.domain, read_attribute(each))
        for each in mesh.attributes
        if each.data_type in LAYOUTS and each.name not in _NOT_CARRIED and each.name[0] != "."
    ]


def _vertex_groups(obj: bpy.types.Object, mesh: bpy.types.Mesh) -> list[Attribute]:
    """Blender has no bulk read of weights."""
    names = [group.name for group in obj.vertex_groups]
    weights = np.zeros((len(names), len(mesh.vertices)), np.float32)
    for vertex in mesh.vertices if names else ():
        for member in vertex.groups:
            if member.group < len(names):
                weights[member.group, vertex.index] = member.weight
    return [
        Attribute(name, "FLOAT", "POINT", row) for name, row in zip(names, weights, strict=True)
    ]


def guiding_curve(obj: bpy.types.Object) -> bpy.types.Object | None:
    """The curve that a Curve modifier bends the object along."""
    for modifier in obj.modifiers:
        if isinstance(modifier, bpy.types.CurveModifier) and modifier.show_viewport:
            return modifier.object
    return None


def followers_of(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """For each of the objects, those in the scene that are arrayed or bent along it."""
    found: dict[bpy.types.Object, list[bpy.types.Object]] = {obj: [] for obj in objects}
    scene = bpy.context.scene
    for obj in scene.objects if any(each.type == "CURVE" for each in objects) else ():
        curve = guiding_curve(obj)
        if curve in found:
            found[curve].append(obj)
    return found
