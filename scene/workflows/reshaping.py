"""Props whose shape depends on their place, as with Shrinkwrap or a texture in world space."""

from typing import Any

import numpy as np

from ...core.numeric.arrays import Ints
from ...core.seating.props import rows_of
from ...core.seating.settings import ORIGIN
from ...core.seating.shapes import Shape
from ...core.seating.solver import solve
from ...core.surfaces.geometry import Geometry
from ..read.meshes import ObjectFields
from ..read.props import Level
from ..read.shapes import read_shapes

_NOTICEABLE = 2e-3


def _may_change(family: list[Any]) -> bool:
    return any(obj.modifiers or obj.type == "META" for obj in family) or any(
        child.constraints for child in family[1:]
    )


def _same(first: Shape, second: Shape) -> bool:
    return first.vertices.shape == second.vertices.shape and bool(
        abs(first.vertices - second.vertices).max() <= 1e-5 * abs(first.vertices).max()
    )


def unseated_by_own_change(level: Level, surface: Geometry, moved: Ints) -> Ints:
    """Of the rows that have just moved, those whose new shape needs another seat."""
    touching = moved[
        (level.props.rule["contact"][moved] != ORIGIN) & (level.props.shape[moved] >= 0)
    ]
    rows = np.array([row for row in touching.tolist() if _may_change(level.families[row])], np.intp)
    if not len(rows):
        return rows
    matrices = ObjectFields([level.objects[row] for row in rows]).world_matrices()
    now = read_shapes([level.families[row] for row in rows], matrices)
    pairs = list(zip(level.props.shape[rows].tolist(), now.numbers.tolist(), strict=True))
    same = {
        (old, new): new >= 0 and _same(level.shapes.items[old], now.shapes.items[new])
        for old, new in set(pairs)
    }
    changed = np.flatnonzero([not same[pair] for pair in pairs])
    props = rows_of(level.props, rows[changed])._replace(
        linear=matrices[changed, :3, :3],
        origin=matrices[changed, :3, 3],
        may_turn=np.zeros(len(changed), bool),
    )
    before = solve(surface, level.shapes, props).shift[:, 2]
    after = solve(surface, now.shapes, props._replace(shape=now.numbers[changed])).shift[:, 2]
    return rows[changed[~np.isclose(before, after, 0, _NOTICEABLE, equal_nan=True)]]
