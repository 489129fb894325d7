"""What the viewport does on each mouse move: one pick of the probe, and one step of a slide.

Run it with a Python that has `bpy` and this package: python benchmarks/viewport.py
"""

import time

import bpy
import numpy as np

from terrain_snap.core import Grid
from terrain_snap.core.seating.settings import Settings
from terrain_snap.scene.live.probe import probe
from terrain_snap.scene.read.meshes import new_mesh
from terrain_snap.scene.read.props.prop_set import Task
from terrain_snap.scene.read.terrain.surface import read_terrain
from terrain_snap.scene.workflows.seating.slide import Slide

SIZE = 1000.0  # metres along a side
PICKS, STEPS, PROPS = 400, 40, 200


def linked(mesh):
    obj = bpy.data.objects.new(mesh.name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def hills(cells, irregular):
    """2 × cells² triangles. Shaking the vertices sideways takes it off the grid path."""
    x, y = np.meshgrid(*[np.linspace(-SIZE / 2, SIZE / 2, cells + 1)] * 2)
    if irregular:
        x, y = np.random.default_rng(0).uniform(-0.3, 0.3, (2, *x.shape)) * SIZE / cells + (x, y)
    z = 40 * np.sin(x / 90) * np.cos(y / 70) + 6 * np.sin(x / 17 + y / 23)
    node = np.arange(x.size).reshape(x.shape)
    quads = np.stack([node[:-1, :-1], node[:-1, 1:], node[1:, 1:], node[1:, :-1]], -1)
    return linked(new_mesh("Hills", np.stack([x, y, z], -1).reshape(-1, 3), quads.reshape(-1, 4)))


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def time_picks(irregular):
    """The two sizes take turns, so that a busy machine slows both alike."""
    terrains = [read_terrain(hills(cells, irregular)) for cells in (100, 1000)]
    assert all(isinstance(each.surface, Grid) != irregular for each in terrains)
    eye = np.array([-600.0, -700.0, 400.0])
    targets = np.random.default_rng(1).uniform(-0.4, 0.4, (PICKS, 3)) * (SIZE, SIZE, 0)
    first = [milliseconds(probe, each, eye, -eye) for each in terrains]
    times = [[milliseconds(probe, each, eye, at - eye) for each in terrains] for at in targets]
    assert all(probe(each, eye, at - eye) for each in terrains for at in targets)
    small, large = np.median(times, 0)
    print(
        f"{'Irregular' if irregular else 'Grid':<10} {small:.2f} ms at 20,000 triangles, "
        f"{large:.2f} ms at 2M: {large / small:.2f}× (the first, with the index: {first[1]:.0f} ms)"
    )


def time_slide(irregular):
    terrain = hills(512, irregular)
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3)
    props = [linked(bpy.context.object.data) for _ in range(PROPS)]
    for prop, place in zip(
        props, np.random.default_rng(2).uniform(-60, 60, (PROPS, 3)), strict=True
    ):
        prop.location = place
    for label, options in (
        ("origin", {"contact": "origin"}),
        ("rest", {}),
        ("rest, aligned", {"align": 1}),
    ):
        slide = Slide(Task(props, [terrain], Settings(**options)))

        def step(number, slide=slide):
            slide.move_to((5.0 * number, 3.0 * number, 0), 0.1 * number)
            bpy.context.view_layer.update()

        median = np.median([milliseconds(step, number) for number in range(STEPS)])
        assert slide.finish().report.counts == {"moved": PROPS}
        print(f"{'Irregular' if irregular else 'Grid':<10} {label:<14} {median:.1f} ms")


if __name__ == "__main__":
    for title, measure in (
        (f"One pick, median of {PICKS}", time_picks),
        (f"One slide step: {PROPS} props of 320 triangles, on 524,288 triangles", time_slide),
    ):
        print(title)
        for irregular in (False, True):
            bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
            measure(irregular)
