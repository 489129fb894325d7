"""A loose thing settles. One that is at rest is left alone.

1. It gets out of the ground, and out of whatever else it is in.
2. It falls to its first contact. That is its landing.
3. On open ground it is rolled, quickly, to near its rest.
4. It descends on its true mesh.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import identities
from ..numeric.rows import mapped, put_rows, rows_of
from ..proximity.meshes import Bodies
from ..proximity.queries import overlapping_boxes
from ..seating.poses import UP
from ..seating.props import Props
from ..seating.settings import AUTO, AUTO_CONTACT, REST
from ..seating.stacking import Pile, can_turn_freely
from ..settling import rolling, sweeping
from ..settling.descent import COARSE, Ending, clearances, descend
from ..settling.equilibrium import states_of
from ..settling.obstacles import ANY_WAY_OUT, Landings, Obstacles, are_clear, landings
from .workplace import Workplace


class Remark(IntEnum):
    NONE = 0
    TOPPLED = 1
    WOULD_RUN_AWAY = 2
    UNSTABLE = 3
    CANNOT_TURN = 4


class Settled(NamedTuple):
    turn: Floats  # (n, 3, 3), in the world and about each origin
    shift: Floats  # (n, 3), in metres; NaN with nothing under it
    remark: Ints
    is_on_open_ground: Flags  # it met no other prop on its way


def _unmoved(count: int) -> Settled:
    return Settled(
        identities(count), np.zeros((count, 3)), np.zeros(count, int), np.zeros(count, bool)
    )


def settle(place: Workplace, pile: Pile, rows: Ints, props: Props) -> Settled:
    obstacles = place.obstacles_around(pile, rows)
    bodies = place.bodies(rows, props)
    is_at_rest, _ = states_of(obstacles, bodies, rows, place.level.weights(bodies, rows))
    wants_other_storey = props.rule["layer"] != AUTO
    settled = _unmoved(len(rows))
    to_water = _lifts_onto_water(place, pile, rows, props, obstacles)
    floats = ~np.isnan(to_water) & ~is_at_rest
    settled.shift[floats, 2] = to_water[floats]
    some = np.flatnonzero((wants_other_storey | ~is_at_rest) & ~floats)
    if not len(some):
        return settled

    props = rows_of(props, some)
    landing = _landings(place, obstacles, rows_of(bodies, some), props, wants_other_storey[some])
    put_rows(settled, some, _from_landings(place, obstacles, rows[some], props, landing))
    return settled


def _lifts_onto_water(
    place: Workplace, pile: Pile, rows: Ints, props: Props, obstacles: Obstacles
) -> Floats:
    """For a leaf or a raft that lies level over water. NaN for the others, a bridge among them."""
    forms = rows_of(place.level.forms, rows)
    is_leaf = (forms.height < limits.LEAF_SHARE * forms.depth) & (
        forms.uprightness > limits.UPRIGHT
    )
    some = np.flatnonzero(is_leaf & (props.rule["contact"] == AUTO_CONTACT))
    waters = np.flatnonzero(place.landscape.is_water)
    lift = np.full(len(rows), np.nan)
    if len(some) and len(waters):
        centre = forms.footing[some, 0] + props.origin[some] / place.metre
        layers = place.level.layers(
            pile.props, centre[:, :2], np.union1d(obstacles.rows, waters), rows[some]
        )
        is_under = layers.z < centre[layers.line, 2] + limits.DEFAULT_TOLERANCE
        top = layers.nearest(is_under, -layers.z, len(some))
        is_water = np.append(place.landscape.is_water[layers.row], False)[top]
        to_water = layers.heights(top) - centre[:, 2]
        to_banks = place.lifts_onto_ground(rows_of(props, some), REST)
        floats = is_water & ~(to_banks > to_water + limits.WATER_DEPTH)
        lift[some[floats]] = to_water[floats]
    return lift


def _landings(
    place: Workplace, obstacles: Obstacles, bodies: Bodies, props: Props, wants_other_storey: Flags
) -> Landings:
    """The solver takes each out of the ground. With no prop under it, that is quicker down, too."""
    seats = place.seats_on_ground(props, REST)
    lift = np.nan_to_num(seats.shift[:, 2]) / place.metre
    prop, obstacle = obstacles.near(bodies, 0, np.inf)
    is_over_a_prop = np.bincount(prop[~obstacles.is_ground[obstacle]], minlength=len(lift)) > 0
    is_direct = seats.plain & ~is_over_a_prop & ~np.isnan(seats.shift[:, 2])
    lift = np.where(wants_other_storey | is_direct, lift, lift.clip(0))
    lift += limits.CLEARANCE * (is_direct | (lift != 0))
    bodies = bodies.shifted(lift[:, None] * UP)
    nothing = np.zeros(len(lift))
    is_direct[is_direct] = are_clear(obstacles, rows_of(bodies, is_direct), nothing[is_direct])
    landing = Landings(np.zeros((len(lift), 3)), np.where(is_direct, np.inf, 0))
    some = np.flatnonzero(~is_direct)
    put_rows(landing, some, landings(obstacles, rows_of(bodies, some), nothing[some], ANY_WAY_OUT))
    landing.shift[:, 2] += lift
    return landing


def _from_landings(
    place: Workplace, obstacles: Obstacles, rows: Ints, props: Props, landing: Landings
) -> Settled:
    """One that finds no rest stays at its landing."""
    settled = _unmoved(len(rows))
    is_there = abs(landing.shift).max(1) <= limits.CONTACT
    settled.shift[~is_there] = landing.shift[~is_there]
    can_turn = can_turn_freely(props)
    settled.remark[~can_turn] = Remark.CANNOT_TURN

    some = np.flatnonzero(~np.isnan(landing.shift[:, 2]) & can_turn)
    rows, props = rows[some], rows_of(props, some)
    bodies = place.bodies(rows, props)
    start = bodies.shifted(landing.shift[some])
    put = place.level.weights(start, rows)
    rolled = _rolled(place, obstacles, rows, props, start, np.isinf(landing.headroom[some]))
    lift = np.minimum(landing.headroom[some], clearances(COARSE.clearance, put.radius))
    start = rolled.bodies.shifted((lift * ~rolled.is_near_rest)[:, None] * UP)

    ending = np.full(len(rows), Ending.RAN_AWAY)
    turn, origin = rolled.turn, start.origin
    exact = np.flatnonzero(~rolled.ran_away)
    start = rows_of(start, exact)
    weights = place.level.weights(start, rows[exact])
    first_phase = sweeping.FINE_PHASE * rolled.is_near_rest[exact].astype(int)
    sweeper = sweeping.Sweeper(obstacles, start, weights)
    rests = descend(sweeper, weights, sweeping.PHASES, first_phase, put.centre[exact, :2])
    ending[exact] = rests.ending
    turn[exact] = rests.poses.turn @ turn[exact]
    origin[exact] = sweeping.posed(start.shifted(-weights.centre), rests.poses).origin

    settled.is_on_open_ground[some] = True
    settled.is_on_open_ground[some[exact]] = ~rests.met_a_prop
    settled.remark[some[turn[:, 2, 2] < limits.TOPPLED]] = Remark.TOPPLED
    settled.remark[some[ending == Ending.RAN_AWAY]] = Remark.WOULD_RUN_AWAY
    settled.remark[some[ending == Ending.STILL_MOVING]] = Remark.UNSTABLE
    is_at_rest = ending == Ending.AT_REST
    settled.shift[some[is_at_rest]] = (origin - bodies.origin)[is_at_rest]
    settled.turn[some[is_at_rest]] = turn[is_at_rest]
    return settled


class _Rolled(NamedTuple):
    bodies: Bodies
    turn: Floats
    is_near_rest: Flags
    ran_away: Flags


def _rolled(
    place: Workplace, obstacles: Obstacles, rows: Ints, props: Props, start: Bodies, may_roll: Flags
) -> _Rolled:
    """Rolling counts only if the prop came near nothing but the ground, and ends clear of that."""
    nothing = np.zeros(len(rows), bool)
    rolled = _Rolled(mapped(np.copy, start), identities(len(rows)), nothing, nothing.copy())
    some = np.flatnonzero(may_roll)
    start = rows_of(start, some)
    weights = place.level.weights(start, rows[some])
    about_centres = start.shifted(-weights.centre)
    points, counts = place.level.outer_points(about_centres, rows[some])
    roller = rolling.Roller(place.ground.geometry, place.metre, points, counts, weights.radius)
    first_phase = np.zeros(len(some), np.intp)
    poses, ending, _ = descend(roller, weights, rolling.PHASES, first_phase, weights.centre[:, :2])

    ends = np.array([weights.centre, poses.centre])
    reach = weights.radius[:, None]
    prop, obstacle = overlapping_boxes(
        ends.min(0) - reach, ends.max(0) + reach, obstacles.low, obstacles.high
    )
    counts_for = ~roller.has_strayed
    counts_for[prop[~obstacles.is_ground[obstacle]]] = False
    rolled.ran_away[some] = counts_for & (ending == Ending.RAN_AWAY)

    kept = np.flatnonzero(counts_for & (ending != Ending.RAN_AWAY))
    end = rows_of(sweeping.posed(about_centres, poses), kept)
    there = rows_of(props, some[kept])
    there = there._replace(linear=end.linear * place.metre, origin=end.origin * place.metre)
    lift = np.nan_to_num(place.lifts_onto_ground(there, REST)) + limits.CLEARANCE
    end = end.shifted(lift.clip(0)[:, None] * UP)
    is_clear = are_clear(obstacles, end, np.zeros(len(kept)))
    kept = kept[is_clear]
    put_rows(rolled.bodies, some[kept], rows_of(end, is_clear))
    rolled.turn[some[kept]] = poses.turn[kept]
    rolled.is_near_rest[some[kept]] = True
    return rolled
