"""Operators whose work may take a while: past a second they show progress, and Esc cancels."""

import time

import bpy
from bpy.types import Context, Event, UILayout

from ..core import TerrainSnapError
from ..core.steps import Steps, run_steps
from .base import TerrainOperator, redraw_viewports

_PATIENT_SECONDS = 1.0  # quicker work is over before Blender draws again
_TURN_SECONDS = 0.1  # of work, before Blender may draw and see Esc
_TIMER_SECONDS = 0.001  # so the next turn comes as soon as Blender has drawn
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER")


def _draw_progress(layout: UILayout, label: str, done: float) -> None:
    row = layout.row()
    row.ui_units_x = 14
    row.progress(factor=done, text=f"{label}, {done:.0%}")
    layout.label(text="Cancel", icon="EVENT_ESC")


class LongOperator(TerrainOperator):
    """A mix-in. Subclasses write `steps` in place of `run`; closing those must undo the work.

    A script and the redo panel get the whole result when the call returns.
    """

    # Follow Terrain waits for a blocking operator.
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}

    def run(self, context: Context) -> None:
        run_steps(self.steps(context))

    def invoke(self, context: Context, _event: Event) -> set[str]:
        return self.start(context)

    def start(self, context: Context) -> set[str]:
        """For a user's press. What is not done within a second goes on as a modal operator."""
        if bpy.app.background:
            return TerrainOperator.execute(self, context)
        self._steps: Steps[None] = self.steps(context)
        outcome = self._work(context, _PATIENT_SECONDS)
        if outcome == {"RUNNING_MODAL"}:
            manager = context.window_manager
            self._timer = manager.event_timer_add(_TIMER_SECONDS, window=context.window)
            manager.modal_handler_add(self)
        return outcome

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in {"ESC", "RIGHTMOUSE"} and event.value == "PRESS":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled; nothing was changed")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._work(context, _TURN_SECONDS)
        # Edits wait, as the steps rely on the scene that they have read.
        return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}

    def _work(self, context: Context, seconds: float) -> set[str]:
        deadline = time.monotonic() + seconds
        is_going_on = False
        try:
            for done in self._steps:
                if time.monotonic() >= deadline:
                    self._show(context, done)
                    is_going_on = True
                    return {"RUNNING_MODAL"}
        except TerrainSnapError as error:
            return self.refuse(error)
        finally:
            if not is_going_on:
                self.cancel(context)
        return {"FINISHED"}

    def _show(self, context: Context, done: float) -> None:
        label = self.bl_label
        context.workspace.status_text_set(
            lambda header, _context: _draw_progress(header.layout, label, done)
        )

    def cancel(self, context: Context) -> None:
        """Blender also calls this when a dialog is dismissed, and when a file is loaded."""
        if hasattr(self, "_steps"):
            self._steps.close()
            redraw_viewports(context)
        if hasattr(self, "_timer"):
            context.window_manager.event_timer_remove(self._timer)
            del self._timer
            if context.workspace:
                context.workspace.status_text_set(None)
