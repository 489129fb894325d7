"""Peak memory and time of `read_table`, each file in a new process, on Linux.

python benchmarks/reading.py [SIDE]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from terrain_snap.core import Grid
from terrain_snap.core.steps import run_steps
from terrain_snap.core.tables.export.pipeline import Export
from terrain_snap.core.tables.export.request import make_request

BINARY = (".png", ".exr", ".tif", ".r16", ".npy")
TEXT = (".asc", ".csv", ".xyz")
MOST_TEXT_SIDE = 2049
READ = """
import os, sys, time
from terrain_snap.core import read_table
if sys.argv[1].endswith(".exr"):
    import bpy
def peak():
    return 1024 * next(int(line.split()[1]) for line in open("/proc/self/status") if "HWM" in line)
before, start = peak(), time.perf_counter()
table = read_table(sys.argv[1])
print(time.perf_counter() - start, peak() - before, table.heights.nbytes, flush=True)
os._exit(0)
"""


def write(path, side):
    line = np.linspace(0, 20, side)
    heights = np.round(500 + 300 * np.outer(np.sin(line), np.cos(0.7 * line)), 2)
    run_steps(Export(Grid(heights)._geometry, make_request(path, {})).steps())


def main(side):
    print("| Format | Samples | File, MB | Seconds | Peak, MB | × the table |")
    print("|---|--:|--:|--:|--:|--:|")
    for suffix in BINARY + TEXT:
        own_side = side if suffix in BINARY else min(side, MOST_TEXT_SIDE)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"table{suffix}")
            write(path, own_side)
            said = subprocess.check_output([sys.executable, "-P", "-c", READ, path], text=True)
            seconds, peak, table = map(float, said.split()[-3:])
            cells = f"{path.stat().st_size / 1e6:.0f} | {seconds:.1f} | {peak / 1e6:.0f}"
        print(f"| {suffix} | {own_side}² | {cells} | {peak / table:.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 8193)
