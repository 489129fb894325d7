"""Recognising a mesh that is a grid, whatever its vertex order, turn or scale."""

from functools import cached_property

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, in_parallel
from .grid import MOST_SAMPLES, Grid

# Blender's own grids are up to 1e-4 of a cell off their lines.
_CELL_TOLERANCE = 3e-4
_SAMPLED_TRIANGLES = 256
# A thin diagonal strip is a lattice too, but its table would be nearly all holes.
_MOST_NODES_PER_VERTEX = 16
# Bits, so that a cell whose halves disagree shows both.
_SW_NE, _NW_SE = 1, 2


class Lattice(Grid):
    """A grid that reports triangles, u and v as the mesh that it came from numbers them."""

    _triangles: Ints
    _node_of_vertex: Ints

    @property
    def triangle_count(self) -> int:
        return len(self._triangles)

    @cached_property
    def _source_triangles(self) -> Ints:
        source = np.full(self._slots, -1, np.int32)

        def fill(piece: slice) -> None:
            nodes = self._node_of_vertex.take(self._triangles[piece].T)
            slot, _ = _classify(nodes, self._x.cells)
            source[slot] = np.arange(piece.start, piece.stop)

        in_parallel(fill, even_slices(len(self._triangles)))
        return source

    def _published(self, triangles: Ints) -> Ints:
        return self._source_triangles.take(triangles)

    def _published_corners(self, triangles: Ints) -> Floats:
        nodes = self._node_of_vertex.take(self._triangles.take(triangles, 0).T)
        return self._node_positions(*np.divmod(nodes, self._x.cells + 2))


