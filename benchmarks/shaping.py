"""Drape and grade beside Shrinkwrap and a Raycast node tree: python benchmarks/shaping.py

Every side is judged by the tests' own exact measure, which tries every pair of triangles.
"""

import sys
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import inputs
from terrain_snap import api
from terrain_snap.scene.read.meshes import new_mesh
from terrain_snap.scene.write.modifier.nodes import Graph
from timing import go_cold, timed

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.roads import gaps, house, strip, winding
from support.scenes import world_triangles

LENGTH = 5000
STEP = 2.0
OFFSET = 0.01
SKY = 200.0
TARGET = 2.0
LEGS = (-400, -200, 0, 200, 400)


def route():
    """Points (n, 2) along 5 km that wind to and fro over the whole terrain."""
    x = np.linspace(-400, 400, 800)
    turn = np.linspace(-np.pi / 2, np.pi / 2, 300)[1:-1]
    parts = []
    for number, y in enumerate(LEGS):
        way = (-1) ** number
        parts.append(np.column_stack([way * x, y + 12 * np.sin(x * np.pi / 200) ** 2]))
        parts.append(
            np.column_stack([way * (400 + 100 * np.cos(turn)), y + 100 + 100 * np.sin(turn)])
        )
    line = np.concatenate(parts)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))]
    stations = np.arange(0, LENGTH + 1, STEP)
    assert along[-1] >= LENGTH
    return np.column_stack([np.interp(stations, along, values) for values in line.T])


def road():
    """6 m wide, on the ground as smoothed over 60 m."""
    line = route()
    window = np.hanning(31) / np.hanning(31).sum()
    heights = np.convolve(np.pad(inputs.relief(*line.T), 15, "edge"), window, "valid")
    return strip(np.column_stack([line, heights]), 6, "Road")


def houses():
    """200, of 12 × 8 m, between the road's legs."""
    random = np.random.default_rng(5)
    rows = [y + side for y in LEGS[:-1] for side in (65, 145)]
    places = [(x, y) for y in rows for x in np.linspace(-380, 380, 25)]
    return [
        house((x, y, inputs.relief(x, y)), size=(12, 8), heading=random.uniform(0, 3))
        for x, y in places
    ]


def add_shrinkwrap(obj, target, offset):
    modifier = obj.modifiers.new("Peer", "SHRINKWRAP")
    modifier.target, modifier.wrap_method, modifier.wrap_mode = target, "PROJECT", "ABOVE_SURFACE"
    modifier.use_project_z = modifier.use_negative_direction = True
    modifier.offset = offset
    bpy.context.view_layer.update()


def add_raycast(obj, target, offset):
    graph = Graph("Peer")

    def moved_up(point, height):
        return graph.node("ShaderNodeVectorMath", {0: point, 1: (0, 0, height)})[0]

    start = moved_up(graph.node("GeometryNodeInputPosition")[0], SKY)
    ray = {"Target Geometry": graph.geometry_of(target), "Source Position": start}
    hit = graph.node("GeometryNodeRaycast", ray | {"Ray Length": 3 * SKY})
    move = {"Selection": hit["Is Hit"], "Position": moved_up(hit["Hit Position"], offset)}
    result = graph.node("GeometryNodeSetPosition", {0: graph.inputs["Geometry"]} | move)[0]
    obj.modifiers.new("Peer", "NODES").node_group = graph.finish(result)
    bpy.context.view_layer.update()


PEERS = {"Shrinkwrap": add_shrinkwrap, "Raycast nodes": add_raycast}


def print_row(work, tool, seconds, underside, ground, triangles):
    least, most = gaps(underside, ground)
    missed = " MISSED" * (tool == "Terrain Snap" and seconds > TARGET)
    cells = [f"{seconds:.2f}{missed}", f"{1000 * max(-least, 0):,.1f}", f"{1000 * most:,.1f}"]
    print(f"| {work} | {tool} | {' | '.join(cells)} | {triangles:,} |", flush=True)


def starting_afresh(terrain, *objects):
    def reset():
        api.restore([terrain, *objects])
        for obj in (terrain, *objects):
            obj.modifiers.clear()
        go_cold([terrain])

    return reset


