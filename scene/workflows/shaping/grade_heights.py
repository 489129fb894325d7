"""Setting the heights of roads and buildings from the ungraded ground, before it is graded."""

from contextlib import ExitStack

import bpy
import numpy as np

from ....core.numeric.arrays import Floats
from ....core.numeric.matrices import identities
from ....core.shaping.grade.profile import laying_rises
from ....core.shaping.options import Grading
from ....core.shaping.sole import Sole
from ....core.surfaces.geometry import Geometry
from ...read.evaluation import update
from ...read.meshes import ObjectFields
from ...read.props.rows import parent_frames
from ...read.things import Thing, read_thing
from ...write.modifier.shapes import raise_instances, raise_points
from ...write.modifier.stack import ModifierEdits, bypassed, why_no_modifier
from ...write.transforms import Mover, why_held
from .grade_beds import road_sheet

_LEAST_MOVE = 2e-3  # less is the solver's own noise, so a second run moves nothing
_ARRIVED = 1e-3
_NO_SHAPE = "it has no faces of its own to lay on the ground; join its parts"


def lay_road(
    group: list[bpy.types.Object], grading: Grading, ground: Geometry, edits: ModifierEdits
) -> bool | str:
    """Lays the first object, and those arrayed along it. Whether that changed them, or why not."""
    reason = why_no_modifier(group[0])
    if reason or grading.max_gradient is None:
        return reason or False
    group = [obj for obj in group if not why_no_modifier(obj)]
    with bypassed(group):
        road, *followers = (read_thing(obj) for obj in group)
    if not (road.has_faces or road.is_bare_curve):
        return _NO_SHAPE
    sheet = road.fault() or road_sheet(road, None, grading.width)
    if isinstance(sheet, str):
        return sheet
    rises = np.nan_to_num(laying_rises(sheet, ground, grading.max_gradient))
    bed = Sole(sheet, np.ones(len(rises), bool), sheet.triangles)

    def lay(thing: Thing) -> bool:
        own = bed.under(thing.sheet.vertices).of(rises)
        changed = raise_points(edits, thing, own, {})
        return raise_instances(edits, thing, bed.under(thing.instance_origins).of(rises)) or changed

    changes = [lay(thing) for thing in (road, *followers) if not thing.fault()]
    return any(changes)


def lift_buildings(
    objects: list[bpy.types.Object], rises: Floats, undo: ExitStack
) -> tuple[Floats, dict[bpy.types.Object, str]]:
    """How far each was moved, and why some could not be. `undo` learns how to put them back."""
    rises = np.where(abs(rises) > _LEAST_MOVE, rises, 0)
    fields = ObjectFields(objects)
    wanted = fields.world_matrices()[:, 2, 3] + rises
    mover = Mover(objects, parent_frames(objects), False)
    undo.callback(update)
    undo.callback(mover.restore)

    def moves(rows: np.ndarray) -> tuple[np.ndarray, Floats, Floats, np.ndarray]:
        return (
            rows,
            np.outer(rises[rows], (0, 0, 1)),
            identities(len(rows)),
            np.zeros(len(rows), bool),
        )

    rows = np.flatnonzero(rises)
    held = mover.obstacles(*moves(rows))
    rows = rows[~np.isin(rows, list(held))]
    mover.move(*moves(rows))
    update()
    astray = rows[~(abs(fields.world_matrices()[:, 2, 3] - wanted)[rows] <= _ARRIVED)]
    mover.restore(astray)
    update()
    held |= {row: why_held(objects[row]) for row in astray.tolist()}
    rises[list(held)] = 0
    return rises, {objects[row]: reason for row, reason in held.items()}
