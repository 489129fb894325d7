"""The rows and columns that a list of points lies in."""

import numpy as np

from ....numeric.arrays import Floats, Ints
from ..base import Facts

_SIDECAR_SLACK = 0.01  # in cells
_MOST_ROUNDING = 0.05  # in cells: how far apart the numbers of one line may be


def exact_lines(values: Floats, known: Facts, axis: int) -> tuple[Floats, Ints]:
    """The lattice's lines along one axis, and the line of each value."""
    if "points" in known:  # the sidecar also knows of lines that are all holes
        start, step, count = (known[name][axis] for name in ("origin", "spacing", "size"))
        place = (values - start) / step
        index = np.clip(np.rint(place), 0, count - 1)
        if abs(place - index).max() < _SIDECAR_SLACK:
            return start + step * np.arange(count), index.astype(np.int32)
    lines = np.unique(values)
    return lines, np.searchsorted(lines, values).astype(np.int32)


def merged_lines(lines: Floats, index: Ints) -> tuple[Floats, Ints]:
    """The same, with lines that differ only by rounding made one."""
    gaps = np.diff(lines)
    if not len(gaps):
        return lines, index
    # The gap that most of the extent is made of; rounding makes many gaps, but little extent.
    rising = np.sort(gaps)
    cell = rising[np.searchsorted(np.cumsum(rising), rising.sum() / 2)]
    starts_line = np.concatenate([[True], gaps > _MOST_ROUNDING * cell])
    firsts = lines[starts_line]
    lasts = lines[np.roll(starts_line, -1)]
    if len(firsts) < 2 or (lasts - firsts).max() > _MOST_ROUNDING * cell:
        return lines, index
    merged = (firsts + lasts) / 2
    merged[[0, -1]] = lines[[0, -1]]  # so that every point is on the table
    return merged, (np.cumsum(starts_line, dtype=np.int32) - 1)[index]
