"""The table of file formats. A file's extension chooses one."""

from pathlib import Path

from ...errors import TerrainSnapError
from . import (
    c_header,
    esri,
    exr,
    godot,
    godot_scene,
    json_table,
    matrix,
    mujoco,
    npy,
    png,
    raw,
    xyz,
)
from .base import Format

_EXACT = ("float64",)
_FLOAT = ("float32",)

FORMATS = (
    Format("CSV matrix", (".csv",), matrix.write, matrix.read, _EXACT),
    Format("Tab-separated matrix", (".tsv", ".txt"), matrix.write_tabs, matrix.read, _EXACT),
    Format("XYZ points", (".xyz",), xyz.write, xyz.read, _EXACT, fixed_order=True),
    Format("JSON", (".json",), json_table.write, json_table.read, _EXACT, "sw"),
    Format(
        "NumPy array",
        (".npy",),
        npy.write,
        npy.read,
        ("float64", "float32", "uint16", "uint8"),
        "sw",
    ),
    *(
        Format(label, suffixes, raw.write, raw.reader(types), types, either_byte_order=True)
        for label, suffixes, types in (
            ("RAW", (".raw",), ("uint16", "uint8", "float32")),
            ("RAW, 8-bit", (".r8",), ("uint8",)),
            ("RAW, 16-bit", (".r16",), ("uint16",)),
            ("RAW, float", (".r32", ".f32"), _FLOAT),
        )
    ),
    Format("PNG", (".png",), png.write, png.read, ("uint16", "uint8")),
    Format("OpenEXR", (".exr",), exr.write, exr.read, _FLOAT),
    Format(
        "ESRI ASCII grid",
        (".asc",),
        esri.write,
        esri.read,
        _EXACT,
        fixed_order=True,
        advice=esri.advice,
    ),
    Format("C header", (".h",), c_header.write, None, ("float32", "uint16", "uint8"), "sw"),
    Format("Godot resource", (".tres",), godot.write, godot.read, _FLOAT, preset="godot"),
    Format("MuJoCo binary", (".bin",), mujoco.write, mujoco.read, _FLOAT, "sw", preset="mujoco"),
    Format("Godot scene", (".tscn",), godot_scene.write, godot_scene.read, _FLOAT, preset="godot"),
)
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
READABLE = tuple(suffix for suffix, each in BY_SUFFIX.items() if each.read)


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in BY_SUFFIX:
        raise TerrainSnapError(
            f'"{path.name}" is not in a supported table format; '
            f"the extension must be one of {' '.join(BY_SUFFIX)}."
        )
    return BY_SUFFIX[path.suffix.lower()]
