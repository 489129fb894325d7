"""A sky dome is neither ground nor a prop."""

import numpy as np

from ...numeric.arrays import Flags
from ...tolerances import LANDSCAPE_WIDTH
from ..overlaps import world_boxes
from ..props import Props
from .lower_parts import Shape
from .shapes import Shapes

_LEAST_WIDTH = 4 * LANDSCAPE_WIDTH
_LEAST_HEIGHT_SHARE = 0.15  # of its width
_MOST = 0.9  # of its faces, and of the other things
_HEADROOM_SHARE = 0.15  # of its height, over the other things and under them


def are_skies(shapes: Shapes, props: Props, metre: float) -> Flags:
    """It is vast and round, and nearly everything else is well inside it."""
    low, high = world_boxes(shapes, props)
    sides = high - low
    is_sky = (sides[:, :2].min(1) > _LEAST_WIDTH * metre) & (props.shape >= 0)
    is_sky &= sides[:, 2] > _LEAST_HEIGHT_SHARE * sides[:, :2].max(1)
    centres = (low + high) / 2
    for row in np.flatnonzero(is_sky).tolist():
        others = np.delete(centres, row, 0)
        headroom = _HEADROOM_SHARE * sides[row, 2]
        is_inside = (others < high[row] - (0, 0, headroom)).all(1)
        is_inside &= (others > low[row] - (0, 0, headroom)).all(1)
        holds_level = is_inside.sum() >= max(_MOST * len(others), 1)
        is_sky[row] = holds_level and _is_dome(shapes.items[props.shape[row]])
    return is_sky


def _is_dome(shape: Shape) -> bool:
    """Its faces all look inward; or all outward, with every vertex about as far out."""
    low, high = shape.vertices.min(0), shape.vertices.max(0)
    points = (shape.vertices - (low + high) / 2) / np.maximum(high - low, 1e-300) * 2
    first, second, third = points[shape.triangles.T]
    outward = (first * np.cross(second, third)).sum(1)
    is_round = np.percentile(abs(np.linalg.norm(points, axis=1) - 1), 100 * _MOST) < 1 - _MOST
    return bool((outward < 0).mean() > _MOST or is_round)