def leg_direction(vertices: Floats, triangles: Ints, matrix: Floats) -> float | None:
    """A quick look at some triangles: the turn of their shared right angle, or None.

    It is measured in the mesh's own space if that stands upright, else in the world's.
    """
    sampled = vertices[triangles[:: 1 + len(triangles) // _SAMPLED_TRIANGLES]].astype(np.float64)
    if matrix[:2, 2].any() or matrix[2, :2].any():
        sampled = sampled @ matrix[:3, :3].T
    points = sampled[..., 0] + 1j * sampled[..., 1]
    edges = points - np.roll(points, 1, axis=1)
    legs = np.take_along_axis(edges, np.argsort(abs(edges), axis=1)[:, :2], axis=1)
    if not abs(legs).min() > 0:
        return None
    quarter_turns = (legs / abs(legs)) ** 4
    mean = quarter_turns.mean()
    return float(np.angle(mean) / 4) if abs(quarter_turns - mean).max() < 0.05 else None


def recognise(
    vertices: Floats, triangles: Ints, matrix: Floats, tolerance: float
) -> Lattice | None:
    """The grid with exactly these triangles, if there is one. `matrix` keeps Z upright."""
    turn = leg_direction(vertices, triangles, matrix)
    if turn is None or not np.linalg.det(matrix[:2, :2]):
        return None
    sampled = vertices[triangles[:: 1 + len(triangles) // _SAMPLED_TRIANGLES], :2]
    cell = float(np.linalg.norm(sampled - np.roll(sampled, 1, axis=1), axis=2).min())
    scale = np.linalg.norm(matrix[:2, :2], axis=0)
    slack = max(_CELL_TOLERANCE * cell, min(2 * tolerance / scale.max(), 0.01 * cell))
    found = _find_lines(vertices, turn, cell, slack)
    if found is None:
        return None
    turn, lines, indices = found
    basis = matrix[:2, :2] @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
    (xs, ys), (column, row), frame = _orient(lines, indices, basis, matrix[:2, 3])
    most = min(_MOST_NODES_PER_VERTEX * len(vertices), MOST_SAMPLES)
    if min(len(xs), len(ys)) < 2 or len(xs) * len(ys) > most:
        return None
    node = row * np.int32(len(xs)) + column
    z = vertices[:, 2].astype(np.float64) * matrix[2, 2] + matrix[2, 3]
    heights = np.full(len(xs) * len(ys), np.nan)
    heights[node] = z
    # Tiles repeat the vertices on their seams, and must agree on the height there.
    agreement = max(tolerance, 5e-7 * max(-z.min(), z.max()))
    if not abs(heights.take(node) - z).max() <= agreement:
        return None
    node += row  # a spare column, so that no triangle can wrap round to the next row
    splits = _find_splits(node, triangles, len(xs) - 1, len(ys) - 1)
    if splits is None:
        return None
    lattice = Lattice.__new__(Lattice)
    lattice._set_up(xs, ys, heights.reshape(len(ys), len(xs)), *splits, frame, tolerance)
    lattice._triangles, lattice._node_of_vertex = triangles, node
    return lattice


def _find_lines(
    vertices: Floats, turn: float, cell: float, slack: float
) -> tuple[float, list[Floats], list[Ints]] | None:
    """The exact turn, the lines along both axes, and each vertex's line on both."""
    x, y = np.ascontiguousarray(vertices[:, :2].T)
    if abs(turn) < 1e-4:
        turn = 0.0
    for _ in range(3):
        along, across = x, y
        if turn:
            cos, sin = np.cos([turn]), np.sin([turn])
            along, across = cos * x + sin * y, cos * y - sin * x
        both = (along, across)
        lines, indices, errors = zip(
            *in_parallel(
                lambda axis, both=both: _cluster(both[axis.start], cell),  # type: ignore[misc]
                [slice(0, 1), slice(1, 2)],
            ),
            strict=True,
        )
        if max(abs(error).max() for error in errors) <= slack:
            return turn, list(lines), list(indices)
        # A turn that is slightly wrong shows as lines that lean; measure the lean and retry.
        count = np.bincount(indices[0])
        lever = across - (np.bincount(indices[0], across) / count)[indices[0]]
        turn -= float(lever @ errors[0] / max(lever @ lever, 1e-300))
    return None


def _cluster(values: Floats, cell: float) -> tuple[Floats, Ints, Floats]:
    """The lines that values gather on, each value's line, and its distance from that."""
    low, high = values.min(), values.max()
    per_unit = min(128 / cell, 4e6 / max(float(high - low), 1e-30))
    bins = ((values - low) * per_unit).astype(np.int32).astype(np.intp)
    occupied = np.zeros(bins.max() + 2, bool)
    occupied[1:][bins] = True
    line_of_bin = np.cumsum(occupied[1:] & ~occupied[:-1]) - 1
    index = line_of_bin.take(bins)
    lines = np.empty(line_of_bin[-1] + 1, values.dtype)
    lines[index] = values
    lines[0], lines[-1] = low, high
    return lines.astype(np.float64), index.astype(np.int32), values - lines.take(index)


def _orient(
    lines: list[Floats], indices: list[Ints], basis: Floats, offset: Floats
) -> tuple[list[Floats], list[Ints], Floats | None]:
    """Swap and reverse the axes to run nearest to east and north, in world units."""
    scale = np.linalg.norm(basis, axis=0)
    basis, lines = basis / scale, [lines[0] * scale[0], lines[1] * scale[1]]
    if abs(basis[0, 0] * basis[1, 1]) < abs(basis[0, 1] * basis[1, 0]):
        basis, lines, indices = basis[:, ::-1].copy(), lines[::-1], indices[::-1]
    for axis in (0, 1):
        if basis[axis, axis] < 0:
            basis[:, axis] *= -1
            lines[axis] = -lines[axis][::-1]
            indices[axis] = np.int32(len(lines[axis]) - 1) - indices[axis]
    # A quarter turn in float32 leaves about 1e-7 where there should be nothing.
    if abs(basis - np.eye(2)).max() < 2e-7:
        return [lines[0] + offset[0], lines[1] + offset[1]], indices, None
    return lines, indices, np.column_stack([basis, offset])


def _classify(nodes: Ints, cells_across: int) -> tuple[Ints, Ints]:
    """For corner nodes (3, n): each triangle's number in the grid, and its split or 0 if none."""
    stride = cells_across + 2
    a, b, c = nodes
    first = np.minimum(np.minimum(a, b), c)
    last = np.maximum(np.maximum(a, b), c) - first
    middle = (a - first) + (b - first) + (c - first) - last
    southern = middle == 1
    sw_ne = (last == stride + 1) & (southern | (middle == stride))
    north_east = middle == stride - 1
    nw_se = (last == stride) & (southern | north_east)
    first -= north_east
    slot = 2 * (first - 2 * (first // stride)) + ~southern
    return slot, sw_ne.view(np.int8) * np.int8(_SW_NE) + nw_se.view(np.int8) * np.int8(_NW_SE)


def _find_splits(
    node: Ints, triangles: Ints, columns: int, rows: int
) -> tuple[Flags, Flags | None] | None:
    """Which cells are split NW-SE and which halves are absent; None if any triangle is a misfit."""
    halves = np.zeros((rows, columns, 2), np.int8)

    def fill(piece: slice) -> bool:
        slot, split = _classify(node.take(triangles[piece].T), columns)
        if not split.all():
            return False
        halves.reshape(-1)[slot] = split
        return True

    if not all(in_parallel(fill, even_slices(len(triangles), CHUNK))):
        return None
    splits = halves[..., 0] | halves[..., 1]
    if np.count_nonzero(halves) != len(triangles) or (splits == _SW_NE | _NW_SE).any():
        return None
    return splits == _NW_SE, None if halves.size == len(triangles) else halves == 0
