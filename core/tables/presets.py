"""What each engine expects of a height table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from . import engines
from .engines import EngineNumbers, Placing


@dataclass(frozen=True)
class Preset:
    name: str
    label: str
    help: str
    sample_types: Mapping[str, str]  # by the extensions that it reads; the first is the default
    first_sample: str  # corners and diagonals are as seen from above in Blender
    diagonal: str
    numbers: Callable[[Placing], EngineNumbers]
    advice: Callable[[str, Placing], str] = engines.no_advice  # given the file's stem
    vector: str = "{}, {}, {}"  # how the engine takes three numbers from the clipboard
    separator: str = ", "
    sides: tuple[tuple[int, ...], ...] = ()  # columns and rows must come from one of these groups
    usual_sides: tuple[int, ...] = ()
    square_cells: bool = False
    has_holes: bool = False
    dropped_bits: int = 0  # of each sample, once it is inside the engine
    shares_edges: bool = True
    joins_tiles: bool = False  # into one terrain, which the sizes and the numbers are then for
    tile_sides: tuple[int, ...] = ()  # where tiles are stricter than one table
    fbx_props: bool = False  # FBX applies the scene's unit scale, and glTF does not


def _unity(
    name: str, label: str, help: str, first_sample: str, numbers: Callable[[Placing], EngineNumbers]
) -> Preset:
    return Preset(
        name,
        label,
        help,
        {".raw": "uint16", ".r16": "uint16"},
        first_sample,
        "sw-ne",
        numbers,
        vector="Vector3({},{},{})",
        sides=tuple((2**power + 1,) for power in range(5, 13)),
        dropped_bits=1,
        fbx_props=True,
    )


_TABLE = (
    _unity("unity", "Unity", "A Unity terrain, for default FBX or glTF props", "ne", engines.unity),
    _unity(
        "unity-baked-axes",
        "Unity, Baked Axes",
        "A Unity terrain, for props imported with Bake Axis Conversion",
        "sw",
        engines.unity_baked_axes,
    ),
    Preset(
        "unreal",
        "Unreal",
        "An Unreal landscape",
        {".png": "uint16", ".r16": "uint16"},
        "nw",
        "nw-se",
        engines.unreal,
        engines.unreal_advice,
        vector="(X={},Y={},Z={})",
        sides=tuple(
            tuple(n * across * section + 1 for n in range(1, engines.UNREAL_MOST_COMPONENTS + 1))
            for section in engines.UNREAL_SECTIONS
            for across in (1, 2)
        ),
        usual_sides=(127, 253, 505, 1009, 2017, 4033, 8129),
        shares_edges=False,
        joins_tiles=True,
        fbx_props=True,
    ),
    Preset(
        "godot",
        "Godot",
        "A HeightMapShape3D resource for Godot 4",
        {".tres": "float32", ".exr": "float32", ".r32": "float32"},
        "nw",
        "sw-ne",
        engines.godot,
        engines.godot_advice,
        vector="Vector3({}, {}, {})",
        has_holes=True,
    ),
    Preset(
        "terrain3d",
        "Terrain3D",
        "A height map for the Terrain3D add-on of Godot",
        {".exr": "float32", ".r16": "uint16", ".raw": "uint16"},
        "nw",
        "nw-se",
        engines.terrain3d,
        engines.terrain3d_advice,
        vector="Vector3({}, {}, {})",
        square_cells=True,
        shares_edges=False,
        tile_sides=tuple(n * engines.TERRAIN3D_REGION for n in range(1, 33)),
    ),
    Preset(
        "bullet",
        "Bullet",
        "A height field for Bullet or pybullet, with Z up",
        dict.fromkeys((".npy", ".r32", ".f32", ".raw", ".h"), "float32")
        | dict.fromkeys((".csv", ".txt", ".json"), "float64"),
        "sw",
        "nw-se",
        engines.bullet,
    ),
    Preset(
        "mujoco",
        "MuJoCo",
        "A binary height field for MuJoCo",
        {".bin": "float32"},
        "sw",
        "sw-ne",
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
        engines.d3d,
    ),
)
PRESETS = {preset.name: preset for preset in _TABLE}
