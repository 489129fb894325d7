"""Props as they stand in Blender, judged on the ground that the engine will build."""

import numpy as np

from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.rows import put_rows, rows_of
from ....core.report import Report, some_names
from ....core.seating.measure import Measures
from ....core.seating.props import Props
from ....core.seating.settings import FIXED
from ....core.seating.supports import measure_all
from ....core.steps import Steps
from ....core.surfaces.geometry import Geometry
from ....core.tables.export.pipeline import TriedProps
from ...read.props.prop_set import PropSet, Task, read_props
from ..seating.results import Statuses, past_limits
from .engine_relations import keeps_relations, relations_of

NO_ENGINE_GROUND = "the table has no ground under it"


def try_props(
    task: Task, engine_ground: Geometry, layer: str, tolerance: float
) -> Steps[TriedProps]:
    """A prop that is as far off in Blender is no fault of the export, and gets only a warning."""
    with read_props(task) as found:
        rows = found.usable
        related = rows[keeps_relations(found.props.rule[rows])]
        relations = yield from relations_of(found, related, engine_ground, layer, tolerance)
        no_lifts = np.zeros(len(found.props.shape))
        lifts_due = relations.applied_to(no_lifts)
        lifts_due[relations.aloft] = lifts_to_table(found.props, relations.aloft, engine_ground)
        in_blender = measures_on(found, None, found.props, rows, no_lifts).gap
        measures = measures_on(found, engine_ground, found.props, rows, lifts_due)
        verdicts = Statuses(found, "ok")
    gap = measures.gap
    is_as_far = (abs(gap - in_blender) <= tolerance) & (abs(gap) > tolerance)
    off_in_both = is_as_far | (np.isnan(gap) & np.isnan(in_blender))
    verdicts.distance[rows] = abs(gap)
    judge(verdicts, found, rows[~off_in_both], rows_of(measures, ~off_in_both), tolerance)
    report = verdicts.result("export", found.props, []).report
    measured = [item for row, item in enumerate(report.items) if row not in found.skipped]
    names = some_names([found.names[row] for row in rows[off_in_both]])
    warning = f"Off the ground in Blender already, and so in the engine too: {names}."
    return TriedProps(Report("export", measured), [warning] if names else [], None)


def lifts_to_table(props: Props, rows: Ints, engine_ground: Geometry) -> Floats:
    """From each one's origin."""
    x, y, z = props.origin[rows].T
    return engine_ground.heights(x, y) - z


def measures_on(
    found: PropSet, ground: Geometry | None, props: Props, rows: Ints, lifts_due: Floats
) -> Measures:
    """Of some rows. One that is fixed or keeps its relations has no seat but by `lifts_due`."""
    rules = props.rule[rows]
    is_fixed = rules["contact"] == FIXED
    has_seat = ~is_fixed & ~keeps_relations(rules)
    has_limits = np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"])
    measures = Measures(*np.full((3, len(rows)), np.nan))
    some = np.flatnonzero(has_seat | (has_limits & ~is_fixed))
    put_rows(measures, some, measure_all(found.site(ground), found.shapes, props, rows[some]))
    measures.gap[~has_seat] = -lifts_due[rows[~has_seat]]
    return measures


def judge(
    verdicts: Statuses, found: PropSet, rows: Ints, measures: Measures, tolerance: float
) -> None:
    """Names those of the rows that are wrong by their `measures` on the engine's ground."""
    steep, gaping = past_limits(rows_of(found.props, rows), measures)
    gap = measures.gap
    degrees = np.degrees(measures.slope)
    for status, is_wrong, sizes, words in (
        ("gap", gaping, measures.daylight, "it would have a gap of {:.3f} under its base"),
        ("steep", steep, degrees, "the ground under it would slope by {:.1f}°"),
        ("floating", gap > tolerance, gap, "it would float by {:.3f}"),
        ("buried", gap < -tolerance, -gap, "it would sink by {:.3f}"),
    ):
        reasons = [f"{words.format(size)} in the engine" for size in sizes[is_wrong].tolist()]
        verdicts.set(rows[is_wrong], status, reasons)
    verdicts.set(rows[np.isnan(gap)], "missed", NO_ENGINE_GROUND)
