"""Drape and Grade give the same level in centimetres, turned, far away and under other names."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from support import brute_force
from support.roads import house, shown_vertices, strip, winding
from support.scenes import box, grid_object, world_triangles
from terrain_snap import api

PROBES = np.column_stack([np.linspace(-12, 12, 40), np.full(40, -14.8)])
CHANGES = {
    "centimetres": Matrix.Scale(100, 4),
    "turned": Matrix.Rotation(0.7, 4, "Z"),
    "far away": Matrix.Translation((8000, -6000, 300)),
    "renamed": Matrix(),
}


def shaped(change=None):
    """The heights of everything in metres, the statuses, and the volume that is cut."""
    bpy.ops.wm.read_homefile(use_empty=True)
    terrain = grid_object(size=(50, 50), samples=(51, 51))
    roads = [strip(winding(40, 21, z=9), 4), strip([(2.3, y, 9) for y in np.arange(1.5, 14)], 2.5)]
    homes = [house((2.3 + 7 * k, 16.2, 9), heading=0.1) for k in (-1, 0, 1)]
    paving = box("Paving", (0, -15, 4), low=(-5.4, -3, 0), high=(5.4, 3, 0.1))
    floor = grid_object("Floor", lambda x, y: 4.02, (30, 8), (2, 2), location=(0, -15, 0))
    path = strip([(x, -15, 4.05) for x in range(-13, 14, 2)], 1)
    matrix = CHANGES.get(change, Matrix())
    unit = matrix.median_scale
    bpy.context.scene.unit_settings.scale_length = 1 / unit
    bpy.context.view_layer.update()
    for number, obj in enumerate([terrain, *roads, *homes, paving, floor, path]):
        obj.matrix_world = matrix @ obj.matrix_world
        obj.name = f"{99 - number if change == 'renamed' else number:02}"
    graded = api.grade([*roads, *homes], terrain, margin=0.4 * unit, balance=True, max_gradient=8)
    draped = api.drape(path, [terrain, paving, floor], offset=0.01 * unit)
    checked = api.check([*roads, *homes], terrain, tolerance=0.05 * unit)

    back = np.linalg.inv(np.array(matrix))
    points = np.concatenate([shown_vertices(obj) for obj in (terrain, *roads, *homes)])
    sheet = world_triangles(path) @ back[:3, :3].T + back[:3, 3]
    heights = np.append(points @ back[2, :3] + back[2, 3], brute_force.heights(sheet, *PROBES.T))
    statuses = [item.status for each in (graded, draped, checked) for item in each.items]
    return heights, statuses, graded.cut / unit**3


@pytest.mark.parametrize("change", CHANGES)
def test_the_same_result(change):
    heights, statuses, cut = shaped()
    assert heights[-len(PROBES) :] == approx(4.03 + 0.08 * (abs(PROBES[:, 0]) < 5.4), abs=2e-3)
    other_heights, other_statuses, other_cut = shaped(change)
    assert other_heights == approx(heights, abs=1e-6 if change == "renamed" else 5e-3)
    assert other_statuses == statuses and other_cut == approx(cut, rel=0.01)
