"""Which things are the ground, the water and the sky, and which are buried in that ground.

All of it is told from vertical lines through each thing, and from what else those lines meet.
"""

from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply
from ..numeric.rows import rows_of
from ..proximity.queries import contacts, overlapping_boxes, vertical_hits
from ..seating.settings import AUTO_CONTACT
from ..seating.shape.sky import are_skies
from .level import FOOTING_LINES, Layers, Level

# Across a thing's box. The odd numbers keep the lines off the seams of a kit's grid.
_TICKS = np.array([-0.67, 0.013, 0.71])
_SPREAD = np.stack(np.meshgrid(_TICKS, _TICKS + 0.021), 2).reshape(-1, 2)
_FINE_TICKS = np.linspace(-0.97, 0.99, 12)
_FINE_SPREAD = np.stack(np.meshgrid(_FINE_TICKS, _FINE_TICKS), 2).reshape(-1, 2)
_WIDER = 1.02
_FAR_WIDER = 4
_RIPPLE_SHARE = 0.002  # of its width
_LEAST_POND = 1.0  # metres
_BED_SHARE = 0.05  # of the place that a sheet shares with its bed
_LOW_SHARE = 0.25  # of its width: the height of a floor or a stretch of land
_THINGS_OVER_GROUND = 3
_THROUGH_HANDICAP = 3  # the ground above must be this many times nearer than a floor below


class Landscape(NamedTuple):
    """One flag for each row of a level."""

    is_ground: Flags
    is_water: Flags
    is_sky: Flags
    is_outlying: Flags  # nothing is under it, and yet it is no ground

    @property
    def is_backdrop(self) -> Flags:
        """The ground, the water and the sky: all that is no prop."""
        return self.is_ground | self.is_water | self.is_sky


def landscape_of(level: Level) -> Landscape:
    """Without Auto, the terrain alone is ground."""
    is_sky = are_skies(level.shapes, level.props, level.site.metre) & ~level.is_terrain
    if not (level.props.rule["contact"] == AUTO_CONTACT).any():
        nothing = np.zeros(level.count, bool)
        return Landscape(level.is_terrain, nothing, is_sky, nothing)
    is_solid = level.has_shape & ~is_sky
    is_water = _are_water(level, is_solid)
    is_solid &= ~is_water
    is_rootless, carried = _are_rootless(level, is_solid)
    if level.site.is_named:
        return Landscape(level.is_terrain, is_water, is_sky, is_rootless & ~level.is_terrain)
    forms = level.forms
    is_vast = (forms.depth > limits.VAST_WIDTH) & (forms.height < 2 * _LOW_SHARE * forms.width)
    is_ground = is_rootless & ((carried > 0) | (forms.width > limits.LARGE_WIDTH) | ~level.free)
    is_ground |= is_solid & is_vast & (carried >= _THINGS_OVER_GROUND)
    is_ground |= level.is_terrain
    return Landscape(is_ground, is_water, is_sky, is_rootless & ~is_ground)


def _places_across(level: Level, rows: Ints, pattern: Floats) -> Floats:
    """(n * k, 2): a `pattern` (k, 2) across each one's own box, so that it turns with that."""
    shape = level.props.shape[rows]
    low, high = level.shapes.low[shape], level.shapes.high[shape]
    bodies = level.solids.bodies(level.props, rows)
    centre = apply(bodies.linear, (low + high) / 2) + bodies.origin
    halves = bodies.linear[:, :2] * (high - low)[:, None] / 2
    steepness = abs(bodies.linear[:, 2]) / np.linalg.norm(bodies.linear, axis=1).clip(1e-300)
    level_axes = np.sort(np.argsort(steepness.round(3), axis=1, kind="stable")[:, :2], axis=1)
    sides = np.take_along_axis(halves, level_axes[:, None], 2)
    return (centre[:, None, :2] + pattern @ sides.transpose(0, 2, 1)).reshape(-1, 2)


