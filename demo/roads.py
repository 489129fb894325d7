"""Roads and paths, made of curves."""

from collections.abc import Sequence

import bpy

from .models import Triple, material


def curve(name: str, points: Sequence[Triple]) -> bpy.types.Curve:
    """A smooth line through the points, that does not twist."""
    made = bpy.data.curves.new(name, "CURVE")
    made.dimensions = "3D"
    made.resolution_u = 24
    made.twist_mode = "Z_UP"
    controls = made.splines.new("BEZIER").bezier_points
    controls.add(len(points) - 1)
    for control, point in zip(controls, points, strict=True):
        control.co = point
        control.handle_left_type = control.handle_right_type = "AUTO"
    return made


def paved(
    name: str, points: Sequence[Triple], width: float, thickness: float, colour: str
) -> bpy.types.Curve:
    """A curve whose bevel is a slab that lies on it."""
    section = bpy.data.curves.new(f"{name} section", "CURVE")
    outline = section.splines.new("POLY")
    outline.use_cyclic_u = True
    outline.use_smooth = False
    outline.points.add(3)
    for point, (x, y) in zip(outline.points, ((-1, 0), (-1, 1), (1, 1), (1, 0)), strict=True):
        point.co = (x * width / 2, y * thickness, 0, 1)
    made = curve(name, points)
    made.splines[0].use_smooth = False
    made.bevel_mode = "OBJECT"
    made.bevel_object = bpy.data.objects.new(section.name, section)
    made.bevel_object.use_fake_user = True  # it is in no scene, and a bevel does not keep it saved
    made.use_fill_caps = True
    made.materials.append(material(colour))
    return made
