"""Whether props touch anything, by means that share nothing with the solver's contact search.

Most props have a witness: one of their outermost vertices is at the height of the ground, or the
ground passes between two. For the others, `proximity` gives the true distance.
"""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices
from ..numeric.rows import rows_of
from ..proximity.queries import distances, overlapping_boxes
from ..seating.props import Props, Site
from ..seating.settings import DOWNWARD, ORIGIN, REST
from ..seating.shape.shapes import Shapes
from .level import Level

# To the corners, the edges and the sides of a cube.
_WAYS = np.delete(np.array(list(np.ndindex(3, 3, 3))) - 1.0, 13, axis=0)


def touch_something(
    site: Site, shapes: Shapes, props: Props, rows: Ints, tolerance: Floats
) -> Flags:
    """For each of the `rows`, once its offset is taken away. An origin claims no contact."""
    rules = props.rule[rows]
    is_downward = rules["direction"] == DOWNWARD
    touches = (rules["contact"] == ORIGIN) | ~is_downward & (rules["offset"] != 0)
    # At rest, a piece of a run may be held clear of the ground by its neighbours.
    touches |= rules["joined"] & (rules["contact"] == REST)
    lowered = rows_of(props, rows)
    lowered.origin[:, 2] -= rules["offset"]
    some = np.flatnonzero(~touches)
    touches[some] = _have_witnesses(site, shapes, rows_of(lowered, some), tolerance[some])
    some = np.flatnonzero(~touches)
    if not len(some):
        return touches

    free = np.zeros(len(props.shape), bool)
    free[rows[some]] = True
    level = Level(site, shapes, props, free)
    own = level.solids.bodies(level.props, rows[some], with_crowns=True)
    own = own._replace(origin=lowered.origin[some] / site.metre)
    reach = tolerance[some] / site.metre
    low, high = level.solids.meshes.boxes(own)
    others = np.flatnonzero(level.has_shape)
    place, other = overlapping_boxes(
        low - reach[:, None], high + reach[:, None], level.low[others], level.high[others]
    )
    is_other = rows[some[place]] != others[other]
    place, other = place[is_other], others[other[is_other]]
    other_bodies = level.solids.bodies(level.props, other, with_crowns=True)
    found = distances(level.solids.meshes, rows_of(own, place), other_bodies, reach[place])
    touches[some[place[np.isfinite(found)]]] = True
    return touches


def _have_witnesses(site: Site, shapes: Shapes, props: Props, tolerance: Floats) -> Flags:
    used, shape = np.unique(props.shape, return_inverse=True)
    outermost = np.zeros((len(used), len(_WAYS), 3))
    for place, number in enumerate(used.tolist()):
        vertices = shapes.items[number].vertices
        outermost[place] = vertices[(_WAYS @ vertices.T).argmax(1)]
    has_witness = np.zeros(len(shape), bool)
    for batch in even_slices(len(shape), CHUNK // len(_WAYS)):
        points = outermost[shape[batch]] @ props.linear[batch].transpose(0, 2, 1)
        x, y, z = (points + props.origin[batch, None]).reshape(-1, 3).T.copy()
        found = site.geometry.crossings(x, y)
        prop = batch.start + found.point // len(_WAYS)
        height = z[found.point] - found.z
        has_witness[prop[abs(height) <= tolerance[prop]]] = True
        if not site.geometry.layered:
            has_witness[np.intersect1d(prop[height > 0], prop[height < 0])] = True
    return has_witness
