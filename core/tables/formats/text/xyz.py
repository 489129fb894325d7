"""Points on a lattice, one "x y z" to a line. A point that is left out is a hole."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ....numeric.arrays import Floats, Ints
from ...read.naming import called
from ..base import BadFileError, Bands, Facts, Header, Stored, Writing, check_size
from .delimited import NumberRows, read_number_rows

_NAMES = (
    ("x", "east", "easting"),
    ("y", "north", "northing"),
    ("z", "height", "elevation", "elev", "altitude"),
)
_DEGREE_NAMES = (("lon", "long", "lng", "longitude"), ("lat", "latitude"), ())
# Beside x, y or z, these make a heading something other than a position.
_OTHER_QUANTITIES = {
    *("scale", "scl", "size", "dim", "dimension", "dimensions", "extent", "error"),
    *("rot", "rotation", "euler", "quat", "quaternion", "angle", "uv"),
    *("normal", "dir", "direction", "forward", "up", "vel", "velocity"),
}
# Scattered points make a lattice too, but one that is nearly all holes.
_MOST_NODES_PER_POINT = 8
# A sidecar or a hint can vouch for a sparser one, but not for gigabytes from a few lines.
_MOST_VOUCHED_NODES_PER_POINT = 1024
_FEWEST_WITH_GAPS = 8  # points; fewer are as likely a small matrix
_HARMLESS_NODES = 2049**2

_SIDECAR_SLACK = 0.01  # in cells
_MOST_ROUNDING = 0.05  # in cells: how far apart the numbers of one line may be


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    xs = np.array(list(map(repr, header.xs.tolist())), object)
    ys = iter(header.ys[::-1].tolist())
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
    parted = (re.sub(r"([a-z])([XYZ])\b", r"\1 \2", cell).lower() for cell in cells)
    words = [set(re.findall(r"[^\W_]+", cell)) for cell in parted]
    words = [set() if some & _OTHER_QUANTITIES else some for some in words]
    for matches in (
        [k for k, some in enumerate(words) if some == {_NAMES[axis][0]}],
        [k for k, some in enumerate(words) if some & set(_NAMES[axis])],
        [k for k, some in enumerate(words) if some & set(_DEGREE_NAMES[axis])],
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def named_columns(cells: list[str]) -> list[int] | None:
    """After x and y alone, the heights may have any heading, such as a band's name."""
    x, y, z = (find_column(cells, axis) for axis in range(3))
    others = [k for k, cell in enumerate(cells) if cell.strip() and k not in (x, y)]
    if z is None and others == [len(cells) - 1]:
        z = others[0]
    columns = [column for column in (x, y, z) if column is not None]
    return columns if len(set(columns)) == 3 else None


def _heads_x_and_y(cells: list[str], width: int) -> bool:
    return len(cells) == width and len({None, find_column(cells, 0), find_column(cells, 1)}) == 3


def holds_points(rows: NumberRows) -> bool:
    """Whether a file that could be a matrix is a list of points instead."""
    if rows.chosen or any(_heads_x_and_y(cells, rows.values.shape[1]) for cells in rows.titles):
        return True
    filled = ~np.isnan(rows.values)
    if np.flatnonzero(filled.any(0)).tolist() != [0, 1, 2]:
        return False
    used = filled.any(1)
    if not filled[used, :2].all():
        return False
    lattice = _Lattice(rows.values[used, 0], rows.values[used, 1], {})
    columns, lines = lattice.size
    count = int(used.sum())
    # In a matrix, few of the first two columns' numbers come again; in a lattice nearly all do.
    repeats = count >= max(columns + lines, _FEWEST_WITH_GAPS)
    is_dense = count == columns * lines or (
        repeats and columns * lines <= _MOST_NODES_PER_POINT * count
    )
    return min(columns, lines) > 1 and is_dense and lattice.nodes_used() == count


class _Lattice:
    def __init__(self, x: Floats, y: Floats, known: Facts) -> None:
        self.xs, self.column = _exact_lines(x, known, 0)
        self.ys, self.row = _exact_lines(y, known, 1)
        if len(self.xs) * len(self.ys) > len(x) and "points" not in known:
            self._merge_rounded_lines()

    @property
    def size(self) -> tuple[int, int]:
        return len(self.xs), len(self.ys)

    def nodes_used(self) -> int:
        return _count_pairs(self.row, self.column)

    def _merge_rounded_lines(self) -> None:
        xs, column = _merged_lines(self.xs, self.column)
        ys, row = _merged_lines(self.ys, self.row)
        # Close lines that both have a point in one row are meant to be two.
        if (len(xs), len(ys)) != self.size and _count_pairs(row, column) == self.nodes_used():
            self.xs = xs
            self.ys = ys
            self.column = column
            self.row = row


