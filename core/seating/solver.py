"""Seats for props that ignore each other."""

import numpy as np

from ..numeric.arrays import Flags
from ..numeric.chunks import CHUNK, even_slices
from ..numeric.matrices import turn_sizes
from ..numeric.rows import put_rows, rows_of
from ..tolerances import LEAST_SHIFT, LEAST_TURN, TOUCHING
from .align import stances_of, standing_ends
from .contact.gaps import lifts_of
from .floor.floors import choose_floors
from .poses import turned
from .props import Props, Seats, Site, followed_by, seated, unseated
from .shape.shapes import Shapes

# A floor is chosen from where a prop is, so from its new place it may belong on another.
_MOST_STEPS = 6


def solve(site: Site, shapes: Shapes, props: Props, one_step: bool = False) -> Seats:
    """With `one_step`, the caller must see to it that each prop has come to rest."""
    seats = unseated(props)
    if np.isnan(site.geometry.bounds).any():
        return seats
    move = _first_step if one_step else _settle
    with np.errstate(all="ignore"):
        for batch in even_slices(len(props.shape), CHUNK // 2):
            rows = np.arange(batch.start, batch.stop)
            put_rows(seats, rows, move(site, shapes, rows_of(props, batch)))
    return seats


def is_a_move(site: Site, seats: Seats) -> Flags:
    shifts = abs(np.nan_to_num(seats.shift)).max(1)
    return (shifts > LEAST_SHIFT * site.metre) | (turn_sizes(seats.turn) > LEAST_TURN)


def _settle(site: Site, shapes: Shapes, props: Props) -> Seats:
    """Steps each prop on, until it is where a second snap would leave it."""
    seats = _first_step(site, shapes, props)
    rows = np.flatnonzero(~seats.plain & is_a_move(site, seats))
    last_step = rows_of(seats, rows)
    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        so_far = rows_of(seats, rows)
        step = _step(site, shapes, seated(rows_of(props, rows), so_far))
        # On a jagged edge, two seats can each lead to the other. The higher of them is taken.
        goes_back = ~is_a_move(site, followed_by(last_step, step)) & ~np.isnan(step.shift[:, 2])
        is_taken = ~goes_back | (step.shift[:, 2] > 0)
        put_rows(seats, rows[is_taken], rows_of(followed_by(so_far, step), is_taken))
        goes_on = is_a_move(site, step) & ~goes_back
        rows = rows[goes_on]
        last_step = rows_of(step, goes_on)
    seats.restless[rows] = True
    return seats


def _first_step(site: Site, shapes: Shapes, props: Props) -> Seats:
    """A prop that is to hang above its floor, and does not yet, looks for it from its own base.

    From its base less the offset, one that stands on a deck would find the ground below.
    """
    seats = _step(site, shapes, props)
    hangs = abs(seats.shift[:, 2]) <= TOUCHING * site.metre
    rows = np.flatnonzero((props.rule["offset"] > 0) & ~seats.plain & ~hangs)
    if len(rows):
        raised = rows_of(props, rows)
        raised.origin[:, 2] += raised.rule["offset"]
        step = _step(site, shapes, raised)
        step.shift[:, 2] += raised.rule["offset"]
        put_rows(seats, rows, step)
    return seats


def _step(site: Site, shapes: Shapes, props: Props) -> Seats:
    """Turn, then choose the floor, then meet it exactly."""
    up = standing_ends(site, shapes, props)
    turn = stances_of(site, shapes, props, up).turn
    posed = turned(props, shapes, turn)
    lift, plain = lifts_of(site, shapes, posed, up, choose_floors)
    shift = posed.origin - props.origin
    shift[:, 2] += lift
    seats = Seats(shift, turn, posed.linear.copy(), plain, np.zeros(len(up), bool))
    missed = np.flatnonzero(np.isnan(lift))
    put_rows(seats, missed, unseated(rows_of(props, missed)))
    return seats
