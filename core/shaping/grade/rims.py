"""The edges from which banks start, and how far each bank goes."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import expand
from ...numeric.rows import rows_of
from ...surfaces.geometry import Geometry
from ..layers import ground_under
from ..plane import dot, gradients, length, to_the_left, unit
from ..tolerances import WELD
from .beds import Beds

_CELLS_PER_STRETCH = 4
_LOOKS = np.radians([-60, -30, 0, 30, 60])  # from straight outwards
_STRIDE = 1.25  # each look at the ground is this much farther out than the last
_SPARE_REACH = 1.2  # for the directions between those that are looked in
# On a hill as steep as the bank, it would never end. It goes this many times as far as on the flat.
_AUTOMATIC_REACH = 8.0


class Rims(NamedTuple):
    """Short stretches of the beds' outlines."""

    start: Floats  # (n, 3)
    step: Floats  # (n, 3), to its end, with the bed on the left
    gradient: Floats  # (n, 2), of the bed
    bed: Ints
    slope: Floats  # of the bank
    shoulder: Floats  # how far the bed carries on before the bank starts
    run: Floats  # how far the bank may go from there

    def take(self, rows: Ints) -> "Rims":
        return rows_of(self, rows)

    def upside_down(self) -> "Rims":
        """With heights negated, a fill is worked out as a cut."""
        flip = np.array([1, 1, -1])
        return self._replace(
            start=self.start * flip, step=self.step * flip, gradient=-self.gradient
        )

    def boxes(self) -> tuple[Floats, Floats]:
        """Corners (n, 2) round all that each may touch."""
        ends = np.stack([self.start, self.start + self.step])[:, :, :2]
        reach = (self.shoulder + self.run)[:, None]
        return ends.min(0) - reach, ends.max(0) + reach


def find_rims(
    beds: Beds, spacing: Floats, shoulder: Floats, ground: Geometry
) -> tuple[Rims, Flags]:
    """The rims, and which beds have a bank that cannot meet the ground at its angle.

    `spacing` (beds,) is the size of the ground's cells under each bed.
    """
    ends, beside = beds.sheet.edges
    is_outline = beside[:, 1] < 0
    start, end = beds.sheet.vertices[ends[is_outline].T]
    triangle = beside[is_outline, 0]
    parts = np.ceil(length(end - start) / (_CELLS_PER_STRETCH * spacing[beds.owner[triangle]]))
    edge, number = expand(np.zeros(len(parts), np.intp), parts.astype(np.intp))
    step = (end - start)[edge] / parts[edge, None]
    bed = beds.owner[triangle[edge]]
    allowed = np.maximum(beds.margin + beds.reach - shoulder, WELD)
    rims = Rims(
        start[edge] + number[:, None] * step,
        step,
        gradients(beds.sheet.corners[triangle[edge]]),
        bed,
        beds.slope[bed],
        shoulder[bed],
        allowed[bed],
    )
    run, is_short = _runs(rims, beds, spacing[bed], ground)
    return rims._replace(run=run), np.bincount(bed, is_short, len(spacing)) > 0


def _runs(rims: Rims, beds: Beds, spacing: Floats, ground: Geometry) -> tuple[Floats, Flags]:
    """How far each bank goes until it first meets the ground, and whether it is stopped short.

    So a cliff that stands beyond the end of a bank is left alone.
    """
    outward = -to_the_left(unit(rims.step))[:, None]
    looks = outward * np.cos(_LOOKS)[:, None] + to_the_left(outward) * np.sin(_LOOKS)[:, None]
    looks = looks.reshape(-1, 2)
    rim = np.arange(len(spacing)).repeat(len(_LOOKS))
    shoulder = rims.shoulder[rim]
    origins = (rims.start + rims.step / 2)[rim]
    origins += shoulder[:, None] * np.column_stack([looks, dot(rims.gradient[rim], looks)])

    def needed_run(rows: Ints, distance: Floats) -> Floats:
        """How long a bank would be, if the ground were all as high as it is at this distance."""
        points = origins[rows]
        points[:, :2] += distance[:, None] * looks[rows]
        rise = np.nan_to_num(ground_under(ground, points).z - points[:, 2])
        bed = rims.bed[rim[rows]]
        return np.maximum(rise * beds.cuts[bed], -rise * beds.fills[bed]) / rims.slope[rim[rows]]

    rows = np.arange(len(rim))
    needed = needed_run(rows, np.zeros(len(rim)))
    on_the_flat = needed.reshape(-1, len(_LOOKS)).max(1, initial=0)
    automatic = np.maximum(_AUTOMATIC_REACH * on_the_flat, _CELLS_PER_STRETCH * spacing)
    allowed = np.where(np.isinf(rims.run), automatic, rims.run)
    distance = np.minimum(np.maximum(needed, spacing[rim] / 2), allowed[rim])
    is_short = np.zeros(len(spacing), bool)
    while len(rows):
        here = needed_run(rows, distance[rows])
        is_open = here > distance[rows]
        is_at_limit = distance[rows] >= allowed[rim[rows]]
        is_short[rim[rows[is_open & is_at_limit]]] = True
        going_on = is_open & ~is_at_limit
        rows = rows[going_on]
        farther = np.maximum(_STRIDE * distance[rows], here[going_on])
        distance[rows] = np.minimum(farther, allowed[rim[rows]])
    farthest = distance.reshape(-1, len(_LOOKS)).max(1, initial=0)
    return np.minimum(_SPARE_REACH * farthest + length(rims.step) / 2, allowed), is_short
