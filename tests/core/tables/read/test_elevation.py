"""Elevation files as people really have them: none is misread without a word."""

import itertools
import json
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.maps import write_esri
from support.tables import export, rough_grid
from terrain_snap.core import Grid, TerrainSnapError, read_table

X, Y = np.meshgrid(*[np.linspace(0, 1, 65)] * 2)
RELIEF = (np.sin(7 * X + 1) * np.cos(5 * Y) + X + 1) / 3  # from 0 to 1, the north first
GREY = np.rint(255 * RELIEF).astype(np.uint8)
COAST = np.rint(900 * RELIEF - 300).astype(np.int16)
DEGREES = 'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]]]'


@pytest.fixture
def read(tmp_path):
    def read_content(name, content, **hints):
        if isinstance(content, np.ndarray) and name.endswith(".png"):
            Image.fromarray(content).save(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **hints)

    return read_content


def assert_rows(table, expected):
    np.testing.assert_array_equal(table.heights[::-1], expected)


def said(table):
    return " ".join(table.notes)


def test_real_packed_and_tinted_pictures(data):
    tile = data / "elevation" / "martini_terrain_rgb.png"
    heights = read_table(tile, packing="terrain-rgb").heights
    assert [heights.min(), heights.max(), heights.mean()] == pytest.approx([13.7, 3751, 929.2579])
    with pytest.raises(TerrainSnapError, match="packing as terrain-rgb") as refusal:
        read_table(tile)
    assert "grey" not in str(refusal.value)
    bowl = read_table(data / "elevation" / "gazebo_bowl.png")
    assert (bowl.heights.mean(), "differ a little" in said(bowl)) == (pytest.approx(169.2546), True)


def test_every_packing(read):
    colours = np.array([[[1, 134, 160], [1, 135, 5]], [[128, 0, 0], [127, 255, 128]]], np.uint8)
    assert_rows(read("a.png", colours, packing="terrain-rgb"), [[0, 10.1], [828860.8, 828848]])
    assert read("a.png", colours, packing="terrarium").heights[0].tolist() == [0, -0.5]
    assert read("a.png", colours, packing="red").heights[0].tolist() == [128, 127]
    samples = np.rint(65535 * RELIEF)
    high, low = (each.astype(np.uint8) for each in np.divmod(samples, 256))
    for packing, pixels in (
        ("red-green", [high, low, 0 * low]),
        ("grey-alpha", [high, low]),
        ("grey-alpha", [high, high, high, low]),
    ):
        with pytest.raises(TerrainSnapError, match=packing):
            read("a.png", np.dstack(pixels))
        assert_rows(read("a.png", np.dstack(pixels), packing=packing), samples)
    with pytest.raises(TerrainSnapError, match="lacks the 8-bit channels"):
        read("a.png", GREY, packing="terrarium")


@pytest.mark.parametrize("name", ["N46E007.hgt", "s09w078.SRTMGL3.hgt"])
def test_srtm_lies_where_gdal_puts_it(read, tmp_path, name):
    samples = np.random.default_rng(0).integers(-100, 4000, (1201, 1201)).astype(">i2")
    samples[5, 6] = -32768
    table = read(name, samples.tobytes())
    assert (table.in_degrees, table.notes) == (True, [])
    with pytest.importorskip("rasterio").open(tmp_path / name) as raster:
        assert_rows(table, raster.read(1, masked=True).astype(float).filled(np.nan))
        corners = [raster.xy(1200, 0), raster.xy(0, 1200)]
    np.testing.assert_allclose(table.bounds[:, :2], corners)


def test_srtm_that_is_renamed_or_cut(read):
    assert "N46E007" in said(read("alps.hgt", COAST.astype(">i2").tobytes()))
    with pytest.raises(TerrainSnapError, match="cut short"):
        read("N46E007.hgt", COAST.tobytes()[:-2])


