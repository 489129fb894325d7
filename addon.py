"""Everything that the add-on puts into Blender, and takes out again."""

from .scene import settings
from .scene.terrain import forget_terrains


def register() -> None:
    settings.register()


def unregister() -> None:
    settings.unregister()
    forget_terrains()
