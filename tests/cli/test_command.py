import csv
import json
import os
import sys
from xml.etree import ElementTree

import bpy
import numpy as np
import pytest

from support.command import (
    COMMAND,
    NAMES,
    build_level,
    crate_height,
    files_in,
    level,
    run,
    run_here,
    save,
)
from support.scenes import box, new_collection
from terrain_snap import api
from terrain_snap.cli import main
from terrain_snap.core.seating.settings import SNAP_OPTIONS


def test_snap_writes_a_new_file_and_one_line_for_it(tmp_path):
    before = level(tmp_path / "level.blend").read_bytes()
    done = run("snap", "level.blend", *NAMES, "--offset", "-1e-1", "-o", "out.blend", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "level.blend: 2 moved; furthest: Barrel, 11 m; saved as out.blend",
        "Total: 1 file (1 ok); props: 2 moved",
    ]
    assert crate_height(tmp_path / "out.blend") == 1.9
    assert (tmp_path / "level.blend").read_bytes() == before
    assert files_in(tmp_path) == ["level.blend", "out.blend"]


def test_files_folders_and_globs_get_distinct_outputs(tmp_path):
    names = ["a/level.blend", "b/level.blend", "c/深い 谷/уровень [1].blend"]
    for name in names:
        level(tmp_path / name)
    inputs = ["a/level.blend", "b/*.blend", "c", "a"]
    assert run_here("snap", *inputs, *NAMES, "-o", "out", cwd=tmp_path).returncode == 0
    assert files_in(tmp_path / "out") == names
    assert crate_height(tmp_path / "out" / names[2]) == 2
    again = run_here("snap", ".", *NAMES, "-o", "out", cwd=tmp_path)
    assert (again.returncode, files_in(tmp_path / "out")) == (0, names)


def test_a_glob_may_start_in_a_folder_with_brackets(tmp_path):
    level(tmp_path / "levels [v2]" / "deep" / "a.blend")
    done = run_here("snap", "levels [v2]/**/*.blend", *NAMES, "-o", "out", cwd=tmp_path)
    assert (done.returncode, files_in(tmp_path / "out")) == (0, ["deep/a.blend"])


def test_export_takes_many_levels(tmp_path):
    for name in ("a", "b"):
        level(tmp_path / "levels" / f"{name}.blend")
    flags = ["--terrain", "Ground", "--format", "npy", "-o", "out", "--report", "run.json"]
    assert run_here("export", "levels", *flags, cwd=tmp_path).returncode == 0
    assert np.load(tmp_path / "out" / "b.npy").tolist() == [[2] * 5] * 5
    assert json.loads((tmp_path / "run.json").read_text())["files"][0]["table"]


