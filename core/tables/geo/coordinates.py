"""A map's coordinate system. It is carried along and never converted to another."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...numeric.arrays import Floats
from . import epsg
from .epsg import METRE, Unit
from .projection import WGS84, Ellipsoid, Projection
from .wkt import Definition, read_definition

# A GeoTIFF key holds a code, some numbers or a text.
GeoKeys = dict[int, int | list[float] | str]

MODEL_TYPE = 1024
VERTICAL_SYSTEM = 4096
_PROJECTED = 1
_GEOGRAPHIC = 2
_USER_DEFINED = 32767
_GEOGRAPHIC_CODE = 2048
_MAJOR_RADIUS = 2057
_MINOR_RADIUS = 2058
_INVERSE_FLATTENING = 2059
_PROJECTED_CODE = 3072
_PROJECTED_CITATION = 3073
_PROJECTION_CODE = 3074
_METHOD = 3075
_LINEAR_UNIT = 3076
_LINEAR_UNIT_SIZE = 3077
_VERTICAL_UNIT = 4099
_METHODS = {
    7: "mercator",
    15: "polarstereographic",
    17: "equirectangular",
    28: "cylindricalequalarea",
}
# The keys that may hold each field of a Projection.
_PARAMETER_KEYS = {
    "meridian": (3080, 3084, 3088, 3095),
    "latitude": (3081, 3085, 3089),
    "parallel": (3078,),
    "scale_factor": (3092,),
    "false_easting": (3082,),
    "false_northing": (3083,),
}
_WKT_IN_A_KEY = "ESRI PE String = "

_WKT_PROJECTED = re.compile(r"PROJC(S|RS)\s*\[")
# The last is from the keyword lines that ArcInfo wrote before WKT.
_WKT_GEOGRAPHIC = re.compile(r"GEO[GD]C(S|RS)\s*\[|Projection\s+GEOGRAPHIC", re.IGNORECASE)
_WKT_OWN_CODE = re.compile(
    r'^(?:PROJ|GEOG)C.*(?:AUTHORITY|ID)\["EPSG",\s*"?(\d{4,5})"?\]\s*\]$', re.DOTALL
)


@dataclass(frozen=True)
class CoordinateSystem:
    """As a file gave it: the keys of a GeoTIFF, or the well-known text of a .prj."""

    keys: GeoKeys = field(default_factory=dict)
    wkt: str = ""
    band_unit: str = ""  # of the heights, if the raster names one apart from its system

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
    def unit(self) -> Unit:
        """Of x and y, unless they are degrees."""
        return (not self.in_degrees and self._definition.unit) or METRE

    @property
    def own_height_unit(self) -> Unit | None:
        return (epsg.unit_named(self.band_unit) if self.band_unit else None) or (
            self._definition.height_unit
        )

    @property
    def height_unit(self) -> Unit:
        """Heights with no unit of their own have that of a projected x and y."""
        return self.own_height_unit or self.unit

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
        if self.in_degrees != other.in_degrees:
            return True
        if self.code and other.code:
            return self.code != other.code
        ours = self._definition
        theirs = other._definition
        units = [each.unit.metres for each in (ours, theirs) if each.unit]
        has_other_unit = len(units) == 2 and not math.isclose(*units, rel_tol=1e-3)
        return has_other_unit or ours.projection.differs_from(theirs.projection)

    def prj_text(self) -> str:
        """Empty for keys that name no code, which have no such form here."""
        horizontal = self.wkt or self._horizontal_wkt()
        has_unit_of_its_code = self.wkt or (read_definition(horizontal).unit or METRE) == self.unit
        if not (horizontal and has_unit_of_its_code):
            return ""
        return ",".join(filter(None, [horizontal, self._vertical_wkt()]))

    def geo_keys(self) -> GeoKeys:
        if not self.wkt:
            return self.keys
        if self.code and self.in_degrees:
            return {MODEL_TYPE: _GEOGRAPHIC, _GEOGRAPHIC_CODE: self.code}
        if self.code:
            return {MODEL_TYPE: _PROJECTED, _PROJECTED_CODE: self.code}
        # How ArcGIS stores a system that has no code, which GDAL reads too.
        return {MODEL_TYPE: _USER_DEFINED, _PROJECTED_CITATION: _WKT_IN_A_KEY + self.wkt}

    def metres_per_degree(self, latitude: float | Floats) -> tuple[Floats, Floats]:
        """Of longitude and of latitude, on the system's own planet."""
        east, north = self._planet.metres_per_radian(np.radians(latitude))
        return np.radians(east), np.radians(north)

    def ground_scale(self, x: float, y: float) -> tuple[float, float]:
        """The metres of ground in one unit of x and of y, at a place on the map."""
        if self.in_degrees:
            east, north = self.metres_per_degree(y)
            return float(east), float(north)
        return self._definition.projection.ground_scale(x, y, self.unit.metres, self._planet)

    @property
    def _planet(self) -> Ellipsoid:
        """The Earth's ellipsoids differ by millionths, so WGS 84 serves for any that is a code."""
        return self._definition.ellipsoid or WGS84

    @cached_property
    def _definition(self) -> Definition:
        """Where keys are spelled out, they win over what a code stands for."""
        if self.wkt:
            return read_definition(self.wkt)
        # Degrees need no more than their keys, and the dataset takes a moment to unpack.
        named = read_definition("" if self.in_degrees else self._horizontal_wkt())
        cited = read_definition(self._cited_wkt())
        vertical = read_definition(self._vertical_wkt())
        return Definition(
            self._ellipsoid_in_keys() or named.ellipsoid or cited.ellipsoid,
            named.projection if named.projection.method else self._projection_in_keys(),
            self._unit_in_keys(_LINEAR_UNIT) or named.unit,
            self._unit_in_keys(_VERTICAL_UNIT) or vertical.height_unit or cited.height_unit,
        )

    def _cited_wkt(self) -> str:
        return str(self.keys.get(_PROJECTED_CITATION, "")).partition(_WKT_IN_A_KEY)[2]

    def _horizontal_wkt(self) -> str:
        return epsg.system_wkt(self.code) if self.code else self._cited_wkt()

    def _vertical_wkt(self) -> str:
        code = self.keys.get(VERTICAL_SYSTEM)
        return epsg.system_wkt(code) if isinstance(code, int) else ""

    def _ellipsoid_in_keys(self) -> Ellipsoid | None:
        radius = self._number(_MAJOR_RADIUS) or 0
        minor_radius = self._number(_MINOR_RADIUS) or 0
        inverse_flattening = self._number(_INVERSE_FLATTENING) or 0
        if radius <= 0:
            return None
        if 0 < minor_radius < radius:
            return Ellipsoid(radius, 1 - minor_radius / radius)
        return Ellipsoid(radius, 1 / inverse_flattening if inverse_flattening > 1 else 0.0)

    def _projection_in_keys(self) -> Projection:
        method = self.keys.get(_METHOD)
        zone = self.keys.get(_PROJECTION_CODE)
        return Projection(
            _METHODS.get(method, "") if isinstance(method, int) else "",
            zone=zone if isinstance(zone, int) and zone != _USER_DEFINED else None,
            **{name: self._number(*keys) for name, keys in _PARAMETER_KEYS.items()},
        )

    def _unit_in_keys(self, key: int) -> Unit | None:
        code = self.keys.get(key)
        size = self._number(_LINEAR_UNIT_SIZE) or 0
        if key == _LINEAR_UNIT and code == _USER_DEFINED and size > 0:
            return epsg.unit_of_length(size)
        return epsg.unit_with_code(code) if isinstance(code, int) else None

    def _number(self, *keys: int) -> float | None:
        """From the first of the keys that holds one."""
        values = (self.keys.get(key) for key in keys)
        numbers = (value[0] for value in values if isinstance(value, list) and value)
        return next(filter(math.isfinite, numbers), None)


LONGITUDE_LATITUDE = CoordinateSystem({MODEL_TYPE: _GEOGRAPHIC, _GEOGRAPHIC_CODE: 4326})
UNNAMED_DEGREES = CoordinateSystem({MODEL_TYPE: _GEOGRAPHIC})
