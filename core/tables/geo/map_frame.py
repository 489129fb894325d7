"""Where a level lies on the map that its terrain came from."""

import math
from dataclasses import dataclass

from ...numeric.arrays import Floats
from ...options import Value
from .coordinates import CoordinateSystem

MAP_FRAME_VERSION = 1
_SHORTS = range(1 << 16)  # what a GeoTIFF key, and a code in one, can be


@dataclass(frozen=True)
class MapFrame:
    """The level's x, y is at `offset` + (x, y) / `scale` on the map."""

    system: CoordinateSystem | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)  # metres in a degree, for a map in degrees

    @property
    def moves(self) -> bool:
        """Whether the level's coordinates are other than the map's."""
        return self != MapFrame(self.system)

    def to_map(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        return self.offset[0] + xs / self.scale[0], self.offset[1] + ys / self.scale[1]

    def to_level(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        return (xs - self.offset[0]) * self.scale[0], (ys - self.offset[1]) * self.scale[1]

    def to_record(self) -> dict[str, Value]:
        """As JSON holds it, in a sidecar and on an object."""
        system = self.system or CoordinateSystem()
        return {
            "version": MAP_FRAME_VERSION,
            "offset": list(self.offset),
            "scale": list(self.scale),
            "geo_keys": {str(key): value for key, value in system.keys.items()},
            "wkt": system.wkt,
        }

    @classmethod
    def from_record(cls, record: Value) -> "MapFrame | None":
        """None if the record is damaged, or from a later version."""
        try:
            east, north = map(float, record["offset"])
            across, along = map(float, record["scale"])
            keys = {int(key): value for key, value in record["geo_keys"].items()}
            sound = (
                record["version"] == MAP_FRAME_VERSION
                and isinstance(record["wkt"], str)
                and all(key in _SHORTS and _fits_a_key(value) for key, value in keys.items())
                and math.isfinite(east + north + across + along)
                and min(across, along) > 0
            )
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            return None
        if not sound:
            return None
        system = CoordinateSystem(keys, record["wkt"]) if keys or record["wkt"] else None
        return cls(system, (east, north), (across, along))


def _fits_a_key(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(number, int | float) for number in value)
    return isinstance(value, str) or (isinstance(value, int) and value in _SHORTS)
