"""What a worker does with a Blender file.

`api` is imported late, since loading every workflow takes longer than a small check.
"""

import json
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bpy.types import Object

from ...core import TerrainSnapError
from ...core.atomic import draft_path
from ...core.report import Report, headline
from ...core.seating.settings import DEFAULTS, Settings
from ...core.shaping.options import GRADE_OPTIONS
from ...core.steps import run_steps
from ...scene.read.objects import as_terrain
from ...scene.read.props.prop_set import Task
from ...scene.read.props.surroundings import visible_things
from ...scene.read.terrain.paint import require_paint
from ...scene.read.terrain.scatter import scatter_taken_as
from ...scene.read.terrain.surface import read_terrain
from ...scene.settings.panel import metres_per_unit
from ...scene.settings.rules import Rulebook
from ...scene.workflows.level import check_level, snap_level
from . import blend_files, names
from .blend_files import refuse_blocked_drivers, refuse_missing_files, shaping_blocks
from .jobs import FINDS_GROUND, ITEMS_FILE, SURFACE_FILE, Job, Outcome

_MOST_DETAILS = 50
_CHANGES = {"moved", "draped", "graded", "restored"}


@contextmanager
def _opened(job: Job) -> Iterator[tuple[list[Object], list[Object]]]:
    """The terrain and the props, in the scene and at the frame that were asked for.

    A snap or a check that finds its own ground may have no terrain, and takes all that is visible
    if no props are named.
    """
    flags = job.level
    blend_files.open_level(Path(job.file), flags["run_scripts"], flags["allow_newer"])
    with blend_files.looking_at(names.find_scene(flags["scene"]), flags["frame"]):
        finds_ground = job.task in ("snap", "check") and job.options["contact"] in FINDS_GROUND
        sources = names.find_terrain(flags["terrain"], is_needed=not finds_ground)
        needed = shaping_blocks(sources or visible_things(set(), Rulebook()))
        if not flags["allow_missing"]:
            refuse_missing_files(needed)
        if not (flags["run_scripts"] or flags["allow_blocked_drivers"]):
            refuse_blocked_drivers(needed)
        terrain = as_terrain(sources) if sources else []
        grouping = job.options.get("grouping", DEFAULTS.grouping)
        with scatter_taken_as(flags["scatter"]):
            if finds_ground and not job.objects:
                yield terrain, names.find_visible_props(terrain)
            else:
                yield terrain, names.find_props(job.objects, terrain, grouping)


def _outcome(report: Report, folder: Path) -> Outcome:
    (folder / ITEMS_FILE).write_text(json.dumps(report.to_dict()["items"]))
    problems = report.problems
    details = [item.describe() for item in problems[:_MOST_DETAILS]]
    if len(problems) > _MOST_DETAILS:
        details.append(f"and {len(problems) - _MOST_DETAILS:,} more; --report lists them all")
    details += [f"Warning: {warning}" for warning in report.warnings]
    summary = headline(report, metres_per_unit(names.find_scene(None)))
    status = "problems" if problems else "ok"
    return Outcome(status, summary, report.counts, details, warnings=list(report.warnings))


def _task(job: Job, terrain: list[Object], props: list[Object]) -> Task:
    supports = names.find_named(job.options["supports"])
    return Task.checked(props, terrain or None, Settings.checked(job.options), supports)


def _snap(job: Job, folder: Path) -> Outcome:
    with _opened(job) as (terrain, props):
        report = run_steps(snap_level(_task(job, terrain, props), job.options["dry_run"])).report
        outcome = _outcome(report, folder)
    return _saved(job, outcome)


def _drape(job: Job, folder: Path) -> Outcome:
    from ... import api

    with _opened(job) as (terrain, things):
        outcome = _outcome(api.drape(things, terrain, offset=job.options["offset"]), folder)
    return _saved(job, outcome)


def _grade(job: Job, folder: Path) -> Outcome:
    from ... import api

    options = {option.name: job.options[option.name] for option in GRADE_OPTIONS}
    with _opened(job) as (terrain, things):
        outcome = _outcome(api.grade(things, terrain, **options), folder)
    return _saved(job, outcome)


def _restore(job: Job, folder: Path) -> Outcome:
    """It needs no terrain, and may be given one as its object."""
    from ... import api

    flags = job.level
    blend_files.open_level(Path(job.file), flags["run_scripts"], flags["allow_newer"])
    with blend_files.looking_at(names.find_scene(flags["scene"]), flags["frame"]):
        outcome = _outcome(api.restore(names.find_named(job.objects)), folder)
    return _saved(job, outcome)


def _saved(job: Job, outcome: Outcome) -> Outcome:
    if job.output and (outcome.counts.keys() & _CHANGES or not job.in_place):
        # Through a symlink, relative paths start at the link, which stays where it is.
        beside = Path(job.output).resolve() if job.in_place else Path(job.output)
        outcome.draft = str(draft_path(beside, "level"))
        blend_files.save_copy(Path(outcome.draft), Path(job.output), remap=not job.in_place)
    return outcome


def _check(job: Job, folder: Path) -> Outcome:
    with _opened(job) as (terrain, props):
        return _outcome(run_steps(check_level(_task(job, terrain, props))).report, folder)


def _export(job: Job, folder: Path) -> Outcome:
    from ... import api

    with _opened(job) as (terrain, props):
        options = job.options.copy()
        options["supports"] = names.find_named(options["supports"])
        result = api.export_heights(terrain, str(job.output), objects=props or None, **options)
    details = [line for line in str(result).splitlines() if line != result.summary()]
    status = "ok" if result.ok else "problems"
    table = result.to_dict()
    (folder / ITEMS_FILE).write_text(json.dumps(table["items"]))
    return Outcome(
        status,
        result.summary(),
        table["counts"],
        details,
        output=job.output,
        table=table,
        warnings=result.warnings,
    )


def _surface(job: Job, folder: Path) -> Outcome:
    with _opened(job) as (terrain, _), (folder / SURFACE_FILE).open("wb") as file:
        try:
            ground = read_terrain(terrain)
            paints = require_paint(terrain, ground, job.options.get("attributes", []))
            for each in (ground.surface, paints, ground.warnings):
                pickle.dump(each, file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise TerrainSnapError(
                f"The terrain does not fit in the temporary folder ({error.strerror}); "
                "free some space, or set TMPDIR."
            ) from None
    return Outcome("ok", "")


def _demo(job: Job, folder: Path) -> Outcome:
    from ...demo import run_demo

    return Outcome("ok", run_demo(Path(str(job.output)), folder, bool(job.options["draft"])))


TASKS: dict[str, Callable[[Job, Path], Outcome]] = {
    "snap": _snap,
    "drape": _drape,
    "grade": _grade,
    "restore": _restore,
    "check": _check,
    "export": _export,
    "surface": _surface,
    "demo": _demo,
}
