"""Text files as editors and spreadsheets save them."""

import codecs
from pathlib import Path

from .base import BadFileError

MOST_TEXT_BYTES = 2**31  # an 8193 × 8193 matrix at full precision is about 1.3 GB

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """The text with no byte order mark, and every line break as a line feed."""
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise BadFileError("a text file may have up to 2 GB; use a binary format, or split it")
    content = path.read_bytes()
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError:
        text = content.decode("cp1252", "replace")  # what Windows programs mean by "ANSI"
    if "\0" in text:
        raise BadFileError("it is not a text file; give it the extension of its real format")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    start = content[:200]
    for first, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[first::2].count(0) > 0.4 * len(start) and 0 not in start[1 - first :: 2]:
            return encoding
    return "utf-8"


def quoted(cell: str) -> str:
    """Some of a file's text, short enough for a message."""
    return f'"{cell if len(cell) <= 30 else cell[:27] + "..."}"'
