"""Recognising a mesh that is a grid, whatever its vertex order, turn or scale."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from .grid_geometry import MOST_SAMPLES, GridGeometry

# Blender's own grids are up to 1e-4 of a cell off their lines; tiles may be as far as their seams.
_CELL_TOLERANCE = 3e-4
_WIDEST_SEAM = 0.01  # of a cell
_SAMPLED_TRIANGLES = 256
_RIGHT_ANGLE_TOLERANCE = 0.05  # radians, in four times a leg's direction
_HEIGHT_ROUNDING = 5e-7  # a few steps of float32
# A thin diagonal strip is a lattice too, but its table would be nearly all holes.
_MOST_NODES_PER_VERTEX = 16
# Bits, so that a cell whose halves disagree shows both.
_SW_NE = np.int8(1)
_NW_SE = np.int8(2)
_NO_TURN = 1e-4  # radians; less is taken as none, until the lines prove to lean
_MOST_ATTEMPTS = 3
# Values in neighbouring bins are on one line, so a bin is far narrower than a cell.
_BINS_PER_CELL = 128
_MOST_BINS = 4e6
_LONGEST_ROW = 32769
_QUARTER_TURN_ROUNDING = 2e-7  # what float32 leaves in a matrix where there should be nothing


class _Cells(NamedTuple):
    """How a mesh's triangles fill the cells of a grid."""

    triangles: Ints  # (m, 3)
    # (vertices,): row * (columns + 1) + column. With the spare column, no triangle can wrap round.
    node_of_vertex: Ints
    nw_se: Flags  # [row, column]
    absent: Flags | None  # [row, column, half]


class Lattice(GridGeometry):
    """A grid that reports triangles, u and v as the mesh that it came from numbers them."""

    def __init__(
        self,
        axes: tuple[Floats, Floats],
        samples: Floats,
        cells: _Cells,
        frame: Floats | None,
        tolerance: float,
    ) -> None:
        super().__init__(*axes, samples, cells.nw_se, cells.absent, frame, tolerance)
        self._triangles = cells.triangles
        self._node_of_vertex = cells.node_of_vertex

    @property
    def triangle_count(self) -> int:
        return len(self._triangles)

    @cached_property
    def _triangle_in_slot(self) -> Ints:
        source = np.full(self.slots, -1, np.int32)

        def fill(batch: slice) -> None:
            nodes = self._node_of_vertex.take(self._triangles[batch].T)
            slot, _ = _classify(nodes, self.x_axis.cells)
            source[slot] = np.arange(batch.start, batch.stop)

        in_parallel(fill, even_slices(len(self._triangles)))
        return source

    def reported(self, triangles: Ints) -> Ints:
        return self._triangle_in_slot.take(triangles)

    def reported_corners(self, triangles: Ints) -> Floats:
        nodes = self._node_of_vertex.take(self._triangles.take(triangles, 0).T)
        row, column = np.divmod(nodes, self.x_axis.cells + 2)
        return self._node_positions(row, column)


