"""Placements, judged by real engines, by each engine's formula and by a real glTF export."""

import csv
import json

import bpy
import numpy as np
import pytest

from support.engines import bullet_heights, mujoco_heights, node_heights
from support.roads import strip, winding
from support.scatter import mixed_assets, scatter_on
from support.scenes import box, box_mesh, grid_object, link, new_collection
from support.tables import gaps_in_engine, matrices_from
from terrain_snap import api
from terrain_snap.scene.write.modifier.nodes import Graph

COARSE = {"resolution": 12}
# From glTF's axes to the engine's, as `gaps_in_engine` has them.
FROM_GLTF = {
    "unity": np.diag([-1, 1, 1]),
    "unity-baked-axes": np.diag([1, 1, -1]),
    "unreal": np.array([(1, 0, 0), (0, 0, 1), (0, 1, 0)]),
    "godot": np.eye(3),
    "terrain3d": np.eye(3),
    "d3d": np.diag([1, 1, -1]),
}


def level(count=12):
    """Props of every turn and scale, some mirrored, with their origins on the ground."""
    terrain = grid_object(size=(40, 30), samples=(41, 25), location=(13, -6, 2))
    random, mesh = np.random.default_rng(3), box_mesh()
    props = [
        link(f"Prop {k}", mesh, (*random.uniform((-5, -19), (31, 7)), 20)) for k in range(count)
    ]
    for prop in props:
        prop.rotation_euler = random.uniform(-3, 3, 3)
        prop.scale = random.uniform(0.3, 2, 3) * random.choice([-1, 1, 1], 3)
    api.snap(props, terrain, contact="origin")
    return terrain, props


def place(folder, terrain, name="hills.npy", **options):
    report = api.export_heights(terrain, folder / name, placements=folder / "props.json", **options)
    written = json.loads((folder / "props.json").read_text())
    assert (written["version"], written["preset"]) == (1, report.preset)
    assert report.placements == len(written["placements"])
    return report, {each["name"]: each for each in written["placements"]}


def column(placed, key):
    return np.array([each[key] for each in placed.values()])


def lifts(placed):
    """With no preset, how far above its place in Blender each is."""
    bpy.context.view_layer.update()
    return {
        name: each["position"][2] - bpy.data.objects[name].matrix_world.translation.z
        for name, each in placed.items()
    }


def ridge(**placing):
    """A crest 1 high along x = 0, which a table of 2 × 2 samples flattens."""
    return grid_object(height=lambda x, y: np.minimum(1, (20 - abs(x)) / 5), **placing)


@pytest.mark.parametrize(
    ("title", "suffix", "cast"),
    [
        ("Bullet", ".npy", bullet_heights),
        ("MuJoCo", ".bin", mujoco_heights),
        ("Jolt", ".r32", node_heights),
        ("Rapier", ".r32", node_heights),
    ],
)
def test_rays_under_the_placements_find_the_ground(tmp_path, title, suffix, cast):
    terrain, props = level()
    scatter_on(terrain, mixed_assets(), density=0.03)
    before = [prop.matrix_world.copy() for prop in props]
    options = {"preset": title.lower(), "contact": "origin", **COARSE}
    report, placed = place(tmp_path, terrain, f"hills{suffix}", **options)
    assert report.ok and len(placed) > len(props) + 10
    assert [prop.matrix_world for prop in props] == before and len(terrain.modifiers) == 1
    x, y, z = column(placed, "position").T
    if cast is node_heights:
        y, z = -z, y
    # The engines' own float32 rays are 60 long.
    np.testing.assert_allclose(cast(report.path, x, y), z, rtol=0, atol=report.step + 1e-5)
    assert abs(api.surface(terrain).height(x, y) - z).max() > 0.1


