"""Drape and Grade work in metres. The scene's lengths become metres here, and here they go back."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.numeric.arrays import Floats
from ...core.shaping.scaled_ground import scaled
from ...core.surfaces.geometry import Geometry
from ..settings.panel import metres_per_unit


def in_metres(length: float) -> float:
    return length * metres_per_unit(bpy.context.scene)


def in_units(metres: float) -> float:
    return float(metres / metres_per_unit(bpy.context.scene))


def metric_matrix(to_world: Matrix | Floats) -> Floats:
    """A matrix (4, 4) to the world, as one to the world in metres."""
    matrix = np.array(to_world, float)
    matrix[:3] *= in_metres(1)
    return matrix


def metric_ground(ground: Geometry) -> Geometry:
    return scaled(ground, in_metres(1))


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Points (n, 3) through a matrix (4, 4)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]
