"""Props go downhill in short steps, until their contacts allow no more.

There is no time and no momentum, so nothing bounces, and a prop stays as near to where it was put
as gravity allows. All the props of a batch take each step together:

1. Find the motion nearest to straight down that keeps the known contacts a clearance apart, with
   friction, and cut it to the length of a stride.
2. A `Collider` takes as much of that motion as is safe, and finds the next contacts.

The clearance hides the error of taking a turn for a straight move. It is wide while strides are
long, and when the prop has stopped it is narrowed for the last few millimetres.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import identities
from ..numeric.rows import put_rows, rows_of
from ..tolerances import CLEARANCE, FRICTION, LEASH
from .motions import FREEDOMS, allowed_motions, friction_limits


class Phase(NamedTuple):
    """Lengths are in radii of the prop."""

    clearance: float  # but never under `CLEARANCE`
    stride: float  # the furthest that any point goes in a step
    stillness: float  # a shorter motion is none
    most_steps: int
    is_last: bool  # if the prop stops in it


COARSE = Phase(clearance=0.016, stride=0.6, stillness=0.03, most_steps=80, is_last=False)
FINE = Phase(clearance=0, stride=0.12, stillness=5e-4, most_steps=12, is_last=True)
_WIDEST_CLEARANCE = 0.02  # metres
_LEVER_RADII = 0.5  # about the radius of gyration
# How far a free prop would fall in a step, in radii. It grows as a prop slows, so that a slight
# lean shows.
_FULL_PULL, _MOST_PULL = 1.0, 8.0
_PULL_CHANGES = (0.4, 4)  # the least and the greatest factor in one step
# Shares of a phase's stride. The first is short, as a prop starts close over its first contact.
_FIRST_STRIDE, _LEAST_STRIDE = 0.2, 0.01
_STRIDE_GROWTH, _STRIDE_CUT = 1.4, 0.5
_PUSH = 0.5  # of the clearance: how far one step parts a pair that is too near
_GOES_ON = -1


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


class Poses(NamedTuple):
    """Where props are, from where they were."""

    turn: Floats  # (n, 3, 3), about the centre of mass
    centre: Floats  # (n, 3)


class Contacts(NamedTuple):
    owner: Ints
    point: Floats  # (n, 3)
    normal: Floats  # (n, 3), toward the prop
    distance: Floats


class Step(NamedTuple):
    poses: Poses
    contacts: Contacts
    is_blocked: Flags  # it could not move at all
    touches_a_prop: Flags
    is_lost: Flags  # nothing is under it any more


class Collider(Protocol):
    def advance(self, rows: Ints, poses: Poses, motion: Floats, clearance: Floats) -> Step:
        """For some of the props. A `motion` (n, 6) is a shift, and a turn as long as its angle."""


class Rests(NamedTuple):
    poses: Poses
    ending: Ints
    met_a_prop: Flags  # on its way; if not, it was on open ground


def clearances(share: Floats | float, radius: Floats) -> Floats:
    return np.clip(share * radius, CLEARANCE, _WIDEST_CLEARANCE)


def levers(weights: Weights) -> Floats:
    return _LEVER_RADII * weights.radius


def rotations(turns: Floats) -> Floats:
    """Rodrigues' formula, for vectors (n, 3) as long as their angles."""
    angle = np.maximum(_norms(turns), 1e-150)[:, None, None]
    across = np.zeros((len(turns), 3, 3))
    across[:, (2, 0, 1), (1, 2, 0)] = turns
    across[:, (1, 2, 0), (2, 0, 1)] = -turns
    across /= angle
    return np.eye(3) + np.sin(angle) * across + (1 - np.cos(angle)) * (across @ across)


def descend(
    collider: Collider, weights: Weights, phases: Sequence[Phase], first_phase: Ints, tether: Floats
) -> Rests:
    """Each prop starts in its `first_phase`, and drifts no further than its leash from `tether`."""
    count = len(first_phase)
    poses = Poses(identities(count), weights.centre.copy())
    rests = Rests(poses, np.zeros(count, int), np.zeros(count, bool))
    descent = _Descent(collider, weights, phases, first_phase, tether)
    while len(descent.state.row):
        ending = descent.step()
        has_ended = ending != _GOES_ON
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
    tether: Floats  # (n, 2), where it was put, or last touched another prop
    met_a_prop: Flags


