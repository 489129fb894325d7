"""Follow Terrain: when a terrain edit ends, the props over it are held as they were before.

It adds no undo step, since one pushed from a timer would split a stroke from its result and wipe
the redo history. The props' places follow from the terrain, so they are worked out again instead.
"""

from collections import ChainMap, deque
from collections.abc import Callable
from functools import partial

import bpy
from bpy.types import Object, Scene

from ...core import TerrainSnapError
from ...core.seating.settings import RULE_OPTIONS
from ...core.steps import run_steps
from ..read.objects import as_terrain
from ..read.props.hierarchy import terrain_and_its_parents
from ..read.props.prop_set import Task
from ..read.props.surroundings import Neighbourhood
from ..read.terrain.scatter import has_nodes, has_particles, scatter_count
from ..read.terrain.surface import Terrain
from ..settings.panel import chosen_terrain, metres_per_unit, viewport_settings
from ..settings.rules import Holder, Rulebook
from ..workflows.level import snap_level
from ..workflows.seating.following import (
    Pins,
    changed_ground,
    follow_ground,
    has_seated_instances,
    place_of,
)
from ..workflows.seating.results import Result
from ..workflows.shaping.marks import shaped_objects
from .watch import Watch, user_is_busy

_QUIET_TICKS = 2  # a slider being dragged is no modal operator, so only a pause tells its end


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
        # For each recent move, the pins of the places that it took props from and to.
        self._moves: deque[Pins] = deque()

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
        before = self._followed or watched.snapshot
        self._followed = watched.snapshot
        # The moves were recorded with whichever step came next, and are undone with it.
        known = dict(ChainMap(*reversed(self._moves))) if undone else {}
        task, bystanders = _task(scene, as_terrain(terrain), before, watched.snapshot, known)
        if task.objects:
            self._seat(task, before, bystanders, known)
            # A run may have changed the terrain itself, which is no edit to follow.
            self._followed = self._watch.refresh(terrain).snapshot

    def _seat(self, task: Task, before: Terrain, bystanders: set[Object], known: Pins) -> None:
        learnt: Pins = {}
        seat = partial(
            follow_ground, before=before, bystanders=bystanders, known=known, learnt=learnt
        )
        try:
            with self._watch.own_changes():
                self._show(run_steps(snap_level(task, seat=seat)))
        except TerrainSnapError as error:
            self._show(error)
        if learnt:
            self._moves.append(learnt)
        while len(self._moves) > bpy.context.preferences.edit.undo_steps:
            self._moves.popleft()


def _task(
    scene: Scene, tiles: list[Object], before: Terrain, after: Terrain, known: Pins
) -> tuple[Task, set[Object]]:
    """Also the bystanders: without Auto, the things near by that have no rule."""
    things = Neighbourhood(tiles, 1 / metres_per_unit(scene))
    boxes = changed_ground(before, after)
    undone = {obj for obj in scene.objects if place_of(obj) in known} if known else set()
    ruled = followers(scene, tiles)
    is_auto = scene.terrain_snap.auto
    if is_auto:
        # A road, a scatter or a marker has no box that tells whether the edit is under it.
        props = [obj for obj in ruled if obj.modifiers or obj.type != "MESH" or obj in undone]
        props += shaped_objects(tiles) if ruled else []
    elif len(boxes):
        props = ruled
    else:
        props = [obj for obj in ruled if obj in undone or has_seated_instances(obj)]
    changing = things.over(boxes) if is_auto else things.over(things.boxes_of(props))
    near = things.with_neighbours(changing | things.beside(things.boxes_of(undone)))
    others = [obj for obj in things.roots(near) if not _is_scatter(obj)]
    bystanders = set() if is_auto else set(others).difference(props)
    objects = list(dict.fromkeys([*props, *others])) if props or is_auto else []
    settings = viewport_settings(scene, RULE_OPTIONS)
    return Task(objects, tiles, settings, scenery=things.things(near)), bystanders


def _is_scatter(obj: Object) -> bool:
    """Its modifier places its instances anew, so it is no one prop to be moved."""
    return bool(obj.modifiers and (has_particles(obj) or (has_nodes(obj) and scatter_count(obj))))
