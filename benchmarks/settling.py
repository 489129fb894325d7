"""Settle beside Blender's rigid bodies, on a real hillside: python benchmarks/settling.py [CASE...]

It needs TERRAIN_SNAP_TEST_DATA. Times are CPU seconds.
"""

import os
import sys
import time
from pathlib import Path

import bpy
import bmesh
import numpy as np

import inputs
from terrain_snap import api
from terrain_snap.scene.read.meshes import new_mesh

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.kit import kit_mesh
from support.resting import hull_centre, poses_of
from support.scenes import link, triangles_by_object

KIT = (
    "bone_A bone_B bone_C skull ribcage pumpkin_orange pumpkin_orange_small candle_triple "
    "lantern_standing gravemarker_A"
)
CELL = 0.5
MEDIAN_SLOPE = 17  # degrees
SIMULATED_SECONDS = 10


def data():
    return Path(os.environ["TERRAIN_SNAP_TEST_DATA"])


def hillside(samples):
    """Real relief, scaled to the median slope."""
    source = api.import_heights(data() / "elevation" / "startinpy_dem.tif", to_origin=True)
    surface = api.surface(source)
    heights = surface.height(surface.xs[100 : 100 + samples], surface.ys[40 : 40 + samples, None])
    bpy.data.objects.remove(source)
    slope = np.median(np.hypot(*np.gradient(heights, CELL)))
    heights = (heights - heights.mean()) * np.tan(np.radians(MEDIAN_SLOPE)) / slope
    x, y = np.meshgrid(*[(np.arange(samples) - (samples - 1) / 2) * CELL] * 2)
    index = np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    vertices = np.dstack([x, y, heights]).reshape(-1, 3)
    return link("Hillside", new_mesh("Hillside", vertices, quads.reshape(-1, 4)))


def rough_rock(seed):
    """About a metre across, with 80 faces."""
    builder, mesh = bmesh.new(), bpy.data.meshes.new("Rock")
    bmesh.ops.create_icosphere(builder, subdivisions=2, radius=0.5)
    random = np.random.default_rng(seed)
    for vertex in builder.verts:
        vertex.co = np.array(vertex.co) * random.uniform(0.8, 1.15) * (1.2, 0.9, 0.55)
    builder.to_mesh(mesh)
    return mesh


def kit_meshes():
    """Each has its origin at its centre of mass, where a rigid body's has to be."""
    meshes = [kit_mesh(data(), name) for name in KIT.split()]
    for mesh in meshes:
        centre = hull_centre(np.array([vertex.co for vertex in mesh.vertices]))
        for vertex in mesh.vertices:
            vertex.co = np.array(vertex.co) - centre
    return meshes


def scattered(ground, meshes, places, rises, tumbled):
    random = np.random.default_rng(1)
    heights = api.surface(ground).height(*places.T) + rises
    props = []
    for number, place in enumerate(np.column_stack([places, heights]).tolist()):
        props.append(link("Prop", meshes[number % len(meshes)], place))
        props[-1].rotation_euler = random.uniform(0, 6.28, 3) * (tumbled, tumbled, 1)
    bpy.context.view_layer.update()
    return props


def apart_scene():
    inputs.clear()
    ground = hillside(161)
    spots = np.dstack(np.meshgrid(np.linspace(-36, 36, 20), np.linspace(-36, 36, 15))).reshape(
        -1, 2
    )
    meshes = kit_meshes() + [rough_rock(seed) for seed in range(5)]
    return ground, scattered(ground, meshes, spots, 1.5, tumbled=False)


def heap_scene():
    inputs.clear()
    ground = hillside(81)
    places = np.random.default_rng(2).uniform(-4, 4, (100, 2))
    # Each starts clear of the others, as rigid bodies need.
    rises = np.full(len(places), 1.5)
    for number in range(1, len(places)):
        is_near = np.hypot(*(places[:number] - places[number]).T) < 1.3
        rises[number] = max(rises[:number][is_near].max(initial=0) + 1.5, 1.5)
    return ground, scattered(ground, kit_meshes(), places, rises, tumbled=True)


