"""Props go downhill in short steps, until their contacts allow no more.

There is no time and no momentum, so nothing bounces, and a prop stays as near to where it was put
as gravity allows. All the props of a batch take each step together:

1. Gather the corner–face and edge–edge pairs within reach, if the prop has used up the last reach.
2. Find the motion nearest to straight down that keeps those pairs a clearance apart, with friction.
3. Take as much of it as the stride allows. If a pair would cross, stay, and halve the stride.

The clearance hides the error of taking a turn for a straight move. It is wide while strides are
long, and when the prop has stopped it is narrowed for the last few millimetres.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, identities
from ..numeric.rows import rows_of
from ..proximity.features import dot
from ..proximity.meshes import Bodies
from ..tolerances import CLEARANCE, FRICTION, LEASH
from .motions import FREEDOMS, allowed_motions, friction_limits
from .obstacles import Obstacles
from .pairs import FeaturePairs, Gaps, Poses, pairs_within


class Phase(NamedTuple):
    """Lengths are in metres."""

    clearance: float
    stride: float  # the furthest that any point goes in a step
    stillness: float  # a shorter motion is none
    most_steps: int


_COARSE = Phase(clearance=0.008, stride=0.16, stillness=2e-3, most_steps=120)
_FINE = Phase(clearance=CLEARANCE, stride=0.016, stillness=1e-4, most_steps=30)
# A prop that is still moving after its fine steps was toppling after all, and starts again.
_PHASES = np.array([_COARSE, _FINE] * 3)
_STRIDE_RADII = 0.4  # so that a small prop turns no faster than a large one
_CLEARANCE_STRIDES = 0.05
_REACH_STRIDES = 1.2
_LEVER_RADII = 0.5  # about the radius of gyration
# How far a free prop would fall in a step. It grows as a prop slows, so that a slight lean shows.
_FIRST_PULL, _FULL_PULL, _MOST_PULL = 0.1, 0.5, 4.0
_PUSH_CLEARANCES = 0.25  # in one step, for a pair that is too near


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
    return np.clip(_CLEARANCE_STRIDES * _STRIDE_RADII * radius, CLEARANCE, _COARSE.clearance)


def levers(weights: Weights) -> Floats:
    return _LEVER_RADII * weights.radius


def posed(bodies: Bodies, centres: Floats, poses: Poses) -> Bodies:
    """The bodies, which started with their mass at `centres`, at `poses`."""
    origin = poses.centre + apply(poses.turn, bodies.origin - centres)
    return Bodies(bodies.mesh, poses.turn @ bodies.linear, origin)


def descend(obstacles: Obstacles, props: Bodies, weights: Weights) -> Rests:
    """For props that start clear of the obstacles."""
    descent = _Descent(obstacles, props, weights)
    while descent.is_moving.any():
        descent.step()
    return Rests(descent.poses, descent.ending, descent.met_a_prop)


class _Descent:
    def __init__(self, obstacles: Obstacles, props: Bodies, weights: Weights) -> None:
        count = len(props.mesh)
        self._obstacles = obstacles
        self._props = props
        self._weights = weights
        self._lever = levers(weights)
        self.poses = Poses(identities(count), weights.centre.copy())
        self.ending = np.full(count, Ending.STILL_MOVING)
        self.is_moving = np.ones(count, bool)
        self.met_a_prop = np.zeros(count, bool)
        self._phase, self._steps_left = np.zeros((2, count), np.intp)
        self._clearance, self._longest, self._stillness = np.zeros((3, count))
        self._stride: Floats = np.zeros(count)
        self._unspent = np.zeros(count)  # how far it may go before its pairs are gathered again
        self._pull = np.full(count, _FIRST_PULL)
        self._last_motion: Floats = np.zeros((count, FREEDOMS))
        self._tether = weights.centre[:, :2].copy()  # where it last touched another prop
        self._pairs = FeaturePairs.joined()
        self._gaps = self._pairs.gaps(self.poses)
        self._begin_phase(np.arange(count))

    def _begin_phase(self, rows: Ints) -> None:
        clearance, stride, stillness, most_steps = _PHASES[self._phase[rows]].T
        radius = self._weights.radius[rows]
        self._clearance[rows] = np.minimum(clearance, coarse_clearances(radius))
        self._longest[rows] = self._stride[rows] = np.minimum(stride, _STRIDE_RADII * radius)
        self._stillness[rows] = np.minimum(stillness, self._longest[rows] / 16)
        self._steps_left[rows] = most_steps
        self._unspent[rows] = 0
        self._last_motion[rows] = 0

    def step(self) -> None:
        self._gather_pairs()
        room = np.minimum(self._stride, self._unspent)
        motion = self._motions(room)
        turn = motion[:, 3:] / self._lever[:, None]
        length = _norms(motion[:, :3]) + _norms(turn) * self._weights.radius
        is_still = (length < self._stillness) & (self._pull >= _FULL_PULL)
        fit = room / np.maximum(length, 1e-300)
        share = np.where(self.is_moving & ~is_still, np.minimum(fit, 1), 0)
        is_taken = self._try(share[:, None] * motion[:, :3], share[:, None] * turn)

        self._unspent -= np.where(is_taken, share * length, 0)
        self._pull = np.minimum(self._pull * np.clip(fit, 0.4, 5), _MOST_PULL)
        is_rocking = (motion * self._last_motion).sum(1) < 0
        self._last_motion = motion
        longer = np.minimum(1.3 * self._stride, self._longest)
        shorter = np.maximum(self._stride / 2, 2 * self._stillness)
        self._stride = np.where(is_rocking, shorter, longer)
        self._stride[~is_taken] = (share * length)[~is_taken] / 2
        self._steps_left -= 1
        is_jammed = self._stride < self._stillness / 4
        self._end(is_still, is_jammed | (self._steps_left <= 0))

    def _gather_pairs(self) -> None:
        """Also forgets the pairs of props that have stopped."""
        is_due = self.is_moving & (self._unspent < self._stride / 2)
        is_kept = (self.is_moving & ~is_due)[self._pairs.owner]
        if is_kept.all() and not is_due.any():
            return
        self._pairs = self._pairs.take(np.flatnonzero(is_kept))
        rows = np.flatnonzero(is_due)
        if len(rows):
            self._unspent[rows] = _REACH_STRIDES * np.maximum(
                self._stride[rows], self._longest[rows] / 2
            )
            reach = self._unspent[rows] + self._clearance[rows]
            bodies = rows_of(posed(self._props, self._weights.centre, self.poses), rows)
            prop, obstacle = self._obstacles.near(bodies, reach)
            fresh = pairs_within(
                self._obstacles.meshes,
                rows_of(bodies, prop),
                rows_of(self._obstacles.bodies, obstacle),
                reach[prop],
                (rows[prop], obstacle),
                self.poses,
            )
            self._pairs = FeaturePairs.joined(self._pairs, fresh)
        self._gaps = self._pairs.gaps(self.poses)

    def _motions(self, room: Floats) -> Floats:
        """(n, 6). It also notes which props touch another."""
        gaps, owner = self._gaps, self._pairs.owner
        near = np.flatnonzero(
            (gaps.distance < (room + self._clearance)[owner]) & (gaps.distance > 0)
        )
        owner = owner[near]
        distance = gaps.distance[near]
        clearance = self._clearance[owner]
        on_prop = (distance < 2 * clearance) & ~self._obstacles.is_ground[
            self._pairs.obstacle[near]
        ]
        self._tether[owner[on_prop]] = self.poses.centre[owner[on_prop], :2]
        self.met_a_prop[owner[on_prop]] = True
        limits = friction_limits(
            owner,
            (gaps.point.take(near, 1) - self.poses.centre.T.take(owner, 1)) / self._lever[owner],
            gaps.separation.take(near, 1) / distance,
            np.maximum(distance - clearance, -_PUSH_CLEARANCES * clearance),
            self.poses.turn @ self._weights.axes,
            FRICTION,
        )
        return allowed_motions(limits, self._pull)

    def _try(self, shift: Floats, turn: Floats) -> Flags:
        """Makes the moves (n, 3) that let no pair cross or come much too near, and says which."""
        tried = Poses(_rotations(turn) @ self.poses.turn, self.poses.centre + shift)
        before, after = self._gaps, self._pairs.gaps(tried)
        owner = self._pairs.owner
        has_crossed = dot(before.separation, after.separation) < 0
        least = np.minimum(self._clearance[owner] / 4, 0.7 * before.distance)
        is_harmed = np.isfinite(before.distance + after.distance)
        is_harmed &= has_crossed | (after.distance < least)
        is_taken = np.bincount(owner[is_harmed], minlength=len(shift)) == 0
        self.poses.turn[is_taken] = tried.turn[is_taken]
        self.poses.centre[is_taken] = tried.centre[is_taken]
        is_new = is_taken[owner]
        self._gaps = Gaps(*(np.where(is_new, *both) for both in zip(after, before, strict=True)))
        return is_taken

    def _end(self, is_still: Flags, is_spent: Flags) -> None:
        is_fine = self._phase % 2 == 1
        drift = _norms(self.poses.centre[:, :2] - self._tether)
        is_lost = self.poses.centre[:, 2] + self._weights.radius < self._obstacles.low[:, 2].min()
        runs_away = (drift > np.maximum(LEASH, self._weights.size)) | is_lost
        self.ending[self.is_moving & is_still & is_fine] = Ending.AT_REST
        self.ending[self.is_moving & runs_away] = Ending.RAN_AWAY
        self.is_moving &= self.ending == Ending.STILL_MOVING
        goes_on = self.is_moving & (is_still | is_spent)
        self._phase[goes_on] += 1
        self.is_moving &= self._phase < len(_PHASES)
        if (goes_on & self.is_moving).any():
            self._begin_phase(np.flatnonzero(goes_on & self.is_moving))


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
