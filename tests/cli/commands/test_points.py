"""`terrain-snap height` on a table, and the export's flags."""

import argparse
import csv
import io
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tables import export
from terrain_snap.cli import main
from terrain_snap.cli.commands import export as export_flags
from terrain_snap.cli.commands.points import read_points
from terrain_snap.core import Grid, TerrainSnapError


@pytest.fixture
def height(tmp_path, capsys):
    """Runs the command on the plane z = x + 10, for x and y from 0 to 2."""
    export(Grid(np.tile([10, 11, 12], (3, 1))), tmp_path / "ramp.r32")

    def run(points, *flags):
        (tmp_path / "points.csv").write_bytes(points.encode())
        status = main(["height", str(tmp_path / "ramp.r32"), str(tmp_path / "points.csv"), *flags])
        return status, *capsys.readouterr()

    return run


def rows_of(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def test_columns_are_added_and_the_rest_pass_through(height):
    status, out, err = height('id,y,x,note\n007,0.25,1.75,"two\nlines, quoted"\n8,-1,1,=A1\n9,,,\n')
    hit, outside, empty = rows_of(out)
    assert (hit["id"], hit["note"], hit["triangle"]) == ("007", "two\nlines, quoted", "2")
    names = ("height", "normal_x", "normal_y", "normal_z", "slope", "u", "v")
    expected = [11.75, -math.sqrt(0.5), 0, math.sqrt(0.5), 45, 0.5, 0.25]
    assert [float(hit[name]) for name in names] == pytest.approx(expected)
    assert (outside["y"], outside["note"]) == ("-1", "'=A1")
    assert {row[name] for row in (outside, empty) for name in (*names, "triangle")} == {""}
    assert status == 1
    assert "3 points, 2 with no ground" in err


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("x,y\n1.5,1\n", ()),
        ("\ufeffSurvey of May\r\n\r\nX,Y\r\n\r\n1.5,1\r\n", ()),
        ("Northing (m),Easting (m)\nm,m\n1,1.5", ()),
        ("scale_x,scale_y,pos_x,pos_y\n1,1,1.5,1\n", ()),
        ("1.5 1\n", ()),
        ("oak,1.5,1,7\n", ()),
        ("a,b\n1,1.5\n", ("--x-column", "b", "--y-column", "A")),
        ("4,5,1.5,1\n", ("--x-column", "3", "--y-column", "4")),
    ],
)
def test_x_and_y_are_found(height, text, flags):
    status, out, _ = height(text, *flags)
    assert (status, [row["height"] for row in rows_of(out)]) == (0, ["11.5"])


def test_a_heading_that_may_be_no_position_is_named(height):
    assert 'x is taken from "tilt_x"' in height("tilt_x,tilt_y\n1,1\n")[2]


def test_the_output_keeps_the_delimiter_the_decimal_mark_and_a_height_column(height, tmp_path):
    height("Bäume;x;y;Height\nEibe;1,5;1;4,2\n", "-o", str(tmp_path / "out.csv"))
    (row,) = rows_of((tmp_path / "out.csv").read_text("utf-8-sig"), ";")
    assert (row["Bäume"], row["Height"], row["terrain_height"]) == ("Eibe", "4,2", "11,5")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,1\n1,abc\n", 'line 3, column 2 has "abc"'),
        ("x,y\n1,1\n1,5,1,5\n", "line 3 has 4 cells"),
        ("a,b\n1,1\n", "--x-column"),
        ("px,py,scale_x,scale_y\n2,2,1,1\n", "--x-column"),
        ('x,y,note\n1,1,"open\n1,2,b\n', "line 2 never ends"),
        ("", "empty"),
    ],
)
def test_bad_points_leave_no_output(height, tmp_path, text, words):
    status, _, err = height(text, "-o", str(tmp_path / "out.csv"))
    assert (status, (tmp_path / "out.csv").exists()) == (2, False)
    assert words in err


@given(st.text('xy,;"\n\t 01.-e', max_size=40))
def test_any_text_gives_points_or_a_message(tmp_path, text):
    for content in (text, "x,y\n" + text):
        (tmp_path / "p.csv").write_text(content)
        try:
            points = read_points(tmp_path / "p.csv", None, (None, None))
        except TerrainSnapError as error:
            assert "p.csv" in str(error)
        else:
            assert [len(row) for row in points.rows] == [len(points.heading)] * len(points.x)


def test_raw_tables_need_no_bpy(height, tmp_path):
    height("x,y\n1,1\n")
    script = "import sys, terrain_snap.cli as cli; cli.main(); assert 'bpy' not in sys.modules"
    command = [sys.executable, "-c", script, "height", "ramp.r32", "points.csv"]
    out = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)
    assert rows_of(out)[0]["height"] == "11.0"


def test_export_flags():
    parser = argparse.ArgumentParser()
    export_flags.add_arguments(parser)
    flags = "--preset unreal --resolution 127x253 --bounds -5 -6 7 8 --fill -2 --preview"
    arguments = parser.parse_args(flags.split())
    options = json.loads(json.dumps(export_flags.export_options(arguments)))
    assert (options["resolution"], options["bounds"]) == ([127, 253], [-5, -6, 7, 8])
    assert (options["fill"], options["preview"]) == (-2, True)
    assert export_flags.default_suffix(arguments) == ".png"
    for flags in ("--preset unity --resolution 100", "--preset unity --format png"):
        with pytest.raises(TerrainSnapError, match="nity"):
            export_flags.export_options(parser.parse_args(flags.split()))


@pytest.mark.parametrize("count", [1, 3, 30])
@pytest.mark.parametrize("name", ["Ель", "松", "Δρυς", "Föhre"])
def test_names_in_utf_8_pass_through(height, name, count):
    _, out, _ = height("name,x,y\n" + "".join(f"{name} {k},0.5,1\n" for k in range(count)))
    assert rows_of(out)[0]["name"] == f"{name} 0"
