"""What each object is taken for, and the bed that the ground is graded to."""

from collections.abc import Mapping
from functools import cached_property

import bpy
import numpy as np

from .....core.numeric.arrays import Floats
from .....core.shaping.grade.beds import Work, is_sheet, pad_under, ribbon
from .....core.shaping.options import Grading
from .....core.shaping.sheets import Sheet
from .....core.shaping.sole import find_sole
from .....core.shaping.tolerances import ROAD_LIFT
from .....core.surfaces.assembly import PlacedMesh, joined
from ....read.evaluation import shown_meshes
from ....read.meshes import MeshReader
from ....read.metric import in_metres, metric_matrix
from ....read.props.hierarchy import Hierarchy
from ....read.things import CURVE_TYPES, Thing, read_things
from ....settings.rules import Rulebook, readable_rule
from ....write.modifier.records import Gradings

_NO_FACES = "it has no faces; grade to a mesh, or to a curve with a bevel or a width"
_NO_WIDTH = "it has no width; give the curve a bevel, or set the width"
_NO_FLOOR = "it has no floor to put a pad under; set a margin"
_NO_UNDERSIDE = "it has no underside for the ground to follow; set the width, or grade it as a pad"
_NOT_A_NUMBER = "its transform or one of its vertices is not a number"


class Families:
    """A building is an object with its children, but for those that are graded to by themselves."""

    def __init__(self, objects: list[bpy.types.Object]) -> None:
        self._objects = objects

    @cached_property
    def members(self) -> dict[bpy.types.Object, list[bpy.types.Object]]:
        hierarchy = Hierarchy()
        own = set(self._objects)
        return {
            obj: [
                obj,
                *(
                    child
                    for child in hierarchy.descendants(obj, stop_at=own)
                    if child not in own and not child.hide_render
                ),
            ]
            for obj in self._objects
        }

    @property
    def everything(self) -> list[bpy.types.Object]:
        return [member for family in self.members.values() for member in family]

    def shapes(self) -> dict[bpy.types.Object, Sheet | None]:
        """In the world, in metres; None with no faces. Call it inside `evaluated`."""
        everything = self.everything
        shown = dict(zip(everything, shown_meshes(everything, MeshReader()), strict=True))
        found: dict[bpy.types.Object, Sheet | None] = {}
        for obj, family in self.members.items():
            meshes = [
                PlacedMesh(
                    each.mesh.vertices,
                    each.mesh.triangles,
                    metric_matrix(member.matrix_world if each.matrix is None else each.matrix),
                )
                for member in family
                for each in shown[member]
                if len(each.mesh.face_starts) and not (each.is_helper or each.is_particle)
            ]
            found[obj] = Sheet(*joined(meshes)) if meshes else None
        return found


def kind_of(obj: bpy.types.Object, shape: Sheet | None, grading: Grading) -> str:
    if grading.kind != "auto":
        return grading.kind
    return "road" if obj.type in CURVE_TYPES or (shape and is_sheet(shape)) else "pad"


def rules_seat(obj: bpy.types.Object, rulebook: Rulebook) -> tuple[float | None, bool]:
    """The offset that its rules set, if any, and whether they seat it by its origin."""
    if not rulebook.has_rule(obj):
        return None, False
    holder = rulebook.setter_of(obj, "offset")
    offset = readable_rule(holder)["offset"] if holder else None
    holder = rulebook.setter_of(obj, "contact")
    return offset, bool(holder) and readable_rule(holder)["contact"] == "origin"


def read_works(
    gradings: Gradings, shapes: Mapping[bpy.types.Object, Sheet | None]
) -> dict[bpy.types.Object, Work | str]:
    """Each as it is shown now, or why it has no bed. Call it inside `evaluated`."""
    rulebook = Rulebook()
    roads = [obj for obj, each in gradings.items() if kind_of(obj, shapes[obj], each) == "road"]
    things = read_things(roads)

    def read(obj: bpy.types.Object) -> Work | str:
        shape = shapes[obj]
        if shape and not np.isfinite(shape.vertices).all():
            return _NOT_A_NUMBER
        if obj in things:
            return road_work(things[obj], shape, gradings[obj], rulebook)
        return _pad_work(obj, shape, gradings[obj], rulebook) if shape else _NO_FACES

    return {obj: read(obj) for obj in gradings}


def _in_force(obj: bpy.types.Object, grading: Grading, rulebook: Rulebook) -> Grading:
    """In metres. A rule's offset wins over the call's."""
    offset, _ = rules_seat(obj, rulebook)
    return (grading if offset is None else grading._replace(offset=offset)).scaled(in_metres(1))


def _pad_work(
    obj: bpy.types.Object, shape: Sheet, grading: Grading, rulebook: Rulebook
) -> Work | str:
    grading = _in_force(obj, grading, rulebook)
    pad = pad_under(shape.vertices, grading.margin)
    if pad is None:
        return _NO_FLOOR
    if rules_seat(obj, rulebook)[1]:
        pad = pad.raised(metric_matrix(obj.matrix_world)[2, 3] - pad.vertices[:, 2])
    return Work("pad", pad, grading.offset or 0.0, grading._replace(margin=0.0))


def road_work(
    thing: Thing, whole: Sheet | None, grading: Grading, rulebook: Rulebook
) -> Work | str:
    """`whole` has its children and instances, which count if it has no shape of its own."""
    grading = _in_force(thing.obj, grading, rulebook)
    sheet = thing.fault() or _road_sheet(thing, whole, grading.width)
    if isinstance(sheet, str):
        return sheet
    depth = grading.offset
    if depth is None:
        shape = thing.sheet if thing.has_faces else whole
        depth = ROAD_LIFT if thing.is_bare_curve or (shape and is_sheet(shape)) else 0.0
    extra = max((grading.width or 0) - sheet.width, 0) / 2 if thing.has_faces else 0
    return Work("road", sheet, depth, grading._replace(margin=grading.margin + extra))


def _road_sheet(thing: Thing, whole: Sheet | None, width: float | None) -> Sheet | str:
    if thing.is_bare_curve:
        return _strip(thing.sheet.vertices, thing.edges, thing.tilts, width) or _NO_WIDTH
    shape = thing.sheet if thing.has_faces else whole
    if shape is None:
        return _NO_FACES
    sole = find_sole(shape)
    if len(sole.underside):
        return Sheet(sole.shape.vertices, sole.underside).trimmed()
    vertices = sole.shape.vertices
    strip = _strip(vertices, sole.edges, np.zeros(len(vertices)), width)
    return strip or (_NO_WIDTH if thing.obj.type in CURVE_TYPES else _NO_UNDERSIDE)


def _strip(vertices: Floats, edges: np.ndarray, tilts: Floats, width: float | None) -> Sheet | None:
    if width is None or not len(edges):
        return None
    strip = ribbon(vertices, edges, tilts, width).welded()[0].trimmed()
    return strip if len(strip.triangles) else None
