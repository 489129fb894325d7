"""Files that version control keeps read-only, and files that another program has open."""

import sys

import pytest

from support.command import NAMES, crate_height, files_in, level, run, run_here
from support.tables import export, rough_grid
from terrain_snap.core import TerrainSnapError

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows holds open files")


def test_a_read_only_level_costs_only_itself_and_only_if_a_prop_would_move(tmp_path):
    for name in ("locked", "seated", "writable"):
        level(tmp_path / f"{name}.blend")
    run_here("snap", "seated.blend", *NAMES, "-o", "done.blend", cwd=tmp_path)
    (tmp_path / "done.blend").replace(tmp_path / "seated.blend")
    for name in ("locked", "seated"):
        (tmp_path / f"{name}.blend").chmod(0o444)
    done = run("snap", ".", *NAMES, "--in-place", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.count("read-only") == done.stderr.count("locked.blend: It is read-only") == 1
    assert [crate_height(tmp_path / f"{name}.blend") for name in ("locked", "writable")] == [9, 2]
    expected = ["locked.blend", "seated.blend", "writable.blend", "writable.blend.bak"]
    assert files_in(tmp_path) == expected


def test_the_output_of_a_read_only_level_is_replaced_by_the_next_run(tmp_path):
    level(tmp_path / "level.blend").chmod(0o444)
    for offset in (0, 1):
        flags = ["--offset", offset, "-o", "out.blend"]
        assert run_here("snap", "level.blend", *NAMES, *flags, cwd=tmp_path).returncode == 0
    assert crate_height(tmp_path / "out.blend") == 3
    assert (tmp_path / "out.blend").stat().st_mode & 0o777 == 0o444
    assert files_in(tmp_path) == ["level.blend", "out.blend"]


@windows_only
@pytest.mark.parametrize("held", ["a.csv", "a.csv.json"])
@pytest.mark.parametrize("mode", [0o666, 0o444])
def test_a_table_and_its_sidecar_stay_a_pair_when_one_is_open(tmp_path, held, mode):
    export(rough_grid(), tmp_path / "a.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / held).chmod(mode)
    with (tmp_path / held).open("rb"), pytest.raises(TerrainSnapError, match="has it open"):
        export(rough_grid(origin=(50, 50)), tmp_path / "a.csv", resolution=5)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert (tmp_path / held).stat().st_mode & 0o777 == mode


@windows_only
def test_a_level_that_is_open_keeps_its_backup(tmp_path):
    path = level(tmp_path / "level.blend")
    (backup := tmp_path / "level.blend.bak").write_text("The version before")
    with path.open("rb"):
        done = run("snap", path, *NAMES, "--in-place")
    assert (done.returncode, "has it open" in done.stderr) == (2, True)
    assert (crate_height(path), backup.read_text()) == (9, "The version before")
    assert files_in(tmp_path) == ["level.blend", "level.blend.bak"]
