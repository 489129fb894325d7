"""`terrain-snap convert`, which needs no .blend."""

import numpy as np
import pytest

from support.maps import write_esri
from support.tables import export, gaps_in_engine, rough_grid
from terrain_snap.cli import main
from terrain_snap.core import read_table

DEGREES = 'GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]'


@pytest.fixture
def convert(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(["convert", *line.split()]), capsys.readouterr().err)


def test_a_chain_of_formats_changes_nothing(convert, tmp_path):
    grid = rough_grid(origin=(556440.5, 5394932.25), holes=[(2, 3)], diagonal="nw-se")
    export(grid, tmp_path / "a.npy")
    for line in ("a.npy b.asc", "b.asc c.tif --sample-type float64", "c.tif d.xyz", "d.xyz e.csv"):
        assert convert(line) == (0, "")
    table = read_table("e.csv")
    np.testing.assert_array_equal(table.heights, grid.heights)
    assert (table.origin, table.spacing, table.diagonal) == (grid.origin, grid.spacing, "nw-se")


def test_a_dem_in_degrees_becomes_a_landscape_in_metres_and_goes_back(convert, tmp_path):
    # It rises 10 m with each 0.001° east, which at this latitude is 55.79 m.
    write_esri(tmp_path / "dem.asc", np.tile(10.0 * np.arange(9), (9, 1)), (7, 60), 0.001, DEGREES)
    assert convert("dem.asc land.png --preset unreal --maps slope") == (0, "")
    gaps = gaps_in_engine(tmp_path / "land.png", [(0, 40, 0), (111.59, 60, 400)])
    np.testing.assert_allclose(gaps, 0, atol=0.01)
    assert convert("land.png back.tif") == (0, "")
    back = read_table("back.tif")
    assert (back.in_degrees, back.height(7.002, 60.001)) == (True, pytest.approx(20, abs=0.01))


def test_hints_and_options_of_one_name_are_told_apart(convert, tmp_path):
    (tmp_path / "a.csv").write_text("0,8\n0,8\n")
    assert "give --in-spacing" in convert("a.csv b.npy")[1]
    assert convert("a.csv b.npy --in-spacing 4 --spacing 2")[0] == 0
    assert read_table("b.npy").heights[0].tolist() == [0, 4, 8]


def test_tiles_are_joined_and_brought_to_the_origin(convert, tmp_path):
    for name, x in (("a", 556440), ("b", 556446)):
        write_esri(tmp_path / f"{name}.asc", np.ones((3, 3)), (x, 5394932), 2)
    assert "--to-origin" in convert("a.asc b.asc c.bin")[1]
    assert convert("a.asc b.asc c.bin --to-origin") == (0, "")
    assert read_table("c.bin").bounds[:, :2].tolist() == [[-5, -2], [5, 2]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.npy a.npy", "would replace"),
        ("a.npy.json a.npy", "would replace"),
        ("a.npy b.hgt", "extension must be"),
        ("b.npy c.npy", "check the path"),
    ],
)
def test_refusals_change_no_file(convert, tmp_path, line, words):
    export(rough_grid(), tmp_path / "a.npy")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, said = convert(line)
    assert (status, words in said) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("flags", ["--bounds 7.01 60.01 7.02 60.02", "--spacing 0.001"])
def test_sizes_in_degrees_are_not_taken_for_metres(convert, tmp_path, flags):
    write_esri(tmp_path / "a.asc", np.ones((33, 33)), (7, 60), 0.001, DEGREES)
    status, errors = convert(f"a.asc b.npy {flags}")
    assert (status, "--crop" in errors, (tmp_path / "b.npy").exists()) == (2, True, False)
