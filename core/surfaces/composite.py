"""Several surfaces as one, so that a bridge does not take a large grid off its fast path."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from .surface import Crossings, Surface


class Composite(Surface):
    """Triangles are numbered on from one member to the next."""

    def __init__(self, members: Sequence[Surface]) -> None:
        self._members = members
        self._starts = np.cumsum([0] + [member._slots for member in members])
        self._published_starts = np.cumsum([0] + [member.triangle_count for member in members])
        self._slots = int(self._starts[-1])
        bounds = np.concatenate([member.bounds for member in members])
        self._set_bounds(
            np.array([np.fmin.reduce(bounds), np.fmax.reduce(bounds)]),
            max(member._tolerance for member in members),
        )

    @property
    def triangle_count(self) -> int:
        return int(self._published_starts[-1])

    def _shares(self, triangles: Ints, starts: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """For each member: its index, which of the triangles are its own, and its numbers."""
        for index in range(len(self._members)):
            own = np.flatnonzero((triangles >= starts[index]) & (triangles < starts[index + 1]))
            yield index, own, triangles[own] - starts[index]

    def _prepare(self, heights: bool = False, shapes: bool = False) -> None:
        for member in self._members:
            member._prepare(heights, shapes)

    def _corners(self, triangles: Ints) -> Floats:
        corners = np.empty((3, 3, len(triangles)))
        for index, own, numbers in self._shares(triangles, self._starts):
            corners[:, :, own] = self._members[index]._corners(numbers)
        return corners

    def _published(self, triangles: Ints) -> Ints:
        reported = np.empty(len(triangles), np.intp)
        for index, own, numbers in self._shares(triangles, self._starts):
            reported[own] = self._members[index]._published(numbers) + self._published_starts[index]
        return reported

    def _published_corners(self, triangles: Ints) -> Floats:
        corners = np.empty((3, 3, len(triangles)))
        for index, own, numbers in self._shares(triangles, self._published_starts):
            corners[:, :, own] = self._members[index]._published_corners(numbers)
        return corners

    def _sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        part, up = np.empty(len(triangles), np.intp), np.empty(len(triangles), bool)
        for index, own, numbers in self._shares(triangles, self._starts):
            pieces, up[own] = self._members[index]._sides(numbers)
            part[own] = pieces + self._starts[index]
        return part, up

    def _islands(self, triangles: Ints) -> Ints:
        island = np.empty(len(triangles), np.intp)
        for index, own, numbers in self._shares(triangles, self._starts):
            island[own] = self._members[index]._islands(numbers)
        return island

    def _crossings(self, x: Floats, y: Floats) -> Crossings:
        pieces = []
        for member, start in zip(self._members, self._starts, strict=False):
            found = member._crossings(x, y)
            pieces.append(found._replace(triangle=found.triangle + start))
        found = Crossings.joined(pieces)
        return found.take(np.argsort(found.point, kind="stable"))

    def _heights(self, x: Floats, y: Floats, sign: int = 1) -> Floats:
        layers = (member._heights(x, y, sign) for member in self._members)
        return reduce(np.fmax if sign > 0 else np.fmin, layers)

    def _table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        layers = (member._table(xs, ys, sign) for member in self._members)
        return reduce(np.fmax if sign > 0 else np.fmin, layers)

    def _unbroken_over(self, low: Floats, high: Floats) -> Flags:
        first, *others = self._members
        unbroken = first._unbroken_over(low, high)
        for other in others if unbroken.any() else ():
            unbroken[other._box_pairs(low, high)[0]] = False
        return unbroken

    def _box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        boxes, triangles = zip(*(each._box_pairs(low, high) for each in self._members), strict=True)
        box = np.concatenate(boxes)
        triangle = np.concatenate([own + self._starts[k] for k, own in enumerate(triangles)])
        order = np.argsort(box, kind="stable")
        return box[order], triangle[order]

    def _ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        for member, start in zip(self._members, self._starts, strict=False):
            for ray, triangle in member._ray_pairs(origins, directions, margin):
                yield ray, triangle + start
