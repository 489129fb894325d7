"""Seats for pieces that keep their joints, and Check's measure of them.

The unknowns are the heights of the joints. Each piece pitches between its two, about its middle.

1. Seat each piece alone, pitched along its length, and put each joint at the mean of its ends.
2. Ask the solver how far each piece must now rise or fall to make its contact.
3. Move each joint by what the most demanding of its pieces asks, and go back to 2.

So under Sink no piece shows daylight, and each joint is held down by a piece that only just closes
its gap. At rest it is the other way up. Check tests just that, and that the ends are level.
"""

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.islands import islands
from ...numeric.matrices import apply
from ...numeric.rows import put_rows, rows_of
from ...tolerances import FOOT_SHARE, STEEPEST_PIECE, TOUCHING
from ..measure import Measures, measure
from ..poses import nearest_ends, standing_turns, tilt_turns, turned, unit
from ..props import Props, Seats, Site, seated, unseated
from ..settings import ALONG_LENGTH, ORIGIN, REST, SINK
from ..shape.shapes import UP_AXES, Shapes
from ..solver import solve
from .joints import Pieces, are_joined, joints_of, meeting_ends, pieces_of

_MOST_ROUNDS = 12


def seat_runs(site: Site, shapes: Shapes, props: Props) -> Seats:
    """Props whose ends meet are seated together. The others are seated as if alone."""
    seats = unseated(props)
    pieces = pieces_of(shapes, props)
    meeting = meeting_ends(pieces, props, np.ones(len(props.shape), bool))
    rows = np.unique(np.append(*meeting) // 2)
    heights = np.full((len(props.shape), 2), np.nan)
    heights[rows] = _heights_alone(site, shapes, rows_of(props, rows), rows_of(pieces, rows))
    joint = joints_of(pieces, meeting, heights, site.metre)
    is_joined = are_joined(joint)

    rows = np.flatnonzero(~is_joined)
    alone = rows_of(props, rows)
    alone.rule["contact"][~np.isin(alone.rule["contact"], (REST, ORIGIN))] = SINK
    put_rows(seats, rows, solve(site, shapes, alone))
    rows = np.flatnonzero(is_joined)
    if len(rows):
        some = rows_of(props, rows)
        joined = _seat_joined(site, shapes, some, rows_of(pieces, rows), joint[rows], heights[rows])
        put_rows(seats, rows, joined)
    return seats


def measure_runs(site: Site, shapes: Shapes, props: Props) -> Measures:
    """As `measure`, but a piece may be as far off its own seat as its neighbours need."""
    pieces = pieces_of(shapes, props)
    heights = pieces.ends(props)[..., 2]
    meeting = meeting_ends(pieces, props, np.ones(len(heights), bool))
    joint = joints_of(pieces, meeting, heights, site.metre)
    rows = np.flatnonzero(are_joined(joint))
    joint = joint[rows]
    props = props._replace(rule=props.rule.copy())
    props.rule[rows] = _as_run(rows_of(props, rows), rows_of(pieces, rows), joint).rule
    found = measure(site, shapes, props)

    # How far each could go on toward its contact. That is negative if it is past it.
    sign = np.where(props.rule["contact"][rows] == REST, 1, -1)
    slack = sign * found.gap[rows]
    needless = np.maximum(_least_at(joint, slack).max(1), 0)
    off_the_ground = sign * np.where(slack < 0, slack, needless)
    # Of two ends, both are wrong by the whole step between them.
    steps = 2 * (heights[rows] - _mean_at(joint, heights[rows]))
    faults = np.column_stack([off_the_ground, steps])
    worst = faults[np.arange(len(rows)), abs(faults).argmax(1)]
    found.gap[rows] = np.where(np.isnan(slack), np.nan, worst)
    return found


def _as_run(props: Props, pieces: Pieces, joint: Ints) -> Props:
    """With the contact that a run can make: it rests if all its pieces are to, or else sinks.

    Unless a piece is told to rest or to sink, an origin in its lower part is its ground line.
    """
    rule = props.rule.copy()
    run = islands(int(joint.max(initial=0)) + 1, joint[:, [0, 1, 1]])[joint[:, 0]]
    sinks = np.isin(run, run[rule["contact"] != REST])
    own_up = UP_AXES[nearest_ends(props)]
    own_depth = -(pieces.own_ends[:, 0] * own_up).sum(1)
    depth = own_depth * np.linalg.norm(apply(props.linear, own_up), axis=1)
    is_low = (depth > 0) & (depth < FOOT_SHARE * pieces.height)
    is_ground_line = (rule["contact"] == ORIGIN) | (
        is_low & ~np.isin(rule["contact"], (REST, SINK))
    )
    rule["offset"] -= depth * is_ground_line
    rule["contact"] = np.where(sinks, SINK, REST)
    rule["align"] = 0
    return props._replace(rule=rule, heading=np.full(len(rule), np.nan))


def _pitching(props: Props) -> Props:
    rule = props.rule.copy()
    rule["align"] = 1
    rule["align_axis"] = ALONG_LENGTH
    rule["max_tilt"] = STEEPEST_PIECE
    return props._replace(rule=rule, heading=np.full(len(rule), np.nan))


def _heights_alone(site: Site, shapes: Shapes, props: Props, pieces: Pieces) -> Floats:
    """(n, 2): of each piece's ends, were it seated alone. Its present pitch has no say."""
    middle = pieces.ends(props)[..., 2].mean(1, keepdims=True)
    level = seated(props, _spanning(shapes, props, pieces, middle.repeat(2, 1)))
    own_joints = np.arange(2 * len(middle)).reshape(-1, 2)
    seats = solve(site, shapes, _pitching(_as_run(level, pieces, own_joints)))
    heights = pieces.ends(seated(level, seats))[..., 2]
    return np.where(np.isnan(seats.shift[:, 2:]), np.nan, heights)


def _seat_joined(
    site: Site, shapes: Shapes, props: Props, pieces: Pieces, joint: Ints, heights: Floats
) -> Seats:
    props = _as_run(props, pieces, joint)
    sign = np.where(props.rule["contact"] == REST, -1, 1)
    heights = _mean_at(joint, heights)
    lift = np.zeros(len(sign))
    has_moved: Flags = np.ones(len(sign), bool)
    seats = _spanning(shapes, props, pieces, heights)
    for _ in range(_MOST_ROUNDS):
        posed = rows_of(seated(props, seats), has_moved)
        lift[has_moved] = solve(site, shapes, posed, one_step=True).shift[:, 2]
        move = sign[:, None] * _least_at(joint, sign * np.nan_to_num(lift))
        move[abs(move) <= TOUCHING * site.metre / 2] = 0
        has_moved = move.any(1)
        if not has_moved.any():
            break
        heights += move
        seats = _spanning(shapes, props, pieces, heights)
    return seats


def _spanning(shapes: Shapes, props: Props, pieces: Pieces, heights: Floats) -> Seats:
    """The seats that put each piece's ends at `heights` (n, 2), and keep its middle in plan."""
    props = _pitching(props)
    upright = standing_turns(props, nearest_ends(props))
    span = np.diff(pieces.ends(turned(props, shapes, upright)), axis=1)[:, 0, :2]
    sine = np.diff(heights)[:, 0] / np.linalg.norm(span, axis=1)
    gradient = np.tan(np.arcsin(np.clip(sine, -1, 1)))
    turn = tilt_turns(props, unit(span) * gradient[:, None]) @ upright
    posed = turned(props, shapes, turn)
    middle = np.column_stack([pieces.ends(props)[..., :2].mean(1), heights.mean(1)])
    origin = posed.origin + middle - pieces.ends(posed).mean(1)
    return unseated(posed)._replace(shift=origin - props.origin, turn=turn)


def _mean_at(joint: Ints, values: Floats) -> Floats:
    """(n, 2): for each end, the mean of the `values` (n, 2) of all the ends at its joint."""
    return np.bincount(joint.ravel(), values.ravel())[joint] / np.bincount(joint.ravel())[joint]


def _least_at(joint: Ints, values: Floats) -> Floats:
    """(n, 2): for each end, the least of the `values` (n,) of all the pieces at its joint."""
    least = np.full(int(joint.max(initial=0)) + 1, np.inf)
    np.fmin.at(least, joint, values[:, None].repeat(2, 1))
    return least[joint]
