"""Which triangles under a prop are the same ground as its anchor.

Triangles are joined by where they lie and not by shared vertices, since real levels have
T-junctions, seams between tiles, and meshes that are split at every edge.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.islands import islands
from ...numeric.ragged import group_argmax, joined_pairs
from ...numeric.rows import rows_of
from ...numeric.welding import welded
from ...surfaces.piercing import plane_slopes
from ...tolerances import SAME_GRADIENT, SEAM_HEIGHT, SEAM_WIDTH, SUPPORT_GRADIENT, TWIG_WIDTH
from ..props import TERRAIN_RANK, Site
from ..shape.footings import Footings
from .nearest import nearest_points
from .samples import Anchors

_CIRCLE = 2**0.5  # the radius around a box, in its own half sides


class Survey(NamedTuple):
    """Triangles near props, sorted by prop."""

    prop: Ints
    triangle: Ints


class _Near(NamedTuple):
    """A survey, with what is known of each of its triangles."""

    prop: Ints
    triangle: Ints
    corners: Floats  # (n, corner, coordinate)
    slope: Floats  # (n, 2)
    nearest: Floats  # (n, 3): its point that is nearest to the middle of the prop's box
    distance: Floats  # of that point, in half sides of the box


def keys_of(site: Site, prop: Ints, triangle: Ints) -> Ints:
    return prop.astype(np.int64) * site.geometry.slots + triangle


def find_keys(sorted_keys: Ints, wanted: Ints) -> Ints:
    """Where each is, or -1."""
    if not len(sorted_keys):
        return np.full(len(wanted), -1)
    place = np.minimum(np.searchsorted(sorted_keys, wanted), len(sorted_keys) - 1)
    return np.where(sorted_keys[place] == wanted, place, -1)


def ground_around(
    site: Site, footings: Footings, anchors: Anchors, box: tuple[Floats, Floats], with_peaks: bool
) -> Survey:
    """The triangles that count within each prop's `box`, two corners (2, props).

    Those are its anchor's sheet, and sheets that are a little lower. Walls do not count, nor does
    anything higher that is parted from the anchor by a wall or by the air. A prop at rest also
    meets the peaks and stones on its floor.
    """
    middle = (box[0] + box[1]) / 2
    half = np.maximum(box[1] - box[0], SEAM_WIDTH * site.metre) / 2
    near = _survey(site, footings, middle, half)
    near = rows_of(near, _is_within_reach(near, footings, anchors, middle))
    steepness = np.hypot(*near.slope.T)
    is_terrain = site.rank_of(near.triangle) == TERRAIN_RANK
    steepest = np.where(is_terrain, anchors.wall_gradient[near.prop], SUPPORT_GRADIENT)
    is_wall = steepness > steepest
    _, faces_up = site.geometry.sides(near.triangle)

    child, parent, ends_in_void = _links(site, near, middle)
    child, parent = joined_pairs(
        [(child, parent), _links_along_rims(near, child, ends_in_void, middle, half)]
    )
    alike = faces_up[child] == faces_up[parent]
    gentle = alike & ~is_wall[child] & ~is_wall[parent]
    sheet = _joined(len(near.prop), child[gentle], parent[gentle])
    is_anchor = _holds_anchor(site, near, anchors)
    is_level = _is_level_with_anchor(site, near, anchors, sheet, footings.depth)
    # A ceiling comes down to the floor at a wall, so only the anchor's own sheet may face down.
    counts = np.isin(sheet, sheet[is_anchor | (is_level & faces_up & ~is_wall)])

    if with_peaks:
        with_walls = _joined(len(near.prop), child[alike], parent[alike])
        is_rooted = np.isin(with_walls, with_walls[counts])
        is_peak = is_rooted & _is_peak(site, near, footings, anchors, is_rooted & ~counts)
        is_stone = faces_up & ~is_wall & _is_stone(near, footings, anchors)
        counts |= is_terrain & (is_peak | is_stone)
    return Survey(near.prop[counts], near.triangle[counts])


def _survey(site: Site, footings: Footings, middle: Floats, half: Floats) -> _Near:
    """Within the ellipse around each box, so that no way to its middle leaves the survey."""
    prop, triangle = site.geometry.box_pairs(middle - _CIRCLE * half, middle + _CIRCLE * half)
    usable = np.flatnonzero(site.rank_of(triangle) < footings.rank[prop])
    usable = usable[np.argsort(keys_of(site, prop[usable], triangle[usable]))]
    prop = prop[usable]
    triangle = triangle[usable]
    corners = site.geometry.corners(triangle)
    nearest = nearest_points(corners, middle[:, prop], half[:, prop])
    distance = np.hypot(*(nearest[:2] - middle[:, prop]) / half[:, prop])
    near = _Near(prop, triangle, corners.T, plane_slopes(corners).T, nearest.T, distance)
    return rows_of(near, distance <= _CIRCLE * (1 + 1e-6))


def _is_within_reach(near: _Near, footings: Footings, anchors: Anchors, middle: Floats) -> Flags:
    """Rules out other storeys at a glance: no ground rises or falls faster than a wall."""
    anchor = rows_of(anchors, near.prop)
    hub = middle.T[near.prop]
    way = np.hypot(*(anchor.position[:, :2] - hub).T) + np.hypot(*(near.nearest[:, :2] - hub).T)
    height = near.nearest[:, 2] - anchor.position[:, 2]
    climb = anchor.wall_gradient * way
    is_steep = np.hypot(*near.slope.T) > anchor.wall_gradient  # and may lead to a peak
    is_too_high = (height > climb + footings.cover[near.prop]) & ~is_steep
    return ~is_too_high & (height >= -climb - footings.depth[near.prop] - footings.cover[near.prop])


def _plane_heights(near: _Near, rows: Ints, points: Floats) -> Floats:
    """Of the planes of some triangles, at points (n, 2 or 3)."""
    offset = points[:, :2] - near.nearest[rows, :2]
    return near.nearest[rows, 2] + (offset * near.slope[rows]).sum(1)


def _links(site: Site, near: _Near, middle: Floats) -> tuple[Ints, Ints, Flags]:
    """(child, parent): a step from a triangle toward the middle, another goes on at its height.

    Also, for each triangle, whether there is nothing at all beyond that step, as in a hole.
    """
    toward = middle.T[near.prop] - near.nearest[:, :2]
    share = np.minimum(SEAM_WIDTH * site.metre / np.hypot(*toward.T), 1)
    x, y = (near.nearest[:, :2] + share[:, None] * toward).T
    found = site.geometry.crossings(x, y)
    keys = keys_of(site, near.prop, near.triangle)
    parent = find_keys(keys, keys_of(site, near.prop[found.point], found.triangle))
    is_other = (parent >= 0) & (parent != found.point)
    child = found.point[is_other]
    parent = parent[is_other]
    step = _plane_heights(near, parent, near.nearest[child]) - near.nearest[child, 2]
    meeting = np.flatnonzero(abs(step) <= SEAM_HEIGHT * site.metre)
    # One parent only, or a ramp would be joined to the floor that runs on under it.
    # Far from the origin a line also grazes triangles that are no nearer; take the one it hits.
    first = meeting[group_argmax(child[meeting], -found.gap[is_other][meeting])]
    return child[first], parent[first], np.bincount(found.point, minlength=len(x)) == 0


def _links_along_rims(
    near: _Near, linked: Ints, ends_in_void: Flags, middle: Floats, half: Floats
) -> tuple[Ints, Ints]:
    """Triangles whose way to the middle ends at an edge are joined by their corners.

    At a step, only to each other, since the side of a ramp also meets the floor at one corner.
    """
    is_on_a_rim = near.distance > 0
    is_on_a_rim[linked] = False
    takes_part = is_on_a_rim | np.isin(near.prop, near.prop[ends_in_void])
    row = np.flatnonzero(takes_part).repeat(3)
    corners = near.corners[takes_part].reshape(-1, 3)
    prop = near.prop[row]
    is_near = np.hypot(*(corners[:, :2].T - middle[:, prop]) / half[:, prop]) <= _CIRCLE
    vertex = welded(corners[is_near], groups=prop[is_near])
    row = row[is_near]
    is_at_void = np.isin(vertex, vertex[ends_in_void[row]])
    joins = is_on_a_rim[row] | is_at_void
    one_row_of_vertex = np.zeros(len(row), np.intp)
    one_row_of_vertex[vertex[joins]] = row[joins]
    return row[joins], one_row_of_vertex[vertex[joins]]


def _joined(count: int, child: Ints, parent: Ints) -> Ints:
    return islands(count, np.column_stack([child, parent, parent]))


def _holds_anchor(site: Site, near: _Near, anchors: Anchors) -> Flags:
    has_anchor = np.flatnonzero(~np.isnan(anchors.position[:, 2]))
    x, y, z = anchors.position[has_anchor].T
    found = site.geometry.crossings(x, y)
    found = found.take(abs(found.z - z[found.point]) <= SEAM_HEIGHT * site.metre)
    anchor_keys = keys_of(site, has_anchor[found.point], found.triangle)
    return np.isin(keys_of(site, near.prop, near.triangle), anchor_keys)


def _is_level_with_anchor(
    site: Site, near: _Near, anchors: Anchors, sheet: Ints, depth: Floats
) -> Flags:
    """True for the innermost triangle of each sheet that is not above the anchor's floor."""
    order = np.argsort(sheet, kind="stable")
    innermost = order[group_argmax(sheet[order], -near.distance[order])]
    anchor = rows_of(anchors, near.prop[innermost])
    x, y, z = (near.nearest[innermost] - anchor.position).T
    along_slope = x * anchor.slope[:, 0] + y * anchor.slope[:, 1]
    # Uphill, only more of the same slope is level with it.
    same_slope = np.hypot(*(near.slope[innermost] - anchor.slope).T) < SAME_GRADIENT
    highest = np.where(same_slope, along_slope, np.minimum(along_slope, 0))
    slack = SEAM_HEIGHT * site.metre
    is_level = np.zeros(len(sheet), bool)
    is_level[innermost] = (z <= highest + slack) & (
        z >= along_slope - depth[near.prop[innermost]] - slack
    )
    return is_level


