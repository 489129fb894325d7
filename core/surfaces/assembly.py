"""Meshes placed in the world, and the quickest geometry that answers for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import determinants
from .composite import Composite
from .geometry import Geometry
from .grid import GridSurface
from .grid_geometry import GridGeometry
from .lattice import leg_direction, recognise
from .mesh_geometry import MeshGeometry
from .surface import MeshSurface, Surface
from .triangles import SourceObjects

_IDENTITY = np.eye(4)
_FLOAT32_STEP = float(np.finfo(np.float32).eps)
# Far from the origin float32 steps grow huge; a gap wider than this is a real gap.
_WIDEST_SEAM = 1e-3
# A smaller lattice gains nothing from a path of its own.
_WORTH_A_GRID = 2000


class PlacedMesh(NamedTuple):
    vertices: Floats  # (n, 3), local
    triangles: Ints  # (m, 3), with m above zero
    matrix: Floats  # (4, 4), local to world


def _in_world(mesh: PlacedMesh) -> Floats:
    linear = mesh.matrix[:3, :3]
    shift = mesh.matrix[:3, 3]
    if (mesh.matrix == _IDENTITY).all():
        return mesh.vertices.astype(np.float64)
    return mesh.vertices @ linear.T + shift


def joined(meshes: Sequence[PlacedMesh]) -> tuple[Floats, Ints]:
    """All the vertices in world space, and the triangles numbered to match."""
    vertices = [_in_world(mesh) for mesh in meshes]
    if len(meshes) == 1:
        return vertices[0], meshes[0].triangles
    starts = np.cumsum([0] + [len(points) for points in vertices]).tolist()
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return np.concatenate(vertices), np.concatenate(triangles)


def mesh_of(meshes: Sequence[PlacedMesh]) -> MeshGeometry:
    starts = np.cumsum([0] + [len(mesh.triangles) for mesh in meshes[:-1]])
    mirrored = determinants(np.array([mesh.matrix[:3, :3] for mesh in meshes])) < 0
    return MeshGeometry(*joined(meshes), SourceObjects(starts, mirrored, _seam_widths(meshes)))


def _seam_widths(meshes: Sequence[PlacedMesh]) -> Floats:
    """How far from its neighbour float32 vertices and matrices can leave each mesh's edge."""
    reach = {
        key: max(-float(vertices.min()), float(vertices.max()))
        for key, vertices in {id(mesh.vertices): mesh.vertices for mesh in meshes}.items()
    }
    matrices = abs(np.array([mesh.matrix[:2] for mesh in meshes]))
    size = matrices[:, :, :3].max((1, 2)) * [reach[id(mesh.vertices)] for mesh in meshes]
    placing = np.minimum(_FLOAT32_STEP * matrices[:, :, 3].max(1), _WIDEST_SEAM)
    return np.minimum(3 * _FLOAT32_STEP * size, _WIDEST_SEAM) + placing


def geometry_for(meshes: Sequence[PlacedMesh]) -> tuple[Geometry, list[int]]:
    """The geometry, and the order in which it numbers the meshes' triangles."""
    everything = list(range(len(meshes)))
    large = [k for k in everything if len(meshes[k].triangles) >= _WORTH_A_GRID]
    tiles = [k for k in large if leg_direction(*meshes[k]) is not None]
    largest = sorted(tiles, key=lambda k: len(meshes[k].triangles))[-1:]
    for chosen in dict.fromkeys(map(tuple, filter(None, (everything, tiles, largest)))):
        grid = _lattice_of([meshes[k] for k in chosen])
        if grid is None:
            continue
        rest = sorted(set(everything) - set(chosen))
        if not rest:
            return grid, everything
        return Composite([grid, mesh_of([meshes[k] for k in rest])]), [*chosen, *rest]
    return mesh_of(meshes), everything


def _lattice_of(meshes: Sequence[PlacedMesh]) -> Geometry | None:
    if any(leg_direction(*mesh) is None for mesh in meshes):
        return None
    tolerance = float(_seam_widths(meshes).max())
    if len(meshes) == 1 and not meshes[0].matrix[:2, 2].any() and not meshes[0].matrix[2, :2].any():
        return recognise(*meshes[0], tolerance)  # upright, so its own float32 coordinates will do
    return recognise(*joined(meshes), np.eye(4), tolerance)


def public_face(geometry: Geometry) -> Surface:
    """A `Grid` or a `TriangleMesh` where the geometry is one."""
    if isinstance(geometry, GridGeometry):
        return GridSurface(geometry)
    if isinstance(geometry, MeshGeometry):
        return MeshSurface(geometry)
    return Surface(geometry)
