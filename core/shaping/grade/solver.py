"""Grading: the ground's vertices move along Z, to lie against the beds and bank away from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.rows import rows_of
from ...steps import Steps
from ..graphs import largest_by, smallest_by
from ..layers import ground_under
from ..plane import TINY, Blend, dot, length
from ..tolerances import HEADROOM, NEAR_THE_GROUND, WELD
from .banks import Banked, bank
from .bedding import Holds, find_holds, kept_under
from .beds import Bed, Beds
from .contacts import Contacts, find_contacts
from .movable_ground import MovableGround
from .point_bins import points_in
from .rims import Rims, find_rims
from .volumes import Volumes, volumes

_WIDEST_SHOULDER = 3.0  # times the mean, so that one huge cell does not flatten its neighbours
_SEAM_ROUNDS = 3
_BALANCING_ROUNDS = 8
_BALANCED = 1e-3  # a smaller step of a pad's height is not made


class Graded(NamedTuple):
    rise: Floats  # for each vertex of the ground
    is_touched: Flags  # for each vertex: whether it moves, or lies against a bed as it is
    share: Floats  # for each vertex: 1 against a bed, and fading to 0 at the foot of a bank
    volumes: Volumes
    # For each bed:
    boxes: Floats  # (beds, 2, 2): the least and the greatest x and y that it may have moved
    has_ground: Flags
    gap: Floats  # the widest under it
    piercing: Floats  # the most that ground comes through it
    is_steepened: Flags  # whether a bank was made steeper, to end within reach


def grade(given: Sequence[Bed], ground: MovableGround) -> Graded:
    """The result does not depend on the order of the beds, of which there is at least one."""
    beds = Beds.of(given)
    count = len(given)
    contacts = find_contacts(beds.sheet, ground)
    bed_of_contact = beds.owner[contacts.triangle]
    has_ground = np.bincount(bed_of_contact, minlength=count) > 0
    natural = ground.vertices[:, 2]
    heights = natural.copy()
    owner = np.full(len(heights), -1, np.int32)
    share = np.zeros(len(heights), np.float32)
    boxes = np.full((count, 2, 2), np.nan)
    is_steepened: Flags = np.zeros(count, bool)
    if has_ground.any():
        spacing = _spacings(contacts, bed_of_contact, ground, count)
        holds = find_holds(contacts, beds, ground)
        rims, is_steepened = find_rims(beds, spacing, _shoulders(holds, beds), ground.geometry)
        rims = rims.take(np.flatnonzero(has_ground[rims.bed]))
        is_near = np.zeros(len(heights), bool)
        is_near[points_in(ground.vertices, *rims.boxes())] = True
        is_near[contacts.sources] = True
        near = np.flatnonzero(is_near)
        typical = float(np.median(spacing[has_ground]))
        holds = Holds._make(
            each[holds.distance <= (beds.margin + beds.reach)[holds.bed] + WELD] for each in holds
        )
        is_near[holds.vertex[(beds.cuts & beds.fills)[holds.bed]]] = False
        moved, banked = _banks(np.flatnonzero(is_near), rims, beds, ground, typical)
        heights[moved] = banked.z
        owner[moved] = rims.bed[banked.rim]
        share[moved] = _bank_shares(ground.vertices.take(moved, 0), banked, rims)
        _lay_against_beds(heights, contacts, holds, beds, ground, near)
        is_unowned = owner[contacts.sources] < 0
        owner[contacts.sources[is_unowned]] = bed_of_contact[np.nonzero(is_unowned)[0]]
        # Where beds share a cell, the ground goes with the lowest, and counts for that one.
        falling = np.lexsort((-holds.distance, -holds.z))
        owner[holds.vertex[falling]] = holds.bed[falling]
        share[holds.vertex[abs(holds.z - heights[holds.vertex]) < NEAR_THE_GROUND]] = 1
        low, high = rims.boxes()
        for axis in range(2):
            boxes[:, 0, axis] = smallest_by(rims.bed, low[:, axis], count)
            boxes[:, 1, axis] = largest_by(rims.bed, high[:, axis], count)

    gaps = contacts.points[:, 2] - contacts.ground.of(heights)
    rise = heights - natural
    rise[abs(rise) < WELD / 10] = 0
    return Graded(
        rise,
        (owner >= 0) | (rise != 0),
        share,
        volumes(ground, rise, owner, count),
        boxes,
        has_ground,
        largest_by(bed_of_contact, gaps, count, 0.0),
        largest_by(bed_of_contact, -gaps, count, 0.0),
        is_steepened,
    )


def _spacings(contacts: Contacts, bed: Ints, ground: MovableGround, count: int) -> Floats:
    """The size of the ground's cells under each bed: a geometric mean of their edges."""
    rows = np.flatnonzero(contacts.sources[:, 0] != contacts.sources[:, 1])
    first, second = ground.vertices[contacts.sources[rows, :2].T]
    logs = np.bincount(bed[rows], np.log(length(first - second) + WELD), count)
    return np.exp(logs / np.maximum(np.bincount(bed[rows], minlength=count), 1))


def _shoulders(holds: Holds, beds: Beds) -> Floats:
    """Cells under a bed's edge stick out, so its banks start that far out, in a smooth line."""
    count = len(beds.cuts)
    outside = holds.distance > WELD
    bed = holds.bed[outside]
    distance = holds.distance[outside]
    mean = np.bincount(bed, distance, count) / np.maximum(np.bincount(bed, minlength=count), 1)
    needed = np.minimum(largest_by(bed, distance, count, 0.0), _WIDEST_SHOULDER * mean)
    return np.clip(needed, beds.margin, beds.margin + beds.reach / 2)


