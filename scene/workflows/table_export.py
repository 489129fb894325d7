"""Exporting a scene's terrain, and trying its props on the engine's ground."""

from collections.abc import Mapping
from dataclasses import replace

import bpy

from ...core import TerrainSnapError
from ...core.seating.settings import Settings
from ...core.tables.export import Export, TriedProps
from ...core.tables.ground import EngineGround
from ...core.tables.layout import Layout, lay_out
from ...core.tables.maps import OWN_MAPS, paint_names
from ...core.tables.request import Request, make_request
from ...core.tables.result import ExportReport, judge_props
from ...core.tables.steps import Progress, Steps, run_steps, stage
from ..read.objects import Objects, as_objects
from ..read.paint import require_paint
from ..read.props import Task
from ..read.terrain import Terrain, read_terrain
from ..settings.map_frames import terrain_frame
from ..settings.panel import metres_per_unit
from .check import lifts_on
from .table_import import resolved


class SceneExport:
    """Reads the terrain when it is made, and the props in one of its steps."""

    def __init__(
        self,
        terrain: Objects,
        path: object,
        options: Mapping[str, object],
        objects: Objects | None,
        settings: Settings,
    ) -> None:
        self._settings = settings
        self._request, self._warnings = _scene_request(path, options)
        self._tiles = as_objects(terrain, "terrain")
        self._props = [] if objects is None else as_objects(objects, "objects")
        self._terrain = read_terrain(self._tiles)
        names = paint_names(self._request.maps)
        paints = require_paint(self._tiles, self._terrain, names, OWN_MAPS)
        frame, warnings = terrain_frame(self._tiles)
        self._request = replace(self._request, frame=frame)
        self._warnings += warnings
        self._export = Export(self._terrain.geometry, self._request, paints)

    def steps(self) -> Steps[ExportReport]:
        report = yield from self._export.steps(self._try_props if self._props else None)
        return replace(report, warnings=report.warnings + self._warnings)

    def run(self, progress: Progress | None = None) -> ExportReport:
        if progress is not None and not callable(progress):
            raise TerrainSnapError(f"Expected progress to be a function, got {progress!r}.")
        return run_steps(self.steps(), progress)

    def _try_props(self, ground: EngineGround) -> Steps[TriedProps]:
        grid = yield from stage(ground.as_grid(), 0, 0.5)
        props = as_objects(self._props, "objects")
        task = Task(props, self._tiles, self._settings)
        in_blender, in_engine = lifts_on(task, [self._terrain.geometry, grid])
        report, warnings = judge_props(in_blender, in_engine, self._request.tolerance)
        return TriedProps(report, warnings, None)


def planned_layout(terrain: Terrain, path: object, options: Mapping[str, object]) -> Layout:
    """Where an export would put its samples. It is quick enough for a dialog's `draw`."""
    return lay_out(terrain.geometry, _scene_request(path, options)[0])


def _scene_request(path: object, options: Mapping[str, object]) -> tuple[Request, list[str]]:
    """FBX props arrive scaled by the scene's unit and glTF props do not, so say which is meant."""
    placements = resolved(options.get("placements"))
    request = make_request(resolved(path), {**options, "placements": placements})
    scale = float(f"{metres_per_unit(bpy.context.scene):.7g}")
    if request.preset is None or request.unit_scale or scale == 1:
        return request, []
    remedy = f"glTF props; for FBX give unit_scale {scale:g}"
    if request.preset.fbx_props:
        request = replace(request, unit_scale=scale)
        remedy = "FBX props; for glTF give unit_scale 1"
    return request, [f"The scene's unit scale is {scale:g}, and the numbers suit {remedy}."]
