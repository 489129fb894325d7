import math

import bpy
import numpy as np
import pytest

from support import awkward_props, brute_force
from support.awkward_props import CAUSES, MOVABLE, channels
from support.gaps import gap_range
from support.scenes import (
    box,
    four_tiles,
    grid_object,
    link,
    new_collection,
    triangles_by_object,
    world_triangles,
)
from terrain_snap import api
from terrain_snap.core import TerrainSnapError
from terrain_snap.scene.workflows.seating import snap as snapping


def shape_of(prop, triangles):
    members = [prop, *prop.children_recursive] if prop.type == "EMPTY" else [prop]
    return np.concatenate([triangles[obj.name] for obj in members if obj.name in triangles])


def flat(height=0):
    return grid_object(height=lambda x, y: height, samples=(3, 3))


@pytest.mark.parametrize("align", [0, 1])
@pytest.mark.parametrize("build", MOVABLE)
def test_awkward_props_rest_on_the_ground(build, align):
    terrain, prop = grid_object(), build((3, 4, -8))
    before = channels(prop)
    assert api.snap(prop, terrain, align=align).counts == {"moved": 1}
    triangles = triangles_by_object()
    assert gap_range(shape_of(prop, triangles), triangles["Terrain"])[0] == pytest.approx(
        0, abs=1e-4
    )
    changed = {name for name, values in channels(prop).items() if values != before[name]}
    assert "scale" not in changed
    assert len(changed) == 1 + align
    assert api.snap(prop, terrain, align=align).counts == {"unchanged": 1}


@pytest.mark.parametrize("build", CAUSES)
def test_props_that_cannot_move_are_left_with_the_cause(build):
    prop = build((3, 4, 20))
    terrain = flat()
    bpy.context.view_layer.update()
    before = channels(prop)
    (item,) = api.snap(prop, terrain).items
    assert (item.status, CAUSES[build] in item.reason, channels(prop)) == ("skipped", True, before)


def test_a_level_of_two_thousand_props_meets_the_bar():
    tiles, rng = four_tiles(side=100), np.random.default_rng(3)
    builders = [*MOVABLE, *CAUSES] * 87
    places = rng.uniform((-104, -104, -15), (104, 104, 25), (len(builders), 3))
    props = [build(place) for build, place in zip(builders, places, strict=True)]
    for k, prop in enumerate(props):
        if k % 3:
            api.set_rule(prop, **{"align": 1} if k % 3 == 1 else {"contact": "origin"})
    bpy.context.view_layer.update()
    before = [channels(prop) for prop in props]
    report = api.snap(props, tiles)
    triangles, ground = triangles_by_object(), world_triangles(*tiles.objects)
    origins = np.array([prop.matrix_world.translation for prop in props])
    origin_gaps = origins[:, 2] - brute_force.heights(ground, *origins[:, :2].T)
    low, high = ground.min(1), ground.max(1)
    for k, (prop, item) in enumerate(zip(props, report.items, strict=True)):
        shape = shape_of(prop, triangles)
        (west, south, _), (east, north, _) = shape.min((0, 1)), shape.max((0, 1))
        near = (
            (high[:, 0] >= west)
            & (low[:, 0] <= east)
            & (high[:, 1] >= south)
            & (low[:, 1] <= north)
        )
        gap = origin_gaps[k] if k % 3 == 2 else gap_range(shape, ground[near])[0]
        if item.status == "moved":
            assert abs(gap) < 0.001, item
        else:
            assert channels(prop) == before[k]
            assert (
                math.isnan(gap) if item.status == "missed" else CAUSES[builders[k]] in item.reason
            )
    assert report.counts["moved"] > 1300
    assert "moved" not in api.snap(props, tiles).counts
    assert api.check(props, tiles).counts["ok"] >= report.counts["moved"]


