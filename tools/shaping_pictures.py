"""Draw drape and grade for the manual, from real runs: python tools/shaping_pictures.py"""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image

from terrain_snap import api
from terrain_snap.demo import models, picture, roads
from terrain_snap.scene.read.meshes import new_mesh

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SAMPLES = 16
BARE_DEPTH = 0.15  # ground that has moved this far is drawn as bare earth


def place(name, data, location=(0, 0, 0), heading=0.0):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    obj.rotation_euler.z = heading
    bpy.context.scene.collection.objects.link(obj)
    return obj


def start(height, side, samples, eye, target):
    """An empty scene with a terrain, which is green until it is moved."""
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    scene = bpy.context.scene
    picture.set_stage(scene.collection)
    scene.camera.location = eye
    scene.camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    scene.cycles.samples = SAMPLES
    bpy.data.objects["Sun"].rotation_euler = (0.95, 0, -1.05)
    x, y = np.meshgrid(*[np.linspace(-side / 2, side / 2, samples)] * 2)
    index = np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    mesh = new_mesh("Ground", np.dstack([x, y, height(x, y)]).reshape(-1, 3), quads.reshape(-1, 4))
    mesh.materials.append(models.tinted_grass())
    ground = place("Ground", mesh)
    tint(ground)
    return ground


def heights(mesh):
    return np.array([vertex.co.z for vertex in mesh.vertices])


def tint(ground):
    natural = heights(ground.data)
    graded = heights(ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    grass, earth = (np.array([*models.COLOURS[name], 1]) for name in ("Grass", "Earth"))
    dry = np.clip((natural - natural.min()) / np.ptp(natural), 0, 1)[:, None]
    colours = grass + dry * (0.16, 0.07, 0.03, 0)
    colours += (earth - colours) * np.clip(abs(graded - natural) / BARE_DEPTH, 0, 1)[:, None]
    layers = ground.data.color_attributes
    layer = layers.get(models.TINT) or layers.new(models.TINT, "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", colours.ravel())
    ground.data.update()


def save(name, change):
    with tempfile.TemporaryDirectory() as scratch:
        before = picture.render("Before", Path(scratch))
        print(change())
        both = Path(scratch, "both.png")
        picture.save_side_by_side([before, picture.render("After", Path(scratch))], both)
        Image.open(both).convert("RGB").save(IMAGES / name, quality=88)


def draw_grade():
    def height(x, y):
        hill = 19 * np.exp(-((x - 4) ** 2 / 2600 + (y - 26) ** 2 / 1300))
        return (
            hill + 1.3 * np.sin(x / 5.5 + y / 9) * np.cos(y / 6.5) + 0.3 * np.sin(x / 2.1 - y / 3)
        )

    ground = start(height, 200, 401, (8, -66, 44), (2, -1, 8))
    bends = [(-75, -30, 0), (-25, -24, 1.6), (12, -20, 3.8), (29, -11, 5.6), (20, -2, 8)]
    bends += [(-10, -2, 9.8), (-23, 7, 11.7), (-16, 17, 14.2), (-2, 18, 16)]
    road = place("Road", roads.paved("Road", bends, 4.5, 0.12, "Asphalt"))
    model = models.model("House", models.HOUSE)
    sites = [((4, 19, 16), 0.1), ((-27, -14, 2.4), 0.2), ((32, 9, 9.5), -0.6)]
    houses = [place("House", model, *site) for site in sites]

    def change():
        reports = [api.grade(road, ground, margin=0.5), api.grade(houses, ground, margin=2)]
        tint(ground)
        return "\n".join(map(str, reports))

    save("grade.jpg", change)


def draw_drape():
    def height(x, y):
        return 2 * np.sin(x / 5 + 0.6) * np.cos(y / 7) + 0.5 * np.sin(x / 1.9 + y / 2.7) + 0.1 * y

    ground = start(height, 120, 121, (4, -27, 16), (0, -1, 0))
    bends = [(-30, -9, 0.8), (-9, -6, 0.8), (3, -9, 0.8), (11, -1, 0.8), (28, 3, 0.8)]
    path = place("Path", roads.paved("Path", bends, 2.4, 0.06, "Gravel"))
    slabs = [
        models.Solid("box", "Stone", (0, 0, 0.7), (56, 0.6, 1.4)),
        models.Solid("box", "Plaster", (0, 0, 1.48), (56, 0.85, 0.16)),
    ]
    wall = place("Wall", models.model("Wall", slabs), (0, 9, 1.2), 0.1)
    line = place("Line", roads.curve("Line", [(x - 1, y + 3.6, 1.4) for x, y, _ in bends]))
    fence = place("Fence", models.model("Fence", models.FENCE))
    array = fence.modifiers.new("Array", "ARRAY")
    array.fit_type, array.curve = "FIT_CURVE", line
    fence.modifiers.new("Bend", "CURVE").object = line
    save("drape.jpg", lambda: api.drape([path, wall, line], ground))


if __name__ == "__main__":
    draw_grade()
    draw_drape()
