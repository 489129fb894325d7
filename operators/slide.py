"""A modal move in which the props stay seated."""

import math

import bpy
from bpy.types import Area, Context, Event, Header

from ..core import TerrainSnapError
from ..core.seating.settings import Use, options_for
from ..scene.settings.panel import AUTO
from ..scene.settings.properties import with_options
from ..scene.workflows.level import reshape_moved
from ..scene.workflows.seating.slide import Slide
from .base import SUPPORTS, TerrainOperator, selected_props, viewport_task, why_none_selected
from .option_layout import draw_main_options, draw_more_options, folded, split_column
from .session import session_of
from .viewport import ray_through, region_at, view_regions

_OPTIONS = options_for(Use.SLIDE)
_TURN_STEP = math.radians(15)
_FINE_TURN_STEP = math.radians(1)
_TURN_KEYS = {"WHEELUPMOUSE": 1, "PAGE_UP": 1, "WHEELDOWNMOUSE": -1, "PAGE_DOWN": -1}
_CONFIRM_KEYS = {"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"}
_CANCEL_KEYS = {"RIGHTMOUSE", "ESC"}
_NAVIGATION = ("MIDDLEMOUSE", "TRACKPAD", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF_MOTION", "NUMPAD")


def _draw_keys(header: Header, _context: Context) -> None:
    header.layout.label(text="Confirm", icon="MOUSE_LMB")
    header.layout.label(text="Cancel (or Esc)", icon="MOUSE_RMB")
    header.layout.label(text="Wheel: Turn 15°", icon="MOUSE_MMB")
    header.layout.label(text="Wheel: Turn 1°", icon="EVENT_SHIFT")


@with_options((*_OPTIONS, SUPPORTS, AUTO), options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_slide(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.slide"
    bl_label = "Slide on Terrain"
    bl_description = "Move the selected props over the terrain with the cursor, seated as they go"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    why_disabled = staticmethod(why_none_selected)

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

    normal: bpy.props.FloatVectorProperty(
        name="Normal",
        description="Of the surface there; under Auto, props hang on a wall or a ceiling",
        default=(0, 0, 1),
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def _begin(self, context: Context) -> None:
        settings = self.settled_options(context, _OPTIONS)
        self._task = viewport_task(context, selected_props(context), settings, self.supports)
        self._slide = Slide(self._task)
        self._has_moved = False
        if not self.properties.is_property_set("location"):
            self.location = self._slide.centre.tolist()

    def _move(self) -> None:
        self._has_moved = True
        try:
            self._slide.move_to(self.location, self.angle, self.normal)
        except BaseException:
            self._slide.restore()
            raise

    def _finish(self, context: Context) -> None:
        try:
            result = reshape_moved(self._task, self._slide.finish())
        except BaseException:
            self._slide.restore()
            raise
        session_of(context).findings.revise(context.scene, result)
        self.announce(result.report)

    def run(self, context: Context) -> None:
        self._begin(context)
        self._move()
        self._finish(context)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        try:
            if not view_regions(context.area):
                raise TerrainSnapError("Slide follows the cursor; start it in a 3D viewport.")
            self._begin(context)
            # Under Auto a sign is to stay on its wall until the cursor says where it goes.
            if self._task.settings.contact != "auto":
                self._move()
        except TerrainSnapError as error:
            return self.refuse(error)
        context.workspace.status_text_set(_draw_keys)
        context.window.cursor_modal_set("SCROLL_XY")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            outcome = self._respond(context, event)
        except TerrainSnapError as error:
            self.refuse(error)
        finally:
            if outcome & {"FINISHED", "CANCELLED"}:
                _leave(context)
        return outcome

    def _respond(self, context: Context, event: Event) -> set[str]:
        # Alt and a mouse button navigate in the Industry Compatible keymap.
        pressed = event.type if event.value == "PRESS" and not event.alt else ""
        if pressed in _CANCEL_KEYS or (pressed in _CONFIRM_KEYS and not self._has_moved):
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

    def _follow(self, area: Area, x: int, y: int) -> None:
        """Off the terrain, the props wait where they were."""
        region = region_at(area, x, y)
        aim = self._slide.aim_along(*ray_through(region, x, y)) if region else None
        if aim is not None:
            self.location = aim.point.tolist()
            self.normal = aim.normal.tolist()
            self._move()

    def cancel(self, context: Context) -> None:
        """Blender ends the slide itself when a window closes or a file is loaded."""
        self._slide.restore()
        _leave(context)

    def draw(self, _context: Context) -> None:
        column = split_column(self.layout)
        column.prop(self, "location")
        column.prop(self, "angle")
        draw_main_options(self.layout, self)
        draw_more_options(folded(self.layout, "slide", "More Options"), self)


def _leave(context: Context) -> None:
    if context.window:
        context.workspace.status_text_set(None)
        context.window.cursor_modal_restore()
