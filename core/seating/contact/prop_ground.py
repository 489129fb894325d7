"""The ground as each prop of a batch meets it: with no wall beside it and no bridge above."""

from collections.abc import Iterator

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import CHUNK, weighted_slices
from ...numeric.ragged import expand, group_argmax
from ...numeric.rows import rows_of
from ...surfaces.geometry import Geometry
from ...surfaces.piercing import GRAZE_HANDICAP, plane_slopes
from ...tolerances import WALL_GRADIENT
from ..floor.samples import Chooser
from ..floor.sheets import find_keys, ground_around, keys_of
from ..props import Site
from ..shape.footings import Footings

# Up to this many triangles under a prop, going through them all is quicker than an index.
_SHORT_LIST = 128
_FEW_TRIANGLES = 12  # and up to this many, so is trying them all at each point of a pattern
_ON_AN_EDGE = 1e-9  # of a triangle
_NEXT = [1, 2, 0]


def triangles_within(geometry: Geometry, low: Floats, high: Floats) -> Ints:
    """About how many triangles boxes (2, n) hold, to size batches by."""
    size = np.nan_to_num(geometry.bounds[1, :2] - geometry.bounds[0, :2])
    cell = np.sqrt(max(float(size.prod()), 1e-30) * 2 / max(geometry.slots, 1))
    return np.minimum(2 * ((high - low) / cell + 1).prod(0), geometry.slots).astype(np.intp) + 1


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
        self.slopes = plane_slopes(self.corners)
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
        if self.plain.all():
            return np.ones(len(prop), bool)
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

    def pattern_heights(self, centre: Floats, sides: Floats, pattern: Floats) -> Floats:
        """(props, k), at a `pattern` (k, 2) from a `centre` (props, 2) by `sides` (props, 2, 2)."""
        count = len(centre)
        has_few_triangles = len(self.prop) <= _FEW_TRIANGLES * count
        if self.geometry.layered and has_few_triangles and self.unbroken.all():
            return self._heights_from_list(centre, sides, pattern)
        first, second = sides.transpose(1, 2, 0)[..., None]
        x, y = centre.T[..., None] + first * pattern[:, 0] + second * pattern[:, 1]
        prop = np.arange(count).repeat(len(pattern))
        return self.heights(prop, x.ravel(), y.ravel()).reshape(x.shape)

    def _heights_from_list(self, centre: Floats, sides: Floats, pattern: Floats) -> Floats:
        """Tries each prop's own triangles at all its points, with no look-up in the index."""
        x, y = self.corners[:2] - centre.T.take(self.prop, 1)[:, None]
        areas = x * y[_NEXT] - y * x[_NEXT]
        # Four linear functions for each triangle: its barycentric coordinates, and its height.
        height = self.corners[2, 0] - self.slopes[0] * x[0] - self.slopes[1] * y[0]
        at_centre = np.vstack([areas / areas.sum(0), height])
        eastward = np.vstack([(y - y[_NEXT]) / areas.sum(0), self.slopes[0]])
        northward = np.vstack([(x[_NEXT] - x) / areas.sum(0), self.slopes[1]])
        own_sides = sides.take(self.prop, 0).transpose(1, 2, 0)
        along = [eastward * east + northward * north for east, north in own_sides]
        values = np.dstack([at_centre, *along]) @ np.vstack([np.ones(len(pattern)), pattern.T])

        is_inside = np.minimum(np.minimum(values[0], values[1]), values[2]) >= -_ON_AN_EDGE
        triangle, point = np.divmod(np.flatnonzero(is_inside), len(pattern))
        heights = np.full((len(centre), len(pattern)), np.nan)
        heights[self.prop.take(triangle), point] = values[3][is_inside]
        return heights

    def pairs(self, prop: Ints, low: Floats, high: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Batches of (box, corners) for the triangles in smaller boxes (2, n) of `prop` (n,)."""
        first = np.searchsorted(self.prop, prop)
        counts = np.searchsorted(self.prop, prop, side="right") - first
        rows = np.flatnonzero(counts <= _SHORT_LIST)
        own_low = self.corners[:2].min(1)
        own_high = self.corners[:2].max(1)
        for some in weighted_slices(counts[rows], CHUNK):
            owner, listed = expand(first[rows[some]], counts[rows[some]])
            box = rows[some].take(owner)
            meets = own_low.take(listed, 1) <= high.take(box, 1)
            meets &= own_high.take(listed, 1) >= low.take(box, 1)
            kept = np.flatnonzero(meets[0] & meets[1])
            yield box.take(kept), self.corners.take(listed.take(kept), 2)

        rows = np.flatnonzero(counts > _SHORT_LIST)
        expected = triangles_within(self.geometry, low[:, rows], high[:, rows])
        for some in weighted_slices(expected, CHUNK):
            owner, triangle = self.geometry.box_pairs(low[:, rows[some]], high[:, rows[some]])
            box = rows[some].take(owner)
            kept = np.flatnonzero(self._counts(prop.take(box), triangle))
            yield box.take(kept), self.geometry.corners(triangle.take(kept))
