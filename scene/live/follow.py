"""Follow Terrain: the props that have a rule are seated again when a terrain edit ends.

It adds no undo step, since one pushed from a timer would split a stroke from its result and wipe
the redo history. The props' places follow from the terrain, so they are worked out again instead.
"""

from collections import deque
from typing import Any

import bpy

from ...core.seating.settings import RULE_OPTIONS, Settings
from ..read.objects import as_objects
from ..read.props import read_level
from ..read.terrain import Terrain
from ..settings.panel import chosen_terrain
from ..settings.properties import option_values
from ..settings.rules import ruled_objects
from ..workflows.snap import snap_level
from .watch import Watch, user_is_busy

_QUIET_TICKS = 2  # a slider being dragged is no modal operator, so only a pause tells its end


def _place(obj: Any) -> int:
    return hash((obj.session_uid, obj.location[:]))


class Follower:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self.forget()

    def forget(self) -> None:
        self._terrain_id: int | None = None
        self._followed: Terrain | None = None
        self._edits_seen = self._edits_followed = self._quiet_ticks = 0
        self._undone = False
        # For each recent move, the places that it took props from.
        self._left_places: deque[set[int]] = deque()

    def note_undo(self) -> None:
        self._undone = True

    def tick(self) -> None:
        """Call it regularly; it does next to nothing until an edit has ended."""
        scene: Any = bpy.context.scene
        # An undo that turns Follow Terrain off may take an edit back too, and leave the props.
        following = scene.terrain_snap.follow or (self._undone and self._followed)
        terrain = chosen_terrain(scene) if following else None
        if terrain is None:
            self.forget()
        elif terrain.session_uid != self._terrain_id:
            self._start(terrain)
        elif self._edit_has_ended(self._watch.peek(terrain).edits):
            self._catch_up(scene, terrain)

    def _start(self, terrain: Any) -> None:
        self.forget()
        watched = self._watch.refresh(terrain)
        self._terrain_id, self._followed = terrain.session_uid, watched.snapshot
        self._edits_seen = self._edits_followed = watched.edits

    def _edit_has_ended(self, edits: int) -> bool:
        self._quiet_ticks = self._quiet_ticks + 1 if edits == self._edits_seen else 0
        self._edits_seen = edits
        pending = edits != self._edits_followed
        return pending and self._quiet_ticks >= _QUIET_TICKS and not user_is_busy()

    def _catch_up(self, scene: Any, terrain: Any) -> None:
        watched = self._watch.refresh(terrain)
        undone, self._undone, self._edits_followed = self._undone, False, watched.edits
        if watched.snapshot is None:
            return  # the panel says why
        if watched.snapshot is not self._followed:
            props = ruled_objects()
        elif undone:
            # The moves were recorded with whichever step came next, and are undone with it.
            left = set().union(*self._left_places)
            props = [obj for obj in ruled_objects() if _place(obj) in left]
        else:
            return
        self._followed = watched.snapshot
        if props:
            self._seat(props, scene.terrain_snap, terrain, watched.snapshot)

    def _seat(self, props: list[Any], settings: Any, terrain: Any, snapshot: Terrain) -> None:
        before = set(map(_place, props))
        default = Settings.checked(option_values(settings, RULE_OPTIONS))
        tiles = as_objects(terrain, "terrain")
        with (
            self._watch.own_changes(),
            read_level(props, tiles, default) as level,
        ):
            snap_level(level, snapshot.geometry, shift_keyframes=False, dry_run=False)
        if left := before.difference(map(_place, props)):
            self._left_places.append(left)
        preferences: Any = bpy.context.preferences
        while len(self._left_places) > preferences.edit.undo_steps:
            self._left_places.popleft()
