"""Writing a grading to the terrain's tiles, each with the record of what bears on it."""

import zlib

import numpy as np
from bpy.types import Object

from .....core import TerrainSnapError
from .....core.numeric.arrays import Floats
from .....core.shaping.grade.solver import Graded
from .....core.shaping.sheets import Sheet
from .....core.shaping.tolerances import PIERCING
from ....read.evaluation import evaluated
from ....read.props.instances import read_instance_matrices
from ....read.terrain.ungraded import Tile
from ....write.modifier.data import stored_instances, stored_points
from ....write.modifier.nodes import CLEARED, INSTANCES, POINTS
from ....write.modifier.records import (
    Entry,
    GradeRecord,
    Neighbour,
    is_graded,
    linked_things,
    stored_record,
)
from ....write.modifier.stack import (
    ModifierEdits,
    helper_of,
    why_no_modifier,
    without_moved_instances,
)
from ....write.modifier.staleness import has_stale_points
from ..drape import NOT_REPEATABLE
from .ownership import overlap, placed_entry, tile_landmarks, world_bounds

_NOTHING = Sheet(np.empty((0, 3)), np.empty((0, 3), np.intp))


def write_tiles(
    tiles: list[Tile], entries: list[Entry], result: Graded | None, edits: ModifierEdits
) -> bool:
    """`entries` are in the world, one for each bed of `result`. Says whether anything changed."""
    with evaluated([tile.obj for tile in tiles]):
        shares = {tile.obj: _entries_on(tile, entries, result) for tile in tiles}
        neighbours = {
            obj: Neighbour(obj.name, tile_landmarks(obj), own is not None)
            for obj, own in shares.items()
        }
        revision = _revision([entry for own in shares.values() for entry in own or ()])
        written = []
        for tile in tiles:
            own = shares[tile.obj]
            record = None
            if own is not None:
                to_own = np.linalg.inv(tile.mesh.matrix)
                others = [
                    each._replace(landmarks=tile.to_own_space(each.landmarks))
                    for obj, each in neighbours.items()
                    if obj != tile.obj
                ]
                placed = [placed_entry(entry, to_own) for entry in own]
                record = GradeRecord(tile.obj.name, tile.mesh.matrix, revision, placed, others)
            if _write(tile, record, _cover(own or []), result, edits):
                written.append(tile.obj)
    with evaluated(written):
        for obj in filter(has_stale_points, written):
            raise TerrainSnapError(f'Cannot grade "{obj.name}": {NOT_REPEATABLE}.')
    return bool(written)


def _entries_on(tile: Tile, entries: list[Entry], result: Graded | None) -> list[Entry] | None:
    """None if the tile is not graded. A thing that has left the terrain is still remembered."""
    if result is None:
        return None
    known = linked_things([tile.obj])
    away = [
        entry
        for entry, has_ground in zip(entries, result.has_ground, strict=True)
        if not has_ground and entry.thing in known
    ]
    if not result.is_touched[tile.rows].any():
        return away or None
    bounds = world_bounds(tile.obj)
    near = [entry for entry, box in zip(entries, result.boxes, strict=True) if overlap(box, bounds)]
    return near + away


def _revision(entries: list[Entry]) -> int:
    """A number that changes with any of the beds. It fits an integer property."""
    revision = 0
    for work in (entry.work for entry in entries if entry.work):
        facts = work.underside.vertices.round(4).tobytes() + repr(work[2:]).encode()
        revision = zlib.crc32(facts, revision)
    return revision >> 1


def _cover(entries: list[Entry]) -> Sheet:
    covers = [each.work.cover for each in entries if each.work and each.grading.clear]
    return Sheet.joined(covers) if covers else _NOTHING


def _write(
    tile: Tile,
    record: GradeRecord | None,
    cover: Sheet,
    result: Graded | None,
    edits: ModifierEdits,
) -> bool:
    obj = tile.obj
    if not (record or is_graded(obj)):
        return False
    rise = result.rise[tile.rows] if result else np.zeros(len(tile.mesh.vertices))
    offsets = np.outer(rise.astype(np.float32), tile.upward.astype(np.float32))
    if reason := why_no_modifier(obj):
        if _shows_already(tile, offsets):
            return False
        raise TerrainSnapError(f'Cannot grade "{obj.name}": {reason}.')
    was_cleared = bool(helper_of(obj, CLEARED))
    if record and result:
        shares = result.share[tile.rows]
        notes, links = stored_record(record)
        is_changed = edits.grade_points(obj, tile.mesh.vertices, offsets, shares, notes, links)
    else:
        is_changed = edits.clear_points(obj)
    up = tile.upward
    is_changed |= edits.keep_clear(obj, tile.to_own_space(cover.vertices), cover.triangles, up)
    if is_changed and (was_cleared or len(cover.triangles)):
        _keep_seats(obj, edits)
    return is_changed


def _shows_already(tile: Tile, offsets: Floats) -> bool:
    """A linked terrain that was graded in its own file needs no write."""
    helper = helper_of(tile.obj, POINTS)
    if not helper or has_stale_points(tile.obj):
        return False
    before, after = stored_points(helper)
    return bool(abs(after - before - offsets).max() <= PIERCING * np.linalg.norm(tile.upward))


def _keep_seats(obj: Object, edits: ModifierEdits) -> None:
    """Clearing numbers the instances anew. Those that are still as they were keep their seats."""
    helper = helper_of(obj, INSTANCES)
    if not helper:
        return
    before, after = stored_instances(helper)
    with without_moved_instances(obj):
        incoming = read_instance_matrices(obj)
    both = np.concatenate([before, incoming]).reshape(-1, 16)
    number = np.unique(both, axis=0, return_inverse=True)[1].ravel()
    seats = np.empty((len(both), 4, 4))
    seats[number[len(before) :]] = incoming
    seats[number[: len(before)]] = after
    edits.move_instances(obj, incoming, seats[number[len(before) :]])
