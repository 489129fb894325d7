"""The reference terrains as Blender objects."""

import bpy
import numpy as np

from .scenes import grid_object


def panda(data):
    image = bpy.data.images.load(str(data / "terrain" / "panda_heightfield.png"))
    image.colorspace_settings.name = "Non-Color"
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    heights = pixels.reshape(1024, 1024, -1)[..., 0] * 200
    return [grid_object("Panda", heights, (2046, 2046), (1024, 1024))]


def chrono(data):
    path = data / "terrain" / "chrono_multilayer.obj"
    bpy.ops.wm.obj_import(filepath=str(path), forward_axis="Y", up_axis="Z")
    return list(bpy.context.selected_objects)


def truck_town(data):
    bpy.ops.import_scene.gltf(filepath=str(data / "terrain" / "truck_town" / "town_model.gltf"))
    return [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]
