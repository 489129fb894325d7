"""A table as a level needs it: at its true size in the level's units, and near the origin.

1. Choose a frame: an earlier import's of the same place, one centred on the table, or none.
2. Its scales are the ground's metres in a unit of the map, times the level's units in a metre.
3. Apply it to what is in the map's units. What a hint has set is in the level's already.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...numeric.arrays import Floats
from ...surfaces.grid_geometry import GridGeometry
from ..geo.coordinates import CoordinateSystem
from ..geo.epsg import METRE
from ..geo.map_frame import MapFrame
from .naming import called
from .table import Table

FAR = 10_000  # metres from the origin, where float32 has steps of a millimetre
_SAME_LEVEL = 500_000  # metres; a table farther from a level's origin is of another place
_MOST_STRETCH = 0.02
_PLAIN_METRES = CoordinateSystem()  # for a map that names no system


def in_level(
    table: Table, to_origin: bool | None, frames: Iterable[MapFrame] = (), metre: float = 1.0
) -> Table:
    """A table in degrees comes at its true size, around the origin. Any other does if `to_origin`.

    `frames` are those of the level's earlier imports. Unless `to_origin` is False, a table of the
    same place moves just as they did, and so lines up. `metre` is in the level's units.
    """
    own = table.provenance.frame or MapFrame()
    if own.moves:  # it was exported from a level
        return table if to_origin is False else _from_another_level(table, own, frames, metre)
    metre_of_map = metre if table.provenance.is_map else 1.0
    shared = (frame for frame in frames if _is_of_the_same_place(table, frame, metre))
    frame = next(shared, None) if table.in_degrees or to_origin is not False else None
    if frame:
        frame = _for_system(frame, table.system)
    elif table.in_degrees or to_origin:
        frame = _centred_frame(table, metre_of_map)
    else:
        return _in_place(table, metre_of_map)
    factor = {"map": frame.height_scale, "metres": metre_of_map, "level": 1.0}
    height_factor = factor[table.provenance.heights_in]
    notes = [
        *_notes_on_conversion(table, frame, height_factor, metre_of_map),
        *_notes_on_stretch(table, frame, metre_of_map),
    ]
    xs, ys = frame.to_level(*_on_map(table, frame.scale))
    return _moved(table, frame, xs, ys, height_factor, notes)


def _from_another_level(
    table: Table, own: MapFrame, frames: Iterable[MapFrame], metre: float
) -> Table:
    """Moved to where it lies in this level, if that is on the same map."""
    on_map = own.to_map(table.xs, table.ys)
    for frame in frames:
        xs, ys = frame.to_level(*on_map)
        is_same_map = own.system and frame.system and not own.system.differs_from(frame.system)
        if is_same_map and frame.moves and np.hypot(xs[0], ys[0]) < _SAME_LEVEL * metre:
            if frame == own:
                return table
            frame = _for_system(frame, own.system)
            return _moved(table, frame, xs, ys, frame.height_scale / own.height_scale, [])
    return table


def _in_place(table: Table, metre: float) -> Table:
    """Its numbers stay. Where hints have put the level's lengths in, its frame must undo them."""
    known = table.provenance
    frame = known.frame
    if frame and frame.system and known.is_spaced_by_hint:
        scale = _true_scale(table, metre)
        west, south = (table.bounds[0, :2] * (1 - 1 / np.array(scale))).tolist()
        frame = replace(frame, offset=(west, south), scale=scale)
    if frame and frame.system and known.heights_in != "map":
        level_metre = metre if known.is_spaced_by_hint else 1.0
        frame = replace(frame, height_scale=frame.system.height_unit.metres * level_metre)
    notes = table.notes + notes_on_size_kept(table)
    return Table(table.geometry, table.name, notes, replace(known, frame=frame))


def _moved(
    table: Table, frame: MapFrame, xs: Floats, ys: Floats, height_factor: float, notes: list[str]
) -> Table:
    heights = table.heights if height_factor == 1 else table.heights * height_factor
    provenance = replace(table.provenance, frame=frame)
    return Table(_geometry(table, xs, ys, heights), table.name, table.notes + notes, provenance)


def is_untrue(table: Table) -> bool:
    """Whether its numbers are lengths on a map that are no metres of ground."""
    is_of_a_level = table.provenance.frame and table.provenance.frame.moves
    return not is_of_a_level and bool(_untrue_widths(table) + _untrue_heights(table))


def is_far(table: Table) -> bool:
    """Whether it lies in a map's coordinates, and not around a level's origin."""
    low, high = table.bounds[:, :2]
    return bool(np.maximum(low, -high).max() > FAR)


def resized(table: Table, width: float | None, height: float | None) -> Table:
    """`width` along X, with the cells' shape kept; `height` from 0 at the lowest sample."""
    (west, south, low), (east, _, high) = table.bounds
    factor = width / (east - west) if width else 1
    xs = west + (table.xs - west) * factor if width else table.xs
    ys = south + (table.ys - south) * factor if width else table.ys
    heights = table.heights
    if height:
        heights = heights - low
        heights *= height / ((high - low) or 1)
    return Table(_geometry(table, xs, ys, heights), table.name, table.notes, table.provenance)


def _geometry(table: Table, xs: Floats, ys: Floats, heights: Floats) -> GridGeometry:
    return GridGeometry(xs, ys, heights, np.asarray(table.diagonal == "nw-se"))


