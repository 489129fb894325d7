"""What the import dialog can tell of the chosen files before they are imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import TerrainSnapError
from ..core.tables.read.fitting import in_level, is_far, is_untrue
from ..core.tables.read.table import Table
from ..scene.workflows.tables.importing import open_tables

# A dialog must not stand still for more than a moment when a file is clicked.
_MOST_BYTES = 300e6
_MOST_TEXT_BYTES = 30e6
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".xyz", ".asc", ".json", ".tres", ".tscn")
_WIDTHS_PER_HEIGHT = 8  # hills that are neither flat nor spikes


@dataclass(frozen=True)
class Summary:
    lines: tuple[str, ...]
    problem: str = ""
    # What the dialog offers, as it is for a file that has not been read. 0 stands for "suitable".
    width: float | None = 0.0
    height: float | None = 0.0
    is_on_map: bool = True  # and so best brought to the origin


NOT_READ = Summary(("Click the file to see its size",))
NO_FILE = Summary(("Choose a heightmap, or its tiles",), width=None, height=None, is_on_map=False)


def summarise(paths: Sequence[str], hints: Mapping[str, object]) -> Summary:
    files = list(map(Path, paths))
    try:
        if not all(file.is_file() for file in files):
            return NO_FILE
        length = sum(file.stat().st_size for file in files)
    except OSError:
        return NO_FILE
    if length > (_MOST_TEXT_BYTES if files[0].suffix.lower() in _TEXT_SUFFIXES else _MOST_BYTES):
        return Summary((f"{length / 1e6:,.0f} MB, read on import",))
    try:
        return summary_of(open_tables(paths, hints).table())
    except TerrainSnapError as error:
        return Summary((), str(error), None, None, False)


def summary_of(table: Table) -> Summary:
    known = table.provenance
    rows, columns = table.heights.shape
    # Our own export of a level far from the origin is to come back in its place.
    is_on_map = known.is_map and (is_far(table) or is_untrue(table) or table.in_degrees)
    in_metres = in_level(table, is_on_map or None)
    (west, south, low), (east, north, high) = in_metres.bounds.tolist()
    lines = [
        f"{columns} × {rows} samples",
        f"{'Heights' if known.has_heights else 'Values'} {low:.6g} to {high:.6g}",
    ]
    if known.has_spacing:
        degrees = ", from degrees" if table.in_degrees else ""
        lines.append(f"{east - west:.6g} × {north - south:.6g} m{degrees}")
    if table.in_degrees or is_far(table):  # what Crop is given in
        for axis, (first, last) in zip("XY", table.bounds.T.tolist(), strict=False):
            lines.append(f"{axis} {first:.8g} to {last:.8g}")
    height = float(f"{max(east - west, north - south) / _WIDTHS_PER_HEIGHT:.2g}")
    return Summary(
        tuple(lines),
        width=None if known.has_spacing else east - west,
        height=None if known.has_heights else height,
        is_on_map=is_on_map,
    )
