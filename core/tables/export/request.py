"""What an export is asked to write, settled as far as it can be without the terrain."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import TerrainSnapError
from ...options import Value, checked_values
from ..engines.placements import check_placements_path
from ..engines.presets import PRESETS, Preset, preset_for
from ..engines.sizes import check_resolution
from ..formats import format_of
from ..formats.base import Format
from ..geo.map_frame import MapFrame
from ..options import EXPORT_OPTIONS, FILL_FROM, LAYER, MAPS, PLACEMENTS, PREVIEW, TOLERANCE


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
    fill_from: str = FILL_FROM.default
    transposed: bool = False
    maps: tuple[str, ...] = ()
    placements: Path | None = None
    frame: MapFrame | None = None  # where the terrain lay on the map that it came from

    @property
    def unit(self) -> float:
        """The metres in a Blender unit."""
        return self.unit_scale or 1.0

    @property
    def places_in_gltf(self) -> bool:
        return self.placements is not None and self.placements.suffix.lower() == ".glb"

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.sample_type).newbyteorder(">" if self.byte_order == "big" else "<")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not Path(path).name:
        raise TerrainSnapError(f"Expected the path of a file, got {path!r}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises for an unknown user


def placements_path(given: Path, table: Path) -> Path:
    """A * in its name stands for the table's name, and a bare name with one is beside the table."""
    if "*" not in given.name:
        return given
    folder = table.parent if given.parent == Path() else given.parent
    return folder / given.name.replace("*", table.stem)


def usual_suffix(preset: str | None) -> str:
    return next(iter(PRESETS[preset].sample_types)) if preset else ".png"


def _map_names(given: object) -> tuple[str, ...]:
    """From a list of names, or from one text with commas between them."""
    if isinstance(given, str):
        return _map_names(filter(None, map(str.strip, given.split(","))))
    names = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(name, str) and name for name in names):
        raise TerrainSnapError(f"Expected maps to be a list of names, got {given!r:.60}.")
    return tuple(dict.fromkeys(map(str, names)))


def checked_options(options: Mapping[str, object]) -> dict[str, Value]:
    """The options that are given, checked alone and against each other."""
    plain = dict(options)
    maps = plain.pop(MAPS.name, None)
    placements = plain.pop(PLACEMENTS.name, None)
    values = checked_values(EXPORT_OPTIONS, plain)
    if maps is not None:
        values[MAPS.name] = _map_names(maps)
    if placements is not None:
        values[PLACEMENTS.name] = as_path(placements)
        check_placements_path(values[PLACEMENTS.name])
    if "fill" in values and values.get("fill_from") == "rim":
        raise TerrainSnapError("A fill and fill_from rim both close the holes; give only one.")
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


def make_request(path: object, options: Mapping[str, object]) -> Request:
    values = checked_options(options)
    target = as_path(path)
    format = format_of(target)
    suffix = target.suffix.lower()
    name = values.pop("preset", format.preset)
    preset = preset_for(name, suffix) if name else None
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
    if PLACEMENTS.name in values:
        values[PLACEMENTS.name] = placements_path(values[PLACEMENTS.name], target)
    return Request(target, format, preset, **values)


def preset_layout(preset: Preset, suffix: str) -> dict[str, Value]:
    layout: dict[str, Value] = {"first_sample": preset.first_sample, "diagonal": preset.diagonal}
    if preset.transposed:
        layout["transposed"] = True
    if suffix in preset.sample_types:
        layout |= {"sample_type": preset.sample_types[suffix], "byte_order": "little"}
    return layout


def _settle(values: dict[str, Value], owner: str, **fixed: Value) -> None:
    for name, value in fixed.items():
        if values.setdefault(name, value) != value:
            raise TerrainSnapError(
                f"{owner} needs {name} to be {value}, got {values[name]}; leave it out."
            )
