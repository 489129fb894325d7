"""A map's coordinate system. It is carried along and never converted to another."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from ...numeric.arrays import Floats

# A GeoTIFF key holds a code, some numbers or a text.
GeoKeys = dict[int, int | list[float] | str]
Ellipsoid = tuple[float, float]  # the equator's radius in metres, and the flattening

WGS84: Ellipsoid = (6378137.0, 1 / 298.257223563)

MODEL_TYPE = 1024
_PROJECTED = 1
_GEOGRAPHIC = 2
_USER_DEFINED = 32767
_GEOGRAPHIC_CODE = 2048
_MAJOR_RADIUS = 2057
_MINOR_RADIUS = 2058
_INVERSE_FLATTENING = 2059
_PROJECTED_CODE = 3072
_PROJECTED_CITATION = 3073
_LINEAR_UNIT = 3076
_FEET = (9002, 9003)  # international, and US survey

_NUMBER = r"\s*(\d+\.?\d*(?:[eE][-+]?\d+)?)\s*"
_WKT_ELLIPSOID = re.compile(rf'(?:SPHEROID|ELLIPSOID)\["[^"]*",{_NUMBER},{_NUMBER}')
_WKT_PROJECTED = re.compile(r"PROJC(S|RS)\s*\[")
# The last is from the keyword lines that ArcInfo wrote before WKT.
_WKT_GEOGRAPHIC = re.compile(r"GEO[GD]C(S|RS)\s*\[|Projection\s+GEOGRAPHIC", re.IGNORECASE)
_WKT_FEET = re.compile(r'UNIT\["[^"]*f(oo|ee)t|^Units\s+FEET', re.IGNORECASE | re.MULTILINE)
_WKT_OWN_CODE = re.compile(
    r'^(?:PROJ|GEOG)C.*(?:AUTHORITY|ID)\["EPSG",\s*"?(\d{4,5})"?\]\s*\]$', re.DOTALL
)


@dataclass(frozen=True)
class CoordinateSystem:
    """As a file gave it: the keys of a GeoTIFF, or the well-known text of a .prj."""

    keys: GeoKeys = field(default_factory=dict)
    wkt: str = ""

    @property
    def in_degrees(self) -> bool:
        if self.wkt:
            return bool(_WKT_GEOGRAPHIC.search(self.wkt)) and not _WKT_PROJECTED.search(self.wkt)
        if MODEL_TYPE in self.keys and self.keys[MODEL_TYPE] != _USER_DEFINED:
            return self.keys[MODEL_TYPE] == _GEOGRAPHIC
        if citation := self.keys.get(_PROJECTED_CITATION):
            return CoordinateSystem(wkt=str(citation)).in_degrees
        return _GEOGRAPHIC_CODE in self.keys and _PROJECTED_CODE not in self.keys

    @property
    def in_feet(self) -> bool:
        return self.keys.get(_LINEAR_UNIT) in _FEET or bool(_WKT_FEET.search(self.wkt))

    @property
    def code(self) -> int | None:
        """The EPSG code, if the file names one."""
        if self.wkt:
            found = _WKT_OWN_CODE.search(self.wkt)
            code = int(found[1]) if found else None
        else:
            given = self.keys.get(_GEOGRAPHIC_CODE if self.in_degrees else _PROJECTED_CODE)
            code = given if isinstance(given, int) else None
        return code if code and code < _USER_DEFINED else None

    def differs_from(self, other: "CoordinateSystem") -> bool:
        """Whether the two are known to differ. One system can be written in many ways."""
        codes = {self.code, other.code} - {None}
        return self.in_degrees != other.in_degrees or len(codes) > 1

    def geo_keys(self) -> GeoKeys:
        if not self.wkt:
            return self.keys
        if self.code and self.in_degrees:
            return {MODEL_TYPE: _GEOGRAPHIC, _GEOGRAPHIC_CODE: self.code}
        if self.code:
            return {MODEL_TYPE: _PROJECTED, _PROJECTED_CODE: self.code}
        # How ArcGIS stores a system that has no code, which GDAL reads too.
        return {MODEL_TYPE: _USER_DEFINED, _PROJECTED_CITATION: f"ESRI PE String = {self.wkt}"}

    def metres_per_degree(self, latitude: float | Floats) -> tuple[Floats, Floats]:
        """Of longitude and of latitude, on the system's own planet."""
        radius, flattening = self._ellipsoid()
        squared_eccentricity = flattening * (2 - flattening)
        angle = np.radians(latitude)
        squeeze = 1 - squared_eccentricity * np.sin(angle) ** 2
        parallel_radius = radius * np.cos(angle) / np.sqrt(squeeze)
        meridian_radius = radius * (1 - squared_eccentricity) / squeeze**1.5
        return np.radians(parallel_radius), np.radians(meridian_radius)

    def _ellipsoid(self) -> Ellipsoid:
        """The Earth's ellipsoids differ by millionths, so WGS 84 serves for any that is a code."""
        if found := _WKT_ELLIPSOID.search(self.wkt or str(self.keys.get(_PROJECTED_CITATION))):
            radius, inverse_flattening = map(float, found.groups())
        else:
            radius = self._number(_MAJOR_RADIUS)
            inverse_flattening = self._number(_INVERSE_FLATTENING)
        if not 0 < radius < math.inf:
            return WGS84
        if 0 < self._number(_MINOR_RADIUS) < radius:
            return radius, 1 - self._number(_MINOR_RADIUS) / radius
        return radius, 1 / inverse_flattening if inverse_flattening > 1 else 0.0

    def _number(self, key: int) -> float:
        value = self.keys.get(key)
        return value[0] if isinstance(value, list) and value else 0.0


LONGITUDE_LATITUDE = CoordinateSystem({MODEL_TYPE: _GEOGRAPHIC, _GEOGRAPHIC_CODE: 4326})
UNNAMED_DEGREES = CoordinateSystem({MODEL_TYPE: _GEOGRAPHIC})
