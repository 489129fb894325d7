"""The flags that say how to open a level."""

import argparse

from ...core.options import Option
from ...core.seating.settings import OPTIONS
from ..arguments import add_options, option_values
from ..workers.jobs import Record

_FRAME = Option(
    "frame", "Frame", "The frame to work at, if not the saved one", "integer", None, -1e6, 1e6
)
_PERMISSIONS = tuple(
    Option(name, name, text, "flag", False)
    for name, text in (
        ("allow_newer", "Go on with a file from a newer Blender, which may lose data"),
        ("allow_missing", "Go on although an image or a library of the terrain is missing"),
        ("allow_blocked_drivers", "Go on although the terrain's Python drivers do not run"),
        ("run_scripts", "Run the scripts and Python drivers in the file; only if you trust it"),
    )
)
_TIMEOUT = Option(
    "timeout", "Timeout", "Seconds to allow for each file, or 0 for no limit", "length", 1800, 0
)


def add_level_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("opening a level")
    group.add_argument(
        "--terrain",
        action="append",
        default=[],
        metavar="NAME",
        help="a collection, an object or a glob; repeatable (default: the one in the file's panel)",
    )
    group.add_argument("--scene", metavar="NAME", help="the scene, if not the active one")
    add_options(group, (_FRAME, OPTIONS["scatter"], *_PERMISSIONS))
    add_options(group, [_TIMEOUT], placeholder="SECONDS")
    group.add_argument("-v", "--verbose", action="store_true", help="show Blender's own output")


def level_flags(arguments: argparse.Namespace) -> Record:
    chosen = {"terrain": arguments.terrain, "scene": arguments.scene}
    return chosen | option_values(arguments, (_FRAME, OPTIONS["scatter"], *_PERMISSIONS))
