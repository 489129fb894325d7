"""Low-polygon models, made of boxes and cones."""

from typing import NamedTuple

import bpy
import bmesh
import numpy as np
from mathutils import Matrix

COLOURS = {
    "Bark": (0.16, 0.08, 0.04),
    "Needles": (0.03, 0.17, 0.07),
    "Leaves": (0.55, 0.3, 0.03),
    "Stone": (0.33, 0.33, 0.34),
    "Plaster": (0.85, 0.78, 0.62),
    "Tiles": (0.5, 0.09, 0.04),
    "Wood": (0.42, 0.23, 0.09),
    "Paint": (0.8, 0.1, 0.05),
    "Glass": (0.03, 0.07, 0.12),
    "Water": (0.06, 0.32, 0.5),
    "Grass": (0.2, 0.38, 0.08),
    "Earth": (0.4, 0.29, 0.16),
    "Asphalt": (0.11, 0.11, 0.12),
    "Gravel": (0.72, 0.62, 0.44),
}
TINT = "Tint"
Triple = tuple[float, float, float]


class Solid(NamedTuple):
    kind: str  # box, gable, ball, cone or column
    colour: str
    centre: Triple
    size: Triple


def material(name: str) -> bpy.types.Material:
    if name not in bpy.data.materials:
        made = bpy.data.materials.new(name)
        made.diffuse_color = (*COLOURS[name], 1)
        if not made.node_tree:
            made.use_nodes = True
        shader = next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = made.diffuse_color
        shader.inputs["Roughness"].default_value = made.roughness = 0.9
        shader.inputs["Specular IOR Level"].default_value = 0.1
    return bpy.data.materials[name]


def tinted_grass() -> bpy.types.Material:
    """It takes its colour from the mesh's colour attribute `TINT`."""
    grass = material("Grass")
    tree = grass.node_tree
    source = tree.nodes.new("ShaderNodeVertexColor")
    source.layer_name = TINT
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    tree.links.new(source.outputs["Color"], shader.inputs["Base Color"])
    return grass


def _unit_solid(builder: bmesh.types.BMesh, kind: str) -> list[bmesh.types.BMVert]:
    if kind in ("cone", "column"):
        top = 0.5 if kind == "column" else 0.02
        made = bmesh.ops.create_cone(
            builder, cap_ends=True, segments=8, radius1=0.5, radius2=top, depth=1
        )
    elif kind == "ball":
        made = bmesh.ops.create_icosphere(builder, subdivisions=2, radius=0.5)
        bumps = np.random.default_rng(1).uniform(0.88, 1.1, len(made["verts"]))
        for vertex, bump in zip(made["verts"], bumps, strict=True):
            vertex.co *= bump
    else:
        made = bmesh.ops.create_cube(builder, size=1)
        for vertex in made["verts"]:
            vertex.co.y *= 0.02 if kind == "gable" and vertex.co.z > 0 else 1
    return list(made["verts"])


def model(name: str, solids: list[Solid]) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    builder = bmesh.new()
    colours = list(dict.fromkeys(solid.colour for solid in solids))
    for colour in colours:
        mesh.materials.append(material(colour))
    for kind, colour, centre, size in solids:
        vertices = _unit_solid(builder, kind)
        bmesh.ops.transform(builder, matrix=Matrix.LocRotScale(centre, None, size), verts=vertices)
        for face in {face for vertex in vertices for face in vertex.link_faces}:
            face.material_index = colours.index(colour)
    builder.to_mesh(mesh)
    builder.free()
    return mesh


PINE = [
    Solid("column", "Bark", (0, 0, 1), (0.55, 0.55, 2)),
    *(
        Solid("cone", "Needles", (0, 0, 2.8 + 1.3 * k), (3.6 - 0.8 * k,) * 2 + (2.8,))
        for k in range(3)
    ),
]
MAPLE = [
    Solid("column", "Bark", (0, 0, 1.3), (0.5, 0.5, 2.6)),
    Solid("ball", "Leaves", (0, 0, 3.7), (3.6, 3.6, 3.3)),
]
ROCK = [Solid("ball", "Stone", (0, 0, 0), (2.2, 1.6, 1.1))]
HOUSE = [
    Solid("box", "Stone", (0, 0, 0.8), (6.2, 4.6, 1.6)),
    Solid("box", "Plaster", (0, 0, 3), (6, 4.4, 2.8)),
    Solid("gable", "Tiles", (0, 0, 5.5), (6.8, 5.4, 2.2)),
    Solid("box", "Stone", (1.8, 0.8, 6), (0.7, 0.7, 1.8)),
    *(Solid("box", "Glass", (x, 0, 3.1), (0.9, 4.5, 1.1)) for x in (-1.9, 0, 1.9)),
    Solid("box", "Glass", (0, 0, 3.1), (6.1, 1.1, 1.1)),
]
CRATE = [
    Solid("box", "Wood", (0, 0, 0.65), (1.3, 1.3, 1.3)),
    *(Solid("box", "Bark", (0, 0, z), (1.36, 1.36, 0.14)) for z in (0.25, 1.05)),
]
FLAG = [
    Solid("column", "Plaster", (0, 0, 1.6), (0.16, 0.16, 4.4)),
    Solid("box", "Paint", (0.8, 0, 3.25), (1.5, 0.06, 0.95)),
]
STALL = [
    Solid("box", "Plaster", (0, 0, 1.1), (4.4, 2, 0.2)),
    *(Solid("box", "Bark", (x, y, 0.5), (0.2, 0.2, 1)) for x in (-2, 2) for y in (-0.8, 0.8)),
]
BARREL = [
    Solid("column", "Paint", (0, 0, 0.55), (0.9, 0.9, 1.1)),
    *(Solid("column", "Bark", (0, 0, z), (0.96, 0.96, 0.1)) for z in (0.25, 0.85)),
]
PLANK = [Solid("box", "Plaster", (0, 0, 0), (3.2, 0.6, 0.14))]
SIGN = [
    Solid("box", "Paint", (0, -0.06, 0), (2.6, 0.12, 0.7)),
    Solid("box", "Plaster", (0, -0.13, 0), (2.1, 0.02, 0.2)),
]
BALLOON = [
    Solid("box", "Wood", (0, 0, 0.4), (1, 1, 0.8)),
    Solid("column", "Bark", (0, 0, 1.3), (0.1, 0.1, 1.2)),
    Solid("ball", "Paint", (0, 0, 3.6), (3.4, 3.4, 3.8)),
]
FENCE = [
    *(Solid("box", "Bark", (x, 0, 0.6), (0.16, 0.16, 1.2)) for x in (-0.92, 0.92)),
    *(Solid("box", "Plaster", (0, 0, z), (2, 0.07, 0.16)) for z in (0.5, 0.95)),
]
BRIDGE = [
    Solid("box", "Plaster", (0, 0, -0.3), (34, 5, 0.6)),
    *(Solid("box", "Stone", (x, 0, -5.6), (1.3, 4.2, 10)) for x in (-7, 7)),
    *(Solid("box", "Paint", (0, y, 1), (34, 0.16, 0.16)) for y in (-2.35, 2.35)),
    *(
        Solid("box", "Paint", (x, y, 0.46), (0.16, 0.16, 0.92))
        for x in range(-16, 17, 2)
        for y in (-2.35, 2.35)
    ),
]
