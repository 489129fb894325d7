"""Samples with no header. What the hints leave open is worked out from the data, or asked for."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .base import (
    BadFileError,
    Bands,
    Facts,
    Header,
    Stored,
    Values,
    Writing,
    check_size,
    write_bytes,
)

# Terrain read the wrong way is noise: at least this many times rougher than read the right way.
_CLEAR_MARGIN = 3
_SAMPLED = 1 << 17
_ORDERS: dict[str, Any] = {"little": "<", "big": ">"}


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    yield from write_bytes(file, bands)


def reader(sample_types: tuple[str, ...]) -> Callable[[Path, Facts], Stored]:
    return partial(_read, sample_types)


def _read(sample_types: tuple[str, ...], path: Path, known: Facts) -> Stored:
    length = path.stat().st_size
    types = (known["sample_type"],) if "sample_type" in known else sample_types
    sizes = {name: _size_for(length, name, known.get("size")) for name in types}
    fitting = {name: size for name, size in sizes.items() if size}
    if not fitting:
        raise _misfit(length, types, known.get("size"))
    for size in fitting.values():
        check_size(*size)
    content = np.fromfile(path, np.uint8)
    readings = {
        (name, order): content.view(np.dtype(name).newbyteorder(_ORDERS[order]))
        for name in fitting
        for order in (["little"] if name == "uint8" else _orders(known))
    }
    name, order = _smoothest(readings, little_by_custom=len(sample_types) == 1)
    values, (columns, rows) = readings[name, order], fitting[name]
    notes = []
    if order == "big" and "byte_order" not in known:
        notes.append("It is read as big-endian, as only that gives terrain; byte_order overrides.")
    if "size" not in known:
        _refuse_false_square(values, columns)
    return Stored(values.reshape(rows, columns), notes=notes)


def _orders(known: Facts) -> list[str]:
    return [known["byte_order"]] if "byte_order" in known else list(_ORDERS)


def _size_for(length: int, name: str, size: tuple[int, int] | None) -> tuple[int, int] | None:
    width = np.dtype(name).itemsize
    columns, rows = size or (math.isqrt(length // width),) * 2
    return (columns, rows) if length and columns * rows * width == length else None


def _misfit(length: int, types: tuple[str, ...], size: tuple[int, int] | None) -> BadFileError:
    kinds = " or ".join(types)
    if size is None:
        return BadFileError(
            f"its {length:,} bytes are not a square of {kinds} samples; "
            "give size as columns and rows, or export it again if it was cut short"
        )
    needed = " or ".join(f"{size[0] * size[1] * np.dtype(name).itemsize:,}" for name in types)
    return BadFileError(
        f"{size[0]} × {size[1]} {kinds} samples take {needed} bytes but it has {length:,}; "
        "correct size, or export it again if it was cut short"
    )


def _roughness(values: Values, stride: int = 1) -> float:
    """The mean step between neighbours, against the spread. About 1.4 for noise."""
    first = np.arange(0, len(values) - stride, 1 + len(values) // _SAMPLED)
    with np.errstate(all="ignore"):
        here, there = (values[first + shift].astype(np.float64) for shift in (0, stride))
        usable = np.isfinite(here + there)
        here, there = here[usable], there[usable]
        if not len(here) or abs(here).max() > 1e9 or 0 < abs(here).max() < 1e-20:
            return math.inf
        spread = abs(here - here.mean()).mean()
        return float(abs(here - there).mean() / spread) if spread else 0.0


def _smoothest(readings: dict[tuple[str, str], Values], little_by_custom: bool) -> tuple[str, str]:
    scores = {key: _roughness(values) for key, values in readings.items()}
    rivals = [key for key in scores if scores[key] <= _CLEAR_MARGIN * min(scores.values())]
    one_type = len({name for name, _ in rivals}) == 1
    if len(rivals) == 1 or (one_type and little_by_custom):
        return rivals[0]
    if one_type and np.array_equal(readings[rivals[0]], readings[rivals[1]]):
        return rivals[0]
    if one_type:
        raise BadFileError("its byte order is not evident; give byte_order as little or big")
    names = " or ".join(dict.fromkeys(name for name, _ in rivals))
    raise BadFileError(f"its samples could be {names}; give sample_type")


def _refuse_false_square(values: Values, side: int) -> None:
    """512 × 128 has as many samples as 256 × 256, but then rows of 256 do not line up."""
    widths = np.arange(max(2, side // 16), min(16 * side, len(values) // 2) + 1)
    scores = {int(w): _roughness(values, int(w)) for w in widths[len(values) % widths == 0]}
    # A few steps along a row are smooth too; a row's length is smoother than half of it.
    for width, score in sorted(scores.items(), key=lambda pair: pair[1]):
        if _CLEAR_MARGIN * score < min(scores[side], _roughness(values, width // 2)):
            raise BadFileError(
                f"it has as many samples as {side} × {side} but looks like "
                f"{width} × {len(values) // width}; give size as columns and rows"
            )
