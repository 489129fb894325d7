"""Small Blender scenes, and their evaluated triangles read the plain, slow way."""

import bpy
import numpy as np


def link(name, data=None, location=(0, 0, 0), collection=None):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def new_collection(name, parent=None):
    collection = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(collection)
    return collection


def mesh_data(name, vertices, faces):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices, float).tolist(), [], np.asarray(faces).tolist())
    return mesh


def hills(x, y):
    """Rolling ground with no symmetry."""
    return 3 * np.sin(x / 7 + 1) * np.cos(y / 9) + 0.8 * np.sin(x / 2.3 + y / 3.1) + 0.05 * x


def grid_object(name="Terrain", height=hills, size=(40, 40), samples=(41, 41), **placing):
    """A centred lattice of quads; `height` is a function of x and y, or an array [row, col]."""
    x, y = np.meshgrid(*(np.linspace(-s / 2, s / 2, n) for s, n in zip(size, samples, strict=True)))
    z = height(x, y) + 0 * x if callable(height) else height
    index = np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    vertices = np.stack([x, y, z], -1).reshape(-1, 3)
    return link(name, mesh_data(name, vertices, quads.reshape(-1, 4)), **placing)


def box_mesh(low=(-0.5, -0.5, 0), high=(0.5, 0.5, 1)):
    vertices = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return mesh_data("Box", vertices, faces)


def box(name="Box", location=(0, 0, 10), collection=None, **corners):
    return link(name, box_mesh(**corners), location, collection)


def triangles_by_object():
    """World-space triangles (n, 3, 3) in float64 of every visible object, with its instances."""
    found = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type != "MESH":
            continue
        mesh = instance.object.to_mesh()
        points = np.empty(len(mesh.vertices) * 3, np.float32)
        mesh.vertices.foreach_get("co", points)
        indices = np.empty(len(mesh.loop_triangles) * 3, np.int32)
        mesh.loop_triangles.foreach_get("vertices", indices)
        instance.object.to_mesh_clear()
        matrix = np.array(instance.matrix_world, np.float64)
        world = points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        owner = instance.parent if instance.is_instance else instance.object
        found.setdefault(owner.original.name, []).append(world[indices.reshape(-1, 3)])
    return {name: np.concatenate(pieces) for name, pieces in found.items()}


def world_triangles(*objects):
    found = triangles_by_object()
    return np.concatenate([found[obj.name] for obj in objects if obj.name in found])


def node_modifier(obj, *steps):
    """Geometry nodes in a chain. A step is a node type and its inputs; a tuple there is a step."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def make(kind, inputs):
        node = tree.nodes.new(kind)
        for name, value in inputs.items():
            if isinstance(value, tuple):
                tree.links.new(make(*value).outputs[0], node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node

    last = tree.nodes.new("NodeGroupInput")
    for step in (*steps, ("NodeGroupOutput", {})):
        node = make(*step)
        if node.inputs[0].type == "GEOMETRY":
            tree.links.new(last.outputs[0], node.inputs[0])
        last = node
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj


def cubes_on_points(obj):
    return node_modifier(
        obj, ("GeometryNodeInstanceOnPoints", {"Instance": ("GeometryNodeMeshCube", {})})
    )


def displace(obj, strength=2.0):
    """Bumps in world space, so that neighbouring tiles agree on their seam."""
    modifier = obj.modifiers.new("Bumps", "DISPLACE")
    modifier.texture = bpy.data.textures.get("Bumps") or bpy.data.textures.new("Bumps", "CLOUDS")
    modifier.texture.noise_scale = 9
    modifier.direction, modifier.texture_coords, modifier.space = "Z", "GLOBAL", "GLOBAL"
    modifier.strength = strength
    return modifier


def four_tiles(side=40, samples=21):
    """With live modifiers: a plain tile, a rotated one, a scaled one and a mirrored one."""
    tiles = new_collection("Tiles")
    for k, (x, y) in enumerate([(-1, -1), (1, -1), (-1, 1), (1, 1)]):
        size = (side / 4, side / 2) if k == 2 else (side, side)
        tile = grid_object(
            f"Tile{k}",
            lambda x, y: 0,
            size,
            (samples, samples),
            location=(x * side / 2, y * side / 2, 0),
            collection=tiles,
        )
        tile.rotation_euler.z = np.pi / 2 * (k == 1)
        tile.scale = [(1, 1, 1), (1, 1, 1), (4, 2, 1), (-1, 1, 1)][k]
        divide = tile.modifiers.new("Divide", "SUBSURF")
        divide.subdivision_type, divide.levels = "SIMPLE", 1
        displace(tile, 5)
    return tiles
