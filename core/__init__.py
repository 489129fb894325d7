"""Terrain geometry on numpy alone. The names in `__all__` are public; the modules are not."""

from typing import TYPE_CHECKING

from . import d3dx
from .errors import TerrainSnapError
from .surfaces.grid import Grid
from .surfaces.surface import Hits, Surface, TriangleMesh

if TYPE_CHECKING:
    from .tables.read.reading import read_table

__all__ = ["Grid", "Hits", "Surface", "TerrainSnapError", "TriangleMesh", "d3dx", "read_table"]


def __getattr__(name: str) -> object:
    """The file formats load when they are first used, as they take longer than a small check."""
    if name != "read_table":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .tables.read.reading import read_table

    return read_table


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
