"""What props come to rest against, and how a prop gets clear of that and falls on it."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import rows_of
from ..proximity.meshes import Bodies, Meshes
from ..proximity.queries import are_inside, distances, falls, overlapping_boxes
from ..tolerances import CLEARANCE

_TOO_NEAR = CLEARANCE / 20  # to tell on which side of a face a corner is
_NUDGE = 0.004  # metres
_COMPASS = np.radians(np.arange(0, 360, 45))
_CLIMB = 0.5  # of a step sideways, so that it need not go into a slope
# The ways out that are tried in turn: (in heights upward, in widths sideways). Zero is a nudge.
_UP, _SIDEWAYS = range(2)
_WAYS_OUT = (
    *((_UP, 0), (_SIDEWAYS, 0), (_SIDEWAYS, 1 / 16), (_UP, 1 / 4), (_SIDEWAYS, 1 / 6)),
    *((_UP, 1 / 2), (_SIDEWAYS, 1 / 3), (_UP, 1.05), (_SIDEWAYS, 0.6), (_SIDEWAYS, 1.05)),
    *((_UP, 2**doublings) for doublings in range(1, 8)),
)


class Obstacles(NamedTuple):
    meshes: Meshes
    bodies: Bodies
    low: Floats  # (n, 3), the corners of their boxes
    high: Floats
    rows: Ints  # in the level
    is_ground: Flags

    @staticmethod
    def of(meshes: Meshes, bodies: Bodies, rows: Ints, is_ground: Flags) -> "Obstacles":
        """`is_ground` is for all the rows of the level."""
        return Obstacles(meshes, bodies, *meshes.boxes(bodies), rows, is_ground[rows])

    def near(self, props: Bodies, reach: Floats | float, depth: float = 0) -> tuple[Ints, Ints]:
        """(prop, obstacle) for boxes within `reach`, or up to `depth` further under the prop."""
        low, high = self.meshes.boxes(props)
        margin = np.reshape(reach, (-1, 1))
        return overlapping_boxes(low - margin - (0, 0, depth), high + margin, self.low, self.high)


def _are_clear(obstacles: Obstacles, props: Bodies, least_size: Floats) -> Flags:
    prop, obstacle = _large_enough(obstacles, obstacles.near(props, _TOO_NEAR), least_size)
    own, other = rows_of(props, prop), rows_of(obstacles.bodies, obstacle)
    is_stuck = np.isfinite(distances(obstacles.meshes, own, other, _TOO_NEAR))
    is_stuck |= are_inside(obstacles.meshes, own, other)
    return np.bincount(prop[is_stuck], minlength=len(props.mesh)) == 0


def _large_enough(
    obstacles: Obstacles, pairs: tuple[Ints, Ints], least_size: Floats
) -> tuple[Ints, Ints]:
    prop, obstacle = pairs
    size = (obstacles.high[obstacle] - obstacles.low[obstacle]).max(1)
    counts = obstacles.is_ground[obstacle] | (size >= least_size[prop])
    return prop[counts], obstacle[counts]


def _escapes(obstacles: Obstacles, props: Bodies, least_size: Floats) -> Floats:
    """(n, 3): the first way out that takes each prop clear; zero if it is, and NaN if none does."""
    shifts = np.zeros((len(props.mesh), 3))
    stuck = np.flatnonzero(~_are_clear(obstacles, props, least_size))
    low, high = obstacles.meshes.boxes(props)
    # In the prop's own measure and from its own heading, so that they turn with the scene.
    own_size = obstacles.meshes.high[props.mesh] - obstacles.meshes.low[props.mesh]
    width = np.linalg.norm(props.linear[:, :2] * own_size[:, None], axis=1).max(1)
    level_axis = np.linalg.norm(props.linear[:, :2, :2], axis=1).round(6).argmax(1)
    nose = props.linear[np.arange(len(width)), :2, level_axis]
    heading = np.arctan2(nose[:, 1], nose[:, 0])
    for way, share in _WAYS_OUT:
        if not len(stuck):
            break
        if way == _UP:
            tried: Floats = np.zeros((len(stuck), 1, 3))
            tried[:, 0, 2] = _NUDGE + share * (high - low)[stuck, 2]
        else:
            angle = heading[stuck, None] + _COMPASS
            tried = np.stack([np.cos(angle), np.sin(angle), np.full_like(angle, _CLIMB)], 2)
            tried *= _NUDGE + share * width[stuck, None, None]
        rows = stuck.repeat(tried.shape[1])
        moved = rows_of(props, rows).shifted(tried.reshape(-1, 3))
        is_clear = _are_clear(obstacles, moved, least_size[rows]).reshape(len(stuck), -1)
        # Of several ways that are clear, the middle one is the most direct.
        directness = (is_clear @ np.cos(_COMPASS[:, None] - _COMPASS)) if way != _UP else 0
        best = np.where(is_clear, np.round(directness, 6), -np.inf).argmax(1)
        shifts[stuck] = tried[np.arange(len(stuck)), best]
        stuck = stuck[~is_clear.any(1)]
    shifts[stuck] = np.nan
    return shifts


def free_falls(obstacles: Obstacles, props: Bodies, rows: Ints, least_size: Floats) -> Floats:
    """How far the props of some `rows` can go straight down; infinite with nothing under them.

    It is looked for in ever longer stretches, so that no more than needed is searched.
    """
    low, high = obstacles.meshes.boxes(props)
    prop, obstacle = _large_enough(obstacles, obstacles.near(props, 0, np.inf), least_size)
    is_other = rows[prop] != obstacles.rows[obstacle]
    prop, obstacle = prop[is_other], obstacle[is_other]
    least = np.full(len(props.mesh), np.inf)
    nearest = (low[prop, 2] - obstacles.high[obstacle, 2]).clip(0)
    furthest = high[prop, 2] - obstacles.low[obstacle, 2]
    stretch = (high - low)[prop, 2] / 4 + _NUDGE
    while len(prop):
        frontier = np.full(len(least), np.inf)
        np.minimum.at(frontier, prop, nearest + stretch)
        due = np.flatnonzero(nearest < frontier[prop])
        own = rows_of(props, prop[due]).shifted(nearest[due, None] * (0, 0, -1))
        other = rows_of(obstacles.bodies, obstacle[due])
        found = nearest[due] + falls(obstacles.meshes, own, other, stretch[due])
        np.minimum.at(least, prop[due], found)
        nearest[due] += stretch[due]
        stretch[due] *= 2
        goes_on = nearest < np.minimum(least[prop], furthest)
        prop, obstacle, nearest, furthest, stretch = (
            each[goes_on] for each in (prop, obstacle, nearest, furthest, stretch)
        )
    return least


class Landings(NamedTuple):
    shift: Floats  # (n, 3), to just over its first contact; NaN if it is stuck, or over nothing
    headroom: Floats  # how far it fell, and so is known to be clear above


def landings(obstacles: Obstacles, props: Bodies, least_size: Floats) -> Landings:
    """Each prop gets out of what it is in, and falls. It ignores props under its `least_size`."""
    shift = _escapes(obstacles, props, least_size)
    headroom = np.zeros(len(shift))
    rows = np.flatnonzero(~np.isnan(shift[:, 2]))
    fall = free_falls(
        obstacles, rows_of(props.shifted(shift), rows), np.full(len(rows), -1), least_size[rows]
    )
    headroom[rows] = np.where(np.isinf(fall), np.nan, (fall - CLEARANCE).clip(0))
    shift[:, 2] -= headroom
    # It may have slid down flush with a wall.
    rows = np.flatnonzero(headroom > 0)
    nudges = _escapes(obstacles, rows_of(props.shifted(shift), rows), least_size[rows])
    shift[rows] += np.nan_to_num(nudges)
    headroom[rows[nudges.any(1)]] = 0
    shift[np.isnan(shift[:, 2])] = np.nan
    return Landings(shift, headroom)
