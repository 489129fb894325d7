"""Maps arrive at their true size, by PROJ, and go back true to their system, by GDAL."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from terrain_snap import api
from terrain_snap.cli import main
from terrain_snap.core import TerrainSnapError, read_table
from terrain_snap.scene.workflows.tables.importing import import_table

pyproj = pytest.importorskip("pyproj")
rasterio = pytest.importorskip("rasterio")
pytestmark = pytest.mark.filterwarnings("ignore:.*(Affine|matmul)")

FOOT = 1200 / 3937
RISE = 100  # metres, from west to east
# The system, the longitude and latitude, the step on the map, and the metres in a height.
MAPS = {
    "UTM": ("EPSG:32632", (9, 46), 10, 1),
    "Web Mercator": ("EPSG:3857", (9, 60), 10, 1),
    "Mercator": ("EPSG:3395", (9, -70), 10, 1),
    "Mercator with no code": ("+proj=merc +lat_ts=30 +y_0=5e5 +units=ft", (9, 55), 30, 0.3048),
    "equirectangular": ("EPSG:4087", (9, 50), 10, 1),
    "polar": ("EPSG:3413", (-150, 55), 10, 1),
    "heights in feet": ("EPSG:26910+6360", (-123, 38), 10, FOOT),
    "degrees and feet": ("EPSG:4269+6360", (-123, 38), 1e-4, FOOT),
    "feet and metres": ("EPSG:2227+5703", (-121, 37.5), 30, 1),
    "feet alone": ("EPSG:2227", (-121, 37.5), 30, FOOT),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_map(name, kind, tile=0, band_unit=None, **options):
    """Gives its true width, depth and rise in metres."""
    crs, place, step, height_unit = MAPS[kind]
    flat = pyproj.CRS(crs).to_2d()
    to_map = pyproj.Transformer.from_crs(flat.geodetic_crs, flat, always_xy=True)
    west, north = to_map.transform(*place)
    west += tile * 20 * step
    heights = np.tile(np.linspace(0, RISE, 21) / height_unit, (1, 11, 1)).astype("f4")
    transform = rasterio.Affine(step, 0, west, 0, -step, north)
    shape = {"count": 1, "height": 11, "width": 21, "dtype": "float32"}
    with rasterio.open(name, "w", crs=crs, transform=transform, **shape, **options) as raster:
        raster.write(heights)
        if band_unit:
            raster.units = [band_unit]
    corners = [(west, north), (west + 20 * step, north), (west, north - 10 * step)]
    first, *others = (to_map.transform(*corner, direction="INVERSE") for corner in corners)
    return [*(flat.get_geod().inv(*first, *other)[2] for other in others), RISE]


def assert_same_on_the_map(first, second):
    with rasterio.open(first) as before, rasterio.open(second) as after:
        assert pyproj.CRS(after.crs).equals(pyproj.CRS(before.crs), ignore_axis_order=True)
        assert list(after.bounds) == approx(list(before.bounds), abs=before.res[0] / 100)
        np.testing.assert_allclose(after.read(1), before.read(1), atol=0.01)


@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize("kind", MAPS)
def test_a_geotiff_arrives_at_its_true_size_and_goes_back(kind, unit):
    size = write_map("a.tif", kind, GEOTIFF_VERSION="1.1")
    bpy.context.scene.unit_settings.scale_length = unit
    land, notes = import_table("a.tif", {"to_origin": True})
    assert np.multiply(land.dimensions, unit) == approx(size, rel=0.005)
    assert any("true size" in note for note in notes) == ((kind, unit) != ("UTM", 1))
    api.export_heights(land, "back.tif")
    assert_same_on_the_map("a.tif", "back.tif")


@pytest.mark.parametrize("dialect", ["WKT1_ESRI", "WKT1_GDAL", "WKT2_2019"])
@pytest.mark.parametrize("kind", MAPS)
def test_a_prj_in_any_dialect_gives_the_true_size(kind, dialect, tmp_path):
    size = write_map("a.asc", kind, driver="AAIGrid")
    (tmp_path / "a.asc.aux.xml").unlink(missing_ok=True)
    (tmp_path / "a.prj").write_text(pyproj.CRS(MAPS[kind][0]).to_wkt(dialect))
    land = api.import_heights("a.asc", to_origin=True)
    assert land.dimensions[:] == approx(size, rel=0.005)
    api.export_heights(land, "back.tif")
    assert api.import_heights("back.tif").dimensions[:] == approx(size, rel=0.005)


def test_arcinfo_lines_give_their_units(tmp_path):
    write_map("a.asc", "feet alone", driver="AAIGrid")
    (tmp_path / "a.prj").write_text("Projection STATEPLANE\nZunits METERS\nUnits FEET\n")
    size = api.import_heights("a.asc", to_origin=True).dimensions[:]
    assert size == approx([600 * FOOT, 300 * FOOT, RISE / FOOT], rel=1e-4)


@pytest.mark.parametrize(
    ("kind", "unit", "rise"), [("UTM", "ft", 30.48), ("feet alone", "m", RISE / FOOT)]
)
def test_a_bands_own_unit_wins_and_is_written_again(kind, unit, rise):
    write_map("a.tif", kind, band_unit=unit)
    land = api.import_heights("a.tif", to_origin=True)
    assert land.dimensions.z == approx(rise)
    for name in ("back.tif", "back.asc"):
        api.export_heights(land, name)
        assert api.import_heights(name).dimensions.z == approx(rise)


def test_read_table_and_a_map_in_place_keep_gdals_numbers_with_a_note():
    write_map("a.tif", "feet alone", GEOTIFF_VERSION="1.1")
    table = read_table("a.tif")
    land, notes = import_table("a.tif", {})
    assert (table.spacing, land.dimensions.x) == (approx((30, 30)), approx(600))
    assert notes == table.notes and "US survey feet" in notes[0]


@pytest.mark.parametrize("to_origin", [True, None])
@pytest.mark.parametrize(
    "hints",
    [{"height_scale": FOOT}, {"spacing": 30 * FOOT}, {"spacing": 30 * FOOT, "height_scale": FOOT}],
    ids=str,
)
def test_hints_win_and_the_export_is_still_true(hints, to_origin):
    size = write_map("a.tif", "feet alone")
    land = api.import_heights("a.tif", to_origin=to_origin, **hints)
    width = size[0] if to_origin or "spacing" in hints else 600
    rise = RISE if to_origin or "height_scale" in hints else RISE / FOOT
    assert land.dimensions.xz[:] == approx((width, rise), rel=0.001)
    api.export_heights(land, "back.tif")
    assert_same_on_the_map("a.tif", "back.tif")
    api.export_heights(land, "engine.r32")
    assert api.import_heights("engine.r32", to_origin=to_origin).dimensions.z == approx(rise)


def test_units_that_contradict_the_system_drop_it():
    write_map("a.tif", "Web Mercator")
    land = api.import_heights("a.tif", to_origin=True, units="metres")
    assert land.dimensions.x == 200
    with rasterio.open(api.export_heights(land, "back.tif").path) as raster:
        assert raster.crs is None


def test_a_neighbour_lines_up_in_a_centimetre_scene():
    bpy.context.scene.unit_settings.scale_length = 0.01
    write_map("west.tif", "feet alone")
    write_map("east.tif", "feet alone", tile=1)
    west = api.surface(api.import_heights("west.tif", to_origin=True)).bounds
    east = api.surface(api.import_heights("east.tif")).bounds
    np.testing.assert_allclose(east - [np.ptp(west[:, 0]), 0, 0], west, atol=0.1)


def test_an_import_of_an_earlier_release_keeps_its_size_and_its_neighbours_fit():
    write_map("a.tif", "feet alone")
    land = api.import_heights("a.tif", to_origin=True)
    record = json.loads(land["terrain_snap_map"])
    old = {name: record[name] for name in ("offset", "geo_keys", "wkt")}
    land["terrain_snap_map"] = json.dumps(old | {"version": 1, "scale": [1, 1]})
    again, notes = import_table("a.tif", {})
    assert again.dimensions[:] == approx((600, 300, RISE / FOOT)) and "not converted" in notes[0]


def test_convert_and_the_dialog_give_the_true_size(addon, capsys):
    size = write_map("a.tif", "feet alone")
    assert main(["convert", "a.tif", "a.r32", "--to-origin"]) == 0
    assert "true size" in capsys.readouterr().err
    assert np.ptp(read_table("a.r32").bounds, axis=0) == approx(size, rel=0.001)
    bpy.ops.terrain_snap.import_heights(filepath="a.tif", from_dialog=True)
    assert bpy.context.object.dimensions[:] == approx(size, rel=0.001)


@pytest.mark.parametrize("kind", ["UTM", "Web Mercator", "feet alone", "heights in feet"])
def test_an_asc_gets_a_prj_that_gdal_reads(kind, tmp_path):
    size = write_map("a.tif", kind)
    api.export_heights(api.import_heights("a.tif", to_origin=True), "back.asc")
    with rasterio.open("a.tif") as before, rasterio.open("back.asc") as after:
        assert pyproj.CRS(after.crs).to_2d().to_epsg() == pyproj.CRS(before.crs).to_2d().to_epsg()
        np.testing.assert_allclose(after.read(1), before.read(1), atol=0.01)
    (tmp_path / "back.asc.json").unlink()
    assert api.import_heights("back.asc").dimensions[:] == approx(size, rel=0.005)


def test_a_system_with_no_code_says_that_it_gets_no_prj():
    write_map("a.tif", "Mercator with no code")
    assert "no .prj" in api.export_heights(api.import_heights("a.tif"), "b.asc").warnings[0]


@pytest.mark.parametrize("second", ["b.asc", "b.tif"])
def test_only_tiles_of_one_zone_are_joined(second, monkeypatch):
    write_map("a.asc", "UTM", driver="AAIGrid")
    write_map(second, "UTM", tile=1)
    assert read_table(["a.asc", second]).heights.shape == (11, 41)
    monkeypatch.setitem(MAPS, "UTM", ("EPSG:32633", (15, 46), 10, 1))
    write_map(second, "UTM", tile=1)
    with pytest.raises(TerrainSnapError, match="different coordinate systems"):
        read_table(["a.asc", second])


def test_tiles_across_the_date_line_are_neighbours():
    names = ["S17W180.hgt", "S17E179.hgt"]
    for name in names:
        np.zeros((121, 121), ">i2").tofile(name)
    assert read_table(names).bounds[:, 0].tolist() == [179, 181]
    east, west = (api.surface(api.import_heights(name)).bounds for name in names)
    assert west[1, 0] == approx(east[0, 0])
