"""A mesh's faces, cut wherever the ground bends under them and nowhere else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import group_argmax, run_starts, stable_order
from ...numeric.rows import joined_rows
from ...surfaces.geometry import Geometry
from ..graphs import largest_by, one_of_each
from ..layers import ground_under
from ..plane import TINY, Blend, dot, length
from ..sheets import edge_numbers
from ..tolerances import FLAT, RISER
from .bends import (
    Bends,
    alongside,
    ground_edges,
    in_batches,
    kinks,
    mixed,
    probe_distance,
    straight_enough,
)
from .cutting import Pieces, cut_along, following, split
from .stitching import stitch

_MOST_SHEETS = 4  # that run through each other under one piece


class Faces(NamedTuple):
    """A mesh's polygons, as Blender holds them."""

    corner_vertices: Ints  # (corners,)
    starts: Ints  # (faces,): each face's first corner
    triangles: Ints  # (m, 3), of corners

    @property
    def owners(self) -> Ints:
        """The face of each corner."""
        sizes = np.diff(self.starts, append=len(self.corner_vertices))
        return np.repeat(np.arange(len(sizes)), sizes)


class CutFaces(NamedTuple):
    vertices: Blend  # of the old vertices
    heights: Floats  # of the ground under each; NaN with none
    corners: Blend  # of the old corners
    corner_vertices: Ints
    face_starts: Ints
    old_faces: Ints
    sides: Ints  # (corners, 2)
    step: float  # the highest in the ground under a vertex

    def is_like(self, faces: Faces) -> bool:
        return np.array_equal(self.face_starts, faces.starts) and len(self.sides) == len(
            faces.corner_vertices
        )


class _CornerGround(NamedTuple):
    """For each corner of the pieces."""

    points: Floats  # (n, 3), in the world
    heights: Floats  # of the ground
    slopes: Floats  # (n, 2)


def cut_to_ground(vertices: Floats, soles: Floats, faces: Faces, ground: Geometry) -> CutFaces:
    """`vertices` (n, 3) are in the world, and `soles` (n, 3) are on the sole under them."""
    triangles = faces.corner_vertices[faces.triangles]
    corners = vertices[triangles]
    sole_corners = soles[triangles]
    lines = edge_numbers(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)).reshape(-1, 3)

    def cut(batch: slice) -> tuple[Pieces, _CornerGround]:
        pieces = _cut(corners[batch], sole_corners[batch], lines[batch], lines.size, ground)
        points = mixed(pieces.weights, corners[batch].take(pieces.triangle, 0))
        under = _CornerGround(points, *_ground_at_corners(pieces, sole_corners[batch], ground))
        return pieces._replace(triangle=pieces.triangle + batch.start), under

    batches, grounds = zip(*in_batches(len(corners), ground, cut), strict=True)
    pieces = Pieces.joined(_with_own_cuts(batches, lines.size))
    points, heights, slopes = joined_rows(*grounds)

    face_of_triangle = faces.owners[faces.triangles[:, 0]]
    is_whole = _whole_faces(pieces, face_of_triangle, points, heights, slopes)
    rows, polygon = _with_whole_faces(pieces, faces, is_whole)
    end_weights = pieces.weights.take(pieces.following()[rows], 0)
    mesh = stitch(pieces.take(rows)._replace(polygon=polygon), points.take(rows, 0), end_weights)

    # At a step a vertex has two heights. With the upper, no ground comes through.
    sample = one_of_each(mesh.vertex)
    is_used = mesh.vertex_of_piece >= 0
    vertex = mesh.vertex_of_piece[is_used]
    seen = heights[rows[is_used]]
    top = largest_by(vertex, seen, len(sample))
    top[np.isinf(top)] = np.nan
    starts = run_starts(mesh.polygon)
    return CutFaces(
        Blend(triangles[mesh.triangle[sample]], mesh.weights[sample]),
        top,
        Blend(faces.triangles[mesh.triangle], mesh.weights),
        mesh.vertex,
        starts,
        face_of_triangle[mesh.triangle[starts]],
        np.column_stack([mesh.vertex, mesh.vertex[following(mesh.polygon)]]),
        float(np.fmax.reduce(top[vertex] - seen, initial=0)),
    )


def _cut(corners: Floats, soles: Floats, lines: Ints, first_cut: int, ground: Geometry) -> Pieces:
    """`lines` (m, 3) number the triangles' sides, and the cuts are numbered from `first_cut`."""
    every = np.arange(len(corners)).repeat(3)
    uncut = Pieces(every, every, np.tile(np.eye(3), (len(corners), 1)), lines.ravel())
    pieces = cut_along(uncut, _bends_that_matter(uncut, soles, ground), corners, first_cut)
    return _cut_where_sheets_cross(pieces, soles, first_cut, ground) if ground.layered else pieces


