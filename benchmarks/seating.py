"""Shapes of input that once cost far more than their size, and a scatter beside a Raycast node.

python benchmarks/seating.py [CASE...]; `heap` and `instances` need TERRAIN_SNAP_TEST_DATA.
"""

import os
import sys
import time
import tracemalloc
from itertools import cycle
from pathlib import Path

import bpy
import numpy as np

import inputs
from terrain_snap import api
from terrain_snap.core import TerrainSnapError
from terrain_snap.scene.read.meshes import new_mesh
from terrain_snap.scene.write.modifier.nodes import Graph
from timing import go_cold, timed

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.gaps import gap_range
from support.kit import kit_prop
from support.scenes import box_mesh, link

INSTANCES = 100_000
JUDGED = 60  # instances, by clipping every triangle
KIT = (
    "gravestone grave_A gravemarker_A pumpkin_orange skull bone_A "
    "lantern_standing tree_dead_small tree_dead_medium tree_pine_orange_small"
)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def crates_at(places):
    mesh = box_mesh()
    return [link("Crate", mesh, place) for place in places]


def rest_crates(title, terrain):
    places = np.random.default_rng(0).uniform((-90, -90, 20), (90, 90, 21), (1000, 3))
    crates = crates_at(places)

    def before():
        inputs.lift(crates)
        go_cold([terrain])

    seconds, report = timed(lambda: api.snap(crates, terrain), before)
    assert report.counts == {"moved": len(crates)}
    before()
    print(
        f"| {title} | {seconds:.2f} s, {peak_megabytes(lambda: api.snap(crates, terrain)):.0f} MB |"
    )


def fan():
    angles = np.linspace(0, 2 * np.pi, 4096, endpoint=False)
    rim = np.column_stack([140 * np.cos(angles), 140 * np.sin(angles), 0 * angles])
    first = 1 + np.arange(len(rim))
    faces = np.column_stack([0 * first, first, 1 + first % len(rim)])
    terrain = link("Fan", new_mesh("Fan", np.vstack([(0, 0, 10), rim]), faces))
    rest_crates("1,000 crates on a fan of 4,096 triangles", terrain)


def slivers():
    # Each end has its own jitter, or they would be a turned grid, which is far quicker.
    jittered = np.linspace(-140, 140, 5001) + np.random.default_rng(1).uniform(0, 0.02, (2, 5001))
    ends = [
        np.column_stack(
            [(along + across) / 2**0.5, (along - across) / 2**0.5, np.sin(across / 9 + along)]
        )
        for along, across in zip((-140, 140), jittered, strict=True)
    ]
    first = np.arange(5000)
    quads = np.column_stack([first, first + 1, first + 5002, first + 5001])
    terrain = link("Slivers", new_mesh("Slivers", np.vstack(ends), quads))
    rest_crates("1,000 crates on 10,000 diagonal slivers", terrain)


def stack(places, headings=None):
    inputs.clear()
    terrain = inputs.grid(65, 64)
    crates = crates_at(places)

    def before():
        for number, crate in enumerate(crates):
            crate.location = places[number]
            crate.rotation_euler.z = 0 if headings is None else headings[number]
        bpy.context.view_layer.update()

    return timed(lambda: api.snap(crates, terrain, stack=True), before)


def column():
    short, tall = (stack([(0, 0, 60 + 1.5 * k) for k in range(count)]) for count in (15, 150))
    assert tall.answer.counts == {"moved": 150}
    ratio = tall.seconds / short.seconds
    print(f"| Stack, a column of 150 against one of 15 | {tall.seconds:.2f} s, {ratio:.1f} times |")


def pile():
    rng = np.random.default_rng(2)
    seconds, report = stack(
        rng.uniform((-3, -3, 60), (3, 3, 120), (400, 3)), rng.uniform(0, 6, 400)
    )
    print(f"| Stack, a loose pile of 400 on 6 × 6 m | {seconds:.2f} s; {report.summary()} |")


def kit_assets():
    assets = bpy.data.collections.new("Assets")
    for name in KIT.split():
        kit_prop(Path(os.environ["TERRAIN_SNAP_TEST_DATA"]), name, (0, 0, 0), assets)
    return assets


