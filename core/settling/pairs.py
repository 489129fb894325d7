"""The corner–face and edge–edge pairs that could meet while props move a little."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import mapped
from ..proximity.features import Approach, corner_to_face, edge_to_edge, lengths
from ..proximity.meshes import Bodies, Meshes
from ..proximity.queries import corners_at, edges_at, features_of, near_faces
from .descent import Poses

_OWN_CORNER, _OTHER_CORNER, _EDGES = range(3)
# How many of a pair's four points are the prop's own, for each of those kinds.
_OWN_POINTS = (1, 3, 2)


class Gaps(NamedTuple):
    """One for each pair, in the order of `FeaturePairs.owner`."""

    point: Floats  # (3, n), on the prop
    separation: Floats  # (3, n), toward the prop
    distance: Floats  # infinite for a corner that is beside its face
    is_head_on: Flags  # as in `Approach`

    def take(self, chosen: Ints) -> "Gaps":
        return mapped(lambda each: each.take(chosen, -1), self)


class FeaturePairs(NamedTuple):
    """Sorted by kind. A prop's own points are relative to its centre, as they were found."""

    kind: Ints
    owner: Ints
    obstacle: Ints
    points: Floats  # (4, 3, n): the own feature's corners, and then the other's

    def take(self, chosen: Ints) -> "FeaturePairs":
        return mapped(lambda each: each.take(chosen, -1), self)

    def gaps(self, poses: Poses) -> Gaps:
        starts = np.searchsorted(self.kind, np.arange(len(_OWN_POINTS) + 1))
        turns = poses.turn.transpose(1, 2, 0).take(self.owner, 2)
        centres = poses.centre.T.take(self.owner, 1)
        found = []
        for kind, own_count in enumerate(_OWN_POINTS):
            part = slice(starts[kind], starts[kind + 1])
            own = np.einsum("ijn,kjn->kin", turns[..., part], self.points[:own_count, :, part])
            own += centres[:, part]
            found.append(_approach(kind, own, self.points[own_count:, :, part]))
        point, separation, is_head_on = (
            np.concatenate(each, -1) for each in zip(*found, strict=True)
        )
        is_beside = ~is_head_on & (self.kind != _EDGES)
        return Gaps(point, separation, np.where(is_beside, np.inf, lengths(separation)), is_head_on)


def _approach(kind: int, own: Floats, other: Floats) -> Approach:
    if kind == _EDGES:
        return edge_to_edge(own, other)
    if kind == _OWN_CORNER:
        return corner_to_face(own[0], other)
    corner, separation, is_head_on = corner_to_face(other[0], own)
    return Approach(corner - separation, -separation, is_head_on)


def pairs_within(
    meshes: Meshes,
    start: Bodies,
    end: Bodies,
    other: Bodies,
    reach: Floats,
    names: tuple[Ints, Ints],
    centres: Floats,
) -> FeaturePairs:
    """At least those that come within `reach` while the own bodies go from `start` to `end`.

    The `names` of each pair of bodies are its prop, whose centre (props, 3) is given for the start,
    and its obstacle.
    """
    halfway = Bodies(start.mesh, (start.linear + end.linear) / 2, (start.origin + end.origin) / 2)
    sway = Bodies(start.mesh, (end.linear - start.linear) / 2, (end.origin - start.origin) / 2)
    about_centres = start.shifted(-centres[names[0]])
    found: list[list[FeaturePairs]] = [[], [], []]
    for faces in near_faces(meshes, halfway, other, reach, sway):
        triangles = faces.triangles
        own = about_centres.placed(triangles.pair, meshes.faces.take(triangles.own, 2))
        own_corners, other_corners, (place, edges) = features_of(meshes, start, other, triangles)
        kinds = (
            (
                own_corners[0],
                corners_at(own, *own_corners)[None],
                faces.other.take(own_corners[0], 2),
            ),
            (
                other_corners[0],
                own.take(other_corners[0], 2),
                corners_at(faces.other, *other_corners)[None],
            ),
            (place, edges_at(own, place, edges[0]), edges_at(faces.other, place, edges[1])),
        )
        for kind, (place, mine, theirs) in enumerate(kinds):
            owner, obstacle = (each[triangles.pair[place]] for each in names)
            points = np.concatenate([mine, theirs])
            found[kind].append(FeaturePairs(np.full(len(place), kind), owner, obstacle, points))
    none = np.empty(0, np.intp)
    nothing = FeaturePairs(none, none, none, np.empty((4, 3, 0)))
    fields = zip(nothing, *chain(*found), strict=True)
    return FeaturePairs(*(np.concatenate(each, -1) for each in fields))
