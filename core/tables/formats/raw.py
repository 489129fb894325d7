"""Bare samples. What the hints leave open is worked out from the data, or asked for."""

import math
import struct
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ..read.naming import called
from .base import (
    BadFileError,
    Bands,
    Facts,
    Header,
    Stored,
    Values,
    Writing,
    check_sides,
    write_bytes,
)
from .colours import samples_of

Size = tuple[int, int]  # columns and rows

# Terrain read the wrong way is noise: at least this many times rougher than read the right way.
_CLEAR_MARGIN = 3
_SAMPLED = 1 << 17
_PLAUSIBLE = (1e-20, 1e9)  # the largest of any terrain's samples lies between
_MOST_ASPECT = 16  # of the sizes that are tried in place of a square
_ORDERS = {"little": "<", "big": ">"}
_STATED_SIZES = ("<II", ">II", "<HH", ">HH")


class _Layout(NamedTuple):
    sample_type: str
    channels: int
    size: Size


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    yield from write_bytes(file, bands)


def reader(sample_types: tuple[str, ...]) -> Callable[[Path, Facts], Stored]:
    return partial(_read, sample_types)


def _read(usual_types: tuple[str, ...], path: Path, known: Facts) -> Stored:
    notes: list[str] = []
    types = (known["sample_type"],) if "sample_type" in known else usual_types
    if known.get("no_data", 0) < 0 and "sample_type" not in known:  # which no unsigned sample is
        types = tuple(name.removeprefix("u") for name in types)
    size = known.get("size")
    if size and known.get("transposed"):
        size = size[::-1]
    content = np.memmap(path, np.uint8, "r")[known.get("header", 0) :]
    layouts = _layouts(content, types, size, known)
    if not layouts and "header" not in known and (stated := _stated_size(content, types, size)):
        header, size = stated
        content = content[header:]
        layouts = _layouts(content, types, size, known)
        notes.append(f"Its first {header} bytes give its size, and are left out.")
    if not layouts:
        raise _misfit(len(content), types, size, known.get("channels", 1))
    readings = {
        (layout.sample_type, order): _pixels(content, layout, order)
        for layout in layouts
        for order in _orders(layout.sample_type, known)
    }
    name, order = _smoothest(readings, len(usual_types) == 1, notes)
    pixels = readings[name, order]
    check_sides(pixels.shape[1], pixels.shape[0])
    if order == "big" and "byte_order" not in known:
        notes.append(
            "It is read as big-endian, as only that gives terrain; "
            f"{called('byte_order')} overrides."
        )
    if name.startswith("int") and "sample_type" not in known:
        notes.append(f"It is read as {called(name)}, since {called('no_data')} is negative.")
    is_plain = pixels.shape[2] == 1 and "packing" not in known
    values = pixels[..., 0] if is_plain else samples_of(pixels, known.get("packing"), notes)
    if size is None and "sample_type" not in known and name == "uint8" and is_plain:
        _refuse_split_samples(np.ma.getdata(values))
    if size is None:
        _refuse_false_square(np.ma.getdata(values))
    return Stored(values, notes=notes)


def _orders(sample_type: str, known: Facts) -> list[str]:
    if np.dtype(sample_type).itemsize == 1:
        return ["little"]
    return [known["byte_order"]] if "byte_order" in known else list(_ORDERS)