def _with_own_cuts(batches: Sequence[Pieces], first_cut: int) -> list[Pieces]:
    """Each batch has numbered its cuts from the same start."""
    numbered = []
    taken = 0
    for batch in batches:
        is_cut = batch.line >= first_cut
        numbered.append(batch._replace(line=batch.line + taken * is_cut))
        taken += max(int(batch.line.max()) + 1 - first_cut, 0)
    return numbered


def _bends_that_matter(uncut: Pieces, soles: Floats, ground: Geometry) -> Bends:
    bends = ground_edges(soles, ground)
    kink = kinks(bends, soles, ground)
    matters = kink > straight_enough(bends, soles)
    bends = bends.take(matters)
    kink = kink[matters]

    # Rounding leaves a sloping plane full of tiny kinks, which cancel out.
    heights = _ground_at_corners(uncut, soles, ground)[0].reshape(-1, 3)[bends.triangle]
    is_off = np.isinf(kink)
    for end in range(2):
        on_plane = (bends.at(bends.span[:, end]) * heights).sum(1)
        is_off |= ~(abs(on_plane - bends.ground[:, end]) <= FLAT)
    # A cut on each side of a step keeps its rise from spreading over the faces beside it.
    steps = bends.take(np.isinf(kink))
    risers = [alongside(steps, distance) for distance in (RISER, -RISER)]
    return joined_rows(bends.take(np.isin(bends.triangle, bends.triangle[is_off])), *risers)


def _centres(pieces: Pieces, points: Floats) -> Floats:
    """The middle (polygons, 3) of the points (corners, 3) of each polygon."""
    starts = run_starts(pieces.polygon)
    return np.add.reduceat(points, starts) / np.diff(starts, append=len(points))[:, None]


def _ground_at_corners(pieces: Pieces, soles: Floats, ground: Geometry) -> tuple[Floats, Floats]:
    """Heights (n,) and slopes (n, 2), as seen from inside each corner's own polygon."""
    points = mixed(pieces.weights, soles.take(pieces.triangle, 0))
    inward = _centres(pieces, points)[pieces.polygon] - points
    inward *= np.minimum(4 * probe_distance(ground) / (length(inward) + TINY), 1)[:, None]
    found = ground_under(ground, points + inward)
    slopes = found.slopes(ground)
    return found.z - dot(slopes, inward), slopes


def _cut_where_sheets_cross(
    pieces: Pieces, soles: Floats, first_cut: int, ground: Geometry
) -> Pieces:
    """Where one mesh of the terrain dives into another, the ground bends along no edge."""
    for _ in range(_MOST_SHEETS):
        points = mixed(pieces.weights, soles.take(pieces.triangle, 0))
        heights, slopes = _ground_at_corners(pieces, soles, ground)
        first = run_starts(pieces.polygon)[pieces.polygon]
        on_first = heights[first] + dot(slopes[first], points - points[first])
        departure = np.nan_to_num(abs(heights - on_first))
        other = group_argmax(pieces.polygon, departure)[pieces.polygon]
        on_other = heights[other] + dot(slopes[other], points - points[other])
        side = np.where(departure[other] > 2 * FLAT, on_other - on_first, 0)
        halves = Pieces.joined([split(pieces, side, max(int(pieces.line.max()) + 1, first_cut))])
        if len(halves.line) == len(pieces.line):
            break
        pieces = halves
    return pieces


def _whole_faces(
    pieces: Pieces, face_of_triangle: Ints, points: Floats, heights: Floats, slopes: Floats
) -> Flags:
    """Which faces were not cut and lie over one plane, or over nothing, so they can stay."""
    face = face_of_triangle[pieces.triangle]
    is_uncut = np.bincount(face) == 3 * np.bincount(face_of_triangle)
    rows = np.flatnonzero(is_uncut[face])
    sample = one_of_each(face)[face[rows]]
    on_plane = heights[sample] + dot(slopes[sample], points[rows] - points[sample])
    fits = np.isclose(heights[rows], on_plane, rtol=0, atol=2 * FLAT, equal_nan=True)
    is_uncut[face[rows[~fits]]] = False
    return is_uncut


def _with_whole_faces(pieces: Pieces, faces: Faces, is_whole: Flags) -> tuple[Ints, Ints]:
    """The rows of `pieces` to keep, in order, and their polygons. A whole face is one polygon."""
    face_of_corner = faces.owners
    face = face_of_corner[faces.triangles[:, 0]][pieces.triangle]
    cut = np.flatnonzero(~is_whole[face])
    whole = np.flatnonzero(is_whole[face])
    corner = np.zeros(len(face), np.intp)
    corner[whole] = faces.triangles[pieces.triangle[whole], pieces.weights[whole].argmax(1)]
    rim = whole[corner[pieces.following()[whole]] == following(face_of_corner)[corner[whole]]]
    rows = np.concatenate([cut, rim[np.argsort(corner[rim])]])
    rows = rows[stable_order(face[rows])]
    polygon = np.where(is_whole[face], -1 - face, pieces.polygon)[rows]
    return rows, np.cumsum(np.diff(polygon, prepend=polygon[0] - 1) != 0) - 1
