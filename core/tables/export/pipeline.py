"""An export: survey the heights, try the props, write drafts, then publish them together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import TerrainSnapError
from ...report import Report
from ...steps import Steps, stage
from ...surfaces.geometry import Geometry
from ..engines import unreal
from ..engines.placements import EngineSpace, Placements, write_placements
from ..engines.presets import GLTF_AXES, PRESETS, Z_UP
from ..paint import Paint
from ..sidecar import names_a_mask, sidecar_path
from .drafts import Drafts, check_targets
from .encoding import choose_encoding
from .engine_ground import EngineGround, Patch, first_sample_patch, rim_patch
from .layout import lay_out
from .maps import paint_names, plan_maps
from .match import Match, measure
from .preview import write_preview
from .request import Request
from .result import ExportReport, TableFile, numerals
from .sampling import Sampler, Survey
from .tile_writer import TileWriter, mask_path, picture_path, prj_path

_NOTABLE_LOSS = 0.001  # of the ground


class TriedProps(NamedTuple):
    """What became of a scene's props on the engine's ground."""

    report: Report | None
    warnings: list[str]
    placements: Placements | None


PropTrial = Callable[[EngineGround], Steps[TriedProps]]


class Export:
    """Making one checks the request against the terrain. Nothing here touches Blender.

    `paints` are those that the request's maps need.
    """

    def __init__(self, surface: Geometry, request: Request, paints: Sequence[Paint] = ()) -> None:
        self._surface = surface
        self._request = request
        self._layout = lay_out(surface, request)
        self._axes = np.array(request.preset.axes if request.preset else Z_UP, float)
        by_name = {paint.name: paint for paint in paints}
        for name in paint_names(request.maps):
            if name not in by_name:
                raise TerrainSnapError(
                    f'A table has no "{name}" to make a map of; ask for slope or normal.'
                )
        self._maps = plan_maps(request.maps, by_name, self._axes)
        check_targets(self.targets())

    def steps(self, trial: PropTrial | None = None) -> Steps[ExportReport]:
        """No file appears or changes before the last of them."""
        survey, ground = yield from stage(self._prepare(), 0, 0.2)
        match = yield from stage(measure(ground), 0.2, 0.3)
        tried = TriedProps(None, [], None)
        if trial:
            tried = yield from stage(trial(ground), 0.3, 0.5)
        if self._request.placements and tried.placements is None:
            raise TerrainSnapError("A table has no props to place; leave placements out.")
        paths = [tile.path for tile in self._layout.tiles]
        old_masks = {mask_path(path) for path in paths if names_a_mask(path)}
        with Drafts() as drafts:
            writing = self._write_tiles(drafts, ground, survey)
            tables = yield from stage(writing, 0.5 if trial else 0.3, 0.95)
            yield from stage(self._write_others(drafts, ground, tables[0], tried), 0.95, 1)
            yield 1.0
            drafts.refuse_if_any_is_held()
        for stale in old_masks - set(drafts.targets):
            with suppress(OSError):
                stale.unlink()  # it would cut holes in the new table
        request = self._request
        warnings = [
            *self._layout.warnings,
            *self._sample_warnings(ground, survey, match),
            *self._engine_warnings(ground, drafts.targets),
            *self._gltf_warnings(tables[0]),
            *tried.warnings,
        ]
        return ExportReport(
            path=request.path,
            preset=request.preset.name if request.preset else None,
            tables=tables,
            files=drafts.targets,
            resolution=self._layout.tiles[0].size,
            spacing=self._layout.spacing,
            height_range=ground.encoding.height_range,
            step=self._step(ground),
            holes=survey.holes,
            clipped=survey.clipped,
            match=match,
            warnings=warnings,
            props=tried.report,
            fringe=survey.fringe,
            placements=len(tried.placements.names) if tried.placements else 0,
        )

    @property
    def _is_unreal_raw(self) -> bool:
        request = self._request
        is_unreal = request.preset is not None and request.preset.name == "unreal"
        return is_unreal and request.path.suffix.lower() == ".r16"

    def targets(self) -> Iterator[Path]:
        """The files that it may write."""
        pictures = [picture for each in self._maps for picture in each.pictures]
        for path in (tile.path for tile in self._layout.tiles):
            yield from (path, sidecar_path(path), mask_path(path))
            yield from (picture_path(path, picture) for picture in pictures)
            if self._request.format.has_prj and self._request.frame:
                yield prj_path(path)
            if self._is_unreal_raw:
                yield unreal.raw_sidecar_path(path)
        if self._request.placements:
            yield self._request.placements

    def _prepare(self) -> Steps[tuple[Survey, EngineGround]]:
        yield 0.0
        request = self._request
        preset = request.preset
        sampler = Sampler(self._surface, self._layout, request.layer, request.bounds is None)
        survey = yield from stage(sampler.survey(request.height_range), 0, 0.8)
        if np.isnan(survey.low):
            (west, south, _), (east, north, _) = self._surface.bounds
            raise TerrainSnapError(
                f"No sample falls on the terrain, which spans x {west:.7g} to {east:.7g} and y "
                f"{south:.7g} to {north:.7g}; give bounds on it, or a higher resolution."
            )
        encoding = choose_encoding(request, survey)
        patch: Patch | None = None
        if encoding.fill is not None and request.fill_from == "rim":
            patch = yield from stage(rim_patch(sampler, survey.low), 0.8, 1)
        elif encoding.fill is None and preset and preset.needs_first_sample:
            patch = first_sample_patch(sampler, survey.low)
        return survey, EngineGround(sampler, encoding, preset.dropped_bits if preset else 0, patch)

    def _write_tiles(
        self, drafts: Drafts, ground: EngineGround, survey: Survey
    ) -> Steps[list[TableFile]]:
        tiles = self._layout.tiles
        tables = []
        for number, tile in enumerate(tiles):
            writer = TileWriter(tile, ground, self._request, self._maps)
            writing = writer.write(drafts, has_holes=survey.holes > 0)
            engine = yield from stage(writing, number / len(tiles), (number + 1) / len(tiles))
            tables.append(TableFile(tile.path, engine))
            beside = unreal.raw_sidecar_path(tile.path)
            if self._is_unreal_raw and unreal.is_free_for_raw_sidecar(beside):
                drafts.new(beside).write_bytes(unreal.raw_sidecar(*tile.size))
        return tables

    def _write_others(
        self, drafts: Drafts, ground: EngineGround, first: TableFile, tried: TriedProps
    ) -> Steps[None]:
        """The files that are for all the tiles."""
        request = self._request
        preset = request.preset
        if request.preview:
            picture = request.path.with_name(request.path.name + ".preview.png")
            with drafts.new(picture).open("wb") as file:
                for _ in write_preview(file, ground):
                    yield 0.0
        if request.placements and tried.placements is not None:
            scale = request.unit * (preset.units_per_metre if preset else 1)
            space = EngineSpace(self._axes, scale, np.array(first.engine.get("props_offset", 0)))
            if request.places_in_gltf:  # whose importer changes the axes and the unit
                space = EngineSpace(np.array(GLTF_AXES, float), request.unit, np.zeros(3))
            with drafts.new(request.placements).open("wb") as file:
                name = preset.name if preset else None
                yield from write_placements(file, request.placements, name, tried.placements, space)

    def _step(self, ground: EngineGround) -> float:
        """Between the heights that the engine can hold."""
        preset = self._request.preset
        if not (preset and preset.packed_bits):
            return ground.encoding.step
        low, high = ground.encoding.height_range
        return max(ground.encoding.step, (high - low) / (2**preset.packed_bits - 2))

    def _sample_warnings(self, ground: EngineGround, survey: Survey, match: Match) -> Iterator[str]:
        request = self._request
        fill = ground.encoding.fill
        if survey.holes and fill is not None:
            how = "from their rims" if request.fill_from == "rim" else f"at height {fill:.7g}"
            is_pit = request.fill is None and request.fill_from != "rim"
            yield (
                f"{_samples_are(survey.holes)} in holes, filled {how} and black in the .mask.png "
                f"file{'; fill_from rim leaves no pits' if is_pit else ''}."
            )
        if fill is None and ground.is_patched:
            yield (
                "The first sample is a hole, which would spoil the shape's bounds in Godot, so it "
                "has a height; an import makes it a hole again."
            )
        if survey.fringe:
            yield (
                f"{_samples_are(survey.fringe)} just beyond the terrain's ragged border, "
                "at the height of the nearest ground."
            )
        if match.meets_holes and not survey.holes:
            yield "The table covers holes that lie between samples; a higher resolution keeps them."
        if survey.clipped:
            yield (
                f"{_samples_are(survey.clipped)} clipped by the height range; "
                f"the terrain runs from {survey.low:.7g} to {survey.high:.7g}."
            )
        if match.lost >= _NOTABLE_LOSS:
            yield (
                f"The table lacks {match.lost:.1%} of the ground, at the rims of holes and "
                "outlines; a higher resolution keeps more."
            )
        for each in self._maps:
            yield from each.warnings

    def _engine_warnings(self, ground: EngineGround, written: list[Path]) -> Iterator[str]:
        request = self._request
        tiles = self._layout.tiles
        first = TileWriter(tiles[0], ground, request, [])
        yield from filter(None, [request.format.advice(first.header)])
        if request.format.has_prj and first.header.system and not first.prj_text:
            yield (
                "Its coordinate system has no EPSG code, so no .prj is written; a .tif keeps it."
            )
        elif request.format.has_prj and not first.prj_text and prj_path(tiles[0].path).exists():
            yield (
                f'"{prj_path(tiles[0].path).name}" was there already, and a GIS will take it for '
                "this table's coordinate system; remove it if it is not."
            )
        beside = {unreal.raw_sidecar_path(tile.path) for tile in tiles if self._is_unreal_raw}
        if taken := beside - set(written):
            yield (
                f'Unreal reads the size of a .r16 from "{min(taken).name}", but that is another '
                "file, and was kept; give the table another name."
            )
        if request.preset:
            placing = first.placing(ground.encoding.height_range)
            yield from request.preset.advice(request.path.stem, placing)

    def _gltf_warnings(self, first: TableFile) -> Iterator[str]:
        preset = self._request.preset
        if not (preset and self._request.places_in_gltf):
            return
        if preset.axes != preset.gltf_axes:
            remedy = {
                Z_UP: "turn it from Y up to Z up as you load it, or ",
                PRESETS["unity-baked-axes"].axes: "use the unity preset for Unity, or ",
            }.get(preset.axes, "")
            yield (
                f"A .glb is in glTF's own axes, so it will not line up with a {preset.name} table; "
                f"{remedy}write the placements as .json."
            )
        if np.any(offset := first.engine.get("props_offset", 0)):
            yield (
                "The table cannot lie where the terrain does, so the .glb will not line up with it "
                f"until you move it by props_offset, {', '.join(numerals(offset))}."
            )


def _samples_are(count: int) -> str:
    return "1 sample is" if count == 1 else f"{count:,} samples are"
