"""The tags that make a TIFF a map, read as GDAL reads them."""

from collections.abc import Mapping
from xml.etree import ElementTree

from ...options import Value
from ..formats.base import Facts, Header
from .coordinates import VERTICAL_SYSTEM, CoordinateSystem, GeoKeys
from .georeference import placing
from .map_frame import MapFrame

Tag = tuple[int, str, int, Value]  # number, type, count and value, as tifffile takes them

_PIXEL_SCALE = 33550
_TIE_POINTS = 33922
_TRANSFORMATION = 34264
_KEY_DIRECTORY = 34735
_KEY_NUMBERS = 34736
_KEY_TEXTS = 34737
_GDAL_METADATA = 42112
_GDAL_NO_DATA = 42113
TAG_NUMBERS = (
    *(_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEY_DIRECTORY, _KEY_NUMBERS, _KEY_TEXTS),
    *(_GDAL_METADATA, _GDAL_NO_DATA),
)

_RASTER_TYPE = 1025
_PIXEL_IS_AREA = 1
_PIXEL_IS_POINT = 2


def read_tags(tags: Mapping[int, Value], shape: tuple[int, int], given: Facts) -> dict[str, Value]:
    """What the tags, by their numbers, say of the table."""
    keys = _keys(tags)
    facts: dict[str, Value] = {}
    is_point = keys.pop(_RASTER_TYPE, None) == _PIXEL_IS_POINT
    if transform := _transform(tags, is_point):
        facts |= placing(transform, shape, given)
    if keys:
        facts["frame"] = MapFrame(CoordinateSystem(keys))
    if _GDAL_NO_DATA in tags and (void := str(tags[_GDAL_NO_DATA]).strip()):
        # Old Windows programs print NaN as 1.#QNAN.
        facts["void"] = float("nan" if "#" in void else void.replace(",", "."))
    if band_unit := _band_item(tags, "unittype"):
        facts["band_unit"] = band_unit
    if to_height := _band_scale(tags) or _vertical_scale(tags, keys):
        facts["to_height"] = to_height
    return facts


def _keys(tags: Mapping[int, Value]) -> GeoKeys:
    directory = tags.get(_KEY_DIRECTORY, ())
    numbers = tags.get(_KEY_NUMBERS, ())
    numbers = [numbers] if isinstance(numbers, float) else list(map(float, numbers))
    texts = str(tags.get(_KEY_TEXTS, "")).encode()
    keys: GeoKeys = {}
    for start in range(4, len(directory) - 3, 4):
        key, where, count, value = map(int, directory[start : start + 4])
        if where == _KEY_NUMBERS:
            keys[key] = numbers[value : value + count]
        elif where == _KEY_TEXTS:
            keys[key] = texts[value : value + count].decode(errors="replace").removesuffix("|")
        elif key and not where:
            keys[key] = value
    return keys


def _transform(tags: Mapping[int, Value], is_point: bool) -> list[float] | None:
    scale = tags.get(_PIXEL_SCALE, (0, 0))
    if scale[0] and scale[1]:
        column, row, _, x, y, _ = tags.get(_TIE_POINTS, (0,) * 6)[:6]
        width = scale[0]
        depth = -abs(scale[1])
        transform = [x - column * width, width, 0, y - row * depth, 0, depth]
    elif _TRANSFORMATION in tags:
        transform = [tags[_TRANSFORMATION][index] for index in (3, 0, 1, 7, 4, 5)]
    else:
        return None
    if is_point:
        transform[0] -= (transform[1] + transform[2]) / 2
        transform[3] -= (transform[4] + transform[5]) / 2
    return list(map(float, transform))


def _band_item(tags: Mapping[int, Value], role: str) -> str | None:
    try:
        root = ElementTree.fromstring(tags.get(_GDAL_METADATA, "<none/>"))
    except ElementTree.ParseError:
        return None  # as GDAL does
    return root.findtext(f"Item[@sample='0'][@role='{role}']")


def _band_scale(tags: Mapping[int, Value]) -> tuple[float, float] | None:
    scale = _band_item(tags, "scale")
    offset = _band_item(tags, "offset")
    return (float(scale or 1), float(offset or 0)) if scale or offset else None


def _vertical_scale(tags: Mapping[int, Value], keys: GeoKeys) -> tuple[float, float] | None:
    """With a vertical system, the third of each tag's numbers scales the heights."""
    scale = tags.get(_PIXEL_SCALE, ())
    tie = tags.get(_TIE_POINTS, ())
    if VERTICAL_SYSTEM not in keys or len(scale) < 3 or len(tie) < 6 or not scale[2]:
        return None
    return float(scale[2]), float(tie[5] - tie[2] * scale[2])


def tags_for(header: Header) -> list[Tag]:
    """Each sample is the middle of a pixel, and NaN is a hole."""
    width, depth = header.spacing
    corner = (header.xs[0] - width / 2, header.ys[-1] + depth / 2)
    keys = header.system.geo_keys() if header.system else {}
    return [
        (_PIXEL_SCALE, "d", 3, (width, depth, 0)),
        (_TIE_POINTS, "d", 6, (0, 0, 0, *corner, 0)),
        (_GDAL_NO_DATA, "s", 0, "nan"),
        *(_key_tags(keys | {_RASTER_TYPE: _PIXEL_IS_AREA}) if keys else ()),
        *(_unit_tags(header.system) if header.system else ()),
    ]


def _unit_tags(system: CoordinateSystem) -> list[Tag]:
    """The keys need not hold all that the raster or its .prj said of the heights."""
    unit = system.own_height_unit
    if unit is None:
        return []
    root = ElementTree.Element("GDALMetadata")
    ElementTree.SubElement(
        root, "Item", name="UNITTYPE", sample="0", role="unittype"
    ).text = unit.name
    return [(_GDAL_METADATA, "s", 0, ElementTree.tostring(root))]


def _key_tags(keys: GeoKeys) -> list[Tag]:
    # In revision 1.1, GDAL also heeds the vertical system.
    directory = [1, 1, int(VERTICAL_SYSTEM in keys), len(keys)]
    numbers: list[float] = []
    texts = b""
    for key, value in sorted(keys.items()):
        if isinstance(value, int):
            directory += [key, 0, 1, value]
        elif isinstance(value, list):
            directory += [key, _KEY_NUMBERS, len(value), len(numbers)]
            numbers += value
        else:
            text = value.encode(errors="replace") + b"|"
            directory += [key, _KEY_TEXTS, len(text), len(texts)]
            texts += text
    tags: list[Tag] = [(_KEY_DIRECTORY, "H", len(directory), directory)]
    if numbers:
        tags.append((_KEY_NUMBERS, "d", len(numbers), numbers))
    if texts:
        tags.append((_KEY_TEXTS, "s", 0, texts))
    return tags
