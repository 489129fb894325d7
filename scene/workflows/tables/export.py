"""Exporting a scene's terrain, with its props tried or placed on the engine's ground."""

from collections.abc import Mapping
from dataclasses import replace

import bpy

from ....core.seating.settings import Settings
from ....core.steps import Progress, Steps, run_steps, stage
from ....core.tables.export.engine_ground import EngineGround
from ....core.tables.export.layout import Layout, lay_out
from ....core.tables.export.maps import OWN_MAPS, YIELDING_MAPS, paint_names
from ....core.tables.export.pipeline import Export, TriedProps
from ....core.tables.export.request import Request, make_request
from ....core.tables.export.result import ExportReport
from ...read.objects import Objects, as_objects, as_terrain
from ...read.props.prop_set import Task
from ...read.props.surroundings import shown_props
from ...read.terrain.paint import require_paint
from ...read.terrain.surface import Terrain, read_terrain
from ...settings.map_frames import terrain_frame
from ...write.gltf_assets import require_exporter
from ..shaping.check import EngineFindings, try_on_engine_ground
from ..shaping.marks import shaped_objects
from ..shaping.outdated import modifier_warnings
from .engine_props import try_props
from .importing import resolved, typed_unit_scale
from .placements import place_props, placed_scatters, placing_task


class SceneExport:
    """Reads the terrain when it is made, and the props in one of its steps."""

    def __init__(
        self,
        terrain: Objects,
        path: object,
        options: Mapping[str, object],
        objects: Objects | None,
        settings: Settings,
        supports: Objects | None = None,
        on_scenery: bool = False,
    ) -> None:
        """With placements and no `objects`, all the visible props are placed."""
        request, self._warnings = _scene_request(path, options)
        if request.places_in_gltf:
            require_exporter()
        tiles = as_terrain(terrain)
        if objects is None:
            objects = shown_props() if request.placements else []
        self._task = Task.checked(objects, tiles, settings, supports, on_scenery)
        scatters = self._task.objects if settings.grouping == "instances" else []
        if request.placements:
            scatters = placed_scatters(tiles)
            self._task = placing_task(self._task, scatters)
        ground = read_terrain(tiles, set(scatters))
        users_own = [name for name in request.maps if name in YIELDING_MAPS]
        paints = require_paint(tiles, ground, paint_names(request.maps), OWN_MAPS, users_own)
        frame, frame_warnings = terrain_frame(tiles)
        self._warnings += [*frame_warnings, *ground.warnings]
        shaped = shaped_objects(tiles)
        self._warnings += modifier_warnings(shaped, tiles)
        self._has_shaped = bool(shaped)
        self._request = replace(request, frame=frame)
        self._export = Export(ground.geometry, self._request, paints)

    def steps(self) -> Steps[ExportReport]:
        has_props = self._task.objects or self._request.placements or self._has_shaped
        report = yield from self._export.steps(self._try_props if has_props else None)
        return replace(report, warnings=report.warnings + self._warnings)

    def run(self, progress: Progress | None = None) -> ExportReport:
        return run_steps(self.steps(), progress)

    def _try_props(self, ground: EngineGround) -> Steps[TriedProps]:
        request = self._request
        grid = yield from stage(ground.as_grid(), 0, 0.2)
        objects = as_objects(self._task.objects, "objects")  # refuses any deleted meanwhile
        shaped = EngineFindings(objects, [], [])
        if self._has_shaped:
            shaped = try_on_engine_ground(objects, self._task.terrain, grid, request.tolerance)
        if request.placements:
            staying = set(objects).difference(shaped.rest)
            placing = place_props(self._task, staying, grid, request)
            tried = yield from stage(placing, 0.2, 1)
        elif objects:
            rigid_task = replace(self._task, objects=shaped.rest)
            trying = try_props(rigid_task, grid, request.layer, request.tolerance)
            tried = yield from stage(trying, 0.2, 1)
        else:
            return TriedProps(None, shaped.warnings, None)
        # A road or a floor is measured along its whole underside, and not as one rigid piece.
        measured = {item.name for item in shaped.items}
        rigid = [item for item in tried.report.items if item.name not in measured]
        report = replace(tried.report, items=rigid + shaped.items)
        return TriedProps(report, tried.warnings + shaped.warnings, tried.placements)


def planned_layout(terrain: Terrain, path: object, options: Mapping[str, object]) -> Layout:
    """Where an export would put its samples. It is quick enough for a dialog's `draw`."""
    return lay_out(terrain.geometry, _scene_request(path, options)[0])


def _scene_request(path: object, options: Mapping[str, object]) -> tuple[Request, list[str]]:
    """FBX props arrive scaled by the scene's unit and glTF props do not, so say which is meant."""
    placements = resolved(options.get("placements"))
    request = make_request(resolved(path), {**options, "placements": placements})
    scale = typed_unit_scale(bpy.context.scene)
    if request.preset is None or request.unit_scale or scale == 1:
        return request, []
    if request.places_in_gltf:  # whose props are scaled as the table is
        return replace(request, unit_scale=scale), []
    remedy = f"glTF props; for FBX give unit_scale {scale:g}"
    if request.preset.fbx_props:
        request = replace(request, unit_scale=scale)
        remedy = "FBX props; for glTF give unit_scale 1"
    return request, [f"The scene's unit scale is {scale:g}, and the numbers suit {remedy}."]
