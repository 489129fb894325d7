"""The two families of parallel lines that a grid's vertices lie on."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import even_slices, in_parallel

_NO_TURN = 1e-4  # radians; less is taken as none, until the lines prove to lean
_MOST_ATTEMPTS = 3
# Values in neighbouring bins are on one line, so a bin is far narrower than a cell.
_BINS_PER_CELL = 128
_MOST_BINS = 4e6
_QUARTER_TURN_ROUNDING = 2e-7  # what float32 leaves in a matrix where there should be nothing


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


class Lines(NamedTuple):
    """In a mesh's own space."""

    turn: float  # of the first family's axis from X, in radians
    families: tuple[Family, Family]


def find_lines(vertices: Floats, turn: float, cell: float, slack: float) -> Lines | None:
    """The lines that all `vertices` (n, 3) are within `slack` of, from a guess of their turn."""
    x, y = np.ascontiguousarray(vertices[:, :2].T)
    if abs(turn) < _NO_TURN:
        turn = 0.0
    for _ in range(_MOST_ATTEMPTS):
        along, across = _unturned(x, y, turn)
        gather = partial(_gather, (along, across), cell)
        (columns, column_error), (rows, row_error) = in_parallel(gather, even_slices(2, 1))
        if max(abs(column_error).max(), abs(row_error).max()) <= slack:
            return Lines(turn, (columns, rows))
        # A turn that is slightly wrong shows as lines that lean: fit the lean, and try again.
        line = columns.line_of_vertex
        middles = np.bincount(line, across) / np.bincount(line)
        lever = across - middles[line]
        turn -= float(lever @ column_error / (lever @ lever + np.finfo(float).tiny))
    return None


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


def in_world(lines: Lines, matrix: Floats) -> tuple[Family, Family, Floats | None]:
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
