"""The entry to seating: every prop goes where its contact says, in one pass.

Under Auto and Settle the level is surveyed first. What is held stays, or goes along with what holds
it; a small gap under it is closed. The rest is placed from the bottom up.
"""

from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import put_rows, rows_of
from ..seating.fences.joints import with_runs
from ..seating.overlaps import ranked
from ..seating.props import (
    FIRST_STACK_RANK,
    TERRAIN_RANK,
    Props,
    Seats,
    Site,
    followed_by,
    seated,
    unseated,
)
from ..seating.seater import overtaken, seat_by_rule
from ..seating.settings import (
    AUTO_CONTACT,
    CARRIED,
    DOWNWARD,
    FIXED,
    NOT_PINNED,
    SETTLE,
    Rules,
)
from ..seating.shape.shapes import Shapes
from ..seating.solver import is_a_move
from ..seating.stacking import Objections, Pile, Refusals, Refuse, Ties, no_objections, seats_after
from ..steps import Steps, stage
from .fences import fences_in
from .landscape import Landscape, landscape_of
from .level import Level
from .loose import Remark
from .neighbours import Hold
from .pins import pinned_lifts, pinned_rules
from .placers import Dresser, Way
from .survey import Survey, survey
from .workplace import Workplace

_ANY_TURN = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3  # it changes all three angles
_MOST_PASSES = 4
_SURVEY_SHARE = 0.3  # of the time
_CARRIER_SIZE = 1.5  # a thing in the air takes along rigidly only what is this many times smaller


class Dressed(NamedTuple):
    seats: Seats
    refused: Refusals
    hold: Ints  # what held each prop that needed no seat; else `Hold.NOTHING`
    remark: Ints


class Findings(NamedTuple):
    """A level before anything moves."""

    level: Level
    landscape: Landscape
    survey: Survey
    is_pinned: Flags
    pinned_lift: Floats  # how far up a pinned prop is to go, in Blender's units; NaN with no ground


def needs_survey(rules: Rules) -> Flags:
    return np.isin(rules["contact"], (AUTO_CONTACT, SETTLE)) & (rules["direction"] == DOWNWARD)


def findings_of(
    site: Site, shapes: Shapes, props: Props, free: Flags, tolerance: float, keep_held: bool = True
) -> Steps[Findings]:
    """Of the `free` props under Auto or Settle. `tolerance` is in Blender's units."""
    level = Level(site, shapes, props, free)
    landscape = landscape_of(level)
    rules = level.props.rule
    asked = level.free & needs_survey(rules)
    is_carried = rules["pin_hold"] == CARRIED
    is_pinned = asked & (rules["pin_hold"] != NOT_PINNED) & ~is_carried
    lift = np.zeros(level.count)
    rows = np.flatnonzero(is_pinned)
    lift[rows], settles_again = pinned_lifts(level, landscape, rows)
    rules["contact"][rows[settles_again]] = SETTLE
    is_pinned[rows[settles_again]] = False

    is_auto = (rules["contact"] == AUTO_CONTACT) & ~is_carried
    unheld = ~np.isnan(level.props.heading) | (is_auto & (not keep_held))
    steps = survey(level, landscape, asked & ~is_pinned, tolerance / site.metre, unheld, is_carried)
    return Findings(level, landscape, (yield from steps), is_pinned, lift)


def with_pins(
    site: Site, shapes: Shapes, props: Props, free: Flags, tolerance: float, by_height: bool = False
) -> Steps[Props]:
    """The props, with each `free` one under Auto, Settle or Fixed pinned as it is on the `site`.

    Those that were pinned already keep their pins. With `by_height`, what holds them is not asked.
    """
    unpinned = props._replace(rule=props.rule.copy())
    unpinned.rule["pin_hold"] = NOT_PINNED
    level, landscape, found, _, _ = yield from findings_of(site, shapes, unpinned, free, tolerance)
    if by_height:
        found.hold[:], found.holder[:] = Hold.NOTHING, -1
    is_due = needs_survey(props.rule) | (props.rule["contact"] == FIXED) & (props.shape >= 0)
    rows = np.flatnonzero(free & is_due & (props.rule["pin_hold"] == NOT_PINNED))
    pinned = props._replace(rule=props.rule.copy())
    pinned.rule[rows] = pinned_rules(level, landscape, found, rows)
    pinned.rule["contact"][rows] = AUTO_CONTACT
    return pinned


