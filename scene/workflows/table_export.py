"""Exporting a scene's terrain, and trying its props on the engine's ground."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy

from ...core import TerrainSnapError
from ...core.seating.settings import Settings
from ...core.surfaces.grid_geometry import GridGeometry
from ...core.tables.export import Export
from ...core.tables.request import Request, make_request
from ...core.tables.result import ExportReport, judge_props
from ...core.tables.sampling import Progress, stage
from ..read.objects import Objects, as_objects
from ..read.terrain import read_terrain
from ..settings.panel import metres_per_unit
from .snap import seat_heights
from .table_import import resolved


class SceneExport:
    """Reads the scene when it is made and in `report`. `write` is free to run on a thread."""

    def __init__(
        self,
        terrain: Objects,
        path: Any,
        options: Mapping[str, Any],
        objects: Objects | None,
        settings: Settings,
    ) -> None:
        self._settings = settings
        self._request, self._warnings = _with_unit_scale(make_request(resolved(path), options))
        self._terrain = as_objects(terrain, "terrain")
        self._props = [] if objects is None else as_objects(objects, "objects")
        surface = read_terrain(self._terrain).geometry
        self._export = Export(surface, self._request)
        self._lifts = (
            seat_heights(self._props, surface, self._terrain, settings) if self._props else []
        )
        self._engine_grid: GridGeometry | None = None

    def write(self, progress: Progress) -> None:
        if not callable(progress):
            raise TerrainSnapError(f"Expected progress to be a function, got {progress!r}.")
        ground = self._export.prepare(stage(progress, 0, 0.2))
        if self._lifts:
            self._engine_grid = ground.as_grid(stage(progress, 0.2, 0.3))
        self._written = self._export.write(stage(progress, 0.3 if self._lifts else 0.2, 1))

    def report(self) -> ExportReport:
        report = replace(self._written, warnings=self._written.warnings + self._warnings)
        if self._engine_grid is None:
            return report
        lifts = seat_heights(
            as_objects(self._props, "objects"), self._engine_grid, self._terrain, self._settings
        )
        props, warnings = judge_props(self._lifts, lifts, self._request.tolerance)
        return replace(report, props=props, warnings=report.warnings + warnings)


def _with_unit_scale(request: Request) -> tuple[Request, list[str]]:
    """FBX props arrive scaled by the scene's unit and glTF props do not, so say which is meant."""
    scale = float(f"{metres_per_unit(bpy.context.scene):.7g}")
    if request.preset is None or request.unit_scale or scale == 1:
        return request, []
    if request.preset.fbx_props:
        request, remedy = (
            replace(request, unit_scale=scale),
            "FBX props; for glTF give unit_scale 1",
        )
    else:
        remedy = f"glTF props; for FBX give unit_scale {scale:g}"
    return request, [f"The scene's unit scale is {scale:g}, and the numbers suit {remedy}."]
