"""What is painted on a terrain's triangles: a vertex group, an attribute, UVs or the materials."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TerrainSnapError
from ..numeric.arrays import Floats, Ints
from ..surfaces.surface import Hits

MATERIAL = "material"  # the name under which every terrain offers the names of its materials
NO_MATERIAL = "No Material"
_MOST_LISTED = 12


@dataclass(frozen=True, eq=False)
class Paint:
    """Values at the corners of every triangle. Meshes that are instanced are held once."""

    name: str
    channels: str  # a letter for each number of a value, as "uv" or "rgba"; empty for one number
    values: Floats  # (values, numbers)
    corners: Ints  # (rows, 3): the value at each corner of a triangle
    first_triangles: Ints  # (meshes,): of each placed mesh, in the surface's reported numbers
    first_rows: Ints  # (meshes,): of the same, in `corners`
    labels: tuple[str, ...] = ()  # if there are any, a value is the number of one

    def at(self, triangle: ArrayLike, u: ArrayLike, v: ArrayLike) -> Floats:
        """(n, numbers) at places (n,) on reported triangles. NaN for triangle -1."""
        triangles = np.asarray(triangle)
        mixed = np.full((len(triangles), self.values.shape[1]), np.nan)
        hit = np.flatnonzero(triangles >= 0)
        mesh = np.searchsorted(self.first_triangles, triangles[hit], side="right") - 1
        rows = triangles[hit] - self.first_triangles[mesh] + self.first_rows[mesh]
        first, second, third = self.values[self.corners[rows].T].astype(np.float64)
        # As differences, so that a face's own value comes out whole, to the last bit.
        towards_second = np.asarray(u)[hit, None] * (second - first)
        towards_third = np.asarray(v)[hit, None] * (third - first)
        mixed[hit] = first + towards_second + towards_third
        return mixed

    def at_hits(self, hits: Hits) -> np.ndarray:
        """In the hits' shape, with one more axis if a value has several numbers.

        Labels come as text, which is empty for a miss.
        """
        mixed = self.at(hits.triangle.ravel(), hits.u.ravel(), hits.v.ravel())
        if self.labels:
            numbers = np.nan_to_num(mixed[:, 0], nan=len(self.labels)).astype(np.intp)
            return np.array([*self.labels, ""], object)[numbers].reshape(hits.hit.shape)
        return mixed.reshape(hits.hit.shape + (len(self.channels),) * bool(self.channels))


def unknown_name(name: str, known: Iterable[str]) -> TerrainSnapError:
    """An error that offers the closest of the known names, or else lists them."""
    by_lower = {each.lower(): each for each in sorted(known)}
    closest = [by_lower[each] for each in difflib.get_close_matches(name.lower(), by_lower)]
    if closest:
        remedy = "did you mean " + " or ".join(f'"{each}"' for each in closest) + "?"
    else:
        listed = ", ".join(f'"{each}"' for each in list(by_lower.values())[:_MOST_LISTED])
        remedy = f"choose from {listed}{' and more' * (len(by_lower) > _MOST_LISTED)}."
    return TerrainSnapError(
        f'The terrain has no vertex group, attribute or UV map "{name}"; {remedy}'
    )
