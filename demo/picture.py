"""The before-and-after picture. Cycles draws it on the processor, so no display is needed."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from ..core.atomic import written_atomically
from ..core.numeric.arrays import Floats

_WIDTH = 800
_HEIGHT = 520
_GUTTER = 8
_DRAFT_PERCENTAGE = 25
_EYE = Vector((11, -76, 33))
_TARGET = Vector((3, -8, 7))
_VIEWPORT_LENS = 45  # wider than the camera, to leave room for the sidebar


def set_stage(collection: bpy.types.Collection) -> None:
    """A camera, a sun and a sky."""
    scene = bpy.context.scene
    lens = bpy.data.cameras.new("Camera")
    lens.lens = 31
    scene.camera = bpy.data.objects.new("Camera", lens)
    scene.camera.location = _EYE
    scene.camera.rotation_euler = (_TARGET - _EYE).to_track_quat("-Z", "Y").to_euler()
    light = bpy.data.lights.new("Sun", "SUN")
    light.energy = 3.3
    light.color = (1, 0.94, 0.84)
    sun = bpy.data.objects.new("Sun", light)
    sun.location = (0, 0, 60)
    sun.rotation_euler = (0.75, 0, -0.8)
    for obj in (scene.camera, sun):
        collection.objects.link(obj)
    scene.world = bpy.data.worlds.new("Sky")
    if not scene.world.node_tree:
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.42, 0.58, 0.78, 1)
    scene.render.engine = "CYCLES"  # type: ignore[assignment]
    scene.render.resolution_x = _WIDTH
    scene.render.resolution_y = _HEIGHT
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    # Not every build has a denoiser, and direct light alone is nearly free of noise.
    scene.cycles.samples = 12
    scene.cycles.max_bounces = 0
    scene.cycles.use_denoising = False


def aim_viewports() -> None:
    """So that the saved file opens on the camera's view of the level, and not inside the river."""
    areas = [area for screen in bpy.data.screens for area in screen.areas]
    for space in (area.spaces.active for area in areas if area.type == "VIEW_3D"):
        space.lens = _VIEWPORT_LENS
        space.region_3d.view_location = _TARGET
        space.region_3d.view_distance = (_TARGET - _EYE).length - 2  # in front of the camera
        space.region_3d.view_rotation = (_TARGET - _EYE).to_track_quat("-Z", "Y")


def render(caption: str, scratch: Path, is_draft: bool) -> Floats:
    """Pixels [row, column, RGBA], with the caption in the top left corner."""
    scene = bpy.context.scene
    text = bpy.data.curves.new("Caption", "FONT")
    text.body = caption
    text.size = 0.055
    ink = bpy.data.materials.new("Ink")
    if ink.node_tree:
        ink.node_tree.nodes.clear()
    ink.diffuse_color = (0, 0, 0, 1)
    ink.specular_intensity = 0
    text.materials.append(ink)
    label = bpy.data.objects.new("Caption", text)
    label.parent = scene.camera
    label.location = (-0.55, 0.31, -1)
    label.visible_shadow = False
    scene.collection.objects.link(label)
    scene.render.resolution_percentage = _DRAFT_PERCENTAGE if is_draft else 100
    bpy.ops.render.render()
    scene.render.resolution_percentage = 100
    bpy.data.images["Render Result"].save_render(str(scratch / "frame.png"))
    image = bpy.data.images.load(str(scratch / "frame.png"))
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    bpy.data.batch_remove([label, text, ink, image])
    return pixels


def save_side_by_side(frames: list[Floats], path: Path) -> None:
    pixels = np.hstack([frames[0], np.ones((len(frames[0]), _GUTTER, 4), np.float32), frames[1]])
    image = bpy.data.images.new("Picture", pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(pixels.ravel())
    with written_atomically(path) as draft:
        image.save(filepath=str(draft.absolute()))
    bpy.data.images.remove(image)
