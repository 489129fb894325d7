"""Props on props, scatter, groups and fences."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.command import run
from support.gaps import gap_range
from support.graveyard import build_graveyard
from support.kit import imported
from support.scatter import scatter_on
from support.scenes import (
    box,
    grid_object,
    link,
    new_collection,
    triangles_by_object,
    world_triangles,
)
from terrain_snap import api
from terrain_snap.scene.read.meshes import MeshReader

SMALL = {"low": (-0.1, -0.1, 0), "high": (0.1, 0.1, 0.3)}


def flat():
    return grid_object(height=lambda x, y: 0, samples=(5, 5))


def slope():
    return grid_object(height=lambda x, y: 0.5 * x + 0.25 * y)


def bench(location=(0, 0, 0), collection=None):
    return box("Bench", location, collection, low=(-1, -0.4, 0), high=(1, 0.4, 0.5))


def cups():
    assets = bpy.data.collections.new("Assets")
    box("Asset", (0, 0, 0), assets, low=(-0.3, -0.3, -0.2), high=(0.3, 0.3, 1))
    return assets


def instance_vertices(obj):
    """For each instance, its vertices in the world."""
    return [
        np.array([each.matrix_world @ vertex.co for vertex in each.object.data.vertices])
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original == obj and each.object.type == "MESH"
    ]


def gaps_to_slope(obj):
    return [(own @ (-0.5, -0.25, 1)).min() for own in instance_vertices(obj)]


def test_a_support_carries_and_neither_moves_nor_is_exported(tmp_path):
    ground, seat, cup = flat(), bench((0, 0, 2)), box("Cup", (0, 0, 5), **SMALL)
    report = api.snap([cup, seat], ground, supports=seat)
    assert [item.status for item in report.items] == ["moved", "skipped"]
    assert (seat.location.z, cup.location.z) == pytest.approx((2, 2.5))
    assert api.check(cup, ground, supports=seat).ok
    assert api.check(cup, ground).counts == {"floating": 1}
    exported = api.export_heights(ground, tmp_path / "a.npy", objects=cup, supports=seat)
    assert (exported.ok, np.load(tmp_path / "a.npy").max()) == (True, 0)


def test_a_prop_may_be_in_the_collection_of_its_supports():
    dressing = new_collection("Dressing")
    bench(collection=dressing)
    cup = box("Cup", (0, 0, 5), dressing, **SMALL)
    api.snap(cup, flat(), supports=dressing)
    assert cup.location.z == pytest.approx(0.5)


def test_a_rule_says_what_stacks_and_a_pin_is_above_the_terrain():
    ground, seat = flat(), bench((0, 0, 2))
    cup, post, lamp = (
        box(name, (x, 0, 5), **SMALL) for name, x in (("Cup", 0), ("Post", 0.5), ("Lamp", -0.5))
    )
    api.set_rule(cup, stack=True)
    api.pin(lamp, ground)
    api.snap([cup, post, seat], ground)
    api.snap([lamp, seat], ground, stack=True)
    assert [obj.location.z for obj in (seat, cup, post, lamp)] == pytest.approx([0, 0.5, 0, 5])
    assert api.check([cup, post, seat, lamp], ground).ok


def test_with_no_terrain_only_what_is_visible_and_near_is_read(monkeypatch):
    flat(), bench()
    box("Hidden", (0, 0, 1)).hide_set(True)
    far = [box("Far", (50 + 3 * k, 0, 0)) for k in range(20)]
    cup, lost = box("Cup", (0, 0, 5), **SMALL), box("Lost", (0, 90, 5))
    read, seen = MeshReader.read, set()
    monkeypatch.setattr(MeshReader, "read", lambda self, obj: seen.add(obj.name) or read(self, obj))
    assert api.snap([cup, lost]).counts == {"moved": 1, "missed": 1}
    assert cup.location.z == pytest.approx(0.5)
    assert seen.isdisjoint(obj.name for obj in far)
    assert api.snap(lost).counts == {"missed": 1}


@pytest.mark.parametrize("floor", [-50, 0, 0.1])
@pytest.mark.parametrize("named", [False, True])
def test_a_room_or_a_sky_box_is_no_rock(named, floor):
    ground, crate = flat(), box(location=(0, 0, 1))
    around = box("Around", (0, 0, 0), low=(-9, -9, floor), high=(9, 9, 3))
    terrain = {"terrain": ground, "supports": around} if named else {}
    api.snap(crate, **terrain)
    assert crate.location.z == pytest.approx(0, abs=1e-5)
    assert api.check(crate, **terrain).ok


def test_a_crate_that_rises_out_of_a_rock_is_named():
    level = [flat(), box("Rock", (0, 0, 0), low=(-9, -9, -1), high=(9, 9, 3))]
    report = api.snap(crate := box(location=(0, 0, 0)), level)
    assert (crate.location.z, report.warnings) == (3, ["1 prop changed floor: Box."])


def test_with_no_terrain_a_house_does_not_stand_on_its_furniture():
    flat()
    house = box("House", (0, 0, 0), low=(-3, -3, 0), high=(3, 3, 0.1))
    box("Roof", (0, 0, 3), low=(-3, -3, 0), high=(3, 3, 0.1)).parent = house
    box("Stool", (1, 1, 0.1), **SMALL)
    assert api.snap(house).counts == {"unchanged": 1}


def test_a_support_with_flipped_normals_carries():
    seat, candle = bench(), box("Candle", (0, 0, 3), **SMALL)
    seat.data.flip_normals()
    api.snap(candle, flat(), supports=seat)
    assert candle.location.z == pytest.approx(0.5)


def test_clutter_keeps_its_place_on_a_bench_that_tilts():
    seat, candle = bench(), box("Candle", (0.6, 0.1, 0.5), **SMALL)
    ground = slope()
    api.snap([seat, candle], ground, stack=True, align=1)
    on_seat = seat.matrix_world.inverted() @ candle.matrix_world.translation
    assert on_seat[:] == pytest.approx((0.6, 0.1, 0.5), abs=1e-3)
    assert api.snap([seat, candle], ground, stack=True, align=1).counts == {"unchanged": 2}


def test_a_plank_lands_on_what_it_overlaps_only_once_it_has_turned():
    banks = [box("Bank", (0, y, 0), low=(-1, -1, 0), high=(1, 1, 2)) for y in (-2.5, 2.5)]
    plank = box("Plank", (0, 0, 5), low=(-3, -0.1, 0), high=(3, 0.1, 0.1))
    api.snap([*banks, plank], flat(), stack=True, random_heading=True, seed=2)
    assert abs(plank.matrix_world[1][0]) > 0.97, "it lies across the gap"
    assert plank.location.z == pytest.approx(2)


def test_a_plank_lands_on_what_its_stretched_parent_makes_it_reach():
    banks = [box("Bank", (0, y, 0), low=(-1, -1, 0), high=(1, 1, 2)) for y in (-2.5, 2.5)]
    plank = box("Plank", (0, 0, 5), low=(-1, -0.03, 0), high=(1, 0.03, 0.1))
    plank.parent = link("Stretched", None, (0, 0, 0))
    plank.parent.scale = (1, 3, 1)
    api.snap(plank, flat(), supports=banks, stack=True, random_heading=True, seed=2)
    assert abs(plank.matrix_world[1][0]) > 2.5, "it lies across the gap"
    assert plank.location.z == pytest.approx(2)


def test_with_no_terrain_an_instanced_collection_is_ground():
    source = bpy.data.collections.new("Source")
    bench((40, 0, 0), source)
    source.instance_offset = (40, 0, 0)
    placed = link("Placed", location=(7, 7, 1))
    placed.instance_type, placed.instance_collection = "COLLECTION", source
    cup = box("Cup", (7.8, 7, 5), **SMALL)
    api.snap(cup)
    assert cup.location.z == pytest.approx(1.5)


def test_an_empty_stands_for_the_meshes_under_it(data):
    imported(data / "terrain" / "truck_town" / "town_model.gltf")
    empty = bpy.data.objects["Terrain"]
    meshes = [obj for obj in empty.children_recursive if obj.type == "MESH"]
    assert api.surface(empty).triangle_count == len(world_triangles(*meshes))


def test_scatter_is_ground_with_a_warning_until_the_terrain_says(tmp_path):
    meadow = scatter_on(flat(), cups(), density=1)
    slab = box("Slab", (0, 0, 5), low=(-3, -3, 0), high=(3, 3, 1))
    reports = (
        api.snap(slab, meadow),
        api.check(slab, meadow),
        api.export_heights(meadow, tmp_path / "a.npy"),
    )
    assert all(any("scatter" in each for each in report.warnings) for report in reports)
    assert slab.location.z == pytest.approx(1)
    api.set_rule(meadow, scatter="ground")
    assert api.snap(slab, meadow).warnings == []
    api.set_rule(meadow, scatter="ignore")
    assert (api.snap(slab, meadow).warnings, slab.location.z) == ([], pytest.approx(0, abs=1e-6))
    assert api.export_heights(meadow, tmp_path / "a.npy").resolution == (5, 5)


def test_ground_that_is_only_instances_is_no_scatter():
    tiles = scatter_on(flat(), cups(), density=1, keep_ground=False)
    api.set_rule(tiles, scatter="ignore")
    assert api.surface(tiles).bounds[1, 2] == pytest.approx(1)


def test_the_flags_for_scatter_and_supports(tmp_path):
    scatter_on(flat(), cups(), density=1), bench((0, 0, 3)), box("Cup", (0, 0, 9), **SMALL)
    box("Slab", (9, 9, 5), low=(-3, -3, 0), high=(3, 3, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    flags = "--terrain Terrain --objects Cup --objects Slab --supports Bench --scatter ignore"
    done = run(
        "snap", tmp_path / "a.blend", *flags.split(), "--in-place", "--report", tmp_path / "r.json"
    )
    items = json.loads((tmp_path / "r.json").read_text())["items"]
    assert [item["after"][2] for item in items] == pytest.approx([3.5, 0], abs=1e-5)
    assert "2 moved; furthest: Cup, 5.5 m" in done.stdout
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert api.get_rule(bpy.data.objects["Terrain"]) == {}


@pytest.mark.parametrize("on_terrain", [False, True])
@pytest.mark.parametrize("align", [0, 1])
def test_each_instance_is_seated_by_its_own_shape_and_restored(on_terrain, align):
    ground = slope()
    holder = ground if on_terrain else grid_object("Forest", lambda x, y: 30, (20, 20), (2, 2))
    if not on_terrain:
        holder.rotation_euler.z, holder.scale = 0.4, (1, 0.8, 1.3)
    scatter_on(holder, cups(), density=0.1, keep_ground=on_terrain)
    options = {"grouping": "instances", "align": align}
    before = instance_vertices(holder)
    wrong = api.check(holder, ground, **options)
    assert len(wrong.problems) == len(before) > 20
    assert api.snap(holder, ground, **options).counts == {"moved": len(before)}
    assert gaps_to_slope(holder) == pytest.approx([0] * len(before), abs=1e-4)
    assert api.check(holder, ground, **options).ok
    assert api.snap(holder, ground, **options).counts == {"unchanged": len(before)}
    api.restore(holder)
    np.testing.assert_array_equal(instance_vertices(holder), before)
    assert len(holder.modifiers) == 1


def test_particles_are_checked_and_not_moved():
    ground, emitter = flat(), grid_object("Emitter", lambda x, y: 3, (9, 9), (2, 2))
    emitter.modifiers.new("Hair", "PARTICLE_SYSTEM")
    hair = emitter.particle_systems[0].settings
    hair.type, hair.count, hair.render_type = "HAIR", 7, "OBJECT"
    hair.instance_object = box("Asset", (0, 0, 0))
    assert api.check(emitter, ground, grouping="instances").counts == {"floating": 7}
    report = api.snap(emitter, ground, grouping="instances")
    assert (report.counts, "particle" in report.items[0].reason) == ({"skipped": 7}, True)


def test_children_of_a_grouping_empty_are_seated_one_by_one():
    street, porch = link("Street"), link("House", location=(-8, 0, 30))
    shed, roof, walls = box("Shed", (8, 0, 30)), box("Roof", (0, 0, 1)), box("Walls", (0, 0, 0))
    shed.parent = porch.parent = street
    roof.parent = walls.parent = porch
    for given in (street, [street, porch, shed, roof, walls]):
        report = api.snap(given, slope(), grouping="children")
        assert {item.name for item in report.items} == {"House", "Shed"}
        assert [obj.location.z for obj in (street, porch, shed, roof)] == pytest.approx(
            [0, -3.625, 4.375, 1]
        )


def test_things_move_together_as_one_rigid_piece():
    ground, trunk, crown = slope(), box("Trunk", (0, 0, 9)), box("Crown", (0.2, 0, 12))
    crown.parent = link("Elsewhere", location=(1, 2, 3))
    crown.parent.rotation_euler.z = 1
    bpy.context.view_layer.update()
    relative = np.array(trunk.matrix_world.inverted() @ crown.matrix_world)
    report = api.snap([crown, trunk], ground, grouping="together", align=1)
    assert report.counts == {"moved": 2}
    np.testing.assert_allclose(
        trunk.matrix_world.inverted() @ crown.matrix_world, relative, atol=1e-5
    )
    assert (world_triangles(trunk) @ (-0.5, -0.25, 1)).min() == pytest.approx(0, abs=1e-5)
    assert report.items[1].after == pytest.approx(crown.matrix_world.translation[:], abs=1e-4)
    crown.lock_location[2] = True
    assert api.snap([crown, trunk], ground, grouping="together", offset=1).counts == {"skipped": 2}


@pytest.mark.parametrize("align", [0, 1])
def test_the_buildings_of_a_joined_mesh_are_seated_and_restored(align):
    parts = [
        box("West", (-9, 0, 30)),
        box("Chimney", (-9, 0.2, 31), **SMALL),
        box("East", (9, 3, 30)),
    ]
    with bpy.context.temp_override(active_object=parts[0], selected_editable_objects=parts):
        bpy.ops.object.join()
    town, ground = parts[0], slope()
    town.rotation_euler.z, town.scale = 0.3, (1, 2, 1)
    before = world_triangles(town)
    options = {"grouping": "islands", "align": align}
    assert api.snap(town, ground, **options).counts == {"moved": 2}
    west, chimney, east = (world_triangles(town) @ (-0.5, -0.25, 1)).reshape(3, -1).min(1)
    assert (west, east, chimney > 0.9) == (
        pytest.approx(0, abs=1e-4),
        pytest.approx(0, abs=1e-4),
        True,
    )
    assert api.snap(town, ground, **options).counts == {"unchanged": 2}
    assert api.check(town, ground, **options).ok
    api.restore(town)
    np.testing.assert_array_equal(world_triangles(town), before)


def test_the_parts_of_a_mesh_do_not_leave_its_children_behind():
    post = box("Post")
    box("Lantern", (0, 0, 1), **SMALL).parent = post
    (item,) = api.snap(post, flat(), grouping="islands").items
    assert (item.status, "its children" in item.reason) == ("skipped", True)


@pytest.mark.parametrize("heading", [0.3, 0.8, 2])
def test_a_wall_whose_rotation_was_applied_never_leans(heading):
    wall = box("Wall", (0, 0, 9), low=(-0.1, -2, 0), high=(0.1, 2, 1))
    turn = Matrix.Rotation(heading, 4, "Z")
    wall.data.transform(turn)
    api.snap(wall, slope(), align=1, align_axis="length")
    across, along = (np.array((wall.matrix_world @ turn).col[k].xyz) for k in (0, 1))
    assert (across[2], along @ (-0.5, -0.25, 1)) == pytest.approx((0, 0), abs=1e-5)


@pytest.mark.parametrize("heading", [0, 0.7, 2])
def test_a_fence_pitches_along_its_length_and_never_leans(heading):
    fence = box("Fence", (0, 0, 9), low=(-0.1, -2, 0), high=(0.1, 2, 1))
    fence.rotation_euler.z = heading
    ground = slope()
    api.snap(fence, ground, align=1, align_axis="length")
    across, along = (np.array(fence.matrix_world.col[k].xyz) for k in (0, 1))
    assert (across[2], along @ (-0.5, -0.25, 1)) == pytest.approx((0, 0), abs=1e-5)
    assert api.snap(fence, ground, align=1, align_axis="length").counts == {"unchanged": 1}


def least_gap(triangles, ground):
    """Of the lowest triangles (n, 3, 3) of a prop, by clipping."""
    lowest = triangles[triangles[..., 2].min(1) < triangles[..., 2].min() + 0.8]
    return gap_range(lowest, ground)[0]


def instance_triangles(obj):
    return [
        np.array(
            [
                [each.matrix_world @ mesh.vertices[k].co for k in face.vertices]
                for face in mesh.loop_triangles
            ]
        )
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.parent.original == obj and (mesh := each.object.data)
    ]


def test_a_graveyard_stands_after_an_edit_and_one_snap(data):
    ground, forest, grounded, carried = build_graveyard(data)
    everything = [forest, *grounded, *carried]
    assert api.snap(everything, ground).ok
    for vertex in ground.data.vertices:
        vertex.co.z += 2.5 * np.sin(vertex.co.x / 6) - 0.05 * vertex.co.y
    assert not api.check(everything, ground).ok
    assert api.snap(everything, ground).ok
    assert api.check(everything, ground, tolerance=0.002).ok
    shown = triangles_by_object()
    gaps = [least_gap(own, shown[ground.name]) for own in instance_triangles(forest)]
    assert len(gaps) > 15
    gaps += [least_gap(shown[prop.name], shown[ground.name]) for prop in grounded]
    gaps += [least_gap(shown[prop.name], shown[seat.name]) for prop, seat in carried.items()]
    assert gaps == pytest.approx([0] * len(gaps), abs=1e-3)
