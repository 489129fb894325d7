"""The ground that the engine will build from a table, and how far it is from Blender's."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..axis import Axis
from ..chunks import CHUNK, even_slices, in_parallel
from ..composite import Composite
from ..grid import Grid
from ..surface import Surface
from .encoding import Encoding
from .sampling import Progress, Sampler, bands

_SPREAD_SIDE = 400  # of the lattice of scattered points that gives the RMS
_MOST_POINTS = 1 << 22  # of each kind: cell centres, samples, and the vertices of one mesh
_DIGITS = 10  # the rest is the rounding of the comparison itself
_BATCH = 8 * CHUNK
_CLIMBERS, _CLIMBING_ROUNDS = 200, 24


class Match(NamedTuple):
    worst: float  # the largest gap, up or down
    where: tuple[float, float, float]  # on Blender's surface
    rms: float
    lost: float  # the share of Blender's ground over which the engine has a hole
    meets_holes: bool  # whether any point that was tried has no ground in Blender


class EngineGround:
    """Works out samples as they are needed, so that a large table is never held whole."""

    def __init__(self, sampler: Sampler, encoding: Encoding, dropped_bits: int) -> None:
        self.sampler, self._encoding, self._dropped_bits = sampler, encoding, dropped_bits
        self._layout = layout = sampler.layout
        self._x, self._y = Axis(layout.xs), Axis(layout.ys)

    def _as_stored(self, heights: Floats) -> Floats:
        samples = self._encoding.encode(heights)
        if self._dropped_bits:
            samples = samples >> self._dropped_bits << self._dropped_bits
        return self._encoding.decode(samples)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """For points (n,) within the table."""
        (column, east), (row, north) = self._x.locate(x), self._y.locate(y)
        start, end = column, column + 1
        if self._layout.diagonal == "nw-se":  # seen in a mirror, it is the other diagonal
            start, end, east = end, start, 1 - east
        northern = north > east
        corners = (row, start), (row + northern, np.where(northern, start, end)), (row + 1, end)
        first, middle, last = (self._as_stored(self.sampler.at(*node)) for node in corners)
        far, near = np.maximum(east, north), np.minimum(east, north)
        return first + far * (middle - first) + near * (last - middle)

    def as_grid(self, progress: Progress) -> Grid:
        """All of it at once, for seating props. In float32, as engines hold it."""
        xs, ys = self._layout.xs, self._layout.ys
        heights = np.empty((len(ys), len(xs)), np.float32)
        for band in bands(slice(0, len(ys)), len(xs)):
            progress(band.start / len(ys))
            heights[band] = self._as_stored(self.sampler.block(band))
        grid = Grid.__new__(Grid)
        grid._set_up(xs, ys, heights, np.asarray(self._layout.diagonal == "nw-se"))
        return grid


def measure(ground: EngineGround, progress: Progress) -> Match:
    """Both surfaces are flat in pieces, so gaps peak at vertices and where edges cross."""
    layout, surface = ground.sampler.layout, ground.sampler.surface
    low = np.maximum(layout.area[:2], surface.bounds[0, :2])[:, None]
    high = np.minimum(layout.area[2:], surface.bounds[1, :2])[:, None]

    def compare(points: Floats) -> Floats:
        """x, y, Blender's height and the size of the gap, (4, n)."""
        x, y = np.clip(points, low, high)

        def some(piece: slice) -> Floats:
            z = ground.sampler.terrain_heights(x[piece], y[piece])
            return np.array([x[piece], y[piece], z, abs(ground.heights(x[piece], y[piece]) - z)])

        return np.hstack(in_parallel(some, even_slices(len(x))))

    random = np.random.default_rng(0)
    scattered = np.indices((_SPREAD_SIDE,) * 2).reshape(2, -1) + random.random((2, _SPREAD_SIDE**2))
    spread = compare(low + scattered / _SPREAD_SIDE * (high - low))
    on_ground, gaps = np.count_nonzero(~np.isnan(spread[2])), spread[3][~np.isnan(spread[3])]
    worst, meets_holes = _largest(spread), on_ground < spread.shape[1]
    xs, ys = layout.xs, layout.ys
    kinds = [_lattice((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2), _lattice(xs, ys)]
    kinds += [] if layout.own_grid else [_vertices(surface)]
    for number, batches in enumerate(kinds):
        for points in batches:
            progress(number / len(kinds))
            inside = points[:, ((points >= low) & (points <= high)).all(0)]
            if inside.size:
                compared = compare(inside)
                worst = _largest(np.hstack([worst, compared]))
                meets_holes = meets_holes or np.isnan(compared[2]).any()
    reach = np.array([xs[1] - xs[0], ys[1] - ys[0]])[:, None, None] / 2
    for _ in range(_CLIMBING_ROUNDS):  # from the worst points so far to the crossings near them
        steps = random.uniform(-1, 1, (2, worst.shape[1], 16)) * reach
        steps[:, :, 0] = 0
        tried = compare((worst[:2, :, None] + steps).reshape(2, -1)).reshape(4, -1, 16)
        worst = tried[:, np.arange(tried.shape[1]), np.nan_to_num(tried[3], nan=-1).argmax(1)]
        reach *= 0.75
    x, y, z, gap = np.nan_to_num(worst[:, np.nan_to_num(worst[3], nan=-1).argmax()]).tolist()
    rms = math.sqrt(float(gaps @ gaps) / max(len(gaps), 1))
    lost = float((on_ground - len(gaps)) / max(on_ground, 1))
    return Match(round(gap, _DIGITS), (x, y, z), round(rms, _DIGITS), lost, bool(meets_holes))


def _largest(compared: Floats) -> Floats:
    order = np.argpartition(-np.nan_to_num(compared[3], nan=-1), _CLIMBERS - 1)
    return compared[:, order[:_CLIMBERS]]


def _lattice(xs: Floats, ys: Floats) -> Iterator[Floats]:
    stride = math.ceil(math.sqrt(len(xs) * len(ys) / _MOST_POINTS) - 0.01)
    xs, ys = xs[:: stride or 1], ys[:: stride or 1]
    for rows in even_slices(len(ys), 1 + _BATCH // len(xs)):
        yield np.array(np.meshgrid(xs, ys[rows])).reshape(2, -1)


def _vertices(surface: Surface) -> Iterator[Floats]:
    if isinstance(surface, Composite):
        for member in surface._members:
            yield from _vertices(member)
    elif isinstance(surface, Grid):
        for x, y in _lattice(surface.xs, surface.ys):
            yield np.array(surface._to_world(x, y))
    else:
        triangles = np.arange(0, surface._slots, 1 + surface._slots // _MOST_POINTS)
        for piece in even_slices(len(triangles), _BATCH // 3):
            x, y, _ = surface._corners(triangles[piece])
            distinct = np.unique(x + 1j * y)
            yield np.array([distinct.real, distinct.imag])
