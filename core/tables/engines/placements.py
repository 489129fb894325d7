"""Props as an engine places them: a name, an asset, and a transform in its own axes and units."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ...csv_text import as_text
from ...errors import TerrainSnapError
from ...numeric.arrays import Flags, Floats
from ...numeric.chunks import even_slices
from ...numeric.matrices import determinants
from ...steps import Steps
from .gltf import Batch, PackedAssets, write_glb

PLACEMENTS_VERSION = 1
_SUFFIXES = (".glb", ".json", ".csv")
_HEADING = (
    "name,asset,position_x,position_y,position_z,rotation_x,rotation_y,rotation_z,rotation_w,"
    "scale_x,scale_y,scale_z\n"
)
_JSON_ROW = (
    '{"name": %s, "asset": %s, "position": [%r, %r, %r], '
    '"rotation": [%r, %r, %r, %r], "scale": [%r, %r, %r]}'
)
_DECIMALS = 8  # finer than Blender's own float32
_WRITTEN_ROWS = 1 << 14  # in one step
_MOST_SHEAR = 1e-3  # the cosine between two axes, up to which they count as square


class Placements(NamedTuple):
    names: list[str]
    assets: list[str]
    origins: Floats  # (n, 3), in Blender's world
    linear: Floats  # (n, 3, 3)
    packed: PackedAssets | None = None  # the assets themselves, for a .glb

    @property
    def sheared(self) -> Flags:
        """Which have axes that are not square, as no rotation and scale can give."""
        axes = _unit_axes(self.linear)[0]
        return abs((axes * np.roll(axes, 1, axis=2)).sum(1)).max(1) > _MOST_SHEAR


class EngineSpace(NamedTuple):
    """A point p in Blender lies at `scale` × `axes` p + `offset` in the engine."""

    axes: Floats  # (3, 3)
    scale: float
    offset: Floats  # (3,)


def check_placements_path(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise TerrainSnapError(
            f'Placements cannot be written as "{path.name}"; end the name in .glb, .json or .csv.'
        )


def write_placements(
    file: BinaryIO, path: Path, preset: str | None, placements: Placements, space: EngineSpace
) -> Steps[None]:
    if placements.packed:
        # The assets are in Blender's units, so the change of unit is in each node's scale.
        scaled = placements._replace(linear=space.scale * placements.linear)
        yield from write_glb(file, path.stem, placements.packed, _batches(scaled, space))
        return
    if path.suffix.lower() == ".csv":
        # Without the mark, Excel misreads letters beyond ASCII.
        is_plain = "".join(placements.names + placements.assets).isascii()
        file.write(_HEADING.encode("ascii" if is_plain else "utf-8-sig"))
        for done, names, assets, numbers in _batches(placements, space):
            yield done
            file.write(_csv_rows(names, assets, numbers).encode(errors="replace"))
        return
    lead = f'{{"version": {PLACEMENTS_VERSION}, "preset": {json.dumps(preset)}, "placements": ['
    file.write(lead.encode())
    for done, names, assets, numbers in _batches(placements, space):
        yield done
        quoted_assets = {asset: json.dumps(asset) for asset in set(assets)}
        rows = zip(map(json.dumps, names), map(quoted_assets.get, assets), *numbers, strict=True)
        file.write(
            (("," if done else "") + "\n" + ",\n".join(map(_JSON_ROW.__mod__, rows))).encode()
        )
    file.write(b"\n]}\n")


def _batches(placements: Placements, space: EngineSpace) -> Iterator[Batch]:
    count = len(placements.names)
    for rows in even_slices(count, _WRITTEN_ROWS):
        positions = space.scale * placements.origins[rows] @ space.axes.T + space.offset
        # The asset's own vertices change axes too, so the change applies on both sides.
        rotations, scales = decompose(space.axes @ placements.linear[rows] @ space.axes.T)
        numbers = np.hstack([positions, rotations, scales]).round(_DECIMALS) + 0.0  # never -0.0
        yield (
            rows.start / count,
            placements.names[rows],
            placements.assets[rows],
            numbers.T.tolist(),
        )


def _csv_rows(names: list[str], assets: list[str], numbers: list[list[float]]) -> str:
    """Names are quoted, so that 007 stays text, and guarded from running as formulas."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(zip(map(as_text, names), map(as_text, assets), *numbers, strict=True))
    return text.getvalue()


def _unit_axes(linear: Floats) -> tuple[Floats, Floats]:
    """The columns of (n, 3, 3) at length 1, and their lengths (n, 3)."""
    lengths = np.linalg.norm(linear, axis=1)
    axes = linear / np.where(lengths > 0, lengths, 1)[:, None]
    # An axis that is scaled to nothing, as a decal's may be, stands square to the other two.
    square = np.cross(np.roll(axes, -1, axis=2), np.roll(axes, -2, axis=2), axis=1)
    return np.where(lengths[:, None] > 0, axes, square), lengths


def decompose(linear: Floats) -> tuple[Floats, Floats]:
    """Quaternions (n, 4) as x, y, z, w, and scales (n, 3), of matrices (n, 3, 3).

    A mirrored one gets three negative scales, as in Blender's glTF export.
    """
    axes, lengths = _unit_axes(linear)
    sign = np.where(determinants(axes) < 0, -1.0, 1.0)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes.transpose(1, 2, 0) * sign
    # Each row is the quaternion times one of its own parts. The largest part loses least.
    multiples = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    largest = multiples.diagonal().argmax(1)
    quaternions = multiples[largest, :, np.arange(len(largest))]
    quaternions /= np.copysign(np.linalg.norm(quaternions, axis=1), quaternions[:, 3])[:, None]
    return quaternions, lengths * sign[:, None]
