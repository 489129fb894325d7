"""What the modifier remembers of how it was made, so that it can be brought up to date.

A tile's record has two halves. Its helper holds the facts, in the tile's own space, so they are as
true of any copy that shares the helper. The tile itself holds the links to its things.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Flags, Floats
from ....core.shaping.grade.beds import Work
from ....core.shaping.options import Grading
from ....core.shaping.sheets import Sheet
from .data import stored_notes
from .nodes import INSTANCES, POINTS, SURFACE
from .stack import Links, helper_of, links_of

Gradings = dict[Object, Grading]

LAID_NOTES: dict[str, object] = {"laid": {}}
_BITS = 32  # in an integer property
_DECIMALS = 9  # so that a trip to the world and back stores the very same numbers


class DrapeOutcome(NamedTuple):
    status: str
    reason: str = ""
    distance: float | None = None  # the farthest that a point moves, or how far off it lies


class DrapeRecord(NamedTuple):
    """The first release stored only the offset and the sole."""

    offset: float
    sole_bits: Sequence[int]
    checksum: str  # of all that it was made from
    outcome: DrapeOutcome

    @property
    def is_sole(self) -> Flags:
        """For each vertex of the result, and then some padding."""
        return np.unpackbits(np.array(self.sole_bits, "<i4").view(np.uint8)).astype(bool)


class Entry(NamedTuple):
    """One thing that a tile is graded to. The first release stored only the first three."""

    name: str
    thing: Object | None
    grading: Grading  # in the scene's units
    landmarks: Floats | None = None  # (k, 3): points that show its pose and its size
    work: Work | None = None
    is_adrift: bool = False  # whether it is kept with no thing; else no thing means a deleted one


class Neighbour(NamedTuple):
    """Another tile of the terrain that was graded."""

    name: str
    landmarks: Floats
    is_graded: bool


class GradeRecord(NamedTuple):
    name: str  # the tile's, then
    matrix: Floats | None  # the tile's, then; None from the first release
    revision: int  # tiles that were graded together have the same
    entries: list[Entry]
    neighbours: list[Neighbour]


def _notes(obj: Object) -> Mapping[str, Any]:
    return stored_notes(helper_of(obj, POINTS))


def drape_notes(
    offset: float, is_sole: Flags, checksum: str, outcome: DrapeOutcome
) -> dict[str, object]:
    padded = np.append(is_sole, np.zeros(_BITS - len(is_sole) % _BITS, bool))
    notes = {"offset": offset, "sole": np.packbits(padded).view("<i4").tolist()}
    return {"drape": notes | {"checksum": checksum, "outcome": outcome._asdict()}}


def is_draped(obj: Object) -> bool:
    return "drape" in _notes(obj)


def drape_record(obj: Object) -> DrapeRecord | None:
    notes = _notes(obj).get("drape")
    if notes is None:
        return None
    outcome = DrapeOutcome(**notes["outcome"]) if "outcome" in notes else DrapeOutcome("draped")
    return DrapeRecord(notes["offset"], notes["sole"], notes.get("checksum", ""), outcome)


def seated_grouping(obj: Object) -> str | None:
    """The grouping by which the modifier has seated the props inside the object, if it has."""
    notes = _notes(obj)
    if "drape" in notes or "laid" in notes:
        return None
    if helper_of(obj, INSTANCES):
        return "instances"
    has_moved_points = helper_of(obj, POINTS) and not helper_of(obj, SURFACE)
    return "islands" if has_moved_points and not notes else None


def is_graded(tile: Object) -> bool:
    return bool(tile.modifiers) and "grade" in _notes(tile)


def name_when_graded(tile: Object) -> str:
    """A copy has the name of its original."""
    return _notes(tile)["grade"]["tile"]


def linked_things(tiles: Iterable[Object]) -> set[Object]:
    """Those that the tiles point at. It is quick, and does not ask whose they are."""
    found = set()
    for tile in filter(is_graded, tiles):
        notes = _notes(tile)["grade"]
        if "revision" in notes:
            found |= set(links_of(tile).values())
        else:
            found |= {each.get("object") for each in notes["things"]}
    return {each for each in found if isinstance(each, bpy.types.Object)}


def stored_record(record: GradeRecord) -> tuple[dict[str, object], Links]:
    """The notes for the helper, and the links for the tile."""
    notes = {
        "tile": record.name,
        "matrix": _packed(np.asarray(record.matrix)),
        "revision": record.revision,
        "things": {str(row): _stored_entry(each) for row, each in enumerate(record.entries)},
        "tiles": {
            str(row): each._asdict() | {"landmarks": _packed(each.landmarks)}
            for row, each in enumerate(record.neighbours)
        },
    }
    links: Links = {str(row): each.thing for row, each in enumerate(record.entries) if each.thing}
    return {"grade": notes}, links | {"revision": record.revision}


def grade_record(tile: Object) -> GradeRecord:
    """Of a tile that `is_graded`."""
    notes = _notes(tile)["grade"]
    if "revision" not in notes:
        return _first_release_record(notes)
    links = links_of(tile)
    # A modifier that was copied from another object comes without that one's links.
    has_links = links.get("revision") == notes["revision"]
    entries = []
    for key, fields in notes["things"].items():
        entry = _read_entry(fields)
        thing = links.get(key) if has_links else None
        entries.append(
            entry._replace(
                thing=thing if isinstance(thing, bpy.types.Object) else None,
                is_adrift=entry.is_adrift or not has_links,
            )
        )
    neighbours = [
        Neighbour(each["name"], _unpacked(each["landmarks"]), bool(each["is_graded"]))
        for each in notes["tiles"].values()
    ]
    matrix = _unpacked(notes["matrix"], 4)
    return GradeRecord(notes["tile"], matrix, notes["revision"], entries, neighbours)


def _first_release_record(notes: Mapping[str, Any]) -> GradeRecord:
    """It had the pointers on the helper, and no places."""
    entries = [
        Entry(thing.name if (thing := each.get("object")) else "", thing, _read_grading(each))
        for each in notes["things"]
    ]
    return GradeRecord(notes["tile"], None, 0, entries, [])


def _stored_entry(entry: Entry) -> dict[str, object]:
    work = entry.work
    assert work and entry.landmarks is not None
    return {
        "name": entry.name,
        "grading": _stored_grading(entry.grading),
        "landmarks": _packed(entry.landmarks),
        "is_adrift": entry.is_adrift,
        "kind": work.kind,
        "vertices": _packed(work.underside.vertices),
        "triangles": work.underside.triangles.astype("<i4").tobytes(),
        "depth": float(work.depth),
        "in_metres": _stored_grading(work.grading),
    }


def _read_entry(fields: Mapping[str, Any]) -> Entry:
    triangles = np.frombuffer(fields["triangles"], "<i4").reshape(-1, 3).astype(np.intp)
    underside = Sheet(_unpacked(fields["vertices"]), triangles)
    work = Work(fields["kind"], underside, fields["depth"], _read_grading(fields["in_metres"]))
    grading = _read_grading(fields["grading"])
    landmarks = _unpacked(fields["landmarks"])
    return Entry(fields["name"], None, grading, landmarks, work, bool(fields["is_adrift"]))


def _stored_grading(grading: Grading) -> dict[str, object]:
    return {name: value for name, value in grading._asdict().items() if value is not None}


def _read_grading(fields: Mapping[str, Any]) -> Grading:
    return Grading(**{name: fields[name] for name in Grading._fields if name in fields})


def _packed(values: Floats) -> bytes:
    """Adding zero makes a negative zero positive."""
    return (values.round(_DECIMALS) + 0.0).astype("<f8").tobytes()


def _unpacked(data: bytes, width: int = 3) -> Floats:
    return np.frombuffer(data, "<f8").reshape(-1, width)
