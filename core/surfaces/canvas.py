"""Rows of samples that keep the greatest of all the heights that are drawn on them."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices, weighted_slices
from ..numeric.ragged import owners

_NO_PLANE = np.array([[-np.inf], [0], [0]])


class Spans(NamedTuple):
    """Runs of samples within a row, none of them empty. A plane has at most one in each row."""

    planes: Floats  # (3, planes): the height at the first sample, what a column adds, and a row
    plane: Ints  # (spans,), as are the next two
    start: Ints  # the number of its first sample, counted row by row
    stop: Ints


class Canvas:
    """Spans are held back while they may all lie side by side, which is much quicker to draw."""

    def __init__(self, samples: Floats) -> None:
        """`samples` [row, column] are contiguous, and have their heights after `finish`."""
        self._samples = samples
        self._held: list[Spans] = []
        self._room = samples.size
        self._is_blank = True

    def draw(self, spans: Spans) -> None:
        self._held.append(spans)
        self._room -= int((spans.stop - spans.start).sum(dtype=np.int64))
        if self._room < 0:
            self._draw_layers()

    def finish(self) -> None:
        """A sample that no span covers is minus infinity."""
        plane = self._only_planes() if self._is_blank else None
        if plane is None:
            self._draw_layers()
        else:
            self._fill(plane)

    def _only_planes(self) -> Ints | None:
        """Each sample's plane [row, column], counted from 1; None if any two spans overlap."""
        firsts = np.cumsum([1] + [spans.planes.shape[1] for spans in self._held]).tolist()
        numbers = [spans.plane + first for spans, first in zip(self._held, firsts, strict=False)]
        # A running sum, to which a span adds its number at its start, and takes it off at its stop.
        changes = np.zeros(self._samples.size + 1, np.int32)
        for spans, number in zip(self._held, numbers, strict=True):
            changes[spans.stop] = -number
        for spans, number in zip(self._held, numbers, strict=True):
            changes[spans.start] += number
        plane = np.cumsum(changes, dtype=np.int32, out=changes)
        # The first span to start on another finds a number there that is not its own.
        for spans, number in zip(self._held, numbers, strict=True):
            if not np.array_equal(plane.take(spans.start), number):
                return None
        return plane[:-1].reshape(self._samples.shape)

    def _fill(self, plane: Ints) -> None:
        height, per_column, per_row = np.hstack([_NO_PLANE, *(each.planes for each in self._held)])
        row_count, width = self._samples.shape
        row = np.arange(row_count, dtype=np.float64)[:, None]
        column = np.arange(width, dtype=np.float64)
        for rows in even_slices(row_count, 1 + 2 * CHUNK // width):
            own = plane[rows].astype(np.intp)
            z = per_column.take(own, mode="clip")  # the quickest mode; all are in range
            z *= column
            rise = per_row.take(own, mode="clip")
            rise *= row[rows]
            z += rise
            np.add(z, height.take(own, mode="clip"), out=self._samples[rows])

    def _draw_layers(self) -> None:
        """The spans that were held, sample by sample, however they overlap."""
        if self._is_blank:
            self._samples[:] = -np.inf
            self._is_blank = False
        width = self._samples.shape[1]
        for planes, plane, start, stop in self._held:
            height, per_column, per_row = (values.take(plane) for values in planes)
            row = start // width
            height += per_row * row + per_column * (start - row * width)
            counts = stop - start
            for some in weighted_slices(counts, CHUNK):
                self._draw_lines(start[some], counts[some], height[some], per_column[some])
        self._held.clear()

    def _draw_lines(self, start: Ints, counts: Ints, height: Floats, slope: Floats) -> None:
        """Straight lines of heights, from the sample number `start`. All are (lines,)."""
        # They are laid end to end, and each is a straight line in the position there.
        ends = np.cumsum(counts, dtype=np.intp)
        begins = ends - counts
        line = owners(counts, ends)
        position = np.arange(len(line), dtype=np.intp)
        z = slope.take(line, mode="clip")
        z *= position
        z += (height - slope * begins).take(line, mode="clip")
        position += (start - begins).take(line, mode="clip")
        draw_points(self._samples.reshape(-1), position, z)


def draw_points(samples: Floats, position: Ints, z: Floats) -> None:
    """Raises the flat `samples` at `position` (n,) to `z` (n,), where that is higher.

    np.maximum.at alone would do, but it holds the GIL, and in numpy 1.24 it is very slow.
    """
    highest = samples.take(position, mode="clip")
    np.maximum(highest, z, out=highest)
    samples[position] = highest
    # Where a position comes twice, the lower height may have been written last.
    covered = np.flatnonzero(samples.take(position, mode="clip") < highest)
    if len(covered):
        np.maximum.at(samples, position[covered], highest[covered])
