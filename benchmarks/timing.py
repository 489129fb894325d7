"""Timing both sides the same way, and refusing a result whose answers disagree."""

import gc
import time
from typing import Any, NamedTuple

import bpy
import numpy as np

from terrain_snap.scene.read.meshes import new_mesh, read_array
from terrain_snap.scene.read.terrain.surface import forget_terrains

REPEATS = 3


class Timed(NamedTuple):
    seconds: float
    answer: Any


class Result(NamedTuple):
    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None

    @property
    def ratio(self):
        return self.theirs / self.ours

    def row(self):
        target = f"{self.target:g}×" + " MISSED" * (self.ratio < self.target) if self.target else ""
        cells = (self.work, self.peer, f"{self.ours:.3f}", f"{self.theirs:.2f}")
        return f"| {' | '.join(cells)} | {self.ratio:.1f}× | {target} |"


def timed(work, before=lambda: None, repeats=REPEATS):
    """The best of a few runs. `before` sets the scene for each, off the clock."""
    best = np.inf
    for _ in range(repeats):
        answer = None
        before()
        gc.collect()
        start = time.perf_counter()
        answer = work()
        best = min(best, time.perf_counter() - start)
    return Timed(best, answer)


def go_cold(terrain):
    """Drops our cache. New meshes drop Blender's own triangles and trees, which copies share."""
    forget_terrains()
    for obj in terrain:
        old = obj.data
        vertices = read_array(old.attributes["position"].data, "vector", np.float32, 3)
        corners = read_array(old.attributes[".corner_vert"].data, "value", np.int32)
        obj.data = new_mesh(old.name, vertices, corners.reshape(len(old.polygons), -1))
        if not old.users:
            bpy.data.meshes.remove(old)
    bpy.context.view_layer.update()


def compare(work, peer, ours, theirs, target=None, tolerance=2e-3):
    """The peers work in float32 and leak at edges, so two answers in a thousand may differ."""
    same = np.isclose(np.ravel(ours.answer), np.ravel(theirs.answer), 1e-5, tolerance, True)
    if same.mean() < 0.998:
        raise SystemExit(f"{work}: {1 - same.mean():.2%} of the answers differ from {peer}'s.")
    result = Result(work, peer, ours.seconds, theirs.seconds, target)
    print(result.row(), flush=True)
    return result
