"""Measuring props as they stand: Check, and Pin."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import TerrainSnapError
from ...core.numeric.arrays import Floats
from ...core.report import Item, Report
from ...core.surfaces.geometry import Geometry
from ..read.props import Level
from ..settings.rules import PIN_FIELDS, read_rule, write_rule
from .snap import NO_GROUND, least_shifts, moves_for, positions

Verdict = tuple[str, str, float | None]  # status, reason, distance


def _gaps(level: Level, surface: Geometry) -> Floats:
    """How far above its seat each prop is, turned as it is now."""
    as_turned = level.props._replace(may_turn=np.zeros_like(level.props.may_turn))
    gaps = -level.seats(surface, as_turned).shift[:, 2]
    if level.stack and level.props.rule["align"].any():
        # Whether a prop is on its neighbour can depend on the tilt that it would get there.
        seats = level.seats(surface)
        stays = ~np.isnan(seats.shift[:, 2])
        stays[moves_for(level, seats).rows] = False
        gaps[stays] = 0
    return gaps


def _judge(level: Level, surface: Geometry, verdict: Callable[[int, float], Verdict]) -> list[Item]:
    """`verdict` gets a prop's row, and how far above its seat it is."""
    gaps = _gaps(level, surface).tolist()
    items = []
    for row, place in enumerate(positions(level.props.origin)):
        if row in level.skipped:
            status, reason, distance = "skipped", level.skipped[row], None
        elif math.isnan(gaps[row]):
            status, reason, distance = "missed", NO_GROUND, None
        else:
            status, reason, distance = verdict(row, gaps[row])
        items.append(Item(level.objects[row].name, status, reason, place, place, distance))
    return items


def check_level(level: Level, surface: Geometry, tolerance: float) -> Report:
    slack = least_shifts(level, level.props.rule["align"] > 0).tolist()

    def verdict(row: int, gap: float) -> Verdict:
        if abs(gap) <= max(tolerance, slack[row]):
            return "ok", "", abs(gap)
        status, side = ("floating", "above") if gap > 0 else ("buried", "below")
        return status, f"it is {abs(gap):.3f} {side} its seat", abs(gap)

    return Report("check", _judge(level, surface, verdict))


def pin_level(level: Level, surface: Geometry) -> Report:
    pins: dict[int, float] = {}

    def verdict(row: int, gap: float) -> Verdict:
        if not level.objects[row].is_editable:
            return "skipped", "it is linked from a library, and cannot keep a pin", None
        pins[row] = gap + level.rules[row].offset
        return "pinned", "", pins[row]

    report = Report("pin", _judge(level, surface, verdict))
    for row, height in pins.items():
        obj, pin = (
            level.objects[row],
            {"pin_height": height, "pin_contact": level.rules[row].contact},
        )
        write_rule(obj, read_rule(obj) | pin)
    return report


def unpin_objects(objects: list[Any]) -> Report:
    items = []
    for obj in objects:
        status, reason = "unchanged", ""
        try:
            fields = read_rule(obj)
            if any(name in fields for name in PIN_FIELDS):
                write_rule(obj, {name: fields[name] for name in fields if name not in PIN_FIELDS})
                status = "unpinned"
        except TerrainSnapError as error:
            status, reason = "skipped", str(error)
        items.append(Item(obj.name, status, reason, None, None, None))
    return Report("unpin", items)
