"""The 3D viewport's regions, and the rays through their pixels."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Area, Context, Object, Region

from ..core.numeric.arrays import Floats

_STEP_BACK = 3  # Blender's own framing is too close to show the ground around a prop


def view_regions(area: Area | None) -> list[Region]:
    """Four in a quad view; none if the area is not a 3D viewport."""
    if area is None or area.type != "VIEW_3D":
        return []
    return [region for region in area.regions if region.type == "WINDOW"]


def region_at(area: Area, x: int, y: int) -> Region | None:
    """The view at a window position, or None."""
    for region in view_regions(area):
        if 0 <= x - region.x < region.width and 0 <= y - region.y < region.height:
            return region
    return None


def ray_through(region: Region, x: float, y: float) -> tuple[Floats, Floats]:
    """The origin and unit direction for a window position.

    It starts at the eye, or on an orthographic view's near plane. Blender's own helpers work in
    float32, which shows in u and v on a small triangle.
    """
    view = region.data
    across = 2 * (x - region.x) / region.width - 1
    up = 2 * (y - region.y) / region.height - 1
    near = np.linalg.solve(np.array(view.window_matrix, float), [across, up, -1, 1])
    near /= near[3]
    start, step = ([0, 0, 0, 1], near[:3]) if view.is_perspective else (near, [0, 0, -1])
    to_world = np.linalg.inv(np.array(view.view_matrix, float))
    direction = to_world[:3, :3] @ step
    return (to_world @ start)[:3], direction / np.linalg.norm(direction)


def frame_selected(context: Context) -> None:
    regions = view_regions(context.area)
    if regions and not bpy.app.background:
        with context.temp_override(region=regions[-1]):
            bpy.ops.view3d.view_selected(use_all_regions=True)
        for region in regions:
            region.data.view_distance *= _STEP_BACK


def frame_point(context: Context, point: Sequence[float], distance: float) -> None:
    for region in view_regions(context.area):
        if region.data.view_perspective == "CAMERA":
            region.data.view_perspective = "PERSP"
        region.data.view_location = point
        region.data.view_distance = distance


def select_only(context: Context, objects: list[Object]) -> None:
    layer = context.view_layer
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
        layer.objects.active = obj
