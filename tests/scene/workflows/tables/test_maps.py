"""Maps beside a table, read by Pillow and laid on the table as its file has it."""

import bpy
import numpy as np
import pytest
from PIL import Image

from support.painted import painted
from support.scenes import grid_object
from support.tables import picture, sidecar
from terrain_snap import api
from terrain_snap.core.tables.export import tile_writer


def samples_of(path, shape):
    """As heights, in the file's own order."""
    fields = sidecar(path)
    samples = np.fromfile(path, fields["sample_type"]).reshape(shape)
    low, high = fields["height_range"]
    return samples if samples.dtype.kind == "f" else low + samples / 65535 * (high - low)


@pytest.mark.parametrize("tiles", [1, (2, 3)])
@pytest.mark.parametrize("preset", [None, "unity", "unity-baked-axes", "terrain3d", "rapier"])
def test_maps_lie_on_the_table_sample_for_sample(tmp_path, monkeypatch, preset, tiles):
    monkeypatch.setattr(tile_writer, "_DRAWN_SAMPLES", 20000 if preset == "terrain3d" else 20)
    terrain = grid_object(size=(40, 30), samples=(13, 7))
    heights = [vertex.co.z for vertex in terrain.data.vertices]
    terrain.data.attributes.new("Height", "FLOAT", "POINT").data.foreach_set("value", heights)
    path = tmp_path / ("a.r32" if preset == "rapier" else "a.r16")
    report = api.export_heights(terrain, path, preset=preset, tiles=tiles, maps=["Height"])
    for table, _ in report.tables:
        facts = sidecar(table)["maps"]["Height"]
        assert facts["file"] == f"{table.name}.Height.png"
        low, high = facts["range"]
        drawn = low + picture(tmp_path / facts["file"]) / 65535 * (high - low)
        np.testing.assert_allclose(drawn, samples_of(table, drawn.shape), atol=2e-4)
    assert 'The map "Height" runs from' in str(report)
    assert sorted(report.files) == sorted(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("preset", "name", "normal"),
    [
        (None, "a.png", (-2, 3, 6)),
        ("unity", "a.raw", (2, 6, -3)),
        ("unity-baked-axes", "a.raw", (-2, 6, 3)),
        ("unreal", "a.png", (-2, -3, 6)),
        ("godot", "a.tres", (-2, 6, -3)),
    ],
)
def test_slope_and_normals_of_a_ramp(tmp_path, preset, name, normal):
    terrain = grid_object(height=lambda x, y: x / 3 - y / 2, size=(40, 30), samples=(9, 9))
    api.export_heights(terrain, tmp_path / name, preset=preset, maps="slope, normal")
    slope = picture(tmp_path / f"{name}.slope.png") / 65535 * 90
    np.testing.assert_allclose(slope, np.degrees(np.arccos(6 / 7)), atol=0.01)
    normals = picture(tmp_path / f"{name}.normal.png")[:, :, :3] / 255 * 2 - 1
    assert abs(normals - np.divide(normal, 7)).max() < 0.01


def test_slope_is_centred_and_has_no_seam_between_tiles(tmp_path):
    terrain = grid_object(height=lambda x, y: x * x / 40, samples=(21, 5))
    api.export_heights(terrain, tmp_path / "a.png", maps=["slope"], tiles=(2, 1), bounds=None)
    west, east = (picture(tmp_path / f"a_x{x}_y0.png.slope.png")[2] / 65535 * 90 for x in (0, 1))
    expected = np.degrees(np.arctan(np.arange(0, 20, 2) / 20))
    np.testing.assert_allclose([west[:0:-1], east[:-1]], [expected, expected], atol=0.01)


def test_material_weights_sum_to_one_also_in_holes_and_fringes(tmp_path):
    terrain = painted()
    terrain.data.materials.append(bpy.data.materials.new("Mud/Wet"))
    terrain.data.polygons[55].material_index = 3
    terrain.data.vertices[33].co.x -= 0.1
    for options in ({"bounds": (-30, -20, 20, 20), "resolution": 50}, {}):
        report = api.export_heights(
            terrain, tmp_path / "a.png", maps=["materials", "Snow", "Tint"], **options
        )
        grass, rock, mud = (
            picture(tmp_path / f"a.png.materials.{name}.png").astype(int)
            for name in ("Grass", "Rock", "Mud_Wet")
        )
        assert (grass + rock + mud == 255).all()
    assert (report.resolution, report.fringe, len(report.files)) == ((11, 11), 10, 7)
    assert rock[0].tolist() == [0] * 6 + [127] + [255] * 4
    assert np.argwhere(mud).tolist() == [[4, 5], [4, 6], [5, 5], [5, 6]]
    snow = picture(tmp_path / "a.png.Snow.png") / 65535
    np.testing.assert_allclose(snow, np.tile(np.linspace(0, 1, 11), (11, 1)), atol=0.004)
    assert picture(tmp_path / "a.png.Tint.png")[0, 0].tolist() == [0, 255, 0, 255]


def test_the_bottom_layers_paint(tmp_path):
    ground, roof = painted(), grid_object("Roof", location=(0, 0, 20))
    for layer, most in (("top", 0), ("bottom", 65535)):
        api.export_heights([ground, roof], tmp_path / "a.png", layer=layer, maps=["Snow"])
        assert picture(tmp_path / "a.png.Snow.png").max() == most


@pytest.mark.parametrize(
    ("maps", "words"),
    [
        (["slope", "Snwo"], 'did you mean "Snow"'),
        (["normals"], 'did you mean "normal"'),
        (["Mask"], "share a file"),
        ([3], "list of names"),
    ],
)
def test_a_bad_name_is_refused_before_anything_is_written(tmp_path, maps, words):
    terrain = painted()
    terrain.vertex_groups.new(name="Mask")
    with pytest.raises(api.TerrainSnapError, match=words):
        api.export_heights(terrain, tmp_path / "a.png", maps=maps)
    assert not list(tmp_path.iterdir())


def test_splat_maps_pack_the_materials_four_to_a_picture(tmp_path):
    ground = grid_object(samples=(13, 9))
    for number in range(6):
        ground.data.materials.append(bpy.data.materials.new(f"M{number}"))
    for face in ground.data.polygons:
        face.material_index = face.index % 6
    api.export_heights(ground, tmp_path / "a.r32", preset="rapier", maps="splat,materials")
    packed = np.dstack([Image.open(tmp_path / f"a.r32.splat{k}.png") for k in (0, 1)])
    single = np.dstack([Image.open(tmp_path / f"a.r32.materials.M{k}.png") for k in range(6)])
    np.testing.assert_array_equal(packed, np.pad(single, ((0, 0), (0, 0), (0, 2))))
    assert sidecar(tmp_path / "a.r32")["maps"]["splat1"]["materials"] == ["M4", "M5"]
    ground.data.attributes.new("splat", "FLOAT", "POINT")
    api.export_heights(ground, tmp_path / "b.r32", maps=["splat"])
    assert [path.name for path in tmp_path.glob("b.*.png")] == ["b.r32.splat.png"]
