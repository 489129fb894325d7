"""A shortcut for very many heights on a small mesh, where most points are far from any edge.

The area that is asked about is divided into cells. One that no edge comes near, and that has one
triangle over it, answers from that triangle's plane, with no search.
"""

from itertools import product

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import CHUNK, even_slices, in_parallel
from ...numeric.ragged import expand
from ..geometry import Geometry
from ..piercing import plane_slopes, reciprocal, slab_interval
from ..triangles import Triangles

_FEWEST_POINTS = 100_000
_POINTS_PER_TRIANGLE = 10  # with fewer, finding the plain cells costs more than it saves
_POINTS_PER_CELL = 2
_MOST_CELLS_ACROSS = 1024
_TRIANGLES_AT_ONCE = 4096
_STRIDE = 0.8  # cells between the places at which an edge is marked
_CLEARANCE = 0.05  # cells on each side of an edge; with the stride, less than one cell in all


def plain_cells(mesh: Geometry, triangles: Triangles, x: Floats, y: Floats) -> "PlainCells | None":
    """For the points (n,); None where it would not pay."""
    if not mesh.slots or len(x) < max(_FEWEST_POINTS, _POINTS_PER_TRIANGLE * mesh.slots):
        return None
    low = np.maximum([np.fmin.reduce(x), np.fmin.reduce(y)], mesh.bounds[0, :2])
    high = np.minimum([np.fmax.reduce(x), np.fmax.reduce(y)], mesh.bounds[1, :2])
    across = min(int(np.sqrt(len(x) / _POINTS_PER_CELL)), _MOST_CELLS_ACROSS)
    size = (high - low) / across
    if not (size * _CLEARANCE > 2 * mesh.tolerance).all():
        return None
    return PlainCells(mesh, triangles, low - size, size, across + 2)


class PlainCells:
    def __init__(
        self, mesh: Geometry, triangles: Triangles, corner: Floats, size: Floats, across: int
    ) -> None:
        """`across` × `across` cells of `size` (2,). The outermost stand for all that is outside."""
        self._corner = corner
        self._size = size
        self._across = across
        is_clear = ~self._near_edges(triangles).ravel()

        # Along a run of clear cells the same triangles lie over each, so one look serves it all.
        is_start = is_clear & ~np.roll(is_clear, 1)
        row, column = np.divmod(np.flatnonzero(is_start), across)
        x = corner[0] + (column + 0.5) * size[0]
        y = corner[1] + (row + 0.5) * size[1]
        found = mesh.crossings(x, y)
        found = found.take(np.bincount(found.point)[found.point] == 1)
        corners = mesh.corners(found.triangle)
        # For each run: its triangle's first corner and slopes. Run 0 is all the other cells.
        self._planes = np.full((5, len(x) + 1), np.nan)
        self._planes[:, found.point + 1] = np.concatenate([corners[:, 0], plane_slopes(corners)])
        self._runs = np.cumsum(is_start, dtype=np.int32) * is_clear

    def _near_edges(self, triangles: Triangles) -> Flags:
        """[row, column]: the cells that an edge may pass through or near, and the outermost."""
        is_near = np.ones((self._across, self._across), bool)
        is_near[1:-1, 1:-1] = False
        far_corner = self._corner + self._across * self._size
        in_view = (self._corner <= triangles.high[:2].T) & (far_corner >= triangles.low[:2].T)
        seen = np.flatnonzero(in_view[:, 0] & in_view[:, 1] & (triangles.area != 0))

        def mark(batch: slice) -> None:
            ends = self._strides(triangles.corners(seen[batch]))
            for (column, _), (_, row) in product(ends, repeat=2):
                is_near.reshape(-1)[row * self._across + column] = True

        in_parallel(mark, even_slices(len(seen), _TRIANGLES_AT_ONCE))
        return is_near

    def _strides(self, corners: Floats) -> tuple[Ints, Ints]:
        """The first and the last cell (2, n) of short stretches that cover the triangles' edges."""
        flat = (corners[:2] - self._corner[:, None, None]) / self._size[:, None, None]
        starts: Floats = flat.reshape(2, -1)
        steps = np.roll(flat, -1, axis=1).reshape(2, -1) - starts
        inner = np.full((2, 1), 0.5), np.full((2, 1), self._across - 0.5)
        enter, leave = slab_interval(*inner, starts, reciprocal(steps))
        leave = np.minimum(leave, 1)
        inside = np.flatnonzero(enter <= leave)
        starts = (starts + enter * steps).take(inside, 1)
        steps = (steps * (leave - enter)).take(inside, 1)

        counts = 1 + (abs(steps).max(0, initial=0) / _STRIDE).astype(np.intp)
        number = expand(np.zeros(len(counts), np.intp), counts)[1]
        stride = (steps / counts).repeat(counts, 1)
        middles = starts.repeat(counts, 1) + (number + 0.5) * stride
        reach = abs(stride) / 2 + _CLEARANCE
        return (middles - reach).astype(np.intp), (middles + reach).astype(np.intp)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """At points (n,); NaN for one that is in no plain cell."""
        heights = np.empty(len(x))

        def fill(batch: slice) -> None:
            heights[batch] = self._on_planes(x[batch], y[batch])

        in_parallel(fill, even_slices(len(x), CHUNK // 2))
        return heights

    def _on_planes(self, x: Floats, y: Floats) -> Floats:
        last = self._across - 1
        # fmin and fmax take a point that is not a number to the rim.
        column = np.fmax(np.fmin((x - self._corner[0]) / self._size[0], last), 0).astype(np.int32)
        row = np.fmax(np.fmin((y - self._corner[1]) / self._size[1], last), 0).astype(np.int32)
        run = self._runs.take(row * self._across + column).astype(np.intp)
        x0, y0, z0, east, north = (values.take(run, mode="clip") for values in self._planes)
        return z0 + east * (x - x0) + north * (y - y0)
