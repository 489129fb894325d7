"""A Godot 4 HeightMapShape3D as text: a resource, or a scene with a static body. nan is a hole.

Godot's samples lie 1 apart, and it wants a shape scaled alike on all axes. So a scene's cells are
square, its scale is their side, and its heights are stored divided by that.
"""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..base import BadFileError, Bands, Facts, Header, Stored, Values, Writing, check_size
from .decoding import read_text
from .numerals import read_numbers

_DATA = re.compile(r"^\s*map_data\s*=\s*(?:PackedFloat32Array|PoolRealArray)\s*\(", re.MULTILINE)

_SHAPE_ID = "HeightMapShape3D_ground"
_NOT_IN_NODE_NAMES = re.compile(r'[.:@/"%\\\x00-\x1f]')
_NUMBER = r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*"
_TRANSFORM = re.compile(
    rf"^transform\s*=\s*Transform3D\({','.join([_NUMBER] * 12)}\)", re.MULTILINE
)


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    file.write(b'[gd_resource type="HeightMapShape3D" format=3]\n\n[resource]\n')
    yield from _write_shape(file, header, bands)


def _write_shape(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    """The shape's properties, which are the same in a resource and in a scene."""
    lead = (
        f"map_width = {header.columns}\nmap_depth = {header.rows}\nmap_data = PackedFloat32Array("
    )
    for band in bands:
        file.write((lead + ", ".join(map("{:.9g}".format, band.ravel().tolist()))).encode())
        lead = ", "
        yield
    file.write(b")\n")


def read(path: Path, known: Facts) -> Stored:
    return Stored(_read_shape(read_text(path)))


def _read_shape(text: str) -> Values:
    """[row, column] in the file's order."""
    data = _DATA.search(text)
    if data is None:
        raise BadFileError(
            "it has no map_data, so it is cut short or no HeightMapShape3D; save one again"
        )
    columns, rows = (_side(text, name) for name in ("map_width", "map_depth"))
    check_size(columns, rows)
    line = text.count("\n", 0, data.end()) + 1
    end = text.find(")", data.end())
    if end < 0:
        raise BadFileError(
            f"the map_data on line {line} never ends, so it is cut short; export it again"
        )
    values = read_numbers(text[data.end() : end].replace(",", " "), line, columns, rows, ".")
    return values.astype("f4")


def _side(text: str, name: str) -> int:
    found = re.search(rf"^\s*{name}\s*=\s*(\d{{1,18}})", text, re.MULTILINE)
    return int(found[1]) if found else 2  # Godot leaves out a value that is the default


def write_scene(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    side = header.spacing[0]
    scale = side * header.unit
    x = float(header.xs[0] + header.xs[-1]) / 2 * header.unit
    z = 0.0 - float(header.ys[0] + header.ys[-1]) / 2 * header.unit
    lines = [
        "[gd_scene load_steps=2 format=3]\n",
        f'[sub_resource type="HeightMapShape3D" id="{_SHAPE_ID}"]\n',
    ]
    file.write("\n".join(lines).encode())
    yield from _write_shape(file, header, (band.astype(np.float64) / side for band in bands))
    lines = [
        f'\n[node name="{_NOT_IN_NODE_NAMES.sub("_", header.name)}" type="StaticBody3D"]\n',
        '[node name="CollisionShape3D" type="CollisionShape3D" parent="."]',
        f"transform = Transform3D({scale}, 0, 0, 0, {scale}, 0, 0, 0, {scale}, {x}, 0, {z})",
        f'shape = SubResource("{_SHAPE_ID}")\n',
    ]
    file.write("\n".join(lines).encode(errors="replace"))


def read_scene(path: Path, known: Facts) -> Stored:
    """Placed by its sidecar, which is in Blender's units, or else by the shape's transform."""
    text = read_text(path)
    samples = _read_shape(text).astype(np.float64)
    if "points" in known:  # which only a sidecar says
        return Stored(samples * known["spacing"][0])
    transforms = _TRANSFORM.findall(text) or [np.eye(4, 3).ravel()]
    numbers = np.array(transforms[-1], np.float64)
    basis = numbers[:9].reshape(3, 3)
    x, y, z = numbers[9:].tolist()
    width, height, depth = np.diag(basis).tolist()
    if len(transforms) > 1 or np.count_nonzero(basis) != 3 or min(width, height, depth) <= 0:
        raise BadFileError(
            "its shape is turned, or is not its only node that is placed; "
            "save the HeightMapShape3D as a .tres and import that"
        )
    rows, columns = samples.shape
    origin = (x - width * (columns - 1) / 2, -z - depth * (rows - 1) / 2)
    return Stored(samples * height + y, {"origin": origin, "spacing": (width, depth)})
