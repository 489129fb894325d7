"""Props go downhill in short steps, until their contacts allow no more.

There is no time and no momentum, so nothing bounces, and a prop stays as near to where it was put
as gravity allows. All the props of a batch take each step together:

1. Find the motion nearest to straight down that keeps the known contacts a clearance apart, with
   friction, and cut it to the length of a stride.
2. Gather the corner–face and edge–edge pairs that this motion sweeps near to each other.
3. Take as much of the motion as lets none of them cross. Those that are near are the next contacts.

The clearance hides the error of taking a turn for a straight move. It is wide while strides are
long, and when the prop has stopped it is narrowed for the last few millimetres.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, identities
from ..numeric.rows import put_rows, rows_of
from ..proximity.features import dot, lengths
from ..proximity.meshes import Bodies
from ..proximity.queries import overlapping_boxes
from ..tolerances import CLEARANCE, FRICTION, LEASH
from .motions import FREEDOMS, allowed_motions, friction_limits
from .obstacles import Obstacles
from .pairs import FeaturePairs, Gaps, Poses, pairs_within


class Phase(NamedTuple):
    """Lengths are in radii of the prop."""

    clearance: float  # but never under `CLEARANCE`
    stride: float  # the furthest that any point goes in a step
    stillness: float  # a shorter motion is none
    most_steps: int


_COARSE = Phase(clearance=0.016, stride=0.6, stillness=0.03, most_steps=80)
_FINE = Phase(clearance=0, stride=0.12, stillness=5e-4, most_steps=20)
# A prop that is still moving after its fine steps was toppling after all, and starts again.
_PHASES = np.array([_COARSE, _FINE] * 3)
_WIDEST_CLEARANCE = 0.02  # metres
_LEVER_RADII = 0.5  # about the radius of gyration
# How far a free prop would fall in a step, in radii. It grows as a prop slows, so that a slight
# lean shows.
_FIRST_PULL, _FULL_PULL, _MOST_PULL = 0.6, 1.0, 8.0
_REACH = 2.0  # in clearances, around the way that a step sweeps
_LEAST_REACH = 0.002  # metres
_NEAREST = 0.3  # of the clearance: a step lets no pair come nearer
_PUSH = 0.5  # of the clearance: how far one step parts a pair that is too near
_UP_CLOSE = 1.2  # clearances
_MOST_TRIES = 4  # at a shorter step


class Ending(IntEnum):
    AT_REST = 0
    RAN_AWAY = 1
    STILL_MOVING = 2


class Weights(NamedTuple):
    """One row for each prop, as it starts."""

    centre: Floats  # (n, 3), of mass
    radius: Floats  # of a ball about that, which holds the prop
    size: Floats  # its longest side
    axes: Floats  # (n, 3, 3), its own, as unit columns


class Rests(NamedTuple):
    poses: Poses
    ending: Ints
    met_a_prop: Flags  # on its way; if not, it was on open ground


def coarse_clearances(radius: Floats) -> Floats:
    return np.clip(_COARSE.clearance * radius, CLEARANCE, _WIDEST_CLEARANCE)


def levers(weights: Weights) -> Floats:
    return _LEVER_RADII * weights.radius


def descend(obstacles: Obstacles, props: Bodies, weights: Weights) -> Rests:
    """For props that start clear of the obstacles."""
    count = len(props.mesh)
    rests = Rests(
        Poses(identities(count), weights.centre.copy()), np.zeros(count, int), np.zeros(count, bool)
    )
    descent = _Descent(obstacles, props, weights)
    while len(descent.state.row):
        ending = descent.step()
        has_ended = ending >= 0
        if has_ended.any():
            ended = rows_of(descent.state, has_ended)
            put_rows(rests.poses, ended.row, Poses(ended.turn, ended.centre))
            rests.ending[ended.row] = ending[has_ended]
            rests.met_a_prop[ended.row] = ended.met_a_prop
            descent.keep(~has_ended)
    return rests


class _State(NamedTuple):
    """One row for each prop that is still moving."""

    row: Ints  # among those that were given
    turn: Floats  # (n, 3, 3), as in `Poses`
    centre: Floats
    phase: Ints
    steps: Ints  # in this phase
    stride: Floats  # as a share of the phase's
    pull: Floats
    last_motion: Floats  # (n, 6)
    tether: Floats  # (n, 2), where it last touched another prop
    met_a_prop: Flags


class _Contacts(NamedTuple):
    owner: Ints
    point: Floats  # (n, 3)
    normal: Floats
    distance: Floats


class _Descent:
    def __init__(self, obstacles: Obstacles, props: Bodies, weights: Weights) -> None:
        count = len(props.mesh)
        self._obstacles = obstacles
        self._props = props.shifted(-weights.centre)
        self._weights = weights
        self._contacts = _Contacts(
            np.empty(0, np.intp), np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
        )
        self.state = _State(
            row=np.arange(count),
            turn=identities(count),
            centre=weights.centre.copy(),
            phase=np.zeros(count, np.intp),
            steps=np.zeros(count, np.intp),
            stride=np.ones(count),
            pull=np.full(count, _FIRST_PULL),
            last_motion=np.zeros((count, FREEDOMS)),
            tether=weights.centre[:, :2].copy(),
            met_a_prop=np.zeros(count, bool),
        )

    def keep(self, chosen: Flags) -> None:
        self.state = rows_of(self.state, chosen)
        self._props = rows_of(self._props, chosen)
        self._weights = rows_of(self._weights, chosen)
        contacts = rows_of(self._contacts, chosen[self._contacts.owner])
        self._contacts = contacts._replace(owner=(np.cumsum(chosen) - 1)[contacts.owner])

    def step(self) -> Ints:
        """Gives each prop's `Ending`, or -1 if it goes on."""
        state, radius = self.state, self._weights.radius
        motion, length = self._motions()
        is_still = (length < _PHASES[state.phase, 2] * radius) & (state.pull >= _FULL_PULL)
        has_arrived = is_still & (state.phase % 2 == 1)
        goes_on = is_still | (state.steps >= _PHASES[state.phase, 3])
        is_spent = goes_on & (state.phase == len(_PHASES) - 1)
        goes_on &= ~(has_arrived | is_spent)
        if goes_on.any():
            state.phase[goes_on] += 1
            state.steps[goes_on] = state.last_motion[goes_on] = 0
            state.stride[goes_on] = 1
            motion, length = self._motions()

        fit = state.stride * _PHASES[state.phase, 1] * radius / np.maximum(length, 1e-300)
        share = np.where(has_arrived | is_spent, 0, np.minimum(fit, 1))
        taken = self._advance(share[:, None] * motion)
        is_rocking = (motion * state.last_motion).sum(1) < 0
        state.stride[:] *= np.where(is_rocking | (taken == 0), 0.5, 1.4)
        state.stride[:] = np.clip(state.stride, 0.01, 1)
        state.pull[:] = np.minimum(state.pull * np.clip(fit, 0.4, 4), _MOST_PULL)
        state.last_motion[:] = motion
        state.steps[:] = state.steps + 1

        drift = _norms(state.centre[:, :2] - state.tether)
        is_lost = state.centre[:, 2] + radius < self._obstacles.low[:, 2].min()
        runs_away = (drift > np.maximum(LEASH, self._weights.size)) | is_lost
        endings = (Ending.AT_REST, Ending.RAN_AWAY, Ending.STILL_MOVING)
        return np.select([has_arrived, runs_away, is_spent], endings, -1)

    def _clearances(self) -> Floats:
        is_fine = self.state.phase % 2 == 1
        return np.where(is_fine, CLEARANCE, coarse_clearances(self._weights.radius))

    def _motions(self) -> tuple[Floats, Floats]:
        """A shift and a turn (n, 6) for each prop, and how far at most that takes any point."""
        state, radius = self.state, self._weights.radius
        owner, point, normal, distance = self._contacts
        lever = levers(self._weights)
        clearance = self._clearances()[owner]
        limits = friction_limits(
            owner,
            (point - state.centre[owner]).T / lever[owner],
            normal.T,
            np.maximum(distance - clearance, -_PUSH * clearance),
            state.turn @ self._weights.axes,
            FRICTION,
        )
        motion = allowed_motions(limits, state.pull * radius)
        motion[:, 3:] /= lever[:, None]
        return motion, _norms(motion[:, :3]) + _norms(motion[:, 3:]) * radius

    def _advance(self, motion: Floats) -> Floats:
        """Moves each prop by as much of its motion (n, 6) as is safe, and gives that share."""
        state = self.state
        clearance = self._clearances()
        reach = np.maximum(_REACH * clearance, _LEAST_REACH)

        def at(share: Floats) -> Poses:
            step = share[:, None] * motion
            return Poses(_rotations(step[:, 3:]), state.centre + step[:, :3])

        share = np.ones(len(motion))
        pairs = self._swept_pairs(at(share), reach, _norms(motion) > 0)
        before, after = pairs.gaps(at(0 * share)), pairs.gaps(at(share))
        height = _heights_along(before, after)
        is_near = np.minimum(before.distance, after.distance) < reach[pairs.owner]
        is_near |= (height < reach[pairs.owner]) & np.isfinite(
            np.minimum(before.distance, after.distance)
        )
        near = np.flatnonzero(is_near)
        pairs, before, after = pairs.take(near), before.take(near), after.take(near)
        for tries_left in reversed(range(_MOST_TRIES)):
            safe = _safe_shares(pairs, before, after, clearance)
            if (safe == 1).all():
                break
            share *= safe if tries_left else safe == 1
            after = pairs.gaps(at(share))

        turn, state.centre[:] = at(share)
        state.turn[:] = turn @ state.turn
        self._note_contacts(pairs, after, clearance)
        return share

    def _swept_pairs(self, end: Poses, reach: Floats, moves: Flags) -> FeaturePairs:
        state, obstacles = self.state, self._obstacles
        start = _posed(self._props, Poses(state.turn, state.centre))
        finish = _posed(self._props, Poses(end.turn @ state.turn, end.centre))
        rows = np.flatnonzero(moves)
        (low, high), (end_low, end_high) = map(obstacles.meshes.boxes, (start, finish))
        low = np.minimum(low, end_low) - reach[:, None]
        high = np.maximum(high, end_high) + reach[:, None]
        prop, obstacle = overlapping_boxes(low[rows], high[rows], obstacles.low, obstacles.high)
        prop = rows[prop]
        return pairs_within(
            obstacles.meshes,
            rows_of(start, prop),
            rows_of(finish, prop),
            rows_of(obstacles.bodies, obstacle),
            reach[prop],
            (prop, obstacle),
            state.centre,
        )

    def _note_contacts(self, pairs: FeaturePairs, gaps: Gaps, clearance: Floats) -> None:
        # Two edges that are nearest at an end matter only up close: else a corner comes first.
        counts = gaps.is_head_on | (gaps.distance < _UP_CLOSE * clearance[pairs.owner])
        known = np.flatnonzero(counts & np.isfinite(gaps.distance) & (gaps.distance > 0))
        owner = pairs.owner[known]
        point, separation, distance, _ = gaps.take(known)
        self._contacts = _Contacts(owner, point.T, (separation / distance).T, distance)
        touches = distance < _REACH * clearance[owner]
        on_prop = owner[touches & ~self._obstacles.is_ground[pairs.obstacle[known]]]
        self.state.tether[on_prop] = self.state.centre[on_prop, :2]
        self.state.met_a_prop[on_prop] = True


