"""A save that someone makes at any moment of an in-place run survives."""

import itertools
import os
import sys
from pathlib import Path

import pytest

from terrain_snap.cli import saving
from terrain_snap.cli.saving import put_in_place, version_of
from terrain_snap.cli.workers.jobs import Job, Outcome
from terrain_snap.core import TerrainSnapError


@pytest.fixture(params=["a disk that swaps files", "a network disk"])
def level(request, tmp_path, monkeypatch):
    if request.param == "a network disk":
        monkeypatch.setattr(saving, "_exchanged_at_once", lambda first, second: False)
    (tmp_path / "level.blend").write_text("old")
    return tmp_path / "level.blend"


def finish_run(level, content, opened):
    """Whether it says that it saved."""
    draft = level.with_name(f".{content}.blend")
    draft.write_text(content)
    try:
        job = Job("snap", str(level), str(level), in_place=True)
        put_in_place(job, Outcome("ok", "", draft=str(draft)), opened)
    except TerrainSnapError as error:
        assert "changed the file" in str(error)
        draft.unlink(missing_ok=True)
        return False
    return True


def interrupted_runs(level, act, every=0):
    """A run for each line of the saving code, with `act` done just before that line."""
    for moment in itertools.count():
        for path in level.parent.iterdir():
            path.unlink()
        level.write_text("old")
        opened, lines, acts = version_of(level), itertools.count(), []

        def trace(frame, event, argument, moment=moment, opened=opened, lines=lines, acts=acts):
            if Path(frame.f_code.co_filename).stem != "saving":
                return None
            if event == "line" and next(lines) in (moment, moment + every):
                acts.append(act(opened, len(acts)))
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            saved = finish_run(level, "ours", opened)
        finally:
            sys.settrace(before)
        if not acts:
            assert moment > 20
            return
        yield saved, acts, {path.name: path.read_text() for path in level.parent.iterdir()}


def saver(level):
    def save(opened, number):
        content = "theirs" + "!" * number
        level.with_name("new").write_text(content)
        level.with_name("new").replace(level)
        return content

    return save


def test_a_save_at_any_moment_ends_up_as_the_level(level):
    outcomes = set()
    for saved, _, files in interrupted_runs(level, saver(level)):
        assert files["level.blend"] == "theirs"
        assert "ours" not in files.values()
        outcomes.add(saved)
    assert outcomes == {True, False}


@pytest.mark.parametrize("lines_apart", [5, 12, 20, 30])
def test_the_later_of_two_saves_is_never_lost(level, lines_apart):
    for _, saves, files in interrupted_runs(level, saver(level), lines_apart):
        assert saves[-1] in files.values()


def test_of_two_runs_one_saves_and_the_other_says_that_it_did_not(level):
    def other_run(opened, number):
        return finish_run(level, "the other's", opened)

    for saved, (other_saved,), files in interrupted_runs(level, other_run):
        assert saved != other_saved
        assert files == {
            "level.blend": "ours" if saved else "the other's",
            "level.blend.bak": "old",
        }


@pytest.mark.skipif(os.name != "posix", reason="Windows refuses a file that is open")
def test_a_program_that_writes_into_the_old_file_loses_nothing(level):
    with level.open("r+") as theirs:
        assert finish_run(level, "ours", version_of(level))
        theirs.write("theirs")
    assert level.with_name("level.blend.bak").read_text() == "theirs"


def test_no_backup_means_no_change(level):
    level.with_name("level.blend.bak").mkdir()
    level.with_name("draft").write_text("ours")
    outcome = Outcome("ok", "", draft=str(level.with_name("draft")))
    with pytest.raises(TerrainSnapError, match=r"Cannot write.*level.blend.bak"):
        put_in_place(Job("snap", str(level), str(level), True), outcome, version_of(level))
    assert (level.read_text(), len(list(level.parent.iterdir()))) == ("old", 2)
