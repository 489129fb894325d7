"""The comparisons. Each builds its own scene, and yields its results."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import inputs
import peers
from terrain_snap import api
from timing import Timed, compare, go_cold, timed

TABLE_SIDE = 4097


def _heights(name, terrain, targets=(None, None), reach=inputs.SIDE / 2):
    x, y = inputs.points(1_000_000, reach)
    rays = peers.downward_rays(x, y)

    def ours():
        return api.surface(terrain).height(x, y)

    def cold():
        go_cold(terrain)

    from_cold, warm = timed(ours, cold), timed(ours, repeats=7)
    embree = peers.Embree(terrain)
    embree.heights([part[:1] for part in rays])
    work = f"1M heights, {name}"
    yield compare(f"{work}, warm", "embreex", warm, timed(lambda: embree.heights(rays)), targets[0])
    theirs = timed(lambda: peers.Embree(terrain).heights(rays), cold)
    yield compare(f"{work}, cold", "embreex", from_cold, theirs, targets[1])
    if len(terrain) == 1:
        node, tree = peers.RaycastNode(terrain, rays), peers.bvh_tree(terrain)
        yield compare(f"{work}, warm", "Raycast node", warm, timed(node.heights, repeats=2))
        looped = timed(lambda: peers.SKY - peers.bvh_distances(tree, *rays), repeats=1)
        yield compare(f"{work}, warm", "BVHTree loop", warm, looped)


def grid_heights():
    yield from _heights("grid", inputs.grid(), (20, 8))


def mesh_heights():
    yield from _heights("irregular mesh", inputs.irregular(), (2, 1.5))


def tile_heights():
    yield from _heights("64 tiles", inputs.tiles())


def town_heights():
    if terrain := inputs.truck_town():
        yield from _heights("truck_town", terrain, (1.2, 1.2), reach=120)


def _snapping(props, terrain, snap):
    def before():
        inputs.lift(props)
        go_cold(terrain)

    seconds = timed(snap, before).seconds
    return Timed(seconds, np.array([obj.matrix_world.translation.z for obj in props]))


def _resting(work, props, terrain, script, target=None):
    """No peer rests a shape, so Embree checks that the lowest vertex is on the ground."""
    ours = _snapping(props, terrain, lambda: api.snap(props, terrain))
    embree, sample, gaps = peers.Embree(terrain), props[:200], []
    vertices = np.array([vertex.co for vertex in props[0].data.vertices])
    for matrix in np.array([obj.matrix_world for obj in sample]):
        x, y, z = (vertices @ matrix[:3, :3].T + matrix[:3, 3]).T
        gaps.append((z - embree.heights(peers.downward_rays(x, y))).min())
    # Where an edge or a face touches, the nearest vertex is a little above the ground.
    allowed = Timed(script.seconds, np.clip(gaps, 0, 0.03))
    return compare(work, "BVHTree script, origin only", Timed(ours.seconds, gaps), allowed, target)


def snap_props():
    terrain, props = inputs.grid(), inputs.props(10_000, inputs.rock())
    script = _snapping(props, terrain, lambda: peers.bvh_snap(props, terrain))
    ours = _snapping(props, terrain, lambda: api.snap(props, terrain, contact="origin"))
    work = "Snap 10,000 props by origin, cold"
    yield compare(work, "BVHTree script", ours, script, 2)
    yield _resting("Rest 10,000 rocks of 642 vertices, cold", props, terrain, script, 1)
    inputs.lift(props)
    go_cold(terrain)
    wrapped = timed(lambda: peers.shrinkwrap_heights(props, terrain), repeats=1)
    yield compare(work, "Shrinkwrap constraint", ours, wrapped)


def snap_detailed_props():
    terrain, props = inputs.grid(), inputs.props(1000, inputs.rock(detailed=True))
    script = _snapping(props, terrain, lambda: peers.bvh_snap(props, terrain))
    yield _resting("Rest 1,000 rocks of 20,000 vertices, cold", props, terrain, script)


def _table(name, terrain, target, export_target):
    lines = np.linspace(-inputs.SIDE / 2, inputs.SIDE / 2, TABLE_SIDE)
    rays = peers.downward_rays(*(each.ravel() for each in np.meshgrid(lines, lines)))

    def cold():
        go_cold(terrain)

    ours = timed(lambda: api.surface(terrain).height(lines, lines[:, None]), cold)
    theirs = {"embreex": timed(lambda: peers.Embree(terrain).heights(rays), cold, 2)}
    node = peers.RaycastNode(terrain, rays)
    theirs["Raycast node"] = timed(node.heights, cold, 1)
    fastest = min(theirs, key=lambda peer: theirs[peer].seconds)
    for peer, result in theirs.items():
        yield compare(f"4097² table, {name}, cold", peer, ours, result, target * (peer == fastest))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.r32")
        export = partial(
            api.export_heights, terrain, path, resolution=TABLE_SIDE, first_sample="sw"
        )
        saved = Timed(timed(export, cold).seconds, np.fromfile(path, "<f4"))
    yield compare(f"4097² export, {name}, cold", fastest, saved, theirs[fastest], export_target)


def grid_table():
    yield from _table("grid", inputs.grid(), 10, 10)


def mesh_table():
    yield from _table("irregular mesh", inputs.irregular(), 3, 4)


def oblique_rays():
    terrain, rng = inputs.grid(), np.random.default_rng(4)
    origins = np.column_stack([*inputs.points(100_000), rng.uniform(60, 160, 100_000)])
    heading, dip = rng.uniform(0, 2 * np.pi, 100_000), np.radians(rng.uniform(10, 80, 100_000))
    directions = np.column_stack([np.cos(heading), np.sin(heading), -np.tan(dip)])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rays = origins.astype(np.float32), directions.astype(np.float32)
    ours = timed(lambda: api.surface(terrain).raycast(*rays).dist)
    tree, embree = peers.bvh_tree(terrain), peers.Embree(terrain)
    work = "100,000 oblique rays, grid, warm"
    yield compare(work, "BVHTree loop", ours, timed(lambda: peers.bvh_distances(tree, *rays)), 1)
    yield compare(work, "embreex", ours, timed(lambda: embree.distances(*rays)), 0.6)


CASES = (
    grid_heights,
    mesh_heights,
    snap_props,
    grid_table,
    mesh_table,
    oblique_rays,
    tile_heights,
    town_heights,
    snap_detailed_props,
)
