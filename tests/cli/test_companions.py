"""The flags for what goes with the heights: attributes, maps and placements."""

import csv
import io
import json

import pytest

from support.command import files_in, level, run, run_here, save
from support.painted import painted
from support.scatter import mixed_assets, scatter_on


def test_height_adds_attributes_as_columns(tmp_path):
    ground = scatter_on(painted(name="Ground"), mixed_assets(), density=0.003)
    ground.data.materials[2].name = "=Rock"
    save(tmp_path / "level.blend")
    (tmp_path / "points.csv").write_text("x;y\n10;2,5\n99;0\n")
    command = ("height", "level.blend", "points.csv", "--terrain", "Ground", "--attribute")
    done = run(*command, "Snow", "--attribute", "UVMap", "--attribute", "material", cwd=tmp_path)
    hit, miss = csv.DictReader(io.StringIO(done.stdout), delimiter=";")
    numbers = [float(hit[name].replace(",", ".")) for name in ("Snow", "UVMap_u", "UVMap_v")]
    assert numbers == pytest.approx([0.75, 10, 5])
    assert (hit["material"], miss["material"], miss["Snow"]) == ("'=Rock", "", "")
    assert "counts as ground" in done.stderr


def test_export_writes_maps(tmp_path):
    painted(name="Ground")
    save(tmp_path / "level.blend")
    flags = ("--terrain", "Ground", "-o", "a.png", "--maps", "slope,Snow")
    assert run_here("export", "level.blend", *flags, cwd=tmp_path).returncode == 0
    assert {"a.png.slope.png", "a.png.Snow.png"} < set(files_in(tmp_path))


def test_each_level_of_a_batch_gets_its_own_placements(tmp_path):
    for name in ("north", "south"):
        level(tmp_path / "levels" / f"{name}.blend")
    flags = ("--terrain", "Ground", "--preset", "unreal", "--placements", "props.json")
    assert run_here("export", "levels", *flags, "-o", "out", cwd=tmp_path).returncode == 0
    for name in ("north", "south"):
        placed = json.loads((tmp_path / "out" / f"{name}.props.json").read_text())["placements"]
        assert [each["position"] for each in placed] == [[100, -100, 200], [500, -100, 200]]
    flags += ("-o", "a.png", "--report", "props.json")
    assert "would replace" in run_here("export", "levels/north.blend", *flags, cwd=tmp_path).stderr
