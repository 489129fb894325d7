"""A small level that is built from nothing, snapped, drawn and exported. Nothing here is public."""

import shutil
from pathlib import Path

import bpy

from .. import api
from ..core.atomic import written_atomically
from ..core.report import headline
from ..scene.settings import panel as settings
from .level import DemoLevel, build_level, make_exercise
from .picture import render, save_side_by_side


def _new_level() -> DemoLevel:
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    return build_level()


def _save(path: Path, scratch: Path) -> None:
    with written_atomically(path) as draft:
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch / path.name), compress=True, copy=True)
        shutil.copyfile(scratch / path.name, draft)


def write_exercise(folder: Path, scratch: Path) -> None:
    """Replaces the open file. Writes what the manual's walk-through starts from."""
    with settings.available():
        level = _new_level()
        api.export_heights(level.ground, folder / "valley.png", preset="unreal")
        make_exercise(level)
        _save(folder / "start.blend", scratch)


def run_demo(path: Path, scratch: Path, is_draft: bool) -> str:
    """Replaces the open file. Saves the level as `path`, and the rest beside it."""
    picture = path.with_name("before-after.png")
    table = path.with_name("heights.png")
    write_exercise(path.parent, scratch)
    with settings.available():
        level = _new_level()
        found = api.check(level.props, level.ground, contact="auto")
        before = render("Before", scratch, is_draft)
        report = api.snap(level.props, level.ground, contact="auto")
        checked = api.check(level.props, level.ground, contact="auto")
        save_side_by_side([before, render("After", scratch, is_draft)], picture)
        exported = api.export_heights(level.ground, table, preset="unreal")
        _save(path, scratch)
    return (
        f"Check before: {found.summary()}\n"
        f"Auto:         {headline(report, 1.0)}\n"
        f"Check after:  {checked}\n\n"
        f"{exported}\n\n"
        f"Level:   {path}\n"
        f"Picture: {picture}\n"
        f"To do it by hand, open {path.with_name('start.blend')} and follow docs/walkthrough.md"
    )
