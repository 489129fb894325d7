"""Looking at an object as Geometry Nodes see it, where Python has no way of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import bpy

from ..write.modifier.nodes import NAME, Graph, Outputs, Socket, set_inputs

Show = Callable[[Graph, Outputs], Socket]

_SEEN = "Object"


@contextmanager
def node_view(obj: bpy.types.Object, show: Show) -> Iterator[bpy.types.Object]:
    """A passing object at the world's origin, with what `show` makes of the object's components."""
    with node_views([obj], show) as (view,):
        yield view


@contextmanager
def node_views(objects: list[bpy.types.Object], show: Show) -> Iterator[list[bpy.types.Object]]:
    """One for each. Blender goes over the whole scene for them once, and not for each."""
    if not objects:
        yield []
        return
    graph = Graph(NAME, {_SEEN: "NodeSocketObject"})
    mesh = bpy.data.meshes.new(NAME)
    views: list[bpy.types.Object] = []
    try:
        seen = graph.geometry_of(graph.inputs[_SEEN])
        graph.finish(show(graph, graph.node("GeometryNodeSeparateComponents", {0: seen})))
        for number, obj in enumerate(objects):
            views.append(bpy.data.objects.new(f"{NAME} {number}", mesh))
            modifier = cast(bpy.types.NodesModifier, views[-1].modifiers.new(NAME, "NODES"))
            modifier.node_group = graph.tree
            set_inputs(modifier, {_SEEN: obj})
            bpy.context.scene.collection.objects.link(views[-1])
        yield views
    finally:
        bpy.data.batch_remove([*views, mesh, graph.tree])
