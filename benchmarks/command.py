"""`terrain-snap check` on a small level, against a process that only opens it.

python benchmarks/command.py
"""

import subprocess
import sys
import tempfile
import time

ROUNDS = 9
TARGET = 1.35
PYTHON = [sys.executable, "-P"]
BUILD = """
import bpy, os
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_grid_add(x_subdivisions=64, y_subdivisions=64, size=100)
for k in range(100):
    bpy.ops.mesh.primitive_cube_add(location=(k % 10 * 8 - 36, k // 10 * 8 - 36, 1))
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("level.blend"))
"""
OPEN = ["-c", "import bpy, os; bpy.ops.wm.open_mainfile(filepath=os.path.abspath('level.blend'))"]
CHECK = ["-m", "terrain_snap.cli", "check", "level.blend", "--terrain=Grid", "--objects=Cube*"]


def seconds(arguments, folder):
    start = time.perf_counter()
    subprocess.run([*PYTHON, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        seconds(["-c", BUILD], folder)
        # In turns, so that a busy spell of the machine falls on both.
        rounds = [(seconds(OPEN, folder), seconds(CHECK, folder)) for _ in range(ROUNDS)]
    opening, checking = map(min, zip(*rounds, strict=True))
    ratio = checking / opening
    verdict = f"the target is {TARGET}" + ", MISSED" * (ratio > TARGET)
    print(f"open {opening:.2f} s, check {checking:.2f} s: {ratio:.2f} times; {verdict}")


if __name__ == "__main__":
    main()
