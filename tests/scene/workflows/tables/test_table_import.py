"""Pictures that Blender decodes, and tables as terrain that can be seen and used."""

import io
import struct
import sys

import bpy
import numpy as np
import pytest
from PIL import Image

from support.maps import write_esri
from support.tables import export, rough_grid, sidecar
from terrain_snap import api
from terrain_snap.core import TerrainSnapError, read_table

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
FLOATS = np.random.default_rng(0).uniform(-50, 900, (70, 45)).astype(np.float32)
UTM = 'PROJCS["UTM 11N",GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]],AUTHORITY["EPSG","32611"]]'
DEGREES = (
    'GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],'
    'PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]'
)
UNCODED = (
    f'PROJCS["Local_TM",{DEGREES},PROJECTION["Transverse_Mercator"],'
    'PARAMETER["False_Easting",1000.0],PARAMETER["False_Northing",0.0],'
    'PARAMETER["Central_Meridian",11.5],PARAMETER["Scale_Factor",1.0],'
    'PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]'
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(Affine|matmul)")


def rows(path, **hints):
    return read_table(path, **hints).heights[::-1]


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("name", ["a.bmp", "a.tga", "a.png", "without the wheels.png"])
def test_pictures_are_read_as_pillow_reads_them(tmp_path, monkeypatch, name, mode):
    if "wheels" in name:
        monkeypatch.setitem(sys.modules, "imagecodecs", None)
    Image.fromarray(GREY).convert(mode).save(tmp_path / name)
    np.testing.assert_array_equal(rows(tmp_path / name), GREY)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[:-200])
    with pytest.raises(TerrainSnapError, match=r"damaged|cut short"):
        read_table(tmp_path / name)


