"""The other ways to get the same answers, each written as a careful user would write it."""

import bpy
import numpy as np
from embreex import mesh_construction, rtcore_scene
from mathutils.bvhtree import BVHTree

from inputs import link

SKY = 200.0


def world_mesh(objects):
    """By Blender's fastest route, the same that Terrain Snap takes."""
    graph, vertices, triangles = bpy.context.evaluated_depsgraph_get(), [], []
    for obj in objects:
        mesh = obj.evaluated_get(graph).data
        points = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
        corners = np.empty(len(mesh.loops), np.int32)
        mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
        loops = np.empty((len(mesh.loop_triangles), 3), np.uint32)
        mesh.loop_triangles.foreach_get("loops", loops.ravel())
        matrix = np.array(obj.matrix_world, np.float32)
        triangles.append(corners.take(loops) + sum(map(len, vertices)))
        vertices.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(vertices), np.concatenate(triangles)


def downward_rays(x, y):
    origins, directions = np.empty((len(x), 3), np.float32), np.zeros((len(x), 3), np.float32)
    origins[:, 0], origins[:, 1], origins[:, 2], directions[:, 2] = x, y, SKY, -1
    return origins, directions


class Embree:
    def __init__(self, objects):
        self._scene = rtcore_scene.EmbreeScene()
        vertices, triangles = world_mesh(objects)
        mesh_construction.TriangleMesh(self._scene, vertices, triangles)

    def distances(self, origins, directions):
        found = self._scene.run(origins, directions, query="DISTANCE")
        return np.where(found < 1e30, found, np.nan)

    def heights(self, rays):
        return SKY - self.distances(*rays)


def bvh_tree(objects):
    if len(objects) == 1:
        return BVHTree.FromObject(objects[0], bpy.context.evaluated_depsgraph_get())
    return BVHTree.FromPolygons(
        *(part.tolist() for part in world_mesh(objects)), all_triangles=True
    )


def bvh_distances(tree, origins, directions):
    cast = tree.ray_cast
    found = [cast(*ray)[3] for ray in zip(origins.tolist(), directions.tolist(), strict=True)]
    return np.array(found, float)


def bvh_snap(props, terrain):
    """Sets Z and nothing else."""
    cast = bvh_tree(terrain).ray_cast
    for obj in props:
        location = obj.location
        hit = cast((location.x, location.y, SKY), (0, 0, -1))[0]
        if hit is not None:
            location.z = hit.z
    bpy.context.view_layer.update()


def shrinkwrap_heights(props, terrain):
    for obj in props:
        constraint = obj.constraints.new("SHRINKWRAP")
        constraint.target, constraint.shrinkwrap_type = terrain[0], "PROJECT"
        constraint.project_axis, constraint.project_axis_space = "NEG_Z", "WORLD"
    bpy.context.view_layer.update()
    return np.array([obj.matrix_world.translation.z for obj in props])


class RaycastNode:
    """Geometry nodes that move a cloud of points onto one terrain object."""

    def __init__(self, terrain, rays):
        tree = bpy.data.node_groups.new("Drop", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        kinds = ("ObjectInfo", "Raycast", "SetPosition")
        target, cast, move = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
        target.inputs["Object"].default_value = terrain[0]
        cast.inputs["Ray Length"].default_value = 10 * SKY
        tree.links.new(target.outputs["Geometry"], cast.inputs["Target Geometry"])
        tree.links.new(cast.outputs["Hit Position"], move.inputs["Position"])
        tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], move.inputs["Geometry"])
        tree.links.new(move.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
        mesh = bpy.data.meshes.new("Points")
        mesh.vertices.add(len(rays[0]))
        mesh.attributes["position"].data.foreach_set("vector", rays[0].ravel())
        self._cloud = link("Points", mesh)
        self._modifier = self._cloud.modifiers.new("Drop", "NODES")
        self._modifier.node_group, self._modifier.show_viewport = tree, False

    def heights(self):
        self._modifier.show_viewport = True
        mesh = self._cloud.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        points = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
        self._modifier.show_viewport = False
        return points[:, 2]
