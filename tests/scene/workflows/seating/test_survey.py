"""Props that stand in real levels are left there, and those that are off are brought back."""

import os

import bpy
import numpy as np
import pytest

from support import survey
from support.kit import imported
from terrain_snap import api

LEVELS = {"zdm2": "levels/zdm2.glb", "truck_town": "terrain/truck_town/town_model.gltf"}
PLACES = 1000 if os.environ.get("TERRAIN_SNAP_LONG_TESTS") else 200  # in each level
OFFSETS = {"ok": 0, "floating": survey.LIFT, "buried": -0.15}


@pytest.mark.parametrize("name", LEVELS)
def test_standing_places(data, name):
    level = imported(data / LEVELS[name])
    places = survey.Surveyor(level, seed=1).places(survey.assets(data), PLACES)
    assert len(places) == PLACES
    assert {place.kind for place in places} == set(survey.KINDS)
    props = survey.build(places)
    for options in ({}, {"contact": "sink"}, {"align": 1}):
        for status, offset in OFFSETS.items():
            for prop, place in zip(props, places, strict=True):
                prop.location = place.location + survey.UP * offset
                prop.rotation_euler = (0, 0, place.heading)
            checked = api.check(props, level, **options)
            snapped = api.snap(props, level, **options)
            bpy.context.view_layer.update()
            off = np.array(
                [(a.location - b.location).length for a, b in zip(props, places, strict=True)]
            )
            upright = np.array([prop.matrix_world[2][2] for prop in props]) > np.cos(np.radians(1))
            named = np.array([item.status == status for item in checked.items])
            right = (off < 0.01) & upright & named
            assert right.mean() >= 0.995, (options, status)
            if not offset:  # what Check passed is never moved far
                assert all(off[row] < 0.1 or not named[row] for row in range(PLACES))
            assert snapped.counts.get("missed", 0) == 0
