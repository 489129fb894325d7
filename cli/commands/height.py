"""`terrain-snap height`: the ground under each point of a CSV file."""

import pickle
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ...core import Surface, TerrainSnapError, read_table
from ...core.atomic import written_atomically
from ...core.surfaces.surface import Hits
from ...core.tables.paint import Paint
from ...core.tables.read.hints import HINTS
from ...core.tables.read.naming import hints_called
from ..arguments import add_level_arguments, add_options, flag_for, level_flags, option_values
from ..console import EXIT_OK, EXIT_PROBLEMS, say_problem, writing_to
from ..workers.jobs import SURFACE_FILE, Job
from ..workers.pool import Pool
from .points import read_points, write_points


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", type=Path, help="a .blend or a height table")
    parser.add_argument(
        "points", metavar="POINTS", type=Path, help="a CSV file with columns for x and y"
    )
    parser.add_argument(
        "-o", "--output", metavar="PATH", type=Path, help="the CSV to write (default: print it)"
    )
    for axis in "xy":
        parser.add_argument(
            f"--{axis}-column",
            metavar="NAME",
            help=f"the heading or the number of the column that holds {axis}",
        )
    parser.add_argument(
        "--attribute",
        action="append",
        default=[],
        metavar="NAME",
        help='add a .blend\'s vertex group, attribute, UV map or "material" as columns; repeatable',
    )
    add_level_arguments(parser)
    add_options(parser.add_argument_group("hints for a table with no sidecar"), HINTS)


def run(arguments: Namespace) -> int:
    output = arguments.output
    if output and output.resolve() == arguments.source.resolve():
        raise TerrainSnapError(f'The output would replace "{output}"; give -o another name.')
    columns = (arguments.x_column, arguments.y_column)
    hints = option_values(arguments, HINTS)
    with hints_called({hint.name: flag_for(hint.name) for hint in HINTS}):
        points = read_points(arguments.points, hints.get("decimal"), columns)
        surface, paints, notes = _ground(arguments, hints)
    hits = surface.sample(points.x, points.y)
    more = [column for paint in paints for column in _columns(paint, hits)]
    if output:
        with written_atomically(output) as draft:
            # Without the mark, Excel misreads letters beyond ASCII.
            names = [name for paint in paints for name in (paint.name, *paint.labels)]
            plain = all("".join(row).isascii() for row in [names, points.heading, *points.rows])
            with draft.open("w", encoding="ascii" if plain else "utf-8-sig", newline="") as file:
                write_points(file, points, hits, more)
    else:
        with writing_to(sys.stdout):
            write_points(sys.stdout, points, hits, more)
    missed = int(np.count_nonzero(~hits.hit))
    summary = f"{len(points.rows):,} points, {missed:,} with no ground"
    if missed:
        (west, south, _), (east, north, _) = surface.bounds
        summary += (
            f"; the terrain spans x {west:.9g} to {east:.9g} and y {south:.9g} to {north:.9g}"
        )
    say_problem("\n".join([*notes, *points.notes, summary]))
    return EXIT_PROBLEMS if missed else EXIT_OK


def _columns(paint: Paint, hits: Hits) -> list[tuple[str, np.ndarray]]:
    """A heading and values (points,) for each of its numbers."""
    values = paint.at_hits(hits)
    if not paint.channels:
        return [(paint.name, values)]
    return [(f"{paint.name}_{letter}", values[:, k]) for k, letter in enumerate(paint.channels)]


def _ground(
    arguments: Namespace, hints: dict[str, object]
) -> tuple[Surface, list[Paint], list[str]]:
    """The surface, the attributes that were asked for, and notes."""
    attributes = list(dict.fromkeys(arguments.attribute))
    if not arguments.source.suffix.lower().startswith(".blend"):
        if attributes:
            raise TerrainSnapError("A table has no attributes; give --attribute with a .blend.")
        table = read_table(arguments.source, **hints)
        return table, [], [f"{arguments.source.name}: {note}" for note in table.notes]
    for name, value in hints.items():
        if value is not None and name != "decimal":
            raise TerrainSnapError(
                f"{flag_for(name)} describes a table, not a .blend; leave it out."
            )
    options = {"attributes": attributes}
    job = Job("surface", str(arguments.source), level=level_flags(arguments), options=options)
    with Pool(1, arguments.timeout, arguments.verbose) as pool:
        pool.run_one(job)
        # Our own worker wrote these three, in a folder that only this user can open.
        with (pool.folder(0) / SURFACE_FILE).open("rb") as file:
            return pickle.load(file), pickle.load(file), pickle.load(file)
