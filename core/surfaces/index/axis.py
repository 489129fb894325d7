"""The lines of a grid along one direction, and which cell a coordinate is in."""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ..piercing import EPSILON


def ceiling_within(values: Floats, most: int) -> Floats:
    """Rounded up, and kept from 0 to `most`."""
    rounded = np.ceil(values)
    # Looking costs a fifth of what clipping does.
    if rounded.min(initial=0) < 0 or rounded.max(initial=0) > most:
        np.clip(rounded, 0, most, out=rounded)
    return rounded


class Axis:
    def __init__(self, lines: Floats) -> None:
        """`lines` rise strictly."""
        self.lines = lines
        self.lines.flags.writeable = False
        self.cells = len(lines) - 1
        self.first = float(lines[0])
        self.last = float(lines[-1])
        self.step = (self.last - self.first) / self.cells
        self._widths = np.diff(lines)
        # How far the lines are from evenly spaced ones.
        self.drift = float(abs(lines - np.linspace(self.first, self.last, len(lines))).max())
        self.exactly_even = self.drift <= 4 * EPSILON * max(-self.first, self.last)
        # Lines from float32 vertices are a little off, but division still finds the cell.
        self.even = self.drift <= 0.01 * self.step

    def _divided(self, values: Floats) -> tuple[Ints, Floats]:
        scaled = values - self.first
        scaled *= 1 / self.step
        # Through int32, which converts several times faster.
        if scaled.min(initial=0) >= 0 and scaled.max(initial=0) < self.cells:
            return scaled.astype(np.int32), scaled
        # NaN and overflow end up in range.
        cell = np.clip(scaled, 0, self.cells - 1).astype(np.int32)
        return np.maximum(cell, 0, out=cell), scaled

    def search(self, values: Floats) -> tuple[Ints, Floats]:
        """As `locate`, more slowly, with fractions of exactly 0 or 1 on the lines."""
        cell = np.clip(np.searchsorted(self.lines, values, side="right") - 1, 0, self.cells - 1)
        return cell, (values - self.lines.take(cell)) / self._widths.take(cell)

    def locate(self, values: Floats) -> tuple[Ints, Floats]:
        """The nearest cell and the fraction across it, which leaves 0..1 beyond the ends."""
        if not self.even:
            return self.search(values)
        cell, fraction = self._divided(values)
        if self.exactly_even:
            fraction -= cell
            return cell, fraction
        wide = cell.astype(np.intp)
        fraction = values - self.lines.take(wide)
        fraction /= self._widths.take(wide)
        astray = np.flatnonzero((fraction < 0) | (fraction > 1))
        if len(astray):
            cell[astray], fraction[astray] = self.search(values[astray])
        return cell, fraction

    def count_below(self, values: Floats) -> Ints:
        """How many exactly even lines are below each value, give or take rounding."""
        scaled = values - self.first
        scaled *= 1 / self.step
        return ceiling_within(scaled, self.cells + 1).astype(np.int32)

    def cover(self, low: Floats, high: Floats, margin: float) -> tuple[Ints, Ints]:
        """The first and last cell of a run that covers each widened interval."""
        if not self.even:
            return self.search(low - margin)[0], self.search(high + margin)[0]
        margin += self.drift
        return self._divided(low - margin)[0], self._divided(high + margin)[0]
