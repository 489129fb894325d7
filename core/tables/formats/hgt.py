"""An SRTM tile: one degree of big-endian metres, named after its south-west corner."""

import math
import re
from pathlib import Path

import numpy as np

from ...options import Value
from ..geo.coordinates import LONGITUDE_LATITUDE
from ..geo.map_frame import MapFrame
from .base import BadFileError, Facts, Stored

_CORNER = re.compile(r"([NS])(\d\d)_?([EW])(\d\d\d)", re.IGNORECASE)
_VOID = -32768
_USUAL_SIDES = (121, 1201, 1801, 3601, 7201, 10801)  # 30, 3, 2, 1, 1/2 and 1/3 seconds of arc
_POLAR_SHAPE = (3601, 1801)  # far from the equator, every other column is left out


def read(path: Path, known: Facts) -> Stored:
    length = path.stat().st_size
    side = math.isqrt(length // 2)
    rows, columns = _POLAR_SHAPE if length == 2 * math.prod(_POLAR_SHAPE) else (side, side)
    if length != 2 * rows * columns or side < 2:
        raise BadFileError(
            f"its {length:,} bytes are not a square of 16-bit samples, so it is cut short or "
            "still zipped; download or unpack it again"
        )
    facts: dict[str, Value] = {"first_sample": "nw", "void": _VOID, "to_height": (1, 0)}
    notes = []
    if rows not in _USUAL_SIDES:
        notes.append(
            f"No SRTM tile has {side} × {side} samples, so it may be cut short, and its rows "
            "mixed up; if so, download it again."
        )
    if corner := _CORNER.search(path.name):
        pole, latitude, hemisphere, longitude = corner.groups()
        west = int(longitude) * (1 if hemisphere in "Ee" else -1)
        south = int(latitude) * (1 if pole in "Nn" else -1)
        facts["origin"] = (west, south)
        facts["spacing"] = (1 / (columns - 1), 1 / (rows - 1))
        facts["frame"] = MapFrame(LONGITUDE_LATITUDE)
    else:
        notes.append("Only its name can say where it lies; give it one like N46E007.hgt again.")
    return Stored(np.memmap(path, ">i2", "r", shape=(rows, columns)), facts, notes)
