"""Questions about pairs of bodies. The n-th of `own` is paired with the n-th of `other`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.ragged import joined_pairs
from ..numeric.rows import joined_rows, rows_of
from ..surfaces.index.box_tree import BoxTree
from ..tolerances import ROOM_SIZES
from .features import (
    corner_over_face,
    corner_to_face,
    edge_over_edge,
    edge_to_edge,
    heights_over,
    lengths,
    piercings,
    unit_normals,
)
from .meshes import Bodies, Meshes
from .search import TrianglePairs, near_triangles

_ROUNDING = 1e-7
_HAIR = 1e-5  # metres
_MEETING = 1e-4  # metres: a shorter separation points wherever rounding takes it
_FEW_BOX_PAIRS = 20_000  # are quicker to compare than to index


class Contacts(NamedTuple):
    """Places where two bodies are near, or cross. They are in no order."""

    pair: Ints
    point: Floats  # (n, 3), on the own body
    distance: Floats
    normal: Floats  # (n, 3), from the other body to the point; where they meet, its face's front
    upward: Floats  # the Z of that front's unit normal
    crosses: Flags


class Hits(NamedTuple):
    """Places where vertical lines meet bodies. They are in no order."""

    line: Ints
    z: Floats
    upward: Floats  # the Z of the unit normal of the face's front


class FacePairs(NamedTuple):
    """Pairs of triangles in the world, with what each needs to be taken apart into features."""

    triangles: TrianglePairs
    own: Floats  # (3, 3, n)
    other: Floats

    def take(self, chosen: Ints) -> "FacePairs":
        triangles = rows_of(self.triangles, chosen)
        return FacePairs(triangles, self.own.take(chosen, 2), self.other.take(chosen, 2))


class Features(NamedTuple):
    """Of some pairs of faces: the own corners over the other face, the reverse, and the edges.

    Each has the pair's position (n,), and the corner (n,) or the two edges (2, n) that it is about.
    """

    own_corners: tuple[Ints, Ints]
    other_corners: tuple[Ints, Ints]
    edges: tuple[Ints, Ints]


def overlapping_boxes(
    low: Floats, high: Floats, other_low: Floats, other_high: Floats
) -> tuple[Ints, Ints]:
    """(box, other box), sorted by the first, for those that meet. All corners are (n, 3)."""
    if len(low) * len(other_low) <= _FEW_BOX_PAIRS:
        meets = (low[:, None] <= other_high) & (high[:, None] >= other_low)
        first, second = np.nonzero(meets[..., 0] & meets[..., 1] & meets[..., 2])
        return first, second
    found: list[tuple[Ints, Ints]] = []
    tree = BoxTree(other_low.T, other_high.T)
    for box, other in tree.overlapping_batches(low.T[:2].copy(), high.T[:2].copy()):
        meets = (low[box, 2] <= other_high[other, 2]) & (high[box, 2] >= other_low[other, 2])
        found.append((box[meets], other[meets]))
    return joined_pairs(found)


def _faces(
    meshes: Meshes, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None = None
) -> Iterator[FacePairs]:
    for found in near_triangles(meshes, own, other, reach + _ROUNDING, sway):
        yield FacePairs(
            found,
            own.placed(found.pair, meshes.faces.take(found.own, 2)),
            other.placed(found.pair, meshes.faces.take(found.other, 2)),
        )


def near_faces(
    meshes: Meshes, own: Bodies, other: Bodies, reach: Floats, sway: Bodies | None = None
) -> Iterator[FacePairs]:
    """In batches, the faces that neither their boxes nor their planes part by `reach` (n,).

    `sway` is as in `near_triangles`.
    """
    for faces in _faces(meshes, own, other, reach[:, None].repeat(3, 1), sway):
        for is_reverse in (False, True):
            corners, plane = (faces.other, faces.own) if is_reverse else (faces.own, faces.other)
            normals = unit_normals(plane)
            heights = heights_over(corners, plane, normals)
            play: Floats | float = 0.0
            if sway:
                moves = sway.placed(faces.triangles.pair, meshes.faces.take(faces.triangles.own, 2))
                along = abs(np.einsum("kin,in->kn", moves, normals))
                play = np.sqrt((moves * moves).sum(1).max(0)) if is_reverse else along
            separation = np.maximum((heights - play).min(0), -(heights + play).max(0))
            is_near = separation <= reach[faces.triangles.pair] + _ROUNDING
            faces = faces.take(np.flatnonzero(is_near))
        yield faces


def features_of(meshes: Meshes, own: Bodies, other: Bodies, found: TrianglePairs) -> Features:
    corners, edges = meshes.owned(np.concatenate([own.mesh, other.mesh]))
    own_corner, own_place = np.nonzero(corners.take(found.own, 1))
    other_corner, other_place = np.nonzero(corners.take(found.other, 1))
    both = edges.take(found.own, 1)[:, None] & edges.take(found.other, 1)
    own_edge, other_edge, place = np.nonzero(both)
    return Features(
        (own_place, own_corner),
        (other_place, other_corner),
        (place, np.array([own_edge, other_edge])),
    )


def corners_at(faces: Floats, place: Ints, corner: Ints) -> Floats:
    """(3, n), from faces (3, 3, m)."""
    count = faces.shape[2]
    return faces.take(corner * (3 * count) + place + count * np.arange(3)[:, None])


def edges_at(faces: Floats, place: Ints, edge: Ints) -> Floats:
    """(2, 3, n), from faces (3, 3, m)."""
    return np.array([corners_at(faces, place, edge), corners_at(faces, place, (edge + 1) % 3)])


def _crossings(meshes: Meshes, own: Bodies, faces: FacePairs) -> tuple[Ints, Floats]:
    """The positions of the pairs of faces that cross, and the ends (3, n) of their cuts.

    Levels are built flush, and on grids. So the own body is shrunk by a hair, which parts it from
    what it only touches, and takes it off the seams of what it is in.
    """
    pair, triangle, _ = faces.triangles
    shrunk = meshes.shrunk(own, _HAIR).placed(pair, meshes.faces.take(triangle, 2))
    found = [
        piercings(first, heights_over(first, second, unit_normals(second)), second)
        for first, second in ((shrunk, faces.other), (faces.other, shrunk))
    ]
    places, points = zip(*found, strict=True)
    return np.concatenate(places), np.concatenate(points, 1)


def crosses(meshes: Meshes, own: Bodies, other: Bodies) -> Flags:
    """Whether the surfaces pass through each other. To touch is not to cross."""
    is_crossing = np.zeros(len(own.mesh), bool)
    for faces in near_faces(meshes, own, other, np.zeros(len(own.mesh))):
        is_crossing[faces.triangles.pair[_crossings(meshes, own, faces)[0]]] = True
    return is_crossing


def contacts(meshes: Meshes, own: Bodies, other: Bodies, reach: Floats | float) -> Contacts:
    """Every corner and edge within `reach` of the other body, and every edge through it."""
    reaches = np.broadcast_to(reach, len(own.mesh))
    nowhere = np.empty((0, 3))
    found = [
        Contacts(
            np.empty(0, np.intp), nowhere, np.empty(0), nowhere, np.empty(0), np.empty(0, bool)
        )
    ]
    windings = other.windings()
    for faces in near_faces(meshes, own, other, reaches):
        features = features_of(meshes, own, other, faces.triangles)
        place, point, separation = _approaches(faces, features)
        distance = lengths(separation)
        kept = np.flatnonzero(distance <= reaches[faces.triangles.pair[place]])
        cut_place, cut_point = _crossings(meshes, own, faces)

        place = np.concatenate([place[kept], cut_place])
        pair = faces.triangles.pair[place]
        normal = (unit_normals(faces.other.take(place, 2)) * windings[pair]).T
        upward = normal[:, 2].copy()
        apart = np.flatnonzero(distance[kept] > _MEETING)
        normal[apart] = (separation[:, kept[apart]] / distance[kept[apart]]).T
        point = np.concatenate([point.T[kept], cut_point.T])
        distance = np.concatenate([distance[kept], np.zeros(len(cut_place))])
        is_cut = np.arange(len(pair)) >= len(kept)
        found.append(Contacts(pair, point, distance, normal, upward, is_cut))
    return joined_rows(*found)


def _opposed(
    faces: FacePairs, features: Features
) -> tuple[Ints, tuple[Floats, Floats], tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The position (n,) of each pair of features, and then their coordinates, by kind.

    Own corners and the other's faces; the other's corners and own faces; and the edges of both.
    """
    own_place, other_place, edge_place = (place for place, _ in features)
    own_edge, other_edge = features.edges[1]
    return (
        np.concatenate([own_place, other_place, edge_place]),
        (corners_at(faces.own, *features.own_corners), faces.other.take(own_place, 2)),
        (corners_at(faces.other, *features.other_corners), faces.own.take(other_place, 2)),
        (edges_at(faces.own, edge_place, own_edge), edges_at(faces.other, edge_place, other_edge)),
    )


