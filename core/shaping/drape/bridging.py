"""Heights for the parts of a thing that have no ground under them."""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.welding import welded
from ..graphs import components, largest_by, settle, sum_by
from ..plane import dot, length, nearest_on_edges
from ..tolerances import SEAM


def bridged(points: Floats, edges: Ints, heights: Floats) -> Floats:
    """`heights` (n,) with every NaN filled in, as if edges (m, 2) were taut. Some are known."""
    is_missing = np.isnan(heights)
    if not is_missing.any():
        return heights
    # Missing points one above another get one height, so that the thing keeps its thickness.
    column = np.full(len(points), -1)
    column[is_missing] = welded(points[is_missing, :2], SEAM)
    count = int(column.max()) + 1
    edges = edges[is_missing[edges].any(1)]
    stiffness = 1 / np.maximum(length(points[edges[:, 0]] - points[edges[:, 1]]), SEAM)
    is_inner = is_missing[edges].all(1)
    inner = column[edges[is_inner]]
    held = column[edges[~is_inner]].max(1)
    shore = np.where(is_missing[edges[~is_inner, 0]], edges[~is_inner, 1], edges[~is_inner, 0])
    part = components(count, inner)
    anchoring = sum_by(held, stiffness[~is_inner], count)
    known = np.column_stack([points[:, :2], heights])
    centre = np.nanmean(known[~is_missing], axis=0)
    pulls = stiffness[~is_inner] * (known[shore] - centre).T
    taut = [
        settle(inner, stiffness[is_inner], anchoring, sum_by(held, each, count)) for each in pulls
    ]
    rested = (centre + np.column_stack(taut))[column[is_missing]]

    # Uneven edges pull points off their places as well, so those slide back along the span.
    own = part[column[is_missing]]
    drift = points[is_missing, :2] - rested[:, :2]
    slopes = _span_slopes(
        known[shore], part[held], sum_by(own, dot(drift, drift)) / np.bincount(own)
    )
    filled = heights.copy()
    filled[is_missing] = rested[:, 2] + dot(slopes[own], drift)

    # A loose part, such as a post over the gap, goes with whatever is nearest.
    is_adrift = is_missing & (largest_by(part, anchoring, count) <= 0)[part[column]]
    if is_adrift.any():
        fixed = np.flatnonzero(~is_adrift)
        rails = np.concatenate([edges[~is_adrift[edges].any(1)], np.column_stack([fixed, fixed])])
        nearest = nearest_on_edges(points[is_adrift], points, rails).of(filled)
        own = part[column[is_adrift]]
        filled[is_adrift] = sum_by(own, nearest)[own] / np.bincount(own)[own]
    return filled


def _span_slopes(shore: Floats, part: Ints, doubt: Floats) -> Floats:
    """The slope (parts, 2) of the plane through each part's shore points (n, 3).

    It is damped by `doubt` (parts,), a squared length, so an end with one shore stays level.
    """
    count = len(doubt)
    sizes = np.maximum(np.bincount(part, minlength=count), 1)

    def means(values: Floats) -> Floats:
        totals = np.zeros((count, *values.shape[1:]))
        np.add.at(totals, part, values)
        return (totals.T / sizes).T

    offsets = shore - means(shore)[part]
    moments = means(offsets[:, :2, None] * offsets[:, None, :])
    spread = moments[:, :, :2] + (doubt[:, None, None] + SEAM) * np.eye(2)
    return np.linalg.solve(spread, moments[:, :, 2:])[:, :, 0]
