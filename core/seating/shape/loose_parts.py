"""The separate things in one joined mesh, and how each has been moved."""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.islands import islands
from ...numeric.ragged import joined_pairs
from ...numeric.welding import welded
from ...surfaces.index.box_tree import BoxTree


def loose_parts(vertices: Floats, triangles: Ints, touching: float) -> Ints:
    """For each of the `vertices` (n, 3), its part's number, from 0 up; -1 if no triangle uses it.

    Islands are one part if their triangles' boxes come within `touching`, or one's box holds
    the other's, as a house holds its furniture.
    """
    same = welded(vertices)
    island = islands(len(vertices), same[triangles])[same]
    _, island_of_triangle = np.unique(island[triangles[:, 0]], return_inverse=True)
    corners = vertices[triangles]
    low = corners.min(1) - touching / 2
    high = corners.max(1) + touching / 2
    count = int(island_of_triangle.max()) + 1
    island_low = np.full((count, 3), np.inf)
    island_high = np.full((count, 3), -np.inf)
    np.minimum.at(island_low, island_of_triangle, low)
    np.maximum.at(island_high, island_of_triangle, high)

    one, other = _meeting(island_low, island_high, np.arange(count))
    holds = ((island_low[one] <= island_low[other]) & (island_high[one] >= island_high[other])).all(
        1
    )
    group = _grouped(count, one[holds], other[holds])
    # The costly test is only for islands that are near one of another group.
    doubtful = np.flatnonzero(np.isin(island_of_triangle, one[group[one] != group[other]]))
    if len(doubtful):
        group_of_triangle = group[island_of_triangle[doubtful]]
        one, other = _meeting(low[doubtful], high[doubtful], group_of_triangle)
        group = _grouped(count, group_of_triangle[one], group_of_triangle[other])[group]

    part = np.full(len(vertices), -1)
    part[triangles] = np.unique(group, return_inverse=True)[1][island_of_triangle, None]
    return part


def _meeting(low: Floats, high: Floats, owner: Ints) -> tuple[Ints, Ints]:
    """The boxes (n, 3) that meet and have different owners, in pairs both ways round."""
    found = []
    for one, other in BoxTree(low.T, high.T).overlapping_batches(low.T[:2], high.T[:2]):
        meets = (low[one, 2] <= high[other, 2]) & (low[other, 2] <= high[one, 2])
        meets &= owner[one] != owner[other]
        found.append((one[meets], other[meets]))
    return joined_pairs(found)


def _grouped(count: int, one: Ints, other: Ints) -> Ints:
    return islands(count, np.column_stack([one, other, other]))


def rigid_motion(before: Floats, after: Floats) -> Floats:
    """The turn and shift (4, 4) that best take some points (n, 3) to their places `after`."""
    motion = np.eye(4)
    start = before - before.mean(0)
    end = after - after.mean(0)
    # A part that was only shifted stays exactly upright, whatever float32 did to its vertices.
    if abs(end - start).max() > 4 * np.spacing(np.float32(abs(after).max())):
        left, _, right = np.linalg.svd(end.T @ start)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        motion[:3, :3] = left @ right
    motion[:3, 3] = after.mean(0) - motion[:3, :3] @ before.mean(0)
    return motion