def _banks(
    free: Ints, rims: Rims, beds: Beds, ground: MovableGround, spacing: float
) -> tuple[Ints, Banked]:
    """Those of the `free` vertices that a bank moves, and where to."""
    if not len(free):
        return free, Banked(np.empty(0), free)
    points = ground.vertices.take(free, 0)
    banked = bank(points, rims, beds, spacing)
    moved = np.flatnonzero(banked.rim >= 0)
    if ground.geometry.layered:
        from_rim = np.column_stack([points[moved, :2], rims.start[banked.rim[moved], 2]])
        moved = moved[abs(ground_under(ground.geometry, from_rim).z - points[moved, 2]) < HEADROOM]
    return free[moved], rows_of(banked, moved)


def _bank_shares(points: Floats, banked: Banked, rims: Rims) -> Floats:
    """How much of its bank lies beyond each point (n, 3) of the natural ground."""
    step = rims.step.take(banked.rim, 0)
    offset = points - rims.start.take(banked.rim, 0)
    along = np.clip(dot(offset, step) / (dot(step, step) + TINY), 0, 1)
    run = np.maximum(length(offset - along[:, None] * step) - rims.shoulder[banked.rim], 0)
    run_left = abs(banked.z - points[:, 2]) / rims.slope[banked.rim]
    return run_left / (run + run_left + TINY)


def _lay_against_beds(
    heights: Floats, contacts: Contacts, holds: Holds, beds: Beds, ground: MovableGround, near: Ints
) -> None:
    """Works on places, which are the vertices of the contacts with their twins counted once."""
    used = np.flatnonzero(np.bincount(contacts.sources.ravel()))
    twin, match = ground.twins(used, near)
    first_twin = np.full(len(heights), len(heights))
    np.minimum.at(first_twin, twin, match)
    place = np.searchsorted(used, first_twin[twin])
    place_of = np.zeros(len(heights), np.intp)
    place_of[twin] = place

    held = place_of[holds.vertex]
    fills = beds.fills[holds.bed]
    cuts = beds.cuts[holds.bed]
    floor = largest_by(held[fills], holds.z[fills], len(used))
    ceiling = smallest_by(held[cuts], holds.z[cuts], len(used))
    wanted = np.minimum(np.maximum(heights[used], floor), ceiling)

    # Natural ground may come through a bed that is only filled to, but the fill itself may not.
    mixes = Blend(place_of[contacts.sources], contacts.weights)
    may_cut = beds.cuts[beds.owner[contacts.triangle]]
    standing = np.where(np.isfinite(floor), np.maximum(wanted - floor, 0), 0)
    limits = contacts.points[:, 2] + np.where(may_cut, 0, mixes.of(standing))
    lowest = np.minimum(heights[used], wanted)
    lowest[mixes.sources[may_cut]] = -np.inf
    fitted = np.maximum(kept_under(wanted, mixes, limits), lowest)
    # As a rise, so that twins which differed by rounding go on doing so.
    natural = ground.vertices[:, 2]
    heights[twin] = natural[twin] + (fitted - natural[used])[place]
    if ground.geometry.layered:
        _close_seams(heights, contacts.take(may_cut), ground, near)


def _close_seams(heights: Floats, contacts: Contacts, ground: MovableGround, near: Ints) -> None:
    """A vertex in the middle of another tile's edge has to stay on it."""
    hanging, masters = ground.hanging(near)
    natural = ground.vertices[:, 2]
    for _ in range(_SEAM_ROUNDS if len(hanging) else 0):
        heights[hanging] = natural[hanging] + masters.of(heights - natural)
        excess = contacts.ground.of(heights) - contacts.points[:, 2]
        over = np.flatnonzero(excess > WELD)
        drop = largest_by(contacts.sources[over].ravel(), excess[over].repeat(3), len(heights), 0.0)
        np.maximum.at(drop, masters.sources, drop[hanging, None] * (masters.weights > WELD))
        twin, match = ground.twins(np.flatnonzero(drop), near)
        np.maximum.at(drop, twin, drop[match])
        drop[hanging] = masters.of(drop)
        heights -= drop


def balancing_rises(
    beds: Sequence[Bed], chosen: Sequence[int], ground: MovableGround
) -> Steps[Floats]:
    """How far each chosen pad must rise for its cut to equal its fill, banks and all.

    It starts from the natural ground, so the answer is the same height wherever the pad is now.
    """
    rises = np.zeros(len(beds))
    trial = list(beds)
    for row in chosen:
        points = beds[row].sheet.vertices
        depths = ground_under(ground.geometry, points).z - points[:, 2]
        rises[row] = 0 if np.isnan(depths).all() else np.nanmean(depths)
    for number in range(_BALANCING_ROUNDS):
        yield number / _BALANCING_ROUNDS
        for row in chosen:
            sheet, grading = beds[row]
            trial[row] = Bed(sheet.raised(rises[row]), grading._replace(mode="both"))
        moved = grade(trial, ground).volumes
        # Newton's method: a pad that rises adds its rise in volume over all the area it moves.
        steps = ((moved.cut - moved.fill) / np.maximum(moved.area, WELD))[list(chosen)]
        if abs(steps).max() < _BALANCED:
            break
        rises[list(chosen)] += steps
    return rises[list(chosen)]
