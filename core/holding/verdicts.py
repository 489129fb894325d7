"""Check's word on each prop. It never asks where a prop should go."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import put_rows, rows_of
from ..seating.measure import Measures
from ..seating.props import SUPPORT_RANK, Props, Site
from ..seating.settings import AUTO_CONTACT, FIXED, SETTLE
from ..seating.shape.shapes import Shapes
from ..seating.supports import measure_all
from ..settling.equilibrium import states_of
from ..settling.obstacles import free_falls
from ..steps import Steps
from .confirming import touch_something
from .dressing import Findings, findings_of, needs_survey
from .neighbours import Hold
from .workplace import Workplace, ground_site


class Verdicts(NamedTuple):
    """One row for each prop that was asked about."""

    measures: Measures  # the gap is 0 for a prop that is held, or is wrong in some other way
    hold: Ints  # `Hold.NOTHING` for one that is judged by its gap alone
    is_held: Flags
    is_unconfirmed: Flags  # its gap is none, and yet it touches nothing


def verdicts_on(
    site: Site, shapes: Shapes, props: Props, rows: Ints, tolerance: Floats
) -> Steps[Verdicts]:
    """For some `rows`, where they are now. Each has its `tolerance`, in Blender's units."""
    rules = props.rule[rows]
    is_fixed = rules["contact"] == FIXED
    is_surveyed = needs_survey(rules)
    measures = Measures(np.zeros(len(rows)), *np.full((2, len(rows)), np.nan))
    verdicts = Verdicts(
        measures, np.where(is_fixed, Hold.FIXED, Hold.NOTHING), is_fixed.copy(), is_fixed & False
    )
    findings = None
    if (is_surveyed | (rules["contact"] == AUTO_CONTACT)).any():
        free = np.zeros(len(props.shape), bool)
        free[rows[~is_fixed]] = True
        findings = yield from findings_of(site, shapes, props, free, float(tolerance.min()))
        landscape = findings.landscape
        site = ground_site(findings.level, landscape)
        is_no_support = landscape.is_backdrop[: len(free)]
        is_no_support[rows[~is_surveyed]] = False
        props = props._replace(shape=np.where(is_no_support, -1, props.shape))

    has_limit = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    some = np.flatnonzero(~is_fixed & (~is_surveyed | (has_limit & (props.shape[rows] >= 0))))
    put_rows(measures, some, measure_all(site, shapes, props, rows[some]))
    some = np.flatnonzero(~is_fixed & ~is_surveyed & (abs(measures.gap) <= tolerance))
    verdicts.is_unconfirmed[some] = ~touch_something(
        site, shapes, props, rows[some], tolerance[some]
    )
    if findings:
        some = np.flatnonzero(is_surveyed)
        measures.gap[some], verdicts.hold[some], verdicts.is_held[some] = _surveyed(
            findings, rows[some], tolerance[some]
        )
    return verdicts


def _surveyed(findings: Findings, rows: Ints, tolerance: Floats) -> tuple[Floats, Ints, Flags]:
    """The gap, the hold and whether it is held, as in `Verdicts`."""
    level, landscape, found = findings.level, findings.landscape, findings.survey
    metre = level.site.metre
    hold, is_held = found.hold[rows], found.is_held[rows]
    gap = np.where(hold == Hold.BURIED, found.gap[rows] * metre, 0)
    gap[hold == Hold.OUTLYING] = np.nan

    place = Workplace(level, landscape)
    settles = level.props.rule["contact"][rows] == SETTLE
    stacks = level.props.rule["stack"][rows]
    for is_of_kind, may_carry in ((stacks, True), (~stacks, level.props.rank <= SUPPORT_RANK)):
        some = np.flatnonzero(is_of_kind & (hold == Hold.NOTHING))
        bodies = level.solids.bodies(level.props, rows[some])
        obstacles = place.obstacles(level.props, np.flatnonzero(level.has_shape & may_carry))
        fall = free_falls(obstacles, bodies, rows[some], np.zeros(len(some)))
        gap[some] = np.where(np.isinf(fall), np.nan, fall * metre)

        # One that settles may be within the tolerance of its rest, or lie on one that is unstable.
        is_close = settles[some] & (gap[some] <= tolerance[some])
        some = some[is_close]
        bodies = rows_of(bodies, is_close).shifted(fall[is_close, None] * (0, 0, -1))
        weights = level.weights(bodies, rows[some])
        is_balanced, intersects = states_of(obstacles, bodies, rows[some], weights)
        hold[some] = np.select(
            [intersects, is_balanced], [Hold.INTERSECTING, Hold.STANDS], Hold.ON_EDGE
        )
        is_held[some] = is_balanced
        gap[some] = 0

    is_pinned = findings.is_pinned[rows]
    gap[is_pinned] = -findings.pinned_lift[rows[is_pinned]]
    hold[is_pinned] = Hold.PINNED
    return gap, hold, is_held
