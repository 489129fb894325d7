"""Where props are to go: their seats, less those that a limit or Blender would refuse."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....core.holding.dressing import Dressed, dress
from ....core.numeric.arrays import Flags, Ints
from ....core.numeric.rows import rows_of
from ....core.seating.props import Props, Seats
from ....core.seating.stacking import Objections, Refusals
from ....core.steps import Steps
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.prop_set import PropSet
from ...write.writers import Moves
from .rounding import moves_worth_making


class Plan(NamedTuple):
    dressed: Dressed
    moves: Moves
    after: Props  # all the rows, once the moves are made

    @property
    def missed(self) -> Flags:
        return np.isnan(self.dressed.seats.shift[:, 2])


def make_plan(
    found: PropSet,
    props: Props,
    free: Ints,
    keep_held: bool,
    obstacles: Callable[[Moves], Refusals],
) -> Steps[Plan]:
    """For the rows that are `free` to move, from where `props` are. It writes nothing."""

    def refuse(rows: Ints, seats: Seats) -> Objections:
        moves = moves_worth_making(found, props, rows, seats)
        moves = rows_of(moves, np.argsort(moves.rows))
        return Objections(obstacles(moves), _too_far(props, moves))

    is_free = np.zeros(len(props.shape), bool)
    is_free[free] = True
    tolerance = DEFAULT_TOLERANCE * found.metre
    dressed = yield from dress(
        found.site(), found.shapes, props, is_free, tolerance, keep_held, refuse
    )
    seats = dressed.seats
    moves = moves_worth_making(found, props, free, rows_of(seats, free))
    after = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
    after.origin[moves.rows] += moves.shifts
    after.linear[moves.rows] = seats.linear[moves.rows]
    return Plan(dressed, moves, after)


def _too_far(props: Props, moves: Moves) -> Refusals:
    distances = np.linalg.norm(moves.shifts, axis=1)
    far = distances > props.rule["max_move"][moves.rows]
    return {
        row: f"its seat is {distance:.3f} away, past max_move; move it nearer, or raise the limit"
        for row, distance in zip(moves.rows[far].tolist(), distances[far].tolist(), strict=True)
    }
