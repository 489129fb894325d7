"""The panel's settings, stored with each scene as `scene.terrain_snap`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...core import TerrainSnapError
from ...core.seating.settings import OPTIONS
from .properties import props, with_options
from .registration import attached, registered

FORMAT_VERSION = 1
NO_TERRAIN = "No terrain is set; pick one in the sidebar's Terrain tab"


def _stamp(settings: Any, _context: Any) -> None:
    """Blender saves only properties that were set, so the version is set along with any other."""
    settings.version = max(settings.version, FORMAT_VERSION)


def _object_chosen(settings: Any, context: Any) -> None:
    _stamp(settings, context)
    if settings.terrain_object:
        settings.terrain_kind = "OBJECT"


def _collection_chosen(settings: Any, context: Any) -> None:
    _stamp(settings, context)
    if settings.terrain_collection:
        settings.terrain_kind = "COLLECTION"


def can_be_terrain(obj: Any) -> bool:
    return obj.type in {"MESH", "CURVE", "SURFACE", "FONT", "META"} or obj.is_instancer


@with_options(OPTIONS.values(), update=_stamp, options=set())
class TerrainSnapSettings(bpy.types.PropertyGroup):
    version: bpy.props.IntProperty(options={"HIDDEN"})
    terrain_kind: bpy.props.EnumProperty(
        name="Terrain Type",
        description="Whether the ground is one object or several",
        items=[
            ("OBJECT", "Object", "One object is the ground", "OBJECT_DATA", 0),
            ("COLLECTION", "Collection", "Tiles, roads and bridges", "OUTLINER_COLLECTION", 1),
        ],
        update=_stamp,
        options=set(),
    )
    terrain_object: bpy.props.PointerProperty(
        name="Terrain",
        description="The object that props stand on",
        type=bpy.types.Object,
        poll=lambda _settings, obj: can_be_terrain(obj),
        update=_object_chosen,
    )
    terrain_collection: bpy.props.PointerProperty(
        name="Terrain",
        description="The collection whose objects props stand on",
        type=bpy.types.Collection,
        update=_collection_chosen,
    )
    follow: bpy.props.BoolProperty(
        name="Follow Terrain",
        description="Seat the props that have a rule again whenever a terrain edit ends",
        update=_stamp,
        options=set(),
    )


def chosen_terrain(scene: Any) -> Any:
    """The object or collection picked in the panel, or None. Light enough for `draw` and `poll`."""
    settings = scene.terrain_snap
    if settings.terrain_kind == "COLLECTION":
        return settings.terrain_collection
    obj = settings.terrain_object
    # The picker keeps a deleted object alive, in no collection.
    return obj if obj and obj.users_collection else None


def metres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def require_terrain(scene: Any) -> Any:
    terrain = chosen_terrain(scene)
    if terrain is None:
        raise TerrainSnapError(f"{NO_TERRAIN}.")
    return terrain


@contextmanager
def available() -> Iterator[None]:
    """Makes `scene.terrain_snap` work for the block, whether the add-on is enabled or not."""
    if hasattr(bpy.types.Scene, "terrain_snap"):
        yield
        return
    pointer = props.PointerProperty(type=TerrainSnapSettings)
    with registered(TerrainSnapSettings), attached(bpy.types.Scene, "terrain_snap", pointer):
        yield