def test_a_hierarchy_moves_once_and_the_terrain_not_at_all():
    holder, terrain, root = link("Level"), flat(1), awkward_props.family((0, 0, 9))
    terrain.parent = root.parent = holder
    others = {obj: channels(obj) for obj in bpy.data.objects if obj != root}
    report = api.snap(list(bpy.data.objects), terrain)
    assert {item.name: item.status for item in report.items} == {
        "Family": "moved",
        "Level": "skipped",
        "Terrain": "skipped",
    }
    assert root.location.z == pytest.approx(3)
    assert all(channels(obj) == others[obj] for obj in others)


def test_a_prop_that_hangs_on_another_by_a_constraint_still_lands():
    carrier, rider = box("Carrier", (0, 0, 9)), box("Rider", (3, 0, 4))
    rider.constraints.new("CHILD_OF").target = carrier
    assert api.snap([rider, carrier], flat()).counts == {"moved": 2}
    assert rider.matrix_world.translation.z == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("how", ["collection", "objects"])
def test_a_disabled_source_and_a_hidden_prop_keep_their_shapes(how):
    instance, hidden = (
        awkward_props.instance_of_unlinked((0, 0, 9)),
        awkward_props.modified((4, 0, 9)),
    )
    source = instance.instance_collection
    disabled = source if how == "collection" else source.objects[0]
    disabled.hide_viewport = hidden.hide_viewport = True
    api.snap([instance, hidden], flat())
    assert (instance.location.z, hidden.location.z) == pytest.approx((2, 1))
    assert disabled.hide_viewport
    assert hidden.hide_viewport


@pytest.mark.parametrize("count", [3, 300])
def test_hidden_instances_are_seated_and_stay_hidden(count):
    props = [awkward_props.instance_of_unlinked((0, 0, 9)) for _ in range(count)]
    terrain, shown = flat(), awkward_props.modified((4, 0, 9))
    props[0].hide_viewport = True
    for prop in props[1:]:
        prop.hide_set(True)
    assert api.snap([*props, shown], terrain).counts == {"moved": count + 1}
    assert [prop.location.z for prop in (*props, shown)] == pytest.approx([2] * count + [1])
    assert triangles_by_object().keys() == {"Terrain", "Modified"}
    assert world_triangles(shown)[..., 2].min() == pytest.approx(0)
    assert not any(prop.visible_get() for prop in props)
    assert len(bpy.context.scene.view_layers) == 1


@pytest.mark.parametrize("instanced", [False, True])
@pytest.mark.parametrize("by_collection", [False, True])
def test_a_cutter_that_never_renders_is_no_part_of_the_shape(instanced, by_collection):
    asset = new_collection("Asset")
    cutters = new_collection("Cutters", asset)
    prop, cutter = box("House", (0, 0, 0), asset), box("Cutter", (0, 0, -2), cutters)
    cutter.parent, (cutters if by_collection else cutter).hide_render = prop, True
    if instanced:
        prop = link("Instance")
        prop.instance_type, prop.instance_collection = "COLLECTION", asset
    api.snap(prop, flat(1))
    assert prop.location.z == pytest.approx(1)


def test_a_prop_whose_shape_follows_the_ground_is_left_with_the_cause():
    terrain, decal = (
        flat(),
        grid_object("Decal", lambda x, y: 0, (1, 1), (3, 3), location=(0, 0, 3)),
    )
    wrap = decal.modifiers.new("Wrap", "SHRINKWRAP")
    wrap.target, wrap.offset = terrain, 0.02
    (item,) = api.snap(decal, terrain).items
    assert (item.status, "shape changes" in item.reason, decal.location.z) == ("skipped", True, 3)


def test_a_curve_with_no_thickness_rests_on_its_line():
    bpy.ops.curve.primitive_bezier_circle_add(rotation=(math.pi / 2, 0, 0))
    api.snap(hoop := bpy.context.object, flat())
    assert hoop.location.z == pytest.approx(1, abs=1e-5)


