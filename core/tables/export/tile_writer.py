"""The files of one tile: its table, the mask of its holes, its maps and its sidecar."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...steps import Steps, stage
from ..engines.numbers import EngineNumbers, Placing
from ..formats.base import Header, Values, reorient
from ..formats.png import write_picture
from ..geo.map_frame import MapFrame
from ..sidecar import run_edges, sidecar_path, write_sidecar
from .drafts import Drafts
from .engine_ground import EngineGround
from .layout import Layout, Tile
from .maps import Map, Picture
from .request import Request
from .sampling import bands

_WRITTEN_SAMPLES = 1 << 17  # at a time; as text, a sample takes far more room than as a number
_DRAWN_SAMPLES = 1 << 18  # of a map, at a time


def mask_path(table: Path) -> Path:
    return table.with_name(table.name + ".mask.png")


def prj_path(table: Path) -> Path:
    return table.with_suffix(".prj")


def picture_path(table: Path, picture: Picture) -> Path:
    return table.with_name(table.name + picture.suffix)


def placing_of(lines: Header | Layout, heights: Sequence[float], request: Request) -> Placing:
    """Of a tile or of the whole table, whose samples span `heights`."""
    sides = (lines.xs[0], lines.ys[0], lines.xs[-1], lines.ys[-1])
    span = (np.fmin.reduce(heights), np.fmax.reduce(heights))
    west, south, east, north, low, high = (request.unit * float(each) for each in (*sides, *span))
    integers = request.dtype.kind == "u"
    size = (len(lines.xs), len(lines.ys))
    return Placing(west, south, east, north, low, high, *size, request.unit, integers)


class TileWriter:
    def __init__(self, tile: Tile, ground: EngineGround, request: Request, maps: list[Map]) -> None:
        self._tile = tile
        self._ground = ground
        self._request = request
        self._maps = maps
        self._layout = ground.sampler.layout
        xs = self._layout.xs[tile.columns]
        ys = self._layout.ys[tile.rows]
        self._frame = request.frame
        self._height_scale = 1.0  # the level's units in one of the file's
        if self._frame and request.format.on_map:
            self._height_scale = self._frame.height_scale
            xs, ys = self._frame.to_map(xs, ys)
            self._frame = MapFrame(self._frame.system)
        low, high = ground.encoding.height_range
        self.header = Header(
            tile.path.stem,
            xs,
            ys,
            ground.encoding.dtype,
            request.first_sample,
            self._layout.diagonal,
            (low / self._height_scale, high / self._height_scale),
            unit=request.unit,
            system=self._frame.system if self._frame else None,
        )
        # In the file, which is the other way round if it is transposed.
        self._width, self._height = tile.size[::-1] if request.transposed else tile.size
        self._lines_done = 0
        self._hole_count = 0
        self._filled = _FilledHoles(self._width)
        self._extremes: list[float] = []

    @property
    def prj_text(self) -> str:
        system = self.header.system
        return system.prj_text() if system and self._request.format.has_prj else ""

    def placing(self, heights: Sequence[float]) -> Placing:
        """What the preset's numbers and advice are for."""
        whole = placing_of(self._layout, heights, self._request)
        preset = self._request.preset
        if len(self._layout.tiles) == 1 or (preset and preset.joins_tiles):
            return whole
        return replace(placing_of(self.header, heights, self._request), whole=whole)

    def write(self, drafts: Drafts, has_holes: bool) -> Steps[EngineNumbers]:
        share = 1 / (1 + len(self._maps))
        yield from stage(self._write_table(drafts, has_holes), 0, share)
        masked = self._hole_count > 0 and self._ground.encoding.fill is not None
        if masked:
            with drafts.new(mask_path(self._tile.path)).open("wb") as file:
                for _ in write_picture(file, self._width, self._height, self._filled.mask()):
                    yield share
        for number, each in enumerate(self._maps, 1):
            yield from stage(self._write_map(drafts, each), number * share, (number + 1) * share)
        if self.prj_text:
            drafts.new(prj_path(self._tile.path)).write_text(self.prj_text, encoding="utf-8")
        engine = self._engine_numbers()
        write_sidecar(drafts.new(sidecar_path(self._tile.path)), self._fields(engine, masked))
        return engine

    def _windows(self, most: int | None = None) -> Iterator[tuple[slice, slice]]:
        """The table's rows and columns for each run of the file's lines, in the file's order."""
        tile = self._tile
        corner = self._request.first_sample
        if self._request.transposed:
            runs = bands(tile.columns, self._width, most)[:: -1 if corner[1] == "e" else 1]
            return ((tile.rows, columns) for columns in runs)
        runs = bands(tile.rows, self._width, most)[:: -1 if corner[0] == "n" else 1]
        return ((rows, tile.columns) for rows in runs)

    def _as_lines(self, block: Values) -> Values:
        """A view of a window [row, column] as the file's lines."""
        oriented = reorient(block, self._request.first_sample)
        return oriented.swapaxes(0, 1) if self._request.transposed else oriented

    def _write_table(self, drafts: Drafts, has_holes: bool) -> Steps[None]:
        with drafts.new(self._tile.path).open("wb") as file:
            for _ in self._request.format.write(file, self.header, self._samples(has_holes)):
                yield self._lines_done / self._height

    def _samples(self, has_holes: bool) -> Iterator[Values]:
        for rows, columns in self._windows():
            block = self._ground.sampler.block(rows, columns)
            heights = self._as_lines(block)
            patched = self._as_lines(self._ground.patched(block, rows, columns))
            for lines in bands(slice(0, len(heights)), self._width, _WRITTEN_SAMPLES):
                samples = self._ground.encoding.encode(patched[lines])
                if has_holes:
                    holes = np.isnan(heights[lines])
                    self._hole_count += int(np.count_nonzero(holes))
                    self._filled.add(holes & ~np.isnan(samples))
                self._lines_done += len(samples)
                yield self._for_engine(samples, has_holes)

    def _for_engine(self, samples: Floats, has_holes: bool) -> Values:
        preset = self._request.preset
        if self._height_scale != 1:  # only floats go back to a map
            return (samples / self._height_scale).astype(samples.dtype)
        if preset is None or self._ground.encoding.integers:
            return samples
        self._extremes += [np.fmin.reduce(samples, None), np.fmax.reduce(samples, None)]
        if has_holes and preset.hole is not None:
            return np.nan_to_num(samples, nan=preset.hole)
        return samples

    def _write_map(self, drafts: Drafts, each: Map) -> Steps[None]:
        """Its pictures are drawn together, so each one's writer is handed a band in turn."""
        latest: list[Values] = []
        windows = list(self._windows(_DRAWN_SAMPLES))

        def bands_of(number: int) -> Iterator[Values]:
            return (self._as_lines(latest[number]) for _ in windows)

        with ExitStack() as files:
            writers = []
            for number, picture in enumerate(each.pictures):
                draft = drafts.new(picture_path(self._tile.path, picture))
                file = files.enter_context(draft.open("wb"))
                size = (self._width, self._height)
                writers.append(
                    write_picture(file, *size, bands_of(number), picture.bits, picture.coloured)
                )
            turns = zip_longest(*writers)
            for done, window in enumerate(windows):
                yield done / len(windows)
                latest[:] = each.draw(self._ground, *window)
                next(turns)
            next(turns, None)  # in which they end their files

    def _engine_numbers(self) -> EngineNumbers:
        if self._request.preset is None:
            return {}
        # Bullet and MuJoCo place float samples by their own extremes, not by a shared range.
        placing = self.placing(self._extremes or self._ground.encoding.height_range)
        return {
            # Adding 0 turns -0.0 into 0.0.
            name: [each + 0 for each in value] if isinstance(value, list) else value + 0
            for name, value in self._request.preset.numbers(placing).items()
        }

    def _fields(self, engine: EngineNumbers, masked: bool) -> dict[str, object]:
        request = self._request
        header = self.header
        table = self._tile.path
        fill = self._ground.encoding.fill
        is_level = masked and request.fill_from != "rim"
        fields: dict[str, object] = {
            "preset": request.preset and request.preset.name,
            "engine": engine,
            "size": [header.columns, header.rows],
            "origin": header.origin,
            "spacing": header.spacing,
            "height_range": header.height_range,
            "sample_type": request.sample_type,
            "byte_order": request.byte_order,
            "first_sample": header.first_sample,
            "diagonal": header.diagonal,
            "holes": self._hole_count,
            "fill": fill / self._height_scale if is_level and fill is not None else None,
            "mask": mask_path(table).name if masked else None,
            # A fill that was asked for is ground. Any other only stands in for the holes.
            "hole_edges": self._filled.edges() if request.fill is None else [],
        }
        if self._frame:
            fields["map"] = self._frame.to_record()
        if request.transposed:
            fields["transposed"] = True
        if self._maps:
            fields["maps"] = {
                picture.name: {"file": picture_path(table, picture).name, "range": picture.span}
                | ({"materials": picture.channels} if picture.channels else {})
                for each in self._maps
                for picture in each.pictures
            }
        return fields


class _FilledHoles:
    """The holes of one file that were given a height, gathered at a bit for each sample."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._packed: list[Values] = []

    def add(self, band: Flags) -> None:
        self._packed.append(np.packbits(band, axis=1))

    def _bands(self) -> Iterator[Flags]:
        return (np.unpackbits(bits, 1, self._width).view(bool) for bits in self._packed)

    def mask(self) -> Iterator[Values]:
        return (~band * np.uint8(255) for band in self._bands())

    def edges(self) -> list[int]:
        found: list[Ints] = [np.empty(0, int)]
        offset = 0
        in_hole = False
        for band in self._bands():
            found.append(run_edges(band.ravel(), offset, in_hole))
            offset += band.size
            in_hole = bool(band[-1, -1])
        return np.concatenate(found).tolist()
