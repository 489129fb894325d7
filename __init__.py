"""Terrain Snap. Scripts use `terrain_snap.api` inside Blender, and `terrain_snap.core` anywhere."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
