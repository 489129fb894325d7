"""OpenEXR, with real heights in R, G and B.

The writer is ours because Blender's needs the whole picture at once and manages its colours,
and Blender's Python has no OpenEXR module.

A file is checked here and decoded by Blender, which gets a band at a time as a small file of its
own. It would hold a whole picture at eight times its size, and reads only channels with the names
that it knows.
"""

import mmap
import struct
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...numeric.chunks import even_slices
from .base import BadFileError, Bands, Facts, Header, Stored, Values, Writing, check_size, cut_short
from .blender_images import DAMAGED, decode
from .colours import samples_of

_ZIP_EACH_LINE = 2

_DEEP_OR_MULTIPART = 0x1800
_LINES_PER_BLOCK = (1, 1, 1, 16, 32, 16, 32, 32, 32, 256, 256, 32)  # by compression
_FIRST_RECENT_COMPRESSION = 10  # HTJ2K, which only later Blenders have
_BAND_PIXELS = 1 << 21

_MAGIC = b"\x76\x2f\x31\x01"
_TILED = 0x200  # among the flags
_FLOAT_CHANNEL = struct.pack("<i4xii", 2, 1, 1)  # 32 bits, and a sample in every pixel

_VERSION = 2


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    window = (0, 0, header.columns - 1, header.rows - 1)
    file.write(_header_bytes(dict.fromkeys("BGR", _FLOAT_CHANNEL), _ZIP_EACH_LINE, window))
    table = file.tell()
    file.write(bytes(8 * header.rows))
    offsets: list[int] = []
    for band in bands:
        lines = np.ascontiguousarray(np.tile(band, 3)).view(np.uint8)
        # The format's own preparation for zlib: even bytes, then odd ones, as differences.
        shuffled = np.hstack([lines[:, 0::2], lines[:, 1::2]])
        shuffled[:, 1:] = np.diff(shuffled, axis=1) + np.uint8(128)
        for line, prepared in zip(lines, shuffled, strict=True):
            packed = min(line.tobytes(), zlib.compress(prepared.tobytes(), 1), key=len)
            offsets.append(file.tell())
            file.write(struct.pack("<ii", len(offsets) - 1, len(packed)) + packed)
        yield
    file.seek(table)
    file.write(np.array(offsets, "<u8").tobytes())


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
        if content[:4] != _MAGIC:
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
    attributes, table = _read_attributes(content)
    if flags & _DEEP_OR_MULTIPART:
        raise BadFileError("it has several parts, or deep pixels; save the heights alone")
    channels = _for_blender(_read_channels(attributes[b"channels"]))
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
    if flags & _TILED:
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
    header = _header_bytes(picture.channels, picture.compression, window, picture.tiles)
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


def _header_bytes(
    channels: dict[str, bytes], compression: int, window: tuple[int, ...], tiles: bytes = b""
) -> bytes:
    """`channels` has each one's description by name. `window` is left, top, right and bottom."""
    listed = b"".join(name.encode() + b"\0" + each for name, each in channels.items())
    box = struct.pack("<4i", *window)
    attributes = [
        ("channels", "chlist", listed + b"\0"),
        ("compression", "compression", bytes([compression])),
        ("dataWindow", "box2i", box),
        ("displayWindow", "box2i", box),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", bytes(8)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    ]
    if tiles:
        attributes.append(("tiles", "tiledesc", tiles))
    body = b"".join(
        f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value
        for name, kind, value in attributes
    )
    return _MAGIC + struct.pack("<i", _VERSION | (_TILED if tiles else 0)) + body + b"\0"


def _read_attributes(content: mmap.mmap) -> tuple[dict[bytes, bytes], int]:
    """The values by name, and where the header ends. A damaged one raises a plain Python error."""
    found = {}
    start = 8
    while content[start]:
        name, _, _ = content[start : start + 512].split(b"\0", 2)
        kind_end = content.find(b"\0", start + len(name) + 1)
        (length,) = struct.unpack_from("<I", content, kind_end + 1)
        start = kind_end + 5 + length
        if start >= len(content):
            raise IndexError(start)
        found[name] = content[kind_end + 5 : start]
    return found, start + 1


def _read_channels(listed: bytes) -> dict[str, bytes]:
    channels = {}
    while listed[0]:
        name, rest = listed.split(b"\0", 1)
        channels[name.decode("latin-1")] = rest[: len(_FLOAT_CHANNEL)]
        listed = rest[len(_FLOAT_CHANNEL) :]
    return channels
