"""Table files as one Grid."""

import math
import os
from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import TerrainSnapError
from ...numeric.arrays import Floats
from ...surfaces.grid_geometry import GridGeometry
from ..export.request import as_path
from ..formats.base import MOST_FILE_SAMPLES, BadFileError, blaming
from ..geo.coordinates import UNNAMED_DEGREES
from ..geo.epsg import METRE
from ..geo.map_frame import MapFrame
from .fitting import notes_on_size_kept
from .heights import are_shades, extremes, to_heights
from .hints import checked_hints
from .mosaic import gather_across_date_line, span_of, too_far_apart
from .naming import called
from .source import Source
from .table import HeightsIn, Provenance, Table

OnePath = str | os.PathLike[str]
Paths = OnePath | Sequence[OnePath]

_MOST_LATTICE_PER_SAMPLE = 64  # a diagonal of that many tiles still passes
_MOST_SEAM = 1e-3  # of the tiles' range of heights: more than quantisation, where they overlap
_NEEDLE = 3  # times as tall as wide, which no real ground is
_FARTHEST_DEGREES = (360, 90)  # of longitude and latitude


def read_table(path: Paths, **hints: object) -> Table:
    """The table in place. A list of tiles gives one table.

    With its sidecar it needs no hints. They are preset, size, spacing, origin, height_range,
    height_scale, no_data, sample_type, byte_order, first_sample, diagonal, decimal, packing,
    units, labels, header and channels. `crop` and `step` take a part, or every nth sample.
    """
    table = Reading(path, hints).table()
    table.notes += notes_on_size_kept(table)
    return table


