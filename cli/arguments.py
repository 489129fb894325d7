"""Flags made from the declared options."""

import argparse
import re
from collections.abc import Iterable
from functools import partial

from ..core import TerrainSnapError
from ..core.options import Option, Value

Flags = argparse.ArgumentParser | argparse._ArgumentGroup

_PLACEHOLDERS = {
    "text": "TEXT",
    "integer": "N",
    "number": "NUMBER",
    "factor": "0..1",
    "length": "LENGTH",
    "degrees": "DEGREES",
}


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_options(parser: Flags, options: Iterable[Option], placeholder: str = "") -> None:
    for option in options:
        text = (option.help[0].lower() + option.help[1:]).replace("%", "%%")
        if option.default is not None and option.kind != "flag":
            text += f" (default: {option.default})"
        form = _form(option)
        if placeholder:
            form["metavar"] = placeholder
        parser.add_argument(flag_for(option.name), default=option.default, help=text, **form)


def option_values(arguments: argparse.Namespace, options: Iterable[Option]) -> dict[str, Value]:
    return {option.name: getattr(arguments, option.name) for option in options}


def _form(option: Option) -> dict[str, Value]:
    """How argparse is to read it."""
    if option.kind == "flag":
        return {"action": argparse.BooleanOptionalAction if option.default else "store_true"}
    parts = tuple(part.upper() for part in option.parts)
    if option.one_for_all:
        return {"type": partial(_one_or_two, option), "metavar": "{}[x{}]".format(*parts)}
    if option.count > 1:
        return {"type": _number_type(option), "nargs": option.count, "metavar": parts}
    usual = _PLACEHOLDERS.get(option.kind, "{" + ",".join(option.values) + "}")
    return {"type": partial(_one_value, option), "metavar": parts[0] if parts else usual}


def _number_type(option: Option) -> type[int] | type[float]:
    return int if option.kind == "integer" else float


def _one_value(option: Option, text: str) -> Value:
    try:
        value = text if option.kind in ("choice", "text") else _number_type(option)(text)
    except ValueError:
        value = text  # the option's own check says what would do
    try:
        return option.checked(value)
    except TerrainSnapError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _one_or_two(option: Option, text: str) -> Value:
    is_whole = option.kind == "integer"
    # A comma parts whole numbers only: 0,5 is a decimal to many.
    parts = re.split("[xX×,]" if is_whole else "[xX×]", text)
    try:
        numbers = list(map(_number_type(option), parts))
    except ValueError:
        example = "513 or 513x257" if is_whole else "0.5 or 0.5x2"
        raise argparse.ArgumentTypeError(f"expected a form like {example}, got {text!r}") from None
    return numbers if len(numbers) > 1 else numbers[0]
