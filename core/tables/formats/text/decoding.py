"""Text files as editors and spreadsheets save them."""

from pathlib import Path

from ..base import BadFileError

MOST_TEXT_BYTES = 2**31  # an 8193 × 8193 matrix at full precision is about 1.3 GB

_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "latin_1", "cp932", "gbk", "cp949", "cp1251"),
]
_ANY_MESS = 100  # rows of numbers look like no language, and must not be turned down for that
_HEAD_BYTES = 1 << 16
_LONGEST_QUOTE = 30


def read_text(path: Path) -> str:
    """The text with no byte order mark, and every line break as a line feed."""
    from charset_normalizer import from_bytes  # late, as most commands read no text

    not_text = BadFileError("it is not a text file; give it the extension of its real format")
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise BadFileError("a text file may have up to 2 GB; use a binary format, or split it")
    with path.open("rb") as file:
        if bytes(8) in file.read(_HEAD_BYTES):  # before gigabytes of something else are read
            raise not_text
    readings = from_bytes(path.read_bytes(), threshold=_ANY_MESS, cp_isolation=_ENCODINGS)
    # They come best first, but among numbers a few letters of UTF-8 rank below any code page.
    # No setting of the library mends that: `best()` garbles names, and the minus sign U+2212.
    best = min(
        readings, key=lambda each: each.encoding != "utf_8" or "\0" in str(each), default=None
    )
    text = str(best)
    if best is None or "\0" in text:
        raise not_text
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def quoted(cell: str) -> str:
    """Some of a file's text, short enough for a message."""
    return f'"{cell if len(cell) <= _LONGEST_QUOTE else cell[: _LONGEST_QUOTE - 3] + "..."}"'
