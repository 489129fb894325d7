"""A table file as a Grid. Hints win over what the file says, and that over its sidecar."""

import os
from typing import Any

import numpy as np

from ..numeric.arrays import Floats
from ..options import FARTHEST, checked_values
from ..surfaces.grid import GridSurface
from ..surfaces.grid_geometry import GridGeometry
from .encoding import Encoding
from .formats import BY_SUFFIX, format_of
from .formats.base import BadFileError, Facts, Format, Stored, blaming, check_size, reorient
from .hints import HINTS
from .presets import PRESETS
from .request import as_path, preset_layout
from .sidecar import checked_facts, holes_from_edges, read_sidecar, sidecar_path


class Table(GridSurface):
    """A grid from a file. `notes` says what had to be assumed in reading it."""

    def __init__(self, geometry: GridGeometry, name: str, notes: list[str]) -> None:
        super().__init__(geometry)
        self.name = name
        self.notes = notes


def read_table(path: str | os.PathLike[str], **hints: Any) -> Table:
    """The table in place, in any format that an export writes but the C header.

    With its sidecar it needs no hints. They are preset, size, spacing, origin, height_range,
    height_scale, no_data, sample_type, byte_order, first_sample, diagonal and decimal.
    """
    given, source = checked_values(HINTS, hints), as_path(path)
    with blaming(source):
        named = source.with_suffix("")
        if (
            source.suffix.lower() == ".json"
            and named.suffix.lower() in BY_SUFFIX
            and named.exists()
        ):
            source = named  # the sidecar was picked in place of its table
        if source.is_dir():
            raise BadFileError("it is a folder; give the table's own file")
        format = format_of(source)
        if format.read is None:
            raise BadFileError(f"a {format.label} is only written; export another format too")
        if source.stat().st_size == 0:
            raise BadFileError("it is empty; export it again")
    with blaming(sidecar := sidecar_path(source)):
        beside = read_sidecar(sidecar) if sidecar.is_file() else {}
    if given.get("size", beside.get("size")) != beside.get("size"):
        beside = {name: beside[name] for name in beside.keys() - {"points", "hole_edges"}}
    preset = PRESETS.get(given.get("preset", format.preset or ""))
    usual = preset_layout(preset, source.suffix.lower()) if preset else {}
    with blaming(source):
        stored = format.read(source, usual | beside | given)
        rows, columns = stored.values.shape
        check_size(columns, rows)
        _check_promised_size((columns, rows), given, beside)
        geometry = _placed(
            stored, format, usual | beside | checked_facts(stored.facts) | given, given
        )
    return Table(geometry, source.stem, stored.notes)


def _check_promised_size(size: tuple[int, int], given: Facts, beside: Facts) -> None:
    promised = given.get("size", beside.get("size", size))
    if promised != size:
        source, remedy = "its sidecar says", "export it again, or delete the sidecar"
        if "size" in given:
            source, remedy = "size is", "correct size"
        raise BadFileError(
            f"it has {size[0]} × {size[1]} samples but {source} {promised[0]} × {promised[1]}, "
            f"so it may be cut short or edited; {remedy}"
        )


def _placed(stored: Stored, format: Format, known: Facts, given: Facts) -> GridGeometry:
    notes, first_sample = stored.notes, known.get("first_sample", format.first_sample)
    heights = reorient(_heights(stored, known, given), "sw" if stored.axes else first_sample)
    axes = list(stored.axes or (np.arange(count, dtype=float) for count in heights.shape[::-1]))
    for axis, lines in enumerate(axes):
        start = given.get("origin", (lines[0],) * 2) if stored.axes else known.get("origin", (0, 0))
        if not stored.axes or "spacing" in given:
            axes[axis] = start[axis] + np.arange(len(lines)) * known.get("spacing", (1, 1))[axis]
        elif "origin" in given:
            axes[axis] = lines - lines[0] + start[axis]
        if not (np.diff(axes[axis]) > 0).all():
            raise BadFileError("its spacing is too small for its origin; correct one of them")
    if not stored.axes and "spacing" not in known:
        notes.append("Nothing gives its spacing, so samples are 1 apart; give spacing to set it.")
    if "first_sample" not in known:
        side = "north" if first_sample == "nw" else "south"
        notes.append(f"Its first row is taken as the {side}; give first_sample or preset if not.")
    nw_se = np.asarray(known.get("diagonal") == "nw-se")
    return GridGeometry(axes[0], axes[1], np.ascontiguousarray(heights), nw_se)


def _heights(stored: Stored, known: Facts, given: Facts) -> Floats:
    """In the file's order."""
    samples = stored.values
    holes = np.zeros(samples.shape, bool) if stored.holes is None else stored.holes
    if "hole_edges" in known:
        holes |= holes_from_edges(known["hole_edges"], samples.size).reshape(samples.shape)
    with np.errstate(all="ignore"):
        if "no_data" in known:
            mark = known["no_data"]
            holes |= samples == (samples.dtype.type(mark) if samples.dtype.kind == "f" else mark)
        graded = samples.dtype.kind == "u" and samples.dtype.itemsize <= 2
        if graded and "height_range" in known:
            heights = Encoding(samples.dtype, known["height_range"], None).decode(samples)
        else:
            heights = samples.astype(np.float64, copy=False)
    heights[holes] = np.nan
    low, high = np.fmin.reduce(heights, None), np.fmax.reduce(heights, None)
    if np.isnan(low):
        raise BadFileError("every sample in it is a hole; check that it is the right file")
    if max(-low, high) > FARTHEST:
        row, column = np.argwhere(abs(heights) > FARTHEST)[0]
        raise BadFileError(
            f"row {row + 1}, column {column + 1} is {heights[row, column]:.9g}, which is no "
            "height; give that as no_data if it marks a hole"
        )
    if graded and not known.keys() & {"height_range", "height_scale"}:
        stored.notes.append(
            f"Nothing gives its height range, so heights are the samples, {low:g} to {high:g}; "
            "give height_range to set it."
        )
    if "height_range" in given and not graded:
        if low < -0.5 or high > 1.5:
            raise BadFileError(
                f"its samples run from {low:.7g} to {high:.7g}, not from 0 to 1 as height_range "
                "needs; leave that out, or give height_scale"
            )
        heights *= given["height_range"][1] - given["height_range"][0]
        heights += given["height_range"][0]
    elif low in (-9999, -32768, -99999) and not known.keys() & {"no_data", "points"}:
        stored.notes.append(f"{low:g} is read as a height; give it as no_data if it marks a hole.")
    if "height_scale" in given:
        heights *= given["height_scale"]
    return heights