def _are_water(level: Level, is_solid: Flags) -> Flags:
    """A level sheet that has a bed well below it, and meets that bed or another shore."""
    forms = level.forms
    is_sheet = is_solid & forms.is_flat & (forms.depth > _LEAST_POND) & ~level.is_terrain
    is_sheet &= forms.height < _RIPPLE_SHARE * forms.depth
    sheets, lands = np.flatnonzero(is_sheet), np.flatnonzero(is_solid)
    low = level.low[sheets] - (0, 0, np.inf)
    sheet, land = overlapping_boxes(low, level.high[sheets], level.low[lands], level.high[lands])
    sheet, land = sheets[sheet], lands[land]
    is_wide = forms.depth[land] > np.minimum(limits.LANDSCAPE_WIDTH, forms.depth[sheet])
    is_deep = level.bottom[land] < level.bottom[sheet] - limits.WATER_DEPTH
    sheet, land = (each[(is_wide | level.is_terrain[land]) & is_deep] for each in (sheet, land))
    is_water = np.zeros(level.count, bool)
    if not len(sheet):
        return is_water

    is_bed = _are_beds(level, sheet, land)
    own, other = (level.solids.bodies(level.props, each) for each in (sheet, land))
    found = contacts(level.solids.meshes, own, other, limits.CONTACT)
    is_shore = found.crosses & (found.normal[:, 2] > limits.WALL_UPWARD)
    is_water[sheet[found.pair[is_bed[found.pair] | is_shore]]] = True
    is_water &= np.bincount(sheet[is_bed], minlength=level.count) > 0
    return is_water & ~_are_lawns(level, is_water, is_solid)


def _are_lawns(level: Level, is_sheet: Flags, is_solid: Flags) -> Flags:
    """Several plants or buildings have their feet at the height of the sheet alone."""
    sheets = np.flatnonzero(is_sheet)
    is_at_height = abs(level.bottom[:, None] - level.bottom[sheets]) < limits.WATER_DEPTH
    rows = np.flatnonzero(is_solid & level.forms.is_planted & ~is_sheet & is_at_height.any(1))
    places = level.footing_middles(rows)
    floors = np.flatnonzero(is_solid & ~level.forms.is_tuft)
    layers = level.layers(level.props, places, floors, rows)
    layers = rows_of(layers, abs(layers.z - level.bottom[rows[layers.line]]) < limits.WATER_DEPTH)
    on_sheet = is_sheet[layers.row] & ~np.isin(layers.line, layers.line[~is_sheet[layers.row]])
    return np.bincount(layers.row[on_sheet], minlength=level.count) >= _THINGS_OVER_GROUND


def _are_beds(level: Level, sheet: Ints, land: Ints) -> Flags:
    """For pairs: over a good part of the smaller, the top of the land is well below the sheet."""
    smaller = np.where(level.forms.width[sheet] < level.forms.width[land], sheet, land)
    pair = np.arange(len(sheet)).repeat(len(_FINE_SPREAD))
    places = _places_across(level, smaller, _FINE_SPREAD)
    top = np.full((2, len(pair)), -np.inf)
    for side, rows in enumerate((sheet, land)):
        hits = vertical_hits(
            level.solids.meshes, places, level.solids.bodies(level.props, rows[pair])
        )
        np.maximum.at(top[side], hits.line, hits.z)
    is_over_bed = np.isfinite(top[1]) & (top[1] < top[0] - limits.WATER_DEPTH)
    return np.bincount(pair, is_over_bed) > _BED_SHARE * len(_FINE_SPREAD)


def _are_rootless(level: Level, is_solid: Flags) -> tuple[Flags, Ints]:
    """Which have nothing wider under or around them, and how many things are over each."""
    rows = np.flatnonzero(is_solid & ~level.is_terrain)
    among = np.flatnonzero(is_solid & ~level.forms.is_tuft)
    width = np.where(level.is_terrain, np.inf, level.forms.width)
    # Most things are told by one line through their middle.
    layers = level.layers(level.props, _places_across(level, rows, _SPREAD[4:5]), among, rows)
    owner = rows[layers.line]
    carried = np.bincount(
        np.unique(layers.row + level.count * owner) % level.count, None, len(width)
    )
    is_far_wider = width[layers.row] > _FAR_WIDER * width[owner]
    rows = np.setdiff1d(rows, owner[is_far_wider & _is_beneath_or_around(level, layers, owner)])

    line_owner = rows.repeat(len(_SPREAD))
    layers = level.layers(level.props, _places_across(level, rows, _SPREAD), among, line_owner)
    owner = line_owner[layers.line]

    def mostly_meet(counts: Flags) -> Flags:
        lines = np.unique(layers.line[counts])
        return np.bincount(line_owner[lines], minlength=level.count) > len(_SPREAD) / 2

    is_wider = width[layers.row] > _WIDER * width[owner]
    is_rootless = np.zeros(level.count, bool)
    is_rootless[rows] = True
    is_rootless &= ~mostly_meet(is_wider & _is_beneath_or_around(level, layers, owner))
    # A house or a rug may be wider than the tiles under it. So may a ceiling, but that is far up.
    is_low = level.forms.height < _LOW_SHARE * level.forms.width
    is_paving = is_rootless[layers.row] & is_low[layers.row]
    is_paving &= ~is_low[owner] | (level.bottom[owner] - layers.z < limits.LARGE_HEIGHT)
    is_rootless &= ~mostly_meet(
        is_paving & (level.bottom[layers.row] < level.bottom[owner] - limits.CONTACT)
    )
    return is_rootless, carried


