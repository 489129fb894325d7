"""How long a step on a map is on the ground.

National grids and UTM are true to a fraction of a percent. Maps of the whole world or of a pole
are not, and their stretch follows from the latitude alone (Snyder's formulas, to first order in
the flattening).
"""

import math
import re
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats

_WEB_MERCATOR = re.compile(r"mercatorauxiliarysphere|.*pseudomercator")
_EQUIRECTANGULAR = ("equirectangular", "equidistantcylindrical", "platecarree")
_EQUAL_AREA = re.compile(r"(lambert)?cylindricalequalarea|behrmann")
_POLAR = re.compile(r"polarstereographic|stereographic(north|south)pole")
_HIGHEST_LATITUDE = math.radians(89.9)  # at the pole itself, a cylinder's stretch has no limit


class Ellipsoid(NamedTuple):
    radius: float  # of the equator, in metres
    flattening: float

    @property
    def squared_eccentricity(self) -> float:
        return self.flattening * (2 - self.flattening)

    def metres_per_radian(self, latitude: float | Floats) -> tuple[Floats, Floats]:
        """Of longitude and of latitude, at a latitude in radians."""
        squeeze = 1 - self.squared_eccentricity * np.sin(latitude) ** 2
        parallel_radius = self.radius * np.cos(latitude) / np.sqrt(squeeze)
        meridian_radius = self.radius * (1 - self.squared_eccentricity) / squeeze**1.5
        return parallel_radius, meridian_radius


WGS84 = Ellipsoid(6378137.0, 1 / 298.257223563)


class Projection(NamedTuple):
    """Angles are in degrees, and lengths in the map's unit. None is for what is not given."""

    method: str = ""  # in small letters, with no spaces
    meridian: float | None = None
    latitude: float | None = None  # of the origin
    parallel: float | None = None  # the first on which it is true
    scale_factor: float | None = None
    false_easting: float | None = None
    false_northing: float | None = None
    zone: float | None = None  # a number that stands for all of those

    def differs_from(self, other: "Projection") -> bool:
        """By the numbers that every dialect gives alike."""
        names = ("meridian", "latitude", "false_easting", "false_northing", "zone")
        pairs = ((getattr(self, name), getattr(other, name)) for name in names)
        return any(
            ours is not None and theirs is not None and abs(ours - theirs) > 0.01
            for ours, theirs in pairs
        )

    def ground_scale(
        self, x: float, y: float, unit: float, planet: Ellipsoid
    ) -> tuple[float, float]:
        """Metres of ground in one unit of x and of y. That unit is nominally `unit` metres."""
        east = (x - (self.false_easting or 0)) * unit
        north = (y - (self.false_northing or 0)) * unit
        is_at_pole = self.method == "stereographic" and abs(self.latitude or 0) == 90
        if is_at_pole or _POLAR.match(self.method):
            across = along = self._polar_scale(math.hypot(east, north), planet)
        else:
            across, along = self._cylindrical_scale(north, planet)
        return unit * across, unit * along

    def _polar_scale(self, distance: float, planet: Ellipsoid) -> float:
        true_latitude = math.radians(abs(self.parallel or self.latitude or 90))
        at_pole = abs(self.scale_factor or 1) * (1 + math.sin(true_latitude)) / 2
        diameter = 2 * planet.radius / (1 - planet.flattening)
        return 1 / (at_pole * (1 + (distance / (diameter * at_pole)) ** 2))

    def _cylindrical_scale(self, north: float, planet: Ellipsoid) -> tuple[float, float]:
        """(1, 1) unless it is one of the cylinders around the equator."""
        true_radius, _ = planet.metres_per_radian(math.radians(self.parallel or 0))
        radius = abs(float(true_radius)) * abs(self.scale_factor or 1)  # of the cylinder
        is_web = _WEB_MERCATOR.match(self.method)
        if is_web or self.method.startswith("mercator"):
            latitude = math.asin(math.tanh(north / radius))
            if not is_web:  # which alone takes the planet for a sphere
                latitude += planet.squared_eccentricity / 2 * math.sin(2 * latitude)
        elif self.method.startswith(_EQUIRECTANGULAR):
            latitude = north / planet.radius + math.radians(self.latitude or 0)
        elif _EQUAL_AREA.match(self.method):
            sine = north * radius / planet.radius**2 / (1 - planet.squared_eccentricity / 3)
            latitude = math.asin(np.clip(sine, -1, 1))
            latitude += planet.squared_eccentricity / 3 * math.sin(2 * latitude)
        else:
            return 1.0, 1.0
        latitude = float(np.clip(latitude, -_HIGHEST_LATITUDE, _HIGHEST_LATITUDE))
        parallel_radius, meridian_radius = map(float, planet.metres_per_radian(latitude))
        across = parallel_radius / radius
        if is_web:
            return across, meridian_radius * math.cos(latitude) / radius
        if self.method.startswith(_EQUIRECTANGULAR):
            return across, meridian_radius / planet.radius
        return across, 1 / across if _EQUAL_AREA.match(self.method) else across
