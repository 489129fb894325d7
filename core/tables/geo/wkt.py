"""What the text of a .prj says of lengths: well-known text of any dialect, or ArcInfo's lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...options import FARTHEST
from .epsg import Unit, unit_named, unit_of_length
from .projection import Ellipsoid, Projection

_TOKEN = re.compile(r'(\w+)\s*[\[(]|([\])])|"([^"]*)"|([-+]?\.?\d[\d.eE+-]*)')
_KEYWORD_LINE = re.compile(r"^(\w+)[ \t]+(\w+)", re.MULTILINE)
_MOST_DEPTH = 20
# The dialects' names for each field of a Projection, without their spaces and underscores.
_PARAMETERS = {
    "meridian": re.compile(r"centralmeridian|longitudeof(natural|false)?origin"),
    "latitude": re.compile(r"latitudeof(natural|false)?origin"),
    "parallel": re.compile(r"standardparallel1|latitudeof(1st)?standardparallel"),
    "scale_factor": re.compile(r"scalefactor.*"),
    "false_easting": re.compile(r"falseeasting"),
    "false_northing": re.compile(r"falsenorthing"),
}


@dataclass(frozen=True)
class Definition:
    """A coordinate system, as far as it bears on sizes. What it does not say is None."""

    ellipsoid: Ellipsoid | None = None
    projection: Projection = field(default_factory=Projection)
    unit: Unit | None = None  # of a projected x and y
    height_unit: Unit | None = None


@dataclass
class _Node:
    """KEYWORD["text", number, CHILD[...]]"""

    keyword: str
    texts: list[str] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    children: list["_Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return re.sub(r"[\W_]", "", "".join(self.texts[:1]).lower())

    def every(self, *keywords: str) -> Iterator["_Node"]:
        """At any depth."""
        for child in self.children:
            if child.keyword in keywords:
                yield child
            yield from child.every(*keywords)

    def first(self, *keywords: str) -> "_Node":
        return next(self.every(*keywords), _Node(""))


def read_definition(text: str) -> Definition:
    root = _parse(text)
    if not root.children:
        return _from_keyword_lines(text)
    projected = root.first("PROJCS", "PROJCRS")
    return Definition(
        _ellipsoid(root.first("SPHEROID", "ELLIPSOID")),
        _projection(projected),
        _unit(projected),
        _unit(root.first("VERTCS", "VERT_CS", "VERTCRS")),
    )


def _parse(text: str) -> _Node:
    """It takes what it can of a damaged text, as the table may be sound."""
    path = [_Node("")]
    for keyword, end, quoted, number in _TOKEN.findall(text):
        if keyword and len(path) < _MOST_DEPTH:
            path.append(_Node(keyword.upper()))
            path[-2].children.append(path[-1])
        elif end and len(path) > 1:
            path.pop()
        elif number:
            path[-1].numbers.append(_sane_or_zero(number))
        else:
            path[-1].texts.append(quoted)
    return path[0]


def _sane_or_zero(numeral: str) -> float:
    try:
        return float(numeral) if 1 / FARTHEST < abs(float(numeral)) < FARTHEST else 0.0
    except ValueError:
        return 0.0


def _ellipsoid(node: _Node) -> Ellipsoid | None:
    radius, inverse_flattening, *_ = (*node.numbers, 0.0, 0.0)
    if radius <= 0:
        return None
    return Ellipsoid(radius, 1 / inverse_flattening if inverse_flattening > 1 else 0.0)


def _projection(projected: _Node) -> Projection:
    values = {
        name: parameter.numbers[0]
        for parameter in projected.every("PARAMETER")
        for name, spellings in _PARAMETERS.items()
        if parameter.numbers and spellings.fullmatch(parameter.name)
    }
    if "pseudomercator" in projected.name:  # GDAL gives it the method of the true one
        return Projection("pseudomercator", **values)
    return Projection(projected.first("PROJECTION", "METHOD").name, **values)


def _unit(system: _Node) -> Unit | None:
    """Its own, or that of its axes. Deeper ones are its planet's and its parameters'."""
    on_axes = [child for axis in system.every("AXIS") for child in axis.children]
    for node in (*system.children, *on_axes):
        if node.keyword in ("UNIT", "LENGTHUNIT") and node.numbers and node.numbers[0] > 0:
            return unit_of_length(node.numbers[0])
    return None


def _from_keyword_lines(text: str) -> Definition:
    words = dict(_KEYWORD_LINE.findall(text.lower()))
    zone = words.get("zone", words.get("fipszone", ""))
    return Definition(
        projection=Projection(
            words.get("projection", ""), zone=int(zone) if zone.isdecimal() else None
        ),
        unit=unit_named(words.get("units", "")),
        height_unit=unit_named(words.get("zunits", "")),
    )
