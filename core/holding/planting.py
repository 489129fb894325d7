"""Large things, and slender ones that stand upright, are planted: they never turn.

In open ground they sink until no daylight shows, and at least to their ground line. On a prop or
a built floor they rest, and a small one steps aside from what is in its way.
"""

from typing import NamedTuple

import numpy as np

from .. import tolerances as limits
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_argmax
from ..numeric.rows import rows_of
from ..seating.poses import UP
from ..seating.props import Props
from ..seating.settings import AUTO, ORIGIN, SINK
from ..seating.stacking import Pile
from ..settling.obstacles import ALONG_THE_FLOOR, ANY_WAY_OUT, Obstacles, landings
from .level import FOOTING_LINES
from .workplace import Workplace

_PEBBLE_SHARE = 1 / 3  # of its size: a planted thing takes no notice of a smaller one
_CARRIER_SHARE = 0.7  # of a footing's width, for a prop to carry a planted thing
_LEVEL_FLOOR = 0.9998  # the Z of a normal: one degree
_GROOVE = 0.05  # metres: no deeper than this, a gap between boards is no daylight
_RIM = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])  # of a footing


class Floors(NamedTuple):
    """What is under the middle of each prop."""

    z: Floats  # NaN for open ground, and for nothing at all
    is_level: Flags


def plant(place: Workplace, pile: Pile, rows: Ints, props: Props) -> tuple[Floats, Flags]:
    """The shifts (n, 3) in metres, NaN with nothing under it; and which went into open ground."""
    obstacles = place.obstacles_around(pile, rows)
    bottom = (props.origin[:, 2] + pile.shapes.bottoms(props.shape, props.linear)) / place.metre
    has_ground_line = _have_ground_lines(place, rows, props, bottom)
    floors = _built_floors(place, pile, rows, props, bottom, obstacles, has_ground_line)
    shift = np.full((len(rows), 3), np.nan)
    some = np.flatnonzero(np.isnan(floors.z))
    shift[some] = (
        _sinking(place, rows[some], rows_of(props, some), has_ground_line[some])[:, None] * UP
    )
    is_in_ground = ~np.isnan(shift[:, 2])

    forms = rows_of(place.level.forms, rows)
    shift[~is_in_ground] = np.nan_to_num(floors.z - bottom)[~is_in_ground, None] * UP
    # Walls, trees and grass are meant to go into each other.
    is_done = is_in_ground | (floors.is_level & (forms.is_large | forms.has_crown | forms.is_tuft))
    for is_of_kind, ways in ((floors.is_level, ALONG_THE_FLOOR), (~floors.is_level, ANY_WAY_OUT)):
        some = np.flatnonzero(is_of_kind & ~is_done)
        bodies = place.bodies(rows[some], rows_of(props, some))
        bodies = bodies.shifted(shift[some] + limits.CLEARANCE * UP)
        step = landings(obstacles, bodies, _PEBBLE_SHARE * forms.size[some], ways).shift
        # With no way out that keeps it on its floor, it is better left where it was put.
        keeps_floor = step[:, 2] > -limits.DEFAULT_TOLERANCE
        step[floors.is_level[some] & ~keeps_floor] = 0
        shift[some] += step + limits.CLEARANCE * UP * step.any(1, keepdims=True)
    shift[~is_in_ground & (abs(shift).max(1) <= limits.CONTACT)] = 0
    return shift, is_in_ground


def _have_ground_lines(place: Workplace, rows: Ints, props: Props, bottom: Floats) -> Flags:
    """An origin just over a thing's lowest point is where the artist meant the ground to be."""
    forms = rows_of(place.level.forms, rows)
    height = props.origin[:, 2] / place.metre - bottom
    is_low = (height > limits.CONTACT) & (height < limits.GROUND_LINE_SHARE * forms.height)
    return is_low & (np.linalg.norm(forms.footing[:, 0, :2], axis=1) < forms.width / 2)


