"""`api.sample_attribute`, against paint whose value is known at every point."""

import bpy
import numpy as np
import pytest

from support.painted import painted
from support.scenes import box, grid_object, link, mesh_data, new_collection, node_modifier
from terrain_snap import api

X, Y = np.random.default_rng(0).uniform(-19.9, 19.9, (2, 500))


@pytest.mark.parametrize("kind", ["grid", "mesh", "edit mode", "hidden", "mirrored"])
def test_every_kind_of_paint(kind):
    obj, x = painted(), X
    if kind == "mesh":
        obj.data.polygons[5].flip()
        obj.rotation_euler.x = 1e-9
        obj.data.vertices[60].co.x += 1e-2
    elif kind == "edit mode":
        bpy.context.view_layer.objects.active = obj
        bpy.ops.object.mode_set(mode="EDIT")
    elif kind == "hidden":
        obj.hide_viewport = True
    elif kind == "mirrored":
        obj.scale.x, x = -1, -X
    blocks = len(bpy.data.user_map())
    expected = {
        "Snow": (X + 20) / 40,
        "UVMap": np.c_[X, 2 * Y],
        "Wind": np.c_[X, Y, X - Y],
        "Tint": np.c_[(X + 20) / 40, (Y + 20) / 40, 0 * X, 0 * X + 1],
    }
    for name, values in expected.items():
        found = api.sample_attribute(obj, name, x, Y)
        np.testing.assert_allclose(found, values, atol=1e-2 if kind == "mesh" else 1e-5)
    plots = (Y + 20) // 4 * 10 + (X + 20) // 4 + 2**25
    np.testing.assert_array_equal(api.sample_attribute(obj, "Plot", x, Y), plots)
    np.testing.assert_array_equal(api.sample_attribute(obj, "material_index", x, Y), 2 * (X > 4))
    names = api.sample_attribute(obj, "material", x, Y)
    np.testing.assert_array_equal(names, np.where(X > 4, "Rock", "Grass"))
    assert len(bpy.data.user_map()) == blocks


def test_shapes_and_misses():
    obj = painted()
    assert api.sample_attribute(obj, "Snow", 10, 0) == pytest.approx(0.75)
    assert api.sample_attribute(obj, "material", [10, 99], 0).tolist() == ["Rock", ""]
    found = api.sample_attribute(obj, "UVMap", [1, 2, 99], [[3], [4]])
    assert found.shape == (2, 3, 2) and np.isnan(found[:, 2]).all()
    assert api.sample_attribute(obj, "Wind", [], []).shape == (0, 3)


def test_a_seam_in_the_uvs_and_an_edge_attribute():
    corners = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    obj = link("Two", mesh_data("Two", corners, [(0, 1, 2), (0, 2, 3)]))
    obj.data.uv_layers.new(name="UVMap").uv.foreach_set("vector", [1, 1] * 3 + [5, 7] * 3)
    found = api.sample_attribute(obj, "UVMap", [0.51, 0.49], 0.5)
    assert found.tolist() == [[1, 1], [5, 7]]
    worn = [6.0 * (set(edge.vertices) == {0, 2}) for edge in obj.data.edges]
    obj.data.attributes.new("Worn", "FLOAT", "EDGE").data.foreach_set("value", worn)
    assert api.sample_attribute(obj, "Worn", [0.5, 1], [0.5, 0]).tolist() == [2, 0]


def test_tiles_of_one_shape_keep_their_own_paint():
    tiles, kit = new_collection("Tiles"), bpy.data.collections.new("Kit")
    first = painted(collection=tiles)
    twin = link("Twin", first.data, (40, 0, 0), tiles)
    twin.material_slots[0].link = "OBJECT"
    twin.material_slots[0].material = bpy.data.materials.new("Sand")
    grid_object("Bare", samples=(11, 11), location=(80, 0, 0), collection=tiles)
    painted(collection=kit).vertex_groups[0].add(range(121), 0.125, "REPLACE")
    holder = link("Instance", None, (120, 0, 0), tiles)
    holder.instance_type, holder.instance_collection = "COLLECTION", kit
    box("Bridge", (0, 10, 9), tiles)
    x, y = [0, 40, 80, 120, 0], [0, 0, 0, 0, 10]
    names = ["Grass", "Sand", "No Material", "Grass", "No Material"]
    assert api.sample_attribute(tiles, "material", x, y).tolist() == names
    assert api.sample_attribute(tiles, "Snow", x, y) == pytest.approx([0.5, 0.5, 0, 0.125, 0])


def test_paint_is_read_after_the_modifiers():
    obj = painted()
    obj.modifiers.new("Divide", "SUBSURF").subdivision_type = "SIMPLE"
    node_modifier(obj, ("GeometryNodeStoreNamedAttribute", {"Name": "Wet", "Value": 0.25}))
    np.testing.assert_allclose(api.sample_attribute(obj, "Snow", X, Y), (X + 20) / 40, atol=1e-5)
    assert api.sample_attribute(obj, "Wet", 0, 0) == 0.25


def test_names_that_will_not_do():
    obj = painted()
    obj.data.attributes.new("Note", "STRING", "POINT")
    other = grid_object(location=(40, 0, 0))
    other.data.attributes.new("Wind", "FLOAT", "POINT")
    for name, words in (
        ("snwo", 'did you mean "Snow"'),
        ("qqq", 'choose from .*"Wind"'),
        (None, "Expected the name"),
        ("Note", "cannot be mixed"),
        ("Wind", "different types"),
    ):
        with pytest.raises(api.TerrainSnapError, match=words):
            api.sample_attribute([obj, other], name, 0, 0)
