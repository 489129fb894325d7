"""What planting and settling both need of a level."""

from functools import cached_property

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..proximity.meshes import Bodies
from ..seating.overlaps import placed_meshes
from ..seating.props import Props, Seats, Site
from ..seating.solver import solve
from ..seating.stacking import Pile
from ..settling.obstacles import Obstacles
from ..surfaces.assembly import geometry_for
from ..tolerances import LEASH
from .landscape import Landscape
from .level import Level

_TUMBLE = 4.0  # metres beyond its leash that a prop may go, down a heap


def ground_site(level: Level, landscape: Landscape) -> Site:
    """The terrain; or, where there is none, the things that were found to be ground."""
    rows = np.flatnonzero(landscape.is_ground & ~level.is_terrain)
    if not len(rows):
        return level.site
    geometry, _ = geometry_for(placed_meshes(level.shapes, level.props, rows))
    return Site(geometry, level.site.metre)


class Workplace:
    def __init__(self, level: Level, landscape: Landscape) -> None:
        self.level = level
        self.landscape = landscape
        self.metre = level.site.metre
        catches_nothing = landscape.is_water | landscape.is_sky | level.forms.is_tuft
        self.is_obstacle = level.has_shape & ~catches_nothing

    @cached_property
    def ground(self) -> Site:
        return ground_site(self.level, self.landscape)

    def obstacles(self, props: Props, rows: Ints) -> Obstacles:
        """Those of the `rows` that anything can lie on."""
        rows = rows[self.is_obstacle[rows]]
        solids = self.level.solids
        return Obstacles.of(
            solids.meshes, solids.bodies(props, rows), rows, self.landscape.is_ground
        )

    def obstacles_around(self, pile: Pile, rows: Ints) -> Obstacles:
        margin = np.maximum(LEASH, self.level.forms.size[rows]) + _TUMBLE
        return self.obstacles(pile.props, np.unique(pile.supports(rows, margin * self.metre)[1]))

    def bodies(self, rows: Ints, props: Props) -> Bodies:
        """`props` are those of just the rows."""
        mesh = self.level.solids.trunk[rows]
        return Bodies(mesh, props.linear / self.metre, props.origin / self.metre)

    def seats_on_ground(self, props: Props, contact: Ints | int, align: float = 0) -> Seats:
        """By the solver, with no offset."""
        plain = props._replace(rule=props.rule.copy(), heading=np.full(len(props.shape), np.nan))
        plain.rule["contact"] = contact
        plain.rule["align"] = align
        plain.rule["offset"] = 0
        return solve(self.ground, self.level.shapes, plain)

    def lifts_onto_ground(self, props: Props, contact: int) -> Floats:
        """In metres; NaN with no ground."""
        return self.seats_on_ground(props, contact).shift[:, 2] / self.metre
