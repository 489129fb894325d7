import bpy
import numpy as np
import pytest
from pytest import approx

from support.scatter import instance_corners, mixed_assets, scatter_on
from support.scenes import box, grid_object, link, mesh_data
from terrain_snap.scene.read.meshes import MeshReader
from terrain_snap.scene.read.props.instances import read_instance_matrices, read_instances
from terrain_snap.scene.workflows.shaping.restore import restore_objects
from terrain_snap.scene.write.modifier.stack import ModifierEdits, bypassed, why_no_modifier
from terrain_snap.scene.write.modifier.staleness import is_stale


def shown(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def vertices(obj):
    return np.array([vertex.co for vertex in shown(obj).vertices])


def census():
    return [
        sorted(each.keys()) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.node_groups)
    ]


def lift(obj, height, rows=slice(0, 4)):
    with bypassed([obj]):
        before = vertices(obj)
    offsets = np.zeros_like(before)
    offsets[rows, 2] = height
    with ModifierEdits() as edits:
        changed = edits.move_points(obj, before, offsets)
    return before + offsets, changed


def test_points_move_and_are_restored_with_nothing_left():
    obj = grid_object()
    obj.modifiers.new("Divide", "SUBSURF")
    original, blocks = vertices(obj), census()
    lift(obj, 1)
    expected, changed = lift(obj, 2)
    assert changed and not is_stale(obj)
    assert vertices(obj) == approx(expected, abs=1e-6)
    assert not lift(obj, 2)[1]
    assert restore_objects([obj]).counts == {"restored": 1}
    assert np.array_equal(vertices(obj), original)
    assert census() == blocks
    assert restore_objects([obj]).counts == {"unchanged": 1}


def test_a_change_before_it_does_no_harm_and_is_noticed():
    obj = grid_object()
    expected, _ = lift(obj, 2)
    obj.data.vertices[100].co.z += 1
    assert vertices(obj)[:4] == approx(expected[:4])
    assert is_stale(obj)
    obj.data.vertices[0].co.z += 1
    assert np.array_equal(vertices(obj), [vertex.co for vertex in obj.data.vertices])
    lift(obj, 2)
    assert not is_stale(obj)
    divide = obj.modifiers.new("Divide", "SUBSURF")
    assert obj.modifiers[0] == divide
    with bypassed([obj]):
        plain = vertices(obj)
    assert np.array_equal(vertices(obj), plain) and is_stale(obj)


def test_it_goes_after_a_modifier_that_is_pinned_last():
    obj = grid_object()
    obj.modifiers.new("Divide", "SUBSURF").use_pin_to_last = True
    expected, _ = lift(obj, 2)
    assert vertices(obj) == approx(expected, abs=1e-6)
    assert obj.modifiers[0].use_pin_to_last


def test_a_duplicate_goes_its_own_way():
    obj = box()
    expected, _ = lift(obj, 2)
    twin = obj.copy()
    bpy.context.scene.collection.objects.link(twin)
    lift(obj, 5)
    restore_objects([obj])
    assert vertices(twin) == approx(expected)


def test_a_failure_takes_every_write_back():
    old, new = box("Old"), box("New")
    before = vertices(new)
    expected, _ = lift(old, 2)
    blocks = census()
    with pytest.raises(KeyboardInterrupt), ModifierEdits() as edits:
        edits.remove(old)
        edits.move_points(new, before, before + 1)
        raise KeyboardInterrupt
    assert vertices(old) == approx(expected)
    assert not new.modifiers and census() == blocks


def test_it_survives_a_save(tmp_path):
    expected, _ = lift(box(), 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert vertices(bpy.data.objects["Box"]) == approx(expected)
    assert not is_stale(bpy.data.objects["Box"])


def corners_from(instances, obj):
    world = np.array(obj.matrix_world)
    return np.array(
        [
            (world @ matrix @ piece.matrix @ [*piece.mesh.vertices[0], 1])[:3]
            for matrix, kind in zip(instances.matrices, instances.kinds, strict=True)
            for piece in instances.pieces[kind]
        ]
    )


def test_instances_are_read_as_blender_shows_them():
    obj = scatter_on(grid_object(location=(3, 4, 5)), mixed_assets())
    obj.scale = (1, 2, 1)
    expected, blocks = instance_corners(obj), census()
    instances = read_instances(obj, MeshReader())
    assert sorted(map(len, instances.pieces)) == [0, 1, 2]
    assert corners_from(instances, obj) == approx(expected, abs=1e-4)
    assert census() == blocks
    assert len(read_instances(box(), MeshReader()).matrices) == 0


def test_instances_and_points_move_independently():
    obj = scatter_on(grid_object(), mixed_assets())
    instances = read_instances(obj, MeshReader())
    after = instances.matrices.copy()
    after[:, 2, 3] += np.arange(len(after))
    after[::2, :3, :3] = [[0, -1, 0], [1, 0, 0], [0, 0, 1]] @ after[::2, :3, :3]
    with ModifierEdits() as edits:
        edits.move_instances(obj, instances.matrices, after)
    ground, _ = lift(obj, 2)
    assert vertices(obj) == approx(ground, abs=1e-6)
    expected = corners_from(instances._replace(matrices=after), obj)
    assert instance_corners(obj) == approx(expected, abs=1e-4)
    assert not is_stale(obj)
    for vertex in obj.data.vertices:
        vertex.co.z += 1
    with bypassed([obj]):
        plain = read_instance_matrices(obj)
    assert np.array_equal(read_instance_matrices(obj), plain) and is_stale(obj)


def test_a_surface_takes_the_meshs_place_with_its_present_materials():
    obj = box()
    for name in ("Stone", "Moss"):
        obj.data.materials.append(bpy.data.materials.new(name))
    surface = mesh_data("Cut", np.eye(3), [(0, 1, 2)])
    surface.attributes.new("terrain_snap_face", "INT", "FACE").data[0].value = 3
    with ModifierEdits() as edits:
        edits.replace_surface(obj, vertices(obj), 24, surface)
    obj.data.polygons[3].material_index = 1
    obj.data.update()
    assert vertices(obj) == approx(np.eye(3)) and not is_stale(obj)
    assert shown(obj).materials[shown(obj).polygons[0].material_index].name == "Moss"
    obj.data.vertices[5].co.x += 0.01
    assert len(vertices(obj)) == 8 and is_stale(obj)


def test_what_cannot_take_it_says_why(tmp_path):
    assert "empty" in why_no_modifier(link("Empty"))
    obj = box()
    assert why_no_modifier(obj) == ""
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {obj})
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, loaded):
        loaded.objects = ["Box"]
    assert "library" in why_no_modifier(loaded.objects[0])
    lift(obj, 1)
    obj.modifiers[0].node_group["terrain_snap_version"] = 99
    assert "newer" in restore_objects([obj]).problems[0].reason
