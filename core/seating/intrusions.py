"""No loose prop that stacks ends inside another.

The solver takes a prop that is only under the rim of another for a neighbour, and lets them clip.
That is right for fences and trees. A loose prop is stopped by the first one that it would go into.
"""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import rows_of
from ..proximity.meshes import Bodies
from ..proximity.queries import are_inside, crosses, falls, overlapping_boxes
from ..tolerances import CLEARANCE, CLIPPING, DEFAULT_TOLERANCE
from .props import Props, Seats
from .settings import REST
from .shape.forms import forms_of
from .shape.shapes import Shapes
from .solids import Solids

_MOST_LIFTS = 8
_PEER_SHARE = 1 / 3  # of the other's size: a smaller prop is never sent up on top of it


class Intrusions:
    def __init__(self, metre: float, solids: Solids | None = None) -> None:
        """The props that stack are indexed when they are first needed, unless `solids` has them."""
        self._metre = metre
        self._solids = solids

    def _solids_of(self, shapes: Shapes, props: Props) -> Solids:
        if self._solids is None:
            self._solids = Solids(shapes, props, self._metre, props.rule["stack"])
        return self._solids

    def _give_way(self, shapes: Shapes, posed: Props, rows: Ints) -> Flags:
        """By the pose that each ends in, since that is all that a second snap sees."""
        used, place = np.unique(rows, return_inverse=True)
        own = rows_of(posed, used)
        rests = (own.rule["contact"] == REST) & (own.rule["offset"] >= 0)
        rests[rests] = ~forms_of(shapes, rows_of(own, rests), self._metre).is_planted
        return rests[place]

    def lifts(
        self, shapes: Shapes, props: Props, rows: Ints, seats: Seats, owner: Ints, other: Ints
    ) -> Floats:
        """How far over its seat each of the `rows` must stop, for the `other` rows by pairs."""
        lift = np.zeros(len(rows))
        is_solid = props.rule["stack"] & (props.shape >= 0)
        counts = is_solid[other] & is_solid[rows[owner]] & ~np.isnan(seats.shift[owner, 2])
        if not counts.any():
            return lift
        solids = self._solids_of(shapes, props)
        counts &= ~solids.forms.is_tuft[other]
        posed = rows_of(props, rows)._replace(linear=seats.linear)
        counts[counts] = self._give_way(shapes, posed, owner[counts])
        owner, other = owner[counts], other[counts]
        own = Bodies(
            solids.trunk[rows[owner]],
            seats.linear[owner] / self._metre,
            (props.origin[rows[owner]] + seats.shift[owner]) / self._metre,
        )
        others = solids.bodies(props, other)
        # It may always stop on its way down. Only one that moves anyway may end above its start.
        descent = -seats.shift[owner, 2] / self._metre
        is_peer = solids.forms.size[rows[owner]] > _PEER_SHARE * solids.forms.size[other]
        is_free = is_peer & (abs(descent) > DEFAULT_TOLERANCE)
        highest = np.where(is_free, np.inf, descent + DEFAULT_TOLERANCE)
        pairs: Ints = np.arange(len(owner))
        for _ in range(_MOST_LIFTS):
            raised = rows_of(own, pairs).shifted(lift[owner[pairs], None] * (0, 0, 1))
            is_in = _intrude(solids, raised, rows_of(others, pairs))
            stuck = pairs[is_in]
            needed = lift[owner[stuck]]
            needed += _lifts_onto(solids, rows_of(raised, is_in), rows_of(others, stuck))
            is_allowed = needed <= highest[stuck]
            if not is_allowed.any():
                break
            np.maximum.at(lift, owner[stuck[is_allowed]], needed[is_allowed])
            pairs = np.flatnonzero(np.isin(owner, owner[stuck[is_allowed]]))
        return lift * self._metre

    def clashes(self, shapes: Shapes, props: Props, rows: Ints, seats: Seats) -> Ints:
        """Of props that were seated together, those that have turned into a lower one."""
        rows = rows[props.rule["stack"][rows] & (props.shape[rows] >= 0)]
        if len(rows) < 2 or (seats.turn[rows] == np.eye(3)).all():
            return rows[:0]
        solids = self._solids_of(shapes, props)
        bodies = solids.bodies(props, rows)
        low, high = solids.meshes.boxes(bodies)
        upper, lower = overlapping_boxes(low, high, low, high)
        counts = props.rank[rows[upper]] > props.rank[rows[lower]]
        counts[counts] = self._give_way(shapes, props, rows[upper[counts]])
        upper, lower = upper[counts], lower[counts]
        is_in = _intrude(solids, rows_of(bodies, upper), rows_of(bodies, lower))
        return rows[np.unique(upper[is_in])]


def _intrude(solids: Solids, own: Bodies, other: Bodies) -> Flags:
    core = solids.meshes.shrunk(own, CLIPPING)
    return crosses(solids.meshes, core, other) | are_inside(solids.meshes, core, other)


def _lifts_onto(solids: Solids, own: Bodies, other: Bodies) -> Floats:
    """How far up each must go to lie on top of the other."""
    clear = solids.meshes.boxes(other)[1][:, 2] - solids.meshes.boxes(own)[0][:, 2] + CLEARANCE
    fall = falls(solids.meshes, own.shifted(clear[:, None] * (0, 0, 1)), other, clear)
    return (clear - fall).clip(0)
