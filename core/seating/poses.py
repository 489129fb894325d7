"""Turning props: upright, to a heading, and toward the ground.

A prop's rotation is split into its upright pose and the shortest swing from there. Only the swing
is ever replaced, so the heading is kept and a second snap finds the same upright pose.
"""

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import apply, cofactors, determinants, inverses
from ..numeric.rows import rows_of
from .props import Props
from .settings import ORIGIN
from .shape.shapes import UP_AXES, Shapes

UP = UP_AXES[0]
_TIE = 1e-5
_FAR_OUTSIDE = 0.25  # of its size, for an origin


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def end_normals(linear: Floats) -> Floats:
    """(n, 6, 3): the world direction that each of a prop's six ends faces."""
    columns = linear.transpose(0, 2, 1)
    faces = cofactors(columns)
    mirrored = (faces[:, 0] * columns[:, 0]).sum(1) < 0
    return UP_AXES @ (unit(faces) * np.where(mirrored, -1, 1)[:, None, None])


def facing(props: Props, toward: Floats) -> Floats:
    """(n, 6): how nearly each of `UP_AXES` faces a direction; a tie goes to the usual one.

    It is measured where turning is rigid, so that a new heading never changes the answer.
    """
    ends = unit(end_normals(props.linear) @ props.frame)
    return apply(ends, _in_frame(props, toward)) - _TIE * np.arange(len(UP_AXES))


def nearest_ends(props: Props) -> Ints:
    """Which of `UP_AXES` is nearest to vertical on each prop."""
    up = np.zeros(len(props.shape), np.intp)
    # A prop that only turns about its own Z axis, as most do, needs no more thought.
    is_level = (props.linear[:, 2, 2] > 0) & ~props.linear[:, 2, :2].any(1)
    rows = np.flatnonzero(~is_level | props.frame[:, 2, :2].any(1))
    if len(rows):
        up[rows] = facing(rows_of(props, rows), UP).argmax(1)
    return up


def _rotations(axis_times_sine: Floats, cosine: Floats, bend: Floats) -> Floats:
    """Rodrigues' formula, where `bend` is (1 - cosine) / sine squared."""
    x, y, z = axis_times_sine.T
    zero = np.zeros_like(x)
    across = np.array([[zero, -z, y], [z, zero, -x], [-y, x, zero]]).transpose(2, 0, 1)
    outer = axis_times_sine[:, :, None] * axis_times_sine[:, None, :]
    return cosine[:, None, None] * np.eye(3) + across + bend[:, None, None] * outer


def _swing(start: Floats, end: Floats) -> Floats:
    cosine = (start * end).sum(1)
    return _rotations(np.cross(start, end), cosine, 1 / np.maximum(1 + cosine, 1e-12))


def _spin(axis: Floats, angle: Floats) -> Floats:
    half = _rotations(
        axis * np.sin(angle / 2)[:, None], np.cos(angle / 2), 1 / (1 + np.cos(angle / 2))
    )
    return half @ half  # in halves, because the formula fails at 180 degrees


def _in_frame(props: Props, normals: Floats) -> Floats:
    """Normals in the space of the props' rotations, where turning is rigid."""
    return unit(apply(props.frame.transpose(0, 2, 1), np.broadcast_to(normals, props.origin.shape)))


def standing_turns(props: Props, up: Ints) -> Floats:
    """The turn to the wanted heading, and to upright for props that will be aligned."""
    every = np.arange(len(up))
    vertical = _in_frame(props, UP)
    upright = _swing(_in_frame(props, end_normals(props.linear)[every, up]), vertical)
    turn = np.where((props.rule["align"] > 0)[:, None, None], upright, np.eye(3))
    if np.isnan(props.heading).all():
        return turn
    unframe = inverses(props.frame)
    nose = props.linear[every, :, (UP_AXES[up, 0] != 0).astype(np.intp)]
    nose = apply(upright @ unframe, nose)
    east = unframe[:, :, 0]
    north = np.cross(vertical, east)
    present = np.arctan2((nose * north).sum(1), (nose * np.cross(north, vertical)).sum(1))
    angle = (np.nan_to_num(props.heading - present) + np.pi) % (2 * np.pi) - np.pi
    return _spin(vertical, angle) @ turn


def yaw_turns(props: Props, angle: Floats) -> Floats:
    """The turn by `angle` (n,) about world Z. In a mirrored frame that goes the other way round."""
    return _spin(_in_frame(props, UP), angle * np.sign(determinants(props.frame)))


def tilt_turns(props: Props, slope: Floats) -> Floats:
    """The turn from upright toward planes with the gradients `slope` (n, 2)."""
    steepness = np.arctan(np.hypot(*slope.T))
    angle = np.minimum(props.rule["align"] * steepness, props.rule["max_tilt"])
    target = np.column_stack([-unit(slope) * np.sin(angle)[:, None], np.cos(angle)])
    return _swing(_in_frame(props, UP), _in_frame(props, target))


def pivots(props: Props, shapes: Shapes) -> Floats:
    """(n, 3): the point that each prop turns about, in its own space.

    That is its origin, unless the origin is far outside it and would swing it off its spot.
    """
    pivot = np.zeros_like(props.origin)
    solid = np.flatnonzero(props.rule["contact"] != ORIGIN)
    low = shapes.low[props.shape[solid]]
    high = shapes.high[props.shape[solid]]
    outside = np.maximum(low, -high).max(1) > _FAR_OUTSIDE * (high - low).max(1)
    pivot[solid] = (low + high) / 2 * outside[:, None]
    return pivot


def turned(props: Props, shapes: Shapes, turn: Floats) -> Props:
    """The props after a `turn` (n, 3, 3) in their frames."""
    rows = np.flatnonzero((turn != np.eye(3)).any((1, 2)))
    if not len(rows):
        return props
    some = rows_of(props, rows)
    after = props._replace(linear=props.linear.copy(), origin=props.origin.copy())
    after.linear[rows] = some.frame @ turn[rows] @ inverses(some.frame) @ some.linear
    after.origin[rows] += apply(some.linear - after.linear[rows], pivots(some, shapes))
    return after
