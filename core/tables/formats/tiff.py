"""TIFF and GeoTIFF, through tifffile. Blender's loader gives wrong numbers for some, unnoticed."""

import importlib.util
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ...errors import TerrainSnapError
from ..geo import geotiff
from .base import (
    MOST_FILE_SAMPLES,
    BadFileError,
    Bands,
    Facts,
    Header,
    LazySamples,
    Stored,
    Values,
    Window,
    Writing,
    cut_short,
    write_bytes,
)
from .colours import samples_of

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

LIBRARIES = ("tifffile", "imagecodecs")
_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF
_COLOUR = (2, 6)  # as the photometric interpretation: RGB, and YCbCr
_PALETTE = 3
_FOR_PRINT = (5, 8, 9, 10)
_ALPHA = (1, 2)  # as an extra sample
_MASK = 4  # as a page's type
_LERC = 34887
_STRIP_BYTES = 1 << 18


def require_libraries() -> None:
    if not all(map(importlib.util.find_spec, LIBRARIES)):
        raise TerrainSnapError(
            "TIFF needs the packages tifffile and imagecodecs, which this install lacks; install "
            "the zip that tools/build_zip.py makes for your platform, or install them with pip."
        )


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    """Uncompressed, which every program reads. tifffile lays the file out, and the rows go in."""
    require_libraries()
    import tifffile

    start, _ = tifffile.imwrite(
        file,
        shape=(header.rows, header.columns),
        dtype=header.dtype,
        byteorder="<",
        photometric="minisblack",
        rowsperstrip=max(1, _STRIP_BYTES // (header.columns * header.dtype.itemsize)),
        metadata=None,
        software="Terrain Snap",
        extratags=[(*tag, True) for tag in geotiff.tags_for(header)],
        returnoffset=True,
    )
    file.seek(start)
    yield from write_bytes(file, bands)


def read(path: Path, known: Facts) -> Stored:
    with path.open("rb") as file:
        if file.read(4) not in _SIGNATURES:
            raise BadFileError("it does not start as a TIFF file does; save it again as TIFF")
    require_libraries()
    with _opened(path) as tiff:
        page = tiff.pages.first
        shape = (page.imagelength, page.imagewidth)
        _check(page, path.stat().st_size)
        tags = {number: page.tags.valueof(number) for number in geotiff.TAG_NUMBERS}
        facts = geotiff.read_tags({k: v for k, v in tags.items() if v is not None}, shape, known)
        notes = []
        if page.photometric == _PALETTE:
            notes.append("It has a palette, which is left out: heights are the colours' numbers.")
        if page.samplesperpixel > len(_bands(page, known)):
            notes.append(f"It has {page.samplesperpixel} bands, and heights come from the first.")
    read_window = partial(_samples, path, known, facts.get("void"), notes)
    return Stored(LazySamples(shape, read_window), facts, notes)


@contextmanager
def _opened(path: Path) -> Iterator["TiffFile"]:
    import tifffile

    quiet = logging.NullHandler()  # or its remarks on odd tags go to stderr
    tifffile.logger().addHandler(quiet)
    try:
        with tifffile.TiffFile(path) as tiff:
            yield tiff
    except (TerrainSnapError, MemoryError, PermissionError):
        raise
    except Exception:  # tifffile and each of its codecs raise their own kinds
        raise BadFileError("it is cut short or damaged; copy or export it again") from None
    finally:
        tifffile.logger().removeHandler(quiet)


def _check(page: "TiffPage", length: int) -> None:
    import tifffile

    if page.dtype is None or page.dtype.kind not in "biuf" or page.imagedepth > 1:
        raise BadFileError("its samples are not plain numbers; save it with integers or floats")
    if page.photometric in _FOR_PRINT:
        raise BadFileError("it is in CMYK or Lab, which hold no heights; save it as grey or RGB")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise BadFileError(
            f"its compression, number {int(page.compression)}, has no decoder here; "
            "save it with Deflate or LZW"
        )
    rows, columns = _segment_shape(page)
    if rows * columns > MOST_FILE_SAMPLES:
        raise BadFileError(f"it is one piece of {columns} × {rows} samples; save it with tiles")
    ends = np.add(page.dataoffsets, page.databytecounts, dtype=np.float64)
    if len(ends) < np.prod(page.chunked, dtype=np.float64) or not 0 < ends.max() <= length:
        raise cut_short(f"{page.imagewidth} × {page.imagelength} pixels", f"only {length:,} bytes")


def _segment_shape(page: "TiffPage") -> tuple[int, int]:
    """The rows and columns of a tile or a strip."""
    if page.is_tiled:
        return page.tilelength, page.tilewidth
    return page.rowsperstrip, page.imagewidth


def _bands(page: "TiffPage", known: Facts) -> list[int]:
    """Those that are read: the grey or the three colours, and alpha."""
    count = page.samplesperpixel
    in_colour = count >= 3 and (page.photometric in _COLOUR or "packing" in known)
    first_extra = count - len(page.extrasamples)
    alpha = [first_extra + k for k, kind in enumerate(page.extrasamples) if kind in _ALPHA]
    return ([0, 1, 2] if in_colour else [0]) + alpha[:1]


def _samples(
    path: Path, known: Facts, void: float | None, notes: list[str], window: Window
) -> Values:
    with _opened(path) as tiff:
        page = tiff.pages.first
        pixels, absent = _pixels(page, _bands(page, known), window)
        samples = samples_of(pixels, known.get("packing"), notes)
        # GDAL fills the pieces that a file leaves out with its no-data value, or else with zero.
        holes = absent if void is not None else np.zeros_like(absent)
        for other in tiff.pages[1:]:
            mask = other.aspage()
            if mask.subfiletype == _MASK and mask.shaped[2:4] == page.shaped[2:4]:
                holes |= _pixels(mask, [0], window)[0][..., 0] == 0
        shape = page.shaped[2:4]
    outside_mask = path.with_name(f"{path.name}.msk")  # where GDAL keeps it unless told otherwise
    if outside_mask.exists():
        with _opened(outside_mask) as tiff:
            if tiff.pages.first.shaped[2:4] == shape:
                holes |= _pixels(tiff.pages.first, [0], window)[0][..., 0] == 0
    return np.ma.masked_array(samples, holes)


def _pixels(page: "TiffPage", bands: list[int], window: Window) -> tuple[Values, Values]:
    """[row, column, band], and where the file has none. Only the window's pieces are decoded."""
    rows = np.arange(page.imagelength)[window[0]]
    columns = np.arange(page.imagewidth)[window[1]]
    dtype = np.uint8 if page.dtype == bool else page.dtype
    pixels = np.zeros((len(rows), len(columns), len(bands)), dtype)
    absent = np.zeros(pixels.shape[:2], bool)
    depth, width = _segment_shape(page)
    across = -(-page.imagewidth // width)
    per_plane = across * -(-page.imagelength // depth)
    planar = page.shaped[0] > 1
    column_runs = _runs(columns, width)
    for segment_row, our_rows, its_rows in _runs(rows, depth):
        for segment_column, our_columns, its_columns in column_runs:
            for place, plane in enumerate(bands if planar else [0]):
                segment = _segment(page, plane * per_plane + segment_row * across + segment_column)
                if segment is None:
                    absent[our_rows, our_columns] = True
                elif planar:
                    pixels[our_rows, our_columns, place] = segment[its_rows, its_columns, 0]
                else:
                    pixels[our_rows, our_columns] = segment[its_rows, its_columns][..., bands]
    return pixels, absent


def _runs(wanted: Values, length: int) -> list[tuple[int, slice, slice]]:
    """For evenly spaced lines: each segment that has some, their places, and theirs in it."""
    step = int(wanted[1] - wanted[0]) if len(wanted) > 1 else 1
    segments, starts, counts = np.unique(wanted // length, return_index=True, return_counts=True)
    firsts = wanted[starts] % length
    return [
        (segment, slice(start, start + count), slice(first, first + (count - 1) * step + 1, step))
        for segment, start, count, first in np.stack([segments, starts, counts, firsts], 1).tolist()
    ]


def _segment(page: "TiffPage", index: int) -> Values | None:
    """One tile or strip, as [row, column, band]."""
    if not (page.dataoffsets[index] and page.databytecounts[index]):
        return None
    file = page.parent.filehandle
    file.seek(page.dataoffsets[index])
    content = file.read(page.databytecounts[index])
    decoded, *_ = page.decode(content, index, jpegtables=page.jpegtables)
    if decoded is None:
        return None
    if page.compression == _LERC and decoded.dtype.kind == "f":
        return np.where(_lerc_validity(content, decoded.shape[1:3]), decoded[0], np.nan)
    return decoded[0]


def _lerc_validity(content: bytes, shape: tuple[int, ...]) -> Values:
    """[row, column, 1]. LERC keeps NaN in a mask, which tifffile leaves out."""
    import imagecodecs

    _, valid = imagecodecs.lerc_decode(content, masks=True)
    return np.ones((*shape, 1), bool) if valid is None else valid.reshape(-1, *shape, 1)[0]
