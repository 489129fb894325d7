"""A small level from the reference kit, with its props in the air."""

import bpy
import numpy as np

from terrain_snap import api

from .kit import kit_prop
from .scatter import scatter_on
from .scenes import grid_object, hills, new_collection


def build_graveyard(data):
    """The ground with its forest, and the props by what they are to stand on."""
    ground, rng = grid_object(height=lambda x, y: 0.4 * hills(x, y)), np.random.default_rng(4)
    trees = bpy.data.collections.new("Trees")
    for name in ("tree_pine_orange_small", "tree_dead_medium"):
        kit_prop(data, name, (0, 0, 0), trees)
    forest = grid_object("Forest", lambda x, y: 0, (30, 7), (2, 2), location=(0, 14, 9))
    api.set_rule(scatter_on(forest, trees, 0.12, keep_ground=False), grouping="instances")
    graves, fences, clutter = map(new_collection, ("Graves", "Fences", "Clutter"))
    api.set_rule(fences, align=1, align_axis="length")
    api.set_rule(clutter, stack=True)
    carried = {}
    for k in range(8):
        x = 4 * k - 14
        kit_prop(data, ("gravestone", "grave_A", "gravemarker_A")[k % 3], (x, 5, 6), graves)
        kit_prop(data, "fence", (x, -10, 6), fences)
        seat = kit_prop(data, "bench", (x, -3, 6), graves)
        name = ("candle", "pumpkin_orange_small", "lantern_standing")[k % 3]
        carried[kit_prop(data, name, (x + rng.uniform(-0.4, 0.4), -3, 9), clutter)] = seat
    return ground, forest, [*graves.objects, *fences.objects], carried
