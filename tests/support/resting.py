"""A judge of resting poses that uses only Blender's own trees and hulls.

It nudges a prop about, and sees what that makes it overlap.
"""

from typing import NamedTuple

import bpy  # noqa: F401  # the others exist only once it is imported
import bmesh
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.geometry import intersect_ray_tri

from .scenes import triangles_by_object

TOUCH = 0.003
OVERHANG = 0.003
STEPS = (0.001, 0.002, 0.005, 0.02, 0.1, 0.5)
_SIDES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
_WAYS = np.array([(0, 0, -1), *_SIDES, *((x, y, -1) for x, y, _ in _SIDES)], float)
_WAYS /= np.linalg.norm(_WAYS, axis=1, keepdims=True)


class Pose(NamedTuple):
    """Lengths are rounded up to one of `STEPS`."""

    penetration: float
    gap: float
    is_balanced: bool

    @property
    def is_stable(self):
        return self.is_balanced and self.penetration <= TOUCH


def _tree(triangles):
    return BVHTree.FromPolygons(
        triangles.reshape(-1, 3).tolist(), np.arange(3 * len(triangles)).reshape(-1, 3).tolist()
    )


def hull_centre(points):
    builder = bmesh.new()
    inner = points.mean(0)
    for point in np.unique(points - inner, axis=0).tolist():
        builder.verts.new(point)
    bmesh.ops.convex_hull(builder, input=builder.verts)
    bmesh.ops.triangulate(builder, faces=builder.faces)
    faces = np.array([[vertex.co for vertex in face.verts] for face in builder.faces])
    builder.free()
    return inner + np.average(faces.sum(1) / 4, axis=0, weights=abs(np.linalg.det(faces)))


def _cuts(first, second):
    for one, other in ((first, second), (second, first)):
        for start, end in zip(one, np.roll(one, 1, 0), strict=True):
            # Blender's test has an absolute threshold, so it is put in millimetres.
            hit = intersect_ray_tri(*((other - start) * 1000), end - start, (0, 0, 0))
            if hit is not None and hit.length <= np.linalg.norm(end - start) * 1000:
                yield start + np.array(hit) / 1000


def _surrounds(points):
    """Whether the hull of points (n, 2) comes within `OVERHANG` of (0, 0)."""
    angles = np.radians(np.arange(0, 360, 0.25))
    reaches = points.reshape(-1, 2) @ np.array([np.cos(angles), np.sin(angles)])
    return bool((reaches.max(0, initial=-np.inf) >= -OVERHANG).all())


def judge(own, others):
    """Of triangles (n, 3, 3) among `others` (m, 3, 3)."""
    centre = hull_centre(own.reshape(-1, 3))
    own, others = own - centre, others - centre
    low, high = own.min((0, 1)) - STEPS[-1], own.max((0, 1)) + STEPS[-1]
    others = others[((others.min(1) <= high) & (others.max(1) >= low)).all(1)]
    if not len(others):
        return Pose(0.0, np.inf, False)
    around = _tree(others)

    def overlaps(nudge):
        return _tree(own + nudge).overlap(around)

    def is_cleared_by(step):
        """By a nudge; or, where it is hemmed in, by shrinking."""
        inward = -step * own / np.linalg.norm(own, axis=2, keepdims=True)
        return not all(map(overlaps, [inward, *-step * _WAYS]))

    penetration = gap = 0.0
    if overlaps(0):
        penetration = next(filter(is_cleared_by, STEPS), np.inf)
    else:
        gap = next((step for step in STEPS if any(overlaps(step * way) for way in _WAYS)), np.inf)
    contacts = [
        point[:2]
        for way in _WAYS
        for first, second in overlaps(TOUCH * way)
        for point in _cuts(own[first] + TOUCH * way, others[second])
    ]
    return Pose(penetration, gap, _surrounds(np.array(contacts)))


def poses_of(props):
    """For each prop, against everything else in the scene."""
    found = triangles_by_object()
    everything = np.concatenate(list(found.values()))
    owner = np.repeat(np.arange(len(found)), [len(each) for each in found.values()])
    number = {name: place for place, name in enumerate(found)}
    low, high = everything.min(1).T.copy(), everything.max(1).T.copy()
    poses = []
    for prop in props:
        own = found[prop.name]
        is_near = owner != number[prop.name]
        for axis in range(2):
            is_near &= low[axis] <= own[..., axis].max() + STEPS[-1]
            is_near &= high[axis] >= own[..., axis].min() - STEPS[-1]
        poses.append(judge(own, everything[is_near]))
    return poses


def touching(objects, reach):
    """For each object, the others that it overlaps when it is nudged along an axis."""
    found = triangles_by_object()
    trees = {obj: _tree(found[obj.name]) for obj in objects}
    low, high = (
        np.array([end(found[obj.name], (0, 1)) for obj in objects]) for end in (np.min, np.max)
    )
    nudges = reach * np.array([(0, 0, 0), (0, 0, 1), (0, 0, -1), *_SIDES])
    met = {}
    for row, obj in enumerate(objects):
        is_near = ((low <= high[row] + reach) & (high >= low[row] - reach)).all(1)
        near = [objects[other] for other in np.flatnonzero(is_near) if other != row]
        nudged = [_tree(found[obj.name] + nudge) for nudge in nudges] if near else []
        met[obj] = {other for other in near if any(each.overlap(trees[other]) for each in nudged)}
    return met


def moves_made(objects, work):
    """How far the furthest corner of each object goes."""
    before = triangles_by_object()
    work()
    after = triangles_by_object()
    return {
        obj: np.linalg.norm(after[obj.name] - before[obj.name], axis=2).max() for obj in objects
    }
