"""Levels that artists made, from the reference data."""

import logging
import re

import bpy

# Which objects of each are its ground.
FINISHED = {
    "house": "FloorB|HouseWall|RoomWall|RoomCeiling",
    "island": "terrain|refRoad",
    "meadow": "Plane.00[2-5]|Plane.047|Circle|m2triple",
    "cave": "tunnel|lake_bed",
}
ROUGH = {"village": "Ground", "room": "floor|wall|Ceiling"}


def open_level(data, name):
    """Its ground and its props, in an empty file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    path = data / "levels" / ("rough" if name in ROUGH else "finished") / f"{name}.glb"
    logging.disable(logging.INFO)  # the importer would print a line for each mesh
    bpy.ops.import_scene.gltf(filepath=str(path))
    objects = sorted(bpy.context.scene.objects, key=lambda obj: obj.name)
    ground = [obj for obj in objects if re.match((FINISHED | ROUGH)[name], obj.name)]
    return ground, [obj for obj in objects if obj not in ground]


def joined_to(ground, met):
    """The objects that touch the ground, or something that does. `met` is from `touching`."""
    joined = set(ground)
    while more := {obj for obj in met if obj not in joined and met[obj] & joined}:
        joined |= more
    return joined - set(ground)
