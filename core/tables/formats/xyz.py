"""Points on a lattice, one "x y z" to a line. A point that is left out is a hole."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...numeric.arrays import Floats, Ints
from .base import BadFileError, Bands, Facts, Header, Stored, Writing, check_size
from .delimited import NumberRows, read_number_rows

_NAMES = (
    ("x", "east", "easting"),
    ("y", "north", "northing"),
    ("z", "height", "elevation", "elev", "altitude"),
)
# Scattered points make a lattice too, but one that is nearly all holes.
_MOST_NODES_PER_POINT = 8


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    xs, ys = np.array(list(map(repr, header.xs.tolist())), object), iter(header.ys[::-1].tolist())
    for band in bands:
        for row, y in zip(band, ys, strict=False):
            ground = ~np.isnan(row)
            file.write(
                "".join(
                    map(f"{{}} {y!r} {{!r}}\n".format, xs[ground], row[ground].tolist())
                ).encode()
            )
        yield


def read(path: Path, known: Facts) -> Stored:
    return from_rows(read_number_rows(path, known.get("decimal"), named_columns), known)


def find_column(cells: list[str], axis: int) -> int | None:
    """The one heading that names x, y or z, as "X", "pos_x" or "Easting (m)" do."""
    words = [
        re.findall(r"[^\W_]+", re.sub(r"([a-z])([XYZ])\b", r"\1 \2", c).lower()) for c in cells
    ]
    for matches in (
        [k for k, some in enumerate(words) if some == [_NAMES[axis][0]]],
        [k for k, some in enumerate(words) if set(some) & set(_NAMES[axis])],
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def named_columns(cells: list[str]) -> list[int] | None:
    found = (find_column(cells, axis) for axis in range(3))
    columns = [column for column in found if column is not None]
    return columns if len(set(columns)) == 3 else None


def _heads_x_and_y(cells: list[str], width: int) -> bool:
    return len(cells) == width and len({None, find_column(cells, 0), find_column(cells, 1)}) == 3


def holds_points(rows: NumberRows) -> bool:
    """Whether a file that could be a matrix is a list of points instead."""
    if rows.chosen or any(_heads_x_and_y(cells, rows.values.shape[1]) for cells in rows.titles):
        return True
    if rows.values.shape[1] != 3 or np.isnan(rows.values[:, :2]).any():
        return False
    across, along = (len(np.unique(rows.values[:, axis])) for axis in (0, 1))
    places = len(np.unique(rows.values[:, :2], axis=0))
    return min(across, along) > 1 and across * along == places == len(rows.values)


def from_rows(rows: NumberRows, known: Facts) -> Stored:
    used = ~np.isnan(rows.values).all(1)
    lines, width = np.array(rows.lines)[used], int((~np.isnan(rows.values)).any(0).sum())
    if not rows.chosen and (width != 3 or np.isnan(rows.values[:, 2]).all()):
        raise BadFileError(
            f"line {lines[0]} has {width} numbers where x, y and z are expected; "
            "give just those three, or name them in a heading row"
        )
    x, y, z = rows.values[used][:, :3].T
    if np.isnan(x + y).any():
        raise BadFileError(f"line {lines[np.isnan(x + y)][0]} lacks its x or y; add it")
    if "points" in known and known["points"] != len(x):
        raise BadFileError(
            f"it has {len(x):,} points but its sidecar lists {known['points']:,}, so it is cut "
            "short or edited; export it again, or delete the sidecar"
        )
    (xs, column), (ys, row) = (_lines(v, known, axis) for axis, v in enumerate((x, y)))
    if len(xs) * len(ys) > _MOST_NODES_PER_POINT * len(x) and "size" not in known:
        raise BadFileError(
            "its points are scattered, not in rows and columns; grid them first, "
            "or import them as a mesh"
        )
    check_size(len(xs), len(ys))
    heights = np.full((len(ys), len(xs)), np.nan)
    heights[row, column] = z
    clashes = np.flatnonzero((heights[row, column] != z) & ~np.isnan(z))
    if len(clashes):
        raise BadFileError(
            f"the x and y of line {lines[clashes[0]]} come again with another height; keep one"
        )
    notes = []
    if len(x) < heights.size and "points" not in known:
        notes.append(
            f"{heights.size - len(x):,} points of the lattice are not listed, and are holes."
        )
    return Stored(heights, {"first_sample": "sw"}, notes, axes=(xs, ys))


def _lines(values: Floats, known: Facts, axis: int) -> tuple[Floats, Ints]:
    """The lattice's lines along one axis, and the line of each value."""
    if "points" in known:  # the sidecar also knows of lines that are all holes
        start, step, count = (known[name][axis] for name in ("origin", "spacing", "size"))
        place = (values - start) / step
        index = np.clip(np.rint(place), 0, count - 1)
        if abs(place - index).max() < 0.01:
            return start + step * np.arange(count), index.astype(np.intp)
    return np.unique(values, return_inverse=True)
