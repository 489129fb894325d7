"""Where a prop's weight acts: at the centroid of its convex hull.

Game props are open shells and heaps of loose parts, so their own volume says little. The hull is
never built. The points are stretched until they are about round, planes are laid against them from
every side, and the solid inside those planes is summed in thin cones from the middle.
"""

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices

_CELLS_PER_SIDE = 9  # of a cube whose cells give the directions
_FLATTEST = 1e-4  # of the widest spread, so that a sheet has some thickness


def _directions() -> tuple[Floats, Floats]:
    """Unit vectors (n, 3) in opposite pairs, and the solid angle that each stands for."""
    ticks = (np.arange(_CELLS_PER_SIDE) * 2 + 1) / _CELLS_PER_SIDE - 1
    side = np.stack([*np.meshgrid(ticks, ticks), np.ones((_CELLS_PER_SIDE,) * 2)], 2).reshape(-1, 3)
    cube = np.concatenate([sign * np.roll(side, k, 1) for k in range(3) for sign in (1, -1)])
    reach = np.linalg.norm(cube, axis=1)
    return cube / reach[:, None], reach**-3


_WAYS, _SOLID_ANGLES = _directions()
# (n, 3): each direction, twice, with two of its four nearest.
_NEIGHBOURS = np.argsort(-_WAYS @ _WAYS.T, axis=1, kind="stable")[:, [0, 1, 3, 0, 2, 4]].reshape(
    -1, 3
)


def outermost(vertices: Floats) -> Floats:
    """Up to a few hundred of the vertices (n, 3), which stand for the hull."""
    return vertices[np.unique(_furthest(vertices - vertices.mean(0)))]


def hull_centre(vertices: Floats) -> Floats:
    """(3,), for vertices (n, 3)."""
    centre = (vertices.min(0) + vertices.max(0)) / 2
    if not np.ptp(vertices, axis=0).any():
        return centre
    # The outermost points stand for the rest, wherever the mesh happens to be dense.
    outer = outermost(vertices)
    centre = outer.mean(0)
    spreads, axes = np.linalg.eigh(np.cov(outer.T))
    stretch = axes * np.sqrt(np.maximum(spreads, _FLATTEST**2 * spreads.max()))
    round_points = np.linalg.solve(stretch, (vertices - centre).T).T
    touching = round_points[_furthest(round_points)]
    # A broad facet lies between the directions. Its corners are those that neighbours touch.
    first, second, third = touching[_NEIGHBOURS.T]
    facets = np.cross(second - first, third - first)
    facets = facets[facets.any(1)]
    normals = np.concatenate([_WAYS, facets, -facets])
    planes = (normals @ np.unique(touching, axis=0).T).max(1)
    planes = np.maximum(planes, _FLATTEST * np.linalg.norm(normals, axis=1))
    radii = 1 / (_WAYS.astype(np.float32) @ (normals.T / planes).astype(np.float32)).max(1)
    volumes = _SOLID_ANGLES * radii**3
    cone_centres = 0.75 * radii[:, None] * _WAYS
    return centre + stretch @ np.average(cone_centres, axis=0, weights=volumes)


def _furthest(points: Floats) -> Ints:
    """The number of the point that is furthest out in each direction."""
    batches = even_slices(len(points), CHUNK // 64)
    best = np.concatenate([(_WAYS @ points[each].T).argmax(1) + each.start for each in batches])
    best = np.unique(best)
    return best[(_WAYS @ points[best].T).argmax(1)]
