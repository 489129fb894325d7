"""The `Placer` for a level under Auto or Settle, where each prop goes its own way."""

from enum import IntEnum
from functools import cached_property

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import identities
from ..numeric.rows import put_rows, rows_of
from ..proximity.queries import are_inside, crosses, overlapping_boxes
from ..seating.poses import UP, nearest_ends, standing_turns, turned
from ..seating.props import Props, Seats, followed_by, seated, unseated
from ..seating.seater import Seater
from ..seating.settings import AUTO_CONTACT, REST, SINK
from ..seating.stacking import Pile, Refusals, seats_after
from ..tolerances import UPRIGHT
from .loose import Remark, settle
from .planting import plant
from .workplace import Workplace

# How much work a prop is, as `Placer.weights` has it.
_SETTLING_WEIGHT, _TRIANGLE_WEIGHT, _PLANTING_WEIGHT = 500, 1, 100
_SQUAT_SHARE = 0.8  # of its depth: the height of a thing that only a steep slope topples


class Way(IntEnum):
    STAYS = 0
    SEATED = 1  # by its rule's contact
    PINNED = 2
    PLANTED = 3
    SETTLED = 4


class Dresser:
    def __init__(self, place: Workplace, way: Ints, rise: Floats, tolerance: float) -> None:
        """`rise` is how far up each row goes before all else: to its pin, or out of the ground."""
        self._place = place
        self._level = place.level
        self._way = way
        self._rise = rise
        self._tolerance = tolerance
        self.is_in_ground = np.zeros(len(way), bool)
        self.remark = np.full(len(way), Remark.NONE)

    @cached_property
    def _seater(self) -> Seater:
        left_out = self._place.landscape.is_backdrop
        return Seater(self._place.ground, self._tolerance, left_out, self._level.solids)

    def weights(self, rows: Ints) -> Ints:
        triangles = np.diff(self._level.shapes.triangle_start)[self._level.props.shape[rows]]
        settling = _SETTLING_WEIGHT + _TRIANGLE_WEIGHT * triangles
        return np.where(self._way[rows] == Way.SETTLED, settling, _PLANTING_WEIGHT)

    def place(self, pile: Pile, rows: Ints) -> tuple[Seats, Refusals]:
        seats = unseated(rows_of(pile.props, rows))
        refused: Refusals = {}
        way = self._way[rows]
        self.remark[rows] = Remark.NONE
        if (some := np.flatnonzero(way == Way.SEATED)).size:
            found, refused = self._seater.place(pile, rows[some])
            put_rows(seats, some, found)
        some = np.flatnonzero(way == Way.PINNED)
        seats.shift[some] = self._rise[rows[some], None] * UP
        for kind, place in ((Way.PLANTED, self._plant), (Way.SETTLED, self._settle)):
            if (some := np.flatnonzero(way == kind)).size:
                start = self._start(pile, rows[some])
                props = seated(rows_of(pile.props, rows[some]), start)
                found = place(pile, rows[some], props)
                put_rows(seats, some, followed_by(start, found))
        missed = np.flatnonzero(np.isnan(seats.shift[:, 2]))
        put_rows(seats, missed, unseated(rows_of(pile.props, rows[missed])))
        return seats, refused

    def _start(self, pile: Pile, rows: Ints) -> Seats:
        """Turned to its heading, and out of the ground."""
        props = rows_of(pile.props, rows)
        turn = identities(len(rows))
        if not np.isnan(props.heading).all():
            props.rule["align"] = 0
            turn = standing_turns(props, nearest_ends(props))
        posed = turned(props, pile.shapes, turn)
        shift = posed.origin - props.origin + self._rise[rows, None] * UP
        return unseated(props)._replace(shift=shift, turn=turn, linear=posed.linear)

    def _plant(self, pile: Pile, rows: Ints, props: Props) -> Seats:
        shift, self.is_in_ground[rows] = plant(self._place, pile, rows, props)
        return unseated(props)._replace(shift=shift * self._place.metre)

    def _settle(self, pile: Pile, rows: Ints, props: Props) -> Seats:
        """Under Auto, what stood upright and would topple on open ground is planted instead."""
        turn, shift, remark, is_on_open_ground = settle(self._place, pile, rows, props)
        seats = seats_after(props, turn, shift * self._place.metre)
        is_auto = props.rule["contact"] == AUTO_CONTACT
        forms = rows_of(self._level.forms, rows)
        stood = forms.uprightness > UPRIGHT
        is_planted = stood & (remark == Remark.TOPPLED) & is_on_open_ground & is_auto
        is_squat = forms.height < _SQUAT_SHARE * forms.depth
        self.is_in_ground[rows] = False
        self.remark[rows] = np.where(is_planted, Remark.NONE, remark)
        if (some := np.flatnonzero(is_planted & ~is_squat)).size:
            put_rows(seats, some, self._plant(pile, rows[some], rows_of(props, some)))

        # Upright on so steep a slope, these would be all but buried, so they lie along it.
        runs_away = np.isin(remark, (Remark.WOULD_RUN_AWAY, Remark.UNSTABLE)) & is_on_open_ground
        some = np.flatnonzero(runs_away | (is_planted & is_squat))
        if len(some):
            put_rows(
                seats, some, self._lay(pile, rows[some], rows_of(props, some), rows_of(seats, some))
            )
        return seats

    def _lay(self, pile: Pile, rows: Ints, props: Props, otherwise: Seats) -> Seats:
        """Along the slope, from where it may settle after all. If not, Auto sinks it there."""
        laid = self._place.seats_on_ground(props, REST, align=1)
        some = np.flatnonzero(~np.isnan(laid.shift[:, 2]))
        rows, props, laid = rows[some], rows_of(props, some), rows_of(laid, some)
        lying = seated(props, laid)
        turn, shift, remark, _ = settle(self._place, pile, rows, lying)
        rests = (remark == Remark.NONE) & ~np.isnan(shift[:, 2])
        onward = seats_after(lying, turn, shift * self._place.metre)
        sinks = ~rests & (props.rule["contact"] == AUTO_CONTACT)
        depth = np.nan_to_num(self._place.lifts_onto_ground(lying, SINK)) * sinks
        staying = unseated(lying)._replace(shift=depth[:, None] * UP * self._place.metre)
        put_rows(onward, np.flatnonzero(~rests), rows_of(staying, ~rests))
        put_rows(otherwise, some, followed_by(laid, onward))
        self.remark[rows[rests]] = Remark.NONE
        self.is_in_ground[rows] = ~rests
        return otherwise

    def clashes(self, pile: Pile, rows: Ints) -> Ints:
        """What is planted in the ground may be in another, as trees and fences are."""
        is_seated = self._way[rows] == Way.SEATED
        again = self._seater.clashes(pile, rows[is_seated]) if is_seated.any() else rows[:0]
        rows = rows[self._place.is_obstacle[rows] & pile.props.rule["stack"][rows]]
        if len(rows) < 2:
            return again
        solids = self._level.solids
        bodies = solids.bodies(pile.props, rows)
        first, second = overlapping_boxes(*solids.meshes.boxes(bodies) * 2)
        is_meant_to_clip = (self._way[rows] == Way.PLANTED) & self._level.forms.is_large[rows]
        gives_way = (self._way[rows] >= Way.PLANTED) & ~self.is_in_ground[rows] & ~is_meant_to_clip
        is_higher = pile.props.rank[rows[first]] > pile.props.rank[rows[second]]
        counts = gives_way[first] & (first != second) & (is_higher | ~gives_way[second])
        first, second = first[counts], second[counts]
        own, other = rows_of(bodies, first), rows_of(bodies, second)
        is_in = crosses(solids.meshes, own, other) | are_inside(solids.meshes, own, other)
        return np.union1d(again, rows[first[is_in]])