@pytest.mark.parametrize("preset", FROM_GLTF)
def test_they_agree_with_gltf_and_stand_on_the_engines_ground(tmp_path, preset):
    terrain, props = level()
    assert 2 < sum(prop.matrix_world.is_negative for prop in props) < 10
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE")
    nodes = {each["name"]: each for each in json.loads((tmp_path / "a.gltf").read_text())["nodes"]}
    name = {"unreal": "a.png", "godot": "a.tres"}.get(preset, "a.raw")
    report, placed = place(tmp_path, terrain, name, preset=preset, contact="origin")
    nodes, axes = {name: nodes[name] for name in placed}, FROM_GLTF[preset]
    assert len(placed) == len(props) and set(column(placed, "asset")) == {"Box"}
    ours, theirs = (
        matrices_from(column(each, "rotation"), column(each, "scale")) for each in (placed, nodes)
    )
    np.testing.assert_allclose(ours, axes @ theirs @ axes.T, atol=1e-5)
    np.testing.assert_allclose(
        column(placed, "scale"), column(nodes, "scale") @ abs(axes), atol=1e-5
    )
    points = column(placed, "position") - report.engine.get("props_offset", 0)
    points = points @ axes / (100 if preset == "unreal" else 1)
    np.testing.assert_allclose(points[:, ::2], column(nodes, "translation")[:, ::2], atol=1e-5)
    assert abs(gaps_in_engine(report.path, points)).max() <= report.step + 1e-6


def test_a_prop_keeps_its_rule_its_pin_and_its_place_on_another(tmp_path):
    terrain = ridge()
    box("Crate", (0, 0, 1))
    api.set_rule(box("Post", (0, 3, 0.75)), offset=-0.25)
    api.pin(box("Lantern", (0, 6, 4)), terrain)
    box("Table", (5, 0, 1))
    box("Tray", (5, 0, 2), low=(-0.3, -0.3, 0), high=(0.3, 0.3, 0.02))
    box("Cup", (5, 0, 2.02), low=(-0.05, -0.05, 0), high=(0.05, 0.05, 0.1))
    cart = link("Cart.002", None, (-5, 0, 1))
    box("Load", (0, 0, 0)).parent = cart
    box("Unsnapped", (-9, 0, 7))
    api.set_rule(box("Cloud", (9, 9, 9)), ignore=True)
    for fill in (-2, 3):  # the engine's ground is flat at this height
        options = {"resolution": 2, "height_range": (fill - 1, fill) if fill < 0 else (fill, 9)}
        report, placed = place(tmp_path, terrain, **options)
        expected = dict.fromkeys(
            ["Crate", "Post", "Lantern", "Table", "Tray", "Cup", "Cart.002"], fill - 1
        )
        assert lifts(placed) == pytest.approx(expected | {"Unsnapped": fill - 7}, abs=1e-5)
    assert placed["Cart.002"]["asset"] == "Cart"
    assert "Cloud" in report.warnings[-2]
    assert report.ok and "Unsnapped" in report.warnings[-1] and "Cup" not in report.warnings[-1]


@pytest.mark.parametrize("bridge_is", ["terrain", "scenery"])
def test_a_prop_stays_on_a_bridge_that_is_not_in_the_table(tmp_path, bridge_is):
    terrain = ridge()
    bridge = box("Bridge", (0, 0, 5), low=(-8, -2, 0), high=(8, 2, 0.5))
    options = {"objects": [box("On", (0, 0, 5.5)), box("Under", (3, 0, 1))], "resolution": 2}
    if bridge_is == "terrain":
        terrain, options["layer"] = [terrain, bridge], "bottom"
    report, placed = place(tmp_path, terrain, **options)
    assert lifts(placed) == pytest.approx({"On": 0, "Under": -1}, abs=1e-5)
    assert report.ok


