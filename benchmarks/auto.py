"""Auto on finished levels and on many props, and following: python benchmarks/auto.py [CASE...]

It needs TERRAIN_SNAP_TEST_DATA.
"""

import os
import sys
import time
import tracemalloc
from pathlib import Path

import bpy
import numpy as np

import inputs
import terrain_snap
from terrain_snap import api
from terrain_snap.ui.events import tick
from timing import timed

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.kit import kit_mesh
from support.levels import FINISHED, joined_to, open_level
from support.resting import moves_made, touching

KIT = (
    "gravestone grave_A gravemarker_A pumpkin_orange skull bone_A "
    "lantern_standing tree_dead_small tree_dead_medium tree_pine_orange_small"
)


def data():
    return Path(os.environ["TERRAIN_SNAP_TEST_DATA"])


def finished_row(name, is_picked):
    ground, props = open_level(data(), name)
    everything = ground + props
    arguments = (props, ground) if is_picked else (everything,)
    joined = joined_to(ground, touching(everything, 0.05))
    flagged = {item.name for item in api.check(*arguments, contact="auto").problems}
    seconds = []

    def press():
        seconds.append(timed(lambda: api.snap(*arguments, contact="auto"), repeats=1).seconds)

    moves = moves_made(everything, press)
    again = sum(move > 1e-3 for move in moves_made(everything, press).values())
    harmed = sum(moves[obj] > 0.05 or obj.name in flagged for obj in joined)
    how = "ground picked" if is_picked else "all selected"
    print(f"| {name}, {how} | {harmed} of {len(joined)} | {again} | {seconds[0]:.1f} |", flush=True)


def finished():
    for name in FINISHED:
        for is_picked in (True, False):
            finished_row(name, is_picked)


def pinned_row(name):
    ground, props = open_level(data(), name)
    held = [
        obj
        for obj, item in zip(props, api.check(props, ground, contact="auto").items, strict=True)
        if item.status == "ok"
    ]
    api.pin(props, ground, contact="auto")
    start = np.array([obj.matrix_world for obj in held])
    for obj in ground:
        obj.location.z += 1
    api.snap(props, ground, contact="auto")
    start[:, 2, 3] += 1
    came = (abs(np.array([obj.matrix_world for obj in held]) - start).max((1, 2)) < 0.02).sum()
    print(f"| {name}, pinned, and its ground raised by 1 m | {came} of {len(held)} came along |")


def pinned():
    for name in FINISHED:
        pinned_row(name)


def kit_level(count):
    """The props are equally dense, whatever their count."""
    inputs.clear()
    terrain = inputs.grid()
    meshes = [kit_mesh(data(), name) for name in KIT.split()]
    props = inputs.props(count, meshes[0], 5 * count**0.5)
    for number, obj in enumerate(props):
        obj.data = meshes[number % len(meshes)]
    inputs.lift(props)
    return terrain, props


def many_row(count):
    terrain, props = kit_level(count)
    first = timed(lambda: api.snap(props, terrain, contact="auto"), repeats=1)
    second = timed(lambda: api.snap(props, terrain, contact="auto"), repeats=1)
    terrain, props = kit_level(count)
    tracemalloc.start()
    api.snap(props, terrain, contact="auto")
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(
        f"| {count:,} kit props in the air | {first.seconds:.1f} s, {megabytes:.0f} MB; "
        f"again {second.seconds:.1f} s, {second.answer.summary()} |",
        flush=True,
    )


def many():
    for count in (1000, 10_000):
        many_row(count)


def stroke():
    (ground,), props = kit_level(10_000)
    api.snap(props, ground, contact="auto")
    terrain_snap.register()
    panel = bpy.context.scene.terrain_snap
    panel.terrain_object, panel.follow = ground, True
    points = np.empty((len(ground.data.vertices), 3), np.float32)
    times, counts = [], []
    for centre in [None, *inputs.points(5, 400).T]:
        before = np.array([obj.location for obj in props])
        if centre is not None:
            ground.data.vertices.foreach_get("co", points.ravel())
            distance = np.hypot(*(points[:, :2] - centre).T)
            points[:, 2] += np.clip(1 - (distance / 15) ** 2, 0, 1) ** 2
            ground.data.vertices.foreach_set("co", points.ravel())
            ground.data.update()
        bpy.context.view_layer.update()
        start = time.perf_counter()
        for _ in range(5):
            tick()
        times.append(time.perf_counter() - start)
        counts.append((np.array([obj.location for obj in props]) != before).any(1).sum())
    terrain_snap.unregister()
    print(
        f"| Following a stroke 30 m wide among 10,000 props | {np.median(times[1:]):.2f} s; "
        f"{min(counts[1:])} to {max(counts[1:])} props move |"
    )


CASES = (finished, pinned, many, stroke)

if __name__ == "__main__":
    for case in CASES:
        if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            inputs.clear()
            case()