def cpu_seconds(work):
    start = time.process_time()
    answer = work()
    return time.process_time() - start, answer


def simulate(ground, props):
    scene = bpy.context.scene
    bpy.ops.rigidbody.world_add()
    scene.rigidbody_world.collection = bpy.data.collections.new("Bodies")
    for obj in (ground, *props):
        scene.rigidbody_world.collection.objects.link(obj)
    bpy.context.view_layer.update()
    for obj in (ground, *props):
        body = obj.rigid_body
        body.type, body.collision_shape = (
            ("PASSIVE", "MESH") if obj == ground else ("ACTIVE", "CONVEX_HULL")
        )
        body.friction, body.use_margin, body.collision_margin = 1, True, 0.001
    last = SIMULATED_SECONDS * scene.render.fps
    scene.rigidbody_world.point_cache.frame_end = last
    for frame in range(1, last + 1):
        scene.frame_set(frame)


def centres(props):
    found = triangles_by_object()
    return np.array([found[prop.name].mean((0, 1)) for prop in props])


def row(title, tool, scene, work):
    ground, props = scene()
    start = centres(props)
    seconds, _ = cpu_seconds(lambda: work(ground, props))
    drift = np.median(np.hypot(*(centres(props) - start)[:, :2].T))
    poses = poses_of(props)
    stable = np.mean([pose.is_stable for pose in poses])
    depth, gap = (1000 * max(pose[field] for pose in poses) for field in (0, 1))
    print(
        f"| {title} | {tool} | {stable:.0%} | {depth:g}, {gap:g} | {drift:.2f} | {seconds:.1f} |",
        flush=True,
    )
    return ground, props, poses


def settle(ground, props):
    return api.snap(props, ground, contact="settle", stack=True)


def ours(title, scene):
    ground, props, poses = row(title, "Settle", scene, settle)
    found = {item.name for item in api.check(props, ground, contact="settle", stack=True).problems}
    unstable = {prop.name for prop, pose in zip(props, poses, strict=True) if not pose.is_stable}
    again = settle(ground, props).counts.get("moved", 0)
    print(f"  Check names {len(unstable & found)} of {len(unstable)}; a second run moves {again}.")


def apart():
    ours("300 props apart", apart_scene)


def heap():
    ours("A heap of 100", heap_scene)


def hulls():
    row("300 props apart", "Rigid bodies", apart_scene, simulate)
    row("A heap of 100", "Rigid bodies", heap_scene, simulate)


def aligned_heap():
    ground, props = heap_scene()
    seconds, report = cpu_seconds(lambda: api.snap(props, ground, stack=True, align=1))
    print(f"| The heap with Stack and Align | {seconds:.1f} s; {report.summary()} |")


def rocks():
    (ground,) = inputs.grid()
    spots = np.dstack(np.meshgrid(*[np.linspace(-500, 500, 100)] * 2)).reshape(-1, 2)
    props = scattered(ground, [rough_rock(seed) for seed in range(5)], spots, 1.5, tumbled=False)
    seconds, report = cpu_seconds(lambda: settle(ground, props))
    print(f"| 10,000 rocks apart | {seconds:.1f} s; {report} |")


def detailed():
    ground = hillside(41)
    builder, mesh = bmesh.new(), bpy.data.meshes.new("Rock")
    bmesh.ops.create_icosphere(builder, subdivisions=6, radius=0.5)
    for vertex in builder.verts:
        x, y, z = 2 * vertex.co
        vertex.co *= 1 + 0.15 * np.sin(3 * x + 1) * np.cos(4 * y) + 0.05 * np.sin(9 * z + 5 * x)
        vertex.co.z *= 0.55
    builder.to_mesh(mesh)
    times = []
    for place in inputs.points(5, 6).T:
        props = scattered(ground, [mesh], place[None], 1.5, tumbled=False)
        times.append(cpu_seconds(lambda props=props: settle(ground, props))[0])
    print(f"| A prop of {len(mesh.polygons):,} triangles, median | {np.median(times):.2f} s |")


CASES = (apart, heap, hulls, aligned_heap, rocks, detailed)

if __name__ == "__main__":
    for case in CASES:
        if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            inputs.clear()
            case()
