"""`progress` of Snap, Check, Drape and Grade: it rises, and a cancel leaves no trace."""

import bpy
import numpy as np
import pytest

from support.roads import house, strip, winding
from support.scenes import box, grid_object, world_triangles
from terrain_snap import api


class CancelError(Exception):
    pass


def level():
    terrain, building, path = grid_object(), house((0, 10, 6)), strip(winding(z=5))
    road = strip([(x, -12, 7) for x in range(-15, 16, 3)], 3)
    api.set_rule(building, shaping="grade", balance=True)
    api.set_rule(road, shaping="grade", max_gradient=8)
    api.set_rule(path, shaping="drape")
    everything = [building, road, path, box("Crate", (9, 9, 9))]
    return {
        "snap": lambda **given: api.snap(everything, terrain, **given),
        "check": lambda **given: api.check(everything, terrain, **given),
        "drape": lambda **given: api.drape([path, road], terrain, **given),
        "grade": lambda **given: api.grade(
            [building, road], terrain, balance=True, max_gradient=8, **given
        ),
    }


def state():
    shapes = [world_triangles(obj).ravel() for obj in bpy.context.scene.objects]
    return np.concatenate(shapes).tolist(), len(bpy.data.objects), len(bpy.data.meshes)


@pytest.mark.parametrize("action", ["snap", "check", "drape", "grade"])
def test_a_cancel_at_any_step_puts_everything_back(action):
    run = level()[action]
    before = state()
    for allowed in range(100):
        told = []

        def progress(done, told=told, allowed=allowed):
            told.append(done)
            if len(told) > allowed:
                raise CancelError

        try:
            run(progress=progress)
            break
        except CancelError:
            assert state() == before
    assert told and told == sorted(told) and 0 <= told[0] <= told[-1] <= 1
    assert (state() == before) == (action == "check")


def test_progress_must_be_a_function():
    with pytest.raises(api.TerrainSnapError, match="function"):
        level()["grade"](progress=3)
