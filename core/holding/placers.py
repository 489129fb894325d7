"""Where a thing goes that nothing holds: it is planted upright, or it is loose and settles."""

from enum import IntEnum
from functools import cached_property

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import apply, identities
from ..numeric.rows import put_rows, rows_of
from ..proximity.meshes import Bodies
from ..proximity.queries import are_inside, crosses, overlapping_boxes
from ..seating.align import standing_ends
from ..seating.overlaps import placed_meshes
from ..seating.poses import standing_turns, turned
from ..seating.props import Props, Seats, Site, followed_by, seated, unseated
from ..seating.seater import Seater
from ..seating.settings import AUTO, AUTO_CONTACT, ORIGIN, REST, SINK
from ..seating.solver import solve
from ..seating.stacking import Pile, Refusals, can_turn_freely, seats_after
from ..settling.descent import Ending, coarse_clearances, descend
from ..settling.equilibrium import states_of
from ..settling.obstacles import Obstacles, landings
from ..surfaces.assembly import geometry_for
from .landscape import Landscape
from .level import Level

_TUMBLE = 4.0  # metres beyond its leash that a prop may go, down a heap
_PEBBLE_SHARE = 1 / 3  # of its size: a planted thing takes no notice of a smaller one
_CARRIER_SHARE = 0.7  # of a footing's width, for a prop to carry a planted thing
_LEVEL_FLOOR = 0.9998  # the Z of a normal: one degree
# How much work a prop is, as `Placer.weights` has it.
_SETTLING_WEIGHT, _TRIANGLE_WEIGHT, _PLANTING_WEIGHT = 2000, 4, 300


class Way(IntEnum):
    STAYS = 0
    SEATED = 1  # by its rule's contact
    PINNED = 2
    PLANTED = 3
    SETTLED = 4


class Remark(IntEnum):
    NONE = 0
    TOPPLED = 1
    WOULD_RUN_AWAY = 2
    UNSTABLE = 3
    CANNOT_TURN = 4


def ground_site(level: Level, landscape: Landscape) -> Site:
    """The terrain; or, where there is none, the things that were found to be ground."""
    rows = np.flatnonzero(landscape.is_ground & ~level.is_terrain)
    if not len(rows):
        return level.site
    geometry, _ = geometry_for(placed_meshes(level.shapes, level.props, rows))
    return Site(geometry, level.site.metre)


