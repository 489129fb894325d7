"""The flags of `terrain-snap export`."""

from argparse import ArgumentParser, Namespace

from ..core.options import Value
from ..core.seating.settings import EXPORTED_PROP_OPTIONS
from ..core.tables.formats import BY_SUFFIX
from ..core.tables.options import EXPORT_OPTIONS
from ..core.tables.request import checked_options, make_request, usual_suffix
from .arguments import add_options, option_values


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
    seat = parser.add_argument_group("the seat of --objects, where no rule says otherwise")
    add_options(seat, EXPORTED_PROP_OPTIONS)


def export_options(arguments: Namespace) -> dict[str, Value]:
    """Keyword arguments for `api.export_heights`, checked as far as can be without the terrain."""
    options = checked_options(option_values(arguments, EXPORT_OPTIONS))
    if arguments.format:
        make_request(f"table.{arguments.format}", options)
    return options | option_values(arguments, EXPORTED_PROP_OPTIONS)


def default_suffix(arguments: Namespace) -> str:
    return f".{arguments.format}" if arguments.format else usual_suffix(arguments.preset)
