"""Where to look for what holds a prop up by its ends: ledges under a plank, posts under a roof."""

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.ragged import group_argmax
from ...surfaces.piercing import plane_slopes
from ...tolerances import BULK_SHARE, END_SHARE, SUPPORT_GRADIENT
from ..props import Site
from ..shape.footings import Footings
from .nearest import nearest_points

# Places run from -1 to 1 across a footing. Ends come in opposite pairs.
_SIDES = END_SHARE * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
_SECTORS = np.concatenate([_SIDES, END_SHARE * np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])])
_BEARINGS = _SECTORS / np.linalg.norm(_SECTORS, axis=1, keepdims=True)
END_COUNT = len(_SIDES) + len(_SECTORS)


def with_ends(site: Site, footings: Footings, pattern: Floats) -> Floats:
    """(props, k + `END_COUNT`, 2): a `pattern` (k, 2), and after it each prop's ends."""
    shared = np.concatenate([pattern, _SIDES])
    for_each = np.broadcast_to(shared, (len(footings.centre), *shared.shape))
    return np.concatenate([for_each, _posts(site, footings)], axis=1)


def _posts(site: Site, footings: Footings) -> Floats:
    """(props, sectors, 2): around the bulk, the top in each direction that is nearest to the base.

    A post or a thin wall would slip between the lines of any fixed pattern.
    """
    centre = footings.centre[:, :2].T
    half = abs(footings.sides[..., :2]).sum(1).T
    prop, triangle = site.geometry.box_pairs(centre - half, centre + half)
    corners = site.geometry.corners(triangle)
    is_top = site.geometry.sides(triangle)[1] & (site.rank_of(triangle) < footings.rank[prop])
    is_top &= np.hypot(*plane_slopes(corners)) <= SUPPORT_GRADIENT
    prop = prop[is_top]
    corners = footings.relative(prop, corners[..., is_top])

    middle = np.zeros((2, len(prop)))
    first, second, height = nearest_points(corners, middle, middle + 1, inset=True)
    how_far_out = np.maximum(abs(first), abs(second))
    is_post = (how_far_out > BULK_SHARE) & (how_far_out <= END_SHARE)
    is_post &= height <= footings.reach[prop]
    places = np.column_stack([first, second])[is_post]
    slot = prop[is_post] * len(_SECTORS) + (places @ _BEARINGS.T).argmax(1)
    order = np.argsort(slot, kind="stable")
    nearest = order[group_argmax(slot[order], -abs(height[is_post][order]))]
    posts = np.tile(_SECTORS, (len(footings.centre), 1))
    posts[slot[nearest]] = places[nearest]
    return posts.reshape(-1, len(_SECTORS), 2)
