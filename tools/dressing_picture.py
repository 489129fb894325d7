"""Renders the manual's graveyard: python tools/dressing_picture.py REFERENCE_DATA_FOLDER"""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

from terrain_snap import api

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.graveyard import build_graveyard  # noqa: E402
from support.scenes import link  # noqa: E402


def render(path, eye, target, size=(1200, 560), lens=35):
    scene = bpy.context.scene
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), eye)
    scene.camera.data.lens = lens
    scene.camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = 3.5
    sun.rotation_euler = (0.8, -0.4, 0.3)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.35, 0.45, 0.62)
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 12
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.image_settings.file_format = "JPEG"
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def main(data):
    bpy.ops.wm.read_homefile(use_empty=True)
    ground, forest, grounded, carried = build_graveyard(data)
    grass = bpy.data.materials.new("Grass")
    grass.diffuse_color = (0.13, 0.2, 0.07, 1)
    grass.roughness = 1
    ground.data.materials.append(grass)
    print(api.snap([forest, *grounded, *carried], ground))
    render(ROOT / "docs" / "images" / "graveyard.jpg", (11, -22, 8), (1, -1, 1.5))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
