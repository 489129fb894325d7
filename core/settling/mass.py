"""Where a prop's weight acts: at the centroid of its convex hull.

Game props are open shells and heaps of loose parts, so their own volume says little. The hull is
never built. The points are stretched until they are about round, planes are laid against them from
every side, and the solid inside those planes is summed in thin cones from the middle.
"""

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.chunks import CHUNK, even_slices

_CELLS_PER_SIDE = 9  # of a cube whose cells give the directions; 486 are right to about 1%
_FLATTEST = 1e-4  # of the widest spread, so that a sheet has some thickness


def _directions() -> tuple[Floats, Floats]:
    """Unit vectors (n, 3) in opposite pairs, and the solid angle that each stands for."""
    ticks = (np.arange(_CELLS_PER_SIDE) * 2 + 1) / _CELLS_PER_SIDE - 1
    side = np.stack([*np.meshgrid(ticks, ticks), np.ones((_CELLS_PER_SIDE,) * 2)], 2).reshape(-1, 3)
    cube = np.concatenate([sign * np.roll(side, k, 1) for k in range(3) for sign in (1, -1)])
    reach = np.linalg.norm(cube, axis=1)
    return cube / reach[:, None], reach**-3


_WAYS, _SOLID_ANGLES = _directions()
_COSINES = (_WAYS @ _WAYS.T).astype(np.float32)


def hull_centre(vertices: Floats) -> Floats:
    """(3,), for vertices (n, 3)."""
    centre = (vertices.min(0) + vertices.max(0)) / 2
    if not np.ptp(vertices, axis=0).any():
        return centre
    # The outermost points stand for the rest, wherever the mesh happens to be dense.
    outermost = vertices[np.unique(_furthest(vertices - centre))]
    centre = outermost.mean(0)
    spreads, axes = np.linalg.eigh(np.cov(outermost.T))
    stretch = axes * np.sqrt(np.maximum(spreads, _FLATTEST**2 * spreads.max()))
    round_points = np.linalg.solve(stretch, (vertices - centre).T).T
    planes = (round_points[_furthest(round_points)] * _WAYS).sum(1)
    radii = 1 / (_COSINES / np.maximum(planes, _FLATTEST).astype(np.float32)).max(1)
    volumes = _SOLID_ANGLES * radii**3
    cone_centres = 0.75 * radii[:, None] * _WAYS
    return centre + stretch @ np.average(cone_centres, axis=0, weights=volumes)


def _furthest(points: Floats) -> Ints:
    """The number of the point that is furthest out in each direction."""
    batches = even_slices(len(points), CHUNK // 16)
    best = np.concatenate([(_WAYS @ points[each].T).argmax(1) + each.start for each in batches])
    best = np.unique(best)
    return best[(_WAYS @ points[best].T).argmax(1)]
