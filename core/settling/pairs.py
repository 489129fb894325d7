"""The corner–face and edge–edge pairs that could meet while props move a little."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import mapped
from ..proximity.features import Approach, corner_to_face, dot, edge_to_edge, lengths
from ..proximity.meshes import Bodies, Meshes
from ..proximity.queries import corners_at, edges_at, features_of, near_faces

_OWN_CORNER, _OTHER_CORNER, _EDGES = range(3)
# How many of a pair's four points are the prop's own, for each of those kinds.
_OWN_POINTS = (1, 3, 2)


class Poses(NamedTuple):
    """Where props are, from where they started."""

    turn: Floats  # (n, 3, 3), about the centre of mass
    centre: Floats  # (n, 3)


class Gaps(NamedTuple):
    """One for each pair, in the order of `FeaturePairs.owner`."""

    point: Floats  # (3, n), on the prop
    separation: Floats  # (3, n), toward the prop
    distance: Floats  # infinite for a corner that is beside its face


class FeaturePairs(NamedTuple):
    """Sorted by kind. A prop's own points are relative to its centre, as it started."""

    kind: Ints
    owner: Ints
    obstacle: Ints
    points: Floats  # (4, 3, n): the own feature's corners, and then the other's

    def take(self, chosen: Ints) -> "FeaturePairs":
        return mapped(lambda each: each.take(chosen, -1), self)

    @staticmethod
    def joined(*batches: "FeaturePairs") -> "FeaturePairs":
        none = np.empty(0, np.intp)
        nothing = FeaturePairs(none, none, none, np.empty((4, 3, 0)))
        fields = zip(nothing, *batches, strict=True)
        pairs = FeaturePairs(*(np.concatenate(each, -1) for each in fields))
        return pairs.take(np.argsort(pairs.kind.astype(np.int8), kind="stable"))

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
        point, separation, is_facing = (
            np.concatenate(each, -1) for each in zip(*found, strict=True)
        )
        return Gaps(point, separation, np.where(is_facing, lengths(separation), np.inf))


def _approach(kind: int, own: Floats, other: Floats) -> Approach:
    if kind == _EDGES:
        return edge_to_edge(own, other)
    if kind == _OWN_CORNER:
        return corner_to_face(own[0], other)
    corner, separation, is_facing = corner_to_face(other[0], own)
    return Approach(corner - separation, -separation, is_facing)


def pairs_within(
    meshes: Meshes,
    own: Bodies,
    other: Bodies,
    reach: Floats,
    names: tuple[Ints, Ints],
    poses: Poses,
) -> FeaturePairs:
    """For pairs of bodies, whose `names` are the prop in `poses` and the obstacle."""
    found = []
    for faces in near_faces(meshes, own, other, reach):
        own_corners, other_corners, (place, edges) = features_of(
            meshes, own, other, faces.triangles
        )
        kinds = (
            (own_corners[0], corners_at(faces.own, *own_corners)[None], faces.other),
            (other_corners[0], faces.own, corners_at(faces.other, *other_corners)[None]),
            (place, edges_at(faces.own, place, edges[0]), edges_at(faces.other, place, edges[1])),
        )
        for kind, (place, *sides) in enumerate(kinds):
            mine, theirs = (each.take(place, 2) if len(each) == 3 else each for each in sides)
            pair = faces.triangles.pair[place]
            kept = np.flatnonzero(_may_meet(kind, mine, theirs, reach[pair]))
            owner, obstacle = (each[pair[kept]] for each in names)
            mine = mine.take(kept, 2) - poses.centre.T.take(owner, 1)
            mine = np.einsum("jin,kjn->kin", poses.turn.transpose(1, 2, 0).take(owner, 2), mine)
            points = np.concatenate([mine, theirs.take(kept, 2)])
            found.append(FeaturePairs(np.full(len(kept), kind), owner, obstacle, points))
    return FeaturePairs.joined(*found)


def _may_meet(kind: int, own: Floats, other: Floats, reach: Floats) -> Flags:
    """A corner that is beside its face may yet come over it, so its box decides."""
    separation = _approach(kind, own, other).separation
    is_near = dot(separation, separation) <= reach * reach
    if kind != _EDGES:
        box_gap = np.maximum(own.min(0) - other.max(0), other.min(0) - own.max(0)).clip(0)
        is_near &= dot(box_gap, box_gap) <= reach * reach
    return is_near
