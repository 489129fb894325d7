"""What the solver is told of props, and what it answers."""

from typing import NamedTuple, TypeVar

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import identities
from .settings import Rules

Record = TypeVar("Record", bound=tuple)


class Props(NamedTuple):
    """One row for each prop."""

    shape: Ints  # into `Shapes`; -1 for no geometry
    linear: Floats  # (n, 3, 3): turn and scale, from its own space to the world
    origin: Floats  # (n, 3)
    frame: Floats  # (n, 3, 3): from the space that its rotation acts in, to the world
    rule: Rules
    heading: Floats  # radians; NaN keeps the present one
    may_turn: Flags  # false to measure a prop as it stands
    fixed: Flags  # stays where it is, but others may be stacked on it


class Seats(NamedTuple):
    shift: Floats  # (n, 3): how far the origin moves; NaN where there is no ground
    turn: Floats  # (n, 3, 3): the rotation to apply in `frame`
    linear: Floats  # (n, 3, 3): `Props.linear` after that


def rows_of(record: Record, chosen: Ints | Flags | slice) -> Record:
    """The chosen rows of every array in a named tuple."""
    return type(record)(*(values[chosen] for values in record))


def put_rows(record: Record, chosen: Ints, source: Record) -> None:
    for values, new in zip(record, source, strict=True):
        values[chosen] = new


def unseated(props: Props) -> Seats:
    count = len(props.shape)
    return Seats(np.full((count, 3), np.nan), identities(count), props.linear.copy())
