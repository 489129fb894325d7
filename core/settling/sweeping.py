"""The exact `Collider`: true meshes against true meshes.

It gathers the corner–face and edge–edge pairs that a motion sweeps near to each other, and takes as
much of the motion as lets none of them cross. Those that are then near are the contacts.
"""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply
from ..numeric.rows import rows_of
from ..proximity.features import dot, lengths
from ..proximity.meshes import Bodies
from ..proximity.queries import overlapping_boxes
from .descent import COARSE, FINE, Contacts, Poses, Step, Weights, rotations
from .obstacles import Obstacles
from .pairs import FeaturePairs, Gaps, pairs_within

# A prop that is still moving after its fine steps was toppling after all, and starts again.
PHASES = (COARSE, FINE) * 4
FINE_PHASE = 1
_REACH = 2.0  # in clearances, around the way that a step sweeps
_LEAST_REACH = 0.002  # metres
_NEAREST = 0.3  # of the clearance: a step lets no pair come nearer
_UP_CLOSE = 1.2  # clearances
_MOST_TRIES = 4  # at a shorter step


def posed(about_centres: Bodies, poses: Poses) -> Bodies:
    origin = poses.centre + apply(poses.turn, about_centres.origin)
    return Bodies(about_centres.mesh, poses.turn @ about_centres.linear, origin)


class Sweeper:
    def __init__(self, obstacles: Obstacles, props: Bodies, weights: Weights) -> None:
        """The props start clear of the obstacles."""
        self._obstacles = obstacles
        self._props = props.shifted(-weights.centre)
        self._radius = weights.radius

    def advance(self, rows: Ints, poses: Poses, motion: Floats, clearance: Floats) -> Step:
        reach = np.maximum(_REACH * clearance, _LEAST_REACH)

        def at(share: Floats) -> Poses:
            """From `poses`."""
            step = share[:, None] * motion
            return Poses(rotations(step[:, 3:]), poses.centre + step[:, :3])

        share = np.ones(len(rows))
        moves = abs(motion).sum(1) > 0
        pairs = self._swept_pairs(rows, poses, at(share), reach, moves)
        before, after = pairs.gaps(at(0 * share)), pairs.gaps(at(share))
        nearest = np.minimum(before.distance, after.distance)
        is_near = np.minimum(nearest, _heights_along(before, after)) < reach[pairs.owner]
        near = np.flatnonzero(is_near & np.isfinite(nearest))
        pairs, before, after = pairs.take(near), before.take(near), after.take(near)
        for tries_left in reversed(range(_MOST_TRIES)):
            safe = _safe_shares(pairs, before, after, clearance)
            if (safe == 1).all():
                break
            share *= safe if tries_left else safe == 1
            after = pairs.gaps(at(share))

        turn, centre = at(share)
        touches = after.distance < _REACH * clearance[pairs.owner]
        touches &= ~self._obstacles.is_ground[pairs.obstacle]
        return Step(
            Poses(turn @ poses.turn, centre),
            _contacts(pairs, after, clearance),
            is_blocked=share == 0,
            touches_a_prop=np.bincount(pairs.owner[touches], minlength=len(rows)) > 0,
            is_lost=centre[:, 2] + self._radius[rows] < self._obstacles.low[:, 2].min(),
        )

    def _swept_pairs(
        self, rows: Ints, poses: Poses, onward: Poses, reach: Floats, moves: Flags
    ) -> FeaturePairs:
        obstacles = self._obstacles
        props = rows_of(self._props, rows)
        start = posed(props, poses)
        end = posed(props, Poses(onward.turn @ poses.turn, onward.centre))
        (low, high), (end_low, end_high) = map(obstacles.meshes.boxes, (start, end))
        some = np.flatnonzero(moves)
        low = (np.minimum(low, end_low) - reach[:, None])[some]
        high = (np.maximum(high, end_high) + reach[:, None])[some]
        prop, obstacle = overlapping_boxes(low, high, obstacles.low, obstacles.high)
        prop = some[prop]
        return pairs_within(
            obstacles.meshes,
            rows_of(start, prop),
            rows_of(end, prop),
            rows_of(obstacles.bodies, obstacle),
            reach[prop],
            (prop, obstacle),
            poses.centre,
        )


def _contacts(pairs: FeaturePairs, gaps: Gaps, clearance: Floats) -> Contacts:
    # Two edges that are nearest at an end matter only up close: else a corner comes first.
    counts = gaps.is_head_on | (gaps.distance < _UP_CLOSE * clearance[pairs.owner])
    known = np.flatnonzero(counts & np.isfinite(gaps.distance) & (gaps.distance > 0))
    point, separation, distance, _ = gaps.take(known)
    return Contacts(pairs.owner[known], point.T, (separation / distance).T, distance)


def _heights_along(before: Gaps, after: Gaps) -> Floats:
    """Each pair's separation `after`, which is negative if it has turned about."""
    return lengths(after.separation) * np.sign(dot(before.separation, after.separation))


def _safe_shares(pairs: FeaturePairs, before: Gaps, after: Gaps, clearance: Floats) -> Floats:
    """1 for a prop whose pairs all stay apart; else a guess at the share of the way that does.

    A pair that is too near already may still close in by a little, or its prop could never move.
    """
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
