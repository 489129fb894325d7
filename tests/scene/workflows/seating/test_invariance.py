"""A level is seated the same way in centimetres, turned, 10 km away and under other names."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.scenes import box, grid_object, hills
from terrain_snap import api

FAR = Matrix.Translation((10_000, -10_000, 300))
# The change to the whole scene, and how exactly float32 can then hold a seat, in metres.
CHANGES = {
    "centimetres": (Matrix.Scale(100, 4), 2e-4),
    "turned": (Matrix.Rotation(0.7, 4, "Z"), 2e-4),
    "far away": (FAR, 5e-3),
    "renamed": (Matrix(), 1e-6),
}
OPTIONS = [
    {},
    {"contact": "origin", "align": 0.5},
    {"contact": "sink", "offset": -0.1},
    {"align": 1, "max_tilt": 20},
    {"stack": True},
    {"stack": True, "contact": "sink", "align": 1},
]


def seated_level(change, options, is_renamed=False):
    """Hills, a deck, a wall and forty props. Gives their statuses, and matrices less the change."""
    bpy.data.batch_remove(bpy.data.objects)
    rng, metre = np.random.default_rng(5), change.to_scale().x
    bpy.context.scene.unit_settings.scale_length = 1 / metre
    ground = [
        grid_object(height=lambda x, y: 0.4 * hills(x, y), samples=(21, 21)),
        box("Deck", (0, 0, 3), low=(-4, -9, 0), high=(4, 9, 0.3)),
        box("Wall", (7, 0, -3), low=(-0.2, -9, 0), high=(0.2, 9, 7)),
    ]
    props = []
    for number in range(40):
        half = rng.uniform(0.2, 1, 3)
        name = f"Prop {99 - number if is_renamed else number:02}"
        at = *rng.uniform(-10, 10, 2), rng.uniform(-1, 5)
        props.append(box(name, at, low=(*-half[:2], 0), high=half))
        props[-1].rotation_euler.z = rng.uniform(0, 6)
    for obj in (*ground, *props):
        # As an importer does it: the meshes are in the new unit, and the scale stays 1.
        obj.data.transform(Matrix.Scale(metre, 4))
        obj.matrix_basis = change @ obj.matrix_basis @ Matrix.Scale(1 / metre, 4)
    options = options | {"offset": options.get("offset", 0) * metre}
    snapped = api.snap(props[:: -1 if is_renamed else 1], ground, **options)
    checked = api.check(props, ground, tolerance=0.05 * metre, **options)
    status = [{item.name: item.status for item in each.items} for each in (snapped, checked)]
    matrices = np.linalg.inv(change) @ np.array([obj.matrix_world for obj in props], float)
    matrices[:, :, :3] *= metre
    return [[each[obj.name] for each in status] for obj in props], matrices


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("name", CHANGES)
def test_the_seats_are_the_same(name, options):
    change, tolerance = CHANGES[name]
    statuses, matrices = seated_level(Matrix(), options)
    assert statuses.count(["moved", "ok"]) >= 36
    other_statuses, others = seated_level(change, options, name == "renamed")
    assert other_statuses == statuses
    assert others == pytest.approx(matrices, abs=tolerance)