def _count_pairs(row: Ints, column: Ints) -> int:
    return len(np.unique(row.astype(np.int64) << 32 | column))


def from_rows(rows: NumberRows, known: Facts) -> Stored:
    filled = ~np.isnan(rows.values)
    used = filled.any(1)
    lines = rows.lines[used]
    width = int(filled.any(0).sum())
    if not rows.chosen and (width != 3 or not filled[:, 2].any()):
        raise BadFileError(
            f"line {rows.lines[used.argmax()]} has {width} numbers where x, y and z are expected; "
            "give just those three, or head their columns x, y and z"
        )
    x, y, z = (rows.values if used.all() else rows.values[used])[:, :3].T
    if np.isnan(x + y).any():
        raise BadFileError(f"line {lines[np.isnan(x + y)][0]} lacks its x or y; add it")
    if "points" in known and known["points"] != len(x):
        raise BadFileError(
            f"it has {len(x):,} points but its sidecar lists {known['points']:,}, so it is cut "
            "short or edited; export it again, or delete the sidecar"
        )
    lattice = _Lattice(x, y, known)
    _check_density(lattice.size, len(x), known)
    heights = np.full(lattice.size[::-1], np.nan)
    heights[lattice.row, lattice.column] = z
    clashes = np.flatnonzero((heights[lattice.row, lattice.column] != z) & ~np.isnan(z))
    if len(clashes):
        raise BadFileError(
            f"the x and y of line {lines[clashes[0]]} come again with another height; keep one"
        )
    notes = rows.notes.copy()
    if len(x) < heights.size and "points" not in known:
        notes.append(
            f"{heights.size - len(x):,} points of the lattice are not listed, and are holes."
        )
    return Stored(heights, {"first_sample": "sw"}, notes, axes=(lattice.xs, lattice.ys))


def _check_density(size: tuple[int, int], points: int, known: Facts) -> None:
    nodes = size[0] * size[1]
    if "size" not in known and nodes > _MOST_NODES_PER_POINT * points:
        raise BadFileError(
            "its points are scattered, not in rows and columns; grid them first, "
            "or import them as a mesh"
        )
    if nodes > max(_HARMLESS_NODES, _MOST_VOUCHED_NODES_PER_POINT * points):
        raise BadFileError(
            f"its {points:,} points are too few for {size[0]} × {size[1]} samples; without its "
            f"sidecar and {called('size')}, just the part that they cover is read"
        )
    check_size(*size)


def _exact_lines(values: Floats, known: Facts, axis: int) -> tuple[Floats, Ints]:
    """The lattice's lines along one axis, and the line of each value."""
    if "points" in known:  # the sidecar also knows of lines that are all holes
        start, step, count = (known[name][axis] for name in ("origin", "spacing", "size"))
        place = (values - start) / step
        index = np.clip(np.rint(place), 0, count - 1)
        if abs(place - index).max() < _SIDECAR_SLACK:
            return start + step * np.arange(count), index.astype(np.int32)
    lines = np.unique(values)
    return lines, np.searchsorted(lines, values).astype(np.int32)


def _merged_lines(lines: Floats, index: Ints) -> tuple[Floats, Ints]:
    """The same, with lines that differ only by rounding made one."""
    gaps = np.diff(lines)
    if not len(gaps):
        return lines, index
    # The gap that most of the extent is made of; rounding makes many gaps, but little extent.
    rising = np.sort(gaps)
    cell = rising[np.searchsorted(np.cumsum(rising), rising.sum() / 2)]
    starts_line = np.concatenate([[True], gaps > _MOST_ROUNDING * cell])
    firsts = lines[starts_line]
    lasts = lines[np.roll(starts_line, -1)]
    if len(firsts) < 2 or (lasts - firsts).max() > _MOST_ROUNDING * cell:
        return lines, index
    merged = (firsts + lasts) / 2
    merged[[0, -1]] = lines[[0, -1]]  # so that every point is on the table
    return merged, (np.cumsum(starts_line, dtype=np.int32) - 1)[index]
