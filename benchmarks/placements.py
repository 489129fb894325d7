"""Placements beside Blender's glTF export of the scene: python benchmarks/placements.py [COUNT]

Ours writes the table too, and seats every rock on it by its shape. glTF only writes where they are.
"""

import json
import signal
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

import inputs
from terrain_snap import api
from terrain_snap.scene.write.modifier.nodes import Graph
from timing import Timed, compare, go_cold, timed

TARGET = 5
GLB_SECONDS = 10  # the target for 100,000 instances
# The glTF export's time grows faster than the count, so it is stopped at this many times ours.
PATIENCE = 10
TERRAIN_SAMPLES = 257


def as_objects(count, terrain):
    props = inputs.props(count, inputs.rock())
    api.snap(props, terrain)
    return {}


def as_scatter(count, terrain):
    x, y = inputs.points(count)
    points = np.column_stack([x, y, api.surface(terrain).height(x, y)])
    holder = inputs.link("Scatter", bpy.data.meshes.new("Points"))
    holder.data.from_pydata(points.tolist(), [], [])
    graph = Graph("Scatter")
    rock = graph.geometry_of(bpy.data.objects.new("Rock", inputs.rock()))
    sockets = {"Points": graph.inputs["Geometry"], "Instance": rock}
    instances = graph.node("GeometryNodeInstanceOnPoints", sockets)[0]
    holder.modifiers.new("Scatter", "NODES").node_group = graph.finish(instances)
    api.snap(holder, terrain, grouping="instances")
    return {"export_gn_mesh": True}


def places_in_gltf(path):
    """X and Z of each node, in the world."""
    nodes = json.loads(path.read_text())["nodes"]
    return [node["translation"][::2] for node in nodes if "mesh" in node and "translation" in node]


def seconds_within(work, limit):
    """None if it had to be stopped."""
    stopped = []

    def stop(*_):
        stopped.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        return timed(work, repeats=1).seconds
    except (RuntimeError, KeyboardInterrupt):  # an operator turns the one into the other
        if not stopped:
            raise
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def race(work, build, count, folder):
    inputs.clear()
    terrain = inputs.grid(TERRAIN_SAMPLES)
    gltf_options = build(count, terrain)

    def place():
        api.export_heights(terrain, folder / "a.r32", preset="jolt", placements=folder / "a.json")

    def export_gltf():
        path = str(folder / "a.gltf")
        bpy.ops.export_scene.gltf(filepath=path, export_format="GLTF_SEPARATE", **gltf_options)

    ours = timed(place, lambda: go_cold(terrain)).seconds
    title = f"{count:,} placements, {work}"
    theirs = seconds_within(export_gltf, PATIENCE * ours)
    if theirs is None:
        cells = f"{ours:.3f} | over {PATIENCE * ours:.0f} | over {PATIENCE}×"
        print()  # the exporter leaves its last line open
        print(f"| {title} | glTF export, stopped | {cells} | {TARGET}× |", flush=True)
        return
    placed = [
        each["position"][::2] for each in json.loads((folder / "a.json").read_text())["placements"]
    ]
    answers = (np.sort(places, axis=0) for places in (placed, places_in_gltf(folder / "a.gltf")))
    results = map(Timed, (ours, theirs), answers)
    compare(title, "glTF export", *results, TARGET)


def as_glb(work, build, count, folder, contact="rest"):
    inputs.clear()
    terrain = inputs.grid(TERRAIN_SAMPLES)
    build(count, terrain)

    def place():
        path = folder / "a.glb"
        table = folder / "a.tres"
        return api.export_heights(terrain, table, placements=path, contact=contact).placements

    seconds, placed = timed(place, lambda: go_cold(terrain))
    assert placed == count
    target = f"{GLB_SECONDS} s" * (work == "scattered")
    print(
        f"| {count:,} in a .glb, {work}, {contact} | | {seconds:.3f} | | | {target} |", flush=True
    )


def main(count=100_000):
    print("| Work | Peer | Ours, s | Peer, s | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        as_glb("scattered", as_scatter, count, Path(folder))
        as_glb("scattered", as_scatter, count, Path(folder), "auto")
        as_glb("objects", as_objects, count, Path(folder))
        race("scattered", as_scatter, count, Path(folder))
        race("objects", as_objects, count, Path(folder))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
