"""What an export is asked to write, settled as far as it can be without the terrain."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import TerrainSnapError
from ..options import checked_values
from .formats import format_of
from .formats.base import Format
from .options import EXPORT_OPTIONS, LAYER, PREVIEW, TOLERANCE
from .presets import PRESETS, Preset
from .sizes import check_resolution


@dataclass(frozen=True)
class Request:
    path: Path
    format: Format
    preset: Preset | None
    sample_type: str
    first_sample: str
    byte_order: str = "little"
    diagonal: str | None = None
    resolution: tuple[int, int] | None = None
    spacing: tuple[float, float] | None = None
    bounds: tuple[float, float, float, float] | None = None
    height_range: tuple[float, float] | None = None
    fill: float | None = None
    tiles: tuple[int, int] = (1, 1)
    layer: str = LAYER.default
    unit_scale: float | None = None
    preview: bool = PREVIEW.default
    tolerance: float = TOLERANCE.default

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.sample_type).newbyteorder(">" if self.byte_order == "big" else "<")


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not Path(path).name:
        raise TerrainSnapError(f"Expected the path of a file, got {path!r}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises for an unknown user


def usual_suffix(preset: str | None) -> str:
    return next(iter(PRESETS[preset].sample_types)) if preset else ".png"


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are given, checked alone and against each other."""
    values = checked_values(EXPORT_OPTIONS, options)
    if "resolution" in values and "spacing" in values:
        raise TerrainSnapError("A resolution and a spacing both set the size; give only one.")
    if "resolution" in values:
        preset = PRESETS.get(values.get("preset", ""))
        check_resolution(values["resolution"], values.get("tiles", (1, 1)), preset)
    if "fill" in values and "height_range" in values:
        low, high = values["height_range"]
        if not low <= values["fill"] <= high:
            raise TerrainSnapError(
                f"The fill {values['fill']:g} is outside the height range; "
                f"give one from {low:g} to {high:g}."
            )
    return values


def make_request(path: Any, options: Mapping[str, Any]) -> Request:
    values, target = checked_options(options), as_path(path)
    format, suffix = format_of(target), target.suffix.lower()
    name = values.pop("preset", format.preset)
    preset = PRESETS[name] if name else None
    if preset:
        if suffix not in preset.sample_types:
            raise TerrainSnapError(
                f"The {preset.name} preset does not write {suffix} files; "
                f"end the name in {' or '.join(preset.sample_types)}."
            )
        _settle(values, f"The {preset.name} preset", **preset_layout(preset, suffix))
    owner = f"A {suffix} file"
    if format.fixed_order:
        _settle(values, owner, first_sample=format.first_sample)
    if not format.either_byte_order and values.get("byte_order") == "big":
        raise TerrainSnapError(f"{owner} has no choice of byte order; leave byte_order out.")
    if values.setdefault("sample_type", format.sample_types[0]) not in format.sample_types:
        raise TerrainSnapError(
            f"{owner} cannot hold {values['sample_type']} samples; "
            f"give sample_type as {' or '.join(format.sample_types)}, or choose another format."
        )
    values.setdefault("first_sample", format.first_sample)
    return Request(target, format, preset, **values)


def preset_layout(preset: Preset, suffix: str) -> dict[str, str]:
    layout = {"first_sample": preset.first_sample, "diagonal": preset.diagonal}
    if suffix in preset.sample_types:
        layout |= {"sample_type": preset.sample_types[suffix], "byte_order": "little"}
    return layout


def _settle(values: dict[str, Any], owner: str, **fixed: str) -> None:
    for name, value in fixed.items():
        if values.setdefault(name, value) != value:
            raise TerrainSnapError(
                f"{owner} needs {name} to be {value}, got {values[name]}; leave it out."
            )
