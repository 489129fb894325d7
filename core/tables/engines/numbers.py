"""The numbers to enter in each engine, in its own axes and units."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

EngineNumbers = Mapping[str, float | list[float]]

JOLT_BITS = 16  # for each sample; at Jolt's default of 8, heights are millimetres off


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
    whole: "Placing | None" = None  # of all the tiles, if this is one of several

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


def godot(table: Placing) -> EngineNumbers:
    x, y = table.centre
    width, depth = table.cell
    return {"position": [x, 0.0, -y], "scale": [width, table.unit, depth]}


def godot_scene(table: Placing) -> EngineNumbers:
    """As they stand in the file, whose heights count cells."""
    return {**godot(table), "scale": [table.cell[0]] * 3}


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


def jolt(table: Placing) -> EngineNumbers:
    width, depth = table.cell
    return {
        "mSampleCount": table.columns,
        "mOffset": [table.west, 0.0, -table.north],
        "mScale": [width, table.unit, depth],
        "mBitsPerSample": JOLT_BITS,
    }


def rapier(table: Placing) -> EngineNumbers:
    x, y = table.centre
    width, depth, _ = table.size
    return {
        "nrows": table.rows - 1,  # both count cells
        "ncols": table.columns - 1,
        "scale": [width, table.unit, depth],
        "translation": [x, 0.0, -y],
    }


def godot_advice(name: str, table: Placing) -> Iterator[str]:
    if not all(math.isclose(side, table.unit, rel_tol=1e-4) for side in table.cell):
        yield (
            "The scale is not uniform, which needs Jolt and which the editor warns of; "
            "export a .tscn, or at spacing 1."
        )