def drape():
    (terrain,) = inputs.grid()
    ground = world_triangles(terrain)
    line = np.column_stack([route(), np.full(len(route()), 100.0)])
    path = strip(line, 3)
    runs = [("Terrain Snap", 0, lambda: api.drape(path, terrain, offset=OFFSET))]
    for name, add in PEERS.items():
        runs += [(name, cuts, lambda add=add: add(path, terrain, OFFSET)) for cuts in (0, 3)]
    for tool, cuts, work in runs:

        def divided(cuts=cuts, work=work):
            if cuts:
                divide = path.modifiers.new("Divide", "SUBSURF")
                divide.subdivision_type, divide.levels = "SIMPLE", cuts
            work()

        seconds = timed(divided, starting_afresh(terrain, path)).seconds
        draped = world_triangles(path)
        label = f"{tool}, subdivided {cuts} times" if cuts else tool
        print_row("Drape 5 km of path", label, seconds, draped, ground, len(draped))


def grade():
    (terrain,) = inputs.grid()
    street, homes = road(), houses()
    boxes = world_triangles(*homes).reshape(len(homes), -1, 3, 3)
    lowest = np.argsort(boxes[..., 2].max(2), axis=1)[:, :2]
    floors = boxes[np.arange(len(homes))[:, None], lowest].reshape(-1, 3, 3)
    undersides = np.concatenate([world_triangles(street), floors])
    # The peers take one target, and make no banks.
    corners = np.arange(3 * len(undersides)).reshape(-1, 3)
    target = inputs.link("Undersides", new_mesh("Undersides", undersides.reshape(-1, 3), corners))
    runs = {"Terrain Snap": lambda: api.grade([street, *homes], terrain)}
    runs |= {name: lambda add=add: add(terrain, target, 0) for name, add in PEERS.items()}
    for tool, work in runs.items():
        seconds = timed(work, starting_afresh(terrain)).seconds
        graded = world_triangles(terrain)
        print_row("Grade 5 km of road and 200 pads", tool, seconds, undersides, graded, len(graded))


def network():
    """50 roads of 100 m, in five blocks of five by five: 125 crossings."""
    along = np.arange(-50, 51, STEP)
    roads = []
    for centre in np.linspace(-360, 360, 5):
        for aside in np.linspace(-44, 44, 5):
            line = np.column_stack([along, aside + 2 * np.sin(along / 15), np.zeros(len(along))])
            roads += [strip(np.add(each, (centre, 0, 0)), 6) for each in (line, line[:, [1, 0, 2]])]
    return roads


def print_time(work, seconds, target):
    print(f"| {work} | {seconds:.2f}{' MISSED' * (seconds > target)} | {target:g} |", flush=True)


def lay():
    (terrain,) = inputs.grid()
    homes = houses()
    for name, roads in (("5 km of road", [road()]), ("a network of 50 roads", network())):
        things = [*roads, *homes]
        work = partial(api.grade, things, terrain, max_gradient=8)
        seconds = timed(work, starting_afresh(terrain, *roads)).seconds
        print_time(f"Lay {name}, and grade it and 200 pads", seconds, TARGET)
        api.restore(things)


def small_paths(count=1000):
    """12 m long and 1 m wide, in six quads."""
    random = np.random.default_rng(6)
    paths = [strip(winding(12, 7, sway=1), 1, f"Path {number}") for number in range(count)]
    for path in paths:
        path.location = (*random.uniform(-480, 480, 2), 100)
        path.rotation_euler.z = random.uniform(0, 6)
    return paths


def drape_many():
    (terrain,) = inputs.grid()
    paths = small_paths()
    draping = timed(lambda: api.drape(paths, terrain), starting_afresh(terrain, *paths))
    print_time("Drape 1,000 small paths", draping.seconds, 5)
    snapping = timed(lambda: api.snap(paths, terrain))
    assert draping.answer.counts == {"draped": 1000}
    assert snapping.answer.counts == {"unchanged": 1000}
    print_time("Snap them again, which changes nothing", snapping.seconds, 0.5)


if __name__ == "__main__":
    print("| Work | Tool | Time, s | Worst penetration, mm | Widest gap, mm | Triangles |")
    print("|---|---|--:|--:|--:|--:|")
    for case in (drape, grade):
        inputs.clear()
        case()
    print("\n| Work | Time, s | Target, s |\n|---|--:|--:|")
    for case in (lay, drape_many):
        inputs.clear()
        case()
