"""Props from the reference kit."""

import logging

import bpy

from .scenes import link


def imported(path):
    before = set(bpy.data.objects)
    logging.disable(logging.INFO)  # the importer would print a line for each mesh
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50)
    return [obj for obj in bpy.data.objects if obj not in before and obj.type == "MESH"]


def kit_mesh(data, name):
    """Of an asset that is one object. Each is imported once."""
    if name not in bpy.data.meshes:
        obj, *others = imported(data / "levels" / "halloween_kit" / f"{name}.gltf")
        obj.data.name = name
        bpy.data.batch_remove([obj, *others])
    return bpy.data.meshes[name]


def kit_prop(data, name, location, collection=None):
    return link(name, kit_mesh(data, name), location, collection)
