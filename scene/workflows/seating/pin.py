"""Pins: how a prop stands to the terrain, kept in its rule."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core import TerrainSnapError
from ....core.holding.dressing import with_pins
from ....core.numeric.arrays import Ints
from ....core.numeric.rows import rows_of
from ....core.report import Item, Report
from ....core.seating.measure import measure
from ....core.seating.settings import NOT_PINNED, OPTIONS, ORIGIN, REST, SINK, Settings
from ....core.steps import run_steps
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.grouping import as_whole_objects
from ...read.props.prop_set import PropSet, Task, read_props
from ...settings.rules import PIN_FIELDS, Fields, read_rule, write_rule
from .results import Result, Statuses

_LINKED = "it is linked from a library, and cannot keep a pin"


def _for_pinning(obj: Object, settings: Settings) -> Settings:
    """Only an object can hold a pin, and that is measured from where the object is."""
    return replace(as_whole_objects(obj, settings), offset=min(settings.offset, 0), pin_hold=None)


def _for_accepting(obj: Object, settings: Settings) -> Settings:
    return replace(_for_pinning(obj, settings), contact="auto", stack=True, direction="down")


def pin_props(task: Task) -> Result:
    # With Keep Held off, a marker is seated by its origin, and so can be pinned by that.
    settings = replace(task.settings, keep_held=False)
    with read_props(replace(task, settings=settings, adjust=_for_pinning)) as found:
        return _written(found, _pins_of(found))


def accept_props(task: Task) -> Result:
    """Makes the props right where they are. One that no pin can keep there is fixed."""
    settings = replace(task.settings, keep_held=False)
    with read_props(replace(task, settings=settings, adjust=_for_accepting)) as found:
        pins = _pins_of(found, by_height=True)
        return _written(
            found, {row: pins.get(row, {"contact": "fixed"}) for row in found.usable.tolist()}
        )


def _pins_of(found: PropSet, by_height: bool = False) -> dict[int, Fields]:
    """The fields for each row that has ground under it."""
    rows = found.usable
    is_plain = np.isin(found.props.rule["contact"][rows], (REST, SINK, ORIGIN))
    return _heights(found, rows[is_plain]) | _relations(found, rows[~is_plain], by_height)


def _heights(found: PropSet, rows: Ints) -> dict[int, Fields]:
    props = rows_of(found.props, rows)
    heights = measure(found.site(), found.shapes, props).gap + props.rule["offset"]
    contacts = OPTIONS["contact"].values
    return {
        row: {"pin_height": height, "pin_contact": contacts[contact]}
        for row, height, contact in zip(rows.tolist(), heights, props.rule["contact"], strict=True)
        if not np.isnan(height)
    }


def _relations(found: PropSet, rows: Ints, by_height: bool) -> dict[int, Fields]:
    if not len(rows):
        return {}
    free = np.zeros(len(found.props.shape), bool)
    free[rows] = True
    tolerance = DEFAULT_TOLERANCE * found.metre
    steps = with_pins(found.site(), found.shapes, found.props, free, tolerance, by_height)
    rules = run_steps(steps).rule[rows]
    return {
        row: {
            "pin_contact": "auto",
            "pin_hold": OPTIONS["pin_hold"].values[rule["pin_hold"]],
            "pin_height": rule["pin_height"],
            "pin_storey": int(rule["pin_storey"]),
            "pin_relief": rule["pin_relief"],
        }
        for row, rule in zip(rows.tolist(), rules, strict=True)
        if rule["pin_hold"] != NOT_PINNED
    }


def _written(found: PropSet, pins: dict[int, Fields]) -> Result:
    statuses = Statuses(found, "pinned")
    statuses.miss(np.setdiff1d(found.usable, list(pins)))
    statuses.skip(found.skipped)
    for row, pin in pins.items():
        obj = found.objects.owners[row]
        if not obj.is_editable:
            statuses.skip({row: _LINKED})
            continue
        write_rule(obj, _without_pin(read_rule(obj)) | pin)
        statuses.distance[row] = pin.get("pin_height", np.nan)
    return statuses.result("pin", found.props, [])


def _without_pin(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in PIN_FIELDS}


def unpin_objects(objects: list[Object]) -> Report:
    return Report("unpin", [Item(obj.name, *_unpin(obj), None, None, None) for obj in objects])


def _unpin(obj: Object) -> tuple[str, str]:
    """The status and the reason."""
    try:
        fields = read_rule(obj)
        if not any(name in fields for name in PIN_FIELDS):
            return "unchanged", ""
        write_rule(obj, _without_pin(fields))
    except TerrainSnapError as error:
        return "skipped", str(error)
    return "unpinned", ""
