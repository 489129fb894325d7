"""Plain things for levels, each with its origin in the middle of its bottom."""

import bpy
import bmesh
import numpy as np
from mathutils import Matrix

from .scenes import box, grid_object, link, mesh_data


def block(location, width=1.0, depth=None, height=None, name="Block"):
    half = width / 2, (depth or width) / 2
    return box(name, location, low=(-half[0], -half[1], 0), high=(*half, height or width))


def land(height=lambda x, y: 0, side=40, samples=41):
    return grid_object(height=height, size=(side, side), samples=(samples, samples))


def incline(degrees):
    return land(lambda x, y: y * np.tan(np.radians(degrees)))


def sheet(location, half, name="Sheet"):
    corners = [(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)]
    return link(name, mesh_data(name, corners, [(0, 1, 2, 3)]), location)


def _built(name, location, build):
    builder, mesh = bmesh.new(), bpy.data.meshes.new(name)
    build(builder)
    builder.to_mesh(mesh)
    builder.free()
    return link(name, mesh, location)


def ball(location, radius=0.3):
    def build(builder):
        middle = Matrix.Translation((0, 0, radius))
        bmesh.ops.create_icosphere(builder, subdivisions=3, radius=radius, matrix=middle)

    return _built("Ball", location, build)


def pine(location, stub=0.0):
    """A trunk, which goes on for a `stub` under the origin, and a cone 3 m wide."""

    def build(builder):
        for radii, start, end in (((0.2, 0.2), -stub, 1.5), ((1.5, 0.02), 1.5, 5)):
            middle = Matrix.Translation((0, 0, (start + end) / 2))
            bmesh.ops.create_cone(
                builder, cap_ends=True, segments=8, radius1=radii[0], radius2=radii[1],
                depth=end - start, matrix=middle,
            )  # fmt: skip

    return _built("Pine", location, build)


def room():
    """A floor at 0, a wall at x = 3 and a ceiling at 2.6."""
    return [
        block((0, 0, -0.2), 6.4, 6, 0.2),
        block((3.1, 0, 0), 0.2, 6, 2.6),
        block((0, 0, 2.6), 6.4, 6, 0.2),
    ]


def heights(*objects):
    bpy.context.view_layer.update()
    return [obj.matrix_world.translation.z for obj in objects]


def tilt(obj):
    bpy.context.view_layer.update()
    return np.degrees(obj.matrix_world.col[2].xyz.angle((0, 0, 1)))


def statuses(report):
    return [item.status for item in report.items]
