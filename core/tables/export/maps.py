"""Pictures that lie on a table sample for sample: slope, normals, materials and other paint."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import TerrainSnapError
from ...numeric.arrays import Floats
from ...numeric.chunks import CHUNK, even_slices, in_parallel
from ..formats.base import Values
from ..paint import MATERIAL, Paint
from .engine_ground import EngineGround
from .sampling import Sampler

SLOPE = "slope"
NORMAL = "normal"
MATERIALS = "materials"
SPLAT = "splat"
OWN_MAPS = (SLOPE, NORMAL, MATERIALS, SPLAT)
YIELDING_MAPS = (SPLAT,)  # the user's own attribute of such a name wins
MOST_MATERIALS = 256
_TAKEN_NAMES = ("mask", "preview")  # of the table's other pictures
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
_FULL_16 = 65535
_FULL_8 = 255
_CHANNELS = 4  # of a splat map
# In cells from a sample: one in each cell around it, and off both of that cell's diagonals.
_AROUND = np.array([(0.375, 0.125), (-0.125, 0.375), (-0.375, -0.125), (0.125, -0.375)])


class Picture(NamedTuple):
    name: str  # the map's, in the sidecar
    bits: int
    coloured: bool
    span: tuple[float, float]  # what black and white stand for
    channels: tuple[str, ...] = ()  # the materials in red, green, blue and alpha

    @property
    def suffix(self) -> str:
        """What is added to the table's file name."""
        return f".{_NOT_IN_FILE_NAMES.sub('_', self.name)}.png"


class Map(NamedTuple):
    """The pictures that one name asks for."""

    pictures: list[Picture]
    # From the ground, and its rows and columns, to [row, column] or [row, column, rgba] of each.
    draw: Callable[[EngineGround, slice, slice], Sequence[Values]]
    warnings: tuple[str, ...] = ()


def paint_names(names: Sequence[str]) -> list[str]:
    """What must be read from the terrain for these maps."""
    painted = (name for name in names if name not in (SLOPE, NORMAL))
    return [MATERIAL if name in (MATERIALS, SPLAT) else name for name in painted]


def plan_maps(names: Sequence[str], paints: Mapping[str, Paint], axes: Floats) -> list[Map]:
    """`axes` (3, 3) turn a direction in Blender into the engine's."""
    maps = {}
    for name in names:
        if name == SLOPE:
            maps[name] = Map([Picture(name, 16, False, (0, 90))], _draw_slope)
        elif name == NORMAL:
            maps[name] = Map([Picture(name, 16, True, (-1, 1))], partial(_draw_normal, axes))
        elif name in (MATERIAL, MATERIALS):
            maps[MATERIALS] = _material_map(paints[MATERIAL])
        elif name == SPLAT and name not in paints:
            maps[name] = _splat_map(paints[MATERIAL])
        else:
            maps[name] = _paint_map(paints[name])
    taken = {f".{name}.png": f"the table's {name}" for name in _TAKEN_NAMES}
    for picture in (picture for each in maps.values() for picture in each.pictures):
        key = picture.suffix.casefold()  # as Windows and macOS compare names
        if key in taken:
            raise TerrainSnapError(
                f'The map "{picture.name}" would share a file with {taken[key]}; rename it.'
            )
        taken[key] = f'"{picture.name}"'
    return list(maps.values())


def _material_map(paint: Paint) -> Map:
    _check_material_count(paint)
    pictures = [Picture(f"{MATERIALS}.{label}", 8, False, (0, 1)) for label in paint.labels]
    return Map(pictures, partial(_draw_materials, paint))


def _splat_map(paint: Paint) -> Map:
    _check_material_count(paint)
    groups = [paint.labels[k : k + _CHANNELS] for k in range(0, len(paint.labels), _CHANNELS)]
    pictures = [Picture(f"{SPLAT}{k}", 8, True, (0, 1), group) for k, group in enumerate(groups)]
    return Map(pictures, partial(_draw_splat, paint))


def _check_material_count(paint: Paint) -> None:
    if len(paint.labels) > MOST_MATERIALS:
        raise TerrainSnapError(
            f"The terrain has {len(paint.labels):,} materials and the limit for weight maps is "
            f"{MOST_MATERIALS}; merge some, or leave the materials out of the maps."
        )


def _paint_map(paint: Paint) -> Map:
    """Black and white are 0 and 1, or further apart if the values need it."""
    finite = paint.values[np.isfinite(paint.values)]
    span = (float(finite.min(initial=0)), float(finite.max(initial=1)))
    picture = Picture(paint.name, 16, bool(paint.channels), span)
    warning = f'The map "{paint.name}" runs from {span[0]:.7g} (black) to {span[1]:.7g} (white).'
    return Map([picture], partial(_draw_paint, paint, span), (warning,) * (span != (0, 1)))


