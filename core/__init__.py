"""Terrain geometry on numpy alone. The names in `__all__` are public; the modules are not."""

from . import d3dx
from .errors import TerrainSnapError
from .surfaces.grid import Grid
from .surfaces.mesh import TriangleMesh
from .surfaces.surface import Hits, Surface
from .tables.reading import read_table

__all__ = ["Grid", "Hits", "Surface", "TerrainSnapError", "TriangleMesh", "d3dx", "read_table"]
