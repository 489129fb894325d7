"""Ten times the work, and a very large level: python benchmarks/scaling.py"""

import sys
import time
import tracemalloc
from pathlib import Path

import bpy

import inputs
from terrain_snap import api
from timing import go_cold, timed

MOST_GROWTH = 12


def _cost(work, before):
    """Seconds, and the peak bytes that Python and numpy hold."""
    seconds = timed(work, before, repeats=5).seconds
    before()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _querying(terrain, count, cold):
    x, y = inputs.points(count)
    api.surface(terrain).height(0, 0)
    return _cost(lambda: api.surface(terrain).height(x, y), lambda: cold and go_cold(terrain))


def _snapping(count, contact):
    terrain, props = inputs.grid(), inputs.props(count, inputs.rock())

    def before():
        inputs.lift(props)
        go_cold(terrain)

    return _cost(lambda: api.snap(props, terrain, contact=contact), before)


SERIES = {
    "10,000 to 100,000 props, by origin": lambda k: _snapping(10_000 * k, "origin"),
    "10,000 to 100,000 props, at rest": lambda k: _snapping(10_000 * k, "rest"),
    "1M to 10M points, grid": lambda k: _querying(inputs.grid(), 10**6 * k, False),
    "1M to 10M points, mesh": lambda k: _querying(inputs.irregular(), 10**6 * k, False),
    "2M to 20M triangles, grid, cold": lambda k: _querying(
        inputs.grid(round(1024 * k**0.5) + 1), 10**6, True
    ),
    "200,000 to 2M triangles, mesh, cold": lambda k: _querying(
        inputs.irregular(200_000 * k), 10**6, True
    ),
}


def _resident(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024


def large_level():
    inputs.clear()
    terrain, props = inputs.grid(4097, 4096.0), inputs.props(100_000, inputs.rock(), 2040)
    bpy.context.view_layer.update()
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    blenders_own, start = _resident("VmRSS"), time.perf_counter()
    report = api.snap(props, terrain)
    seconds, beyond = time.perf_counter() - start, _resident("VmHWM") - blenders_own
    print(
        f"A 4097² grid with 100,000 rocks at rest: {report.summary()} in "
        f"{seconds:.1f} s, with {beyond / 1e9:.2f} "
        f"GB at the peak beyond Blender's own {blenders_own / 1e9:.2f} GB (target: under 4 GB)\n"
    )


def main():
    if sys.platform == "linux":
        large_level()
    print("| Ten times the work | Seconds | Time | Memory |\n|---|--:|--:|--:|")
    for name, measure in SERIES.items():
        costs = []
        for factor in (1, 10):
            inputs.clear()
            costs.append(measure(factor))
        growth = [large / small for small, large in zip(*costs, strict=True)]
        cells = " | ".join(f"{each:.1f}×" + " MISSED" * (each > MOST_GROWTH) for each in growth)
        print(f"| {name} | {costs[0][0]:.3f} to {costs[1][0]:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