def _middle(table: Table) -> Floats:
    return table.bounds[:, :2].mean(0)


def _on_map(table: Table, scale: tuple[float, float]) -> tuple[Floats, Floats]:
    """Its lines in the map's units, of which one is `scale` in the level."""
    if not table.provenance.is_spaced_by_hint:
        return table.xs, table.ys
    west = table.xs[0]
    south = table.ys[0]
    return west + (table.xs - west) / scale[0], south + (table.ys - south) / scale[1]


def _true_scale(table: Table, metre: float) -> tuple[float, float]:
    """The level's units in one of the map's x and y, at the table's middle."""
    system = table.system or _PLAIN_METRES
    at_corner = metre * np.array(system.ground_scale(table.xs[0], table.ys[0]))
    xs, ys = _on_map(table, (at_corner[0], at_corner[1]))
    across, along = system.ground_scale((xs[0] + xs[-1]) / 2, (ys[0] + ys[-1]) / 2)
    return across * metre, along * metre


def _centred_frame(table: Table, metre: float) -> MapFrame:
    scale = _true_scale(table, metre)
    x, y = (float(lines[0] + lines[-1]) / 2 for lines in _on_map(table, scale))
    offset = (x, y) if table.in_degrees else (float(round(x)), float(round(y)))
    height_scale = (table.system or _PLAIN_METRES).height_unit.metres * metre
    return MapFrame(table.system, offset, scale, height_scale)


def _for_system(frame: MapFrame, system: CoordinateSystem | None) -> MapFrame:
    """The same place, for a table whose heights may be in another unit."""
    if system is None:
        return frame
    ratio = system.height_unit.metres / (frame.system or system).height_unit.metres
    return replace(frame, system=system, height_scale=frame.height_scale * ratio)


def _is_of_the_same_place(table: Table, frame: MapFrame, metre: float) -> bool:
    system = table.system
    if not frame.moves or table.in_degrees != bool(frame.system and frame.system.in_degrees):
        return False
    if system and frame.system and system.differs_from(frame.system):
        return False
    middle = _middle(table)
    moved = float(np.hypot(*frame.to_level(middle[0], middle[1])))
    if table.in_degrees:
        return moved < _SAME_LEVEL * metre
    # With no system, an export of the level itself must not be taken for a piece of the map.
    is_local = table.provenance.is_our_export and not system and not is_far(table)
    return (
        table.provenance.has_spacing
        and not is_local
        and moved < min(_SAME_LEVEL * metre, np.hypot(*(middle * frame.scale)))
    )


def _untrue_widths(table: Table) -> list[str]:
    """How its x and y are other than metres of ground or degrees, in words."""
    system = table.system
    if system is None or system.in_degrees or table.provenance.is_spaced_by_hint:
        return []
    words = [] if system.unit == METRE else [f"its x and y are in {system.unit.plural}"]
    stretch = system.unit.metres / system.ground_scale(*_middle(table))[0]
    if not math.isclose(stretch, 1):
        words.append(f"its projection makes widths {stretch:.5g} times their true length")
    return words


def _untrue_heights(table: Table) -> list[str]:
    system = table.system
    if system is None or system.height_unit == METRE or table.provenance.heights_in != "map":
        return []
    if system.own_height_unit:
        return [f"its heights are in {system.height_unit.plural}"]
    return [f"its heights are taken to be in {system.height_unit.plural} too"]


def _sentence(clauses: list[str]) -> str:
    text = ", and ".join(clauses)
    return text[0].upper() + text[1:]


def notes_on_size_kept(table: Table) -> list[str]:
    """For a table that keeps the numbers of its map."""
    if not is_untrue(table):
        return []
    clauses = _untrue_widths(table) + _untrue_heights(table)
    return [
        f"{_sentence(clauses)}; those numbers are kept, and {called('to_origin')} "
        "gives an import its true size."
    ]


def _notes_on_conversion(
    table: Table, frame: MapFrame, height_factor: float, metre: float
) -> list[str]:
    """An earlier release converted nothing, and what lines up with its imports does not either."""
    clauses = _untrue_widths(table) + _untrue_heights(table)
    if metre != 1:
        clauses.append(f"the scene's unit is {1 / metre:g} m")
    widths = 1.0 if table.provenance.is_spaced_by_hint else frame.scale[0]
    factors = [f"x and y by {widths:.6g}"] * (widths != 1 and not table.in_degrees)
    factors += [f"heights by {height_factor:.6g}"] * (height_factor != 1)
    if not clauses:
        return []
    if not factors:
        return (
            []
            if table.provenance.heights_in == "level"
            else [f"{_sentence(clauses)}; it is not converted, so that it fits the earlier import."]
        )
    return [f"{_sentence(clauses)}; for its true size, it is scaled: {', '.join(factors)}."]


def _notes_on_stretch(table: Table, frame: MapFrame, metre: float) -> list[str]:
    if frame.system is None or table.provenance.is_spaced_by_hint:
        return []
    (west, south, _), (east, north, _) = table.bounds.tolist()
    corners = [(x, y) for x in (west, east) for y in (south, north)]
    true_widths = np.array([frame.system.ground_scale(*corner)[0] for corner in corners])
    stretch = abs(true_widths * metre / frame.scale[0] - 1).max()
    if stretch <= _MOST_STRETCH or frame.scale == (1, 1):
        return []
    return [f"A flat level makes its widths up to {stretch:.0%} off; project it in a GIS for less."]
