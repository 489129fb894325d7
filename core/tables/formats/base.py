"""What every file format is given to write, and gives back when it reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import TerrainSnapError
from ...numeric.arrays import Floats
from ...options import Value
from ..geo.coordinates import CoordinateSystem

MOST_FILE_SAMPLES = 16385**2
MOST_SIDE = 65537  # of a long, narrow table
LONGEST_SIDE = 1 << 21  # of a file that only a part is read from

Values = NDArray[Any]
Bands = Iterable[Values]  # runs of whole rows, in the file's order and sample type
Writing = Iterator[None]  # a writer yields after each band, so that Blender can draw meanwhile
Window = tuple[slice, slice]  # rows and columns, in the file's order
# Keyed by the names of the import hints. A file may also give "void", the sample that marks a hole,
# "to_height", a factor and an offset, "frame", a MapFrame, and "band_unit", the name of the
# heights' unit; a sidecar "points" and "hole_edges".
Facts = Mapping[str, Value]


class BadFileError(TerrainSnapError):
    """A fault inside a file. The message goes on from 'Cannot read "name": '."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong in reading a file into one sentence that names it."""
    try:
        yield
    except BadFileError as error:
        raise TerrainSnapError(f'Cannot read "{path.name}": {error}.') from None
    except OSError as error:
        raise TerrainSnapError(
            f'Cannot read "{path}" ({error.strerror or error}); check the path.'
        ) from None
    except MemoryError:
        raise TerrainSnapError(f'"{path.name}" does not fit in memory; split it.') from None


@dataclass(frozen=True)
class Header:
    name: str
    xs: Floats  # rising, whatever the file's order
    ys: Floats
    dtype: np.dtype
    first_sample: str
    diagonal: str
    height_range: tuple[float, float]
    unit: float = 1.0  # the engine's metres in one of these lengths
    system: CoordinateSystem | None = None

    @property
    def columns(self) -> int:
        return len(self.xs)

    @property
    def rows(self) -> int:
        return len(self.ys)

    @property
    def origin(self) -> list[float]:
        return [float(self.xs[0]), float(self.ys[0])]

    @property
    def spacing(self) -> list[float]:
        return [float(lines[-1] - lines[0]) / (len(lines) - 1) for lines in (self.xs, self.ys)]


@dataclass(frozen=True)
class LazySamples:
    """Samples that are decoded when a window of them is asked for."""

    shape: tuple[int, int]
    read: Callable[[Window], Values]

    def __getitem__(self, window: Window) -> Values:
        return self.read(window)


@dataclass
class Stored:
    values: Values | LazySamples  # [row, column] in the file's order; masked or NaN in holes
    facts: dict[str, Value] = field(default_factory=dict)  # what the file says of itself
    notes: list[str] = field(default_factory=list)  # what had to be assumed
    axes: tuple[Floats, Floats] | None = None  # if the file places each row and column

    def transpose(self) -> None:
        """For a file whose lines run along Y."""
        if not self.axes:
            self.values = self.values[:, :].T


class Reader(NamedTuple):
    read: Callable[[Path, Facts], Stored]
    first_sample: str = "nw"
    on_map: bool = False
    preset: str | None = None


@dataclass(frozen=True)
class Format:
    label: str
    suffixes: tuple[str, ...]
    write: Callable[[BinaryIO, Header, Bands], Writing]
    read: Callable[[Path, Facts], Stored] | None
    sample_types: tuple[str, ...]  # the first is the default
    first_sample: str = "nw"
    fixed_order: bool = False  # whether the format itself prescribes the first sample
    either_byte_order: bool = False
    on_map: bool = False  # whether it is for maps, so that terrain from one goes back to its place
    preset: str | None = None  # of the one engine that reads it
    has_prj: bool = False  # whether its coordinate system is in a file beside it
    advice: Callable[[Header], str] = lambda header: ""  # a warning for the export to give


def size_problem(columns: int, rows: int) -> bool:
    return min(columns, rows) < 2 or columns * rows > MOST_FILE_SAMPLES


def check_size(columns: int, rows: int) -> None:
    if size_problem(columns, rows):
        raise _wrong_size(columns, rows)


def check_sides(columns: int, rows: int) -> None:
    """For a file that need not be read whole, and so may be larger than a table."""
    if min(columns, rows) < 2 or max(columns, rows) > LONGEST_SIDE:
        raise _wrong_size(columns, rows)


def _wrong_size(columns: int, rows: int) -> BadFileError:
    return BadFileError(
        f"it comes to {columns} × {rows} samples, and a table has from 2 × 2 to "
        "16385 × 16385; export it again, in tiles if it is large"
    )


def cut_short(expected: str, found: str) -> BadFileError:
    return BadFileError(
        f"its header promises {expected} but the file holds {found}, so it is cut short or "
        "damaged; copy or export it again"
    )


def reorient(table: Values, first_sample: str) -> Values:
    """A view that swaps between the file's order and rows north, columns east, either way."""
    return table[:: -1 if first_sample[0] == "n" else 1, :: -1 if first_sample[1] == "e" else 1]


def write_bytes(file: BinaryIO, bands: Bands) -> Writing:
    for band in bands:
        file.write(np.ascontiguousarray(band).data)
        yield
