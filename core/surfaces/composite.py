"""Several geometries as one, so that a bridge does not take a large grid off its fast path."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from .geometry import Crossings, Geometry


class Composite(Geometry):
    """Triangles are numbered on from one member to the next."""

    def __init__(self, members: Sequence[Geometry]) -> None:
        self.members = members
        self._starts = np.cumsum([0] + [member.slots for member in members])
        self._reported_starts = np.cumsum([0] + [member.triangle_count for member in members])
        corners = np.concatenate([member.bounds for member in members])
        bounds = np.array([np.fmin.reduce(corners), np.fmax.reduce(corners)])
        tolerance = max(member.tolerance for member in members)
        super().__init__(bounds, int(self._starts[-1]), tolerance)

    @property
    def triangle_count(self) -> int:
        return int(self._reported_starts[-1])

    def _shares(self, triangles: Ints, starts: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """For each member: its index, which of the triangles are its own, and its numbers."""
        for index in range(len(self.members)):
            own = np.flatnonzero((triangles >= starts[index]) & (triangles < starts[index + 1]))
            yield index, own, triangles[own] - starts[index]

    def prepare(self, heights: bool = False, shapes: bool = False) -> None:
        for member in self.members:
            member.prepare(heights, shapes)

    def corners(self, triangles: Ints) -> Floats:
        corners = np.empty((3, 3, len(triangles)))
        for index, own, numbers in self._shares(triangles, self._starts):
            corners[:, :, own] = self.members[index].corners(numbers)
        return corners

    def reported(self, triangles: Ints) -> Ints:
        reported = np.empty(len(triangles), np.intp)
        for index, own, numbers in self._shares(triangles, self._starts):
            reported[own] = self.members[index].reported(numbers) + self._reported_starts[index]
        return reported

    def reported_corners(self, triangles: Ints) -> Floats:
        corners = np.empty((3, 3, len(triangles)))
        for index, own, numbers in self._shares(triangles, self._reported_starts):
            corners[:, :, own] = self.members[index].reported_corners(numbers)
        return corners

    def sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        part = np.empty(len(triangles), np.intp)
        up = np.empty(len(triangles), bool)
        for index, own, numbers in self._shares(triangles, self._starts):
            source, up[own] = self.members[index].sides(numbers)
            part[own] = source + self._starts[index]
        return part, up

    def fronts(self, triangles: Ints) -> Floats:
        fronts = np.empty((len(triangles), 3))
        for index, own, numbers in self._shares(triangles, self._starts):
            fronts[own] = self.members[index].fronts(numbers)
        return fronts

    def islands(self, triangles: Ints) -> Ints:
        island = np.empty(len(triangles), np.intp)
        for index, own, numbers in self._shares(triangles, self._starts):
            island[own] = self.members[index].islands(numbers)
        return island

    def crossings(self, x: Floats, y: Floats) -> Crossings:
        batches = []
        for member, start in zip(self.members, self._starts, strict=False):
            found = member.crossings(x, y)
            batches.append(found._replace(triangle=found.triangle + start))
        found = Crossings.joined(batches)
        return found.take(np.argsort(found.point, kind="stable"))

    def heights(self, x: Floats, y: Floats, sign: int = 1) -> Floats:
        layers = (member.heights(x, y, sign) for member in self.members)
        return reduce(np.fmax if sign > 0 else np.fmin, layers)

    def table(self, xs: Floats, ys: Floats, sign: int = 1) -> Floats:
        layers = (member.table(xs, ys, sign) for member in self.members)
        return reduce(np.fmax if sign > 0 else np.fmin, layers)

    def closed(self, triangles: Ints) -> Flags:
        closed = np.empty(len(triangles), bool)
        for index, own, numbers in self._shares(triangles, self._starts):
            closed[own] = self.members[index].closed(numbers)
        return closed

    def unbroken_over(self, low: Floats, high: Floats) -> Flags:
        first, *others = self.members
        unbroken = first.unbroken_over(low, high)
        for other in others if unbroken.any() else ():
            unbroken[other.box_pairs(low, high)[0]] = False
        return unbroken

    def one_sheet_in(self, low: Floats, high: Floats, box: Ints, triangle: Ints) -> Flags:
        in_first = triangle < self._starts[1]
        unbroken = self.members[0].one_sheet_in(low, high, box[in_first], triangle[in_first])
        unbroken[box[~in_first]] = False
        return unbroken

    def box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        return self._merged([each.box_pairs(low, high) for each in self.members])

    def box_pairs_with_walls(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        return self._merged([each.box_pairs_with_walls(low, high) for each in self.members])

    def _merged(self, pairs: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
        boxes, triangles = zip(*pairs, strict=True)
        box = np.concatenate(boxes)
        triangle = np.concatenate([own + self._starts[k] for k, own in enumerate(triangles)])
        order = np.argsort(box, kind="stable")
        return box[order], triangle[order]

    def ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        for member, start in zip(self.members, self._starts, strict=False):
            for ray, triangle in member.ray_pairs(origins, directions, margin):
                yield ray, triangle + start
