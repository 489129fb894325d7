"""Seats for props that ignore each other."""

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..chunks import CHUNK, even_slices, in_parallel, weighted_slices
from ..surface import Surface
from .contact import ContactSearch, triangles_within
from .ground import Ground, Storeys
from .poses import UP, standing_turns, tilt_turns, turned, unit, up_axes
from .props import ORIGIN, REST, SINK, Props, Seats, apply, put_rows, rows_of, unseated
from .shapes import Shapes
from .trials import choose, find_trials

_FIT_SIDE = 9  # samples along each side of a footing
_BATCH_VERTICES = 1 << 20
_TRIANGLE_WEIGHT = 24  # a triangle of ground takes about this many vertices' memory


def solve(surface: Surface, shapes: Shapes, props: Props) -> Seats:
    seats = unseated(props)
    if np.isnan(surface.bounds).any():
        return seats
    props = props._replace(contact=np.where(props.shape < 0, ORIGIN, props.contact))
    surface._prepare(heights=True, shapes=bool((props.contact != ORIGIN).any()))
    with np.errstate(all="ignore"):
        for piece in even_slices(len(props.shape), CHUNK // 2):
            some, rows = rows_of(props, piece), np.arange(piece.start, piece.stop)
            up = up_axes(some.linear, UP)
            first, slope = _solve_standing(surface, shapes, some, up)
            put_rows(seats, rows, first)
            # Past 45 degrees another of a prop's axes is nearer to vertical than its own up. Its
            # own is still the nearest to the direction halfway to the ground's normal.
            aligned = np.flatnonzero(some.align > 0)
            normal = unit(np.column_stack([-slope[aligned], np.ones(len(aligned))]))
            better = up_axes(some.linear[aligned], normal + UP)
            again, better = aligned[better != up[aligned]], better[better != up[aligned]]
            if len(again):
                second, _ = _solve_standing(surface, shapes, rows_of(some, again), better)
                put_rows(seats, rows[again], second)
    return seats


def _solve_standing(
    surface: Surface, shapes: Shapes, props: Props, up: Ints
) -> tuple[Seats, Floats]:
    """Seats for props that stand on the given ends, and the slope under those that are aligned."""
    seats, slopes = unseated(props), np.zeros((len(up), 2))
    turning = np.flatnonzero((props.align > 0) | ~np.isnan(props.heading))
    turn, linear, origin = seats.turn.copy(), props.linear.copy(), props.origin.copy()
    turn[turning] = standing_turns(rows_of(props, turning), up[turning])
    linear[turning], origin[turning] = turned(rows_of(props, turning), shapes, turn[turning])
    footing = np.zeros((len(up), 3, 3))
    footed = np.flatnonzero(
        (props.shape >= 0) & ((props.align > 0) | ((props.contact != ORIGIN) & surface._layered))
    )
    footing[footed] = shapes.footings(props.shape[footed], up[footed])
    footing = footing @ linear.transpose(0, 2, 1)
    footing[:, 0] += origin
    anchors = np.where((props.contact == ORIGIN)[:, None], origin, footing[:, 0])[:, :2]
    standing = props._replace(linear=linear, origin=origin)
    prop, storeys, thickness = find_trials(surface, shapes, standing, anchors)

    tried, turn, slope = rows_of(props, prop), turn[prop], np.zeros((len(prop), 2))
    aligned = np.flatnonzero(tried.align > 0)
    slope[aligned] = _fit_planes(surface, rows_of(storeys, aligned), footing[prop[aligned]])
    turn[aligned] = tilt_turns(rows_of(tried, aligned), slope[aligned]) @ turn[aligned]
    turn[~tried.may_turn] = np.eye(3)
    linear, origin = tried.linear.copy(), tried.origin.copy()
    moved = np.flatnonzero((turn != np.eye(3)).any((1, 2)))
    linear[moved], origin[moved] = turned(rows_of(tried, moved), shapes, turn[moved])

    posed = tried._replace(linear=linear, origin=origin)
    repeats = ~storeys.covered & (np.diff(prop, prepend=-1) == 0)
    lift = _lifts(surface, shapes, posed, up[prop], storeys, repeats)
    height, solid = np.zeros(len(prop)), np.flatnonzero(tried.contact != ORIGIN)
    low, high = shapes.boxes(tried.shape[solid], linear[solid])
    height[solid] = (high - low)[:, 2]
    best = choose(prop, lift, thickness, tried.offset, height)
    shift = origin - tried.origin
    shift[:, 2] += lift + tried.offset
    put_rows(seats, prop[best], rows_of(Seats(shift, turn, linear), best))
    slopes[prop[best]] = slope[best]
    return seats, slopes


def _fit_planes(surface: Surface, storeys: Storeys, footing: Floats) -> Floats:
    """The gradient of the least-squares plane through the ground under each footing."""
    steps = (np.arange(_FIT_SIDE) + 0.5) * 2 / _FIT_SIDE - 1
    pattern = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    slopes = storeys.slope.copy()  # stands where too little ground, or no footing, gives no plane

    def fit(piece: slice) -> None:
        offsets = pattern @ footing[piece, 1:, :2]
        x, y = (offsets + footing[piece, :1, :2]).reshape(-1, 2).T
        trial = np.repeat(np.arange(len(offsets)), len(pattern))
        z = Ground(surface, rows_of(storeys, piece)).heights(trial, x, y).reshape(len(offsets), -1)
        found = ~np.isnan(z)
        samples = np.dstack([offsets, np.nan_to_num(z)]) * found[..., None]
        mean = samples.sum(1, keepdims=True) / np.maximum(found.sum(1), 1)[:, None, None]
        samples = (samples - mean) * found[..., None]
        moments = samples.transpose(0, 2, 1) @ samples
        spread = moments[:, :2, :2]
        good = np.linalg.det(spread) > 1e-9 * np.trace(spread, axis1=1, axis2=2) ** 2
        slopes[piece][good] = apply(np.linalg.inv(spread[good]), moments[good, :2, 2])

    in_parallel(fit, even_slices(len(footing), CHUNK // len(pattern)))
    return slopes


def _lifts(
    surface: Surface, shapes: Shapes, props: Props, up: Ints, storeys: Storeys, repeats: Flags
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
                touching, shape = shapes.bases(shape, up[rows])
            rows = rows[np.argsort(shape, kind="stable")]
            some = rows_of(props, rows)._replace(shape=np.sort(shape))
            lift[rows], mixed[rows] = _search(surface, touching, some, rows_of(storeys, rows), sign)

    measure(props.contact == SINK, -1)
    measure((props.contact == REST) & ~repeats, 1)
    measure(repeats & np.roll(mixed, 1), 1)
    return lift


def _search(
    surface: Surface, shapes: Shapes, props: Props, storeys: Storeys, sign: int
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
