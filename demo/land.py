"""The demo's ground: two hills, and a valley with a river."""

import bpy
import numpy as np

from ..core.numeric.arrays import Floats
from ..scene.read.attributes import write_attribute
from ..scene.read.meshes import new_mesh
from . import models

# A size that Unreal takes as it is, with cells of 0.75 m.
SAMPLES = 127
SIDE = 94.5
BRIDGE = np.array([0.0, -12.0, 6.0])


def river(y: Floats) -> Floats:
    """The x of its middle."""
    return 5 * np.sin((y - BRIDGE[1]) / 15)


def height(x: Floats, y: Floats) -> Floats:
    def hill(east: float, north: float, width: float) -> Floats:
        return np.exp(-((x - east) ** 2 + (y - north) ** 2) / width**2)

    land = 6 + 15 * hill(-28, 27, 17) + 10 * hill(31, 20, 20) - 3 * hill(-40, -42, 20)
    land += 0.9 * np.sin(x / 5.3 + y / 9) * np.cos(y / 6.1) + 0.25 * np.sin(x / 1.9 - y / 2.7)
    banks = 1 - np.exp(-(((x - river(y)) / 9.5) ** 2))
    approach = np.exp(-(((y - BRIDGE[1]) / 5) ** 4) - (x / 26) ** 8)
    return -2 + (land + (BRIDGE[2] + 0.15 - land) * approach + 2) * banks


def ground_mesh() -> bpy.types.Mesh:
    x, y = np.meshgrid(*[np.linspace(-SIDE / 2, SIDE / 2, SAMPLES)] * 2)
    z = height(x, y)
    index = np.arange(z.size).reshape(z.shape)
    # Blender splits a quad from its first corner. From the south-east, it does so as Unreal will.
    quads = np.stack([index[:-1, 1:], index[1:, 1:], index[1:, :-1], index[:-1, :-1]], -1)
    mesh = new_mesh("Ground", np.dstack([x, y, z]).reshape(-1, 3), quads.reshape(-1, 4))
    slope = np.hypot(*np.gradient(z, SIDE / (SAMPLES - 1)))
    colour = np.ones((*z.shape, 4)) * (*models.COLOURS["Grass"], 1)
    for tint, share in (
        ((0.4, 0.45, 0.12, 1), (z - 6) / 14),  # dry grass
        ((0.3, 0.25, 0.17, 1), (slope - 0.75) * 2.5),  # rock
        ((0.62, 0.52, 0.3, 1), 0.6 - z),  # sand
    ):
        colour += (tint - colour) * np.clip(share, 0, 1)[..., None]
    write_attribute(mesh, models.TINT, "FLOAT_COLOR", "POINT", colour)
    mesh.materials.append(models.tinted_grass())
    return mesh
