"""Objects' geometry as Blender evaluates it, whether they are hidden or not."""

from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Collection, Object

from ...core.numeric.arrays import Floats
from .meshes import MeshArrays, MeshReader
from .props.hierarchy import rendered_objects

# Blender hands over these objects' meshes as instances.
_MESH_MAKERS = {"CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME"}
_INSTANCING_MODIFIERS = {"NODES", "PARTICLE_SYSTEM"}
# Up to here, opening eyes is quicker than evaluating a new view layer.
_MOST_EYES = 200
_SAMPLED = 64  # objects, to tell whether all matrices are stale


class ShownMesh(NamedTuple):
    mesh: MeshArrays
    matrix: Floats | None  # an instance's place in the world; None for the object's own mesh
    is_particle: bool = False
    is_helper: bool = False  # a part of an instanced collection that never renders


def update() -> None:
    bpy.context.evaluated_depsgraph_get()


def _may_have_instances(obj: Object) -> bool:
    if obj.instance_type != "NONE" or obj.type in _MESH_MAKERS:
        return True
    modifiers = obj.modifiers
    return bool(modifiers) and any(each.type in _INSTANCING_MODIFIERS for each in modifiers)


@contextmanager
def evaluated(objects: Sequence[Object]) -> Iterator[None]:
    """Have Blender evaluate the objects for the length of the block, then hide them as before.

    It skips excluded and disabled objects, which leaves their modifiers off and matrices stale.
    """
    update()
    hidden = _hidden(objects)
    sources = {obj.instance_collection for obj in objects if obj.instance_type == "COLLECTION"}
    with ExitStack() as undo:
        if hidden:
            undo.callback(update)
            _reveal(hidden, undo)
        for source in filter(None, sources):
            _enable([source], undo)
            # Single objects are disabled on purpose, as collision shapes are; all of them is not.
            if all(obj.hide_viewport for obj in source.all_objects):
                _enable(list(source.all_objects), undo)
        _refresh_matrices(objects)
        yield


def _hidden(objects: Sequence[Object]) -> list[Object]:
    if len(objects) > _MOST_EYES:  # one list of all is ten times as quick as asking each
        visible = set(getattr(bpy.context, "visible_objects", ()))  # only a screen has it
        objects = [obj for obj in objects if obj not in visible]
    return [obj for obj in objects if not obj.visible_get()]


def _refresh_matrices(objects: Sequence[Object]) -> None:
    """When a script switches scenes after a load, Blender leaves `matrix_world` as the identity."""
    graph = bpy.context.evaluated_depsgraph_get()
    some = objects[:: 1 + len(objects) // _SAMPLED]
    if any(obj.matrix_world != obj.evaluated_get(graph).matrix_world for obj in some):
        for obj in bpy.context.view_layer.objects:
            obj.update_tag(refresh={"OBJECT"})
        update()


def _enable(blocks: Sequence[Object | Collection], undo: ExitStack) -> None:
    for block in blocks:
        if block.hide_viewport:
            block.hide_viewport = False
            undo.callback(setattr, block, "hide_viewport", True)


def _reveal(hidden: Sequence[Object], undo: ExitStack) -> None:
    """In bulk, since Blender scans the whole scene for each object that is shown by itself."""
    context = bpy.context
    stage = bpy.data.collections.new("Terrain Snap")
    undo.callback(bpy.data.collections.remove, stage)
    for obj in hidden:
        stage.objects.link(obj)
    disabled = [obj.hide_viewport for obj in hidden]
    if any(disabled):
        _set_disabled(stage, [False] * len(hidden))
        undo.callback(_set_disabled, stage, disabled)
    context.scene.collection.children.link(stage)
    update()
    # A closed eye hides only the instances; the object's own mesh is still evaluated.
    closed = [obj for obj in hidden if _may_have_instances(obj) and obj.hide_get()]
    if len(closed) > _MOST_EYES:
        layer = context.scene.view_layers.new("Terrain Snap")  # in which every eye is open
        undo.callback(context.scene.view_layers.remove, layer)
        undo.enter_context(context.temp_override(view_layer=layer))
        return
    for obj in closed:
        obj.hide_set(False)
        undo.callback(obj.hide_set, True)


def _set_disabled(collection: Collection, values: list[bool]) -> None:
    collection.objects.foreach_set("hide_viewport", values)
    for obj in collection.objects:
        obj.update_tag(refresh={"OBJECT"})


def shown_meshes(
    objects: Sequence[Object],
    reader: MeshReader,
    bare: Container[Object] = (),
    only_shapes: bool = False,
) -> list[list[ShownMesh]]:
    """Each object's meshes, with its instances unless it is `bare`. Call it inside `evaluated`.

    With `only_shapes`, the reader takes nothing from an object but its mesh's shape.
    """
    graph = bpy.context.evaluated_depsgraph_get()
    shown: list[list[ShownMesh]] = []
    instancers: dict[int, tuple[list[ShownMesh], set[Object]]] = {}
    helpers: dict[Collection | None, set[Object]] = {None: set()}
    undeformed: dict[ID, list[ShownMesh]] = {}
    for obj in objects:
        # Most props are plain copies, and asking Blender for each one's mesh takes long.
        is_plain = only_shapes and not (obj.modifiers or obj.parent) and obj.instance_type == "NONE"
        if is_plain and (known := undeformed.get(obj.data)):
            shown.append(known.copy())
            continue
        mesh = reader.read(obj.evaluated_get(graph)) if obj.type == "MESH" else None
        if is_plain and mesh and not obj.data.shape_keys:
            undeformed[obj.data] = [ShownMesh(mesh, None)]
        shown.append([] if mesh is None else [ShownMesh(mesh, None)])
        if _may_have_instances(obj) and obj not in bare:
            source = obj.instance_collection if obj.instance_type == "COLLECTION" else None
            if source not in helpers:
                helpers[source] = set(source.all_objects) - rendered_objects(source)
            instancers[obj.session_uid] = shown[-1], helpers[source]
    for instance in graph.object_instances if instancers else ():
        if instance.is_instance and instance.object.type == "MESH":
            own, unrendered = instancers.get(instance.parent.original.session_uid, (None, set()))
            if own is not None and (mesh := reader.read(instance.object)):
                is_helper = bool(unrendered) and instance.instance_object.original in unrendered
                matrix = np.array(instance.matrix_world, np.float64)
                own.append(ShownMesh(mesh, matrix, bool(instance.particle_system), is_helper))
    for obj, own in zip(objects, shown, strict=True):
        if not own and obj.type == "CURVE" and (mesh := reader.read_wire(obj.evaluated_get(graph))):
            own.append(ShownMesh(mesh, None))
    return shown
