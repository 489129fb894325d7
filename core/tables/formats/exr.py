"""OpenEXR with real heights in R, G and B. Checked here and decoded by Blender.

The writer is ours because Blender's needs the whole picture at once and manages its colours,
and Blender's Python has no OpenEXR module.
"""

import struct
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .base import BadFileError, Bands, Facts, Header, Stored, Writing, check_size, cut_short
from .blender_images import decode_grey

_MAGIC = b"\x76\x2f\x31\x01"
_TILED, _DEEP_OR_MULTIPART = 0x200, 0x1800
_FLOAT, _ZIP_EACH_LINE = 2, 2
_LINES_PER_BLOCK = (1, 1, 1, 16, 32, 16, 32, 32, 32, 256, 256, 32)  # by compression


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    window = struct.pack("<4i", 0, 0, header.columns - 1, header.rows - 1)
    channels = b"".join(struct.pack("<cxi4xii", bytes([name]), _FLOAT, 1, 1) for name in b"BGR")
    file.write(_MAGIC + struct.pack("<i", 2))
    for name, kind, value in (
        ("channels", "chlist", channels + b"\0"),
        ("compression", "compression", bytes([_ZIP_EACH_LINE])),
        ("dataWindow", "box2i", window),
        ("displayWindow", "box2i", window),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", bytes(8)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    ):
        file.write(f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value)
    table = file.tell() + 1
    file.write(bytes(1 + 8 * header.rows))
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


def read(path: Path, known: Facts) -> Stored:
    content = path.read_bytes()
    if content[:4] != _MAGIC:
        raise BadFileError("it does not start as an OpenEXR file does; save it again as OpenEXR")
    try:
        columns, rows = _inspect(content)
    except BadFileError:
        raise
    except (struct.error, LookupError, ValueError, ZeroDivisionError):
        raise BadFileError("its header is cut short or damaged; copy or export it again") from None
    del content
    grey, clear = decode_grey(path, columns, rows)
    return Stored(grey, holes=clear)


def _attributes(content: bytes) -> tuple[dict[bytes, bytes], int]:
    """The header's values by name, and where it ends."""
    found, start = {}, 8
    while content[start]:
        name_end = content.index(0, start)
        kind_end = content.index(0, name_end + 1)
        end = kind_end + 5 + struct.unpack_from("<I", content, kind_end + 1)[0]
        found[content[start:name_end]], start = content[kind_end + 5 : end], end
    return found, start + 1


def _inspect(content: bytes) -> tuple[int, int]:
    """Columns and rows. Blender gives no error for missing blocks or unknown channels."""
    (flags,), (attributes, table) = struct.unpack_from("<i", content, 4), _attributes(content)
    names, rest = [], attributes[b"channels"]
    while rest[0]:
        names.append(rest[: rest.index(0)].decode("latin-1"))
        rest = rest[rest.index(0) + 17 :]
    if flags & _DEEP_OR_MULTIPART or set(names) - {"A"} not in ({"Y"}, {"R"}, set("RGB")):
        raise BadFileError(
            f"its channels are {', '.join(names[:8])!r}; save one layer with Y, R or RGB"
        )
    west, north, east, south = struct.unpack("<4i", attributes[b"dataWindow"])
    columns, rows = east - west + 1, south - north + 1
    check_size(columns, rows)
    if flags & _TILED:
        (width, depth), lead = struct.unpack_from("<II", attributes[b"tiles"]), 16
    else:
        width, depth, lead = columns, _LINES_PER_BLOCK[attributes[b"compression"][0]], 4
    offsets = np.frombuffer(content, "<u8", -(-columns // width) * -(-rows // depth), table)
    end = int(offsets.max()) + lead + 4
    end += int.from_bytes(content[end - 4 : end], "little")
    if end > len(content) or offsets.min() < table:
        raise cut_short(f"{columns} × {rows} pixels", f"only {len(content):,} bytes")
    return columns, rows
