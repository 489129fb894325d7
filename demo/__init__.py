"""A small level that is built from nothing, snapped, drawn and exported. Nothing here is public."""

import shutil
from pathlib import Path

import bpy

from .. import api
from ..core.atomic import written_atomically
from ..scene.settings import panel as settings
from .level import build_level
from .picture import render, save_side_by_side


def run_demo(path: Path, scratch: Path, is_draft: bool) -> str:
    """Replaces the open file. Saves the level as `path`, and the rest beside it."""
    picture = path.with_name("before-after.png")
    table = path.with_name("heights.png")
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    with settings.available(), written_atomically(path) as draft:
        level = build_level()
        found = api.check(level.props, level.terrain)
        before = render("Before", scratch, is_draft)
        report = api.snap(level.props, level.terrain)
        checked = api.check(level.props, level.terrain, tolerance=0.01)
        save_side_by_side([before, render("After", scratch, is_draft)], picture)
        exported = api.export_heights(level.ground, table, preset="unreal")
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch / path.name), compress=True, copy=True)
        shutil.copyfile(scratch / path.name, draft)
    return (
        f"Check before: {found.summary()}\n"
        f"Snap:         {report}\n"
        f"Check after:  {checked}\n\n"
        f"{exported}\n\n"
        f"Level:   {path}\n"
        f"Picture: {picture}"
    )
