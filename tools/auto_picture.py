"""Renders a rough level before and after Auto: python tools/auto_picture.py DATA_FOLDER"""

import sys
import tempfile
from pathlib import Path

import bpy
from mathutils import Vector
from PIL import Image

from terrain_snap import api
from terrain_snap.core.report import headline
from terrain_snap.demo import models, picture

PATH = Path(__file__).resolve().parents[1] / "docs" / "images" / "auto.jpg"
EYE = Vector((11, -28, 6.5))
TARGET = Vector((1.5, 0, 3.2))
# The level has no materials, so each thing gets a colour by how its name starts.
COLOURS = {"Water": "Water", "tree": "Needles", "rock": "Stone", "fence_stone": "Stone"}
COLOURS |= {"building": "Plaster", "barrel": "Paint", "": "Wood"}


def paint(level):
    ground = max(level, key=lambda obj: obj.dimensions.x * obj.dimensions.y)
    for obj in level:
        colour = next(COLOURS[start] for start in COLOURS if obj.name.startswith(start))
        obj.data.materials.clear()
        obj.data.materials.append(models.material("Grass" if obj == ground else colour))


def main(data):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(data / "levels" / "rough" / "village.glb"))
    scene = bpy.context.scene
    level = list(scene.objects)
    paint(level)
    picture.set_stage(scene.collection)
    scene.cycles.use_denoising = True
    scene.camera.location = EYE
    scene.camera.rotation_euler = (TARGET - EYE).to_track_quat("-Z", "Y").to_euler()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        before = picture.render("Before", scratch, is_draft=False)
        print(headline(api.snap(level, contact="auto"), 1))
        after = picture.render("After", scratch, is_draft=False)
        picture.save_side_by_side([before, after], scratch / "both.png")
        Image.open(scratch / "both.png").convert("RGB").save(PATH, quality=88)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
