"""A grid that was read from a file."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...surfaces.grid import GridSurface
from ...surfaces.grid_geometry import GridGeometry
from ...surfaces.surface import Hits
from ..geo.coordinates import CoordinateSystem
from ..geo.map_frame import MapFrame

HeightsIn = Literal["map", "metres", "level"]  # the map's own unit, or what a hint has made of it


@dataclass(frozen=True)
class Provenance:
    """What the file and the hints have settled, besides the heights."""

    frame: MapFrame | None  # how the table's coordinates lie on a map
    has_spacing: bool  # else the samples are just 1 apart
    has_heights: bool  # else they are the shades of a picture
    is_our_export: bool
    # What decides its true size:
    is_map: bool = False  # whether its file places it, and not as an export of a mere level
    is_spaced_by_hint: bool = False  # so that its steps are the level's, and its origin the map's
    heights_in: HeightsIn = "map"


class Table(GridSurface):
    """`notes` says what had to be assumed in reading it.

    If it is `in_degrees`, x and y are longitude and latitude, but normals are those of the ground.
    """

    def __init__(
        self, geometry: GridGeometry, name: str, notes: list[str], provenance: Provenance
    ) -> None:
        super().__init__(geometry)
        self.geometry = geometry
        self.name = name
        self.notes = notes
        self.provenance = provenance

    @property
    def system(self) -> CoordinateSystem | None:
        return self.provenance.frame.system if self.provenance.frame else None

    @property
    def in_degrees(self) -> bool:
        frame = self.provenance.frame
        return bool(frame and frame.system and frame.system.in_degrees and not frame.moves)

    def sample(self, x: ArrayLike, y: ArrayLike) -> Hits:
        return self._with_true_normals(super().sample(x, y))

    def raycast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        return self._with_true_normals(super().raycast(origins, directions))

    def _with_true_normals(self, hits: Hits) -> Hits:
        frame = self.provenance.frame
        if self.in_degrees and frame and frame.system:
            east, north = frame.system.metres_per_degree(hits.position[..., 1])
            hits.normal[..., 0] /= east
            hits.normal[..., 1] /= north
            hits.normal[...] /= np.linalg.norm(hits.normal, axis=-1, keepdims=True)
        return hits