def test_signed_samples(read):
    voided = np.where(X + Y < 0.1, -32768, COAST)
    content = voided.astype("<i2").tobytes()
    assert "int16" in said(read("a.r16", content))
    for hints in ({"no_data": -32768}, {"sample_type": "int16"}):
        assert_rows(read("a.r16", content, **hints), np.where(X + Y < 0.1, np.nan, COAST))
    assert "byte_order" in said(read("a.r16", voided.astype(">i2").tobytes(), sample_type="int16"))
    assert "int16" in said(read("a.png", COAST.view(np.uint16)))
    assert_rows(read("a.png", COAST.view(np.uint16), sample_type="int16"), COAST)
    with pytest.raises(TerrainSnapError, match="unsigned, so none can be -1"):
        read("a.png", COAST.view(np.uint16), no_data=-1)
    assert "int16" not in said(read("a.png", np.rint(65535 * RELIEF).astype(np.uint16)))


@pytest.mark.parametrize("sample", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("form", ["RGB", "RGBA", "planes"])
def test_raw_from_a_paint_program(read, form, sample):
    grey = np.rint(RELIEF * np.iinfo(sample).max)
    channels = [grey] * 3 + [grey * 0 + np.iinfo(sample).max] * (form == "RGBA")
    pixels = np.stack(channels, 0 if form == "planes" else 2).astype(sample)
    assert_rows(read("a.raw", pixels.tobytes()), grey)


def test_raw_with_a_header(read):
    samples = np.rint(65535 * RELIEF[:40]).astype("<u2")
    assert_rows(read("a.r16", struct.pack("<II", 65, 40) + samples.tobytes()), samples)
    content = b"TERRAIN" + samples.tobytes()
    with pytest.raises(TerrainSnapError, match="give header"):
        read("a.r16", content, size=(65, 40))
    assert_rows(read("a.r16", content, size=(65, 40), header=7), samples)


@pytest.mark.parametrize("void", [-9999, -32767, -32768, -3.40282347e38, 1.70141e38])
def test_a_void_is_a_hole_and_is_named(read, void):
    table = read("a.csv", f"5,{void}\n-400,8\n")
    assert_rows(table, [[5, np.nan], [-400, 8]])
    assert "hole" in said(table)


def test_the_deep_sea_and_our_own_exports_have_no_voids(read, tmp_path):
    assert read("a.csv", "-9999,-9800\n-9500,-9000\n").heights.min() == -9999
    path = export(Grid([[-9999, 0], [1, 2]]), tmp_path / "b.csv").path
    assert read_table(path).heights.min() == -9999


def test_degrees_have_true_slopes_and_keep_their_coordinates(tmp_path):
    # At 60° north, 0.001° is 55.80 m to the east and 111.41 m to the north.
    ramp = 55.8 * np.arange(3) + 111.41 * np.arange(3)[::-1, None]
    path = write_esri(tmp_path / "a.asc", ramp, (7, 60), 0.001)
    assert "give units as degrees" in said(read_table(path))
    hinted = read_table(path, units="degrees")
    write_esri(path, ramp, (7, 60), 0.001, DEGREES)
    for table in (hinted, read_table(path)):
        assert (table.height(7.001, 60), table.notes) == (pytest.approx(55.8), [])
        for hits in (table.sample(7.001, 60.001), table.raycast([7.001, 60.001, 999], [0, 0, -1])):
            np.testing.assert_allclose(hits.normal, np.array([-1, -1, 1]) / 3**0.5, atol=1e-4)
    assert not read_table(path, units="metres").in_degrees
    assert not read_table(path, spacing=30).in_degrees
    with pytest.raises(TerrainSnapError, match="no longitude and latitude"):
        read_table(path, units="degrees", origin=(5000, 5000))


def test_a_prj_that_is_left_beside_an_export_is_not_heeded(tmp_path):
    (tmp_path / "a.prj").write_text(DEGREES)
    assert not read_table(export(rough_grid(), tmp_path / "a.r32").path).in_degrees


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ('"","V1","V2"\n"1",5.5,7\n"2",6,9\n', {}),
        ('"V1" "V2"\n"1" 5.5 7\n"2" 6 9\n', {}),
        (",west,east\n10,5.5,7\n20,6,9\n", {}),
        (",1,2\n1,5.5,7\n2,6,9\n", {}),
        ("0,1\n5.5,7\n6,9\n", {"labels": "row"}),
        ("id,a,b\n1,5.5,7\n2,6,9\n", {"labels": "column"}),
        (",100,102\n50,5.5,7\n48,6,9\n", {"labels": "both"}),
    ],
)
def test_labels_from_r_and_pandas(read, text, hints):
    assert "labels" in said(read("a.csv", text))
    assert_rows(read("a.csv", text, **hints), [[5.5, 7], [6, 9]])