def test_groups_and_scatters(tmp_path):
    terrain, pair = ridge(), new_collection("Pair of gates")
    box("Left", (0, 0, 1), pair), box("Right", (2, 0, 1.5), pair)
    api.set_rule(pair, grouping="together")
    patch = grid_object("Patch", lambda x, y: 1, size=(10, 10), samples=(2, 2), location=(0, 12, 0))
    scatter_on(patch, mixed_assets(), density=0.3, keep_ground=False)
    shed = grid_object("Shed", lambda x, y: 0, size=(4, 4), samples=(2, 2), location=(9, -9, 1))
    api.set_rule(scatter_on(shed, mixed_assets(), density=1), grouping="hierarchy")
    village = link("Village", box_mesh(), (-9, -9, 1))
    village.modifiers.new("Houses", "ARRAY").relative_offset_displace[0] = 3
    api.set_rule(village, grouping="islands")
    report, placed = place(tmp_path, terrain, resolution=2, contact="origin")
    scattered = {name: placed.pop(name) for name in list(placed) if name.startswith("Patch [")}
    assert lifts(placed) == pytest.approx(
        {"Left": -1, "Right": -1, "Shed": -1, "Village": 0}, abs=1e-5
    )
    assert set(column(scattered, "asset")) == {
        "Pair",
        "B nothing",
        bpy.data.objects["A rock"].data.name,
    }
    np.testing.assert_allclose(column(scattered, "position")[:, 2], 0, atol=1e-5)
    wrong = {item.name: item.status for item in report.props.problems}
    assert wrong == {"Village [part 0]": "floating", "Village [part 1]": "floating"}


def test_particles_and_a_scatter_that_is_ground(tmp_path):
    terrain, rock = ridge(), box("Rock", (0, 0, 1))
    hair = terrain.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.render_type, hair.instance_object = "HAIR", 9, "OBJECT", rock
    _, placed = place(tmp_path, terrain, resolution=2, contact="origin", objects=[])
    assert column(placed, "asset").tolist() == [rock.data.name] * 9
    np.testing.assert_allclose(column(placed, "position")[:, 2], 0, atol=1e-5)
    terrain = scatter_on(ridge(), mixed_assets())
    assert "counts as ground" in str(api.export_heights(terrain, tmp_path / "a.npy"))
    report, placed = place(tmp_path, terrain, objects=[])
    assert len(placed) > 20 and report.height_range[1] == 1
    api.set_rule(terrain, scatter="ground")
    report, placed = place(tmp_path, terrain, objects=[])
    assert not placed and report.height_range[1] > 1.5


@pytest.mark.parametrize("placements", [None, "props.json"])
def test_limits_are_judged_on_the_engines_ground(tmp_path, placements):
    terrain = grid_object(height=lambda x, y: 20 * (x > 15))  # a slope of 26.6° in the table
    props = [box("Tower", (-19.4, 0, 0)), box("Fixed", (0, 0, 0))]
    api.set_rule(props[1], max_move=1)
    options = {"objects": props, "resolution": 2, "max_slope": 20, "tolerance": 0.6}
    report = api.export_heights(
        terrain, tmp_path / "a.npy", placements=placements and tmp_path / placements, **options
    )
    assert [item.status for item in report.props.items] == ["steep", "buried"]


def test_a_graded_road_stays_and_is_named_if_the_table_pierces_it(tmp_path):
    terrain, road = grid_object(), strip(winding())
    api.grade(road, terrain)
    assert road.name not in str(api.export_heights(terrain, tmp_path / "a.npy"))
    assert road.name in api.export_heights(terrain, tmp_path / "a.npy", resolution=9).warnings[-1]
    tried = api.export_heights(terrain, tmp_path / "a.npy", resolution=9, objects=road)
    report, placed = place(tmp_path, terrain, resolution=9)
    assert lifts(placed) == {road.name: 0}
    assert [item.status for item in (*tried.props.items, *report.props.items)] == ["buried"] * 2


def test_a_prop_with_no_ground_in_the_engine_is_written_and_named(tmp_path):
    box("Outside", (10, 0, 1))
    report, placed = place(tmp_path, ridge(), bounds=(-20, -20, 0, 20))
    assert placed["Outside"]["position"] == [10, 0, 1]
    assert [(item.name, item.status) for item in report.props.problems] == [("Outside", "missed")]


