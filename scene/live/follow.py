"""Follow Terrain: when a terrain edit ends, the props over it are held as they were before."""

from collections.abc import Callable
from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core import TerrainSnapError
from ...core.numeric.arrays import Floats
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
    changed_ground,
    follow_ground,
    has_seated_instances,
)
from ..workflows.seating.results import Result
from ..workflows.shaping.marks import shaped_objects
from .journal import Journal, Places, channels_of, signature_of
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
        self._journal = Journal()
        self._signature = 0  # of the terrain that was followed
        self._places: Places | None = None  # before the edit that is going on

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
        if terrain and self._edits_seen == self._edits_followed:
            self._places = Places()

    def _start(self, terrain: Holder) -> None:
        self.forget()
        watched = self._watch.refresh(terrain)
        self._terrain_id = terrain.session_uid
        self._take(watched.snapshot)
        self._edits_seen = self._edits_followed = watched.edits

    def _take(self, terrain: Terrain | None) -> None:
        if terrain is not self._followed:
            self._followed = terrain
            self._signature = signature_of(terrain) if terrain else 0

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
        before, signature = self._followed or watched.snapshot, self._signature
        self._take(watched.snapshot)
        with self._watch.own_changes():
            is_rewound = undone and self._journal.rewind(self._signature)
        boxes = np.empty((0, 2, 3)) if is_rewound else changed_ground(before, watched.snapshot)
        moved = self._places.moved_since() if self._places else set()
        task, bystanders = _task(scene, as_terrain(terrain), boxes, moved)
        start = {obj: channels_of(obj) for obj in task.objects}
        if task.objects:
            self._seat(task, before, bystanders)
            # A run may have changed the terrain itself, which is no edit to follow.
            self._take(self._watch.refresh(terrain).snapshot)
        if has_changed and not is_rewound:
            self._journal.record(signature, self._signature, start)

    def _seat(self, task: Task, before: Terrain, bystanders: set[Object]) -> None:
        seat = partial(follow_ground, before=before, bystanders=bystanders)
        try:
            with self._watch.own_changes():
                self._show(run_steps(snap_level(task, seat=seat)))
        except TerrainSnapError as error:
            self._show(error)


def _task(
    scene: Scene, tiles: list[Object], changed: Floats, moved: set[int]
) -> tuple[Task, set[Object]]:
    """For the `changed` boxes of ground, with the bystanders among its props.

    Those have no rule, and have been `moved` with the terrain already; or Auto is off.
    """
    is_auto = scene.terrain_snap.auto
    ruled = followers(scene, tiles)
    props = ruled
    if is_auto or not len(changed):
        # A road, a scatter or a marker has no box that tells whether the edit is under it.
        props = [obj for obj in ruled if obj.modifiers or obj.type != "MESH"]
        props += shaped_objects(tiles) if ruled else []
    things = Neighbourhood(tiles, 1 / metres_per_unit(scene))
    near = things.over(changed if is_auto else things.boxes_of(props))
    near = things.with_neighbours(near)
    others = [obj for obj in things.roots(near) if not _is_scatter(obj)]
    bystanders = {obj for obj in others if not is_auto or obj.session_uid in moved}
    objects = list(dict.fromkeys([*props, *others]))
    settings = viewport_settings(scene, RULE_OPTIONS)
    return Task(objects, tiles, settings, scenery=things.things(near)), bystanders.difference(ruled)


def _is_scatter(obj: Object) -> bool:
    """Its modifier places its instances anew, so it is no one prop to be moved."""
    return bool(obj.modifiers and (has_particles(obj) or (has_nodes(obj) and scatter_count(obj))))
