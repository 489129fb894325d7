"""Pins: a prop's height above the terrain, kept in its rule."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core import TerrainSnapError
from ....core.numeric.rows import rows_of
from ....core.report import Item, Report
from ....core.seating.measure import measure
from ....core.seating.settings import OPTIONS, Settings
from ...read.props.grouping import as_whole_objects
from ...read.props.prop_set import Task, read_props
from ...settings.rules import PIN_FIELDS, read_rule, write_rule
from .results import Result, Verdicts

_LINKED = "it is linked from a library, and cannot keep a pin"


def _for_pinning(obj: Object, settings: Settings) -> Settings:
    """Only an object can hold a pin, and that is measured from where the object is."""
    return replace(as_whole_objects(obj, settings), offset=min(settings.offset, 0))


def pin_props(task: Task) -> Result:
    with read_props(replace(task, adjust=_for_pinning)) as found:
        rows = found.usable
        props = rows_of(found.props, rows)
        heights = measure(found.site(), found.shapes, props).gap + props.rule["offset"]
        verdicts = Verdicts(found, "pinned")
    verdicts.miss(rows[np.isnan(heights)])
    verdicts.skip(found.skipped)
    for place in np.flatnonzero(~np.isnan(heights)).tolist():
        row = int(rows[place])
        obj = found.objects.owners[row]
        if not obj.is_editable:
            verdicts.skip({row: _LINKED})
            continue
        contact = OPTIONS["contact"].values[props.rule["contact"][place]]
        write_rule(obj, read_rule(obj) | {"pin_height": heights[place], "pin_contact": contact})
        verdicts.distance[row] = heights[place]
    return verdicts.result("pin", found.props, [])


def unpin_objects(objects: list[Object]) -> Report:
    return Report("unpin", [Item(obj.name, *_unpin(obj), None, None, None) for obj in objects])


def _unpin(obj: Object) -> tuple[str, str]:
    """The status and the reason."""
    try:
        fields = read_rule(obj)
        if not any(name in fields for name in PIN_FIELDS):
            return "unchanged", ""
        write_rule(obj, {name: fields[name] for name in fields if name not in PIN_FIELDS})
    except TerrainSnapError as error:
        return "skipped", str(error)
    return "unpinned", ""
