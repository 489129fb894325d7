"""The lattice that one or more files share, and the part of it that is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import TerrainSnapError
from ...numeric.arrays import Floats
from ..formats.base import LONGEST_SIDE, BadFileError, Facts
from ..geo.map_frame import FULL_TURN
from .naming import called
from .source import Source

_MOST_MISFIT = 0.02  # in cells: how far a tile's samples may be from the lattice
_CROP_SLACK = 1e-6  # in cells, so that a crop along a line has that line


@dataclass(frozen=True)
class Span:
    """The lattice along X or along Y."""

    lines: Floats  # rising, after the hints, the crop and the step
    wanted: range  # their numbers in the whole lattice
    tiles: list[range]  # the numbers of each file's lines in it

    def share_of(self, tile: int) -> tuple[range, slice]:
        """Which of a file's own lines are wanted, and where they go among `lines`."""
        own = self.tiles[tile]
        wanted = self.wanted
        start = max(0, -((wanted.start - own.start) // wanted.step))
        stop = max(0, -((wanted.start - own.stop) // wanted.step))
        shared = wanted[start:stop]
        numbers = range(shared.start - own.start, shared.stop - own.start, wanted.step)
        return numbers, slice(start, start + len(shared))


def gather_across_date_line(sources: Sequence[Source]) -> None:
    """Of tiles in degrees, those beyond 180° move a full turn east, to lie beside the others."""
    by_west = sorted(sources, key=lambda source: source.lines(0)[0])
    wests = np.array([source.lines(0)[0] for source in by_west])
    easts = np.maximum.accumulate([source.lines(0)[-1] for source in by_west])
    gaps = wests[1:] - easts[:-1]
    gap_behind = wests[0] + FULL_TURN - easts[-1]
    if gaps.max() > max(gap_behind, 0) + 1.5 * by_west[0].spacing(0):
        for source in by_west[: gaps.argmax() + 1]:
            source.move_east(FULL_TURN)


def span_of(sources: Sequence[Source], axis: int, given: Facts) -> Span:
    """Axis 0 is X."""
    if len(sources) == 1:
        lines = sources[0].lines(axis)
        tiles = [range(len(lines))]
    else:
        lines, tiles = _joined(sources, axis)
    start = given.get("origin", (lines[0], lines[0]))[axis]
    if "spacing" in given:
        lines = start + np.arange(len(lines)) * given["spacing"][axis]
    elif "origin" in given and sources[0].is_even:
        lines = start + np.arange(len(lines)) * sources[0].spacing(axis)
    elif "origin" in given:
        lines = lines - lines[0] + start
    if not (np.diff(lines) > 0).all():
        raise BadFileError("its spacing is too small for its origin; correct one of them")
    wanted = _wanted(lines, axis, given)
    return Span(lines[wanted.start : wanted.stop : wanted.step].copy(), wanted, tiles)


def _joined(sources: Sequence[Source], axis: int) -> tuple[Floats, list[range]]:
    every = [source.lines(axis) for source in sources]
    first = min(lines[0] for lines in every)
    last = max(lines[-1] for lines in every)
    cells = round((last - first) / sources[0].spacing(axis))
    if cells >= LONGEST_SIDE:
        raise too_far_apart()
    lattice = np.linspace(first, last, cells + 1)
    step = (last - first) / cells
    tiles = []
    for source, lines in zip(sources, every, strict=True):
        start = round((lines[0] - first) / step)
        own = lattice[start : start + len(lines)]
        if len(own) < len(lines) or abs(own - lines).max() > _MOST_MISFIT * step:
            raise TerrainSnapError(
                f'The samples of "{source.path.name}" do not line up with those of the other '
                "tiles; import them one at a time, or resample them to one lattice in a GIS."
            )
        tiles.append(range(start, start + len(lines)))
    return lattice, tiles


def too_far_apart() -> TerrainSnapError:
    return TerrainSnapError(
        "The tiles lie far apart; import neighbours together, and others alone."
    )


def _wanted(lines: Floats, axis: int, given: Facts) -> range:
    inside = range(len(lines))
    if "crop" in given:
        low, high = given["crop"][axis::2]
        slack = _CROP_SLACK * (lines[-1] - lines[0]) / (len(lines) - 1)
        start = np.searchsorted(lines, low - slack)
        inside = inside[start : np.searchsorted(lines, high + slack, side="right")]
    if len(inside) < 2:
        raise BadFileError(
            f"its {'xy'[axis]} runs from {lines[0]:.10g} to {lines[-1]:.10g}, so "
            f"{called('crop')} holds no cell of it; give west, south, east and north on the table"
        )
    wanted = inside[:: given.get("step", 1)]
    if len(wanted) < 2:
        raise BadFileError(
            f"it is only {len(inside)} samples across; give a {called('step')} below that"
        )
    return wanted
