"""Props under Auto or Settle, or on walls, keep on the engine's ground what holds them in Blender.

1. Scattered instances that touch the terrain just keep their depth in it. A survey is too slow.
2. The rest is surveyed once, in Blender: a table may have a hundred times the terrain's triangles.
3. What the terrain holds rises or falls with the ground under it, by the kind of pin that it would
   get. Nothing turns, so a loose thing just rests as deep as it does now.
4. What another thing holds goes along with that.
"""

from typing import NamedTuple

import numpy as np

from ....core.holding.dressing import findings_of
from ....core.holding.level import FOOTING_LINES
from ....core.holding.pins import pinned_rules
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.rows import joined_rows, rows_of
from ....core.seating.props import Props
from ....core.seating.settings import (
    AUTO,
    AUTO_CONTACT,
    DOWNWARD,
    FIXED,
    KEEPS_LEVEL,
    LOOSE,
    NOT_PINNED,
    OPTIONS,
    PLANTED,
    REST,
    SETTLE,
    Rules,
)
from ....core.seating.solver import solve
from ....core.steps import Steps
from ....core.surfaces.geometry import BOTTOM, TOP, Geometry
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.prop_set import PropSet


class Relations(NamedTuple):
    """Rows are those of the props."""

    grounded: Ints
    lifts: Floats  # of those; NaN where the engine has no ground
    riders: Ints
    holders: Ints  # of those
    aloft: Ints  # that stay, on a layer of the terrain which the table leaves out

    def applied_to(self, others: Floats) -> Floats:
        """The lifts of all the rows, from those of the `others`, which may hold some of these."""
        lifts = others.copy()
        lifts[self.grounded] = self.lifts
        for _storey in self.riders:
            of_holders = np.nan_to_num(lifts[self.holders])
            if np.array_equal(lifts[self.riders], of_holders):
                break
            lifts[self.riders] = of_holders
        return lifts


def keeps_relations(rules: Rules) -> Flags:
    is_held = np.isin(rules["contact"], (AUTO_CONTACT, SETTLE)) | (rules["direction"] != DOWNWARD)
    return is_held & (rules["contact"] != FIXED)


def relations_of(
    found: PropSet, free: Ints, ground: Geometry, layer: str, tolerance: float
) -> Steps[Relations]:
    """Of the `free` rows that keep theirs, and of those among the others that are stacked.

    `layer` is the one of the terrain that the `ground` holds.
    """
    free = free[found.props.shape[free] >= 0]  # nothing tells what holds a thing with no shape
    related = free[keeps_relations(found.props.rule[free])]
    scatter = _of_scatter(found, related[related >= found.first_rows[1]], ground, layer, tolerance)
    settled = np.union1d(scatter.grounded, scatter.aloft)
    if len(settled) == len(related):
        return scatter
    stacked = free[found.props.rule["stack"][free].astype(bool)]
    rows = np.setdiff1d(np.union1d(related, stacked), settled)
    others = yield from _surveyed(found, rows, settled, ground, layer, tolerance)
    return joined_rows(scatter, others)


def _of_scatter(
    found: PropSet, rows: Ints, ground: Geometry, layer: str, tolerance: float
) -> Relations:
    """Of those of the rows that touch the terrain. One that is sunk goes by its origin."""
    depth = _lifts_to_rest(found, None, rows, AUTO)
    touches = depth >= -tolerance
    is_aloft = touches.copy()
    is_aloft[touches] = _are_off_the_table(found, rows[touches], layer, tolerance)
    grounded = rows[touches & ~is_aloft]
    depth = depth[touches & ~is_aloft]
    rests = depth <= tolerance
    origins = found.props.origin[grounded, None, :2]
    lifts = _ground_changes(found, ground, origins, ~rests, layer)
    lifts[rests] = _lifts_to_rest(found, ground, grounded[rests], AUTO) - depth[rests]
    return Relations(grounded, lifts, rows[:0], rows[:0], rows[is_aloft])


