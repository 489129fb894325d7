"""Check: props as they stand, by measures that never ask the solver."""

import numpy as np

from ....core.holding.neighbours import Hold
from ....core.holding.verdicts import verdicts_on
from ....core.numeric.rows import rows_of
from ....core.seating.settings import AUTO_CONTACT, DOWNWARD, TO_WALL, UPWARD
from ....core.steps import Steps
from ...read.props.prop_set import Task, read_props
from .results import Result, Statuses, past_limits, unused_options
from .rounding import least_shifts

_WHERE = {
    DOWNWARD: {"floating": "above its seat", "buried": "below its seat"},
    UPWARD: {"floating": "under its ceiling", "buried": "into its ceiling"},
    TO_WALL: {"floating": "from its wall", "buried": "into its wall"},
}
_UNCONFIRMED = "it touches nothing, though it seems to be at its seat"
_ON_LOOSE = "it is on or close over a thing that is in the air"
_ON_EDGE = "it stands on an edge, with daylight under it"
_UNSTABLE = "it would tip or slide from where it is"
_INTERSECTING = "it is partly inside the ground or another thing"


def check_props(task: Task) -> Steps[Result]:
    with read_props(task) as found:
        yield 0.0
        rows = found.usable
        props = rows_of(found.props, rows)
        rounding = least_shifts(found, rows, props, props.rule["align"] > 0)
        allowed = np.maximum(task.settings.tolerance, rounding)
        verdicts = yield from verdicts_on(found.site(), found.shapes, found.props, rows, allowed)
        statuses = Statuses(found, "ok")
    measures, hold, is_held, is_unconfirmed = verdicts
    gap = measures.gap
    statuses.distance[rows] = abs(gap)
    statuses.tell_holds(rows[is_held], hold[is_held])

    steep, gaping = past_limits(props, measures)
    daylight = measures.daylight[gaping].tolist()
    statuses.set(
        rows[gaping], "gap", [f"it has a gap of {each:.3f} under its base" for each in daylight]
    )
    degrees = np.degrees(measures.slope[steep]).tolist()
    statuses.set(
        rows[steep], "steep", [f"the ground under it slopes by {each:.1f}°" for each in degrees]
    )

    is_auto = props.rule["contact"] == AUTO_CONTACT
    statuses.set(rows[is_unconfirmed], "floating", _UNCONFIRMED)
    statuses.set(rows[(hold >= Hold.STANDS) & ~is_held], "floating", _ON_LOOSE)
    is_loose = (hold == Hold.NOTHING) & is_auto & (props.rule["direction"] == DOWNWARD)
    statuses.set(rows[is_loose], "floating", _ON_LOOSE)
    statuses.set(rows[(hold == Hold.ON_EDGE) & is_auto], "gap", _ON_EDGE)
    statuses.set(rows[(hold == Hold.ON_EDGE) & ~is_auto], "unstable", _UNSTABLE)
    statuses.set(rows[hold == Hold.INTERSECTING], "intersecting", _INTERSECTING)
    directions = props.rule["direction"]
    for status, is_wrong in (("floating", gap > allowed), ("buried", gap < -allowed)):
        wrong = zip(abs(gap[is_wrong]).tolist(), directions[is_wrong].tolist(), strict=True)
        reasons = [f"it is {size:.3f} {_WHERE[direction][status]}" for size, direction in wrong]
        statuses.set(rows[is_wrong], status, reasons)
    statuses.miss(rows[np.isnan(gap)])
    statuses.skip(found.skipped)
    return statuses.result("check", found.props, unused_options(task.settings))
