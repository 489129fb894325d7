"""Which wall or ceiling each prop goes to. This is rough: the solver makes the contact exact.

A wall is found in plan. The scene is cut level through the prop, and each steep triangle leaves a
segment; the prop takes the one that its box has the shortest way to. A ceiling is the first surface
over it, on a few vertical lines.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import CHUNK, weighted_slices
from ...numeric.matrices import apply
from ...numeric.ragged import group_argmax, group_max
from ...numeric.rows import put_rows, rows_of
from ...surfaces.index.box_tree import BoxTree
from ...surfaces.rays import nearest_hits
from ...tolerances import (
    BULK_SHARE,
    POKING_SHARE,
    SUNK_DEPTH,
    SUPPORT_GRADIENT,
    THICKEST_WALL,
    TOUCHING,
    WALL_REACH,
)
from ..contact.prop_ground import triangles_within
from ..floor.samples import square_pattern
from ..overlaps import with_supports, world_boxes
from ..poses import UP, unit
from ..props import FIRST_STACK_RANK, SUPPORT_RANK, Props, Site
from ..settings import DOWNWARD, ORIGIN, TO_WALL
from ..shape.shapes import Shapes

_REACH_SHARES = (0.03, 0.2, 1)  # most props are close to their wall, so it is sought there first
_CUTS = np.array([0, -0.8, 0.8])  # in half heights from a prop's middle; a window may be behind it
_CEILING_LINES = square_pattern(3, BULK_SHARE)
# Of two walls that a prop touches, as in a corner, the one nearer to its middle wins.
_MIDDLE_WEIGHT = 0.25
_OVERLAP_WEIGHT = 0.01  # and of the two faces at a post's edge, the one that it is less deep in
_TILTED_TOP = 0.5  # of its half height: a roof is this far over the middle of what hangs from it
_LOOKS_UP = 0.05  # the Z of a normal: what is behind such a face is under the ground
_NEXT = [1, 2, 0]


class Boxes(NamedTuple):
    """Each prop's own box, in the world."""

    centre: Floats  # (n, 3)
    edges: Floats  # (n, 3, 3): the columns are its three half edges

    def reach(self, directions: Floats) -> Floats:
        """(n,): how far each goes from its centre along a unit direction (n, 3) or (3,)."""
        along = (self.edges * np.broadcast_to(directions, self.centre.shape)[..., None]).sum(1)
        return abs(along).sum(1)

    @property
    def radius(self) -> Floats:
        return np.linalg.norm(abs(self.edges).sum(2), axis=1)


class Targets(NamedTuple):
    """One row for each prop. `approach` is NaN for one that has no wall or ceiling."""

    approach: Floats  # (n, 3): the move that brings its box to the surface, less its offset
    normal: Floats  # (n, 3): out of the surface; level for a wall, and straight down for a ceiling
    is_flipped: Flags  # the prop is on the back of that face
    least_turn: Floats  # radians: the normal is no more exact, so a smaller turn is not made


def no_targets(count: int) -> Targets:
    approach = np.full((count, 3), np.nan)
    return Targets(approach, np.tile(-UP, (count, 1)), np.zeros(count, bool), np.zeros(count))


def boxes_of(shapes: Shapes, props: Props) -> Boxes:
    boxes = Boxes(props.origin.copy(), np.zeros_like(props.linear))
    solid = np.flatnonzero(props.shape >= 0)
    low = shapes.low[props.shape[solid]]
    high = shapes.high[props.shape[solid]]
    boxes.centre[solid] += apply(props.linear[solid], (low + high) / 2)
    boxes.edges[solid] = props.linear[solid] * (high - low)[:, None] / 2
    return boxes


def contact_boxes(shapes: Shapes, props: Props) -> Boxes:
    """As `boxes_of`, but only the origin of a prop that is seated by that."""
    by_origin = props.rule["contact"] == ORIGIN
    return boxes_of(shapes, props._replace(shape=np.where(by_origin, -1, props.shape)))


def wall_reaches(props: Props, metre: float) -> Floats:
    """(n,): how far to each side a wall is looked for; zero for a prop that wants none."""
    limit = props.rule["max_move"]
    reach = np.maximum(WALL_REACH * metre, np.where(np.isfinite(limit), limit, 0))
    return np.where(props.rule["direction"] == TO_WALL, reach, 0)


