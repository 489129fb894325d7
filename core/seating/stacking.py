"""Seats for props that land on each other, lowest first."""

import numpy as np

from ..arrays import Floats, Ints
from ..box_tree import BoxTree
from ..composite import Composite
from ..parts import Part, mesh_of
from ..ragged import expand
from ..surface import Surface
from .props import Props, Seats, put_rows, rows_of, unseated
from .shapes import Shapes
from .solver import solve

# Seating can change which prop is the lower, so it is repeated until nothing moves.
_MOST_ROUNDS = 6
_SETTLED = 1e-6


def solve_stacked(surface: Surface, shapes: Shapes, props: Props) -> Seats:
    total = unseated(props)
    total.shift[:] = 0
    for _ in range(_MOST_ROUNDS):
        seats = _one_round(surface, shapes, props)
        shift = np.nan_to_num(seats.shift)
        total = Seats(total.shift + shift, seats.turn @ total.turn, seats.linear)
        if max(abs(shift).max(initial=0), abs(seats.turn - np.eye(3)).max(initial=0)) < _SETTLED:
            break
        props = props._replace(origin=props.origin + shift, linear=seats.linear)
    total.shift[np.isnan(seats.shift)] = np.nan
    return total


def _one_round(surface: Surface, shapes: Shapes, props: Props) -> Seats:
    seats = unseated(props)
    seats.shift[props.fixed] = 0
    upper, lower = _overlaps(shapes, props)
    first = np.searchsorted(upper, np.arange(len(props.shape) + 1))
    by_lower = np.argsort(lower, kind="stable")
    first_above = np.searchsorted(lower[by_lower], np.arange(len(props.shape) + 1))
    waiting = np.diff(first)
    wave = np.flatnonzero(waiting == 0)
    while len(wave):
        moving = wave[~props.fixed[wave]]
        supports = np.unique(lower[expand(first[moving], np.diff(first)[moving])[1]])
        supports = supports[~np.isnan(seats.shift[supports, 2])]
        ground = surface
        if len(supports):
            parts = [_placed(shapes, props, seats, prop) for prop in supports]
            ground = Composite([surface, mesh_of(parts, surface._tolerance)])
        put_rows(seats, moving, solve(ground, shapes, rows_of(props, moving)))
        freed, counts = np.unique(
            upper[by_lower[expand(first_above[wave], np.diff(first_above)[wave])[1]]],
            return_counts=True,
        )
        waiting[freed] -= counts
        wave = freed[waiting[freed] == 0]
    return seats


def _placed(shapes: Shapes, props: Props, seats: Seats, prop: int) -> Part:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = seats.linear[prop], props.origin[prop] + seats.shift[prop]
    return Part(*shapes.items[props.shape[prop]], matrix)


def _overlaps(shapes: Shapes, props: Props) -> tuple[Ints, Ints]:
    """(upper, lower), sorted by upper, for props that may meet as seen from above."""
    solid = np.flatnonzero(props.shape >= 0)
    if not len(solid):
        return solid, solid
    low, high = props.origin.copy(), props.origin.copy()
    below, above = shapes.boxes(props.shape[solid], props.linear[solid])
    low[solid] += below
    high[solid] += above
    rank = np.argsort(np.argsort(_bottoms(shapes, props), kind="stable"))
    turning = (props.align > 0) | ~np.isnan(props.heading)
    swing = (np.linalg.norm(high - low, axis=1) * turning)[:, None]
    low, high = (low - swing).T, (high + swing).T
    upper, index = BoxTree(low[:, solid], high[:, solid]).overlapping(low[:2], high[:2])
    earlier = rank[solid[index]] < rank[upper]
    return upper[earlier], solid[index[earlier]]


def _bottoms(shapes: Shapes, props: Props) -> Floats:
    """The lowest point of each prop, to the millimetre, so that rounding never decides a tie."""
    bottoms = props.origin[:, 2].copy()
    for prop in np.flatnonzero(props.shape >= 0):
        bottoms[prop] += (shapes.items[props.shape[prop]].vertices @ props.linear[prop, 2]).min()
    return bottoms.round(3)
