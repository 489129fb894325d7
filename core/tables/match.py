"""The ground that the engine will build from a table, and how far it is from Blender's."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from ..surfaces.composite import Composite
from ..surfaces.geometry import Geometry
from ..surfaces.grid_geometry import GridGeometry
from ..surfaces.index.axis import Axis
from ..surfaces.mesh_geometry import MeshGeometry
from .encoding import Encoding
from .sampling import Progress, Sampler, bands

_SPREAD_SIDE = 400  # of the lattice of scattered points that gives the RMS
_MOST_LATTICE_POINTS = 1 << 16  # of the samples, and of the cell centres
_MOST_VERTICES = 1 << 22  # of one grid or mesh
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

    def creases(self) -> Iterator[Floats]:
        """(2, n): the centre of the most twisted cell in each row, where a diagonal errs most."""
        xs, ys = self._layout.xs, self._layout.ys
        for band in bands(slice(0, len(ys) - 1), len(xs)):
            find = partial(self._most_twisted, self.sampler.block(slice(band.start, band.stop + 1)))
            pieces = even_slices(band.stop - band.start, 1 + CHUNK // len(xs))
            column = np.concatenate(in_parallel(find, pieces))
            yield np.array([xs[column] + xs[column + 1], ys[:-1][band] + ys[1:][band]]) / 2

    def _most_twisted(self, block: Floats, rows: slice) -> Ints:
        heights = block[rows.start : rows.stop + 1]
        if self._encoding.alters:
            heights = self._as_stored(heights)
        twist = np.diff(np.diff(heights, axis=0))
        np.abs(twist, out=twist)
        return (np.nan_to_num(twist) if np.isnan(twist.max()) else twist).argmax(1)

    @property
    def holds_every_vertex(self) -> bool:
        """Whether the terrain is a grid whose vertices are all samples, at their own heights."""
        grid = self.sampler.surface
        if not isinstance(grid, GridGeometry) or grid.frame is not None or self._encoding.alters:
            return False
        fractions = np.concatenate([self._x.locate(grid.xs)[1], self._y.locate(grid.ys)[1]])
        return bool(self._layout.own_grid or abs(fractions - fractions.round()).max() < 1e-6)

    def as_grid(self, progress: Progress) -> GridGeometry:
        """All of it at once, for seating props. In float32, as engines hold it."""
        xs, ys = self._layout.xs, self._layout.ys
        heights = np.empty((len(ys), len(xs)), np.float32)
        for band in bands(slice(0, len(ys)), len(xs)):
            progress(band.start / len(ys))
            heights[band] = self._as_stored(self.sampler.block(band))
        return GridGeometry(xs, ys, heights, np.asarray(self._layout.diagonal == "nw-se"))


def measure(ground: EngineGround, checkpoint: Callable[[], None]) -> Match:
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

        return np.hstack(in_parallel(some, even_slices(len(x), CHUNK // 2)))

    random = np.random.default_rng(0)
    scattered = np.indices((_SPREAD_SIDE,) * 2).reshape(2, -1) + random.random((2, _SPREAD_SIDE**2))
    spread = compare(low + scattered / _SPREAD_SIDE * (high - low))
    on_ground, gaps = np.count_nonzero(~np.isnan(spread[2])), spread[3][~np.isnan(spread[3])]
    worst, meets_holes = _largest(spread), on_ground < spread.shape[1]
    xs, ys = layout.xs, layout.ys
    centres = (xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2

    def screen(vertices: Floats, bar: float, piece: slice) -> Floats:
        some = vertices[:, piece]
        x, y, z = some.compress(((some[:2] >= low) & (some[:2] <= high)).all(0), 1)
        doubtful = abs(ground.heights(x, y) - z) > bar
        return np.array([x[doubtful], y[doubtful]])

    def doubtful_vertices() -> Iterator[Floats]:
        """A vertex knows its own height, so only those that may be the worst need a search."""
        for vertices in () if ground.holds_every_vertex else _vertices(surface):
            work = partial(screen, vertices, np.nan_to_num(worst[3]).min())
            yield np.hstack(in_parallel(work, even_slices(vertices.shape[1])))

    kinds = [_lattice(*centres), _lattice(xs, ys), ground.creases(), doubtful_vertices()]
    for points in chain(*kinds):
        checkpoint()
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


def _strides(columns: int, rows: int, most: int) -> slice:
    return slice(None, None, max(1, math.ceil(math.sqrt(columns * rows / most) - 0.01)))


def _lattice(xs: Floats, ys: Floats) -> Iterator[Floats]:
    some = _strides(len(xs), len(ys), _MOST_LATTICE_POINTS)
    yield np.array(np.meshgrid(xs[some], ys[some])).reshape(2, -1)


def _vertices(surface: Geometry) -> Iterator[Floats]:
    """Batches (3, n)."""
    if isinstance(surface, Composite):
        for member in surface.members:
            yield from _vertices(member)
    elif isinstance(surface, GridGeometry):
        some = _strides(len(surface.xs), len(surface.ys), _MOST_VERTICES)
        xs, ys, heights = surface.xs[some], surface.ys[some], surface.samples[some, some]
        for rows in even_slices(len(ys), 1 + _BATCH // len(xs)):
            x, y = surface.to_world(*np.meshgrid(xs, ys[rows]))
            yield np.array([x, y, heights[rows]]).reshape(3, -1)
    elif isinstance(surface, MeshGeometry):
        vertices = surface.vertices[:: 1 + len(surface.vertices) // _MOST_VERTICES]
        for piece in even_slices(len(vertices), _BATCH):
            yield vertices[piece].T
