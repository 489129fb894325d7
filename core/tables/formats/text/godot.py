"""A Godot 4 HeightMapShape3D, as a text resource. nan is a hole."""

import re
from pathlib import Path
from typing import BinaryIO

from ..base import BadFileError, Bands, Facts, Header, Stored, Values, Writing, check_size
from .decoding import read_text
from .number_stream import read_numbers

_DATA = re.compile(r"^\s*map_data\s*=\s*(?:PackedFloat32Array|PoolRealArray)\s*\(", re.MULTILINE)


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    file.write(b'[gd_resource type="HeightMapShape3D" format=3]\n\n[resource]\n')
    yield from write_shape(file, header, bands)


def write_shape(file: BinaryIO, header: Header, bands: Bands) -> Writing:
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
    return Stored(read_shape(read_text(path)))


def read_shape(text: str) -> Values:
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
