"""Places where a prop stands in a real level, found by Blender's own rays."""

import math
from typing import NamedTuple

import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from .kit import kit_mesh
from .scenes import box_mesh, link, world_triangles

KINDS = ("open", "wall", "corner", "brink", "landing", "low ceiling")
KIT = ("shrine", "gravestone", "lantern_standing", "coffin", "bench", "candle_triple")
UP, DOWN = Vector((0, 0, 1)), Vector((0, 0, -1))
LEVEL = 0.002
RIM = [
    (u, v) for u in np.linspace(-1, 1, 7) for v in np.linspace(-1, 1, 7) if 1 in (abs(u), abs(v))
]
LIFT = 0.4  # the survey leaves room to lift a prop by this much


class Asset(NamedTuple):
    mesh: object
    low: np.ndarray
    high: np.ndarray


class Place(NamedTuple):
    kind: str
    asset: Asset
    location: Vector
    heading: float


def asset_of(mesh):
    points = np.array([vertex.co for vertex in mesh.vertices])
    return Asset(mesh, points.min(0), points.max(0))


def assets(data):
    sizes = (0.4, 0.7, 1.0)
    crates = [box_mesh((-size / 2, -size / 2, 0), (size / 2, size / 2, size)) for size in sizes]
    return [asset_of(mesh) for mesh in (*crates, *crates, *(kit_mesh(data, name) for name in KIT))]


