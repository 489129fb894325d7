"""Hills, a valley with a bridge, and props that are all at the wrong height."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from .. import api
from ..core.numeric.arrays import Floats
from ..scene.read.meshes import new_mesh
from . import models
from .picture import set_stage

_SAMPLES, _SIDE = 127, 94.5  # a size that Unreal takes as it is, with cells of 0.75 m
_BRIDGE = np.array([0.0, -12.0, 6.0])
_WATER_LEVEL = -1.1
_HOUSES = [(-25, -22, 0.3), (-31, -8, 1.2), (-21, -2, 0.1), (25, -24, -0.4), (31, -13, 1.4)]


class DemoLevel(NamedTuple):
    terrain: Any
    ground: Any
    props: Any


def _river(y: Floats) -> Floats:
    return 5 * np.sin((y - _BRIDGE[1]) / 15)


def _height(x: Floats, y: Floats) -> Floats:
    def hill(east: float, north: float, width: float) -> Floats:
        return np.exp(-((x - east) ** 2 + (y - north) ** 2) / width**2)

    land = 6 + 15 * hill(-28, 27, 17) + 11 * hill(31, 20, 15) - 3 * hill(-40, -42, 20)
    land += 0.9 * np.sin(x / 5.3 + y / 9) * np.cos(y / 6.1) + 0.25 * np.sin(x / 1.9 - y / 2.7)
    banks = 1 - np.exp(-(((x - _river(y)) / 9.5) ** 2))
    road = np.exp(-(((y - _BRIDGE[1]) / 5) ** 4) - (x / 26) ** 8)
    return -2 + (land + (_BRIDGE[2] + 0.15 - land) * road + 2) * banks


def _collection(name: str, parent: Any) -> Any:
    made = bpy.data.collections.new(name)
    parent.children.link(made)
    return made


def _place(name: str, mesh: Any, collection: Any, location: Any) -> Any:
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    collection.objects.link(obj)
    return obj


def _ground_mesh() -> Any:
    x, y = np.meshgrid(*[np.linspace(-_SIDE / 2, _SIDE / 2, _SAMPLES)] * 2)
    z = _height(x, y)
    index = np.arange(z.size).reshape(z.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    mesh: Any = new_mesh("Ground", np.dstack([x, y, z]).reshape(-1, 3), quads.reshape(-1, 4))
    slope = np.hypot(*np.gradient(z, _SIDE / (_SAMPLES - 1)))
    colour = np.ones((*z.shape, 4)) * (*models.COLOURS["Grass"], 1)
    for tint, share in (
        ((0.4, 0.45, 0.12, 1), (z - 6) / 14),
        ((0.3, 0.25, 0.17, 1), (slope - 0.75) * 2.5),
        ((0.62, 0.52, 0.3, 1), 0.6 - z),
    ):
        colour += (tint - colour) * np.clip(share, 0, 1)[..., None]
    mesh.color_attributes.new(models.TINT, "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", colour.ravel()
    )
    mesh.materials.append(models.tinted_grass())
    return mesh


def _free_spots(rng: np.random.Generator) -> Floats:
    """Points apart from each other, and clear of the river, the road and the houses."""
    lines = np.arange(-42.5, 43, 5)
    spots: Floats = np.dstack(np.meshgrid(lines, lines)).reshape(-1, 2)
    spots = rng.permutation(spots + rng.uniform(-1.3, 1.3, spots.shape))
    x, y = spots.T
    from_houses = np.linalg.norm(spots[:, None] - np.array(_HOUSES)[:, :2], axis=2).min(1)
    on_road = (abs(y - _BRIDGE[1]) < 5.5) & (abs(x) < 26)
    return spots[(abs(x - _river(y)) > 5) & ~on_road & (from_houses > 6.5)]


def _add_props(props: Any) -> None:
    rng = np.random.default_rng(7)

    def add(group: Any, name: str, solids: list[models.Solid], places: Any, spread: float) -> None:
        mesh = models.model(name, solids)
        for x, y, z, heading in places:
            obj = _place(name, mesh, group, (x, y, z))
            obj.rotation_euler.z, obj.scale = heading, (1 + rng.uniform(-spread, spread),) * 3

    def adrift(spots: Floats) -> Floats:
        return np.column_stack(
            [spots, rng.uniform(11, 14, len(spots)), rng.uniform(0, 6, len(spots))]
        )

    trees, rocks, houses, crates, flags = (
        _collection(name, props) for name in ("Trees", "Rocks", "Houses", "Crates", "Flags")
    )
    api.set_rule(trees, contact="sink", offset=-0.2)
    api.set_rule(rocks, contact="rest", align=1.0)
    api.set_rule(houses, contact="sink")
    api.set_rule(crates, contact="rest", align=1.0, max_tilt=30)
    api.set_rule(flags, contact="origin")
    spots = _free_spots(rng)
    # Trees keep off the banks and out of the foreground, where they would hide the bridge.
    wooded = (abs(spots[:, 0] - _river(spots[:, 1])) > 13) & (spots[:, 1] > -4)
    wooded |= abs(spots[:, 0]) > 36
    add(trees, "Pine", models.PINE, adrift(spots[wooded][:58]), 0.25)
    add(trees, "Maple", models.MAPLE, adrift(spots[wooded][58:72]), 0.2)
    add(rocks, "Rock", models.ROCK, adrift(spots[~wooded][:40]), 0.45)
    add(houses, "House", models.HOUSE, [(x, y, 12, turn) for x, y, turn in _HOUSES], 0)
    on_deck = [(x, _BRIDGE[1] + y, 10, x) for x, y in ((-4, 0.4), (-2, -0.6), (9, 0))]
    under_deck = [(x, _BRIDGE[1] - 1.2, 3, 0.1) for x in (-4.6, 4.4)]
    add(crates, "Crate", models.CRATE, on_deck + under_deck, 0)
    add(flags, "Flag", models.FLAG, [(x, _BRIDGE[1] - 4, 12, 0.4) for x in (-17, 17)], 0)


def build_level() -> DemoLevel:
    """In the open scene, which has the add-on's settings."""
    scene: Any = bpy.context.scene
    terrain, props, stage = (
        _collection(name, scene.collection) for name in ("Terrain", "Props", "Stage")
    )
    ground = _place("Ground", _ground_mesh(), terrain, (0, 0, 0))
    _place("Bridge", models.model("Bridge", models.BRIDGE), terrain, _BRIDGE)
    water = [models.Solid("box", "Water", (0, 0, -0.4), (22, _SIDE - 0.1, 0.8))]
    _place("River", models.model("River", water), stage, (0, 0, _WATER_LEVEL))
    _add_props(props)
    set_stage(stage)
    for obj in stage.objects:
        obj.hide_select = True  # so that Select All and Snap leaves the camera in the air
    scene.terrain_snap.terrain_collection = terrain
    return DemoLevel(terrain, ground, props)
