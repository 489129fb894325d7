"""The flags of `terrain-snap export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...core import TerrainSnapError
from ...core.options import Value
from ...core.seating.settings import EXPORTED_PROP_OPTIONS
from ...core.tables.engines.unreal import raw_sidecar_path
from ...core.tables.export.request import (
    checked_options,
    make_request,
    placements_path,
    usual_suffix,
)
from ...core.tables.formats import BY_SUFFIX
from ...core.tables.options import COMPANION_OPTIONS, EXPORT_OPTIONS, MAPS, PLACEMENTS
from ..arguments import add_options, option_values
from ..paths import names_a_folder


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the table")
    names = [suffix[1:] for suffix in BY_SUFFIX]
    group.add_argument(
        "--format",
        type=lambda text: text.lower().removeprefix("."),
        choices=names,
        metavar="EXTENSION",
        help=f"the format when -o is a folder: {', '.join(names)} (default: the preset's, or png)",
    )
    add_options(group, EXPORT_OPTIONS)
    add_options(group, [MAPS], "NAMES")
    add_options(group, [PLACEMENTS], "PATH")
    seat = parser.add_argument_group("the seat of --objects, where no rule says otherwise")
    add_options(seat, EXPORTED_PROP_OPTIONS)


def export_options(arguments: Namespace) -> dict[str, Value]:
    """Keyword arguments for `api.export_heights`, checked as far as can be without the terrain."""
    options = checked_options(option_values(arguments, (*EXPORT_OPTIONS, *COMPANION_OPTIONS)))
    if PLACEMENTS.name in options:
        options[PLACEMENTS.name] = str(_placements(options[PLACEMENTS.name], arguments))
    if "report" in arguments:
        _refuse_reports_over_companions(options, arguments)
    if arguments.format:
        make_request(f"table.{arguments.format}", options)
    return options | option_values(arguments, EXPORTED_PROP_OPTIONS)


def _writes_one_table(arguments: Namespace) -> bool:
    is_file_name = bool(Path(arguments.output).suffix)
    return not names_a_folder(arguments.output, arguments.files, is_file_name)


def _placements(given: Path, arguments: Namespace) -> Path:
    """Where -o is a folder, each level's placements take its table's name in front of their own."""
    if _writes_one_table(arguments) or "*" in given.name:
        return given
    if given.parent != Path():
        raise TerrainSnapError(
            "With a folder for -o, placements go beside each table; give only their file name."
        )
    return Path(f"*.{given.name}")


def _refuse_reports_over_companions(options: dict[str, Value], arguments: Namespace) -> None:
    table = Path(arguments.output)
    companions = []
    if PLACEMENTS.name in options:
        companions.append(placements_path(Path(options[PLACEMENTS.name]), table))
    if options.get("preset") == "unreal" and table.suffix.lower() == ".r16":
        companions.append(raw_sidecar_path(table))
    for report in arguments.report:
        if report.resolve() in map(Path.resolve, companions):
            raise TerrainSnapError(f'The report "{report}" would replace an output; rename it.')


def default_suffix(arguments: Namespace) -> str:
    return f".{arguments.format}" if arguments.format else usual_suffix(arguments.preset)
