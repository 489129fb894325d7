"""Every kind of prop that is hard to seat. Each builder puts one at a place, and returns it."""

import math

import bpy
from mathutils import Vector

from .scenes import box, cubes_on_points, link, mesh_data


def plain(at):
    return box("Plain", at)


def origin_elsewhere(at):
    return box("Elsewhere", Vector(at) - Vector((30, 0, 9)), low=(29.5, 0, 9), high=(30.5, 1, 10))


def imported(at):
    prop = box("Imported", at, low=(-40, 0, -40), high=(40, 150, 40))
    prop.rotation_euler, prop.scale = (math.pi / 2, 0, 0.4), (0.01, 0.01, 0.01)
    return prop


def mirrored(at):
    prop = box("Mirrored", at)
    prop.scale = (1, -1.2, -0.8)
    return prop


def with_deltas(at):
    prop = box("Deltas", Vector(at) - Vector((1, 0, 2)))
    prop.delta_location, prop.delta_scale = (1, 0, 2), (1, 1.3, 2)
    prop.delta_rotation_euler, prop.rotation_euler = (0, 0, 0.8), (0.1, 0, 7)
    return prop


def quaternion(at):
    prop = box("Quaternion", at)
    prop.rotation_mode, prop.rotation_quaternion = "QUATERNION", (2, 0, 0.1, 1)
    prop.delta_rotation_quaternion = (0.8, 0, 0, 0.6)
    return prop


def axis_angle(at):
    prop = box("AxisAngle", at)
    prop.rotation_mode, prop.rotation_axis_angle = "AXIS_ANGLE", (1, 0.1, 0, 1)
    return prop


def modified(at):
    prop = box("Modified", at)
    array = prop.modifiers.new("Down", "ARRAY")
    array.relative_offset_displace = (0, 0, -1)
    return prop


def family(at):
    """An empty with a mesh two levels down, and a light, a camera and an empty far below."""
    root, middle = link("Family", location=at), link("Middle", location=(0, 0, -1))
    middle.parent, box("Member", (0.2, 0, -1)).parent = root, middle
    for data in (bpy.data.lights.new("Lamp", "POINT"), bpy.data.cameras.new("Eye"), None):
        link("Helper", data, (0, 0, -20)).parent = root
    return root


def _instance(at, source):
    prop = link("Instance", location=at)
    prop.instance_type, prop.instance_collection = "COLLECTION", source
    prop.rotation_euler.z = 1
    return prop


def _source(name, prepare=lambda source: None):
    if name not in bpy.data.collections:
        source = bpy.data.collections.new(name)
        source.instance_offset = (100, 0, 3)
        box("Source", (100, 0, 1), source)
        prepare(source)
    return bpy.data.collections[name]


def instance_of_unlinked(at):
    return _instance(at, _source("Unlinked"))


def instance_of_excluded(at):
    def exclude(source):
        bpy.context.scene.collection.children.link(source)
        bpy.context.view_layer.layer_collection.children[source.name].exclude = True

    return _instance(at, _source("Excluded", exclude))


def node_instances(at):
    return cubes_on_points(link("Nodes", mesh_data("Points", [(0, 0, -1), (0.3, 0, 0.5)], []), at))


def curve(at):
    data = bpy.data.curves.new("Pipe", "CURVE")
    data.dimensions, data.bevel_depth, data.bevel_resolution = "3D", 0.3, 0
    points = data.splines.new("POLY").points
    points.add(1)
    points[1].co = (1, 0.3, 0, 1)
    return link("Pipe", data, at)


def text(at):
    data = bpy.data.curves.new("Sign", "FONT")
    data.body, data.extrude, data.resolution_u = "H", 0.1, 1
    prop = link("Sign", data, at)
    prop.rotation_euler.x = math.pi / 2
    return prop


def _skewed(name, data, at):
    parent = link(name, data, at)
    parent.rotation_euler, parent.scale = (0.15, -0.1, 2), (1.3, 0.7, -1.1)
    return parent


def under_a_skewed_parent(at):
    prop = box("Child", (0.1, 0, 1))
    prop.parent = _skewed("Skewed", None, at)
    prop.matrix_parent_inverse[2][3] = 2
    return prop


def on_a_bone(at):
    if "Rig" not in bpy.data.armatures:
        rig = bpy.context.view_layer.objects.active = link("Rig", bpy.data.armatures.new("Rig"))
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones.new("Bone").tail = (0.1, 0.1, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
    prop = box("Held", (0, 0, 0))
    prop.parent = _skewed("Rig", bpy.data.armatures["Rig"], at)
    prop.parent_type, prop.parent_bone = "BONE", "Bone"
    return prop


def child_of(at):
    prop = box("Adopted", (0, 0, 0))
    constraint = prop.constraints.new("CHILD_OF")
    constraint.target, constraint.set_inverse_pending = _skewed("Target", None, at), False
    return prop


def locked(at):
    prop = box("Locked", at)
    prop.lock_location = (True, True, True)
    return prop


def driven(at):
    prop = box("Driven", at)
    prop.driver_add("location", 2).driver.expression = "20"
    return prop


def constrained(at):
    prop = box("Constrained", at)
    prop.constraints.new("COPY_LOCATION").target = link("Anchor", location=at)
    return prop


def limited(at):
    prop = box("Limited", (*at[:2], 30))
    limit = prop.constraints.new("LIMIT_LOCATION")
    limit.use_min_z, limit.min_z = True, 25
    return prop


def keyframed(at):
    prop = box("Keyframed", at)
    prop.keyframe_insert("location", frame=1)
    return prop


def under_a_flat_parent(at):
    prop = box("Flattened", at)
    prop.parent = link("Flat")
    prop.parent.scale.z = 0
    return prop


MOVABLE = (
    plain,
    origin_elsewhere,
    imported,
    mirrored,
    with_deltas,
    quaternion,
    axis_angle,
    modified,
    family,
    instance_of_unlinked,
    instance_of_excluded,
    node_instances,
    curve,
    text,
    under_a_skewed_parent,
    on_a_bone,
    child_of,
)
CAUSES = {
    locked: "locked",
    driven: "driven",
    constrained: "constrained",
    limited: "constrained",
    keyframed: "keyframed",
    under_a_flat_parent: "scale of zero",
}


def channels(obj):
    names = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
    return {name: getattr(obj, name)[:] for name in names}
