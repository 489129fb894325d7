"""Whether the modifier's data still fits what comes before it. Asking changes nothing."""

import bpy
import numpy as np

from ....core.numeric.arrays import Floats
from ...read.attributes import evaluated_mesh, read_attribute
from ...read.props.instances import read_instance_matrices
from .data import stored_instances, stored_points
from .nodes import INSTANCES, POINTS, SAME_PLACE, SAME_PLACE_PER_UNIT, SURFACE
from .stack import helper_of


def is_stale(obj: bpy.types.Object) -> bool:
    """Whether the object no longer shows what was written. Call it inside `evaluated`."""
    return has_stale_points(obj) or has_stale_instances(obj)


def has_stale_points(obj: bpy.types.Object) -> bool:
    points = helper_of(obj, POINTS)
    if not points:
        return False
    with evaluated_mesh(obj) as mesh:
        shown = read_attribute(mesh.attributes["position"]) if mesh else np.empty((0, 3))
    surface = helper_of(obj, SURFACE)
    if not surface:
        return _differ(shown, stored_points(points).after)
    # A curve's points come back in another order.
    return _differ(np.sort(shown, axis=0), np.sort(stored_points(surface).before, axis=0))


def has_stale_instances(obj: bpy.types.Object) -> bool:
    helper = helper_of(obj, INSTANCES)
    if not helper:
        return False
    return _differ(read_instance_matrices(obj), stored_instances(helper).after)


def _differ(shown: Floats, expected: Floats) -> bool:
    if shown.shape != expected.shape:
        return True
    allowed = SAME_PLACE + SAME_PLACE_PER_UNIT * abs(expected).max(initial=0)
    return not abs(shown - expected).max(initial=0) <= allowed