def test_an_esri_grid_that_is_named_txt(tmp_path):
    header = "ncols 2\nnrows 2\nxllcorner 9\nyllcorner 19\ncellsize 2\nNODATA_value 0\n"
    (tmp_path / "a.txt").write_text(header + "1 0 3\n4\n")
    table = read_table(tmp_path / "a.txt")
    assert_rows(table, [[1, np.nan], [3, 4]])
    assert (table.origin, table.spacing) == ((10, 20), (2, 2))


def test_an_array_from_source_code(read):
    assert_rows(read("a.txt", "1.5,\t2,\t3,\t\n5,\t6,\t7\n"), [[1.5, 2, 3], [5, 6, 7]])
    with pytest.raises(TerrainSnapError, match="line 3 has 2 cells"):
        read("a.txt", "1,2,\n3,4,5\n6,7\n")


@given(st.integers(0, 2**32), st.sampled_from([0, 1e-6, 0.004]), st.integers(0, 12))
def test_points_with_some_missing_and_rounded(read, seed, rounding, missing):
    random = np.random.default_rng(seed)
    x, y = np.meshgrid(0.3 * np.arange(8), 0.5 * np.arange(7))
    heights = 5 + 2 * x - y
    heights[1:-1, 1:-1].flat[random.choice(30, missing // 3, replace=False)] = np.nan
    points = np.dstack([x, y, heights]).reshape(-1, 3)
    points[:, :2] += random.uniform(-rounding, rounding, (56, 2))
    text = "".join(f"{a},{b},{c}\n" for a, b, c in random.permutation(points) if not np.isnan(c))
    table = read("a.csv", text)
    np.testing.assert_array_equal(table.heights, heights)
    np.testing.assert_allclose(table.xs, x[0], atol=rounding)


def test_lines_that_are_meant_to_be_close_stay_apart(read):
    points = [f"{x} {y} {x}\n" for y in range(3) for x in (0, 0.01, 10)]
    assert read("a.xyz", "".join(points[:-1])).xs.tolist() == [0, 0.01, 10]


def test_headings_of_places_and_of_other_things(read):
    text = "scale_x,lat,lon,elev\n" + "".join(f"1,{y},{x},{x}\n" for x in (7, 8) for y in (60, 61))
    assert read("a.csv", text).bounds.tolist() == [[7, 60, 7], [8, 61, 8]]


@pytest.mark.parametrize("first_sample", ["nw", "sw", "ne", "se"])
@pytest.mark.parametrize("tiles", [1, 2])
def test_a_part_of_one_file_or_of_tiles(tmp_path, first_sample, tiles):
    grid = rough_grid(holes=[(4, 6)])
    options = {"tiles": tiles, "resolution": (12 // tiles + 1, 8 // tiles + 1)}
    report = export(grid, tmp_path / "a.npy", first_sample=first_sample, **options)
    for west, south, step in itertools.product((0, 1, 7), (0, 3, 4), (1, 3, 4)):
        crop = (grid.xs[west], grid.ys[south] - 0.1, grid.xs[11], 99)
        table = read_table([each.path for each in report.tables], crop=crop, step=step)
        expected = grid.heights[south::step, west:12:step]
        np.testing.assert_allclose(table.heights, expected, atol=1e-12)
        np.testing.assert_allclose(table.xs, grid.xs[west:12:step])
        np.testing.assert_allclose(table.ys, grid.ys[south::step])


def test_tiles_that_only_touch_have_no_seam_and_a_missing_one_is_a_hole(tmp_path):
    def tile(name, origin, cell=2, height=1):
        return write_esri(tmp_path / f"{name}.asc", np.full((3, 3), height), origin, cell)

    table = read_table([tile("a", (0, 0)), tile("b", (6, 0), height=3), tile("c", (0, 6))])
    assert (table.heights.shape, table.height(5, 1), table.notes) == ((6, 6), 2, [])
    assert np.isnan(table.height(8, 8))
    assert "differ by up to 2" in said(read_table([tile("a", (0, 0)), tile("b", (4, 0), height=3)]))
    (tmp_path / "c.csv").write_text("1,2\n3,4\n")
    for other, words in (
        (tile("b", (7, 0)), "do not line up"),
        (tile("d", (6, 0), cell=1), "do not line up"),
        (tile("e", (9000, 9000)), "far apart"),
        (tmp_path / "c.csv", "Nothing says where"),
    ):
        with pytest.raises(TerrainSnapError, match=words):
            read_table([tmp_path / "a.asc", other])


@pytest.mark.parametrize(
    ("hints", "words"),
    [({"crop": (50, 0, 60, 1)}, "x runs from 0 to 1"), ({"step": 2}, "only 2 samples across")],
)
def test_a_part_with_nothing_in_it(read, hints, words):
    with pytest.raises(TerrainSnapError, match=words):
        read("a.csv", "1,2\n3,4\n", **hints)


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", [".png", ".r16", ".npy", ".tif"])
def test_reading_takes_under_twice_the_table(tmp_path, suffix):
    grid = rough_grid(1500, 1500, holes=[(3, 3)])
    path = export(grid, tmp_path / f"a{suffix}").path
    assert peak_memory(lambda: read_table(path)) < 2 * grid.heights.nbytes


@pytest.mark.parametrize("suffix", [".png", ".exr", ".tif", ".jpg", ".bmp", ".csv", ".npy", ".xyz"])
def test_memory_follows_the_file_and_not_its_claims(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".xyz":
        export(Grid(np.ones((2, 2))), path)
        claims = {"size": [16385, 16385], "holes": 16385**2 - 4}
        sidecar = tmp_path / "a.xyz.json"
        sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | claims))
    else:
        with path.open("wb") as file:
            file.truncate(10**9)

    def refused():
        with pytest.raises(TerrainSnapError, match=r"does not start|not a text|too few"):
            read_table(path)

    assert peak_memory(refused) < 10**7


@pytest.mark.parametrize("heading", ["y,x,band_data", "lat,lon,Band1"])
def test_points_whose_heights_are_headed_by_a_bands_name(read, heading):
    rows = "".join(f"{40 + y},{10 + x},{100 * x + y}\n" for y in range(4) for x in range(6))
    table = read("a.csv", f"{heading}\n{rows}")
    assert (table.origin, table.height(15, 42)) == ((10, 40), 502)


@pytest.mark.parametrize("shape", [(32, 64), (64, 32)])
def test_half_a_square_of_16_bits_is_no_square_of_8(read, shape):
    content = np.rint(65535 * RELIEF[: shape[0], : shape[1]]).astype("<u2").tobytes()
    with pytest.raises(TerrainSnapError, match="give size"):
        read("a.raw", content)
    assert read("a.raw", content, size=shape[::-1]).heights.shape == shape
    assert read("b.raw", GREY.tobytes()).heights.shape == GREY.shape


def test_srtm_that_is_cut_to_a_square_is_noted(read):
    assert "cut short" in said(read("N46E007.hgt", bytes(2 * 512**2)))


@pytest.mark.parametrize(
    ("packing", "sea"), [("terrain-rgb", [1, 134, 160]), ("terrarium", [128, 0, 0])]
)
def test_no_data_in_packed_colours_is_a_pixel(read, tmp_path, packing, sea):
    band = '<PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand>'
    (tmp_path / "a.png.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    table = read("a.png", np.array([[sea, sea], [sea, [0, 0, 0]]], np.uint8), packing=packing)
    assert_rows(table, [[0, 0], [0, np.nan]])


@pytest.mark.parametrize("gap", [" ", ";"])
def test_commas_that_may_mark_thousands(read, gap):
    text = "1,234 998\n1,240 999\n".replace(" ", gap)
    with pytest.raises(TerrainSnapError, match="give decimal"):
        read("a.txt", text)
    assert_rows(read("a.txt", text, decimal="point"), [[1234, 998], [1240, 999]])
    table = read("a.txt", "1,234 1,998\n1,240 2,000\n".replace(" ", gap))
    assert (table.heights.max(), "marks thousands" in said(table)) == (2, True)


def test_a_cog_is_a_tiff(tmp_path):
    path = export(rough_grid(), tmp_path / "a.tif").path.rename(tmp_path / "b.cog")
    np.testing.assert_allclose(read_table(path).heights, rough_grid().heights, atol=1e-5)
