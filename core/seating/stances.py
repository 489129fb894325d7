"""How a prop will stand on each floor under it: on which end, and turned how."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..numeric.matrices import identities, turn_sizes
from ..numeric.ragged import group_argmax
from ..surfaces.geometry import Geometry
from .ground import Ground, Storeys
from .poses import UP, facing, standing_turns, tilt_turns, turned, unit
from .props import Props, rows_of
from .settings import ORIGIN
from .shapes import Shapes
from .trials import Trials, find_trials

_FIT_SIDE = 9  # samples along each side of a footing
_LEANING = 0.01  # an end that faces up by less than this cannot be the one that Align left on top
_IN_POSE = 1e-3


class Stances(NamedTuple):
    """One row for each trial."""

    trials: Trials
    turn: Floats
    slope: Floats  # of the ground's plane; zero for a prop that is not aligned


def standing_ends(surface: Geometry, shapes: Shapes, props: Props) -> Ints:
    """Which of `UP_AXES` is each prop's own up: as a rule, the one nearest to vertical.

    Align can tilt a prop past 45 degrees, and then another is nearer. Its own is the one that
    explains its pose, or else the nearest to the direction halfway to the ground's normal.
    """
    up = np.zeros(len(props.shape), np.intp)
    # A prop that only turns about its own Z axis, as most do, needs no more thought.
    flat = (props.linear[:, 2, 2] > 0) & ~props.linear[:, 2, :2].any(1)
    rows = np.flatnonzero(~flat | props.frame[:, 2, :2].any(1))
    upward = facing(rows_of(props, rows), UP)
    up[rows] = upward.argmax(1)
    leaning = (props.rule["align"][rows] > 0) & ((upward > _LEANING).sum(1) > 1)
    rows, upward = rows[leaning], upward[leaning]
    if not len(rows):
        return up
    owner, end = np.nonzero(upward > _LEANING)
    candidates = rows_of(props, rows[owner])
    trials, turn, slope = try_stances(surface, shapes, candidates, end)
    row, end = rows[owner[trials.prop]], end[trials.prop]
    distance = abs(trials.storeys.anchor[:, 2] - props.origin[row, 2])
    nearest = group_argmax(row, np.where(end == up[row], -distance, -np.inf))
    normal = unit(np.column_stack([-slope[nearest], np.ones(len(nearest))]))
    up[row[nearest]] = facing(rows_of(props, row[nearest]), normal + UP).argmax(1)
    in_pose = turn_sizes(turn) < _IN_POSE
    up[row[in_pose]] = end[in_pose]
    return up


def try_stances(surface: Geometry, shapes: Shapes, props: Props, up: Ints) -> Stances:
    turning = np.flatnonzero((props.rule["align"] > 0) | ~np.isnan(props.heading))
    turn = identities(len(up))
    linear, origin = props.linear.copy(), props.origin.copy()
    turn[turning] = standing_turns(rows_of(props, turning), up[turning])
    linear[turning], origin[turning] = turned(rows_of(props, turning), shapes, turn[turning])
    footing = np.zeros((len(up), 3, 3))
    footed = np.flatnonzero(
        (props.shape >= 0)
        & ((props.rule["align"] > 0) | ((props.rule["contact"] != ORIGIN) & surface.layered))
    )
    own = shapes.footings(props.shape[footed], up[footed])
    footing[footed] = own @ linear[footed].transpose(0, 2, 1)
    footing[:, 0] += origin
    anchors = np.where((props.rule["contact"] == ORIGIN)[:, None], origin, footing[:, 0])[:, :2]
    trials = find_trials(surface, shapes, props._replace(linear=linear, origin=origin), anchors)

    turn, slope = turn[trials.prop], np.zeros((len(trials.prop), 2))
    aligned = np.flatnonzero(props.rule["align"][trials.prop] > 0)
    prop = trials.prop[aligned]
    slope[aligned] = _fit_planes(surface, rows_of(trials.storeys, aligned), footing[prop])
    turn[aligned] = tilt_turns(rows_of(props, prop), slope[aligned]) @ turn[aligned]
    return Stances(trials, turn, slope)


def _fit_planes(surface: Geometry, storeys: Storeys, footing: Floats) -> Floats:
    """The gradient of the least-squares plane through the ground under each footing."""
    steps = (np.arange(_FIT_SIDE) + 0.5) * 2 / _FIT_SIDE - 1
    pattern = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    slopes = storeys.slope.copy()  # stands where too little ground, or no footing, gives no plane

    def fit(piece: slice) -> None:
        offsets = pattern @ footing[piece, 1:, :2]
        x, y = (offsets + footing[piece, :1, :2]).reshape(-1, 2).T
        trial = np.repeat(np.arange(len(offsets)), len(pattern))
        z = Ground(surface, rows_of(storeys, piece)).heights(trial, x, y).reshape(len(offsets), -1)
        found = ~np.isnan(z)
        samples = np.dstack([offsets, np.nan_to_num(z)]) * found[..., None]
        mean = samples.sum(1, keepdims=True) / np.maximum(found.sum(1), 1)[:, None, None]
        samples = (samples - mean) * found[..., None]
        (xx, xy, xz), (_, yy, yz) = np.einsum("nsi,nsj->ijn", samples[..., :2], samples)
        spread = xx * yy - xy * xy
        good = spread > 1e-9 * (xx + yy) ** 2
        slopes[piece][good] = (np.array([xz * yy - yz * xy, yz * xx - xz * xy]) / spread).T[good]

    in_parallel(fit, even_slices(len(footing), CHUNK // len(pattern)))
    return slopes
