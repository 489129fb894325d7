"""A modal move in which the props stay seated."""

import math
from typing import Any

import bpy

from .. import api
from ..core import TerrainSnapError
from ..core.seating.settings import Use, options_for
from ..core.surfaces.surface import geometry_of
from ..scene.read.objects import as_objects
from ..scene.settings.panel import require_terrain
from ..scene.settings.properties import with_options
from ..scene.workflows.slide import Slide
from .base import TerrainOperator, selected_props
from .option_layout import draw_extra_options, draw_rule_options, split_column
from .session import session_of
from .viewport import ray_through, region_at, view_regions

_OPTIONS = options_for(Use.SLIDE)
_TURN_STEP, _FINE_TURN_STEP = math.radians(15), math.radians(1)
_TURN_KEYS = {"WHEELUPMOUSE": 1, "PAGE_UP": 1, "WHEELDOWNMOUSE": -1, "PAGE_DOWN": -1}
_CONFIRM_KEYS = {"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"}
_CANCEL_KEYS = {"RIGHTMOUSE", "ESC"}
_NAVIGATION = ("MIDDLEMOUSE", "TRACKPAD", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF_MOTION", "NUMPAD")


def _draw_keys(header: Any, _context: Any) -> None:
    for icon, text in (
        ("MOUSE_LMB", "Confirm"),
        ("MOUSE_RMB", "Cancel (or Esc)"),
        ("MOUSE_MMB", "Wheel: Turn 15°"),
        ("EVENT_SHIFT", "Wheel: Turn 1°"),
    ):
        header.layout.label(text=text, icon=icon)


@with_options(_OPTIONS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_slide(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.slide"
    bl_label = "Slide on Terrain"
    bl_description = "Move the selected props over the terrain with the cursor, seated as they go"
    bl_options: Any = {"REGISTER", "UNDO", "BLOCKING"}

    location: bpy.props.FloatVectorProperty(
        name="Location",
        description="Where the middle of the props goes; Z chooses among layers of ground",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )
    angle: bpy.props.FloatProperty(
        name="Turn",
        description="How far to turn the props about their middle",
        subtype="ANGLE",
        options={"SKIP_SAVE"},
    )

    def _begin(self, context: Any) -> None:
        options = self.settled_options(context, _OPTIONS)
        tiles = as_objects(require_terrain(context.scene), "terrain")
        self._props, self._surface = selected_props(context), api.surface(tiles)
        self._slide = Slide(
            self._props,
            tiles,
            geometry_of(self._surface),
            options,
        )
        if not self.properties.is_property_set("location"):
            self.location = self._slide.centre.tolist()

    def _move(self) -> None:
        try:
            self._slide.move_to(self.location, self.angle)
        except BaseException:
            self._slide.restore()
            raise

    def _finish(self, context: Any) -> None:
        report = self._slide.finish()
        session_of(context).findings.revise(report, self._props)
        self.announce(report)

    def run(self, context: Any) -> None:
        self._begin(context)
        self._move()
        self._finish(context)

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        try:
            if not view_regions(context.area):
                raise TerrainSnapError("Slide follows the cursor; start it in a 3D viewport.")
            self._begin(context)
            self._move()
        except TerrainSnapError as error:
            return self.refuse(error)
        context.workspace.status_text_set(_draw_keys)
        context.window.cursor_modal_set("SCROLL_XY")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        outcome = {"CANCELLED"}
        try:
            outcome = self._respond(context, event)
        except TerrainSnapError as error:
            self.refuse(error)
        finally:
            if outcome & {"FINISHED", "CANCELLED"}:
                _leave(context)
        return outcome

    def _respond(self, context: Any, event: Any) -> set[Any]:
        # Alt and a mouse button navigate in the Industry Compatible keymap.
        pressed = event.type if event.value == "PRESS" and not event.alt else ""
        if pressed in _CANCEL_KEYS:
            self._slide.restore()
            return {"CANCELLED"}
        if pressed in _CONFIRM_KEYS:
            self._finish(context)
            return {"FINISHED"}
        if pressed in _TURN_KEYS:
            self.angle += _TURN_KEYS[pressed] * (_FINE_TURN_STEP if event.shift else _TURN_STEP)
            self._move()
        elif event.type == "MOUSEMOVE":
            self._follow(context.area, event.mouse_x, event.mouse_y)
        elif event.type.startswith(_NAVIGATION) or (event.alt and event.type.endswith("MOUSE")):
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _follow(self, area: Any, x: int, y: int) -> None:
        """Off the terrain, the props wait where they were."""
        region = region_at(area, x, y)
        if region and (hits := self._surface.raycast(*ray_through(region, x, y))).hit:
            self.location = hits.position.tolist()
            self._move()

    def cancel(self, context: Any) -> None:
        """Blender ends the slide itself when a window closes or a file is loaded."""
        self._slide.restore()
        _leave(context)

    def draw(self, _context: Any) -> None:
        column = split_column(self.layout)
        column.prop(self, "location")
        column.prop(self, "angle")
        draw_rule_options(self.layout, self)
        draw_extra_options(self.layout, self)


def _leave(context: Any) -> None:
    if context.window:
        context.workspace.status_text_set(None)
        context.window.cursor_modal_restore()
