"""Flags for the options of height tables, which may be pairs or lists of numbers."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any

from ..core.tables.options import Numbers, TableOption
from .arguments import add_options, flag_for


def add_table_options(parser: Any, options: Sequence[TableOption]) -> None:
    """`parser` is an argument parser or one of its groups."""
    for option in options:
        if not isinstance(option, Numbers):
            add_options(parser, [option])
            continue
        kind, parts = int if option.whole else float, tuple(part.upper() for part in option.parts)
        form: dict[str, Any] = {"type": kind, "metavar": parts[0]}
        if option.one_for_all:
            form = {"type": _one_or_two(kind), "metavar": "{}[x{}]".format(*parts)}
        elif len(parts) > 1:
            form |= {"nargs": len(parts), "metavar": parts}
        text = option.help[0].lower() + option.help[1:]
        parser.add_argument(flag_for(option.name), help=text, **form)


def _one_or_two(kind: type) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            # A comma parts whole numbers only: 0,5 is a decimal to many.
            numbers = [kind(part) for part in re.split("[xX×,]" if kind is int else "[xX×]", text)]
        except ValueError:
            example = "513 or 513x257" if kind is int else "0.5 or 0.5x2"
            raise ArgumentTypeError(f"expected a form like {example}, got {text!r}") from None
        return numbers if len(numbers) > 1 else numbers[0]

    return parse
