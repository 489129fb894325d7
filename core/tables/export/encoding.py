"""Heights as samples, and samples as heights."""

from dataclasses import dataclass

import numpy as np

from ...numeric.arrays import Floats
from ..formats.base import Values
from .request import Request
from .sampling import Survey

_LEAST_RANGE = 1e-9  # relative; below it, terrain is flat but for rounding


@dataclass(frozen=True)
class Encoding:
    dtype: np.dtype
    height_range: tuple[float, float]
    fill: float | None  # None if holes stay holes
    alters: bool = False  # whether any sample is clipped or filled

    @property
    def integers(self) -> bool:
        return self.dtype.kind == "u"

    @property
    def step(self) -> float:
        """The most that neighbouring sample values differ by, as heights."""
        low, high = self.height_range
        if self.integers:
            return (high - low) / np.iinfo(self.dtype).max
        return float(np.spacing(self.dtype.type(max(-low, high))))

    def encode(self, heights: Floats) -> Values:
        values = heights
        if self.alters:
            values = np.clip(heights, *self.height_range)
        if self.fill is not None:
            values[np.isnan(values)] = self.fill
        if self.integers:
            values = values - self.height_range[0]
            values /= self.step
            np.rint(values, out=values)
        return values.astype(self.dtype, copy=False)

    def decode(self, samples: Values) -> Floats:
        heights = samples.astype(np.float64)
        if self.integers:
            heights *= self.step
            heights += self.height_range[0]
        return heights


def choose_encoding(request: Request, survey: Survey) -> Encoding:
    integers = request.dtype.kind == "u"
    fill = request.fill if survey.holes else None
    low = survey.low if fill is None else min(survey.low, fill)
    high = survey.high if fill is None else max(survey.high, fill)
    if integers and high - low <= _LEAST_RANGE * max(1, -low, high):
        high = low + 1  # engines take no scale of zero
    low, high = request.height_range or (low, high)
    has_holes = not integers and (request.preset is None or request.preset.hole is not None)
    if fill is None and survey.holes and not has_holes:
        fill = min(max(low, survey.low), high)
    alters = fill is not None or survey.low < low or survey.high > high
    return Encoding(request.dtype, (low, high), fill, alters)
