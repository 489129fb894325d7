"""Follow Terrain: the props that have a rule are seated again when a terrain edit ends.

It adds no undo step, since one pushed from a timer would split a stroke from its result and wipe
the redo history. The props' places follow from the terrain, so they are worked out again instead.
"""

from collections import deque
from collections.abc import Callable

import bpy
from bpy.types import Object, Scene

from ...core import TerrainSnapError
from ...core.seating.settings import RULE_OPTIONS
from ...core.steps import run_steps
from ..read.objects import as_terrain
from ..read.props.hierarchy import terrain_and_its_parents
from ..read.props.prop_set import Task
from ..read.terrain.surface import Terrain
from ..settings.panel import chosen_terrain, panel_settings
from ..settings.rules import Holder, Rulebook
from ..workflows.level import snap_level
from ..workflows.seating.dressing import has_seated_instances, snap_with_dressing
from ..workflows.seating.results import Result
from ..workflows.shaping.marks import shaped_objects
from .watch import Watch, user_is_busy

_QUIET_TICKS = 2  # a slider being dragged is no modal operator, so only a pause tells its end


def _place(obj: Object) -> int:
    return hash((obj.session_uid, obj.location[:]))


def followers(scene: Scene, tiles: list[Object]) -> list[Object]:
    """The objects that have a rule, a shaping or seated instances. Of the terrain, its scatter."""
    rulebook = Rulebook()
    ground = terrain_and_its_parents(tiles)
    shaped = set(shaped_objects(tiles))

    def follows(obj: Object) -> bool:
        if obj in ground:
            return rulebook.readable_settings_for(obj).grouping == "instances"
        return obj in shaped or rulebook.says_how_to_seat(obj)

    return [obj for obj in scene.objects if follows(obj) or has_seated_instances(obj)]


class Follower:
    def __init__(self, watch: Watch, show: Callable[[Result | TerrainSnapError], None]) -> None:
        """`show` is told how each run went."""
        self._watch = watch
        self._show = show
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
        scene = bpy.context.scene
        # An undo that turns Follow Terrain off may take an edit back too, and leave the props.
        following = scene.terrain_snap.follow or (self._undone and self._followed)
        terrain = chosen_terrain(scene) if following else None
        if terrain is None:
            self.forget()
        elif terrain.session_uid != self._terrain_id:
            self._start(terrain)
        elif self._edit_has_ended(self._watch.peek(terrain).edits):
            self._catch_up(scene, terrain)

    def _start(self, terrain: Holder) -> None:
        self.forget()
        watched = self._watch.refresh(terrain)
        self._terrain_id = terrain.session_uid
        self._followed = watched.snapshot
        self._edits_seen = self._edits_followed = watched.edits

    def _edit_has_ended(self, edits: int) -> bool:
        self._quiet_ticks = self._quiet_ticks + 1 if edits == self._edits_seen else 0
        self._edits_seen = edits
        pending = edits != self._edits_followed
        return pending and self._quiet_ticks >= _QUIET_TICKS and not user_is_busy()

    def _catch_up(self, scene: Scene, terrain: Holder) -> None:
        watched = self._watch.refresh(terrain)
        undone = self._undone
        self._undone = False
        self._edits_followed = watched.edits
        if watched.snapshot is None:
            return  # the panel says why
        has_changed = not self._followed or watched.snapshot.geometry is not self._followed.geometry
        if not (has_changed or undone):
            return
        self._followed = watched.snapshot
        tiles = as_terrain(terrain)
        props = followers(scene, tiles)
        if not has_changed:
            # The moves were recorded with whichever step came next, and are undone with it.
            left = set().union(*self._left_places)
            props = [obj for obj in props if _place(obj) in left or has_seated_instances(obj)]
        if props:
            self._seat(Task(props, tiles, panel_settings(scene, RULE_OPTIONS)))
            # A run may have changed the terrain itself, which is no edit to follow.
            self._followed = self._watch.refresh(terrain).snapshot

    def _seat(self, task: Task) -> None:
        before = set(map(_place, task.objects))
        try:
            with self._watch.own_changes():
                self._show(run_steps(snap_level(task, seat=snap_with_dressing)))
        except TerrainSnapError as error:
            self._show(error)
        if left := before.difference(map(_place, task.objects)):
            self._left_places.append(left)
        while len(self._left_places) > bpy.context.preferences.edit.undo_steps:
            self._left_places.popleft()
