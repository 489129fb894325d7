"""Running the command line as a user does, on small saved levels."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import bpy

from terrain_snap.cli import main
from terrain_snap.cli.workers import launching, pool
from terrain_snap.cli.workers.jobs import Job, Outcome
from terrain_snap.cli.workers.worker import attempt

from .scenes import box, grid_object, new_collection

COMMAND = [sys.executable, "-P", "-m", "terrain_snap.cli"]
NAMES = ["--terrain", "Ground", "--objects", "Props"]


def run(*arguments, cwd=None, command=COMMAND, **more):
    more = {"capture_output": True, "text": True, "timeout": 900} | more
    done = subprocess.run([*command, *map(str, arguments)], cwd=cwd, check=False, **more)
    assert "Traceback" not in (done.stdout or "") + (done.stderr or "")
    return done


def _run_jobs_here(self, jobs, watch=None):
    for number, job in enumerate(jobs):
        self.folder(number).mkdir()
        opened = pool.version_of(job.file)
        outcome = attempt(_through_json(Job, job), self.folder(number))
        outcome = _through_json(Outcome, outcome)
        pool.put_in_place(job, outcome, opened)
        yield number, outcome


def _through_json(kind, record):
    return kind(**json.loads(json.dumps(asdict(record))))


def run_here(*arguments, cwd="."):
    """As `run`, ten times as quickly, for a test that is not about processes.

    The levels are opened in this process, so they replace its scene.
    """
    words = list(map(str, arguments))
    with (
        chdir(cwd),
        patch.object(launching, "head_start", nullcontext),
        patch.object(pool.Pool, "run", _run_jobs_here),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
    ):
        status = main(words)
    assert "Traceback" not in out.getvalue() + errors.getvalue()
    return subprocess.CompletedProcess(words, status, out.getvalue(), errors.getvalue())


def build_level(samples=5):
    """Ground at height 2, with one crate floating and one buried."""
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    ground = grid_object("Ground", lambda x, y: 2, samples=(samples, samples))
    props = new_collection("Props")
    box("Crate", (1, 1, 9), props)
    box("Barrel", (5, 1, -9), props)
    return ground, props


def save(path, script=None, compress=False):
    if script:
        text = bpy.data.texts.new("start.py")
        text.write(script)
        text.use_module = True
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=compress)
    path.with_name(path.name + "1").unlink(missing_ok=True)
    return path


def level(path, **saving):
    build_level()
    return save(path, **saving)


def crate_height(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return round(bpy.data.objects["Crate"].location.z, 4)


def files_in(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def processes_started_in(folder):
    """On Linux, the ids of the processes whose working folder this is."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink() == folder and int(link.parent.name) != os.getpid():
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found
