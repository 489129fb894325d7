"""A run's report as JSON, CSV or JUnit XML, written one level at a time to keep memory flat."""

import csv
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO
from xml.etree.ElementTree import Element, indent, tostring

from ..core import TerrainSnapError
from ..core.atomic import written_atomically
from ..core.csv_text import as_text
from ..core.report import GOOD_STATUSES, REPORT_VERSION
from .console import say_failure, without_controls
from .workers.jobs import ITEMS_FILE, Outcome, Record

_PLACES = [f"{when}_{axis}" for when in ("before", "after") for axis in "xyz"]


class Entry(NamedTuple):
    file: str
    outcome: Outcome
    folder: Path

    def items(self) -> list[Record]:
        path = self.folder / ITEMS_FILE
        return list(json.loads(path.read_text())) if self.outcome.done and path.exists() else []

    def rows(self) -> list[Record]:
        """The items, or one nameless row for a file that has none."""
        return self.items() or [
            {"name": "", "status": self.outcome.status, "reason": self.outcome.summary}
        ]


@dataclass(frozen=True)
class Run:
    action: str
    dry_run: bool
    entries: list[Entry]

    @property
    def counts(self) -> dict[str, int]:
        return dict(sum((Counter(entry.outcome.counts) for entry in self.entries), Counter()))


def _file_record(entry: Entry) -> Record:
    outcome = entry.outcome
    return {
        "file": entry.file,
        "status": outcome.status,
        "reason": "" if outcome.done else outcome.summary,
        "output": outcome.output,
        "counts": outcome.counts,
        "warnings": outcome.warnings,
    } | ({"table": outcome.table} if outcome.table else {})


def _write_json(file: TextIO, run: Run) -> None:
    def write_list(key: str, records: Iterator[Record | str]) -> None:
        file.write(f',\n "{key}": [')
        for number, record in enumerate(records):
            file.write(f"{',' * bool(number)}\n  {json.dumps(record)}")
        file.write("\n ]")

    head = {"version": REPORT_VERSION, "action": run.action, "dry_run": run.dry_run}
    file.write(json.dumps(head | {"counts": run.counts}).removesuffix("}"))
    warnings = (f"{each.file}: {text}" for each in run.entries for text in each.outcome.warnings)
    write_list("warnings", warnings)
    write_list("files", map(_file_record, run.entries))
    write_list(
        "items", (item | {"file": each.file} for each in run.entries for item in each.items())
    )
    file.write("\n}\n")


def _write_csv(file: TextIO, run: Run) -> None:
    writer = csv.writer(file)
    writer.writerow(["file", "name", "status", "reason", "distance", *_PLACES, "version"])
    for entry in run.entries:
        for row in entry.rows():
            texts = map(as_text, (entry.file, row["name"], row["status"], row["reason"]))
            before, after = (row.get(when) or [None] * 3 for when in ("before", "after"))
            writer.writerow([*texts, row.get("distance"), *before, *after, REPORT_VERSION])


def _element(tag: str, **attributes: object) -> Element:
    return Element(tag, {name: without_controls(str(value)) for name, value in attributes.items()})


def _suite(entry: Entry) -> Element:
    rows = entry.rows()
    wrong = sum(row["status"] not in GOOD_STATUSES for row in rows)
    failures = wrong if entry.outcome.done else 0
    suite = _element(
        "testsuite", name=entry.file, tests=len(rows), failures=failures, errors=wrong - failures
    )
    for row in rows:
        case = _element("testcase", classname=entry.file, name=row["name"] or entry.file)
        if row["status"] not in GOOD_STATUSES:
            tag = "failure" if entry.outcome.done else "error"
            case.append(_element(tag, type=row["status"], message=row["reason"]))
        suite.append(case)
    return suite


def _write_junit(file: TextIO, run: Run) -> None:
    """The root is written by hand, since one tree would hold every level's props at once."""
    file.write('<?xml version="1.0" encoding="utf-8"?>\n')
    file.write(f'<testsuites name="terrain-snap {run.action}">\n')
    for entry in run.entries:
        suite = _suite(entry)
        indent(suite, " ", level=1)
        file.write(f" {tostring(suite, encoding='unicode')}\n")
    file.write("</testsuites>\n")


_WRITERS: dict[str, Callable[[TextIO, Run], None]] = {
    ".json": _write_json,
    ".csv": _write_csv,
    ".xml": _write_junit,
}


def refuse_unwritable(path: Path) -> None:
    """Before the run, so that a night's work does not end without its report."""
    if path.suffix.lower() not in _WRITERS:
        raise TerrainSnapError(f'The report "{path}" must end in .json, .csv or .xml (JUnit).')
    try:
        folder = next(each for each in path.absolute().parents if each.exists())
        is_writable = not path.is_dir() and folder.is_dir() and os.access(folder, os.W_OK)
    except OSError:  # such as a name that is too long
        is_writable = False
    if not is_writable:
        raise TerrainSnapError(f'Cannot write the report "{path}"; choose another place.')


def write_report(path: Path, run: Run) -> None:
    """One that cannot be written fails the command, and the others are still tried."""
    try:
        with (
            written_atomically(path) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            _WRITERS[path.suffix.lower()](file, run)
    except TerrainSnapError as error:
        say_failure(str(error))
