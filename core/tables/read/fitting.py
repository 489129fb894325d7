"""A table as a level needs it: in metres, of a sensible size, and near the origin."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...numeric.arrays import Floats
from ...surfaces.grid_geometry import GridGeometry
from ..geo.map_frame import MapFrame
from .table import Table

FAR = 10_000  # metres from the origin, where float32 has steps of a millimetre
_SAME_LEVEL = 500_000  # metres; a table farther from a level's origin is of another place
_MOST_STRETCH = 0.02


def in_level(table: Table, to_origin: bool | None, frames: Iterable[MapFrame] = ()) -> Table:
    """A table in degrees comes in metres, around the origin. Any other moves if `to_origin`.

    `frames` are those of the level's earlier imports. Unless `to_origin` is False, a table of the
    same place moves just as they did, and so lines up.
    """
    own = table.provenance.frame or MapFrame()
    if own.moves:  # it was exported from a level
        return table if to_origin is False else _from_another_level(table, own, frames)
    shared = (frame for frame in frames if _is_of_the_same_place(table, frame))
    frame = next(shared, None) if table.in_degrees or to_origin is not False else None
    if frame:
        frame = replace(frame, system=own.system or frame.system)
    elif table.in_degrees or to_origin:
        frame = _centred_frame(table)
    else:
        return table
    moved = _moved(table, frame, *frame.to_level(table.xs, table.ys))
    moved.notes = table.notes + _notes_on_stretch(table, frame)
    return moved


def _from_another_level(table: Table, own: MapFrame, frames: Iterable[MapFrame]) -> Table:
    """Moved to where it lies in this level, if that is on the same map."""
    on_map = own.to_map(table.xs, table.ys)
    for frame in frames:
        xs, ys = frame.to_level(*on_map)
        is_same_map = own.system and frame.system and not own.system.differs_from(frame.system)
        if is_same_map and frame.moves and np.hypot(xs[0], ys[0]) < _SAME_LEVEL:
            return table if frame == own else _moved(table, frame, xs, ys)
    return table


def _moved(table: Table, frame: MapFrame, xs: Floats, ys: Floats) -> Table:
    provenance = replace(table.provenance, frame=frame)
    return Table(_geometry(table, xs, ys, table.heights), table.name, table.notes, provenance)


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


def _centred_frame(table: Table) -> MapFrame:
    system = table.provenance.frame.system if table.provenance.frame else None
    x, y = _middle(table).tolist()
    if system and table.in_degrees:
        east, north = system.metres_per_degree(y)
        return MapFrame(system, (x, y), (float(east), float(north)))
    return MapFrame(system, (float(round(x)), float(round(y))))


def _is_of_the_same_place(table: Table, frame: MapFrame) -> bool:
    system = table.provenance.frame.system if table.provenance.frame else None
    if not frame.moves or table.in_degrees != bool(frame.system and frame.system.in_degrees):
        return False
    if system and frame.system and system.differs_from(frame.system):
        return False
    middle = _middle(table)
    moved = float(np.hypot(*frame.to_level(middle[0], middle[1])))
    if table.in_degrees:
        return moved < _SAME_LEVEL
    # With no system, an export of the level itself must not be taken for a piece of the map.
    is_local = table.provenance.is_our_export and not system and not is_far(table)
    return (
        table.provenance.has_spacing
        and not is_local
        and moved < min(_SAME_LEVEL, np.hypot(*middle))
    )


def _notes_on_stretch(table: Table, frame: MapFrame) -> list[str]:
    if not (table.in_degrees and frame.system):
        return []
    true_widths, _ = frame.system.metres_per_degree(table.bounds[:, 1])
    stretch = abs(true_widths / frame.scale[0] - 1).max()
    if stretch <= _MOST_STRETCH:
        return []
    return [f"A flat level makes its widths up to {stretch:.0%} off; project it in a GIS for less."]
