"""The helper objects that hold the modifier's arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.numeric.arrays import Floats, Ints
from ...read.attributes import read_attribute, read_matrices, write_attribute
from ...read.meshes import new_mesh
from .nodes import AFTER, BEFORE, GRADED, NAME, OFFSET, UP

HELPER_NAME = f".{NAME}"  # the dot keeps it out of Blender's lists
_MARK_KEY = "terrain_snap_helper"
_NOTES_KEY = "terrain_snap_notes"


class Change(NamedTuple):
    """Vertices (n, 3) or instances' matrices (n, 4, 4), in the object's own space."""

    before: Floats
    after: Floats


def new_helper(mesh: bpy.types.Mesh) -> bpy.types.Object:
    """Append links it into the scene and shows it, so it has no size and never renders."""
    helper = bpy.data.objects.new(HELPER_NAME, mesh)
    helper[_MARK_KEY] = True
    helper.scale = (0, 0, 0)
    helper.hide_render = True
    helper.display_type = "BOUNDS"
    return helper


def is_helper(obj: bpy.types.Object) -> bool:
    """Those of the first release have no mark, and are known by their names."""
    return obj.name.startswith(HELPER_NAME) or obj.get(_MARK_KEY) is not None


def put_helpers_away() -> None:
    """Takes those that an Append has brought out of the scenes and collections."""
    if not any(mesh.name.startswith(HELPER_NAME) for mesh in bpy.data.meshes):
        return
    for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        if collection.is_editable and not collection.override_library:
            for obj in list(filter(is_helper, collection.objects)):
                collection.objects.unlink(obj)


def _bare_vertices(positions: Floats) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(HELPER_NAME)
    mesh.vertices.add(len(positions))
    write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", positions)
    return mesh


def points_helper(
    before: Floats,
    offsets: Floats | None,
    notes: Mapping[str, object],
    shares: Floats | None = None,
) -> bpy.types.Object:
    mesh = _bare_vertices(before)
    if offsets is not None:
        write_attribute(mesh, OFFSET, "FLOAT_VECTOR", "POINT", offsets)
    if shares is not None:
        write_attribute(mesh, GRADED, "FLOAT", "POINT", shares)
    helper = new_helper(mesh)
    helper[_NOTES_KEY] = dict(notes)
    return helper


def instances_helper(before: Floats, after: Floats) -> bpy.types.Object:
    mesh = _bare_vertices(before[:, :3, 3])
    for name, matrices in ((BEFORE, before), (AFTER, after)):
        write_attribute(mesh, name, "FLOAT4X4", "POINT", matrices.transpose(0, 2, 1))
    return new_helper(mesh)


def cleared_helper(vertices: Floats, triangles: Ints, up: Floats) -> bpy.types.Object:
    mesh = new_mesh(HELPER_NAME, vertices, triangles)
    write_attribute(mesh, UP, "FLOAT_VECTOR", "POINT", np.broadcast_to(up, vertices.shape))
    return new_helper(mesh)


def stored_notes(helper: bpy.types.Object | None) -> Mapping[str, Any]:
    """Not a copy, so it is quick however much it holds."""
    return helper.get(_NOTES_KEY, {}) if helper else {}


def stored_points(helper: bpy.types.Object) -> Change:
    mesh = helper.data
    before = read_attribute(mesh.attributes["position"])
    if OFFSET not in mesh.attributes:
        return Change(before, before)
    return Change(before, before + read_attribute(mesh.attributes[OFFSET]))


def stored_instances(helper: bpy.types.Object) -> Change:
    mesh = helper.data
    return Change(read_matrices(mesh.attributes[BEFORE]), read_matrices(mesh.attributes[AFTER]))


def same_data(first: bpy.types.Object | None, second: bpy.types.Object | None) -> bool:
    """Whether one helper can stand for the other, so that a write need not be made."""
    return _plain_notes(first) == _plain_notes(second) and same_arrays(first, second)


def same_arrays(first: bpy.types.Object | None, second: bpy.types.Object | None) -> bool:
    if first == second or not (first and second):
        return first == second
    ours = _attributes(first)
    theirs = _attributes(second)
    return ours.keys() == theirs.keys() and all(
        np.array_equal(read_attribute(ours[name]), read_attribute(theirs[name])) for name in ours
    )


def _plain_notes(helper: bpy.types.Object | None) -> dict[str, object]:
    return {name: group.to_dict() for name, group in stored_notes(helper).items()}


def _attributes(helper: bpy.types.Object) -> dict[str, bpy.types.Attribute]:
    """Without the selection and the edges, which Blender makes by itself."""
    return {
        each.name: each
        for each in helper.data.attributes
        if each.name == ".corner_vert" or not each.name.startswith(".")
    }
