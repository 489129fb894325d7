"""What the solver is told of props and of the ground, and what it answers."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import identities
from ..surfaces.geometry import Geometry
from .settings import Rules

# Ranks order what may stand on what: a prop is carried only by things of a lower rank.
TERRAIN_RANK = 0
SUPPORT_RANK = 1  # things that any prop may stand on
PLAIN_RANK = 2  # a prop that does not stack
SCENERY_RANK = 2  # things that only props that stack may stand on
FIRST_STACK_RANK = 3


class Props(NamedTuple):
    """One row for each prop: a hierarchy, a group, a loose part or an instance."""

    shape: Ints  # into `Shapes`; -1 for no geometry
    linear: Floats  # (n, 3, 3): turn and scale, from its own space to the world
    origin: Floats  # (n, 3)
    frame: Floats  # (n, 3, 3): from the space that its rotation acts in, to the world
    rule: Rules
    heading: Floats  # radians; NaN keeps the present one
    rank: Ints


class Seats(NamedTuple):
    shift: Floats  # (n, 3): how far the origin moves; NaN where there is no ground
    turn: Floats  # (n, 3, 3): the rotation to apply in `frame`
    linear: Floats  # (n, 3, 3): `Props.linear` after that
    plain: Flags  # over one gentle sheet of ground, where there is no floor to choose
    restless: Flags  # each seat that was found led on to another


class Site(NamedTuple):
    """The terrain, and any other things to stand on, as one geometry."""

    geometry: Geometry
    metre: float  # in Blender units
    # The slot at which each of the other things starts, rising, and its rank. Both are (things,).
    first_slots: Ints = np.empty(0, np.intp)
    ranks: Ints = np.empty(0, np.intp)
    is_named: bool = True  # if not, the terrain is whatever was visible, sky domes and all

    def rank_of(self, triangles: Ints) -> Ints:
        ranks = np.append(TERRAIN_RANK, self.ranks)
        return ranks[np.searchsorted(self.first_slots, triangles, side="right")]


def unseated(props: Props) -> Seats:
    count = len(props.shape)
    plain, restless = np.zeros((2, count), bool)
    return Seats(
        np.full((count, 3), np.nan), identities(count), props.linear.copy(), plain, restless
    )


def seated(props: Props, seats: Seats) -> Props:
    """The props where their seats put them. Those with no ground stay."""
    return props._replace(origin=props.origin + np.nan_to_num(seats.shift), linear=seats.linear)


def followed_by(first: Seats, second: Seats) -> Seats:
    """Both moves as one. `second` starts where `first` ends."""
    shift = np.nan_to_num(first.shift) + second.shift
    return second._replace(shift=shift, turn=second.turn @ first.turn)