def _is_peak(
    site: Site, near: _Near, footings: Footings, anchors: Anchors, candidates: Flags
) -> Flags:
    """Whether a triangle rises to a summit under the footing, however steeply.

    A needle that is taller than the footing is wide counts only from above, so that a crag in a
    cliff does not lift what stands at its foot.
    """
    is_peak = np.zeros(len(near.prop), bool)
    rows = np.flatnonzero(np.isin(near.prop, near.prop[candidates]))
    corners = near.corners[rows]
    z = corners[..., 2]
    is_top = (z[:, :, None] > z[:, None, :]).sum(2) == 2
    # A summit is the one top corner of every triangle around it.
    prop = near.prop[rows].repeat(3)
    points = corners.reshape(-1, 3)
    vertex = welded(points, groups=prop)
    is_summit = ~np.isin(vertex, vertex[~is_top.ravel()])

    width = 2 * np.linalg.norm(footings.sides, axis=2).min(1)
    highest = np.maximum(anchors.position[:, 2] + width, footings.centre[:, 2] + footings.cover)
    is_summit &= (footings.locate(prop, points.T) <= 1) & (points[:, 2] <= highest[prop])
    is_wide = np.ptp(corners[..., :2], axis=1).max(1) >= TWIG_WIDTH * site.metre
    is_peak[rows] = is_summit.reshape(-1, 3).any(1) & is_wide
    return is_peak


def _is_stone(near: _Near, footings: Footings, anchors: Anchors) -> Flags:
    """Whether a triangle is low over the floor, and wholly under the footing."""
    is_low = near.corners[..., 2].max(1) <= (anchors.position[:, 2] + footings.cover)[near.prop]
    return is_low & (footings.locate(near.prop, near.corners.T).max(0) <= 1)
