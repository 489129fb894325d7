"""The command line. Only `main` is public. Blender files are opened in worker processes."""

import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    from .console import run_command
    from .workers.launching import head_start

    words = sys.argv[1:] if argv is None else list(argv)

    def command() -> int:
        with head_start(words):
            return _run(words)

    return run_command(command)


def _run(words: list[str]) -> int:
    from ..core import TerrainSnapError
    from .console import EXIT_FAILED, say_problem
    from .parser import build_parser

    try:
        arguments = build_parser().parse_args(words)
        return int(arguments.run(arguments))
    except TerrainSnapError as error:
        say_problem(f"terrain-snap: {error}")
    return EXIT_FAILED
