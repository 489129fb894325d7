"""Props as they stand in Blender, judged on the ground that the engine will build."""

import numpy as np

from ....core.numeric.arrays import Ints
from ....core.numeric.rows import rows_of
from ....core.report import Report, some_names
from ....core.seating.measure import Measures
from ....core.seating.supports import measure_all
from ....core.surfaces.geometry import Geometry
from ....core.tables.export.pipeline import TriedProps
from ...read.props.prop_set import PropSet, Task, read_props
from ..seating.results import Statuses, past_limits

NO_ENGINE_GROUND = "the table has no ground under it"


def try_props(task: Task, engine_ground: Geometry, tolerance: float) -> TriedProps:
    """A prop that is as far off in Blender is no fault of the export, and gets only a warning."""
    with read_props(task) as found:
        rows = found.usable
        in_blender = measure_all(found.site(), found.shapes, found.props, rows).gap
        measures = measure_all(found.site(engine_ground), found.shapes, found.props, rows)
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
