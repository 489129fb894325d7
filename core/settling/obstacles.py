"""What props come to rest against, and how a prop gets clear of that and falls on it."""

from collections.abc import Sequence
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


class WayOut(NamedTuple):
    """A nudge, and this much more. One that goes sideways is tried all round."""

    sideways: float | None  # in widths
    upward: float  # in heights; or, sideways, as a share of the step


def _up(heights: float) -> WayOut:
    return WayOut(None, heights)


def _aside(widths: float, climb: float = 0.5) -> WayOut:
    return WayOut(widths, climb)


# They are tried in turn.
ANY_WAY_OUT = (
    *(_up(0), _aside(0), _aside(1 / 16), _up(1 / 4), _aside(1 / 6), _up(1 / 2), _aside(1 / 3)),
    *(_up(1.05), _aside(0.6), _aside(1.05), *(_up(2**doublings) for doublings in range(1, 8))),
)
ALONG_THE_FLOOR = (_up(0), _up(1 / 40), *(_aside(each, 0.05) for each in (0, 0.06, 0.15, 0.3, 0.6)))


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


def are_clear(obstacles: Obstacles, props: Bodies, least_size: Floats) -> Flags:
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


def _escapes(
    obstacles: Obstacles, props: Bodies, least_size: Floats, ways: Sequence[WayOut]
) -> Floats:
    """(n, 3): the first way out that takes each prop clear; zero if it is, and NaN if none does."""
    shifts = np.zeros((len(props.mesh), 3))
    stuck = np.flatnonzero(~are_clear(obstacles, props, least_size))
    low, high = obstacles.meshes.boxes(props)
    # In the prop's own measure and from its own heading, so that they turn with the scene.
    own_size = obstacles.meshes.high[props.mesh] - obstacles.meshes.low[props.mesh]
    width = np.linalg.norm(props.linear[:, :2] * own_size[:, None], axis=1).max(1)
    level_axis = np.linalg.norm(props.linear[:, :2, :2], axis=1).round(6).argmax(1)
    nose = props.linear[np.arange(len(width)), :2, level_axis]
    heading = np.arctan2(nose[:, 1], nose[:, 0])
    for sideways, upward in ways:
        if not len(stuck):
            break
        if sideways is None:
            tried: Floats = np.zeros((len(stuck), 1, 3))
            tried[:, 0, 2] = _NUDGE + upward * (high - low)[stuck, 2]
        else:
            angle = heading[stuck, None] + _COMPASS
            tried = np.stack([np.cos(angle), np.sin(angle), np.full_like(angle, upward)], 2)
            tried *= _NUDGE + sideways * width[stuck, None, None]
        rows = stuck.repeat(tried.shape[1])
        moved = rows_of(props, rows).shifted(tried.reshape(-1, 3))
        is_clear = are_clear(obstacles, moved, least_size[rows]).reshape(len(stuck), -1)
        # Of several ways that are clear, the middle one is the most direct.
        directness = (
            (is_clear @ np.cos(_COMPASS[:, None] - _COMPASS)) if sideways is not None else 0
        )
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
    headroom: Floats  # how far over that it is known to be clear; infinite on open ground


def landings(
    obstacles: Obstacles, props: Bodies, least_size: Floats, ways: Sequence[WayOut]
) -> Landings:
    """Each prop gets out of what it is in, and falls. It ignores props under its `least_size`."""
    shift = _escapes(obstacles, props, least_size, ways)
    headroom = np.zeros(len(shift))
    rows = np.flatnonzero(~np.isnan(shift[:, 2]))
    fall = free_falls(
        obstacles, rows_of(props.shifted(shift), rows), np.full(len(rows), -1), least_size[rows]
    )
    headroom[rows] = np.where(np.isinf(fall), np.nan, (fall - CLEARANCE).clip(0))
    shift[:, 2] -= headroom
    # It may have slid down flush with a wall.
    rows = np.flatnonzero(headroom > 0)
    nudges = _escapes(obstacles, rows_of(props.shifted(shift), rows), least_size[rows], ways)
    shift[rows] += np.nan_to_num(nudges)
    headroom[rows[nudges.any(1)]] = 0
    shift[np.isnan(shift[:, 2])] = np.nan
    return Landings(shift, headroom)
