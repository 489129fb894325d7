"""Draw the contact modes for the manual, from real snaps: python tools/seating_picture.py"""

from pathlib import Path

import bpy
import numpy as np
from matplotlib import pyplot

from terrain_snap import api
from terrain_snap.scene.read.meshes import new_mesh

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "seating.png"
HOUSE = np.array([(-1.5, 0), (1.5, 0), (1.5, 2), (0, 3.2), (-1.5, 2)])
DECK = np.array([(-4.2, 3.1), (4.2, 3.1), (4.2, 3.5), (-4.2, 3.5)])
X = np.linspace(-4.5, 4.5, 61)
SLOPE, VALLEY = 0.42 * X + 0.12 * np.sin(2 * X), 3.3 - 5 * np.exp(-((X / 2.9) ** 4))
PANELS = (
    ('contact="rest"', SLOPE, {}),
    ('contact="sink"', SLOPE, {"contact": "sink"}),
    ('contact="origin"', SLOPE, {"contact": "origin"}),
    ("align=1", SLOPE, {"align": 1}),
    ('layer="auto"', VALLEY, {}),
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


def draw(axes, title, ground, options):
    terrain, starts, shape = [extruded(np.column_stack([X, ground]), False)], [(0, 3.3)], HOUSE
    if ground is VALLEY:
        terrain.append(extruded(DECK))
        starts, shape = [(-1.3, 5.2), (0.4, 0.6)], HOUSE * 0.45
        axes.fill(*DECK.T, color="#8b8b8b")
    for x, z in starts:
        prop = extruded(shape)
        prop.location = (x, 0, z)
        axes.fill(*(shape + np.array([x, z])).T, fill=False, linestyle=":", color="#777777")
        api.snap(prop, terrain, **options)
        outline = [(prop.matrix_world @ vertex.co).xz for vertex in prop.data.vertices[:5]]
        axes.fill(*np.array(outline).T, facecolor="#e9c98b", edgecolor="#6b4a1f")
        axes.plot(prop.location.x, prop.location.z, "o", color="#e8590c", markersize=5, zorder=5)
    axes.fill_between(X, ground, -2.6, color="#5c9a4b", alpha=0.75, linewidth=0, zorder=3)
    axes.set(xlim=(-4.5, 4.5), ylim=(-2.6, 6.9), aspect=1)
    axes.set_title(title, family="monospace", size=11)
    axes.axis("off")


if __name__ == "__main__":
    figure, row = pyplot.subplots(1, len(PANELS), figsize=(11, 2.6), layout="constrained")
    for axes, panel in zip(row, PANELS, strict=True):
        draw(axes, *panel)
    figure.savefig(PICTURE, dpi=100)
