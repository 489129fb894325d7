"""An export: survey the heights, measure the match, write drafts, then publish them together."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from ..atomic import cannot_write, refuse_if_held, written_atomically
from ..errors import TerrainSnapError
from ..numeric.arrays import Flags, Floats, Ints
from ..surfaces.geometry import Geometry
from .encoding import choose_encoding
from .engines import EngineNumbers, Placing
from .formats.base import Header, Values, reorient
from .formats.png import write_picture
from .layout import Layout, Tile, lay_out
from .match import EngineGround, Match, measure
from .preview import write_preview
from .request import Request
from .result import ExportReport, TableFile
from .sampling import Progress, Sampler, bands, stage
from .sidecar import names_a_mask, run_edges, sidecar_path, write_sidecar

_WRITTEN_SAMPLES = 1 << 17  # at a time; as text, a sample takes far more room than as a number


def mask_path(table: Path) -> Path:
    return table.with_name(table.name + ".mask.png")


class Export:
    """Making one checks the request against the terrain. No step touches Blender."""

    def __init__(self, surface: Geometry, request: Request) -> None:
        self._request, self._layout = request, lay_out(surface, request)
        self._sampler = Sampler(surface, self._layout, request.layer)
        for tile in self._layout.tiles:
            _check_target(tile.path)

    def prepare(self, progress: Progress) -> EngineGround:
        """The first step, which writes nothing."""
        request = self._request
        self._survey = self._sampler.survey(request.height_range, progress)
        if np.isnan(self._survey.low):
            (west, south, _), (east, north, _) = self._sampler.surface.bounds
            raise TerrainSnapError(
                f"No sample falls on the terrain, which spans x {west:.7g} to {east:.7g} and y "
                f"{south:.7g} to {north:.7g}; give bounds on it, or a higher resolution."
            )
        self._encoding = choose_encoding(request, self._survey)
        dropped_bits = request.preset.dropped_bits if request.preset else 0
        self._ground = EngineGround(self._sampler, self._encoding, dropped_bits)
        return self._ground

    def write(self, progress: Progress) -> ExportReport:
        """The second step. No file appears or changes unless all are complete."""
        request, tiles = self._request, self._layout.tiles
        self._files: list[Path] = []
        tables, old_masks = [], {mask_path(path) for path, *_ in tiles if names_a_mask(path)}
        with ExitStack() as self._drafts, _measuring(self._ground) as measured:
            for number, tile in enumerate(tiles):
                share = stage(progress, number / len(tiles), (number + 1) / len(tiles))
                tables.append(TableFile(tile.path, self._write_tile(tile, share)))
            if request.preview:
                picture = request.path.with_name(request.path.name + ".preview.png")
                with self._draft(picture).open("wb") as file:
                    write_preview(file, self._ground)
            match = measured.result()
            progress(1.0)
            for path in self._files:  # before the first of them is replaced
                refuse_if_held(path.resolve())
        for stale in old_masks - set(self._files):
            with suppress(OSError):
                stale.unlink()  # it would cut holes in the new table
        header = self._header(tiles[0])
        return ExportReport(
            path=request.path,
            preset=request.preset.name if request.preset else None,
            tables=tables,
            files=self._files,
            resolution=(header.columns, header.rows),
            spacing=(header.spacing[0], header.spacing[1]),
            height_range=self._encoding.height_range,
            step=self._encoding.step,
            holes=self._survey.holes,
            clipped=self._survey.clipped,
            match=match,
            warnings=[*self._layout.warnings, *filter(None, self._warnings(header, match))],
        )

    def _draft(self, path: Path) -> Path:
        self._files.append(path)
        return self._drafts.enter_context(written_atomically(path))

    def _header(self, tile: Tile) -> Header:
        return Header(
            tile.path.stem,
            self._layout.xs[tile.columns],
            self._layout.ys[tile.rows],
            self._encoding.dtype,
            self._request.first_sample,
            self._layout.diagonal,
            self._encoding.height_range,
        )

    def _in_file_order(self, tile: Tile, header: Header) -> Iterator[Floats]:
        order = -1 if header.first_sample[0] == "n" else 1
        for band in bands(tile.rows, header.columns)[::order]:
            heights = reorient(self._sampler.block(band, tile.columns), header.first_sample)
            yield from np.array_split(
                heights, min(len(heights), 1 + heights.size // _WRITTEN_SAMPLES)
            )

    def _write_tile(self, tile: Tile, progress: Progress) -> EngineNumbers:
        request, encoding, header = self._request, self._encoding, self._header(tile)
        extremes: list[float] = []
        holes = _Holes(header.columns)

        def samples() -> Iterator[Values]:
            done = 0
            for heights in self._in_file_order(tile, header):
                progress(done / header.rows)
                done += len(heights)
                if self._survey.holes:
                    holes.add(np.isnan(heights))
                values = encoding.encode(heights)
                if request.preset and not encoding.integers:
                    extremes.extend([np.fmin.reduce(values, None), np.fmax.reduce(values, None)])
                yield values

        with self._draft(tile.path).open("wb") as file:
            list(request.format.write(file, header, samples()) or ())
            file.flush()
            os.fsync(file.fileno())  # now, while the match is being measured
        filled = holes.count > 0 and encoding.fill is not None
        if filled:
            with self._draft(mask_path(tile.path)).open("wb") as file:
                list(write_picture(file, header.columns, header.rows, holes.mask()) or ())
        engine: EngineNumbers = {}
        if request.preset:
            # Bullet and MuJoCo place float samples by their own extremes, not by a shared range.
            spanned = extremes or encoding.height_range
            lines = self._layout if request.preset.joins_tiles else header
            placing = self._placing(lines, (np.fmin.reduce(spanned), np.fmax.reduce(spanned)))
            engine = _without_negative_zeros(request.preset.numbers(placing))
        fields = {
            "preset": request.preset and request.preset.name,
            "engine": engine,
            "size": [header.columns, header.rows],
            "origin": header.origin,
            "spacing": header.spacing,
            "height_range": encoding.height_range,
            "sample_type": request.sample_type,
            "byte_order": request.byte_order,
            "first_sample": header.first_sample,
            "diagonal": header.diagonal,
            "holes": holes.count,
            "fill": encoding.fill if filled else None,
            "mask": mask_path(tile.path).name if filled else None,
            # A fill that was asked for is ground. Any other only stands in for the holes.
            "hole_edges": holes.edges() if filled and request.fill is None else [],
        }
        write_sidecar(self._draft(sidecar_path(tile.path)), fields)
        return engine

    def _placing(self, lines: Header | Layout, heights: tuple[float, float]) -> Placing:
        xs, ys, unit = lines.xs, lines.ys, self._request.unit_scale or 1.0
        west, south, east, north, low, high = (
            unit * float(value) for value in (xs[0], ys[0], xs[-1], ys[-1], *heights)
        )
        integers = self._encoding.integers
        return Placing(west, south, east, north, low, high, len(xs), len(ys), unit, integers)

    def _warnings(self, header: Header, match: Match) -> Iterator[str]:
        request, survey, fill = self._request, self._survey, self._encoding.fill
        if survey.holes and fill is not None:
            yield (
                f"{_samples_are(survey.holes)} in holes, filled at height {fill:.7g} and "
                "black in the .mask.png file."
            )
        if match.meets_holes and not survey.holes:
            yield "The table covers holes that lie between samples; a higher resolution keeps them."
        if survey.clipped:
            yield (
                f"{_samples_are(survey.clipped)} clipped by the height range; "
                f"the terrain runs from {survey.low:.7g} to {survey.high:.7g}."
            )
        if match.lost >= 0.001:
            yield (
                f"The table lacks {match.lost:.1%} of the ground, at the rims of holes and "
                "outlines; a higher resolution keeps more."
            )
        yield request.format.advice(header)
        if request.preset:
            placing = self._placing(self._layout, self._encoding.height_range)
            yield request.preset.advice(request.path.stem, placing)


@contextmanager
def _measuring(ground: EngineGround) -> Iterator[Future[Match]]:
    """On a thread, since writing mostly waits for the disk. It gives up when the block ends."""
    ended = threading.Event()

    def give_up_if_ended() -> None:
        if ended.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(measure, ground, give_up_if_ended)
        finally:
            ended.set()


class _Holes:
    """The holes of one file, gathered as it is written, at a bit for each sample."""

    def __init__(self, columns: int) -> None:
        self.count, self._columns = 0, columns
        self._packed: list[Values] = []

    def add(self, band: Flags) -> None:
        self.count += int(np.count_nonzero(band))
        self._packed.append(np.packbits(band, axis=1))

    def _bands(self) -> Iterator[Flags]:
        return (np.unpackbits(bits, 1, self._columns).view(bool) for bits in self._packed)

    def mask(self) -> Iterator[Values]:
        return (~band * np.uint8(255) for band in self._bands())

    def edges(self) -> list[int]:
        found: list[Ints] = []
        offset, before = 0, False
        for band in self._bands():
            found.append(run_edges(band.ravel(), offset, before))
            offset, before = offset + band.size, bool(band[-1, -1])
        return np.concatenate(found).tolist()


def _samples_are(count: int) -> str:
    return "1 sample is" if count == 1 else f"{count:,} samples are"


def _without_negative_zeros(numbers: EngineNumbers) -> EngineNumbers:
    return {
        name: [n + 0 for n in value] if isinstance(value, list) else value + 0
        for name, value in numbers.items()
    }


def _check_target(path: Path) -> None:
    """Faults that would otherwise show only when some of the files are in place."""
    try:
        for target in (path, sidecar_path(path), mask_path(path)):
            with suppress(FileNotFoundError):
                target.lstat()
            if target.is_dir():
                raise TerrainSnapError(f'"{target}" is a folder; give another file name.')
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    except OSError as error:
        raise cannot_write(path, error) from None
    if not os.access(folder, os.W_OK):
        raise cannot_write(path, PermissionError("the folder is read-only"))
