"""Laying a road on the ground, with a smooth profile that is nowhere too steep.

Heights spread over the road's own triangles as heat does. That evens them out across the road long
before it does along it, and needs no centre line, so loops and junctions are no special case.
"""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.ragged import run_starts
from ...surfaces.geometry import Geometry
from ..drape.bridging import bridged
from ..graphs import settle
from ..layers import ground_under
from ..plane import TINY, areas, dot, length
from ..sheets import Sheet

_SMOOTHING = 1.5  # in widths of the road
_EASING_ROUNDS = 3
_THINNEST_TRIANGLE = 50.0  # the largest cotangent that is believed


def laying_rises(road: Sheet, ground: Geometry, max_gradient: float) -> Floats:
    """How far each vertex rises; NaN with no ground. The banking stays. The angle is in degrees."""
    natural = ground_under(ground, road.vertices).z
    if np.isnan(natural).all():
        return natural
    edges = road.edges.ends
    spread = _Spread(road)
    profile = spread(bridged(road.vertices, edges, natural))
    spans = length(road.vertices[edges[:, 0]] - road.vertices[edges[:, 1]])
    steps = np.tan(np.radians(max_gradient)) * spans
    for _ in range(_EASING_ROUNDS):
        profile = spread(_limited(profile, edges, steps), 0.5)
    profile = _limited(profile, edges, steps)
    return profile + _banking(road, spread) - road.vertices[:, 2]


class _Spread:
    def __init__(self, road: Sheet) -> None:
        corners = road.corners
        area = abs(areas(corners))
        self._mass = np.bincount(road.triangles.ravel(), area.repeat(3) / 3) + TINY
        self._edges = road.triangles[:, [1, 2, 2, 0, 0, 1]].reshape(-1, 2)
        cosines = dot(corners[:, [1, 2, 0]] - corners, corners[:, [2, 0, 1]] - corners)
        cotangents = cosines / (2 * area[:, None] + TINY)
        thinness = np.maximum(abs(cotangents).max(1, keepdims=True) / _THINNEST_TRIANGLE, 1)
        self._stiffness = (cotangents / thinness).ravel() / 2 * (_SMOOTHING * road.width) ** 2

    def __call__(self, values: Floats, share: float = 1.0) -> Floats:
        """Twice over, which leaves a five-hundredth of a slope across the road."""
        level = values.mean()
        values = values - level
        for _ in range(2):
            values = settle(
                self._edges, self._stiffness * share**2, self._mass, self._mass * values
            )
        return values + level


def _banking(road: Sheet, spread: _Spread) -> Floats:
    """How far each vertex is above the road's middle beside it."""
    middle = np.column_stack([spread(values) for values in road.vertices.T])
    edges = road.edges.ends
    steps = (middle[edges[:, 1]] - middle[edges[:, 0]]).repeat(2, 0)
    total = np.bincount(edges.ravel(), dot(steps, steps)) + TINY
    climb = [np.bincount(edges.ravel(), steps[:, 2] * steps[:, axis]) / total for axis in range(2)]
    # Spreading also draws the middle in from the road's ends, which is climb and not banking.
    offset = road.vertices - middle
    return offset[:, 2] - dot(np.column_stack(climb), offset)


def _limited(heights: Floats, edges: Ints, steps: Floats) -> Floats:
    """Halfway between cutting and filling until no edge climbs more than its step."""
    return (_cut_down(heights, edges, steps) - _cut_down(-heights, edges, steps)) / 2


def _cut_down(heights: Floats, edges: Ints, steps: Floats) -> Floats:
    order = np.argsort(edges.ravel(), kind="stable")
    starts = run_starts(edges.ravel()[order])
    neighbour = edges[:, ::-1].ravel()[order]
    step = steps.repeat(2)[order]
    while True:
        allowed = np.minimum.reduceat(heights[neighbour] + step, starts)
        if (allowed >= heights).all():
            return heights
        heights = np.minimum(heights, allowed)
