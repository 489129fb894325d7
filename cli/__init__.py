"""The command line. Only `main` is public. Blender files are opened in worker processes."""

import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    from ..core import TerrainSnapError
    from .console import EXIT_FAILED, say_problem, tolerate_any_text
    from .parser import build_parser

    tolerate_any_text()
    try:
        arguments = build_parser().parse_args(sys.argv[1:] if argv is None else list(argv))
        return int(arguments.run(arguments))
    except SystemExit as stop:
        return int(stop.code or 0)
    except TerrainSnapError as error:
        say_problem(f"terrain-snap: {error}")
    except KeyboardInterrupt:
        say_problem("terrain-snap: Interrupted.")
    return EXIT_FAILED
