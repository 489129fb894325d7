"""Props under Auto or Settle, or on walls, keep on the engine's ground what holds them in Blender.

1. Each is pinned as it is in Blender: planted, at a height, or carried by another.
2. A loose one would settle again, but an export turns nothing. It rests as deep as it does now.
3. The level is dressed on the engine's ground, and what is carried goes along with its holder.
"""

import numpy as np

from ....core.holding.dressing import dress, with_pins
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.rows import rows_of
from ....core.seating.props import Props
from ....core.seating.settings import (
    AUTO,
    AUTO_CONTACT,
    DOWNWARD,
    FIXED,
    LOOSE,
    NOT_PINNED,
    OPTIONS,
    REST,
    SETTLE,
    Rules,
)
from ....core.seating.solver import solve
from ....core.steps import Steps, stage
from ....core.surfaces.geometry import Geometry
from ....core.tolerances import DEFAULT_TOLERANCE
from ...read.props.prop_set import PropSet


def keeps_relations(rules: Rules) -> Flags:
    is_held = np.isin(rules["contact"], (AUTO_CONTACT, SETTLE)) | (rules["direction"] != DOWNWARD)
    return is_held & (rules["contact"] != FIXED)


def related_lifts(found: PropSet, ground: Geometry, free: Ints) -> Steps[Floats]:
    """For every row: 0 unless it is `free`, and NaN if it then has no ground."""
    props = found.props._replace(rule=found.props.rule.copy())
    is_free = np.zeros(len(props.shape), bool)
    is_free[free] = True
    is_related = is_free & keeps_relations(props.rule)
    is_free &= ~is_related | (props.shape >= 0)  # nothing tells what holds a thing with no shape
    is_related &= is_free
    props.rule["align"] = 0
    for field, value in (("contact", AUTO_CONTACT), ("direction", DOWNWARD), ("stack", True)):
        props.rule[field][is_related] = value

    tolerance = DEFAULT_TOLERANCE * found.metre
    pinning = with_pins(found.site(), found.shapes, props, is_free, tolerance)
    props = yield from stage(pinning, 0, 0.5)
    has_no_ground = is_related & (props.rule["pin_hold"] == NOT_PINNED)
    _rest_as_deep(found, props, np.flatnonzero(is_related & (props.rule["pin_hold"] == LOOSE)))

    dressing = dress(found.site(ground), found.shapes, props, is_free & ~has_no_ground, tolerance)
    dressed = yield from stage(dressing, 0.5, 1)
    return np.where(has_no_ground, np.nan, dressed.seats.shift[:, 2])


def _rest_as_deep(found: PropSet, props: Props, rows: Ints) -> None:
    """Gives the rows the rule of resting on the ground, at the offset that they have in Blender."""
    for field, value in (("contact", REST), ("pin_hold", NOT_PINNED), ("stack", 0), ("offset", 0)):
        props.rule[field][rows] = value
    if len(rows):
        seats = solve(found.site(), found.shapes, rows_of(props, rows))
        props.rule["offset"][rows] = -np.nan_to_num(seats.shift[:, 2])


def off_the_table(found: PropSet, rows: Ints, layer: str, tolerance: float) -> Ints:
    """Those of the rows whose own floor is not the table's `layer` of the terrain."""
    if not found.terrain.geometry.layered:
        return rows[:0]
    rows = rows[found.props.shape[rows] >= 0]
    props = rows_of(found.props, rows)
    for field, value in (("contact", REST), ("direction", DOWNWARD), ("align", 0), ("layer", AUTO)):
        props.rule[field] = value
    to_own_floor = solve(found.site(), found.shapes, props).shift[:, 2]
    props.rule["layer"] = OPTIONS["layer"].values.index(layer)
    to_table = solve(found.site(), found.shapes, props).shift[:, 2]
    return rows[abs(to_table - to_own_floor) > tolerance]