def _some_corners(vertices: Floats, triangles: Ints) -> Floats:
    """(some, 3, 3): the corners of a few triangles from all over the mesh."""
    return vertices[triangles[:: 1 + len(triangles) // _SAMPLED_TRIANGLES]]


def leg_direction(vertices: Floats, triangles: Ints, matrix: Floats) -> float | None:
    """A quick look at some triangles: the turn of their shared right angle, or None.

    It is measured in the mesh's own space if `matrix` (4, 4) stands upright, else in the world's.
    """
    corners = _some_corners(vertices, triangles).astype(np.float64)
    if matrix[:2, 2].any() or matrix[2, :2].any():
        corners = corners @ matrix[:3, :3].T
    points = corners[..., 0] + 1j * corners[..., 1]
    edges = points - np.roll(points, 1, axis=1)
    two_shortest = np.argsort(abs(edges), axis=1)[:, :2]
    legs = np.take_along_axis(edges, two_shortest, axis=1)
    if not abs(legs).min() > 0:
        return None
    # To the fourth power, directions that differ by right angles are the same complex number.
    directions = (legs / abs(legs)) ** 4
    mean = directions.mean()
    if not abs(directions - mean).max() < _RIGHT_ANGLE_TOLERANCE:
        return None
    return float(np.angle(mean) / 4)


def recognise(
    vertices: Floats, triangles: Ints, matrix: Floats, tolerance: float
) -> Lattice | None:
    """The grid with exactly these `triangles` (m, 3), if there is one.

    `vertices` (n, 3) are local, and `matrix` (4, 4) keeps Z upright.
    """
    turn = leg_direction(vertices, triangles, matrix)
    if turn is None or not np.linalg.det(matrix[:2, :2]):
        return None
    corners = _some_corners(vertices, triangles)[..., :2]
    cell = float(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).min())
    scale = np.linalg.norm(matrix[:2, :2], axis=0).max()
    seam = min(2 * tolerance / scale, _WIDEST_SEAM * cell)
    lines = find_lines(vertices, turn, cell, slack=max(_CELL_TOLERANCE * cell, seam))
    if lines is None:
        return None
    (xs, column), (ys, row), frame = in_world(lines, matrix)
    most_nodes = min(_MOST_NODES_PER_VERTEX * len(vertices), MOST_SAMPLES)
    if min(len(xs), len(ys)) < 2 or len(xs) * len(ys) > most_nodes:
        return None

    sample_of_vertex = row * np.int32(len(xs)) + column
    z = np.multiply(vertices[:, 2], matrix[2, 2], dtype=np.float64)
    z += matrix[2, 3]
    samples = _samples_of(z, sample_of_vertex, len(xs) * len(ys), tolerance)
    if samples is None:
        return None

    cells = _fill_cells(sample_of_vertex + row, triangles, len(xs) - 1, len(ys) - 1)
    if cells is None:
        return None
    return Lattice((xs, ys), samples.reshape(len(ys), len(xs)), cells, frame, tolerance)


def _samples_of(z: Floats, sample_of_vertex: Ints, count: int, tolerance: float) -> Floats | None:
    """The heights of all `count` nodes. None if two vertices on one node disagree."""
    if len(z) == count and (sample_of_vertex[1:] > sample_of_vertex[:-1]).all():
        return z
    samples = np.full(count, np.nan)
    samples[sample_of_vertex] = z
    # Tiles repeat the vertices on their seams.
    agreement = max(tolerance, _HEIGHT_ROUNDING * max(-z.min(), z.max()))
    return samples if abs(samples.take(sample_of_vertex) - z).max() <= agreement else None


def _classify(nodes: Ints, cells_across: int) -> tuple[Ints, Ints]:
    """For corner nodes (3, n): each triangle's slot, and its split, or 0 if it is no half cell."""
    one_row = cells_across + 2
    a, b, c = nodes
    # The steps from the lowest-numbered corner to the other two tell which half it is.
    first = np.minimum(np.minimum(a, b), c)
    to_last = np.maximum(np.maximum(a, b), c) - first
    to_middle = a + b + c - 3 * first - to_last  # an overflow on the way cancels out
    is_southern = to_middle == 1
    is_north_west = to_middle == one_row
    is_north_east = to_middle == one_row - 1
    sw_ne = (to_last == one_row + 1) & (is_southern | is_north_west)
    nw_se = (to_last == one_row) & (is_southern | is_north_east)
    south_west_node = first - is_north_east
    cell = south_west_node - 2 * (south_west_node // one_row)
    slot = 2 * cell + ~is_southern
    return slot, sw_ne.view(np.int8) * _SW_NE + nw_se.view(np.int8) * _NW_SE


def _fill_cells(node_of_vertex: Ints, triangles: Ints, columns: int, rows: int) -> _Cells | None:
    """None if any triangle is no half of a cell, or two overlap."""
    halves = np.zeros((rows, columns, 2), np.int8)

    def fill(batch: slice) -> bool:
        slot, split = _classify(node_of_vertex.take(triangles[batch].T), columns)
        if not split.all():
            return False
        halves.reshape(-1)[slot] = split
        return True

    if not all(in_parallel(fill, even_slices(len(triangles), CHUNK))):
        return None
    splits = halves[..., 0] | halves[..., 1]
    if np.count_nonzero(halves) != len(triangles) or (splits == _SW_NE | _NW_SE).any():
        return None
    absent = None if halves.size == len(triangles) else halves == 0
    return _Cells(triangles, node_of_vertex, splits == _NW_SE, absent)


class Family(NamedTuple):
    """Parallel lines."""

    positions: Floats  # (lines,), rising
    line_of_vertex: Ints  # (vertices,)

    def scaled(self, factor: float) -> "Family":
        return self._replace(positions=self.positions * factor)

    def shifted(self, distance: float) -> "Family":
        return self._replace(positions=self.positions + distance)

    def mirrored(self) -> "Family":
        last = np.int32(len(self.positions) - 1)
        return Family(-self.positions[::-1], last - self.line_of_vertex)


class GridLines(NamedTuple):
    """In a mesh's own space."""

    turn: float  # of the first family's axis from X, in radians
    families: tuple[Family, Family]


def find_lines(vertices: Floats, turn: float, cell: float, slack: float) -> GridLines | None:
    """The lines that all `vertices` (n, 3) are within `slack` of, from a guess of their turn."""
    x, y = np.ascontiguousarray(vertices[:, :2].T)
    if abs(turn) < _NO_TURN:
        turn = 0.0
        if families := _lines_in_order(x, y, slack):
            return GridLines(turn, families)
    for _ in range(_MOST_ATTEMPTS):
        along, across = _unturned(x, y, turn)
        gather = partial(_gather, (along, across), cell)
        (columns, column_error), (rows, row_error) = in_parallel(gather, even_slices(2, 1))
        if max(abs(column_error).max(), abs(row_error).max()) <= slack:
            return GridLines(turn, (columns, rows))
        # A turn that is slightly wrong shows as lines that lean: fit the lean, and try again.
        line = columns.line_of_vertex
        middles = np.bincount(line, across) / np.bincount(line)
        lever = across - middles[line]
        turn -= float(lever @ column_error / (lever @ lever + np.finfo(float).tiny))
    return None


def _lines_in_order(x: Floats, y: Floats, slack: float) -> tuple[Family, Family] | None:
    """A short cut for vertices (n,) that come row by row from the south-west, as most grids' do."""
    columns = int(np.argmax(y[: _LONGEST_ROW + 1] > y[0] + slack))
    if columns < 2 or len(x) % columns:
        return None
    xs = x[:columns]
    ys = y[::columns]
    is_rising = min(np.diff(xs).min(), np.diff(ys).min()) > 2 * slack
    if not (is_rising and (x.reshape(-1, columns) == xs).all()):
        return None
    if not (y.reshape(-1, columns) == ys[:, None]).all():
        return None
    column = np.tile(np.arange(columns, dtype=np.int32), len(ys))
    row = np.arange(len(ys), dtype=np.int32).repeat(columns)
    return Family(xs.astype(np.float64), column), Family(ys.astype(np.float64), row)


def _unturned(x: Floats, y: Floats, turn: float) -> tuple[Floats, Floats]:
    if not turn:
        return x, y
    cosine = np.cos([turn])  # as an array, so that float32 vertices are turned in float64
    sine = np.sin([turn])
    return cosine * x + sine * y, cosine * y - sine * x


def _gather(coordinates: tuple[Floats, Floats], cell: float, axis: slice) -> tuple[Family, Floats]:
    """The lines that one coordinate (n,) gathers on, and each vertex's distance from its own."""
    values = coordinates[axis.start]
    low = values.min()
    high = values.max()
    span = max(float(high - low), float(np.finfo(np.float32).tiny))
    bins_per_unit = min(_BINS_PER_CELL / cell, _MOST_BINS / span)
    bins = ((values - low) * bins_per_unit).astype(np.int32).astype(np.intp)
    occupied = np.zeros(bins.max() + 2, bool)
    occupied[1:][bins] = True
    starts_a_line = occupied[1:] & ~occupied[:-1]
    line_of_bin = np.cumsum(starts_a_line) - 1
    line = line_of_bin.take(bins)
    # Any of its vertices places a line, but the outermost must hold the whole mesh.
    positions = np.empty(line_of_bin[-1] + 1, values.dtype)
    positions[line] = values
    positions[0] = low
    positions[-1] = high
    family = Family(positions.astype(np.float64), line.astype(np.int32))
    return family, values - positions.take(line)


def in_world(lines: GridLines, matrix: Floats) -> tuple[Family, Family, Floats | None]:
    """The families that count nearest to east and to north, in world units, for `matrix` (4, 4).

    The last is the frame (2, 3) of a grid that stays turned, or None.
    """
    cosine = np.cos(lines.turn)
    sine = np.sin(lines.turn)
    basis = matrix[:2, :2] @ [[cosine, -sine], [sine, cosine]]
    scale = np.linalg.norm(basis, axis=0)
    basis = basis / scale
    families = [family.scaled(size) for family, size in zip(lines.families, scale, strict=True)]
    if abs(basis[0, 0] * basis[1, 1]) < abs(basis[0, 1] * basis[1, 0]):
        basis = basis[:, ::-1].copy()
        families.reverse()
    for axis in (0, 1):
        if basis[axis, axis] < 0:
            basis[:, axis] *= -1
            families[axis] = families[axis].mirrored()
    columns, rows = families
    offset = matrix[:2, 3]
    if abs(basis - np.eye(2)).max() < _QUARTER_TURN_ROUNDING:
        return columns.shifted(offset[0]), rows.shifted(offset[1]), None
    return columns, rows, np.column_stack([basis, offset])
