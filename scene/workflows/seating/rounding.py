"""What float32 transforms can and cannot hold."""

import numpy as np

from ....core import tolerances
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.matrices import turn_sizes
from ....core.numeric.rows import rows_of
from ....core.seating.props import Props, Seats
from ....core.seating.settings import ORIGIN, TO_WALL
from ...read.props.prop_set import PropSet
from ...write.writers import Moves

_MATRIX_STEPS = 8  # of float32, lost on the way through a few matrices
_SAME_POSE = 1e-3  # of a matrix's largest entry


def _float32_steps(values: Floats) -> Floats:
    return np.spacing(abs(np.nan_to_num(values)).astype(np.float32))


def _height_rounding(steps: Floats, metre: float) -> Floats:
    """Through matrices, the rounding of X and Y reaches Z; far out, it must not hide real gaps."""
    sideways = np.minimum(_MATRIX_STEPS * steps[:, :2].max(1), tolerances.MOST_ROUNDING * metre)
    return _MATRIX_STEPS * steps[:, 2] + sideways


def least_shifts(found: PropSet, rows: Ints, props: Props, turned: Flags) -> Floats:
    """How exactly the height of some `rows` can be set. `props` are just those."""
    steps = _float32_steps(props.origin)
    exact = np.maximum(tolerances.LEAST_SHIFT * found.metre, steps[:, 2])
    rests_on_a_turn = turned & (props.rule["contact"] != ORIGIN)
    least = np.where(rests_on_a_turn, tolerances.LEAST_TURNED_SHIFT, tolerances.LEAST_INEXACT_SHIFT)
    inexact = least * found.metre + _height_rounding(steps, found.metre)
    # The way to a wall is along X and Y, whose steps may be far larger than those of Z.
    is_on_a_wall = props.rule["direction"] == TO_WALL
    inexact += is_on_a_wall * steps.max(1)
    return np.where(turned | found.inexact[rows] | is_on_a_wall, inexact, exact)


def moves_worth_making(found: PropSet, props: Props, rows: Ints, seats: Seats) -> Moves:
    """Of some `rows`. Rounding is left alone, so a second snap changes nothing."""
    props = rows_of(props, rows)
    angle = turn_sizes(seats.turn)
    least = least_shifts(found, rows, props, angle > 0)
    # A turn that is too small to write still moves the rim of a large prop.
    solid = np.flatnonzero((angle > 0) & (props.shape >= 0))
    low, high = found.shapes.boxes(props.shape[solid], props.linear[solid])
    radius = np.maximum(-low, high).max(1)
    least[solid] += 2 * np.minimum(angle[solid], tolerances.LEAST_TURN) * radius
    distance = abs(seats.shift).max(1)
    turning = angle > tolerances.LEAST_TURN
    some = np.flatnonzero(~np.isnan(distance) & (turning | (distance > least)))
    return Moves(rows[some], seats.shift[some], seats.turn[some], turning[some])


def are_astray(start: Floats, wanted: Props, actual: Floats, metre: float) -> Flags:
    """Whether props that were at `start` (n, 3) are not as `wanted`, at matrices (n, 4, 4)."""
    steps = _float32_steps(np.maximum(abs(wanted.origin), abs(wanted.origin - start)))
    error = abs(wanted.origin - actual[:, :3, 3]) - tolerances.ARRIVED * metre
    is_in_place = error[:, :2].max(1) <= _MATRIX_STEPS * steps.max(1)
    is_in_place &= error[:, 2] <= _height_rounding(steps, metre)
    twist = abs(wanted.linear - actual[:, :3, :3]).max((1, 2))
    is_twisted = twist > _SAME_POSE * abs(wanted.linear).max((1, 2))
    turns = (wanted.rule["align"] > 0) | ~np.isnan(wanted.heading)
    return ~is_in_place | (is_twisted & (turns | (wanted.rule["contact"] != ORIGIN)))
