"""Blender's handlers and one timer, passed on to the code that waits for them."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ..core import TerrainSnapError
from ..operators.base import redraw_viewports
from ..operators.session import session_of
from ..scene.live.follow import Follower
from ..scene.live.watch import WATCH
from ..scene.read.terrain.surface import forget_terrains
from ..scene.workflows.seating.results import Result
from ..scene.write.modifier.data import put_helpers_away

_TICK_SECONDS = 0.1


def _show_following(outcome: Result | TerrainSnapError) -> None:
    session_of(bpy.context).note_following(bpy.context.scene, outcome)
    redraw_viewports(bpy.context)


_FOLLOWER = Follower(WATCH, _show_following)


def tick() -> None:
    _FOLLOWER.tick()
    if WATCH.serve_requests():
        redraw_viewports(bpy.context)


def timer() -> float:
    """Blender drops a timer that raises, which would leave the probe blind until a restart."""
    try:
        tick()
    except Exception:
        traceback.print_exc()
    return _TICK_SECONDS


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    WATCH.note_update(depsgraph)


@persistent
def _frame_changed(*_: object) -> None:
    WATCH.note_frame_change()


@persistent
def _undone(*_: object) -> None:
    WATCH.note_edit()
    _FOLLOWER.note_undo()
    session_of(bpy.context).findings.note_undo()


@persistent
def _forget(*_: object) -> None:
    WATCH.forget()
    _FOLLOWER.forget()
    forget_terrains()
    session_of(bpy.context).forget()


@persistent
def _appended(*_: object) -> None:
    put_helpers_away()


_HANDLERS: dict[str, object] = {
    "depsgraph_update_post": _updated,
    "frame_change_post": _frame_changed,
    "undo_post": _undone,
    "redo_post": _undone,
    "load_post": _forget,
}
if hasattr(bpy.app.handlers, "blend_import_post"):  # Blender 4.2 has none
    _HANDLERS["blend_import_post"] = _appended


@contextmanager
def listening() -> Iterator[None]:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)
    bpy.app.timers.register(timer, first_interval=_TICK_SECONDS, persistent=True)
    try:
        yield
    finally:
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
        for name, handler in _HANDLERS.items():
            if handler in getattr(bpy.app.handlers, name):
                getattr(bpy.app.handlers, name).remove(handler)
        _forget()
