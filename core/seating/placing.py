"""The entry to seating and to its measure: each prop goes the way that its rule says."""

import numpy as np

from ..numeric.arrays import Flags, Ints
from ..numeric.rows import put_rows, rows_of
from .measure import Measures
from .mounting.mounts import measure_mounts, mount
from .mounting.targets import with_walls
from .props import Props, Seats, Site, followed_by, seated, unseated
from .settings import DOWNWARD
from .shape.shapes import Shapes
from .solver import is_a_move
from .stacking import measure_all, seat_all


def place_all(terrain: Site, shapes: Shapes, props: Props, fixed: Flags) -> Seats:
    """`fixed` props stay where they are, but may hold others.

    A house is seated before the shelf that goes on its wall, and the books on that after both.
    """
    is_mounted = props.rule["direction"] != DOWNWARD
    rows = np.flatnonzero(is_mounted & ~fixed)
    if not len(rows):
        return seat_all(terrain, shapes, props, fixed)

    is_held = fixed | is_mounted
    standing = unseated(props)
    if props.rule["stack"][rows].any():
        standing = seat_all(terrain, shapes, props, is_held)
    site, ranked = with_walls(terrain, shapes, seated(props, standing), rows)
    mounts = mount(site, shapes, rows_of(ranked, rows))

    seats = unseated(props)
    put_rows(seats, rows, mounts)
    if is_a_move(terrain, mounts).any() or not props.rule["stack"][rows].any():
        standing = seat_all(terrain, shapes, seated(props, seats), is_held)
    seats = followed_by(seats, standing)
    put_rows(seats, rows, mounts)
    return seats


def measure_placed(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    """Of some `rows`, against the terrain and all the other props, where they are now."""
    is_mounted = props.rule["direction"][rows] != DOWNWARD
    if not is_mounted.any():
        return measure_all(terrain, shapes, props, rows)
    found = Measures(*np.full((3, len(rows)), np.nan))
    standing = np.flatnonzero(~is_mounted)
    put_rows(found, standing, measure_all(terrain, shapes, props, rows[standing]))
    site, ranked = with_walls(terrain, shapes, props, rows[is_mounted])
    mounts = measure_mounts(site, shapes, rows_of(ranked, rows[is_mounted]))
    put_rows(found, np.flatnonzero(is_mounted), mounts)
    return found
