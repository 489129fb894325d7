"""A studio's only copy of a level survives whatever goes wrong."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import bpy
import pytest

from support.command import (
    COMMAND,
    NAMES,
    build_level,
    crate_height,
    files_in,
    level,
    processes_started_in,
    run,
    run_here,
    save,
)
from support.scenes import displace

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses owners, limits or /proc")

# Under a limit on file size, Python would leave bytecode that is cut short for later tests.
NO_BYTECODE = "import sys; sys.dont_write_bytecode = True"
WRITES_FAIL = f"""{NO_BYTECODE}
import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
"""
WRITES_KILL = f"""{NO_BYTECODE}
import resource, signal
for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
    resource.setrlimit(limit, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
"""
HANGS = "import time; open('../started', 'w').close(); time.sleep(600)"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def textured(ground, folder):
    image = bpy.data.images.new("Bumps", 4, 4)
    image.save(filepath=str(folder / "bumps.png"))
    texture = displace(ground, 0).texture = bpy.data.textures.new("Picture", "IMAGE")
    texture.image = bpy.data.images.load(str(folder / "bumps.png"))
    texture.image.filepath = "//bumps.png"


def contents(path):
    """Every plain property of every data block, with paths made absolute."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    found = {}
    for block in bpy.data.user_map():
        found[repr(block), "custom"] = sorted(block.keys())
        for each in block.bl_rna.properties:
            value = getattr(block, each.identifier)
            if each.subtype == "FILE_PATH" or each.identifier.startswith("filepath"):
                value = os.path.normpath(bpy.path.abspath(value)) if value else value
            elif each.type in ("POINTER", "COLLECTION") or each.identifier == "session_uid":
                continue
            elif getattr(each, "is_array", False):
                value = str([row[:] if hasattr(row, "__len__") else row for row in value])
            found[repr(block), each.identifier] = value
    return found


@pytest.mark.parametrize("compress", [False, True])
@linux_only
def test_all_but_the_transforms_survives_in_place_and_elsewhere(tmp_path, compress):
    (work := tmp_path / "work").mkdir()
    ground, _ = build_level()
    textured(ground, work)
    ground.hide_viewport = True
    real = tmp_path / "store" / "real.blend"
    real.parent.mkdir()
    save(work / "level.blend", compress=compress).rename(real)
    (work / "level.blend").symlink_to(real)
    real.chmod(0o640)
    owner = (1234, 1235) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(real, *owner)
    original, before = real.read_bytes(), contents(work / "level.blend")
    for output, flags in (
        (tmp_path / "far" / "away" / "out.blend", ["-o", "../far/away/out.blend"]),
        (work / "level.blend", ["--in-place"]),
    ):
        assert run_here("snap", "level.blend", *NAMES, *flags, cwd=work).returncode == 0
        after = contents(output)
        assert after.keys() == before.keys()
        changed = {name for block, name in before if before[block, name] != after[block, name]}
        assert changed == {"location", "matrix_world", "matrix_basis", "matrix_local"}
        assert bpy.data.images["bumps.png"].filepath.startswith("//")
        assert output.stat().st_mode & 0o777 == 0o640
        assert output.read_bytes().startswith(b"BLENDER") != compress
    assert (work / "level.blend").is_symlink()
    assert (real.stat().st_uid, real.stat().st_gid) == owner
    written = real.stat().st_mtime_ns
    assert "not rewritten" in run_here("snap", "level.blend", *NAMES, "--in-place", cwd=work).stdout
    assert real.stat().st_mtime_ns == written
    assert (real.parent / "real.blend.bak").read_bytes() == original


def test_seating_parts_adds_the_modifier_and_its_data_and_nothing_else(tmp_path):
    before = contents(path := level(tmp_path / "level.blend"))
    original = path.read_bytes()
    assert run_here("snap", path, *NAMES, "--grouping", "islands", "--in-place").returncode == 0
    after = contents(path)
    changed = {name for block, name in before if before[block, name] != after[block, name]}
    assert changed <= {"bound_box", "dimensions"}
    added = {block for block, _ in after.keys() - before.keys()}
    assert added and all("Terrain Snap" in block for block in added), added
    assert [each.name for each in bpy.data.objects["Crate"].modifiers] == ["Terrain Snap"]
    assert sorted(bpy.context.scene.objects.keys()) == ["Barrel", "Crate", "Ground"]
    assert (tmp_path / "level.blend.bak").read_bytes() == original
    assert run_here("restore", path, "--objects", "Props", "--in-place").returncode == 0
    assert contents(path) == before


@linux_only
def test_bad_files_cost_only_themselves(tmp_path):
    (work := tmp_path / "work").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    whole = level(work / "good.blend").read_bytes()
    shutil.copy(work / "good.blend", work / "z-good.blend")
    level(work / "full.blend", script=WRITES_FAIL)
    level(work / "killed.blend", script=WRITES_KILL)
    (work / "cut.blend").write_bytes(whole[: len(whole) // 2])
    (work / "empty.blend").touch()
    (work / "text.blend").write_text("Not a level at all.")
    causes = {
        "cut": "damaged",
        "empty": "empty",
        "full": "Cannot write",
        "killed": "crashed or was killed",
        "text": "not a .blend",
        "absent": "check the path",
    }
    before = {path: path.read_bytes() for path in work.iterdir() if path.stem in causes}
    flags = [*NAMES, "--in-place", "--run-scripts", "--jobs", "2"]
    done = run("snap", ".", "absent.blend", *flags, cwd=work, env=os.environ | {"TMPDIR": scratch})
    said = dict(line.split(".blend: ", 1) for line in done.stderr.splitlines())
    assert (done.returncode, said.keys()) == (2, causes.keys())
    assert all(causes[name] in said[name] for name in causes), said
    assert all(path.read_bytes() == before[path] for path in before)
    good = ["good.blend", "z-good.blend"]
    assert [crate_height(work / name) for name in (*good, "killed.blend")] == [2, 2, 9]
    expected = [*(path.name for path in before), *good, *(name + ".bak" for name in good)]
    assert files_in(work) == sorted(expected)
    assert (list(scratch.iterdir()), processes_started_in(work)) == ([], [])


def test_scripts_run_only_when_asked_and_a_hang_times_out(tmp_path):
    path = level(tmp_path / "work" / "level.blend", script=HANGS)
    assert run("snap", path, *NAMES, "--dry-run", cwd=path.parent).returncode == 0
    assert not (tmp_path / "started").exists()
    done = run("check", path, *NAMES, "--run-scripts", "--timeout", "3", cwd=path.parent)
    assert (done.returncode, "timed out" in done.stderr) == (2, True)
    assert processes_started_in(path.parent) == []


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
@linux_only
def test_an_interrupt_stops_the_workers_and_writes_the_report(tmp_path, how):
    work = tmp_path / "work"
    for name in "abc":
        level(work / f"{name}.blend", script=HANGS if name == "b" else None)
    flags = ["--in-place", "--run-scripts", "--jobs", "1", "--report", "../run.json"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*COMMAND, "snap", ".", *NAMES, *flags], cwd=work, env=environment
    ) as cli:
        wait_until((tmp_path / "started").exists)
        assert len(processes_started_in(work)) == 2
        cli.send_signal(signal.Signals[how])
    wait_until(lambda: not processes_started_in(work))
    assert files_in(work) == ["a.blend", "a.blend.bak", "b.blend", "c.blend"]
    if how != "SIGKILL":
        assert list(tmp_path.glob("terrain-snap-*")) == []
        files = json.loads((tmp_path / "run.json").read_text())["files"]
        assert (cli.returncode, [each["status"] for each in files]) == (2, ["ok", *["stopped"] * 2])


def test_a_file_that_someone_saves_during_the_run_is_kept(tmp_path):
    path = level(tmp_path / "level.blend", script="open('level.blend', 'ab').write(b'theirs')")
    done = run("snap", path, *NAMES, "--in-place", "--run-scripts", cwd=tmp_path)
    assert (done.returncode, "changed the file" in done.stderr) == (2, True)
    assert path.read_bytes().endswith(b"theirs")


@linux_only
def test_a_log_on_a_full_disk_stops_nothing(tmp_path):
    paths = [level(tmp_path / f"{name}.blend") for name in "ab"]
    with Path("/dev/full").open("w") as full:
        streams = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        done = run("snap", ".", *NAMES, "--in-place", "--report", "r.json", cwd=tmp_path, **streams)
    assert (done.returncode, done.stderr.count("No space left")) == (2, 1)
    assert json.loads((tmp_path / "r.json").read_text())["counts"] == {"moved": 4}
    assert list(map(crate_height, paths)) == [2, 2]


@linux_only
def test_what_cannot_be_written_is_named_and_costs_nothing_else(tmp_path):
    no_room = f"{NO_BYTECODE}; import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))"
    level(tmp_path / "a.blend", script=no_room)
    level(tmp_path / "b.blend", script="import os; os.mkdir('first.json')")
    flags = ["--run-scripts", "--report", "first.json", "--report", "second.json"]
    done = run("check", ".", *NAMES, *flags, cwd=tmp_path)
    assert (done.returncode, "Unexpected" in done.stderr) == (2, False)
    assert "a.blend: The temporary folder cannot be written" in done.stderr
    assert 'Cannot write "first.json"' in done.stderr
    files = json.loads((tmp_path / "second.json").read_text())["files"]
    assert [each["status"] for each in files] == ["failed", "problems"]


def newer(path):
    content = level(path).read_bytes()
    path.write_bytes(re.sub(rb"(v0?\d)\d\d", rb"\g<1>99", content[:17], count=1) + content[17:])


def image_missing(path):
    textured(build_level()[0], path.parent)
    save(path)
    (path.parent / "bumps.png").unlink()


def library_missing(path):
    library = str(path.parent / "tools.blend")
    bpy.data.libraries.write(library, {bpy.data.textures.new("Linked", "CLOUDS")})
    ground, _ = build_level()
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.textures = ["Linked"]
    displace(ground, 0).texture = wanted.textures[0]
    save(path)
    (path.parent / "tools.blend").unlink()


def driver_blocked(path):
    build_level()[0].driver_add("location", 2).driver.expression = "len('')"
    save(path)


@pytest.mark.parametrize(
    ("make", "named", "flag"),
    [
        (newer, ".99", "--allow-newer"),
        (image_missing, "bumps.png", "--allow-missing"),
        (library_missing, "tools.blend", "--allow-missing"),
        (driver_blocked, '"Ground"', "--allow-blocked-drivers"),
        (driver_blocked, '"Ground"', "--run-scripts"),
    ],
)
def test_doubtful_files_are_refused_until_a_flag_says_to_go_on(tmp_path, make, named, flag):
    make(path := tmp_path / "level.blend")
    before = path.read_bytes()
    done = run_here("snap", path, *NAMES, "--in-place")
    assert (done.returncode, named in done.stderr, flag in done.stderr) == (2, True, True)
    assert path.read_bytes() == before
    assert run_here("snap", path, *NAMES, "--in-place", flag).returncode == 0
    assert crate_height(path) == 2


def test_what_does_not_shape_the_terrain_is_no_reason_to_refuse(tmp_path):
    ground, props = build_level()
    textured(props.objects[0], tmp_path)
    ground.driver_add("location", 2).driver.expression = "frame * 0"
    ground.data.materials.append(bpy.data.materials.new("Grass"))
    ground.data.materials[0]["picture"] = bpy.data.images["bumps.png"]
    save(tmp_path / "level.blend")
    (tmp_path / "bumps.png").unlink()
    assert run_here("snap", tmp_path, *NAMES, "--dry-run").returncode == 0


MEASURED = """
import resource, sys
from terrain_snap.cli import main
main(sys.argv[1:])
own = [line for line in open('/proc/self/status') if line.startswith('VmHWM')][0].split()[1]
print(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.skipif(
    not os.environ.get("TERRAIN_SNAP_LONG_TESTS"), reason="set TERRAIN_SNAP_LONG_TESTS to run it"
)
@linux_only
def test_memory_stays_flat_over_two_hundred_levels(tmp_path):
    _, props = build_level()
    for _ in range(300):
        props.objects.link(bpy.data.objects["Crate"].copy())
    path = save(tmp_path / "level.blend", compress=True)
    peaks = []
    for count in (4, 200):
        (folder := tmp_path / str(count)).mkdir()
        for number in range(count):
            shutil.copy(path, folder / f"{number}.blend")
        flags = [*NAMES, "--in-place", "--report", folder / "run.json"]
        done = run("snap", folder, *flags, command=[sys.executable, "-P", "-c", MEASURED])
        assert json.loads((folder / "run.json").read_text())["counts"] == {"moved": 302 * count}
        peaks.append([int(kilobytes) for kilobytes in done.stdout.split()[-2:]])
    (few_parent, few_worker), (parent, worker) = peaks
    assert parent < few_parent + 5000
    assert worker < few_worker * 1.1
