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


class Mesh(NamedTuple):
    """One thing, in the world."""

    vertices: Floats  # (n, 3)
    soles: Floats  # (n, 3): on the sole under each
    faces: Faces
    edges: Ints  # (m, 2)


class CutFaces(NamedTuple):
    vertices: Blend  # of the old vertices
    heights: Floats  # of the ground under each; NaN with none
    corners: Blend  # of the old corners
    corner_vertices: Ints
    face_starts: Ints
    old_faces: Ints
    steps: Floats  # in the ground under each vertex

    def is_like(self, faces: Faces) -> bool:
        has_same_corners = len(self.corner_vertices) == len(faces.corner_vertices)
        return has_same_corners and np.array_equal(self.face_starts, faces.starts)


class _CornerGround(NamedTuple):
    """For each corner of the pieces."""

    points: Floats  # (n, 3), in the world
    heights: Floats  # of the ground
    slopes: Floats  # (n, 2)


def sides_of(corner_vertices: Ints, face_starts: Ints) -> Ints:
    """(corners, 2): the vertices of the side that starts at each corner."""
    after = np.arange(1, len(corner_vertices) + 1)
    after[np.roll(face_starts, -1) - 1] = face_starts
    return np.column_stack([corner_vertices, corner_vertices[after]])


def cut_to_ground(meshes: Sequence[Mesh], ground: Geometry) -> list[CutFaces]:
    """Each has faces. They are cut as one mesh, as many small ones would each cost a large one."""
    firsts = np.cumsum([(0, 0, 0), *(_sizes(mesh) for mesh in meshes)], axis=0)
    faces = [
        Faces(own.corner_vertices + vertex, own.starts + corner, own.triangles + corner)
        for (_, _, own, _), (vertex, corner, _) in zip(meshes, firsts, strict=False)
    ]
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    soles = np.concatenate([mesh.soles for mesh in meshes])
    return _taken_apart(_cut_faces(vertices, soles, joined_rows(*faces), ground), firsts)


def _sizes(mesh: Mesh) -> tuple[int, int, int]:
    return len(mesh.vertices), len(mesh.faces.corner_vertices), len(mesh.faces.starts)


def _taken_apart(cut: CutFaces, firsts: Ints) -> list[CutFaces]:
    """`firsts` (meshes + 1, 3) are each mesh's first old vertex, corner and face."""
    owner = np.searchsorted(firsts[:, 0], cut.vertices.sources[:, 0], side="right") - 1
    order = np.argsort(owner, kind="stable")
    corner_vertices = np.argsort(order)[cut.corner_vertices]
    first_vertices = np.searchsorted(owner[order], np.arange(len(firsts)))
    first_faces = np.searchsorted(cut.old_faces, firsts[:, 2])
    first_corners = np.append(cut.face_starts, len(corner_vertices))[first_faces]
    parts = []
    for number, (old_vertex, old_corner, old_face) in enumerate(firsts[:-1]):
        rows = order[first_vertices[number] : first_vertices[number + 1]]
        corners = slice(first_corners[number], first_corners[number + 1])
        faces = slice(first_faces[number], first_faces[number + 1])
        parts.append(
            CutFaces(
                Blend(cut.vertices.sources[rows] - old_vertex, cut.vertices.weights[rows]),
                cut.heights[rows],
                Blend(cut.corners.sources[corners] - old_corner, cut.corners.weights[corners]),
                corner_vertices[corners] - first_vertices[number],
                cut.face_starts[faces] - corners.start,
                cut.old_faces[faces] - old_face,
                cut.steps[rows],
            )
        )
    return parts


def _cut_faces(vertices: Floats, soles: Floats, faces: Faces, ground: Geometry) -> CutFaces:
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
        largest_by(vertex, top[vertex] - seen, len(sample), 0.0),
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
