"""What a terrain is graded to now: its tiles' records, held against the scene.

Tiles and things get moved, renamed, copied, appended and deleted. Each entry of a record is one of:

- Its own thing's: that is in this scene, and the ground follows it wherever it is by now.
- A twin's: its thing is another terrain's, but one just like it stands in its place.
- Kept: its thing is in another scene, or is another terrain's. The stored bed stays as it is.
- Gone: its thing is in no scene of the file.

Places are compared by landmarks: a few points of an object, in the world and in metres.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import bpy
import numpy as np
from bpy.types import Object

from .....core.numeric.arrays import Floats
from .....core.report import some_names
from .....core.shaping.sheets import Sheet
from .....core.shaping.tolerances import DRAPE_ERROR
from ....read.evaluation import evaluated
from ....read.meshes import ObjectFields
from ....read.metric import in_metres, metric_matrix, transformed
from ....write.modifier.nodes import POINTS
from ....write.modifier.records import (
    Entry,
    GradeRecord,
    Gradings,
    Neighbour,
    grade_record,
    is_graded,
    linked_things,
    name_when_graded,
)
from ....write.modifier.stack import helper_of
from .beds import Families, read_works

_AXES = np.vstack([np.zeros(3), np.eye(3)])
_FLOAT32_SLACK = 4e-7  # of a coordinate


@dataclass(eq=False)
class Holdings:
    """Entries are in the world, in metres."""

    tiles: list[Object]  # those that were given, and the others that were graded with them
    own: dict[Object, Entry] = field(default_factory=dict)
    kept: list[Entry] = field(default_factory=list)
    changes: dict[Object, str] = field(default_factory=dict)  # why a tile's grading is stale
    warnings: list[str] = field(default_factory=list)
    _kept_places: dict[str, list[Floats]] = field(default_factory=dict)  # by name

    def keep(self, entry: Entry) -> None:
        """Once, though several tiles have it."""
        places = self._kept_places.setdefault(entry.name, [])
        if entry.landmarks is not None and not any(
            _coincide(entry.landmarks, each) for each in places
        ):
            places.append(entry.landmarks)
            self.kept.append(entry)

    @property
    def things(self) -> set[Object]:
        """Also its own that are in other scenes."""
        return {*self.own, *(each.thing for each in self.kept if each.thing and not each.is_adrift)}

    @property
    def gradings(self) -> Gradings:
        return {thing: entry.grading for thing, entry in self.own.items()}


def read_holdings(terrain: list[Object]) -> Holdings:
    """It changes nothing."""
    holdings = Holdings(list(terrain))
    records: dict[Object, GradeRecord] = {}
    for tile in holdings.tiles:  # which grows
        if is_graded(tile):
            records[tile] = _record_in_the_world(tile)
            _add_neighbours(holdings, tile, records[tile])
    if not records:
        return holdings
    census = _Census(holdings.tiles)
    with evaluated([*records, *(census.linked & census.here)]):
        for tile, record in records.items():
            census.sort_out(holdings, tile, record)
    revisions: dict[str, int | None] = {tile.name: None for tile in holdings.tiles}
    revisions |= {record.name: record.revision for record in records.values()}
    for tile, record in records.items():
        if name := _parted_neighbour(record, revisions):
            holdings.changes.setdefault(
                tile, f'it was graded as one with "{name}", which is not now'
            )
    return holdings


def thing_landmarks(obj: Object) -> Floats:
    """(6, 3): its origin, its axes and two corners of its bounds. Call these inside `evaluated`."""
    return transformed(metric_matrix(obj.matrix_world), np.vstack([_AXES, _own_bounds(obj)]))


def tile_landmarks(tile: Object) -> Floats:
    """Without its heights, which grading changes."""
    flat = _own_bounds(tile) * (1, 1, 0)
    return transformed(metric_matrix(tile.matrix_world), np.vstack([_AXES, flat]))


def world_bounds(obj: Object) -> Floats:
    """(2, 2): the least and the greatest x and y."""
    corners = np.array(list(product(*_own_bounds(obj).T)))
    flat = transformed(metric_matrix(obj.matrix_world), corners)[:, :2]
    return np.array([flat.min(0), flat.max(0)])


def overlap(first: Floats, second: Floats) -> bool:
    """Of two bounds (2, 2)."""
    return bool((first[0] <= second[1]).all() and (second[0] <= first[1]).all())


def is_over(thing: Object, tiles: list[Object]) -> bool:
    bounds = world_bounds(thing)
    return any(overlap(bounds, world_bounds(tile)) for tile in tiles)


def placed_entry(entry: Entry, matrix: Floats) -> Entry:
    """In another space, by a matrix (4, 4)."""
    if entry.work is None or entry.landmarks is None:
        return entry
    sheet = entry.work.underside
    # A mirror in the ground's plane turns the triangles over.
    triangles = sheet.triangles[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
    work = entry.work._replace(underside=Sheet(transformed(matrix, sheet.vertices), triangles))
    return entry._replace(landmarks=transformed(matrix, entry.landmarks), work=work)


def _own_bounds(obj: Object) -> Floats:
    box = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box
    return np.array([box[0][:], box[6][:]])


def _coincide(first: Floats | None, second: Floats) -> bool:
    slack = DRAPE_ERROR + _FLOAT32_SLACK * abs(second).max()
    return first is not None and bool(abs(first - second).max() <= slack)


def _record_in_the_world(tile: Object) -> GradeRecord:
    record = grade_record(tile)
    if record.matrix is None:
        record = _migrated(tile, record)
    with evaluated([tile]):
        matrix = metric_matrix(tile.matrix_world)
    return record._replace(
        entries=[placed_entry(each, matrix) for each in record.entries],
        neighbours=[
            each._replace(landmarks=transformed(matrix, each.landmarks))
            for each in record.neighbours
        ],
    )


def _migrated(tile: Object, record: GradeRecord) -> GradeRecord:
    """The first release stored no places, so they are taken from the original tile's things."""
    things = [entry.thing for entry in record.entries if entry.thing]
    helper = helper_of(tile, POINTS)
    graded = [obj for obj in bpy.data.objects if obj == tile or (obj.users and is_graded(obj))]
    copies = [obj for obj in graded if helper_of(obj, POINTS) == helper]
    together = [obj for obj in graded if obj not in copies and linked_things([obj]) == set(things)]
    families = Families(things)
    with evaluated([*copies, *together, *families.everything]):

        def unlikeliness(copy: Object) -> tuple[bool, int]:
            return copy.name != record.name, -sum(is_over(thing, [copy]) for thing in things)

        matrix = metric_matrix(min(copies, key=unlikeliness).matrix_world)
        to_own = np.linalg.pinv(matrix)
        gradings = {entry.thing: entry.grading for entry in record.entries if entry.thing}
        works = read_works(gradings, families.shapes())
        entries = []
        for entry in record.entries:
            if entry.thing and not isinstance(work := works[entry.thing], str):
                entry = entry._replace(work=work, landmarks=thing_landmarks(entry.thing))
            entries.append(placed_entry(entry, to_own))
        neighbours = [
            Neighbour(obj.name, transformed(to_own, tile_landmarks(obj)), False) for obj in together
        ]
    return record._replace(matrix=matrix, entries=entries, neighbours=neighbours)


