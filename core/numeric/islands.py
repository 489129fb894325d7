"""Which vertices of a mesh hang together."""

import numpy as np

from .arrays import Ints


def islands(vertex_count: int, triangles: Ints) -> Ints:
    """For each vertex, a number that it shares with just those that it is connected to."""
    root = np.arange(vertex_count)
    ends = np.stack([triangles[:, :2].ravel(), triangles[:, 1:].ravel()]).astype(np.intp)
    while ends.size:
        np.minimum.at(root, ends.max(0), ends.min(0))
        while not np.array_equal(jumped := root[root], root):
            root = jumped
        ends = root[ends]
        ends = ends[:, ends[0] != ends[1]]
    return root
