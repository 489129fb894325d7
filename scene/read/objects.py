"""What callers pass as objects: an object, a collection, or any iterable of those."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...core import TerrainSnapError

Objects = bpy.types.Object | bpy.types.Collection | Iterable[Any]


def as_objects(given: Objects, role: str) -> list[bpy.types.Object]:
    """Each object once, in order. `role` names the argument in an error."""
    found: dict[int, bpy.types.Object] = {}
    single = isinstance(given, bpy.types.ID | str) or not isinstance(given, Iterable)
    entries: Any = [given] if single else given
    try:
        for entry in entries:
            if isinstance(entry, bpy.types.Object):
                original: Any = entry.original
                found[original.session_uid] = original
            elif isinstance(entry, bpy.types.Collection):
                found.update((obj.session_uid, obj) for obj in entry.all_objects)
            else:
                raise TerrainSnapError(
                    f"Expected {role} to be an object, a collection or a list of them, "
                    f"got {entry!r}."
                )
    except ReferenceError:
        raise TerrainSnapError(
            f"Something given as {role} was deleted, or lost in an undo or a file load; "
            "look it up again."
        ) from None
    return list(found.values())
