"""Terrain snapshots for code that runs too often to compare content: drawing and hovering.

Handlers only set flags, so they cost a sculpt stroke nothing. The reading is done from a timer,
because a hidden terrain must be revealed to be read, and Blender forbids that while drawing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
from bpy.types import Depsgraph

from ...core import TerrainSnapError
from ..read.evaluation import update
from ..read.objects import as_terrain
from ..read.terrain.surface import Terrain, read_terrain
from ..settings.rules import Holder
from .probe import ProbedPaint, read_probed_paint

_BRUSH_MODES = {"SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT"}
_MOST_WATCHED = 3  # one for each window that may show a scene of its own


@dataclass
class Watched:
    """What is known of one terrain. It holds no Blender data, so it outlives an undo."""

    snapshot: Terrain | None = None
    problem: str = ""  # why there is no snapshot
    stale: bool = True
    wanted: bool = False  # something on screen waits for a fresh snapshot
    edits: int = 0  # goes up whenever the user may have changed it
    members: set[int] = field(default_factory=set)
    paint: ProbedPaint | None = None  # of the snapshot, if the probe asked for it
    wanted_attribute: str | None = None  # not None while the probe waits for paint


def user_is_busy() -> bool:
    """In a stroke, a drag, playback or a render. Other add-ons' permanent modals do not count."""
    manager = bpy.context.window_manager
    is_rendering = bpy.app.is_job_running("RENDER")  # type: ignore[func-returns-value]
    return is_rendering or any(
        window.screen.is_animation_playing
        or any(running.bl_options & {"BLOCKING", "MACRO"} for running in window.modal_operators)
        for window in manager.windows
    )


class Watch:
    """Terrains are an object or a collection, and are told apart by `session_uid`."""

    def __init__(self) -> None:
        self._watched: dict[int, Watched] = {}
        self._reading = self._writing = False
        self.paint_names: list[str] = []  # on the terrain that was probed last

    def peek(self, terrain: Holder) -> Watched:
        """The last that was known, at no cost."""
        watched = self._watched.pop(terrain.session_uid, None) or Watched()
        self._watched[terrain.session_uid] = watched
        if len(self._watched) > _MOST_WATCHED:
            del self._watched[next(iter(self._watched))]
        return watched

    def request(self, terrain: Holder) -> Watched:
        """As `peek`; if that is stale, `serve_requests` will read it again."""
        watched = self.peek(terrain)
        watched.wanted = watched.stale
        return watched

    def want_paint(self, terrain: Holder, attribute: str) -> None:
        """Has the next read bring the probe's paint, with this attribute, if that is not there."""
        watched = self.peek(terrain)
        if watched.stale or not (
            watched.problem or (watched.paint and watched.paint.attribute == attribute)
        ):
            watched.wanted_attribute = attribute
            watched.stale = True

    def refresh(self, terrain: Holder) -> Watched:
        """Up to date, read now if need be. Not for use while drawing."""
        update()  # a script's changes reach the handlers only now
        watched = self.peek(terrain)
        if watched.stale:
            self._read(terrain, watched)
        return watched

    def serve_requests(self) -> bool:
        """Whether anything was read."""
        wanted = {key for key, watched in self._watched.items() if watched.wanted}
        if not wanted or user_is_busy():
            return False
        for key in wanted:
            self._watched[key].wanted = False
        for block in (*bpy.data.collections, *bpy.data.objects):
            if block.session_uid in wanted:
                self.refresh(block)
        return True

    def _read(self, terrain: Holder, watched: Watched) -> None:
        objects = as_terrain(terrain)
        watched.members = {obj.session_uid for obj in objects}
        watched.snapshot = None
        watched.problem = ""
        watched.stale = watched.wanted = False
        attribute = watched.wanted_attribute
        watched.paint = None
        watched.wanted_attribute = None
        self._reading = True
        try:
            watched.snapshot = read_terrain(objects)
            if attribute is not None:
                watched.paint = read_probed_paint(objects, watched.snapshot, attribute)
                self.paint_names = watched.paint.names
        except TerrainSnapError as error:
            watched.problem = str(error)
        finally:
            update()  # so that hiding the terrain again does not come back as an edit
            self._reading = False

    @contextmanager
    def own_changes(self) -> Iterator[None]:
        """Changes in the block are not edits, even where the terrain is shaped by the props."""
        self._writing = True
        try:
            yield
        finally:
            update()
            self._writing = False

    def note_update(self, depsgraph: Depsgraph) -> None:
        if self._reading or not self._watched:
            return
        reshaped = set()
        regrouped = False
        for change in depsgraph.updates:
            block = change.id.original
            if isinstance(block, bpy.types.Collection):
                regrouped = True
            elif isinstance(block, bpy.types.Object) and (
                # A brush stroke is announced as a change of shading.
                change.is_updated_geometry
                or change.is_updated_transform
                or block.mode in _BRUSH_MODES
            ):
                reshaped.add(block.session_uid)
        for key, watched in self._watched.items():
            is_collection = key not in watched.members
            if (regrouped and is_collection) or not reshaped.isdisjoint(watched.members):
                watched.stale = True
                watched.edits += not self._writing

    def note_edit(self) -> None:
        """Any terrain may have changed, as in an undo."""
        for watched in self._watched.values():
            watched.stale = True
            watched.edits += 1

    def note_frame_change(self) -> None:
        for watched in list(self._watched.values()):  # a render calls this from its own thread
            watched.stale = True

    def forget(self) -> None:
        self._watched.clear()


WATCH = Watch()
