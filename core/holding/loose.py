"""A loose thing gets out of what it is in, falls, and settles. One at rest is left alone."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, identities
from ..numeric.rows import put_rows, rows_of
from ..proximity.meshes import Bodies
from ..seating.props import Props
from ..seating.settings import AUTO, REST
from ..seating.stacking import Pile, can_turn_freely
from ..settling.descent import Ending, coarse_clearances, descend
from ..settling.equilibrium import states_of
from ..settling.obstacles import ANY_WAY_OUT, Landings, Obstacles, are_clear, landings
from .planting import UP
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
    some = np.flatnonzero(wants_other_storey | ~is_at_rest)
    settled = _unmoved(len(rows))
    if not len(some):
        return settled

    props = rows_of(props, some)
    landing = _landings(place, obstacles, rows_of(bodies, some), props, wants_other_storey[some])
    put_rows(settled, some, _from_landings(place, obstacles, rows[some], props, landing))
    return settled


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
    bodies = place.bodies(rows[some], rows_of(props, some))
    radius = place.level.weights(bodies, rows[some]).radius
    lift = np.minimum(landing.headroom[some], coarse_clearances(radius))
    start = bodies.shifted(landing.shift[some] + lift[:, None] * UP)
    weights = place.level.weights(start, rows[some])
    poses, ending, met_a_prop = descend(obstacles, start, weights)

    settled.is_on_open_ground[some] = ~met_a_prop
    settled.remark[some[poses.turn[:, 2, 2] < limits.TOPPLED]] = Remark.TOPPLED
    settled.remark[some[ending == Ending.RAN_AWAY]] = Remark.WOULD_RUN_AWAY
    settled.remark[some[ending == Ending.STILL_MOVING]] = Remark.UNSTABLE
    origin = poses.centre + apply(poses.turn, start.origin - weights.centre)
    rests = ending == Ending.AT_REST
    settled.shift[some[rests]] = (origin - bodies.origin)[rests]
    settled.turn[some[rests]] = poses.turn[rests]
    return settled
