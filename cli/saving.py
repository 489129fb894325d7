"""Putting a worker's saved level in place. The parent does it, so a killed worker harms nothing."""

import ctypes
import errno
import os
import shutil
import sys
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
from .workers.jobs import Job, Outcome

# Not .blend1: that is the artist's own previous version.
BACKUP_SUFFIX = ".bak"
_CHANGED = "Someone changed the file during the run, and theirs is kept; run it again."

Version = tuple[int, int] | None  # when it was written, and its length

_HERE = -100  # AT_FDCWD
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP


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
        _exchange(spare, level)
        if version_of(spare) == opened:
            _keep_as_backup(spare, level, backup)
            return
        _exchange(spare, level)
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
        _exchange(spare, level)
        raise cannot_write(backup, error) from None


def _exchange(spare: Path, target: Path) -> None:
    """Two files trade names, so that whatever is replaced is still there to be looked at.

    It is one step where the system and the disk allow it. No version is lost, even on an error.
    """
    if _exchanged_at_once(spare, target):
        return
    aside = spare.with_suffix(f".old{spare.suffix}")
    target.rename(aside)
    try:
        _rename_unless_taken(spare, target)
    except FileExistsError:  # someone saved in that instant, so the version before stays aside
        raise
    except OSError:
        _rename_unless_taken(aside, target)
        raise
    aside.rename(spare)


def _exchanged_at_once(first: Path, second: Path) -> bool:
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_HERE, bytes(first), _HERE, bytes(second), _EXCHANGE) == 0)
    if hasattr(system, "renamex_np"):
        return bool(system.renamex_np(bytes(first), bytes(second), _EXCHANGE) == 0)
    return False


def _rename_unless_taken(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)  # which never replaces a file
    except OSError:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        source.rename(target)  # on a disk with no links
    else:
        source.unlink()
