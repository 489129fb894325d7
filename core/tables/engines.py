"""The numbers to enter in each engine, in its own axes and units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

EngineNumbers = Mapping[str, float | list[float]]

UNREAL_SECTIONS = (7, 15, 31, 63, 127, 255)
UNREAL_MOST_COMPONENTS = 32
TERRAIN3D_REGION = 256


@dataclass(frozen=True)
class Placing:
    """Where a table lies, in Blender's axes and in metres."""

    west: float
    south: float
    east: float
    north: float
    low: float  # what the least sample stands for: 0 if they are integers
    high: float
    columns: int
    rows: int
    unit: float  # metres in a Blender unit, which is what float samples count
    integers: bool

    @property
    def size(self) -> tuple[float, float, float]:
        return self.east - self.west, self.north - self.south, self.high - self.low

    @property
    def centre(self) -> tuple[float, float]:
        return (self.west + self.east) / 2, (self.south + self.north) / 2

    @property
    def cell(self) -> tuple[float, float]:
        return self.size[0] / (self.columns - 1), self.size[1] / (self.rows - 1)


def unity(table: Placing) -> EngineNumbers:
    return {**unity_baked_axes(table), "position": [-table.east, table.low, -table.north]}


def unity_baked_axes(table: Placing) -> EngineNumbers:
    width, depth, height = table.size
    return {
        "position": [table.west, table.low, table.south],
        "size": [width, height * 65536 / 65535, depth],  # Unity divides a sample by 65536
    }


def unreal(table: Placing) -> EngineNumbers:
    scale = table.size[2] * 100 * 128 / 65535
    cells = (table.columns - 1, table.rows - 1)
    section, across = next(
        (section, across)
        for section in sorted(UNREAL_SECTIONS, key=lambda side: (side < 63, abs(side - 63)))
        for across in (1, 2)
        if all(n % (section * across) == 0 for n in cells)
        and max(cells) <= section * across * UNREAL_MOST_COMPONENTS
    )
    return {
        "location": [100 * table.west, -100 * table.north, 100 * table.low + 256 * scale],
        "scale": [100 * table.cell[0], 100 * table.cell[1], scale],
        "section_size": [section, section],
        "sections_per_component": [across, across],
        "components": [n // (section * across) for n in cells],
    }


def godot(table: Placing) -> EngineNumbers:
    (x, y), (width, depth) = table.centre, table.cell
    return {"position": [x, 0.0, -y], "scale": [width, table.unit, depth]}


def terrain3d(table: Placing) -> EngineNumbers:
    region, corner = TERRAIN3D_REGION * table.cell[0], (table.west, -table.north)
    snapped = [region * round(value / region) for value in corner]
    x, z = (to - value for to, value in zip(snapped, corner, strict=True))
    r16: EngineNumbers = {
        "r16_range": [table.low, table.high],
        "r16_size": [table.columns, table.rows],
    }
    return {
        "vertex_spacing": table.cell[0],
        # Whole numbers, and a region is chosen by rounding down.
        "import_position": [math.ceil(value) for value in snapped],
        "import_scale": 1.0 if table.integers else table.unit,
        **(r16 if table.integers else {}),
        "props_offset": [x, 0.0, z] if math.hypot(x, z) > 1e-6 * region else [0.0, 0.0, 0.0],
    }


def bullet(table: Placing) -> EngineNumbers:
    return {
        "position": [*table.centre, (table.low + table.high) / 2],
        "meshScale": [*table.cell, table.unit],
        "numHeightfieldRows": table.columns,  # pybullet's rows count along X
        "numHeightfieldColumns": table.rows,
    }


def mujoco(table: Placing) -> EngineNumbers:
    width, depth, height = table.size
    # No size may be zero. A flat field is rescaled to all zeros, so any height does for it.
    return {
        "size": [width / 2, depth / 2, height or 1.0, 1.0],
        "pos": [*table.centre, table.low],
    }


def d3d(table: Placing) -> EngineNumbers:
    x, y = table.centre
    return {
        "position": [x, table.low, y],
        "vertices": [table.columns, table.rows],
        "spacing": list(table.cell),
        "height_scale": table.size[2] / 255,
    }


def no_advice(name: str, table: Placing) -> str:
    return ""


def unreal_advice(name: str, table: Placing) -> str:
    if any(a in "xyuv" and b.isdigit() for a, b in zip(name.lower(), name[1:], strict=False)):
        return f'Unreal may take "{name}" for a tile; avoid x, y, u or v before a digit.'
    return ""


def godot_advice(name: str, table: Placing) -> str:
    if all(math.isclose(side, table.unit, rel_tol=1e-4) for side in table.cell):
        return ""
    return "The scale is not uniform, which needs Jolt; for Godot Physics export at spacing 1."


def terrain3d_advice(name: str, table: Placing) -> str:
    if terrain3d(table)["props_offset"] == [0, 0, 0]:
        return ""
    step = float(f"{table.cell[0] / table.unit:.4g}")
    sides = (table.west, table.south, table.east, table.north)
    west, south, east, north = (side / table.unit / step for side in sides)
    lines = (
        TERRAIN3D_REGION * math.floor(west / TERRAIN3D_REGION),
        math.floor(south),
        math.ceil(east),
        TERRAIN3D_REGION * math.ceil(north / TERRAIN3D_REGION),
    )
    return (
        "Terrain3D starts a table on a region's corner, so move the props by props_offset, or "
        f"export with spacing {step:g} and bounds {' '.join(f'{n * step:.12g}' for n in lines)}."
    )
