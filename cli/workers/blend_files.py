"""Opening and saving .blend files in a batch run, and refusing those that would mislead it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import bpy

from ...core import TerrainSnapError
from ...core.atomic import cannot_write
from ...scene.read.evaluation import update
from ..console import say_problem

Version = tuple[int, int, int]

_PLAIN = b"BLENDER"
_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_LFS_POINTER = b"version https://git-lfs"


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER))


def _as_written(path: Path) -> str:
    """Absolute, with symlinks kept: a file's relative paths start where the user opens it."""
    plain = os.path.abspath(path)  # noqa: PTH100
    return plain if Path(plain).resolve() == path.resolve() else str(path.resolve())


def open_level(path: Path, run_scripts: bool, allow_newer: bool) -> None:
    try:
        start = _start_of(path)
    except OSError as error:
        raise TerrainSnapError(f"It cannot be opened ({error.strerror}); check the path.") from None
    if not start:
        raise TerrainSnapError("The file is empty; restore it from a backup.")
    if start == _LFS_POINTER:
        raise TerrainSnapError('It is a Git LFS pointer, not the level; run "git lfs pull".')
    if not start.startswith((_PLAIN, _GZIP, _ZSTD)):
        raise TerrainSnapError("It is not a .blend file; leave it out, or restore it.")
    try:
        bpy.ops.wm.open_mainfile(filepath=_as_written(path), load_ui=True, use_scripts=run_scripts)
    except RuntimeError as error:
        say_problem(str(error))  # which --verbose shows
        raise TerrainSnapError(
            "It is damaged, or from a much newer Blender; restore it from a backup, or use that "
            "Blender. --verbose shows Blender's own reason."
        ) from None
    saved = cast(Version, bpy.data.version)
    if tuple(saved) > tuple(bpy.app.version_file) and not allow_newer:
        raise TerrainSnapError(
            f"It is from a newer Blender ({saved[0]}.{saved[1]}; this is "
            f"{bpy.app.version_string}), so data could be lost; use that one, or --allow-newer."
        )


@contextmanager
def looking_at(scene: bpy.types.Scene, frame: int | None) -> Iterator[None]:
    """The file's own active scene and frame are as they were afterwards."""
    context = bpy.context
    layer = context.view_layer if scene == context.scene else scene.view_layers[0]
    saved = scene.frame_current, scene.frame_subframe
    with context.temp_override(scene=scene, view_layer=layer):
        update()  # makes this scene's evaluation the one that objects' matrices follow
        if frame is not None:
            scene.frame_set(frame)
        yield
        if frame is not None:
            scene.frame_set(saved[0], subframe=saved[1])


def save_copy(draft: Path, meant_for: Path, remap: bool) -> None:
    """Save the open file, compressed as it was. `remap` adapts relative paths to the place."""
    opened = bpy.data.filepath
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(
            filepath=_as_written(draft),
            copy=True,
            compress=not opened or not _start_of(Path(opened)).startswith(_PLAIN),
            relative_remap=remap,
        )
        # Reading the table of contents proves that the file is whole.
        with bpy.data.libraries.load(_as_written(draft)):  # type: ignore[attr-defined, func-returns-value]
            pass
    except (RuntimeError, OSError) as error:
        # After a short write Blender quotes an older, unrelated error, so its words are left out.
        cause = getattr(error, "strerror", None) or "the disk may be full, or the folder read-only"
        raise cannot_write(meant_for, OSError(cause)) from None


def shaping_blocks(sources: Sequence[bpy.types.ID]) -> list[bpy.types.ID]:
    """The sources and all that they use: if any is absent, Blender silently gives a wrong shape.

    A lost colour texture moves no ground.
    """
    uses = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        if not isinstance(block, bpy.types.Material | bpy.types.Scene):
            for user in users:
                uses[user].append(block)
    found = dict.fromkeys(sources)
    pending = list(sources)
    while pending:
        new = [block for block in uses[pending.pop()] if block not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return list(found)


def refuse_missing_files(blocks: Sequence[bpy.types.ID]) -> None:
    for block in blocks:
        if block.is_missing:
            lost = f'"{block.name}" from the library "{block.library.filepath}"'
        elif isinstance(block, bpy.types.Image) and block.filepath and not block.size[0]:
            lost = f'the image "{block.filepath}"'
        else:
            continue
        raise TerrainSnapError(
            f"The terrain needs {lost}, which is missing; restore it, or use --allow-missing."
        )


def refuse_blocked_drivers(blocks: Sequence[bpy.types.ID]) -> None:
    """For a file that was opened with scripts off. Simple expressions run without Python."""
    for block in blocks:
        animation = getattr(block, "animation_data", None)
        for curve in animation.drivers if animation else ():
            driver = curve.driver
            if driver.type == "SCRIPTED" and not (curve.mute or driver.is_simple_expression):
                raise TerrainSnapError(
                    f'The terrain needs a Python driver on "{block.name}", which was blocked; '
                    "use --run-scripts if you trust the file, or --allow-blocked-drivers."
                )