def _sinking(place: Workplace, rows: Ints, props: Props, has_ground_line: Flags) -> Floats:
    lift = place.lifts_onto_ground(props, SINK)
    some = np.flatnonzero(has_ground_line)
    by_origin = place.lifts_onto_ground(rows_of(props, some), ORIGIN)
    is_same_floor = abs(by_origin - lift[some]) < place.level.forms.height[rows[some]]
    lift[some] = np.where(is_same_floor, np.minimum(lift[some], by_origin), lift[some])

    # The solver takes a very steep bank for a brink. A trunk is still to reach down it.
    level = place.level
    some = np.flatnonzero(level.forms.has_crown[rows] & ~np.isnan(lift))
    footing = level.forms.footing[rows[some]]
    centre = footing[:, 0] + props.origin[some] / place.metre + lift[some, None] * UP
    rim = centre[:, None] + _RIM @ footing[:, 1:]
    x, y, z = rim.reshape(-1, 3).T * place.metre
    found = place.ground.geometry.crossings(x.copy(), y.copy())
    gap = np.full(len(z), -np.inf)
    nearest = group_argmax(found.point, -abs(z[found.point] - found.z))
    gap[found.point[nearest]] = (z[found.point] - found.z)[nearest] / place.metre
    daylight = gap.reshape(len(some), len(_RIM)).max(1)
    is_bank = daylight < 2 * np.linalg.norm(footing[:, 1:], axis=2).max(1)
    lift[some] -= np.where(is_bank & (daylight > limits.DEFAULT_TOLERANCE), daylight, 0)
    return lift


def _built_floors(
    place: Workplace,
    pile: Pile,
    rows: Ints,
    props: Props,
    bottom: Floats,
    obstacles: Obstacles,
    has_ground_line: Flags,
) -> Floors:
    """A prop, a slab, or level ground under a thing that has no ground line to sink to."""
    level, forms = place.level, place.level.forms
    footing = forms.footing[rows, :, :2]
    centre = footing[:, 0] + props.origin[:, :2] / place.metre
    places = (centre[:, None] + FOOTING_LINES @ footing[:, 1:]).reshape(-1, 2)
    layers = level.layers(pile.props, places, obstacles.rows, rows.repeat(len(FOOTING_LINES)))
    prop = layers.line // len(FOOTING_LINES)
    own = rows[prop]

    footing_width = 2 * np.linalg.norm(footing[:, 1:], axis=2).min(1)
    can_carry = forms.depth[layers.row] > _CARRIER_SHARE * footing_width[prop]
    can_carry &= forms.size[layers.row] > _PEBBLE_SHARE * forms.size[own]
    # A tree does not stand on a roof or a boulder.
    can_carry &= ~forms.is_large[own] | (layers.upward > limits.UPRIGHT)
    is_ground = place.landscape.is_ground[layers.row]
    is_in_reach = (layers.z < bottom[prop] + forms.height[own] / 2) & (layers.upward > 0)
    top = layers.nearest((is_ground | can_carry) & is_in_reach, -layers.z, len(places))
    z = layers.heights(top)

    under_top = z[layers.line] - layers.z
    is_underside = (layers.row == np.append(layers.row, -1)[top][layers.line]) & (layers.upward < 0)
    is_underside &= (under_top >= 0) & (under_top < limits.SLAB_THICKNESS)
    has_underside = np.bincount(layers.line[is_underside], minlength=len(places)) > 0

    # From here on, one row for each prop and one column for each line. The first is its middle.
    by_prop = len(rows), len(FOOTING_LINES)
    z, top, has_underside = z.reshape(by_prop), top.reshape(by_prop), has_underside.reshape(by_prop)
    is_level_face = np.append(layers.upward, 0)[top] > _LEVEL_FLOOR
    on_prop = ~np.append(is_ground, True)[top[:, 0]]
    highest = np.fmax.reduce(np.where(abs(z - z[:, :1]) > _GROOVE, np.nan, z), 1)
    # Boards and flagstones have level tops at one height, and grooves between.
    is_on_top = is_level_face & (z > highest[:, None] - limits.CONTACT)
    is_paved = (is_on_top.sum(1) > 1) & ~(z < highest[:, None] - _GROOVE).any(1)
    is_built = (has_underside[:, 0] & is_level_face[:, 0]) | (is_paved & ~has_ground_line)
    is_built = (is_built | on_prop) & (props.rule["layer"] == AUTO)
    height = np.where(is_paved, highest, z[:, 0])
    return Floors(np.where(is_built, height, np.nan), is_built & (is_paved | is_level_face[:, 0]))
