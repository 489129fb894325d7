"""Whom the sidebar's Auto switch binds, and Accept. tests/gui has what needs a window."""

from pathlib import Path

import bpy
import pytest
from gui.interface import channels, gap, picked_terrain, select

from support.command import run_here
from support.scenes import box, grid_object
from terrain_snap import api
from terrain_snap.core.report import headline

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.terrain_snap
RELEASED = Path(__file__).parents[1] / "package" / "released"


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene.terrain_snap


def test_auto_is_on_in_a_new_scene_and_stays_on_when_the_panel_is_stored(tmp_path):
    assert bpy.context.scene.terrain_snap.auto
    picked_terrain()
    assert reopen(tmp_path / "new.blend").auto


def test_auto_is_off_where_an_earlier_release_stored_the_panel(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "level.blend"))
    assert not bpy.context.scene.terrain_snap.auto
    bpy.context.scene.terrain_snap.offset = 1
    assert not reopen(tmp_path / "level.blend").auto
    bpy.context.scene.terrain_snap.auto = True
    assert reopen(tmp_path / "level.blend").auto


def test_a_script_gets_auto_only_by_asking():
    picked_terrain(height=lambda x, y: 0)
    select(box("Sunk", (0, 0, -0.3)), box("High", (5, 0, 3)))
    ops.snap(auto=True)
    assert [gap("Sunk"), gap("High")] == pytest.approx([-0.3, 0], abs=2e-3)
    assert bpy.context.scene.terrain_snap.auto
    ops.check()
    (finding,) = bpy.context.window_manager.terrain_snap.findings.entries
    assert (finding.name, finding.status) == ("Sunk", "buried")
    ops.snap()
    assert gap("Sunk") == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("names", [[], ["--terrain", "Terrain"]])
def test_what_was_accepted_passes_the_command_lines_check(tmp_path, names):
    grid_object()
    box("Coin", (0, 0, 6)), box("Gem", (8, 3, 7))
    start, path = channels("Coin", "Gem"), tmp_path / "level.blend"
    reopen(path)
    assert run_here("check", path, "--contact", "auto", *names).returncode == 1

    bpy.ops.wm.open_mainfile(filepath=str(path))
    ops.check(scope="ALL", auto=True)
    ops.accept_findings()
    assert api.snap(list(bpy.data.objects), contact="auto").counts == {"unchanged": 3}
    assert channels("Coin", "Gem") == start
    reopen(path)
    assert run_here("check", path, "--contact", "auto", *names).returncode == 0


def test_the_status_line_counts_every_prop_that_stays_also_a_graded_one():
    terrain = picked_terrain(height=lambda x, y: 0)
    hut = box("Hut", (9, 9, 0.5), low=(-2, -2, 0), high=(2, 2, 3))
    api.grade(hut, terrain)
    report = api.snap(
        [hut, box("Sunk", (0, 0, -0.3)), box("High", (-5, 0, 3))], terrain, contact="auto"
    )
    assert headline(report, 1) == "1 placed; 2 stay: 1 is sunk, 1 was in place; furthest: High, 3 m"
