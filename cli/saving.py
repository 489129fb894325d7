"""Putting a worker's saved level in place. The parent does it, so a killed worker harms nothing."""

import os
import shutil
from pathlib import Path

from ..core import TerrainSnapError
from ..core.atomic import (
    cannot_write,
    finish_draft,
    publish,
    refuse_if_held,
    replace_even_if_read_only,
    written_atomically,
)
from .exchange import exchange
from .workers.jobs import Job, Outcome

# Not .blend1: that is the artist's own previous version.
BACKUP_SUFFIX = ".bak"
_CHANGED = "Someone changed the file during the run, and theirs is kept; run it again."

Version = tuple[int, int] | None  # when it was written, and its length


def version_of(file: str | Path) -> Version:
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def put_in_place(job: Job, outcome: Outcome, opened: Version) -> None:
    if not (outcome.draft and job.output):
        return
    source = Path(job.file)
    draft = Path(outcome.draft)
    target = Path(job.output).resolve()
    try:
        if job.in_place:
            _replace_level(draft, target, opened)
        elif draft.parent.resolve() == target.parent:
            publish(draft, target, source)
        else:  # the output is a symlink, maybe to another disk
            with written_atomically(target, source) as copy:
                shutil.copyfile(draft, copy)
    except OSError as error:
        raise cannot_write(target, error) from None
    outcome.output = job.output


def _replace_level(draft: Path, level: Path, opened: Version) -> None:
    """A check before a rename can be overtaken, so what was replaced is checked afterwards."""
    backup = level.with_name(level.name + BACKUP_SUFFIX)
    _refuse_to_replace(level, backup, opened)
    finish_draft(draft, level)
    ours = version_of(draft)
    # It will hold someone's only copy, so it needs a name that is never swept up.
    spare = level.with_name(f"{level.name}.{os.urandom(3).hex()}{BACKUP_SUFFIX}")
    draft.rename(spare)
    try:
        exchange(spare, level)
        if version_of(spare) == opened:
            _keep_as_backup(spare, level, backup)
            return
        exchange(spare, level)
    except (FileExistsError, FileNotFoundError):
        pass  # their save is under way
    finally:
        if version_of(spare) == ours:
            spare.unlink()
    beside = f' Another version is beside it as "{spare.name}".' if spare.exists() else ""
    raise TerrainSnapError(_CHANGED + beside)


def _refuse_to_replace(level: Path, backup: Path, opened: Version) -> None:
    if version_of(level) != opened:
        raise TerrainSnapError(_CHANGED)
    # The mode is what version control sets, and root would pass the other test alone.
    if not (level.stat().st_mode & 0o222 and os.access(level, os.W_OK)):
        raise TerrainSnapError("It is read-only; check it out, or use -o.")
    refuse_if_held(level)
    refuse_if_held(backup)


def _keep_as_backup(spare: Path, level: Path, backup: Path) -> None:
    """The old file itself, and no copy: a program that still writes to it loses nothing."""
    try:
        replace_even_if_read_only(spare, backup)
    except OSError as error:
        exchange(spare, level)
        raise cannot_write(backup, error) from None
