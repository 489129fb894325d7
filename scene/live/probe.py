"""What a ray finds on the terrain, as D3DXIntersectTri gives it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core import TerrainSnapError, d3dx
from ...core.numeric.arrays import Floats
from ...core.surfaces.composite import Composite
from ...core.surfaces.geometry import Geometry
from ...core.surfaces.grid_geometry import GridGeometry
from ...core.tables.paint import MATERIAL, Paint
from ..read.terrain.paint import ACTIVE_UV, read_paint
from ..read.terrain.surface import Terrain

Point = Sequence[float]


class ProbedPaint(NamedTuple):
    """What the probe shows beside the geometry. Like a `Terrain`, it holds no Blender data."""

    attribute: str  # the user's choice, or empty
    paints: dict[str, Paint]  # of the materials, the UVs and that, where the terrain has them
    names: list[str]  # all that there is to choose from


class Measure(NamedTuple):
    """From a marked point to a reading, in Blender units."""

    distance: float
    run: float  # as seen from above
    rise: float

    @property
    def angle(self) -> float:
        """Degrees above level."""
        return math.degrees(math.atan2(self.rise, self.run))


def read_probed_paint(
    objects: list[bpy.types.Object], terrain: Terrain, attribute: str
) -> ProbedPaint:
    try:
        paints, names = read_paint(objects, terrain, [MATERIAL, ACTIVE_UV, attribute])
    except TerrainSnapError:  # an attribute that cannot be mixed shows as having no value
        paints, names = read_paint(objects, terrain, [MATERIAL, ACTIVE_UV])
    return ProbedPaint(attribute, paints, sorted(names - {MATERIAL}))


class Reading(NamedTuple):
    """Plain values in world space and Blender units."""

    u: float
    v: float
    dist: float
    position: Point
    normal: Point  # on the side that the ray came from
    corners: Sequence[Point]  # p0, p1, p2
    origin: Point
    direction: Point
    object_name: str
    face: int
    triangle: int
    cell: Sequence[int] | None  # column and row, on a grid
    material: str = ""
    uv: Point | None = None  # in the active UV map
    attribute: str = ""  # the name that the user chose
    value: Point | None = None  # its one or more numbers; None if the terrain lacks it

    @property
    def w(self) -> float:
        return max(0.0, 1 - self.u - self.v)

    @property
    def slope(self) -> float:
        """Degrees from level."""
        x, y, z = self.normal
        return math.degrees(math.atan2(math.hypot(x, y), abs(z)))

    def measured_from(self, mark: Point) -> Measure:
        x, y, z = np.subtract(self.position, mark).tolist()
        return Measure(math.hypot(x, y, z), math.hypot(x, y), z)

    def as_text(self, mark: Point | None = None) -> str:
        """With the corners and the ray in enough digits to repeat the call."""
        values = {
            "u": f"{self.u:.4f}",
            "v": f"{self.v:.4f}",
            "w": f"{self.w:.4f}",
            "dist": f"{self.dist:.4f}",
            "position": _listed(self.position, 4),
            "height": f"{self.position[2]:z.4f}",
            "normal": _listed(self.normal, 4),
            "slope": f"{self.slope:.2f}",
            "object": self.object_name,
            "face": self.face,
            "triangle": self.triangle,
            **({"cell": _listed(self.cell, 0)} if self.cell else {}),
            **({"material": self.material} if self.material else {}),
            **({"uv": _listed(self.uv, 4)} if self.uv else {}),
            **({f'"{self.attribute}"': _listed(self.value, 4)} if self.value else {}),
            **{f"p{k}": _listed(corner, 6) for k, corner in enumerate(self.corners)},
            "origin": _listed(self.origin, 6),
            "direction": _listed(self.direction, 10),
        }
        if mark:
            measure = self.measured_from(mark)
            values["mark"] = _listed(mark, 4)
            values["from_mark"] = f"{measure.distance:.4f}"
            values["rise"] = f"{measure.rise:z.4f}"
            values["gradient"] = f"{measure.angle:z.2f}"
        return "".join(f"{name} = {value}\n" for name, value in values.items())


def _listed(values: Point, digits: int) -> str:
    return "(" + ", ".join(f"{value:z.{digits}f}" for value in values) + ")"


def probe(
    terrain: Terrain, origin: ArrayLike, direction: ArrayLike, paint: ProbedPaint | None = None
) -> Reading | None:
    """The nearest hit, or None. It reads nothing from Blender."""
    hits = terrain.surface.raycast(origin, direction)
    if not hits.hit:
        return None
    triangle = int(hits.triangle)
    corners = terrain.surface.corners(triangle)
    # A ray down a seam between tiles passes just outside the triangle that answers for it.
    u, v, dist = d3dx.intersect_tri(corners[0], corners[1], corners[2], origin, direction) or (
        float(hits.u),
        float(hits.v),
        float(hits.dist),
    )
    reading = Reading(
        u,
        v,
        dist,
        hits.position.tolist(),
        hits.normal.tolist(),
        corners.tolist(),
        np.asarray(origin, float).tolist(),
        np.asarray(direction, float).tolist(),
        *terrain.source(triangle),
        _cell(terrain.geometry, triangle, corners.mean(0)),
    )
    return _with_paint(reading, triangle, paint) if paint else reading


def _with_paint(reading: Reading, triangle: int, probed: ProbedPaint) -> Reading:
    values = {
        name: paint.at([triangle], [reading.u], [reading.v])[0].tolist()
        for name, paint in probed.paints.items()
    }
    return reading._replace(
        material=probed.paints[MATERIAL].labels[int(values[MATERIAL][0])],
        uv=values.get(ACTIVE_UV),
        attribute=probed.attribute,
        value=values.get(probed.attribute) if probed.attribute else None,
    )


def _cell(surface: Geometry, triangle: int, centre: Floats) -> list[int] | None:
    grid = surface.members[0] if isinstance(surface, Composite) else surface
    if not isinstance(grid, GridGeometry) or triangle >= grid.triangle_count:
        return None
    x, y = grid.to_axes(centre[:1], centre[1:2])
    return [int(np.searchsorted(grid.xs, x[0])) - 1, int(np.searchsorted(grid.ys, y[0])) - 1]
