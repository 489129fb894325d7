"""PNG. Written here, a band at a time; checked here and decoded by a library.

The writer is ours because Blender's needs the whole picture as floats, manages its colours, and
runs only on the main thread, while other libraries are not in every install.
"""

import importlib.util
import struct
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .base import BadFileError, Bands, Facts, Header, Stored, Values, Writing, check_size, cut_short
from .blender_images import decode_whole_numbers
from .colours import samples_of

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_IHDR = struct.Struct(">IIBBBBB")
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_HEAD_BYTES = 33  # the signature and the first chunk
_FILTER_UP = 2
_PIECE = 1 << 14  # inflates to 16 MB at most


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    yield from write_picture(file, header.columns, header.rows, bands, 8 * header.dtype.itemsize)


def write_picture(
    file: BinaryIO, columns: int, rows: int, bands: Bands, bits: int = 8, rgba: bool = False
) -> Writing:
    """No gamma or profile is written, so no reader has a reason to change a value."""

    def chunk(kind: bytes, content: bytes) -> None:
        check = zlib.crc32(content, zlib.crc32(kind))
        file.write(struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", check))

    file.write(_SIGNATURE)
    chunk(b"IHDR", _IHDR.pack(columns, rows, bits, 6 if rgba else 0, 0, 0, 0))
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)  # on heights, as small as the slow levels
    above: Values = np.zeros((1, columns * bits // 8 * (4 if rgba else 1)), np.uint8)
    for band in bands:
        lines = band.astype(f">u{bits // 8}", order="C").view(np.uint8).reshape(len(band), -1)
        filtered = np.insert(np.diff(lines, axis=0, prepend=above), 0, _FILTER_UP, axis=1)
        above = lines[-1:]
        if packed := packer.compress(filtered.tobytes()):
            chunk(b"IDAT", packed)
        yield
    chunk(b"IDAT", packer.flush())
    chunk(b"IEND", b"")


def read(path: Path, known: Facts) -> Stored:
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    if start[:8] != _SIGNATURE or start[12:16] != b"IHDR" or len(start) < _HEAD_BYTES:
        raise BadFileError("it does not start as a PNG file does; save it again as PNG")
    columns, rows, bits, colour, *_ = _IHDR.unpack_from(start, 16)
    check_size(columns, rows)
    _check_chunks(memoryview(path.read_bytes()), columns, rows, bits * _CHANNELS.get(colour, 1))
    notes: list[str] = []
    pixels = _decode(path, columns, rows, bits)
    return Stored(samples_of(pixels, known.get("packing"), notes), notes=notes)


def _decode(path: Path, columns: int, rows: int, bits: int) -> Values:
    """[row, column, channel]. Blender takes up to 32 bytes a pixel, so it is the second choice."""
    if not importlib.util.find_spec("imagecodecs"):  # in a zip without the wheels
        return decode_whole_numbers(path, columns, rows, np.uint16 if bits == 16 else np.uint8)
    import imagecodecs

    try:
        return imagecodecs.png_decode(path.read_bytes()).reshape(rows, columns, -1)
    except (imagecodecs.PngError, ValueError):
        raise BadFileError("it cannot be decoded, so it is damaged; export it again") from None


def _check_chunks(content: memoryview, columns: int, rows: int, pixel_bits: int) -> None:
    """Blender would show a damaged file as black, and both decoders trust the stated size."""
    needed = rows * (1 + (columns * pixel_bits + 7) // 8)
    start = len(_SIGNATURE)
    kind = b""
    inflater = zlib.decompressobj()
    held = 0
    while kind != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if end > len(content):
            raise cut_short(f"at least {end:,} bytes", f"{len(content):,}")
        kind = bytes(content[start + 4 : start + 8])
        body = content[start + 8 : end - 4]
        try:
            sound = zlib.crc32(body, zlib.crc32(kind)) == int.from_bytes(content[end - 4 : end])
            for offset in range(0, len(body) if kind == b"IDAT" else 0, _PIECE):
                if held < needed:
                    held += len(inflater.decompress(body[offset : offset + _PIECE]))
        except zlib.error:
            sound = False
        if not sound and kind[:1].isupper():  # the other chunks do not bear on the pixels
            raise BadFileError(f"it is damaged after byte {start:,}; copy or export it again")
        start = end
    if held < needed:
        raise cut_short(f"{columns} × {rows} pixels", f"{held * rows // needed} rows")
