"""Ground that was read in other units, as drape and grade see it: in metres."""

from collections.abc import Iterator

from ..numeric.arrays import Flags, Floats, Ints
from ..surfaces.geometry import Crossings, Geometry


def scaled(ground: Geometry, metres_per_unit: float) -> Geometry:
    """It shares the ground's index, so nothing is built again."""
    return ground if metres_per_unit == 1 else _Scaled(ground, metres_per_unit)


class _Scaled(Geometry):
    def __init__(self, ground: Geometry, scale: float) -> None:
        super().__init__(ground.bounds * scale, ground.slots, ground.tolerance * scale)
        self.layered = ground.layered
        self._ground = ground
        self._scale = scale

    def prepare(self, heights: bool = False, shapes: bool = False) -> None:
        self._ground.prepare(heights, shapes)

    def corners(self, triangles: Ints) -> Floats:
        return self._ground.corners(triangles) * self._scale

    def crossings(self, x: Floats, y: Floats) -> Crossings:
        found = self._ground.crossings(x / self._scale, y / self._scale)
        return found._replace(z=found.z * self._scale, gap=found.gap * self._scale)

    def box_pairs(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        return self._ground.box_pairs(low / self._scale, high / self._scale)

    def ray_pairs(
        self, origins: Floats, directions: Floats, margin: float
    ) -> Iterator[tuple[Ints, Ints]]:
        return self._ground.ray_pairs(origins / self._scale, directions, margin / self._scale)

    def sides(self, triangles: Ints) -> tuple[Ints, Flags]:
        return self._ground.sides(triangles)

    def islands(self, triangles: Ints) -> Ints:
        return self._ground.islands(triangles)

    def closed(self, triangles: Ints) -> Flags:
        return self._ground.closed(triangles)
