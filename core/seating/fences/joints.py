"""The two ends of each piece, and which ends meet as seen from above."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.islands import islands
from ...numeric.matrices import apply
from ...numeric.rows import rows_of
from ...surfaces.index.box_tree import BoxTree
from ...tolerances import (
    FENCE_SLENDERNESS,
    JOINT_SHARE,
    JOINT_STEP,
    JOINT_STEP_SHARE,
    PIECE_SLENDERNESS,
    SHARPEST_CORNER,
)
from ..poses import nearest_ends, unit
from ..props import Props
from ..settings import DOWNWARD
from ..shape.shapes import UP_AXES, Shapes


class Pieces(NamedTuple):
    """One row for each prop. Sizes are in the world, and zero for a prop with no shape."""

    own_ends: Floats  # (n, 2, 3): the ends of the line along its bottom, in its own space
    length: Floats
    thickness: Floats
    height: Floats

    def ends(self, props: Props) -> Floats:
        """(n, 2, 3), in the world."""
        return props.origin[:, None] + self.own_ends @ props.linear.transpose(0, 2, 1)


def pieces_of(shapes: Shapes, props: Props) -> Pieces:
    count = len(props.shape)
    pieces = Pieces(np.zeros((count, 2, 3)), *np.zeros((3, count)))
    solid = np.flatnonzero(props.shape >= 0)
    shape = props.shape[solid]
    linear = props.linear[solid]
    up = nearest_ends(props)[solid]
    with np.errstate(all="ignore"):
        footings = shapes.footings(shape, up)
        # Rails may reach past the posts, so the whole shape counts where it lies along its axes.
        sides = footings[:, 1:] * shapes.spreads(shape, up)[..., None]
    is_askew = (np.count_nonzero(sides, axis=2) > 1).any(1, keepdims=True)
    is_level_axis = UP_AXES[up] == 0
    middle = (shapes.low + shapes.high)[shape] / 2
    centre = np.where(is_level_axis & ~is_askew, middle, footings[:, 0])

    sizes = 2 * np.linalg.norm(sides @ linear.transpose(0, 2, 1), axis=2)
    longer = sides[np.arange(len(solid)), sizes.argmax(1)]
    pieces.own_ends[solid] = np.stack([centre - longer, centre + longer], 1)
    pieces.length[solid] = sizes.max(1)
    pieces.thickness[solid] = sizes.min(1)
    pieces.height[solid] = np.linalg.norm(
        apply(linear, (shapes.high - shapes.low)[shape] * UP_AXES[up]), axis=1
    )
    return pieces


def meeting_ends(pieces: Pieces, props: Props, may_join: Flags) -> tuple[Ints, Ints]:
    """The pairs of ends that meet in plan. End k of piece i has the number 2 i + k."""
    is_long = pieces.length > PIECE_SLENDERNESS * pieces.thickness
    end = np.flatnonzero((may_join & is_long).repeat(2))
    if not len(end):
        return end, end
    both = pieces.ends(props)[..., :2]
    middle = both.mean(1)[end // 2]
    place = both.reshape(-1, 2)[end]
    outward = unit(place - middle)
    length = pieces.length[end // 2]
    # A piece gets shorter in plan as it pitches, which must not part it from its neighbour.
    level_place = middle + outward * length[:, None] / 2
    slack = np.maximum(JOINT_SHARE * length, np.minimum(pieces.thickness[end // 2], length / 3))

    low = np.minimum(place, level_place).T - slack / 2
    high = np.maximum(place, level_place).T + slack / 2
    flat = np.zeros((1, len(end)))
    one, other = BoxTree(np.vstack([low, flat]), np.vstack([high, flat])).overlapping(low, high)
    distance = np.minimum(
        np.linalg.norm(place[one] - place[other], axis=1),
        np.linalg.norm(level_place[one] - level_place[other], axis=1),
    )
    is_near = distance <= np.minimum(slack[one], slack[other])
    # Planks that lie side by side have their ends together too, but are no run.
    leads_on = (outward[one] * outward[other]).sum(1) < np.cos(SHARPEST_CORNER)
    meets = is_near & leads_on & (one // 2 < other // 2)
    return end[one[meets]], end[other[meets]]


def joints_of(pieces: Pieces, meeting: tuple[Ints, Ints], z: Floats, metre: float) -> Ints:
    """(n, 2): for each end a number that it shares with those that it is joined to.

    Ends whose heights `z` (n, 2) are too far apart, as at a terrace, are not joined.
    """
    one, other = meeting
    shorter = np.minimum(pieces.length[one // 2], pieces.length[other // 2])
    step = abs(z.ravel()[one] - z.ravel()[other])
    holds = step <= np.minimum(JOINT_STEP * metre, JOINT_STEP_SHARE * shorter)
    return islands(z.size, np.column_stack([one, other, other])[holds]).reshape(-1, 2)


def are_joined(joint: Ints) -> Flags:
    """(n,): which pieces have an end that meets another."""
    return np.bincount(joint.ravel())[joint].max(1) > 1


def runs_of(
    shapes: Shapes, props: Props, may_join: Flags, must_be_thin: Flags | bool = False
) -> Ints:
    """(n,): a number that the pieces of one run share, and -1 for a prop that meets no other.

    One that `must_be_thin` counts only if it is long and thin, and stands on edge as a fence does.
    """
    run = np.full(len(may_join), -1)
    rows = np.flatnonzero(may_join & (props.rule["direction"] == DOWNWARD))
    if len(rows) < 2:
        return run
    some = rows_of(props, rows)
    pieces = pieces_of(shapes, some)
    is_thin = pieces.length >= FENCE_SLENDERNESS * pieces.thickness
    is_on_edge = pieces.height > pieces.thickness
    is_exempt = ~np.broadcast_to(must_be_thin, len(run))[rows]
    ends = meeting_ends(pieces, some, is_exempt | (is_thin & is_on_edge))
    one, other = (rows[each // 2] for each in ends)
    met = np.append(one, other)
    run[met] = islands(len(run), np.column_stack([one, other, other]))[met]
    return run


def with_runs(shapes: Shapes, props: Props, may_join: Flags) -> Props:
    """The props, with `joined` left on only those that meet another. They do not stack."""
    if not props.rule["joined"].any():
        return props
    rule = props.rule.copy()
    rule["joined"] = runs_of(shapes, props, may_join & rule["joined"]) >= 0
    rule["stack"] &= ~rule["joined"]
    return props._replace(rule=rule)
