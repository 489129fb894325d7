"""Setting the heights of roads and buildings from the ungraded ground, before it is graded."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from .....core.numeric.arrays import Flags, Floats
from .....core.numeric.matrices import identities
from .....core.numeric.welding import welded
from .....core.shaping.grade.beds import Work, ribbon
from .....core.shaping.sole import Sole
from .....core.shaping.tolerances import WELD
from ....read.evaluation import update
from ....read.meshes import ObjectFields
from ....read.metric import in_units
from ....read.props.rows import parent_frames
from ....read.things import Thing, followers_of, read_unshaped
from ....settings.rules import Rulebook
from ....write.modifier.records import LAID_NOTES, Gradings
from ....write.modifier.shapes import raise_instances, raise_points
from ....write.modifier.stack import ModifierEdits, why_no_modifier
from ....write.transforms import Mover, why_held
from .beds import road_work

_LEAST_MOVE = 2e-3  # less is the solver's own noise, so a second run moves nothing
_ARRIVED = 1e-3
_NO_SHAPE = "it has no faces of its own to lay on the ground; join its parts"


class UnlaidRoad(NamedTuple):
    """As it was modelled."""

    work: Work
    things: list[Thing]  # the road, and what is arrayed along it


def read_unlaid(roads: Gradings) -> dict[Object, UnlaidRoad | str]:
    """Each road, or why it cannot be laid. Call it inside `evaluated`."""
    groups = {
        road: [obj for obj in (road, *followers) if not why_no_modifier(obj)]
        for road, followers in followers_of(list(roads)).items()
    }
    members = [obj for group in groups.values() for obj in group]
    things = read_unshaped(members)

    rulebook = Rulebook()

    def read(road: Object) -> UnlaidRoad | str:
        if reason := why_no_modifier(road):
            return reason
        if not (things[road].has_faces or things[road].is_bare_curve):
            return _NO_SHAPE
        work = road_work(things[road], None, roads[road], rulebook)
        if isinstance(work, str):
            return work
        return UnlaidRoad(work, [things[obj] for obj in groups[road] if not things[obj].fault()])

    return {road: read(road) for road in roads}


def lay_road(road: UnlaidRoad, rises: Floats, edits: ModifierEdits) -> bool:
    """`rises` are for the vertices of its underside. Says whether that changed anything."""
    sheet = road.work.underside
    width = road.work.grading.width
    sole = Sole(sheet, np.ones(len(rises), bool), sheet.triangles)

    def rises_at(points: Floats) -> Floats:
        """Most are vertices of the underside itself, and need no search."""
        place = welded(np.concatenate([sheet.vertices, points]), WELD)
        known = np.full(len(place), np.nan)
        known[place[: len(rises)]] = rises
        found = known[place[len(rises) :]]
        if np.isnan(found).any():
            found[np.isnan(found)] = sole.under(points[np.isnan(found)]).of(rises)
        return found

    is_changed = False
    for thing in road.things:
        own: Floats
        if thing.is_bare_curve and width:
            kerbs = ribbon(thing.sheet.vertices, thing.edges, thing.tilts, width).vertices
            left, right = rises_at(kerbs).reshape(-1, 2).T
            own = (left + right) / 2
            # So that it twists as the road does, at a junction.
            twist = np.arcsin(np.clip(np.sin(thing.tilts) + (left - right) / width, -1, 1))
            thing = thing.with_tilts(twist)
        else:
            own = rises_at(thing.sheet.vertices)
        is_changed |= raise_points(edits, thing, own, LAID_NOTES if rises.any() else {})
        is_changed |= raise_instances(edits, thing, rises_at(thing.instance_origins))
    return is_changed


def lift_buildings(
    objects: list[Object], rises: Floats, undo: ExitStack
) -> tuple[Flags, dict[Object, str]]:
    """Which were moved, and why some could not be. `undo` learns how to put them back."""
    rises = np.where(abs(rises) > _LEAST_MOVE, rises, 0) * in_units(1)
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
    astray = rows[~(abs(fields.world_matrices()[:, 2, 3] - wanted)[rows] <= in_units(_ARRIVED))]
    mover.restore(astray)
    update()
    held |= {row: why_held(objects[row]) for row in astray.tolist()}
    rises[list(held)] = 0
    return rises != 0, {objects[row]: reason for row, reason in held.items()}
