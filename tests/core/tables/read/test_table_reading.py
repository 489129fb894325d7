import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tables import export, rough_grid
from terrain_snap.core import Grid, TerrainSnapError, read_table

MATRIX = "1.5,2,-3.25\n4,,6\n7,8,1009.125\n0.5,1,2\n"
HEIGHTS = [[0.5, 1, 2], [7, 8, 1009.125], [4, np.nan, 6], [1.5, 2, -3.25]]
POINTS = "10 21 1.5\n12 21 2\n14 21 3\n10 20 4.25\n12 20 5\n14 20 6\n"
ESRI = "ncols 3\nnrows 2\nxllcorner 9\nyllcorner 19\ncellsize 2\nNODATA_value -9\n1.5 2 3\n4 -9 6\n"
SAVED_AS = {
    "plain": lambda text, gap: text.encode(),
    "BOM": lambda text, gap: text.encode("utf-8-sig"),
    "UTF-16": lambda text, gap: text.encode("utf-16"),
    "CRLF": lambda text, gap: text.replace("\n", "\r\n").encode(),
    "CR": lambda text, gap: text.replace("\n", "\r").encode(),
    "tabs": lambda text, gap: text.replace(gap, "\t").encode(),
    "decimal commas": lambda text, gap: text.replace(gap, ";").replace(".", ",").encode(),
    "titles": lambda text, gap: ("Höhen, survey 2 of 2024\nin metres\n\n" + text).encode("cp1252"),
    "blank lines": lambda text, gap: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last line break": lambda text, gap: text.rstrip().encode(),
}


def read(folder, name, content, **hints):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(folder / name, **hints)


def smooth(columns, rows):
    x, y = np.meshgrid(np.arange(columns), np.arange(rows))
    return 0.5 + 0.25 * np.sin(x / 9 + 1) * np.cos(y / 7) + 0.2 * np.sin((x + 2 * y) / 23)


@pytest.mark.parametrize(
    ("name", "columns", "rows", "low", "high", "mean", "missing"),
    [
        ("gameplay_256.r16", 256, 256, 4500, 48308, 21960.37, 0),
        ("kootenai.asc", 50, 37, 537.36, 543.81, 539.8457, 0),
        ("west_bijou_gully.asc", 43, 89, 1680.779, 1725.433, 1708.478, 2739),
        ("gdal_comma.asc", 15, 12, 0, 3450, 347.1539, 0),
        ("gdal_nodata_nan.asc", 3, 2, -1, 3, 1, 1),
        ("derived_kootenai.xyz", 50, 37, 537.36, 543.81, 539.8457, 0),
        ("derived_dxdy.asc", 50, 19, 537.36, 543.8, 539.8744, 0),
    ],
)
def test_real_tables(data, name, columns, rows, low, high, mean, missing):
    heights = read_table(data / "terrain" / name).heights
    assert (heights.shape, np.isnan(heights).sum()) == ((rows, columns), missing)
    figures = [np.nanmin(heights), np.nanmax(heights), np.nanmean(heights)]
    assert figures == pytest.approx([low, high, mean], rel=1e-6)


@pytest.mark.parametrize("name", ["kootenai.asc", "derived_kootenai.xyz", "derived_dxdy.asc"])
def test_real_tables_lie_where_gdal_puts_them(data, name):
    table = read_table(data / "terrain" / name)
    with pytest.importorskip("rasterio").open(data / "terrain" / name) as raster:
        expected = raster.read(1).ravel()
        x, y = raster.xy(*np.indices(raster.shape).reshape(2, -1))
    np.testing.assert_allclose(table.height(x, y), expected, atol=1e-4)


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_reads_the_same_however_it_was_saved(tmp_path, way):
    matrix = read(tmp_path, "a.csv", SAVED_AS[way](MATRIX, ","))
    np.testing.assert_array_equal(matrix.heights, HEIGHTS)
    points = read(tmp_path, "a.xyz", SAVED_AS[way](POINTS, " "))
    assert (points.origin, points.heights.tolist()) == ((10, 20), [[4.25, 5, 6], [1.5, 2, 3]])
    esri = read(tmp_path, "a.asc", SAVED_AS[way](ESRI, " "))
    np.testing.assert_array_equal(esri.heights, [[4, np.nan, 6], [1.5, 2, 3]])
    assert (esri.origin, esri.spacing) == ((10, 20), (2, 2))


def test_points_in_a_csv_are_not_taken_for_a_matrix(tmp_path):
    rows = [line.split() for line in POINTS.splitlines()]
    named = "a,b,c,Elevation,Y,X\n" + "".join(f"p,q,r,{z},{y},{x}\n" for x, y, z in rows)
    commented = "# y x z\n" + "".join(f"{y} {x} {z}\n" for x, y, z in rows)
    for text in (POINTS.replace(" ", ","), named, commented):
        assert read(tmp_path, "a.csv", text).heights.tolist() == [[4.25, 5, 6], [1.5, 2, 3]]


