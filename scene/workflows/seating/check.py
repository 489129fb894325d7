"""Check: props as they stand, by a measure that never asks the solver."""

import numpy as np

from ....core.numeric.rows import rows_of
from ....core.seating.stacking import measure_all
from ....core.steps import Steps
from ...read.props.prop_set import Task, read_props
from .results import Result, Verdicts, past_limits
from .rounding import least_shifts


def check_props(task: Task) -> Steps[Result]:
    with read_props(task) as found:
        yield 0.0
        rows = found.usable
        measures = measure_all(found.site(), found.shapes, found.props, rows)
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
    for status, side, is_wrong in (
        ("floating", "above", gap > allowed),
        ("buried", "below", gap < -allowed),
    ):
        reasons = [f"it is {each:.3f} {side} its seat" for each in abs(gap[is_wrong]).tolist()]
        verdicts.set(rows[is_wrong], status, reasons)
    verdicts.miss(rows[np.isnan(gap)])
    verdicts.skip(found.skipped)
    return verdicts.result("check", found.props, [])
