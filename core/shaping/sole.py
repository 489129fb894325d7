"""A thing's sole: the part of it that is meant to lie on the ground.

All else keeps its height above the sole, so a slab stays thick and a rail stays on its posts.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.islands import islands
from ..numeric.ragged import group_argmax
from ..numeric.welding import welded
from ..surfaces.geometry import BOTTOM
from .graphs import components, smallest_by
from .plane import (
    TINY,
    Blend,
    areas,
    dot,
    gradients,
    length,
    nearest_on_edges,
    to_the_left,
    unit,
    weights_in,
)
from .sheets import Sheet
from .tolerances import FLAT, STEEPEST_UNDERSIDE, WELD

_KEEL_RISE = 0.03  # the least slope of both faces away from a keel
_KEEL_SHARE = 0.4  # of the outline's length; a keel that runs all the way has half
_NARROWEST_CELL = 0.01


@dataclass(frozen=True, eq=False)
class Sole:
    shape: Sheet  # the whole thing, welded
    is_sole: Flags  # for each of its vertices
    underside: Ints  # (m, 3): its gentle faces that nothing of it lies under

    def under(self, points: Floats) -> Blend:
        """The place on the sole under each point (n, 3), or else the nearest one from above."""
        found = Blend(np.zeros((len(points), 3), np.intp), np.zeros((len(points), 3)))
        faces = Sheet(self.shape.vertices, self.underside[self.is_sole[self.underside].all(1)])
        beside = np.arange(len(points))
        if len(faces.triangles):
            hits = faces.geometry.crossings(points[:, 0].copy(), points[:, 1].copy())
            hits = hits.take(hits.z <= points[hits.point, 2] + FLAT)
            hits = hits.take(group_argmax(hits.point, hits.z))
            found.sources[hits.point] = faces.triangles[hits.triangle]
            found.weights[hits.point] = weights_in(faces.corners[hits.triangle], points[hits.point])
            beside = np.delete(beside, hits.point)
        nearest = nearest_on_edges(points[beside], self.shape.vertices, self._edges_and_points())
        found.sources[beside, :2] = nearest.sources
        found.weights[beside, :2] = nearest.weights
        return found

    def heights(self, points: Floats) -> Floats:
        own = self.shape.vertices[self.is_sole, 2]
        if not len(points) or np.ptp(own) <= WELD:
            return np.full(len(points), own.max(initial=-np.inf))
        return self.under(points).of(self.shape.vertices[:, 2])

    def under_own(self, vertices: Floats) -> Floats:
        """The sole's points (n, 3) under some of the thing's own vertices."""
        if self.is_sole.all():
            return vertices
        return np.column_stack([vertices[:, :2], self.heights(vertices)])

    @property
    def edges(self) -> Ints:
        ends = self.shape.edges.ends
        return ends[self.is_sole[ends].all(1) & (ends[:, 0] != ends[:, 1])]

    def _edges_and_points(self) -> Ints:
        edges = self.edges
        alone = np.setdiff1d(np.flatnonzero(self.is_sole), edges)
        return np.concatenate([edges, np.column_stack([alone, alone])])


def wire_sole(vertices: Floats, edges: Ints) -> Sole:
    """A line with no thickness is all sole."""
    shape = Sheet(vertices, edges[:, [0, 1, 1]])
    return Sole(shape, np.ones(len(vertices), bool), np.empty((0, 3), np.intp))


def find_sole(thing: Sheet) -> Sole:
    shape = thing.welded()[0]
    if _is_one_gentle_sheet(shape):
        return Sole(shape, np.ones(len(shape.vertices), bool), shape.triangles)
    if level := _level_sole(shape):
        return level
    underside = _underside(shape)
    is_sole = np.zeros(len(shape.vertices), bool)
    is_sole[underside] = True
    is_sole &= ~_flanks(shape, Sheet(shape.vertices, underside))

    # A piece with no faces under it, as many a wall is, stands on its lower rim.
    piece = components(len(shape.vertices), shape.edges.ends)
    rimmed = np.flatnonzero(~np.isin(piece, piece[is_sole]))
    is_over = _has_faces_under(shape, shape.vertices[rimmed])
    is_sole[rimmed] = ~(is_over | _overhangs(shape.vertices, rimmed))

    z = shape.vertices[:, 2]
    is_lowest = z <= z.min() + FLAT
    if _was_modelled_level(shape.vertices, is_sole, is_lowest):
        is_sole = is_lowest
    return Sole(shape, is_sole, underside)


def _is_one_gentle_sheet(shape: Sheet) -> bool:
    """As most paths and roads are. Then it is all sole, which is quick to tell."""
    area = areas(shape.corners)
    return bool(
        len(area)
        and (area.min() > WELD**2 or area.max() < -(WELD**2))
        and length(gradients(shape.corners)).max() <= STEEPEST_UNDERSIDE
        and not islands(len(shape.vertices), shape.triangles).any()
    )


def _level_sole(shape: Sheet) -> Sole | None:
    """The sole of a slab or a wall that was raised straight from a level outline."""
    z = shape.vertices[:, 2]
    is_lowest = z <= z.min(initial=np.inf) + FLAT
    column = welded(shape.vertices[:, :2], WELD)
    is_flat = is_lowest[shape.triangles].all(1) & (abs(areas(shape.corners)) > WELD**2)
    if is_flat.any() and np.bincount(column, is_lowest).all():
        return Sole(shape, is_lowest, shape.triangles[is_flat])
    return None


def _underside(shape: Sheet) -> Ints:
    """The patches of gentle faces that neither start above another part nor lie over one."""
    area = areas(shape.corners)
    is_gentle = (abs(area) > WELD**2) & (length(gradients(shape.corners)) <= STEEPEST_UNDERSIDE)
    gentle = shape.triangles[is_gentle]
    # A top and a bottom that meet at an edge are two patches.
    sided = 2 * gentle + (area[is_gentle, None] > 0)
    links = sided[:, [0, 1, 1, 2]].reshape(-1, 2)
    patch = components(2 * len(shape.vertices), links)[sided[:, 0]]
    count = int(patch.max(initial=0)) + 1

    z = shape.vertices[gentle, 2]
    lowest = smallest_by(patch, z.min(1, initial=np.inf), count)
    face, corner = np.nonzero(z <= lowest[patch, None] + FLAT)
    is_raised = np.zeros(count, bool)
    is_raised[patch[face[_overhangs(shape.vertices, gentle[face, corner])]]] = True

    is_over = _has_faces_under(shape, shape.corners[is_gentle].mean(1))
    size = abs(area[is_gentle])
    is_raised |= np.bincount(patch, size * is_over, count) > np.bincount(patch, size, count) / 2
    return gentle[~is_raised[patch]]


def _has_faces_under(shape: Sheet, points: Floats) -> Flags:
    if not (len(points) and len(shape.triangles)):
        return np.zeros(len(points), bool)
    x, y, z = np.ascontiguousarray(points.T)
    return shape.geometry.heights(x, y, BOTTOM) < z - FLAT


def _overhangs(vertices: Floats, asked: Ints) -> Flags:
    """Whether another vertex lies more under than beside each of those asked about.

    The lowest vertices of the cells round it are tried, with cells of every size.
    """
    points = vertices[asked]
    found = np.zeros(len(asked), bool)
    rising = vertices[np.argsort(vertices[:, 2])]
    corner = vertices[:, :2].min(0)
    cell = float(np.ptp(vertices[:, 2]))
    while cell > _NARROWEST_CELL / 2 and not found.all():
        keys, lowest = np.unique(_cell_keys(rising, corner, cell), return_index=True)
        for east, north in product((-cell, 0, cell), repeat=2):
            wanted = _cell_keys(points, corner - (east, north), cell)
            drop = points - rising[lowest[np.searchsorted(keys, wanted) % len(keys)]]
            found |= drop[:, 2] > length(drop) + FLAT
        cell /= 2
    return found


def _cell_keys(points: Floats, corner: Floats, cell: float) -> Ints:
    column, row = np.floor((points[:, :2] - corner) / cell).astype(np.int64).T
    return (row << 32) + column


def _flanks(shape: Sheet, underside: Sheet) -> Flags:
    """The vertices beside a keel. A pipe lies on its lowest line, and is not to be flattened."""
    count = len(shape.vertices)
    is_flank: Flags = np.zeros(count, bool)
    if not len(underside.triangles):
        return is_flank
    ends, beside = underside.edges
    start = shape.vertices[ends[:, 0]]
    end = shape.vertices[ends[:, 1]]
    is_outline = beside[:, 1] < 0
    across = to_the_left(unit(end - start))[:, None]
    sides = np.sign(dot(underside.corners.mean(1)[beside] - start[:, None], across))
    rises = sides * dot(gradients(underside.corners)[beside], across)
    is_keel = ~is_outline & (rises > _KEEL_RISE).all(1)
    if not is_keel.any():
        return is_flank

    patch = components(count, ends)
    span = length(end - start)
    x, y, z = np.ascontiguousarray((start + end).T / 2)
    thickness = np.nan_to_num(shape.geometry.heights(x, y) - z)
    outline = np.bincount(patch[ends[:, 0]], span * is_outline, count)
    keel = np.bincount(patch[ends[:, 0]], span * is_keel, count)
    depth = np.bincount(patch[ends[:, 0]], span * is_keel * thickness, count) / (keel + TINY)
    area = np.bincount(patch[underside.triangles[:, 0]], abs(areas(underside.corners)), count)
    width = 2 * area / (outline + TINY)
    is_flank = ((keel > _KEEL_SHARE * outline) & (width < 2 * depth))[patch]
    is_flank[ends[is_keel]] = False
    return is_flank


def _was_modelled_level(vertices: Floats, is_sole: Flags, is_lowest: Flags) -> bool:
    """Whether it touches one level all along. Then what rises from there is shape, not climb."""
    lowest = np.flatnonzero(is_lowest)
    others = vertices[is_sole & ~is_lowest]
    nearest = nearest_on_edges(others, vertices, np.column_stack([lowest, lowest])).of(vertices)
    return bool((length(others - nearest) <= np.ptp(vertices[:, 2])).all())
