"""Props whose shape depends on their place, as with Shrinkwrap or a texture in world space."""

import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Ints
from ....core.numeric.rows import rows_of
from ....core.seating.measure import measure
from ....core.seating.props import Props
from ....core.seating.settings import ORIGIN
from ....core.seating.shape.lower_parts import Shape
from ....core.seating.shape.shapes import Shapes
from ....core.tolerances import TOUCHING
from ...read.props.prop_set import PropSet
from ...read.props.rows import matrices_of, shape_numbers
from ...read.props.shapes import ShapeLibrary

_SAME_SHAPE = 1e-5  # of its size


def _may_change(family: list[Object]) -> bool:
    for obj in family:
        if obj.modifiers or obj.type == "META" or (obj is not family[0] and obj.constraints):
            return True
    return False


def _same(first: Shape, second: Shape) -> bool:
    return first.vertices.shape == second.vertices.shape and bool(
        abs(first.vertices - second.vertices).max() <= _SAME_SHAPE * abs(first.vertices).max()
    )


def unseated_by_own_change(found: PropSet, props: Props, moved: Ints) -> Ints:
    """Of the rows that have just moved to `props`, those whose new shape needs another seat."""
    source = found.objects
    touching = moved[(moved < len(source.owners)) & (props.rule["contact"][moved] != ORIGIN)]
    rows = np.array(
        [row for row in touching.tolist() if _may_change(source.families[row])], np.intp
    )
    if not len(rows):
        return rows
    before = rows_of(props, rows)
    library = ShapeLibrary()
    roots = [source.owners[row] for row in rows]
    families = [source.families[row] for row in rows]
    numbers, _ = shape_numbers(library.of_families(roots, families, matrices_of(before))[0])
    pairs = list(zip(before.shape.tolist(), numbers.tolist(), strict=True))
    same = {
        (old, new): new < 0 or _same(found.shapes.items[old], library.shapes[new])
        for old, new in set(pairs)
    }
    changed = np.flatnonzero([not same[pair] for pair in pairs])
    before = rows_of(before, changed)
    old_gaps = measure(found.site(), found.shapes, before).gap
    new_gaps = measure(
        found.site(), Shapes(library.shapes), before._replace(shape=numbers[changed])
    ).gap
    is_alike = np.isclose(old_gaps, new_gaps, 0, TOUCHING * found.metre, equal_nan=True)
    return np.union1d(rows[changed[~is_alike]], rows[numbers < 0])