def with_walls(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> tuple[Site, Props]:
    """The terrain with the things that some `rows` may be mounted on, and the props ranked for it.

    Any of them may use a support. One that stacks may also use a larger thing that stands.
    """
    is_support = props.rank == SUPPORT_RANK
    stacks = np.zeros(len(is_support), bool)
    stacks[rows] = props.rule["stack"][rows]
    stands = (props.rule["direction"] == DOWNWARD) & ~is_support & stacks.any()
    by_size = np.flatnonzero(stands | stacks)
    largest_first = np.argsort(-boxes_of(shapes, rows_of(props, by_size)).radius, kind="stable")
    props = props._replace(rank=props.rank.copy())
    props.rank[by_size[largest_first]] = FIRST_STACK_RANK + np.arange(len(by_size))

    things = np.flatnonzero((is_support | stands) & (props.shape >= 0))
    if not len(things):
        return terrain, props
    low, high = (corner.T for corner in world_boxes(shapes, props))
    reach = wall_reaches(props, terrain.metre)[rows] + np.linalg.norm(high - low, axis=0)[rows]
    tree = BoxTree(low[:, things], high[:, things])
    is_near = np.zeros(len(things), bool)
    for _, thing in tree.overlapping_batches(low[:2, rows] - reach, high[:2, rows] + reach):
        is_near[thing] = True
    return with_supports(terrain, shapes, props, things[is_near]), props


def ceilings_over(site: Site, shapes: Shapes, props: Props) -> Targets:
    """The lowest surface that is over each prop, or that it is sunk in."""
    boxes = contact_boxes(shapes, props)
    half = abs(boxes.edges).sum(2)
    lines = len(_CEILING_LINES)
    places = boxes.centre[:, None, :2] + _CEILING_LINES * half[:, None, :2]
    x, y = np.ascontiguousarray(places.reshape(-1, 2).T)
    found = site.geometry.crossings(x, y)
    found = found.take(site.rank_of(found.triangle) < props.rank[found.point // lines])
    prop = found.point // lines
    faces_up = site.geometry.sides(found.triangle)[1]
    middle = boxes.centre[:, 2] + props.rule["offset"]
    top = (middle + half[:, 2])[prop]
    touching = TOUCHING * site.metre

    def highest_on_its_line(chosen: Flags) -> Floats:
        return group_max(found.point, np.where(chosen, found.z, -np.inf), len(x))[found.point]

    # A floor that reaches the prop at all is no ceiling, and hides what is under it.
    is_floor = faces_up & (found.z <= top + touching)
    is_clear = ~is_floor & (found.z >= highest_on_its_line(is_floor) - touching)
    # With nothing over that, the prop is sunk in a slab, or hangs from a face with flipped normals.
    height = found.z - middle[prop]
    is_sunk_in = ~faces_up & (found.z > highest_on_its_line(faces_up & (height < 0)))
    hangs_from = faces_up & (height >= half[prop, 2] * _TILTED_TOP - touching)
    is_in_reach = height >= -half[prop, 2] - SUNK_DEPTH * site.metre
    has_clear = np.isin(prop, prop[is_clear & is_in_reach])
    usable = np.flatnonzero(is_in_reach & np.where(has_clear, is_clear, is_sunk_in | hangs_from))
    # Of two faces at one height, as of a slab with no thickness, the one that looks down.
    lowest = usable[group_argmax(prop[usable], -(found.z + faces_up * touching)[usable])]

    targets = no_targets(len(middle))
    targets.approach[prop[lowest]] = (found.z - top)[lowest, None] * UP
    targets.is_flipped[prop[lowest]] = faces_up[lowest]
    return targets


def nearest_walls(site: Site, shapes: Shapes, props: Props) -> Targets:
    targets = no_targets(len(props.shape))
    boxes = contact_boxes(shapes, props)
    rows: Ints = np.arange(len(props.shape))
    for share in _REACH_SHARES:
        reach = share * wall_reaches(props, site.metre)
        radius = reach + boxes.radius + abs(props.rule["offset"])
        centre = boxes.centre[rows, :2].T
        weights = triangles_within(site.geometry, centre - radius[rows], centre + radius[rows])
        for batch in weighted_slices(weights, 4 * CHUNK):
            some = rows[batch]
            put_rows(targets, some, _walls_within(site, shapes, rows_of(props, some), radius[some]))
        is_found = np.linalg.norm(targets.approach, axis=1) <= reach
        targets.approach[~is_found] = np.nan
        rows = np.flatnonzero(~is_found)
    return targets


class _Segments(NamedTuple):
    """Level cuts through steep triangles, sorted by prop. Places are from the prop's centre."""

    prop: Ints
    start: Floats  # (n, 3)
    end: Floats
    front: Floats  # (n, 3): the triangle's unit normal


def _cut_walls(site: Site, boxes: Boxes, rank: Ints, radius: Floats) -> _Segments:
    centre = boxes.centre.T
    prop, triangle = site.geometry.box_pairs_with_walls(centre[:2] - radius, centre[:2] + radius)
    front = site.geometry.fronts(triangle)
    is_steep = np.hypot(*front[:, :2].T) > SUPPORT_GRADIENT * abs(front[:, 2])
    usable = np.flatnonzero(is_steep & (site.rank_of(triangle) < rank[prop]))
    prop = prop[usable]
    corners = site.geometry.corners(triangle[usable]).T - boxes.centre[prop, None]

    # (triangles, cuts, corners): an edge is cut if just one of its ends is over the level.
    height = corners[:, None, :, 2] - (boxes.reach(UP)[prop, None] * _CUTS)[..., None]
    is_over = height > 0
    row, cut, first = np.nonzero(is_over != is_over[..., _NEXT])
    second = (first + 1) % 3
    share = height[row, cut, first] / (height[row, cut, first] - height[row, cut, second])
    points = corners[row, first] + share[:, None] * (corners[row, second] - corners[row, first])
    # Each cut triangle has exactly two such edges, and they are listed together.
    row = row[::2]
    return _Segments(prop[row], points[::2], points[1::2], front[usable[row]])


def _walls_within(site: Site, shapes: Shapes, props: Props, radius: Floats) -> Targets:
    boxes = contact_boxes(shapes, props)
    segments = _cut_walls(site, boxes, props.rank, radius)
    own = rows_of(boxes, segments.prop)
    offset = props.rule["offset"][segments.prop]
    normal = unit(segments.front * (1, 1, 0))
    along = np.cross(UP, normal)
    ends = np.array([(segments.start * along).sum(1), (segments.end * along).sum(1)])
    aside = np.clip(0, ends.min(0), ends.max(0))
    ahead = -(segments.start * normal).sum(1)  # how far the centre is in front of the face
    daylight = abs(ahead) - own.reach(normal) - offset
    way = np.hypot(np.maximum(daylight, 0), np.maximum(abs(aside) - own.reach(along), 0))
    way += _MIDDLE_WEIGHT * np.hypot(ahead, aside) + _OVERLAP_WEIGHT * np.maximum(-daylight, 0)
    best = group_argmax(segments.prop, -way)

    rows = segments.prop[best]
    own = rows_of(own, best)
    is_flipped = _is_on_the_back(site, shapes, rows_of(props, rows), rows_of(segments, best), own)
    side = np.where(is_flipped, -1, 1)
    normal = side[:, None] * normal[best]
    gap = side * ahead[best] - own.reach(normal) - offset[best]
    # A prop that is past the end of its wall would miss it by going straight.
    is_past = abs(aside[best]) > own.reach(along[best])
    approach = (is_past * aside[best])[:, None] * along[best] - gap[:, None] * normal
    targets = no_targets(len(radius))
    put_rows(targets, rows, Targets(approach, normal, is_flipped, np.zeros(len(rows))))
    return targets


def _is_on_the_back(
    site: Site, shapes: Shapes, props: Props, segments: _Segments, touching: Boxes
) -> Flags:
    """Whether each prop belongs on the back of its face, as in a room with flipped normals.

    The others are in front of it, or are sunk in the wall and come out.
    """
    boxes = boxes_of(shapes, props)
    normal = unit(segments.front * (1, 1, 0))
    behind = ((segments.start + touching.centre - boxes.centre) * normal).sum(1)
    depth = 2 * boxes.reach(normal)
    pokes_out = behind < (0.5 - POKING_SHARE) * depth + TOUCHING * site.metre * (depth == 0)
    is_underground = segments.front[:, 2] > _LOOKS_UP
    is_on_the_back = (behind > 0) & ~pokes_out & ~is_underground

    rows = np.flatnonzero(is_on_the_back)
    hits = nearest_hits(site.geometry, boxes.centre[rows].T, -normal[rows].T)
    is_far_side = (site.geometry.fronts(hits.triangle) * normal[rows[hits.ray]]).sum(1) < 0
    is_thin = hits.distance + behind[rows[hits.ray]] < THICKEST_WALL * site.metre
    is_on_the_back[rows[hits.ray[is_far_side & is_thin]]] = False
    return is_on_the_back
