"""TIFFs that GDAL writes are read as GDAL reads them, and GDAL reads ours."""

import itertools
import sys

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from support.tables import export, rough_grid
from terrain_snap.core import TerrainSnapError, read_table

TYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64"
COMPRESSIONS = "none lzw deflate zstd lzma packbits lerc lerc_deflate lerc_zstd"
LAYOUTS = {
    "strips": {"blockysize": 8},
    "tiles": {"tiled": True, "blockxsize": 16, "blockysize": 32},
    "BigTIFF": {"bigtiff": "yes"},
    "big-endian": {"endianness": "big", "tiled": True, "blockxsize": 32, "blockysize": 16},
}
UTM = (2.5, 0, 556440, 0, -1.5, 5394932)

pytestmark = pytest.mark.filterwarnings("ignore:.*(geotransform|Affine|matmul)")


@pytest.fixture
def gdal():
    return pytest.importorskip("rasterio")


def relief(dtype):
    dtype = np.dtype(dtype)
    noise = np.random.default_rng(1).uniform(0, 1, (37, 45))
    if dtype.kind == "f":
        return (3000 * noise - 400).astype(dtype)
    top = min(np.iinfo(dtype).max, 2**31)
    return ((noise - 0.5 * (dtype.kind == "i")) * top).astype(dtype)


def write(gdal, path, bands, transform=UTM, then=lambda raster: None, **options):
    bands = np.reshape(bands, (-1, *np.shape(bands)[-2:]))
    form = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    form |= {"dtype": bands.dtype, "transform": gdal.Affine(*transform), "crs": "EPSG:32611"}
    with gdal.open(path, "w", **(form | options)) as raster:
        raster.write(bands)
        then(raster)
    return path


def assert_as_gdal(gdal, path):
    table = read_table(path)
    with gdal.open(path) as raster:
        samples = raster.read(1, masked=True).astype(float).filled(np.nan)
        expected = samples * raster.scales[0] + raster.offsets[0]
        xs = np.array([raster.xy(0, k)[0] for k in range(raster.width)])
        ys = np.array([raster.xy(k, 0)[1] for k in range(raster.height)])
        assert table.in_degrees == bool(raster.crs and raster.crs.is_geographic)
    np.testing.assert_array_equal(table.heights, expected[ys.argsort()][:, xs.argsort()], path.name)
    np.testing.assert_allclose([*table.xs, *table.ys], [*sorted(xs), *sorted(ys)], 1e-13, 1e-12)
    return table


@pytest.mark.parametrize("compress", COMPRESSIONS.split())
@pytest.mark.parametrize("dtype", TYPES.split())
def test_every_type_compression_predictor_and_layout(gdal, tmp_path, dtype, compress):
    if "lerc" in compress and "int64" in dtype:
        pytest.skip("LERC has no such type")
    predictors = [1, 2, 3][: 2 + ("float" in dtype)] if compress in "lzw deflate zstd" else [1]
    samples = relief(dtype)
    samples[3:6, 7] = 99
    if "float" in dtype:
        samples[20, 20:23] = np.nan
    for predictor, layout in itertools.product(predictors, LAYOUTS):
        if (layout, dtype, compress[:4]) == ("big-endian", "float32", "lerc"):
            continue  # GDAL loses samples in writing these
        options = {"compress": compress, "predictor": predictor, "nodata": 99, **LAYOUTS[layout]}
        path = write(gdal, tmp_path / f"{predictor} {layout}.tif", samples, **options)
        assert assert_as_gdal(gdal, path).notes == []


def scaled(raster):
    raster.scales = [0.1]
    raster.offsets = [-50]


def masked(raster):
    raster.write_mask(relief("uint8") > 30)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint16", {"then": scaled, "nodata": 0}),
        ("uint16", {"then": scaled, "crs": "EPSG:32611+5703"}),
        ("uint16", {"then": scaled, "profile": "baseline", "nodata": 0}),
        ("int16", {"then": lambda raster: raster.update_tags(AREA_OR_POINT="Point")}),
        ("int16", {"then": lambda raster: raster.build_overviews([2, 4])}),
        ("int16", {"then": masked}),
        ("int16", {"transform": (2, 0, 10, 0, 3, -20)}),
        ("int16", {"transform": (-2, 0, 10, 0, -3, -20)}),
        ("int16", {"transform": (1 / 3600, 0, 7, 0, -1 / 3600, 47), "crs": "EPSG:4326"}),
        ("float32", {"driver": "COG", "blocksize": 16}),
        ("float32", {"nbits": 16}),
        ("float32", {"nbits": 16, "compress": "deflate", "predictor": 3}),
        ("uint16", {"nbits": 12}),
        ("uint8", {"nbits": 1}),
        ("uint8", {"photometric": "miniswhite"}),
        ("uint8", {"compress": "jpeg"}),
    ],
)
def test_what_else_gdal_can_write(gdal, tmp_path, dtype, options):
    with gdal.Env(GDAL_TIFF_INTERNAL_MASK=True):
        path = write(gdal, tmp_path / "a.tif", relief(dtype), **options)
    assert_as_gdal(gdal, path)