def _heights_along(before: Gaps, after: Gaps) -> Floats:
    """Each pair's separation `after`, which is negative if it has turned about."""
    return lengths(after.separation) * np.sign(dot(before.separation, after.separation))


def _safe_shares(pairs: FeaturePairs, before: Gaps, after: Gaps, clearance: Floats) -> Floats:
    """1 for a prop whose pairs all stay apart; else a guess at the share of the way that does."""
    start, end = lengths(before.separation), _heights_along(before, after)
    own_clearance = clearance[pairs.owner]
    is_harmed = np.isfinite(after.distance) | (np.isfinite(before.distance) & (end < 0))
    is_harmed &= end < np.minimum(_NEAREST * own_clearance, 0.7 * start)
    harmed = np.flatnonzero(is_harmed)
    start, end = start[harmed], end[harmed]
    wanted = np.minimum(2 * _NEAREST * own_clearance[harmed], 0.8 * start)
    safe = np.ones(len(clearance))
    np.minimum.at(safe, pairs.owner[harmed], np.clip((start - wanted) / (start - end), 0.05, 0.9))
    return safe


def _posed(about_centres: Bodies, poses: Poses) -> Bodies:
    origin = poses.centre + apply(poses.turn, about_centres.origin)
    return Bodies(about_centres.mesh, poses.turn @ about_centres.linear, origin)


def _norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ni,ni->n", vectors, vectors))


def _rotations(turns: Floats) -> Floats:
    """Rodrigues' formula, for vectors (n, 3) as long as their angles."""
    angle = np.maximum(_norms(turns), 1e-150)[:, None, None]
    across = np.zeros((len(turns), 3, 3))
    across[:, (2, 0, 1), (1, 2, 0)] = turns
    across[:, (1, 2, 0), (2, 0, 1)] = -turns
    across /= angle
    return np.eye(3) + np.sin(angle) * across + (1 - np.cos(angle)) * (across @ across)
