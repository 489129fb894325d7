"""A level in which most props are at the wrong height. No rule says how to seat them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from .. import api
from ..core.numeric.arrays import Flags, Floats
from ..scene.read.meshes import new_mesh
from . import land, models, roads
from .land import BRIDGE
from .picture import aim_viewports, set_stage

_WATER_LEVEL = -1.1
_HOUSES = [(-29, -19, 1.2), (-22, -3, 0.1)]  # x, y, heading
_INN = (-19.0, -24.0)
_BOULDERS = [(-15.0, -38.0), (30.0, -19.0), (-26.0, -32.0)]
_BALLOON = (-4.0, 6.0, 24.0)
_HEAP = (20.0, -32.0)
_HEAP_COUNT = 14
_VILLA = (35.0, 21.0, 14.2)
_ROAD: list[models.Triple] = [(17, -12, 6), (27, -12, 6.5), (36, -7.5, 7.7), (36, 0, 8.9)]
_ROAD += [(27, 4.5, 11.3), (22.5, 10.5, 12.7), (23.5, 17, 13.7), (29.4, 20, 14.2)]
_PATH = [(-17, -12, 9), (-27, -12, 9), (-33, -6, 9), (-44, -4, 9)]
_FENCE_CORNERS = [(28, -24), (29, -36), (18, -42)]
_PANEL = 2.0  # the length of one piece of fence
_STALL = (20.0, -21.0)
_SPACING = 5.0  # between loose props


class DemoLevel(NamedTuple):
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
    sites = np.array([each[:2] for each in (*_HOUSES, *_BOULDERS, _INN, _VILLA, _STALL, _HEAP)])
    is_free = (distances(sites) > 6.5) & (distances(ways) > 4.5)
    is_on_bridge = (abs(y - BRIDGE[1]) < 5.5) & (abs(x) < 20)
    return spots[is_free & ~is_on_bridge & (abs(x - land.river(y)) > 5)]


def _ground_at(x: float, y: float) -> float:
    return float(land.height(np.array(x), np.array(y)))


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
            z = _ground_at(x, y) + random.uniform(2.5, 6)
            obj = _place(mesh, group, (x, y, z), random.uniform(0, 6))
            obj.scale = (random.uniform(0.7, 1.25),) * 3

    def is_wooded(spots: Floats) -> Flags:
        """The western hill."""
        return (spots[:, 1] > 6) & (spots[:, 0] < land.river(spots[:, 1]) - 11)

    spots = _free_spots(_SPACING, random)
    spots = spots[~is_wooded(spots)]
    x, y = spots.T
    # Trees keep off the banks, and out of the way of the bridge and the road.
    has_room = (abs(x - land.river(y)) > 11) & ((y > 24) | (abs(x) > 40) | ((x < 0) & (y > -4)))
    trees = _collection("Trees", props)
    add(trees, "Pine", models.PINE, spots[has_room][:22])
    add(trees, "Maple", models.MAPLE, spots[has_room][22:34])
    add(_collection("Rocks", props), "Rock", models.ROCK, spots[~has_room][:30])

    spots = _free_spots(0.9 * _SPACING, random)
    add(trees, "Fir", models.PINE, spots[is_wooded(spots)])


def _add_what_is_right(props: Collection) -> None:
    """Auto must leave these alone: a bridge, a river, sunk boulders, and an inn with its sign."""
    right = _collection("Right Already", props)
    _place(models.model("Bridge", models.BRIDGE), right, BRIDGE)
    north = land.SIDE / 2 - 0.05
    corners = np.array([(-11, -north, 0), (11, -north, 0), (11, north, 0), (-11, north, 0)], float)
    water = new_mesh("River", corners, np.array([[0, 1, 2, 3]]))
    water.materials.append(models.material("Water"))
    _place(water, right, (0, 0, _WATER_LEVEL))

    boulder = models.model("Boulder", models.ROCK)
    for x, y in _BOULDERS:
        _place(boulder, right, (x, y, _ground_at(x, y)), x).scale = (1.8, 1.8, 2.4)

    x, y = _INN
    floor = min(_ground_at(x + east, y + north) for east in (-3, 0, 3) for north in (-2.3, 2.3))
    _place(models.model("Inn", models.HOUSE), right, (x, y, floor - 0.1))
    _place(models.model("Sign", models.SIGN), right, (x, y - 2.2, floor + 1.95))


def _add_village(props: Collection) -> None:
    village = _collection("Village", props)
    house = models.model("House", models.HOUSE)
    for *place, heading in _HOUSES:
        _place(house, village, (*place, 12), heading)
    panel = models.model("Fence", models.FENCE)
    for *place, heading in _along(_FENCE_CORNERS, _PANEL):
        _place(panel, village, (*place, 9), heading)
    flag = models.model("Flag", models.FLAG)
    for x in (-17.0, 17.0):
        _place(flag, village, (x, BRIDGE[1] - 4, 12), 0.4)


def _add_clutter(props: Collection, random: np.random.Generator) -> None:
    crate = models.model("Crate", models.CRATE)
    barrel = models.model("Barrel", models.BARREL)
    clutter = _collection("Clutter", props)
    for x, y in ((-4.0, 0.4), (-2.0, -0.6), (9.0, 0.0)):
        _place(crate, clutter, (x, BRIDGE[1] + y, 10), x)
    _place(barrel, clutter, (9, BRIDGE[1], 13))
    _place(models.model("Stall", models.STALL), clutter, (*_STALL, 9))
    for x in (-1.3, -0.2):
        _place(barrel, clutter, (_STALL[0] + x, _STALL[1], 12))
    _place(crate, clutter, (_STALL[0] + 1.2, _STALL[1], 12), 0.2)

    heap = _collection("Heap", props)
    pieces = [crate, crate, barrel, models.model("Plank", models.PLANK)]
    for number in range(_HEAP_COUNT):
        x, y = random.uniform(-1.4, 1.4, 2) + _HEAP
        piece = _place(pieces[number % len(pieces)], heap, (x, y, 9 + 0.7 * number))
        piece.rotation_euler = (random.uniform(-1, 1, 3) * (0.6, 0.6, 3)).tolist()


def build_level() -> DemoLevel:
    """In the open scene, which has the add-on's settings."""
    scene = bpy.context.scene
    ground = _place(land.ground_mesh(), scene.collection, (0, 0, 0))
    scene.terrain_snap.terrain_object = ground
    props = _collection("Props", scene.collection)
    _add_what_is_right(props)
    _add_roads(props)
    _add_village(props)
    _add_nature(props, np.random.default_rng(7))
    _add_clutter(props, np.random.default_rng(3))
    set_stage(_collection("Stage", scene.collection))
    aim_viewports()
    return DemoLevel(ground, props)


def make_exercise(level: DemoLevel) -> None:
    """As the manual's walk-through starts: no ground, no rules, and a balloon that is to hover."""
    for collection in level.props.children:
        api.clear_rule(collection)
    _place(models.model("Balloon", models.BALLOON), level.props, _BALLOON)
    bpy.data.objects.remove(level.ground)
