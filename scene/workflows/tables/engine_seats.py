"""How far props must rise or fall to stand on the engine's ground as they do in Blender.

They never turn, so that their rotations and scales stay those of any other export.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.rows import rows_of
from ....core.seating.measure import measure
from ....core.seating.props import Props
from ....core.seating.seater import seat_all
from ....core.seating.settings import FIXED, OPTIONS
from ....core.seating.supports import measure_all
from ....core.steps import Steps, stage
from ....core.surfaces.geometry import BOTTOM, TOP, Geometry
from ...read.props.prop_set import PropSet, Task, read_props
from ...read.props.rows import PartRows
from .engine_relations import keeps_relations, relations_of

_MOST_BURIED_TRIED = 64  # they are only named in a warning


class EngineSeats(NamedTuple):
    found: PropSet
    lifts: Floats  # for every row; NaN where the engine has no ground
    aloft: Ints  # rows that stay on a layer of the terrain which the table leaves out
    shaped: Ints  # rows that stay: what is draped or graded to, and the parts of a joined mesh
    unseated: Ints  # rows that are known to be off their seats in Blender


def seat_on_engine(
    task: Task, staying: set[Object], ground: Geometry, layer: str, tolerance: float
) -> Steps[EngineSeats]:
    """`layer` is the one that the table holds."""
    yield 0.0
    with read_props(task) as found:
        shaped = np.intersect1d(found.usable, np.flatnonzero(_are_shaped(found, staying)))
    rules = found.props.rule
    free = np.setdiff1d(found.usable, np.union1d(shaped, np.flatnonzero(rules["contact"] == FIXED)))
    related = free[keeps_relations(rules[free])]
    ruled = np.setdiff1d(free, related)
    yield 0.2
    lifts = _lifts(found, ground, found.props, ruled)
    yield 0.3
    layered = _over_layers(found, ruled, tolerance)
    doubtful = np.union1d(layered, _maybe_unseated(found, ground, lifts, ruled, tolerance))
    in_blender = _lifts(found, found.terrain.geometry, found.props, doubtful)
    yield 0.4
    floating = doubtful[~(in_blender[doubtful] >= -tolerance)]
    found, carried = _stacking_the_carried(task, found, floating, tolerance)
    in_blender[carried] = 0
    in_blender = np.pad(in_blender[: found.count], (0, len(found.props.shape) - found.count))
    start = raised(found.props, in_blender)
    aloft = _on_other_layers(found, start, layered, layer, tolerance)
    relations = yield from stage(relations_of(found, free, ground, layer, tolerance), 0.4, 1)
    moving = np.setdiff1d(ruled, np.union1d(aloft, relations.riders))
    if len(carried) or len(aloft) or len(related):
        ahead = np.nan_to_num(relations.applied_to(in_blender))
        lifts = ahead + _lifts(found, ground, raised(found.props, ahead), moving)
    unseated = np.flatnonzero(abs(in_blender) > tolerance)
    aloft = np.union1d(aloft, relations.aloft)
    return EngineSeats(found, relations.applied_to(lifts), aloft, shaped, unseated)


def raised(props: Props, lifts: Floats) -> Props:
    origin = props.origin.copy()
    origin[:, 2] += np.nan_to_num(lifts)
    return props._replace(origin=origin)


def _lifts(found: PropSet, ground: Geometry, props: Props, free: Ints) -> Floats:
    """For every row: 0 unless it is `free`, and NaN if it then has no ground."""
    if not len(free):
        return np.zeros(len(props.shape))
    unturning = props._replace(rule=props.rule.copy())
    unturning.rule["align"] = 0
    fixed = np.ones(len(props.shape), bool)
    fixed[free] = False
    return seat_all(found.site(ground), found.shapes, unturning, fixed).shift[:, 2]


def _are_shaped(found: PropSet, staying: set[Object]) -> Flags:
    flags = [[obj in staying for obj in found.objects.owners]]
    flags += [[isinstance(each, PartRows)] * len(each.names) for each in found.sources[1:]]
    return np.concatenate(flags).astype(bool)


def _over_layers(found: PropSet, rows: Ints, tolerance: float) -> Ints:
    terrain = found.terrain.geometry
    if not terrain.layered:
        return rows[:0]
    x, y, _ = found.props.origin[rows].T
    return rows[terrain.heights(x, y, TOP) - terrain.heights(x, y, BOTTOM) > tolerance]


def _maybe_unseated(
    found: PropSet, ground: Geometry, lifts: Floats, rows: Ints, tolerance: float
) -> Ints:
    """Seating every row in Blender too would double the time, so this picks the ones worth it.

    A prop's lift there is about its lift in the engine, less the grounds' gap at its origin.
    """
    x, y, _ = found.props.origin[rows].T
    estimate = lifts[rows] - ground.heights(x, y) + found.terrain.geometry.heights(x, y)
    buried = np.flatnonzero(estimate > tolerance)
    deepest = buried[np.argsort(-estimate[buried], kind="stable")[:_MOST_BURIED_TRIED]]
    return np.union1d(rows[~(estimate > -tolerance / 2)], rows[deepest])


def _stacking_the_carried(
    task: Task, found: PropSet, floating: Ints, tolerance: float
) -> tuple[PropSet, Ints]:
    """A prop that seems to float may stand on another, or on a bridge that is no terrain.

    Gives the props with those made to stack, whatever they were snapped with, and their rows.
    """
    stacks = found.props.rule["stack"][: found.count]
    floating = floating[~stacks[floating]]
    if not len(floating):
        return found, floating
    # Only for props that stack does the source read every shape, and the scenery.
    stacking = replace(task, settings=replace(task.settings, stack=True), on_scenery=True)
    with read_props(stacking) as wider:
        stack = wider.props.rule["stack"]
        stack[: wider.count] = stacks
        stack[floating] = True
        gaps = measure_all(wider.site(), wider.shapes, wider.props, floating).gap
        stack[floating] = abs(gaps) <= tolerance
    carried = floating[stack[floating]]
    return (wider if len(carried) else found), carried


def _on_other_layers(
    found: PropSet, seated: Props, rows: Ints, layer: str, tolerance: float
) -> Ints:
    """Those of the rows that stand on the terrain, but not on its top or bottom `layer`."""
    some = rows_of(seated, rows)
    own_gap = measure(found.site(), found.shapes, some).gap
    some.rule["layer"] = OPTIONS["layer"].values.index(layer)
    gap = measure(found.site(), found.shapes, some).gap
    return rows[(abs(own_gap) <= tolerance) & (abs(gap) > tolerance)]