def test_a_mesh_with_a_default_name_goes_by_its_first_object(tmp_path):
    mesh = box("arch", (0, 0, 1)).data
    mesh.name = "Cube.635"
    link("arch.001", mesh, (3, 0, 1))
    box("Cube", (6, 0, 1)).data.name = "Cube.002"
    _, placed = place(tmp_path, ridge())
    assets = {name: each["asset"] for name, each in placed.items()}
    assert assets == {"arch": "arch", "arch.001": "arch", "Cube": "Cube.002"}


def test_names_stay_text_in_both_formats(tmp_path):
    terrain, names = ridge(), ["007", "=1+1", 'a,"b"\\', "Bäume %s"]
    for number, name in enumerate(names):
        box(name, (0, 2 * number, 1)).data.name = name
    _, placed = place(tmp_path, terrain)
    assert sorted(column(placed, "asset")) == sorted(placed) == sorted(names)
    api.export_heights(terrain, tmp_path / "a.npy", placements=tmp_path / "*.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        heading = file.readline().strip().split(",")
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert sorted(row[0] for row in rows) == sorted(["007", "'=1+1", *names[2:]])
    expected = np.hstack([column(placed, key) for key in ("position", "rotation", "scale")])
    assert [row[2:] for row in rows] == expected.tolist() and len(heading) == 12


def test_bad_paths_write_nothing_and_no_props_is_an_empty_list(tmp_path):
    terrain = ridge()
    for name, words in (("props.txt", ".json or .csv"), ("a.npy.json", "two of its files")):
        with pytest.raises(api.TerrainSnapError, match=words):
            api.export_heights(terrain, tmp_path / "a.npy", placements=tmp_path / name)
    assert not list(tmp_path.iterdir())
    assert place(tmp_path, terrain)[1] == {}


def test_a_transform_within_an_instance_is_kept(tmp_path):
    terrain, tree = ridge(), box("Tree", (0, 0, 1))
    graph = Graph("Scatter")
    source = graph.node("GeometryNodeObjectInfo", {"Object": tree, "As Instance": True})
    changes = {"Translation": (1, 2, 0), "Rotation": (0, 0, 1), "Scale": (0.25, 0.25, 0.5)}
    small = graph.node("GeometryNodeTransform", {0: source["Geometry"], **changes})[0]
    points = graph.node("GeometryNodePoints", {"Position": (3, 0, 1)})[0]
    trees = graph.node("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": small})[0]
    nodes = graph.finish(graph.join(graph.inputs["Geometry"], trees))
    terrain.modifiers.new("Scatter", "NODES").node_group = nodes
    (placed,) = place(tmp_path, terrain, objects=[])[1].values()
    assert placed["asset"] == tree.data.name
    assert placed["position"] == pytest.approx([4, 2, 1], abs=1e-5)
    assert placed["scale"] == pytest.approx([0.25, 0.25, 0.5], abs=1e-6)
    assert placed["rotation"] == pytest.approx([0, 0, np.sin(0.5), np.cos(0.5)], abs=1e-6)


def test_copies_of_another_shape_are_assets_of_their_own(tmp_path):
    mesh = box_mesh()
    for number, name in enumerate(["Long", "Longer", "Plain", "Twin"]):
        copy = link(name, mesh, (-9, 3 * number, 1))
        if name != "Plain":
            copy.modifiers.new("Array", "ARRAY").count = 3 if name == "Longer" else 2
    report, placed = place(tmp_path, ridge())
    assets = [placed[name]["asset"] for name in ("Plain", "Long", "Twin", "Longer")]
    assert assets == ["Box", "Box (Long)", "Box (Long)", "Box (Longer)"]
    assert "assets of their own" in str(report)


def test_instances_that_are_left_out_are_named(tmp_path):
    terrain, rock = ridge(), box("Rock", (0, 0, 1))
    hair = terrain.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.render_type, hair.instance_object = "HAIR", "OBJECT", rock
    hair.count, hair.display_percentage = 20, 50
    box("Corners", (5, 0, 1)).instance_type = "VERTS"
    text = str(place(tmp_path, terrain)[0])
    assert "faces of Corners" in text and "Viewport Display" in text
