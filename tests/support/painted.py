"""A terrain with every kind of paint."""

import bpy
import numpy as np

from .scenes import grid_object


def painted(**placing):
    """All but the faces' values are linear, so that mixing them by u and v is exact."""
    obj = grid_object(samples=(11, 11), **placing)
    mesh = obj.data
    x, y, _ = np.array([vertex.co for vertex in mesh.vertices]).T
    snow = obj.vertex_groups.new(name="Snow")
    for index, weight in enumerate((x + 20) / 40):
        snow.add([index], weight, "REPLACE")
    corner = [loop.vertex_index for loop in mesh.loops]
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", np.c_[x, 2 * y][corner].ravel())
    mesh.attributes.new("Wind", "FLOAT_VECTOR", "POINT").data.foreach_set(
        "vector", np.c_[x, y, x - y].ravel()
    )
    tint = np.c_[(x + 20) / 40, (y + 20) / 40, 0 * x, 0 * x + 1][corner]
    mesh.attributes.new("Tint", "FLOAT_COLOR", "CORNER").data.foreach_set("color", tint.ravel())
    mesh.attributes.new("Plot", "INT", "FACE").data.foreach_set("value", np.arange(100) + 2**25)
    for name in ("Grass", "Unused", "Rock"):
        mesh.materials.append(bpy.data.materials.get(name) or bpy.data.materials.new(name))
    for face in mesh.polygons:
        face.material_index = 2 * (face.center.x > 4)
    return obj
