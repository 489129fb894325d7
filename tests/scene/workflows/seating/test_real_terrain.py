import numpy as np
import pytest

from support import brute_force, real_terrain
from support.scenes import box, link, new_collection, world_triangles
from terrain_snap import api
from terrain_snap.core import Grid


def points_over(corners, count):
    """Half anywhere in the bounds, and half on triangles, where the detail is."""
    rng = np.random.default_rng(0)
    anywhere = rng.uniform(corners.min((0, 1)), corners.max((0, 1)), (count // 2, 3))
    weights = rng.dirichlet([1, 1, 1], count // 2)[..., None]
    on = (corners[rng.integers(0, len(corners), count // 2)] * weights).sum(1)
    return np.concatenate([anywhere, on + rng.normal(size=on.shape) * [0.01, 0.01, 5]])


@pytest.mark.parametrize("load", [real_terrain.panda, real_terrain.chrono, real_terrain.truck_town])
def test_ten_thousand_objects_land_within_a_tenth_of_a_millimetre(data, load):
    terrain, group = load(data), new_collection("Props")
    corners = world_triangles(*terrain)
    props = [link(f"P{k}", None, at, group) for k, at in enumerate(points_over(corners, 10_000))]
    start = np.array([obj.location for obj in props], float)
    report = api.snap(group, terrain, contact="origin", layer="top")
    expected = brute_force.heights(corners, start[:, 0], start[:, 1])
    missed = np.isnan(expected)
    assert [item.status == "missed" for item in report.items] == missed.tolist()
    assert missed.sum() < 5000
    start[~missed, 2] = expected[~missed]
    assert abs([obj.location for obj in props] - start).max() <= 1e-4
    assert isinstance(api.surface(terrain), Grid) == (load is real_terrain.panda)


@pytest.mark.parametrize("contact", ["rest", "sink"])
@pytest.mark.parametrize("load", [real_terrain.chrono, real_terrain.truck_town])
def test_props_in_a_layered_level_settle_at_once(data, load, contact):
    terrain = load(data)
    crate = box().data
    props = [link("Crate", crate, at) for at in points_over(world_triangles(*terrain), 400)]
    first = api.snap(props, terrain, contact=contact, align=0.5)
    assert first.counts["moved"] > 200
    assert first.counts.get("skipped", 0) <= 4  # dropped into the crags of a rock
    assert "moved" not in api.snap(props, terrain, contact=contact, align=0.5).counts
    checked = api.check(props, terrain, contact=contact, align=0.5)
    for snapped, found in zip(first.items, checked.items, strict=True):
        assert found.status == "ok" or snapped.status in ("skipped", "missed")
