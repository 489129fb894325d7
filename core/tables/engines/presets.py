"""What each engine expects of a height table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from . import numbers as engines
from . import terrain3d, unreal
from .numbers import EngineNumbers, Placing

Axes = tuple[tuple[int, int, int], ...]  # each of the engine's x, y and z, from Blender's
Sides = tuple[tuple[int, ...], ...]  # columns and rows must come from one of these groups

Z_UP: Axes = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
GLTF_AXES: Axes = ((1, 0, 0), (0, 0, 1), (0, -1, 0))  # Y up
_Y_UP_LEFT_HANDED: Axes = ((1, 0, 0), (0, 0, 1), (0, 1, 0))
_UNITY: Axes = ((-1, 0, 0), (0, 0, 1), (0, -1, 0))
_UNREAL: Axes = ((1, 0, 0), (0, -1, 0), (0, 0, 1))
_RAW_FLOATS = dict.fromkeys((".r32", ".f32", ".raw"), "float32")


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    help: str
    sample_types: Mapping[str, str]  # by the extensions that it reads; the first is the default
    first_sample: str  # corners and diagonals are as seen from above in Blender
    diagonal: str
    axes: Axes
    numbers: Callable[[Placing], EngineNumbers]
    advice: Callable[[str, Placing], Iterable[str]] = lambda stem, table: ()  # warnings
    units_per_metre: float = 1
    fbx_props: bool = False  # FBX applies the scene's unit scale, and glTF does not
    gltf_axes: Axes = GLTF_AXES  # in which its importer leaves a glTF file
    legal_names: Callable[[list[str]], list[str]] = list  # for assets; distinct ones stay so
    vector: str = "{}, {}, {}"  # how the engine takes three numbers from the clipboard
    separator: str = ", "
    # Sizes
    sides: Sides = ()
    safe_sides: Sides = ()  # where an export picks from fewer than a user may ask for
    usual_sides: tuple[int, ...] = ()
    least_square_side: int = 0  # if the table must be square, but may have any side from this
    square_cells: bool = False
    spacing_range: tuple[float, float] = (0, np.inf)  # in metres, of square cells
    # Samples
    transposed: bool = False  # whether the file runs along Y first
    hole: float | None = None  # the sample that marks one, if the engine has any
    needs_first_sample: bool = False  # to be no hole
    dropped_bits: int = 0  # of each sample, once it is inside the engine
    packed_bits: int = 0  # over the height range, if the engine packs floats into fewer
    # Tiles
    shares_edges: bool = True
    joins_tiles: bool = False  # into one terrain, which the sizes and the numbers are then for
    tile_sides: tuple[int, ...] = ()  # where tiles are stricter than one table


_UNITY_PRESET = Preset(
    "unity",
    "Unity",
    "A Unity terrain, for default FBX or glTF props",
    {".raw": "uint16", ".r16": "uint16"},
    "ne",
    "sw-ne",
    _UNITY,
    engines.unity,
    fbx_props=True,
    gltf_axes=_UNITY,
    vector="Vector3({},{},{})",
    sides=tuple((2**power + 1,) for power in range(5, 13)),
    dropped_bits=1,
)
# A .blend stores a choice by its position, so new presets go last.
_TABLE = (
    _UNITY_PRESET,
    replace(
        _UNITY_PRESET,
        name="unity-baked-axes",
        label="Unity, Baked Axes",
        help="A Unity terrain, for props imported with Bake Axis Conversion",
        first_sample="sw",
        axes=_Y_UP_LEFT_HANDED,
        numbers=engines.unity_baked_axes,
    ),
    Preset(
        "unreal",
        "Unreal",
        "An Unreal landscape",
        {".png": "uint16", ".r16": "uint16"},
        "nw",
        "nw-se",
        _UNREAL,
        unreal.numbers,
        unreal.advice,
        units_per_metre=unreal.CENTIMETRES,
        fbx_props=True,
        gltf_axes=_UNREAL,
        legal_names=unreal.legal_names,
        vector="(X={},Y={},Z={})",
        sides=unreal.sides(for_every_version=False),
        safe_sides=unreal.sides(for_every_version=True),
        usual_sides=unreal.USUAL_SIDES,
        shares_edges=False,
        joins_tiles=True,
    ),
    Preset(
        "godot",
        "Godot",
        "A HeightMapShape3D for Godot 4, as a resource or in a scene",
        dict.fromkeys((".tres", ".tscn", ".exr", ".r32"), "float32"),
        "nw",
        "sw-ne",
        GLTF_AXES,
        engines.godot,
        engines.godot_advice,
        vector="Vector3({}, {}, {})",
        hole=np.nan,
        needs_first_sample=True,  # Godot seeds the shape's bounds from it
    ),
    Preset(
        "terrain3d",
        "Terrain3D",
        "A height map for the Terrain3D add-on of Godot",
        {".exr": "float32", ".r16": "uint16", ".raw": "uint16"},
        "nw",
        "nw-se",
        GLTF_AXES,
        terrain3d.numbers,
        terrain3d.advice,
        vector="Vector3({}, {}, {})",
        square_cells=True,
        spacing_range=terrain3d.SPACING_RANGE,
        shares_edges=False,
        tile_sides=tuple(count * terrain3d.REGION_SIZES[0] for count in range(1, 33)),
    ),
    Preset(
        "bullet",
        "Bullet",
        "A height field for Bullet or pybullet, with Z up",
        dict.fromkeys((".npy", *_RAW_FLOATS, ".h"), "float32")
        | dict.fromkeys((".csv", ".txt", ".json"), "float64"),
        "sw",
        "nw-se",
        Z_UP,
        engines.bullet,
    ),
    Preset(
        "mujoco",
        "MuJoCo",
        "A binary height field for MuJoCo",
        {".bin": "float32"},
        "sw",
        "sw-ne",
        Z_UP,
        engines.mujoco,
        vector="{} {} {}",
        separator=" ",
    ),
    Preset(
        "d3d",
        "Direct3D",
        "The 8-bit RAW terrain of the Direct3D tutorials",
        dict.fromkeys((".raw", ".r8", ".h"), "uint8"),
        "nw",
        "sw-ne",
        _Y_UP_LEFT_HANDED,
        engines.d3d,
    ),
    Preset(
        "jolt",
        "Jolt",
        "A HeightFieldShape for Jolt Physics, with Y up",
        _RAW_FLOATS,
        "nw",
        "nw-se",
        GLTF_AXES,
        engines.jolt,
        least_square_side=3,
        hole=float(np.finfo(np.float32).max),
        packed_bits=engines.JOLT_BITS,
    ),
    # A NaN does make a hole in Rapier, but it also spoils the field's bounds: bodies then fall
    # through any ground that is higher than all the samples after it. So holes are filled.
    Preset(
        "rapier",
        "Rapier",
        "A height field collider for Rapier, with Y up",
        _RAW_FLOATS,
        "nw",
        "sw-ne",
        GLTF_AXES,
        engines.rapier,
        transposed=True,
    ),
)
PRESETS = {preset.name: preset for preset in _TABLE}
_GODOT_SCENE = replace(
    PRESETS["godot"], numbers=engines.godot_scene, advice=lambda stem, table: (), square_cells=True
)


def preset_for(name: str, suffix: str) -> Preset:
    """As it is for one of its formats."""
    return _GODOT_SCENE if (name, suffix) == ("godot", ".tscn") else PRESETS[name]