def _layouts(
    content: Values, types: tuple[str, ...], size: Size | None, known: Facts
) -> list[_Layout]:
    """Those that account for every byte."""

    def fitting(names: Iterable[str], channels: int) -> list[_Layout]:
        found = []
        for name in names:
            width = np.dtype(name).itemsize * channels
            columns, rows = size or (math.isqrt(len(content) // width),) * 2
            if len(content) and columns * rows * width == len(content):
                found.append(_Layout(name, channels, (columns, rows)))
        return found

    if "channels" in known or "points" in known:
        return fitting(types, known.get("channels", 1))
    # A paint program saves RGB or RGBA. Four channels are as long as one of twice the side.
    painted = [name for name in types if name.startswith("uint")]
    rgba = [
        each for each in fitting(painted, 4) if _is_opaque_grey(_pixels(content, each, "little"))
    ]
    return rgba or fitting(types, 1) or fitting(painted, 3)


def _pixels(content: Values, layout: _Layout, order: str) -> Values:
    """A view, as [row, column, channel]."""
    samples = content.view(_ORDERS[order] + np.dtype(layout.sample_type).str[1:])
    columns, rows = layout.size
    planes = samples.reshape(layout.channels, rows, columns)
    # Paint programs can also save one channel after the other.
    if layout.channels > 2 and np.array_equal(*planes[:2, :: 1 + rows // 64]):
        return np.moveaxis(planes, 0, 2)
    return samples.reshape(rows, columns, layout.channels)


def _is_opaque_grey(pixels: Values) -> bool:
    red, green, blue, alpha = np.moveaxis(pixels[:: 1 + len(pixels) // 64], 2, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    return is_grey and red.min() < alpha.min() == np.iinfo(pixels.dtype).max


def _stated_size(
    content: Values, types: tuple[str, ...], size: Size | None
) -> tuple[int, Size] | None:
    """The length of a header of just the columns and rows, if they account for the rest."""
    start = content[:8].tobytes().ljust(8, b"\0")
    for form, name in product(_STATED_SIZES, types):
        columns, rows = struct.unpack_from(form, start)
        length = struct.calcsize(form) + columns * rows * np.dtype(name).itemsize
        if length == len(content) and size in (None, (columns, rows), (rows, columns)):
            return struct.calcsize(form), size or (columns, rows)
    return None


def _misfit(length: int, types: tuple[str, ...], size: Size | None, channels: int) -> BadFileError:
    kinds = " or ".join(map(called, types))
    others = f"{called('header')} or {called('channels')} if it has those"
    if size is None:
        return BadFileError(
            f"its {length:,} bytes are not a square of {kinds} samples; give {called('size')} as "
            f"columns and rows, {others}, or export it again if it was cut short"
        )
    count = size[0] * size[1] * channels
    needed = " or ".join(f"{count * np.dtype(name).itemsize:,}" for name in types)
    return BadFileError(
        f"{size[0]} × {size[1]} {kinds} samples take {needed} bytes but it has {length:,}; "
        f"correct {called('size')}, give {others}, or export it again if it was cut short"
    )


def _roughness(values: Values, stride: int = 1) -> float:
    """The mean step between neighbours in the file, against the spread. About 1.4 for noise."""
    first = np.arange(0, values.size - stride, 1 + values.size // _SAMPLED)
    with np.errstate(all="ignore"):
        here = values.flat[first].astype(np.float64)
        there = values.flat[first + stride].astype(np.float64)
        usable = np.isfinite(here + there)
        here = here[usable]
        there = there[usable]
        largest = abs(here).max(initial=0)
        if not len(here) or largest > _PLAUSIBLE[1] or 0 < largest < _PLAUSIBLE[0]:
            return math.inf
        spread = abs(here - here.mean()).mean()
        return float(abs(here - there).mean() / spread) if spread else 0.0


def _smoothest(
    readings: dict[tuple[str, str], Values], little_by_custom: bool, notes: list[str]
) -> tuple[str, str]:
    """The sample type and the byte order."""
    if len(readings) == 1:
        return next(iter(readings))
    scores = {key: _roughness(pixels[..., 0]) for key, pixels in readings.items()}
    rivals = [key for key in scores if scores[key] <= _CLEAR_MARGIN * min(scores.values())]
    one_type = len({name for name, _ in rivals}) == 1
    if len(rivals) == 1 or (one_type and np.array_equal(readings[rivals[0]], readings[rivals[1]])):
        return rivals[0]
    if one_type and little_by_custom:
        notes.append(f"It is read as little-endian; give {called('byte_order')} if it is noise.")
        return rivals[0]
    if one_type:
        raise BadFileError(
            f"its byte order is not evident; give {called('byte_order')} as "
            f"{called('little')} or {called('big')}, or else its {called('size')} and "
            f"{called('sample_type')}"
        )
    names = " or ".join(dict.fromkeys(called(name) for name, _ in rivals))
    raise BadFileError(f"its samples could be {names}; give {called('sample_type')}")


def _refuse_split_samples(values: Values) -> None:
    """1024 × 512 samples of 16 bits are as long as 1024² of 8, but only every other is smooth."""
    flat = values.reshape(-1)
    if _roughness(flat) > _CLEAR_MARGIN * min(_roughness(flat[::2]), _roughness(flat[1::2])):
        raise BadFileError(
            f"it is as long as {len(values)} × {len(values)} samples of 8 bits but looks like "
            f"wider ones that are no square; give {called('size')} as columns and rows"
        )


def _refuse_false_square(values: Values) -> None:
    """512 × 128 has as many samples as 256 × 256, but then rows of 256 do not line up."""
    side = len(values)
    widths = np.arange(max(2, side // _MOST_ASPECT), min(_MOST_ASPECT * side, values.size // 2) + 1)
    scores = {int(w): _roughness(values, int(w)) for w in widths[values.size % widths == 0]}
    # A few steps along a row are smooth too; a row's length is smoother than half of it.
    for width, score in sorted(scores.items(), key=lambda pair: pair[1]):
        if _CLEAR_MARGIN * score < min(scores[side], _roughness(values, width // 2)):
            raise BadFileError(
                f"it has as many samples as {side} × {side} but looks like "
                f"{width} × {values.size // width}; give {called('size')} as columns and rows"
            )
