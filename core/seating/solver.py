"""Seats for props that ignore each other."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel, weighted_slices
from ..surfaces.geometry import Geometry
from .contact import ContactSearch, triangles_within
from .ground import Ground, Storeys
from .poses import turned
from .props import Props, Seats, put_rows, rows_of, unseated
from .settings import ORIGIN, REST, SINK
from .shapes import Shapes
from .stances import standing_ends, try_stances
from .trials import choose, heights

_BATCH_VERTICES = 1 << 20
_TRIANGLE_WEIGHT = 24  # a triangle of ground takes about this many vertices' memory


def solve(surface: Geometry, shapes: Shapes, props: Props) -> Seats:
    seats = unseated(props)
    if np.isnan(surface.bounds).any():
        return seats
    props = props._replace(rule=props.rule.copy())
    props.rule["contact"][props.shape < 0] = ORIGIN
    surface.prepare(heights=True, shapes=bool((props.rule["contact"] != ORIGIN).any()))
    with np.errstate(all="ignore"):
        for piece in even_slices(len(props.shape), CHUNK // 2):
            rows, found = _solve_some(surface, shapes, rows_of(props, piece))
            put_rows(seats, rows + piece.start, found)
    return seats


def _solve_some(surface: Geometry, shapes: Shapes, props: Props) -> tuple[Ints, Seats]:
    """The props that have ground under them, and their seats."""
    up = standing_ends(surface, shapes, props)
    (prop, storeys, thickness), turn, _ = try_stances(surface, shapes, props, up)
    tried = rows_of(props, prop)
    turn[~tried.may_turn] = np.eye(3)
    linear, origin = tried.linear.copy(), tried.origin.copy()
    moved = np.flatnonzero((turn != np.eye(3)).any((1, 2)))
    linear[moved], origin[moved] = turned(rows_of(tried, moved), shapes, turn[moved])

    posed = tried._replace(linear=linear, origin=origin)
    repeats = ~storeys.covered & (np.diff(prop, prepend=-1) == 0)
    lift = _lifts(surface, shapes, posed, up[prop], storeys, repeats)
    best = choose(prop, lift, thickness, tried.rule["offset"], heights(shapes, posed))
    shift = origin - tried.origin
    shift[:, 2] += lift + tried.rule["offset"]
    return prop[best], rows_of(Seats(shift, turn, linear), best)


def _lifts(
    surface: Geometry, shapes: Shapes, props: Props, up: Ints, storeys: Storeys, repeats: Flags
) -> Floats:
    """How far each trial must rise to make its kind of contact.

    `repeats` are trials from the sky, which differ from the one before only if that one had
    another storey near it.
    """
    lift = np.where(repeats, np.nan, storeys.anchor[:, 2] - props.origin[:, 2])
    mixed = np.zeros(len(lift), bool)

    def measure(chosen: Flags, sign: int) -> None:
        rows = np.flatnonzero(chosen)
        if len(rows):
            touching, shape = shapes, props.shape[rows]
            if sign < 0:
                touching, shape = shapes.bases(shape, up[rows], props.linear[rows])
            rows = rows[np.argsort(shape, kind="stable")]
            some = rows_of(props, rows)._replace(shape=np.sort(shape))
            lift[rows], mixed[rows] = _search(surface, touching, some, rows_of(storeys, rows), sign)

    measure(props.rule["contact"] == SINK, -1)
    measure((props.rule["contact"] == REST) & ~repeats, 1)
    measure(repeats & np.roll(mixed, 1), 1)
    return lift


def _search(
    surface: Geometry, shapes: Shapes, props: Props, storeys: Storeys, sign: int
) -> tuple[Floats, Flags]:
    def search(piece: slice) -> tuple[Floats, Flags]:
        some, ground = rows_of(props, piece), Ground(surface, rows_of(storeys, piece))
        lifts = ContactSearch(ground, shapes, some.shape, some.linear, some.origin, sign).lifts()
        return lifts, ground.mixed

    _ = shapes.triangles_around, shapes.longest_edge  # built once, before threads share them
    low, high = (box.T[:2] for box in shapes.boxes(props.shape, props.linear))
    weights = np.diff(shapes.vertex_start)[props.shape]
    weights += _TRIANGLE_WEIGHT * triangles_within(surface, low, high)
    batches = in_parallel(search, list(weighted_slices(weights, _BATCH_VERTICES)))
    lifts, mixed = map(np.concatenate, zip(*batches, strict=True))
    return lifts, mixed
