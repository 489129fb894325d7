"""How each thing relates to the ground, in a form that still means something on other ground.

Only the tie to the ground is kept, in the pin columns of each rule. Props do not move against each
other when the ground changes, so what carries what is found again by looking.
"""

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_argmax
from ..numeric.rows import rows_of
from ..seating.settings import (
    CARRIED,
    KEEPS_HEIGHT,
    KEEPS_LEVEL,
    LOOSE,
    NOT_PINNED,
    PLANTED,
    Rules,
)
from .landscape import Landscape
from .level import FOOTING_LINES, Level
from .neighbours import Hold
from .survey import Survey

_SAME_RELIEF = 0.005  # metres
_SPAN_DEPTH = 0.5  # metres: the ground under the middle of a bridge is this far below its ends
_SPAN_LENGTH = 2  # and it is this many times as long as it is tall


def pinned_rules(level: Level, landscape: Landscape, found: Survey, rows: Ints) -> Rules:
    """The rules of the rows, with their pins. One with no tie to the ground gets none."""
    forms = level.forms
    hold, holder = found.hold[rows], found.holder[rows]
    ground, storey = _ground_under(level, landscape, rows, None)
    stands = np.isin(hold, (Hold.STANDS, Hold.SUNK)) & found.is_held[rows]
    is_planted = forms.is_planted[rows]
    kind = np.full(len(rows), KEEPS_HEIGHT)
    kind[stands & is_planted] = PLANTED
    kind[(hold == Hold.STANDS) & stands & ~is_planted & ~forms.is_flat[rows]] = LOOSE
    kind[np.isnan(ground).all(1)] = NOT_PINNED
    stays = np.isin(hold, (Hold.GROUND, Hold.WATER, Hold.SKY, Hold.FIXED, Hold.OUTLYING))
    is_long = forms.width[rows] > _SPAN_LENGTH * forms.height[rows]
    # Both of its diagonals' ends, or both ends of either of its sides, are on higher ground.
    ends = np.minimum(ground[:, [1, 2]], ground[:, [4, 3]]).max(1)
    stays |= stands & is_long & (ends - ground[:, 0] > _SPAN_DEPTH)
    # What is set into the side of the ground may have none under it.
    stays |= found.is_held[rows] & np.isnan(ground).all(1) & landscape.is_ground[holder]
    kind[stays] = KEEPS_LEVEL
    kind[(holder >= 0) & ~landscape.is_ground[holder] & ~stays] = CARRIED

    rules = level.props.rule[rows]
    reference, relief = _references(level, landscape, kind, ground)
    metre = level.site.metre
    rules["pin_hold"] = kind
    rules["pin_storey"] = storey
    rules["pin_height"] = np.nan_to_num(level.props.origin[rows, 2] - reference * metre)
    rules["pin_relief"] = np.nan_to_num(relief) * metre
    return rules


def pinned_lifts(level: Level, landscape: Landscape, rows: Ints) -> tuple[Floats, Flags]:
    """How far up each must go to keep its pin, or NaN; and which must then settle again."""
    rules = level.props.rule[rows]
    kind = rules["pin_hold"]
    ground, _ = _ground_under(level, landscape, rows, rules["pin_storey"].astype(np.intp))
    reference, relief = _references(level, landscape, kind, ground)
    metre = level.site.metre
    lift = reference * metre + rules["pin_height"] - level.props.origin[rows, 2]
    is_reshaped = abs(relief - rules["pin_relief"] / metre) > _SAME_RELIEF
    lift[(kind == KEEPS_LEVEL) & (is_reshaped | ~(abs(lift) > 2 * _SAME_RELIEF * metre))] = 0
    return lift, (kind == LOOSE) & is_reshaped


def _references(
    level: Level, landscape: Landscape, kind: Ints, ground: Floats
) -> tuple[Floats, Floats]:
    """The height that each pin is measured from, and the relief of the ground there."""
    lowest, highest = np.fmin.reduce(ground, 1), np.fmax.reduce(ground, 1)
    found = (~np.isnan(ground)).sum(1)
    mean = np.where(found > 0, np.nansum(ground, 1) / found.clip(1), np.nan)
    reference = np.where(kind == PLANTED, lowest, mean)
    relief = highest - lowest

    bottom, top = level.site.geometry.bounds[:, 2] / level.site.metre
    if np.isnan(top) and landscape.is_ground.any():
        bottom = level.bottom[landscape.is_ground].min()
        top = level.high[landscape.is_ground, 2].max()
    reference[kind == KEEPS_LEVEL] = top
    relief[kind == KEEPS_LEVEL] = top - bottom
    return reference, relief


def _ground_under(
    level: Level, landscape: Landscape, rows: Ints, storey: Ints | None
) -> tuple[Floats, Ints]:
    """The heights (n, lines) of each one's floor, or NaN; and which storey that is, from the top.

    Storeys are counted on the first line that meets any ground. With no `storey` given, it is the
    one that is nearest to the thing's bottom. On the other lines, the floor is the nearest to that.
    """
    places = level.footing_places(level.props, rows, FOOTING_LINES).reshape(-1, 2)
    owner = rows.repeat(len(FOOTING_LINES))
    layers = level.layers(level.props, places, np.flatnonzero(landscape.is_ground), owner)
    has_top = np.bincount(layers.line[layers.upward > 0], minlength=len(places)) > 0
    layers = rows_of(layers, (layers.upward > 0) | ~has_top[layers.line])
    layers = rows_of(layers, np.lexsort((-layers.z, layers.line)))
    prop = layers.line // len(FOOTING_LINES)

    first_of_prop = np.searchsorted(prop, prop)
    is_new = np.diff(layers.z, prepend=np.inf) < -limits.CONTACT
    is_new[first_of_prop] = True
    counted = np.flatnonzero((layers.line == layers.line[first_of_prop]) & is_new)
    whose = prop[counted]
    number = np.arange(len(counted)) - np.searchsorted(whose, whose)
    if storey is None:
        z = layers.z[counted]
        is_overhead = z > level.high[rows[whose], 2] + limits.SUNK_DEPTH
        distance = abs(z - level.bottom[rows[whose]]) * (1 + is_overhead)
    else:
        distance = abs(number - storey[whose]).astype(float)
    best = group_argmax(whose, -distance)
    floor = np.full(len(rows), np.nan)
    floor[whose[best]] = layers.z[counted[best]]
    storey = np.zeros(len(rows), np.intp)
    storey[whose[best]] = number[best]

    nearest = layers.nearest(np.ones(len(prop), bool), abs(layers.z - floor[prop]), len(places))
    return layers.heights(nearest).reshape(len(rows), len(FOOTING_LINES)), storey
