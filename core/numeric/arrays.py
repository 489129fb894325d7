"""Array type names, and the checks that turn callers' input into them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import TerrainSnapError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if values is not None and array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise TerrainSnapError(f"Expected {name} to be real numbers, in rows of equal length.")


def as_vector(values: ArrayLike, name: str, length: int = 3) -> Floats:
    array = as_floats(values, name)
    if array.shape != (length,):
        raise TerrainSnapError(f"Expected {length} numbers for {name}, got shape {array.shape}.")
    return array


def as_points(values: ArrayLike, name: str) -> Floats:
    """Any array whose last axis is x, y, z. An empty list is no points."""
    array = as_floats(values, name)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        raise TerrainSnapError(f"Expected {name} of shape (n, 3), got {array.shape}.")
    return array


def as_mesh(vertices: ArrayLike, triangles: ArrayLike) -> tuple[Floats, Ints]:
    points = as_points(vertices, "vertices")
    if points.ndim != 2:
        raise TerrainSnapError(f"Expected vertices of shape (n, 3), got {points.shape}.")
    try:
        indices = np.asarray(triangles)
    except ValueError:
        raise TerrainSnapError("Expected three vertex indices in every triangle.") from None
    if indices.size == 0:
        return points, np.empty((0, 3), np.intp)
    if indices.ndim != 2 or indices.shape[1] != 3:
        raise TerrainSnapError(f"Expected triangles of shape (n, 3), got {indices.shape}.")
    if indices.dtype.kind not in "iu":
        raise TerrainSnapError(f"Expected triangles to be integer indices, got {indices.dtype}.")
    if indices.min() < 0 or indices.max() >= len(points):
        raise TerrainSnapError(
            f"Expected vertex indices from 0 to {len(points) - 1}, "
            f"got {indices.min()} to {indices.max()}."
        )
    return points, indices


def broadcast_pair(first: Floats, second: Floats, names: str) -> tuple[Floats, Floats]:
    try:
        first, second = np.broadcast_arrays(first, second)
    except ValueError:
        raise TerrainSnapError(
            f"Expected {names} of matching shapes, got {first.shape} and {second.shape}."
        ) from None
    return first, second
