"""The probe's click and its Ctrl+C."""

from typing import Any

import bpy

from ..core import TerrainSnapError
from ..scene.live.probe import Reading, probe
from ..scene.live.watch import WATCH
from ..scene.read.terrain import Terrain
from ..scene.settings.panel import NO_TERRAIN, chosen_terrain
from .base import TerrainOperator, redraw_viewports
from .session import session_of
from .viewport import ray_through, view_regions


def probed_terrain(context: Any) -> Any:
    """The panel's terrain, else the active mesh, else None."""
    active = context.active_object
    return chosen_terrain(context.scene) or (active if active and active.type == "MESH" else None)


def _snapshot(context: Any) -> Terrain:
    watched = WATCH.refresh(probed_terrain(context))
    if watched.snapshot is None:
        raise TerrainSnapError(watched.problem)
    return watched.snapshot


class _ReadsUnderCursor(TerrainOperator):
    """Over a view it hands the reading under the cursor to `use`; elsewhere it calls `run`."""

    bl_options: Any = set()

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        if context.region not in view_regions(context.area) or not probed_terrain(context):
            return self.execute(context)
        try:
            ray = ray_through(context.region, event.mouse_x, event.mouse_y)
            reading = probe(_snapshot(context), *ray)
        except TerrainSnapError as error:
            return self.refuse(error)
        if reading is None:
            self.report({"WARNING"}, "There is no terrain under the cursor")
            return {"CANCELLED"}
        self.use(context, reading)
        redraw_viewports(context)
        return {"FINISHED"}


class TERRAIN_SNAP_OT_keep_reading(_ReadsUnderCursor, bpy.types.Operator):
    bl_idname = "terrain_snap.keep_reading"
    bl_label = "Keep Reading"
    bl_description = "Probe the terrain at one point, and keep the reading in the sidebar"

    @staticmethod
    def why_disabled(context: Any) -> str:
        return "" if probed_terrain(context) else NO_TERRAIN

    def run(self, context: Any) -> None:
        """With no mouse to go by, straight down on the 3D cursor."""
        terrain, (x, y, z) = _snapshot(context), context.scene.cursor.location
        start = (x, y, max(z, float(terrain.surface.bounds[1, 2])))
        reading = probe(terrain, start, (0, 0, -1))
        if reading is None:
            raise TerrainSnapError("The 3D cursor is off the map; move it over the terrain.")
        self.use(context, reading)

    def use(self, context: Any, reading: Reading) -> None:
        session_of(context).keep(reading)


class TERRAIN_SNAP_OT_copy_reading(_ReadsUnderCursor, bpy.types.Operator):
    bl_idname = "terrain_snap.copy_reading"
    bl_label = "Copy Reading"
    bl_description = "Copy the reading as text, with the triangle's corners and the ray"

    @staticmethod
    def why_disabled(context: Any) -> str:
        pointing = context.region in view_regions(context.area) and probed_terrain(context)
        if pointing or session_of(context).reading_json:
            return ""
        return "No reading is kept; click the terrain with the Probe tool first"

    def run(self, context: Any) -> None:
        reading = session_of(context).kept_reading()
        if reading is None:
            raise TerrainSnapError("No reading is kept; click the terrain with the Probe tool.")
        self.use(context, reading)

    def use(self, context: Any, reading: Reading) -> None:
        context.window_manager.clipboard = reading.as_text()
        self.report({"INFO"}, f"Copied the reading: u = {reading.u:.4f}, v = {reading.v:.4f}")


CLASSES = (TERRAIN_SNAP_OT_keep_reading, TERRAIN_SNAP_OT_copy_reading)