def _add_neighbours(holdings: Holdings, tile: Object, record: GradeRecord) -> None:
    """The tiles that it was graded with and that are still beside it, so that no seam opens."""
    if not record.neighbours:
        return
    meshes = [obj for obj in holdings.tiles if obj.type == "MESH"]
    with evaluated(meshes):
        places = np.array([tile_landmarks(obj) for obj in meshes])
    missing = [
        each
        for each in record.neighbours
        if not _coincide(places[abs(places - each.landmarks).max((1, 2)).argmin()], each.landmarks)
    ]
    for neighbour in missing:
        namesakes = [
            obj
            for obj in bpy.context.scene.objects
            if obj.name == neighbour.name
            or (is_graded(obj) and name_when_graded(obj) == neighbour.name)
        ]
        with evaluated(namesakes):
            found = [
                obj for obj in namesakes if _coincide(tile_landmarks(obj), neighbour.landmarks)
            ]
        if found:
            # A copy goes with a copy, and a hidden backup with another.
            is_copy = tile.name != record.name
            found.sort(key=lambda obj: (obj.name != neighbour.name) != is_copy)
            found.sort(key=lambda obj: obj.visible_get() != tile.visible_get())
            holdings.tiles.append(found[0])
        elif any(obj in holdings.tiles for obj in namesakes):
            holdings.changes.setdefault(tile, f'it has moved against "{neighbour.name}"')


