"""The ground as each prop of a batch meets it: with no wall beside it and no bridge above."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import group_argmax
from ..surfaces.piercing import GRAZE_HANDICAP, gradients
from ..tolerances import WALL_GRADIENT
from .footings import Footings
from .props import Site, rows_of
from .sheets import find_keys, ground_around, keys_of
from .soundings import Chooser


class Ground:
    """The triangles that count within each prop's box.

    `prop` (n,), sorted, `corners` [coordinate, corner, n] and `slopes` (2, n) list them. `unbroken`
    (props,) says that they are one sheet that covers the box, and `plain` that nothing was left
    out, because there is one layer and no wall.
    """

    def __init__(
        self,
        site: Site,
        footings: Footings,
        box: tuple[Floats, Floats],
        choose: Chooser,
        with_peaks: bool,
    ) -> None:
        """`box` is two corners (2, props). `with_peaks` is as in `ground_around`."""
        self.geometry = geometry = site.geometry
        self._site = site
        self.prop, triangle = geometry.box_pairs(*box)
        self.corners = geometry.corners(triangle)
        self.slopes = gradients(self.corners)
        self.unbroken: Flags = geometry.one_sheet_in(*box, self.prop, triangle)
        self.plain: Flags = self.unbroken | (not geometry.layered)
        self.plain[self.prop[(self.slopes**2).sum(0) > WALL_GRADIENT**2]] = False
        self.unbroken &= self.plain
        self._keys: Ints = np.empty(0, np.int64)
        if self.plain.all():
            return

        rows = np.flatnonzero(~self.plain)
        some = rows_of(footings, rows)
        own_box = box[0][:, rows], box[1][:, rows]
        counting = ground_around(site, some, choose(site, some), own_box, with_peaks)
        self._keys = keys_of(site, rows[counting.prop], counting.triangle)
        kept = np.flatnonzero(self._counts(self.prop, triangle))
        self.prop = self.prop[kept]
        self.corners = self.corners.take(kept, 2)
        self.slopes = self.slopes.take(kept, 1)

    def _counts(self, prop: Ints, triangle: Ints) -> Flags:
        return self.plain[prop] | (find_keys(self._keys, keys_of(self._site, prop, triangle)) >= 0)

    def heights(self, prop: Ints, x: Floats, y: Floats) -> Floats:
        """At points (n,) within the boxes of the given props. NaN where no ground counts."""
        if self.plain.all():
            return self.geometry.heights(x, y)
        found = self.geometry.crossings(x, y)
        found = found.take(self._counts(prop[found.point], found.triangle))
        top = group_argmax(found.point, found.z - GRAZE_HANDICAP * found.gap)
        heights = np.full(len(x), np.nan)
        heights[found.point[top]] = found.z[top]
        return heights

    def pairs(self, prop: Ints, low: Floats, high: Floats) -> tuple[Ints, Floats]:
        """(box, corners) of the triangles in smaller boxes (2, n), which belong to `prop` (n,)."""
        box, triangle = self.geometry.box_pairs(low, high)
        if not self.plain.all():
            kept = self._counts(prop[box], triangle)
            box = box[kept]
            triangle = triangle[kept]
        return box, self.geometry.corners(triangle)
