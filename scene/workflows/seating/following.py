"""Seating again after the terrain has changed, so that each thing is held as it was before."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.holding.dressing import needs_survey, with_pins
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.seating.props import Props
from ....core.seating.settings import (
    AUTO_CONTACT,
    CARRIED,
    DOWNWARD,
    FIXED,
    NOT_PINNED,
    Rules,
    Settings,
)
from ....core.steps import Steps
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.prop_set import PropSet, Task, read_props
from ...read.terrain.surface import Terrain
from ...write.modifier.nodes import INSTANCES
from ...write.modifier.stack import helper_of
from .results import Result
from .snap import snap_found

_PIN_COLUMNS = ["pin_hold", "pin_height", "pin_storey", "pin_relief"]
_BY_ITS_LOOKS = Settings(contact="auto", stack=True)


def has_seated_instances(obj: Object) -> bool:
    return bool(obj.modifiers and helper_of(obj, INSTANCES))


def changed_ground(before: Terrain, after: Terrain) -> Floats:
    """(boxes, 2, 3): the corners of boxes that hold all that differs."""
    everywhere = np.array([[[-np.inf] * 3, [np.inf] * 3]])
    if len(before.meshes) != len(after.meshes):
        return everywhere
    boxes: list[Floats] = [np.empty((0, 2, 3))]
    for old, new, old_matrix, matrix in zip(
        before.meshes, after.meshes, before.matrices, after.matrices, strict=True
    ):
        if not (np.array_equal(old_matrix, matrix) and old.vertices.shape == new.vertices.shape):
            return everywhere
        if old is new:
            continue
        has_moved = (old.vertices != new.vertices).view(np.uint8)
        has_moved = has_moved[:, 0] | has_moved[:, 1] | has_moved[:, 2]
        moved_corners = has_moved.take(new.triangles)
        touched = new.triangles[np.flatnonzero(moved_corners) // 3].ravel()
        if not len(touched):  # only its faces differ
            return everywhere
        points = np.concatenate([old.vertices[touched], new.vertices[touched]])
        points = points @ matrix[:3, :3].T + matrix[:3, 3]
        boxes.append(np.array([[points.min(0), points.max(0)]]))
    return np.concatenate(boxes)


def follow_ground(task: Task, before: Terrain, bystanders: set[Object]) -> Steps[Result]:
    """Seats the task's props, which stood as they should on the terrain as it was `before`.

    `bystanders` among them only go along with what carries them.
    """

    def adjust(obj: Object, settings: Settings) -> Settings:
        if has_seated_instances(obj):
            return replace(settings, grouping="instances")
        return _BY_ITS_LOOKS if obj in bystanders else settings

    with read_props(replace(task, on_scenery=True, adjust=adjust, every_shape=True)) as found:
        rows = found.usable[found.usable < len(found.objects.owners)]
        owners = [found.objects.owners[row] for row in rows.tolist()]
        pins = yield from _pins_on(before, found, rows)
        _tie(found.props, rows, pins, np.array([obj in bystanders for obj in owners], bool))
        result = yield from snap_found(found, task.settings)
    told = [
        index
        for index, (item, obj) in enumerate(zip(result.report.items, result.owners, strict=True))
        if obj not in bystanders or item.status in ("moved", "skipped")
    ]
    items = [result.report.items[index] for index in told]
    return Result(replace(result.report, items=items), [result.owners[index] for index in told])


def _pins_on(terrain: Terrain, found: PropSet, rows: Ints) -> Steps[Rules]:
    """The pin columns of the rows. A rule's contact does not say what a prop happens to be on."""
    props = found.props._replace(rule=found.props.rule.copy())
    by_rule = rows[~needs_survey(props.rule[rows]) & (props.rule["contact"][rows] != FIXED)]
    by_rule = by_rule[props.shape[by_rule] >= 0]
    props.rule["contact"][by_rule] = AUTO_CONTACT
    props.rule["direction"][by_rule] = DOWNWARD
    props.rule["stack"][by_rule] = True
    free = np.zeros(len(props.shape), bool)
    free[rows] = True
    tolerance = DEFAULT_TOLERANCE * found.metre
    site = found.site(terrain.geometry)
    pinned = yield from with_pins(site, found.shapes, props, free, tolerance)
    return pinned.rule[rows][_PIN_COLUMNS].copy()


def _tie(props: Props, rows: Ints, pins: Rules, is_bystander: Flags) -> None:
    """Puts the pins into the rules that go by them. By another rule, what was carried stacks."""
    rules = props.rule
    is_carried = pins["pin_hold"] == CARRIED
    goes_by_pin = needs_survey(rules[rows]) | (rules["contact"][rows] == FIXED)
    is_tied = goes_by_pin & (pins["pin_hold"] != NOT_PINNED) & (is_carried | ~is_bystander)
    rules["contact"][rows[goes_by_pin]] = np.where(is_tied, AUTO_CONTACT, FIXED)[goes_by_pin]
    for name in _PIN_COLUMNS:
        rules[name][rows[is_tied]] = pins[name][is_tied]
    # A pin of the older kind is a height above the terrain, whatever is under the prop.
    rules["stack"][rows[is_carried & (rules["offset"][rows] <= 0)]] = True