def _parted_neighbour(record: GradeRecord, revisions: dict[str, int | None]) -> str:
    """The name of a neighbour that has since been restored, or graded without it."""
    for each in record.neighbours:
        if each.is_graded and revisions.get(each.name, record.revision) != record.revision:
            return each.name
    return ""


class _Census:
    """Who is where in the file. What takes a scan is worked out only if it is asked for."""

    def __init__(self, tiles: list[Object]) -> None:
        self._tiles = tiles
        self.linked = linked_things(tiles)
        self.here = set(bpy.context.scene.objects)

    def sort_out(self, holdings: Holdings, tile: Object, record: GradeRecord) -> None:
        strangers = []
        for entry in record.entries:
            thing = entry.thing
            if thing in self.here and _coincide(entry.landmarks, thing_landmarks(thing)):
                holdings.own.setdefault(thing, entry)
            elif thing in self.here and not self._is_anothers(thing, tile, record):
                holdings.own.setdefault(thing, entry)
                holdings.changes.setdefault(tile, f'"{thing.name}" has moved or changed')
            elif thing not in self.here and self._share_a_scene(thing, tile):
                holdings.keep(entry)
            elif self._is_gone(entry) and tile.name == record.name:
                holdings.changes.setdefault(tile, "something that it was graded to is gone")
            elif twin := self._twin_of(entry):
                holdings.own.setdefault(twin, entry._replace(thing=twin, is_adrift=False))
            elif self._is_gone(entry):
                holdings.changes.setdefault(tile, "something that it was graded to is gone")
            else:
                holdings.keep(entry._replace(is_adrift=entry.is_adrift or thing in self.here))
                strangers.append(entry.name)
        if strangers:
            holdings.warnings.append(
                f'"{tile.name}" keeps its grading for {some_names(strangers)}, but has no such '
                "thing of its own; put a copy in its place, or restore the terrain and grade again."
            )

    def _is_gone(self, entry: Entry) -> bool:
        return not (entry.is_adrift or any(entry.thing in each for each in self._scenes))

    def _share_a_scene(self, thing: Object | None, tile: Object) -> bool:
        return any(thing in objects and tile in objects for objects in self._scenes)

    def _is_anothers(self, thing: Object, tile: Object, record: GradeRecord) -> bool:
        """For a thing that is not where it was on the tile. Either may have moved."""
        tile_has_moved = not _coincide(record.matrix, metric_matrix(tile.matrix_world))
        has_rival = thing in self._claimed_by_others
        if tile_has_moved and has_rival and tile.name != record.name:
            return True
        return (tile_has_moved or has_rival) and not is_over(thing, self._tiles)

    def _twin_of(self, entry: Entry) -> Object | None:
        if entry.landmarks is None:
            return None
        objects, origins = self._candidates
        near = np.flatnonzero(abs(origins - entry.landmarks[0]).max(1) < 10 * DRAPE_ERROR)
        alike = (objects[row] for row in near)
        return next(
            (obj for obj in alike if _coincide(entry.landmarks, thing_landmarks(obj))), None
        )

    @cached_property
    def _scenes(self) -> list[set[Object]]:
        return [set(scene.objects) for scene in bpy.data.scenes]

    @cached_property
    def _claimed_by_others(self) -> set[Object]:
        return linked_things(set().union(*self._scenes).difference(self._tiles))

    @cached_property
    def _candidates(self) -> tuple[list[Object], Floats]:
        objects = sorted(self.here.difference(self.linked, self._tiles), key=lambda obj: obj.name)
        return objects, ObjectFields(objects).world_matrices()[:, :3, 3] * in_metres(1)
