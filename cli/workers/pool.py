"""A fresh process for each job, so that a crash, a hang or leftover state costs one file.

The standard pools will not do: they cannot start Blender's executable as a worker, nor kill one
that hangs, and one crash breaks every job in `concurrent.futures`.
"""

import json
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from ...core import TerrainSnapError
from ...core.atomic import OWNER_VARIABLE, own_name, sweep_drafts
from ...core.numeric.chunks import THREADS_VARIABLE, core_count
from ..console import on_stop
from ..saving import put_in_place, version_of
from .jobs import EXIT_NO_ROOM, JOB_FILE, NO_ROOM, OUTCOME_FILE, Job, Outcome
from .launching import Launcher, end, has_blender, launcher

_POLL_SECONDS = 0.005
_STOPPED = "The run was interrupted before this file was done."


class _Worker:
    def __init__(self, launcher: Launcher, number: int, job: Job, threads: int) -> None:
        self.job = job
        self.started = time.monotonic()
        self._folder = launcher.folder(number)
        self._owner = f"{own_name()}.{os.urandom(6).hex()}"
        self._version = version_of(job.file)
        variables = {
            THREADS_VARIABLE: os.environ.get(THREADS_VARIABLE, str(threads)),
            OWNER_VARIABLE: self._owner,
        }
        self.process = launcher.start(number)
        try:
            (self._folder / JOB_FILE).write_text(json.dumps([asdict(job), variables]))
        except OSError:
            end(self.process)
            raise
        assert self.process.stdin
        with suppress(OSError):  # it has ended already, and `finish` will say how
            self.process.stdin.write(b"!")

    def finish(self) -> Outcome:
        """For a process that has ended by itself."""
        try:
            outcome = Outcome(**json.loads((self._folder / OUTCOME_FILE).read_text()))
        except (OSError, ValueError):
            code = self.process.returncode
            if code == EXIT_NO_ROOM:
                return Outcome("failed", NO_ROOM)
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return Outcome(
                "failed",
                f"Blender crashed or was killed ({cause}); the file may be damaged, "
                "or memory short, and --verbose shows its last words.",
            )
        try:
            put_in_place(self.job, outcome, self._version)
        except TerrainSnapError as error:
            return Outcome("failed", str(error))
        return outcome

    def close(self) -> None:
        end(self.process)
        if self.job.output:
            sweep_drafts(Path(self.job.output), self._owner)


class Pool:
    """Use it in a `with` block. In there, Ctrl+C or a hangup stops the jobs and nothing else."""

    def __init__(self, size: int, timeout: float, verbose: bool) -> None:
        if not has_blender():
            raise TerrainSnapError(
                "This command needs Blender; install the bpy package on Python 3.11 or 3.13, "
                'or run it as "blender -c terrain_snap".'
            )
        self._size = size
        self._timeout = timeout
        self._verbose = verbose
        self._interrupted = threading.Event()

    def __enter__(self) -> "Pool":
        with ExitStack() as cleanup:
            cleanup.enter_context(on_stop(self._interrupted.set))
            try:
                self._launcher = cleanup.enter_context(launcher(self._verbose))
            except OSError:
                raise TerrainSnapError(NO_ROOM) from None
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._cleanup.close()

    def folder(self, number: int) -> Path:
        """Where a job's worker left its files."""
        return self._launcher.folder(number)

    def run(
        self, jobs: Sequence[Job], watch: Callable[[list[Job]], None] = lambda running: None
    ) -> Iterator[tuple[int, Outcome]]:
        """(number, outcome) for every job, as each ends."""
        waiting = deque(enumerate(jobs))
        size = min(self._size, len(jobs))
        running: dict[int, _Worker] = {}
        threads = max(1, core_count() // size)
        try:
            while running or waiting:
                while waiting and len(running) < size:
                    number, job = waiting.popleft()
                    if self._interrupted.is_set():
                        yield number, Outcome("stopped", _STOPPED)
                        continue
                    try:
                        running[number] = _Worker(self._launcher, number, job, threads)
                    except OSError as error:
                        reason = f"No worker could start ({error}); free some space or memory."
                        yield number, Outcome("failed", reason)
                watch([worker.job for worker in running.values()])
                time.sleep(_POLL_SECONDS)
                for number, worker in list(running.items()):
                    if outcome := self._outcome(worker):
                        running.pop(number).close()
                        yield number, outcome
        finally:
            for worker in running.values():
                worker.close()

    def run_one(self, job: Job) -> Outcome:
        ((_, outcome),) = self.run([job])
        if not outcome.done:
            raise TerrainSnapError(f"{job.file}: {outcome.summary}")
        return outcome

    def _outcome(self, worker: _Worker) -> Outcome | None:
        if worker.process.poll() is not None:
            return worker.finish()
        if self._interrupted.is_set():
            return Outcome("stopped", _STOPPED)
        if self._timeout and time.monotonic() - worker.started > self._timeout:
            return Outcome(
                "failed", f"It timed out after {self._timeout:g} s; raise --timeout if it is large."
            )
        return None
