"""Props as rows for the solver: a shape and a matrix each, from whichever kind of source."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Constraint, Object

from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.matrices import apply, determinants, identities
from ....core.seating.props import PLAIN_RANK, Props
from ....core.seating.settings import ORIGIN, Rules
from ....core.seating.shape.loose_parts import loose_parts, rigid_motion
from ....core.seating.shape.lower_parts import part_of
from ....core.tolerances import TOUCHING
from ...write.modifier.nodes import INSTANCES
from ...write.modifier.stack import bypassed, helper_of, without_moved_instances
from ..evaluation import ShownMesh
from ..meshes import MeshReader, ObjectFields
from .instances import read_instance_matrices, read_instances
from .shapes import NO_SHAPE, Found, ShapeLibrary

_NO_VOLUME = 1e-30


@dataclass
class Rows:
    """The props from one source. Each kind of source adds what its writer needs."""

    owners: list[Object]  # what a user would select for each row
    names: list[str]
    props: Props
    inexact: Flags  # its place went through several float32 matrices
    skipped: dict[int, str] = field(default_factory=dict)  # cannot even be measured, and why


def as_props(matrices: Floats, shapes: Ints, rules: Rules, frames: Floats | None = None) -> Props:
    """`matrices` are (n, 4, 4). With no `frames` (n, 3, 3), the props turn in the world's."""
    count = len(matrices)
    return Props(
        shape=shapes.astype(np.intp),
        linear=matrices[:, :3, :3].copy(),
        origin=matrices[:, :3, 3].copy(),
        frame=identities(count) if frames is None else frames,
        rule=np.broadcast_to(rules, count).copy(),
        heading=np.full(count, np.nan),
        rank=np.full(count, PLAIN_RANK),
    )


def matrices_of(props: Props) -> Floats:
    """(n, 4, 4)"""
    matrices = np.tile(np.eye(4), (len(props.shape), 1, 1))
    matrices[:, :3, :3] = props.linear
    matrices[:, :3, 3] = props.origin
    return matrices


def shape_numbers(found: list[Found]) -> tuple[Ints, dict[int, str]]:
    """The numbers, and the faults of those that have none."""
    faults = {row: each for row, each in enumerate(found) if isinstance(each, str)}
    if faults:
        found = [NO_SHAPE if row in faults else each for row, each in enumerate(found)]
    return np.array(found, np.intp), faults


def unusable_transforms(props: Props) -> dict[int, str]:
    parts = (props.linear, props.origin[:, None], props.frame)
    finite = np.all([np.isfinite(part).all((1, 2)) for part in parts], axis=0)
    flattened = abs(determinants(np.nan_to_num(props.frame))) < _NO_VOLUME
    return dict.fromkeys(
        np.flatnonzero(flattened).tolist(), "it or its parent has a scale of zero; give that a size"
    ) | dict.fromkeys(np.flatnonzero(~finite).tolist(), "its transform is not a number")


def missing_shapes(families: list[list[Object]]) -> dict[int, str]:
    """A missing library leaves empty stand-ins, which would pass for props with no geometry."""
    if not bpy.data.libraries:
        return {}
    return {
        row: f'its shape is missing from the library "{block.library.filepath}"; restore that'
        for row, family in enumerate(families)
        for obj in family
        for block in (obj, obj.data, obj.instance_collection)
        if block and block.is_missing
    }


def random_headings(names: list[str], seed: int) -> Floats:
    """From the name, so that a prop's heading depends neither on the others nor on its last one."""
    draws = b"".join(
        hashlib.blake2s(f"{seed}:{name}".encode(errors="replace"), digest_size=4).digest()
        for name in names
    )
    return np.frombuffer(draws, "<u4") * (2 * np.pi / 2**32)


@dataclass
class ObjectRows(Rows):
    """A row's owner leads it. Its `companions`, if it has any, go through the same motion."""

    families: list[list[Object]] = field(default_factory=list)  # those that make up each shape
    companions: dict[int, list[Object]] = field(default_factory=dict)


def active_constraints(obj: Object) -> list[Constraint]:
    return [each for each in obj.constraints if each.enabled and each.influence and each.is_valid]


def parent_frames(objects: list[Object]) -> Floats:
    """(n, 3, 3): from the space that each object's location and rotation act in, to the world."""
    frames = identities(len(objects))
    for row, obj in enumerate(objects):
        if obj.parent or obj.constraints:
            frames[row] = _parent_frame(obj)
    return frames


def _parent_frame(obj: Object) -> Floats:
    is_adopted = any(each.type == "CHILD_OF" for each in active_constraints(obj))
    if is_adopted or (obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE")):
        basis = np.nan_to_num(np.array(obj.matrix_basis)[:3, :3])
        return np.array(obj.matrix_world)[:3, :3] @ np.linalg.pinv(basis)
    if obj.parent:
        return np.array((obj.parent.matrix_world @ obj.matrix_parent_inverse).to_3x3())
    return np.eye(3)


def needs_shape(rules: Rules, any_stack: bool) -> list[bool]:
    """Reading shapes takes most of the time, and a plain snap by origin can do without."""
    has_limits = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    turns = (rules["align"] > 0) | rules["joined"]
    return ((rules["contact"] != ORIGIN) | turns | has_limits | any_stack).tolist()


def read_object_rows(
    roots: list[Object],
    families: list[list[Object]],
    companions: dict[int, list[Object]],
    rules: Rules,
    library: ShapeLibrary,
) -> ObjectRows:
    """A family is empty where no shape is needed. Call it inside `evaluated`."""
    matrices = ObjectFields(roots).world_matrices()
    frames = parent_frames(roots)
    found, assembled = library.of_families(roots, families, matrices)
    shapes, faults = shape_numbers(found)
    return ObjectRows(
        owners=roots,
        names=[obj.name for obj in roots],
        props=as_props(matrices, shapes, rules, frames),
        inexact=np.array(assembled, bool) | (frames != np.eye(3)).any((1, 2)),
        skipped=missing_shapes(families) | faults,
        families=families,
        companions=companions,
    )


def reread_places(roots: list[Object], rows: Ints, props: Props) -> None:
    """Puts the present places of some of the roots into their rows of `props`."""
    some = [roots[row] for row in rows.tolist()]
    matrices = ObjectFields(some).world_matrices()
    props.linear[rows] = matrices[:, :3, :3]
    props.origin[rows] = matrices[:, :3, 3]
    props.frame[rows] = parent_frames(some)


@dataclass
class InstanceRows(Rows):
    """Both are (n, 4, 4), in the object's own space."""

    incoming: Floats = field(kw_only=True)  # before the add-on's modifier moves them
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
    if helper_of(obj, INSTANCES):
        with without_moved_instances(obj):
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
