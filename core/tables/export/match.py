"""How far the engine's ground is from Blender's."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.chunks import CHUNK, even_slices, in_parallel
from ...steps import Steps
from ...surfaces.composite import Composite
from ...surfaces.geometry import Geometry
from ...surfaces.grid_geometry import GridGeometry
from ...surfaces.mesh_geometry import MeshGeometry
from .engine_ground import EngineGround

_SPREAD_SIDE = 400  # of the lattice of scattered points that gives the RMS
_MOST_LATTICE_POINTS = 1 << 16  # of the samples, and of the cell centres
_MOST_VERTICES = 1 << 22  # of one grid or mesh
_DIGITS = 10  # the rest is the rounding of the comparison itself
_BATCH = 8 * CHUNK
_CLIMBERS = 200
_CLIMBING_ROUNDS = 24
_TRIES = 16  # of each climber in each round
_SHRINKING = 0.75  # of a climber's reach, from round to round
# The rows of a comparison, after x and y.
_HEIGHT = 2
_GAP = 3


class Match(NamedTuple):
    worst: float  # the largest gap, up or down
    where: tuple[float, float, float]  # on Blender's surface
    rms: float
    lost: float  # the share of Blender's ground over which the engine has a hole
    meets_holes: bool  # whether any point that was tried is in a hole of Blender's ground


class _Search:
    """Compares the two grounds at points, and keeps the worst."""

    def __init__(self, ground: EngineGround) -> None:
        self._ground = ground
        self._sampler = ground.sampler
        area = ground.sampler.layout.area
        bounds = ground.sampler.surface.bounds
        self.low = np.maximum(area[:2], bounds[0, :2])[:, None]
        self.high = np.minimum(area[2:], bounds[1, :2])[:, None]
        self.worst: Floats = np.empty((4, 0))
        self.meets_holes = False

    def compare(self, points: Floats) -> Floats:
        """(4, n) for points (2, n): x, y, Blender's height and the size of the gap."""
        x, y = np.clip(points, self.low, self.high)

        def some(batch: slice) -> Floats:
            z = self._sampler.terrain_heights(x[batch], y[batch])
            gaps = abs(self._ground.heights(x[batch], y[batch]) - z)
            return np.array([x[batch], y[batch], z, gaps])

        return np.hstack(in_parallel(some, even_slices(len(x), CHUNK // 2)))

    def keep(self, compared: Floats) -> None:
        both = np.hstack([self.worst, compared])
        order = np.argpartition(-np.nan_to_num(both[_GAP], nan=-1), _CLIMBERS - 1)
        self.worst = both[:, order[:_CLIMBERS]]
        missed = compared[:2, np.isnan(compared[_HEIGHT])]
        fringe = self._sampler.fringe
        if missed.size and not (self.meets_holes or (fringe and fringe.covers(missed).all())):
            self.meets_holes = True

    def inside(self, points: Floats) -> Floats:
        """Those of the points (2 or 3, n) that both grounds span."""
        return points.compress(((points[:2] >= self.low) & (points[:2] <= self.high)).all(0), 1)

    def doubtful_vertices(self) -> Iterator[Floats]:
        """A vertex knows its own height, so only those that may be the worst need a search."""

        def screen(vertices: Floats, bar: float, batch: slice) -> Floats:
            x, y, z = self.inside(vertices[:, batch])
            doubtful = abs(self._ground.heights(x, y) - z) > bar
            return np.array([x[doubtful], y[doubtful]])

        for vertices in () if self._ground.holds_every_vertex else _vertices(self._sampler.surface):
            work = partial(screen, vertices, np.nan_to_num(self.worst[_GAP]).min())
            yield np.hstack(in_parallel(work, even_slices(vertices.shape[1])))

    def climb(self, random: np.random.Generator) -> None:
        """From the worst points so far to the crossings of edges near them."""
        reach = np.array(self._sampler.layout.spacing)[:, None, None] / 2
        for _ in range(_CLIMBING_ROUNDS):
            steps = random.uniform(-1, 1, (2, _CLIMBERS, _TRIES)) * reach
            steps[:, :, 0] = 0  # it may stay where it is
            points = self.worst[:2, :, None] + steps
            tried = self.compare(points.reshape(2, -1)).reshape(4, _CLIMBERS, _TRIES)
            best = np.nan_to_num(tried[_GAP], nan=-1).argmax(1)
            self.worst = tried[:, np.arange(_CLIMBERS), best]
            reach *= _SHRINKING


def measure(ground: EngineGround) -> Steps[Match]:
    """Both surfaces are flat in pieces, so gaps peak at vertices and where edges cross."""
    search = _Search(ground)
    random = np.random.default_rng(0)
    cells = np.indices((_SPREAD_SIDE, _SPREAD_SIDE)).reshape(2, -1)
    fractions = (cells + random.random(cells.shape)) / _SPREAD_SIDE
    spread = search.compare(search.low + fractions * (search.high - search.low))
    search.keep(spread)
    xs = ground.sampler.layout.xs
    ys = ground.sampler.layout.ys
    centres = _lattice((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2)
    kinds = [[centres], [_lattice(xs, ys)], ground.creases(), search.doubtful_vertices()]
    for number, batches in enumerate(kinds):
        for points in batches:
            yield number / len(kinds)
            inside = search.inside(points)
            if inside.size:
                search.keep(search.compare(inside))
    search.climb(random)
    worst = np.nan_to_num(search.worst[_GAP], nan=-1).argmax()
    x, y, z, gap = np.nan_to_num(search.worst[:, worst]).tolist()
    gaps = spread[_GAP][~np.isnan(spread[_GAP])]
    rms = math.sqrt(float(np.square(gaps).sum()) / max(len(gaps), 1))
    on_ground = np.count_nonzero(~np.isnan(spread[_HEIGHT]))
    lost = float((on_ground - len(gaps)) / max(on_ground, 1))
    return Match(round(gap, _DIGITS), (x, y, z), round(rms, _DIGITS), lost, search.meets_holes)


def _strides(columns: int, rows: int, most: int) -> slice:
    return slice(None, None, max(1, math.ceil(math.sqrt(columns * rows / most) - 0.01)))


def _lattice(xs: Floats, ys: Floats) -> Floats:
    """(2, n): an even choice of the places where the lines cross."""
    some = _strides(len(xs), len(ys), _MOST_LATTICE_POINTS)
    return np.array(np.meshgrid(xs[some], ys[some])).reshape(2, -1)


def _vertices(surface: Geometry) -> Iterator[Floats]:
    """Batches (3, n)."""
    if isinstance(surface, Composite):
        for member in surface.members:
            yield from _vertices(member)
    elif isinstance(surface, GridGeometry):
        some = _strides(len(surface.xs), len(surface.ys), _MOST_VERTICES)
        xs = surface.xs[some]
        ys = surface.ys[some]
        heights = surface.samples[some, some]
        for rows in even_slices(len(ys), 1 + _BATCH // len(xs)):
            x, y = surface.to_world(*np.meshgrid(xs, ys[rows]))
            yield np.array([x, y, heights[rows]]).reshape(3, -1)
    elif isinstance(surface, MeshGeometry):
        vertices = surface.vertices[:: 1 + len(surface.vertices) // _MOST_VERTICES]
        for batch in even_slices(len(vertices), _BATCH):
            yield np.ascontiguousarray(vertices[batch].T)