def heap_row(side, align):
    inputs.clear()
    terrain = inputs.grid(65, 64)
    meshes = [obj.data for obj in kit_assets().objects]
    places = np.random.default_rng(2).uniform((0, 0, 60), (side, side, 120), (100, 3))
    props = [link("Prop", mesh, place) for mesh, place in zip(cycle(meshes), places)]
    seconds, report = timed(lambda: api.snap(props, terrain, stack=True, align=align), repeats=1)
    title = f"Stack, 100 kit props on {side} × {side} m, Align {align}"
    print(f"| {title} | {seconds:.1f} s; {report.summary()} |")


def heap():
    for side in (20, 8):
        for align in (0, 1):
            heap_row(side, align)


def too_many_overlaps():
    terrain = inputs.grid(65, 64)
    crates = crates_at(np.zeros((6400, 3)))
    bpy.context.view_layer.update()
    start = time.perf_counter()
    try:
        api.snap(crates, terrain, stack=True)
    except TerrainSnapError:
        print(f"| Refusing 6,400 crates in one place | {time.perf_counter() - start:.2f} s |")


def scatter(assets, terrain=None):
    """On a cloud of points in the sky; with a `terrain`, each is dropped by one ray."""
    graph = Graph("Scatter")
    points = graph.inputs["Geometry"]
    if terrain:
        cast = graph.node(
            "GeometryNodeRaycast",
            {"Target Geometry": graph.geometry_of(terrain), "Ray Length": 1000.0},
        )
        points = graph.node(
            "GeometryNodeSetPosition", {0: points, "Position": cast["Hit Position"]}
        )[0]
    source = {"Collection": assets, "Separate Children": True, "Reset Children": True}
    chosen = {
        "Instance": graph.node("GeometryNodeCollectionInfo", source)[0],
        "Pick Instance": True,
    }
    instances = graph.node("GeometryNodeInstanceOnPoints", {"Points": points, **chosen})[0]
    mesh = bpy.data.meshes.new("Points")
    mesh.vertices.add(INSTANCES)
    places = np.column_stack(
        [*inputs.points(INSTANCES, inputs.SIDE / 2 - 9), np.full(INSTANCES, 100)]
    )
    mesh.attributes["position"].data.foreach_set("vector", places.astype(np.float32).ravel())
    forest = link("Forest", mesh)
    forest.modifiers.new("Scatter", "NODES").node_group = graph.finish(instances)
    return forest


def worst_gap(forest, terrain):
    """Between the ground and the lowest metre of some instances."""
    surface, gaps = api.surface(terrain), []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.original == forest and len(gaps) < JUDGED:
            mesh, matrix = each.object.data, np.array(each.matrix_world, float)
            points = (
                np.array([vertex.co for vertex in mesh.vertices]) @ matrix[:3, :3].T + matrix[:3, 3]
            )
            own = points[np.array([face.vertices for face in mesh.loop_triangles])]
            own = own[own[..., 2].min(1) < points[:, 2].min() + 1]
            x, y = np.meshgrid(*(np.arange(-4, 4, 0.2) + middle for middle in matrix[:2, 3]))
            near = surface.corners(np.unique(surface.sample(x, y).triangle))
            gaps.append(abs(gap_range(own, near)[0]))
    return max(gaps)


def instances():
    assets = kit_assets()
    (terrain,) = inputs.grid()
    forest = scatter(assets)

    def before():
        api.restore(forest)
        go_cold([terrain])

    def snap():
        return api.snap(forest, terrain, grouping="instances")

    seconds, report = timed(snap, before)
    worst = worst_gap(forest, terrain)
    before()
    cost = f"{seconds:.2f} s, {peak_megabytes(snap):.0f} MB"
    print(f"| 100,000 instances: {report.summary()} | {cost}; worst gap {1000 * worst:.2f} mm |")
    bpy.data.objects.remove(forest)

    dropped = scatter(assets, terrain)
    seconds, _ = timed(bpy.context.view_layer.update, repeats=1)
    worst = worst_gap(dropped, terrain)
    print(f"| The same by a Raycast node | {seconds:.2f} s; worst gap {1000 * worst:.0f} mm |")
    bpy.data.objects.remove(dropped)

    meshes = [obj.data for obj in assets.objects]
    objects = inputs.props(INSTANCES, meshes[0])
    for number, obj in enumerate(objects):
        obj.data = meshes[number % len(meshes)]
    go_cold([terrain])
    print(f"| The same as objects | {peak_megabytes(lambda: api.snap(objects, terrain)):.0f} MB |")


CASES = (fan, slivers, column, pile, heap, too_many_overlaps, instances)

if __name__ == "__main__":
    for case in CASES:
        if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            inputs.clear()
            case()