def test_what_is_left_out_of_a_matrix_is_noted(tmp_path):
    for text, words in (
        (",0,1\n0,5,7\n1,6,9\n", "count the others"),
        ("5,7,\n6,9,\n", "edges are left out"),
        ("west,middle\n5,7\n6,9\n", "above line 2"),
    ):
        table = read(tmp_path, "a.csv", text)
        assert table.heights.tolist() == [[6, 9], [5, 7]]
        assert words in table.notes[0]


@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2", "<f4", ">f4"])
def test_a_square_raw_file_needs_no_hints(tmp_path, kind):
    dtype = np.dtype(kind)
    samples = (smooth(64, 64) * (np.iinfo(dtype).max if dtype.kind == "u" else 80)).astype(dtype)
    np.testing.assert_array_equal(read(tmp_path, "a.raw", samples.tobytes()).heights[::-1], samples)


def test_hints_place_a_raw_file(tmp_path):
    samples = (smooth(128, 32) * 65535).astype(">u2")
    with pytest.raises(TerrainSnapError, match="looks like 128 × 32; give size"):
        read(tmp_path, "a.r16", samples.tobytes())
    hints = {"size": (128, 32), "spacing": 2, "origin": (5, 6), "height_range": (10, 30)}
    table = read_table(tmp_path / "a.r16", byte_order="big", first_sample="sw", **hints)
    np.testing.assert_allclose(table.heights, 10 + samples / 65535 * 20)
    assert (table.origin, table.spacing, table.notes) == ((5, 6), (2, 2), [])
    notes = " ".join(read_table(tmp_path / "a.r16", size=(128, 32)).notes)
    assert all(name in notes for name in ("byte_order", "spacing", "height_range", "first_sample"))


def test_a_preset_stands_in_for_a_lost_sidecar(tmp_path):
    grid = rough_grid(33, 33)
    report = export(grid, tmp_path / "a.raw", preset="unity")
    (tmp_path / "a.raw.json").unlink()
    table = read_table(report.path, preset="unity", height_range=report.height_range)
    np.testing.assert_allclose(table.heights, grid.heights, atol=report.step)


def test_hints_for_floats(tmp_path):
    table = read(tmp_path, "a.csv", "0,0.5\n1,-9999\n", no_data=-9999, height_range=(10, 20))
    np.testing.assert_array_equal(table.heights, [[20, np.nan], [10, 15]])
    assert "no_data" in " ".join(read_table(tmp_path / "a.csv").notes)
    assert read_table(tmp_path / "a.csv", height_scale=4).heights[1, 1] == 2


def test_picking_the_sidecar_reads_its_table(tmp_path):
    export(rough_grid(), tmp_path / "a.npy")
    np.testing.assert_array_equal(read_table(tmp_path / "a.npy.json").heights, rough_grid().heights)


HUGE_NPY = b"\x93NUMPY\x01\x00\x46\x00" + (
    b"{'descr': '<f8', 'fortran_order': False, 'shape': (9000, 9000)}".ljust(69) + b"\n"
)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "1,2,3\n4,5\n7,8,9\n", "line 2 has 2 cells but line 1 has 3"),
        ("a.csv", "1,2,3\n4,5,6\n7,8,9,10\n", "line 3 has 4 cells"),
        ("a.csv", "1,2,3\n4,5x,6\n", 'line 2, column 2 has "5x"'),
        ("a.csv", "1,2x,3\n4,5,6\n7,8,9\n", 'line 1, column 2 has "2x"'),
        ("a.csv", "1,2\ninf,3\n", "line 2, column 1"),
        ("a.csv", "1,2\n3,-3.4e20\n", r"-3.4e\+20.* no_data"),
        ("a.csv", '"1,234","2,500"\n"3,000","4,100"\n', "give decimal"),
        ("a.csv", "1,2,3\n#DIV/0!,5,6\n7,8,9\n", "line 2, column 1"),
        ("a.csv", "x,y\n1,2\n3,4\n", "2 numbers where x, y and z"),
        ("a.csv", "1,2,3\n", "3 × 1 samples"),
        ("a.csv", "just words\n", "no rows of numbers"),
        ("a.csv", "", "empty"),
        ("a.csv", b"PK\x03\x04\x00\x00\x08\x00\x00", "not a text file"),
        ("a.xyz", POINTS + "10 20 9\n", "come again with another height"),
        ("a.xyz", "".join(f"{k} {k * k} 1\n" for k in range(20)), "scattered"),
        ("a.asc", ESRI[:-5], "promises 3 × 2 = 6 heights but the file holds 4, ending on line 8"),
        ("a.asc", ESRI.replace("ncols 3", "ncols 99999999"), "99999999 × 3|cut short"),
        ("a.asc", ESRI.replace("cellsize 2\n", ""), "no cellsize"),
        ("a.asc", ESRI.replace("cellsize 2", "cellsize 0"), "spacing"),
        ("a.asc", ESRI.replace("4 -9", "4 o"), 'line 8, column 2 has "o"'),
        ("a.json", "[[1, 2], [3]]", "row 2 has 1 heights"),
        ("a.json", "[[1, 2],\n[3, ", "line 2, column 5"),
        ("a.json", '{"version": 2, "heights": [[1, 2], [3, 4]]}', "version 2"),
        ("a.json", '{"spacing": "wide", "heights": [[1, 2], [3, 4]]}', "spacing"),
        ("a.r16", bytes(2 * 33 * 33 - 2), "give size"),
        ("a.raw", np.random.default_rng(0).bytes(2 * 32 * 32), "give byte_order"),
        ("a.npy", HUGE_NPY, "promises 9000 × 9000"),
        ("a.bin", struct.pack("<ii", 9000, 9000) + bytes(40), "promises 9000 × 9000"),
        ("a.png", b"GIF89a", "does not start as a PNG"),
        ("a.exr", b"\x76\x2f\x31\x01\x02\0\0\0chan", "cut short"),
        ("a.tif", b"II*\0", "cut short"),
        ("a.tif", b"GIF89a", "does not start as a TIFF"),
        ("a.gif", b"GIF89a", "not in a supported table format"),
        ("a.h", "int a;", "only written"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_bad_files_get_the_place_and_the_cause(tmp_path, name, content, words):
    with pytest.raises(TerrainSnapError, match=f"{name}.*({words})"):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"range": (0, 1)}, "height_range"),
        ({"size": 5}, "size is 5 × 5"),
        ({"spacing": -1}, "spacing"),
        ({"height_range": (0, 1)}, "not from 0 to 1"),
    ],
)
def test_bad_hints(tmp_path, hints, words):
    with pytest.raises(TerrainSnapError, match=words):
        read(tmp_path, "a.csv", MATRIX, **hints)


