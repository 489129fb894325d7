"""Which props may stand on which: those that overlap as seen from above, in the order of rank."""

from typing import NamedTuple

import numpy as np

from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply
from ..numeric.rows import rows_of
from ..surfaces.assembly import PlacedMesh, mesh_of
from ..surfaces.composite import Composite
from ..surfaces.index.box_tree import BoxTree
from .props import FIRST_STACK_RANK, Props, Site
from .settings import ORIGIN
from .shape.shapes import Shapes

MOST_OVERLAPS = 20_000_000
_TIE = 1e-3  # metres: bottoms are compared to this, so that rounding never decides an order


class Pairs(NamedTuple):
    """Sorted by `upper`, which has the higher rank."""

    upper: Ints
    lower: Ints


def bottoms_of(shapes: Shapes, props: Props) -> Floats:
    return props.origin[:, 2] + shapes.bottoms(props.shape, props.linear)


def ranked(shapes: Shapes, props: Props, metre: float) -> Props:
    """Props that stack are ranked above all others, from the lowest up."""
    stacking = np.flatnonzero(props.rule["stack"])
    if not len(stacking):
        return props
    bottoms = np.rint(bottoms_of(shapes, props)[stacking] / (_TIE * metre))
    rank = props.rank.copy()
    rank[stacking[np.argsort(bottoms, kind="stable")]] = FIRST_STACK_RANK + np.arange(len(stacking))
    return props._replace(rank=rank)


def world_boxes(shapes: Shapes, props: Props) -> tuple[Floats, Floats]:
    """The least and the greatest corner (n, 3) of each prop, and of its origin if that counts."""
    low = props.origin.copy()
    high = props.origin.copy()
    solid = np.flatnonzero(props.shape >= 0)
    below, above = shapes.boxes(props.shape[solid], props.linear[solid])
    by_origin = (props.rule["contact"][solid] == ORIGIN)[:, None]
    low[solid] += np.where(by_origin, np.minimum(below, 0), below)
    high[solid] += np.where(by_origin, np.maximum(above, 0), above)
    return low, high


def overlapping_pairs(shapes: Shapes, props: Props) -> Pairs:
    nothing = np.empty(0, np.int32)
    solid = np.flatnonzero((props.shape >= 0) & (props.rank < props.rank.max(initial=0)))
    if not len(solid):
        return Pairs(nothing, nothing)
    low, high = (corner.T for corner in world_boxes(shapes, props))
    stacking = solid[props.rule["stack"][solid]]
    _refuse_past_the_limit(_least_overlaps(low[:2, stacking], high[:2, stacking]))

    askers = np.flatnonzero(props.rank > props.rank[solid].min())
    batches = BoxTree(low[:, solid], high[:, solid]).overlapping_batches(
        low[:2, askers], high[:2, askers]
    )
    found = [Pairs(nothing, nothing)]
    count = 0
    for asker, box in batches:
        upper = askers[asker].astype(np.int32)
        lower = solid[box].astype(np.int32)
        in_order = props.rank[lower] < props.rank[upper]
        pairs = Pairs(upper[in_order], lower[in_order])
        count += len(pairs.upper)
        _refuse_past_the_limit(count)
        found.append(rows_of(pairs, ~_are_apart(shapes, props, pairs)))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _are_apart(shapes: Shapes, props: Props, pairs: Pairs) -> Flags:
    """Whether a side of either's own box parts them. Turned props overlap less than bounds do."""
    is_apart = np.zeros(len(pairs.upper), bool)
    rows = np.flatnonzero(props.rule["contact"][pairs.upper] != ORIGIN)
    both = np.concatenate([pairs.upper[rows], pairs.lower[rows]])
    low = shapes.low[props.shape[both]]
    high = shapes.high[props.shape[both]]
    centres = (props.origin[both] + apply(props.linear[both], (low + high) / 2))[:, :2]
    first, second = np.split(centres, 2)
    # (pairs, coordinate, 6): the half edges of both boxes, seen from above.
    edges = np.dstack(np.split(props.linear[both, :2] * (high - low)[:, None] / 2, 2))
    normals = np.dstack([-edges[:, 1], edges[:, 0]])
    is_apart[rows] = (abs(apply(normals, second - first)) > abs(normals @ edges).sum(2)).any(1)
    return is_apart


def _least_overlaps(low: Floats, high: Floats) -> int:
    """A quick lower bound for boxes (2, n): all whose middles are in one small cell overlap."""
    sides = (high - low).min(0)
    cell = np.median(sides) if len(sides) else 0
    if not cell > 0:
        return 0
    column, row = np.floor((low + high)[:, sides >= cell] / (2 * cell))
    counts = np.unique(column + 1j * row, return_counts=True)[1].astype(np.int64)
    return int((counts * (counts - 1) // 2).sum())


def _refuse_past_the_limit(count: int) -> None:
    if count > MOST_OVERLAPS:
        raise TerrainSnapError(
            f"Over {MOST_OVERLAPS:,} pairs of props overlap; spread them, or turn Stack off."
        )


def placed_meshes(shapes: Shapes, props: Props, rows: Ints) -> list[PlacedMesh]:
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, :3, :3] = props.linear[rows]
    matrices[:, :3, 3] = props.origin[rows]
    own = zip(props.shape[rows].tolist(), matrices, strict=True)
    return [
        PlacedMesh(shapes.items[shape].vertices, shapes.items[shape].triangles, matrix)
        for shape, matrix in own
    ]


def with_supports(terrain: Site, shapes: Shapes, props: Props, rows: Ints) -> Site:
    """The terrain, and some of the props where they are."""
    if not len(rows):
        return terrain
    supports = mesh_of(placed_meshes(shapes, props, rows))
    first_slots = terrain.geometry.slots + supports.triangles.sources.first_triangle
    geometry = Composite([terrain.geometry, supports])
    return terrain._replace(geometry=geometry, first_slots=first_slots, ranks=props.rank[rows])
