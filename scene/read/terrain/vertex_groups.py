"""Vertex weights in bulk. Python can only loop over them, which takes 200 times as long."""

import bpy
import numpy as np

from ....core.numeric.arrays import Floats
from ..meshes import read_array

_HELPER = "Terrain Snap weights"


def read_weights(groups: list[tuple[bpy.types.Mesh, str]]) -> list[Floats]:
    """The weights (vertices,) of each mesh's named group. The meshes are copies, and are used up.

    Geometry Nodes store each group as an attribute, in a scene that lasts only for this call.
    """
    scene = bpy.data.scenes.new(_HELPER)
    made: list[bpy.types.ID] = [scene, *(mesh for mesh, _ in groups)]
    try:
        trees = {name: _storing_tree(name) for name in {name for _, name in groups}}
        made += trees.values()
        helpers = [bpy.data.objects.new(_HELPER, mesh) for mesh, _ in groups]
        made += helpers
        for helper, (_, name) in zip(helpers, groups, strict=True):
            scene.collection.objects.link(helper)
            helper.modifiers.new(_HELPER, "NODES").node_group = trees[name]
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            graph = bpy.context.evaluated_depsgraph_get()
        stored = (helper.evaluated_get(graph).data.attributes[_HELPER] for helper in helpers)
        return [read_array(attribute.data, "value", np.float32) for attribute in stored]
    finally:
        bpy.data.batch_remove(made)


def _storing_tree(group: str) -> bpy.types.NodeTree:
    tree = bpy.data.node_groups.new(_HELPER, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    weight = tree.nodes.new("GeometryNodeInputNamedAttribute")
    weight.inputs["Name"].default_value = group
    store = tree.nodes.new("GeometryNodeStoreNamedAttribute")
    store.inputs["Name"].default_value = _HELPER
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], store.inputs[0])
    tree.links.new(weight.outputs[0], store.inputs["Value"])
    tree.links.new(store.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    return tree
