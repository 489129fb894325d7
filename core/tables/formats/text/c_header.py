"""A header for C and C++: the samples as an array, and their placing as macros."""

import re
from typing import BinaryIO

import numpy as np

from ..base import Bands, Header, Writing

_C_TYPES = {"float32": "float", "uint16": "uint16_t", "uint8": "uint8_t"}


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    name = re.sub(r"[^a-z0-9]+", "_", header.name.lower()).strip("_")
    name = name if name[:1].isalpha() else f"terrain_{name}".rstrip("_")
    prefix = name.upper()
    low, high = header.height_range
    is_float = header.dtype.kind == "f"
    macros = {
        "COLUMNS": header.columns,
        "ROWS": header.rows,
        "ORIGIN_X": header.origin[0],
        "ORIGIN_Y": header.origin[1],
        "SPACING_X": header.spacing[0],
        "SPACING_Y": header.spacing[1],
        "HEIGHT_OFFSET": 0.0 if is_float else low,
        "HEIGHT_SCALE": 1.0 if is_float else (high - low) / np.iinfo(header.dtype).max,
    }
    lines = [
        "/* A height table from Terrain Snap: height = HEIGHT_OFFSET + sample * HEIGHT_SCALE.",
        f"   [0][0] is the {header.first_sample.upper()} corner, and ORIGIN the SW one. "
        f"Cells split {header.diagonal.upper()}. */",
        f"#ifndef {prefix}_HEIGHTS_H\n#define {prefix}_HEIGHTS_H\n",
        "#include <math.h> /* NAN is a hole */\n" if is_float else "#include <stdint.h>\n",
        *(f"#define {prefix}_{macro} ({value!r})" for macro, value in macros.items()),
        f"\nstatic const {_C_TYPES[header.dtype.name]} "
        f"{name}_heights[{prefix}_ROWS][{prefix}_COLUMNS] = {{\n",
    ]
    file.write("\n".join(lines).encode())
    literal = ("{:#.9g}f" if is_float else "{}").format
    for band in bands:
        rows = "".join("{" + ", ".join(map(literal, row)) + "},\n" for row in band.tolist())
        file.write(rows.replace("nanf", "NAN").encode())
        yield
    file.write(b"};\n\n#endif\n")