class Dresser:
    """A `Placer` for every `Way`."""

    def __init__(
        self, level: Level, landscape: Landscape, way: Ints, rise: Floats, tolerance: float
    ) -> None:
        """`rise` is how far up each row goes before all else: to its pin, or out of the ground."""
        self._level = level
        self._landscape = landscape
        self._way = way.copy()
        self._rise = rise
        self._tolerance = tolerance
        self._metre = level.site.metre
        is_scenery = landscape.is_water | landscape.is_sky | level.forms.is_tuft
        self._is_obstacle = level.has_shape & ~is_scenery
        self._is_in_ground = np.zeros(level.count, bool)
        self.remark = np.full(level.count, Remark.NONE)

    @cached_property
    def _ground(self) -> Site:
        return ground_site(self._level, self._landscape)

    @cached_property
    def _seater(self) -> Seater:
        landscape = self._landscape
        left_out = landscape.is_ground | landscape.is_sky | landscape.is_water
        return Seater(self._ground, self._tolerance, left_out, self._level.solids)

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
        seats.shift[some] = self._rise[rows[some], None] * (0, 0, 1)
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
            turn = standing_turns(props, standing_ends(self._ground, pile.shapes, props))
        posed = turned(props, pile.shapes, turn)
        shift = posed.origin - props.origin + self._rise[rows, None] * (0, 0, 1)
        return unseated(props)._replace(shift=shift, turn=turn, linear=posed.linear)

    def _obstacles(self, pile: Pile, rows: Ints) -> Obstacles:
        """What the rows may come to."""
        margin = np.maximum(limits.LEASH, self._level.forms.size[rows]) + _TUMBLE
        near = np.unique(pile.supports(rows, margin * self._metre)[1])
        near = near[self._is_obstacle[near]]
        solids = self._level.solids
        bodies = solids.bodies(pile.props, near)
        return Obstacles.of(solids.meshes, bodies, near, self._landscape.is_ground)

    def _bodies(self, rows: Ints, props: Props) -> Bodies:
        """`props` are those of just the rows."""
        mesh = self._level.solids.trunk[rows]
        return Bodies(mesh, props.linear / self._metre, props.origin / self._metre)

    def _lifts_onto_ground(self, props: Props, contact: int) -> Floats:
        plain = props._replace(rule=props.rule.copy(), heading=np.full(len(props.shape), np.nan))
        plain.rule["contact"] = contact
        plain.rule["align"] = plain.rule["offset"] = 0
        return solve(self._ground, self._level.shapes, plain).shift[:, 2]

    def _plant(self, pile: Pile, rows: Ints, props: Props) -> Seats:
        """On the ground it sinks until no daylight shows. On a prop or a built floor it rests."""
        obstacles = self._obstacles(pile, rows)
        seats = unseated(props)
        bottom = (props.origin[:, 2] + pile.shapes.bottoms(props.shape, props.linear)) / self._metre
        floor = self._built_floors(pile, rows, props, bottom, obstacles.rows)
        self._is_in_ground[rows] = np.isnan(floor)

        some = np.flatnonzero(np.isnan(floor))
        sunk = rows_of(props, some)
        lift = self._lifts_onto_ground(sunk, SINK)
        forms = rows_of(self._level.forms, rows[some])
        origin = sunk.origin[:, 2] / self._metre - bottom[some]
        is_ground_line = (origin > limits.CONTACT) & (
            origin < limits.GROUND_LINE_SHARE * forms.height
        )
        is_ground_line &= np.linalg.norm(forms.footing[:, 0, :2], axis=1) < forms.width / 2
        by_origin = self._lifts_onto_ground(rows_of(sunk, is_ground_line), ORIGIN)
        is_same_floor = (
            abs(by_origin - lift[is_ground_line]) < (forms.height * self._metre)[is_ground_line]
        )
        lift[is_ground_line] = np.minimum(
            lift[is_ground_line], np.where(is_same_floor, by_origin, np.inf)
        )
        seats.shift[some] = lift[:, None] * (0, 0, 1)

        # What has no ground under it may yet have a prop.
        some = np.flatnonzero(np.isnan(seats.shift[:, 2]))
        self._is_in_ground[rows[some]] = False
        to_floor = np.nan_to_num(floor[some] + limits.CLEARANCE - bottom[some])[:, None] * (0, 0, 1)
        bodies = self._bodies(rows[some], rows_of(props, some)).shifted(to_floor)
        found = landings(obstacles, bodies, _PEBBLE_SHARE * self._level.forms.size[rows[some]])
        is_stuck = np.isnan(found.shift[:, 2]) & ~np.isnan(floor[some])
        shift = to_floor + np.where(is_stuck[:, None], 0, found.shift)
        is_there = abs(shift).max(1) <= limits.CONTACT
        seats.shift[some] = np.where(is_there[:, None], 0, shift * self._metre)
        return seats

    def _built_floors(
        self, pile: Pile, rows: Ints, props: Props, bottom: Floats, near: Ints
    ) -> Floats:
        """The height of the prop or the slab under the middle of each; NaN for open ground."""
        forms = self._level.forms
        centre = forms.footing[rows, 0, :2] + props.origin[:, :2] / self._metre
        layers = self._level.layers(pile.props, centre, near, rows)
        line = layers.line
        footing_width = 2 * np.linalg.norm(forms.footing[rows, 1:], axis=2).min(1)
        is_ground = self._landscape.is_ground[layers.row]
        can_carry = is_ground | (forms.depth[layers.row] > _CARRIER_SHARE * footing_width[line])
        # A tree does not stand on a crate, nor a house on a rock.
        can_carry &= is_ground | (forms.size[layers.row] > _PEBBLE_SHARE * forms.size[rows[line]])
        can_carry &= is_ground | ~forms.is_large[rows[line]] | (layers.upward > limits.UPRIGHT)
        is_in_reach = layers.z < (bottom + forms.height[rows] / 2)[line]
        top = layers.nearest(can_carry & is_in_reach & (layers.upward > 0), -layers.z, len(rows))
        z = layers.heights(top)
        is_own = layers.row == np.append(layers.row, -1)[top][line]
        is_underside = is_own & (layers.upward < 0) & (layers.z <= z[line])
        is_underside &= layers.z > z[line] - limits.SLAB_THICKNESS
        is_slab = np.bincount(line[is_underside], minlength=len(rows)) > 0
        is_slab &= np.append(layers.upward, 0)[top] > _LEVEL_FLOOR
        is_prop = ~np.append(is_ground, True)[top]
        is_chosen = props.rule["layer"] == AUTO
        return np.where((is_slab | is_prop) & is_chosen, z, np.nan)

    def _settle(self, pile: Pile, rows: Ints, props: Props) -> Seats:
        """Under Auto, one that stood upright and cannot on open ground is planted instead."""
        obstacles = self._obstacles(pile, rows)
        seats = unseated(props)
        seats.shift[:] = 0
        is_asked_away = props.rule["layer"] != AUTO
        bodies = self._bodies(rows, props)
        is_at_rest, _ = states_of(obstacles, bodies, rows, self._level.weights(bodies, rows))
        some = np.flatnonzero(is_asked_away | ~is_at_rest)
        if not len(some):
            return seats
        rows, props = rows[some], rows_of(props, some)
        lift = np.nan_to_num(self._lifts_onto_ground(props, REST))
        lift = np.where(is_asked_away[some], lift, lift.clip(0))[:, None] * (0, 0, 1) / self._metre
        lift[:, 2] += limits.CLEARANCE * lift.any(1)
        landing = landings(obstacles, self._bodies(rows, props).shifted(lift), np.zeros(len(rows)))
        found = self._descend(obstacles, rows, props, lift + landing.shift, landing.headroom)

        stood = self._level.forms.uprightness[rows] > limits.UPRIGHT
        has_fallen = (self.remark[rows] == Remark.TOPPLED) & self._is_in_ground[rows] & stood
        has_fallen |= self.remark[rows] == Remark.WOULD_RUN_AWAY
        has_fallen &= self._is_in_ground[rows] & (props.rule["contact"] == AUTO_CONTACT)
        self._is_in_ground[rows] = False
        if has_fallen.any():
            planted = self._plant(pile, rows[has_fallen], rows_of(props, has_fallen))
            put_rows(found, np.flatnonzero(has_fallen), planted)
            self.remark[rows[has_fallen]] = Remark.NONE
        put_rows(seats, some, found)
        return seats

    def _descend(
        self, obstacles: Obstacles, rows: Ints, props: Props, landing: Floats, headroom: Floats
    ) -> Seats:
        """From the shifts `landing` (n, 3). One that finds no rest stays at its landing."""
        turn = identities(len(rows))
        shift = landing.copy()
        self.remark[rows[~can_turn_freely(props)]] = Remark.CANNOT_TURN
        some = np.flatnonzero(~np.isnan(landing[:, 2]) & can_turn_freely(props))
        bodies = self._bodies(rows[some], rows_of(props, some))
        weights = self._level.weights(bodies, rows[some])
        start = landing[some]
        start[:, 2] += np.minimum(headroom[some], coarse_clearances(weights.radius))
        weights.centre[:] += start
        poses, ending, met_a_prop = descend(obstacles, bodies.shifted(start), weights)

        self._is_in_ground[rows[some]] = ~met_a_prop
        self.remark[rows[some[poses.turn[:, 2, 2] < limits.TOPPLED]]] = Remark.TOPPLED
        self.remark[rows[some[ending == Ending.RAN_AWAY]]] = Remark.WOULD_RUN_AWAY
        self.remark[rows[some[ending == Ending.STILL_MOVING]]] = Remark.UNSTABLE
        origin = poses.centre + apply(poses.turn, bodies.origin + start - weights.centre)
        rests = ending == Ending.AT_REST
        shift[some[rests]] = (origin - bodies.origin)[rests]
        turn[some[rests]] = poses.turn[rests]
        is_there = ~rests & (abs(shift[some]).max(1) <= limits.CONTACT)
        shift[some[is_there]] = 0
        return seats_after(props, turn, shift * self._metre)

    def clashes(self, pile: Pile, rows: Ints) -> Ints:
        """What is planted in the ground may be in another, as trees and fences are."""
        is_seated = self._way[rows] == Way.SEATED
        again = self._seater.clashes(pile, rows[is_seated]) if is_seated.any() else rows[:0]
        rows = rows[self._is_obstacle[rows] & pile.props.rule["stack"][rows]]
        if len(rows) < 2:
            return again
        solids = self._level.solids
        bodies = solids.bodies(pile.props, rows)
        first, second = overlapping_boxes(*solids.meshes.boxes(bodies) * 2)
        gives_way = (self._way[rows] >= Way.PLANTED) & ~self._is_in_ground[rows]
        is_higher = pile.props.rank[rows[first]] > pile.props.rank[rows[second]]
        counts = gives_way[first] & (first != second) & (is_higher | ~gives_way[second])
        first, second = first[counts], second[counts]
        own, other = rows_of(bodies, first), rows_of(bodies, second)
        is_in = crosses(solids.meshes, own, other) | are_inside(solids.meshes, own, other)
        return np.union1d(again, rows[first[is_in]])
