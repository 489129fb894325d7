"""Which pieces Auto seats as a run of fence, with their joints kept."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Ints
from ..seating.fences.joints import runs_of
from ..seating.settings import AUTO_CONTACT
from ..tolerances import DEFAULT_TOLERANCE, LOOSE_RUN_SHARE
from .landscape import Landscape
from .level import Level
from .neighbours import Hold
from .survey import Survey

_FLOOR_SHARE = 0.5  # of a piece's length: a prop that is this wide under it is a floor


class Fences(NamedTuple):
    """Both are of pieces that are to be placed."""

    is_piece: Flags  # it meets another end to end, so it stays upright
    is_joined: Flags


def fences_in(level: Level, landscape: Landscape, found: Survey, asked: Flags) -> Fences:
    """Among the `asked` rows. A run that is mostly in place keeps the pieces that are held.

    One that was laid out level over a hill has pieces that are held by chance, or hang between
    their neighbours. It is seated anew as a whole.
    """
    rules = level.props.rule
    is_on_a_prop = found.is_held & (found.holder >= 0) & ~landscape.is_ground[found.holder]
    is_placeable = ~np.isin(found.hold, (Hold.GROUND, Hold.WATER, Hold.SKY, Hold.OUTLYING))
    may_join = asked & is_placeable & ((rules["contact"] == AUTO_CONTACT) | rules["joined"])
    is_loose = may_join & ~found.is_held
    nothing = np.zeros(level.count, bool)
    if not is_loose.any():
        return Fences(nothing, nothing)

    run = runs_of(level.shapes, level.props, may_join, must_be_thin=~rules["joined"])
    is_piece = run >= 0
    if not (is_piece & is_loose).any():
        return Fences(nothing, nothing)
    is_fastened_to_run = is_piece & (run[found.holder] == run)
    is_free = is_piece & (is_fastened_to_run | ~is_on_a_prop)
    rows = np.flatnonzero(is_free)
    is_over_a_prop, hovers = _what_is_under(level, landscape, rows)
    is_free[rows] = ~is_over_a_prop
    is_astray = is_loose.copy()
    is_astray[rows] |= hovers

    def count_in_its_run(chosen: Flags) -> Ints:
        return np.bincount(run[is_free & chosen], minlength=level.count)[run]

    astray = count_in_its_run(is_astray)
    is_much_astray = (astray > 1) & (astray >= LOOSE_RUN_SHARE * count_in_its_run(is_free))
    goes_whole = is_much_astray & (count_in_its_run(is_loose) > 0)
    is_joined = runs_of(level.shapes, level.props, is_free & (is_loose | goes_whole)) >= 0
    return Fences(is_joined | (is_piece & is_loose), is_joined)


def _what_is_under(level: Level, landscape: Landscape, rows: Ints) -> tuple[Flags, Flags]:
    """Whether a prop is a floor under each piece's middle, and whether the ground is far below.

    Runs are seated on the ground alone, so a railing over a deck is planted by itself.
    """
    forms = level.forms
    is_scenery = landscape.is_water | landscape.is_sky | forms.has_crown
    others = np.flatnonzero(level.has_shape & (landscape.is_ground | ~is_scenery))
    middles = (level.low[rows] + level.high[rows]) / 2
    layers = level.layers(level.props, middles[:, :2], others, rows)
    piece = rows[layers.line]
    is_ground = landscape.is_ground[layers.row]
    is_wide = forms.depth[layers.row] > _FLOOR_SHARE * forms.width[piece]
    is_floor = ~is_ground & is_wide & (layers.upward > 0) & (layers.z < middles[layers.line, 2])
    is_close = is_ground & (layers.z > level.bottom[piece] - DEFAULT_TOLERANCE)
    every = np.arange(len(rows))
    return np.isin(every, layers.line[is_floor]), ~np.isin(every, layers.line[is_close])
