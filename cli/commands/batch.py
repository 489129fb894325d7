"""`snap`, `check` and `export` over any number of levels."""

import argparse
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ...core import TerrainSnapError
from ...core.options import Option
from ...core.report import describe_counts
from ...core.seating.settings import CHECK_OPTIONS, SNAP_OPTIONS
from ..arguments import level_flags, option_values
from ..console import EXIT_FAILED, EXIT_OK, EXIT_PROBLEMS, ProgressBar, say, say_problem
from ..paths import Input, find_inputs, names_a_folder, outputs_in, refuse_overwrites
from ..reports import Entry, Run, refuse_unwritable, write_report
from ..workers.jobs import FINDS_GROUND, Job, Outcome, Record
from ..workers.pool import Pool
from . import export

_FILE_STATES = {"ok": "ok", "problems": "with problems", "failed": "failed", "stopped": "stopped"}


def run_snap(arguments: argparse.Namespace) -> int:
    return change_levels("snap", arguments, _seating_options(arguments, SNAP_OPTIONS))


def _seating_options(arguments: argparse.Namespace, options: Iterable[Option]) -> Record:
    if not arguments.objects and arguments.contact not in FINDS_GROUND:
        raise TerrainSnapError(
            "Name the props with --objects, or give --contact auto to take all that is visible."
        )
    return option_values(arguments, options) | {"supports": arguments.supports}


def change_levels(task: str, arguments: argparse.Namespace, options: Record) -> int:
    """Runs a command that saves each level, or with --dry-run only reports."""
    inputs = find_inputs(arguments.files, arguments.output)
    outputs: list[Path] | None = None
    if arguments.in_place:
        outputs = [each.path for each in inputs]
    elif arguments.output is not None:
        outputs = _outputs(arguments, inputs, arguments.output.lower().endswith(".blend"), None)
    return _run(task, arguments, inputs, outputs, options | {"dry_run": arguments.dry_run})


def run_check(arguments: argparse.Namespace) -> int:
    options = _seating_options(arguments, CHECK_OPTIONS)
    return _run("check", arguments, find_inputs(arguments.files, None), None, options)


def run_export(arguments: argparse.Namespace) -> int:
    inputs = find_inputs(arguments.files, None)
    options = export.export_options(arguments)
    options["supports"] = arguments.supports
    is_file_name = bool(Path(arguments.output).suffix)
    outputs = _outputs(arguments, inputs, is_file_name, export.default_suffix(arguments))
    return _run("export", arguments, inputs, outputs, options)


def _outputs(
    arguments: argparse.Namespace, inputs: list[Input], is_file_name: bool, suffix: str | None
) -> list[Path]:
    if not arguments.output:
        raise TerrainSnapError("The output path is empty; give -o a file or a folder.")
    outputs = [Path(arguments.output)]
    if names_a_folder(arguments.output, arguments.files, is_file_name):
        outputs = outputs_in(outputs[0], inputs, suffix)
    refuse_overwrites(inputs, outputs)
    return outputs


def _run(
    task: str,
    arguments: argparse.Namespace,
    inputs: list[Input],
    outputs: list[Path] | None,
    options: Record,
) -> int:
    written = {os.path.realpath(path) for path in outputs or ()}
    for path in arguments.report:
        refuse_unwritable(path)
        if written & {os.path.realpath(path), os.path.realpath(path).removesuffix(".json")}:
            raise TerrainSnapError(f'The report "{path}" would replace an output; rename it.')
    jobs = [
        Job(
            task,
            str(each.path),
            str(outputs[number]) if outputs else None,
            getattr(arguments, "in_place", False),
            level_flags(arguments),
            arguments.objects,
            options,
        )
        for number, each in enumerate(inputs)
    ]
    entries: dict[int, Entry] = {}
    bar = ProgressBar(len(jobs), wanted=not arguments.verbose)

    def watch(running: list[Job]) -> None:
        bar.show(len(entries), ", ".join(Path(job.file).name for job in running))

    with Pool(arguments.jobs, arguments.timeout, arguments.verbose) as pool:
        for number, outcome in pool.run(jobs, watch):
            bar.clear()
            _announce(jobs[number], outcome)
            outcome.details = []
            entries[number] = Entry(jobs[number].file, outcome, pool.folder(number))
        run = Run(task, options.get("dry_run", False), [entries[k] for k in range(len(jobs))])
        states = Counter(entry.outcome.status for entry in run.entries)
        _announce_total(run, states)
        for path in arguments.report:
            write_report(path, run)
    if states["failed"] or states["stopped"]:
        return EXIT_FAILED
    return EXIT_PROBLEMS if states["problems"] else EXIT_OK


def _announce(job: Job, outcome: Outcome) -> None:
    if outcome.status == "failed":
        say_problem(f"{job.file}: {outcome.summary}")
    if not outcome.done:
        return
    ending = ""
    changes_level = "dry_run" in job.options
    if changes_level:
        unsaved = "not rewritten" if job.in_place else "dry run, nothing saved"
        ending = f"; saved as {outcome.output}" if outcome.output else f"; {unsaved}"
    say(f"{job.file}: {outcome.summary}{ending}")
    for line in outcome.details:
        # What a check or an export finds is its result; what a snap could not do is a problem.
        if changes_level:
            say_problem(f"{job.file}: {line}")
        else:
            say(f"  {line.strip()}")


def _announce_total(run: Run, states: Counter[str]) -> None:
    files = ", ".join(
        f"{states[key]:,} {text}" for key, text in _FILE_STATES.items() if states[key]
    )
    props = f"; props: {describe_counts(run.counts)}" if run.counts else ""
    say(f"Total: {len(run.entries):,} file{'s' * (len(run.entries) != 1)} ({files}){props}")
    if states["stopped"]:
        say_problem("terrain-snap: Interrupted; the files that were not done are untouched.")