def test_shifting_keyframes_moves_the_whole_curve():
    prop, scene = awkward_props.keyframed((0, 0, 9)), bpy.context.scene
    prop.location = (5, 0, 12)
    prop.keyframe_insert("location", frame=11)
    scene.frame_set(1)
    assert api.snap(prop, flat(), shift_keyframes=True).counts == {"moved": 1}
    for frame, place in ((11, (5, 0, 3)), (6, (2.5, 0, 1.5)), (1, (0, 0, 0))):
        scene.frame_set(frame)
        assert prop.location[:] == pytest.approx(place, abs=1e-5)


def test_linked_props_and_missing_shapes_are_skipped(tmp_path):
    library, level = str(tmp_path / "library.blend"), str(tmp_path / "level.blend")
    bpy.data.libraries.write(library, {box("Linked")})
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    local = link("Local", wanted.objects[0].data, (0, 0, 5))
    linked, moved = api.snap([wanted.objects[0], local], flat(), dry_run=True).items
    assert ("linked" in linked.reason, moved.status, local.location.z) == (True, "moved", 5)
    bpy.ops.wm.save_as_mainfile(filepath=level)
    (tmp_path / "library.blend").unlink()
    bpy.ops.wm.open_mainfile(filepath=level)
    (item,) = api.snap(bpy.data.objects["Local"], bpy.data.objects["Terrain"]).items
    assert (item.status, "library.blend" in item.reason) == ("skipped", True)


def test_an_error_after_the_write_leaves_every_object_as_it_was(monkeypatch):
    props = [build((k, 0, 9)) for k, build in enumerate([*MOVABLE, awkward_props.keyframed])]
    terrain, before = grid_object(), [channels(prop) for prop in props]

    def fail(*arguments):
        assert [channels(prop) for prop in props] != before
        raise KeyboardInterrupt

    monkeypatch.setattr(snapping, "_result", fail)
    api.set_rule(props[-1], align=0)
    with pytest.raises(KeyboardInterrupt):
        api.snap(props, terrain, align=1, shift_keyframes=True)
    bpy.context.scene.frame_set(2)
    assert [channels(prop) for prop in props] == before


@pytest.mark.parametrize(
    "options",
    [{"contact": "float"}, {"align": 2}, {"offset": math.nan}, {"max_tilt": -1}, {"seed": 0.5}],
)
def test_bad_options_are_refused_before_anything_moves(options):
    prop = box()
    with pytest.raises(TerrainSnapError, match=f"Expected {next(iter(options))} to be"):
        api.snap(prop, flat(), **options)
    assert prop.location.z == 10


def test_no_props_is_an_empty_report():
    terrain = flat()
    for report in (api.snap([], terrain, stack=True), api.check(new_collection("None"), terrain)):
        assert (report.items, report.ok) == ([], True)


@pytest.mark.parametrize(
    ("mode", "locks", "status"),
    [
        ("XYZ", {"lock_rotation": (False, True, False)}, "skipped"),
        ("XYZ", {"lock_rotation": (False, False, True)}, "moved"),
        ("XYZ", {"lock_rotation_w": True}, "moved"),
        ("QUATERNION", {"lock_rotation": (False, True, False)}, "skipped"),
        ("QUATERNION", {"lock_rotations_4d": True, "lock_rotation_w": True}, "skipped"),
        ("QUATERNION", {"lock_rotations_4d": False, "lock_rotation_w": True}, "moved"),
    ],
)
def test_a_rotation_lock_holds_a_prop_only_if_the_tilt_needs_that_channel(mode, locks, status):
    ground, prop = grid_object(height=lambda x, y: 0.25 * x), box(location=(0, 0, 9))
    prop.rotation_mode = mode
    for name, value in locks.items():
        setattr(prop, name, value)
    (item,) = api.snap(prop, ground, align=1).items
    assert (item.status, "rotation is locked" in item.reason) == (status, status == "skipped")
    assert (prop.location.z == 9) == (status == "skipped")
