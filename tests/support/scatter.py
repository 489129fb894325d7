"""Scatters made with Geometry Nodes, and their instances read the plain, slow way."""

import bpy
import numpy as np

from support.scenes import box, link, new_collection
from terrain_snap.scene.write.modifier.nodes import Graph


def mixed_assets():
    """A mesh, an empty that shows nothing, and an instance of a collection of two meshes."""
    assets, pair = bpy.data.collections.new("Assets"), bpy.data.collections.new("Pair")
    pair.instance_offset = (0.5, 0, 0)
    box("Trunk", (0, 0, 0), pair, high=(0.1, 0.1, 2))
    box("Crown", (0, 0.2, 2), new_collection("Top", pair)).rotation_euler.z = 0.4
    box("Disabled", (0, 0, 9), pair).hide_viewport = True
    box("A rock", (0, 0, 0), assets)
    link("B nothing", collection=assets)
    tree = link("C tree", collection=assets)
    tree.instance_type, tree.instance_collection = "COLLECTION", pair
    return assets


def scatter_on(obj, assets, density=0.05, keep_ground=True):
    graph = Graph("Scatter")
    ground = graph.inputs["Geometry"]
    points = graph.node("GeometryNodeDistributePointsOnFaces", {"Mesh": ground, "Density": density})
    source = {"Collection": assets, "Separate Children": True, "Reset Children": True}
    inputs = {
        "Points": points["Points"],
        "Instance": graph.node("GeometryNodeCollectionInfo", source)[0],
        "Pick Instance": True,
        "Rotation": points["Rotation"],
    }
    instances = graph.node("GeometryNodeInstanceOnPoints", inputs)[0]
    tree = graph.finish(graph.join(ground, instances) if keep_ground else instances)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def instance_corners(obj):
    """The world position of the first vertex of every mesh that the object instances, in order."""
    return np.array(
        [
            each.matrix_world @ each.object.data.vertices[0].co
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.is_instance and each.parent.original == obj and each.object.type == "MESH"
        ]
    )


def instance_vertices(obj):
    """For every mesh that the object instances, its vertices (n, 3) in the world."""
    return [
        np.array([each.matrix_world @ vertex.co for vertex in each.object.data.vertices])
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original == obj and each.object.type == "MESH"
    ]
