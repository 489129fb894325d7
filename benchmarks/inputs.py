"""The terrains and props that both sides are given."""

import logging
import os
from pathlib import Path

import bpy
import bmesh
import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from terrain_snap.scene.read.meshes import new_mesh

SIDE = 1024.0


def clear():
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)


def relief(x, y):
    hills = 40 * np.sin(x / 97 + 1) * np.cos(y / 131) + 9 * np.sin(x / 23 + y / 31)
    return hills + 1.2 * np.sin(x / 4.1) * np.sin(y / 3.3) + 0.1 * np.sin(1.7 * x + 2.3 * y)


def link(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def grid(samples=1025, side=SIDE, centre=(0, 0)):
    x, y = np.meshgrid(*[np.linspace(-side / 2, side / 2, samples)] * 2)
    index = np.arange(x.size, dtype=np.int32).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    vertices = np.dstack([x, y, relief(x + centre[0], y + centre[1])]).reshape(-1, 3)
    obj = link("Grid", new_mesh("Grid", vertices, quads.reshape(-1, 4)))
    obj.location.xy = centre
    return [obj]


def tiles():
    """The same ground as `grid`, as 64 objects."""
    centres = (np.arange(8) - 3.5) * SIDE / 8
    return [grid(129, SIDE / 8, (x, y))[0] for x in centres for y in centres]


def irregular(triangles=1_000_000):
    """A Delaunay triangulation of random points, in no particular vertex order."""
    points = np.random.default_rng(1).uniform(-SIDE / 2, SIDE / 2, (triangles // 2, 2))
    points[:4] = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * SIDE / 2
    flat, _, faces, *_ = delaunay_2d_cdt(points.tolist(), [], [], 0, 1e-9, False)
    x, y = np.array(flat).T
    return [link("Mesh", new_mesh("Mesh", np.column_stack([x, y, relief(x, y)]), np.array(faces)))]


def truck_town():
    """None without the reference data."""
    if not os.environ.get("TERRAIN_SNAP_TEST_DATA"):
        return None
    path = Path(os.environ["TERRAIN_SNAP_TEST_DATA"], "terrain", "truck_town", "town_model.gltf")
    logging.disable(logging.INFO)  # the importer would print a line for each mesh, in our table
    bpy.ops.import_scene.gltf(filepath=str(path))
    return [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]


def points(count, reach=SIDE / 2 - 2):
    return np.random.default_rng(2).uniform(-reach, reach, (2, count))


def rock(detailed=False):
    """2 m across and lumpy, with 642 vertices, or about 20,000."""
    builder, mesh = bmesh.new(), bpy.data.meshes.new("Rock")
    if detailed:
        bmesh.ops.create_uvsphere(builder, u_segments=200, v_segments=101, radius=1)
    else:
        bmesh.ops.create_icosphere(builder, subdivisions=4, radius=1)
    for vertex in builder.verts:
        x, y, z = vertex.co
        vertex.co *= 1 + 0.15 * np.sin(3 * x + 1) * np.cos(4 * y) + 0.05 * np.sin(9 * z + 5 * x)
        vertex.co.z *= 0.7
    builder.to_mesh(mesh)
    return mesh


def props(count, mesh, reach=SIDE / 2 - 2):
    """Each with its own heading and size."""
    rng, made = np.random.default_rng(3), []
    for k, (x, y) in enumerate(points(count, reach).T.tolist()):
        made.append(link(f"Prop{k:06}", mesh))
        made[-1].location, made[-1].rotation_euler.z = (x, y, 100), rng.uniform(0, 6.28)
        made[-1].scale = (rng.uniform(0.7, 1.3),) * 3
    return made


def lift(objects):
    for obj in objects:
        obj.location.z = 100
    bpy.context.view_layer.update()
