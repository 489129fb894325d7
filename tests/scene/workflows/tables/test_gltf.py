"""Props as one .glb, judged by Khronos's validator, by three.js and by Blender's importer."""

import json
import struct
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest

import support
from support.engines import node_packages
from support.recipes import heights_after_recipe
from support.scatter import mixed_assets, scatter_on
from support.scenes import box, box_mesh, grid_object, link
from support.tables import gaps_in_engine
from terrain_snap import api
from terrain_snap.core.tables.engines.unreal import legal_names
from terrain_snap.scene.write.modifier.nodes import Graph

FROM_GLTF = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flat():
    return grid_object("Ground", lambda x, y: 0)


def export(terrain, name="a.r32", **options):
    report = api.export_heights(terrain, name, placements="props.glb", **options)
    content = Path("props.glb").read_bytes()
    document = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    assert report.placements == len(document.get("nodes", []))
    return report, document


def assets_of(document):
    meshes = document["meshes"]
    return {
        node["name"]: meshes[node["mesh"]]["name"] for node in document["nodes"] if "mesh" in node
    }


def in_node():
    script = Path(support.__file__).with_name("node_gltf.mjs")
    said = subprocess.check_output(["node", script, node_packages(), "props.glb"], timeout=120)
    return json.loads(said)


def shown_triangles(but=()):
    """By material: the middle and the normal times the area (n, 6) of each drawn triangle."""
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        is_left_out = not each.is_instance and each.object.original in but
        if each.object.type != "MESH" or is_left_out or each.object.original.hide_render:
            continue
        mesh, matrix, slots = each.object.data, each.matrix_world, each.object.material_slots
        for triangle in mesh.loop_triangles:
            a, b, c = (matrix @ mesh.vertices[k].co for k in triangle.vertices)
            normal = (b - a).cross(c - a) * (-1 if matrix.is_negative else 1)
            material = slots[triangle.material_index].name if slots else ""
            found.setdefault(material, []).append([*(a + b + c) / 3, *normal])
    return {material: np.array(rows) for material, rows in found.items()}


def assert_read_back(expected):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath="props.glb")
    found = shown_triangles()
    assert {name: len(rows) for name, rows in found.items()} == {
        name: len(rows) for name, rows in expected.items()
    }
    for name, rows in expected.items():
        assert abs(rows[:, None] - found[name]).max(2).min(1).max() < 1e-3


