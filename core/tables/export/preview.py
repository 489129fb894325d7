"""A shaded-relief picture of the engine's ground, with north up and the light from north-west."""

from typing import BinaryIO

import numpy as np

from ...numeric.chunks import even_slices, in_parallel
from ..formats.base import Writing
from ..formats.png import write_picture
from .engine_ground import EngineGround

_LONGER_SIDE = 1024
_TINTS = np.array(
    [(86, 132, 92), (150, 174, 112), (214, 198, 146), (178, 146, 118), (246, 243, 238)]
)
_LIGHT = np.array([-0.5, 0.5, 0.5**0.5])
_TYPICAL_SLOPE = 0.45  # relief is scaled to this, so that plains and peaks both show their shape


def write_preview(file: BinaryIO, ground: EngineGround) -> Writing:
    layout = ground.sampler.layout
    extent = np.array([np.ptp(layout.xs), np.ptp(layout.ys)])
    columns, rows = (
        np.maximum(np.rint(_LONGER_SIDE * extent / extent.max()), 2).astype(int).tolist()
    )
    xs = np.linspace(layout.xs[0], layout.xs[-1], columns)
    ys = np.linspace(layout.ys[0], layout.ys[-1], rows)
    x, y = np.array(np.meshgrid(xs, ys)).reshape(2, -1)
    pieces = in_parallel(lambda piece: ground.heights(x[piece], y[piece]), even_slices(len(x)))
    z = np.concatenate(pieces).reshape(rows, columns)
    solid = ~np.isnan(z)
    north, east = np.nan_to_num(np.gradient(z, ys[1] - ys[0], xs[1] - xs[0]))
    slopes = np.hypot(east, north)
    sloping = slopes[slopes > 1e-9]
    gain = _TYPICAL_SLOPE / np.percentile(sloping, 75) if len(sloping) else 1
    lit = (_LIGHT[2] - gain * (east * _LIGHT[0] + north * _LIGHT[1])) / np.hypot(gain * slopes, 1)
    low = np.fmin.reduce(z, None)
    high = np.fmax.reduce(z, None)
    level = np.nan_to_num((z - low) / max(high - low, 1e-9)) * (len(_TINTS) - 1)
    shade = 0.35 + 0.8 * np.maximum(lit, 0)
    colour = [np.interp(level, np.arange(len(_TINTS)), tints) * shade for tints in _TINTS.T]
    pixels = np.clip(np.dstack([*colour, 255 * solid]), 0, 255).astype(np.uint8)
    yield from write_picture(file, columns, rows, [pixels[::-1]], rgba=True)
