"""Draws the manual's diagrams of seating, from real snaps: python tools/seating_picture.py"""

from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from matplotlib import pyplot

from terrain_snap import api
from terrain_snap.scene.read.meshes import new_mesh

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
HOUSE = np.array([(-1.5, 0), (1.5, 0), (1.5, 2), (0, 3.2), (-1.5, 2)])
TREE = np.array(
    [(-0.2, 0), (0.2, 0), (0.2, 1.8), (1.9, 1.8), (0, 4.6), (-1.9, 1.8), (-0.2, 1.8)],
)
X = np.linspace(-4.5, 4.5, 61)
SLOPE = np.column_stack([X, 0.42 * X + 0.12 * np.sin(2 * X)])
VALLEY = np.column_stack([X, 3.3 - 5 * np.exp(-((X / 2.9) ** 4))])
FLAT = np.array([(-4.5, -1), (4.5, -1)])
BANK = np.array([(-4.5, -1), (0.6, -1), (2.4, 2), (4.5, 2.2)])
CLIFF = np.array([(-4.5, -1.8), (-0.1, -1.8), (0, 2), (4.5, 2)])


def block(west, east, low, high):
    return np.array([(west, low), (east, low), (east, high), (west, high)])


CRATE = block(-0.9, 0.9, 0, 1.8)


class Panel(NamedTuple):
    title: str
    ground: np.ndarray
    starts: list
    shape: np.ndarray = HOUSE
    solids: tuple = ()
    options: dict = {}


CONTACTS = (
    Panel('contact="rest"', SLOPE, [(0, 3.3)]),
    Panel('contact="sink"', SLOPE, [(0, 3.3)], options={"contact": "sink"}),
    Panel('contact="origin"', SLOPE, [(0, 3.3)], options={"contact": "origin"}),
    Panel("align=1", SLOPE, [(0, 3.3)], options={"align": 1}),
    Panel(
        'layer="auto"',
        VALLEY,
        [(-1.3, 5.2), (0.4, 0.6)],
        HOUSE * 0.45,
        (block(-4.2, 4.2, 3.1, 3.5),),
    ),
)
STANDING = (
    Panel("A wall does not lift it", FLAT, [(0.3, 4.4)], CRATE, (block(1, 2.4, -1, 3.4),)),
    Panel(
        "A ledge holds it",
        FLAT,
        [(-0.2, 3.4)],
        CRATE,
        (block(-4.5, 0, 1.8, 2.2), block(-4.5, 4.5, 6, 6.4)),
    ),
    Panel("A crown may clip a bank", BANK, [(0.2, 2)], TREE),
    Panel("A road lifts it", FLAT, [(0, -1)], CRATE, (block(-0.6, 4.5, -1, -0.6),)),
    Panel("Sink stops at a brink", CLIFF, [(0.5, 4.4)], CRATE, options={"contact": "sink"}),
)


def extruded(outline, closed=True):
    """An outline in X and Z, drawn out along Y."""
    count = len(outline)
    vertices = np.array([(x, y, z) for y in (-1, 1) for x, z in outline])
    ring = np.arange(count if closed else count - 1)
    after = (ring + 1) % count
    faces = np.column_stack([ring, ring + count, after + count, after])
    obj = bpy.data.objects.new("Shape", new_mesh("Shape", vertices, faces))
    bpy.context.scene.collection.objects.link(obj)
    return obj


def draw(axes, panel):
    terrain = [extruded(panel.ground, closed=False), *map(extruded, panel.solids)]
    for solid in panel.solids:
        axes.fill(*solid.T, color="#8b8b8b", alpha=0.8, linewidth=0, zorder=3)
    for x, z in panel.starts:
        prop = extruded(panel.shape)
        prop.location = (x, 0, z)
        axes.fill(
            *(panel.shape + np.array([x, z])).T,
            fill=False,
            linestyle=":",
            color="#555555",
            zorder=4,
        )
        api.snap(prop, terrain, **panel.options)
        front = prop.data.vertices[: len(panel.shape)]
        outline = [(prop.matrix_world @ vertex.co).xz for vertex in front]
        axes.fill(*np.array(outline).T, facecolor="#e9c98b", edgecolor="#6b4a1f")
        axes.plot(prop.location.x, prop.location.z, "o", color="#e8590c", markersize=5, zorder=5)
    axes.fill_between(*panel.ground.T, -2.6, color="#5c9a4b", alpha=0.75, linewidth=0, zorder=3)
    axes.set(xlim=(-4.5, 4.5), ylim=(-2.6, 6.9), aspect=1)
    axes.set_title(panel.title, family="monospace" if "=" in panel.title else "sans-serif", size=11)
    axes.axis("off")


if __name__ == "__main__":
    for name, panels in (("seating", CONTACTS), ("standing", STANDING)):
        figure, row = pyplot.subplots(1, len(panels), figsize=(11, 2.6), layout="constrained")
        for axes, panel in zip(row, panels, strict=True):
            draw(axes, panel)
        figure.savefig(IMAGES / f"{name}.png", dpi=100)
