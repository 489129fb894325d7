"""How far props are from the floors that were picked for them, and how those floors slope."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import in_parallel, weighted_slices
from ...numeric.rows import put_rows, rows_of
from ..floor.samples import Chooser, square_pattern
from ..props import Props, Site
from ..settings import ORIGIN, REST, SINK
from ..shape.footings import Footings, footings_of, rectangles
from ..shape.shapes import Shapes
from .prop_ground import Ground, triangles_within
from .search import ContactSearch

_BATCH_VERTICES = 1 << 20
_TRIANGLE_WEIGHT = 24  # a triangle of ground takes about this many vertices' memory
_FIT_SIDE = 9  # samples along each side of a footing
_FIT_PATTERN = square_pattern(_FIT_SIDE, 1 - 1 / _FIT_SIDE)
_U, _V = _FIT_PATTERN.T
_FIT_MOMENTS = np.array([_U, _V, _U * _U, _U * _V, _V * _V])
_IN_A_LINE = 1e-9  # samples that are spread less than this across their length give no plane


class Lifts(NamedTuple):
    lift: Floats  # how far up the prop must go to make its contact, with its offset; or NaN
    plain: Flags  # as in `Ground`


def lifts_of(site: Site, shapes: Shapes, props: Props, up: Ints, choose: Chooser) -> Lifts:
    """For props as they are posed, each on its end `up`, against the floors that `choose` picks."""
    lift = np.full(len(up), np.nan)
    plain = np.zeros(len(up), bool)
    for contact in np.unique(props.rule["contact"]):
        rows = np.flatnonzero(props.rule["contact"] == contact)
        some = rows_of(props, rows) if len(rows) < len(up) else props
        if contact == ORIGIN:
            lift[rows], plain[rows] = _origin_lifts(site, shapes, some, choose)
        else:
            footings = footings_of(site, shapes, some, up[rows])
            by_contact = _sink_lifts if contact == SINK else partial(_shape_lifts, contact=REST)
            lift[rows], plain[rows] = by_contact(site, shapes, some, up[rows], footings, choose)
    return Lifts(lift + props.rule["offset"], plain)


def daylight_of(site: Site, shapes: Shapes, props: Props, up: Ints, choose: Chooser) -> Floats:
    """The widest gap under each base, beyond a brink too."""
    footings = footings_of(site, shapes, props, up)._replace(depth=np.full(len(up), np.inf))
    return -_shape_lifts(site, shapes, props, up, footings, choose, SINK).lift


def _origin_lifts(site: Site, shapes: Shapes, props: Props, choose: Chooser) -> Lifts:
    x, y, z = props.origin.T
    if not site.geometry.layered:
        return Lifts(site.geometry.heights(x, y) - z, np.ones(len(z), bool))
    lines = np.bincount(site.geometry.crossings(x, y).point, minlength=len(z))
    plain = (lines <= 1) & (len(site.ranks) == 0)
    footings = footings_of(site, shapes, props, np.zeros(len(z), np.intp))
    return Lifts(choose(site, footings).position[:, 2] - z, plain)


def _sink_lifts(
    site: Site, shapes: Shapes, props: Props, up: Ints, footings: Footings, choose: Chooser
) -> Lifts:
    shallow = footings.with_small_depth(site.metre)
    found = _shape_lifts(site, shapes, props, up, shallow, choose, SINK)
    # The legs of a table that is astride a block have only the lower floor under them. If that is
    # out of their reach too, there is nothing to sink into, and it rests on the block.
    for contact in (SINK, REST):
        rows = np.flatnonzero(np.isnan(found.lift) & ~found.plain)
        if len(rows):
            some = rows_of(props, rows)
            deep = rows_of(footings, rows)
            put_rows(found, rows, _shape_lifts(site, shapes, some, up[rows], deep, choose, contact))
    return found


def _shape_lifts(
    site: Site,
    shapes: Shapes,
    props: Props,
    up: Ints,
    footings: Footings,
    choose: Chooser,
    contact: int,
) -> Lifts:
    """At rest the foot is to be nowhere under the ground; sunk, the base nowhere above it."""
    metres_tall = shapes.heights(props.shape, up, props.linear) / site.metre
    cut = shapes.feet if contact == REST else shapes.bases
    parts, part = cut(props.shape, up, metres_tall)
    order = np.argsort(part, kind="stable")
    footings = rows_of(footings, order)
    props = rows_of(props._replace(shape=part), order)
    low, high = ((corner + props.origin).T[:2] for corner in parts.boxes(props.shape, props.linear))
    # The footing is in the box too, so that the anchor is.
    half = abs(footings.sides[..., :2]).sum(1).T
    box = (
        np.minimum(low, footings.centre.T[:2] - half),
        np.maximum(high, footings.centre.T[:2] + half),
    )
    lift = np.empty(len(order))
    plain = np.empty(len(order), bool)

    def search(batch: slice, ground: Ground) -> None:
        some = rows_of(props, batch)
        sign = 1 if contact == REST else -1
        lift[order[batch]] = ContactSearch(ground, parts, some, sign).lifts()
        plain[order[batch]] = ground.plain

    # Built once, before threads share them.
    _ = parts.triangles_around, parts.neighbours, parts.longest_edge
    vertices = np.diff(parts.vertex_start)[props.shape]
    _on_ground(site, footings, box, choose, contact == REST, vertices, search)
    return Lifts(lift, plain)


def _on_ground(
    site: Site,
    footings: Footings,
    box: tuple[Floats, Floats],
    choose: Chooser,
    with_peaks: bool,
    points: Ints | int,
    work: Callable[[slice, Ground], None],
) -> None:
    """Does the `work` in batches of bounded memory, for props that each try so many `points`."""

    def with_ground(batch: slice) -> None:
        own_box = box[0][:, batch], box[1][:, batch]
        work(batch, Ground(site, rows_of(footings, batch), own_box, choose, with_peaks))

    site.geometry.prepare(heights=True, shapes=True)
    weights = points + _TRIANGLE_WEIGHT * triangles_within(site.geometry, *box)
    in_parallel(with_ground, list(weighted_slices(weights, _BATCH_VERTICES)))


def slopes_under(site: Site, footings: Footings, rectangle: Floats, choose: Chooser) -> Floats:
    """(n, 2): the gradient of the least-squares plane through the ground in each rectangle.

    `rectangle` (n, 3, 3) is a centre and two half sides. Where too little ground gives no plane,
    it is the slope at the anchor, and NaN with no ground at all.
    """
    centre = rectangle[:, 0, :2]
    half = abs(rectangle[:, 1:, :2]).sum(1)
    anchor = footings.centre[:, :2]  # an origin may lie outside the footing
    box = np.minimum(centre - half, anchor).T, np.maximum(centre + half, anchor).T
    slopes = np.empty((len(centre), 2))

    def fit(batch: slice, ground: Ground) -> None:
        sides = rectangle[batch, 1:, :2]
        slopes[batch] = _fitted(sides, ground.pattern_heights(centre[batch], sides, _FIT_PATTERN))

    footings = footings.with_small_depth(site.metre)
    _on_ground(site, footings, box, choose, False, _TRIANGLE_WEIGHT * len(_FIT_PATTERN), fit)
    no_plane = np.flatnonzero(np.isnan(slopes[:, 0]))
    if len(no_plane):
        slopes[no_plane] = choose(site, rows_of(footings, no_plane)).slope
    return slopes


def ground_slopes(site: Site, shapes: Shapes, props: Props, up: Ints, choose: Chooser) -> Floats:
    """As `slopes_under`, for props as they are posed."""
    footings = footings_of(site, shapes, props, up)
    return slopes_under(site, footings, rectangles(shapes, props, up), choose)


def _fitted(sides: Floats, z: Floats) -> Floats:
    """Gradients (n, 2) through heights `z` (n, k), at the pattern on `sides` (n, 2, 2).

    NaN does not count. The plane is fitted in the pattern's own u and v, which all props share.
    """
    is_found = ~np.isnan(z)
    count = np.maximum(is_found.sum(1), 1)
    z = np.where(is_found, z, 0)
    z = (z - (z.sum(1) / count)[:, None]) * is_found
    u, v, uu, uv, vv = np.einsum("nk,mk->mn", is_found.astype(float), _FIT_MOMENTS)
    uz, vz = np.einsum("nk,mk->mn", z, _FIT_MOMENTS[:2])
    uu -= u * u / count
    uv -= u * v / count
    vv -= v * v / count
    spread = uu * vv - uv * uv
    spread[~(spread > _IN_A_LINE)] = np.nan
    rise_u = (uz * vv - vz * uv) / spread
    rise_v = (vz * uu - uz * uv) / spread
    (ax, ay), (bx, by) = sides.transpose(1, 2, 0)
    gradient = np.array([rise_u * by - rise_v * ay, rise_v * ax - rise_u * bx]) / (
        ax * by - ay * bx
    )
    return np.where(np.isfinite(gradient).all(0), gradient, np.nan).T