class Reading:
    """Files that are opened and placed. `size` is known before the heights take any memory."""

    def __init__(self, path: Paths, hints: Mapping[str, object]) -> None:
        self._given = checked_hints(hints)
        paths = path if isinstance(path, list | tuple) and path else [path]
        self._sources = [Source(each, self._given) for each in dict.fromkeys(map(as_path, paths))]
        self._first = self._sources[0]
        if len(self._sources) > 1:
            _check_tiles(self._sources)
            if self._is_in_degrees():
                gather_across_date_line(self._sources)
        with blaming(self._first.path):
            self._across = span_of(self._sources, 0, self._given)
            self._along = span_of(self._sources, 1, self._given)
        self.name = self._first.path.stem
        self.size = (len(self._across.lines), len(self._along.lines))

    def _is_in_degrees(self) -> bool:
        system = self._first.system
        return self._given.get("units", "degrees" * bool(system and system.in_degrees)) == "degrees"

    def table(self, sets_width: bool = False, sets_height: bool = False) -> Table:
        """A caller that sets a missing width or height itself needs no note of it."""
        notes: list[str] = []
        with blaming(self._first.path):
            self._check_size()
            heights, has_heights = self._heights(notes)
            low, high = extremes(heights)
            if np.isnan(low):
                raise BadFileError("every sample in it is a hole; check that it is the right file")
            frame = self._frame()
        has_spacing = self._first.has_place or "spacing" in self._given
        if not (has_heights or sets_height):
            notes.append(
                f"Nothing gives its height range, so heights are the samples, {low:g} to {high:g}; "
                f"give {called('height_range')} to set it."
            )
        if not (has_spacing or sets_width):
            notes.append(
                "Nothing gives its spacing, so samples are 1 apart; "
                f"give {called('spacing')} to set it."
            )
        notes += self._notes_on_units(frame, high - low)
        notes = [*(note for source in self._sources for note in source.notes), *notes]
        nw_se = np.asarray(self._first.known.get("diagonal") == "nw-se")
        is_ours = self._first.is_our_export
        provenance = Provenance(
            frame,
            has_spacing,
            has_heights,
            is_ours,
            is_map=frame is not None or (self._first.has_place and not is_ours),
            is_spaced_by_hint="spacing" in self._given and self._given.get("units") != "degrees",
            heights_in=self._heights_in() if has_heights else "level",
        )
        geometry = GridGeometry(self._across.lines, self._along.lines, heights, nw_se)
        return Table(geometry, self.name, list(dict.fromkeys(notes)), provenance)

    def _heights_in(self) -> HeightsIn:
        given = self._given
        was_converted = (self._first.known.get("frame") or MapFrame()).height_scale != 1
        if was_converted or "height_range" in given or given.keys() >= {"height_scale", "spacing"}:
            return "level"
        is_packed_metres = given.get("packing") in ("terrain-rgb", "terrarium")
        return "metres" if "height_scale" in given or is_packed_metres else "map"

    def _check_size(self) -> None:
        columns, rows = self.size
        tiles = zip(self._across.tiles, self._along.tiles, strict=True)
        if columns * rows > _MOST_LATTICE_PER_SAMPLE * sum(len(x) * len(y) for x, y in tiles):
            raise too_far_apart()
        if columns * rows > MOST_FILE_SAMPLES:
            raise BadFileError(
                f"it comes to {columns} × {rows} samples, and a table has up to 16385 × 16385; "
                f"give {called('crop')} or {called('step')}"
            )

    def _heights(self, notes: list[str]) -> tuple[Floats, bool]:
        """[row, column], and whether they are real heights."""
        if len(self._sources) == 1:
            return self._heights_of(self._first, self._along.wanted, self._across.wanted)
        heights = np.full(self.size[::-1], np.nan)
        all_real = True
        seam = 0.0
        for tile, source in enumerate(self._sources):
            rows, our_rows = self._along.share_of(tile)
            columns, our_columns = self._across.share_of(tile)
            if rows and columns:
                own, are_real = self._heights_of(source, rows, columns)
                all_real &= are_real
                part = heights[our_rows, our_columns]
                is_free = np.isnan(part)
                seam = np.fmax.reduce(abs(part[~is_free] - own[~is_free]), initial=seam)
                np.copyto(part, own, where=is_free)
        low, high = extremes(heights)
        if seam > _MOST_SEAM * (high - low):
            notes.append(f"Where tiles overlap they differ by up to {seam:.3g}; the first is kept.")
        return heights, all_real

    def _heights_of(self, source: Source, rows: range, columns: range) -> tuple[Floats, bool]:
        with blaming(source.path):
            samples = source.samples(rows, columns)
            heights = to_heights(samples, source.known, self._given, source.notes)
        return heights, not are_shades(samples, heights, source.known)

    def _frame(self) -> MapFrame | None:
        given = self._given
        frame = self._first.known.get("frame") if self._first.has_place else None
        says_degrees = bool(frame and frame.system and frame.system.in_degrees)
        if given.get("units") == "degrees" and not says_degrees:
            frame = MapFrame(UNNAMED_DEGREES)
        elif (
            given.get("units") != "degrees" and says_degrees and given.keys() & {"units", "spacing"}
        ):
            return None  # the user has put lengths in place of the file's degrees
        elif not says_degrees:
            return None if self._contradicts(frame) else frame
        if frame and not frame.moves and not self._fits_degrees():
            if "units" not in given:
                self._first.notes.append("It is said to be in degrees but cannot be, so it is not.")
                return None
            raise BadFileError(
                "its x and y are no longitude and latitude; leave "
                f"{called('units')} out, or give {called('origin')} and {called('spacing')}"
            )
        return frame

    def _contradicts(self, frame: MapFrame | None) -> bool:
        """Whether the user says metres where the system does not, which is then not the table's."""
        if not (frame and frame.system and "units" in self._given) or frame.moves:
            return False
        return frame.system.ground_scale(self._across.lines[0], self._along.lines[0]) != (1, 1)

    def _fits_degrees(self) -> bool:
        """With a cell to spare, since a global table's outer samples may lie past the poles."""
        spans = (self._across.lines, self._along.lines)
        return all(
            abs(lines[[0, -1]]).max() <= limit + min(1, lines[1] - lines[0])
            for lines, limit in zip(spans, _FARTHEST_DEGREES, strict=True)
        )

    def _notes_on_units(self, frame: MapFrame | None, relief: float) -> list[str]:
        system = frame.system if frame else None
        if system and system.in_degrees and "origin" in self._given and self._first.has_place:
            return [f"{called('origin')} is taken in degrees, and its latitude sets the width."]
        lost = self._first.system
        unit = lost.own_height_unit if lost and frame is None else None
        if unit and unit != METRE and self._heights_in() == "map":
            return [
                f"Its heights are in {unit.plural}, and stay so; "
                f"give {called('height_scale')} as {unit.metres:.7g} for metres."
            ]
        xs = self._across.lines
        extent = max(xs[-1] - xs[0], self._along.lines[-1] - self._along.lines[0])
        is_needle = xs[1] - xs[0] < self._given.get("step", 1) and relief > _NEEDLE * extent
        is_settled = system or "units" in self._given or self._first.is_our_export
        if is_needle and self._fits_degrees() and not is_settled:
            return [
                f"It is {extent:.3g} wide and {relief:.4g} high, so x and y are likely in degrees; "
                f"give {called('units')} as {called('degrees')} if so."
            ]
        return []


def _check_tiles(sources: Sequence[Source]) -> None:
    first = next((source for source in sources if source.system), sources[0])
    for source in sources:
        if not source.has_place:
            raise TerrainSnapError(
                f'Nothing says where the tile "{source.path.name}" lies; keep its sidecar or world '
                f"file beside it, or import it alone with {called('origin')}."
            )
        if not (source.system and first.system):
            continue
        both = f'"{source.path.name}" and "{first.path.name}"'
        if source.system.differs_from(first.system):
            raise TerrainSnapError(
                f"{both} are in different coordinate systems; warp them to one in a GIS."
            )
        units = (source.system.height_unit.metres, first.system.height_unit.metres)
        if not math.isclose(*units, rel_tol=1e-3):
            raise TerrainSnapError(
                f"{both} have their heights in different units; import them one at a time."
            )
