"""Props that are objects: a hierarchy, or several that move together."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Constraint, Object

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.matrices import identities
from ....core.seating.props import Props
from ....core.seating.settings import ORIGIN, Rules
from ..meshes import ObjectFields
from .rows import Rows, as_props, missing_shapes, shape_numbers
from .shapes import ShapeLibrary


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
    return ((rules["contact"] != ORIGIN) | (rules["align"] > 0) | has_limits | any_stack).tolist()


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
