"""Which end a prop stands on, and how it is turned toward the ground."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import identities, turn_sizes
from ..numeric.rows import rows_of
from .contact.gaps import slopes_under
from .floor.floors import choose_floors
from .poses import UP, facing, nearest_ends, standing_turns, tilt_turns, turned, unit
from .props import Props, Site
from .settings import ALONG_LENGTH
from .shape.footings import footings_of, rectangles
from .shape.shapes import Shapes

_LEANING = 0.01  # an end that faces up by less than this cannot be the one that Align left on top
_IN_POSE = 1e-3


class Stances(NamedTuple):
    turn: Floats  # (n, 3, 3), in each prop's frame
    slope: Floats  # (n, 2), of the ground's plane; zero for a prop that is not aligned


def standing_ends(site: Site, shapes: Shapes, props: Props) -> Ints:
    """Which of `UP_AXES` is each prop's own up: as a rule, the one nearest to vertical.

    Align can tilt a prop past 45 degrees, and then another is nearer. Its own is the one that
    explains its pose, or else the nearest to the direction halfway to the ground's normal.
    """
    up = nearest_ends(props)
    rows = np.flatnonzero(props.rule["align"] > 0)
    if not len(rows):
        return up
    is_candidate = facing(rows_of(props, rows), UP) > _LEANING
    is_candidate[is_candidate.sum(1) == 1] = False
    owner, end = np.nonzero(is_candidate)
    row = rows[owner]
    if not len(row):
        return up
    turn, slope = stances_of(site, shapes, rows_of(props, row), end)
    nearest = np.flatnonzero(end == up[row])
    normal = unit(np.column_stack([-slope[nearest], np.ones(len(nearest))]))
    up[row[nearest]] = facing(rows_of(props, row[nearest]), normal + UP).argmax(1)
    in_pose = turn_sizes(turn) < _IN_POSE
    up[row[in_pose]] = end[in_pose]
    return up


def stances_of(site: Site, shapes: Shapes, props: Props, up: Ints) -> Stances:
    """The turns to each prop's heading, and toward the floor that it belongs on."""
    turn = identities(len(up))
    slope = np.zeros((len(up), 2))
    turning = np.flatnonzero((props.rule["align"] > 0) | ~np.isnan(props.heading))
    if len(turning):
        turn[turning] = standing_turns(rows_of(props, turning), up[turning])
    rows = np.flatnonzero(props.rule["align"] > 0)
    if not len(rows):
        return Stances(turn, slope)

    # The plane is fitted under the upright prop, so that a second snap finds the same one. But the
    # floor is chosen from where the prop is, and a tilted prop is nearer to its floor.
    present = rows_of(props, rows)
    rectangle = rectangles(shapes, turned(present, shapes, turn[rows]), up[rows])
    footings = footings_of(site, shapes, present, up[rows])
    slope[rows] = np.nan_to_num(slopes_under(site, footings, rectangle, choose_floors))
    followed = np.where(
        (present.rule["align_axis"] == ALONG_LENGTH)[:, None],
        _along_length(slope[rows], rectangle[:, 1:, :2]),
        slope[rows],
    )
    turn[rows] = tilt_turns(present, followed) @ turn[rows]
    return Stances(turn, slope)


def _along_length(slope: Floats, sides: Floats) -> Floats:
    """The part of each gradient (n, 2) that runs along the longer of two `sides` (n, 2, 2)."""
    first, second = np.linalg.norm(sides, axis=2).T
    is_second = second > first * (1 + _IN_POSE)  # rounding never decides for a square
    along = unit(np.where(is_second[:, None], sides[:, 1], sides[:, 0]))
    return along * (slope * along).sum(1, keepdims=True)