def _approaches(faces: FacePairs, features: Features) -> tuple[Ints, Floats, Floats]:
    """The position (n,) of each pair of features, its own point and its separation (3, n)."""
    place, own_corners, other_corners, edges = _opposed(faces, features)
    onto = corner_to_face(*own_corners)
    under = corner_to_face(*other_corners)
    across = edge_to_edge(*edges)
    counts = np.concatenate(
        [onto.is_head_on, under.is_head_on, np.ones(across.point.shape[1], bool)]
    )
    point = np.concatenate([onto.point, under.point - under.separation, across.point], 1)
    separation = np.concatenate([onto.separation, -under.separation, across.separation], 1)
    return place[counts], point[:, counts], separation[:, counts]


def distances(meshes: Meshes, own: Bodies, other: Bodies, reach: Floats | float) -> Floats:
    """The least distance of each pair: 0 if they cross, and infinite if it is over `reach`."""
    found = contacts(meshes, own, other, reach)
    least = np.full(len(own.mesh), np.inf)
    np.minimum.at(least, found.pair, found.distance)
    return least


def falls(meshes: Meshes, own: Bodies, other: Bodies, furthest: Floats) -> Floats:
    """How far each can go straight down before it meets the other; infinite past `furthest`."""
    reach = np.zeros((len(furthest), 3))
    reach[:, 2] = furthest / 2
    least = np.full(len(furthest), np.inf)
    for faces in _faces(meshes, own.shifted(-reach), other, reach):
        features = features_of(meshes, own, other, faces.triangles)
        place, own_corners, other_corners, edges = _opposed(faces, features)
        onto = corner_over_face(*own_corners)
        under = corner_over_face(*other_corners)
        across = edge_over_edge(*edges)
        pair = faces.triangles.pair[place]
        gap = np.concatenate([onto, -under, across]) + reach[pair, 2]
        is_ahead = (gap >= -_ROUNDING) & (gap <= furthest[pair] + _ROUNDING)
        np.minimum.at(least, pair[is_ahead], gap[is_ahead])
    return least


