"""Props' geometry in their own space. Props that look alike share one shape."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import CHUNK, weighted_slices
from ...numeric.matrices import apply
from ...numeric.ragged import expand, group_max, run_starts, stable_order
from ...tolerances import BASE_HEIGHT, BASE_SHARE, FOOT_HEIGHT, FOOT_SHARE
from .lower_parts import Shape, base_of, foot_of, footing_of

# A prop stands on one of six ends. These are its own up directions, the usual one first.
UP_AXES = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, -1], [0, -1, 0], [-1, 0, 0]], float)

# Props whose heights are within this many steps to a doubling share a foot and a base.
_SIZE_STEPS = 4
_MOST_SIZE_STEPS = 256

Cutter = Callable[[Shape, Floats, float], Shape]


class Shapes:
    """Many shapes in joint arrays, so that a batch of props need not share one."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.items = shapes
        self.vertex_start = np.cumsum([0] + [len(shape.vertices) for shape in shapes])
        self.triangle_start = np.cumsum([0] + [len(shape.triangles) for shape in shapes])
        points = np.concatenate([np.empty((0, 3)), *(shape.vertices for shape in shapes)])
        self.points = np.ascontiguousarray(points.T)
        starts = self.vertex_start[:-1]
        self.low = np.minimum.reduceat(points, starts) if shapes else points
        self.high = np.maximum.reduceat(points, starts) if shapes else points
        self._parts: dict[tuple[Cutter, int, int, int], Shape] = {}
        self._last_cut: dict[Cutter, tuple[list[tuple[int, ...]], Shapes]] = {}
        self._footings: dict[tuple[int, ...], Floats] = {}

    @cached_property
    def corners(self) -> Ints:
        """(3, all triangles), as numbers into `points`."""
        numbered = [
            shape.triangles + start
            for shape, start in zip(self.items, self.vertex_start.tolist(), strict=False)
        ]
        return np.ascontiguousarray(np.concatenate(numbered).T, np.intp)

    @cached_property
    def triangles_around(self) -> tuple[Ints, Ints]:
        """Where each vertex's list starts, and the lists of the triangles that use a vertex."""
        used = self.corners.ravel()
        counts = np.bincount(used, minlength=self.points.shape[1])
        return np.concatenate([[0], np.cumsum(counts)]), stable_order(used) % self.corners.shape[1]

    @cached_property
    def neighbours(self) -> tuple[Ints, Ints]:
        """Where each vertex's list starts, and the lists of the vertices that it has edges to."""
        count = self.points.shape[1]
        start = self.corners.astype(np.int64)
        end = start[[1, 2, 0]]
        edges = np.sort(np.append(start * count + end, end * count + start))
        start, end = np.divmod(edges[run_starts(edges)], count)
        return np.searchsorted(start, np.arange(count + 1)), end

    @cached_property
    def longest_edge(self) -> Floats:
        squared = np.zeros(self.corners.shape[1])
        for first, second in ((0, 1), (1, 2), (2, 0)):
            edge = self.points.take(self.corners[first], 1) - self.points.take(
                self.corners[second], 1
            )
            np.maximum(squared, (edge * edge).sum(0), out=squared)
        return np.sqrt(np.maximum.reduceat(squared, self.triangle_start[:-1]))

    def boxes(self, shape: Ints, linear: Floats) -> tuple[Floats, Floats]:
        """Corners (n, 3) of boxes that hold the turned shapes, relative to their origins."""
        centre = apply(linear, (self.low[shape] + self.high[shape]) / 2)
        half = apply(abs(linear), (self.high[shape] - self.low[shape]) / 2)
        return centre - half, centre + half

    def bottoms(self, shape: Ints, linear: Floats) -> Floats:
        """(n,): how far each turned shape's lowest point is above its origin; 0 with no shape."""
        bottoms = np.zeros(len(shape))
        solid = np.flatnonzero(shape >= 0)
        # For one that only turns about Z, the box tells.
        bottoms[solid] = self.boxes(shape[solid], linear[solid])[0][:, 2]
        tilted = solid[linear[solid, 2, :2].any(1)]
        counts = np.diff(self.vertex_start)[shape[tilted]]
        for batch in weighted_slices(counts, CHUNK):
            rows = tilted[batch]
            owner, vertex = expand(self.vertex_start[shape[rows]], counts[batch])
            depths = -(self.points[:, vertex] * linear[rows, 2].T[:, owner]).sum(0)
            bottoms[rows] = -group_max(owner, depths, len(rows))
        return bottoms

    def heights(self, shape: Ints, up: Ints, linear: Floats) -> Floats:
        """(n,): each prop's length in the world along its own `up`, a number into `UP_AXES`."""
        return np.linalg.norm(apply(linear, (self.high - self.low)[shape] * UP_AXES[up]), axis=1)

    def feet(self, shape: Ints, up: Ints, metres_tall: Floats) -> tuple["Shapes", Ints]:
        """The feet of props that stand on an end, and which one each prop has."""
        return self._cut(foot_of, shape, up, FOOT_SHARE, metres_tall / FOOT_HEIGHT)

    def bases(self, shape: Ints, up: Ints, metres_tall: Floats) -> tuple["Shapes", Ints]:
        """As `feet`, for their bases."""
        return self._cut(base_of, shape, up, BASE_SHARE, metres_tall / BASE_HEIGHT)

    def _cut(
        self, cutter: Cutter, shape: Ints, up: Ints, share: float, tallness: Floats
    ) -> tuple["Shapes", Ints]:
        """`share` of the height, made smaller where that would be over 1 / `tallness` of it."""
        steps = np.log2(np.maximum(share * tallness, 1)) * _SIZE_STEPS
        # Rounded first, so that a change of units or a turn does not tip it to the next step.
        smaller = np.minimum(np.ceil(steps.round(3)), _MOST_SIZE_STEPS - 1).astype(np.intp)
        keys, index = self._distinct(shape, up, smaller)
        if self._last_cut.get(cutter, (None,))[0] != keys:
            parts = []
            for number, end, step in keys:
                if (cutter, number, end, step) not in self._parts:
                    part = cutter(
                        self.items[number], UP_AXES[end], share / 2 ** (step / _SIZE_STEPS)
                    )
                    self._parts[cutter, number, end, step] = part
                parts.append(self._parts[cutter, number, end, step])
            self._last_cut[cutter] = keys, Shapes(parts)
        return self._last_cut[cutter][1], index

    def footings(self, shape: Ints, up: Ints) -> Floats:
        """(n, 3, 3): the centre of the rectangle that each prop stands on, and its half sides."""
        keys, index = self._distinct(shape, up, np.zeros_like(up))
        for key in keys:
            if key not in self._footings:
                self._footings[key] = footing_of(self.items[key[0]], UP_AXES[key[1]])
        return np.array([self._footings[key] for key in keys]).reshape(-1, 3, 3)[index]

    def spreads(self, shape: Ints, up: Ints) -> Floats:
        """(n, 2): the size of each shape along the sides of its footing, in lengths of those."""
        sides = self.footings(shape, up)[:, 1:]
        # The bounds of a shape that lies askew say nothing of its width.
        is_askew = np.count_nonzero(sides, axis=2) > 1
        whole = ((self.high - self.low)[shape, None] * (sides != 0)).sum(2)
        return np.where(is_askew, 1, np.nan_to_num(whole / (2 * sides.sum(2)), nan=1))

    def _distinct(self, shape: Ints, up: Ints, step: Ints) -> tuple[list[tuple[int, ...]], Ints]:
        """The different (shape, up, step), and which each prop has."""
        packed = (shape.astype(np.int64) * len(UP_AXES) + up) * _MOST_SIZE_STEPS + step
        _, first, index = np.unique(packed, return_index=True, return_inverse=True)
        rows = np.column_stack([shape[first], up[first], step[first]])
        return list(map(tuple, rows.tolist())), index
