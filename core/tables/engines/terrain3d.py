"""Terrain3D, which starts a table on the corner of a region and clamps what is typed in."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats
from .numbers import EngineNumbers, Placing

REGION_SIZES = (256, 512, 1024, 2048)  # in samples, from its default
SPACING_RANGE = (0.25, 100.0)  # in metres
_REGIONS_EACH_WAY = 16  # from the origin
_FARTHEST_POSITION = 8192  # that its importer takes: metres in 1.0, and samples in 1.1
_MOST_OVERSHOOT = 8  # samples in two metres, at the least spacing
_NO_OFFSET = 1e-6  # of a region; less is rounding


class _Fit(NamedTuple):
    region: int
    shift: Floats  # (2,): in samples along X and Z, from Blender's place to Terrain3D's
    is_moved: bool  # further than to the nearest corner of a region
    is_inside: bool  # its limits


def _corner(table: Placing) -> Floats:
    """Of the first sample, in samples along X and Z."""
    return np.array([table.west, -table.north]) / table.cell[0]


def _fit_with(region: int, table: Placing) -> _Fit:
    whole = table.whole or table
    size = np.array([whole.columns, whole.rows])
    last_tile = size - (table.columns, table.rows)
    world = _REGIONS_EACH_WAY * region
    typed = _FARTHEST_POSITION / max(table.cell[0], 1)
    # The first tile's region, and the least and the greatest that keep all tiles inside.
    wanted = np.round(_corner(whole) / region)
    least = math.ceil(-min(world, typed) / region)
    # A position in whole metres may lie a little past its region's corner.
    overshoot = 0 if region * table.cell[0] % 1 == 0 else _MOST_OVERSHOOT
    greatest = np.floor((np.minimum(world - size, typed - last_tile) - overshoot) / region)
    is_moved = bool(((wanted < least) | (wanted > greatest)).any())
    if is_moved:  # then best to the middle, where floats are finest
        wanted = np.round(-size / 2 / region)
    start = np.maximum(np.minimum(wanted, greatest), least)
    shift = start * region - _corner(whole)
    shift *= abs(shift) > _NO_OFFSET * region
    return _Fit(region, shift, is_moved, bool((least <= greatest).all()))


def _fit(table: Placing) -> _Fit:
    """The smallest regions that hold the table where it is, or else anywhere."""
    is_tiled = table.whole is not None
    sizes = [
        region
        for region in REGION_SIZES
        if not is_tiled or table.columns % region == table.rows % region == 0
    ]
    fits = [_fit_with(region, table) for region in sizes]
    return min(fits, key=lambda fit: (not fit.is_inside, fit.is_moved))


def _typed_position(samples: int, spacing: float) -> int:
    """Whole metres, from which 1.0 finds the region by dividing in float32 and rounding down."""
    metres = math.ceil(samples * spacing)
    return metres + int(np.float32(metres) / np.float32(spacing) < samples)


def numbers(table: Placing) -> EngineNumbers:
    fit = _fit(table)
    spacing = table.cell[0]
    start = [round(samples) for samples in (_corner(table) + fit.shift).tolist()]
    x, z = (fit.shift * spacing).tolist()
    r16: EngineNumbers = {
        "r16_range": [table.low, table.high],
        "r16_size": [table.columns, table.rows],
    }
    return {
        "vertex_spacing": spacing,
        "region_size": fit.region,
        "import_position": [_typed_position(samples, spacing) for samples in start],
        "import_position_1_1": list(start),
        "import_scale": 1.0 if table.integers else table.unit,
        **(r16 if table.integers else {}),
        "props_offset": [x, 0.0, z],
    }


def advice(name: str, table: Placing) -> Iterator[str]:
    fit = _fit(table)
    spacing = table.cell[0]
    allowed = float(np.clip(spacing, *SPACING_RANGE))
    if not math.isclose(spacing, allowed, rel_tol=1e-6):
        yield (
            f"Terrain3D clamps a vertex_spacing of {spacing:.4g} to {allowed:g}, which would "
            f"stretch the terrain; export with spacing {allowed / table.unit:g}."
        )
    if not fit.is_inside:
        yield (
            f"Terrain3D's importer reaches {_FARTHEST_POSITION:,} from the origin and "
            f"{_REGIONS_EACH_WAY} regions each way, which is too little for this table; "
            "export it with a wider spacing, or in fewer tiles."
        )
    if fit.region != REGION_SIZES[0]:
        yield f"Set Terrain3D's region_size to {fit.region} first, or it will refuse the table."
    if fit.is_moved:
        yield (
            "The terrain lies beyond Terrain3D's reach, so its position is at the origin; "
            "move the props by props_offset."
        )
    elif fit.shift.any():
        yield _bounds_advice(table.whole or table, fit.region)


def _bounds_advice(table: Placing, region: int) -> str:
    step = float(f"{np.clip(table.cell[0], *SPACING_RANGE) / table.unit:.4g}")
    sides = (table.west, table.south, table.east, table.north)
    west, south, east, north = (side / table.unit / step for side in sides)
    lines = (
        region * math.floor(west / region),
        math.floor(south),
        math.ceil(east),
        region * math.ceil(north / region),
    )
    return (
        "Terrain3D starts a table on a region's corner, so move the props by props_offset, or "
        f"export with spacing {step:g} and bounds {' '.join(f'{n * step:.12g}' for n in lines)}."
    )
