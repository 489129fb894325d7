"""A level in which every prop is at the wrong height, and each has the rule that seats it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from .. import api
from ..core.numeric.arrays import Flags, Floats
from . import forest, land, models, roads
from .land import BRIDGE
from .picture import set_stage

_WATER_LEVEL = -1.1
_HOUSES = [(-20, -24, 0.3), (-29, -19, 1.2), (-22, -3, 0.1)]  # x, y, heading
_VILLA = (35.0, 21.0, 14.2)
_ROAD: list[models.Triple] = [(17, -12, 6), (27, -12, 6.5), (36, -7.5, 7.7), (36, 0, 8.9)]
_ROAD += [(27, 4.5, 11.3), (22.5, 10.5, 12.7), (23.5, 17, 13.7), (29.4, 20, 14.2)]
_PATH = [(-17, -12, 9), (-27, -12, 9), (-33, -6, 9), (-44, -4, 9)]
_FENCE_CORNERS = [(12, -22), (14, -33), (27, -38)]
_PANEL = 2.0  # the length of one piece of fence
_STALL = (21.0, -27.0)
_SPACING = 5.0  # between loose props


class DemoLevel(NamedTuple):
    terrain: Collection
    ground: Object
    props: Collection


def _collection(name: str, parent: Collection, **rule: object) -> Collection:
    made = bpy.data.collections.new(name)
    parent.children.link(made)
    api.set_rule(made, **rule)
    return made


def _place(
    data: bpy.types.ID, collection: Collection, location: Iterable[float], heading: float = 0.0
) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    obj.location = tuple(location)
    obj.rotation_euler.z = heading
    collection.objects.link(obj)
    return obj


def _along(corners: Sequence[Sequence[float]], step: float) -> Floats:
    """Rows of x, y and heading, a `step` apart on the straight lines between corners."""
    rows = []
    for start, end in zip(np.array(corners)[:-1, :2], np.array(corners)[1:, :2], strict=True):
        length = float(np.hypot(*(end - start)))
        heading = np.arctan2(*(end - start)[::-1])
        rows += [
            (*(start + (end - start) * far / length), heading)
            for far in np.arange(step / 2, length, step)
        ]
    return np.array(rows)


def _free_spots(spacing: float, random: np.random.Generator) -> Floats:
    """Points (n, 2) apart from each other, and clear of all that is built."""
    lines = np.arange(-42.5, 43, spacing)
    spots: Floats = np.dstack(np.meshgrid(lines, lines)).reshape(-1, 2)
    spots = random.permutation(spots + random.uniform(-0.26, 0.26, spots.shape) * spacing)

    def distances(places: Floats) -> Floats:
        return np.linalg.norm(spots[:, None] - places[:, :2], axis=2).min(1)

    x, y = spots.T
    ways = np.concatenate([_along(each, 1) for each in (_ROAD, _PATH, _FENCE_CORNERS)])
    is_free = (distances(np.array([*_HOUSES, _VILLA, (*_STALL, 0)])) > 6.5) & (
        distances(ways) > 4.5
    )
    is_on_bridge = (abs(y - BRIDGE[1]) < 5.5) & (abs(x) < 20)
    return spots[is_free & ~is_on_bridge & (abs(x - land.river(y)) > 5)]


def _add_roads(props: Collection) -> None:
    """A road that climbs from the bridge to a house on a pad, and a path that lies on the land."""
    road = roads.paved("Road", _ROAD, 4, 0.1, "Asphalt")
    _place(
        road, _collection("Roads", props, shaping="grade", margin=0.4, bank=45, reach=20), (0, 0, 0)
    )
    plots = _collection("Plots", props, shaping="grade", margin=2)
    _place(models.model("Villa", models.HOUSE), plots, _VILLA, 0.2)
    path = roads.paved("Path", _PATH, 2.4, 0.05, "Gravel")
    _place(path, _collection("Paths", props, shaping="drape"), (0, 0, 0))


def _add_nature(props: Collection, random: np.random.Generator) -> None:
    def add(group: Collection, name: str, solids: list[models.Solid], spots: Floats) -> None:
        mesh = models.model(name, solids)
        for x, y in spots:
            obj = _place(mesh, group, (x, y, random.uniform(11, 14)), random.uniform(0, 6))
            obj.scale = (random.uniform(0.7, 1.25),) * 3

    def is_wooded(spots: Floats) -> Flags:
        """The western hill."""
        return (spots[:, 1] > 6) & (spots[:, 0] < land.river(spots[:, 1]) - 11)

    spots = _free_spots(_SPACING, random)
    spots = spots[~is_wooded(spots)]
    x, y = spots.T
    # Trees keep off the banks, and out of the way of the bridge and the road.
    has_room = (abs(x - land.river(y)) > 11) & ((y > 24) | (abs(x) > 40) | ((x < 0) & (y > -4)))
    trees = _collection("Trees", props, contact="sink", offset=-0.2)
    add(trees, "Pine", models.PINE, spots[has_room][:22])
    add(trees, "Maple", models.MAPLE, spots[has_room][22:34])
    add(_collection("Rocks", props, align=1.0), "Rock", models.ROCK, spots[~has_room][:30])

    spots = _free_spots(0.55 * _SPACING, random)
    spots = spots[is_wooded(spots)]
    points = np.column_stack([spots, np.full(len(spots), 17.0)])
    scatters = _collection("Scatter", props, grouping="instances", contact="sink")
    mesh = bpy.data.meshes.new("Forest")
    mesh.from_pydata(points.tolist(), [], [])
    wood = _place(mesh, scatters, (0, 0, 0))
    forest.scatter_on_points(wood, bpy.data.objects.new("Fir", models.model("Fir", models.PINE)))


def _add_village(props: Collection) -> None:
    houses = _collection("Houses", props, contact="sink")
    house = models.model("House", models.HOUSE)
    for *place, heading in _HOUSES:
        _place(house, houses, (*place, 12), heading)

    fence = _collection("Fence", props, contact="sink", align=1.0, align_axis="length")
    panel = models.model("Fence", models.FENCE)
    for *place, heading in _along(_FENCE_CORNERS, _PANEL):
        _place(panel, fence, (*place, 9), heading)

    crates = _collection("Crates", props, align=1.0, max_tilt=30)
    crate = models.model("Crate", models.CRATE)
    for x, y in ((-4.0, 0.4), (-2.0, -0.6), (9.0, 0.0)):
        _place(crate, crates, (x, BRIDGE[1] + y, 10), x)
    for x in (-4.6, 4.4):  # under the deck, where they stay
        _place(crate, crates, (x, BRIDGE[1] - 1.2, 3), 0.1)

    clutter = _collection("Clutter", props, stack=True)
    _place(models.model("Stall", models.STALL), clutter, (*_STALL, 9))
    barrel = models.model("Barrel", models.BARREL)
    for x in (-1.3, -0.2):
        _place(barrel, clutter, (_STALL[0] + x, _STALL[1], 12))
    _place(crate, clutter, (_STALL[0] + 1.2, _STALL[1], 12), 0.2)
    _place(barrel, clutter, (_STALL[0] + 1.2, _STALL[1], 14.5))
    _place(barrel, clutter, (9, BRIDGE[1], 13))

    flags = _collection("Flags", props, contact="origin")
    flag = models.model("Flag", models.FLAG)
    for x in (-17.0, 17.0):
        _place(flag, flags, (x, BRIDGE[1] - 4, 12), 0.4)


def build_level() -> DemoLevel:
    """In the open scene, which has the add-on's settings."""
    scene = bpy.context.scene
    terrain, props, stage = (
        _collection(name, scene.collection) for name in ("Terrain", "Props", "Stage")
    )
    ground = _place(land.ground_mesh(), terrain, (0, 0, 0))
    _place(models.model("Bridge", models.BRIDGE), terrain, BRIDGE)
    water = [models.Solid("box", "Water", (0, 0, -0.4), (22, land.SIDE - 0.1, 0.8))]
    _place(models.model("River", water), stage, (0, 0, _WATER_LEVEL))
    _add_roads(props)
    _add_village(props)
    _add_nature(props, np.random.default_rng(7))
    set_stage(stage)
    for obj in stage.objects:
        obj.hide_select = True  # so that Select All and Snap leaves the river where it is
    scene.terrain_snap.terrain_collection = terrain
    return DemoLevel(terrain, ground, props)