class _Descent:
    def __init__(
        self,
        collider: Collider,
        weights: Weights,
        phases: Sequence[Phase],
        first_phase: Ints,
        tether: Floats,
    ) -> None:
        count = len(first_phase)
        self._collider = collider
        self._weights = weights
        self._clearance, self._stride, self._stillness, self._most_steps, is_last = np.array(
            phases
        ).T
        self._is_last = is_last > 0
        self._contacts = Contacts(
            np.empty(0, np.intp), np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
        )
        self.state = _State(
            row=np.arange(count),
            turn=identities(count),
            centre=weights.centre.copy(),
            phase=first_phase.copy(),
            steps=np.zeros(count, np.intp),
            stride=np.full(count, _FIRST_STRIDE),
            pull=np.full(count, _FULL_PULL),
            last_motion=np.zeros((count, FREEDOMS)),
            tether=tether.copy(),
            met_a_prop=np.zeros(count, bool),
        )

    def keep(self, chosen: Flags) -> None:
        self.state = rows_of(self.state, chosen)
        self._weights = rows_of(self._weights, chosen)
        contacts = rows_of(self._contacts, chosen[self._contacts.owner])
        self._contacts = contacts._replace(owner=(np.cumsum(chosen) - 1)[contacts.owner])

    def step(self) -> Ints:
        """Gives each prop's `Ending`, if it has come to one."""
        state, radius = self.state, self._weights.radius
        motion, length = self._motions(np.ones(len(radius), bool))
        is_still = (length < self._stillness[state.phase] * radius) & (state.pull >= _FULL_PULL)
        has_arrived = is_still & self._is_last[state.phase]
        phase_ends = (is_still | (state.steps >= self._most_steps[state.phase])) & ~has_arrived
        is_spent = phase_ends & (state.phase == len(self._stride) - 1)
        phase_ends &= ~is_spent
        if phase_ends.any():
            state.phase[phase_ends] += 1
            state.steps[phase_ends] = state.last_motion[phase_ends] = 0
            state.stride[phase_ends] = 1
            motion[phase_ends], length[phase_ends] = self._motions(phase_ends)

        fit = state.stride * self._stride[state.phase] * radius / np.maximum(length, 1e-300)
        share = np.where(has_arrived | is_spent, 0, np.minimum(fit, 1))
        poses, self._contacts, is_blocked, touches_a_prop, is_lost = self._collider.advance(
            state.row, Poses(state.turn, state.centre), share[:, None] * motion, self._clearances()
        )
        state.turn[:], state.centre[:] = poses
        state.tether[touches_a_prop] = state.centre[touches_a_prop, :2]
        state.met_a_prop[touches_a_prop] = True
        self._adapt(motion, fit, is_blocked)

        drift = _norms(state.centre[:, :2] - state.tether)
        runs_away = (drift > np.maximum(LEASH, self._weights.size)) | is_lost
        endings = (Ending.AT_REST, Ending.RAN_AWAY, Ending.STILL_MOVING)
        return np.select([has_arrived, runs_away, is_spent], endings, _GOES_ON)

    def _adapt(self, motion: Floats, fit: Floats, is_blocked: Flags) -> None:
        """Step-size control. `fit` is how many times the last `motion` went into its stride.

        The stride shrinks when a prop rocks or is blocked, and else grows; a phase's first good
        step makes it whole. The pull is scaled so that the next motion about fills the stride.
        """
        state = self.state
        is_rocking = (motion * state.last_motion).sum(1) < 0
        growth = np.where(state.steps == 0, np.inf, _STRIDE_GROWTH)
        change = np.where(is_rocking | is_blocked, _STRIDE_CUT, growth)
        state.stride[:] = np.clip(state.stride * change, _LEAST_STRIDE, 1)
        state.pull[:] = np.minimum(state.pull * np.clip(fit, *_PULL_CHANGES), _MOST_PULL)
        state.last_motion[:] = motion
        state.steps[:] = state.steps + 1

    def _clearances(self) -> Floats:
        return clearances(self._clearance[self.state.phase], self._weights.radius)

    def _motions(self, chosen: Flags) -> tuple[Floats, Floats]:
        """For some props: a shift and a turn (n, 6), and how far at most that takes any point."""
        state, radius = self.state, self._weights.radius[chosen]
        owner, point, normal, distance = rows_of(self._contacts, chosen[self._contacts.owner])
        lever = levers(self._weights)
        clearance = self._clearances()[owner]
        limits = friction_limits(
            (np.cumsum(chosen) - 1)[owner],
            (point - state.centre[owner]).T / lever[owner],
            normal.T,
            np.maximum(distance - clearance, -_PUSH * clearance),
            state.turn[chosen] @ self._weights.axes[chosen],
            FRICTION,
        )
        motion = allowed_motions(limits, state.pull[chosen] * radius)
        motion[:, 3:] /= lever[chosen, None]
        return motion, _norms(motion[:, :3]) + _norms(motion[:, 3:]) * radius


def _norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ni,ni->n", vectors, vectors))
