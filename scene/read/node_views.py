"""Looking at an object as Geometry Nodes see it, where Python has no way of its own."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import bpy

from ..write.modifier.nodes import NAME, Graph, Outputs, Socket


@contextmanager
def node_view(
    obj: bpy.types.Object, show: Callable[[Graph, Outputs], Socket]
) -> Iterator[bpy.types.Object]:
    """A passing object at the world's origin, with what `show` makes of the object's components."""
    graph = Graph(NAME)
    with ExitStack() as undo:
        undo.callback(bpy.data.node_groups.remove, graph.tree)
        parts = graph.node("GeometryNodeSeparateComponents", {0: graph.geometry_of(obj)})
        mesh = bpy.data.meshes.new(NAME)
        undo.callback(bpy.data.meshes.remove, mesh)
        view = bpy.data.objects.new(NAME, mesh)
        undo.callback(bpy.data.objects.remove, view)
        view.modifiers.new(NAME, "NODES").node_group = graph.finish(show(graph, parts))
        scene = bpy.context.scene
        scene.collection.objects.link(view)
        yield view
