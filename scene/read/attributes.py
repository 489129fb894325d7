"""Attributes of any type, as arrays. The dtypes matter: any other takes a slow path."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...core.numeric.arrays import Floats
from .meshes import read_array


class Layout(NamedTuple):
    field: str
    dtype: type
    width: int


LAYOUTS = {
    "FLOAT": Layout("value", np.float32, 1),
    "FLOAT2": Layout("vector", np.float32, 2),
    "FLOAT_VECTOR": Layout("vector", np.float32, 3),
    "FLOAT_COLOR": Layout("color", np.float32, 4),
    "BYTE_COLOR": Layout("color", np.float32, 4),
    "QUATERNION": Layout("value", np.float32, 4),
    "FLOAT4X4": Layout("value", np.float32, 16),
    "INT": Layout("value", np.int32, 1),
    "INT8": Layout("value", np.int32, 1),
    "INT32_2D": Layout("value", np.int32, 2),
    "BOOLEAN": Layout("value", np.bool_, 1),
}


def read_attribute(attribute: bpy.types.Attribute) -> NDArray[Any]:
    """(n,) or (n, width), for an attribute whose type is in `LAYOUTS`."""
    return read_array(attribute.data, *LAYOUTS[attribute.data_type])


def read_matrices(attribute: bpy.types.Attribute) -> Floats:
    """(n, 4, 4). Blender keeps them column by column."""
    columns_first = read_attribute(attribute).reshape(-1, 4, 4)
    return columns_first.transpose(0, 2, 1).astype(float, order="C")


def write_attribute(
    mesh: bpy.types.Mesh, name: str, kind: str, domain: str, values: NDArray[Any]
) -> None:
    attributes: Any = mesh.attributes  # the stubs take only literal kinds and domains
    attribute = attributes.get(name) or attributes.new(name, kind, domain)
    layout = LAYOUTS[kind]
    attribute.data.foreach_set(layout.field, np.ascontiguousarray(values, layout.dtype).ravel())


@contextmanager
def evaluated_mesh(obj: bpy.types.Object) -> Iterator[bpy.types.Mesh | None]:
    """The object's own geometry, without instances, in any mode; None if it has no vertices.

    A curve with no thickness comes as edges. Call it inside `evaluated`.
    """
    graph = bpy.context.evaluated_depsgraph_get()
    shown = obj.evaluated_get(graph)
    if isinstance(shown.data, bpy.types.Mesh) and obj.type == "MESH" and not shown.data.is_editmode:
        yield shown.data if shown.data.vertices else None
        return
    try:
        mesh = shown.to_mesh()
        yield mesh if mesh and mesh.vertices else None
    finally:
        shown.to_mesh_clear()