class Surveyor:
    def __init__(self, level, seed):
        corners = world_triangles(*level)
        self.tree = BVHTree.FromPolygons(
            corners.reshape(-1, 3).tolist(), np.arange(corners.size // 3).reshape(-1, 3).tolist()
        )
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        is_floor = normals[:, 2] > 0.99999 * areas
        self.floors = corners[is_floor]
        # A huge plain would take every place.
        self.weights = np.minimum(areas[is_floor], 20) / np.minimum(areas[is_floor], 20).sum()
        self.rng = np.random.default_rng(seed)

    def places(self, choices, count):
        """As many of each kind as the level has, up to its share; the rest are in the open."""
        found = []
        for kind in KINDS[::-1]:
            wanted = count if kind == "open" else len(found) + count // len(KINDS)
            for point in self._floor_points(40 * count if kind == "open" else 6 * count):
                asset = choices[self.rng.integers(len(choices))]
                place = self._place(kind, asset, Vector(point), self.rng.uniform(0, 2 * math.pi))
                found += [place] if place and self._stands(place) else []
                if len(found) == wanted:
                    break
        return found

    def _floor_points(self, count):
        floors = self.floors[self.rng.choice(len(self.floors), count, p=self.weights)]
        return (floors * self.rng.dirichlet([1, 1, 1], count)[..., None]).sum(1)

    def _ray(self, start, direction, length):
        _, normal, _, distance = self.tree.ray_cast(start, direction, length)
        return normal, distance

    def _wall(self, point, direction):
        """The distance to an upright wall that is too tall to step on, and its normal."""
        hits = [self._ray(point + UP * height, direction, 5) for height in (0.03, 0.3, 0.6, 1.1)]
        normal, distance = hits[0]
        if all(n and abs(n.z) < 0.2 and abs(d - distance) < 0.2 for n, d in hits):
            return (distance, normal.xy.normalized().to_3d()) if normal.dot(direction) < 0 else None
        return None

    def _place(self, kind, asset, point, heading):
        ahead = Vector((math.cos(heading), math.sin(heading), 0))
        overlap = self.rng.choice([0, 0.02, 0.1]) * min(1, (asset.high - asset.low)[:2].min())
        if kind in ("wall", "corner"):
            wall = self._wall(point, ahead)
            if not wall:
                return None
            point += ahead * wall[0] + wall[1] * (asset.high[0] - overlap)
            heading = math.atan2(-wall[1].y, -wall[1].x)
        if kind == "corner":
            left = UP.cross(-wall[1])
            second = self._wall(point, left)
            if not second:
                return None
            point += left * (second[0] - asset.high[1] + overlap)
        if kind in ("brink", "landing"):
            steps = (point + ahead * (0.05 * k) for k in range(60))
            edge = next((each for each in steps if not self._is_level(each)), None)
            beyond, drop = self._ray(edge + UP * 0.02, DOWN, 50) if edge else (None, None)
            # Ground that only slopes away is no edge: Sink and Align follow it.
            if (
                not drop
                or (drop < 0.25 and beyond.z < 0.999)
                or (drop < 0.6) != (kind == "landing")
            ):
                return None
            # It juts out over the edge by up to a tenth.
            point = edge - ahead * (0.05 + asset.high[0] * self.rng.uniform(0.8, 1))
        if kind == "low ceiling":
            room = self._ray(point + UP * 0.02, UP, asset.high[2] + 1.5)[1]
            if not room:
                return None
        return Place(kind, asset, point - UP * asset.low[2], heading)

    def _is_level(self, point):
        normal, distance = self._ray(point + UP * 0.05, DOWN, 0.05 + LEVEL)
        return bool(normal) and normal.z > 0.999 and abs(distance - 0.05) <= LEVEL

    def _stands(self, place):
        """Level under the base, all but its rim, with open air above and no step under the rim."""
        low, high = place.asset.low, place.asset.high
        cosine, sine = math.cos(place.heading), math.sin(place.heading)
        foot = place.location + UP * low[2]
        middle = foot + UP * 0.03
        for u in np.linspace(-0.75, 0.75, 5):
            for v in np.linspace(-0.75, 0.75, 5):
                x, y = ((low + high) / 2 + (high - low) / 2 * (u, v, 0))[:2]
                point = foot + Vector((cosine * x - sine * y, sine * x + cosine * y, 0))
                if not self._is_level(point):
                    return False
                normal, room = self._ray(point + UP * 0.01, UP, 100)
                # The back of a face overhead means that the point is inside something.
                if normal and (room < LIFT + 0.3 or (normal.z > 0 and room < 2)):
                    return False
                step = point - foot
                if step.length > 1e-6 and self._ray(middle, step.normalized(), step.length)[0]:
                    return False
        return not (self._has_a_slope_at_its_rim(place, middle) or self._falls_away(place, foot))

    def _falls_away(self, place, foot):
        """A bank that slopes down from under the rim is no brink: Sink and Align follow it."""
        low, high = place.asset.low, place.asset.high
        turn = Matrix.Rotation(place.heading, 3, "Z")
        for u, v in RIM:
            x, y = ((low + high) / 2 + (high - low) / 2 * (u, v, 0))[:2]
            normal, drop = self._ray(foot + turn @ Vector((x, y, 0.01)), DOWN, 0.6)
            if normal and drop > 0.01 + LEVEL and 0.5 < normal.z < 0.9999:
                return True
        return False

    def _has_a_slope_at_its_rim(self, place, middle):
        """Gentle ground that rises under the rim is no wall: the prop would rest on it."""
        low, high = place.asset.low, place.asset.high
        for angle in np.linspace(0, 2 * math.pi, 24, endpoint=False):
            x, y = math.cos(angle), math.sin(angle)
            length = min(
                (high[0] if x > 0 else -low[0]) / (abs(x) + 1e-9),
                (high[1] if y > 0 else -low[1]) / (abs(y) + 1e-9),
            )
            direction = Vector(
                (math.cos(angle + place.heading), math.sin(angle + place.heading), 0)
            )
            normal, _ = self._ray(middle - UP * 0.025, direction, length)
            if normal and normal.z > 0.45:
                return True
        return False


def build(places):
    props = [link(place.kind, place.asset.mesh, place.location) for place in places]
    for prop, place in zip(props, places, strict=True):
        prop.rotation_euler.z = place.heading
    return props
