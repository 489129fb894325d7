"""Files that appear whole or not at all."""

import os
import platform
import re
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import TerrainSnapError

# Whoever starts a worker process names its drafts, to sweep them up if it is killed.
OWNER_VARIABLE = "TERRAIN_SNAP_DRAFT_OWNER"
_ABANDONED_SECONDS = 24 * 3600  # since a draft was last written to


def own_name() -> str:
    """In the names of this process's drafts: its machine, and its id there."""
    return f"{_machine()}.{os.getpid()}"


def _machine() -> str:
    """Containers may share a host name and a disk, and number their processes apart."""
    processes = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"{zlib.crc32(f'{platform.node()} {processes}'.encode(errors='replace')):08x}"


def draft_path(target: Path, token: str) -> Path:
    """A hidden name in the target's folder, where a rename is atomic, with the same suffix."""
    owner = os.environ.get(OWNER_VARIABLE) or own_name()
    return target.with_name(f".terrain-snap-{owner}-{token}{target.suffix}")


def sweep_drafts(target: Path, owner: str) -> None:
    for folder in {target.parent, target.resolve().parent}:
        sweep_abandoned_drafts(folder)
        with suppress(OSError):
            for draft in folder.glob(f".terrain-snap-{owner}-*"):
                draft.unlink()


def sweep_abandoned_drafts(folder: Path) -> None:
    """Those of runs that were killed outright, and so could not clear up."""
    with suppress(OSError):
        for draft in folder.glob(".terrain-snap-*-*"):
            with suppress(OSError):
                is_old = time.time() - draft.lstat().st_mtime > _ABANDONED_SECONDS
                if is_old or _has_ended(draft.name.split("-")[2]):
                    draft.unlink()


def _has_ended(owner: str) -> bool:
    """False where that cannot be known: on another machine, and on Windows."""
    match = re.match(rf"{_machine()}\.(\d{{1,9}})", owner)
    if not match or sys.platform == "win32":
        return False
    try:
        os.kill(int(match[1]), 0)  # which sends nothing
    except ProcessLookupError:
        return True
    return False


def publish(draft: Path, target: Path, mode_of: Path | None = None) -> None:
    """Put a finished draft in the target's place, with the target's mode if it exists."""
    finish_draft(draft, target, mode_of)
    refuse_if_held(target)
    model = target if target.exists() else mode_of
    mode = model.stat().st_mode if model else None
    replace_even_if_read_only(draft, target)
    if sys.platform == "win32" and mode:  # last, as a read-only draft could not be removed there
        with suppress(OSError):
            target.chmod(mode)


def finish_draft(draft: Path, target: Path, mode_of: Path | None = None) -> None:
    """It is on the disk afterwards, and but for Windows it has the target's owner and mode."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    model = target if target.exists() else mode_of
    if sys.platform == "win32" or model is None:
        return
    if model == target:
        # A shared level keeps its group, and also its owner where we may give a file away.
        for owner in (-1, target.stat().st_uid):
            with suppress(OSError):
                os.chown(draft, owner, target.stat().st_gid)
    shutil.copymode(model, draft)


def replace_even_if_read_only(new: Path, target: Path) -> None:
    """Windows will not replace a read-only file."""
    if sys.platform != "win32" or not target.is_file():
        new.replace(target)
        return
    mode = target.stat().st_mode
    target.chmod(stat.S_IWRITE)
    try:
        new.replace(target)
    except OSError:
        target.chmod(mode)
        raise


def refuse_if_held(path: Path) -> None:
    """Windows will not replace a file that is open. Renaming it to itself finds that out."""
    if sys.platform == "win32" and path.is_file():
        try:
            path.rename(path)
        except OSError as error:
            raise TerrainSnapError(
                f'Cannot replace "{path}" ({error.strerror}); '
                "close the program that has it open, or choose another place."
            ) from None


def cannot_write(path: Path, error: OSError) -> TerrainSnapError:
    return TerrainSnapError(
        f'Cannot write "{path}" ({error.strerror or error}); '
        "free some space or choose a place that you can write to."
    )


@contextmanager
def written_atomically(
    path: Path, mode_of: Path | None = None, sweeps: bool = True
) -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` if the block ends well. Follows symlinks.

    Of many files in one folder, only one need be the one that `sweeps` it for abandoned drafts.
    """
    target = path.resolve()
    if sweeps:
        sweep_abandoned_drafts(target.parent)
    draft = draft_path(target, os.urandom(6).hex())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            publish(draft, target, mode_of)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None