def _is_beneath_or_around(level: Level, layers: Layers, owner: Ints) -> Flags:
    """For each layer: it is below its line's `owner`, or it is land that the owner is inside."""
    is_below = layers.z <= level.high[owner, 2]
    key = layers.line * level.count + layers.row
    above = np.flatnonzero(~is_below)
    above = above[np.lexsort((layers.upward[above], layers.z[above]))]
    lowest = above[np.unique(key[above], return_index=True)[1]]
    has_underside = np.isin(key, key[lowest[layers.upward[lowest] < 0]])
    return is_below | ~has_underside


def burials(level: Level, landscape: Landscape, rows: Ints) -> Floats:
    """How far the bottom of each is under the ground, if it is buried; else NaN.

    That is when nearly all of it is under even the lowest ground over its footing, or an origin in
    its lower part is well under that. But a pile may be driven in to any depth.
    """
    is_ground, is_sky = landscape.is_ground, landscape.is_sky
    places = level.footing_places(level.props, rows, FOOTING_LINES).reshape(-1, 2)
    line_owner = rows.repeat(len(FOOTING_LINES))
    is_land = is_ground | (level.forms.depth > limits.VAST_WIDTH) & ~level.forms.is_flat
    layers = level.layers(level.props, places, np.flatnonzero(is_land & ~is_sky), line_owner)
    # Ground with no face that looks up has had its normals flipped.
    looks_up = (layers.upward > 0) | ~(layers.upward > 0).any()
    rise = layers.z - level.bottom[line_owner[layers.line]]
    above = layers.nearest(rise > limits.CONTACT, rise, len(places))
    floor = layers.nearest((rise <= limits.CONTACT) & looks_up, -rise, len(places))
    cover = layers.heights(above) - level.bottom[line_owner]
    drop = level.bottom[line_owner] - layers.heights(floor)
    # Over a floor, it is in the ground only if it has just gone through the one above.
    cover[~np.isnan(drop) & ~(_THROUGH_HANDICAP * cover < drop)] = 0
    # Under a roof, or set into a tunnel that runs below the ground, it is not buried.
    cover[~np.append(looks_up & is_ground[layers.row], True)[above]] = 0
    cover = cover.reshape(len(rows), len(FOOTING_LINES))
    depth = np.where(np.isnan(cover[:, 0]), 0, np.fmin.reduce(cover, 1))

    forms = rows_of(level.forms, rows)
    height = level.high[rows, 2] - level.bottom[rows]
    origin = level.props.origin[rows, 2] / level.site.metre - level.bottom[rows]
    is_ground_line = abs(origin) <= limits.GROUND_LINE_SHARE * height
    allowed = np.maximum(limits.BURIED_ORIGIN, limits.BURIED_ORIGIN_SHARE * forms.height)
    is_buried = is_ground_line & (depth - origin.clip(0) > allowed)
    is_buried[is_buried] = ~_are_piles(level, landscape, rows[is_buried])
    is_buried |= depth > np.maximum(limits.BURIED_SHARE * height, limits.DEFAULT_TOLERANCE)
    return np.where(is_buried, depth, np.nan)


def _are_piles(level: Level, landscape: Landscape, rows: Ints) -> Flags:
    """Something far wider lies on its top, as a deck does."""
    forms = level.forms
    is_natural = landscape.is_backdrop | forms.has_crown
    places = level.footing_middles(rows)
    layers = level.layers(level.props, places, np.flatnonzero(level.has_shape & ~is_natural), rows)
    owner = rows[layers.line]
    is_deck = forms.width[layers.row] > _FAR_WIDER * forms.width[owner]
    is_deck &= abs(layers.z - level.high[owner, 2]) < limits.FASTENING
    return np.isin(rows, owner[is_deck])
