"""The places at which ground could come through a bed.

Between two meshes those are the vertices of either, and the crossings of their edges. Blender
splits a quad by its shape, and an engine in its own way, so both diagonals count.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.chunks import even_slices, in_parallel
from ...numeric.ragged import run_starts
from ...numeric.rows import joined_rows, rows_of
from ..drape.bends import ground_near
from ..graphs import distinct, one_of_each
from ..layers import ground_under
from ..plane import Blend, dot, gradients, length, weights_in
from ..sheets import Sheet, edge_keys
from ..tolerances import HEADROOM, WELD
from .movable_ground import MovableGround
from .point_bins import points_in

_CELL_EDGES = list(combinations(range(4), 2))
_CELL_TRIANGLES = list(combinations(range(4), 3))
_EDGES_AT_ONCE = 2048
_SLACK = 1e-9
_CREASE = 1e-6  # the least change of slope


class Contacts(NamedTuple):
    sources: Ints  # (n, 3): vertices of the ground
    weights: Floats  # (n, 3)
    points: Floats  # (n, 3): on the bed
    triangle: Ints  # of the bed

    @property
    def ground(self) -> Blend:
        return Blend(self.sources, self.weights)

    def take(self, rows: Ints | Flags) -> "Contacts":
        return rows_of(self, rows)


def find_contacts(sheet: Sheet, ground: MovableGround) -> Contacts:
    """With the layer of ground that the sheet is on."""
    ends, beside = sheet.edges
    slopes = gradients(sheet.corners)
    is_bent = (beside[:, 1] < 0) | (length(slopes[beside[:, 0]] - slopes[beside[:, 1]]) > _CREASE)
    lines = sheet.vertices[ends[is_bent]]
    owners = beside[is_bent, 0]
    ground.geometry.prepare(heights=True, shapes=True)
    batches = in_parallel(
        lambda piece: _edge_crossings(lines[piece], owners[piece], ground),
        even_slices(len(lines), _EDGES_AT_ONCE),
    )
    batches += [_ground_vertices(sheet, ground), _sheet_vertices(sheet, ground)]
    contacts = joined_rows(*batches)
    if not ground.geometry.layered:
        return contacts
    own = ground_under(ground.geometry, contacts.points).z
    heights = ground.vertices[contacts.sources, 2]
    return contacts.take((own > heights.min(1) - HEADROOM) & (own < heights.max(1) + HEADROOM))


def _ground_vertices(sheet: Sheet, ground: MovableGround) -> Contacts:
    flat = sheet.corners[:, :, :2]
    near = points_in(ground.vertices, flat.min(1) - WELD, flat.max(1) + WELD)
    hits = sheet.geometry.crossings(ground.vertices[near, 0], ground.vertices[near, 1])
    vertex = near[hits.point]
    points = np.column_stack([ground.vertices[vertex, :2], hits.z])
    return Contacts(*Blend.unmixed(vertex), points, hits.triangle)


def _sheet_vertices(sheet: Sheet, ground: MovableGround) -> Contacts:
    flat = sheet.vertices[:, :2].T.copy()
    vertex, cells = _cells_once(*ground.geometry.box_pairs(flat, flat), ground)
    sources = cells[:, _CELL_TRIANGLES].reshape(-1, 3)
    vertex = vertex.repeat(len(_CELL_TRIANGLES))
    weights = weights_in(ground.vertices[sources], sheet.vertices[vertex])
    triangle = one_of_each(sheet.triangles.ravel())[vertex] // 3
    found = Contacts(sources, np.maximum(weights, 0), sheet.vertices[vertex], triangle)
    return found.take(weights.min(1, initial=0) >= -_SLACK)


def _cells_once(query: Ints, slots: Ints, ground: MovableGround) -> tuple[Ints, Ints]:
    """(query, the cell's vertices (n, 4)), with each pair once."""
    count = np.int64(len(ground.triangles))
    query, cell = np.divmod(distinct(query * count + ground.cell_of(slots)), count)
    return query, ground.cell_vertices(cell)


def _edge_crossings(lines: Floats, owners: Ints, ground: MovableGround) -> Contacts:
    """`lines` (m, 2, 3) are edges of the bed's triangles `owners`."""
    line, cells = _cells_once(*ground_near(lines[:, [0, 1, 1]], ground.geometry), ground)
    start = lines[:, 0]
    step = lines[:, 1] - lines[:, 0]
    x = ground.vertices[:, 0][cells.T] - start[line, 0]
    y = ground.vertices[:, 1][cells.T] - start[line, 1]
    side = step[line, 0] * y - step[line, 1] * x
    ahead = (step[line, 0] * x + step[line, 1] * y) / dot(step, step)[line]
    is_left = side > 0
    first, second = np.transpose(_CELL_EDGES)
    pair, row = np.nonzero(is_left[first] != is_left[second])
    first = first[pair] * len(line) + row
    second = second[pair] * len(line) + row
    share = side.take(first) / (side.take(first) - side.take(second))
    along = ahead.take(first) + share * (ahead.take(second) - ahead.take(first))

    meets = np.flatnonzero((along >= 0) & (along <= 1))
    # Two cells share each side, and one crossing of it will do.
    ends = np.column_stack([cells.T.take(first[meets]), cells.T.take(second[meets])])
    keys = edge_keys(ends, len(ground.vertices)) * len(lines) + line[row[meets]]
    order = np.argsort(keys, kind="stable")
    meets = meets[order[run_starts(keys[order])]]
    share = share[meets]
    line = line[row[meets]]
    sources = cells.T.take(np.column_stack([first, second, second]).take(meets, 0))
    weights = np.column_stack([1 - share, share, np.zeros(len(share))])
    points = start.take(line, 0) + along[meets, None] * step.take(line, 0)
    return Contacts(sources, weights, points, owners[line])
