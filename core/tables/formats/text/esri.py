"""The ESRI ASCII grid: keywords, then rows from the north."""

import math
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..base import BadFileError, Bands, Facts, Header, Stored, Writing, check_size
from .decoding import quoted, read_text
from .numerals import is_numeral, parse_number, read_numbers

_KEYWORD = re.compile(
    r"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|dx|dy|nodata_value)[\s;=:]+([^\s;]+)",
    re.IGNORECASE,
)
_START = re.compile(rb"\W*ncols\s+\d+\s+nrows\s+\d+\s+xll", re.IGNORECASE)
_LINE = re.compile(r"^.*\S.*$", re.MULTILINE)


def _has_square_cells(header: Header) -> bool:
    """Near enough that one size puts no sample more than rounding from its place."""
    width, depth = header.spacing
    return abs(width - depth) * header.rows <= 1e-4 * depth


def advice(header: Header) -> str:
    if _has_square_cells(header):
        return ""
    return "The cells are not square, which GDAL reads but ArcGIS may not; give a spacing."


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    width, depth = header.spacing
    no_data = min(-9999, 2 * math.floor(header.height_range[0]))
    keywords = {
        "ncols": header.columns,
        "nrows": header.rows,
        "xllcenter": header.origin[0],
        "yllcenter": header.origin[1],
        **({"cellsize": width} if _has_square_cells(header) else {"dx": width, "dy": depth}),
        "NODATA_value": no_data,
    }
    file.write("".join(f"{name} {value!r}\n" for name, value in keywords.items()).encode())
    for band in bands:
        rows = "".join(" ".join(map(repr, row)) + "\n" for row in band.tolist())
        file.write(rows.replace("nan", str(no_data)).encode())
        yield


def starts_like_one(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_START.match(file.read(256)))


def read(path: Path, known: Facts) -> Stored:
    text = read_text(path).replace(";", " ")
    cells: dict[str, str] = {}
    start = len(text)
    for line in _LINE.finditer(text):
        if keyword := _KEYWORD.match(line[0]):
            cells[keyword[1].lower()] = keyword[2]
        elif cells and is_numeral(line[0].split(None, 1)[0]):
            start = line.start()
            break
        elif cells and not line[0].lstrip().startswith("#") and len(line[0].split()) > 2:
            start = line.start()  # the first row, with a slip to be reported
            break
    first_line = text.count("\n", 0, start) + 1
    # The format has no thousands separators, so a comma is a decimal one, as GDAL reads it.
    mark = "," if text.find(",", start) >= 0 and text.find(".", start) < 0 else "."

    def number(*names: str) -> float:
        name = next((name for name in names if name in cells), None)
        if name is None:
            raise BadFileError(f"its header has no {' or '.join(names)} line; add one")
        value = parse_number(cells[name], "," if "," in cells[name] else ".")
        if value is None or (math.isnan(value) and name != "nodata_value"):
            raise BadFileError(f"its {name} is {quoted(cells[name])}; make that a number")
        return value

    columns = int(number("ncols"))
    rows = int(number("nrows"))
    check_size(columns, rows)
    spacing = [number("cellsize", "dx"), number("cellsize", "dy")]
    origin = [
        number(f"{axis}llcenter", f"{axis}llcorner") + (f"{axis}llcenter" not in cells) * step / 2
        for axis, step in zip("xy", spacing, strict=True)
    ]
    values = read_numbers(text, first_line, columns, rows, mark, start)
    if "nodata_value" in cells:
        # Float32 programs print their no-data value with more digits in one place than another.
        no_data = number("nodata_value")
        slack = abs(no_data) * 1e-6 if abs(no_data) > 1e30 else 0
        values[(values >= no_data - slack) & (values <= no_data + slack)] = np.nan
    return Stored(values, {"origin": origin, "spacing": spacing, "first_sample": "nw"})
