"""Flags made from the declared options."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any

from ..core import TerrainSnapError
from ..core.options import Option
from ..core.tables.options import TableOption

_PLACEHOLDERS = {"integer": "N", "factor": "0..1", "length": "LENGTH", "degrees": "DEGREES"}


def _converter(option: Option) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        value: Any = text
        try:
            if option.kind != "choice":
                value = int(text) if option.kind == "integer" else float(text)
        except ValueError:
            pass  # the option's own check says what would do
        try:
            return option.checked(value)
        except TerrainSnapError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_options(parser: Any, options: Iterable[Option], placeholder: str = "") -> None:
    """`parser` is an argument parser, or a group in one."""
    for option in options:
        flag = flag_for(option.name)
        text = (option.help[0].lower() + option.help[1:]).replace("%", "%%")
        if option.kind == "flag":
            action = argparse.BooleanOptionalAction if option.default else "store_true"
            parser.add_argument(flag, action=action, default=option.default, help=text)
            continue
        choices = "{" + ",".join(choice.value for choice in option.choices) + "}"
        parser.add_argument(
            flag,
            type=_converter(option),
            default=option.default,
            metavar=placeholder or _PLACEHOLDERS.get(option.kind, choices),
            help=text if option.default is None else f"{text} (default: {option.default})",
        )


def option_values(arguments: argparse.Namespace, options: Iterable[TableOption]) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in options}
