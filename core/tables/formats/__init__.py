"""The table of file formats. A file's extension chooses one."""

from pathlib import Path

from ...errors import TerrainSnapError
from . import exr, hgt, mujoco, npy, pictures, png, raw, tiff
from .base import BadFileError, Format, Reader
from .text import c_header, esri, godot, json_table, matrix, xyz

_EXACT = ("float64",)
_FLOAT = ("float32",)

FORMATS = (
    Format("CSV matrix", (".csv",), matrix.write, matrix.read, _EXACT),
    Format("Tab-separated matrix", (".tsv", ".txt"), matrix.write_tabs, matrix.read, _EXACT),
    Format("XYZ points", (".xyz",), xyz.write, xyz.read, _EXACT, fixed_order=True, on_map=True),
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
        on_map=True,
        has_prj=True,
        advice=esri.advice,
    ),
    Format("C header", (".h",), c_header.write, None, ("float32", "uint16", "uint8"), "sw"),
    Format("Godot resource", (".tres",), godot.write, godot.read, _FLOAT, preset="godot"),
    Format("MuJoCo binary", (".bin",), mujoco.write, mujoco.read, _FLOAT, "sw", preset="mujoco"),
    Format("Godot scene", (".tscn",), godot.write_scene, godot.read_scene, _FLOAT, preset="godot"),
    Format(
        "GeoTIFF",
        (".tif", ".tiff"),
        tiff.write,
        tiff.read,
        ("float32", "float64"),
        fixed_order=True,
        on_map=True,
    ),
)
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
READERS = {
    **{
        suffix: Reader(each.read, each.first_sample, each.on_map, each.preset)
        for suffix, each in BY_SUFFIX.items()
        if each.read
    },
    ".cog": Reader(tiff.read, on_map=True),
    ".hgt": Reader(hgt.read, on_map=True),
    ".bmp": Reader(pictures.read_bmp),
    ".tga": Reader(pictures.read_tga),
    ".jpg": Reader(pictures.read_jpeg),
    ".jpeg": Reader(pictures.read_jpeg),
}


def reader_of(path: Path) -> Reader:
    suffix = path.suffix.lower()
    if suffix in READERS:
        return READERS[suffix]
    if suffix in BY_SUFFIX:
        raise BadFileError(
            f"a {BY_SUFFIX[suffix].label} is only written; export another format too"
        )
    raise BadFileError(
        f"it is not in a supported table format; the extension must be one of {' '.join(READERS)}"
    )


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in BY_SUFFIX:
        raise TerrainSnapError(
            f'"{path.name}" is not in a supported table format; '
            f"the extension must be one of {' '.join(BY_SUFFIX)}."
        )
    return BY_SUFFIX[path.suffix.lower()]