def dress(
    site: Site,
    shapes: Shapes,
    props: Props,
    free: Flags,
    tolerance: float,
    keep_held: bool = True,
    refuse: Refuse = no_objections,
) -> Steps[Dressed]:
    """Seats for the `free` props. The others stay, but may hold them."""
    is_fixed = props.rule["contact"] == FIXED
    free = free & ~is_fixed
    total = _staying(props, np.where(is_fixed, Hold.FIXED, Hold.NOTHING))

    def refuse_in_all(rows: Ints, seats: Seats) -> Objections:
        return refuse(rows, followed_by(rows_of(total.seats, rows), seats))

    for number in range(_MOST_PASSES):
        is_auto = needs_survey(props.rule) | (props.rule["contact"] == AUTO_CONTACT)
        one_pass = _surveyed_pass if (free & is_auto).any() else _plain_pass
        objections = refuse_in_all if number else refuse
        steps = one_pass(site, shapes, props, free, tolerance, keep_held or number > 0, objections)
        done, is_doubtful = yield from stage(steps, min(number, 1), 1)
        if not (number or is_doubtful.any()):
            return done._replace(hold=np.maximum(done.hold, total.hold))
        rows = np.flatnonzero(free)
        put_rows(
            total.seats, rows, followed_by(*(rows_of(each.seats, rows) for each in (total, done)))
        )
        total.hold[rows] = done.hold[rows]
        total.remark[rows] = np.maximum(done.remark[rows], total.remark[rows] == Remark.TOPPLED)
        total.refused.update(done.refused)
        props = seated(props, done.seats)._replace(heading=np.full(len(free), np.nan))
        free = is_doubtful
        free[list(total.refused)] = False
        if not free.any():
            break
    return total


def _staying(props: Props, hold: Ints) -> Dressed:
    seats = unseated(props)
    seats.shift[:] = 0
    return Dressed(seats, {}, hold, np.full(len(hold), Remark.NONE))


def _plain_pass(
    site: Site,
    shapes: Shapes,
    props: Props,
    free: Flags,
    tolerance: float,
    _keep_held: bool,
    refuse: Refuse,
) -> Steps[tuple[Dressed, Flags]]:
    """Also gives the props that are to be looked at again."""
    pile = yield from seat_by_rule(site, shapes, props, free, tolerance, refuse)
    nothing = np.zeros(len(free), np.intp)
    return Dressed(pile.seats, pile.refused, nothing, nothing), free & overtaken(site, pile)


def _surveyed_pass(
    site: Site,
    shapes: Shapes,
    props: Props,
    free: Flags,
    tolerance: float,
    keep_held: bool,
    refuse: Refuse,
) -> Steps[tuple[Dressed, Flags]]:
    """As `_plain_pass`."""
    steps = findings_of(site, shapes, props, free, tolerance, keep_held)
    findings = yield from stage(steps, 0, _SURVEY_SHARE)
    done, is_doubtful = yield from stage(_placed(findings, tolerance, refuse), _SURVEY_SHARE, 1)
    given = slice(len(free))
    done = Dressed(rows_of(done.seats, given), done.refused, done.hold[given], done.remark[given])
    return done, is_doubtful[given]


def _placed(findings: Findings, tolerance: float, refuse: Refuse) -> Steps[tuple[Dressed, Flags]]:
    """For all the rows of the level; and which of them are to be looked at again."""
    level, landscape, found, is_pinned, lift = findings
    metre = level.site.metre
    rides = riders_of(findings)
    way = _ways(findings, rides)
    way[_unturnable(level, way, refuse)] = Way.PLANTED
    props = _with_fences(findings, way, rides)
    closing = _closing_of_gaps(findings, refuse)
    rise = np.where(is_pinned, lift, (-found.gap).clip(0) * metre)

    def refuse_in_all(rows: Ints, seats: Seats) -> Objections:
        return refuse(rows, followed_by(rows_of(closing, rows), seats))

    props = _in_order(level, seated(props, closing), way, landscape.is_ground)
    # A pin is kept against the ground, whatever the thing stands on.
    holder = np.where(is_pinned | landscape.is_ground[found.holder], -1, found.holder)
    holder[props.rule["joined"]] = -1
    pile = Pile(level.shapes, props, way != Way.STAYS, Ties(holder, rides))
    dresser = Dresser(Workplace(level, landscape), way, rise, tolerance)
    yield from pile.run(dresser, refuse_in_all)

    seats = followed_by(closing, pile.seats)
    seats.shift[level.free & (found.hold == Hold.OUTLYING)] = np.nan
    hold = np.where(found.is_held & (way == Way.STAYS), found.hold, Hold.NOTHING)
    hold[is_pinned] = Hold.PINNED
    # What went along with something else may now hang in the air, or be in the ground.
    is_doubtful = rides & level.free & is_a_move(level.site, pile.seats)
    is_doubtful &= (level.props.rule["pin_hold"] == NOT_PINNED) | (dresser.remark[holder] > 0)
    # And what found no rest may find one against those that came after it.
    is_restless = np.isin(dresser.remark, (Remark.WOULD_RUN_AWAY, Remark.UNSTABLE))
    if (is_restless & ~dresser.is_in_ground & is_a_move(level.site, pile.seats)).any():
        is_doubtful |= way == Way.SETTLED
    return Dressed(seats, pile.refused, hold, dresser.remark), is_doubtful