def _as_pixels(values: Floats, span: tuple[float, float]) -> Values:
    """From [row, column, numbers]: grey for one number, else RGBA, opaque unless there are four."""
    low, high = span
    levels = np.rint((np.nan_to_num(values).clip(low, high) - low) * (_FULL_16 / (high - low)))
    if values.shape[2] == 1:
        return levels[:, :, 0].astype(np.uint16)
    pixels = np.zeros((*values.shape[:2], 4), np.uint16)
    pixels[:, :, 3] = _FULL_16
    pixels[:, :, : values.shape[2]] = levels
    return pixels


def _gradients(ground: EngineGround, rows: slice, columns: slice) -> list[Floats]:
    """The rise [row, column] towards the east and the north, between each sample's neighbours.

    At a border or a hole it is to the one neighbour that there is. Tiles see each other.
    """
    layout = ground.sampler.layout
    wanted = np.array([(rows.start - 1, rows.stop + 1), (columns.start - 1, columns.stop + 1)])
    there = wanted.clip(0, [[len(layout.ys)], [len(layout.xs)]])
    heights = ground.sampler.block(slice(*there[0]), slice(*there[1]))
    heights = np.pad(heights, abs(wanted - there), constant_values=np.nan)
    eastward = np.diff(heights[1:-1]) / layout.spacing[0]
    northward = np.diff(heights[:, 1:-1], axis=0) / layout.spacing[1]
    sides = ((eastward[:, :-1], eastward[:, 1:]), (northward[:-1], northward[1:]))
    # Where one side is NaN, its least and its greatest are both the other.
    return [np.nan_to_num(np.fmin(*pair) + np.fmax(*pair)) / 2 for pair in sides]


def _draw_slope(ground: EngineGround, rows: slice, columns: slice) -> list[Values]:
    degrees = np.degrees(np.arctan(np.hypot(*_gradients(ground, rows, columns))))
    return [_as_pixels(degrees[:, :, None], (0, 90))]


def _draw_normal(axes: Floats, ground: EngineGround, rows: slice, columns: slice) -> list[Values]:
    east, north = _gradients(ground, rows, columns)
    length = np.sqrt(east**2 + north**2 + 1)
    normals = np.dstack([-east / length, -north / length, 1 / length])
    return [_as_pixels(normals @ axes.T, (-1, 1))]


def _paint_at(paint: Paint, sampler: Sampler, xs: Floats, ys: Floats) -> Floats:
    """[row, column, numbers]; NaN in a hole."""

    def some(rows: slice) -> Floats:
        x, y = np.meshgrid(xs, ys[rows])
        return paint.at(*sampler.triangles_under(np.array([x.ravel(), y.ravel()])))

    batches = in_parallel(some, even_slices(len(ys), 1 + CHUNK // len(xs)))
    return np.concatenate(batches).reshape(len(ys), len(xs), -1)


def _draw_paint(
    paint: Paint, span: tuple[float, float], ground: EngineGround, rows: slice, columns: slice
) -> list[Values]:
    sampler = ground.sampler
    return [_as_pixels(_paint_at(paint, sampler, sampler.xs[columns], sampler.ys[rows]), span)]


def _draw_materials(
    paint: Paint, ground: EngineGround, rows: slice, columns: slice
) -> list[Values]:
    """Each material's share of the ground around a sample. In a hole, the first has it all."""
    sampler = ground.sampler
    xs = sampler.xs[columns]
    ys = sampler.ys[rows]
    around = _AROUND * sampler.layout.spacing
    found = np.dstack([_paint_at(paint, sampler, xs + x, ys + y) for x, y in around])
    missed = np.isnan(found).all(2)
    if missed.any():  # the sample itself may yet be on a sliver of ground
        found[missed, 0] = np.nan_to_num(_paint_at(paint, sampler, xs, ys)[missed, 0])
    total = np.count_nonzero(~np.isnan(found), 2)
    # Rounding the running sum keeps the weights' own sum exact.
    below = np.zeros(total.shape, np.uint8)
    weights: list[Values] = []
    for number in range(len(paint.labels)):
        up_to = np.rint(_FULL_8 * np.count_nonzero(found <= number, 2) / total).astype(np.uint8)
        weights.append(up_to - below)
        below = up_to
    return weights


def _draw_splat(paint: Paint, ground: EngineGround, rows: slice, columns: slice) -> list[Values]:
    weights = _draw_materials(paint, ground, rows, columns)
    weights += [np.zeros_like(weights[0])] * (-len(weights) % _CHANNELS)
    return [np.dstack(weights[k : k + _CHANNELS]) for k in range(0, len(weights), _CHANNELS)]
