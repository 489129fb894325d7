"""A file's samples as heights, with NaN for its holes."""

import numpy as np

from ...numeric.arrays import Floats
from ...options import FARTHEST
from ..formats.base import BadFileError, Facts, Values
from ..formats.colours import sample_of_void
from .naming import called

# What programs write for "no data". No ground is near, except the deepest sea for the first.
_USUAL_VOIDS = (-9999, -32767, -32768, -99999, -999999, -(2**31), 1 - 2**31)
_HUGE_VOID = 1e30  # the largest float32, and the marks of Surfer and netCDF, lie beyond
_SHADES = (-0.5, 1.5)  # floats meant to run from 0 to 1, which erosion tools overshoot
_HIGHEST_GROUND = 1 << 14  # in metres, above or below the sea
_MIDDLE_MARKS = (32767, 32769)  # the signed voids, as unsigned samples


def to_heights(samples: Values, known: Facts, given: Facts, notes: list[str]) -> Floats:
    """`samples` is [row, column], and may be masked. The result is a new array."""
    values = np.ma.getdata(samples)
    if known.get("sample_type") == "int16" and values.dtype == np.uint16:
        values = values.view(np.int16)  # a picture has no signed samples, but may hold them
    with np.errstate(invalid="ignore"):
        heights = np.array(values, np.float64, order="C")
    if np.ma.is_masked(samples):
        heights[np.ma.getmask(samples)] = np.nan
    _mark_declared_holes(heights, values, known)
    is_explained = bool(known.keys() & {"no_data", "points"})  # by the user, or by our sidecar
    _mark_huge_voids(heights, [] if is_explained else notes)
    if not is_explained:
        _mark_usual_voids(heights, notes)
    if values.dtype.kind in "iu" and values.dtype.itemsize == 2 and "points" not in known:
        _note_wrapping(heights, values.dtype.kind == "u", notes)
    _scale(heights, values, known, given)
    return heights


def are_shades(samples: Values, heights: Floats, known: Facts) -> bool:
    """Whether nothing gives the samples a scale, so that they are hardly real heights."""
    if known.keys() & {"height_range", "height_scale", "to_height", "frame", "points"}:
        return False
    if samples.dtype.kind != "f":
        return _is_graded(samples) and known.get("sample_type") != "int16"
    low, high = extremes(heights)
    return "spacing" not in known and _SHADES[0] <= low and high <= _SHADES[1]


def extremes(heights: Floats) -> tuple[float, float]:
    """NaN if there are only holes."""
    return float(np.fmin.reduce(heights, None)), float(np.fmax.reduce(heights, None))


def _is_graded(values: Values) -> bool:
    return values.dtype.kind == "u" and values.dtype.itemsize <= 2


def _mark_declared_holes(heights: Floats, values: Values, known: Facts) -> None:
    if known.get("no_data", 0) < 0 and values.dtype.kind == "u":
        signed = called(f"int{min(8 * values.dtype.itemsize, 32)}")
        raise BadFileError(
            f"its samples are unsigned, so none can be {known['no_data']:g}; give "
            f"{called('sample_type')} as {signed} if they have a sign, or correct "
            f"{called('no_data')}"
        )
    marks = [known["no_data"]] if "no_data" in known else []
    if "void" in known:
        marks.append(sample_of_void(known["void"], known.get("packing")))
    for mark in marks:
        with np.errstate(over="ignore"):
            stored = float(values.dtype.type(mark)) if values.dtype.kind == "f" else mark
        heights[heights == stored] = np.nan


def _mark_huge_voids(heights: Floats, notes: list[str]) -> None:
    farthest = max(extremes(heights), key=abs)
    if abs(farthest) > _HUGE_VOID:
        heights[(heights > _HUGE_VOID) | (heights < -_HUGE_VOID)] = np.nan
        notes.append(f"{farthest:.7g} is no height, so it is read as a hole.")
        farthest = max(extremes(heights), key=abs)
    if abs(farthest) > FARTHEST:
        raise BadFileError(
            f"one sample is {farthest!r}, which is no height; "
            f"give that as {called('no_data')} if it marks a hole"
        )


def _mark_usual_voids(heights: Floats, notes: list[str]) -> None:
    """Only where the ground is not half as deep, since then no slope leads down to them."""
    low, _ = extremes(heights)
    if low not in _USUAL_VOIDS:
        return
    is_ground = np.ones(heights.shape, bool)
    for void in _USUAL_VOIDS:
        is_ground &= heights != void
    deepest = np.fmin.reduce(heights, None, where=is_ground, initial=0)
    if low < 2 * deepest:
        heights[heights < 2 * deepest] = np.nan
        notes.append(
            f"{low:.0f} is read as a hole; give {called('no_data')} if another marks them."
        )
    else:
        notes.append(
            f"{low:.0f} is read as a height; give it as {called('no_data')} if it marks a hole."
        )


def _note_wrapping(heights: Floats, unsigned: bool, notes: list[str]) -> None:
    """Signed metres that are read as unsigned lie at both ends of the range, and not between."""
    low, high = extremes(heights)
    if not (low < _HIGHEST_GROUND and high >= _MIDDLE_MARKS[0]):
        return
    between = (heights >= _HIGHEST_GROUND) & (heights < _MIDDLE_MARKS[0])
    between |= (heights > _MIDDLE_MARKS[1]) & (heights < (1 << 16) - _HIGHEST_GROUND)
    if not between.any():
        signed = f"{called('sample_type')} as {called('int16')} if they have a sign, or "
        notes.append(
            f"Its samples jump up to {high:.0f} with none between; give {signed * unsigned}"
            f"{called('no_data')} if that marks a hole."
        )


def _scale(heights: Floats, values: Values, known: Facts, given: Facts) -> None:
    factor = 1.0
    offset = 0.0
    if "to_height" in known and "height_range" not in given:
        factor, offset = known["to_height"]
    elif "height_range" in known and _is_graded(values):
        offset, top = known["height_range"]
        factor = (top - offset) / np.iinfo(values.dtype).max
    elif "height_range" in given:
        _check_shades(heights)
        offset, top = given["height_range"]
        factor = top - offset
    if not (abs(factor) <= FARTHEST and abs(offset) <= FARTHEST):
        raise BadFileError("the scale or the offset of its heights is damaged; export it again")
    if (factor, offset) != (1, 0):
        heights *= factor
        heights += offset
    if "height_scale" in given:
        heights *= given["height_scale"]


def _check_shades(heights: Floats) -> None:
    low, high = extremes(heights)
    if low < _SHADES[0] or high > _SHADES[1]:
        raise BadFileError(
            f"its samples run from {low:.7g} to {high:.7g}, not from 0 to 1 as "
            f"{called('height_range')} needs; leave that out, or give {called('height_scale')}"
        )
