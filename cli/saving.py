"""Putting a worker's saved level in place. The parent does it, so a killed worker harms nothing."""

import os
import shutil
from pathlib import Path

from ..core import TerrainSnapError
from ..core.atomic import cannot_write, publish, refuse_if_held, written_atomically
from .jobs import Job, Outcome

# Not .blend1: that is the artist's own previous version.
BACKUP_SUFFIX = ".bak"


def version_of(file: str) -> tuple[int, int] | None:
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def put_in_place(job: Job, outcome: Outcome, opened_version: tuple[int, int] | None) -> None:
    if not (outcome.draft and job.output):
        return
    source, draft, target = Path(job.file), Path(outcome.draft), Path(job.output).resolve()
    if job.in_place:
        if version_of(job.file) != opened_version:
            raise TerrainSnapError("Someone changed the file during the run; run it again.")
        # The mode is what version control sets, and root would pass the other test alone.
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise TerrainSnapError("It is read-only; check it out, or use -o.")
        refuse_if_held(target)
        with written_atomically(target.with_name(target.name + BACKUP_SUFFIX), source) as backup:
            shutil.copyfile(target, backup)
    if draft.parent.resolve() == target.parent:
        try:
            publish(draft, target, source)
        except OSError as error:
            raise cannot_write(target, error) from None
    else:  # the output is a symlink, maybe to another disk
        with written_atomically(target, source) as copy:
            shutil.copyfile(draft, copy)
    outcome.output = job.output
