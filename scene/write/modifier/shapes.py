"""Putting a thing's new shape into its modifier."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....core.numeric.arrays import Floats, Ints
from ....core.shaping.drape.solver import Draped
from ....core.shaping.plane import Blend
from ....core.shaping.sheets import edge_keys
from ...read.attributes import write_attribute
from ...read.meshes import read_array
from ...read.things import Attribute, Thing
from .data import HELPER_NAME
from .nodes import INSTANCES, SOURCE_FACE
from .stack import ModifierEdits, helper_of

_MIXED_KINDS = {"FLOAT", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR"}
_LEAST_WEIGHT = 1e-6


def raise_points(
    edits: ModifierEdits, thing: Thing, rise: Floats, notes: Mapping[str, object]
) -> bool:
    """Move each vertex up in the world. As with the next two, says whether anything changed."""
    if not thing.is_bare_curve:
        return edits.move_points(thing.obj, thing.own_vertices, np.outer(rise, thing.upward), notes)
    wire = Draped.without_faces(Blend.unmixed(np.arange(len(rise))), rise, thing.edges)
    return replace_shape(edits, thing, wire, notes)


def raise_instances(edits: ModifierEdits, thing: Thing, rise: Floats) -> bool:
    if not len(thing.instances):
        return bool(helper_of(thing.obj, INSTANCES)) and edits.clear_instances(thing.obj)
    after = thing.instances.copy()
    after[:, :3, 3] += np.outer(rise, thing.upward)
    return edits.move_instances(thing.obj, thing.instances, after)


def replace_shape(
    edits: ModifierEdits, thing: Thing, draped: Draped, notes: Mapping[str, object]
) -> bool:
    mesh = bpy.data.meshes.new(HELPER_NAME)
    try:
        _fill(mesh, thing, draped)
    except BaseException:
        bpy.data.meshes.remove(mesh)
        raise
    corner_count = len(thing.faces.corner_vertices)
    return edits.replace_surface(thing.obj, thing.own_vertices, corner_count, mesh, notes)


def _fill(mesh: bpy.types.Mesh, thing: Thing, draped: Draped) -> None:
    positions = draped.vertices.of(thing.own_vertices) + np.outer(draped.rise, thing.upward)
    mesh.vertices.add(len(positions))
    write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", positions)
    if len(draped.edges):
        mesh.edges.add(len(draped.edges))
        write_attribute(mesh, ".edge_verts", "INT32_2D", "EDGE", draped.edges)
    if len(draped.face_starts):
        mesh.loops.add(len(draped.corner_vertices))
        mesh.polygons.add(len(draped.face_starts))
        write_attribute(mesh, ".corner_vert", "INT", "CORNER", draped.corner_vertices)
        mesh.polygons.foreach_set("loop_start", draped.face_starts.astype(np.uint32))
    mesh.update(calc_edges=True)
    for material in thing.materials:
        mesh.materials.append(material)

    old_edges: Ints = np.empty(0, np.intp)
    if any(each.domain == "EDGE" for each in thing.attributes):
        edges = read_array(mesh.edges, "vertices", np.int32, 2)
        old_edges = _old_edges(thing, draped.vertices, edges)
    for attribute in thing.attributes:
        values = _carried(attribute, draped, old_edges)
        if len(values):
            write_attribute(mesh, attribute.name, attribute.kind, attribute.domain, values)
    if len(mesh.uv_layers) > 1:
        _choose_uv_maps(mesh, thing.obj)
    elif len(draped.face_starts):
        write_attribute(mesh, SOURCE_FACE, "INT", "FACE", draped.old_faces)


def _choose_uv_maps(mesh: bpy.types.Mesh, obj: bpy.types.Object) -> None:
    for own in obj.data.uv_layers if obj.type == "MESH" else ():
        if own.active and own.name in mesh.uv_layers:
            mesh.uv_layers[own.name].active = True
        if own.active_render and own.name in mesh.uv_layers:
            mesh.uv_layers[own.name].active_render = True


def _carried(attribute: Attribute, draped: Draped, old_edges: Ints) -> NDArray[Any]:
    values = attribute.values
    if attribute.domain == "FACE":
        return values[draped.old_faces]
    if attribute.domain == "EDGE":
        return np.concatenate([values, np.zeros_like(values[:1])])[old_edges]
    blend = draped.vertices if attribute.domain == "POINT" else draped.corners
    return blend.of(values) if attribute.kind in _MIXED_KINDS else values[blend.nearest]


def _old_edges(thing: Thing, vertices: Blend, edges: Ints) -> Ints:
    """The old edge that each new one (m, 2) lies along, or -1 for a cut."""
    sources = np.where(
        vertices.weights > _LEAST_WEIGHT, vertices.sources, vertices.nearest[:, None]
    )
    involved = np.concatenate([sources[edges[:, 0]], sources[edges[:, 1]]], axis=1)
    low = involved.min(1, keepdims=True)
    high = involved.max(1, keepdims=True)
    count = len(thing.own_vertices)
    keys = edge_keys(thing.edges, count)
    order = np.argsort(keys)
    wanted = edge_keys(np.column_stack([low, high]), count)
    found = order[np.searchsorted(keys[order], wanted) % len(keys)]
    is_along = (keys[found] == wanted) & ((involved == low) | (involved == high)).all(1)
    return np.where(is_along, found, -1)
