"""From rows to a report."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.holding.loose import Remark
from ....core.holding.neighbours import Hold
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.report import HOLDS, Item, Report, some_names
from ....core.seating.measure import Measures
from ....core.seating.props import Props
from ....core.seating.settings import DEFAULTS, TO_WALL, UPWARD, Settings
from ...read.meshes import ObjectFields
from ...read.props.prop_set import PropSet

NO_GROUND = "there is no ground under it; move it over the terrain"
_NOTHING_VISIBLE = (
    "there is no ground under it; move it over a visible mesh that is not among the props, "
    "or choose a terrain"
)
_NOTHING_TO_MOUNT_ON = {
    UPWARD: "there is no ceiling over it; move it under one, or set its direction to down",
    TO_WALL: "there is no wall near it; move it nearer to one, or set its direction to down",
}

_REMARKS = {
    Remark.TOPPLED: "toppled",
    Remark.WOULD_RUN_AWAY: "would roll or slide away, and stayed where put",
    Remark.UNSTABLE: "found no pose that would stay, and stayed where put",
    Remark.CANNOT_TURN: "cannot tip under a stretched parent, and only dropped",
}
_HOLD_REASONS = np.array([HOLDS.get(each.name.lower(), ("",))[0] for each in Hold], object)
NO_SHAPE = HOLDS["shapeless"][0]


class Result(NamedTuple):
    """A report, with the object that a user would select for each of its items."""

    report: Report
    owners: list[Object]


class Statuses:
    """A status, a reason and a distance for each prop. What is set later overrules."""

    def __init__(self, found: PropSet, status: str) -> None:
        """Make it before anything moves."""
        self._found = found
        self._status = np.full(found.count, status, object)
        self._reason = np.full(found.count, "", object)
        self.distance = np.full(found.count, np.nan)
        self._companions = [
            (row, obj) for row, others in found.objects.companions.items() for obj in others
        ]
        self._companions_before = ObjectFields(
            [obj for _, obj in self._companions]
        ).world_matrices()

    def set(self, rows: np.ndarray, status: str, reason: str | list[str] = "") -> None:
        self._status[rows] = status
        self._reason[rows] = reason

    def tell_holds(self, rows: Ints, hold: Ints) -> None:
        """As the reasons of props that are right as they are."""
        self._reason[rows] = _HOLD_REASONS[hold]
        self._reason[rows[(hold == Hold.FIXED) & (self._found.props.shape[rows] < 0)]] = NO_SHAPE

    def miss(self, rows: np.ndarray) -> None:
        self.set(rows, "missed", NO_GROUND if self._found.is_terrain_named else _NOTHING_VISIBLE)
        directions = self._found.props.rule["direction"][: self._found.count]
        missed = np.arange(len(directions))[rows]
        for direction, reason in _NOTHING_TO_MOUNT_ON.items():
            self.set(missed[directions[missed] == direction], "missed", reason)

    def skip(self, reasons: dict[int, str]) -> None:
        self.set(np.array(list(reasons), np.intp), "skipped", list(reasons.values()))

    def result(
        self, action: str, after: Props, warnings: list[str], dry_run: bool = False
    ) -> Result:
        found = self._found
        count = found.count
        distances = self.distance.astype(object)
        distances[np.isnan(self.distance)] = None
        items = list(
            map(
                Item,
                found.names,
                self._status.tolist(),
                self._reason.tolist(),
                _listed(found.props.origin[:count]),
                _listed(after.origin[:count]),
                distances.tolist(),
            )
        )
        for (row, obj), matrix in zip(self._companions, self._companions_before, strict=True):
            start = matrix[:3, 3]
            turn = after.linear[row] @ np.linalg.pinv(np.nan_to_num(found.props.linear[row]))
            end = after.origin[row] + turn @ (start - found.props.origin[row])
            places = _listed(np.array([start, end]))
            items.append(items[row]._replace(name=obj.name, before=places[0], after=places[1]))
        owners = [obj for source in found.sources for obj in source.owners]
        owners += [obj for _, obj in self._companions]
        return Result(Report(action, items, dry_run, [*found.terrain.warnings, *warnings]), owners)


def _listed(origins: Floats) -> list[list[float] | None]:
    """None for a place that JSON cannot hold."""
    listed = origins.tolist()
    for row in np.flatnonzero(~np.isfinite(origins).all(1)):
        listed[row] = None
    return listed


def past_limits(props: Props, measures: Measures) -> tuple[Flags, Flags]:
    """Which stand on ground that is too steep, and which have too much daylight under them."""
    return measures.slope > props.rule["max_slope"], measures.daylight > props.rule["max_gap"]


def unused_options(settings: Settings) -> list[str]:
    """A warning, if the call has options that its contact decides for itself."""
    if settings.contact not in ("auto", "settle", "fixed") or settings.direction != "down":
        return []
    unused = [
        name for name in ("align", "offset") if getattr(settings, name) != getattr(DEFAULTS, name)
    ]
    if not unused:
        return []
    return [
        f'With contact "{settings.contact}", {" and ".join(unused)} counts only for props whose '
        "rule has another contact; put it in a rule, or choose rest."
    ]


def named(found: PropSet, rows: Ints, what: str) -> list[str]:
    if not len(rows):
        return []
    count = "1 prop" if len(rows) == 1 else f"{len(rows):,} props"
    return [f"{count} {what}: {some_names([found.names[row] for row in rows])}."]


def remark_warnings(found: PropSet, remark: Ints) -> list[str]:
    return [
        warning
        for kind, what in _REMARKS.items()
        for warning in named(found, np.flatnonzero(remark == kind), what)
    ]
