"""A worker process: one job, one answer, and then it ends."""

import errno
import gc
import json
import os
import shutil
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...core import TerrainSnapError
from ...core.atomic import OWNER_VARIABLE, sweep_drafts
from .jobs import EXIT_NO_ROOM, JOB_FILE, NO_ROOM, OUTCOME_FILE, Job, Outcome

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def serve(folder: Path) -> None:
    problem = _load_blender()
    if not os.read(0, 1):  # the parent was killed before it gave a job
        _leave(folder)
    fields, variables = json.loads((folder / JOB_FILE).read_text())
    os.environ.update(variables)
    job = Job(**fields)
    if os.name == "posix":  # on Windows, a read that waits on stdin blocks the loading of DLLs
        threading.Thread(target=_end_with_parent, args=(job, folder), daemon=True).start()
    outcome = Outcome("failed", problem) if problem else attempt(job, folder)
    with suppress(OSError):  # with --verbose, a log on a full disk
        sys.stdout.flush()
    try:
        (folder / OUTCOME_FILE).write_text(json.dumps(asdict(outcome)))
    except OSError:
        os._exit(EXIT_NO_ROOM)
    os._exit(0)  # Blender's own clean-up of a large level takes long, and can crash


def _load_blender() -> str:
    """What went wrong, if anything."""
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        return f"bpy does not load ({error}); install what it names."
    return ""


def attempt(job: Job, folder: Path) -> Outcome:
    from .tasks import TASKS

    if not gc.isenabled():
        gc.freeze()  # what is loaded by now is never garbage
        gc.enable()
    try:
        return TASKS[job.task](job, folder)
    except TerrainSnapError as error:
        return Outcome("failed", str(error))
    except MemoryError:
        return Outcome("failed", "There was not enough memory; run fewer --jobs at a time.")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _FULL:  # tables and levels name their own
            return Outcome("failed", NO_ROOM)
        with suppress(OSError):
            traceback.print_exc()
        return Outcome("failed", f"Unexpected {error!r}; please report it, with --verbose on.")


def _end_with_parent(job: Job, folder: Path) -> None:
    """The parent holds our stdin open, so its end means that the parent was killed."""
    os.read(0, 1)
    if job.output:
        sweep_drafts(Path(job.output), os.environ[OWNER_VARIABLE])
    _leave(folder)


def _leave(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.parent.rmdir()  # by the last worker, unless earlier ones left their answers
    os._exit(1)
