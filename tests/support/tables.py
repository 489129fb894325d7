"""Terrain for table tests, and each engine's way of reading a table, written from its own rules."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from terrain_snap.core import Grid
from terrain_snap.core.steps import run_steps
from terrain_snap.core.surfaces.surface import geometry_of
from terrain_snap.core.tables.export.pipeline import Export
from terrain_snap.core.tables.export.request import make_request


def rough_grid(columns=13, rows=9, origin=(-7, 3), spacing=(1.5, 0.5), holes=(), **more):
    """No symmetry, and cells so twisted that the wrong diagonal shows."""
    heights = np.random.default_rng(5).uniform(-2, 3, (rows, columns)) + np.arange(columns) / 3
    for row, column in holes:
        heights[row, column] = np.nan
    return Grid(heights, origin, spacing, **more)


def export(surface, path, progress=lambda done: None, **options):
    """An export with no Blender."""
    job = Export(geometry_of(surface), make_request(path, options))
    return run_steps(job.steps(), progress)


def sidecar(path):
    return json.loads(Path(f"{path}.json").read_text())


def mid_cell_points(grid):
    """Two in every cell, off both diagonals and on opposite sides of each."""
    pairs = [
        np.meshgrid(grid.xs[:-1] + a * np.diff(grid.xs), grid.ys[:-1] + b * np.diff(grid.ys))
        for a, b in ((0.45, 0.3), (0.58, 0.66))
    ]
    return np.concatenate([np.reshape(pair, (2, -1)) for pair in pairs], axis=1)


def picture(path):
    return np.array(pytest.importorskip("PIL.Image").open(path))


def exr_channels(path):
    with pytest.importorskip("OpenEXR").File(str(path), separate_channels=True) as file:
        return {name: channel.pixels.copy() for name, channel in file.channels().items()}


def _between(samples, across, along, split_from_first):
    """The height at a fractional column and row, in the engine's own order."""
    column = np.minimum(across.astype(int), samples.shape[1] - 2)
    row = np.minimum(along.astype(int), samples.shape[0] - 2)
    assert min(across.min(), along.min()) >= 0
    s, t = across - column, along - row
    assert max(s.max(), t.max()) <= 1
    a, b, c, d = (samples[row + j, column + i].astype(float) for j in (0, 1) for i in (0, 1))
    if split_from_first:
        return np.where(s > t, a + s * (b - a) + t * (d - b), a + t * (c - a) + s * (d - c))
    return np.where(
        s + t < 1, a + s * (b - a) + t * (c - a), d + (1 - s) * (c - d) + (1 - t) * (b - d)
    )


def _unity(path, engine, x, up, z):
    samples = np.fromfile(path, "<u2")
    side = round(len(samples) ** 0.5)
    (left, base, back), (width, height, length) = engine["position"], engine["size"]
    across, along = (x - left) / width * (side - 1), (z - back) / length * (side - 1)
    return up - base - _between(samples.reshape(side, side), across, along, True) / 65536 * height


def _unreal(samples, engine, x, y, up):
    (left, back, base), (width, length, height) = engine["location"], engine["scale"]
    sample = _between(samples, (x - left) / width, (y - back) / length, True)
    return (up - base - (sample - 32768) / 128 * height) / 100


def _godot(path, engine, x, up, z):
    text = path.read_text()
    columns, rows = (int(re.search(rf"map_{name} = (\d+)", text)[1]) for name in ("width", "depth"))
    data = np.array(re.search(r"PackedFloat32Array\((.*)\)", text)[1].split(","), np.float32)
    local = (np.array([x, up, z]).T - engine["position"]) / engine["scale"]
    across, along = local[:, 0] + (columns - 1) / 2, local[:, 2] + (rows - 1) / 2
    ground = _between(data.reshape(rows, columns), across, along, False)
    return (local[:, 1] - ground) * engine["scale"][1]


def _terrain3d(path, engine, *position):
    if path.suffix == ".exr":
        heights = exr_channels(path)["R"]
    else:
        (low, high), samples = engine["r16_range"], np.fromfile(path, "<u2")
        heights = low + samples.reshape(engine["r16_size"][::-1]) / 65535 * (high - low)
    x, up, z = (np.array(position).T + engine["props_offset"]).T
    step = engine["vertex_spacing"]
    left, back = np.floor(np.array(engine["import_position"]) / step / 256 + 1e-9) * 256
    return up - engine["import_scale"] * _between(heights, x / step - left, z / step - back, True)


def _d3d(path, engine, x, up, z):
    (columns, rows), (width, length) = engine["vertices"], engine["spacing"]
    x, up, z = (np.array([x, up, z]).T - engine["position"]).T
    samples = np.fromfile(path, np.uint8).reshape(rows, columns)
    across, along = x / width + (columns - 1) / 2, (rows - 1) / 2 - z / length
    return up - engine["height_scale"] * _between(samples, across, along, False)


def gaps_in_engine(path, gltf_points, samples=None):
    """Metres from the engine's ground up to points (n, 3) in glTF's axes, once it imports them."""
    fields, (x, y, z) = sidecar(path), np.transpose(gltf_points)
    preset, engine = fields["preset"], fields["engine"]
    if preset == "unreal":
        if samples is None:
            is_png, shape = path.suffix == ".png", fields["size"][::-1]
            samples = picture(path) if is_png else np.fromfile(path, "<u2").reshape(shape)
        return _unreal(samples, engine, 100 * x, 100 * z, 100 * y)
    read, x_sign, z_sign = {
        "unity": (_unity, -1, 1),
        "unity-baked-axes": (_unity, 1, -1),
        "godot": (_godot, 1, 1),
        "terrain3d": (_terrain3d, 1, 1),
        "d3d": (_d3d, 1, -1),
    }[preset]
    return read(path, engine, x_sign * x, y, z_sign * z)


def matrices_from(rotations, scales):
    """(n, 3, 3) from quaternions (n, 4) with w last, by turning each axis in turn."""
    rotations = np.asarray(rotations, float)
    axis, w = rotations[:, None, :3], rotations[:, None, 3:]
    twice = 2 * np.cross(axis, np.eye(3))
    turned = np.eye(3) + w * twice + np.cross(axis, twice)
    return turned.transpose(0, 2, 1) * np.asarray(scales)[:, None]
