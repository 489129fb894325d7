"""Check: props as they stand, by a measure that never asks the solver."""

import numpy as np

from ....core.numeric.rows import rows_of
from ....core.seating.placing import measure_placed
from ....core.seating.settings import DOWNWARD, TO_WALL, UPWARD
from ....core.steps import Steps
from ...read.props.prop_set import Task, read_props
from .results import Result, Verdicts, past_limits
from .rounding import least_shifts

_WHERE = {
    DOWNWARD: {"floating": "above its seat", "buried": "below its seat"},
    UPWARD: {"floating": "under its ceiling", "buried": "into its ceiling"},
    TO_WALL: {"floating": "from its wall", "buried": "into its wall"},
}


def check_props(task: Task) -> Steps[Result]:
    with read_props(task) as found:
        yield 0.0
        rows = found.usable
        measures = measure_placed(found.site(), found.shapes, found.props, rows)
        verdicts = Verdicts(found, "ok")
    proper = rows_of(found.props, slice(found.count))
    gap = measures.gap
    verdicts.distance[rows] = abs(gap)

    steep, gaping = past_limits(rows_of(proper, rows), measures)
    daylight = measures.daylight[gaping].tolist()
    verdicts.set(
        rows[gaping], "gap", [f"it has a gap of {each:.3f} under its base" for each in daylight]
    )
    degrees = np.degrees(measures.slope[steep]).tolist()
    verdicts.set(
        rows[steep], "steep", [f"the ground under it slopes by {each:.1f}°" for each in degrees]
    )

    rounding = least_shifts(found, proper, proper.rule["align"] > 0)[rows]
    allowed = np.maximum(task.settings.tolerance, rounding)
    directions = proper.rule["direction"][rows]
    for status, is_wrong in (("floating", gap > allowed), ("buried", gap < -allowed)):
        wrong = zip(abs(gap[is_wrong]).tolist(), directions[is_wrong].tolist(), strict=True)
        reasons = [f"it is {size:.3f} {_WHERE[direction][status]}" for size, direction in wrong]
        verdicts.set(rows[is_wrong], status, reasons)
    verdicts.miss(rows[np.isnan(gap)])
    verdicts.skip(found.skipped)
    return verdicts.result("check", found.props, [])