def _surveyed(
    found: PropSet, rows: Ints, left_out: Ints, ground: Geometry, layer: str, tolerance: float
) -> Steps[Relations]:
    """The rows that are `left_out` hold nothing."""
    props = _with_rule(found.props, rows, contact=AUTO_CONTACT, stack=True)
    props = props._replace(shape=props.shape.copy())
    props.shape[left_out] = -1
    is_free = np.zeros(len(props.shape), bool)
    is_free[rows] = True
    findings = yield from findings_of(
        found.site(), found.shapes, props, is_free, DEFAULT_TOLERANCE * found.metre
    )
    level = findings.level
    kind = pinned_rules(level, findings.landscape, findings.survey, rows)["pin_hold"]
    holder = findings.survey.holder[rows]
    moves = kind != KEEPS_LEVEL
    rides = moves & (holder >= 0) & ~level.is_terrain[holder]
    is_on_terrain = moves & ~rides & keeps_relations(found.props.rule[rows])
    is_aloft = is_on_terrain.copy()
    is_aloft[is_aloft] = _are_off_the_table(found, rows[is_aloft], layer, tolerance)
    is_grounded = is_on_terrain & ~is_aloft

    grounded = rows[is_grounded]
    places = level.footing_places(level.props, grounded, FOOTING_LINES) * found.metre
    lifts = _ground_changes(found, ground, places, kind[is_grounded] == PLANTED, layer)
    is_loose = kind[is_grounded] == LOOSE
    to_rest_there = _lifts_to_rest(found, ground, grounded[is_loose], AUTO)
    lifts[is_loose] = to_rest_there - _lifts_to_rest(found, None, grounded[is_loose], AUTO)
    return Relations(grounded, lifts, rows[rides], holder[rides], rows[is_aloft])


def _with_rule(props: Props, rows: Ints, **fields: float) -> Props:
    """The rows stand on what is under them, unturned and unpinned."""
    rules = props.rule.copy()
    for name, value in {
        "direction": DOWNWARD,
        "align": 0,
        "pin_hold": NOT_PINNED,
        **fields,
    }.items():
        rules[name][rows] = value
    return props._replace(rule=rules)


def _ground_changes(
    found: PropSet, ground: Geometry, places: Floats, is_planted: Flags, layer: str
) -> Floats:
    """Under footings (n, places, 2): of the lowest ground if planted, and else of the mean."""
    x, y = places.reshape(-1, 2).T
    before = found.terrain.geometry.heights(x, y, TOP if layer == "top" else BOTTOM)
    change = (ground.heights(x, y) - before).reshape(places.shape[:2])
    before = np.where(np.isnan(change), np.nan, before.reshape(change.shape))
    count = np.count_nonzero(~np.isnan(change), 1)
    of_mean = np.where(count > 0, np.nansum(change, 1) / count.clip(1), np.nan)
    of_lowest = np.fmin.reduce(before + change, 1) - np.fmin.reduce(before, 1)
    return np.where(is_planted, of_lowest, of_mean)


def _lifts_to_rest(found: PropSet, ground: Geometry | None, rows: Ints, layer: int) -> Floats:
    """On the `ground`, or on the terrain."""
    if not len(rows):
        return np.empty(0)
    props = _with_rule(found.props, rows, contact=REST, stack=False, layer=layer)
    return solve(found.site(ground), found.shapes, rows_of(props, rows)).shift[:, 2]


def _are_off_the_table(found: PropSet, rows: Ints, layer: str, tolerance: float) -> Flags:
    """Whether each one's own floor is another than the table's `layer` of the terrain."""
    if not found.terrain.geometry.layered:
        return np.zeros(len(rows), bool)
    to_own_floor = _lifts_to_rest(found, None, rows, AUTO)
    to_table = _lifts_to_rest(found, None, rows, OPTIONS["layer"].values.index(layer))
    return abs(to_table - to_own_floor) > tolerance