def test_reports_hold_every_file_and_prop_as_text(tmp_path):
    _, props = build_level()
    odd = '=SUM(1),"<é>"\x07'
    box(odd, (99, 0, 0), props)
    save(tmp_path / "level.blend")
    expected = api.check(props, bpy.data.objects["Ground"]).to_dict()
    (tmp_path / "empty.blend").touch()
    reports = [f"--report=run.{suffix}" for suffix in ("json", "csv", "xml")]
    done = run_here("check", "level.blend", *NAMES, *reports, cwd=tmp_path)
    assert (done.returncode, "Crate: floating, it is 7.000 above" in done.stdout) == (1, True)
    written = json.loads((tmp_path / "run.json").read_text())
    assert [item.pop("file") for item in written["items"]] == ["level.blend"] * 3
    assert {key: written[key] for key in expected} == expected

    assert run_here("check", ".", *NAMES, *reports, cwd=tmp_path).returncode == 2
    with (tmp_path / "run.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["name"], row["status"], row["before_z"]) for row in csv.DictReader(file)]
    assert rows == [
        ("", "failed", ""),
        ("Crate", "floating", "9.0"),
        ("Barrel", "buried", "-9.0"),
        ("'" + odd, "missed", "0.0"),
    ]
    suites = ElementTree.parse(tmp_path / "run.xml").getroot()
    assert [(each.get("failures"), each.get("errors")) for each in suites] == [
        ("0", "1"),
        ("3", "0"),
    ]
    assert suites.find(".//failure").get("type") == "floating"


def test_the_panel_names_the_terrain_and_a_dry_run_saves_nothing(tmp_path, addon):
    ground, _ = build_level()
    bpy.context.scene.terrain_snap.terrain_object = ground
    save(tmp_path / "level.blend")
    done = run("snap", "level.blend", "--objects", "*", "--dry-run", cwd=tmp_path)
    assert (done.returncode, "2 moved; furthest" in done.stdout and "; dry run" in done.stdout) == (
        0,
        True,
    )
    assert files_in(tmp_path) == ["level.blend"]
    assert run("snap", "level.blend", "--objects", "*", "--in-place", cwd=tmp_path).returncode == 0
    assert crate_height(tmp_path / "level.blend") == 2
    assert bpy.context.scene.terrain_snap.terrain_object.name == "Ground"


def test_scene_and_frame_are_used_and_not_saved(tmp_path):
    ground, props = build_level()
    other, first = bpy.data.scenes.new("Night"), bpy.context.scene
    other.collection.objects.link(ground)
    other.collection.children.link(props)
    first.collection.children.unlink(props)
    for frame in (1, 11):
        ground.location.z = frame - 1
        ground.keyframe_insert("location", frame=frame)
    path = save(tmp_path / "level.blend")
    assert "--scene" in run_here("snap", path, *NAMES, "--in-place").stderr
    assert (
        run_here("snap", path, *NAMES, "--in-place", "--scene=Night", "--frame=11").returncode == 0
    )
    assert crate_height(path) == 12
    assert (bpy.context.scene.name, bpy.data.scenes["Night"].frame_current) == ("Scene", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--terrain Gruond --objects Props", 'did you mean "Ground"'),
        ("--terrain Ground --objects Props --objects Tree*", 'matches "Tree*"'),
        ("--terrain Ground --objects Nothing", "is empty"),
        ("--terrain Ground --objects Ground", "nothing but the terrain"),
        ("--terrain Ground --objects Props --scene scene", 'did you mean "Scene"'),
        ("--objects Props", "name one with --terrain"),
    ],
)
def test_a_name_that_selects_nothing_is_an_error(tmp_path, flags, message):
    build_level()
    new_collection("Nothing")
    done = run_here("check", save(tmp_path / "level.blend"), *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("snap a.blend", "--in-place"),
        ("snap a.blend -o a.blend", "is an input"),
        ("snap a.blend b.blend -o c.blend", "give -o a folder"),
        ("snap a.blend b.blend -o .", "is an input"),
        ("snap a.blend --dry-run --align 2", "from 0 to 1"),
        ("snap a.blend --dry-run --offset nan", "finite"),
        ("check a.blend --jobs 0", "from 1 to"),
        ("check none/*.blend", "no .blend file"),
        ("check a.blend --report run.txt", ".json, .csv or .xml"),
        ("check a.blend --report a.blend/run.json", "Cannot write"),
        ("export a.blend -o a.r16 --report a.r16.json", "would replace"),
    ],
)
def test_bad_usage_is_one_line_before_any_work(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("a.blend", "b.blend"):
        (tmp_path / name).touch()
    assert main([*arguments.split(), *NAMES]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n"), message in printed.err) == ("", 1, True)


def test_help_has_examples_and_every_option_and_needs_no_blender():
    done = run("snap", "--help", command=[sys.executable, "-X", "importtime", *COMMAND[1:]])
    assert "examples:" in done.stdout
    assert all(f"--{each.name.replace('_', '-')}" in done.stdout for each in SNAP_OPTIONS)
    assert " bpy" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_verbose_gets_blender(tmp_path):
    path = level(tmp_path / "level.blend", script="print('chatter')")
    screen, terminal = os.openpty()
    run("check", path, *NAMES, "--run-scripts", capture_output=False, stderr=terminal)
    shown = os.read(screen, 9999)
    assert (b"] 0/1 level.blend" in shown, b"chatter" in shown) == (True, False)
    done = run("check", path, *NAMES, "--run-scripts", "--verbose")
    assert ("chatter" in done.stderr, "chatter" in done.stdout) == (True, False)


def test_the_demo_leaves_a_seated_level_a_picture_and_a_table(tmp_path):
    from PIL import Image

    assert run("demo", "--draft", cwd=tmp_path).returncode == 0
    folder = tmp_path / "terrain-snap-demo"
    assert run_here("check", folder / "demo.blend", "--contact", "auto").returncode == 0
    pixels = np.array(Image.open(folder / "before-after.png").convert("RGB"), float)
    before, after = pixels[:, :200], pixels[:, -200:]
    assert min(before.std(), after.std()) > 30
    assert 0.05 < (abs(before - after).max(2) > 30).mean() < 0.5
    assert Image.open(folder / "heights.png").size == (127, 127)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "demo.blend"))
    rules = {key for each in bpy.data.collections for key in api.get_rule(each)}
    assert rules == {"shaping", "margin", "bank", "reach"}
    roads = [bpy.data.objects[name] for name in ("Road", "Path")]
    assert api.check(roads, bpy.data.objects["Ground"]).counts == {"ok": 2}