def vertical_hits(meshes: Meshes, places: Floats, other: Bodies) -> Hits:
    """Where the vertical line through each of the `places` (n, 2) meets its body."""
    low, high = meshes.boxes(other)
    linear = np.zeros((len(places), 3, 3))
    linear[:, 2, 2] = high[:, 2] - low[:, 2]
    feet = np.column_stack([places, low[:, 2]])
    lines = Bodies(np.full(len(places), meshes.segment), linear, feet)
    found = [Hits(np.empty(0, np.intp), np.empty(0), np.empty(0))]
    windings = other.windings()
    for line, _, triangle in near_triangles(
        meshes, lines, other, np.full((len(places), 3), _ROUNDING)
    ):
        faces = other.placed(line, meshes.faces.take(triangle, 2))
        z = feet[line, 2] - corner_over_face(feet.T.take(line, 1), faces)
        hit = np.flatnonzero(~np.isnan(z))
        upward = unit_normals(faces.take(hit, 2))[2] * windings[line[hit]]
        found.append(Hits(line[hit], z[hit], upward))
    return joined_rows(*found)


def are_inside(meshes: Meshes, own: Bodies, other: Bodies) -> Flags:
    """Whether a corner of each is in the other solid. One that is far larger is a room."""
    low, high = meshes.boxes(own)
    other_low, other_high = meshes.boxes(other)
    corner = own.placed(
        np.arange(len(own.mesh)), meshes.faces[0].take(meshes.first_triangle[own.mesh], 1)
    ).T
    is_room = (other_high - other_low).min(1) > ROOM_SIZES * np.maximum((high - low).max(1), 1)
    rows = np.flatnonzero(((corner > other_low) & (corner < other_high)).all(1) & ~is_room)
    is_inside = np.zeros(len(own.mesh), bool)
    if len(rows):
        hits = vertical_hits(meshes, corner[rows, :2], rows_of(other, rows))
        rise = hits.z - corner[rows[hits.line], 2]
        # Inside, the nearest face above looks up, and the nearest below looks down.
        nearest = np.full((2, 2, len(rows)), np.inf)
        is_over = (rise > 0).astype(np.intp)
        looks_away = (rise * hits.upward > 0).astype(np.intp)
        np.minimum.at(nearest, (is_over, looks_away, hits.line), abs(rise))
        is_inside[rows] = (nearest[:, 1] < nearest[:, 0]).all(0)
    return is_inside