def test_sixteen_bits_and_holes_without_the_wheels(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    every = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    Image.fromarray(every).save(tmp_path / "a.png")
    np.testing.assert_array_equal(rows(tmp_path / "a.png"), every)
    Image.fromarray(np.dstack([GREY, (GREY > 9) * np.uint8(255)])).save(tmp_path / "a.png")
    np.testing.assert_array_equal(rows(tmp_path / "a.png"), np.where(GREY > 9, GREY, np.nan))


@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_is_called_lossy_and_refused_if_cut(tmp_path, progressive):
    Image.fromarray(GREY).convert("RGB").save(path := tmp_path / "a.jpg", progressive=progressive)
    table = read_table(path)
    np.testing.assert_allclose(table.heights[::-1], np.array(Image.open(path))[..., 0], atol=1)
    assert "lossy" in table.notes[0]
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(TerrainSnapError, match="cut short"):
        read_table(path)


def test_a_picture_that_claims_more_than_it_holds(tmp_path):
    Image.fromarray(GREY).save(file := io.BytesIO(), "BMP")
    content = bytearray(file.getvalue())
    struct.pack_into("<ii", content, 18, 16000, 16000)
    (tmp_path / "a.bmp").write_bytes(content)
    with pytest.raises(TerrainSnapError, match="promises 16000 × 16000"):
        read_table(tmp_path / "a.bmp")


def write_exr(path, channels, compression="ZIP", tile=None):
    exr = pytest.importorskip("OpenEXR")
    header = {"compression": getattr(exr, f"{compression}_COMPRESSION"), "type": exr.scanlineimage}
    if tile:
        tiles = exr.TileDescription()
        tiles.xSize, tiles.ySize = tile
        header |= {"type": exr.tiledimage, "tiles": tiles}
    exr.File(header, channels).write(str(path))
    return path


@pytest.mark.parametrize("compression", ["NO", "ZIP", "PIZ", "DWAA"])
@pytest.mark.parametrize("name", ["height", "Z", "A", "G", "Terrain.elevation"])
def test_an_exr_with_one_channel_of_any_name(tmp_path, name, compression):
    path = write_exr(tmp_path / "a.exr", {name: FLOATS}, compression)
    # DWA is lossy for a colour.
    slack = 40 if (name, compression) == ("G", "DWAA") else 0
    np.testing.assert_allclose(rows(path), FLOATS, rtol=0, atol=slack)


@pytest.mark.parametrize("tile", [None, (200, 100)])
def test_a_large_exr_in_a_layer(tmp_path, tile):
    heights = np.add.outer(np.arange(1500.0), np.arange(1501) / 4096).astype(np.float32)
    path = write_exr(tmp_path / "a.exr", {f"Ground.{k}": heights for k in "RGB"}, "RLE", tile)
    np.testing.assert_array_equal(rows(path), heights)


def test_exr_files_that_cannot_be_read_say_why(tmp_path):
    path = write_exr(tmp_path / "a.exr", {"flow": FLOATS, "height": FLOATS})
    with pytest.raises(TerrainSnapError, match="flow, height"):
        read_table(path)
    for compression in ("HTJ2K32", "ZSTD"):
        try:
            heights = rows(write_exr(path, {"Y": FLOATS}, compression))
        except TerrainSnapError as error:
            assert "too new for this Blender" in str(error)
        else:
            np.testing.assert_array_equal(heights, FLOATS)


def test_the_uv_map_spans_the_table(tmp_path):
    grid = rough_grid(origin=(556440, 5394932), holes=[(0, 0), (4, 5)])
    obj = api.import_heights(export(grid, tmp_path / "a.npy").path)
    mesh = obj.data
    places = [mesh.vertices[loop.vertex_index].co.xy[:] for loop in mesh.loops]
    expected = (np.add(places, obj.location.xy[:]) - grid.origin) / (18, 4)
    np.testing.assert_allclose([uv.vector for uv in mesh.uv_layers.active.uv], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("ellipsoid", "expected"),
    # Geodesic lengths of 0.064° at 60.032° north, and on a sphere of the Moon's radius.
    [("6378137.0,298.257223563", (3567.7, 7130.4)), ("1737400,0", (969.4, 1940.7))],
)
def test_degrees_come_in_as_metres(tmp_path, ellipsoid, expected):
    wkt = DEGREES.replace("6378137.0,298.257223563", ellipsoid)
    path = write_esri(tmp_path / "a.asc", np.ones((65, 65)), (7, 60), 0.001, wkt)
    bounds = api.surface(api.import_heights(path)).bounds[:, :2]
    np.testing.assert_allclose(bounds, np.outer([-0.5, 0.5], expected), atol=0.1)


@pytest.mark.parametrize(
    ("wkt", "origin", "cell"),
    [(UTM, (556440, 5394932), 2), (UNCODED, (56440, 5394932), 2), (DEGREES, (7, 60), 1 / 1024)],
    ids=["coded", "uncoded", "degrees"],
)
def test_tiles_line_up_and_an_export_goes_back_to_the_map(tmp_path, wkt, origin, cell):
    heights = FLOATS[:9, :17]
    west = write_esri(tmp_path / "w.asc", heights[:, :9], origin, cell, wkt)
    east = write_esri(tmp_path / "e.asc", heights[:, 8:], np.add(origin, (8 * cell, 0)), cell, wkt)
    api.import_heights(west, to_origin=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    tiles = [bpy.data.objects["w"], api.import_heights(east)]
    first, second = (api.surface(tile).bounds for tile in tiles)
    assert first[:, :2].sum(0) == pytest.approx([0, 0], abs=1e-3)
    assert second[0, :2] == pytest.approx([first[1, 0], first[0, 1]], abs=1e-3)

    engine = api.export_heights(tiles[0], tmp_path / "a.png", preset="unreal")
    assert sidecar(engine.path)["origin"] == pytest.approx(first[0, :2])
    np.testing.assert_allclose(
        api.surface(api.import_heights(engine.path)).bounds[:, :2], first[:, :2], atol=1e-3
    )
    gdal = pytest.importorskip("rasterio")
    path = api.export_heights(tiles, tmp_path / "a.tif", resolution=(17, 9)).path
    with gdal.open(path) as raster, gdal.open(west) as source:
        expected = gdal.CRS.from_epsg(32611) if wkt == UTM else source.crs
        assert raster.crs.to_dict() == expected.to_dict()
        np.testing.assert_allclose(raster.transform[:6], source.transform[:6], 0, cell / 1e4)
        np.testing.assert_allclose(raster.read(1), heights, atol=0.05)


@pytest.mark.parametrize("name", ["gazebo_degrees.tif", "gazebo_moon.tif", "startinpy_dem.tif"])
def test_a_real_geotiff_comes_back_as_it_was(data, tmp_path, name):
    gdal = pytest.importorskip("rasterio")
    source = data / "elevation" / name
    path = api.export_heights(api.import_heights(source, to_origin=True), tmp_path / name).path
    with gdal.open(source) as before, gdal.open(path) as after:
        assert after.crs == before.crs
        np.testing.assert_allclose(after.bounds, before.bounds, rtol=0, atol=before.res[0] / 1000)
        np.testing.assert_allclose(after.read(1), before.read(1), rtol=1e-6)


def test_a_map_stays_in_place_unless_asked_and_other_places_are_left_alone(tmp_path):
    far = write_esri(tmp_path / "a.asc", FLOATS[:3, :3], (556440, 5394932), 2, UTM)
    assert api.surface(api.import_heights(far)).origin == (556440, 5394932)
    api.import_heights(far, to_origin=True)
    assert api.surface(api.import_heights(far, to_origin=False)).origin == (556440, 5394932)
    near = write_esri(tmp_path / "b.asc", FLOATS[:3, :3], (40, 30), 2)
    assert api.surface(api.import_heights(near)).origin == (40, 30)


def test_a_damaged_memory_of_the_map_is_a_warning(tmp_path):
    path = write_esri(tmp_path / "a.asc", FLOATS[:3, :3], (556440, 5394932), 2)
    obj = api.import_heights(path, to_origin=True)
    obj["terrain_snap_map"] = obj["terrain_snap_map"].replace('"version": 1', '"version": 3')
    report = api.export_heights(obj, tmp_path / "b.asc")
    assert "later version" in report.warnings[0]
    assert read_table(report.path).origin == (-2, -2)


def test_tiles_are_one_mesh_and_a_large_table_needs_a_step(tmp_path):
    report = export(rough_grid(), tmp_path / "a.npy", resolution=(7, 5), tiles=2)
    obj = api.import_heights([table.path for table in report.tables])
    assert (len(obj.data.vertices), len(obj.data.polygons)) == (13 * 9, 2 * 12 * 8)
    with (tmp_path / "b.r8").open("wb") as file:
        file.truncate(9001**2)
    with pytest.raises(TerrainSnapError, match=r"9001 × 9001.*crop or step"):
        api.import_heights(tmp_path / "b.r8", size=9001)
    assert api.import_heights(tmp_path / "b.r8", size=9001, step=1000).dimensions.x == 9000


def test_the_operator_sizes_a_picture_and_speaks_in_its_labels(tmp_path, addon):
    path = str(tmp_path / "a.png")
    Image.fromarray(GREY.astype(np.uint16) * 200 + 6000).save(path)
    import_heights = bpy.ops.terrain_snap.import_heights
    for options, expected in (
        ({}, (31, 23, 51000)),
        ({"from_dialog": True}, (31, 23, 3.9)),
        ({"width": 310, "height": 25}, (310, 230, 25)),
    ):
        import_heights(filepath=path, **options)
        assert bpy.context.object.dimensions[:] == pytest.approx(expected)
    assert api.surface(bpy.context.object).bounds[0, 2] == 0
    with pytest.raises(RuntimeError, match=r"give Sample Type as 16-Bit Signed.*correct No Data"):
        import_heights(filepath=path, no_data=-1)
    with pytest.raises(RuntimeError, match="Expected Height Range as"):
        import_heights(filepath=path, height_range=(5, 1))


def test_an_export_lines_up_in_another_level_of_the_same_map(tmp_path):
    west, east = (
        write_esri(tmp_path / f"{x}.asc", FLOATS[:5, :5], (x, 5394932), 2, UTM)
        for x in (556440, 556940)
    )
    table = api.export_heights(api.import_heights(west, to_origin=True), tmp_path / "a.r32").path
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_heights(east, to_origin=True)
    assert api.surface(api.import_heights(table)).origin == pytest.approx((-504, -4))
