"""`terrain-snap convert`: one table, or several tiles, as another table. It needs no .blend."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ...core import TerrainSnapError
from ...core.options import Option
from ...core.steps import run_steps
from ...core.tables.export.pipeline import Export
from ...core.tables.export.request import Request, make_request
from ...core.tables.options import EXPORT_OPTIONS, LAYER, MAPS, TOLERANCE
from ...core.tables.read.fitting import in_level, is_far
from ...core.tables.read.hints import HINTS, TO_ORIGIN
from ...core.tables.read.naming import hints_called
from ...core.tables.read.reading import Reading
from ...core.tables.sidecar import sidecar_path
from ..arguments import add_options, flag_for, option_values
from ..console import EXIT_OK, say, say_problem

_FINEST_DIVISION = 1000
# A table has one layer and no props.
_WRITING = (
    *(option for option in EXPORT_OPTIONS if option not in (LAYER, TOLERANCE)),
    replace(MAPS, help="Pictures to write beside the table: slope, normal or slope,normal"),
)


def _as_input(hint: Option) -> Option:
    """A hint that is also an option of the export gets another name."""
    is_taken = any(option.name == hint.name for option in _WRITING)
    return replace(hint, name=f"in_{hint.name}") if is_taken else hint


_READING = {hint.name: _as_input(hint) for hint in HINTS}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="IN", type=Path, help="a table, or its tiles")
    parser.add_argument("output", metavar="OUT", type=Path, help="its extension sets the format")
    add_options(parser.add_argument_group("the new table"), (*_WRITING, TO_ORIGIN))
    add_options(parser.add_argument_group("hints for reading IN"), _READING.values())


def run(arguments: Namespace) -> int:
    request = make_request(arguments.output, option_values(arguments, _WRITING))
    hints = {name: getattr(arguments, option.name) for name, option in _READING.items()}
    flags = {name: flag_for(option.name) for name, option in _READING.items()}
    with hints_called(flags | {TO_ORIGIN.name: flag_for(TO_ORIGIN.name)}):
        as_read = Reading(arguments.inputs, hints).table()
        table = in_level(as_read, arguments.to_origin, metre=1 / request.unit)
    if as_read.in_degrees:
        _refuse_degrees(request, float(table.xs[1] - table.xs[0]))
    export = Export(table.geometry, replace(request, frame=table.provenance.frame))
    _refuse_overwrites(arguments.inputs, export)
    for note in table.notes:
        say_problem(f"{arguments.inputs[0].name}: {note}")
    if request.preset and is_far(table):
        say_problem(
            f"It lies far from the origin, where engines jitter; see {flag_for('to_origin')}."
        )
    say(str(run_steps(export.steps())))
    return EXIT_OK


def _refuse_degrees(request: Request, cell: float) -> None:
    """Sizes that are so far under a `cell` (metres) can only have been meant as degrees."""
    width = request.bounds[2] - request.bounds[0] if request.bounds else cell
    if width < cell / 2 or (request.spacing and min(request.spacing) < cell / _FINEST_DIVISION):
        raise TerrainSnapError(
            f"{flag_for('bounds')} and {flag_for('spacing')} are in metres, from the table's "
            f"middle; for a part in degrees, give {flag_for('crop')}."
        )


def _refuse_overwrites(inputs: list[Path], export: Export) -> None:
    # Letter case does not tell files apart on every disk.
    kept = {
        os.path.realpath(path).casefold() for each in inputs for path in (each, sidecar_path(each))
    }
    for target in export.targets():
        if os.path.realpath(target).casefold() in kept:
            raise TerrainSnapError(f'The output would replace "{target}"; give OUT another name.')