@pytest.mark.parametrize("no_data", [None, -9999])
def test_tiles_that_are_left_out(gdal, tmp_path, no_data):
    samples = relief("float32")
    samples[:32, :16] = no_data or 0
    options = {"sparse_ok": True, "nodata": no_data, **LAYOUTS["tiles"]}
    assert_as_gdal(gdal, write(gdal, tmp_path / "a.tif", samples, **options))


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_several_bands(gdal, tmp_path, interleave):
    path, grey = tmp_path / "a.tif", relief("uint8")
    write(gdal, path, [relief("int16"), grey.astype("i2")], interleave=interleave)
    assert "2 bands" in assert_as_gdal(gdal, path).notes[0]
    alpha = (grey > 30) * np.uint8(255)
    write(gdal, path, [grey, grey, grey, alpha], interleave=interleave, alpha="yes")
    assert_as_gdal(gdal, path)
    write(gdal, path, [grey * 0 + 128, grey, grey * 0 + 64], interleave=interleave)
    np.testing.assert_array_equal(read_table(path, packing="terrarium").heights[::-1], grey + 0.25)


@pytest.mark.parametrize("name", ["gazebo_degrees.tif", "gazebo_moon.tif", "startinpy_dem.tif"])
def test_real_files(gdal, data, name):
    assert_as_gdal(gdal, data / "elevation" / name)


@pytest.mark.parametrize("driver", ["PNG", "AAIGrid"])
def test_the_files_that_gdal_puts_beside_others(gdal, tmp_path, driver):
    path = tmp_path / ("a.png" if driver == "PNG" else "a.asc")
    place = {"transform": (0.25, 0, 7, 0, -0.25, 47), "crs": "EPSG:4326"}
    assert_as_gdal(gdal, write(gdal, path, relief("uint16"), driver=driver, **place))


def test_a_world_file(gdal, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", relief("int16"))
    (tmp_path / "a.tfw").write_text("2\n0\n0\n-3\n1000.5\n2000.5\n")
    assert assert_as_gdal(gdal, tmp_path / "a.tif").origin == (1000.5, 2000.5 - 3 * 36)


def test_a_turned_map_is_not_read_as_a_straight_one(gdal, tmp_path):
    path = write(gdal, tmp_path / "a.tif", relief("int16"), (3, 4, 0, 4, -3, 0))
    with pytest.raises(TerrainSnapError, match=r"turned.*spacing \(5\)"):
        read_table(path)
    assert read_table(path, spacing=5).spacing == (5, 5)


@given(st.integers(0, 30), st.integers(0, 20), st.integers(1, 12), st.booleans())
def test_a_part_is_that_part_of_the_whole(tmp_path, west, south, step, tiled):
    samples = relief("float32")
    layout = {"tile": (16, 16)} if tiled else {"rowsperstrip": 5}
    tifffile.imwrite(tmp_path / "a.tif", samples, compression="zlib", **layout)
    table = read_table(tmp_path / "a.tif", crop=(west, south, 43, 35), step=step)
    np.testing.assert_array_equal(table.heights, samples[::-1][south:36:step, west:44:step])


def test_a_part_of_a_file_that_is_too_large_for_a_table(gdal, tmp_path):
    form = {"width": 40000, "height": 30000, "count": 1, "dtype": "int16", "nodata": -1}
    with gdal.open(tmp_path / "a.tif", "w", tiled=True, sparse_ok=True, **form) as raster:
        raster.write(np.full((1, 10, 10), 7, "i2"), window=((29990, 30000), (0, 10)))
    with pytest.raises(TerrainSnapError, match=r"40000 × 30000.*crop or step"):
        read_table(tmp_path / "a.tif")
    assert read_table(tmp_path / "a.tif", crop=(0, 0, 5, 5)).heights.tolist() == [[7] * 6] * 6


@given(st.lists(st.tuples(st.integers(4, 330), st.integers(0, 255)), min_size=1, max_size=3))
def test_damage_gives_a_table_or_a_message(tmp_path, capfd, edits):
    content = bytearray(export(rough_grid(4, 3), tmp_path / "b.tif").path.read_bytes())
    for place, byte in edits:
        content[place % len(content)] = byte
    (tmp_path / "a.tif").write_bytes(content)
    try:
        assert np.isfinite(read_table(tmp_path / "a.tif").bounds).all()
    except TerrainSnapError as error:
        assert "a.tif" in str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("sample_type", ["float32", "float64"])
def test_gdal_reads_an_export(gdal, tmp_path, sample_type):
    grid = rough_grid(700, 400, origin=(556440.5, 5394932.25), holes=[(2, 3)])
    path = export(grid, tmp_path / "a.tif", sample_type=sample_type).path
    (tmp_path / "a.tif.json").unlink()
    table = assert_as_gdal(gdal, path)
    np.testing.assert_array_equal(table.heights, grid.heights.astype(sample_type))
    assert (table.origin, table.spacing) == (grid.origin, grid.spacing)


def test_an_install_without_the_libraries_says_how_to_get_them(tmp_path, monkeypatch):
    path = export(rough_grid(), tmp_path / "a.tif").path
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    for attempt in (lambda: read_table(path), lambda: export(rough_grid(), tmp_path / "b.tif")):
        with pytest.raises(TerrainSnapError, match=r"build_zip\.py.*pip"):
            attempt()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.tif", "a.tif.json"]


def test_a_mask_beside_the_file(gdal, tmp_path):
    heights, path = relief("float32"), tmp_path / "a.tif"
    layout = {"width": 45, "height": 37, "count": 1, "dtype": "float32"}
    with gdal.Env(GDAL_TIFF_INTERNAL_MASK=False), gdal.open(path, "w", **layout) as raster:
        raster.write(heights, 1)
        raster.write_mask(heights > 0)
    assert (tmp_path / "a.tif.msk").exists()
    np.testing.assert_array_equal(np.isnan(read_table(path).heights[::-1]), heights <= 0)
