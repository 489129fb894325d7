"""The file beside a table, `<file name>.json`, that says how to read it and where it goes."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..numeric.arrays import Flags, Ints
from ..options import Value
from .formats.base import BadFileError
from .formats.text import json_table
from .geo.map_frame import MapFrame
from .read.hints import checked_facts

# Version 2 added `transposed`. Any other table still says 1, so that the first release reads it.
SIDECAR_VERSION = 2
_KIND = "terrain-snap height table"
_NEEDED = ("size", "origin", "spacing", "sample_type", "byte_order", "first_sample", "diagonal")


def sidecar_path(table: Path) -> Path:
    return table.with_name(table.name + ".json")


def write_sidecar(path: Path, fields: Mapping[str, object]) -> None:
    version = SIDECAR_VERSION if fields.get("transposed") else 1
    everything = {"format": _KIND, "version": version, **fields}
    lines = (f'  "{name}": {json.dumps(value)}' for name, value in everything.items())
    path.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def names_a_mask(table: Path) -> bool:
    """Whether an earlier export wrote a mask for this table. Any other is the user's own file."""
    try:
        fields = json_table.load(sidecar_path(table))
    except (OSError, BadFileError):
        return False
    return isinstance(fields, dict) and bool(fields.get("mask"))


def run_edges(holes: Flags, offset: int, before: bool) -> Ints:
    """The sample numbers at which flat `holes`, which start at `offset`, begin or end."""
    return np.flatnonzero(np.diff(holes, prepend=before)) + offset


def holes_from_edges(edges: Ints, count: int) -> Flags:
    lengths = np.diff(edges, prepend=0, append=count)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def read_sidecar(path: Path) -> dict[str, Value]:
    """What it says of its table, keyed as the hints are, with `points`, `hole_edges`,
    `transposed` and `frame` too.
    """
    fields = json_table.load(path, _whole_if_it_can_be)
    if not isinstance(fields, dict) or fields.get("format") != _KIND:
        raise BadFileError("it is not a Terrain Snap sidecar; move or rename it")
    json_table.check_version(fields.get("version"), SIDECAR_VERSION)
    # Float samples are heights already, so their range is only for people to read.
    names = [*_NEEDED, *["height_range"] * (fields.get("sample_type") in ("uint8", "uint16"))]
    for name in names:
        if fields.get(name) is None:
            raise BadFileError(f'it has no "{name}"; export the table again')
    facts = checked_facts({name: fields[name] for name in names})
    if fields.get("transposed"):
        facts["transposed"] = True
    if fields.get("map"):
        facts["frame"] = MapFrame.from_record(fields["map"])
        if facts["frame"] is None:
            raise BadFileError('its "map" is damaged or from a later version; remove that key')
    count = facts["size"][0] * facts["size"][1]
    edges = fields.get("hole_edges", [])
    if not (
        isinstance(edges, list)
        and set(map(type, edges)) <= {int}
        and edges == sorted(edges)
        and all(0 <= edge <= count for edge in edges[:1] + edges[-1:])
        and type(fields.get("holes", 0)) is int
    ):
        raise BadFileError("its holes do not fit its size; export the table again")
    if edges:
        facts["hole_edges"] = np.array(edges)
    facts["points"] = count - fields.get("holes", 0) * (fields.get("fill") is None)
    return facts


def _whole_if_it_can_be(text: str) -> float:
    """Some programs save every number with a point."""
    value = float(text)
    return int(value) if value.is_integer() else value
