"""The EPSG dataset's units and coordinate systems, from a table that `tools/` builds."""

import lzma
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_TABLE = Path(__file__).with_name("epsg.tsv.xz")


class Unit(NamedTuple):
    name: str
    metres: float

    @property
    def plural(self) -> str:
        return self.name.replace("foot", "feet") if "foot" in self.name else f"{self.name}s"


METRE = Unit("metre", 1.0)


@cache
def _rows(kind: str) -> dict[int, list[str]]:
    """The cells of each row of one kind, by its code."""
    rows = (line.split("\t") for line in lzma.decompress(_TABLE.read_bytes()).decode().splitlines())
    return {int(row[1]): row[2:] for row in rows if row[0] == kind}


def system_wkt(code: int) -> str:
    """As a .prj holds it. Empty for an unknown code."""
    return _rows("system").get(code, [""])[0]


def unit_with_code(code: int) -> Unit | None:
    row = _rows("unit").get(code)
    return Unit(row[1], float(row[0])) if row else None


def unit_of_length(metres: float) -> Unit:
    """Under the dataset's name, as every program spells a unit its own way."""
    if metres == 1:
        return METRE
    known = (Unit(name, float(length)) for length, name, _ in _rows("unit").values())
    nearest = min(known, key=lambda unit: abs(unit.metres - metres))
    is_same = abs(nearest.metres / metres - 1) < 1e-7
    return nearest if is_same else Unit(f"{metres:g} m unit", metres)


def unit_named(name: str) -> Unit | None:
    """From a name or a symbol, such as "ft", "Meters" or "US survey feet"."""
    for length, *names in _rows("unit").values():
        if _plain(name) in map(_plain, names):
            return Unit(names[0], float(length))
    return None


def _plain(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.lower())
    return letters.replace("feet", "foot").replace("meter", "metre").removesuffix("s")
