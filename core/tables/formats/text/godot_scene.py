"""A Godot 4 scene that is ready to drop in: a static body, with a HeightMapShape3D of its own.

Godot's samples lie 1 apart, and it wants a shape scaled alike on all axes. So the cells are
square, the scale is their side, and the heights are stored divided by that.
"""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..base import BadFileError, Bands, Facts, Header, Stored, Writing
from . import godot
from .decoding import read_text

_SHAPE_ID = "HeightMapShape3D_ground"
_NOT_IN_NODE_NAMES = re.compile(r'[.:@/"%\\\x00-\x1f]')
_NUMBER = r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*"
_TRANSFORM = re.compile(
    rf"^transform\s*=\s*Transform3D\({','.join([_NUMBER] * 12)}\)", re.MULTILINE
)


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    side = header.spacing[0]
    scale = side * header.unit
    x = float(header.xs[0] + header.xs[-1]) / 2 * header.unit
    z = 0.0 - float(header.ys[0] + header.ys[-1]) / 2 * header.unit
    lines = [
        "[gd_scene load_steps=2 format=3]\n",
        f'[sub_resource type="HeightMapShape3D" id="{_SHAPE_ID}"]\n',
    ]
    file.write("\n".join(lines).encode())
    yield from godot.write_shape(file, header, (band.astype(np.float64) / side for band in bands))
    lines = [
        f'\n[node name="{_NOT_IN_NODE_NAMES.sub("_", header.name)}" type="StaticBody3D"]\n',
        '[node name="CollisionShape3D" type="CollisionShape3D" parent="."]',
        f"transform = Transform3D({scale}, 0, 0, 0, {scale}, 0, 0, 0, {scale}, {x}, 0, {z})",
        f'shape = SubResource("{_SHAPE_ID}")\n',
    ]
    file.write("\n".join(lines).encode(errors="replace"))


def read(path: Path, known: Facts) -> Stored:
    """Placed by its sidecar, which is in Blender's units, or else by the shape's transform."""
    text = read_text(path)
    samples = godot.read_shape(text).astype(np.float64)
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
