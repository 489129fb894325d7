"""Renders the walk-through: python tools/walkthrough_pictures.py REFERENCE_DATA_FOLDER"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import bpy
import matplotlib.pyplot as plt
import numpy as np
from mathutils import Vector

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.scenes import link  # noqa: E402
from support.walkthrough import furnish, scripts  # noqa: E402

IMAGES = ROOT / "docs" / "images"
# The line that ends a step, with that picture's name, eye and target.
VIEWS = {
    "api.snap(scene.collection.children": ("graded", (4, -68, 30), (25, -38, 10)),
    "print(findings)": ("buried", (26, -48.5, 16), (29, -38.5, 9.8)),
    "print(export)": ("level", (30, -68, 22), (25, -35, 11)),
}
COLOURS = {"Ground": (0.13, 0.2, 0.07, 1), "Road": (0.3, 0.24, 0.17, 1)}
HALF_WIDTH = 64


def paint():
    for name, colour in COLOURS.items():
        materials = bpy.data.objects[name].data.materials
        if not materials:
            materials.append(bpy.data.materials.new(name))
            materials[0].diffuse_color = colour
            materials[0].roughness = 1


def render(name, eye, target):
    """Leaves no camera or light behind, which the next step would take for props."""
    scene = bpy.context.scene
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), eye)
    scene.camera.data.lens = 27
    scene.camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = 4
    sun.rotation_euler = (0.7, 0.7, 0.2)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.35, 0.45, 0.62)
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 8
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 900, 420
    scene.render.image_settings.file_format = "JPEG"
    scene.render.filepath = str(IMAGES / f"walkthrough-{name}.jpg")
    bpy.ops.render.render(write_still=True)
    bpy.data.batch_remove([scene.camera, sun])


def draw_export():
    figure, panels = plt.subplots(1, 3, figsize=(9, 3.35), layout="constrained")
    names = ("level.png", "level.png.slope.png", "level.png.Forest.png")
    for panel, name in zip(panels, names, strict=True):
        panel.imshow(plt.imread(name), cmap="gray", extent=[-HALF_WIDTH, HALF_WIDTH] * 2)
        panel.set(title=name, xticks=[], yticks=[])
    placements = json.loads(Path("props.json").read_text())["placements"]
    # Unreal counts in centimetres, with Y to the south.
    x, y = (np.array([each["position"][:2] for each in placements]) / (100, -100)).T
    panels[-1].scatter(x, y, s=5, color="darkorange")
    figure.savefig(IMAGES / "walkthrough-export.png", dpi=100)


def main(data):
    bpy.ops.wm.read_homefile(use_empty=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        furnish(Path(folder), data)
        names = {}
        for script in scripts():
            exec(script, names)
            for view in (view for line, view in VIEWS.items() if line in script):
                paint()
                render(*view)
        draw_export()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
