"""Props inside one object: its instances, its particles, or the loose parts of its mesh."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.matrices import apply
from ....core.seating.settings import Rules
from ....core.seating.shape.loose_parts import loose_parts, rigid_motion
from ....core.seating.shape.lower_parts import part_of
from ....core.tolerances import TOUCHING
from ...write.modifier.stack import bypassed, find_modifier
from ..evaluation import ShownMesh
from ..meshes import MeshReader
from .instances import read_instance_matrices, read_instances
from .rows import Rows, as_props, shape_numbers
from .shapes import ShapeLibrary


@dataclass
class InstanceRows(Rows):
    """Both are (n, 4, 4), in the object's own space."""

    incoming: Floats = field(kw_only=True)  # before the add-on's modifier
    shown: Floats = field(kw_only=True)


@dataclass
class ParticleRows(Rows):
    """They can be measured, but Blender lets nothing move them."""


@dataclass
class PartRows(Rows):
    """Vertices are (v, 3), in the object's own space."""

    incoming: Floats = field(kw_only=True)  # before the add-on's modifier
    shown: Floats = field(kw_only=True)
    part_of_vertex: Ints = field(kw_only=True)
    pivots: Floats = field(kw_only=True)  # (n, 3): each row's origin, among the incoming vertices


def _named(obj: Object, word: str, count: int) -> tuple[list[Object], list[str]]:
    name = obj.name
    return [obj] * count, [f"{name} [{word} {number}]" for number in range(count)]


def read_instance_rows(obj: Object, rules: Rules, library: ShapeLibrary) -> InstanceRows:
    """Call these inside `evaluated`."""
    shown, kinds, meshes = read_instances(obj, library.reader)
    incoming = shown
    if find_modifier(obj):
        with bypassed([obj]):
            incoming = read_instance_matrices(obj)
    shapes, faults = shape_numbers([library.assembly(each, np.eye(4)) for each in meshes])
    faulty = np.flatnonzero(np.isin(kinds, list(faults)))
    return InstanceRows(
        *_named(obj, "instance", len(shown)),
        as_props(np.array(obj.matrix_world, float) @ shown, shapes[kinds], rules),
        inexact=np.ones(len(shown), bool),
        skipped={row: faults[kinds[row]] for row in faulty.tolist()},
        incoming=incoming,
        shown=shown,
    )


def read_particle_rows(obj: Object, rules: Rules, library: ShapeLibrary) -> ParticleRows:
    """Blender hands particles over one by one, and in no other way."""
    particles: dict[tuple[str, int], list[ShownMesh]] = defaultdict(list)
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        is_own = each.particle_system and each.parent.original == obj
        if is_own and each.object.type == "MESH" and (mesh := library.reader.read(each.object)):
            key = each.particle_system.name, each.persistent_id[0]
            particles[key].append(ShownMesh(mesh, np.array(each.matrix_world, float)))
    matrices = np.array([own[0].matrix for own in particles.values()]).reshape(-1, 4, 4)
    shapes, faults = shape_numbers(
        [
            library.assembly(own, matrix) if len(own) > 1 else library.single(own[0].mesh)
            for own, matrix in zip(particles.values(), matrices, strict=True)
        ]
    )
    return ParticleRows(
        *_named(obj, "particle", len(matrices)),
        as_props(matrices, shapes, rules),
        inexact=np.ones(len(matrices), bool),
        skipped=faults,
    )


def read_part_rows(
    obj: Object, rules: Rules, library: ShapeLibrary, metre: float
) -> PartRows | None:
    """None if it has no mesh with a size."""
    graph = bpy.context.evaluated_depsgraph_get()
    world = np.array(obj.matrix_world, float)
    shown = library.reader.read(obj.evaluated_get(graph)) if obj.type == "MESH" else None
    if shown is None or not (np.isfinite(shown.vertices).all() and abs(np.linalg.det(world)) > 0):
        return None
    with bypassed([obj]):
        incoming = MeshReader().read(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    if incoming is None or len(incoming.vertices) != len(shown.vertices):
        return None
    # Parts are told apart as they came, so that seating them never joins or splits any.
    before = incoming.vertices @ world[:3, :3].T
    after = shown.vertices @ world[:3, :3].T
    part = loose_parts(before, incoming.triangles, TOUCHING * metre)
    by_part = np.argsort(part[incoming.triangles[:, 0]], kind="stable")
    starts = np.searchsorted(part[incoming.triangles[by_part, 0]], np.arange(part.max() + 2))

    shapes = []
    pivots = []
    motions = []
    for start, stop in pairwise(starts.tolist()):
        triangles = incoming.triangles[by_part[start:stop]]
        own = part_of(before, triangles)
        low = own.vertices.min(0)
        pivot = np.append((low + own.vertices.max(0))[:2] / 2, low[2])
        shapes.append(library.add(own._replace(vertices=own.vertices - pivot)))
        pivots.append(pivot)
        motions.append(rigid_motion(own.vertices, after[np.unique(triangles)]))
    matrices = np.array(motions)
    matrices[:, :3, 3] += apply(matrices[:, :3, :3], np.array(pivots)) + world[:3, 3]
    return PartRows(
        *_named(obj, "part", len(shapes)),
        as_props(matrices, np.array(shapes), rules),
        inexact=np.ones(len(shapes), bool),
        incoming=incoming.vertices,
        shown=shown.vertices,
        part_of_vertex=part,
        pivots=np.array(pivots) @ np.linalg.inv(world[:3, :3]).T,
    )
