"""The measure of many props at once, each of which may stand on others where those are now."""

from collections.abc import Iterator

import numpy as np

from ..numeric.arrays import Flags, Ints
from ..numeric.rows import put_rows, rows_of
from ..tolerances import DEFAULT_TOLERANCE
from .fences.joints import with_runs
from .fences.runs import measure_runs
from .intrusions import Intrusions
from .measure import Measures, measure
from .mounting.mounts import measure_mounts
from .mounting.targets import with_walls
from .overlaps import Pairs, bottoms_of, overlapping_pairs, ranked, with_supports, world_boxes
from .props import SUPPORT_RANK, Props, Site, unseated
from .settings import DOWNWARD
from .shape.shapes import Shapes
from .shape.sky import are_skies

_LAYERS_AT_ONCE = 16


def measure_all(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    """Of some `rows`, against the terrain and all the other props, where they are now."""
    props = with_runs(shapes, props, props.shape >= 0)
    is_mounted = props.rule["direction"][rows] != DOWNWARD
    is_joined = props.rule["joined"][rows]
    found = Measures(*np.full((3, len(rows)), np.nan))
    for is_of_kind, measure_kind in (
        (is_mounted, _measure_mounted),
        (is_joined, _measure_joined),
        (~is_mounted & ~is_joined, _measure_standing),
    ):
        some = np.flatnonzero(is_of_kind)
        if len(some):
            put_rows(found, some, measure_kind(terrain, shapes, props, rows[some]))
    return found


def _measure_mounted(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    site, ranked = with_walls(terrain, shapes, props, rows)
    return measure_mounts(site, shapes, rows_of(ranked, rows))


def _measure_joined(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    """A piece is judged beside its neighbours, also those that were not asked about."""
    pieces = np.flatnonzero(props.rule["joined"])
    supports = np.flatnonzero((props.rank == SUPPORT_RANK) & (props.shape >= 0))
    site = with_supports(terrain, shapes, props, supports)
    found = measure_runs(site, shapes, rows_of(props, pieces))
    return rows_of(found, np.searchsorted(pieces, rows))


def _measure_standing(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Measures:
    props = ranked(shapes, props, terrain.metre)
    pairs = overlapping_pairs(shapes, props)
    if len(pairs.upper):
        pairs = rows_of(pairs, ~are_skies(shapes, props, terrain.metre)[pairs.lower])
    supports = _Supports(terrain, shapes, props, pairs)
    found = Measures(*np.full((3, len(props.shape)), np.nan))
    for some, site in supports.near(rows):
        put_rows(found, some, measure(site, shapes, rows_of(props, some)))
    # What is deep under a prop is looked at only if nothing nearer holds it.
    is_held = found.gap[rows] <= DEFAULT_TOLERANCE * terrain.metre
    for some, site in supports.deep(rows[~is_held]):
        put_rows(found, some, measure(site, shapes, rows_of(props, some)))

    # A prop may have stopped short of its seat, on one that it would otherwise go into.
    short = rows[found.gap[rows] > DEFAULT_TOLERANCE * terrain.metre]
    if len(short) and len(pairs.upper):
        short = np.sort(short)
        upper, lower = rows_of(pairs, np.isin(pairs.upper, short))
        seats = unseated(rows_of(props, short))._replace(shift=found.gap[short, None] * (0, 0, -1))
        owner = np.searchsorted(short, upper)
        found.gap[short] -= Intrusions(terrain.metre).lifts(
            shapes, props, short, seats, owner, lower
        )
    return rows_of(found, rows)


class _Supports:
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
