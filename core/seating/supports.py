"""Sites for many props at once, each of which may stand on others where those are now."""

from collections.abc import Iterator

import numpy as np

from ..numeric.arrays import Flags, Ints
from .overlaps import Pairs, bottoms_of, with_supports, world_boxes
from .props import Props, Site
from .shape.shapes import Shapes

_LAYERS_AT_ONCE = 16


class Supports:
    """A line through a tall pile meets all of it, so that is taken a few layers at a time."""

    def __init__(self, terrain: Site, shapes: Shapes, props: Props, pairs: Pairs) -> None:
        self._terrain = terrain
        self._shapes = shapes
        self._props = props
        self._pairs = pairs
        self._band = np.bincount(pairs.upper, minlength=len(props.shape)) // _LAYERS_AT_ONCE
        self._is_near = np.ones(len(pairs.upper), bool)
        if self._band.any():
            bottoms = bottoms_of(shapes, props) - props.rule["offset"]
            tops = world_boxes(shapes, props)[1][:, 2]
            self._is_near = tops[pairs.lower] > bottoms[pairs.upper] - terrain.metre

    def near(self, rows: Ints) -> Iterator[tuple[Ints, Site]]:
        """Some of the `rows` at a time, on the terrain and on what is within a metre under them."""
        for band in np.unique(self._band[rows]):
            yield self._on(rows[self._band[rows] == band], self._is_near)

    def deep(self, rows: Ints) -> Iterator[tuple[Ints, Site]]:
        """Those of the `rows` that have more under them than that, on all of it."""
        rows = np.intersect1d(rows, self._pairs.upper[~self._is_near])
        if len(rows):
            yield self._on(rows, np.ones_like(self._is_near))

    def _on(self, rows: Ints, usable: Flags) -> tuple[Ints, Site]:
        upper, lower = self._pairs
        supports = np.unique(lower[usable & np.isin(upper, rows)])
        return rows, with_supports(self._terrain, self._shapes, self._props, supports)
