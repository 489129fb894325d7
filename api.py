"""The public workflows: objects and options in, a report out."""

from .core import Surface
from .scene.objects import Objects
from .scene.terrain import read_terrain

__all__ = ["surface"]


def surface(terrain: Objects) -> Surface:
    """The terrain as Blender evaluates it now, in world space."""
    return read_terrain(terrain).surface