def riders_of(findings: Findings) -> Flags:
    """What is held goes along with its holder. In the air, only what looks meant to be there."""
    level, found = findings.level, findings.survey
    forms = level.forms
    holder = found.holder
    is_small = forms.size[holder] > _CARRIER_SIZE * forms.size
    is_high_up = level.bottom - level.bottom[holder] > limits.FLOOR_CLOSE
    is_built_in = (is_high_up | ~forms.is_bulky) & forms.is_planted[holder]
    is_meant = np.where(found.hold == Hold.SUNK, is_built_in, True) & is_small
    is_meant |= np.isin(found.hold, (Hold.WALL, Hold.CEILING)) & forms.is_planted[holder]
    is_meant |= (found.hold == Hold.STANDS) & forms.is_large & forms.is_large[holder]
    is_meant &= ~forms.has_crown & ~forms.has_crown[holder]
    return (holder >= 0) & (found.is_held | is_meant)


def _ways(findings: Findings, rides: Flags) -> Ints:
    level, found = findings.level, findings.survey
    rules = level.props.rule
    is_surveyed = needs_survey(rules)
    is_planted = level.forms.is_planted & (rules["contact"] == AUTO_CONTACT)
    way = np.where(is_planted, Way.PLANTED, Way.SETTLED)
    way[found.is_held | rides | (found.hold == Hold.OUTLYING)] = Way.STAYS
    way[~is_surveyed] = Way.SEATED
    way[findings.is_pinned] = Way.PINNED
    way[~level.free] = Way.STAYS
    return way


def _unturnable(level: Level, way: Ints, refuse: Refuse) -> Ints:
    """The loose props under Auto whose rotation is locked or animated."""
    rows = np.flatnonzero((way == Way.SETTLED) & (level.props.rule["contact"] == AUTO_CONTACT))
    turn = np.tile(_ANY_TURN, (len(rows), 1, 1))
    turning = seats_after(rows_of(level.props, rows), turn, np.zeros((len(rows), 3)))
    return np.array(list(refuse(rows, turning).anchored), np.intp)


def _with_fences(findings: Findings, way: Ints, rides: Flags) -> Props:
    """The level's props, `joined` only where they are seated as a run. Mends `way` and `rides`."""
    level = findings.level
    is_asked = level.free & needs_survey(level.props.rule) & ~findings.is_pinned
    is_asked &= level.props.rule["pin_hold"] != CARRIED
    fences = fences_in(level, findings.landscape, findings.survey, is_asked)
    props = level.props._replace(rule=level.props.rule.copy())
    props.rule["joined"] = fences.is_joined | (props.rule["joined"] & (way == Way.SEATED))
    way[fences.is_piece & (way == Way.SETTLED) & (props.rule["contact"] != SETTLE)] = Way.PLANTED
    way[fences.is_joined] = Way.SEATED
    rides[fences.is_joined] = False
    return with_runs(level.shapes, props, way == Way.SEATED)


def _closing_of_gaps(findings: Findings, refuse: Refuse) -> Seats:
    """A prop that may not move is not skipped for so little."""
    level, found = findings.level, findings.survey
    seats = unseated(level.props)
    seats.shift[:] = 0
    is_unpinned = level.props.rule["pin_hold"] == NOT_PINNED
    rows = np.flatnonzero(found.is_held & (found.gap > 0) & level.free & is_unpinned)
    seats.shift[rows, 2] = -found.gap[rows] * level.site.metre
    anchored, too_far = refuse(rows, rows_of(seats, rows))
    seats.shift[[*anchored, *too_far]] = 0
    return seats


def _in_order(level: Level, props: Props, way: Ints, is_ground: Flags) -> Props:
    """Pinned and large things come first, so that no house is planted over what has settled."""
    props = props._replace(rule=props.rule.copy())
    props.rule["stack"][(way == Way.PINNED) | is_ground] = False
    props = props._replace(rank=np.where(is_ground, TERRAIN_RANK, props.rank))
    props = ranked(level.shapes, props, level.site.metre)
    is_later = props.rule["stack"] & ~((way == Way.PLANTED) & level.forms.is_large)
    stack_count = props.rank.max(initial=FIRST_STACK_RANK)
    return props._replace(rank=props.rank + is_later * stack_count)
