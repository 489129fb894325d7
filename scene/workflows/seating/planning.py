"""Where props are to go: the solver's seats, less those that a limit or Check's measure refuses."""

from typing import NamedTuple

import numpy as np

from ....core.numeric.arrays import Flags, Ints
from ....core.numeric.rows import rows_of
from ....core.seating.placing import measure_placed, place_all
from ....core.seating.props import Props, Seats, Site
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.prop_set import PropSet
from ...write.writers import Moves
from .rounding import moves_worth_making

_RESTLESS = "it keeps changing floors, or places with its neighbours; move it a little"


class Plan(NamedTuple):
    seats: Seats  # of the props proper
    moves: Moves
    after: Props  # all the rows, once the moves are made
    refused: dict[int, str]  # rows that are to stay, and why

    @property
    def missed(self) -> Flags:
        return np.isnan(self.seats.shift[:, 2])


def make_plan(found: PropSet, site: Site, props: Props, free: Ints) -> Plan:
    """For the rows that are `free` to move, from where `props` are. It writes nothing."""
    fixed = np.ones(len(props.shape), bool)
    fixed[free] = False
    proper = slice(found.count)
    seats = rows_of(place_all(site, found.shapes, props, fixed), proper)
    moves = moves_worth_making(found, rows_of(props, proper), seats)
    after = moved(props, seats, moves.rows)
    refused = (
        failing_the_measure(found, site, after, seats, free)
        | dict.fromkeys(np.flatnonzero(seats.restless).tolist(), _RESTLESS)
        | _too_far(props, moves)
    )
    return without(Plan(seats, moves, after, {}), props, refused)


def moved(props: Props, seats: Seats, rows: Ints) -> Props:
    after = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
    after.origin[rows] += seats.shift[rows]
    after.linear[rows] = seats.linear[rows]
    return after


def without(plan: Plan, props: Props, refused: dict[int, str]) -> Plan:
    """With more rows that stay at `props`."""
    if not refused:
        return plan
    moves = rows_of(plan.moves, ~np.isin(plan.moves.rows, list(refused)))
    return Plan(plan.seats, moves, moved(props, plan.seats, moves.rows), refused | plan.refused)


def _too_far(props: Props, moves: Moves) -> dict[int, str]:
    distances = np.linalg.norm(moves.shifts, axis=1)
    far = distances > props.rule["max_move"][moves.rows]
    return {
        row: f"its seat is {distance:.3f} away, past max_move; move it nearer, or raise the limit"
        for row, distance in zip(moves.rows[far].tolist(), distances[far].tolist(), strict=True)
    }


def failing_the_measure(
    found: PropSet, site: Site, after: Props, seats: Seats, rows: Ints
) -> dict[int, str]:
    """Over one gentle sheet there is no floor to get wrong, so only the others are measured."""
    rows = rows[~seats.plain[rows] & ~np.isnan(seats.shift[rows, 2])]
    if not len(rows):
        return {}
    gaps = measure_placed(site, found.shapes, after, rows).gap
    failing = ~(abs(gaps) <= DEFAULT_TOLERANCE * found.metre)
    return {
        row: f"the best seat found would leave it {'buried' if gap < 0 else 'floating'}; "
        "move it clear of walls and edges"
        for row, gap in zip(rows[failing].tolist(), gaps[failing].tolist(), strict=True)
    }
