"""The probe's click, its Shift+click and its Ctrl+C."""

import json

import bpy
from bpy.types import Collection, Context, Event, Object

from ..core import TerrainSnapError
from ..scene.live.probe import Point, Reading, probe
from ..scene.live.watch import WATCH, Watched
from ..scene.settings.panel import NO_TERRAIN, chosen_terrain
from .base import TerrainOperator, redraw_viewports
from .session import session_of
from .viewport import ray_through, view_regions


def probed_terrain(context: Context) -> Object | Collection | None:
    """The panel's terrain, else the active mesh, else None."""
    active = context.active_object
    return chosen_terrain(context.scene) or (active if active and active.type == "MESH" else None)


def marked_point(context: Context) -> Point | None:
    return json.loads(session_of(context).mark_json or "null")


def _fresh(context: Context) -> Watched:
    terrain = probed_terrain(context)
    context.view_layer.update()  # so that a script's changes are known before paint is asked for
    WATCH.want_paint(terrain, session_of(context).probed_attribute)
    watched = WATCH.refresh(terrain)
    if watched.snapshot is None:
        raise TerrainSnapError(watched.problem)
    return watched


class _ReadsUnderCursor(TerrainOperator, bpy.types.Operator):
    """Hands a reading to `use`: over a view, the one under the cursor."""

    bl_options = set()

    @staticmethod
    def why_disabled(context: Context) -> str:
        return "" if probed_terrain(context) else NO_TERRAIN

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.region not in view_regions(context.area) or not probed_terrain(context):
            return self.execute(context)
        try:
            watched = _fresh(context)
        except TerrainSnapError as error:
            return self.refuse(error)
        origin, direction = ray_through(context.region, event.mouse_x, event.mouse_y)
        reading = probe(watched.snapshot, origin, direction, watched.paint)
        if reading is None:
            self.report({"WARNING"}, "There is no terrain under the cursor")
            return {"CANCELLED"}
        self.use(context, reading)
        redraw_viewports(context)
        return {"FINISHED"}

    def run(self, context: Context) -> None:
        """With no mouse to go by, straight down on the 3D cursor."""
        watched = _fresh(context)
        x, y, z = context.scene.cursor.location[:]
        start = (x, y, max(z, float(watched.snapshot.geometry.bounds[1, 2])))
        reading = probe(watched.snapshot, start, (0, 0, -1), watched.paint)
        if reading is None:
            raise TerrainSnapError("The 3D cursor is off the map; move it over the terrain.")
        self.use(context, reading)


class TERRAIN_SNAP_OT_keep_reading(_ReadsUnderCursor):
    bl_idname = "terrain_snap.keep_reading"
    bl_label = "Keep Reading"
    bl_description = "Probe the terrain at one point, and keep the reading in the sidebar"

    def use(self, context: Context, reading: Reading) -> None:
        session_of(context).keep(reading)


class TERRAIN_SNAP_OT_mark_point(_ReadsUnderCursor):
    bl_idname = "terrain_snap.mark_point"
    bl_label = "Mark Point"
    bl_description = "Mark a point, from which the probe shows the distance, rise and gradient"

    def use(self, context: Context, reading: Reading) -> None:
        session_of(context).mark_json = json.dumps(reading.position)


class TERRAIN_SNAP_OT_clear_mark(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.clear_mark"
    bl_label = "Clear Mark"
    bl_description = "Stop measuring from the marked point"
    bl_options = set()

    @staticmethod
    def why_disabled(context: Context) -> str:
        return "" if marked_point(context) else "Shift+click with the Probe tool to mark a point"

    def run(self, context: Context) -> None:
        session_of(context).mark_json = ""


class TERRAIN_SNAP_OT_copy_reading(_ReadsUnderCursor):
    bl_idname = "terrain_snap.copy_reading"
    bl_label = "Copy Reading"
    bl_description = "Copy the reading as text, with the triangle's corners and the ray"

    @staticmethod
    def why_disabled(context: Context) -> str:
        pointing = context.region in view_regions(context.area) and probed_terrain(context)
        if pointing or session_of(context).reading_json:
            return ""
        return "No reading is kept; click the terrain with the Probe tool first"

    def run(self, context: Context) -> None:
        reading = session_of(context).kept_reading()
        if reading is None:
            raise TerrainSnapError("No reading is kept; click the terrain with the Probe tool.")
        self.use(context, reading)

    def use(self, context: Context, reading: Reading) -> None:
        context.window_manager.clipboard = reading.as_text(marked_point(context))
        self.report({"INFO"}, f"Copied the reading: u = {reading.u:.4f}, v = {reading.v:.4f}")


CLASSES = (
    TERRAIN_SNAP_OT_keep_reading,
    TERRAIN_SNAP_OT_mark_point,
    TERRAIN_SNAP_OT_clear_mark,
    TERRAIN_SNAP_OT_copy_reading,
)
