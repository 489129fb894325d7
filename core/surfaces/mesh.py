"""The public face of terrain made of any triangles."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import as_mesh
from .mesh_geometry import MeshGeometry
from .surface import Surface


class TriangleMesh(Surface):
    """Any triangles, with overhangs and stacked layers: vertices (n, 3) and indices (m, 3).

    The index for heights and the one for rays are each built once, on first use.
    """

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        points, indices = as_mesh(vertices, triangles)
        if not np.isfinite(points).all():
            vertex = np.flatnonzero(~np.isfinite(points).all(1))[0]
            raise TerrainSnapError(
                f"Expected finite vertices, got {points[vertex].tolist()} for vertex {vertex}."
            )
        super().__init__(MeshGeometry(points.copy(), indices.copy()))


class MeshSurface(TriangleMesh):
    """The public face of a mesh that the package has made, and so need not check."""

    def __init__(self, geometry: MeshGeometry) -> None:
        Surface.__init__(self, geometry)
