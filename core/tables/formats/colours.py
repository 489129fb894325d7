"""A picture's pixels as samples: its grey, or the number that is packed into its channels."""

import numpy as np

from ..read.naming import called
from .base import BadFileError, Values

# Dithering and colour profiles leave a grey's channels up to two 8-bit steps apart.
_TINT = 2 / 255
_NEEDED_CHANNELS = {"terrain-rgb": 3, "terrarium": 3, "red-green": 3, "grey-alpha": 2}


def samples_of(pixels: Values, packing: str | None, notes: list[str]) -> Values:
    """`pixels` is [row, column, channel]: grey or RGB, then maybe alpha.

    The result is [row, column], and masked where a pixel is wholly transparent.
    """
    has_alpha = pixels.shape[2] in (2, 4)
    if packing in _NEEDED_CHANNELS:
        _check_packable(pixels, packing, has_alpha)
    if packing == "grey-alpha":
        return _two_bytes(pixels[..., 0], pixels[..., -1])
    if packing is None and pixels.shape[2] >= 3:
        _check_grey(pixels, notes)
    samples = _unpacked(pixels, packing)
    if not has_alpha or packing == "red":
        return samples
    alpha = pixels[..., -1]
    if packing is None and alpha.dtype == np.uint8:
        _check_alpha(alpha, notes)
    return np.ma.masked_array(samples, alpha == 0)


def sample_of_void(void: float, packing: str | None) -> float:
    """A file's no-data value is that of each channel. One that no channel can hold is a height."""
    if packing not in _NEEDED_CHANNELS or void not in range(256):
        return void
    pixel = np.full((1, 1, 3), void, np.uint8)
    return float(_unpacked(pixel, "red-green" if packing == "grey-alpha" else packing)[0, 0])


def _unpacked(pixels: Values, packing: str | None) -> Values:
    if packing == "red-green":
        return _two_bytes(pixels[..., 0], pixels[..., 1])
    if packing not in ("terrain-rgb", "terrarium"):
        return np.ascontiguousarray(pixels[..., 0])
    heights = pixels[..., 0].astype(np.float64)
    for channel in (1, 2):
        heights *= 256
        heights += pixels[..., channel]
    steps_per_metre, lowest = (10, -10000) if packing == "terrain-rgb" else (256, -32768)
    heights += lowest * steps_per_metre
    heights /= steps_per_metre
    return heights


def _two_bytes(high: Values, low: Values) -> Values:
    return high.astype(np.uint16) << 8 | low


def _check_packable(pixels: Values, packing: str, has_alpha: bool) -> None:
    enough = has_alpha if packing == "grey-alpha" else pixels.shape[2] >= _NEEDED_CHANNELS[packing]
    if pixels.dtype != np.uint8 or not enough:
        raise BadFileError(
            f"it lacks the 8-bit channels that {called(packing)} needs; "
            f"leave {called('packing')} out"
        )


def _check_grey(pixels: Values, notes: list[str]) -> None:
    red = pixels[..., 0]
    # Some programs keep heights in red alone.
    others = [pixels[..., channel] for channel in (1, 2) if pixels[..., channel].any()]
    tint = max((_largest_gap(red, other) for other in others), default=0)
    if not tint:
        return
    if red.dtype.kind == "f":
        full = np.fmax.reduce(abs(red), None, initial=1)
    else:
        full = np.iinfo(red.dtype).max
    if tint > _TINT * full:
        packings = ", ".join(map(called, ("terrain-rgb", "terrarium", "red-green")))
        raise BadFileError(
            f"it is in colour, so its heights are unclear; give {called('packing')} as "
            f"{packings}, or as {called('red')} to read that channel alone"
        )
    notes.append("Its channels differ a little, so it is taken as grey, and red is read.")


def _largest_gap(first: Values, second: Values) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.maximum(first, second)
        gaps -= np.minimum(first, second)
    return float(np.fmax.reduce(gaps, None, initial=0))


def _check_alpha(alpha: Values, notes: list[str]) -> None:
    """A mask is opaque but for its rim. A height's low byte is hardly ever so."""
    partial = np.count_nonzero((alpha > 0) & (alpha < 255))
    if not partial or alpha.min() == alpha.max():
        return
    remedy = f"give {called('packing')} as {called('grey-alpha')} if that is the low byte of 16"
    if 2 * partial > np.count_nonzero(alpha):
        raise BadFileError(
            f"its alpha varies nearly everywhere; {remedy} bits, or as {called('red')} if not"
        )
    notes.append(f"Some pixels are partly transparent; {remedy} bits.")
