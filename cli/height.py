"""`terrain-snap height`: the ground under each point of a CSV file."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..core import Surface, TerrainSnapError, read_table
from ..core.atomic import written_atomically
from ..core.tables.hints import HINTS
from .arguments import add_options, flag_for, option_values
from .console import EXIT_OK, EXIT_PROBLEMS, say_problem
from .levels import add_level_arguments, terrain_surface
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
    add_level_arguments(parser)
    add_options(parser.add_argument_group("hints for a table with no sidecar"), HINTS)


def run(arguments: Namespace) -> int:
    output = arguments.output
    if output and output.resolve() == arguments.source.resolve():
        raise TerrainSnapError(f'The output would replace "{output}"; give -o another name.')
    names = (arguments.x_column, arguments.y_column)
    hints = option_values(arguments, HINTS)
    points = read_points(arguments.points, hints.get("decimal"), names)
    surface, notes = _ground(arguments, hints)
    hits = surface.sample(points.x, points.y)
    if output:
        with written_atomically(output) as draft:
            # Without the mark, Excel misreads letters beyond ASCII.
            plain = all("".join(row).isascii() for row in [points.heading, *points.rows])
            with draft.open("w", encoding="ascii" if plain else "utf-8-sig", newline="") as file:
                write_points(file, points, hits)
    else:
        with suppress(BrokenPipeError):  # the reader has gone, as `head` does
            write_points(sys.stdout, points, hits)
    missed = int(np.count_nonzero(~hits.hit))
    summary = f"{len(points.rows):,} points, {missed:,} with no ground"
    if missed:
        (west, south, _), (east, north, _) = surface.bounds
        summary += (
            f"; the terrain spans x {west:.9g} to {east:.9g} and y {south:.9g} to {north:.9g}"
        )
    say_problem("\n".join([*notes, *points.notes, summary]))
    return EXIT_PROBLEMS if missed else EXIT_OK


def _ground(arguments: Namespace, hints: dict[str, object]) -> tuple[Surface, list[str]]:
    if not arguments.source.suffix.lower().startswith(".blend"):
        table = read_table(arguments.source, **hints)
        return table, [f"{arguments.source.name}: {note}" for note in table.notes]
    for name, value in hints.items():
        if value is not None and name != "decimal":
            raise TerrainSnapError(
                f"{flag_for(name)} describes a table, not a .blend; leave it out."
            )
    return terrain_surface(arguments.source, arguments), []
