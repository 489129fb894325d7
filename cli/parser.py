"""The commands, their flags and their help."""

import argparse
import re
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ..core.numeric.chunks import core_count
from ..core.options import Option
from ..core.seating.settings import CHECK_OPTIONS, SNAP_OPTIONS
from .arguments import add_level_arguments, add_options
from .commands import batch, convert, export, height, shaping
from .console import EXIT_FAILED, EXIT_OK, say
from .workers.jobs import Job
from .workers.launching import running_blender
from .workers.pool import Pool

# Each worker holds a whole level in memory.
_JOBS = Option("jobs", "Jobs", "Files to do at once", "integer", min(core_count(), 4), 1, 256)
_STATUSES = """\
exit status:
  0  all is well
  1  done, but some props were missed, skipped or found wrong
  2  bad usage, or a file could not be done"""
_EXAMPLES = {
    "demo": ["demo", "demo ~/terrain-demo"],
    "snap": [
        "snap level.blend --contact auto -o seated.blend",
        "snap level.blend --terrain Ground --objects Props -o seated.blend",
        "snap levels/ --objects 'Tree*' --contact sink --in-place --report run.json",
    ],
    **{name: form.examples for name, form in shaping.COMMANDS.items()},
    "check": [
        "check level.blend --contact auto",
        "check level.blend --terrain Ground --objects Props",
        "check 'levels/**/*.blend' --objects Props --jobs 8 --report junit.xml",
    ],
    "export": [
        "export level.blend --terrain Ground --preset unreal -o hills.png",
        "export levels/ --preset unity --resolution 1025 -o tables/",
    ],
    "convert": [
        "convert dem.tif landscape.png --preset unreal --to-origin",
        "convert N46E007.hgt N46E008.hgt valley.tif --crop 7.9 46.5 8.1 46.7",
    ],
    "height": [
        "height hills.r16 points.csv -o heights.csv",
        "height level.blend points.csv --terrain Ground",
    ],
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(
            formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **settings
        )
        self._negative_number_matcher = re.compile(r"-\.?\d")  # also -1e-3

    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_FAILED, f'{self.prog}: {message.rstrip(".")}; see "{self.prog} --help".\n')


def _version() -> str:
    with (Path(__file__).parents[1] / "blender_manifest.toml").open("rb") as manifest:
        return str(tomllib.load(manifest)["version"])


def build_parser() -> argparse.ArgumentParser:
    program = "blender -c terrain_snap" if running_blender() else "terrain-snap"

    def epilog(examples: list[str]) -> str:
        return "\n".join(
            ["examples:", *(f"  {program} {each}" for each in examples), "", _STATUSES]
        )

    parser = _Parser(
        prog=program,
        description="Seat props on terrain in .blend files, and export exact height tables.",
        epilog=epilog([examples[0] for examples in _EXAMPLES.values()]),
    )
    parser.add_argument("--version", action="version", version=f"Terrain Snap {_version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, text: str, run: Callable[[argparse.Namespace], int]
    ) -> argparse.ArgumentParser:
        description = f"{text[0].upper()}{text[1:]}."
        made = commands.add_parser(
            name, help=text, description=description, epilog=epilog(_EXAMPLES[name])
        )
        made.set_defaults(run=run)
        return made

    demo = command("demo", "build a small level, snap it, and draw a picture", _run_demo)
    demo.add_argument("folder", nargs="?", default="terrain-snap-demo", metavar="DIR")
    demo.add_argument("--draft", action="store_true", help="draw a small picture, in less time")
    demo.add_argument("-v", "--verbose", action="store_true", help="show Blender's own output")

    snap = command("snap", "seat props on the terrain", batch.run_snap)
    _add_destination(snap)
    _add_batch_arguments(snap, "the props to seat", required=False)
    _add_supports(snap)
    add_options(snap.add_argument_group("seating, where no rule says otherwise"), SNAP_OPTIONS)

    for name, form in shaping.COMMANDS.items():
        shaper = command(name, form.help, partial(shaping.run, name))
        _add_destination(shaper)
        _add_batch_arguments(shaper, form.objects, required=True)
        add_options(shaper, form.options)

    check = command("check", "list the props that float, are buried or are lost", batch.run_check)
    _add_batch_arguments(check, "the props to check", required=False)
    _add_supports(check)
    add_options(check.add_argument_group("the seat, where no rule says otherwise"), CHECK_OPTIONS)

    table = command("export", "write the terrain as a height table", batch.run_export)
    table.add_argument("-o", "--output", required=True, metavar="PATH", help="a file or a folder")
    _add_batch_arguments(table, "props to test against the engine's ground", required=False)
    _add_supports(table)
    export.add_arguments(table)

    convert.add_arguments(command("convert", "turn a height table into another", convert.run))
    height.add_arguments(command("height", "add the ground's height to points", height.run))
    return parser


def _add_destination(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("-o", "--output", metavar="PATH", help="a new .blend file, or a folder")
    where.add_argument("--in-place", action="store_true", help="change each file; keep FILE.bak")
    where.add_argument("--dry-run", action="store_true", help="report, and save nothing")


def _add_batch_arguments(parser: argparse.ArgumentParser, props: str, required: bool) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a .blend, a folder or a glob")
    parser.add_argument(
        "--objects",
        action="append",
        default=[],
        required=required,
        metavar="NAME",
        help=f"{props}: a collection, an object or a glob; repeatable",
    )
    parser.add_argument(
        "--report",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="write every result as .json, .csv or JUnit .xml; repeatable",
    )
    add_options(parser, [_JOBS])
    add_level_arguments(parser)


def _add_supports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--supports",
        action="append",
        default=[],
        metavar="NAME",
        help="more to stand on, beside the terrain: a collection, an object or a glob; repeatable",
    )


def _run_demo(arguments: argparse.Namespace) -> int:
    with Pool(1, 0, arguments.verbose) as pool:
        say("Building the level and drawing its picture; this takes under a minute.")
        level = Path(arguments.folder, "demo.blend")
        job = Job("demo", arguments.folder, str(level), options={"draft": arguments.draft})
        say(pool.run_one(job).summary)
    return EXIT_OK
