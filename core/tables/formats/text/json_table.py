"""JSON: rows under "heights" beside their placing, or a bare list of rows. null is a hole."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ....options import Value
from ..base import BadFileError, Bands, Facts, Header, Stored, Writing
from .decoding import quoted, read_text

JSON_TABLE_VERSION = 1
_PLACING = ("origin", "spacing", "first_sample", "diagonal")


def write(file: BinaryIO, header: Header, bands: Bands) -> Writing:
    placing = {name: getattr(header, name) for name in _PLACING}
    lead = json.dumps({"version": JSON_TABLE_VERSION, **placing})[:-1] + ', "heights": [\n'
    for band in bands:
        rows = ",\n".join(map(repr, band.tolist()))
        file.write((lead + rows.replace("nan", "null")).encode())
        lead = ",\n"
        yield
    file.write(b"\n]}\n")


def load(path: Path, parse_float: Callable[[str], float] = float) -> Value:
    text = read_text(path)
    try:
        return json.loads(text, parse_float=parse_float)
    except json.JSONDecodeError as error:
        raise BadFileError(
            f"its JSON breaks at line {error.lineno}, column {error.colno} ({error.msg}); "
            "correct it, or export it again if it was cut short"
        ) from None
    except (RecursionError, ValueError):
        raise BadFileError("its JSON is nested too deeply or has an endless number") from None


def check_version(version: Value, known: int) -> None:
    if type(version) not in (int, float) or not version >= 1:
        raise BadFileError('its "version" is missing or damaged; export it again')
    if version > known:
        raise BadFileError(
            f"its format is version {version} and this Terrain Snap reads up to {known}; update it"
        )


def read(path: Path, known: Facts) -> Stored:
    content = load(path)
    fields = content if isinstance(content, dict) else {"heights": content}
    check_version(fields.get("version", 1), JSON_TABLE_VERSION)
    rows = fields.get("heights")
    if not (isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows)):
        raise BadFileError('it has no list of rows; put one at the top level or under "heights"')
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise BadFileError(
                f"row {number} has {len(row)} heights but row 1 has {len(rows[0])}; "
                "make the rows equally long"
            )
        if not set(map(type, row)) <= {int, float, type(None)}:
            odd = next(cell for cell in row if type(cell) not in (int, float, type(None)))
            raise BadFileError(
                f"row {number} has {quoted(str(odd))}, which is not a JSON number; "
                "write numbers without quotes, and null for a hole"
            )
    try:
        values = np.array(rows, np.float64)
    except OverflowError:
        raise BadFileError("it has a number too large to be a height; correct it") from None
    return Stored(values, {name: fields[name] for name in _PLACING if name in fields})
