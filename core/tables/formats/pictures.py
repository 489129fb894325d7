"""BMP, TGA and JPEG, which are only read. Blender decodes them, once their size is checked."""

import mmap
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .base import BadFileError, Facts, Stored, check_size, cut_short
from .blender_images import decode_whole_numbers
from .colours import samples_of

Size = tuple[int, int]  # columns and rows

# The flattest JPEG still takes a bit for 64 pixels, and the other two take more.
_MOST_PIXELS_PER_BYTE = 1024
_OLD_BMP_HEADER = 12
_TGA_KINDS = (1, 2, 3, 9, 10, 11)  # palette, colour and grey; plain and run-length
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_END = b"\xff\xd9"


def read_bmp(path: Path, known: Facts) -> Stored:
    return _read(path, known, "BMP", _bmp_size)


def read_tga(path: Path, known: Facts) -> Stored:
    return _read(path, known, "TGA", _tga_size)


def read_jpeg(path: Path, known: Facts) -> Stored:
    stored = _read(path, known, "JPEG", _jpeg_size)
    stored.notes.append("JPEG is lossy, so the ground has ripples; use the original if you can.")
    return stored


def _read(
    path: Path, known: Facts, label: str, size_of: Callable[[mmap.mmap], Size | None]
) -> Stored:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        length = len(content)
        try:
            size = size_of(content)
        except struct.error:
            raise BadFileError("its header is cut short; copy or export it again") from None
    if size is None:
        raise BadFileError(f"it does not start as a {label} file does; save it again as {label}")
    columns, rows = size
    check_size(columns, rows)
    if columns * rows > _MOST_PIXELS_PER_BYTE * length:
        raise cut_short(f"{columns} × {rows} pixels", f"only {length:,} bytes")
    pixels = decode_whole_numbers(path, columns, rows, np.uint8)
    if not pixels[..., -1].any():  # many programs leave a fourth byte that they do not use at zero
        pixels = pixels[..., :3]
    notes: list[str] = []
    return Stored(samples_of(pixels, known.get("packing"), notes), notes=notes)


def _bmp_size(content: mmap.mmap) -> Size | None:
    if content[:2] != b"BM":
        return None
    (header_length,) = struct.unpack_from("<I", content, 14)
    layout = "<HH" if header_length == _OLD_BMP_HEADER else "<ii"
    columns, rows = struct.unpack_from(layout, content, 18)
    return columns, abs(rows)  # negative if the top row comes first


def _tga_size(content: mmap.mmap) -> Size | None:
    has_palette, kind, columns, rows = struct.unpack_from("<xBB9xHH", content)
    return (columns, rows) if has_palette <= 1 and kind in _TGA_KINDS else None


def _jpeg_size(content: mmap.mmap) -> Size | None:
    if content[:3] != b"\xff\xd8\xff":
        return None
    start = 2
    while True:
        marker, length = struct.unpack_from(">xBH", content, start)
        if marker in _JPEG_FRAMES:
            break
        start += 1 if marker == 0xFF else 2 + length  # 0xFF pads
    rows, columns = struct.unpack_from(">HH", content, start + 5)
    # Blender would fill the rest with grey.
    if content.rfind(_JPEG_END, start) < 0:
        raise cut_short(f"{columns} × {rows} pixels", "no end mark")
    return columns, rows
