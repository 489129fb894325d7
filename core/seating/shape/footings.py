"""Where props meet the ground, as they are posed in the world."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...tolerances import (
    COVER_SHARE,
    LEAST_COVER,
    LEG_REACHES,
    MARKER_HEIGHT,
    MOST_COVER,
    SMALL_STEP,
    SMALL_STEP_SHARE,
    SUNK_DEPTH,
    SUNK_SHARE,
    TOUCHING,
)
from ..props import PLAIN_RANK, Props, Site
from ..settings import AUTO, ORIGIN
from .shapes import Shapes


class Footings(NamedTuple):
    """One row for each prop. For one that is seated by its origin, the footing is that point."""

    centre: Floats  # (n, 3), less the prop's offset
    sides: Floats  # (n, 2, 3): from the centre to the middles of two sides
    spread: Floats  # (n, 2): how many times as long the whole prop is, along those sides
    reach: Floats  # how deep it may be sunk in a floor and still belong there
    cover: Floats  # a top that is less far above a floor covers it
    depth: Floats  # ground that is lower than its floor by more does not count
    contact: Ints
    layer: Ints
    rank: Ints

    def points(self, pattern: Floats) -> Floats:
        """(n, k, 3) for a `pattern` (k, 2) or (n, k, 2) that runs from -1 to 1 across a footing."""
        first, second = self.sides.transpose(1, 0, 2)[:, :, None]
        return self.centre[:, None] + pattern[..., :1] * first + pattern[..., 1:] * second

    def with_small_depth(self, metre: float) -> "Footings":
        """For Sink and Align, which follow the ground down no more than a small step."""
        length = 2 * np.linalg.norm(self.sides, axis=2).max(1)
        return self._replace(depth=np.minimum(SMALL_STEP_SHARE * length, SMALL_STEP * metre))

    def relative(self, prop: Ints, points: Floats) -> Floats:
        """`points` (3, ..., n) as a place in the pattern of their `prop` (n,), and a height."""
        (ax, ay, az), (bx, by, bz) = self.sides[prop].transpose(1, 2, 0)
        east, north, up = (
            each - own for each, own in zip(points, self.centre[prop].T, strict=True)
        )
        area = ax * by - ay * bx
        along_first = (east * by - north * bx) / area
        along_second = (north * ax - east * ay) / area
        return np.array([along_first, along_second, up - along_first * az - along_second * bz])

    def locate(self, prop: Ints, points: Floats) -> Floats:
        """How far out such points are, seen from above: 0 in the centre and 1 on the rim."""
        return abs(self.relative(prop, points)[:2]).max(0)


def rectangles(shapes: Shapes, props: Props, up: Ints) -> Floats:
    """(n, 3, 3): the centre of each shape's footing in the world, and its two half sides."""
    placed = np.zeros((len(up), 3, 3))
    solid = np.flatnonzero(props.shape >= 0)
    own = shapes.footings(props.shape[solid], up[solid])
    placed[solid] = own @ props.linear[solid].transpose(0, 2, 1)
    placed[:, 0] += props.origin
    return placed


def marker_footings(site: Site, points: Floats, reach: Floats) -> Footings:
    """Of bare points (n, 3), which may be sunk by `reach` (n,)."""
    count = len(points)
    slack = TOUCHING * site.metre
    cover = COVER_SHARE * MARKER_HEIGHT * site.metre
    return Footings(
        centre=points,
        sides=np.zeros((count, 2, 3)),
        spread=np.ones((count, 2)),
        reach=reach + slack,
        cover=np.full(count, cover - slack),
        depth=2 * reach,
        contact=np.full(count, ORIGIN),
        layer=np.full(count, AUTO),
        rank=np.full(count, PLAIN_RANK),
    )


def footings_of(site: Site, shapes: Shapes, props: Props, up: Ints) -> Footings:
    contact = props.rule["contact"]
    touching = props._replace(shape=np.where(contact == ORIGIN, -1, props.shape))
    placed = rectangles(shapes, touching, up)
    centre = placed[:, 0]
    centre[:, 2] -= props.rule["offset"]

    height = np.full(len(up), MARKER_HEIGHT * site.metre)
    solid = np.flatnonzero(touching.shape >= 0)
    height[solid] = shapes.heights(props.shape[solid], up[solid], props.linear[solid])
    spread = np.ones((len(up), 2))
    if len(site.ranks):
        spread[solid] = shapes.spreads(props.shape[solid], up[solid])
    reach = np.maximum(SUNK_DEPTH * site.metre, SUNK_SHARE * height)
    cover = np.clip(COVER_SHARE * height, LEAST_COVER * site.metre, MOST_COVER * site.metre)
    # Levels are built to round numbers, which rounding must not put on either side of a limit.
    slack = TOUCHING * site.metre
    depth = LEG_REACHES * reach
    return Footings(
        centre,
        placed[:, 1:],
        spread,
        reach + slack,
        cover - slack,
        depth,
        contact,
        props.rule["layer"],
        props.rank,
    )
