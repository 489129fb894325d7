"""Unreal's landscapes: the sizes that they take, their numbers, and the file beside a RAW."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

from .numbers import EngineNumbers, Placing

USUAL_SIDES = (127, 253, 505, 1009, 2017, 4033, 8129)
CENTIMETRES = 100  # in a metre
_SECTIONS = (63, 127, 255, 31, 15, 7)  # quads along one, from the most usual
_SECTIONS_ACROSS = (1, 2)  # a component
_MOST_OLD_COMPONENTS = 32  # along a side, in every version
_MOST_COMPONENTS = 256  # in 5.8
_MOST_QUADS = 8191  # along a side; the editor clamps a larger landscape
_TILE_NAME = re.compile(r"[xyuv]-?[0-9]", re.IGNORECASE)
# What Unreal refuses in the name of an object or of its package.
_NOT_IN_NAMES = re.compile(r"""[\s\x00-\x1f"',/.:|&!~@#(){}\[\]=;^%$`\\*?<>]+""")
_RAW_FIELDS = {"width", "height", "bpp"}


def sides(for_every_version: bool) -> tuple[tuple[int, ...], ...]:
    """For each size of component, the numbers of samples that a side may have."""
    groups = []
    for quads in (section * across for section in _SECTIONS for across in _SECTIONS_ACROSS):
        most = _MOST_OLD_COMPONENTS
        if not for_every_version:
            most = max(most, min(_MOST_COMPONENTS, _MOST_QUADS // quads))
        groups.append(tuple(count * quads + 1 for count in range(1, most + 1)))
    return tuple(groups)


def _components(table: Placing) -> tuple[int, int, list[int]]:
    """Quads along a section, sections across a component, and components along X and Y."""
    quads = (table.columns - 1, table.rows - 1)
    return next(
        (section, across, [count // (section * across) for count in quads])
        for most in (_MOST_OLD_COMPONENTS, _MOST_COMPONENTS)
        for section in _SECTIONS
        for across in _SECTIONS_ACROSS
        if all(count % (section * across) == 0 for count in quads)
        and max(quads) <= section * across * most
    )


def numbers(table: Placing) -> EngineNumbers:
    # Height = location.z + (sample - 32768) / 128 × scale.z
    scale = table.size[2] * CENTIMETRES * 128 / 65535
    west, north, low = (CENTIMETRES * each for each in (table.west, table.north, table.low))
    section, across, components = _components(table)
    return {
        "location": [west, -north, low + 256 * scale],
        "scale": [CENTIMETRES * table.cell[0], CENTIMETRES * table.cell[1], scale],
        "section_size": [section, section],
        "sections_per_component": [across, across],
        "components": list(components),
    }


def advice(name: str, table: Placing) -> Iterator[str]:
    if _TILE_NAME.search(name):
        yield (
            f'Unreal may take "{name}" for a tile; '
            "avoid x, y, u or v before a number, also with a minus sign between."
        )
    quads = max(table.columns, table.rows) - 1
    components = max(_components(table)[2])
    if quads > _MOST_QUADS:
        yield (
            f"A side has {quads:,} quads, and Unreal's editor clamps it to {_MOST_QUADS:,}; "
            f"keep to {USUAL_SIDES[-1]:,} samples, or export parts with bounds."
        )
    elif components > _MOST_OLD_COMPONENTS:
        yield (
            f"A side has {components} components, which Unreal 5.8 takes but older editors clamp "
            f"to {_MOST_OLD_COMPONENTS}; for those, leave the resolution out."
        )


def legal_names(names: list[str]) -> list[str]:
    """Those that are legal stay. Unreal tells no names apart by their case, and reserves None."""
    cleaned = {name: _NOT_IN_NAMES.sub("_", name) for name in set(names)}
    legal: dict[str, str] = {}
    taken = {"none"}
    for name in sorted(cleaned, key=lambda name: (cleaned[name] != name, name)):
        stem = name if cleaned[name] == name else cleaned[name].strip("_") or "Asset"
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        candidates = itertools.chain([stem], numbered)
        legal[name] = next(each for each in candidates if each.casefold() not in taken)
        taken.add(legal[name].casefold())
    return [legal[name] for name in names]


def raw_sidecar_path(table: Path) -> Path:
    """Without this file, Unreal takes a RAW for a square. Ours keeps its longer name."""
    return table.with_suffix(".json")


def raw_sidecar(columns: int, rows: int) -> bytes:
    return json.dumps({"width": columns, "height": rows, "bpp": 16}).encode() + b"\n"


def is_free_for_raw_sidecar(path: Path) -> bool:
    """Whether nothing is there but an earlier one. Any other file of that name is the user's."""
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(1024))  # one of Unreal's is far shorter
    except FileNotFoundError:
        return True
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(fields, dict) and fields.keys() == _RAW_FIELDS
