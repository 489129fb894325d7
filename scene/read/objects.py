"""What callers pass as objects: an object, a collection, or any iterable of those."""

from collections.abc import Iterable
from typing import cast

from bpy.types import ID, Collection, Object

from ...core import TerrainSnapError
from ..write.modifier.data import is_helper
from .props.hierarchy import Hierarchy, is_grouping_empty

Objects = Object | Collection | Iterable[Object | Collection]


def as_list(given: Objects) -> list[Object | Collection]:
    """The entries as they were given, not yet checked."""
    if isinstance(given, ID | str) or not isinstance(given, Iterable):
        return [cast(Object, given)]
    return list(given)


def as_objects(given: Objects, role: str) -> list[Object]:
    """Each object once, in order, and no helper. `role` names the argument in an error."""
    found: dict[int, Object] = {}
    try:
        for entry in as_list(given):
            if isinstance(entry, Object):
                original = entry.original
                found[original.session_uid] = original
            elif isinstance(entry, Collection):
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
    return [obj for obj in found.values() if not is_helper(obj)]


def as_terrain(given: Objects) -> list[Object]:
    """As `as_objects`. An empty that is given by itself stands for all that hangs from it.

    It is not in the result, so asking again changes nothing.
    """
    entries = as_list(given)
    objects = as_objects(entries, "terrain")
    empties = [each for each in entries if isinstance(each, Object) and is_grouping_empty(each)]
    if empties:
        hierarchy = Hierarchy()
        objects += [obj for empty in empties for obj in hierarchy.descendants(empty.original)]
    return [obj for obj in dict.fromkeys(objects) if not is_grouping_empty(obj)] or objects
