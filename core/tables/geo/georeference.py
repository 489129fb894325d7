"""Where a raster lies on the map, as GIS programs say it in files beside it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from ...options import Value
from ..formats.base import BadFileError, Facts, blaming
from ..formats.text.decoding import read_text
from ..read.naming import called
from .coordinates import CoordinateSystem
from .map_frame import MapFrame

_MOST_SKEW = 0.01  # in cells, over the whole table


def placing(transform: Sequence[float], shape: tuple[int, ...], given: Facts) -> dict[str, Value]:
    """Hints from GDAL's six numbers: x of the first pixel's outer corner, its steps for each column
    and for each row, and then the same for y.
    """
    left, width, x_skew, top, y_skew, depth = transform
    rows, columns = shape
    skews = (abs(x_skew) * rows, abs(y_skew) * columns)
    if skews[0] > _MOST_SKEW * abs(width) or skews[1] > _MOST_SKEW * abs(depth):
        if "spacing" in given:
            return {}
        raise BadFileError(
            "its rows are turned against the map; warp it to north-up in a GIS, or give "
            f"{called('spacing')} ({math.hypot(width, y_skew):.6g}) to read it unturned"
        )
    west = min(left + width / 2, left + width * (columns - 0.5))
    south = min(top + depth / 2, top + depth * (rows - 0.5))
    return {
        "origin": (west, south),
        "spacing": (abs(width), abs(depth)),
        "first_sample": ("n" if depth < 0 else "s") + ("w" if width > 0 else "e"),
    }


def read_neighbours(table: Path, shape: tuple[int, ...], given: Facts) -> dict[str, Value]:
    """What a .prj, a world file and GDAL's .aux.xml say of the table."""
    letters = table.suffix[1:]
    world_suffixes = (f".{letters[0]}{letters[-1]}w", f".{letters}w", ".wld")
    facts: dict[str, Value] = {}
    for path in _beside(table, ".prj"):
        with blaming(path):
            facts |= _system(read_text(path) if path.stat().st_size else "")
    for path in _beside(table, *world_suffixes):
        with blaming(path):
            facts |= placing(_world_transform(read_text(path)), shape, given)
    for path in _beside(table, f"{table.suffix}.aux.xml"):
        with blaming(path):
            facts |= _auxiliary(read_text(path), shape, given)
    return facts


def _beside(table: Path, *suffixes: str) -> Iterator[Path]:
    """The first such file, if there is one."""
    for suffix in suffixes:
        for spelling in (suffix, suffix.lower(), suffix.upper()):
            path = table.with_name(table.stem + spelling)
            if path.is_file():
                yield path
                return


def _system(wkt: str) -> dict[str, MapFrame]:
    return {"frame": MapFrame(CoordinateSystem(wkt=wkt.strip()))} if wkt.strip() else {}


def _world_transform(text: str) -> list[float]:
    try:
        width, y_skew, x_skew, depth, x, y = map(float, text.replace(",", ".").split()[:6])
    except ValueError:
        raise BadFileError("a world file has six numbers; correct or remove it") from None
    # It places the middle of the first pixel.
    return [x - (width + x_skew) / 2, width, x_skew, y - (y_skew + depth) / 2, y_skew, depth]


def _auxiliary(text: str, shape: tuple[int, ...], given: Facts) -> dict[str, Value]:
    try:
        root = ElementTree.fromstring(text)
        facts: dict[str, Value] = _system(root.findtext("SRS", ""))
        if transform := root.findtext("GeoTransform"):
            facts |= placing([float(number) for number in transform.split(",")], shape, given)
        void, scale, offset, band_unit = (
            root.findtext(f"PAMRasterBand[@band='1']/{name}")
            for name in ("NoDataValue", "Scale", "Offset", "UnitType")
        )
        if band_unit:
            facts["band_unit"] = band_unit
        if void:
            facts["void"] = float(void)
        if scale or offset:
            facts["to_height"] = (float(scale or 1), float(offset or 0))
    except BadFileError:
        raise
    except (ElementTree.ParseError, ValueError):
        raise BadFileError("it is damaged; remove it, or have the GIS write it again") from None
    return facts