def textured(name):
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    tree = material.node_tree
    picture = tree.nodes.new("ShaderNodeTexImage")
    picture.image = bpy.data.images.new(name, 4, 4)
    picture.image.pixels[0] = 1
    tree.links.new(picture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return material


def village():
    """Every way to show a mesh, each with its origin on flat ground."""
    terrain = scatter_on(flat(), mixed_assets(), density=0.005)
    crate = box_mesh()
    crate.name = "Case"
    crate.uv_layers.new()
    crate.materials.append(textured("Wood"))
    for k, scale in enumerate([(1, 1, 1), (2, 2, 2), (-1, 1, 3)]):
        each = link(f"Crate {k}", crate, (4 * k, 9, 0))
        each.scale, each.rotation_euler.z = scale, k
    painted = link("Painted", crate, (-9, 9, 0))
    painted.material_slots[0].link = "OBJECT"
    painted.material_slots[0].material = bpy.data.materials.new("Paint")
    link("Fence", crate, (-9, 0, 0)).modifiers.new("Array", "ARRAY")
    for k in range(2):
        cart = link(f"Cart.00{k}", None, (5 * k, -9, 0))
        cart.rotation_euler.z, cart.scale = k, (1 + k,) * 3
        load = link("Load", crate, (1, 0, 1))
        load.parent, load.scale = cart, (-0.5, 1, 1)
        link("Bed", crate).parent = cart
    collider = box("Collider", (0, 0, 0))
    collider.parent, collider.hide_render = cart, True
    tree = link("Tree", None, (9, 0, 0))
    tree.instance_type, tree.instance_collection = "COLLECTION", bpy.data.collections["Pair"]
    sign = link("Sign", bpy.data.curves.new("Sign", "FONT"), (0, 15, 0))
    sign.data.body, sign.data.extrude = "I", 0.1
    link("Spawn", None, (0, -15, 0))
    return terrain


def test_read_back_it_shows_what_the_scene_showed():
    terrain = village()
    expected = shown_triangles(but=[terrain])
    blocks = set(bpy.data.user_map())
    report, document = export(terrain, contact="origin")
    assert set(bpy.data.user_map()) == blocks and report.ok and not report.warnings
    assets = assets_of(document)
    assert [assets[f"Crate {k}"] for k in range(3)] == ["Case"] * 3
    assert (assets["Painted"], assets["Fence"]) == ("Case (Painted)", "Case (Fence)")
    assert assets["Cart.000"] == "Cart" and assets["Tree"] == "Pair" and "Spawn" not in assets
    assert len(document["images"]) == 1 and not any(
        "children" in node for node in document["nodes"]
    )
    assert_read_back(expected)


def test_it_is_valid_and_three_js_places_it_as_it_places_blenders_own_export():
    terrain = village()
    _, document = export(terrain, contact="origin")
    ours = in_node()
    assert ours["faults"] == [] and ours["geometries"] < len(document["nodes"])
    boxes = dict(zip((node["name"] for node in document["nodes"]), ours["boxes"], strict=True))
    for name in ("Crate 2", "Cart.000"):
        for obj in bpy.context.scene.objects:
            obj.select_set(name in (obj.name, obj.parent and obj.parent.name))
        bpy.ops.export_scene.gltf(filepath="props.glb", use_selection=True)
        np.testing.assert_allclose(boxes[name], in_node()["boxes"][0], atol=1e-4)


def test_no_props_is_a_valid_file():
    assert export(flat())[0].placements == 0
    assert in_node() == {"faults": [], "geometries": 0, "boxes": []}


def test_particles_and_geometry_that_nodes_made():
    terrain, rock = flat(), box("Rock", (0, 0, 0))
    hair = terrain.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.render_type, hair.instance_object = "HAIR", 5, "OBJECT", rock
    graph = Graph("Scatter")
    cone = graph.node("GeometryNodeMeshCone", {"Vertices": 3})[0]
    cones = graph.node(
        "GeometryNodeInstanceOnPoints", {0: graph.inputs["Geometry"], "Instance": cone}
    )
    patch = grid_object("Patch", lambda x, y: 0, samples=(2, 2))
    patch.modifiers.new("Scatter", "NODES").node_group = graph.finish(cones[0])
    expected = shown_triangles(but=[terrain])
    _, document = export(terrain, contact="origin")
    assert (len(document["nodes"]), len(document["meshes"])) == (10, 2)
    assert_read_back(expected)


@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize(
    ("preset", "name"), [("unity", "a.raw"), ("unreal", "a.png"), ("godot", "a.tres")]
)
def test_props_stand_on_the_engines_ground(preset, name, unit):
    bpy.context.scene.unit_settings.scale_length = unit
    terrain = grid_object(location=(13, -6, 2))
    for k in range(5):
        box("Crate", (3 * k, 2 * k - 9, 20))
    report, document = export(terrain, name, preset=preset, contact="origin")
    points = [node["translation"] for node in document["nodes"]]
    assert abs(gaps_in_engine(report.path, np.array(points))).max() <= report.step + 1e-6
    assert document["nodes"][0]["scale"] == [unit] * 3 and "line up" not in str(report)


@pytest.mark.parametrize("preset", ["unity-baked-axes", "d3d", "bullet", "terrain3d"])
def test_a_table_that_it_would_not_fit_is_a_warning(preset):
    box("Crate", (0, 0, 0))
    assert "not line up" in str(export(flat(), "a.raw", preset=preset)[0])


def test_the_mode_the_selection_and_the_frame_stay():
    terrain, crate = flat(), box("Crate", (0, 0, 0))
    bpy.context.view_layer.objects.active = crate
    crate.select_set(True)
    bpy.context.scene.frame_set(7)
    bpy.ops.object.mode_set(mode="EDIT")
    assert "Crate" in assets_of(export(terrain)[1])
    state = (crate.mode, bpy.context.selected_objects, bpy.context.scene.frame_current)
    assert state == ("EDIT", [crate], 7)


def test_a_disabled_exporter_is_named_before_any_work():
    bpy.ops.preferences.addon_disable(module="io_scene_gltf2")
    try:
        with pytest.raises(api.TerrainSnapError, match="enable it"):
            export(flat())
    finally:
        bpy.ops.preferences.addon_enable(module="io_scene_gltf2")


def test_names_are_legal_in_unreal_and_stay_apart():
    names = [
        "Oak.001",
        "Oak 001",
        "Oak_001",
        "oak_001",
        "Old (big) barrel",
        "...",
        "None",
        "Föhre-2",
    ]
    assert legal_names(names) == [
        *("Oak_001_4", "Oak_001_3", "Oak_001", "oak_001_2"),
        *("Old_big_barrel", "Asset", "None_2", "Föhre-2"),
    ]
    box("Oak", (0, 0, 0)).data.name = "Oak 1.5"
    assert assets_of(export(flat(), "a.png", preset="unreal")[1]) == {"Oak": "Oak_1_5"}


def test_all_that_is_visible_and_left_out_is_in_one_warning():
    api.set_rule(box("Bridge", (0, 0, 3)), ignore=True)
    box("Hidden", (0, 0, 0)).hide_render = True
    box("Unchosen", (3, 0, 0))
    link("Sun", bpy.data.lights.new("Sun", "SUN"))
    bed = scatter_on(grid_object("Bed", lambda x, y: 0), mixed_assets(), density=0.005)
    cart = box("Cart", (6, 0, 0))
    box("Load", (0, 0, 1)).parent = cart
    report, _ = export(flat(), objects=[bed, cart, bpy.data.objects["Bridge"]], contact="origin")
    (warning,) = report.warnings
    assert "placements: Bridge, Unchosen, the mesh of Bed;" in warning


@pytest.mark.parametrize(
    ("title", "suffix"), [("Bullet", "npy"), ("MuJoCo", "bin"), ("Jolt", "r32"), ("Rapier", "r32")]
)
def test_the_manuals_scripts_build_the_level_in_each_engine(tmp_path, title, suffix):
    terrain = grid_object(height=lambda x, y: 0.1 * x - 0.2 * y, location=(13, -6, 2))
    crates = [link("Crate", box_mesh(), (5 * k, 3 * k - 9, 20)) for k in range(1, 4)]
    crates[1].scale, crates[2].scale = (2, 1, 3), (-1, 2, 1)
    crates[2].rotation_euler = (0.2, 0.1, 1)
    api.snap(crates, terrain)
    export(terrain, f"hills.{suffix}", preset=title.lower())
    points = np.array([*(crate.location.xy for crate in crates), (20, -15)]) + 0.1
    expected = api.surface([terrain, *crates]).height(*points.T)
    np.testing.assert_allclose(heights_after_recipe(title, tmp_path, points), expected, atol=0.01)


def test_the_dialogs_checkboxes_and_the_old_text_properties(addon, tmp_path):
    flat().select_set(True)
    box("Crate", (0, 0, 0))
    export_heights = bpy.ops.terrain_snap.export_heights
    export_heights(filepath="a.r32", use_placements=True, map_slope=True, maps="normal")
    export_heights(filepath="b.r32", use_placements=True, placements_format="CSV")
    export_heights(filepath="c.r32", placements="old.json")
    written = {
        path.name for path in tmp_path.iterdir() if not path.name.endswith((".r32", ".r32.json"))
    }
    assert written == {
        "a.props.glb",
        "a.r32.slope.png",
        "a.r32.normal.png",
        "b.props.csv",
        "old.json",
    }
