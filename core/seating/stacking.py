"""Seats for props that land on each other, lowest first."""

import numpy as np

from ..errors import TerrainSnapError
from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, weighted_slices
from ..numeric.matrices import turn_sizes
from ..numeric.ragged import expand, group_argmax, group_max
from ..surfaces.assembly import PlacedMesh, mesh_of
from ..surfaces.composite import Composite
from ..surfaces.geometry import Geometry
from ..surfaces.index.box_tree import BoxTree
from .props import Props, Seats, put_rows, rows_of, unseated
from .settings import ORIGIN
from .shapes import Shapes
from .solver import solve

# Seating can change which prop is the lower, so it is repeated until nothing moves.
_MOST_ROUNDS = 12
_SETTLED = 2e-5
# Lifted by less than this, a prop only leans on its neighbour, and stands on the terrain alone.
_LEAST_LIFT = 1e-3
_RESTING_GAP = 0.05
MOST_OVERLAPS = 20_000_000


def solve_stacked(surface: Geometry, shapes: Shapes, props: Props) -> tuple[Seats, Ints]:
    """The seats, and the props that never came to rest."""
    total = unseated(props)
    total.shift[:] = 0
    for _ in range(_MOST_ROUNDS):
        seats = _one_round(surface, shapes, props)
        shift = np.nan_to_num(seats.shift)
        total = Seats(total.shift + shift, seats.turn @ total.turn, seats.linear)
        change = np.maximum(abs(shift).max(1), turn_sizes(seats.turn))
        if not (change > _SETTLED).any():
            break
        props = props._replace(origin=props.origin + shift, linear=seats.linear)
    total.shift[np.isnan(seats.shift)] = np.nan
    return total, np.flatnonzero(change > _SETTLED)


def _one_round(surface: Geometry, shapes: Shapes, props: Props) -> Seats:
    seats, free = unseated(props), np.flatnonzero(~props.fixed)
    seats.shift[props.fixed] = 0
    put_rows(seats, free, solve(surface, shapes, rows_of(props, free)))
    upper, lower, carrier = _overlaps(shapes, props)
    first = np.searchsorted(upper, np.arange(len(props.shape) + 1))
    by_lower = np.argsort(lower, kind="stable")
    first_above = np.searchsorted(lower[by_lower], np.arange(len(props.shape) + 1))
    waiting = np.diff(first)
    wave = np.flatnonzero(waiting == 0)
    while len(wave):
        moving = wave[~props.fixed[wave]]
        supports = np.unique(lower[expand(first[moving], np.diff(first)[moving])[1]])
        supports = supports[~np.isnan(seats.shift[supports, 2])]
        if len(supports):
            parts = [_placed(shapes, props, seats, prop) for prop in supports]
            ground = Composite([surface, mesh_of(parts)])
            # A cup goes up with its table, and only then looks for the floor under it.
            some, carried = rows_of(props, moving), carrier[moving]
            ride = np.nan_to_num(seats.shift[carried]) * (carried >= 0)[:, None] * (0, 0, 1)
            stacked = solve(ground, shapes, some._replace(origin=some.origin + ride))
            stacked.shift[:] += ride
            alone, on_others = (
                _bottoms(shapes, some.shape, each.linear, each.shift)
                for each in (rows_of(seats, moving), stacked)
            )
            lifted = np.isnan(alone) | (on_others > alone + _LEAST_LIFT)
            put_rows(seats, moving[lifted], rows_of(stacked, lifted))
        freed, counts = np.unique(
            upper[by_lower[expand(first_above[wave], np.diff(first_above)[wave])[1]]],
            return_counts=True,
        )
        waiting[freed] -= counts
        wave = freed[waiting[freed] == 0]
    return seats


def _placed(shapes: Shapes, props: Props, seats: Seats, prop: int) -> PlacedMesh:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = seats.linear[prop], props.origin[prop] + seats.shift[prop]
    shape = shapes.items[int(props.shape[prop])]
    return PlacedMesh(shape.vertices, shape.triangles, matrix)


def _overlaps(shapes: Shapes, props: Props) -> tuple[Ints, Ints, Ints]:
    """(upper, lower), sorted by upper, for props that may meet as seen from above.

    Also the prop that each is on or in to begin with, or -1.
    """
    solid, carrier = np.flatnonzero(props.shape >= 0), np.full(len(props.shape), -1)
    if not len(solid):
        return solid, solid, carrier
    low, high = props.origin.copy(), props.origin.copy()
    below, above = shapes.boxes(props.shape[solid], props.linear[solid])
    by_origin = (props.rule["contact"][solid] == ORIGIN)[:, None]  # which may be outside the shape
    low[solid] += np.where(by_origin, np.minimum(below, 0), below)
    high[solid] += np.where(by_origin, np.maximum(above, 0), above)
    # To the millimetre, so that rounding never decides a tie.
    bottoms = _bottoms(shapes, props.shape, props.linear, props.origin).round(3)
    rank = np.argsort(np.argsort(bottoms, kind="stable"))
    turning = (props.rule["align"] > 0) | ~np.isnan(props.heading)
    swing = (np.linalg.norm(high - low, axis=1) * turning)[:, None]
    west, east = (low - swing).T, (high + swing).T
    tree, pairs, count = BoxTree(west[:, solid], east[:, solid]), [], 0
    for piece in even_slices(len(rank), max(1, MOST_OVERLAPS // len(rank))):
        upper, index = tree.overlapping(west[:2, piece], east[:2, piece])
        count += len(upper)
        if count > MOST_OVERLAPS:
            raise TerrainSnapError(
                f"Over {MOST_OVERLAPS:,} pairs of props overlap; spread them, or turn Stack off."
            )
        pair = np.stack([upper + piece.start, solid[index]])
        pairs.append(pair[:, (rank[pair[1]] < rank[pair[0]]) & props.rule["stack"][pair[0]]])
    upper, lower = np.concatenate(pairs, axis=1)
    foot = np.column_stack([(low + high)[:, :2] / 2, bottoms - _RESTING_GAP])[upper]
    holds = np.flatnonzero((foot <= high[lower]).all(1) & (foot >= low[lower])[:, :2].all(1))
    nearest = holds[group_argmax(upper[holds], rank[lower[holds]].astype(float))]
    carrier[upper[nearest]] = lower[nearest]
    return upper, lower, carrier


def _bottoms(shapes: Shapes, shape: Ints, linear: Floats, origin: Floats) -> Floats:
    bottoms = origin[:, 2].copy()
    solid = np.flatnonzero(shape >= 0)
    counts = np.diff(shapes.vertex_start)[shape[solid]]
    for piece in weighted_slices(counts, CHUNK):
        rows = solid[piece]
        owner, vertex = expand(shapes.vertex_start[shape[rows]], counts[piece])
        depths = -(shapes.points[:, vertex] * linear[rows, 2].T[:, owner]).sum(0)
        bottoms[rows] -= group_max(owner, depths, len(rows))
    return bottoms
