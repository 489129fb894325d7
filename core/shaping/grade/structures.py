"""Telling the land from what is built on it, among the meshes of one terrain."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...numeric.arrays import Flags, Floats
from ...surfaces.assembly import PlacedMesh

_ENOUGH_TO_JUDGE = 2000  # triangles
_FACING_ONE_WAY = 0.5  # of the area, as for land that slopes by 60° throughout
_COVERED = 0.9


def are_structures(meshes: Sequence[PlacedMesh]) -> Flags:
    """The bridges, rocks and houses: solids that stand within the bounds of the land.

    Grading leaves them alone, as it would bend them out of shape.
    """
    is_solid = np.array([len(meshes) > 1 and _is_solid(mesh) for mesh in meshes])
    found = np.zeros(len(meshes), bool)
    if not is_solid.any():
        return found
    low, high = np.array([_bounds(mesh) for mesh in meshes]).transpose(1, 0, 2)
    size = np.prod(high - low, axis=1)
    for row in np.flatnonzero(is_solid):
        shared = np.maximum(np.minimum(high, high[row]) - np.maximum(low, low[row]), 0)
        may_carry = ~is_solid | (size > size[row])
        found[row] = np.prod(shared[may_carry], axis=1).sum() >= _COVERED * size[row]
    return found


def _is_solid(mesh: PlacedMesh) -> bool:
    count = len(mesh.triangles)
    some = np.random.default_rng(0).integers(count, size=_ENOUGH_TO_JUDGE)
    triangles = mesh.triangles[some] if count > _ENOUGH_TO_JUDGE else mesh.triangles
    corners = mesh.vertices[triangles] @ mesh.matrix[:3, :3].T
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return bool(abs(normals[:, 2].sum()) < _FACING_ONE_WAY * np.linalg.norm(normals, axis=1).sum())


def _bounds(mesh: PlacedMesh) -> Floats:
    """(2, 2): the least and the greatest x and y in the world."""
    ranges = [(values.min(), values.max()) for values in mesh.vertices.T]
    corners = np.array(list(product(*ranges))) @ mesh.matrix[:2, :3].T + mesh.matrix[:2, 3]
    return np.array([corners.min(0), corners.max(0)])
