"""The start of an OpenEXR file: named attributes, for the writer and the reader."""

import mmap
import struct

MAGIC = b"\x76\x2f\x31\x01"
TILED = 0x200  # among the flags
FLOAT_CHANNEL = struct.pack("<i4xii", 2, 1, 1)  # 32 bits, and a sample in every pixel

_VERSION = 2


def header_bytes(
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
    return MAGIC + struct.pack("<i", _VERSION | (TILED if tiles else 0)) + body + b"\0"


def read_attributes(content: mmap.mmap) -> tuple[dict[bytes, bytes], int]:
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


def read_channels(listed: bytes) -> dict[str, bytes]:
    channels = {}
    while listed[0]:
        name, rest = listed.split(b"\0", 1)
        channels[name.decode("latin-1")] = rest[: len(FLOAT_CHANNEL)]
        listed = rest[len(FLOAT_CHANNEL) :]
    return channels
