"""Check's measure: each prop where it is now, against what is under it.

It never asks the solver where a prop should go, so it can catch the solver's mistakes. It sounds
the ground along lines of its own, and puts two questions. How far is the prop from the floor under
its bulk? And if that leaves daylight, does a ledge hold it up? Only facts of geometry are shared:
what the layers are, which triangles are one sheet, and the exact gap between two meshes.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices
from ..numeric.ragged import group_argmax
from ..numeric.rows import put_rows, rows_of
from ..tolerances import BULK_SHARE, LEDGE_SHARE, STEP_SHARE, TOUCHING
from .contact.gaps import daylight_of, ground_slopes, lifts_of
from .floor.ends import END_COUNT, with_ends
from .floor.samples import (
    CENTRE,
    GAUGE,
    Anchors,
    FloorSamples,
    LineFloors,
    quantile_column,
    square_pattern,
)
from .poses import UP, facing, nearest_ends
from .props import Props, Site
from .settings import ORIGIN
from .shape.footings import Footings
from .shape.shapes import Shapes

# A little wider and finer than the solver looks, so that what is just enough for it is for us.
_BULK = square_pattern(7, 1.1 * BULK_SHARE)
_LINES = np.concatenate([_BULK, GAUGE])
_IN_BULK = np.arange(len(_LINES) + END_COUNT) < len(_LINES)
_ON_GAUGE = slice(len(_BULK), len(_BULK) + len(GAUGE))
_LENIENCY = 0.4  # of the share that the solver wants under a prop
_CLEARLY_MOST = 0.6  # of the bulk: with this much of it under a floor, a prop is buried
_STEEP_POSE = 0.01  # an end that faces up by less was never on top

Question = Callable[[Site, Footings, LineFloors], Ints]


class Measures(NamedTuple):
    """One row for each prop. The last two are NaN unless its rule sets a limit on them."""

    gap: Floats  # how far it is above its seat; negative if buried, and NaN with no ground
    slope: Floats  # of the ground under it, in radians
    daylight: Floats  # the widest gap under its base, beyond what its offset asks for


def measure(site: Site, shapes: Shapes, props: Props) -> Measures:
    found = Measures(*np.full((3, len(props.shape)), np.nan))
    if np.isnan(site.geometry.bounds).any():
        return found
    with np.errstate(all="ignore"):
        for batch in even_slices(len(props.shape), CHUNK // 2):
            rows = np.arange(batch.start, batch.stop)
            put_rows(found, rows, _measure_some(site, shapes, rows_of(props, batch)))
    return found


def _measure_some(site: Site, shapes: Shapes, props: Props) -> Measures:
    up = nearest_ends(props)
    gap = _gaps(site, shapes, props, up)
    _try_other_ends(site, shapes, props, up, gap)
    slope, daylight = np.full((2, len(up)), np.nan)
    on_ledge = partial(_anchors, _highest_ledge)
    rows = np.flatnonzero(np.isfinite(props.rule["max_slope"]))
    if len(rows):
        gradient = ground_slopes(site, shapes, rows_of(props, rows), up[rows], on_ledge)
        slope[rows] = np.arctan(np.hypot(*gradient.T))
    rows = np.flatnonzero(np.isfinite(props.rule["max_gap"]) & (props.shape >= 0))
    if len(rows):
        daylight[rows] = daylight_of(site, shapes, rows_of(props, rows), up[rows], on_ledge)
        daylight -= np.maximum(props.rule["offset"], 0)
    return Measures(gap, slope, daylight)


def _try_other_ends(site: Site, shapes: Shapes, props: Props, up: Ints, gap: Floats) -> None:
    """On a steep slope, Align leaves another end nearest to vertical. Mends `up` and `gap`."""
    is_off = ~(abs(gap) <= TOUCHING * site.metre)
    rows = np.flatnonzero(is_off & (props.rule["align"] > 0) & (props.rule["contact"] != ORIGIN))
    is_candidate = facing(rows_of(props, rows), UP) > _STEEP_POSE
    is_candidate[np.arange(len(rows)), up[rows]] = False
    owner, end = np.nonzero(is_candidate)
    rows = rows[owner]
    if not len(rows):
        return
    some = rows_of(props, rows)
    # Only an end that lies against the ground's plane at least as well as upright can be its base.
    gradient = ground_slopes(site, shapes, some, end, partial(_anchors, _highest_ledge))
    normal = np.column_stack([-np.nan_to_num(gradient), np.ones(len(rows))])
    fits = facing(some, normal)
    every = np.arange(len(rows))
    is_base = fits[every, end] >= facing(some, UP)[every, end]
    other_gap = _gaps(site, shapes, some, end)
    stands = is_base & (abs(other_gap) <= TOUCHING * site.metre)
    up[rows[stands]] = end[stands]
    gap[rows[stands]] = other_gap[stands]


def _gaps(site: Site, shapes: Shapes, props: Props, up: Ints) -> Floats:
    lift, plain = lifts_of(site, shapes, props, up, partial(_anchors, _floor_under_bulk))
    gap = -lift
    touching = TOUCHING * site.metre
    can_be_held = ~plain & (props.rule["contact"] != ORIGIN)
    for question in (_highest_ledge, _floor_at_base):
        rows = np.flatnonzero(can_be_held & ~(gap <= touching))
        if len(rows):
            choose = partial(_anchors, question)
            to_ledge = -lifts_of(site, shapes, rows_of(props, rows), up[rows], choose).lift
            is_nearer = ~np.isnan(to_ledge) & ~(abs(gap[rows]) <= abs(to_ledge))
            gap[rows[is_nearer]] = to_ledge[is_nearer]
    return gap


def _anchors(question: Question, site: Site, footings: Footings) -> Anchors:
    """Sounds the ground, and lets the `question` name a line for each prop."""
    by_origin = (footings.contact == ORIGIN).all()
    pattern = CENTRE if by_origin else with_ends(site, footings, _LINES)
    samples = FloorSamples(site, footings, pattern, _CLEARLY_MOST)
    floor = samples.by_line(_nearest_on_each_line(site, footings, samples))
    if by_origin:
        return samples.anchors(floor[:, 0], samples.wall_gradients(floor))
    wall_gradient = samples.wall_gradients(floor[:, _ON_GAUGE])
    is_gentle = samples.steepness(floor) <= wall_gradient[:, None]
    floor[~is_gentle & is_gentle.any(1, keepdims=True)] = -1
    lines = samples.lines(floor)
    line = _past_neighbours(site, footings, lines, question(site, footings, lines))
    return samples.anchors(floor[np.arange(len(line)), line], wall_gradient)


def _nearest_on_each_line(site: Site, footings: Footings, samples: FloorSamples) -> Ints:
    """The floor nearest to the base. A ceiling or a far storey is the last resort."""
    floors = samples.floors
    rise = samples.rise
    is_overhead = rise > np.where(
        floors.faces_up, footings.reach[samples.prop], TOUCHING * site.metre
    )
    distance = samples.remoteness
    distance[is_overhead] = distance.max(initial=0) + samples.height[is_overhead]
    # Between a top and its own underside, the base is in the thick of that floor.
    is_within = (floors.bottom < samples.base) & (samples.base < floors.z)
    has_floor_within = (np.diff(floors.point, append=-1) == 0) & (
        np.roll(floors.z, -1) >= floors.bottom
    )
    distance[is_within & ~has_floor_within] = 0
    return group_argmax(floors.point, -distance)


def _past_neighbours(site: Site, footings: Footings, lines: LineFloors, line: Ints) -> Ints:
    """A prop that clips one side does not bury another that has a ledge right under it."""
    touching = TOUCHING * site.metre
    clips = (~lines.is_broad & (lines.height > touching))[np.arange(len(line)), line]
    if not clips.any():
        return line
    holds = abs(_ledges(site, footings, lines)) <= touching
    return np.where(clips & holds.any(1), holds.argmax(1), line)


def _floor_under_bulk(site: Site, footings: Footings, lines: LineFloors) -> Ints:
    """The line of a floor that clearly most of the bulk has as high or higher."""
    has_bulk = ~np.isnan(lines.height[:, _IN_BULK]).all(1, keepdims=True)
    return quantile_column(np.where(_IN_BULK | ~has_bulk, lines.height, np.nan), 1 - _CLEARLY_MOST)


def _ledges(site: Site, footings: Footings, lines: LineFloors) -> Floats:
    """The heights of the lines whose floor is wide enough to hold the prop; NaN on the others."""
    count = len(lines.height)
    bulk = lines.height[np.arange(count), _floor_under_bulk(site, footings, lines)]
    highest = np.clip(-bulk, TOUCHING * site.metre, footings.reach)
    height = np.where(lines.height <= highest[:, None], lines.height, np.nan)
    as_high = (height[:, None, _IN_BULK] >= height[:, :, None]).sum(2) / _IN_BULK.sum()
    is_ledge = lines.on_terrain | (height <= TOUCHING * site.metre)
    is_wide = as_high >= _LENIENCY * np.where(is_ledge, LEDGE_SHARE, STEP_SHARE)
    ends = height[:, ~_IN_BULK].reshape(count, END_COUNT // 2, 2)
    is_wide[:, ~_IN_BULK] = (ends <= ends[..., ::-1]).reshape(count, END_COUNT)
    return np.where(is_wide, height, np.nan)


def _highest_ledge(site: Site, footings: Footings, lines: LineFloors) -> Ints:
    ledges = _ledges(site, footings, lines)
    highest = np.nan_to_num(ledges, nan=-np.inf).argmax(1)
    return np.where(np.isnan(ledges).all(1), _floor_under_bulk(site, footings, lines), highest)


def _floor_at_base(site: Site, footings: Footings, lines: LineFloors) -> Ints:
    """Of several ledges, as on stairs, the one that is most nearly level with the base."""
    return np.nan_to_num(abs(_ledges(site, footings, lines)), nan=np.inf).argmin(1)