@pytest.mark.parametrize(
    "suffix", [".csv", ".xyz", ".json", ".npy", ".asc", ".r16", ".tres", ".bin", ".png", ".exr"]
)
def test_an_export_that_was_cut_short_is_refused(tmp_path, suffix):
    path = export(rough_grid(), tmp_path / f"a{suffix}").path
    content = path.read_bytes()
    for length in (len(content) // 2, len(content) - 25, content.rfind(b"\n", 0, -30) + 1):
        path.write_bytes(content[:length])
        with pytest.raises(TerrainSnapError, match=r"cut short|empty|does not start"):
            read_table(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 9}, "version 9"),
        ({"format": "other"}, "not a Terrain Snap sidecar"),
        ({"size": None}, 'no "size"'),
        ({"spacing": [0, 1]}, "spacing"),
        ({"hole_edges": [5, 10**30]}, "holes do not fit"),
    ],
)
def test_bad_sidecars(tmp_path, change, words):
    export(rough_grid(), tmp_path / "a.r16")
    path = tmp_path / "a.r16.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(TerrainSnapError, match=f"a.r16.json.*{words}"):
        read_table(tmp_path / "a.r16")


def test_a_missing_file_and_a_folder(tmp_path):
    (tmp_path / "b.csv").mkdir()
    for path, words in (
        (tmp_path / "a.csv", "check the path"),
        (tmp_path / "b.csv", "folder"),
        (None, "path of a file"),
    ):
        with pytest.raises(TerrainSnapError, match=words):
            read_table(path)


@given(
    st.lists(st.lists(st.floats(-1e9, 1e9), min_size=4, max_size=4), min_size=2, max_size=5),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), (" ", "."), (", ", ".")]),
)
def test_any_matrix_reads_to_the_last_bit(tmp_path, rows, style):
    delimiter, mark = style
    text = "\n".join(
        delimiter.join(repr(value).replace(".", mark) for value in row) for row in rows
    )
    assert read(tmp_path, "a.csv", text).heights[::-1].tolist() == rows


@pytest.fixture(scope="module")
def small_exports(tmp_path_factory):
    folder, grid = tmp_path_factory.mktemp("exports"), rough_grid(4, 3, holes=[(1, 1)])
    for suffix in (".csv", ".xyz", ".json", ".npy", ".asc", ".r16", ".tres", ".bin"):
        export(grid, folder / f"a{suffix}")
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "name", ["a.csv", "a.xyz", "a.json", "a.npy", "a.asc", "a.tres", "a.bin", "a.r16.json"]
)
@given(
    edits=st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 12),
            st.sampled_from([b"", b"\n", b",", b'"', b"-", b"e999", b"9" * 12, b"nan", b"[", b" "])
            | st.binary(max_size=3),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_damage_gives_a_table_or_a_message(tmp_path, small_exports, name, edits):
    content = small_exports[name]
    for place, length, new in edits:
        start = int(place * len(content))
        content = content[:start] + new + content[start + length :]
    (tmp_path / "a.r16").write_bytes(small_exports["a.r16"])
    try:
        table = read(tmp_path, name, content)
    except TerrainSnapError as error:
        assert name in str(error) or "a.r16" in str(error)
    else:
        assert isinstance(table, Grid)
        assert np.isfinite(table.bounds).all()
