"""Seating again after the terrain has changed, so that what stands on a prop stays on it."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.numeric.rows import rows_of
from ....core.seating.carrying import gaps_to_carriers
from ....core.seating.overlaps import world_boxes
from ....core.seating.settings import DEFAULTS, Settings
from ....core.steps import Steps
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.grouping import as_whole_objects
from ...read.props.prop_set import Task, read_props
from ...read.props.surroundings import things_near, visible_things
from ...read.terrain.scatter import has_nodes, has_particles
from ...settings.rules import Rulebook, readable_rule
from ...write.modifier.nodes import INSTANCES
from ...write.modifier.stack import find_modifier, helper_of
from .results import Result
from .snap import snap_props


def has_seated_instances(obj: Object) -> bool:
    return bool(obj.modifiers and helper_of(obj, INSTANCES))


def snap_with_dressing(task: Task) -> Steps[Result]:
    """Props that stand on other things go on doing so, and take along all that stands on them."""
    riders, passengers = _find_riders(task)

    def adjust(obj: Object, settings: Settings) -> Settings:
        if obj in passengers:  # it has no rule, so it keeps just the gap that it has
            return replace(DEFAULTS, stack=True, offset=passengers[obj])
        if has_seated_instances(obj):
            return replace(settings, grouping="instances")
        return replace(settings, stack=True) if obj in riders else settings

    return snap_props(
        replace(task, objects=[*task.objects, *passengers], on_scenery=True, adjust=adjust)
    )


def _find_riders(task: Task) -> tuple[set[Object], dict[Object, float]]:
    """The task's props that stand on a thing; and the other objects that stand on those props."""
    whole = [
        obj
        for obj in task.objects
        if not (
            obj.modifiers and (has_seated_instances(obj) or has_nodes(obj) or has_particles(obj))
        )
    ]
    own = set(whole)
    # Reading by origin would leave the shapes out.
    survey = replace(task, objects=whole, adjust=as_whole_objects, every_shape=True)
    with read_props(survey) as found:
        low, high = world_boxes(found.shapes, rows_of(found.props, found.usable))
    things = visible_things({*task.objects, *(task.terrain or ())}, Rulebook())
    near = things_near(things, low, high, with_contents=True)
    others = [obj for obj in near if not find_modifier(obj)]

    def adjust(obj: Object, settings: Settings) -> Settings:
        return as_whole_objects(obj, settings) if obj in own else DEFAULTS

    with read_props(replace(survey, objects=whole + others, adjust=adjust)) as found:
        owners = found.objects.owners
        is_own = np.array([obj in own for obj in owners], bool)
        slack = DEFAULT_TOLERANCE * found.metre
        everything = np.ones(len(owners), bool)
        gaps = gaps_to_carriers(found.shapes, found.props, is_own, everything, found.metre)
        riders = {owners[row] for row in np.flatnonzero(abs(gaps) <= slack)}
        passengers: dict[Object, float] = {}
        moves = is_own.copy()
        while True:
            gaps = gaps_to_carriers(found.shapes, found.props, ~moves, moves, found.metre)
            rows = np.flatnonzero(abs(gaps) <= slack)
            if not len(rows):
                break
            passengers |= {owners[row]: float(gaps[row]) for row in rows}
            moves[rows] = True
    # A pin is a height above the terrain, whatever is under the prop.
    return {obj for obj in riders if "pin_height" not in readable_rule(obj)}, passengers
