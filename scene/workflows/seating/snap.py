"""Snapping: read the scene once, solve, write once, and verify."""

import numpy as np

from ....core.holding.dressing import needs_survey
from ....core.holding.loose import Remark
from ....core.numeric.arrays import Flags, Ints
from ....core.numeric.rows import rows_of
from ....core.seating.floor.storeys import changed_floor
from ....core.seating.props import Props
from ....core.seating.settings import DOWNWARD, Settings
from ....core.seating.stacking import Refusals
from ....core.seating.supports import measure_all
from ....core.steps import Steps
from ....core.tolerances import OTHER_FLOOR
from ...read.evaluation import update
from ...read.meshes import ObjectFields
from ...read.props.prop_set import PropSet, Task, read_props
from ...read.props.rows import reread_places
from ...write.modifier.stack import ModifierEdits
from ...write.transforms import why_held
from ...write.writers import PropWriter
from .planning import make_plan
from .reshaping import unseated_by_own_change
from .results import Result, Statuses, named, past_limits, remark_warnings, unused_options
from .rounding import are_astray

_CHANGES_SHAPE = "its shape changes as it moves; apply what deforms it, or use origin contact"


def snap_props(task: Task, dry_run: bool = False) -> Steps[Result]:
    """After an error or a cancel, every object is as it was."""
    with read_props(task) as found:
        return (yield from snap_found(found, task.settings, dry_run))


def snap_found(found: PropSet, settings: Settings, dry_run: bool = False) -> Steps[Result]:
    """Call it inside `read_props`."""
    with ModifierEdits() as edits:
        statuses = Statuses(found, "unchanged")
        stuck: Refusals = {}
        while True:
            yield 0.0
            attempt = _Attempt(found, edits, settings, dry_run, stuck)
            try:
                if (yield from attempt.run()):
                    return _result(found, attempt, statuses, settings, dry_run)
            except BaseException:
                attempt.take_back()
                raise
            attempt.take_back()


class _Attempt:
    """One try at seating. It is not sound if Blender turns out to keep a prop from its seat."""

    def __init__(
        self,
        found: PropSet,
        edits: ModifierEdits,
        settings: Settings,
        dry_run: bool,
        stuck: Refusals,
    ) -> None:
        """`stuck` are the rows that earlier tries found so. This one adds to them."""
        self._found = found
        self._edits = edits
        self._settings = settings
        self._dry_run = dry_run
        self._stuck = stuck
        self._writers: list[PropWriter] = []
        self.props = found.props  # where they are by now
        self.refused = dict(stuck)
        self.moved, self.missed, self.plain = np.zeros((3, found.count), bool)
        self.hold, self.remark = np.zeros((2, found.count), np.intp)

    def run(self) -> Steps[bool]:
        """A prop that another one's move drags along is seated again, from where that left it."""
        found = self._found
        stacks = found.props.rule["stack"].any()
        free = np.setdiff1d(found.usable, list(self._stuck))
        astray = free[:0]
        pending = free
        while True:
            start = self.props
            yield from self._seat(pending)
            if self._dry_run or not self.moved.any():
                return True
            free = np.setdiff1d(free, list(self.refused))
            earlier = astray
            astray = self._astray(start, free[free < len(found.objects.owners)])
            if not len(astray):
                break
            if np.array_equal(astray, earlier) or len(self._writers) > len(free):
                self._stuck |= {row: why_held(found.objects.owners[row]) for row in astray.tolist()}
                return False
            self.moved[astray] = True
            reread_places(found.objects.owners, astray, self.props)
            pending = free if stacks else astray
        reshaped = unseated_by_own_change(found, self.props, np.flatnonzero(self.moved))
        self._stuck |= dict.fromkeys(reshaped.tolist(), _CHANGES_SHAPE)
        return not len(reshaped)

    def _seat(self, rows: Ints) -> Steps[None]:
        found = self._found
        writer = PropWriter(found, self.props, self._edits, self._settings.shift_keyframes)
        plan = yield from make_plan(
            found, self.props, rows, self._settings.keep_held, writer.obstacles
        )
        self.refused |= plan.dressed.refused
        if not self._dry_run:
            self._writers.append(writer)
            writer.write(plan.moves)
            update()
        self.props = plan.after._replace(frame=plan.after.frame.copy())
        self.moved[plan.moves.rows] = True
        self.missed[rows] = plan.missed[rows]
        self.plain[rows] = plan.dressed.seats.plain[rows]
        self.hold[rows] = plan.dressed.hold[rows]
        self.remark[rows] = plan.dressed.remark[rows]

    def _astray(self, start: Props, rows: Ints) -> Ints:
        """Of some objects, those that are not where the plan has them."""
        actual = ObjectFields(self._found.objects.owners).world_matrices()[rows]
        wanted = rows_of(self.props, rows)
        return rows[are_astray(start.origin[rows], wanted, actual, self._found.metre)]

    def take_back(self) -> None:
        for writer in reversed(self._writers):
            writer.take_back()
        update()


def _result(
    found: PropSet, attempt: _Attempt, statuses: Statuses, settings: Settings, dry_run: bool
) -> Result:
    proper = slice(found.count)
    shifts = attempt.props.origin[proper] - found.props.origin[proper]
    statuses.distance[:] = np.linalg.norm(np.nan_to_num(shifts), axis=1)
    statuses.tell_holds(np.arange(found.count), attempt.hold)
    statuses.set(attempt.moved, "moved")
    statuses.miss(attempt.missed)
    statuses.skip(attempt.refused | found.skipped)
    stands = ~attempt.missed
    stands[[*attempt.refused, *found.skipped]] = False
    went_far = stands & (abs(shifts[:, 2]) > OTHER_FLOOR * found.metre)
    went_far &= found.props.rule["direction"][proper] == DOWNWARD
    went_far &= ~needs_survey(found.props.rule[proper])
    warnings = unused_options(settings)
    warnings += remark_warnings(found, np.where(stands, attempt.remark, Remark.NONE))
    warnings += _floor_warnings(found, attempt.props, np.flatnonzero(went_far & ~attempt.plain))
    warnings += _limit_warnings(found, attempt.props, stands)
    return statuses.result("snap", attempt.props, warnings, dry_run)


def _floor_warnings(found: PropSet, after: Props, rows: Ints) -> list[str]:
    if not len(rows):
        return []
    changed = changed_floor(
        found.site(), found.shapes, rows_of(found.props, rows), rows_of(after, rows)
    )
    return named(found, rows[changed], "changed floor")


def _limit_warnings(found: PropSet, after: Props, stands: Flags) -> list[str]:
    rules = after.rule[: found.count]
    rows = np.flatnonzero(
        stands & (np.isfinite(rules["max_slope"]) | np.isfinite(rules["max_gap"]))
    )
    if not len(rows):
        return []
    measures = measure_all(found.site(), found.shapes, after, rows)
    steep, gaping = past_limits(rows_of(after, rows), measures)
    return [
        *named(found, rows[steep], "on ground steeper than max_slope"),
        *named(found, rows[gaping], "with a gap under the base wider than max_gap"),
    ]
