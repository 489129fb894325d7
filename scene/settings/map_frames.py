"""An imported terrain remembers its place on the map, as a custom property."""

import json
from collections.abc import Iterable

import bpy

from ...core.tables.geo.map_frame import MapFrame

# JSON text, since a coordinate system has more kinds of value than a custom property holds.
MAP_KEY = "terrain_snap_map"


def write_frame(obj: bpy.types.Object, frame: MapFrame) -> None:
    obj[MAP_KEY] = json.dumps(frame.to_record())


def _read_frame(obj: bpy.types.Object) -> MapFrame | None:
    try:
        return MapFrame.from_record(json.loads(obj[MAP_KEY]))
    except (TypeError, ValueError):
        return None


def frames_among(objects: Iterable[bpy.types.Object]) -> list[MapFrame]:
    """Those that can be read."""
    return [frame for obj in objects if obj.get(MAP_KEY) and (frame := _read_frame(obj))]


def terrain_frame(tiles: Iterable[bpy.types.Object]) -> tuple[MapFrame | None, list[str]]:
    """The one place on the map that a terrain's objects remember, or else a warning."""
    imported = [obj for obj in tiles if obj.get(MAP_KEY)]
    frames = frames_among(imported)
    stays = "so the table has Blender's coordinates"
    if len(frames) < len(imported):
        return None, [
            f"The terrain's place on the map is damaged or from a later version, {stays}."
        ]
    if len({(frame.offset, frame.scale) for frame in frames}) > 1:
        return None, [f"The terrain's objects remember different places on the map, {stays}."]
    return max(frames, key=lambda frame: frame.system is not None, default=None), []
