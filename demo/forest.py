"""A scatter, as Geometry Nodes make one: a tree on each of an object's points."""

import bpy

from ..scene.write.modifier.nodes import Graph

_SMALLEST = 0.55
_LARGEST = 0.95


def scatter_on_points(obj: bpy.types.Object, tree: bpy.types.Object) -> None:
    graph = Graph("Forest")

    def random(low: float, high: float, seed: int) -> bpy.types.NodeSocket:
        noise = graph.node(
            "ShaderNodeTexWhiteNoise",
            {"W": graph.math("ADD", graph.index(), seed)},
            noise_dimensions="1D",
        )
        return graph.math("MULTIPLY_ADD", noise["Value"], high - low, low)

    heading = graph.node("ShaderNodeCombineXYZ", {"Z": random(0, 6.28, 0)})[0]
    inputs = {
        "Points": graph.inputs["Geometry"],
        "Instance": graph.node("GeometryNodeObjectInfo", {"Object": tree, "As Instance": True})[
            "Geometry"
        ],
        "Rotation": heading,
        "Scale": random(_SMALLEST, _LARGEST, 1000),
    }
    modifier = obj.modifiers.new("Forest", "NODES")
    assert isinstance(modifier, bpy.types.NodesModifier)
    modifier.node_group = graph.finish(graph.node("GeometryNodeInstanceOnPoints", inputs)[0])
