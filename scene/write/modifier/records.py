"""What the modifier remembers of how it was made, so that it can be brought up to date."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.numeric.arrays import Flags
from ....core.shaping.options import Grading
from .data import stored_notes
from .nodes import POINTS
from .stack import helper_of

Gradings = dict[bpy.types.Object, Grading]

_BITS = 32  # in an integer property


class DrapeRecord(NamedTuple):
    offset: float
    is_sole: Flags  # for each vertex of the result, and then some padding


def drape_notes(offset: float, is_sole: Flags) -> dict[str, object]:
    padded = np.pad(is_sole, (0, _BITS - len(is_sole) % _BITS))
    return {"drape": {"offset": offset, "sole": np.packbits(padded).view("<i4").tolist()}}


def is_draped(obj: bpy.types.Object) -> bool:
    return "drape" in stored_notes(helper_of(obj, POINTS))


def drape_record(obj: bpy.types.Object) -> DrapeRecord | None:
    notes = stored_notes(helper_of(obj, POINTS)).get("drape")
    if notes is None:
        return None
    bits = np.unpackbits(np.array(notes["sole"], "<i4").view(np.uint8))
    return DrapeRecord(notes["offset"], bits.astype(bool))


def grade_notes(
    tile: bpy.types.Object, gradings: Mapping[bpy.types.Object, Grading]
) -> dict[str, object]:
    things = [
        {name: value for name, value in grading._asdict().items() if value is not None}
        | {"object": obj}
        for obj, grading in gradings.items()
    ]
    return {"grade": {"tile": tile.name, "things": things}}


def _things(tile: bpy.types.Object) -> Sequence[Any]:
    return stored_notes(helper_of(tile, POINTS)).get("grade", {}).get("things", ())


def recorded_gradings(tiles: Iterable[bpy.types.Object]) -> Gradings:
    """All that the tiles are graded to, with the things that have since left the scene."""
    latest = {each.get("object"): each for tile in tiles for each in _things(tile)}
    return {
        obj: Grading(**{name: fields[name] for name in Grading._fields if name in fields})
        for obj, fields in latest.items()
        if obj
    }


def recorded_count(tile: bpy.types.Object) -> int:
    """How many things the tile was graded to, with those that no longer exist."""
    return len(_things(tile))


def graded_tiles(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """The graded ones. A duplicate shares its original's data, and is left out beside it."""
    owners: dict[bpy.types.Object, bpy.types.Object] = {}
    for obj in objects:
        helper = helper_of(obj, POINTS)
        notes = stored_notes(helper).get("grade")
        if helper and notes and (helper not in owners or obj.name == notes["tile"]):
            owners[helper] = obj
    return list(owners.values())
