"""Where a level lies on the map that its terrain came from."""

import math
from dataclasses import dataclass

import numpy as np

from ...numeric.arrays import Floats
from ...options import Value
from .coordinates import CoordinateSystem

# Version 2 added `height_scale` and `band_unit`. A frame that needs neither still says 1.
MAP_FRAME_VERSION = 2
FULL_TURN = 360  # degrees of longitude
_SHORTS = range(1 << 16)  # what a GeoTIFF key, and a code in one, can be


@dataclass(frozen=True)
class MapFrame:
    """On the map, the level's x, y is `offset` + (x, y) / `scale`, and z is z / `height_scale`."""

    system: CoordinateSystem | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)  # the level's units in one of the map's
    height_scale: float = 1.0

    @property
    def moves(self) -> bool:
        """Whether the level's x and y are other than the map's."""
        return (self.offset, self.scale) != ((0, 0), (1, 1))

    def to_map(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        return self.offset[0] + xs / self.scale[0], self.offset[1] + ys / self.scale[1]

    def to_level(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        east = xs - self.offset[0]
        if self.moves and self.system and self.system.in_degrees:  # the short way round the planet
            east = east - FULL_TURN * round(float(np.mean(east)) / FULL_TURN)
        return east * self.scale[0], (ys - self.offset[1]) * self.scale[1]

    def to_record(self) -> dict[str, Value]:
        """As JSON holds it, in a sidecar and on an object."""
        system = self.system or CoordinateSystem()
        record = {
            "version": 1,
            "offset": list(self.offset),
            "scale": list(self.scale),
            "geo_keys": {str(key): value for key, value in system.keys.items()},
            "wkt": system.wkt,
        }
        if self.height_scale == 1 and not system.band_unit:
            return record
        heights = {"height_scale": self.height_scale, "band_unit": system.band_unit}
        return record | {"version": MAP_FRAME_VERSION} | heights

    @classmethod
    def from_record(cls, record: Value) -> "MapFrame | None":
        """None if the record is damaged, or from a later version."""
        try:
            east, north = map(float, record["offset"])
            across, along = map(float, record["scale"])
            keys = {int(key): value for key, value in record["geo_keys"].items()}
            upward = float(record.get("height_scale", 1))
            band_unit = record.get("band_unit", "")
            sound = (
                record["version"] in (1, MAP_FRAME_VERSION)
                and isinstance(band_unit, str)
                and isinstance(record["wkt"], str)
                and all(key in _SHORTS and _fits_a_key(value) for key, value in keys.items())
                and math.isfinite(east + north + across + along + upward)
                and min(across, along, upward) > 0
            )
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            return None
        if not sound:
            return None
        system = CoordinateSystem(keys, record["wkt"], band_unit)
        has_system = system != CoordinateSystem()
        return cls(system if has_system else None, (east, north), (across, along), upward)


def _fits_a_key(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(number, int | float) for number in value)
    return isinstance(value, str) or (isinstance(value, int) and value in _SHORTS)
