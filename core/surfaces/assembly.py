"""Meshes placed in the world, and the quickest surface that answers for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.matrices import determinants
from .composite import Composite
from .lattice import leg_direction, recognise
from .mesh import Pieces, TriangleMesh
from .surface import Surface

_IDENTITY = np.eye(4)
_FLOAT32_STEP = float(np.finfo(np.float32).eps)
# Far from the origin float32 steps grow huge; a gap wider than this is a real gap.
_WIDEST_SEAM = 1e-3
# A smaller lattice gains nothing from a path of its own.
_WORTH_A_GRID = 2000


class Part(NamedTuple):
    vertices: Floats  # (n, 3), local
    triangles: Ints  # (m, 3), with m above zero
    matrix: Floats  # (4, 4), local to world


def _in_world(part: Part) -> Floats:
    linear, shift = part.matrix[:3, :3], part.matrix[:3, 3]
    if (part.matrix == _IDENTITY).all():
        return part.vertices.astype(np.float64)
    return part.vertices @ linear.T + shift


def joined(parts: Sequence[Part]) -> tuple[Floats, Ints]:
    """All the vertices in world space, and the triangles numbered to match."""
    vertices = [_in_world(part) for part in parts]
    if len(parts) == 1:
        return vertices[0], parts[0].triangles
    starts = np.cumsum([0] + [len(points) for points in vertices]).tolist()
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return np.concatenate(vertices), np.concatenate(triangles)


def mesh_of(parts: Sequence[Part]) -> TriangleMesh:
    starts = np.cumsum([0] + [len(part.triangles) for part in parts[:-1]])
    mirrored = determinants(np.array([part.matrix[:3, :3] for part in parts])) < 0
    return TriangleMesh._from_pieces(*joined(parts), Pieces(starts, mirrored, _seam_widths(parts)))


def _seam_widths(parts: Sequence[Part]) -> Floats:
    """How far from its neighbour float32 vertices and matrices can leave each part's edge."""
    reach = {
        key: max(-float(vertices.min()), float(vertices.max()))
        for key, vertices in {id(part.vertices): part.vertices for part in parts}.items()
    }
    matrices = abs(np.array([part.matrix[:2] for part in parts]))
    size = matrices[:, :, :3].max((1, 2)) * [reach[id(part.vertices)] for part in parts]
    placing = np.minimum(_FLOAT32_STEP * matrices[:, :, 3].max(1), _WIDEST_SEAM)
    return np.minimum(3 * _FLOAT32_STEP * size, _WIDEST_SEAM) + placing


def surface_of(parts: Sequence[Part]) -> tuple[Surface, list[int]]:
    """The surface, and the order in which it numbers the parts' triangles."""
    everything = list(range(len(parts)))
    large = [k for k in everything if len(parts[k].triangles) >= _WORTH_A_GRID]
    tiles = [k for k in large if leg_direction(*parts[k]) is not None]
    largest = sorted(tiles, key=lambda k: len(parts[k].triangles))[-1:]
    for chosen in dict.fromkeys(map(tuple, filter(None, (everything, tiles, largest)))):
        grid = _lattice_of([parts[k] for k in chosen])
        if grid is None:
            continue
        rest = sorted(set(everything) - set(chosen))
        if not rest:
            return grid, everything
        return Composite([grid, mesh_of([parts[k] for k in rest])]), [*chosen, *rest]
    return mesh_of(parts), everything


def _lattice_of(parts: Sequence[Part]) -> Surface | None:
    if any(leg_direction(*part) is None for part in parts):
        return None
    tolerance = float(_seam_widths(parts).max())
    if len(parts) == 1 and not parts[0].matrix[:2, 2].any() and not parts[0].matrix[2, :2].any():
        return recognise(*parts[0], tolerance)  # upright, so its own float32 coordinates will do
    return recognise(*joined(parts), np.eye(4), tolerance)
