"""One pass for all stacking: each prop is placed once, from the bottom up, on what is in place.

1. The props that do not stack come first, all together.
2. The others wait for every lower prop that they overlap as seen from above. Those that have
   nothing left to wait for are a wave.
3. Each of a wave goes along with what it started on, and is then placed. If two end in each other,
   the higher is tried again with the next wave.
4. What is placed takes its riders along, and all of them become supports. What is refused does not.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import weighted_slices
from ..numeric.matrices import apply, identities, inverses
from ..numeric.ragged import expand
from ..numeric.rows import put_rows, rows_of
from ..proximity.queries import overlapping_boxes
from ..steps import Steps
from .overlaps import Pairs, overlapping_pairs, world_boxes
from .props import SUPPORT_RANK, Props, Seats, unseated
from .settings import DOWNWARD
from .shape.shapes import Shapes

Refusals = dict[int, str]  # rows that are to stay where they are, and why


class Objections(NamedTuple):
    anchored: Refusals  # as by a lock. The user wants them there, so they still carry others.
    too_far: Refusals


Refuse = Callable[[Ints, Seats], Objections]  # is given rows, and their seats from the start

_CARRIER_STAYS = "it stands on a prop that was skipped; see to that one first"
_STEP_WEIGHT = 1_000_000  # of a placer's own, between two signs of progress
_SIMILAR = 1e-4  # a frame that is stretched by less lets a prop turn freely


class Placer(Protocol):
    def place(self, pile: "Pile", rows: Ints) -> tuple[Seats, Refusals]:
        """From where `pile.props` has the rows. All or none stack, are mounted, or are joined."""

    def clashes(self, pile: "Pile", rows: Ints) -> Ints:
        """Those of the rows, which were just placed together, that ended in a lower one."""

    def weights(self, rows: Ints) -> Ints:
        """How much work each is; a million takes a second or two."""


class Ties(NamedTuple):
    """What each prop starts on or in. One row for each."""

    holder: Ints  # or -1
    rides: Flags  # it only goes along with its holder, and has no seat of its own


class Pile:
    """`props` follows the props to their places, and `seats` is how they got there."""

    def __init__(self, shapes: Shapes, props: Props, moving: Flags, ties: Ties) -> None:
        """The `moving` props are to be placed, in the order of their ranks."""
        self.shapes = shapes
        self.start = props
        self.props = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
        self.seats = unseated(props)
        self.seats.shift[~moving] = 0
        self.refused: Refusals = {}
        self._moving = moving
        self._leader = _leaders(moving, ties)
        self._carrier = np.where(ties.holder >= 0, self._leader[ties.holder], -1)
        self._riders = np.flatnonzero(~moving & (self._leader >= 0))
        self._riders = self._riders[np.argsort(self._leader[self._riders], kind="stable")]
        self.is_support = (self._leader < 0) & (props.shape >= 0)
        self._is_done = ~moving
        self._is_refused = np.zeros(len(moving), bool)
        self._boxes: tuple[Floats, Floats] | None = None

    def supports(self, rows: Ints, margin: Floats) -> tuple[Ints, Ints]:
        """(position in `rows`, a support that is within `margin` of it as seen from above)

        The rows all stack, or none does.
        """
        is_usable = self.is_support.copy()
        if not self.props.rule["stack"][rows[0]]:
            is_usable &= self.props.rank <= SUPPORT_RANK
        usable = np.flatnonzero(is_usable)
        if not len(usable):
            return usable, usable
        if self._boxes is None:
            self._boxes = world_boxes(self.shapes, self.props)
        low, high = world_boxes(self.shapes, rows_of(self.props, rows))
        reach = np.column_stack([margin, margin, np.full(len(rows), np.inf)])
        low -= reach
        high += reach
        other_low, other_high = (each[usable] for each in self._boxes)
        is_near = ((other_low <= high.max(0)) & (other_high >= low.min(0))).all(1)
        place, other = overlapping_boxes(low, high, other_low[is_near], other_high[is_near])
        return place, usable[is_near][other]

    def run(self, placer: Placer, refuse: Refuse) -> Steps[None]:
        stacks = self.props.rule["stack"]
        is_mounted = self.props.rule["direction"] != DOWNWARD
        is_joined = self.props.rule["joined"]
        for is_of_kind in (is_mounted, is_joined, ~is_mounted & ~is_joined):
            yield from self._place(
                np.flatnonzero(self._moving & ~stacks & is_of_kind), placer, refuse
            )
        if self._is_done.all():
            return
        upper, lower = self._waits()
        by_lower = np.argsort(lower, kind="stable")
        first_above = np.searchsorted(lower[by_lower], np.arange(len(stacks) + 1))
        waiting = np.bincount(upper, minlength=len(stacks))
        turn = self._turns(is_mounted & ~self._is_done)
        ready = np.flatnonzero(~self._is_done & (waiting == 0))
        while len(ready):
            wave = ready[turn[ready] == turn[ready].min()]
            yield from self._place(wave[np.argsort(self.props.rank[wave])], placer, refuse)
            done = wave[self._is_done[wave]]
            _, above = expand(first_above[done], first_above[done + 1] - first_above[done])
            freed, counts = np.unique(upper[by_lower[above]], return_counts=True)
            waiting[freed] -= counts
            ready = np.concatenate([ready[~self._is_done[ready]], freed[waiting[freed] == 0]])

    def _turns(self, is_mounted: Flags) -> Ints:
        """A house goes before the shelf that is mounted on it, and the books on that after both."""
        if not is_mounted.any():
            return np.zeros(len(is_mounted), np.intp)
        low, high = world_boxes(self.shapes, self.start)
        size = np.linalg.norm(high - low, axis=1)
        return np.where(is_mounted, 1, np.where(size > size[is_mounted].max(), 0, 2))

    def _waits(self) -> Pairs:
        """A rider stands in for its leader. The pairs are in no order."""
        rows = np.flatnonzero((self._leader >= 0) & ~self._is_done[self._leader])
        leader = self._leader[rows]
        some = rows_of(self.start, rows)._replace(rank=self.start.rank[leader])
        upper, lower = overlapping_pairs(self.shapes, some)
        return Pairs(leader[upper], leader[lower])

    def _place(self, wave: Ints, placer: Placer, refuse: Refuse) -> Steps[None]:
        # The pieces of a run are seated together, so no batch may end among them.
        weights = placer.weights(wave) * ~self.props.rule["joined"][wave]
        for batch in weighted_slices(weights, _STEP_WEIGHT):
            rows = wave[batch]
            carrier = self._carrier[rows]
            is_stranded = (carrier >= 0) & self._is_refused[carrier]
            ride = self._carried(rows, carrier).shift
            self.props.origin[rows] += ride
            seats, refused = placer.place(self, rows)
            seats.shift[:] += ride
            self._put(rows, seats)
            anchored, too_far = refuse(rows, seats)
            refused |= too_far
            is_off_its_carrier = is_stranded & seats.shift.any(1)
            refused |= dict.fromkeys(rows[is_off_its_carrier].tolist(), _CARRIER_STAYS)
            self._refuse(refused, anchored)

            again = placer.clashes(self, rows[~self._is_refused[rows]])
            again = again[~np.isin(again, list(anchored))]
            self._take_back(again)
            self._finish(np.setdiff1d(rows, again) if len(again) else rows, refuse)
            yield float(self._is_done[self._moving].mean())

    def _refuse(self, refused: Refusals, anchored: Refusals) -> None:
        self._take_back(np.array([*refused, *anchored], np.intp))
        self._is_refused[list(refused.keys() - anchored.keys())] = True
        self.refused |= anchored | refused

    def _finish(self, rows: Ints, refuse: Refuse) -> None:
        self._is_done[rows] = True
        rows = rows[~self._is_refused[rows]]
        leaders = self._leader[self._riders]
        first = np.searchsorted(leaders, rows)
        _, place = expand(first, np.searchsorted(leaders, rows, side="right") - first)
        riders = np.sort(self._riders[place])
        if len(riders):
            seats = self._carried(riders, self._leader[riders])
            self._put(riders, seats)
            anchored, too_far = refuse(riders, seats)
            self._refuse(too_far, anchored)
            rows = np.concatenate([rows, riders[~self._is_refused[riders]]])
        self.is_support[rows] = self.props.shape[rows] >= 0
        if self._boxes is not None:
            for known, new in zip(
                self._boxes, world_boxes(self.shapes, rows_of(self.props, rows)), strict=True
            ):
                known[rows] = new

    def _carried(self, rows: Ints, carrier: Ints) -> Seats:
        """The seats that put the rows through the motion of their carriers, where they have any."""
        seats = unseated(rows_of(self.start, rows))
        seats.shift[:] = 0
        some = np.flatnonzero(carrier >= 0)
        if len(some):
            own, under = (rows_of(self.start, each[some]) for each in (rows, carrier))
            motion = rows_of(self.seats, carrier[some])
            turn = under.frame @ motion.turn @ inverses(under.frame)
            turn[(motion.turn == np.eye(3)).all((1, 2))] = np.eye(3)
            arm = own.origin - under.origin
            shift = np.nan_to_num(motion.shift) + apply(turn, arm) - arm
            put_rows(seats, some, seats_after(own, turn, shift))
        return seats

    def _put(self, rows: Ints, seats: Seats) -> None:
        put_rows(self.seats, rows, seats)
        self.props.origin[rows] = self.start.origin[rows] + np.nan_to_num(seats.shift)
        self.props.linear[rows] = seats.linear

    def _take_back(self, rows: Ints) -> None:
        staying = unseated(rows_of(self.start, rows))
        staying.shift[:] = 0
        self._put(rows, staying)


def no_objections(_rows: Ints, _seats: Seats) -> Objections:
    return Objections({}, {})


def can_turn_freely(props: Props) -> Flags:
    """Under a parent that is stretched, a prop's own rotation would shear it."""
    squared = props.frame.transpose(0, 2, 1) @ props.frame
    scale = np.trace(squared, axis1=1, axis2=2)[:, None, None] / 3
    return abs(squared / scale - np.eye(3)).max((1, 2)) < _SIMILAR


def seats_after(props: Props, turn: Floats, shift: Floats) -> Seats:
    """For a `turn` (n, 3, 3) in the world, about each origin. One that cannot turn only shifts."""
    turns = (turn != np.eye(3)).any((1, 2)) & can_turn_freely(props)
    turn = np.where(turns[:, None, None], turn, np.eye(3))
    in_frame = identities(len(turn))
    in_frame[turns] = inverses(props.frame[turns]) @ turn[turns] @ props.frame[turns]
    return unseated(props)._replace(shift=shift, turn=in_frame, linear=turn @ props.linear)


def _leaders(moving: Flags, ties: Ties) -> Ints:
    """The moving prop that each row is, or rides on through any others; or -1."""
    rides = ties.rides & ~moving & (ties.holder >= 0)
    leader = np.where(rides, ties.holder, np.arange(len(moving)))
    while not np.array_equal(further := leader[leader], leader):
        leader = further
    return np.where(moving[leader], leader, -1)
