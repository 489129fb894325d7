"""Flags made from the declared options, and those that say how to open a level."""

import argparse
import re
from collections.abc import Iterable
from functools import partial

from ..core import TerrainSnapError
from ..core.options import Option, Value
from ..core.seating.settings import OPTIONS
from .workers.jobs import Record

Flags = argparse.ArgumentParser | argparse._ArgumentGroup

_PLACEHOLDERS = {
    "text": "TEXT",
    "integer": "N",
    "number": "NUMBER",
    "factor": "0..1",
    "length": "LENGTH",
    "degrees": "DEGREES",
}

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
