"""OpenEXR, checked here and decoded by Blender.

Blender gets a band at a time, as a small file of its own. It would hold a whole picture at eight
times its size, and reads only channels with the names that it knows.
"""

import mmap
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...numeric.chunks import even_slices
from .base import BadFileError, Facts, Stored, Values, check_size, cut_short
from .blender_images import DAMAGED, decode
from .colours import samples_of
from .exr_header import MAGIC, TILED, header_bytes, read_attributes, read_channels

_DEEP_OR_MULTIPART = 0x1800
_LINES_PER_BLOCK = (1, 1, 1, 16, 32, 16, 32, 32, 32, 256, 256, 32)  # by compression
_FIRST_RECENT_COMPRESSION = 10  # HTJ2K, which only later Blenders have
_BAND_PIXELS = 1 << 21


@dataclass(frozen=True)
class _Picture:
    channels: dict[str, bytes]  # by the names that Blender is to see
    compression: int
    window: tuple[int, ...]  # left, top, right and bottom
    tiles: bytes  # their size, or nothing if it has lines
    depth: int  # of a block, in rows
    blocks: Values  # [row of blocks, block, start or end]


def read(path: Path, known: Facts) -> Stored:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[:4] != MAGIC:
            raise BadFileError(
                "it does not start as an OpenEXR file does; save it again as OpenEXR"
            )
        try:
            picture = _inspect(content)
        except BadFileError:
            raise
        except (struct.error, LookupError, OverflowError, ValueError, ZeroDivisionError):
            raise BadFileError(
                "its header is cut short or damaged; copy or export it again"
            ) from None
    left, top, right, bottom = picture.window
    columns = right - left + 1
    is_recent = picture.compression >= _FIRST_RECENT_COMPRESSION
    failure = _unknown_compression(picture.compression) if is_recent else DAMAGED
    values = np.empty((bottom - top + 1, columns), np.float32)
    notes: list[str] = []
    with tempfile.TemporaryDirectory(prefix="terrain-snap-") as folder:
        excerpt = Path(folder, "band.exr")
        for band in even_slices(len(picture.blocks), 1 + _BAND_PIXELS // (columns * picture.depth)):
            rows = values[band.start * picture.depth : band.stop * picture.depth]
            excerpt.write_bytes(_excerpt(path, picture, band))
            pixels = decode(excerpt, columns, len(rows), failure)
            if list(picture.channels) == ["A"]:
                pixels = pixels[..., 3:]
            rows[:] = np.ma.filled(samples_of(pixels, known.get("packing"), notes), np.nan)
    return Stored(values, notes=notes)


def _unknown_compression(number: int) -> str:
    return f"its compression, number {number}, is too new for this Blender; save it with ZIP or PIZ"


def _inspect(content: mmap.mmap) -> _Picture:
    """Blender gives no error for missing blocks."""
    (flags,) = struct.unpack_from("<i", content, 4)
    attributes, table = read_attributes(content)
    if flags & _DEEP_OR_MULTIPART:
        raise BadFileError("it has several parts, or deep pixels; save the heights alone")
    channels = _for_blender(read_channels(attributes[b"channels"]))
    compression = attributes[b"compression"][0]
    if compression >= len(_LINES_PER_BLOCK):
        raise BadFileError(_unknown_compression(compression))
    left, top, right, bottom = window = struct.unpack("<4i", attributes[b"dataWindow"])
    columns = right - left + 1
    rows = bottom - top + 1
    check_size(columns, rows)
    tiles = b""
    width = columns
    depth = _LINES_PER_BLOCK[compression]
    if flags & TILED:
        width, depth = struct.unpack_from("<II", attributes[b"tiles"])
        tiles = struct.pack("<IIB", width, depth, 0)  # without any smaller copies
    shape = (-(-rows // depth), -(-columns // width))
    starts = struct.unpack_from(f"<{shape[0] * shape[1]}Q", content, table)
    lead = 16 if tiles else 4  # the block's place, which its length follows
    ends = [
        start + lead + 4 + int.from_bytes(content[start + lead : start + lead + 4], "little")
        for start in starts
    ]
    if max(ends) > len(content) or min(starts) < table:
        raise cut_short(f"{columns} × {rows} pixels", f"only {len(content):,} bytes")
    blocks = np.array([starts, ends]).T.reshape(*shape, 2)
    return _Picture(channels, compression, window, tiles, depth, blocks)


def _for_blender(channels: dict[str, bytes]) -> dict[str, bytes]:
    """The same channels in the same order, with no layer's name, and a lone one named as grey."""
    names = [name.rpartition(".")[2] for name in channels]
    alpha = ["A"] if len(names) > 1 and names[0] == "A" else []
    if len(names) == len(alpha) + 1 and names[-1] not in ("Y", "R", "G", "B", "A"):
        names[-1] = "V"  # not Y, as DWA compression goes by the name
    if len(names) != len(alpha) + 1 and names != [*alpha, "B", "G", "R"]:
        raise BadFileError(
            f"its channels are {', '.join(list(channels)[:8])!r}; save one channel, or RGB"
        )
    return dict(zip(names, channels.values(), strict=True))


def _excerpt(path: Path, picture: _Picture, band: slice) -> bytes:
    """A file of some rows of blocks."""
    left, top, right, bottom = picture.window
    bottom = min(bottom, top + band.stop * picture.depth - 1)
    window = (left, top + band.start * picture.depth, right, bottom)
    header = header_bytes(picture.channels, picture.compression, window, picture.tiles)
    blocks = []
    with path.open("rb") as file:
        for row, places in enumerate(picture.blocks[band].tolist()):
            for start, end in places:
                file.seek(start)
                block = file.read(end - start)
                # A tile counts its row from the top of the window; lines have their own y.
                blocks.append(
                    block[:4] + struct.pack("<i", row) + block[8:] if picture.tiles else block
                )
    starts = np.cumsum([len(header) + 8 * len(blocks), *map(len, blocks[:-1])])
    return b"".join([header, starts.astype("<u8").tobytes(), *blocks])
