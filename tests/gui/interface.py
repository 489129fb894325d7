"""What a user does and sees, for the interface's tests with and without a window."""

import bpy

from support.gaps import gap_range
from support.scenes import grid_object, world_triangles


def select(*objects):
    """These and no others; the first is the active one."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def picked_terrain(**shape):
    """A grid called Terrain, picked in the panel."""
    terrain = bpy.context.scene.terrain_snap.terrain_object = grid_object(**shape)
    return terrain


def gap(name):
    """How far a prop's nearest point is above the terrain. Names outlast an undo."""
    objects = bpy.data.objects
    return gap_range(world_triangles(objects[name]), world_triangles(objects["Terrain"]))[0]


def channels(*names):
    objects = [bpy.data.objects[name] for name in names]
    return [(obj.location[:], obj.rotation_euler[:], obj.scale[:]) for obj in objects]


def bare_level(window, terrain=None):
    """Ground, in place of the default cube, camera and light."""
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != terrain])
    terrain = terrain or grid_object()
    bpy.context.scene.terrain_snap.terrain_object = terrain
    yield from window.look((0, 0, 0), 35)
    return terrain


def take_a_brush(window):
    """Some Linux builds come without Blender's brush library."""
    yield from window.idle()
    if bpy.context.tool_settings.sculpt.brush is None:
        bpy.data.brushes.new("Raise", mode="SCULPT").asset_mark()
        with window.in_view():
            bpy.ops.brush.asset_activate(
                asset_library_type="LOCAL", relative_asset_identifier="Brush/Raise"
            )
        yield from window.idle()
